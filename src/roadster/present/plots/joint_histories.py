"""The plots against time of a mechanism's joints."""

from collections.abc import Collection, Iterable
from itertools import pairwise

import numpy as np

from roadster.analysis.motion import release_times
from roadster.orientation import Floats
from roadster.present.scene import TimePlot, scaled
from roadster.results import Result
from roadster.scenario import Scenario

MOST_CURVES = 8
# Heading, unit, the kinds of joint, and their column.
_COORDINATES = (
    ("Angle", "rad", ("hinge",), "position"),
    ("Travel", "m", ("slider",), "position"),
    ("Length", "m", ("rope", "spring"), "length"),
    ("Angular velocity", "rad/s", ("hinge",), "velocity"),
    ("Sliding velocity", "m/s", ("slider",), "velocity"),
)
_EFFORTS = (
    ("Driving torque", "N m", ("hinge",), "effort"),
    ("Driving force", "N", ("slider",), "effort"),
    ("Tension", "N", ("rod", "rope", "spring"), "tension"),
)


def spread(names: Iterable[str], most: int = MOST_CURVES) -> list[str]:
    """At most so many, evenly spaced from the first to the last."""
    every = list(names)
    return [every[round(place)] for place in np.linspace(0, len(every) - 1, min(most, len(every)))]


def is_hinged(scenario: Scenario) -> bool:
    """Whether the angles of its hinges say how its bodies turn, and so better than roll, pitch and yaw."""
    joints = scenario.joints.values()
    grounded = any(joint.to is None for joint in joints)
    return grounded and all((joint.has_coordinate or joint.kind == "weld") and not joint.releases for joint in joints)


def _panels(result: Result, rows: Iterable[tuple[str, str, tuple[str, ...], str]]) -> list[TimePlot]:
    plots = []
    for label, unit, kinds, ending in rows:
        joints = result.scenario.joints.items()
        names = [name for name, joint in joints if joint.kind in kinds and (ending != "effort" or joint.is_driven)]
        curves = {name: _curve(result, name, ending) for name in spread(names)}
        label += f", {MOST_CURVES} of {len(names):,}" * (len(names) > MOST_CURVES)
        if ending == "length":  # A rope that stays taut has nothing to show.
            curves = {name: values for name, values in curves.items() if np.nanmax(values) - np.nanmin(values) > 1e-7}
        elif ending not in ("position", "velocity"):
            curves = {name: values for name, values in curves.items() if np.abs(values).max() > 1e-9}
        groups = _by_turns(result, curves) if unit.startswith("rad") else [list(curves)]
        plots += [scaled(label, unit, {name: curves[name] for name in group}) for group in groups if group]
    return plots


def _by_turns(result: Result, hinges: Collection[str]) -> list[list[str]]:
    """A hinge that spins would flatten the curves of those that only rock, so it gets another panel."""
    ranges = {name: np.ptp(result[f"{name}_position"]) for name in hinges}
    cuts = [more for less, more in pairwise(sorted(ranges.values())) if more > max(8 * less, np.pi)]
    return [[name for name in hinges if low <= ranges[name] < high] for low, high in pairwise([0, *cuts, np.inf])]


def _curve(result: Result, joint: str, ending: str) -> Floats:
    if ending in ("f", "m"):
        return np.asarray(np.linalg.norm(result.vector(f"{joint}_{ending}", "x y z"), axis=1))
    values = result[f"{joint}_{ending}"]
    if ending in ("position", "velocity", "length") and result.scenario.joints[joint].releases:
        return np.where(result["t"] <= release_times(result).get(joint, np.inf), values, np.nan)
    return values


def coordinates(result: Result) -> list[TimePlot]:
    return _panels(result, _COORDINATES)


def efforts(result: Result) -> list[TimePlot]:
    return _panels(result, _EFFORTS)


def reactions(result: Result) -> list[TimePlot]:
    """The efforts and tensions, and the size of all that each other joint exerts on its body."""
    kinds = ("hinge", "slider", "cylinder", "universal", "ball", "weld")
    sizes = (("Reaction force", "N", kinds, "f"), ("Reaction moment", "N m", kinds, "m"))
    return efforts(result) + _panels(result, sizes)
