"""A body's aerodynamics: drag, rate damping and lifting surfaces."""

import contextlib
import math
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, ClassVar

from roadster.scenario.problems import Problem
from roadster.scenario.quantities import ZERO, Coefficient, Direction, Point, Quantity, Vector, vector
from roadster.scenario.section import Frozen, Named, Rule, Section
from roadster.scenario.tabulated import OptionalPolar, as_polar
from roadster.scenario.world import has_direction


class Wing(Section):
    """A lifting surface whose chord is body x. Its coefficients come from a `polar`, or from a slope with stall."""

    at: Point
    area: Annotated[float, Quantity("m^2", above=0)]
    normal: Direction = (0.0, 0.0, -1.0)
    incidence: Annotated[float, Quantity("rad", least=-math.pi / 2, most=math.pi / 2)] = 0.0
    polar: OptionalPolar = None
    lift_slope: Annotated[float, Quantity("1/rad", least=0)] = math.tau
    stall: Annotated[float, Quantity("rad", above=0, most=math.pi / 2)] = math.radians(15)
    zero_lift_drag: Coefficient = 0.01
    induced_drag: Coefficient = 0.05
    control_effect: Annotated[float, Quantity()] = 0.5
    max_deflection: Annotated[float | None, Quantity("rad", least=0, most=math.pi)] = None

    alternatives: ClassVar = ((("polar",), ("lift_slope", "stall", "zero_lift_drag", "induced_drag")),)

    @classmethod
    def alternatives_in(cls, table: Mapping[str, Any]) -> tuple[tuple[tuple[str, ...], ...], ...]:
        """A polar that gives only lift leaves the keys of drag in use."""
        with contextlib.suppress(Problem):  # the field itself reports a faulty polar
            if as_polar(table.get("polar")).drag:
                return super().alternatives_in(table)
        return ((("polar",), ("lift_slope", "stall")),)

    def _rules(self) -> Iterator[Rule]:
        yield has_direction("normal", self.normal)
        x, y, z = self.normal
        along_chord = y * y + z * z < 1e-12 * x * x
        yield Rule(
            "normal", along_chord, "lies along the chord (body x). Give the direction of lift, such as [0, 0, -1]."
        )


class Aero(Section):
    """Drag at the centre of mass, damping of the body rates, and wings."""

    linear_drag: Annotated[float, Quantity("N*s/m", least=0)] = 0.0
    drag_area: Annotated[float | Vector, Quantity("m^2", shapes=((), (3,)), least=0)] = 0.0
    rate_damping: Annotated[Vector, vector("m^4", least=0)] = ZERO
    wings: Named[Wing] = Frozen()
