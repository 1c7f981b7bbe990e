"""An assembly in its joints' own coordinates, for many runs at once.

Each joint is a few moves: slides along, or turns about, axes of the stated pose. A body's frame is the product of the
moves between it and the world, and takes a point of the stated pose to where it now is. A joint that closes a loop
has its moves too, and six equations say that they end at its body. Arrays have the runs along their first axis.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from roadster.orientation import Floats
from roadster.scenario.mechanism.keys import Geometry
from roadster.scenario.mechanism.tree import Assembly, Link
from roadster.scenario.model import Scenario

_AXES = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))
# Impossible draws are assembled with the rest before they are left out, and must not overflow.
_LARGEST = 1e30


class Coordinate(NamedTuple):
    """A joint's own; or one of the six of a body that floats or that a rod or rope carries; or a change of length."""

    role: Literal["joint", "carried", "floating", "length"]
    joint: str  # "" for a root
    body: str
    turns: bool


def stacked(values: Iterable[Any], *shape: int) -> Floats:
    """Numbers or arrays over runs as one array [run, *shape], which has one run if none of them varies."""
    entries = [np.asarray(value, float) for value in values]
    array = np.empty((max((entry.size for entry in entries), default=1), len(entries)))
    for place, entry in enumerate(entries):
        array[:, place] = entry
    return np.asarray(np.nan_to_num(array).clip(-_LARGEST, _LARGEST).reshape(len(array), -1, *shape))


def stacked_vectors(vectors: Sequence[Sequence[Any]]) -> Floats:
    return stacked((entry for vector in vectors for entry in vector), 3) if vectors else np.zeros((1, 0, 3))


def times(matrix: Floats, vector: Floats) -> Floats:
    return np.asarray((matrix * vector[..., None, :]).sum(axis=-1))


def skew(vector: Floats) -> Floats:
    """The matrix of a cross product with the vector."""
    matrix = np.zeros((*vector.shape, 3))
    matrix[..., (2, 0, 1), (1, 2, 0)] = vector
    return matrix - matrix.swapaxes(-1, -2)


def cross(first: Floats, second: Floats) -> Floats:
    ahead, behind = [1, 2, 0], [2, 0, 1]
    return first[..., ahead] * second[..., behind] - first[..., behind] * second[..., ahead]


class Linkage:
    """The moves of an assembly. Frame 0 is the world's, and each move makes one more."""

    def __init__(self, scenario: Scenario, assembly: Assembly) -> None:
        self.assembly = assembly
        self.bodies = {link.body: scenario.bodies[link.body] for link in assembly.links}
        self.joints = {name: scenario.joints[name] for name in assembly.joints}
        self.geometry = {name: joint.geometry(scenario.bodies) for name, joint in self.joints.items()}
        self.coordinates: list[Coordinate] = []
        self.frame: dict[str | None, int] = {None: 0}  # of each body
        self.before: list[int] = []  # for each move, the frame that it starts from
        self.first: list[int] = []  # and its first coordinate
        self._axes: list[Any] = []
        self._points: list[Any] = []
        self._roped: list[int] = []
        for link in assembly.links:
            self.frame[link.body] = self._add_link(link)
        self.loops = {name: self._add_joint(name) for name in assembly.closing if not self.joints[name].has_length}
        self.spans = [name for name, joint in self.joints.items() if joint.has_length]
        for name in self.spans:
            self._add_move(0, Coordinate("length", name, self.joints[name].body, False), [(0.0, 0.0, 0.0)], _AXES[0])
        self.column = {own.joint: i for i, own in enumerate(self.coordinates) if own.role in ("joint", "length")}
        self.turns = np.array([own.turns for own in self.coordinates], bool)
        self.move = np.repeat(np.arange(len(self.first)), np.diff([*self.first, len(self.turns)]).astype(int))
        self.axes, self.points = stacked_vectors(self._axes), stacked_vectors(self._points)
        self.centres = stacked_vectors([body.position for body in self.bodies.values()])
        self.body_frames = [self.frame[name] for name in self.bodies]

    def _add_move(self, frame: int, coordinate: Coordinate, axes: Sequence[Any], point: Any) -> int:
        """A turn about three axes is by a rotation vector."""
        self.before.append(frame)
        self.first.append(len(self.coordinates))
        self.coordinates += [coordinate] * len(axes)
        self._axes += axes
        self._points += [point] * len(axes)
        return len(self.before)

    def _add_link(self, link: Link) -> int:
        joint = self.joints.get(link.joint or "")
        if link.joint and joint and not joint.has_length:
            return self._add_joint(link.joint, backwards=joint.body != link.body)
        coordinate, point = Coordinate("floating", link.joint or "", link.body, False), self.bodies[link.body].position
        if link.joint and joint and joint.kind == "rod":
            coordinate = coordinate._replace(role="carried")
            point = self.geometry[link.joint][:2][joint.body != link.body]
        elif joint:
            self._roped.append(len(self.before))
        frame = self._add_move(self.frame[link.parent], coordinate, _AXES, point)
        return self._add_move(frame, coordinate._replace(turns=True), _AXES, point)

    def _add_joint(self, name: str, backwards: bool = False) -> int:
        joint, geometry = self.joints[name], self.geometry[name]
        frame, moves = self.frame[joint.body if backwards else joint.to], _moves(joint.kind, geometry)
        for turns, axes in reversed(moves) if backwards else moves:
            signed = [tuple(-entry for entry in axis) for axis in axes] if backwards else axes
            frame = self._add_move(frame, Coordinate("joint", name, joint.body, turns), signed, geometry.point)
        return frame

    @cached_property
    def carriers(self) -> list[int]:
        """As `before`, for velocities. A rope takes a body along to its place, but gives it no speed."""
        carriers = list(self.before)
        for move in self._roped:
            carriers[move] = 0
        return carriers

    def paths(self, parents: Sequence[int]) -> Floats:
        """[frame, coordinate]: 1 where the coordinate moves the frame."""
        paths = np.zeros((len(parents) + 1, len(self.turns)), np.int8)
        for move, parent in enumerate(parents):
            paths[move + 1] = paths[parent] + (self.move == move)
        return paths  # type: ignore[return-value]

    @cached_property
    def ends(self) -> Floats:
        """[run, joint, end, 3]: each joint's point on `body` and on `to`."""
        points = stacked_vectors([point for geometry in self.geometry.values() for point in geometry[:2]])
        return points.reshape(len(points), -1, 2, 3)

    @cached_property
    def size(self) -> Floats:
        """[run]: a typical length, by which distances are compared with angles."""
        extents = [np.ptp(points, axis=1).max(axis=-1) for points in (self.centres, *self.ends.transpose(2, 0, 1, 3))]
        spans = np.abs(self.ends[:, :, 0] - self.ends[:, :, 1]).max(axis=(1, 2))
        arms = np.abs(self.ends[:, 0, 0] - self.centres[:, 0]).max(axis=-1)
        size = np.max(np.broadcast_arrays(*extents, spans, arms), axis=0)
        return np.where(size > 1e-9, size, 1.0)

    @cached_property
    def units(self) -> Floats:
        """[run, coordinate]: a radian, or that size."""
        return np.where(self.turns, 1.0, self.size[:, None])


def _moves(kind: str, geometry: Geometry) -> list[tuple[bool, Sequence[Any]]]:
    """From `to` to `body`: whether each move turns, and its axes."""
    turn, slide = (True, [geometry.axis]), (False, [geometry.axis])
    moves: dict[str, list[tuple[bool, Sequence[Any]]]] = {
        "hinge": [turn],
        "slider": [slide],
        "cylinder": [slide, turn],
        "universal": [turn, (True, [geometry.second_axis])],
        "ball": [(True, _AXES)],
        "weld": [],
    }
    return moves[kind]


class Pose:
    """A linkage at some values of its coordinates, [run, coordinate]."""

    def __init__(self, linkage: Linkage, values: Floats) -> None:
        self.linkage, self.values = linkage, values
        turns, points = linkage.turns[linkage.first, None], linkage.points[:, linkage.first]
        moves = self._by_move(linkage.axes * values[..., None])
        self._angle = np.linalg.norm(moves * turns, axis=-1)[..., None, None]
        self._cross = skew(moves * turns)
        self._versine = np.sinc(self._angle / (2 * np.pi)) ** 2 / 2  # (1 - cos) / angle^2
        change = np.sinc(self._angle / np.pi) * self._cross + self._versine * (self._cross @ self._cross)
        self.frames = np.tile(np.eye(4), (len(values), len(linkage.before) + 1, 1, 1))
        self.frames[:, 1:, :3, :3] += change
        self.frames[:, 1:, :3, 3] = np.where(turns, -times(change, points), moves)
        for move, before in enumerate(linkage.before, 1):
            if before:
                self.frames[:, move] = self.frames[:, before] @ self.frames[:, move]

    def _by_move(self, shares: Floats) -> Floats:
        return np.add.reduceat(shares, self.linkage.first, axis=1) if self.linkage.first else shares

    def turned(self, frames: Any) -> Floats:
        return self.frames[:, frames, :3, :3]

    def placed(self, frames: Any, points: Floats) -> Floats:
        """Where points of the stated pose are now, each fixed in one of the frames."""
        return times(self.turned(frames), points) + self.frames[..., :3, 3][:, frames]

    @cached_property
    def twists(self) -> tuple[Floats, Floats]:
        """[run, coordinate, 3] twice: for a unit rate, the angular velocity and the velocity at the world's origin."""
        linkage, angle = self.linkage, np.maximum(self._angle, 1e-4)
        # How a rotation vector's rate turns a body. About one axis it leaves that axis as it is.
        spread = self._versine * self._cross + (angle - np.sin(angle)) / angle**3 * (self._cross @ self._cross)
        frames = np.array(linkage.before, int)[linkage.move]
        axes = times(self.turned(frames), linkage.axes + times(spread[:, linkage.move], linkage.axes))
        turns = linkage.turns[:, None]
        return axes * turns, np.where(turns, cross(self.placed(frames, linkage.points), axes), axes)

    def jacobian(self, paths: Floats, points: Floats) -> Floats:
        """[run, point, 6, coordinate]: the velocity of a point, then the angular velocity, at each path's end."""
        angular, linear = (part.swapaxes(1, 2)[:, None] for part in self.twists)
        moving = linear - skew(points) @ angular
        return np.asarray(np.concatenate(np.broadcast_arrays(moving, angular), axis=2) * paths[:, None])

    def motion(self, rates: Floats) -> tuple[Floats, Floats]:
        """[run, body, 3] twice: the velocity of each centre of mass, and the angular velocity, in the world."""
        linkage = self.linkage
        twists = self._by_move(np.concatenate(self.twists, axis=-1) * rates[..., None])
        twists = np.concatenate([np.zeros((len(twists), 1, 6)), twists], axis=1)
        for move, carrier in enumerate(linkage.carriers, 1):
            twists[:, move] += twists[:, carrier]
        angular, linear = twists[:, linkage.body_frames, :3], twists[:, linkage.body_frames, 3:]
        return linear + cross(angular, self.placed(linkage.body_frames, linkage.centres)), angular
