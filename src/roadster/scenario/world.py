"""Gravity, the air, and the surfaces that bodies meet."""

import math
from collections.abc import Iterator, Mapping
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, StrictBool, StrictStr

from roadster.scenario.problems import Problem, suggestion
from roadster.scenario.quantities import (
    ZERO,
    Angles,
    Coefficient,
    Direction,
    Length,
    Point,
    Quantity,
    Restitution,
    Size,
    Vector,
    Velocity,
)
from roadster.scenario.section import Frozen, Named, Rule, Section
from roadster.scenario.tabulated import OptionalSounding
from roadster.scenario.timing import Window


class Gust(Window):
    """A velocity added to the wind for a time."""

    velocity: Velocity


class World(Section):
    """Gravity along -z, and the air. An `air_density` of "standard" is the 1976 atmosphere.

    `atmosphere` is a table of the air against altitude, which is z plus `elevation`. Its wind adds to `wind`.
    """

    gravity: Annotated[float, Quantity("m/s^2", least=0)] = 9.81
    air_density: Annotated[float | Literal["standard"], Quantity("kg/m^3", least=0, word="standard")] = 1.225
    wind: Velocity = ZERO
    gusts: Named[Gust] = Frozen()
    atmosphere: OptionalSounding = None
    elevation: Annotated[float, Quantity("m")] = 0.0

    def steady_wind(self, z: float) -> Vector:
        """At a height, without the gusts."""
        if (table := self.atmosphere) is None:
            return self.wind
        x, y = (
            np.interp(z + self.elevation, table.altitude, own) if own else 0 for own in (table.wind_x, table.wind_y)
        )
        return self.wind[0] + float(x), self.wind[1] + float(y), self.wind[2]

    def _check(self) -> None:
        if self.atmosphere and self.atmosphere.density and "air_density" in self.model_fields_set:
            raise Problem("is also given by the atmosphere's table. Remove one of them.", "air_density")


def has_direction(key: str, direction: Vector) -> Rule:
    square = sum(entry * entry for entry in direction)
    return Rule(key, (square < 1e-200) | (square > 1e200), "has no usable length. Give a direction such as [0, 0, 1].")


class BaseSurface(Section):
    friction: Coefficient = 0.9
    restitution: Restitution = None
    joins: StrictStr | None = None


class Plane(BaseSurface):
    """An endless plane through `point`, solid behind `normal` (of any length)."""

    shape: Literal["plane"] = "plane"
    point: Point = ZERO
    normal: Direction = (0.0, 0.0, 1.0)

    def _rules(self) -> Iterator[Rule]:
        yield has_direction("normal", self.normal)


class Box(BaseSurface):
    """A solid box. Clearance is measured to those marked `obstacle`."""

    shape: Literal["box"] = "box"
    center: Point = ZERO
    size: Size
    attitude: Angles = ZERO
    obstacle: StrictBool = False


class Cavity(BaseSurface):
    """The inside of a box."""

    shape: Literal["cavity"] = "cavity"
    center: Point = ZERO
    size: Size
    attitude: Angles = ZERO


class Arc(BaseSurface):
    """The inside of a circular ramp that rises along +x from `entry`, about which `attitude` turns it."""

    shape: Literal["arc"] = "arc"
    entry: Point = ZERO
    radius: Length
    end_angle: Annotated[float, Quantity("rad", above=0, most=math.tau)]
    width: Length
    thickness: Length
    attitude: Angles = ZERO


Surface = Annotated[Plane | Box | Cavity | Arc, Field(discriminator="shape")]
SHAPES: dict[str, type[BaseSurface]] = {"plane": Plane, "box": Box, "cavity": Cavity, "arc": Arc}


def check_joins(surfaces: Mapping[str, BaseSurface]) -> None:
    for name, surface in surfaces.items():
        if surface.joins is not None and (surface.joins == name or surface.joins not in surfaces):
            hint = suggestion(surface.joins, (other for other in surfaces if other != name))
            raise Problem(f"is not another surface of the same table. {hint}", "surfaces", name, "joins")
