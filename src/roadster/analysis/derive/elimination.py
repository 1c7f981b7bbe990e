"""A symmetric linear system solved in symbols. Each step is named, so that no expression grows."""

from collections.abc import Sequence

import sympy as sp

from roadster.analysis.derive.sheet import Expression, Matrix, Owner, Sheet

_TOPIC = "elimination"


def index_of(*numbers: int) -> str:
    """Row and column as a subscript, counting from 1."""
    return ("" if max(numbers) < 9 else "x").join(str(number + 1) for number in numbers)


class Elimination:
    """By Cramer's rule for two unknowns, and otherwise as L D L'. No leading minor may be zero."""

    def __init__(self, sheet: Sheet, owner: Owner, matrix: Matrix) -> None:
        self._sheet, self._owner, self._matrix = sheet, owner, matrix
        self._lower, self._pivots = sp.zeros(matrix.rows), list[Expression]()
        self._determinant, self._apart = None, matrix.is_diagonal()
        if self._apart:
            return
        if matrix.rows == 2 and matrix[0, 1] != 0:
            value = matrix[0, 0] * matrix[1, 1] - matrix[0, 1] ** 2
            self._determinant = sheet.define("mass", "D", owner, value, "the determinant")
            return
        for j in range(matrix.rows):
            self._pivots.append(self._named(f"D_{j + 1}", owner, self._remainder(j, j)))
            for i in range(j + 1, matrix.rows):
                self._lower[i, j] = self._named(f"L_{index_of(i, j)}", owner, self._remainder(i, j) / self._pivots[j])

    def solve(self, side: Sequence[Expression], owner: Owner = ()) -> list[Expression]:
        """`owner` tells this solution's steps from another's."""
        matrix, lower, owner = self._matrix, self._lower, (*self._owner, *owner)
        if self._apart:
            return [value / matrix[i, i] for i, value in enumerate(side)]
        if self._determinant is not None:
            return [(matrix[1 - i, 1 - i] * side[i] - matrix[0, 1] * side[1 - i]) / self._determinant for i in (0, 1)]
        steps: list[Expression] = []
        for i, value in enumerate(side):
            steps.append(self._named(f"Y_{i + 1}", owner, value - sp.Add(*(lower[i, k] * steps[k] for k in range(i)))))
        for i in reversed(range(len(side))):
            value = steps[i] / self._pivots[i] - sp.Add(*(lower[k, i] * steps[k] for k in range(i + 1, len(side))))
            steps[i] = self._named(f"X_{i + 1}", owner, value) if any(lower[i, :]) else value
        return steps

    def _remainder(self, i: int, j: int) -> Expression:
        lower = self._lower
        return self._matrix[i, j] - sp.Add(*(lower[i, k] * lower[j, k] * self._pivots[k] for k in range(j)))

    def _named(self, stem: str, owner: Owner, value: Expression) -> Expression:
        return self._sheet.shorten(_TOPIC, stem, owner, value, 1, detail=True)
