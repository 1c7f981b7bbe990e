"""Fuzz the URDF reader: any text must give a mechanism that can be assembled and stored, or an InputError.

Needs `pip install atheris`. Run from the project's root:

    python fuzz/urdf.py -max_total_time=120 -max_len=64 -len_control=0 -rss_limit_mb=1024 -timeout=20
"""

import re
import sys
import tempfile
import tomllib
import warnings
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["roadster.scenario.urdf"]):
    from roadster.errors import InputError
    from roadster.scenario.mechanism.start import assemble
    from roadster.scenario.model import validate
    from roadster.scenario.urdf import Collisions
    from roadster.scenario.urdf.robot import robot_tables

SEED = Path(__file__).parents[1].joinpath("tests/scenario/gripper.urdf").read_text(encoding="utf-8")
PIECES = re.split(r'("[^"]*"|\n)', SEED)
VALUES = ["", "0", "-1", "1e29", "1e-320", "nan", "0 0 0", "1e29 1e-200 0", "0 1.5707963 0", "mount", "a.b", "planar"]
VALUES += ["floating", "spherical", "${x}", "file://", "package://", "x" * 5000]
CHOICES = sorted({*PIECES, *(f'"{value}"' for value in VALUES)})


def check(data: bytes) -> None:
    """Random bytes are seldom XML, so most inputs swap pieces of a good file."""
    source, pieces = atheris.FuzzedDataProvider(data), list(PIECES)
    while source.remaining_bytes() > 2:
        place = source.ConsumeIntInRange(0, len(pieces) - 1)
        alike = [choice for choice in CHOICES if choice.startswith('"') == pieces[place].startswith('"')]
        raw = source.ConsumeIntInRange(0, 15) == 15
        pieces[place] = f'"{source.ConsumeUnicodeNoSurrogates(8)}"' if raw else source.PickValueInList(alike)
    try:
        with warnings.catch_warnings(action="error"):
            tables = robot_tables("".join(pieces), Path("fuzz.urdf"), Collisions.from_keys({"self_collisions": True}))
            scenario = validate(tables | {"name": "fuzz", "run": {"duration": 1}}, lambda path: "fuzz.urdf")
            assemble(scenario)
    except InputError:
        return
    assert validate(tomllib.loads(scenario.to_toml()), lambda path: "stored") == scenario


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as corpus:
        atheris.Setup([*sys.argv, corpus], check)
        atheris.Fuzz()
