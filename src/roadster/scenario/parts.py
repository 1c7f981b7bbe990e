"""The parts of a body. Every `at` is in the body's frame, measured from the centre of its `size` box."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import StrictBool

from roadster.errors import InputError
from roadster.scenario import limits
from roadster.scenario.problems import Problem, shown
from roadster.scenario.quantities import Coefficient, Point, Quantity, Restitution, Stiffness, Vector
from roadster.scenario.section import Section, awaits_parameters

Frame = Literal["body", "world"]

# A hull thinner than this share of its length is flat for the purposes of collision.
_THINNEST_HULL = 1e-6


class PointMass(Section):
    """One of the masses that make up a body."""

    mass: Annotated[float, Quantity("kg", above=0)]
    at: Point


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


class Thruster(Section):
    """A nozzle. Its commands add up, are cut to `limit`, and are then multiplied by `gain`."""

    at: Point
    limit: Annotated[float | None, Quantity("N", least=0)] = None
    gain: Coefficient = 1.0


class Fan(Section):
    """A suction skirt, sealed while its gap is at most `max_gap` and body-down is within `facing` of the pull."""

    at: Point
    max_gap: Annotated[float, Quantity("m", least=0)]
    facing: Annotated[float, Quantity("rad", least=0, most=math.pi)]


class Hull(Section):
    """The convex shell around `points`. Stiffness and damping of None follow from the body's mass."""

    points: Annotated[tuple[Vector, ...], Quantity("m", shapes=((None, 3),))]
    stiffness: Stiffness = None
    damping: Annotated[float | None, Quantity("N*s/m", least=0)] = None
    friction: Coefficient = 0.5
    fragile: StrictBool = True

    def _check(self) -> None:
        if not 4 <= len(self.points) <= limits.HULL_POINTS:
            raise Problem(f"has {len(self.points)} points. Give from 4 to {limits.HULL_POINTS}.", "points")
        if awaits_parameters(self):
            return
        points = np.array(self.points)
        points /= np.abs(points).max() or 1.0
        extents = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
        if extents[2] <= _THINNEST_HULL * extents[0]:
            raise Problem("lie in one plane. Add a point off it, so that the hull has a volume.", "points")


@dataclass(frozen=True)
class CustomForce:
    """A Python function of time and state that returns a force and a moment, both in `frame`."""

    function: Callable[..., Any]
    frame: Frame = "world"

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise InputError(f"CustomForce: function = {shown(self.function)} cannot be called. Pass a function.")
        if self.frame not in ("body", "world"):
            raise InputError(f'CustomForce: frame = {shown(self.frame)} is not a frame. Use "world" or "body".')


def as_custom_force(value: Any) -> CustomForce:
    if isinstance(value, CustomForce):
        return value
    if not callable(value):
        raise Problem("is not a function. A file never runs code: add forces from Python, or use a force command.")
    return CustomForce(value)
