"""Hulls and surfaces."""

from __future__ import annotations

from typing import TYPE_CHECKING

from roadster.engine.jit.layout import Ref, Struct, Table

if TYPE_CHECKING:
    from roadster.engine.jit.lanes import Lanes, Mat3, Vec3
    from roadster.engine.model.body import Body
    from roadster.engine.model.solids import Solid


class Edge(Struct):
    first: int
    second: int


class Face(Struct):
    normal_B: Vec3
    vertex: int  # one that lies in it


class Hull(Struct):
    """A convex polyhedron: a hard core inside a skin that acts as a bump stop."""

    vertices_B: Table[Vec3]
    core_B: Table[Vec3]
    edges: Table[Edge]
    faces: Table[Face]
    skin: Lanes
    stiffness: Lanes
    damping: Lanes
    friction: Lanes
    obstacles_only: bool
    fragile: bool
    crushes: bool

    scratch = ("vertices_B", "core_B", "edges", "faces")


class Surface(Struct):
    """A plane faces along its z axis. A box or arc is a solid whose running face does."""

    owner: Ref[Body]
    index: int
    name: int
    shape: int
    moves: bool
    obstacle: bool
    road: int  # shared by surfaces that the user has joined; else zero
    has_siblings: bool  # its owner has other surfaces, with which it may make a road
    neighbours: Table[Ref[Surface]]  # those of them that a solid touches in some run
    solid: Ref[Solid]
    meshed: bool  # its owner has a mesh, so points and balls meet it as solids do
    area: Lanes  # of its running face
    friction: Lanes
    restitution: Lanes
    origin_B: Vec3  # a plane's point, a box's centre, an arc's axis
    axes_B: Mat3
    half: Vec3  # half a box's size; an arc's length, half width and half thickness
    radius: Lanes
    lip: Vec3  # direction from an arc's axis to its lip, in its own axes
    corners: Table[Vec3]  # in its own axes
    edges: Table[Edge]

    origin: Vec3
    axes: Mat3

    scratch = ("corners", "edges")
