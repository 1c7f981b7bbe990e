"""The likely cause of a disagreement, found by making the usual mistakes and seeing which gives the file's motion."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from roadster.analysis.compare.conventions import Mistake, Reading, as_written, best_reading
from roadster.analysis.compare.faults import Trial, physics_trials
from roadster.analysis.compare.poses import Poses, Tolerance, first_beyond, misfit, poses_at
from roadster.analysis.compare.prescribed import states_along, unexplained
from roadster.analysis.compare.step_size import step_trials
from roadster.analysis.motion import joints_on
from roadster.orientation import Floats, euler_from_matrix, quat_to_matrix
from roadster.results import Result
from roadster.scenario.tables.trajectory import Trajectory

_FEWEST_ROWS = 5
"""With fewer, some mistake of physics would fit by chance."""
_WINDOW = 20.0
"""A mistake is judged up to where the error is this many tolerances. Later, a crash or a bounce may hide it."""
_EXPLAINED, _CLOSE = 0.3, 0.05
"""The share of the error that may remain: if the rest of the file then agrees too, and if it does not."""


class Diagnosis(NamedTuple):
    mistakes: tuple[Mistake, ...]
    fits_until: float | None
    """How long the file agrees once the mistakes are allowed for."""
    tried: tuple[str, ...]


class _Fit(NamedTuple):
    remaining: float  # the share of the error that the trial leaves
    lasts: float  # the time up to which it agrees with the file
    mistakes: tuple[Mistake, ...]


def _head(poses: Poses, rows: int) -> Poses:
    return {name: history.rows(slice(rows)) for name, history in poses.items()}


def _start(t: Floats, file: Trajectory, reading: Reading, name: str, planar: bool) -> dict[str, Any]:
    """The keys that start a body as the file does."""
    history = reading.poses[name]
    if t[0] > 0 or file.height_only or history.quaternion is None or history.position is None:
        return {}
    state = states_along(t[:4], history.rows(slice(4)), t[:1])[0]
    velocity, rates = (
        estimate if rows is None or reading.mistakes or np.isnan(rows[0]).any() else rows[0]
        for rows, estimate in ((file.velocity, state[3:6]), (file.rates, state[10:]))
    )
    R = quat_to_matrix(state[6:10])
    attitude = (0.0, math.atan2(R[2, 0], R[0, 0]), 0.0) if planar else euler_from_matrix(R)
    keys = {"position": state[:3], "attitude": attitude, "velocity": velocity * (1, not planar, 1)}
    keys["rates"] = rates * (not planar, 1, not planar)
    return {key: np.asarray(value).tolist() for key, value in keys.items()} | {"settled": False}


class _Search:
    """Holds trials against the file, read as written and in the best other way, and keeps those that fit."""

    def __init__(self, t: Floats, truth: Poses, readings: list[Reading], tolerance: Tolerance) -> None:
        self._t, self._truth, self._readings, self._tolerance = t, truth, readings, tolerance
        errors = [misfit(reading.poses, truth, tolerance) for reading in readings]
        self._windows = [min(len(t), 3 + first_beyond(error, _WINDOW)) for error in errors]
        self._least = min(error[:rows].max() for error, rows in zip(errors, self._windows, strict=True))
        self.fits: list[_Fit] = []

    def lasts(self, reading: Reading, motion: Poses | None) -> float:
        rows = 0 if motion is None else first_beyond(misfit(reading.poses, motion, self._tolerance))
        return float(self._t[max(rows - 1, 0)])

    @property
    def settled(self) -> bool:
        return any(fit.remaining < _CLOSE and fit.lasts == self._t[-1] for fit in self.fits)

    def _worst(self, first: Poses, second: Poses, rows: int) -> float:
        return float(misfit(_head(first, rows), _head(second, rows), self._tolerance).max())

    def attempt(self, trial: Trial, loosest: float) -> bool:
        """Returns whether the mistake has a larger effect than the file shows, so that less of it might fit."""
        if (motion := trial.motion(self._t[: max(self._windows)])) is None:
            return True
        # The error to explain is that of the parts which this trial predicts.
        right = {n: p._replace(position=None) if motion[n].position is None else p for n, p in self._truth.items()}
        for reading, rows in zip(self._readings, self._windows, strict=True):
            before, after = (self._worst(reading.poses, other, rows) for other in (right, motion))
            if before > 1 and after < _EXPLAINED * before:
                lasts = self.lasts(reading, trial.motion(self._t))
                if lasts == self._t[-1] or after < loosest * before:
                    self.fits.append(_Fit(after / before, lasts, (*reading.mistakes, trial.mistake)))
        return bool(self._worst(right, motion, max(self._windows)) > self._least)


def diagnose(
    truth: Result,
    files: Mapping[str, Trajectory],
    interval: float,
    tolerance: Tolerance,
    progress: Callable[[float], object],
) -> Diagnosis:
    """`files` share their times, which rise strictly. `interval` is the usual time between the file's rows."""
    t, bodies = next(iter(files.values())).t, truth.scenario.bodies
    right, written = poses_at(truth, files, t), as_written(files)
    tried = ["flipped sign", "degrees", "quaternion order", "length unit", "another origin"]

    best = best_reading(files, right, tolerance)
    search = _Search(t, right, [written, best] if best.mistakes else [written], tolerance)
    if best.mistakes and search.lasts(best, right) == t[-1]:
        return Diagnosis(best.mistakes, float(t[-1]), tuple(tried))
    if len(t) < _FEWEST_ROWS:
        return Diagnosis((), None, tuple(tried))
    # A jointed body's keys give its stated pose, which is not its start.
    starts = {
        name: {} if joints_on(truth.scenario, name) else _start(t, file, written, name, bodies[name].planar)
        for name, file in files.items()
    }
    trials, methods = list(physics_trials(truth, starts)), list(step_trials(truth, interval))
    for done, trial in enumerate(trials):
        progress(0.5 * done / len(trials))
        if not search.settled:
            search.attempt(trial, _CLOSE)
    for done, ladder in enumerate(methods):
        progress(0.5 + 0.5 * done / len(methods))
        for trial in ladder:
            if search.settled or not search.attempt(trial, _EXPLAINED):
                break
    tried += [*(trial.mistake.name for trial in trials), "step too large"]
    names = tuple(dict.fromkeys(tried + ["prescribed motion"] * (not truth.scenario.joints)))
    if search.fits:
        fit = max(search.fits, key=lambda fit: (fit.lasts, -len(fit.mistakes), -round(fit.remaining, 2)))
        return Diagnosis(fit.mistakes, fit.lasts if fit.lasts > t[0] else None, names)
    reading = best if search.lasts(best, right) > search.lasts(written, right) + 0.1 * (t[-1] - t[0]) else written
    whole = not any(file.height_only for file in files.values())
    if whole and (impossible := unexplained(truth.scenario, t, reading.poses, tolerance)) is not None:
        return Diagnosis((*reading.mistakes, impossible), None, names)
    return Diagnosis(reading.mistakes, search.lasts(reading, right) if reading.mistakes else None, names)
