"""A triangle mesh as a value: it cannot change, and two with the same numbers are equal."""

import hashlib
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from roadster.errors import InputError
from roadster.orientation import Floats
from roadster.scenario import limits

Indices = NDArray[np.int64]


class Arrays:
    """Read-only arrays that compare and hash by their contents. `source` names them in messages."""

    def __init__(self, source: str, *arrays: NDArray[np.generic]) -> None:
        self.source, self.arrays = source, arrays
        digest = hashlib.sha256()
        for array in arrays:
            array.flags.writeable = False
            digest.update(repr(array.shape).encode() + array.tobytes())
        self._digest = digest.digest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Arrays) and self._digest == other._digest

    def __hash__(self) -> int:
        return int.from_bytes(self._digest[:7])

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.source}>"


class Triangles(Arrays):
    """`vertices` (N, 3), each given once, and `faces` (M, 3), anticlockwise when seen from outside."""

    def __init__(self, vertices: Floats, faces: Indices, source: str, closed: bool = False) -> None:
        self.vertices, self.faces, self.closed = vertices, faces, closed
        super().__init__(source, vertices, faces)

    @cached_property
    def solid(self) -> tuple[float, Floats, Floats]:
        """The volume that a closed mesh encloses, its centroid, and the mean of r r' about the centroid."""
        middle = self.vertices.mean(axis=0)
        corners = (self.vertices - middle)[self.faces]
        volumes, sums = np.linalg.det(corners) / 6, corners.sum(axis=1)  # of the tetrahedra from the middle
        volume = volumes.sum()
        centroid = volumes @ sums / (4 * volume)
        squares = np.einsum("f,fci,fcj->ij", volumes, corners, corners) + (volumes * sums.T) @ sums
        spread = squares / (20 * volume) - np.outer(centroid, centroid)
        # What symmetry makes zero is left as rounding dust.
        centroid, size = middle + centroid, np.trace(spread)
        spread = (spread + spread.T) / 2 * (np.abs(spread) > 1e-14 * size)
        return float(volume), centroid * (centroid**2 > 1e-28 * size), spread


def require_few(count: int, source: str, remedy: str = "Simplify it in the program that made it.") -> None:
    if count > limits.TRIANGLES:
        raise InputError(f"{source}: has {count:,} triangles, over the limit of {limits.TRIANGLES:,}. {remedy}")
