"""Freedoms that move no mass, and so have no equation of motion.

One kind is harmless: the idle spin of a particle, or of a slender bar about its own axis, where only ball joints and
rods hold it. That turns no hinge and moves no centre of mass.
"""

from functools import cached_property

import numpy as np

from roadster.orientation import Floats
from roadster.scenario.inertia import SMALLEST_MOMENT
from roadster.scenario.mechanism.closure import Closure, Mask, inverse
from roadster.scenario.mechanism.linkage import Pose, skew, stacked, stacked_vectors, times
from roadster.scenario.problems import listed

GUIDED = frozenset({"hinge", "slider", "cylinder", "universal"})
# A mass this close to an axis, in sizes of the linkage, is on it.
_NO_ARM = 1e-7


class Masses:
    """Which motions of each body carry momentum, however little. `attitudes` are the bodies' matrices in the pose."""

    def __init__(self, closure: Closure, pose: Pose, attitudes: Floats) -> None:
        self._closure, self._linkage, self._pose = closure, closure.linkage, pose
        masses, _, tensors = zip(*(body.mass_properties() for body in self._linkage.bodies.values()), strict=True)
        inertia = stacked_vectors([row for tensor in tensors for row in tensor])
        moments, axes = np.linalg.eigh(inertia.reshape(len(inertia), -1, 3, 3))
        felt = moments > SMALLEST_MOMENT * moments.sum(axis=-1, keepdims=True)
        self._heavy, self._solid = stacked(masses) > 0, felt.all(axis=(0, 2))
        self._spins = (attitudes @ axes * felt[..., None, :]).swapaxes(-1, -2)  # [run, body, axis, 3], in the world
        self._place = {name: index for index, name in enumerate(self._linkage.bodies)}

    @cached_property
    def _centres(self) -> Floats:
        return self._pose.placed(self._linkage.body_frames, self._linkage.centres)

    def _momenta(self, bodies: list[int], jacobian: Floats) -> Floats:
        """[run, body, 6, coordinate]: rows that are zero for a motion without momentum."""
        linear = jacobian[:, :, :3] * (self._heavy[:, bodies] / self._linkage.size[:, None])[..., None, None]
        return np.concatenate([linear, self._spins[:, bodies] @ jacobian[:, :, 3:]], axis=2)

    def _still(self) -> set[str | None]:
        """Bodies that cannot move without momentum. Going down the tree finds nearly all, in linear time."""
        linkage, (angular, linear) = self._linkage, self._pose.twists
        still: set[str | None] = {None}
        for index, link in enumerate(linkage.assembly.links):
            joint = linkage.joints.get(link.joint or "")
            kind = joint.kind if joint and link.parent in still else None
            if kind == "weld" or (self._solid[index] and self._heavy[:, index].all()):
                still.add(link.body)
            elif link.joint and kind in ("hinge", "slider"):
                spin, slide = angular[:, linkage.column[link.joint]], linear[:, linkage.column[link.joint]]
                twist = np.concatenate([slide - times(skew(self._centres[:, index]), spin), spin], axis=-1)
                if (np.abs(self._momenta([index], twist[:, None, :, None])).max(axis=(1, 2, 3)) > _NO_ARM).all():
                    still.add(link.body)
        return still

    def problems(self) -> dict[str, Mask]:
        linkage, still = self._linkage, self._still()
        loose = {name for name, joint in linkage.joints.items() if not {joint.body, joint.to} <= still}
        light = [i for name, i in self._place.items() if name not in still and not self._heavy[:, i].all()]
        if not light and not any(linkage.joints[name].kind in GUIDED for name in loose):
            return {}
        ropes = {name for name, joint in linkage.joints.items() if joint.kind == "rope"}
        columns = [
            column
            for column, (role, joint, body, _) in enumerate(linkage.coordinates)
            if (joint in ropes if role == "length" else joint in loose or body not in still)
        ]
        bodies = list(self._place.values())
        jacobian = self._pose.jacobian(self._closure.paths[linkage.body_frames], self._centres)[..., columns]
        rows = self._momenta(bodies, jacobian).reshape(len(jacobian), -1, len(columns))
        rows = np.concatenate([rows, self._closure.jacobian(self._pose)[..., columns]], axis=1)
        idle = np.eye(len(columns)) - inverse(rows, _NO_ARM) @ rows
        moved: dict[str, Mask] = {}
        for place, column in enumerate(columns):
            role, name, *_ = linkage.coordinates[column]
            if role == "joint" and linkage.joints[name].kind in GUIDED:
                moved[f"joints.{name}"] = moved.get(f"joints.{name}", False) | (idle[:, place, place] > 1e-9)
        for index in light:
            drifts = np.abs(jacobian[:, index, :3] @ idle).max(axis=(1, 2)) > 1e-5 * linkage.size
            moved[f"bodies.{linkage.assembly.links[index].body}"] = drifts
        return self._messages(moved)

    @staticmethod
    def _messages(moved: dict[str, Mask]) -> dict[str, Mask]:
        table, problems = np.array(list(moved.values())).T, {}
        for pattern in np.unique(table[table.any(axis=1)], axis=0):
            names = listed([name for name, moves in zip(moved, pattern, strict=True) if moves])
            problems[
                f"{names} can move without moving any mass or inertia, so nothing decides how fast. "
                "Give the body that moves a mass and an inertia (or a size), or take that freedom away."
            ] = (table == pattern).all(axis=1)
        return problems

    def without_idle_spin(self, spins: Floats) -> Floats:
        """[run, body, 3]: angular velocities in the world, less the idle spin that being carried along gave them."""
        linkage, pose, spins = self._linkage, self._pose, spins.copy()
        rows = {
            name: [self._spins[:, i]] for name, i in self._place.items() if not self._solid[i] and spins[:, i].any()
        }
        for place, joint in enumerate(linkage.joints.values()):
            if joint.kind == "rope" or not rows.keys() & {joint.body, joint.to}:
                continue
            points = pose.placed([linkage.frame[joint.body], linkage.frame[joint.to]], linkage.ends[:, place])
            for end, name in enumerate((joint.body, joint.to)):
                if name is None or name not in rows:
                    continue
                size = linkage.size[:, None, None]
                lever = skew(points[:, end] - self._centres[:, self._place[name]]) / size
                if joint.kind == "rod":
                    lever = (points[:, :1] - points[:, 1:]) / size @ lever
                rows[name].append(lever if joint.kind in ("rod", "ball") else np.eye(3) + 0 * lever)
        for name, parts in rows.items():
            matrix, index = np.concatenate(parts, axis=1), self._place[name]
            solver = inverse(matrix, _NO_ARM)
            spins[:, index] = times(solver, times(matrix, spins[:, index]))
        return spins
