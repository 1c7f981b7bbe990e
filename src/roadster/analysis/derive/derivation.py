"""Deriving a whole scenario, and the object that holds the outcome."""

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from types import MappingProxyType

import sympy as sp

from roadster.analysis.derive import printing
from roadster.analysis.derive.balance import balance_of
from roadster.analysis.derive.bodies import Mover, PlanarMover, SpatialMover, System
from roadster.analysis.derive.contacts import Constraint, add_contacts
from roadster.analysis.derive.formulas import define_formulas
from roadster.analysis.derive.joints import find_mechanisms
from roadster.analysis.derive.loads import Laws, find_wind
from roadster.analysis.derive.sheet import Equation, Expression, Sheet, Symbol
from roadster.analysis.derive.surfaces import Surface
from roadster.analysis.derive.topics import TOPICS
from roadster.elements.registry import BODY_ELEMENTS, SCENARIO_ELEMENTS
from roadster.elements.thrusters import thrust_is_input
from roadster.errors import InputError
from roadster.files import Outputs, replacing, write_text
from roadster.scenario import Body, Cavity, Mesh, Scenario, Terrain
from roadster.scenario.geometry import can_touch, is_ball, others_met, resists
from roadster.scenario.problems import suggestion
from roadster.scenario.world import is_obstacle

DERIVE = Outputs("derive", ("equations.txt", "equations.tex"), {"equations.txt": b"Each equation is given in symbols"})
# Past these, the algebra is slow and fills hundreds of pages.
BODY_LIMIT, JOINT_LIMIT, PAIR_LIMIT, LOAD_LIMIT = 20, 40, 150, 400


class Derivation:
    """A scenario's equations as SymPy objects. `roadster.derive` makes one."""

    def __init__(self, name: str, sheet: Sheet, systems: list[System], constraints: list[Constraint]) -> None:
        self._name, self._sheet = name, sheet
        self.time: Symbol = sheet.time
        self.coordinates = tuple(symbol for system in systems for symbol in system.coordinates)
        self.velocities = tuple(symbol for system in systems for symbol in system.velocities)
        self.start = MappingProxyType({self.time: 0.0} | {s: v for system in systems for s, v in system.start.items()})
        self.parameters = MappingProxyType(sheet.parameters)
        self.definitions = MappingProxyType(sheet.definitions)
        self.inputs = MappingProxyType(sheet.inputs)
        self.constraints = tuple(constraints)
        self.kinetic_energy: Expression = sp.Add(*(system.kinetic for system in systems))
        self.potential_energy: Expression = sp.Add(*(system.potential for system in systems))
        self.lagrangian: Expression = self.kinetic_energy - self.potential_energy
        # T is a quadratic form in the velocities, so the sum of u dL/du is 2 T.
        self.hamiltonian: Expression = self.kinetic_energy + self.potential_energy
        T, V = sp.Add(*(system.brief_kinetic or system.kinetic for system in systems)), self.potential_energy
        for letter, energy in zip("TVLH", (T, V, T - V, T + V), strict=True):
            sheet.define("energy", letter, (), energy)
        rates: dict[Symbol, Expression] = {}
        for system in systems:
            rates |= system.coordinate_rates
            for velocity, symbol, value in zip(system.velocities, system.accelerations, system.solve(), strict=True):
                sheet.state("accelerations", Equation(symbol, value))
                rates[velocity] = value
        self.rates = MappingProxyType(rates)

    @cached_property
    def equations(self) -> Mapping[str, tuple[Expression, ...]]:
        """Every equation in the derivation's own symbols as a SymPy `Eq`, under the title of its topic."""
        return MappingProxyType(
            {
                topic.title: tuple(sp.Eq(each.left, each.right, evaluate=False) for each in self._sheet.topics[key])
                for key, topic in TOPICS.items()
                if key in self._sheet.topics
            }
        )

    def with_numbers(self, expression: Expression, values: Mapping[Symbol | str, float] | None = None) -> Expression:
        """An expression with its definitions written out and the scenario's numbers put in.

        `values`, by symbol or by name, sets the time, the state or inputs, or replaces parameters.
        """
        symbols = {symbol.name: symbol for symbol in self._sheet.latex_names}
        known = self._sheet.numbers | {sp.pi: sp.pi.evalf(17)}
        for key, value in (values or {}).items():
            if str(key) not in symbols:
                raise InputError(f"{str(key)!r} is not a symbol of these equations. {suggestion(key, symbols)}")
            known[symbols[str(key)]] = sp.sympify(value, strict=True)

        def written_out(part: Expression) -> Expression:
            for symbol in part.free_symbols & self.definitions.keys():
                if symbol not in known:
                    known[symbol] = written_out(self.definitions[symbol])
            return part.xreplace(known)

        return written_out(sp.sympify(expression, strict=True))

    def text(self, details: bool = True) -> str:
        """Plain text. Without `details`, minor frames and all impacts but the first are left out."""
        return printing.as_text(self._sheet, self._name, details)

    def latex(self) -> str:
        """A LaTeX document."""
        return printing.as_latex(self._sheet, self._name)

    def key_equations(self) -> list[tuple[str, str]]:
        """A few (title, LaTeX) pairs for a slide. Matplotlib's mathtext can draw each between dollar signs."""
        return printing.key_equations(self._sheet)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write `equations.txt` and `equations.tex`."""
        with replacing(folder, DERIVE) as draft:
            write_text(draft / "equations.txt", self.text())
            write_text(draft / "equations.tex", self.latex())

    def __repr__(self) -> str:
        return f"<Derivation of {self._name}: {len(self.coordinates)} coordinates, {len(self.constraints)} constraints>"


def derive(scenario: Scenario) -> Derivation:
    """Derive a scenario's equations of motion and of impact."""
    if not isinstance(scenario, Scenario):
        raise InputError(f"derive needs a Scenario, not {type(scenario).__name__}. Call roadster.load on it first.")
    _check_size(scenario)
    for name, joint in scenario.joints.items():
        if joint.releases:
            raise InputError(f"{scenario.name}: derive has no equations for the release of joints.{name}. Remove it.")
    sheet = Sheet()
    sheet.balances = [balance for name in scenario.bodies if (balance := balance_of(scenario, name))]
    gravity = sheet.parameter("g", (), scenario.world.gravity)
    mechanisms, stops = find_mechanisms(sheet, scenario, gravity)
    links: dict[str, Mover] = {mover.name: mover for mechanism in mechanisms for mover in mechanism.movers}
    movers = [
        links.get(name)
        # The symbols of a lone body need not carry its name.
        or (PlanarMover if body.planar else SpatialMover)(
            sheet, name, body, (name,) * (len(scenario.bodies) > 1), gravity
        )
        for name, body in scenario.bodies.items()
    ]
    tables = [(None, scenario.surfaces), *((mover, mover.body.surfaces) for mover in movers)]
    surfaces = [
        Surface(sheet, name, shape, carrier)
        for carrier, table in tables
        for name, shape in table.items()
        if not is_obstacle(shape) and not isinstance(shape, Mesh | Terrain)
    ]
    constraints = add_contacts(sheet, movers, surfaces, stops)
    wind = find_wind(sheet, scenario.world) if any(mover.body.aero for mover in movers) else None
    laws = Laws(scenario, sheet, dict(zip(scenario.bodies, movers, strict=True)), surfaces, wind)
    for name, body in scenario.bodies.items():
        for element in BODY_ELEMENTS:
            if element.is_on(body):
                element.derive(replace(laws, name=name))
        if body.hull is not None:
            replace(laws, name=name).add_input("hull", "world")
        if _touches_otherwise(scenario, name):
            replace(laws, name=name).add_input("shapes", "world")
    for element in SCENARIO_ELEMENTS:
        if element.is_on(scenario):
            element.derive(laws)
    define_formulas(scenario, sheet, laws.movers, mechanisms)
    return Derivation(scenario.name, sheet, list(dict.fromkeys(mover.system for mover in movers)), constraints)


def _touches_otherwise(scenario: Scenario, name: str) -> bool:
    """Whether a body has a load of contact beyond those of points and balls against faces, and of two rigid balls."""
    body, others = scenario.bodies[name], [scenario.bodies[other] for other in others_met(scenario, name)]
    own, theirs = body.contacts.values(), [contact for other in others for contact in other.contacts.values()]
    met = [*scenario.surfaces.values(), *(surface for other in others for surface in other.surfaces.values())]
    meshed = any(isinstance(surface, Mesh | Terrain) for surface in met)
    if meshed and body.fans:
        raise InputError(f"{scenario.name}: derive has no gap from a fan of {name} to a mesh or terrain. Use a plane.")
    hulls, shapes = any(other.hull for other in others), any(not is_ball(c) or resists(c) for c in theirs)
    sprung = any(c.stiffness is not None for c in (*own, *theirs)) and any(c.radius for c in (*own, *theirs))
    if own and (meshed or hulls or shapes or (theirs and sprung)):
        return True
    if any(not is_ball(c) or (resists(c) and not c.wheel) for c in own) and can_touch(scenario, name):
        return True
    carries_mesh = any(isinstance(surface, Mesh | Terrain) for surface in body.surfaces.values())
    return bool(body.surfaces and (hulls or shapes or (theirs and carries_mesh)))


def _derived_commands(body: Body) -> int:
    """How many get equations. The others act through an input."""
    inputs = ("drive", "brake", "thrust") if thrust_is_input(body) else ("drive", "brake")
    return sum(command.action not in inputs for command in body.all_commands().values())


def _check_size(scenario: Scenario) -> None:
    bodies = scenario.bodies.values()
    shapes = [*scenario.surfaces.values(), *(shape for body in bodies for shape in body.surfaces.values())]
    faces = sum(6 if isinstance(shape, Cavity) else 1 for shape in shapes if not is_obstacle(shape))
    points = sum(sum(map(is_ball, body.contacts.values())) + len(body.fans) for body in bodies)
    balls = [
        sum(bool(c.radius) and c.restitution is not None and is_ball(c) for c in body.contacts.values())
        for body in bodies
    ]
    pairs = points * max(faces, 1) + (sum(balls) ** 2 - sum(count**2 for count in balls)) // 2
    loads = len(scenario.world.gusts) + sum(
        _derived_commands(body) + len(body.thrusters) + (len(body.aero.wings) if body.aero else 0) for body in bodies
    )
    joints = scenario.joints.values()
    loads += sum(len(joint.commands) for joint in joints)
    for count, limit, what in (
        (len(bodies), BODY_LIMIT, "bodies"),
        (len(joints), JOINT_LIMIT, "joints"),
        (max(pairs, faces), PAIR_LIMIT, "pairs of a contact and a face"),
        (loads, LOAD_LIMIT, "commands, thrusters, wings and gusts"),
    ):
        if count > limit:
            raise InputError(
                f"{scenario.name}: has {count:,} {what}, and derive takes up to {limit}. "
                "Derive a smaller scenario with one of each kind."
            )
