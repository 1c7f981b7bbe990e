"""A body's masses and its hull. Every `at` is in the body's frame, measured from the centre of its `size` box."""

from typing import Annotated, Literal

import numpy as np
from pydantic import StrictBool

from roadster.scenario import limits
from roadster.scenario.meshes.convex import is_flat
from roadster.scenario.problems import Problem
from roadster.scenario.quantities import Coefficient, Point, Quantity, Stiffness, Vector
from roadster.scenario.section import Section, awaits_parameters

Frame = Literal["body", "world"]

POINTS = Quantity("m", shapes=((None, 3),))


class PointMass(Section):
    """One of the masses that make up a body."""

    mass: Annotated[float, Quantity("kg", above=0)]
    at: Point


class Crush(Section):
    """A contact or hull gives way for good when its whole load reaches `force`, until it has lost `depth`."""

    force: Annotated[float, Quantity("N", above=0)]
    depth: Annotated[float, Quantity("m", above=0)]


class Hull(Section):
    """The convex shell around `points`. Stiffness and damping of None follow from the body's mass."""

    points: Annotated[tuple[Vector, ...], POINTS]
    stiffness: Stiffness = None
    damping: Annotated[float | None, Quantity("N*s/m", least=0)] = None
    friction: Coefficient = 0.5
    fragile: StrictBool = True
    crush: Crush | None = None

    def _check(self) -> None:
        check_points(self, self.points, "hull")


def check_points(table: Section, points: tuple[Vector, ...], noun: str) -> None:
    if not 4 <= len(points) <= limits.HULL_POINTS:
        raise Problem(f"has {len(points)} points. Give from 4 to {limits.HULL_POINTS}.", "points")
    if awaits_parameters(table):
        return
    if is_flat(np.array(points)):
        raise Problem(f"lie in one plane. Add a point off it, so that the {noun} has a volume.", "points")
