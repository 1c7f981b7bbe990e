"""The tolerance of a comparison, and the gaps that are held against it."""

import math

import numpy as np

from roadster.analysis.compare.outcome import Comparison, Difference, first_departure
from roadster.analysis.compare.poses import Poses, Tolerance, gaps
from roadster.analysis.motion import length_in, pose
from roadster.errors import InputError
from roadster.orientation import Floats
from roadster.results import Result

Tolerances = tuple[float | None, float | None]
"""Of position and attitude, as asked for. None is the default."""

ANGLE_TOLERANCE = math.radians(1)
_OF_BODY, _OF_PATH = 0.002, 0.001
"""The default tolerance of position is the larger of these shares: about what a first-order method does at 1 ms."""


def tolerance_for(result: Result, names: list[str], position: float | None, attitude: float | None) -> Tolerance:
    for key, value in (("tolerance", position), ("angle_tolerance", attitude)):
        if value is not None and not (isinstance(value, int | float) and 0 < value < math.inf):
            raise InputError(f"compare: {key} = {value!r} is not a positive number. Give one, or leave it out.")
    paths = [float(np.linalg.norm(np.ptp(pose(result, name)[0], axis=0))) for name in names]
    usual = max(_OF_PATH * max(paths), _OF_BODY * min(length_in(result.scenario, name) for name in names))
    return Tolerance(position or float(f"{usual:.2g}"), attitude or ANGLE_TOLERANCE)


def measured(
    names: tuple[str, str], baseline: Result, t: Floats, ours: Poses, theirs: Poses, tolerance: Tolerance
) -> Comparison:
    differences, curves = [], {}
    for name, other in theirs.items():
        pair = np.stack([np.asarray(side.position).T for side in (ours[name], other)], axis=1)
        curves[name] = {axis: pair[index] for index, axis in enumerate("xyz") if other.known_axes[index]}
        for quantity, gap, limit in zip(Tolerance._fields, gaps(ours[name], other), tolerance, strict=True):
            if quantity == "position" or other.quaternion is not None:
                differences.append(Difference.of(name, quantity, t, gap, limit))
                curves[name][quantity] = gap
    return Comparison(names, baseline, tolerance, t, curves, tuple(differences), first_departure(differences))
