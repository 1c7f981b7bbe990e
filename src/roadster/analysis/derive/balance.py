"""A free body's Newton-Euler sums, written out as a lecturer would: each thrust, load and arm under its own symbol.

These are for reading, so terms keep their order and arms are positive lengths. In a plane, with the nose up by theta
and a surface that slopes by beta, a force at `ahead` and `below` the centre of mass gives

    thrust T along body-up       (-T sin theta, T cos theta)    moment T ahead
    normal load N                (-N sin beta, N cos beta)      moment N (ahead cos + below sin)(theta - beta)
    tangential force f           (f cos beta, f sin beta)       moment f (below cos - ahead sin)(theta - beta)

In three dimensions every force is taken in body axes, and its moment is r x F.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from os.path import commonprefix
from typing import Any, NamedTuple

import numpy as np

from roadster.analysis.derive.terms import bracketed, gathered, indexed, latex, product_of, signed, sum_of
from roadster.analysis.derive.topics import Law
from roadster.elements.registry import BODY_ELEMENTS, SCENARIO_ELEMENTS
from roadster.scenario import Body, Plane, Scenario
from roadster.scenario.world import is_obstacle

MOST_PLACES = 8  # of one kind; the sum over more would not fit a line
# For each kind of part: its table, and the letters of its arms along body x, y and z.
_KINDS = {"thrust": ("thrusters", "abd"), "contact": ("contacts", "lwh"), "suction": ("fans", "cue")}
# The letter of each kind's force along body-up, forward and right, in three dimensions.
_COMPONENTS = {"thrust": "TPY", "contact": "Nfs", "suction": "SUV"}
_COVERED = {"contacts", "thrusters", "fans", "applied", "aero", "custom"}
_SIMPLE_SUPPORT = {"at", "radius", "stiffness", "damping", "wheel", "friction"}


class Place(NamedTuple):
    """Where a force acts. In a plane, parts that stand behind one another share a place, and their forces add."""

    kind: str
    tag: str  # the index of its symbols
    parts: tuple[str, ...]
    arm: tuple[float, ...]  # from the centre of mass, in body axes
    radius: float
    lengths: tuple[str, ...]  # the symbol of each part of the arm, with its sign; empty for zero


@dataclass
class Balance:
    """The sums of one body. Each is a title and an equation."""

    body: str
    planar: bool
    level: bool  # all that it can touch is level, so no slope appears
    places: list[Place]
    thrusts: str  # the letters of the components that its nozzles use
    other: bool  # whether the air or a commanded force acts too
    numbers: dict[str, float]
    sums: list[tuple[str, Law]] = field(default_factory=list)

    def of(self, kind: str) -> list[Place]:
        return [place for place in self.places if place.kind == kind]

    def meanings(self) -> dict[str, str]:
        """A sentence for each kind of force."""
        thrust = {"T": "T is thrust along body-up", "P": "P its forward part", "Y": "Y its part to the right"}
        contact = "N is a support's load, and f its drive, brake or grip along the surface."
        suction = "S is suction, towards the surface."
        if not self.planar:
            contact = "N, f and s are a support's force along body-up, forward and right."
            suction = "S, U and V are suction along body-down, forward and right."
        found = {"thrust": ", ".join(thrust[letter] for letter in self.thrusts) + ".", "contact": contact}
        found = {kind: text for kind, text in (found | {"suction": suction}).items() if self.of(kind)}
        if self.planar and not self.level and found.keys() - {"thrust"}:
            found["slope"] = "beta is the slope of the surface at that point."
        if self.other:
            axes = "world" if self.planar else "body"
            found["other"] = f"A and Q are the force and moment of the air and of applied loads, in {axes} axes."
        return found


def _tags(arms: Sequence[Sequence[float]]) -> list[str]:
    """f and r for front and rear, with l and r for the sides, where those tell the places apart."""
    tags = ["fr"[x < 0] * (x != 0) + "rl"[y < 0] * (y != 0) for x, y, _ in arms]
    distinct = len(set(tags)) == len(tags) and all(x for x, *_ in arms)
    return [""] if len(arms) == 1 else tags if distinct else [str(number + 1) for number in range(len(arms))]


def _places(kind: str, body: Body, parts: Mapping[str, Any], numbers: dict[str, float]) -> Iterator[Place]:
    com, groups = body.mass_properties()[1], defaultdict(list)
    for name, part in parts.items():
        x, y, z = (float(f"{round(at - centre, 12):.12g}") for at, centre in zip(part.at, com, strict=True))
        groups[(x, 0.0 if body.planar else y, z), getattr(part, "radius", 0.0)].append(name)
    ordered = sorted(groups, key=lambda group: (-group[0][0], *group[0][1:]))
    tags = _tags([arm for arm, _ in ordered])
    for (arm, radius), tag in zip(ordered, tags, strict=True):
        lengths = []
        for axis, letter in enumerate(_KINDS[kind][1]):
            alike = [own for own, (at, _) in zip(tags, ordered, strict=True) if abs(at[axis]) == abs(arm[axis])]
            others = [own for own, (at, _) in zip(tags, ordered, strict=True) if own not in alike and at[axis]]
            stem = commonprefix(alike)  # noqa: RUF071 (these are not paths)
            index = "" if not others else stem if stem and not any(own.startswith(stem) for own in others) else alike[0]
            # In a plane each end keeps its own arm, so that the ratio of thrusts can be read off.
            symbol = indexed(letter, tag if body.planar and axis == 0 else index)
            lengths.append(signed(symbol, 1 if arm[axis] > 0 else -1) if arm[axis] else "")
            numbers |= {symbol: abs(arm[axis])} if arm[axis] else {}
        numbers |= {indexed("R", tag): radius} if radius else {}
        yield Place(kind, tag, tuple(groups[arm, radius]), arm, radius, tuple(lengths))


def _planar_terms(balance: Balance, place: Place) -> Iterator[tuple[str, str, str, str]]:
    """Each force at a place, and what multiplies it in the sums along x, along z and about the centre of mass."""
    ahead, _, below = place.lengths
    if place.kind == "thrust":
        yield indexed("T", place.tag), "-sin(theta)", "cos(theta)", ahead
        if "P" in balance.thrusts:
            yield indexed("P", place.tag), "cos(theta)", "sin(theta)", below
        return
    slope = indexed("beta", place.tag)
    sine, cosine, angle = (
        ("", "1", "theta") if balance.level else (f"sin({slope})", f"cos({slope})", f"theta - {slope}")
    )
    across = bracketed(product_of(ahead, f"cos({angle})"), product_of(below, f"sin({angle})"))
    if place.kind == "suction":
        yield indexed("-S", place.tag), signed(sine, -1), cosine, across
        return
    yield indexed("N", place.tag), signed(sine, -1), cosine, across
    rim = indexed("R", place.tag) * bool(place.radius)
    along = bracketed(rim, product_of(below, f"cos({angle})"), product_of("-1", ahead, f"sin({angle})"))
    yield indexed("f", place.tag), cosine, sine, along


def _planar_sums(balance: Balance) -> Iterator[tuple[str, str, list[str]]]:
    kinds = [[term for place in balance.of(kind) for term in _planar_terms(balance, place)] for kind in _KINDS]
    kinds = [sorted(terms, key=lambda term: term[0][0] in "Pf") for terms in kinds]
    along_x, along_z = ([gathered([(term[0], term[axis]) for term in own]) for own in kinds] for axis in (1, 2))
    moments = [product_of(term[0], term[3]) for own in kinds for term in own]
    yield "Forces along x", "m*xddot", [*along_x, "A_x" * balance.other]
    yield "Forces along z", "m*zddot", [*along_z, "A_z" * balance.other, "-m*g" * ("g" in balance.numbers)]
    yield "Moments, nose up", "I_yy*thetaddot", [*moments, "Q" * balance.other]


def _spatial_force(balance: Balance, place: Place) -> list[str]:
    letters = _COMPONENTS[place.kind]
    used = balance.thrusts if place.kind == "thrust" else letters
    up, forward, right = (indexed(letter, place.tag) * (letter in used) for letter in letters)
    return [forward, right, signed(up, 1 if place.kind == "suction" else -1)]


def _spatial_sums(balance: Balance) -> Iterator[tuple[str, str, list[str]]]:
    kinds = [[(place, _spatial_force(balance, place)) for place in balance.of(kind)] for kind in _KINDS]
    for axis, name in enumerate(("forward", "right", "down")):
        terms = [force[axis] for own in kinds for _, force in own]
        yield f"Forces, body {name}", f"F_{'xyz'[axis]}", [*terms, f"A_{'xyz'[axis]}" * balance.other]

    def inertia(first: int, second: int) -> str:
        symbol = "I_" + "".join("xyz"[axis] for axis in sorted((first, second)))
        return symbol * (symbol in balance.numbers)

    for axis, name in enumerate(("Roll", "Pitch", "Yaw")):
        one, two = (axis + 1) % 3, (axis + 2) % 3
        left = [product_of(inertia(axis, other), f"{'pqr'[other]}dot") for other in (axis, one, two)]
        left.append(product_of(bracketed(inertia(two, two), signed(inertia(one, one), -1)), "pqr"[one], "pqr"[two]))
        for (rate, row, sign), column in product(((one, two, "1"), (two, one, "-1")), range(3)):
            left.append(product_of(sign, inertia(row, column), "pqr"[rate], "pqr"[column]) * (row != column))
        terms = []
        for own in kinds:
            pairs = [(force[two], place.lengths[one]) for place, force in own]
            pairs += [(signed(force[one], -1), place.lengths[two]) for place, force in own]
            terms.append(gathered(pairs, arm_first=True))
        yield f"{name} moments", sum_of(left), [*terms, f"Q_{'xyz'[axis]}" * balance.other]


def _is_covered(scenario: Scenario, name: str) -> bool:
    """Whether these sums leave out no force on the body, a hull's apart."""
    body, parts = scenario.bodies[name], (p for e in SCENARIO_ELEMENTS for p in e.parts(scenario).values())
    supports = body.contacts.values()
    return (
        not body.surfaces
        and not any(name in (part.body, part.to) for part in parts)
        and all(element.name in _COVERED or not element.is_on(body) for element in BODY_ELEMENTS)
        and all(support.model_fields_set <= _SIMPLE_SUPPORT for support in supports)
        and not any(getattr(command, "steer", None) for command in body.commands.values())
        and (not any(body.attitude[::2]) if body.planar else not any(support.radius for support in supports))
        and all(np.diag(body.mass_properties()[2])[[1] if body.planar else slice(None)])
    )


def _thrust_letters(body: Body) -> str:
    commands = [command for command in body.all_commands().values() if command.action == "thrust"]
    if body.control is not None or any(command.frame == "world" for command in commands):
        return "TP" if body.planar else "TPY"
    forward, right = (any(getattr(command, command.action)[axis] != 0 for command in commands) for axis in (0, 1))
    return ("T" + "P" * forward + "Y" * (right and not body.planar)) * bool(commands)


def balance_of(scenario: Scenario, name: str) -> Balance | None:
    """None for a body that Lagrange's equations suit better: one with joints or rigid contacts, for instance."""
    if not _is_covered(scenario, name):
        return None
    body = scenario.bodies[name]
    mass, _, inertia = body.mass_properties()
    entries = [(1, 1)] if body.planar else [(0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)]
    numbers = {"m": mass, "g": scenario.world.gravity} | {f"I_{'xyz'[i]}{'xyz'[j]}": inertia[i][j] for i, j in entries}
    numbers = {symbol: float(value) for symbol, value in numbers.items() if abs(value) > 1e-15 * inertia[1][1]}
    thrusts, places = _thrust_letters(body), []
    for kind, (table, _) in _KINDS.items():
        own = list(_places(kind, body, getattr(body, table), numbers)) if thrusts or kind != "thrust" else []
        if len(own) > MOST_PLACES:
            return None
        places += own
    surfaces = [surface for surface in scenario.surfaces.values() if not is_obstacle(surface)]
    level = len(scenario.bodies) == 1 and all(
        isinstance(surface, Plane) and surface.normal[:2] == (0, 0) and surface.normal[2] > 0 for surface in surfaces
    )
    applied = any(command.action in ("force", "torque") for command in body.commands.values())
    balance = Balance(name, body.planar, level, places, thrusts, bool(applied or body.aero or body.forces), numbers)
    for title, left, terms in (_planar_sums if body.planar else _spatial_sums)(balance):
        text = f"{left} = {sum_of(terms) or 0}"
        balance.sums.append((title, Law(text, latex(text))))
    return balance


def translation(balance: Balance) -> Law:
    """What turns the sums of a body in 3D, which are in body axes, into its acceleration."""
    text, typeset = "m*[xddot, yddot, zddot] = R*[F_x, F_y, F_z]", r"m\,\dot{\mathbf{v}} = R\,(F_x,\ F_y,\ F_z)"
    weighs = "g" in balance.numbers
    return Law(text + " - [0, 0, m*g]" * weighs, typeset + r" - (0,\ 0,\ m\,g)" * weighs)


def steps(balance: Balance) -> list[tuple[str, Law]]:
    """The sums in the order in which they are worked."""
    if balance.planar:
        return balance.sums
    return [*balance.sums[:3], ("Translation", translation(balance)), *balance.sums[3:]]


def legend(balance: Balance) -> Iterator[str]:
    """Sentences that say what each symbol is."""
    yield from balance.meanings().values()
    for kind in _KINDS:
        if places := [place for place in balance.of(kind) if place.tag]:
            where = "; ".join(f"{place.tag} is {' with '.join(place.parts)}" for place in places)
            yield f"Indices of {_COMPONENTS[kind][0]}: {where}."
    if arms := [
        f"{', '.join(letters[:: 1 + balance.planar])} for {_COMPONENTS[kind][0]}"
        for kind, (_, letters) in _KINDS.items()
        if balance.of(kind)
    ]:
        axes = "x and z" if balance.planar else "x, y and z"
        yield f"Arms are lengths from the centre of mass along body {axes}: {'; '.join(arms)}."
    if any(place.radius for place in balance.places):
        yield "R is a support's radius."
    yield ", ".join(f"{symbol}={value:.6g}" for symbol, value in balance.numbers.items()) + "."
