"""How far the fitted values might be from those that endless recordings of the same kind would give.

The cost is a mean over **samples**: whole recordings, or stretches of them where they are few. Around the answer, a
quadratic is fitted to each sample's cost over a cloud of trial points. The scatter of the samples' slopes says how the
mean slope would vary between sets of recordings, and each such slope puts the minimum somewhere else. The cloud is
resized until it covers those minima, since the roughness of a cost with impacts would mislead a smaller one.
Everything here is in the unit cube of the ranges.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from roadster.engine.jit.layout import LANES
from roadster.orientation import Floats

CONFIDENCE = 0.95
ENOUGH_RECORDINGS = 6  # for each to be one sample
STRETCHES = 16  # in all, of fewer recordings
MOST_ROUNDS = 6

_FIRST_WIDTH, _LEAST_WIDTH = 0.03, 1e-5
_WIDER = 2.5  # the cloud, than the minima; in a narrower one, noise passes for curvature
_MOST_CHANGE = 5.0  # of the cloud's width in one round
_SETTLED = 1.6  # a change that ends the rounds
_NEAR = 2.0  # times the cloud's width: earlier points within it are used again
_DRAWS = 400
_ALIKE = 3e-3  # Effects on the motion that cancel to within this share of themselves cannot be told apart.


def intervals(costs: Callable[[Floats], Floats], best: Floats, random: np.random.Generator) -> Floats:
    """A row of lower and upper ends for each parameter. `costs` gives a row of the samples' costs for each point."""
    count = len(best)
    size = LANES * -(-max(24, (count + 1) * (count + 2)) // LANES)  # twice the terms of a quadratic
    shape, points, values = _FIRST_WIDTH * np.eye(count), best[None], costs(best[None])
    minima = np.array([[0.0], [1.0]]) * np.ones(count)
    for _ in range(MOST_ROUNDS):
        half = random.normal(size=(size // 2, count)) @ shape.T
        cloud = 1 - abs(1 - abs(best + np.vstack([half, -half])) % 2)  # folded back at the ends of the ranges
        points, values = np.vstack([points, cloud]), np.vstack([values, costs(cloud)])
        places = np.linalg.solve(shape, (points - best).T).T
        used = (np.mean(places**2, axis=1) < _NEAR**2) | (np.arange(len(points)) >= len(points) - size)
        used &= np.isfinite(values).all(axis=1)
        if used.sum() <= (count + 1) * (count + 2) // 2 + 1:  # Too many of them are impossible.
            shape = shape / 2
            continue
        minima = _minima(*_quadratic(places[used], values[used]), best, shape, random)
        moves = np.linalg.solve(shape, (minima - best).T)
        squares, axes = np.linalg.eigh(moves @ moves.T / len(minima))
        changes = np.clip(_WIDER * np.sqrt(abs(squares)), 1 / _MOST_CHANGE, _MOST_CHANGE)
        axes, widths, _ = np.linalg.svd(shape @ axes * changes)
        earlier, shape = shape, axes * np.clip(widths, _LEAST_WIDTH, 0.5)
        if abs(np.log(np.linalg.svd(np.linalg.solve(earlier, shape), compute_uv=False))).max() < np.log(_SETTLED):
            break
    # The search's answer is only near the smooth minimum, and may have strayed from it to either side.
    reach = np.quantile(abs(minima - minima.mean(axis=0)), CONFIDENCE, axis=0) + abs(minima.mean(axis=0) - best)
    return np.asarray(np.column_stack([best - reach, best + reach]).clip(0.0, 1.0))


def _quadratic(places: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Each sample's slopes, and the mean of their matrices of second derivatives."""
    count = places.shape[1]
    rows, columns = np.triu_indices(count)
    terms = np.column_stack([np.ones(len(places)), places, places[:, rows] * places[:, columns]])
    fitted, curvature = np.linalg.lstsq(terms, values)[0], np.zeros((count, count))
    curvature[rows, columns] = fitted[1 + count :].mean(axis=1)
    return fitted[1 : 1 + count].T, curvature + curvature.T


def _minima(slopes: Floats, curvature: Floats, best: Floats, shape: Floats, random: np.random.Generator) -> Floats:
    """Where the quadratic is least within the ranges, for mean slopes drawn from Student's distribution."""
    from scipy.optimize import lsq_linear

    count, mean = len(slopes), slopes.mean(axis=0)
    errors = random.normal(size=(_DRAWS, count)) @ (slopes - mean) / np.sqrt(count * (count - 1))
    drawn = mean + errors / np.sqrt(random.chisquare(count - 1, (_DRAWS, 1)) / (count - 1))
    bends, axes = np.linalg.eigh(curvature)
    # Where the cost is flat or bends down, the minimum is put well outside the cloud.
    least = np.sqrt(np.mean((drawn @ axes) ** 2, axis=0)) / _MOST_CHANGE
    roots = np.sqrt(np.maximum(bends, np.maximum(least, 1e-12 * abs(bends).max() + 1e-300)))
    matrix, targets = (axes * roots).T @ np.linalg.inv(shape), -(drawn @ axes) / roots
    minima: Floats = best + np.linalg.solve(matrix, targets.T).T
    scale = abs(matrix).max()
    for row in np.flatnonzero(((minima < 0) | (minima > 1)).any(axis=1)):
        minima[row] = best + lsq_linear(matrix / scale, targets[row] / scale, (-best, 1 - best), "bvls").x
    return minima


def entangled(products: Floats) -> NDArray[np.bool_]:
    """The parameters whose effect on the motion others can undo, from the inner products of those effects."""
    sizes = np.sqrt(np.diag(products))
    shares, axes = np.linalg.eigh(products / np.outer(sizes, sizes))
    return np.asarray(np.linalg.norm(axes[:, shares < _ALIKE**2], axis=1) > 0.1)
