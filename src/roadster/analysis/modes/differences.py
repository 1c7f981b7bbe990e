"""Derivatives by central differences, and the linear algebra of matrices that are known only so well."""

from collections.abc import Callable, Sequence

import numpy as np

from roadster.orientation import Floats

_FIRST_STEP, _RATIO, _STEPS = 2e-3, 8.0, 7
_EXACT = 1e-10  # of its column's largest entry: an error that needs no shorter step
_DISTINCT = (0.05, 1e-3, 1e-6)  # A later row is better than one that adds only this little to those before it.
_NOISY = 1e-5  # under this, an error that grows as the step shrinks is rounding


def slopes(function: Callable[[Floats], Floats], directions: Floats) -> tuple[Floats, Floats]:
    """The derivative at zero along each column of `directions`, and its error. `function` maps rows to rows.

    Richardson's rule removes the error that goes with the step squared. Drag at rest, or a tyre with no slip, leaves
    one that goes with the step itself, and a stiff spring can make a contact slip: then the step goes on shrinking.
    """
    if not directions.size:
        return (np.zeros((function(np.zeros((1, len(directions)))).shape[1], 0)),) * 2

    lengths = np.maximum(np.abs(directions).max(axis=0), 1.0)  # A turn at the top of a chain moves its end a long way.
    directions = directions / lengths

    def central(level: int, chosen: Floats) -> Floats:
        step = _FIRST_STEP / _RATIO**level
        return np.asarray((function(step * chosen.T) - function(-step * chosen.T)).T / (2 * step))

    def refined(coarse: Floats, fine: Floats) -> Floats:
        return fine + (fine - coarse) / (_RATIO**2 - 1)

    last = central(1, directions)
    estimate = refined(central(0, directions), last)
    best, error, open_ = estimate.copy(), np.full(estimate.shape, np.inf), np.ones(estimate.shape, bool)
    for level in range(2, _STEPS):
        if not (columns := np.flatnonzero(open_.any(axis=0))).size:
            break
        fine = central(level, directions[:, columns])
        earlier, later = estimate[:, columns], refined(last[:, columns], fine)
        doubt = np.nan_to_num(np.abs(earlier - later), nan=np.inf)
        better = open_[:, columns] & (doubt < error[:, columns])
        best[:, columns] = np.where(better, earlier, best[:, columns])
        error[:, columns] = np.where(better, doubt, error[:, columns])
        scale = np.nan_to_num(np.abs(best[:, columns])).max(axis=0, initial=0.0)
        open_[:, columns] &= error[:, columns] > np.where(better, _EXACT, _NOISY) * scale
        estimate[:, columns], last[:, columns] = later, fine
    return best * lengths, error * lengths


def independent(rows: Floats, order: Sequence[int], margins: Sequence[float] = _DISTINCT) -> list[int]:
    """Some of the rows that span the others, the earliest first. What they account for is taken out of all the rows."""
    picked: list[int] = []
    for least in margins:
        for index in order:
            if (size := np.linalg.norm(rows[index])) > least:
                picked.append(index)
                rows -= np.outer(rows @ rows[index], rows[index] / size**2)
    return sorted(picked)


def null_space(matrix: Floats, least: float) -> Floats:
    """Orthonormal columns that a matrix maps to less than this."""
    _, values, right = np.linalg.svd(matrix, full_matrices=matrix.shape[0] < matrix.shape[1])
    return np.asarray(right[np.count_nonzero(values > least) :].T)


def pseudo_inverse(matrix: Floats, least: float) -> Floats:
    left, values, right = np.linalg.svd(matrix, full_matrices=False)
    kept = values > least
    return np.asarray(right[kept].T / values[kept] @ left[:, kept].T)
