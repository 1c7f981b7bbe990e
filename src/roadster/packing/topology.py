"""How a polyhedron's corners, edges and faces adjoin, and a mesh's tree of boxes."""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from roadster.engine.codes import CORNER, EDGE, FACE, KINDS
from roadster.orientation import Floats
from roadster.packing.hulls import polyhedron
from roadster.packing.vectors import Vector

Indices = NDArray[np.int64]

_CREASE = 1e-9  # radians: an edge that stands out less than this is inside one flat face
_LEAF = 4  # triangles


class Topology(NamedTuple):
    """The tables of a `Solid`, under their own names."""

    points: Floats
    face_starts: Indices
    corners: Indices
    wings: Indices
    edges: Indices
    ring_starts: Indices
    rings: Indices
    features: Indices
    leaf_starts: Indices
    boxes: Floats


def connect(points: Floats, starts: Indices, tails: Indices, leaves: Indices, boxes: Floats) -> Topology:
    """Face i has the corners tails[starts[i]:starts[i + 1]], and is in leaves[i].

    Nothing convex can touch a hollow or flat edge before it touches the faces there, so only the others are features.
    """
    count, faces = len(points), np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    following = np.arange(1, len(tails) + 1)
    following[starts[1:] - 1] = starts[:-1]
    heads, thirds = tails[following], tails[following[following]]
    order = np.argsort(keys := tails * count + heads)
    twins = order[np.minimum(np.searchsorted(keys[order], heads * count + tails), len(keys) - 1)]
    border = keys[twins] != heads * count + tails
    wings = np.where(border, -1, thirds[twins])

    normals = np.cross(points[heads] - points[tails], points[thirds] - points[tails])
    beyond = points[wings] - points[tails]
    rise = np.einsum("ij,ij->i", normals, beyond) / np.linalg.norm(normals, axis=1)
    proud = np.flatnonzero(border | ((rise < -_CREASE * np.linalg.norm(beyond, axis=1)) & (tails < heads)))
    edges = np.stack([tails, heads, thirds, np.where(border, thirds, wings)], axis=1)[proud]
    peaks, first_edges = np.unique(edges[:, :2], return_index=True)

    centres, around = np.concatenate([tails, heads[border]]), np.concatenate([heads, tails[border]])
    by_centre = np.argsort(centres, kind="stable")
    ring_starts = np.searchsorted(centres[by_centre], np.arange(count + 1))

    codes = [peaks * KINDS + CORNER, np.arange(len(edges)) * KINDS + EDGE, np.arange(len(leaves)) * KINDS + FACE]
    homes = np.concatenate([leaves[faces[proud[first_edges // 2]]], leaves[faces[proud]], leaves])
    by_leaf = np.argsort(homes, kind="stable")
    leaf_starts = np.searchsorted(homes[by_leaf], np.arange(max(len(boxes) // 2, 1) + 1))
    features = np.concatenate(codes)[by_leaf]
    return Topology(points, starts, tails, wings, edges, ring_starts, around[by_centre], features, leaf_starts, boxes)


def of_polygons(points: Floats, polygons: list[list[int]]) -> Topology:
    starts = np.cumsum([0, *map(len, polygons)])
    return connect(points, starts, np.concatenate(polygons), np.zeros(len(polygons), np.int64), np.empty((0, 6)))


@functools.lru_cache(maxsize=256)
def of_convex(cloud: tuple[Vector, ...]) -> tuple[Topology, Vector]:
    """The hull of some points about the mean of its corners, and that mean."""
    shape, polygons = polyhedron(cloud), []
    for normal, touching in zip(shape.normals, shape.on_face, strict=True):
        corners = np.flatnonzero(touching)
        spokes = shape.vertices[corners] - shape.vertices[corners].mean(axis=0)
        polygons.append(
            corners[np.argsort(np.arctan2(np.cross(spokes[0], spokes) @ normal, spokes @ spokes[0]))].tolist()
        )
    middle = shape.vertices.mean(axis=0)
    return of_polygons(shape.vertices - middle, polygons), tuple(middle.tolist())


def of_triangles(points: Floats, triangles: Indices) -> Topology:
    """Each level of the tree halves every group of triangles across its longest side."""
    levels = (-(-len(triangles) // _LEAF) - 1).bit_length()
    order = np.arange(_LEAF << levels) * len(triangles) // (_LEAF << levels)  # with repeats, to fill the leaves
    corners = points[triangles]
    low, high = corners.min(axis=1), corners.max(axis=1)
    # A terrain's heights are not yet to the scale of its ground, so lengths are counted in triangles.
    middles = (low + high) / np.maximum((high - low).mean(axis=0), 1e-300)
    for level in range(levels):
        groups = middles[order].reshape(1 << level, -1, 3)
        along = np.take_along_axis(groups, np.ptp(groups, axis=1).argmax(axis=1)[:, None, None], axis=2)[..., 0]
        order = np.take_along_axis(order.reshape(along.shape), np.argpartition(along, along.shape[1] // 2), 1).ravel()
    leaves, boxes = np.empty(len(triangles), np.int64), np.zeros((2 << levels, 6))
    leaves[order] = np.arange(len(order)) // _LEAF
    low, high = low[order].reshape(-1, _LEAF, 3), high[order].reshape(-1, _LEAF, 3)
    for level in range(levels, -1, -1):
        low, high = low.reshape(1 << level, -1, 3).min(axis=1), high.reshape(1 << level, -1, 3).max(axis=1)
        boxes[1 << level : 2 << level] = np.hstack([low, high])
    return connect(points, np.arange(0, triangles.size + 1, 3), triangles.ravel().astype(np.int64), leaves, boxes)
