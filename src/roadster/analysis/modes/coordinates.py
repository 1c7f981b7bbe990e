"""Choosing the fewest named quantities that describe a small change of state."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from roadster.analysis.modes.constraints import INDEPENDENT
from roadster.analysis.modes.differences import independent, slopes
from roadster.analysis.modes.point import Point
from roadster.analysis.modes.probe import QUATERNION, SHIFT, TURN, Probe
from roadster.engine.model import Body
from roadster.engine.model.parts import Contact
from roadster.orientation import Floats, quat_multiply, quat_to_matrix
from roadster.packing.arena import Record
from roadster.scenario.mechanism.tree import spanning_tree

POSE, VELOCITY, INNER = range(3)

_STEEP = 0.1  # the cosine of a pitch beyond which roll and yaw are nearly one turn
_JOINT, _ROOT, _SPINNING_JOINT, _OTHER_BODY, _PART, _HIDDEN = range(6)


class Coordinate(NamedTuple):
    name: str
    unit: str
    kind: int
    rank: float  # the lowest are chosen first
    read: Callable[[Floats], Floats] | None = None  # from states, unless it is a column


class Coordinates:
    """As many as the point has freedoms, in the order of preference."""

    def __init__(self, point: Point) -> None:
        self._point, self.chosen = point, list(_candidates(point))
        self.order = {coordinate.name: (coordinate.kind, index) for index, coordinate in enumerate(self.chosen)}
        self.chosen.sort(key=lambda coordinate: (coordinate.kind, coordinate.rank))
        gradients = slopes(lambda changes: self.values(point.moved(changes)), np.eye(point.probe.size))[0]
        kinds = np.array([coordinate.kind for coordinate in self.chosen])
        own = np.where(
            (kinds == POSE)[:, None], gradients, gradients * (1 - point.constraints.slots(SHIFT, TURN).sum(axis=1))
        )
        self.sizes = np.linalg.norm(own, axis=1)
        gradients -= gradients @ point.ignored @ point.ignored.T
        rows = gradients / np.where(self.sizes > 0, self.sizes, 1.0)[:, None]
        # Poses are judged among poses alone, and each later kind among the changes that leave the earlier ones be.
        poses = point.constraints.slots(SHIFT, TURN)
        left, spread, _ = np.linalg.svd(poses.T @ point.freedoms, full_matrices=False)
        picked, free = list[int](), poses @ left[:, spread > INDEPENDENT]
        for kind in (POSE, VELOCITY, INNER):
            remaining = rows @ free
            for tier in ((_JOINT, _OTHER_BODY), (_OTHER_BODY, _HIDDEN), (_HIDDEN, np.inf)):
                order = [i for i, own in enumerate(self.chosen) if own.kind == kind and tier[0] <= own.rank < tier[1]]
                picked += independent(remaining, order)
            free = point.freedoms @ np.linalg.svd(rows[picked] @ point.freedoms)[2][len(picked) :].T
        self.chosen = [self.chosen[index] for index in picked]
        self.gradients, self.sizes = gradients[picked], self.sizes[picked]

    def values(self, states: Floats) -> Floats:
        values = np.empty((len(states), len(self.chosen)))
        columns = [index for index, coordinate in enumerate(self.chosen) if coordinate.read is None]
        values[:, columns] = self._point.probe.columns(states, [self.chosen[index].name for index in columns])
        for index, coordinate in enumerate(self.chosen):
            if coordinate.read:
                values[:, index] = coordinate.read(states)
        return values


def _candidates(point: Point) -> Iterator[Coordinate]:
    """In the order in which states are listed."""
    probe, scenario = point.probe, point.probe.scenario
    roots = [assembly.links[0].body for assembly in spanning_tree(scenario) if assembly.floats]
    for name in roots:
        yield from _of_body(point, name, _ROOT)
    spinning = {list(scenario.bodies)[index] for rotor, _ in point.motion.spins for index in rotor.members}
    for name, joint in scenario.joints.items():
        # A vehicle's speed says more than its wheels' spin.
        rank = _SPINNING_JOINT if joint.body in spinning else _JOINT
        for kind, column in enumerate((f"{name}_position", f"{name}_velocity") if joint.has_coordinate else ()):
            yield Coordinate(column, probe.all_columns[column].unit, kind, rank)
    for name in scenario.bodies:
        yield from () if name in roots else _of_body(point, name, _OTHER_BODY)
    yield from _of_elements(point)


def _of_body(point: Point, name: str, rank: int) -> Iterator[Coordinate]:
    probe, index = point.probe, list(point.probe.bodies).index(name)
    start = probe.of_bodies(point.state)[index, QUATERNION]
    has_attitude = np.sum(probe.by_body(point.ignored.T)[:, index, TURN] ** 2) < 2.5
    # What rolls or leans is described by its angles, and what swings from a point of a joint too.
    swings = has_attitude and rank == _OTHER_BODY and np.trace(probe.scenario.bodies[name].mass_properties()[2]) > 0

    def turn(axis: int) -> Callable[[Floats], Floats]:
        inverse = start * [1, -1, -1, -1]
        return lambda states: 2 * quat_multiply(inverse, probe.of_bodies(states)[:, index, QUATERNION])[:, 1 + axis]

    lateness = dict(zip("xyz", (0.6,) * 3 if swings else (0.0, 0.6, 0.3) if has_attitude else (0.0,) * 3, strict=True))
    for axis in "xyz":
        yield Coordinate(f"{name}_{axis}", "m", POSE, rank + lateness[axis])
    steep = np.hypot(*quat_to_matrix(start)[:2, 0]) < _STEEP and not probe.scenario.bodies[name].planar
    for number, angle in enumerate(("roll", "pitch", "yaw")):
        label, read = (f"{name}_turn_{'xyz'[number]}", turn(number)) if steep else (f"{name}_{angle}", None)
        yield Coordinate(label, "rad", POSE, rank + {"roll": 0.2, "pitch": 0.4, "yaw": 0.4}[angle], read)
    for axis in "xyz":
        yield Coordinate(f"{name}_v{axis}", "m/s", VELOCITY, rank + lateness[axis])
    for rate, late in (("p", 0.2), ("q", 0.4), ("r", 0.5 if swings else 0.7)):
        yield Coordinate(f"{name}_{rate}", "rad/s", VELOCITY, rank + late)


def _of_elements(point: Point) -> Iterator[Coordinate]:
    """The columns that elements name as their states, and then each of their tracks' numbers, in case any is left."""
    probe, sites = point.probe, point.probe.model.sites.values()
    for column in (column for site in sites for column in site.state_columns):
        yield Coordinate(column, probe.all_columns[column].unit, INNER, _PART)
    owners = {track.offset: f"{site.name}_{site.element.name}".lstrip("_") for site in sites for track in site.states}
    probe.evaluate(point.state[None], [])
    supports = {index: _support(probe, pair) for index, pair in probe.supports.items()}
    names = [name for name, _ in supports.values()]

    def along(track: int, way: Floats) -> Callable[[Floats], Floats]:
        return lambda states: np.asarray(probe.of_tracks(states)[:, track] @ way)

    for index, track in enumerate(probe.tracks):
        plain = owners.get(track.offset, "integral"), dict(zip("xyz", np.eye(3), strict=True))
        name, ways = supports.get(index, plain)
        name += f"_{index}" * (names.count(name) != 1)
        for label, way in ways.items():
            yield Coordinate(f"{name}_{label}", "m" * (index in supports), INNER, _HIDDEN, along(index, way))


def _support(probe: Probe, pair: Record) -> tuple[str, dict[str, Floats]]:
    """The name of a support's stretch, and the directions that it is measured in."""
    body, normal, part = probe.follow(pair.word("body"), Body), probe.read(pair.words("normal")), "hull"
    if not probe.integer(pair.word("of_hull")):
        part = probe.model.names[probe.integer(probe.follow(pair.word("contact"), Contact).word("name"))]
    sides = np.cross(probe.read(body.words("R", 6)).reshape(2, 3), normal)
    side = sides[0] if np.linalg.norm(sides[0]) > _STEEP else sides[1]
    side = side / np.linalg.norm(side)
    owner = list(probe.bodies)[probe.integer(body.word("index"))]
    return f"{owner}_{part}_stretch", {"side": side, "forward": np.cross(normal, side), "normal": normal}
