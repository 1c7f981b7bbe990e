"""Joints stay closed: how far each is from what it must keep, worked out afresh from the bodies' poses."""

from collections.abc import Iterator, Mapping

import numpy as np

from roadster.analysis.motion import carried, release_times
from roadster.analysis.verify.findings import Evidence, bounded
from roadster.orientation import Floats
from roadster.results import Result
from roadster.scenario import Scenario
from roadster.scenario.mechanism.keys import unit_of_key

CHECK = "joints"
CLOSED = 1e-9
"""In metres and radians."""
_ROUNDING = 1e-14  # of the distance from the origin
_STOPPED = 1e-6  # how far a limit may be passed while its impact is located
_TIMES = 1009  # a prime, so that they fall between the samples


def _size(vectors: Floats) -> Floats:
    return np.asarray(np.linalg.norm(vectors, axis=-1))


def _errors(scenario: Scenario, name: str, columns: Mapping[str, Floats]) -> Iterator[tuple[str, str, Floats]]:
    """What is measured, its unit, and its size at each time."""
    joint = scenario.joints[name]
    kind, geometry = joint.kind, joint.geometry(scenario.bodies)
    (point, turn), (anchor, other) = (
        carried(scenario, columns, end, at) for end, at in zip((joint.body, joint.to), geometry[:2], strict=True)
    )
    span, axis = point - anchor, other @ geometry.axis
    if kind == "rod":
        yield "opening", "m", np.abs(_size(span) - geometry.length)
    elif kind == "rope":
        yield "overrun", "m", _size(span) - geometry.length
    elif kind != "spring":
        yield "opening", "m", _size(np.cross(span, axis) if kind in ("slider", "cylinder") else span)
    if kind == "universal":
        yield "misalignment", "rad", np.abs((axis * (turn @ geometry.second_axis)).sum(axis=1))
    elif kind in ("hinge", "cylinder"):
        yield "misalignment", "rad", _size(axis - turn @ geometry.axis)
    elif kind in ("slider", "weld"):
        yield "misalignment", "rad", _size(turn - other).max(axis=1)
    if joint.has_coordinate:
        position, unit = columns[f"{name}_position"], unit_of_key(kind, "position")
        if follows := joint.follows:
            wanted = follows.ratio * columns[f"{follows.joint}_position"] + follows.offset
            yield "slip of gearing", unit, np.abs(position - wanted)
        if joint.limits:
            yield "overrun", unit, np.maximum(joint.limits[0] - position, position - joint.limits[1])


def check_joints(scenario: Scenario, result: Result) -> Evidence:
    """A finding for each kind of error, at the joint where it is largest."""
    if not scenario.joints:
        return Evidence([])
    columns, worst = result.at(np.linspace(0, result["t"][-1], _TIMES + 1)), dict[tuple[str, str], tuple[float, str]]()
    released = release_times(result)
    for name in scenario.joints:
        held = columns["t"] < released.get(name, np.inf)
        for quantity, unit, errors in _errors(scenario, name, columns):
            error = float(np.nan_to_num(errors[held], nan=np.inf).max(initial=0.0))
            if error >= worst.get((quantity, unit), (0.0, ""))[0]:
                worst[quantity, unit] = error, name
    far = max(float(np.abs(columns[f"{name}_{axis}"]).max()) for name in scenario.bodies for axis in "xyz")
    findings = []
    for (quantity, unit), (error, name) in worst.items():
        limit = max(_STOPPED if quantity == "overrun" else CLOSED, _ROUNDING * far)
        findings.append(bounded(CHECK, "", f"largest {quantity}, at {name}", error, limit, unit))
    return Evidence(findings)
