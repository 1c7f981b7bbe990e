"""The equations that an assembly's coordinates must meet, and the least change that meets them.

There are six for each loop, one for each rod or rope, three for each planar body, and one for each `follows`.
Distances are divided by the linkage's size, so that every equation is of order one.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from roadster.orientation import Floats
from roadster.scenario.mechanism.linkage import Linkage, Pose, stacked, times

Mask = NDArray[np.bool_]

# A singular value below this is rounding: its equation repeats the others.
RANK = 1e-9


class Closure:
    def __init__(self, linkage: Linkage) -> None:
        self.linkage, joints, frame = linkage, linkage.joints, linkage.frame
        place = {name: index for index, name in enumerate(joints)}
        self._loops = [frame[joints[name].body] for name in linkage.loops], list(linkage.loops.values())
        self._loop_points = linkage.ends[:, [place[name] for name in linkage.loops], 0]
        self._spans = [frame[joints[n].body] for n in linkage.spans], [frame[joints[n].to] for n in linkage.spans]
        self._span_ends = linkage.ends[:, [place[name] for name in linkage.spans]]
        self._lengths = [linkage.column[name] for name in linkage.spans]
        planar = [index for index, body in enumerate(linkage.bodies.values()) if body.planar]
        self._planar, self._planar_centres = [linkage.body_frames[i] for i in planar], linkage.centres[:, planar]
        follows = {name: joint.follows for name, joint in joints.items() if joint.follows}
        self._followers = [linkage.column[name] for name in follows]
        self._leaders = [linkage.column[entry.joint] for entry in follows.values()]
        self._ratios = stacked(entry.ratio for entry in follows.values()) if follows else np.zeros((1, 0))
        self._offsets = stacked(entry.offset for entry in follows.values()) if follows else np.zeros((1, 0))
        self.count = 6 * len(linkage.loops) + len(linkage.spans) + 3 * len(planar) + len(follows)
        self.runs = max(map(len, (linkage.axes, linkage.size, self._ratios, self._offsets)))

    @cached_property
    def paths(self) -> Floats:
        return self.linkage.paths(self.linkage.before)

    @cached_property
    def in_loops(self) -> Mask:
        """[coordinate]: those on which some equation depends, other than in proportion."""
        inside = np.zeros(len(self.linkage.turns), bool)
        for first, second in (self._loops, self._spans, (self._planar, [0] * len(self._planar))):
            if first:
                inside |= (self.paths[first] != self.paths[second]).any(axis=0)
        inside[self._lengths] = True
        return inside

    @cached_property
    def bound(self) -> Mask:
        """[coordinate]: those on which some equation depends."""
        bound = self.in_loops.copy()
        bound[self._followers + self._leaders] = True
        return bound

    def residual(self, pose: Pose, share: Floats) -> Floats:
        """[run, equation]. `share` is how much of each `offset` applies, since none does in the stated pose."""
        size, values, parts = self.linkage.size[:, None], pose.values, []
        if self.linkage.loops:
            near, far = (pose.placed(frames, self._loop_points) for frames in self._loops)
            twist = small_turn(pose.turned(self._loops[0]) @ pose.turned(self._loops[1]).swapaxes(-1, -2))
            parts.append(np.concatenate([(near - far) / size[..., None], twist], axis=-1))
        if self._lengths:
            stated = np.linalg.norm(self._span_ends[:, :, 0] - self._span_ends[:, :, 1], axis=-1)
            near, far = self._span_points(pose)
            parts.append((np.linalg.norm(near - far, axis=-1) - stated - values[:, self._lengths]) / size)
        if self._planar:
            aside = (pose.placed(self._planar, self._planar_centres) - self._planar_centres)[..., 1] / size
            normal = pose.turned(self._planar)[..., 1]
            parts.append(np.stack([aside, normal[..., 2], -normal[..., 0]], axis=-1))
        geared = values[:, self._followers] - self._ratios * values[:, self._leaders] - share[:, None] * self._offsets
        return np.concatenate([*(part.reshape(len(values), -1) for part in parts), geared], axis=1)

    def jacobian(self, pose: Pose) -> Floats:
        """[run, equation, coordinate]"""
        (runs, width), size, parts = pose.values.shape, self.linkage.size[:, None, None], []
        if self.linkage.loops:
            own, ends = self._loops
            rows = pose.jacobian(self.paths[own] - self.paths[ends], pose.placed(own, self._loop_points))
            rows[:, :, :3] /= size[..., None]
            parts.append(rows)
        if self._lengths:
            (angular, linear), (near, far) = pose.twists, self._span_points(pose)
            along = (near - far) / np.maximum(np.linalg.norm(near - far, axis=-1, keepdims=True), 1e-300)
            rows = along @ linear.swapaxes(1, 2) + np.cross(near, along) @ angular.swapaxes(1, 2)
            rows *= self.paths[self._spans[0]] - self.paths[self._spans[1]]
            rows[:, np.arange(len(self._lengths)), self._lengths] = -1
            parts.append(rows / size)
        if self._planar:
            rows = pose.jacobian(self.paths[self._planar], pose.placed(self._planar, self._planar_centres))[:, :, 1:]
            parts.append(np.stack([rows[:, :, 0] / size, rows[:, :, 2], rows[:, :, 4]], axis=2))
        geared, each = np.zeros((runs, len(self._followers), width)), np.arange(len(self._followers))
        geared[:, each, self._followers], geared[:, each, self._leaders] = 1, -self._ratios
        return np.concatenate([*(part.reshape(runs, part[0].size // width, width) for part in parts), geared], axis=1)

    def _span_points(self, pose: Pose) -> list[Floats]:
        return [pose.placed(frames, self._span_ends[:, :, end]) for end, frames in enumerate(self._spans)]


def small_turn(matrix: Floats) -> Floats:
    """The rotation vector of a matrix near the identity."""
    return np.asarray((matrix - matrix.swapaxes(-1, -2))[..., (2, 0, 1), (1, 2, 0)] / 2)


def inverse(matrix: Floats, rank: float = RANK) -> Floats:
    """The pseudo-inverse of each matrix."""
    left, values, right = np.linalg.svd(matrix, full_matrices=False)
    scaled = right.swapaxes(1, 2) * ((values > rank) / np.maximum(values, rank))[:, None]
    return np.asarray(scaled @ left.swapaxes(1, 2))


def least(matrix: Floats, wanted: Floats, free: Mask, ranks: Sequence[int]) -> Floats:
    """The x that best meets matrix x = wanted, and is zero where it is not `free`.

    Of all such x, it has the least norm among its entries of the lowest rank, then among those of the next, and so on.
    """
    stages, x = [], np.zeros(free.shape)
    for rank in sorted(set(ranks), reverse=True):
        own = np.equal(ranks, rank)
        block = matrix[..., own] * free[:, None, own]
        solver = inverse(block)
        stages.append((own, solver, matrix, wanted))
        if rank != min(ranks):  # What these entries can meet is no concern of the lower ranks.
            reached = block @ solver
            matrix, wanted = matrix - reached @ matrix, wanted - times(reached, wanted)
    for own, solver, rows, side in reversed(stages):
        x[:, own] = times(solver, side - times(rows, x)) * free[:, own]
    return x
