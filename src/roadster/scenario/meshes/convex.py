"""The convex shape around a mesh, in no more points than the engine takes."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from roadster.orientation import Floats
from roadster.scenario import limits
from roadster.scenario.meshes.mending import mended
from roadster.scenario.meshes.triangles import Triangles

# Of the mesh's extent. A corner that stands out less than this was rounded off a face by single precision.
_FLUSH = 1e-6


class Wrapping(NamedTuple):
    points: Floats
    shortfall: float  # how far the mesh stands out from a face of their hull, at most, or zero where it is whole


def is_flat(points: Floats) -> bool:
    """Whether they are too near one plane to have a hull."""
    cloud = points / (np.abs(points).max() or 1.0)
    extents = np.linalg.svd(cloud - cloud.mean(axis=0), compute_uv=False)
    return len(points) < 4 or bool(extents[2] <= _FLUSH * extents[0])


def hull_of(points: Floats, source: str) -> Triangles:
    from scipy.spatial import ConvexHull

    return mended(points, ConvexHull(points - points.mean(axis=0), qhull_options="QJ").simplices, source)


@lru_cache(maxsize=256)
def wrapping(mesh: Triangles) -> Wrapping:
    """Starting from a tetrahedron, take the vertex that stands out furthest until none does or there is no room."""
    from scipy.spatial import ConvexHull

    size = np.ptp(mesh.vertices, axis=0).max()
    cloud = (mesh.vertices - mesh.vertices.mean(axis=0)) / size
    chosen = [int(np.argmax(np.square(cloud).sum(axis=1)))]
    remainder = cloud - cloud[chosen[0]]
    for _ in range(3):
        chosen.append(int(np.argmax(np.square(remainder).sum(axis=1))))
        along = remainder[chosen[-1]] / np.linalg.norm(remainder[chosen[-1]])
        remainder = remainder - np.outer(remainder @ along, along)
    outside = np.arange(len(cloud))
    while True:
        hull = ConvexHull(cloud[chosen], qhull_options="Q12")
        chosen = [chosen[corner] for corner in hull.vertices]
        heights, rest = np.full(len(outside), -np.inf), cloud[outside]
        for plane in hull.equations:
            np.maximum(heights, rest @ plane[:3] + plane[3], out=heights)
        outside, heights = outside[heights > _FLUSH], heights[heights > _FLUSH]
        if not len(outside) or len(chosen) == limits.HULL_POINTS:
            return Wrapping(mesh.vertices[sorted(chosen)], float(heights.max(initial=0.0) * size))
        # Of those that tie, the one furthest from the middle is a corner, and not partway along an edge.
        chosen.append(int(outside[np.argmax(heights + _FLUSH * np.square(cloud[outside]).sum(axis=1))]))


@lru_cache(maxsize=256)
def corners_in_body_axes(mesh: Triangles, unit: float) -> tuple[tuple[float, float, float], ...]:
    """In metres. A file's axes point forward, left and up."""
    return tuple((x * unit, 0.0 - y * unit, 0.0 - z * unit) for x, y, z in wrapping(mesh).points.tolist())
