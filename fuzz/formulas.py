"""Fuzz formulas and numbers with units: any text gives a finite number or an InputError.

Needs `pip install atheris`. Run: python fuzz/formulas.py -max_total_time=120 -rss_limit_mb=1500 -timeout=10
"""

import math
import sys
import warnings

import atheris

with atheris.instrument_imports(include=["roadster"]):
    from roadster import InputError, Scenario
    from roadster.scenario.formulas import FUNCTIONS
    from roadster.scenario.units import COMMON_UNITS

WORDS = [*FUNCTIONS, *COMMON_UNITS, "nominal", "mass", "angle", "pi", "1e308", "slug", "degC", "**", "/"]
BASE = Scenario(
    parameters={"mass": "2 kg", "angle": "3 deg", "free": 1},
    run={"duration": 1},
    bodies={"ball": {"mass": 1, "inertia": 1, "position": ["= free", 0, 0]}},
)


def check(data: bytes) -> None:
    # Bytes above 127 stand for whole words, which random letters would seldom spell.
    text = "".join(chr(byte) if byte < 128 else WORDS[byte % len(WORDS)] for byte in data)
    for written in (text, "=" + text, "1 " + text, data.decode(errors="replace")):
        try:
            scenario = BASE.with_parameters({"free": written})
        except InputError:
            continue
        assert math.isfinite(scenario.bodies["ball"].position[0])


if __name__ == "__main__":
    warnings.simplefilter("error")
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
