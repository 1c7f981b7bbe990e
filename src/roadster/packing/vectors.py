"""Vector algebra on tuples, whose entries are floats or arrays over runs. A matrix is a tuple of its columns."""

from functools import reduce
from typing import Any

import numpy as np

from roadster.orientation import is_turned, matrix_from_euler
from roadster.packing.arena import Number

Vector = tuple[Any, ...]
Matrix = tuple[Vector, ...]

ZERO = (0.0, 0.0, 0.0)
IDENTITY = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))
UPRIGHT = ((1.0, 0.0, 0.0), (0.0, -1.0, 0.0), (0.0, 0.0, -1.0))


def or_else(value: Number | None, otherwise: float) -> Number:
    return otherwise if value is None else value


def add(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


def subtract(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


def scale(a: Vector, factor: Number) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


def dot(a: Vector, b: Vector) -> Number:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def norm(a: Vector) -> Number:
    return np.sqrt(dot(a, a))


def unit(a: Vector) -> Vector:
    """The direction, or zero for the zero vector."""
    return scale(a, 1 / np.maximum(norm(a), 1e-300))


def apply(matrix: Matrix, a: Vector) -> Vector:
    return add(add(scale(matrix[0], a[0]), scale(matrix[1], a[1])), scale(matrix[2], a[2]))


def symmetric_inverse(matrix: Matrix) -> Matrix:
    size = np.float64(1) / (matrix[0][0] + matrix[1][1] + matrix[2][2])  # keeps the determinant in range
    a, b, c = (scale(column, size) for column in matrix)
    return tuple(scale(column, size / dot(a, cross(b, c))) for column in (cross(b, c), cross(c, a), cross(a, b)))


def largest(values: list[Number]) -> Number:
    return reduce(np.maximum, values, 0.0)


def components(array: Any, axes: int = 1) -> tuple[Any, ...]:
    """The last axis of an array as a tuple, or its last two as a matrix."""
    return tuple(array[..., i] if axes == 1 else components(array[..., i]) for i in range(array.shape[-1]))


def attitude_matrix(attitude: Vector) -> Matrix:
    return components(matrix_from_euler(*map(np.nan_to_num, attitude)), 2) if is_turned(attitude) else UPRIGHT


def compose(first: Matrix, second: Matrix) -> Matrix:
    return tuple(apply(first, column) for column in second)


def turned(attitude: Vector, level: Matrix) -> Matrix:
    """Axes that are `level` in the world, turned as a body is by an attitude."""
    return compose(compose(attitude_matrix(attitude), UPRIGHT), level) if is_turned(attitude) else level
