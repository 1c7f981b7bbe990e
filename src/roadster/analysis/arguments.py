"""Checks on the arguments that designs and studies share."""

import os
from typing import Any

import numpy as np

from roadster.errors import InputError
from roadster.scenario import Scenario, load
from roadster.scenario.problems import shown

LARGEST_SEED = 2**63 - 1


def as_scenario(scenario: Scenario | str | os.PathLike[str]) -> Scenario:
    return scenario if isinstance(scenario, Scenario) else load(scenario)


def whole_number(name: str, value: Any, least: int, most: int) -> int:
    whole = isinstance(value, int | np.integer) or (isinstance(value, float) and value.is_integer())
    if isinstance(value, bool) or not whole or not least <= value <= most:
        raise InputError(f"{name} = {shown(value)} cannot be used. Give a whole number from {least:,} to {most:,}.")
    return int(value)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
