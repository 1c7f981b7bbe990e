"""Histories of position and attitude, and how far apart two of them are."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from roadster.analysis.motion import pose
from roadster.orientation import Floats, angle_between, quat_slerp
from roadster.results import Result


class Pose(NamedTuple):
    """A row for each time. What is not known is None, and is not judged."""

    position: Floats | None
    quaternion: Floats | None
    known_axes: tuple[bool, bool, bool] = (True, True, True)

    def rows(self, chosen: slice) -> "Pose":
        position, quaternion = (None if part is None else part[chosen] for part in self[:2])
        return Pose(position, quaternion, self.known_axes)


Poses = Mapping[str, Pose]


class Tolerance(NamedTuple):
    position: float  # m
    attitude: float  # rad


def gaps(first: Pose, second: Pose) -> tuple[Floats, Floats]:
    """The distance and the angle between them at each time. A NaN, where one has ended, is infinitely far."""
    count = max(len(part) for part in first[:2] if part is not None)
    apart, turned = np.zeros(count), np.zeros(count)
    with np.errstate(all="ignore"):
        if first.position is not None and second.position is not None:
            known = np.logical_and(first.known_axes, second.known_axes)
            apart = np.linalg.norm((first.position - second.position) * known, axis=1)
        if first.quaternion is not None and second.quaternion is not None:
            turned = angle_between(first.quaternion, second.quaternion)
    return np.where(np.isnan(apart), np.inf, apart), np.where(np.isnan(turned), np.inf, turned)


def misfit(first: Poses, second: Poses, tolerance: Tolerance) -> Floats:
    """The worst gap at each time, in tolerances."""
    pairs = (gaps(first[name], second[name]) for name in first)
    return np.asarray(np.max([np.maximum(a / tolerance.position, b / tolerance.attitude) for a, b in pairs], axis=0))


def first_beyond(errors: Floats, level: float = 1.0) -> int:
    """The first row whose error is above a level, or the number of rows."""
    return int(np.argmax(np.append(errors > level, True)))


def padded(history: Pose, count: int) -> Pose:
    """With rows of NaN after its end."""
    parts = (np.asarray(part) for part in history[:2])
    position, quaternion = (np.pad(part, ((0, count - len(part)), (0, 0)), constant_values=np.nan) for part in parts)
    return Pose(position, quaternion)


def poses_at(result: Result, names: Iterable[str], t: Floats) -> Poses:
    """From the solver's own interpolant, and NaN after the run's end."""
    columns = result.at(t[t <= result["t"][-1]])
    return {name: padded(Pose(*pose(columns, name)), len(t)) for name in names}


def resampled(known: Floats, history: Pose, t: Floats) -> Pose:
    """Straight lines and steady turns between the rows of a history."""
    assert history.position is not None
    assert history.quaternion is not None
    before = (np.searchsorted(known, t, side="right") - 1).clip(0, len(known) - 2)
    share = (t - known[before]) / (known[before + 1] - known[before])
    position = history.position[before] + share[:, None] * (history.position[before + 1] - history.position[before])
    return Pose(position, quat_slerp(history.quaternion[before], history.quaternion[before + 1], share))
