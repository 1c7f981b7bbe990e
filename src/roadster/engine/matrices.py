"""Algebra of three by three matrices, beyond the operators that `Mat3` has."""

from roadster.engine.jit.compiler import inlined
from roadster.engine.jit.lanes import Lanes, Mat3, Vec3, columns, cross, dot, vec


@inlined
def diagonal(entries: Vec3) -> Mat3:
    return columns(vec(entries.x, 0.0, 0.0), vec(0.0, entries.y, 0.0), vec(0.0, 0.0, entries.z))


@inlined
def identity() -> Mat3:
    return diagonal(vec(1.0, 1.0, 1.0))


@inlined
def diagonal_of(matrix: Mat3) -> Vec3:
    return vec(matrix.x.x, matrix.y.y, matrix.z.z)


@inlined
def trace(matrix: Mat3) -> Lanes:
    return matrix.x.x + matrix.y.y + matrix.z.z


@inlined
def outer(column: Vec3, row: Vec3) -> Mat3:
    return columns(column * row.x, column * row.y, column * row.z)


@inlined
def crossed(vector: Vec3, matrix: Mat3) -> Mat3:
    """The vector crossed with each column."""
    return columns(cross(vector, matrix.x), cross(vector, matrix.y), cross(vector, matrix.z))


@inlined
def symmetric(matrix: Mat3) -> Mat3:
    """Made from the lower triangle, so the compiler drops all work on the rest."""
    x, y = matrix.x, matrix.y
    return columns(x, vec(x.y, y.y, y.z), vec(x.z, y.z, matrix.z.z))


@inlined
def inverse(matrix: Mat3) -> Mat3:
    rows = columns(cross(matrix.y, matrix.z), cross(matrix.z, matrix.x), cross(matrix.x, matrix.y))
    return rows.T * (1.0 / dot(matrix.x, rows.x))
