"""Contacts. Their forces belong to the engine's pairs, and so their equations to `analysis.derive.contacts`."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import StrictBool

from roadster.elements.column import Column, finite, size
from roadster.elements.element import Arrow, Element, Part, Site
from roadster.elements.tyres import Tyre, check_wheel
from roadster.engine.codes import FAR
from roadster.packing.arena import Record
from roadster.packing.vectors import or_else
from roadster.scenario.meshes.convex import corners_in_body_axes, is_flat
from roadster.scenario.meshes.fields import MeshUnit, OptionalMesh, check_unit, metres
from roadster.scenario.parts import POINTS, Crush, check_points
from roadster.scenario.problems import Problem
from roadster.scenario.quantities import (
    ZERO,
    Angles,
    Coefficient,
    Point,
    Quantity,
    Restitution,
    Stiffness,
    Vector,
    vector,
)
from roadster.scenario.section import Rule, Section
from roadster.scenario.world import has_direction

Drive = Annotated[float | None, Quantity("N")]
Brake = Annotated[float | None, Quantity("N", least=0)]


SHAPE_KEYS = ("at", "radius", "axis", "width", "size", "attitude", "points", "mesh", "unit")
"""Those of a contact that say where it is and what form it has, and nothing of its law."""


class Contact(Section):
    """A touching shape: a spring support (`stiffness`, `damping`), or rigid (`restitution`)."""

    at: Point
    radius: Annotated[float, Quantity("m", least=0)] = 0.0
    stiffness: Stiffness = None
    damping: Annotated[float, Quantity("N*s/m", least=0)] = 0.0
    restitution: Restitution = None
    wheel: StrictBool = False
    friction: Annotated[float | None, Quantity(least=0)] = None
    spin_inertia: Annotated[float | None, Quantity("kg*m^2", above=0)] = None
    spin: Annotated[float | None, Quantity("rad/s")] = None
    tyre: Tyre | None = None
    axis: Annotated[Vector | None, vector("")] = None
    width: Annotated[float | None, Quantity("m", above=0)] = None
    size: Annotated[Vector | None, vector("m", above=0)] = None
    points: Annotated[tuple[Vector, ...] | None, POINTS] = None
    mesh: OptionalMesh = None
    unit: MeshUnit = None
    attitude: Angles = ZERO
    rolling_resistance: Coefficient = 0.0
    spinning_resistance: Annotated[float, Quantity("m", least=0)] = 0.0
    crush: Crush | None = None

    alternatives: ClassVar = (
        (("stiffness", "damping", "crush"), ("restitution",)),
        (("axis", "width"), ("size",), ("points",), ("mesh", "unit")),
    )

    @property
    def form(self) -> Literal["ball", "disc", "cylinder", "box", "convex"]:
        """A point is a ball of no radius."""
        if self.axis is not None:
            return "disc" if self.width is None else "cylinder"
        return "box" if self.size is not None else "ball" if self.cloud is None else "convex"

    @property
    def resists(self) -> bool:
        """Whether it resists turning with a torque, in some run. A wheel's resistance to rolling is a drag."""
        return bool(np.any(self.spinning_resistance + self.rolling_resistance * (not self.wheel) > 0))

    @property
    def cloud(self) -> tuple[Vector, ...] | None:
        """The points that a convex shape lies around, measured from `at` before it is turned by `attitude`."""
        return self.points if self.mesh is None else corners_in_body_axes(self.mesh, metres(self.unit or "m"))

    @property
    def treads(self) -> bool:
        """Whether it spins or has a tyre."""
        return self.spin_inertia is not None or self.tyre is not None

    def _check(self) -> None:
        if self.stiffness is None and self.restitution is None:
            raise Problem("has no contact law. Give stiffness and damping for a spring, or restitution to be rigid.")
        check_wheel(self)
        if self.width is not None and self.axis is None:
            raise Problem("is missing. A cylinder with a width needs one, such as [0, 1, 0].", "axis")
        if self.wheel and self.form != "ball":
            remedy = "Remove it: a shape rolls by itself on a hinge."
            raise Problem(f"is for a point or a ball, and this is a {self.form}. {remedy}", "wheel")
        if self.points is not None:
            check_points(self, self.points, "shape")
        check_unit(self.mesh, self.unit)
        if self.mesh is not None and is_flat(self.mesh.vertices):
            raise Problem("is flat, so the convex shape around it has no volume. Give it a thickness.", "mesh")

    def _rules(self) -> Iterator[Rule]:
        if self.spin_inertia is not None:
            yield Rule("spin_inertia", self.radius <= 0, "needs a wheel with a size. Give the contact a radius.")
        if self.axis is not None:
            yield has_direction("axis", self.axis)
            yield Rule("radius", self.radius <= 0, f"is missing. A {self.form} needs one.")
        if self.form not in ("box", "convex"):
            turned = sum(map(abs, self.attitude)) > 0
            yield Rule("attitude", turned, f"has no meaning for a {self.form}. Remove it.")
        unrolled = (self.rolling_resistance > 0) & (self.radius <= 0) & (not self.wheel)
        yield Rule("rolling_resistance", unrolled, "needs a radius to roll on. Give one, or remove it.")


class Contacts(Element):
    key, section, noun, total = "contacts", Contact, "wheel", "contact"
    actions: ClassVar = {"drive": Drive, "brake": Brake}

    def takers(self, holder: Any) -> Mapping[str, Contact]:
        return {name: contact for name, contact in holder.contacts.items() if contact.wheel}

    def is_on(self, holder: Any) -> bool:
        return True  # Its hull and its surfaces are touched too.

    def pack(self, site: Site) -> None:
        for record, contact, _ in site.add_parts(site.owner, "contacts"):
            record.set(rigid=contact.stiffness is None, wheel=contact.wheel, friction=or_else(contact.friction, FAR))
            record.set(radius=contact.radius, round=np.any(contact.radius > 0), damping=contact.damping)
            record.set(stiffness=or_else(contact.stiffness, 1.0), restitution=or_else(contact.restitution, FAR))
            if contact.resists:
                arm = contact.rolling_resistance * contact.radius * (not contact.wheel)
                record.set(resists=True, rolling_arm=arm, spinning=contact.spinning_resistance)
            site.listed.append(record.set(drag=contact.rolling_resistance * contact.wheel))

    def forces(self, site: Site, body: str) -> Iterator[tuple[Record, str, float]]:
        if site.parts or site.body.surfaces or site.owner.records("hulls"):
            yield site.owner, "contact_force", 1.0

    def part_columns(self, part: Part) -> Iterator[Column]:
        yield Column("normal", "N", (part.record.word("load"),))
        yield Column("gap", "m", (part.record.word("gap"),), finite)
        yield Column("tangential", "N", part.record.words("traction"), size)
        if part.keys.wheel:
            yield Column("rolling", "N", (part.record.word("rolling"),))

    def arrows(self, scenario: Any, name: str) -> Iterator[Arrow]:
        """A wheel's force is drawn at its tread."""
        for arrow in super().arrows(scenario, name):
            contact = scenario.bodies[name].contacts[arrow.label]
            x, y, z = contact.at
            yield arrow._replace(at=(x, y, z + contact.radius)) if contact.treads else arrow

    def derive(self, laws: object) -> None:
        pass


ELEMENT = Contacts()
