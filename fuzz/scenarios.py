"""Fuzz the other scenarios: cars, aircraft, rockets and their controllers, and files that extend another."""

import math
import sys
from pathlib import Path
from random import Random

from campaign import TESTS, fuzz, use
from edits import Table, brief_scenarios, change_method, change_start, places, toml_editor

import roadster
from roadster.scenario.examples import FOLDER
from roadster.scenario.schema import json_schema
from roadster.scenario.variation import vary

sys.path.insert(0, str(TESTS))
from scenario_samples import CART, EVERYTHING

SCHEMA = json_schema()
KEYS = sorted({key for table in (SCHEMA, *SCHEMA["$defs"].values()) for key in table["properties"]} | {"forces", ""})


def misplace(document: Table, rng: Random) -> None:
    """Any key that the format has, in any table, with a value from elsewhere in the file."""
    values = [holder[key] for holder, key in places(document)]
    table = rng.choice([document, *(value for value in values if isinstance(value, dict))])
    table[rng.choice(KEYS)] = rng.choice([value for value in values if not isinstance(value, dict)])


def check(path: Path) -> None:
    path.with_name("base.toml").write_text(CART, encoding="utf-8")
    scenario = roadster.load(path)
    for name in [*scenario.parameters][:1]:
        vary(scenario, drawn={name: [0, -1, 1e308, math.nan, 200]})
    use(scenario, path.parent)


if __name__ == "__main__":
    seeds = brief_scenarios(FOLDER, TESTS / "cases", holding="wheel|thrusters|aero|fans")
    seeds += [CART.encode(), f'extends = "base.toml"\n{EVERYTHING}'.encode()]
    fuzz("case.toml", check, seeds, toml_editor(seeds, misplace, change_method, change_start))
