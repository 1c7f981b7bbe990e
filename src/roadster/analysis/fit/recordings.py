"""Recorded motions of a body, and how far from each a run strays when it starts from the first row."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from roadster.analysis.motion import pose
from roadster.engine import codes
from roadster.errors import InputError, SolverError
from roadster.orientation import (
    Floats,
    angle_between,
    euler_from_matrix,
    quat_from_euler,
    quat_normalize,
    quat_to_matrix,
)
from roadster.packing.machine import Machine, Selection
from roadster.packing.model import pack
from roadster.results import simulate
from roadster.results.outcomes import outcome_words
from roadster.results.plan import step_limit
from roadster.scenario import Body, Scenario
from roadster.scenario.tables import Trajectory, read_trajectory
from roadster.scenario.variation import vary

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_UNIT_LENGTH = 0.02  # how far a recorded quaternion's length may be from 1
_IN_PLANE = 1e-6  # rad; rounding in the roll and yaw of a planar body
_LEAST_STEP_LIMIT = 20_000
_STEP_LIMIT_RATIO = 30  # a candidate that takes this many times the stated scenario's steps is given up


@dataclass(frozen=True)
class Mismatch:
    """Means over the rows of one recording."""

    source: str
    position: float
    """Distance between the centres of mass, m."""
    angle: float | None
    """The turn between the attitudes, rad. None where the recording has no attitude."""


def recording_files(paths: Paths) -> list[Path]:
    """A folder stands for its trajectory.csv if it has one, and otherwise for all its CSV files."""
    files: list[Path] = []
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        if not path.is_dir():
            files.append(path)
        elif (path / "trajectory.csv").is_file():
            files.append(path / "trajectory.csv")
        elif inside := sorted(file for file in path.iterdir() if file.suffix.lower() == ".csv"):
            files += inside
        else:
            raise InputError(f"{path}: the folder has no CSV file. Name the recordings, or a folder that holds them.")
    if not files:
        raise InputError("No recording was given. Name at least one file of times and positions.")
    return files


def _quaternions(track: Trajectory) -> Floats | None:
    if track.quaternion is not None:
        lengths = np.linalg.norm(track.quaternion, axis=1)
        for row in np.flatnonzero(np.abs(lengths - 1) > _UNIT_LENGTH):
            raise InputError(
                f"{track.source}: line {track.lines[row]}: the quaternion has length {lengths[row]:.4g}, not 1. "
                "Check the columns, or remove the row."
            )
        return quat_normalize(track.quaternion)
    if track.angles is not None:
        return quat_from_euler(*track.angles.T)
    return None if track.theta is None else quat_from_euler(0.0, track.theta, 0.0)


def _first_full_row(track: Trajectory) -> int:
    """Where a run can start. A video tracker's differences leave the first velocity blank."""
    stated = np.hstack([rows for rows in (track.position, track.velocity, track.rates) if rows is not None])
    full = np.flatnonzero(np.isfinite(stated[:-1]).all(axis=1))
    if not len(full):
        raise InputError(f"{track.source}: no row before the last has all its velocities and rates. Fill one in.")
    return int(full[0])


class Recorded:
    """One recording, and the scenario that starts as it does and lasts as long."""

    def __init__(self, scenario: Scenario, body: str, path: Path) -> None:
        whole = read_trajectory(path, body)
        self._first_row = _first_full_row(whole)
        self.track = track = whole.rows(slice(self._first_row, None))
        self.body, self.times, self.quaternions = body, track.t - track.t[0], _quaternions(track)
        if self.times[-1] <= 0:
            raise InputError(f"{path}: every row has the same time. Record a stretch of motion.")
        self._step_limit = float(_LEAST_STEP_LIMIT)
        changes = {f"bodies.{body}.{key}": value for key, value in self._start(scenario.bodies[body]).items()}
        duration = float(self.times[-1])
        try:
            self.scenario = scenario.changed(changes | {"run.duration": duration, "run.sample": duration})
        except InputError as error:
            raise InputError(self._blamed(error)) from None

    def _start(self, body: Body) -> dict[str, Any]:
        columns = {"position": self.track.position, "velocity": self.track.velocity, "rates": self.track.rates}
        start = {key: rows[0].tolist() for key, rows in columns.items() if rows is not None}
        if self.track.height_only:
            start |= {key: [*getattr(body, key)[:2], start[key][2]] for key in start.keys() - {"rates"}}
        if self.quaternions is not None:
            angles = euler_from_matrix(quat_to_matrix(self.quaternions[0]))
            level = np.pi * np.round(angles / np.pi)
            start["attitude"] = np.where(body.planar & (np.abs(angles - level) < _IN_PLANE), level, angles).tolist()
        return start | {"settled": False}

    def _blamed(self, error: Exception) -> str:
        return f"{self.track.source}: the run from line {self.track.lines[0]} fails. {error}"

    def assumptions(self) -> list[str]:
        """What the file leaves unsaid, to follow "the recording"."""
        track = self.track
        parts = {"velocity": track.velocity, "attitude": self.quaternions, "body rates": track.rates}
        found = [f"no {name}: the run starts with the scenario's" for name, rows in parts.items() if rows is None]
        if track.height_only:
            found.append("only a height: x and y start as the scenario's, and are not judged")
        if self._first_row:
            found.append("a gap in its first velocities or rates: the run starts at the first full row")
        if track.quaternion is None and self.quaternions is not None and not track.angle_unit_stated:
            found.append("angles with no unit: they are read as radians")
        return found

    def _errors(self, positions: Floats, quaternions: Floats) -> tuple[float, float]:
        judged = slice(2 if self.track.height_only else 0, 3)
        distance = np.linalg.norm((positions - self.track.position)[:, judged], axis=1).mean()
        angle = 0.0 if self.quaternions is None else angle_between(quaternions, self.quaternions).mean()
        return float(distance), float(angle)

    def mismatch(self, values: Mapping[str, float] | None = None) -> Mismatch:
        """For the scenario as stated, or with other values of its parameters."""
        try:
            result = simulate(self.scenario.with_parameters(values) if values else self.scenario)
        except InputError as error:
            raise InputError(self._blamed(error)) from None
        except SolverError as error:
            raise SolverError(self._blamed(error), error.time, error.result) from None
        self._step_limit = max(self._step_limit, _STEP_LIMIT_RATIO * result.steps)
        distance, angle = self._errors(*pose(result.at(self.times), self.body))
        return Mismatch(self.track.source, distance, None if self.quaternions is None else angle)

    def errors_of(self, candidates: Mapping[str, Floats]) -> Floats:
        """A row of distance and angle for each set of values, which are packed together. NaN where a run fails."""
        variation = vary(self.scenario, stated=candidates)
        model, errors = (
            pack(variation.actual, variation.nominal, variation.count),
            np.full((variation.count, 2), np.nan),
        )
        possible = np.ones(variation.count, dtype=bool)
        for runs in (*variation.problems.values(), *model.problems.values()):
            possible &= ~np.asarray(runs)
        body, outcomes, limit = (
            model.bodies[self.body],
            outcome_words(model),
            step_limit(model.scenario.run, self._step_limit),
        )
        tracks = [body[name].offset for name in ("position", "quaternion_scalar", "quaternion_vector")]
        words = [*body.words("position.now"), body.word("quaternion_scalar.now"), *body.words("quaternion_vector.now")]
        for row in np.flatnonzero(possible):
            machine = Machine(model).load(model.varied[row : row + 1], limit, outcomes).mirror()
            states = machine.sample(self.times, Selection(words, tracks)).T
            machine.finish()
            finished = machine.lanes("status")[0] == codes.GOING and machine.count("sample_count") == len(self.times)
            if finished and np.isfinite(states).all():
                errors[row] = self._errors(states[:, :3], quat_normalize(states[:, 3:]))
        return errors
