"""Anything that touches, as corners, edges and faces."""

from __future__ import annotations

from typing import TYPE_CHECKING

from roadster.engine.jit.layout import Ref, Struct, Table
from roadster.engine.model.signals import Signal, Track

if TYPE_CHECKING:
    from roadster.engine.jit.lanes import Lanes, Mask, Mat3, Vec3
    from roadster.engine.model.body import Body
    from roadster.engine.model.parts import Contact
    from roadster.engine.model.shapes import Surface


class Crush(Struct):
    number: int  # tells it from the others
    force: Lanes
    depth: Lanes
    given: Track  # in x: how far it has given way in all

    yielding: Mask
    guard: Signal


class Solid(Struct):
    """A contact, a hull or a surface, in axes of its own. A disc or cylinder lies along y."""

    owner: Ref[Body]
    contact: Ref[Contact]  # its law, which a surface has none of
    surface: Ref[Surface]
    role: int
    form: int
    plain: bool  # two such meet as points, balls and hulls do
    alone: bool  # a hull that meets only surfaces
    round: bool  # its radius is positive in some run
    first_feature: int  # numbers its features among all solids'
    origin_B: Vec3  # inside it, if it is convex
    axes_B: Mat3
    scale: Vec3  # of `points`; for a cylinder its radius, half its width and its radius again
    radius: Lanes  # by which it is grown all round
    low: Vec3  # the corners of a box that holds it
    high: Vec3
    size: Lanes  # a length that turns angles into metres
    inset: Lanes  # how far its outline is drawn in to break ties,
    shrink: Vec3  # and that as a part of each half width
    features: Table[int]  # each an index times KINDS, plus a kind
    points: Table[float]
    varied: Table[Vec3]  # in place of those, where they differ between runs
    ring_starts: Table[int]
    rings: Table[int]  # each vertex's neighbours
    edges: Table[int]  # four vertices each: its ends, and one in each of its faces
    face_starts: Table[int]
    corners: Table[int]  # each face's, anticlockwise from outside
    wings: Table[int]  # for the side that starts at each of those, a vertex of the face beyond it, or -1
    boxes: Table[float]  # a binary tree of bounds on `points`, six numbers each, with its root second
    leaf_starts: Table[int]  # each leaf's features
    crushes: bool
    crush: Ref[Crush]
    crushed: Table[Lanes]  # what each feature has lost

    origin: Vec3
    axes: Mat3
    sunk: Vec3  # from its deepest point to the surface above that

    embedded = True
    scratch = (
        *("features", "points", "varied", "ring_starts", "rings", "edges", "face_starts", "corners", "wings", "boxes"),
        *("leaf_starts", "origin", "axes", "sunk"),
    )


class Feature(Struct):
    """One corner, edge, rim or face of a solid."""

    solid: Ref[Solid]
    place: int  # among its solid's features
    kind: int
    index: int
    lost: Lanes  # while it touches: what it has lost, less all that its solid has given way

    near: Mask
    start: Vec3  # a corner, the start of a line, the centre of a rim, or a point of a face
    direction: Vec3  # along a line, or outward from a face or along a rim's axis
    length: Lanes  # of a line, or a rim's radius
    point: Vec3  # the nearest to the other feature of its pair
    tangent: Vec3  # zero unless that point can slide along it
    curving: Vec3  # the tangent's change in a metre

    scratch = ("near", "start", "direction", "length", "point", "tangent", "curving")
