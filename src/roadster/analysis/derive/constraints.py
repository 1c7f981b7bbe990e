"""The gap between each point of a body and each face that it can meet, with the gap's gradient.

The gradient J is the generalised force of a unit push that parts the two bodies, so the gap's rate is J u for the
velocities u. Where u are the rates of the coordinates q, as in a plane, J is d(gap)/dq.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import sympy as sp

from roadster.analysis.derive.bodies import Mover, System, transform
from roadster.analysis.derive.sheet import Equation, Expression, Matrix, Owner, Sheet, length, tidy
from roadster.analysis.derive.surfaces import Surface


@dataclass(frozen=True, eq=False)
class Point:
    """A contact or a fan's skirt."""

    mover: Mover
    name: str
    arm: Matrix
    radius: Expression

    @property
    def owner(self) -> Owner:
        return (*self.mover.owner, self.name)

    @property
    def label(self) -> str:
        return f"{self.mover.name}.{self.name}"

    @property
    def position(self) -> Matrix:
        return self.mover.position + self.mover.R_WB * self.arm


@dataclass(frozen=True, eq=False)
class Gap:
    """Between a point and a face, or between two balls."""

    point: Point
    other: Surface | Point
    label: str
    value: Expression
    normal: Matrix  # towards the point, world
    gradient: dict[System, Matrix]
    over_face: Expression = sp.true


@dataclass(frozen=True, eq=False)
class Stop:
    """The gap to a joint's limit, or a rope's slack."""

    label: str
    value: Expression
    gradient: dict[System, Matrix]
    restitution: float


def place_point(mover: Mover, name: str, at: tuple[float, float, float], radius: float = 0) -> Point:
    sheet, owner = mover.sheet, (*mover.owner, name)
    point = Point(mover, name, mover.arm("r", name, at), sheet.parameter("a", owner, radius))
    frame = transform(sp.eye(3), point.arm)
    sheet.state("frames", Equation(sheet.symbol("g", owner), frame, f"{name} in {mover.name}", detail=True))
    return point


def meet(first: Mover, second: Mover) -> bool:
    passing = first.name in second.body.passes_through or second.name in first.body.passes_through
    return first is not second and not passing and first.name not in second.adjoining


def is_planar(mover: Mover, carrier: Mover | None) -> bool:
    return mover.body.planar and (carrier is None or carrier.body.planar)


def gaps_to_surfaces(point: Point, surfaces: list[Surface]) -> Iterator[Gap]:
    """To every face of the surfaces that are not on the point's own body."""
    mover = point.mover
    for surface in surfaces:
        carrier = surface.carrier
        if carrier and not meet(mover, carrier):
            continue
        # In a plane, the angles of the body and of the face merge into their difference.
        simplify = _merged if is_planar(mover, carrier) else lambda expression: expression
        local = surface.local(point.position).applyfunc(simplify)
        for distance in surface.distances(local, point.owner):
            normal = carrier.R_WB * distance.normal if carrier else distance.normal
            pushes = {mover: _unit_push(point, normal).applyfunc(simplify)}
            if carrier:
                pushes[carrier] = -carrier.wrench(normal, local.cross(distance.normal))
            gradient = _by_system(pushes)
            # Planar bodies can never reach the walls at their sides.
            if not all(entry == 0 for row in gradient.values() for entry in row):
                label = f"{point.label} against {surface.label} {distance.face}".strip()
                yield Gap(point, surface, label, distance.gap - point.radius, normal, gradient, distance.over_face)


def gap_between_balls(sheet: Sheet, first: Point, second: Point) -> Gap:
    owner = (*first.owner, *second.owner)
    sheet.label("constraints", f"{first.label} as seen from {second.label}")
    offset = sheet.define_vector("constraints", "d", owner, first.position - second.position)
    normal = offset / length(offset)
    gradient = _by_system({first.mover: _unit_push(first, normal), second.mover: _unit_push(second, -normal)})
    value = length(offset) - first.radius - second.radius
    return Gap(first, second, f"{first.label} against {second.label}", value, normal, gradient)


def _by_system(pushes: dict[Mover, Matrix]) -> dict[System, Matrix]:
    gradient: dict[System, Matrix] = {}
    for mover, row in pushes.items():
        gradient[mover.system] = gradient[mover.system] + row if mover.system in gradient else row
    return gradient


def _unit_push(point: Point, normal: Matrix) -> Matrix:
    return point.mover.wrench(normal, point.arm.cross(point.mover.R_WB.T * normal))


@lru_cache(maxsize=256)
def _merged(expression: Expression) -> Expression:
    merged = tidy(expression)
    return sp.collect(merged, sorted(merged.atoms(sp.sin, sp.cos), key=str))
