"""The velocities of an assembly at the start: those that are stated, and the least that go with them."""

import numpy as np

from roadster.orientation import Floats
from roadster.scenario.mechanism.closure import Closure, Mask, inverse, least
from roadster.scenario.mechanism.linkage import Coordinate, Pose, stacked, stacked_vectors, times
from roadster.scenario.problems import listed

# Stated velocities agree if they do to this share of the largest, so that they can be typed to seven figures.
_AGREED = 1e-6
_NUDGE = 1e-5  # of a central difference, in radians or sizes of the linkage
_BRANCH_ITERATIONS = 30


class Launching:
    """Finds `rates`, [run, coordinate], and the `problems` of the runs that have none.

    `attitudes` are the bodies' matrices in the pose. The pose must have as many runs as any stated velocity.
    """

    def __init__(self, closure: Closure, pose: Pose, attitudes: Floats) -> None:
        self._closure, self._linkage, self._pose = closure, closure.linkage, pose
        linkage = closure.linkage
        joints = [linkage.joints.get(own.joint) for own in linkage.coordinates]
        stated = [joint.velocity if joint else None for joint in joints]
        self.rates = stacked(0.0 if rate is None else rate for rate in stated) + np.zeros(pose.values.shape)
        self.problems: dict[str, Mask] = {}
        rods = [column for name, column in linkage.column.items() if linkage.joints[name].kind == "rod"]
        self._rods = np.isin(np.arange(len(stated)), rods)
        self._free = np.broadcast_to(np.array([rate is None for rate in stated], bool) & ~self._rods, self.rates.shape)
        self._ranks = [self._rank(coordinate) for coordinate in self._linkage.coordinates]
        self._keys, rows, wanted = self._stated_by_bodies(attitudes)
        if not self._keys and not closure.count:
            return
        self._matrix = np.concatenate([closure.jacobian(pose), rows], axis=1)
        self._wanted = np.concatenate([np.zeros((len(rows), self._matrix.shape[1] - rows.shape[1])), wanted], axis=1)
        scale = np.maximum(self._speed(self.rates), np.abs(wanted).max(axis=1, initial=0.0))
        self.rates += least(self._matrix, self._wanted - times(self._matrix, self.rates), self._free, self._ranks)
        missed = self._wanted - times(self._matrix, self.rates)
        conflict = np.abs(missed).max(axis=1) > _AGREED * scale
        self._blame(conflict, missed)
        if self._linkage.assembly.closing:
            self._choose_branch(~conflict & (scale > 0))

    def _rank(self, coordinate: Coordinate) -> int:
        """Joints are kept stillest. A body on a rod moves with its parent unless it says otherwise."""
        if coordinate.role == "carried":
            return 3 if self._linkage.bodies[coordinate.body].states("rates" if coordinate.turns else "velocity") else 1
        return {"joint": 0, "floating": 2 if coordinate.turns else 4, "length": 5}[coordinate.role]

    def _speed(self, rates: Floats) -> Floats:
        return np.asarray(np.abs(rates / self._linkage.units).max(axis=1, initial=0.0))

    def _stated_by_bodies(self, attitudes: Floats) -> tuple[list[str], Floats, Floats]:
        """Three equations for each `velocity` and `rates` that a body states, with their keys."""
        linkage, pose, (runs, width) = self._linkage, self._pose, self.rates.shape
        keys, rows, wanted = [], [np.zeros((runs, 0, width))], [np.zeros((runs, 0))]
        paths, size = None, linkage.size[:, None]
        for index, (name, body) in enumerate(linkage.bodies.items()):
            for key in filter(body.states, ("velocity", "rates")):
                paths, frame = linkage.paths(linkage.carriers) if paths is None else paths, [linkage.frame[name]]
                jacobian = pose.jacobian(paths[frame], pose.placed(frame, linkage.centres[:, [index]]))[:, 0]
                value = stacked_vectors([getattr(body, key)])[:, 0] + np.zeros((runs, 3))
                keys.append(f"bodies.{name}.{key}")
                rows.append(jacobian[:, :3] / size[..., None] if key == "velocity" else jacobian[:, 3:])
                wanted.append(value / size if key == "velocity" else times(attitudes[:, index], value))
        return keys, np.concatenate(rows, axis=1), np.concatenate(wanted, axis=1)

    def _blame(self, conflict: Mask, missed: Floats) -> None:
        """What least squares leaves over lies in just the equations that conflict."""
        for run in np.flatnonzero(conflict):
            left = missed[run] / np.abs(missed[run]).max()
            of_bodies = np.abs(left[self._closure.count :]).reshape(-1, 3).max(axis=1, initial=0.0) > _AGREED
            keys = [key for key, involved in zip(self._keys, of_bodies, strict=True) if involved]
            involved = np.abs(left @ self._matrix[run]) > _AGREED
            keys += [key for column, key in self._joint_keys().items() if involved[column]]
            verb = "conflict, given" if len(keys) > 1 else "is a motion that is not allowed by"
            message = (
                f"{listed(keys)} {verb} the joints {listed(self._linkage.assembly.joints)}. "
                "State one velocity for each freedom, along the motion that the joints allow: the rest follow."
            )
            self.problems.setdefault(message, np.zeros(len(conflict), bool))[run] = True

    def _joint_keys(self) -> dict[int, str]:
        joints = self._linkage.joints
        return {i: f"joints.{n}.velocity" for n, i in self._linkage.column.items() if joints[n].velocity is not None}

    def _choose_branch(self, active: Mask) -> None:
        """At a singular position the equations allow velocities that no motion has. Find the nearest that one has.

        A motion needs accelerations a with J a = -J' v, so J' v must have no part that J cannot give.
        """
        jacobian = self._matrix[:, : self._closure.count] * ~self._rods
        beyond = np.eye(self._closure.count) - jacobian @ inverse(jacobian)
        active = active & (self._speed(self.rates) > 0)
        for iteration in range(_BRANCH_ITERATIONS):
            speed = np.maximum(self._speed(self.rates), 1e-300)[:, None]
            ahead, behind = (Pose(self._linkage, self._pose.values + s * self.rates / speed) for s in (_NUDGE, -_NUDGE))
            bend = beyond @ (self._closure.jacobian(ahead) - self._closure.jacobian(behind)) / (2 * _NUDGE)
            error = times(bend, self.rates)
            active = active & (np.abs(error / speed).max(axis=1) > (1e-9 if iteration else _AGREED))
            if not active.any():
                return
            # Rounding in the difference must not pass for an equation.
            left, values, right = np.linalg.svd(bend, full_matrices=False)
            bend = (left * (values * (values > 1e-4))[:, None]) @ right
            rows = np.concatenate([self._matrix, 2e-3 * bend], axis=1)
            wanted = np.concatenate([self._wanted - times(self._matrix, self.rates), -1e-3 * error], axis=1)
            self.rates[active] += least(rows, wanted, self._free, self._ranks)[active]
        active = active & (np.abs(error / speed).max(axis=1) > _AGREED)
        if active.any():
            keys, joints = listed([*self._keys, *self._joint_keys().values()]), listed(self._linkage.assembly.joints)
            self.problems[
                f"{keys} cannot hold: the joints {joints} start at a singular position, from which no motion has "
                "these velocities. Change them, or start a little way from that position."
            ] = active
