"""Surfaces as the engine's planes and solids. A cavity becomes its six walls."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from roadster.engine import codes
from roadster.packing import vectors
from roadster.packing.arena import Names, Number, Record
from roadster.packing.hulls import pack_edges, polyhedron
from roadster.packing.vectors import IDENTITY, UPRIGHT, ZERO, Matrix, Vector
from roadster.scenario import Arc, Box, Cavity, Mesh, Plane, Terrain
from roadster.scenario.geometry import CUBE
from roadster.scenario.world import is_obstacle

RIM_CHORDS = 96
"""A hull meets an arc's curved rims as this many chords: within 1.2 mm on a half circle of radius 10 m."""

STEEPEST = 0.1
"""The least upward part of the normal of a plane that counts as a floor."""

AnySurface = Plane | Box | Cavity | Arc | Mesh | Terrain


class Piece(NamedTuple):
    name: str
    source: AnySurface
    shape: int
    origin: Vector
    axes: Matrix
    half: Vector = ZERO
    road: str | None = None
    hidden: bool = False  # it lies wholly inside others, and has no edges of its own

    @property
    def turned(self) -> bool:
        return self.axes is not IDENTITY and self.axes is not UPRIGHT

    @property
    def obstacle(self) -> bool:
        return is_obstacle(self.source)

    def reach(self, centre: Vector) -> Number:
        """How far a solid extends from a point."""
        if isinstance(self.source, Arc):
            extent = np.hypot(self.source.radius + self.source.thickness, self.half[1])
        else:
            extent = vectors.norm(self.half)
        return (
            0.0
            if self.shape == codes.PLANE or self.hidden
            else vectors.norm(vectors.subtract(self.origin, centre)) + extent
        )


def pieces(surfaces: Mapping[str, AnySurface], on_body: bool) -> Iterator[Piece]:
    roads = _roads(surfaces)
    for name, surface in surfaces.items():
        road = roads.get(name)
        if isinstance(surface, Plane):
            yield Piece(
                name, surface, codes.PLANE, surface.point, (ZERO, ZERO, vectors.unit(surface.normal)), ZERO, road
            )
            continue
        up = vectors.turned(surface.attitude, IDENTITY)
        if on_body:  # A solid's running face is its top, and a body's z axis points down.
            up = UPRIGHT if up is IDENTITY else vectors.compose(UPRIGHT, up)
        if isinstance(surface, Mesh | Terrain):
            extent = np.abs(surface.triangles.vertices).max(axis=0).tolist()
            yield Piece(
                name, surface, codes.MESH, surface.center, up, tuple(map(np.multiply, extent, surface.scaling)), road
            )
        elif isinstance(surface, Box):
            yield Piece(name, surface, codes.BOX, surface.center, up, vectors.scale(surface.size, 0.5), road)
        elif isinstance(surface, Arc):
            axis = vectors.add(surface.entry, vectors.scale(up[2], surface.radius))
            half = (3 * surface.radius, surface.width / 2, surface.thickness / 2)
            yield Piece(name, surface, codes.ARC, axis, up, half, road)
        else:
            axes = IDENTITY if up is UPRIGHT else up
            for (axis, size), side in itertools.product(zip(axes, surface.size, strict=True), (1.0, -1.0)):
                normal = vectors.scale(axis, side)
                point = vectors.subtract(surface.center, vectors.scale(normal, size / 2))
                yield Piece(name, surface, codes.PLANE, point, (ZERO, ZERO, normal), ZERO, road)


def _roads(surfaces: Mapping[str, AnySurface]) -> dict[str, str]:
    """For each joined surface, one name that stands for its whole road."""
    roads: dict[str, set[str]] = {}
    for name, surface in surfaces.items():
        if surface.joins is not None:
            joined = roads.get(name, {name}) | roads.get(surface.joins, {surface.joins})
            roads.update(dict.fromkeys(joined, joined))
    return {name: min(joined) for name, joined in roads.items()}


def pack_surface(record: Record, piece: Piece, com: Vector, names: Names) -> None:
    source = piece.source
    record.set(name=names.number(piece.name), shape=piece.shape, road=names.number(piece.road) if piece.road else 0)
    record.set(origin_B=vectors.subtract(piece.origin, com), axes_B=piece.axes, half=piece.half)
    record.set(friction=source.friction, restitution=codes.FAR if source.restitution is None else source.restitution)
    record.set(obstacle=piece.obstacle, area=_area(source))
    if isinstance(source, Box) and not piece.hidden:
        cube = polyhedron(CUBE)
        record.add_values("corners", [tuple(map(np.multiply, 2 * row, piece.half)) for row in cube.vertices])
        pack_edges(record, cube.edges)
    elif isinstance(source, Arc):
        record.set(radius=source.radius, lip=(np.sin(source.end_angle), 0.0, -np.cos(source.end_angle)))
        record.add_values("corners", rim_points(source))
        pack_edges(record, _RIM_EDGES)


def _area(source: AnySurface) -> Number:
    """Of flush faces the smaller counts. An arc's always does, because it rises from the other."""
    if isinstance(source, Box):
        return source.size[0] * source.size[1]
    return 0.0 if isinstance(source, Arc) else codes.FAR if isinstance(source, Plane | Cavity) else codes.FAR / 2


def rim_points(arc: Arc) -> list[Vector]:
    """The four corners of each cross-section, in order round it."""
    inner, outer, side = arc.radius, arc.radius + arc.thickness, arc.width / 2
    points: list[tuple[Any, ...]] = []
    for station in range(RIM_CHORDS + 1):
        angle = arc.end_angle * (station / RIM_CHORDS)
        sine, cosine = np.sin(angle), np.cos(angle)
        points += [
            (r * sine, y, -r * cosine) for r, y in ((inner, -side), (inner, side), (outer, side), (outer, -side))
        ]
    return points


_RIM_EDGES = (
    *((corner, corner + 4) for corner in range(4 * RIM_CHORDS)),
    *((end + corner, end + (corner + 1) % 4) for end in (0, 4 * RIM_CHORDS) for corner in range(4)),
)
