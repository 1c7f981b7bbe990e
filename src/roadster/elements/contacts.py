"""Contacts. Their forces belong to the engine's pairs, and so their equations to `analysis.derive.contacts`."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import StrictBool

from roadster.elements.column import Column, finite, size
from roadster.elements.element import Element, Part, Site
from roadster.engine.codes import FAR
from roadster.packing.arena import Record
from roadster.packing.vectors import or_else
from roadster.scenario.problems import Problem
from roadster.scenario.quantities import Point, Quantity, Restitution, Stiffness
from roadster.scenario.section import Section

Drive = Annotated[float | None, Quantity("N")]
Brake = Annotated[float | None, Quantity("N", least=0)]


class Contact(Section):
    """A point or ball that meets surfaces: a spring support (`stiffness`, `damping`), or rigid (`restitution`)."""

    at: Point
    radius: Annotated[float, Quantity("m", least=0)] = 0.0
    stiffness: Stiffness = None
    damping: Annotated[float, Quantity("N*s/m", least=0)] = 0.0
    restitution: Restitution = None
    wheel: StrictBool = False
    friction: Annotated[float | None, Quantity(least=0)] = None

    alternatives: ClassVar = ((("stiffness", "damping"), ("restitution",)),)

    def _check(self) -> None:
        if self.stiffness is None and self.restitution is None:
            raise Problem("has no contact law. Give stiffness and damping for a spring, or restitution to be rigid.")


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
            site.listed.append(record)

    def forces(self, site: Site, body: str) -> Iterator[tuple[Record, str, float]]:
        if site.parts or site.body.surfaces or site.owner.records("hulls"):
            yield site.owner, "contact_force", 1.0

    def part_columns(self, part: Part) -> Iterator[Column]:
        yield Column("normal", "N", (part.record.word("load"),))
        yield Column("gap", "m", (part.record.word("gap"),), finite)
        yield Column("tangential", "N", part.record.words("traction"), size)
        if part.keys.wheel:
            yield Column("rolling", "N", (part.record.word("rolling"),))

    def derive(self, laws: object) -> None:
        pass


ELEMENT = Contacts()
