"""Parachutes."""

from collections.abc import Iterator
from typing import Annotated, ClassVar

from roadster.elements.column import Column, size
from roadster.elements.element import Element, Part, Site
from roadster.scenario.quantities import Point, Quantity
from roadster.scenario.section import Section

Deploy = Annotated[float | None, Quantity(least=0, most=1)]


class Parachute(Section):
    """A canopy tied on at `at`. A `deploy` command opens that share of its `drag_area`, which is CD times its area."""

    at: Point
    drag_area: Annotated[float, Quantity("m^2", least=0)]


class Parachutes(Element):
    key, section, noun, total = "parachutes", Parachute, "parachute", "aero"
    actions: ClassVar = {"deploy": Deploy}

    def pack(self, site: Site) -> None:
        for record, parachute, _ in site.add_parts():
            record.set(drag_area=parachute.drag_area)

    def part_columns(self, part: Part) -> Iterator[Column]:
        yield Column("deployed", "", (part.record.word("deployed"),))
        yield Column("drag", "N", part.record.words("force"), size)


ELEMENT = Parachutes()
