"""A joint's keys. Points and axes are in world coordinates in the stated pose, where its coordinate is zero."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import BeforeValidator, StrictStr

from roadster.scenario import limits as most
from roadster.scenario.problems import Problem
from roadster.scenario.quantities import (
    ZERO,
    OptionalNumber,
    Quantity,
    Vector,
    in_dimension,
    leaves,
    require_fit,
    vector,
)
from roadster.scenario.section import FROZEN, Frozen, Rule, Section, names, writing
from roadster.scenario.timing import PartCommand
from roadster.scenario.units import read_unit
from roadster.scenario.world import has_direction

Kind = Literal["hinge", "slider", "cylinder", "universal", "ball", "weld", "rod", "rope", "spring"]

_OF_COORDINATE = ("position", "velocity", "stiffness", "rest", "damping", "friction", "limits", "restitution")
# The keys of each kind, besides those that all have.
_OWN_KEYS = {
    **dict.fromkeys(("hinge", "slider"), ("axis", *_OF_COORDINATE, "follows")),
    "cylinder": ("axis",),
    "universal": ("axis", "second_axis"),
    "ball": (),
    "weld": (),
    "rod": ("to_point", "length"),
    "rope": ("to_point", "length", "restitution"),
    "spring": ("to_point", "length", "stiffness", "damping"),
}
KEYS = {kind: ("kind", "body", "to", "point", *keys, "commands") for kind, keys in _OWN_KEYS.items()}
RIGID = frozenset(KEYS) - {"rope", "spring"}

# The keys whose unit depends on the kind, here and in a joint's inner tables: for a hinge, and for the others.
_UNITS = {
    **dict.fromkeys(("position", "rest", "limits", "offset"), ("rad", "m")),
    **dict.fromkeys(("velocity", "speed"), ("rad/s", "m/s")),
    **dict.fromkeys(("friction", "effort", "max_effort"), ("N*m", "N")),
    "stiffness": ("N*m/rad", "N/m"),
    "damping": ("N*m*s/rad", "N*s/m"),
}
# The cosine that a universal's axes may have between them, so that they can be typed to six figures.
_SQUARE = 1e-5

Amount = Annotated[float, Quantity(None, least=0)]


def unit_of_key(kind: str, key: str) -> str:
    """The SI unit of a key such as "position" or "effort"."""
    return _UNITS[key][kind != "hinge"]


class Follows(Section):
    """This joint's coordinate is `ratio` times that of another, plus `offset`."""

    joint: StrictStr
    ratio: Annotated[float, Quantity(None)] = 1.0
    offset: Annotated[float, Quantity(None)] = 0.0


def _true(value: Any) -> Any:
    if value is not True:
        raise Problem("can only be true. To keep the joint, remove the command.")
    return value


class JointCommand(PartCommand):
    """On a hinge or slider, a force or torque (`effort`), or a motor that holds a `speed` with up to `max_effort`.

    On any joint, `release = true` lets it go for good.
    """

    effort: OptionalNumber = None
    speed: OptionalNumber = None
    max_effort: Annotated[float | None, Quantity(None, least=0)] = None
    release: Annotated[Literal[True] | None, BeforeValidator(_true)] = None

    actions: ClassVar = ("effort", "speed", "release")
    alternatives: ClassVar = (*PartCommand.alternatives, (("effort",), ("speed", "max_effort"), ("release",)))

    def _check(self) -> None:
        super()._check()
        for key in ("end", "duration", "edge", "wave", "curve") if self.release else ():
            if key in self.model_fields_set:
                raise Problem("has no meaning for a release, which happens once, at its start. Remove it.", key)


class Geometry(NamedTuple):
    """A joint in the stated pose, with its defaults filled in. What its kind lacks is zero."""

    point: Vector
    to_point: Vector  # the same as `point`, unless the joint is between two points
    axis: Vector  # of unit length
    second_axis: Vector  # of unit length, and exactly square to the first
    distance: float  # between the two points
    length: float


class Joint(Section):
    """Joins `body` to the body `to`, or to the world."""

    kind: Kind
    body: StrictStr
    to: StrictStr | None = None
    point: Annotated[Vector | None, vector("m")] = None
    axis: Annotated[Vector | None, vector("")] = None
    second_axis: Annotated[Vector | None, vector("")] = None
    to_point: Annotated[Vector | None, vector("m")] = None
    length: Annotated[float | None, Quantity("m", least=0)] = None
    position: OptionalNumber = None
    velocity: OptionalNumber = None
    stiffness: Amount = 0.0
    rest: Annotated[float, Quantity(None)] = 0.0
    damping: Amount = 0.0
    friction: Amount = 0.0
    limits: Annotated[tuple[float, float] | None, Quantity(None, shapes=((2,),))] = None
    restitution: Annotated[float, Quantity(least=0, most=1)] = 0.0
    follows: Follows | None = None
    commands: Annotated[Mapping[str, JointCommand], names(most.COMMANDS), FROZEN] = Frozen()

    @property
    def has_coordinate(self) -> bool:
        return self.kind in ("hinge", "slider")

    @property
    def has_length(self) -> bool:
        return self.kind in ("rod", "rope", "spring")

    @property
    def is_driven(self) -> bool:
        return any(not command.release for command in self.commands.values())

    @property
    def releases(self) -> bool:
        return any(command.release for command in self.commands.values())

    @property
    def event(self) -> str | None:
        """The kind of event that it can cause."""
        return "taut" if self.kind == "rope" else "limit" if self.limits else None

    def geometry(self, bodies: Mapping[str, Any]) -> Geometry:
        """`bodies` are the scenario's. Any number may be an array over runs."""
        point = self.point or bodies[self.body].position
        if self.has_length:
            to_point = self.to_point or (bodies[self.to].position if self.to else ZERO)
            span = _less(point, to_point)
            distance = np.sqrt(_dot(span, span))
            return Geometry(point, to_point, ZERO, ZERO, distance, distance if self.length is None else self.length)
        axis, second = _unit(self.axis) if self.axis else ZERO, self.second_axis
        return Geometry(
            point, point, axis, _unit(_less(second, axis, _dot(axis, second))) if second else ZERO, 0.0, 0.0
        )

    @classmethod
    def _as_table(cls, data: Any) -> dict[str, Any]:
        for key in ("requirements", "measures", "events"):
            if isinstance(data, Mapping) and key in data:
                remedy = "Put them on a body, whose measures and events can read any joint's columns."
                raise Problem(f"cannot belong to a joint. {remedy}", key)
        table = super()._as_table(data)
        kind = table.get("kind")
        if not isinstance(kind, str) or kind not in KEYS:
            return table
        for key in table:
            if key not in KEYS[kind]:
                raise Problem(f"has no meaning for a {kind}, whose keys are {', '.join(KEYS[kind])}. Remove it.", key)
        table |= _as_meant(kind, table)
        if isinstance(table.get("commands"), Mapping):
            table["commands"] = {name: _as_meant(kind, command) for name, command in table["commands"].items()}
        return table

    def _check(self) -> None:
        for key in ("axis", "second_axis"):
            if key in KEYS[self.kind] and getattr(self, key) is None:
                raise Problem(f"is missing. Give the {self.kind} a direction in the world, such as [0, 1, 0].", key)
        for name, command in self.commands.items():
            if not (self.has_coordinate or command.release):
                remedy = "Use a hinge or a slider: this joint can only be released."
                raise Problem(f"has no meaning for a {self.kind}. {remedy}", "commands", name, command.action)
        if "restitution" in self.model_fields_set and not self.event:
            raise Problem("has no stops to bounce off. Add limits, or remove it.", "restitution")
        tables: dict[tuple[str, ...], Section | None] = {(): self, ("follows",): self.follows}
        tables |= {("commands", name): command for name, command in self.commands.items()}
        for path, table in tables.items():
            for key, written in writing(table).texts.items() if table else ():
                for place, entry in leaves(written) if key in _UNITS else ():
                    require_fit(entry, read_unit(unit_of_key(self.kind, key)).dimension, *path, key, *place)

    def _rules(self) -> Iterator[Rule]:
        if self.axis:
            yield has_direction("axis", self.axis)
        if self.axis and self.second_axis:
            yield has_direction("second_axis", self.second_axis)
            slanted = abs(_dot(_unit(self.axis), _unit(self.second_axis))) > _SQUARE
            yield Rule("second_axis", slanted, "is not perpendicular to axis. Put the two at a right angle.")
        if self.limits:
            least, greatest = self.limits
            yield Rule("limits", greatest <= least, "leave no room to move. Write [least, greatest], in that order.")
            if self.position is not None:
                outside = (self.position < least) | (self.position > greatest)
                yield Rule("position", outside, "is outside the joint's limits. Start within them, or widen them.")


def _as_meant(kind: str, table: Any) -> Any:
    """Units with two meanings, such as lb, restated in the one that the kind of joint needs."""
    if not isinstance(table, Mapping):
        return table
    return {
        key: in_dimension(value, read_unit(unit_of_key(kind, key)).dimension) if key in _UNITS else value
        for key, value in table.items()
    }


def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def _less(a: Vector, b: Vector, times: float = 1.0) -> Vector:
    return a[0] - times * b[0], a[1] - times * b[1], a[2] - times * b[2]


def _unit(a: Vector) -> Vector:
    size = np.maximum(np.sqrt(_dot(a, a)), 1e-300)
    return a[0] / size, a[1] / size, a[2] / size
