"""Wheels that steer, spin or carry a tyre. Their keys are a contact's."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np

from roadster.elements.column import Column, to_world
from roadster.elements.contacts import Contact
from roadster.elements.element import Element, Read, Site, gauge
from roadster.elements.tyres import pack_tyre
from roadster.errors import InputError
from roadster.packing import vectors
from roadster.packing.arena import Number, Record
from roadster.packing.vectors import ZERO, attitude_matrix, or_else
from roadster.scenario import inertia as inertias
from roadster.scenario.problems import Problem
from roadster.scenario.quantities import Quantity
from roadster.scenario.section import Rule

if TYPE_CHECKING:
    from roadster.analysis.derive.loads import Laws
    from roadster.scenario import Body, Scenario

Steer = Annotated[float | None, Quantity("rad")]

_STRAIGHT_B = (0.0, -1.0, 0.0)
_CENTRAL = 1e-9  # metres from the middle of a vehicle within which a wheel is on neither side


def steered(body: "Body") -> set[str]:
    return {name for command in body.commands.values() if command.steer is not None for name in body.targets(command)}


def spinning(body: "Body") -> dict[str, Contact]:
    return {name: contact for name, contact in body.contacts.items() if contact.spin_inertia is not None}


def inertia_rules(body: "Body") -> Iterator[Rule]:
    if wheels := spinning(body):
        x, y, z = body.dry_properties()[2]
        spun = sum(or_else(contact.spin_inertia, 0.0) for contact in wheels.values())
        left = y[1] - spun
        yield Rule(
            f"contacts.{next(iter(wheels))}.spin_inertia",
            left <= 0 if body.planar else inertias.singular((x, (y[0], left, y[2]), z)),
            "leaves the body no inertia of its own. The body's inertia includes its wheels': make it larger.",
        )


def _rightward(scenario: "Scenario", name: str, contact: Contact) -> Number:
    """How far a wheel lies to the right of the body that it is on, or of the first of that body's assembly."""
    from roadster.scenario.mechanism.tree import spanning_tree  # which imports every element

    body = scenario.bodies[name]
    assemblies = ({link.body for link in assembly.links} for assembly in spanning_tree(scenario))
    joined = next((members for members in assemblies if name in members), {name})
    first = next(other for label, other in scenario.bodies.items() if label in joined)
    arm = vectors.apply(attitude_matrix(body.attitude), vectors.subtract(contact.at, body.mass_properties()[1]))
    apart = vectors.add(arm, vectors.subtract(body.position, first.position))
    offset = vectors.dot(apart, attitude_matrix(first.attitude)[1]) + first.mass_properties()[1][1]
    return offset * (abs(offset) > _CENTRAL)


class Wheels(Element):
    key, section, path, noun, total = "contacts", Contact, (), "wheel", "contact"
    actions: ClassVar = {"steer": Steer}

    def parts(self, holder: Any) -> Mapping[str, Contact]:
        return {name: contact for name, contact in holder.contacts.items() if contact.wheel}

    def is_on(self, holder: Any) -> bool:
        return any(contact.treads for contact in holder.contacts.values()) or bool(steered(holder))

    def check(self, holder: Any) -> None:
        for name, command in holder.commands.items() if holder.planar else ():
            if command.steer is not None:
                raise Problem("would turn a planar body out of its plane. Set planar = false.", "commands", name)

    def pack(self, site: Site) -> None:
        body, turned = site.body, steered(site.body)
        chassis = site.add().set(owner=site.owner, spins=bool(spinning(body)))
        chassis.set(locked_inertia_B=body.mass_properties()[2]).start(reviewed=0)
        contacts = dict(zip(body.contacts, site.owner.records("contacts"), strict=True))
        site.add_parts(chassis, "wheels")
        for name, (wheel, keys, _) in site.parts.items():
            spins, steers = keys.spin_inertia is not None, name in turned
            trails = steers and (spins or keys.stiffness is None)
            contacts[name].set(hub=wheel, treads=keys.treads, steers=steers)
            wheel.set(contact=contacts[name], spins=spins, trails=trails, axle_B=_STRAIGHT_B, axle_aim_B=_STRAIGHT_B)
            wheel.start(begun=0, braking=0, locked=0, freedom=1.0, way=1.0, steer=0.0, steer_rate=0.0)
            if spins or trails:
                site.states.append(wheel["state"].start(start=ZERO).set(unit=1.0, relative=0.01))
            if spins:
                site.state_columns += [f"{site.name}_{name}_{key}" for key in ("spin", "axle_angle")[: 1 + steers]]
                wheel.set(inertia=keys.spin_inertia, spin_stated=keys.spin is not None)
                site.guards.append(wheel.set(first_spin=or_else(keys.spin, 0.0))["guard"])
                site.state_words += wheel.word("freedom"), contacts[name].word("radius")
            if keys.tyre:
                rightward = _rightward(site.packer.scenario, site.name, keys) if keys.tyre.coefficients else 0.0
                pack_tyre(wheel, keys.tyre, keys.radius, rightward)
            if wheel.records("magic"):
                site.gauges.append(gauge(wheel["strain"], slack=1e-2, floor=1.0))
                site.kept += wheel.words("strain.extreme", 2)

    def pack_command(self, site: Site, record: Record, command: Any) -> None:
        wheels = (site.body.contacts[name] for name in site.body.targets(command))
        trails = any(wheel.spin_inertia is not None or wheel.stiffness is None for wheel in wheels)
        record.set(differentiated=trails and not command.follows_state)  # A formula's rate may not be known.

    def forces(self, site: Site, body: str) -> tuple[()]:
        return ()

    def columns(self, site: Site) -> Iterator[Column]:
        turned = steered(site.body)
        for name, (wheel, keys, _) in site.parts.items():
            radius = site.owner.records("contacts")[[*site.body.contacts].index(name)].word("radius")
            steer, axle = (wheel.word("steer"),), wheel.words("state.now")[1:2]
            yield Column(f"{name}_steer", "rad", axle if keys.stiffness is None and name in turned else steer)
            yield Column(f"{name}_slip_angle", "rad", (wheel.word("slip_angle"),))
            if keys.spin_inertia is not None:
                yield Column(f"{name}_slip_ratio", "", (wheel.word("slip_ratio"),))
                state = wheel.words("state.now", 2) + site.owner.words("rates_B", 2)
                yield Column(f"{name}_spin", "rad/s", (*state, radius, wheel.word("freedom")), _spin)
                if name in turned:
                    yield Column(f"{name}_axle_angle", "rad", axle)

    def notices(self, site: Site, read: Read, events: Sequence[object]) -> Iterator[str]:
        for label, (wheel, _, name) in site.parts.items():
            if wheel.records("magic"):
                strain, time = (float(value[0]) for value in read(wheel, "strain.extreme", 2))
                if -strain > 1:
                    yield (
                        f"{name}.{label} has {-strain:.3g} times the load or camber that its tyre's file covers at "
                        f"t = {time:.3f} s. It keeps the grip for each newton that it has at the edge of that range."
                    )

    def derive(self, laws: "Laws") -> None:
        raise InputError(
            f"{laws.scenario.name}: derive has no equations for steer, spin_inertia or tyre. "
            "Remove them to derive the rest."
        )


def _spin(rim: Any, angle: Any, p: Any, q: Any, radius: Any, freedom: Any) -> Any:
    """From the state alone, so that a command may read it."""
    return np.where(freedom > 0, rim / radius - p * np.sin(angle) + q * np.cos(angle), 0.0)


def with_wheels(site: Site | None, columns: Iterator[Column]) -> Iterator[Column]:
    """A body's columns, with its spinning wheels' share of the angular momentum and the kinetic energy."""
    for column in columns:
        if site and spinning(site.body) and column.name == "kinetic_energy":
            yield _plus(column, (site.listed[0].word("energy"),), lambda energy: energy)
        elif site and spinning(site.body) and column.name in ("hx", "hy", "hz"):
            words, axis = site.owner.words("R", 9) + site.listed[0].words("momentum_B"), "xyz".index(column.name[1])
            yield _plus(column, words, lambda *v, axis=axis: to_world(v[:9], v[9:])[axis])
        else:
            yield column


def _plus(column: Column, words: tuple[int, ...], more: Any) -> Column:
    count, own = len(column.words), column.derive or (lambda value: value)
    return column._replace(words=column.words + words, derive=lambda *v: own(*v[:count]) + more(*v[count:]))


ELEMENT = Wheels()
