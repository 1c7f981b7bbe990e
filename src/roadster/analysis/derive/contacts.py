"""What happens across a gap: a spring support's push, or a rigid impact.

support   N = max(0, -k gap - c d(gap)/dt) while gap < 0
impact    M (u+ - u-) = J' impulse,  J u+ = -e J u-,  so  impulse = -(1 + e) J u- / (J inverse(M) J')
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import sympy as sp

from roadster.analysis.derive.bodies import Mover, System
from roadster.analysis.derive.constraints import (
    Gap,
    Point,
    Stop,
    gap_between_balls,
    gaps_to_surfaces,
    is_planar,
    meet,
    place_point,
)
from roadster.analysis.derive.sheet import Equation, Expression, Matrix, Sheet, Symbol, when
from roadster.analysis.derive.surfaces import Surface
from roadster.scenario import Contact
from roadster.scenario.geometry import is_ball

# The most operations in an expression that is repeated rather than named.
_SHORT = 5


@dataclass(frozen=True)
class Constraint:
    """A gap that a contact keeps from closing. A spring support has no `impulse` and no `after`."""

    name: str
    gap: Expression
    gradient: Mapping[Symbol, Expression]  # the gap's rate for a unit of each velocity of the bodies concerned
    impulse: Expression | None = None  # of a frictionless impact here alone
    after: Mapping[Symbol, Expression] | None = None  # those velocities just after it, from the state just before


def add_contacts(sheet: Sheet, movers: list[Mover], surfaces: list[Surface], stops: list[Stop]) -> list[Constraint]:
    """Load the bodies with their supports, and return every constraint."""
    constraints: list[Constraint] = []
    balls = []
    for mover in movers:
        for name, contact in mover.body.contacts.items():
            if not is_ball(contact):
                continue  # Its load is an input.
            point = place_point(mover, name, contact.at, contact.radius)
            gaps = _numbered(sheet, list(gaps_to_surfaces(point, surfaces)), len(constraints))
            if contact.restitution is None:
                constraints += _supports(sheet, point, contact, gaps)
            else:
                constraints += [_impact(sheet, gap, symbol) for gap, symbol in gaps.items()]
                balls += [point] if contact.radius else []
    for first, second in combinations(balls, 2):
        if meet(first.mover, second.mover):
            gaps = _numbered(sheet, [gap_between_balls(sheet, first, second)], len(constraints))
            constraints += [_impact(sheet, gap, symbol) for gap, symbol in gaps.items()]
    for number, stop in enumerate(stops, len(constraints) + 1):
        constraints.append(
            _impact(sheet, stop, sheet.define("constraints", f"Phi_{number}", (), stop.value, stop.label))
        )
    return constraints


def _numbered(sheet: Sheet, gaps: list[Gap], before: int) -> dict[Gap, Symbol]:
    return {
        gap: sheet.define("constraints", f"Phi_{number}", (), gap.value, gap.label)
        for number, gap in enumerate(gaps, before + 1)
    }


def _number(symbol: Symbol) -> str:
    return str(symbol.name.split("_")[1])


def _by_velocity(rows: Mapping[System, Matrix]) -> dict[Symbol, Expression]:
    return {u: entry for system, row in rows.items() for u, entry in zip(system.velocities, row, strict=True)}


def _shared(gap: Gap, quantity: str) -> float:
    """The friction or restitution of a pair: the smaller of those that are stated."""
    sides = [
        side.shape if isinstance(side, Surface) else side.mover.body.contacts[side.name]
        for side in (gap.point, gap.other)
    ]
    return float(min(value for side in sides if (value := getattr(side, quantity)) is not None))


def named_gradient(
    sheet: Sheet, topic: str, gap: Gap | Stop, symbol: Symbol, detail: bool = False
) -> dict[System, Matrix]:
    """The gradient, with symbols for the components that are too long to repeat."""
    sheet.label(topic, gap.label)
    # An impact uses its gradient many times over.
    short = 0 if topic == "impacts" else _SHORT
    return {
        system: sp.Matrix(
            [
                entry if sp.count_ops(entry) <= short else sheet.define_slope(topic, symbol, axis, entry, detail)
                for axis, entry in zip(system.axes, row, strict=True)
            ]
        )
        for system, row in gap.gradient.items()
    }


def _rate(rows: Mapping[System, Matrix]) -> Expression:
    return sp.Add(*(entry * u for u, entry in _by_velocity(rows).items()))


def push_apart(rows: Mapping[System, Matrix], force: Expression) -> None:
    for system, row in rows.items():
        system.add(force * row)


def _impact(sheet: Sheet, gap: Gap | Stop, symbol: Symbol) -> Constraint:
    number = _number(symbol)
    # The short text works one impact through; the others differ only in their gradients.
    detail = "impacts" in sheet.topics
    rows = named_gradient(sheet, "impacts", gap, symbol, detail)
    response = _by_velocity({system: system.respond(row, (number,)) for system, row in rows.items()})
    rate = sheet.define("impacts", f"Phidot_{number}", (), _rate(rows), detail=detail)
    # How much the gap's rate changes for a unit impulse.
    mobility = sheet.define("impacts", f"w_{number}", (), _rate(rows).xreplace(response), detail=detail)
    restitution = sheet.parameter(
        f"e_{number}", (), gap.restitution if isinstance(gap, Stop) else _shared(gap, "restitution")
    )
    impulse = sheet.define("impacts", f"impulse_{number}", (), -rate * (1 + restitution) / mobility, detail=detail)
    after = {u: u + change * impulse for u, change in response.items()}
    for u, value in after.items():
        sheet.state("impacts", Equation(sheet.after(u), value, detail=detail))
    return Constraint(gap.label, gap.value, _by_velocity(gap.gradient), impulse, after)


def _supports(sheet: Sheet, point: Point, contact: Contact, gaps: dict[Gap, Symbol]) -> list[Constraint]:
    assert contact.stiffness is not None
    stiffness = sheet.parameter("k", point.owner, contact.stiffness)
    damping = sheet.parameter("c", point.owner, contact.damping)
    for gap, symbol in gaps.items():
        rows = named_gradient(sheet, "loads", gap, symbol)
        rate = sheet.define("loads", f"Phidot_{_number(symbol)}", (), _rate(rows))
        rivals = {other: gaps[other] for other in gaps if _joined(gap, other)}
        push = when(sp.And(symbol < 0, is_least(gap, symbol, rivals)), sp.Max(0, -stiffness * symbol - damping * rate))
        push_apart(rows, sheet.define("loads", f"N_{_number(symbol)}", (), push))
    _add_friction(sheet, point, [gap for gap in gaps if _shared(gap, "friction") > 0])
    return [Constraint(gap.label, gap.value, _by_velocity(gap.gradient)) for gap in gaps]


def _joined(gap: Gap, rival: Gap) -> bool:
    first, second = gap.other, rival.other
    assert isinstance(first, Surface)
    assert isinstance(second, Surface)
    stated = first.shape.joins == second.name or second.shape.joins == first.name
    return first is not second and first.carrier is second.carrier and (stated or abs(first.top - second.top) < 1e-9)


def is_least(gap: Gap, symbol: Symbol, rivals: Mapping[Gap, Symbol]) -> Expression:
    """Whether the point is over this face and no rival face is nearer. A tie goes to the first."""
    nearer = [
        sp.And(rival.over_face, other <= symbol if other.sort_key() < symbol.sort_key() else other < symbol)
        for rival, other in rivals.items()
    ]
    return sp.And(gap.over_face, *(sp.Not(condition) for condition in nearer))


def _add_friction(sheet: Sheet, point: Point, gaps: list[Gap]) -> None:
    """Sticking depends on the past, so tangential forces are inputs: one for all that act at one place on one body."""
    mover = point.mover
    groups: dict[tuple[Mover | None, Gap | None], list[Gap]] = {}
    for gap in gaps:
        assert isinstance(gap.other, Surface)
        groups.setdefault((gap.other.carrier, gap if point.radius != 0 else None), []).append(gap)
    for (carrier, _), group in groups.items():
        tangents = {
            axis for gap in group for axis, entry in zip("xyz", gap.normal, strict=True) if entry not in (1, -1)
        }
        axes = "".join(tangents - {"y"} if is_planar(mover, carrier) else tangents)
        meaning = f"friction, drive and brake of {'; '.join(gap.label for gap in group)}: world axes"
        force = sheet.input_vector("f", point.owner, meaning, axes)
        sunk = point.radius * group[0].normal
        mover.push(force, "world", point.arm - mover.R_WB.T * sunk)
        if carrier:
            carrier.push(-force, "world", carrier.R_WB.T * (point.position - sunk - carrier.position))
