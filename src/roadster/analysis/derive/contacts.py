"""What happens across a gap: a spring support's push, a fan's pull, or a rigid impact.

support   N = max(0, -k gap - c d(gap)/dt) while gap < 0
impact    M (u+ - u-) = J' impulse,  J u+ = -e J u-,  so  impulse = -(1 + e) J u- / (J inverse(M) J')
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import sympy as sp

from roadster.analysis.derive.bodies import Mover
from roadster.analysis.derive.constraints import Gap, Point, gap_between_balls, gaps_to_surfaces, place_point
from roadster.analysis.derive.sheet import Equation, Expression, Matrix, Sheet, Symbol, when
from roadster.analysis.derive.surfaces import Surface
from roadster.scenario import Contact


@dataclass(frozen=True)
class Constraint:
    """A gap that a contact keeps from closing. A spring support has no `impulse` and no `after`."""

    name: str
    gap: Expression
    gradient: Mapping[Symbol, Expression]  # the gap's rate for a unit of each velocity of the bodies concerned
    impulse: Expression | None = None  # of a frictionless impact here alone
    after: Mapping[Symbol, Expression] | None = None  # those velocities just after it, from the state just before


def add_contacts(sheet: Sheet, movers: list[Mover], surfaces: list[Surface]) -> list[Constraint]:
    """Load the bodies with their supports, and return every constraint."""
    constraints: list[Constraint] = []
    balls = []
    for mover in movers:
        for name, contact in mover.body.contacts.items():
            point = place_point(mover, name, contact.at, contact.radius)
            gaps = _numbered(sheet, list(gaps_to_surfaces(point, surfaces)), len(constraints))
            if contact.restitution is None:
                constraints += _supports(sheet, point, contact, gaps)
            else:
                constraints += [_impact(sheet, gap, symbol) for gap, symbol in gaps.items()]
                balls += [point] if contact.radius else []
    for first, second in combinations(balls, 2):
        if first.mover is not second.mover:
            gaps = _numbered(sheet, [gap_between_balls(sheet, first, second)], len(constraints))
            constraints += [_impact(sheet, gap, symbol) for gap, symbol in gaps.items()]
    return constraints


def _numbered(sheet: Sheet, gaps: list[Gap], before: int) -> dict[Gap, Symbol]:
    return {
        gap: sheet.define("constraints", f"Phi_{number}", (), gap.value, gap.label)
        for number, gap in enumerate(gaps, before + 1)
    }


def _number(symbol: Symbol) -> str:
    return str(symbol.name.split("_")[1])


def _by_velocity(rows: Mapping[Mover, Matrix]) -> dict[Symbol, Expression]:
    return {u: entry for mover, row in rows.items() for u, entry in zip(mover.velocities, row, strict=True)}


def _shared(gap: Gap, quantity: str) -> float:
    """The friction or restitution of a pair: the smaller of those that are stated."""
    sides = [
        side.shape if isinstance(side, Surface) else side.mover.body.contacts[side.name]
        for side in (gap.point, gap.other)
    ]
    return float(min(value for side in sides if (value := getattr(side, quantity)) is not None))


def _impact(sheet: Sheet, gap: Gap, symbol: Symbol) -> Constraint:
    number = _number(symbol)
    # The short text works one impact through; the others differ only in their gradients.
    detail = "impacts" in sheet.topics
    gradient = _by_velocity(gap.gradient)
    names = {
        u: entry if entry.is_Atom else sheet.along(f"J_{number}", u, "impacts", entry, detail)
        for u, entry in gradient.items()
    }
    rows = {mover: sp.Matrix([names[u] for u in mover.velocities]) for mover in gap.gradient}
    response = _by_velocity({mover: mover.inverse_mass * row for mover, row in rows.items()})
    rate = sheet.define("impacts", f"Phidot_{number}", (), sum(names[u] * u for u in names), gap.label, detail)
    mobility = sheet.define("impacts", f"w_{number}", (), sum(names[u] * response[u] for u in names), detail=detail)
    restitution = sheet.parameter(f"e_{number}", (), _shared(gap, "restitution"))
    impulse = sheet.define("impacts", f"impulse_{number}", (), -(1 + restitution) * rate / mobility, detail=detail)
    after = {u: u + response[u] * impulse for u in names}
    for u, value in after.items():
        sheet.state("impacts", Equation(sheet.after(u), value, detail=detail))
    return Constraint(gap.label, gap.value, gradient, impulse, after)


def _supports(sheet: Sheet, point: Point, contact: Contact, gaps: dict[Gap, Symbol]) -> list[Constraint]:
    assert contact.stiffness is not None
    stiffness = sheet.parameter("k", point.owner, contact.stiffness)
    damping = sheet.parameter("c", point.owner, contact.damping)
    for gap, symbol in gaps.items():
        number = _number(symbol)
        rate = sheet.define("loads", f"Phidot_{number}", (), gap.rate)
        rivals = {other: gaps[other] for other in gaps if _joined(gap, other)}
        engaged = sp.And(symbol < 0, _is_least(gap, symbol, rivals))
        push = when(engaged, sp.Max(0, -stiffness * symbol - damping * rate))
        gap.push_apart(sheet.define("loads", f"N_{number}", (), push, gap.label))
        if _shared(gap, "friction") > 0:
            _add_friction(sheet, gap, number)
    return [Constraint(gap.label, gap.value, _by_velocity(gap.gradient)) for gap in gaps]


def _joined(gap: Gap, rival: Gap) -> bool:
    first, second = gap.other, rival.other
    assert isinstance(first, Surface)
    assert isinstance(second, Surface)
    return first.carrier is second.carrier and (first.shape.joins == second.name or second.shape.joins == first.name)


def _is_least(gap: Gap, symbol: Symbol, rivals: Mapping[Gap, Symbol]) -> Expression:
    """Whether the point is over this face and no rival face is nearer. A tie goes to the first."""
    nearer = [
        sp.And(rival.over_face, other <= symbol if other.sort_key() < symbol.sort_key() else other < symbol)
        for rival, other in rivals.items()
    ]
    return sp.And(gap.over_face, *(sp.Not(condition) for condition in nearer))


def _add_friction(sheet: Sheet, gap: Gap, number: str) -> None:
    """Sticking depends on the past, so the tangential force is an input."""
    point, mover = gap.point, gap.point.mover
    assert isinstance(gap.other, Surface)
    carrier = gap.other.carrier
    planar = mover.body.planar and (carrier is None or carrier.body.planar)
    axes = "".join(
        a for a, entry in zip("xyz", gap.normal, strict=True) if entry not in (1, -1) and (a != "y" or not planar)
    )
    meaning = f"friction, drive and brake of {gap.label}: world axes, at most {_shared(gap, 'friction'):g} N_{number}"
    force = sheet.input_vector("f", (number,), meaning, axes)
    mover.push(force, "world", point.arm - point.radius * mover.R_WB.T * gap.normal)
    if carrier:
        carrier.push(-force, "world", gap.other.local(point.position - point.radius * gap.normal))


def add_fan(sheet: Sheet, mover: Mover, name: str, suction: Expression, surfaces: list[Surface]) -> None:
    """Pull towards the nearest face while the skirt is sealed."""
    fan = mover.body.fans[name]
    point = place_point(mover, name, fan.at)
    reach, facing = sheet.parameter("h", point.owner, fan.max_gap), sheet.parameter("gamma", point.owner, fan.facing)
    gaps = {
        gap: sheet.define("loads", f"h_{number}", point.owner, gap.value, gap.label)
        for number, gap in enumerate(gaps_to_surfaces(point, surfaces), 1)
    }
    for gap, symbol in gaps.items():
        nearest = _is_least(gap, symbol, {other: gaps[other] for other in gaps if other is not gap})
        sealed = sp.And(nearest, symbol <= reach, -mover.R_WB[:, 2].dot(gap.normal) >= sp.cos(facing))
        gap.push_apart(-sheet.define("loads", f"S_{_number(symbol)}", point.owner, when(sealed, suction)))
