"""A body's masses and its hull. Every `at` is in the body's frame, measured from the centre of its `size` box."""

from typing import Annotated, Literal

import numpy as np
from pydantic import StrictBool

from roadster.scenario import limits
from roadster.scenario.problems import Problem
from roadster.scenario.quantities import Coefficient, Point, Quantity, Stiffness, Vector
from roadster.scenario.section import Section, awaits_parameters

Frame = Literal["body", "world"]

# A hull thinner than this share of its length is flat for the purposes of collision.
_THINNEST_HULL = 1e-6


class PointMass(Section):
    """One of the masses that make up a body."""

    mass: Annotated[float, Quantity("kg", above=0)]
    at: Point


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
