"""A scenario against a trajectory from another solver."""

import dataclasses
import math
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from roadster.analysis.compare.conventions import as_written, written_angles
from roadster.analysis.compare.diagnosis import Diagnosis, diagnose
from roadster.analysis.compare.outcome import Comparison
from roadster.analysis.compare.poses import first_beyond, poses_at
from roadster.analysis.compare.tolerance import Tolerances, measured, tolerance_for
from roadster.analysis.motion import pose, stacked
from roadster.analysis.verify.sensitivity import NUDGE, check_sensitivity
from roadster.errors import InputError
from roadster.orientation import Floats
from roadster.results import Result, simulate
from roadster.scenario import Scenario
from roadster.scenario.tables import read_trajectory
from roadster.scenario.tables.trajectory import Trajectory

_DIAGNOSED_ROWS = 400
_HOPELESS_GROWTH = 1e3
"""In a chaotic run, once errors have grown this much, even a solver good to a millionth leaves the tolerance."""


def read_bodies(path: str | os.PathLike[str], names: list[str]) -> dict[str, Trajectory]:
    """The file's motion for each of the bodies that it holds."""
    files, errors = {}, []
    for name in names:
        try:
            files[name] = read_trajectory(path, name)
        except InputError as error:
            errors.append(error)
    if not files and len(names) > 1:
        raise errors[0]
    files = files or {names[0]: read_trajectory(path)}  # Its only body may go by another name.
    if len(names) > 1 and any(file.body is None for file in files.values()):
        raise InputError(f"{path}: does not say which body it follows. Choose with --body: {', '.join(names)}.")
    for file in files.values():
        if file.quaternion is not None and not (usable := file.quaternion.any(axis=1)).all():
            raise InputError(f"{path}: the quaternion on line {file.lines[usable.argmin()]} is zero. Write a unit one.")
    return files


def _attitude_curves(ours: Mapping[str, Floats], name: str, file: Trajectory) -> Iterator[tuple[str, Floats]]:
    """As the file writes them, so that its conventions show."""
    if file.quaternion is not None:
        right = pose(ours, name)[1]
        signs = np.where((right * file.quaternion).sum(axis=1, keepdims=True) < 0, -1.0, 1.0)
        yield from zip(("qw", "qx", "qy", "qz"), np.stack([right.T, (file.quaternion * signs).T], axis=1), strict=True)
    elif (angles := written_angles(file)) is not None:
        pairs = np.stack([stacked(ours, f"{name}_", "roll pitch yaw").T, angles.T], axis=1)
        named = zip(("roll", "pitch", "yaw"), pairs, strict=True)
        yield from ((label, pair) for label, pair in named if label == "pitch" or not file.planar)


def chaos_horizon(scenario: Scenario) -> float:
    sensitivity = check_sensitivity(scenario, simulate)
    nudge = sensitivity.evidence.curves["nudge"]
    if sensitivity.horizon is None:
        return math.inf
    return float(nudge["t"][first_beyond(nudge["separation"], _HOPELESS_GROWTH * NUDGE)])


def _diagnosis_note(diagnosis: Diagnosis, end: float) -> Iterator[str]:
    if not diagnosis.mistakes:
        yield (
            f"None of the usual mistakes fits. Tried: {', '.join(diagnosis.tried)}. "
            "Check the mass, inertia, geometry, stiffness and command times against the scenario."
        )
    elif diagnosis.fits_until == end:
        yield "Allowing for that, the whole file agrees."
    elif diagnosis.fits_until is not None:
        yield f"Allowing for that, it agrees up to t = {diagnosis.fits_until:.4g} s; then something else differs."


def _coverage(files: Mapping[str, Trajectory], names: list[str]) -> Iterator[str]:
    """What was not compared."""
    first = next(iter(files.values()))
    yield from (f"The file has no columns for {name}, which is not compared." for name in names if name not in files)
    if first.height_only:
        yield "The file has a height and no other position, so x and y are not compared."
    if first.quaternion is None and written_angles(first) is None:
        yield "The file has no attitude, so only position is compared."


def shared_times(path: object, written: Floats, end: float) -> tuple[NDArray[np.intp], Floats, tuple[str, ...]]:
    """The rows of a file that lie within a run, their times in it, and notes on what that leaves out."""
    # A logger counts from its boot, or from 1970.
    origin = float(written[0]) if written[0] >= end else 0.0
    inside = np.flatnonzero((written >= origin) & (written - origin <= end * (1 + 1e-9)))
    if len(np.unique(written[inside])) < 2:
        raise InputError(
            f"{path}: its times, {written[0]:g} to {written[-1]:g} s, hardly meet the run's, 0 to {end:g} s. "
            "Count seconds from the start of the run, or head the column with its unit, like `t [ms]`."
        )
    t, notes = np.minimum(written[inside] - origin, end), []
    if origin:
        notes.append(
            f"The file's clock starts at {origin:.10g} s, after the run's end, so its first row is taken as t = 0."
        )
    if left_out := len(written) - len(t):
        notes.append(f"{left_out:,} rows lie outside the run's 0 to {end:g} s, and are not compared.")
    if np.ptp(t) < 0.95 * end:
        notes.append(f"The file covers only part of the run's {end:g} s.")
    return inside, t, tuple(notes)


def distinct_rows(t: Floats) -> NDArray[np.intp]:
    """Where a time repeats, the later row stands."""
    return np.flatnonzero(np.diff(t, append=np.inf) > 1e-9 * t[-1])


def agreed_in_chaos(found: Comparison, horizon: float) -> Comparison:
    note = f"The run is chaotic. They agree up to t = {horizon:.3g} s, and no two solvers need agree after it."
    return dataclasses.replace(found, departs=None, notes=(*found.notes, note))


def _explained(
    found: Comparison, files: Mapping[str, Trajectory], departs: float, progress: Callable[[float], object]
) -> Comparison:
    """A disagreement with its causes; or an agreement after all, where chaos alone parts the two."""
    t, horizon = found.t, chaos_horizon(found.baseline.scenario)
    if departs > horizon > t[1]:
        return agreed_in_chaos(found, horizon)
    rows = distinct_rows(t)
    rows = rows[: max(5, int((t[rows] <= horizon).sum()))]
    parting = rows[min(int(np.searchsorted(t[rows], departs)), len(rows) - 1)]
    chosen = np.union1d(rows[:: math.ceil(len(rows) / _DIAGNOSED_ROWS)], [*rows[:4], parting, rows[-1]])
    interval, few = float(f"{np.median(np.diff(t[rows])):.9g}"), {name: f.rows(chosen) for name, f in files.items()}
    diagnosis = diagnose(found.baseline, few, interval, found.tolerance, progress)
    notes = (*found.notes, *_diagnosis_note(diagnosis, t[chosen[-1]]))
    return dataclasses.replace(found, causes=diagnosis.mistakes, notes=notes)


def against_file(
    truth: Result,
    path: str | os.PathLike[str],
    files: Mapping[str, Trajectory],
    names: list[str],
    tolerances: Tolerances,
    progress: Callable[[float], object],
) -> Comparison:
    inside, t, left_out = shared_times(path, next(iter(files.values())).t, float(truth["t"][-1]))
    files = {name: dataclasses.replace(file.rows(inside), t=t) for name, file in files.items()}
    tolerance, labels = tolerance_for(truth, list(files), *tolerances), (truth.scenario.name, Path(path).name)
    found = measured(labels, truth, t, poses_at(truth, files, t), as_written(files).poses, tolerance)
    columns, notes = truth.at(t), (*_coverage(files, names), *left_out)
    curves = {name: {**found.curves[name], **dict(_attitude_curves(columns, name, f))} for name, f in files.items()}
    found = dataclasses.replace(found, curves=curves, notes=notes)
    return found if found.departs is None else _explained(found, files, found.departs, progress)
