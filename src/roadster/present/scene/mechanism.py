"""Turn a run's joints into what both renderers draw: fittings on the bodies and the ground, cords, and a trace."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from roadster.analysis.motion import datum, release_times
from roadster.orientation import Floats, matrix_from_euler
from roadster.present.scene import FROM_THE_SIDE, Actor, Arrow, Linkage, Prop, joint_meshes
from roadster.present.scene.cords import Cords
from roadster.present.scene.meshes import Mesh, all_vertices, rod
from roadster.present.scene.wheels import is_hub
from roadster.results import Result
from roadster.scenario import Scenario

MOST_SOLIDS = 60  # jointed bodies; more are drawn as lines from joint to joint


class End(NamedTuple):
    """A joint as one of its two bodies has it: in that body's axes, from its centre of mass."""

    body: str | None  # None is the world
    point: Floats
    axis: Floats
    second_axis: Floats


def joint_ends(scenario: Scenario, name: str) -> tuple[End, End]:
    """The ends on `body` and on `to`."""
    joint = scenario.joints[name]
    geometry = joint.geometry(scenario.bodies)

    def end(body: str | None, point: Sequence[float]) -> End:
        vectors = np.array([point, geometry.axis, geometry.second_axis], dtype=float)
        if body is not None:
            vectors[0] -= scenario.bodies[body].position
            vectors = vectors @ matrix_from_euler(*scenario.bodies[body].attitude)
        return End(body, *vectors)

    return end(joint.body, geometry.point), end(joint.to, geometry.to_point)


def last_link(scenario: Scenario) -> str:
    """The body with the most joints between it and the ground, or else the first joint's `to`."""
    neighbours: dict[str | None, list[str | None]] = defaultdict(list)
    for joint in scenario.joints.values():
        neighbours[joint.to].append(joint.body)
        neighbours[joint.body].append(joint.to)
    reached = [None if None in neighbours else next(iter(neighbours))]
    for body in reached:
        reached += [other for other in dict.fromkeys(neighbours[body]) if other not in reached]
    return str(reached[-1])


class Mechanism:
    """The joints of a run. It is also built for a run with none, whose particles need a gauge too."""

    def __init__(self, result: Result) -> None:
        self.result, self.bodies, self.joints = result, result.scenario.bodies, result.scenario.joints
        self.ends = {name: joint_ends(result.scenario, name) for name in self.joints}
        self.held: dict[str | None, list[End]] = defaultdict(list)
        for end in (end for pair in self.ends.values() for end in pair):
            self.held[end.body].append(end)
        self.poses = {
            name: Actor(name, (), datum(result, name, body), result.vector(f"{name}_", "qw qx qy qz"))
            for name, body in self.bodies.items()
        }
        self.released = release_times(result)
        self.last = last_link(result.scenario) if self.joints else ""
        jointed = [name for name in self.held if name is not None]
        self.as_lines = frozenset(jointed if len(jointed) > MOST_SOLIDS else ()) - {self.last}

    def path(self, body: str | None, point: Floats) -> Floats:
        """(N, 3): where a point of a body, or of the world, is."""
        return self.poses[body].path(point) if body else np.broadcast_to(point, (len(self.result["t"]), 3))

    @cached_property
    def struts(self) -> frozenset[str]:
        """The sliders that carry a vehicle's wheels. They lie inside it, and are not drawn."""
        sliders = ((name, joint) for name, joint in self.joints.items() if joint.kind == "slider" and joint.to)
        return frozenset(name for name, joint in sliders if is_hub(self.bodies[joint.body], jointed=True))

    @cached_property
    def span(self) -> float:
        """The size of the mechanism as it is stated. Mere points take theirs from how far they go."""
        points = [np.array(joint.geometry(self.bodies)[:2]) for joint in self.joints.values()]
        sizes = [joint.length or 0.0 for joint in self.joints.values()]
        for body in (self.bodies[name] for name in self.held if name):
            mass, _, inertia = body.mass_properties()
            points.append(np.array([body.position]))
            sizes.append(np.sqrt(12 * np.max(inertia) / mass) if mass else 0.0)
        stated = max(float(np.linalg.norm(np.ptp(np.concatenate(points), axis=0))), *sizes) if points else 0.0
        paths = np.concatenate([pose.position for pose in self.poses.values()])
        return float(stated or np.ptp(paths, axis=0).max() or 1.0)

    @cached_property
    def gauge(self) -> float:
        """The radius of a link. The more there are, the finer."""
        return float(0.013 * self.span / max(1, len(self.held) / 8) ** 0.7)

    @cached_property
    def normal(self) -> Floats | None:
        """That of the plane in which all the bodies move, if there is one."""
        # The normal is square to every movement of points around each body, and to the mechanism itself if it can be.
        moves, stride = np.zeros((3, 3)), 1 + len(self.result["t"]) // 200
        for pose in self.poses.values():
            turns = (pose.rotation[::stride] - pose.rotation[0]).swapaxes(1, 2).reshape(-1, 3)
            steps = np.vstack([(pose.position[::stride] - pose.position[0]) / self.span, turns])
            moves += steps.T @ steps
        points = [self.path(end.body, end.point)[0] for pair in self.ends.values() for end in pair]
        shape = np.cov(np.transpose([*points, *(pose.position[0] for pose in self.poses.values())])) / self.span**2
        sizes, directions = np.linalg.eigh(moves)
        still = directions[:, sizes <= 1e-10 * max(sizes[-1], 1e-3)]
        if not still.size:
            return None
        flattest = np.linalg.eigh(still.T @ (shape + 1e-4 * np.diag([1, 0, 2])) @ still)[1][:, 0]
        return np.asarray(still @ flattest)

    @cached_property
    def face(self) -> tuple[float, float]:
        """The azimuth and elevation, in degrees, that look squarely at that plane."""
        if self.normal is None:
            return FROM_THE_SIDE
        x, y, z = np.round(self.normal * np.sign(self.normal @ [1e-3, -1, 1e3]), 5) + 0.0
        return float(np.degrees(np.arctan2(y, x))) if x or y else -90.0, float(np.degrees(np.arcsin(z)))

    @cached_property
    def middle(self) -> Floats:
        """Where the bodies are on average. Anchors stand on the side away from it."""
        return np.asarray(np.mean([pose.position for pose in self.poses.values()], axis=(0, 1)))

    @property
    def up(self) -> Floats:
        """The world's, or the picture's where that looks straight down."""
        return np.array([0.0, 1, 0] if self.face[1] == 90 else [0.0, 0, 1])

    def fit(self, actors: Mapping[str, Actor]) -> tuple[tuple[Actor, ...], tuple[Prop, ...], Linkage]:
        """The actors with their joints' fittings, those of the ground, and the rest of the drawing."""
        self._corners = {name: all_vertices(actor.meshes) for name, actor in actors.items()}
        self._cords: dict[str, list[tuple[Floats, Floats, float]]] = defaultdict(list)
        fittings: dict[str | None, list[Mesh]] = defaultdict(list)
        for name in (name for name in self.joints if name not in self.struts):
            for body, meshes in self._fittings(name):
                fittings[body] += meshes
        for body, ends in self.held.items():
            for point in np.unique([end.point for end in ends], axis=0):
                if body in self.as_lines:
                    self._cords["link"].append((self.path(body, point), self.path(body, 0 * point), 0.0))
                elif body and self._is_outside(body, point):
                    fittings[body].append(rod(0 * point, point, 0.8 * self.gauge, actors[body].meshes[0].color, 8))
        cords = tuple(
            Cords(kind, np.array([row[:2] for row in rows]).transpose(2, 0, 1, 3), np.array([row[2] for row in rows]))
            for kind, rows in self._cords.items()
        )
        fitted = (
            replace(a, meshes=(*a.meshes, *fittings[name]), jointed=name in self.held, leaves=self._leaves(name))
            for name, a in actors.items()
        )
        ground = (Prop("ground", "fitting", tuple(fittings[None])),) if fittings[None] else ()
        trace = self.path(self.last, self._far_end())
        return tuple(fitted), ground, Linkage(self.span / 2, cords, -self.up, self.last, trace)

    @cached_property
    def _grounded(self) -> set[str | None]:
        """The world, and the bodies that are still joined to it at the end."""
        reached: set[str | None] = {None}
        ends = [{joint.body, joint.to} for name, joint in self.joints.items() if name not in self.released]
        while more := {body for pair in ends if pair & reached for body in pair} - reached:
            reached |= more
        return reached

    def _leaves(self, body: str) -> float:
        """When a body that a standing mechanism has thrown is first that mechanism's size from where it was let go."""
        if not self.released or body in self._grounded or body not in self.held or len(self._grounded) == 1:
            return np.inf
        t, path = self.result["t"], self.poses[body].position
        first = min(int(np.searchsorted(t, min(self.released.values()))), len(t) - 1)
        return float(t[first:][np.linalg.norm(path[first:] - path[first], axis=1) > self.span].min(initial=np.inf))

    def _holds(self, name: str) -> NDArray[np.bool_]:
        return np.asarray(self.result["t"] < max(self.released.get(name, np.inf), 1e-300))

    def _is_outside(self, body: str, point: Floats) -> bool:
        corners = self._corners[body]
        return bool(np.abs(point - np.clip(point, corners.min(axis=0), corners.max(axis=0))).max() > self.gauge)

    def _reach(self, end: End) -> float:
        """How far a body's drawing stands from the joint's point, along its axis."""
        return float(np.abs((self._corners.get(end.body or "", end.point) - end.point) @ end.axis).max())

    def _fittings(self, name: str) -> Iterator[tuple[str | None, list[Mesh]]]:
        joint, (own, other), gauge = self.joints[name], self.ends[name], self.gauge
        if joint.kind in ("slider", "cylinder"):
            yield other.body, self._rail(name)
        elif other.body is None:
            above = (self.middle - other.point) @ self.up > -gauge
            size = max(gauge, 0.006 * self.span)
            yield None, joint_meshes.anchor(other.point, -self.up if above else self.up, size)
        if joint.has_length:
            size = joint.geometry(self.bodies).length if joint.kind == "rope" else 2.8 * gauge
            anchor = self.path(*other[:2])  # from which it hangs, once it is released
            self._cords[joint.kind].append(
                (np.where(self._holds(name)[:, None], self.path(*own[:2]), anchor), anchor, size)
            )
        elif joint.body in self.as_lines:
            return
        elif joint.kind == "hinge":
            # Seen end on, a pin must come through both bodies to show.
            reach = gauge if self.normal is None else max(gauge, self._reach(own), self._reach(other))
            yield own.body, joint_meshes.pin(own.point, own.axis, reach + 1.2 * gauge, gauge)
        elif joint.kind == "universal":
            yield own.body, joint_meshes.pin(own.point, own.second_axis, 3.5 * gauge, 0.7 * gauge)
            yield other.body, joint_meshes.pin(other.point, other.axis, 3.5 * gauge, 0.7 * gauge)
        elif joint.kind == "ball":
            yield own.body, joint_meshes.ball(own.point, gauge)

    def _rail(self, name: str) -> list[Mesh]:
        """As long as the travel, or the limits. A slider's spring is a coil from its first end."""
        joint, (own, other) = self.joints[name], self.ends[name]
        base, slide = self.path(*other[:2]), self.path(*own[:2])
        along = ((slide - base) * (self.path(other.body, other.point + other.axis) - base)).sum(axis=1)[
            self._holds(name)
        ]
        reach = self._reach(own) + self.gauge
        low, high = along.min() - reach, along.max() + reach
        if joint.limits and name not in self.released:
            low, high = np.clip(np.add(joint.limits, (-reach, reach)), low - self.span, high + self.span)
        elif joint.stiffness:
            low -= 0.5 * self.span
        start, end = other.point + np.outer([low, high], other.axis)
        if joint.stiffness:
            seat = self.path(own.body, own.point - (reach - self.gauge) * own.axis)
            self._cords["spring"].append((self.path(other.body, start), seat, 2.8 * self.gauge))
        return joint_meshes.rail(start, end, self.gauge)

    def _far_end(self) -> Floats:
        """Of the last link, if one joint holds it and it is no mere ball. Otherwise its centre of mass."""
        (end, *others), corners = self.held[self.last], self._corners[self.last]
        if others or not (distance := np.linalg.norm(end.point)):
            return np.zeros(3)
        reach = (corners @ -end.point).max() / distance
        return np.asarray(-end.point / distance * reach * (reach > 3.3 * self.gauge))

    def arrows(self) -> Iterator[Arrow]:
        """What each joint exerts on its `body`. Its `to` gets the opposite, which is left undrawn."""
        for name, (own, _) in self.ends.items():
            force = self.result.vector(f"{name}_", "fx fy fz")
            yield Arrow("joint", self.joints[name].body, name, self.path(*own[:2]), force)
