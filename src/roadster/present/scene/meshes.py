"""Coloured polygon meshes, and the simple solids that everything drawn is made of."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from numpy.typing import ArrayLike, NDArray

from roadster.orientation import Floats
from roadster.present.style import Color


@dataclass(frozen=True, eq=False)
class Mesh:
    """Flat convex faces of one colour. Each is (corners, 3), anticlockwise when seen from outside."""

    faces: tuple[Floats, ...]
    color: Color
    opacity: float = 1.0

    @property
    def vertices(self) -> Floats:
        """(V, 3). Faces share no vertices, so that they shade flat."""
        return np.concatenate(self.faces)

    @property
    def triangles(self) -> NDArray[np.uint32]:
        """(T, 3) indices into `vertices`."""
        fans: list[tuple[int, int, int]] = []
        first = 0
        for face in self.faces:
            fans += [(first, first + corner, first + corner + 1) for corner in range(1, len(face) - 1)]
            first += len(face)
        return np.array(fans, dtype=np.uint32)

    def placed(self, offset: ArrayLike, matrix: ArrayLike | None = None) -> "Mesh":
        """Turned or scaled by the matrix, then moved by the offset."""
        transform = np.eye(3) if matrix is None else np.asarray(matrix)
        return replace(self, faces=tuple(face @ transform.T + np.asarray(offset) for face in self.faces))


def all_vertices(meshes: Iterable[Mesh]) -> Floats:
    return np.concatenate([mesh.vertices for mesh in meshes])


def segments(points: Floats) -> Floats:
    """(pieces, 2, ...): the straight pieces of a line through the points."""
    return np.stack([points[:-1], points[1:]], axis=1)


def face_normal(face: Floats) -> Floats:
    """The outward unit normal, or zero for a face with no area."""
    spokes = face[1:] - face[0]
    moments = spokes[:-1].T @ spokes[1:]
    normal = np.array([moments[1, 2] - moments[2, 1], moments[2, 0] - moments[0, 2], moments[0, 1] - moments[1, 0]])
    return np.asarray(normal / (np.linalg.norm(normal) or 1.0))


def basis(normal: ArrayLike) -> Floats:
    """Rows u, v, n of a right-handed frame, with n along the normal and u as near to x as it can be."""
    n = np.asarray(normal, dtype=float) / np.linalg.norm(np.asarray(normal))
    hint = np.eye(3)[0 if abs(n[0]) < 0.99 else 1]
    u = hint - (hint @ n) * n
    u /= np.linalg.norm(u)
    return np.array([u, np.cross(n, u), n])


def clip(face: Floats, normal: ArrayLike, limit: float) -> Floats:
    """The part of a convex face where point · normal <= limit. It has no corners when nothing is left."""
    heights = (face @ np.asarray(normal) - limit).tolist()
    kept = []
    for index, height in enumerate(heights):
        before = heights[index - 1]
        if before * height < 0:
            kept.append(face[index - 1] + (face[index] - face[index - 1]) * before / (before - height))
        if height <= 0:
            kept.append(face[index])
    return np.array(kept) if len(kept) >= 3 else np.empty((0, 3))


def diced(face: Floats, grain: float) -> list[Floats]:
    """The face in pieces no longer than the grain."""
    edges = face - np.roll(face, 1, axis=0)
    along = edges[np.linalg.norm(edges, axis=1).argmax()]
    low, high = np.sort(face @ along)[[0, -1]]
    if high - low <= grain * np.linalg.norm(along):
        return [face]
    halves = clip(face, along, (low + high) / 2), clip(face, -along, -(low + high) / 2)
    return [piece for half in halves if len(half) for piece in diced(half, grain)]


def convex(points: ArrayLike, color: Color) -> Mesh:
    """The convex hull of the points, with coplanar triangles joined into one face."""
    from scipy.spatial import ConvexHull

    cloud = np.asarray(points, dtype=float)
    hull = ConvexHull(cloud)
    corners: dict[tuple[float, ...], set[int]] = {}
    for triangle, plane in zip(hull.simplices, hull.equations, strict=True):
        corners.setdefault(tuple(plane[:3].round(7)), set()).update(triangle)
    faces = []
    for normal, indices in corners.items():
        face = cloud[sorted(indices)]
        u, v, _ = basis(normal) @ (face - face.mean(axis=0)).T
        faces.append(face[np.argsort(np.arctan2(v, u))])
    return Mesh(tuple(faces), color)


def loft(bottom: Floats, top: Floats, color: Color) -> Mesh:
    """The solid between two matching convex rings, both anticlockwise when seen from beyond the top."""
    sides = [np.array([bottom[i - 1], bottom[i], top[i], top[i - 1]]) for i in range(len(bottom))]
    return Mesh((bottom[::-1], top, *sides), color)


def box(center: ArrayLike, size: ArrayLike, color: Color) -> Mesh:
    square = np.array([[-1.0, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]])
    up = np.array([0, 0, 1])
    return loft(square - up, square + up, color).placed(center, np.diag(np.asarray(size) / 2))


def rod(start: ArrayLike, end: ArrayLike, radius: float, color: Color, sides: int = 6) -> Mesh:
    first, last = np.asarray(start, dtype=float), np.asarray(end, dtype=float)
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    ring = radius * np.column_stack([np.cos(angles), np.sin(angles)]) @ basis(last - first)[:2]
    return loft(first + ring, last + ring, color)


def sphere(center: ArrayLike, radius: float, colors: Sequence[Color], bands: int = 8) -> list[Mesh]:
    """A ball whose quarters take the colours in turn, so that its spin shows. Its poles lie along y."""
    polar, around = np.meshgrid(
        np.linspace(0, np.pi, bands + 1), np.linspace(0, 2 * np.pi, 2 * bands + 1), indexing="ij"
    )
    directions = np.stack([np.sin(polar) * np.sin(around), np.cos(polar), np.sin(polar) * np.cos(around)], axis=-1)
    grid = np.asarray(center) + radius * directions
    faces: list[list[Floats]] = [[] for _ in colors]
    for i, j in product(range(bands), range(2 * bands)):
        quarter = 2 * j // bands + 2 * i // bands
        faces[quarter % len(colors)].append(np.array([grid[i, j], grid[i + 1, j], grid[i + 1, j + 1], grid[i, j + 1]]))
    return [Mesh(tuple(group), color) for group, color in zip(faces, colors, strict=True)]
