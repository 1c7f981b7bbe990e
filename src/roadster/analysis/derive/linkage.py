"""A mechanism's coordinates, and the place of each of its bodies in terms of them.

Hinges, sliders, cylinders and universals have their own coordinates, which are zero in the stated pose. One that
`follows` another has none: it is written in its leader's. A ball, a rod and a floating body have angles that are
measured from the world's axes, so that they do not inherit the turns of the bodies above them.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import sympy as sp
from scipy.spatial.transform import Rotation

from roadster.analysis.derive.frames import ROUNDING, WORLD, Frame, Vec
from roadster.analysis.derive.sheet import Equation, Expression, Owner, Sheet, Symbol
from roadster.orientation import FLIP, Floats, matrix_from_euler
from roadster.scenario import Scenario
from roadster.scenario.mechanism.start import Start
from roadster.scenario.mechanism.tree import Assembly, Link

X, Y, Z = np.eye(3)
# Polar angles are singular at the vertical, and 3-2-1 angles at a pitch of 90 degrees. This is the sine of too near.
_POLE = 0.1


class Place(NamedTuple):
    """Where a body is: the point by which it hangs from its parent, and frames that are fixed in it."""

    pivot: Vec
    stated: Floats  # that point in the stated pose
    frames: tuple[Frame, ...]  # the first lies along the body's own axes


class Moment(NamedTuple):
    """A point of a body at the start, in the world."""

    position: Floats
    velocity: Floats
    turn: Floats  # the body's rotation from the stated pose
    spin: Floats


class Linkage:
    def __init__(self, sheet: Sheet, scenario: Scenario, start: Start, assembly: Assembly, flat: bool) -> None:
        """A `flat` mechanism never leaves the x-z plane."""
        self.sheet, self.scenario, self._start, self._flat = sheet, scenario, start, flat
        self.bodies = {link.body: scenario.bodies[link.body] for link in assembly.links}
        self.joints = {name: joint for name, joint in scenario.joints.items() if joint.body in self.bodies}
        self.geometry = {name: joint.geometry(scenario.bodies) for name, joint in self.joints.items()}
        self.coordinates: list[Symbol] = []
        self.velocities: list[Symbol] = []
        self.accelerations: list[Symbol] = []
        self.start: dict[Symbol, float] = {}
        self.places: dict[str | None, Place] = {None: Place(Vec(), np.zeros(3), (WORLD,))}
        self.centres: dict[str, Vec] = {}
        self._links, self._values = assembly.links, dict[str, Expression]()
        self._points: dict[tuple[str | None, tuple[float, ...]], Vec] = {}
        for link in assembly.links:
            self._add_link(link)

    def owner(self, name: str) -> Owner:
        """A lone body's symbols need not carry its name, nor a lone joint's."""
        return (name,) * (len(self.scenario.bodies if name in self.bodies else self.scenario.joints) > 1)

    def rate(self, expression: Expression) -> Expression:
        """The time derivative of a function of the coordinates."""
        present = expression.free_symbols
        pairs = zip(self.coordinates, self.velocities, strict=True)
        return sp.Add(*(expression.diff(q) * u for q, u in pairs if q in present))

    def stated_axes(self, body: str) -> Floats:
        """Its rows are the body's axes in the stated pose."""
        return matrix_from_euler(*self.bodies[body].attitude).T

    def value(self, name: str) -> Expression:
        """The coordinate of a hinge or slider."""
        if name not in self._values:
            joint, owner = self.joints[name], self.owner(name)
            if follows := joint.follows:
                ratio = sp.sign(follows.ratio) * self.sheet.parameter("n", owner, abs(follows.ratio))
                value = ratio * self.value(follows.joint) + self.sheet.parameter("q_offset", owner, follows.offset)
                self.sheet.define("coordinates", "theta" if joint.kind == "hinge" else "s", owner, value, name)
            else:
                stem, what = ("theta", "angle") if joint.kind == "hinge" else ("s", "travel")
                start = self._start.positions[name], self._start.velocities[name]
                value = self._coordinate(stem, owner, *start, f"the {what} of the {joint.kind} {name}")
            self._values[name] = value
        return self._values[name]

    def coordinate_of(self, name: str) -> Expression:
        """That of a joint which already has one, and otherwise None."""
        return self._values.get(name)

    def end(self, name: str, body: str | None) -> Vec:
        """A joint's point on one of its two bodies."""
        owner = (name,)
        if body:
            alone = sum(body in (joint.body, joint.to) for joint in self.joints.values()) <= 2
            owner = self.owner(body) if alone and self._has_inertia(body) else (*self.owner(body), name)  # type: ignore[assignment]
        return self._point(body, self._stated_end(name, body), "l" if body else "o", owner)

    def moved(self, name: str, parent: str | None) -> tuple[Vec, Frame]:
        """The point and the frame that a joint's coordinates lead to from one of its bodies."""
        sign = 1 if parent == self.joints[name].to else -1
        point, frame = self.end(name, parent), self.places[parent].frames[0]
        for turns, axis, value in list(self._moves(name))[::sign]:
            along = frame.along(axis, self.sheet, (name,))
            if turns:
                frame = along.turned(axis, sign * value)
            else:
                point += along.direction(axis) * (sign * value)
        return point, frame

    def _add_link(self, link: Link) -> None:
        name, body, joint = link.body, self.bodies[link.body], self.joints.get(link.joint or "")
        stated = self._stated_end(link.joint, name) if link.joint else np.array(body.position)
        if link.joint is None or joint is None:
            pivot, frame = self._floating(name), self._turning(name, stated, None)
        elif joint.kind == "rod":
            pivot, frame = self._on_rod(link.joint, link), self._turning(name, stated, None)
        elif joint.kind == "ball":
            pivot, frame = self.end(link.joint, link.parent), self._turning(name, stated, link.joint)
        else:
            pivot, frame = self.moved(link.joint, link.parent)
        own = frame.aligned(self.stated_axes(name), self.sheet, self.owner(name))
        self.places[name] = Place(pivot, stated, (own, frame))
        stem = "d" if self._has_inertia(name) else "l"
        self.centres[name] = self._point(name, np.array(body.position), stem, self.owner(name))

    def _has_inertia(self, body: str) -> bool:
        return bool(np.any(self.bodies[body].mass_properties()[2]))

    def _stated_end(self, name: str, body: str | None) -> Floats:
        return np.array(self.geometry[name][:2][body != self.joints[name].body], float)

    def _point(self, body: str | None, stated: Floats, stem: str, owner: Owner) -> Vec:
        """A point of a body. If it lies along one axis from the pivot, its one parameter is a length."""
        if (key := (body, tuple(stated))) not in self._points:
            place = self.places[body]
            rounding = ROUNDING * np.abs([stated, place.stated]).max()
            arms = [(frame, frame.basis @ (stated - place.stated)) for frame in place.frames]
            frame, arm = min(arms, key=lambda entry: (np.abs(entry[1]) > rounding).sum())
            arm = arm * (np.abs(arm) > rounding)
            if body and np.count_nonzero(arm) == 1:
                parts = [int(np.sign(entry)) * self.sheet.parameter(stem, owner, abs(entry)) for entry in arm]
            else:
                parts = list(self.sheet.vector(stem, owner, arm))
            self._points[key] = place.pivot + Vec((frame.turns, parts))
        return self._points[key]

    def _coordinate(self, stem: str, owner: Owner, value: float, rate: float, label: str = "") -> Symbol:
        q, u, a = self.sheet.coordinate(stem, owner)
        self.coordinates.append(q)
        self.velocities.append(u)
        self.accelerations.append(a)
        for symbol, number, text in ((q, value, label), (u, rate, "")):
            self.start[symbol] = float(number) * (abs(number) > 1e-15) + 0.0
            self.sheet.state("coordinates", Equation(symbol, sp.Float(self.start[symbol]), text))
        return q

    def _at_start(self, body: str | None, stated: Floats) -> Moment:
        if body is None:
            return Moment(stated, np.zeros(3), np.eye(3), np.zeros(3))
        now = self._start.bodies[body]
        R_WB = np.array(now.R, float).T
        turn, spin = R_WB @ self.stated_axes(body), R_WB @ now.rates
        arm = turn @ (stated - self.bodies[body].position)
        return Moment(now.position + arm, now.velocity + np.cross(spin, arm), turn, spin)

    def _moves(self, name: str) -> Iterator[tuple[bool, Floats, Expression]]:
        """From `to` to `body`: whether each move turns, its axis, and how far it goes."""
        joint, geometry, owner = self.joints[name], self.geometry[name], self.owner(name)
        axis, second = np.array(geometry.axis, float), np.array(geometry.second_axis, float)
        if joint.has_coordinate:
            yield joint.kind == "hinge", axis, self.value(name)
            return
        own, other = (self._at_start(end, np.array(geometry.point)) for end in (joint.body, joint.to))
        turn, spin, way = other.turn.T @ own.turn, own.spin - other.spin, other.turn @ axis
        if joint.kind == "cylinder":
            travel = way @ (own.position - other.position), way @ (own.velocity - other.velocity)
            yield False, axis, self._coordinate("s", owner, *travel, f"the travel and angle of the cylinder {name}")
            yield (
                True,
                axis,
                self._coordinate("theta", owner, Rotation.from_matrix(turn).as_rotvec() @ axis, spin @ way),
            )
        elif joint.kind == "universal":
            axes = np.array([axis, second, np.cross(axis, second)])
            (_, _, across), (_, cos, _), (_, sin, _) = local = axes @ turn @ axes.T
            label = f"the angles of the universal {name}, about its axis and its second axis"
            yield True, axis, self._coordinate("alpha", owner, np.arctan2(sin, cos), spin @ way, label)
            angle = np.arctan2(across, local[0, 0])
            yield True, second, self._coordinate("beta", owner, angle, spin @ own.turn @ second)

    def _floating(self, body: str) -> Vec:
        now, owner, label = self._start.bodies[body], self.owner(body), f"the centre of mass of {body}"
        parts = [
            self.sheet.parameter(axis, owner, position)
            if self._flat and axis == "y"
            else self._coordinate(axis, owner, position, velocity, label * (axis == "x"))
            for axis, position, velocity in zip("xyz", now.position, now.velocity, strict=True)
        ]
        return Vec(((), parts))

    def _on_rod(self, name: str, link: Link) -> Vec:
        """The rod's angles are zero where it hangs straight down."""
        own, other = (self._at_start(end, self._stated_end(name, end)) for end in (link.body, link.parent))
        span, owner = own.position - other.position, self.owner(name)
        spin, length = np.cross(span, own.velocity - other.velocity) / (span @ span), self.geometry[name].length
        if self._flat:
            label = f"the angle of the rod {name} about y, from hanging"
            angle = self._coordinate("theta", owner, np.arctan2(-span[0], -span[2]), spin[1], label)
            aside = self.sheet.parameter("o_y", owner, span[1] * (abs(span[1]) > ROUNDING * length))
            reach = self.sheet.parameter("l", owner, np.hypot(span[0], span[2]) if aside else length)
            arm = Vec((((1, angle),), (0, aside, -reach)))
        else:
            frame = self._pointing(_with_z_along(-span), np.eye(3), spin, 2, owner, f"the rod {name}")
            arm = Vec((frame.turns, (0, 0, -self.sheet.parameter("l", owner, length))))
        return self.end(name, link.parent) + arm

    def _turning(self, body: str, pivot: Floats, ball: str | None) -> Frame:
        """The frame of a body that is free to turn about a point. A turn that moves nothing gets no angle."""
        now, axes, owner = self._at_start(body, pivot), self.stated_axes(body), self.owner(ball or body)
        resisting = self._resistance(body, pivot)
        moments, directions = np.linalg.eigh(resisting)
        idle = moments <= ROUNDING * moments.sum()
        if idle.all() or (self._flat and resisting[1, 1] <= ROUNDING * moments.sum()):
            return Frame((), now.turn)
        if self._flat:
            _, pitch, yaw = self.bodies[body].attitude
            sign = -round(np.cos(yaw))
            start = pitch + sign * np.arctan2(now.turn[0, 2], now.turn[0, 0]), sign * now.spin[1]
            angle = self._coordinate("theta", owner, *start, f"the pitch of {body}")
            return Frame(((1, sign * angle),), Rotation.from_rotvec(-sign * pitch * Y).as_matrix())
        level = FLIP @ axes
        if not ball and not idle.any() and np.hypot(*(now.turn @ axes[0])[:2]) > _POLE:
            named = (("yaw", 2, -1), ("pitch", 1, -1), ("roll", 0, 1))
            return Frame(self._angles(named, now.turn @ level.T, now.spin, 3, owner, f"the attitude of {body}"), level)
        # The last angle is the spin about the axis that points most nearly to the centre of mass, as for a top.
        arm = axes @ (self.bodies[body].position - pivot)
        figure = directions[:, 0] if idle.any() else axes[2 - np.abs(arm[::-1]).argmax()]
        basis = _with_z_along(figure if (now.turn @ figure)[2] >= 0 else -figure, axes).T
        return self._pointing(now.turn @ basis.T, now.turn, now.spin, 2 if idle.any() else 3, owner, body)

    def _pointing(self, R: Floats, turn: Floats, spin: Floats, count: int, owner: Owner, what: str) -> Frame:
        """A frame that starts with the matrix R, after `turn`. Two angles point its z axis, and a third is the spin."""
        if np.hypot(*R[:2, 2]) > _POLE:
            named, label = (("phi", 2, 1), ("theta", 1, 1)), f"{what} turns about z, then tilts from the vertical"
        else:
            named, label = (("alpha", 1, 1), ("beta", 0, 1)), f"{what} tilts about y, then about the new x"
        turns = self._angles((*named, ("psi", 2, 1)), R, spin, count, owner, label + ", then spins" * (count == 3))
        order = "".join("XYZ"[axis] for axis, _ in turns)
        return Frame(turns, Rotation.from_euler(order, [self.start[q] for _, q in turns]).as_matrix().T @ turn)

    def _angles(
        self, named: tuple[tuple[str, int, int], ...], R: Floats, spin: Floats, count: int, owner: Owner, label: str
    ) -> tuple[tuple[int, Expression], ...]:
        """The first `count` of three turns, each with a name, an axis and a sense, that start at R and its spin."""
        order = "".join("XYZ"[axis] for _, axis, _ in named)
        angles = Rotation.from_matrix(R).as_euler(order)
        if order == "ZYZ" and abs(angles[0]) > np.pi / 2:  # The same attitude, tilted the other way.
            angles = np.array(
                [angles[0] - np.pi * np.sign(angles[0]), -angles[1], angles[2] - np.pi * np.sign(angles[2] or 1)]
            )
        before = [Rotation.from_euler(order, angles * (np.arange(3) < index)) for index in range(3)]
        ways = [turn.apply(np.eye(3)[axis]) for turn, (_, axis, _) in zip(before, named, strict=True)]
        rows = zip(named[:count], angles, np.linalg.solve(np.transpose(ways), spin), (label, "", ""), strict=False)
        return tuple(
            (axis, sign * self._coordinate(stem, owner, sign * angle, sign * rate, text))
            for (stem, axis, sign), angle, rate, text in rows
        )

    def _resistance(self, body: str, pivot: Floats) -> Floats:
        """A matrix that is zero for just those turns of a body, with all that is welded to it, that move nothing."""
        rigid, points, matrix = {body}, [], np.zeros((3, 3))
        for link in self._links:
            if link.parent in rigid and link.joint and self.joints[link.joint].kind == "weld":
                rigid.add(link.body)
        for name in rigid:
            mass, _, inertia = self.bodies[name].mass_properties()
            axes = self.stated_axes(name)
            matrix += axes.T @ inertia @ axes / (np.trace(inertia) or 1.0)
            points += [np.array(self.bodies[name].position)] * (mass > 0)
        for name, joint in self.joints.items():
            if len(ends := rigid & {joint.body, joint.to}) == 1:
                points.append(self._stated_end(name, ends.pop()))
                matrix += np.eye(3) * (not joint.has_length and joint.kind != "ball")
        for point in points:
            if (size := np.linalg.norm(arm := point - pivot)) > ROUNDING * np.abs([point, pivot]).max():
                matrix += np.eye(3) - np.outer(arm, arm) / size**2
        return matrix


def _with_z_along(direction: Floats, axes: Floats = WORLD.basis) -> Floats:
    """A rotation whose third column is this direction, and whose first is as near as can be to one of some axes."""
    z = direction / np.linalg.norm(direction)
    y = np.cross(z, axes[np.abs(axes @ z).round(9).argmin()])
    y /= np.linalg.norm(y)
    return np.array([np.cross(y, z), y, z]).T
