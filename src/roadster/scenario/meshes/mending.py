"""Triangles as programs export them, made fit to touch: joined at their corners, and all facing outwards.

The result does not depend on the order of the file's vertices and faces, and mending it again changes nothing.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from roadster.errors import InputError
from roadster.orientation import Floats
from roadster.scenario.meshes.triangles import Indices, Triangles, require_few

# Of the mesh's extent. Corners on open edges that are this close were one, before single precision rounded them.
_SEAM = 3e-7
# A triangle whose height is this share of its longest side has no normal to speak of.
_SLIVER = 1e-10
# Of a piece's area. A hole this small is a crack between edges that run along each other.
_CRACK = 1e-6
# A sheet that shows less than this share of its area from above has no upper side, and faces as the file has it.
_UPRIGHT = 0.1
_LARGEST = 1e30  # keeps the fifth powers in an inertia finite
_VOID_TESTS = 20_000_000  # pieces x triangles


def mended(vertices: ArrayLike, faces: ArrayLike, source: str) -> Triangles:
    points, corners = np.asarray(vertices, dtype=float), np.asarray(faces, dtype=np.int64)
    require_few(len(corners), source)
    if not corners.size:
        raise InputError(f"{source}: holds no triangles. Export the model again as a mesh.")
    if corners.min() < 0 or corners.max() >= len(points):
        raise InputError(f"{source}: has a face with a corner that is not among its {len(points):,} vertices.")
    points, corners = _used(points, corners)
    if not (np.abs(points) < _LARGEST).all():
        raise InputError(f"{source}: has a corner that is not an ordinary number. Export the model again.")
    points, place = _distinct(points + 0.0)  # -0.0 becomes 0.0
    corners, earlier = place[corners], corners[:0]
    while len(corners) and not np.array_equal(corners, earlier):  # Dropping a sliver can open another seam.
        corners, earlier = _with_area(points, _sewn(points, corners)), corners
    if not len(corners) or np.ptp(points, axis=0).max() < 1 / _LARGEST:
        raise InputError(f"{source}: has no triangle with any area. Check the export.")
    points, corners = _used(points, corners)
    piece = _groups(len(points), corners[:, :2].ravel(), corners[:, 1:].ravel())
    corners = _one_sided(_in_order(corners), piece)
    centred = points - (points.min(axis=0) + points.max(axis=0)) / 2
    corners, closed = _outward(centred, _consistent(centred, corners, source), piece)
    return Triangles(points, _in_order(corners), source, closed)


def _used(points: Floats, faces: Indices) -> tuple[Floats, Indices]:
    used = np.bincount(faces.ravel(), minlength=len(points)) > 0
    return points[used], (np.cumsum(used) - 1)[faces]


def _distinct(rows: NDArray[Any]) -> tuple[NDArray[Any], Indices]:
    """As `np.unique` along the rows, with its inverse, in a fifth of the time."""
    order = np.lexsort(rows.T[::-1])
    ordered = rows[order]
    fresh = np.concatenate([[True], (ordered[1:] != ordered[:-1]).any(axis=1)])
    place = np.empty(len(rows), dtype=np.int64)
    place[order] = np.cumsum(fresh) - 1
    return ordered[fresh], place


def _groups(count: int, first: Indices, second: Indices) -> Indices:
    """A label for each of so many things, shared by those that a chain of pairs links."""
    from scipy.sparse import coo_array, csgraph

    links = coo_array((np.ones(len(first), dtype=bool), (first, second)), shape=(count, count))
    return np.asarray(csgraph.connected_components(links, directed=False)[1], dtype=np.int64)


def _sides(faces: Indices) -> tuple[Indices, Indices, Indices]:
    """Where each side of each triangle starts and ends, and the number of the edge that it lies on."""
    start, end = faces.ravel(), np.roll(faces, -1, axis=1).ravel()
    return start, end, np.unique(np.minimum(start, end) << 32 | np.maximum(start, end), return_inverse=True)[1]


def _areas(points: Floats, faces: Indices) -> Floats:
    """Each triangle's normal, as long as twice its area."""
    first, second, third = points[faces.T]
    return np.cross(second - first, third - first)


def _sewn(points: Floats, faces: Indices) -> Indices:
    start, end, edge = _sides(faces)
    loose = np.unique(np.stack([start, end])[:, np.bincount(edge)[edge] == 1])
    if not len(loose):
        return faces
    from scipy.spatial import KDTree

    reach = _SEAM * np.ptp(points, axis=0).max()
    distances, neighbours = KDTree(points[loose]).query(points[loose], k=8, distance_upper_bound=reach)
    near = np.isfinite(distances)
    group = _groups(len(points), loose[near.nonzero()[0]], loose[neighbours[near]])
    return np.asarray(np.unique(group, return_index=True)[1][group][faces])


def _with_area(points: Floats, faces: Indices) -> Indices:
    longest = np.square(points[faces] - points[np.roll(faces, 1, axis=1)]).sum(axis=2).max(axis=1)
    return np.asarray(faces[np.linalg.norm(_areas(points, faces), axis=1) > _SLIVER * longest])


def _in_order(faces: Indices) -> Indices:
    """Each face once, starting at its lowest corner."""
    turned = np.take_along_axis(faces, (faces.argmin(axis=1)[:, None] + np.arange(3)) % 3, axis=1)
    return _distinct(turned)[0]


def _one_sided(faces: Indices, piece: Indices) -> Indices:
    """Of a sheet that was exported with both its sides, one."""
    twin = _distinct(np.sort(faces, axis=1))[1]
    has_single = np.bincount(piece[faces[:, 0]], np.bincount(twin)[twin] == 1) > 0
    return np.asarray(faces[has_single[piece[faces[:, 0]]] | (faces[:, 1] < faces[:, 2])])


def _flipped(faces: Indices, which: NDArray[np.bool_]) -> Indices:
    return np.where(which[:, None], faces[:, ::-1], faces)


def _consistent(points: Floats, faces: Indices, source: str) -> Indices:
    """Neighbours wound alike, in the way that most of their area already is."""
    start, _, edge = _sides(faces)
    order = np.argsort(edge, kind="stable")
    one, other = order[np.bincount(edge)[edge[order]] == 2].reshape(-1, 2).T
    opposed = start[one] == start[other]
    if not opposed.any():
        return faces
    # Face f as it is and face f + count, reversed, are linked to those states of their neighbours that agree.
    count, one, other = len(faces), one // 3, other // 3
    agreeing = np.concatenate([other + count * opposed, other + count * ~opposed])
    kept, reverse = _groups(2 * count, np.concatenate([one, one + count]), agreeing).reshape(2, count)
    if (kept == reverse).any():
        raise InputError(f"{source}: is twisted into itself, so that it has no outside. Repair the mesh.")
    support = np.bincount(kept, np.linalg.norm(_areas(points, faces), axis=1), 2 * count)
    return _flipped(faces, (support[reverse] > support[kept]) | (support[reverse] == support[kept]) & (reverse < kept))


def _totals(group: Indices, vectors: Floats) -> Floats:
    return np.column_stack([np.bincount(group, values) for values in vectors.T])


def _holes(points: Floats, faces: Indices, piece: Indices) -> Floats:
    """For each piece, twice the area that its open edges enclose."""
    start, end, edge = _sides(faces)
    unmatched = np.bincount(edge, np.sign(end - start))[edge] != 0
    start, end = start[unmatched], end[unmatched]
    rim = _groups(len(points), start, end)[start]
    areas = np.linalg.norm(_totals(rim, np.cross(points[start], points[end])), axis=1)
    return np.bincount(piece[start], areas[rim] / np.bincount(rim)[rim], piece.max() + 1).astype(float)


def _outward(points: Floats, faces: Indices, piece: Indices) -> tuple[Indices, bool]:
    """Solids face out and sheets face up. Also returns whether all the pieces are solids."""
    owner, areas = piece[faces[:, 0]], _areas(points, faces)
    area = np.bincount(owner, np.linalg.norm(areas, axis=1))
    volume = np.bincount(owner, np.einsum("ij,ij->i", areas, points[faces[:, 0]]))
    closed = (_holes(points, faces, piece) <= _CRACK * area) & (np.abs(volume) > _SLIVER * area**1.5)
    _, left, up = _totals(owner, areas).T
    # A sheet that faces mostly along +y comes from a program in which y is up.
    flip = np.where(closed, volume < 0, (up < -_UPRIGHT * area) & (left < -up))
    # A solid that is wound against the largest, and lies inside another, is a hollow in it.
    contrary = closed & (flip != flip[np.argmax(closed * np.abs(volume))])
    if 0 < contrary.sum() * len(faces) <= _VOID_TESTS:
        walls = points[faces[(closed & ~contrary)[owner]]]
        for index in contrary.nonzero()[0]:
            contrary[index] = _encloses(walls, points[faces[np.argmax(owner == index)]].mean(axis=0))
    return _flipped(faces, (flip ^ contrary)[owner]), bool(closed.all())


def _encloses(walls: Floats, point: Floats) -> bool:
    """By the solid angle that the triangles fill (Van Oosterom and Strackee, 1983)."""
    rays = walls - point
    rays /= np.maximum(np.linalg.norm(rays, axis=2, keepdims=True), 1e-300)
    halves = np.arctan2(np.linalg.det(rays), 1 + (rays * np.roll(rays, 1, axis=1)).sum(axis=(1, 2)))
    return bool(abs(halves.sum()) > 1.5 * np.pi)
