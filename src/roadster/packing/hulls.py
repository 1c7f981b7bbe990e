"""A body's hull as the engine needs it: vertices, edges, faces, and the core inside the skin."""

import functools
import itertools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from roadster.packing import vectors
from roadster.packing.arena import Number, Record
from roadster.packing.vectors import Vector
from roadster.scenario import Body, Contact, Hull
from roadster.scenario.geometry import CUBE

SKIN = 0.01
"""The depth of the bump stops, as a part of the hull's least width."""

SAG = 0.1
"""The part of the skin that one default bump stop gives under the body's whole weight on Earth."""

DAMPING_RATIO = 0.6
"""Of the default bump stops, for a body that lands flat on four."""

BULK = 0.9
"""The part of its size that a body is surely taken to fill, for the warnings about passing through things."""

_FLAT = 1e-9  # of the hull's size: points this close to a face lie in it


class Polyhedron(NamedTuple):
    vertices: NDArray[np.float64]
    normals: NDArray[np.float64]
    on_face: NDArray[np.bool_]  # by face and vertex
    edges: tuple[tuple[int, int], ...]
    insets: NDArray[np.float64]  # how each vertex moves when the faces move in by one
    width: float


@functools.lru_cache(maxsize=64)
def polyhedron(points: tuple[Vector, ...]) -> Polyhedron:
    """The convex hull of a few points. Trying every triple takes less time than importing Qhull."""
    cloud: NDArray[np.float64] = np.unique(np.array(points), axis=0)
    size = np.ptp(cloud, axis=0).max()
    first, second, third = np.moveaxis(cloud[np.array(list(itertools.combinations(range(len(cloud)), 3)))], 1, 0)
    normals = np.cross(second - first, third - first)
    areas = np.linalg.norm(normals, axis=1)
    usable = np.argsort(-areas, kind="stable")[: np.count_nonzero(areas > _FLAT * size**2)]
    normals = normals[usable] / areas[usable, None]
    heights = normals @ cloud.T - np.einsum("ij,ij->i", normals, first[usable])[:, None]
    normals, heights = np.concatenate([normals, -normals]), np.concatenate([heights, -heights])
    outer = heights.max(axis=1) < _FLAT * size
    normals, heights = normals[outer], heights[outer]
    on_face, faces = np.unique(heights > -_FLAT * size, axis=0, return_index=True)
    corners = on_face.sum(axis=0) >= 3
    normals, on_face = normals[faces], on_face[:, corners]
    shared = on_face.T.astype(int) @ on_face
    edges = tuple((int(a), int(b)) for a, b in np.argwhere(np.triu(shared >= 2, 1)))
    insets = np.array([-np.linalg.pinv(normals[touching]).sum(axis=1) for touching in on_face.T])
    return Polyhedron(cloud[corners], normals, on_face, edges, insets, float(-heights.min(axis=1).max()))


def bump_stops(body: Body) -> tuple[Number, Number, Number]:
    """The depth of a hull's skin, and the stiffness and damping of each stop."""
    mass, stated = body.mass_properties()[0], body.hull or Hull.model_construct()
    skin = SKIN * (polyhedron(body.hull.points).width if body.hull else functools.reduce(np.minimum, body.size or ()))
    stiffness = mass * 9.81 / (SAG * skin) if stated.stiffness is None else stated.stiffness
    return skin, stiffness, DAMPING_RATIO * np.sqrt(stiffness * mass) if stated.damping is None else stated.damping


def pack_hull(record: Record, body: Body) -> list[Vector]:
    """Give a body its hull, or else its size box, which meets only obstacles. Returns the vertices."""
    com, (skin, stiffness, damping) = body.mass_properties()[1], bump_stops(body)
    shape = polyhedron(body.hull.points if body.hull else CUBE)
    stretch = (1.0, 1.0, 1.0) if body.hull or body.size is None else body.size
    points = [tuple(x * factor for x, factor in zip(row, stretch, strict=True)) for row in shape.vertices.tolist()]
    vertices = [vectors.subtract(point, com) for point in points]
    stated = body.hull or Hull.model_construct()

    (hull,) = record.add_records("hulls", 1)
    hull.set(skin=skin, stiffness=stiffness, damping=damping, friction=stated.friction)
    hull.set(obstacles_only=body.hull is None, fragile=stated.fragile, crushes=stated.crush is not None)
    hull.add_values("vertices_B", vertices)
    insets = [vectors.scale(inset, skin) for inset in shape.insets.tolist()]
    hull.add_values("core_B", list(map(vectors.add, vertices, insets)))
    pack_edges(hull, shape.edges)
    for face, normal, touching in zip(hull.add_records("faces", len(shape.normals)), *shape[1:3], strict=True):
        face.set(normal_B=tuple(normal.tolist()), vertex=touching.argmax())
    return vertices


def _inner_width(contact: Contact) -> Number:
    """Of a ball about `at` that surely lies inside it."""
    if contact.axis is not None:
        return np.minimum(2 * contact.radius, vectors.or_else(contact.width, 0.0))
    if contact.size is not None:
        return 2 * contact.radius + functools.reduce(np.minimum, contact.size)
    return 2 * contact.radius if contact.form == "ball" else 0.0


def pack_bulk(record: Record, body: Body) -> None:
    """The ellipsoid inside a body's size, or else inside its hull's bounds, or else inside its largest ball."""
    middle: Vector = vectors.ZERO
    size: Vector = vectors.ZERO
    if body.size is not None:
        size = body.size
    elif body.hull:
        low, high = np.min(body.hull.points, axis=0), np.max(body.hull.points, axis=0)
        middle, size = tuple((low + high) / 2), tuple(high - low)
    else:
        for contact in body.contacts.values():
            width = _inner_width(contact)
            larger = width > size[0]
            middle = tuple(np.where(larger, *pair) for pair in zip(contact.at, middle, strict=True))
            size = (np.maximum(width, size[0]),) * 3
    sized = size[0] > 0
    middle = vectors.scale(vectors.subtract(middle, body.mass_properties()[1]), sized)
    half = vectors.scale(size, BULK / 2)
    record.set(bulk_middle_B=middle, bulk_half_B=half, bulk_reach=vectors.norm(middle) + vectors.largest(list(half)))


def pack_edges(record: Record, edges: tuple[tuple[int, int], ...]) -> None:
    for edge, (first, second) in zip(record.add_records("edges", len(edges)), edges, strict=True):
        edge.set(first=first, second=second)
