"""A recording of one body's position and attitude."""

from pathlib import Path
from typing import Any

import numpy as np

from roadster.analysis.fit.recordings import Recorded
from roadster.analysis.motion import joints_on, length_in
from roadster.errors import InputError
from roadster.orientation import (
    Floats,
    angle_between,
    euler_from_matrix,
    quat_from_euler,
    quat_normalize,
    quat_to_matrix,
)
from roadster.packing.bodies import centre_words
from roadster.packing.machine import Selection
from roadster.packing.model import Model
from roadster.scenario import Body, Scenario
from roadster.scenario.tables import Trajectory, read_trajectory

_UNIT_LENGTH = 0.02  # how far a recorded quaternion's length may be from 1
_IN_PLANE = 1e-6  # rad; rounding in the roll and yaw of a planar body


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


class RecordedBody(Recorded):
    def __init__(self, scenario: Scenario, body: str, path: Path) -> None:
        whole = read_trajectory(path, body)
        # A jointed body's keys give its stated pose, from which its joints are measured, so they must stay as they are.
        self._jointed = bool(joints_on(scenario, body))
        self._first_row = 0 if self._jointed else _first_full_row(whole)
        self.track = track = whole.rows(slice(self._first_row, None))
        self.body, self.quaternions, self.length = body, _quaternions(track), length_in(scenario, body)
        self.has_angle = self.quaternions is not None
        super().__init__(scenario, track.source, track.t, track.lines[0])

    def _started(self, scenario: Scenario) -> Scenario:
        start = {} if self._jointed else self._start(scenario.bodies[self.body])
        return scenario.changed({f"bodies.{self.body}.{key}": value for key, value in start.items()})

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

    def assumptions(self) -> list[str]:
        track = self.track
        parts = {"velocity": track.velocity, "attitude": self.quaternions, "body rates": track.rates}
        found = [f"no {name}: the run starts with the scenario's" for name, rows in parts.items() if rows is None]
        if self._jointed:
            found = ["the motion of a jointed body: the run starts as the scenario states, not from its first row"]
        if track.height_only:
            found.append("only a height: x and y start as the scenario's, and are not judged")
        if self._first_row:
            found.append("a gap in its first velocities or rates: the run starts at the first full row")
        if track.quaternion is None and self.quaternions is not None and not track.angle_unit_stated:
            found.append("angles with no unit: they are read as radians")
        return found

    def _columns(self) -> list[str]:
        return [f"{self.body}_{name}" for name in ("x", "y", "z", "qw", "qx", "qy", "qz")]

    def _selection(self, model: Model) -> Selection:
        body = model.bodies[self.body]
        words = [
            *centre_words(body, "position"),
            body.word("quaternion_scalar.now"),
            *body.words("quaternion_vector.now"),
        ]
        if body.records("tankage"):  # Its centre follows its tanks too.
            return Selection(words)
        return Selection(words, [body[name].offset for name in ("position", "quaternion_scalar", "quaternion_vector")])

    def _gaps(self, states: Floats) -> tuple[Floats, Floats]:
        judged = slice(2 if self.track.height_only else 0, 3)
        distances = np.linalg.norm(states[..., judged] - self.track.position[:, judged], axis=-1)
        if self.quaternions is None:
            return distances, np.zeros_like(distances)
        quaternions = states[..., 3:] / np.linalg.norm(states[..., 3:], axis=-1, keepdims=True)
        return distances, angle_between(quaternions, self.quaternions)

    def _weights(self) -> Floats:
        return np.array([*[not self.track.height_only] * 2, 1.0, *[self.has_angle * self.length] * 4])
