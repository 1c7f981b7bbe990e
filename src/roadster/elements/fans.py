"""Suction fans."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, ClassVar

import numpy as np

from roadster.elements.column import Column, finite, size
from roadster.elements.element import Element, Part, Site
from roadster.scenario.quantities import Point, Quantity
from roadster.scenario.section import Section

if TYPE_CHECKING:
    from roadster.analysis.derive.loads import Laws

Suction = Annotated[float | None, Quantity("N", least=0)]


class Fan(Section):
    """A suction skirt, sealed while its gap is at most `max_gap` and body-down is within `facing` of the pull."""

    at: Point
    max_gap: Annotated[float, Quantity("m", least=0)]
    facing: Annotated[float, Quantity("rad", least=0, most=math.pi)]


class Fans(Element):
    key, section, noun, total = "fans", Fan, "fan", "suction"
    actions: ClassVar = {"suction": Suction}

    def pack(self, site: Site) -> None:
        for record, fan, _ in site.add_parts():
            record.set(max_gap=fan.max_gap, facing_cosine=np.cos(fan.facing)).start(nearest=-1.0, sealed=0)
            site.guards += record["reach_guard"], record["facing_guard"]

    def part_columns(self, part: Part) -> Iterator[Column]:
        yield Column("gap", "m", (part.record.word("gap"),), finite)
        yield Column("commanded", "N", (part.record.word("commanded"),))
        yield Column("suction", "N", part.record.words("force"), size)

    def derive(self, laws: "Laws") -> None:
        import sympy as sp

        sheet, mover = laws.sheet, laws.mover
        for name, suction in laws.commanded("suction", "S").items():
            fan, owner = mover.body.fans[name], (*mover.owner, name)
            reach, facing = sheet.parameter("h", owner, fan.max_gap), sheet.parameter("gamma", owner, fan.facing)
            for number, (gap, height, nearest) in enumerate(laws.faces(name, fan.at), 1):
                sealed = sp.And(nearest, height <= reach, -mover.R_WB[:, 2].dot(gap.normal) >= sp.cos(facing))
                laws.push_across(gap, height, -sheet.define("loads", f"S_{number}", owner, laws.when(sealed, suction)))


ELEMENT = Fans()
