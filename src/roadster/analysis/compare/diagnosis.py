"""The likely cause of a disagreement, found by making the usual mistakes and seeing which gives the file's motion."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from roadster.analysis.compare.faults import Trial, physics_trials
from roadster.analysis.compare.poses import Poses, Tolerance, first_beyond, misfit, poses_at
from roadster.analysis.compare.prescribed import states_along, unexplained
from roadster.analysis.compare.readings import Mistake, Reading, as_written, best_reading
from roadster.analysis.compare.steps import step_trials
from roadster.orientation import Floats, euler_from_matrix, quat_to_matrix
from roadster.results import Result
from roadster.scenario.tables.trajectory import Trajectory

_WINDOW = 20.0
"""A mistake is judged up to where the error is this many tolerances. Later, a crash or a bounce may hide it."""
_EXPLAINED = 0.3
"""The share of the error that may remain."""


class Diagnosis(NamedTuple):
    mistakes: tuple[Mistake, ...]
    fits_until: float | None
    """How long the file agrees once the mistakes are allowed for."""
    tried: tuple[str, ...]


class _Fit(NamedTuple):
    remaining: float
    reading: Reading
    trial: Trial


def _head(poses: Poses, rows: int) -> Poses:
    return {name: history.rows(slice(rows)) for name, history in poses.items()}


def _start(t: Floats, file: Trajectory, reading: Reading, name: str, planar: bool) -> dict[str, Any]:
    """The keys that start a body as the file does."""
    history = reading.poses[name]
    if t[0] > 0 or len(t) < 4 or history.quaternion is None or history.position is None:
        return {}
    state = states_along(t[:4], history.rows(slice(4)), t[:1])[0]
    velocity = state[3:6] if file.velocity is None or reading.mistakes else file.velocity[0]
    rates = state[10:] if file.rates is None or reading.mistakes else file.rates[0]
    R = quat_to_matrix(state[6:10])
    attitude = (0.0, math.atan2(R[2, 0], R[0, 0]), 0.0) if planar else euler_from_matrix(R)
    keys = {"position": state[:3], "attitude": attitude, "velocity": velocity * (1, not planar, 1)}
    keys["rates"] = rates * (not planar, 1, not planar)
    return {key: np.asarray(value).tolist() for key, value in keys.items()} | {"settled": False}


def _fits(
    trials: Iterable[Trial], t: Floats, truth: Poses, readings: list[Reading], tolerance: Tolerance
) -> list[_Fit]:
    windows = [min(len(t), 3 + first_beyond(misfit(reading.poses, truth, tolerance), _WINDOW)) for reading in readings]
    fits = []
    for trial in trials:
        if (motion := trial.motion(t[: max(windows)])) is None:
            continue
        for reading, rows in zip(readings, windows, strict=True):
            seen, made = _head(reading.poses, rows), _head(motion, rows)
            # The error to explain is that of the parts which this trial predicts.
            right = {
                n: p._replace(position=None) if made[n].position is None else p for n, p in _head(truth, rows).items()
            }
            before, after = (float(misfit(seen, other, tolerance).max()) for other in (right, made))
            if before > 1 and after < _EXPLAINED * before:
                fits.append(_Fit(after / before, reading, trial))
                if after < 1e-3 * before:
                    return fits
    return fits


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

    def lasts(reading: Reading, motion: Poses | None) -> float:
        rows = 0 if motion is None else first_beyond(misfit(reading.poses, motion, tolerance))
        return float(t[max(rows - 1, 0)])

    best = best_reading(files, right, tolerance)
    if best.mistakes and lasts(best, right) == t[-1]:
        return Diagnosis(best.mistakes, float(t[-1]), tuple(tried))
    readings = [written, best] if best.mistakes else [written]
    starts = {name: _start(t, file, written, name, bodies[name].planar) for name, file in files.items()}
    trials, fits = list(physics_trials(truth, starts)), list[_Fit]()
    for done, group in enumerate((trials, list(step_trials(truth, interval)))):
        progress(0.3 + 0.35 * done)
        tried += [trial.mistake.name for trial in group]
        if not any(fit.remaining < 0.05 for fit in fits):
            fits += _fits(group, t, right, readings, tolerance)
    tried = list(dict.fromkeys([*tried, "prescribed motion"]))
    if fits:
        # Among fits that are about as good, the one that lasts is the likelier, and then the simpler.
        close = [fit for fit in fits if fit.remaining <= 2 * min(fit.remaining for fit in fits) + 0.01][:4]
        spans = [lasts(fit.reading, fit.trial.motion(t)) for fit in close]
        span, fit = max(zip(spans, close, strict=True), key=lambda pair: (pair[0], -len(pair[1].reading.mistakes)))
        return Diagnosis((*fit.reading.mistakes, fit.trial.mistake), span if span > t[0] else None, tuple(tried))
    reading = best if lasts(best, right) > lasts(written, right) + 0.1 * (t[-1] - t[0]) else written
    if (impossible := unexplained(truth.scenario, t, reading.poses, tolerance)) is not None:
        return Diagnosis((*reading.mistakes, impossible), None, tuple(tried))
    return Diagnosis(reading.mistakes, lasts(reading, right) if reading.mistakes else None, tuple(tried))
