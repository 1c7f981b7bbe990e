"""Fuzz scenario files: each gives an InputError, or a scenario that survives being written out, varied and run.

Needs `pip install atheris`. Run: python fuzz/scenarios.py -max_total_time=120 -rss_limit_mb=1500 -timeout=10

Random bytes seldom get past the TOML parser, so most inputs are read as edits to the tables of a sound scenario.
"""

import contextlib
import copy
import datetime
import math
import os
import re
import sys
import tempfile
import time
import tomllib
import warnings
from pathlib import Path

import atheris
import tomli_w

os.environ["ROADSTER_CHECKED"] = "1"  # so that an overrun in the engine is an exception
from roadster.engine.jit.entry import compile_everything

compile_everything()  # first, since numba cannot compile instrumented code
with atheris.instrument_imports(include=["roadster"]):
    import roadster
    from roadster.results import simulate
    from roadster.results.verdict import verdict_lines
    from roadster.scenario.formulas import FUNCTIONS
    from roadster.scenario.schema import json_schema
    from roadster.scenario.variation import vary

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from scenario_samples import CART, EVERYTHING  # noqa: E402

LAWS = """
inputs.shove = [[0, 1], [0.2, -3]]
parameters.shove = 0

[bodies.probe]
mass = 1
size = [1, 1, 1]
position = [0, 50, 5]
events.turn = { when = "= probe_vz < -1 and t > 0.1" }
events.low = { when = "= probe_z < 1", stop = true }
commands.hold = { after = "turn", force = ["= shove", 0, "= max(-9, min(9, 4 * probe_vz))"] }
measures = { top = { max = "= probe_az" }, way = { integral = "= probe_speed" }, then = { value = "= t", at = "turn" } }
requirements.way = { max = "9 m" }
"""
TERMS = [
    "t",
    "probe_z",
    "probe_vz",
    "probe_pitch",
    "probe_az",
    "cart_x",
    "cart_qw",
    "mass",
    "shove",
    "0",
    "-1",
    "1e308",
]
SIGNS = ["+", "-", "*", "/", "%", "^", "<", ">=", "and", "or", "and not", "=="]
SCHEMA = json_schema()
KEYS = sorted({key for table in (SCHEMA, *SCHEMA["$defs"].values()) for key in table["properties"]} | {"forces", ""})
VALUES = [
    *(0, -1, 1, 2**62, 1e308, 1e-320, math.nan, math.inf, True, False, datetime.date(2000, 1, 1)),
    *(
        "",
        ".",
        "\0",
        "x" * 5000,
        "1 kg",
        "5 g",
        "90 deg",
        "2 %",
        "= mass",
        "= 1e300 * burn",
        "= -burn",
        "= nominal(mass)",
    ),
    *("turn", "probe.way", "= t", "= probe_z > 1", "= 1 / (0 * t)", "= -9 * sign(probe_vz)", "= nominal(t)"),
    *("box", "rk4", "standard", "touch:front", "cart.peak_g", "base.toml", "case.toml"),
    *([], [[]], [{}], ["left"], [0, 0, 0], [1e308, -1e308, 1e200], ["= burn", 1, 1], [[0, 1], [1, 2]]),
    *({}, {"value": 1}, {"value": {}}, {"min": 0, "max": "1 kg"}, {"at": [0, 0, 0]}, {"mass": 1, "inertia": 1}),
]


def tables_and_lists(value):
    if isinstance(value, dict | list):
        yield value
        for item in value.values() if isinstance(value, dict) else value:
            yield from tables_and_lists(item)


def formula(source: atheris.FuzzedDataProvider, depth: int = 4) -> str:
    """Well formed, so that it gets as far as the engine. The bare factor hides each term's dimension."""
    form = source.ConsumeIntInRange(0, 3) if depth else 0
    if form == 0:
        return f"(1 * {source.PickValueInList(TERMS)})"
    if form == 1:
        name = source.PickValueInList(sorted(FUNCTIONS))
        count = 2 if name in ("min", "max", "hypot", "atan2") else 1
        return f"{name}({', '.join(formula(source, depth - 1) for _ in range(count))})"
    return f"({formula(source, depth - 1)} {source.PickValueInList(SIGNS)} {formula(source, depth - 1)})"


def with_laws(source: atheris.FuzzedDataProvider) -> str:
    """Some of their formulas are replaced."""
    return re.sub(r'"= [^"]*"', lambda old: f'"= 1 * {formula(source)}"' if source.ConsumeBool() else old[0], LAWS)


def edited(text: str, source: atheris.FuzzedDataProvider) -> bytes:
    document = tomllib.loads(text)
    for _ in range(source.ConsumeIntInRange(0, 2)):
        place = source.PickValueInList([place for place in tables_and_lists(document) if place])
        keys = range(len(place)) if isinstance(place, list) else KEYS if source.ConsumeBool() else place
        place[source.PickValueInList(list(keys))] = copy.deepcopy(source.PickValueInList(VALUES))
    return tomli_w.dumps(document).encode()


def check(data: bytes) -> None:
    source = atheris.FuzzedDataProvider(data)
    more = with_laws(source) if source.ConsumeBool() else EVERYTHING
    base, case = edited(CART, source), edited('extends = "base.toml"\n' + more, source)
    if source.ConsumeIntInRange(0, 7) == 7:
        cut = source.ConsumeIntInRange(0, len(case))
        case = case[:cut] + source.ConsumeBytes(200) + case[cut:]
    (FOLDER / "base.toml").write_bytes(base)
    (FOLDER / "case.toml").write_bytes(case)
    try:
        scenario = roadster.load(FOLDER / "case.toml", {"speed": 3} if source.ConsumeBool() else None)
        vary(scenario, drawn={"mass": [0, -1, 1e308, math.nan, 200]})
    except roadster.InputError:
        return
    (FOLDER / "copy.toml").write_text(scenario.to_toml(), encoding="utf-8")
    assert roadster.load(FOLDER / "copy.toml") == scenario
    run(scenario)


def run(scenario: roadster.Scenario) -> None:
    """For a moment at most: a scenario may well take minutes."""
    deadline = time.monotonic() + 0.5

    def progress(_: float) -> None:
        if time.monotonic() > deadline:
            raise TimeoutError

    with contextlib.suppress(roadster.InputError, roadster.SolverError, TimeoutError):
        result = simulate(scenario, progress)
        assert all(len(values) == 1 for values in result.at(result["t"][-1] / 2).values())
        assert verdict_lines(result)


if __name__ == "__main__":
    warnings.simplefilter("error")
    with tempfile.TemporaryDirectory() as scratch:
        FOLDER = Path(scratch)
        atheris.Setup(sys.argv, check)
        atheris.Fuzz()
