"""Bounded minimisation of a cost that is cheapest to evaluate for many points at once.

Differential evolution finds the basin, and sequential quadratic programming then follows the constraints to its
bottom, with each gradient taken from one batch of central differences. Both work in the unit cube. A point that
meets its constraints beats any that does not; the rest are ranked by how far they fall short.
"""

import contextlib
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from roadster.orientation import Floats

_INFEASIBLE = 1e100  # ranks above any cost
_DIFFERENCE = 2e-4  # of a range: far above a solver's noise, and far below the width of a useful feature
_INSIDE = 1e-4  # SLSQP ends on either side of a constraint, so it aims this far within
_RETURN_STEPS = 6
_PATIENCE = 12  # generations
_POLISH_PATIENCE = 6  # batches, while the constraints are unmet
_GAIN = 0.03  # the least relative fall in the cost that counts as progress
_CLOSING = 0.1  # the same for a shortfall, which must go all the way to zero
_WIDE = 0.25  # a shortfall: one constraint missed by a quarter of its scale


class Scores(NamedTuple):
    """For each of n points a cost, and optionally an (n, m) array of constraints that hold where it is not negative."""

    cost: Floats
    slack: Floats | None = None


Cost = Callable[[Floats], Floats | Scores]
"""Takes an (n, d) array of points within the bounds. NaN marks a point that cannot be evaluated."""


@dataclass(frozen=True)
class Found:
    point: Floats
    cost: float
    shortfall: float
    """Zero where every constraint holds."""

    @property
    def feasible(self) -> bool:
        return self.shortfall == 0

    @property
    def misses_widely(self) -> bool:
        return self.shortfall > _WIDE

    @property
    def rank(self) -> tuple[float, float]:
        return self.shortfall, self.cost

    def improves_on(self, earlier: "Found") -> bool:
        """Whether it is better by enough to count as progress."""
        if not earlier.feasible:
            return self.shortfall < (1 - _CLOSING) * earlier.shortfall
        return self.cost < earlier.cost - _GAIN * abs(earlier.cost)


def has_stalled(history: Sequence[Found], patience: int) -> bool:
    """Whether the best so far has made no progress in so many rounds."""
    return len(history) > patience and not history[-1].improves_on(history[-1 - patience])


def shortfall(slack: Floats) -> Floats:
    """The summed violations, each compressed so that no one of them hides the others."""
    return np.asarray(np.arcsinh(np.maximum(0.0, -slack)).sum(axis=-1))


class Landscape:
    """A cost over a box, which remembers the best point that it has been asked about."""

    def __init__(self, cost: Cost, lower: ArrayLike, upper: ArrayLike) -> None:
        self._cost = cost
        self.lower, self.upper = np.asarray(lower, dtype=float), np.asarray(upper, dtype=float)
        self.best = Found((self.lower + self.upper) / 2, np.inf, np.inf)

    def to_cube(self, points: ArrayLike) -> Floats:
        return np.asarray(np.clip((np.asarray(points) - self.lower) / (self.upper - self.lower), 0.0, 1.0))

    def __call__(self, cube: Floats) -> tuple[Floats, Floats]:
        points = np.clip(self.lower + cube * (self.upper - self.lower), self.lower, self.upper)
        answer = self._cost(points)
        cost, slack = answer if isinstance(answer, Scores) else (answer, None)
        slack = np.zeros((len(points), 0)) if slack is None else np.nan_to_num(slack, nan=-1e30)
        cost = np.clip(np.nan_to_num(cost, nan=np.inf), -_INFEASIBLE / 2, _INFEASIBLE / 2)
        missing = shortfall(slack)
        first = np.lexsort((cost, missing))[0]
        found = Found(points[first], float(cost[first]), float(missing[first]))
        self.best = min(self.best, found, key=lambda candidate: candidate.rank)
        return cost, slack


def population_size(dimensions: int) -> int:
    """Ten to a dimension, in whole sets of the engine's 32 lanes."""
    return 32 * min(8, -(-10 * dimensions // 32))


def evolve(
    landscape: Landscape,
    random: np.random.Generator,
    start: ArrayLike | None = None,
    generations: int = 100,
    size: int | None = None,
    reach: float = 1.0,
    stop: Callable[[], bool] = lambda: False,
) -> Found:
    """Evolve a population until it stalls. It holds `start`, and begins within `reach` of it, as a share of the box."""
    from scipy.optimize import differential_evolution

    dimensions = len(landscape.lower)
    size = size or population_size(dimensions)
    centre = np.full(dimensions, 0.5) if start is None else landscape.to_cube(start)
    low, high = np.maximum(centre - reach, 0.0), np.minimum(centre + reach, 1.0)
    strata = random.permuted(np.tile(np.arange(size), (dimensions, 1)), axis=1).T  # a Latin hypercube
    population = low + (high - low) * (strata + random.random(strata.shape)) / size
    if start is not None:
        population[0] = centre
    history: list[Found] = []

    def merit(columns: Floats) -> Floats:
        cost, slack = landscape(columns.T)
        missing = shortfall(slack)
        return np.where(missing > 0, _INFEASIBLE * (1 + missing), cost)

    def finished(intermediate_result: Any) -> bool:
        history.append(landscape.best)
        return stop() or has_stalled(history, _PATIENCE)

    differential_evolution(
        merit,
        [(0.0, 1.0)] * dimensions,
        strategy="randtobest1bin",
        maxiter=generations,
        init=population,
        mutation=(0.4, 0.9),
        recombination=0.9,
        tol=0,
        atol=-1,  # a level population is not a converged one
        seed=random,
        callback=finished,
        polish=False,
        updating="deferred",
        vectorized=True,
    )
    return landscape.best


def polish(landscape: Landscape, start: ArrayLike, iterations: int = 40) -> Found:
    """Descend from a point. Returns the best point seen, so a jump in the cost can waste the effort but do no harm."""
    origin = landscape.to_cube(start)
    local = _Differences(landscape, budget=3 * iterations)
    # SLSQP's first step is the gradient itself, so scale the cost to make that a small part of the box.
    weight = 1 / (20 * float(np.linalg.norm(local.slopes(origin)[0])) or 1.0)
    reached = _descend(local, origin, weight, iterations)
    if (local.values(reached)[1] < 0).any() and not (local.hopeless and landscape.best.misses_widely):
        # It travels outside curved constraints. With no cost to chase, it takes the shortest way back in.
        _descend(_Differences(landscape, budget=2 * _RETURN_STEPS), reached, 0.0, _RETURN_STEPS)
    return landscape.best


def _descend(local: "_Differences", origin: Floats, weight: float, iterations: int) -> Floats:
    """The last point that SLSQP accepts."""
    from scipy.optimize import minimize

    path, constrained = [origin], len(local.values(origin)[1]) > 0
    constraint = {"type": "ineq", "fun": lambda x: local.values(x)[1] - _INSIDE, "jac": lambda x: local.slopes(x)[1]}

    def gradient(point: Floats) -> Floats:
        slopes = weight * local.slopes(point)[0]
        path.append(point.copy())
        return slopes

    with warnings.catch_warnings(), contextlib.suppress(_Spent):
        warnings.filterwarnings("ignore", "Values in x were outside bounds")
        minimize(
            lambda x: weight * local.values(x)[0],
            origin,
            jac=gradient,
            method="SLSQP",
            bounds=[(0.0, 1.0)] * len(origin),
            constraints=[constraint] if constrained else [],
            options={"maxiter": iterations, "ftol": 1e-7 if constrained else 1e-14},
        )
    return path[-1]


class _Spent(Exception):
    """The polish has used its batches, has lost its way, or comes no nearer to its constraints."""


class _Differences:
    """Values and gradients at one point at a time. A batch costs little more than a point, so both come at once."""

    def __init__(self, landscape: Landscape, budget: int) -> None:
        self._landscape, self._budget = landscape, budget
        self._known: dict[bytes, tuple[float, Floats, Floats, Floats]] = {}
        self._history: list[Found] = []

    @property
    def hopeless(self) -> bool:
        return not self._landscape.best.feasible and has_stalled(self._history, _POLISH_PATIENCE)

    def values(self, point: Floats) -> tuple[float, Floats]:
        return self._at(point)[:2]

    def slopes(self, point: Floats) -> tuple[Floats, Floats]:
        return self._at(point)[2:]

    def _at(self, point: Floats) -> tuple[float, Floats, Floats, Floats]:
        key, count = point.tobytes(), len(point)
        if key not in self._known:
            if self.hopeless or len(self._known) >= self._budget or not np.isfinite(point).all():
                raise _Spent
            steps = _DIFFERENCE * np.eye(count)
            cube = np.clip(np.vstack([point, point + steps, point - steps]), 0.0, 1.0)
            values = np.column_stack(self._landscape(cube))
            self._history.append(self._landscape.best)
            above, below = slice(1, count + 1), slice(count + 1, None)
            slopes = np.ascontiguousarray((values[above] - values[below]).T / np.diag(cube[above] - cube[below]))
            self._known[key] = float(values[0, 0]), values[0, 1:], slopes[0], slopes[1:]
        return self._known[key]
