"""`roadster.compare`: a scenario against a file from another solver, or against a variant."""

import dataclasses
import math
import os
import tomllib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from roadster.analysis.compare.diagnosis import Diagnosis, diagnose
from roadster.analysis.compare.outcome import Change, Comparison, Difference
from roadster.analysis.compare.poses import Pose, Poses, Tolerance, first_beyond, gaps, poses_at, resampled
from roadster.analysis.compare.readings import as_written, written_angles
from roadster.analysis.motion import body_length, pose, stacked, with_solver
from roadster.analysis.verify.sensitivity import NUDGE, check_sensitivity
from roadster.errors import InputError
from roadster.orientation import Floats
from roadster.results import Result, simulate
from roadster.results.folder import open_run
from roadster.scenario import DEFAULT_TOLERANCE, Scenario, load
from roadster.scenario.tables import read_trajectory
from roadster.scenario.tables.trajectory import Trajectory

Source = Scenario | Result | str | os.PathLike[str]

ANGLE_TOLERANCE = math.radians(1)
_OF_BODY, _OF_PATH = 0.002, 0.001
"""The default tolerance of position is the larger of these shares: about what a first-order method does at 1 ms."""
_DIAGNOSED_ROWS = 400
_HOPELESS_GROWTH = 1e3
"""In a chaotic run, once errors have grown this much, even a solver good to a millionth leaves the tolerance."""


def is_trajectory(source: Source) -> bool:
    if isinstance(source, Scenario | Result):
        return False
    path = Path(source)
    return not (path.suffix.lower() == ".toml" or path.is_dir() or (not path.suffix and not path.exists()))


def _result(source: Source, exact: bool = False) -> Result:
    if isinstance(source, Result):
        return source
    if not exact and not isinstance(source, Scenario) and Path(source, "summary.json").is_file():
        return open_run(source)
    scenario = source if isinstance(source, Scenario) else load(source)
    if exact and scenario.run.method == "adaptive":
        scenario = with_solver(scenario, tolerance=min(1e-10, scenario.run.tolerance or DEFAULT_TOLERANCE))
    return simulate(scenario)


def _tolerance(result: Result, names: list[str], position: float | None, attitude: float | None) -> Tolerance:
    for key, value in (("tolerance", position), ("angle_tolerance", attitude)):
        if value is not None and not (isinstance(value, int | float) and 0 < value < math.inf):
            raise InputError(f"compare: {key} = {value!r} is not a positive number. Give one, or leave it out.")
    paths = [float(np.linalg.norm(np.ptp(pose(result, name)[0], axis=0))) for name in names]
    usual = max(_OF_PATH * max(paths), _OF_BODY * min(body_length(result.scenario.bodies[name]) for name in names))
    return Tolerance(position or float(f"{usual:.2g}"), attitude or ANGLE_TOLERANCE)


def _bodies(result: Result, body: str | None) -> list[str]:
    names = list(result.scenario.bodies)
    if body is not None and body not in names:
        raise InputError(f"{result.scenario.name} has no body {body!r}. Choose one of: {', '.join(names)}.")
    return names if body is None else [body]


def _rows(file: Trajectory, chosen: Any) -> Trajectory:
    arrays = {key: value[chosen] for key, value in vars(file).items() if isinstance(value, np.ndarray)}
    return dataclasses.replace(file, **arrays)


def _read(path: str | os.PathLike[str], names: list[str]) -> dict[str, Trajectory]:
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


def _measured(
    names: tuple[str, str], baseline: Result, t: Floats, ours: Poses, theirs: Poses, tolerance: Tolerance
) -> Comparison:
    differences, curves = [], {}
    for name, other in theirs.items():
        pair = np.stack([np.transpose(ours[name].position), np.transpose(other.position)], axis=1)  # type: ignore[arg-type]
        curves[name] = {axis: pair[index] for index, axis in enumerate("xyz") if axis != "y" or not other.planar}
        for quantity, gap, limit in zip(Tolerance._fields, gaps(ours[name], other), tolerance, strict=True):
            if quantity == "position" or other.quaternion is not None:
                row = first_beyond(gap, limit)
                departs = float(t[row]) if row < len(t) else None
                differences.append(Difference(name, quantity, float(gap.max()), float(t[gap.argmax()]), departs))
                curves[name][quantity] = gap
    first = min((item.departs for item in differences if item.departs is not None), default=None)
    return Comparison(names, baseline, tolerance, t, curves, tuple(differences), first)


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


def _chaos_horizon(scenario: Scenario) -> float:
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
        yield f"Allowing for that, the file agrees up to t = {diagnosis.fits_until:.4g} s; after it something else differs."


def _against_file(
    truth: Result,
    path: str | os.PathLike[str],
    names: list[str],
    tolerances: tuple[float | None, float | None],
    progress: Callable[[float], object],
) -> Comparison:
    files, end = _read(path, names), float(truth["t"][-1])
    written = next(iter(files.values())).t
    inside = np.flatnonzero((written >= 0) & (written <= end * (1 + 1e-9)))
    if len(np.unique(written[inside])) < 2:
        raise InputError(
            f"{path}: its times, {written[0]:g} to {written[-1]:g} s, hardly meet the run's, 0 to {end:g} s. "
            "Count seconds from the start of the run, or head the column with its unit, like `t [ms]`."
        )
    t = np.minimum(written[inside], end)
    files = {name: dataclasses.replace(_rows(file, inside), t=t) for name, file in files.items()}
    tolerance, labels = _tolerance(truth, list(files), *tolerances), (truth.scenario.name, Path(path).name)
    found, columns = (
        _measured(labels, truth, t, poses_at(truth, files, t), as_written(files).poses, tolerance),
        truth.at(t),
    )
    curves = {
        name: {**found.curves[name], **dict(_attitude_curves(columns, name, file))} for name, file in files.items()
    }
    notes = [f"The file has no columns for {name}, which is not compared." for name in names if name not in files]
    if not all("attitude" in own for own in curves.values()):
        notes.append("The file has no attitude, so only position is compared.")
    if len(inside) < len(written):
        notes.append(f"{len(written) - len(inside):,} rows lie outside the run's 0 to {end:g} s, and are not compared.")
    if t[-1] - t[0] < 0.95 * end:
        notes.append(f"The file covers only part of the run's {end:g} s.")
    found = dataclasses.replace(found, curves=curves, notes=tuple(notes))
    if found.departs is None:
        return found
    if found.departs > (horizon := _chaos_horizon(truth.scenario)) > t[1]:
        note = f"The run is chaotic. They agree up to t = {horizon:.3g} s, and no two solvers need agree after it."
        return dataclasses.replace(found, departs=None, notes=(*notes, note))
    distinct = np.flatnonzero(np.diff(t, append=np.inf) > 1e-9 * end)
    distinct = distinct[t[distinct] <= horizon] if t[distinct[min(4, len(distinct) - 1)]] < horizon else distinct
    chosen = distinct[:: -(-len(distinct) // _DIAGNOSED_ROWS)]
    chosen = np.union1d(
        chosen,
        [*distinct[:4], distinct[-1], distinct[np.searchsorted(t[distinct], found.departs).clip(0, len(distinct) - 1)]],
    )
    interval = float(f"{np.median(np.diff(t[distinct])):.9g}")
    diagnosis = diagnose(truth, {name: _rows(f, chosen) for name, f in files.items()}, interval, tolerance, progress)
    return dataclasses.replace(
        found, causes=diagnosis.mistakes, notes=(*notes, *_diagnosis_note(diagnosis, t[chosen[-1]]))
    )


def _flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        yield from _flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]


def changed_settings(baseline: Scenario, variant: Scenario) -> tuple[Change, ...]:
    first, second = (dict(_flattened(tomllib.loads(scenario.to_toml()))) for scenario in (baseline, variant))
    changes = (Change(key, first.get(key), second.get(key)) for key in first | second)
    return tuple(item for item in changes if item.baseline != item.variant and item.name not in ("name", "description"))


def _against_run(
    baseline: Result, variant: Result, names: list[str], tolerances: tuple[float | None, float | None]
) -> Comparison:
    """Stored runs are compared as stored, at the times of the one with fewer rows."""
    labels, runs = (baseline.scenario.name, variant.scenario.name), (baseline, variant)
    partners = {name: name for name in names if name in variant.scenario.bodies}
    if not partners and len(names) == len(variant.scenario.bodies) == 1:
        partners = {names[0]: next(iter(variant.scenario.bodies))}
    if not partners:
        raise InputError(
            f"{labels[0]} and {labels[1]} have no body of the same name. Rename one, or choose with --body."
        )
    if min(len(run["t"]) for run in runs) < 2:
        raise InputError(
            f"{labels[0]} or {labels[1]} stopped at its start, so there is nothing to compare. Run it again."
        )
    end = min(run["t"][-1] for run in runs)
    t = min((run["t"][run["t"] <= end] for run in runs), key=len)
    ours = {name: resampled(baseline["t"], Pose(*pose(baseline, name)), t) for name in partners}
    theirs = {name: resampled(variant["t"], Pose(*pose(variant, other)), t) for name, other in partners.items()}
    labels = ("baseline", "variant") if labels[0] == labels[1] else labels
    found = _measured(labels, baseline, t, ours, theirs, _tolerance(baseline, list(partners), *tolerances))
    curves = {name: dict(found.curves[name]) for name in partners}
    metrics = []
    for name, other in partners.items():
        for key in ("roll_turns", "pitch_turns", "yaw_turns", "speed"):
            columns = zip(runs, (f"{name}_{key}", f"{other}_{key}"), strict=True)
            curves[name][key] = np.array([np.interp(t, run["t"], run[column]) for run, column in columns])
        metrics += [
            Change(f"{name}.{key}", value, variant.metrics[other][key]) for key, value in baseline.metrics[name].items()
        ]
    return dataclasses.replace(
        found,
        curves=curves,
        variant=variant,
        settings=changed_settings(baseline.scenario, variant.scenario),
        metrics=tuple(item for item in metrics if max(abs(item.baseline or 0), abs(item.variant or 0)) > 1e-9),
    )


def compare(
    baseline: Source,
    other: Source,
    *,
    tolerance: float | None = None,
    angle_tolerance: float | None = None,
    body: str | None = None,
    progress: Callable[[float], object] | None = None,
) -> Comparison:
    """Compare a scenario with a trajectory file, or with another scenario, result or run folder.

    `tolerance` is in metres and `angle_tolerance` in radians. Where a file disagrees, the likely causes are named.
    """
    if is_trajectory(baseline):
        raise InputError(f"{baseline}: is not a scenario. Give the scenario first and the trajectory file second.")
    tolerances = (tolerance, angle_tolerance)
    if not isinstance(other, Scenario | Result) and is_trajectory(other):
        truth = _result(baseline, exact=True)
        return _against_file(truth, other, _bodies(truth, body), tolerances, progress or (lambda fraction: None))
    first = _result(baseline)
    return _against_run(first, _result(other), _bodies(first, body), tolerances)
