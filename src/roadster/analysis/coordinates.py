"""What fitting and comparing share about tables of joints' coordinates."""

import math
import os
from collections.abc import Mapping

import numpy as np

from roadster.errors import InputError
from roadster.orientation import Floats
from roadster.scenario import Scenario
from roadster.scenario.mechanism.keys import unit_of_key
from roadster.scenario.mechanism.start import assemble
from roadster.scenario.tables.coordinates import Coordinates, read_coordinates

_PROBE = 1e-3  # in radians or metres, or those per second


def joint_units(scenario: Scenario) -> dict[str, str]:
    """Of each hinge and slider."""
    return {name: unit_of_key(j.kind, "position") for name, j in scenario.joints.items() if j.has_coordinate}


def read_joints(scenario: Scenario, path: str | os.PathLike[str]) -> Coordinates | None:
    return read_coordinates(path, joint_units(scenario))


def heading_hint(scenario: Scenario) -> str:
    """To follow an error about a file's columns."""
    names = [f"{name}_position" for name in joint_units(scenario)][:3]
    return f" For joints' coordinates, head them t, {', '.join(names)}." if names else ""


def joint_gap(unit: str, first: Floats, second: Floats) -> Floats:
    """Whole turns do not count, since many programs wrap their angles."""
    return np.asarray(np.abs((first - second + math.pi) % math.tau - math.pi if unit == "rad" else first - second))


def started_at(scenario: Scenario, key: str, values: Mapping[str, float]) -> Scenario:
    """With these joints' `position` or `velocity` at the start, but for those that a loop or gear already decides."""
    scenario = scenario.changed(
        {f"joints.{n}.{key}": False for n in values if getattr(scenario.joints[n], key) is not None}
    )
    for name, value in values.items():
        start = assemble(scenario)
        now = float((start.positions if key == "position" else start.velocities)[name])
        if any(_can_start(scenario, {f"joints.{name}.{key}": now + step}) for step in (_PROBE, -_PROBE)):
            scenario = scenario.changed({f"joints.{name}.{key}": float(value)})
    return scenario


def _can_start(scenario: Scenario, changes: Mapping[str, float]) -> bool:
    try:
        return not assemble(scenario.changed(changes)).problems
    except InputError:
        return False
