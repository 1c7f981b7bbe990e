"""Seeded random scenes, each judged by what must hold whatever its motion is. `benchmarks/sweep.py` runs thousands.

A kind is a module whose `make(seed)` gives a scenario, and a function that lists what is wrong with its result.
"""

from typing import NamedTuple

import roadster

from . import formulas, joints, meshes, rigid, shapes
from .invariants import common_faults

KINDS = {"rigid": rigid, "joints": joints, "shapes": shapes, "meshes": meshes, "formulas": formulas}


class Trial(NamedTuple):
    """`outcome` is "holds", "stops" with an error, "warns" of its faults, or is "wrong" and does not say so."""

    outcome: str
    faults: list[str]
    steps: int


def trial(kind, seed):
    scenario, own_faults = KINDS[kind].make(seed)
    try:
        result = roadster.simulate(scenario)
    except roadster.InputError as error:
        return Trial("stops", [str(error)], 0)
    except roadster.SolverError as error:
        return Trial("stops", [str(error)], error.result.steps)
    faults = [*common_faults(result), *own_faults(result)]
    doubts = [warning for warning in result.warnings if "in doubt" in warning]
    return Trial("warns" if doubts else "wrong" if faults else "holds", faults + doubts, result.steps)
