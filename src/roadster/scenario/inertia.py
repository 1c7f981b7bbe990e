"""Mass properties, in plain arithmetic so that each number may also be an array of runs."""

from collections.abc import Iterable, Sequence
from typing import Any

from roadster.scenario.formulas import Value
from roadster.scenario.parts import PointMass
from roadster.scenario.quantities import Matrix, Vector

# Shares of the trace. Moments typed to three or four figures may put a flat plate just past the triangle inequality.
_ROUNDING = 2.5e-4
# A principal moment below this counts as none.
SMALLEST_MOMENT = 1e-12
# A slender bar's tensor, turned and typed to seven figures, can have a moment this far below zero.
_NEGATIVE_MOMENT = 1e-6


def diagonal(xx: float, yy: float, zz: float) -> Matrix:
    return (xx, 0.0, 0.0), (0.0, yy, 0.0), (0.0, 0.0, zz)


def as_tensor(inertia: Any) -> Matrix:
    """One moment, three, or the tensor itself."""
    if not isinstance(inertia, tuple):
        return diagonal(inertia, inertia, inertia)
    return (inertia[0], inertia[1], inertia[2]) if isinstance(inertia[0], tuple) else diagonal(*inertia)


def of_box(mass: float, size: Vector) -> Matrix:
    xx, yy, zz = (side * side for side in size)
    return diagonal(mass * (yy + zz) / 12, mass * (xx + zz) / 12, mass * (xx + yy) / 12)


def of_solid(solid: tuple[float, Any, Any], unit: float, mass: Any, density: Any) -> tuple[float, Vector, Matrix]:
    """A uniform solid, from `Triangles.solid` in axes that point forward, left and up. It needs a mass or a density."""
    volume, (x, y, z), spread = solid[0] * unit**3, (solid[1] * unit).tolist(), solid[2] * unit**2
    mass = density * volume if mass is None else mass
    (xx, xy, xz), (_, yy, yz), (_, _, zz) = ((mass * entry for entry in row) for row in spread.tolist())
    return mass, (x, 0.0 - y, 0.0 - z), ((yy + zz, xy, xz), (xy, xx + zz, -yz), (xz, -yz, xx + yy))


def of_point_masses(points: Sequence[PointMass]) -> tuple[float, Vector, Matrix]:
    """The total mass, its centre, and the inertia about that centre."""
    mass = sum(point.mass for point in points)
    x, y, z = (sum(point.mass * point.at[axis] for point in points) / mass for axis in range(3))
    arms = [(point.mass, (point.at[0] - x, point.at[1] - y, point.at[2] - z)) for point in points]
    xx, yy, zz, xy, xz, yz = (
        sum(weight * arm[i] * arm[j] for weight, arm in arms)
        for i, j in ((0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2))
    )
    return mass, (x, y, z), ((yy + zz, -xy, -xz), (-xy, xx + zz, -yz), (-xz, -yz, xx + yy))


def with_lumps(
    properties: tuple[float, Vector, Matrix], lumps: Iterable[tuple[float, Vector, Vector]]
) -> tuple[float, Vector, Matrix]:
    """A body's mass, centre and inertia with boxes added: each a mass, a place and a size."""
    mass, com, tensor = properties
    for more, at, size in lumps:
        total, arm, own = mass + more, [at[axis] - com[axis] for axis in range(3)], of_box(more, size)
        share, square = more / (total + 1e-300), sum(entry * entry for entry in arm)
        rows: Any = tuple(
            tuple(tensor[i][j] + own[i][j] + mass * share * (square * (i == j) - arm[i] * arm[j]) for j in range(3))
            for i in range(3)
        )
        mass, com, tensor = total, (com[0] + share * arm[0], com[1] + share * arm[1], com[2] + share * arm[2]), rows
    return mass, com, tensor


def lacks_axes(tensor: Matrix, other: Matrix) -> Value:
    """Whether a particle or a slender bar has no inertia about some axis that another tensor has it about."""
    return singular(tensor) & ((singular(other) == 0) | ((_size(tensor) < 1e-200) & (_size(other) > 1e-200)))


def _size(tensor: Matrix) -> Value:
    """The trace of a possible tensor, and never zero."""
    return abs(tensor[0][0]) + abs(tensor[1][1]) + abs(tensor[2][2]) + 1e-300


def _indefinite(tensor: Matrix, sign: float, shift: float) -> Value:
    """Whether sign * tensor / trace + shift * identity is not positive definite, by the pivots of its LDL' factors."""
    scale = sign / _size(tensor)
    (a, b, c), (_, d, e), (_, _, f) = ((entry * scale for entry in row) for row in tensor)
    a, d, f = a + shift, d + shift, f + shift
    second, mixed = a * d - b * b, a * e - b * c
    return (a <= 0) | (second <= 0) | (second * (a * f - c * c) <= mixed * mixed)


def asymmetric(tensor: Matrix) -> Value:
    return sum(abs(tensor[i][j] - tensor[j][i]) for i, j in ((0, 1), (0, 2), (1, 2))) > 1e-9 * _size(tensor)


def singular(tensor: Matrix) -> Value:
    """Whether there is an axis without inertia, as a particle or a slender bar has."""
    return _indefinite(tensor, 1.0, -SMALLEST_MOMENT)


def impossible(tensor: Matrix) -> Value:
    """Whether some principal moment is negative, or the tensor overflows."""
    return _indefinite(tensor, 1.0, _NEGATIVE_MOMENT) | (_size(tensor) > 1e300)


def breaks_triangle(tensor: Matrix) -> Value:
    """Whether one principal moment exceeds the sum of the others, which no distribution of mass can give."""
    return _indefinite(tensor, -1.0, 0.5 + _ROUNDING)
