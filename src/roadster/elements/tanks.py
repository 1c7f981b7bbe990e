"""Tanks of propellant."""

import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np
from pydantic import BeforeValidator

from roadster.elements.column import Column, derived, xyz
from roadster.elements.element import Element, Part, Read, Site
from roadster.packing import vectors
from roadster.packing.arena import Record
from roadster.packing.vectors import ZERO
from roadster.scenario import inertia
from roadster.scenario.problems import Problem, shown, suggestion
from roadster.scenario.quantities import Point, Quantity, Vector, vector
from roadster.scenario.section import Section
from roadster.scenario.tables import read_motor
from roadster.scenario.tabulated import read_file

if TYPE_CHECKING:
    from roadster.elements.thrusters import Thruster
    from roadster.results.summary import Event
    from roadster.scenario import Body

_STANDARD_GRAVITY = 9.80665  # by which a specific impulse is defined


class Motor(Section):
    """What a tank takes from a motor's file."""

    propellant: Annotated[float, Quantity("kg", above=0)]
    impulse: Annotated[float, Quantity("N*s", above=0)]


def _motor(value: Any) -> Any:
    return read_file(read_motor, value)._asdict() if isinstance(value, str | os.PathLike) else value


class Tank(Section):
    """Propellant, at a point or spread evenly through a box. Give its `mass`, or a `motor` file that states it."""

    mass: Annotated[float | None, Quantity("kg", least=0)] = None
    motor: Annotated[Motor | None, BeforeValidator(_motor, json_schema_input_type=str | Motor)] = None
    at: Point
    size: Annotated[Vector | None, vector("m", above=0)] = None

    alternatives: ClassVar = ((("mass",), ("motor",)),)

    @property
    def propellant(self) -> float:
        """Its mass at the start."""
        return self.motor.propellant if self.motor else vectors.or_else(self.mass, 0.0)

    def _check(self) -> None:
        if self.mass is None and self.motor is None:
            raise Problem('is missing. Give the mass of propellant, or motor = "FILE.eng".', "mass")


class Tanks(Element):
    key, section, total = "tanks", Tank, "exhaust"

    def check(self, holder: "Body") -> None:
        for name, thruster in holder.thrusters.items():
            path, stated = (
                ("thrusters", name),
                "exhaust_speed" if thruster.specific_impulse is None else "specific_impulse",
            )
            if thruster.tank is None:
                if getattr(thruster, stated) is not None:
                    raise Problem("has no meaning without a tank. Name one, or remove it.", *path, stated)
            elif thruster.tank not in holder.tanks:
                hint = suggestion(thruster.tank, holder.tanks) if holder.tanks else "Add one under its tanks."
                raise Problem(f"is not a tank of this body. {hint}", *path, "tank")
            elif getattr(thruster, stated) is None and holder.tanks[thruster.tank].motor is None:
                remedy = f"Give it, or a specific_impulse, to say how fast it empties {shown(thruster.tank)}."
                raise Problem(f"is missing. {remedy}", *path, "exhaust_speed")

    def pack(self, site: Site) -> None:
        body, nominal = site.body, site.packer.nominal.bodies[site.name]
        (own,) = site.owner.add_records("tankage", 1)
        site.listed.append(own.set(owner=site.owner, planar=body.planar, mobile=(1.0, 1.0 - body.planar, 1.0)))
        centre, nominal_centre = site.packer.centres[site.name], nominal.mass_properties()[1]
        for (record, tank, _), stated in zip(site.add_parts(own, "tanks"), nominal.tanks.values(), strict=True):
            _pack_propellant(record["full"], tank, centre)
            _pack_propellant(record["nominal"], stated, nominal_centre)
            site.states.append(record["burnt"].start(start=ZERO).set(unit=body.dry_properties()[0]))
            site.guards.append(record.start(empty=0)["guard"])
            site.kept.append(record.word("burnt.start"))
            site.state_words.append(record.word("left"))
        site.state_columns += [f"{site.name}_{name}_propellant" for name in site.parts]
        motion = own.words("position") + own.words("velocity")
        site.kept += motion
        site.state_words += (*motion, site.owner.word("mass"), *site.owner.words("offset_B"))
        for record, thruster in zip(site.owner.records("thrusters"), body.thrusters.values(), strict=True):
            if thruster.tank:
                feeder = site.parts[thruster.tank]
                record.set(fed=True, tank=feeder.record, thirst=1 / exhaust_speed(thruster, feeder.keys))

    def columns(self, site: Site) -> Iterator[Column]:
        centre = site.packer.centres[site.name]
        yield Column("mass", "kg", (site.owner.word("mass"),))
        yield from derived(xyz("com_"), "m", site.owner.words("offset_B"), lambda *offset: vectors.add(offset, centre))

    def part_columns(self, part: Part) -> Iterator[Column]:
        yield Column("propellant", "kg", (part.record.word("left"),))
        yield Column("flow", "kg/s", (part.record.word("flow"),))

    def notices(self, site: Site, read: Read, events: Sequence["Event"]) -> Iterator[str]:
        for event in events:
            if event.kind == "empty" and event.body == site.name and not site.body.tanks[event.part].motor:
                yield f"{site.name}.{event.part} is empty at t = {event.t:.3f} s, and its thrusters stop."


def _pack_propellant(record: Record, tank: Tank, centre: Vector) -> None:
    gyration = inertia.of_box(1.0, tank.size or ZERO)
    record.set(mass=tank.propellant, arm_B=vectors.subtract(tank.at, centre))
    record.set(gyration_B=tuple(gyration[axis][axis] for axis in range(3)))


def exhaust_speed(thruster: "Thruster", tank: Tank) -> Any:
    """A motor's own is that at which its curve just empties it, so its gain scales its impulse."""
    if thruster.specific_impulse is not None:
        return thruster.specific_impulse * _STANDARD_GRAVITY
    if thruster.exhaust_speed is not None:
        return thruster.exhaust_speed
    assert tank.motor is not None
    return np.maximum(thruster.gain, 1e-100) * tank.motor.impulse / tank.motor.propellant


ELEMENT = Tanks()
