"""Gravity, the air, and the surfaces that bodies meet."""

import math
from collections.abc import Iterator, Mapping
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, StrictBool, StrictStr

from roadster.scenario.meshes.fields import HeightGrid, MeshFile, MeshUnit, check_unit, metres
from roadster.scenario.meshes.triangles import Triangles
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


class Mesh(BaseSurface):
    """The triangles of a `file` whose numbers are in `unit`, enlarged by `scale`, with its origin at `center`."""

    shape: Literal["mesh"] = "mesh"
    file: MeshFile
    unit: MeshUnit = None
    scale: Annotated[float | Vector, Quantity(shapes=((), (3,)), above=0)] = 1.0
    center: Point = ZERO
    attitude: Angles = ZERO

    @property
    def triangles(self) -> Triangles:
        """In the surface's own axes: x, y to the left, and z up."""
        return self.file

    @property
    def scaling(self) -> Vector:
        """What turns the vertices into metres, along each axis."""
        x, y, z = self.scale if isinstance(self.scale, tuple) else (self.scale,) * 3
        unit = metres(self.unit or "m")
        return x * unit, y * unit, z * unit

    def _check(self) -> None:
        check_unit(self.file, self.unit)


class Terrain(BaseSurface):
    """A map of `heights` above `center`, over `size` in x and y. `height_scale` is the height of a 1, or of white."""

    shape: Literal["terrain"] = "terrain"
    heights: HeightGrid
    size: Annotated[tuple[float, float], Quantity("m", shapes=((2,),), above=0)]
    height_scale: Annotated[float | None, Quantity("m", above=0)] = None
    center: Point = ZERO
    attitude: Angles = ZERO

    @property
    def triangles(self) -> Triangles:
        """In the surface's own axes: x, y to the left, and z up."""
        return self.heights.triangles

    @property
    def scaling(self) -> Vector:
        """What turns the vertices into metres, along each axis."""
        return *self.size, 1.0 if self.height_scale is None else self.height_scale

    def _check(self) -> None:
        if self.heights.shades and self.height_scale is None:
            raise Problem('is missing. Say how far white lies above black, as in height_scale = "5 m".', "height_scale")


Surface = Annotated[Plane | Box | Cavity | Arc | Mesh | Terrain, Field(discriminator="shape")]
SHAPES: dict[str, type[BaseSurface]] = {
    "plane": Plane,
    "box": Box,
    "cavity": Cavity,
    "arc": Arc,
    "mesh": Mesh,
    "terrain": Terrain,
}


def is_obstacle(surface: object) -> bool:
    return isinstance(surface, Box) and surface.obstacle


def check_joins(surfaces: Mapping[str, BaseSurface]) -> None:
    for name, surface in surfaces.items():
        if surface.joins is not None and (surface.joins == name or surface.joins not in surfaces):
            hint = suggestion(surface.joins, (other for other in surfaces if other != name))
            raise Problem(f"is not another surface of the same table. {hint}", "surfaces", name, "joins")
