"""The closed form of a level body that falls on spring supports and bounces.

With the set of supports that push held fixed, m z'' + C z' + K z = constant: a damped oscillator, or a free fall where
the set is empty. The pieces are joined where a support starts or stops pushing.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from roadster.orientation import Floats

Piece = Callable[[Floats], tuple[Floats, Floats]]

_MOST_PIECES = 200
_SEARCH_POINTS = 4000


@dataclass(frozen=True)
class Heave:
    mass: float
    gravity: float
    stiffness: Floats
    damping: Floats
    reach: Floats  # the height of the centre of mass at which each support touches

    def margins(self, z: Floats, v: Floats) -> Floats:
        """Positive for a support that pushes; a row for each moment."""
        depth = self.reach - z[:, None]
        return np.asarray(np.minimum(depth, depth - self.damping / self.stiffness * v[:, None]))

    def piece(self, pushing: Floats, z0: float, v0: float) -> Piece:
        stiffness, decay = float(self.stiffness @ pushing), float(self.damping @ pushing) / (2 * self.mass)
        if stiffness == 0:
            return lambda t: (z0 + v0 * t - self.gravity * t * t / 2, v0 - self.gravity * t)
        rest = (float((self.stiffness * self.reach) @ pushing) - self.mass * self.gravity) / stiffness
        spread = np.sqrt(complex(decay**2 - stiffness / self.mass)) or 1e-150
        slow, first = spread - decay, z0 - rest

        def state(t: Floats) -> tuple[Floats, Floats]:
            # Written about the slower root, so that one form serves under, at and over critical damping.
            second, growth = v0 - slow * first, np.exp(slow * t)
            offset = growth * (first - second * np.expm1(-2 * spread * t) / (2 * spread))
            return rest + offset.real, (slow * offset + growth * second * np.exp(-2 * spread * t)).real

        return state

    def heights(self, start: float, times: Floats) -> Floats:
        """The height at each time after a release from rest, clear of the floor."""
        heights, pushing = np.empty(len(times)), np.zeros(len(self.reach))
        now, z, v = 0.0, start, 0.0
        for _ in range(_MOST_PIECES):
            state = self.piece(pushing, z, v)
            heights[times >= now] = state(times[times >= now] - now)[0]
            if (lasts := self._next_switch(state, pushing, times[-1] - now)) is None:
                break
            now, (z, v) = now + lasts, (float(value[0]) for value in state(np.array([lasts])))
            pushing = 1.0 * (self.margins(*state(np.array([lasts * (1 + 1e-10)])))[0] > 0)
        return heights

    def _next_switch(self, state: Piece, pushing: Floats, longest: float) -> float | None:
        def holds(t: Floats) -> Floats:
            return np.asarray((self.margins(*state(t)) * (2 * pushing - 1)).min(axis=1))

        # A stiff support's bounce is over long before the first of the even points.
        grid = longest * np.union1d(np.geomspace(1e-9, 1, 400), np.linspace(1e-9, 1, _SEARCH_POINTS))
        values = holds(grid)
        for index in np.flatnonzero((values[:-1] >= 0) & (values[1:] < 0)):
            return float(brentq(lambda t: holds(np.array([t]))[0], grid[index], grid[index + 1], xtol=1e-15))
        return None
