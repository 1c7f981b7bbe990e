"""Contacts, hulls and surfaces as the engine's solids. A scenario of points, balls and plain surfaces needs none."""

import functools
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from roadster.engine import codes
from roadster.engine.codes import FAR, KINDS
from roadster.engine.model import Contact as ContactRecord
from roadster.packing import vectors
from roadster.packing.arena import Number, Record
from roadster.packing.elements import Sites
from roadster.packing.hulls import bump_stops
from roadster.packing.surfaces import RIM_CHORDS, Piece, rim_points
from roadster.packing.topology import Topology, of_convex, of_polygons, of_triangles
from roadster.packing.vectors import IDENTITY, UPRIGHT, ZERO, Matrix, Vector
from roadster.scenario import Arc, Body, Contact, Scenario
from roadster.scenario.geometry import CUBE, is_ball

_ONES = (1.0, 1.0, 1.0)
_LEAST_INSET, _MOST_INSET = 1e-5, 0.02  # of a solid's size, and of its least half width
_THIN = 1e-6  # of a disc's radius: how far from its plane something still meets it edge on
_PAIRS_PER_FEATURE, _PAIRS_PER_POINT, _SPARE_PAIRS = 3, 24, 300


def _coded(kind: int, indices: Iterable[int]) -> list[int]:
    return [index * KINDS + kind for index in indices]


_DISC = _coded(codes.QUARTER, range(4)) + _coded(codes.RIM, (0, 1, 4, 5)) + [codes.AXIS] + _coded(codes.CAP, (0, 4))
_CYLINDER = _coded(codes.QUARTER, range(4, 8)) + _DISC


class Outline(NamedTuple):
    """A solid's geometry, measured like `at`."""

    form: int
    origin: Vector
    axes: Matrix = IDENTITY
    scale: Vector = _ONES
    radius: Number = 0.0
    low: Vector = ZERO  # without the radius
    high: Vector = ZERO
    topology: Topology | None = None
    features: Any = (codes.CORNER,)  # those of one without a topology

    @property
    def half(self) -> Vector:
        return tuple(np.maximum(-low, high) for low, high in zip(self.low, self.high, strict=True))

    @property
    def size(self) -> Number:
        """How far it extends from its origin."""
        half = self.half
        return (np.hypot(*half[:2]) if self.form in (codes.DISC, codes.CYLINDER) else vectors.norm(half)) + self.radius


def _polyhedral(form: int, topology: Topology, origin: Vector, axes: Matrix, scale: Vector = _ONES) -> Outline:
    low, high = (
        tuple(map(np.multiply, end.tolist(), scale)) for end in (topology.points.min(0), topology.points.max(0))
    )
    return Outline(form, origin, axes, scale, 0.0, low, high, topology, topology.features)


def outline_of(contact: Contact) -> Outline:
    if contact.form == "ball":
        return Outline(codes.POINT, contact.at, radius=contact.radius)
    if contact.axis is not None:
        along, radius = vectors.unit(contact.axis), contact.radius
        upright = abs(along[2]) > 0.8
        first = vectors.unit(vectors.cross(along, (1.0 * upright, 0.0, 1.0 - upright)))
        half = (radius, _THIN * radius if contact.width is None else contact.width / 2, radius)
        form, features = (codes.DISC, _DISC) if contact.width is None else (codes.CYLINDER, _CYLINDER)
        axes: Matrix = (first, along, vectors.cross(first, along))
        return Outline(form, contact.at, axes, half, 0.0, vectors.scale(half, -1.0), half, None, features)
    axes = vectors.compose(UPRIGHT, vectors.turned(contact.attitude, UPRIGHT))
    topology, middle = of_convex(contact.cloud or CUBE)
    origin = vectors.add(contact.at, vectors.apply(axes, middle))
    return _polyhedral(codes.CONVEX, topology, origin, axes, contact.size or _ONES)._replace(radius=contact.radius)


@functools.cache
def _arc_topology() -> Topology:
    """All its faces but the running one, which is not flat."""
    sides = [
        [4 * s + c, 4 * s + c + 4, 4 * s + (c + 1) % 4 + 4, 4 * s + (c + 1) % 4]
        for c in range(4)
        for s in range(RIM_CHORDS)
    ]
    ends = [[0, 1, 2, 3], [4 * RIM_CHORDS + corner for corner in (3, 2, 1, 0)]]
    topology = of_polygons(np.array(rim_points(Arc(radius=1, end_angle=3, width=1, thickness=1))), sides + ends)
    running = (topology.features % KINDS == codes.FACE) & (topology.features // KINDS < RIM_CHORDS)
    features = np.append(topology.features[~running], codes.BENT)
    return topology._replace(features=features, leaf_starts=np.array([0, len(features)]))


@functools.lru_cache(maxsize=8)
def _mesh_topology(triangles: Any) -> Topology:
    return of_triangles(triangles.vertices, triangles.faces)


def _outline_of_piece(piece: Piece) -> Outline:
    source: Any = piece.source
    if piece.shape == codes.PLANE:
        return Outline(
            codes.SHEET, piece.origin, piece.axes, low=(-1e6,) * 3, high=(1e6, 1e6, 0.0), features=[codes.FLAT]
        )
    if piece.shape == codes.BOX:
        return _polyhedral(codes.CONVEX, of_convex(CUBE)[0], piece.origin, piece.axes, vectors.scale(piece.half, 2.0))
    if piece.shape == codes.MESH:
        return _polyhedral(codes.SHEET, _mesh_topology(source.triangles), piece.origin, piece.axes, source.scaling)
    outer, arc = source.radius + source.thickness, _polyhedral(codes.SHEET, _arc_topology(), piece.origin, piece.axes)
    return arc._replace(low=(-outer, -piece.half[1], -outer), high=(outer, piece.half[1], outer))


def _pack_outline(record: Record, outline: Outline, com: Vector) -> Record:
    origin, grown = vectors.subtract(outline.origin, com), (outline.radius,) * 3
    record.set(form=outline.form, origin_B=origin, axes_B=outline.axes, origin=origin, axes=outline.axes)
    record.set(scale=outline.scale, radius=outline.radius, round=np.any(outline.radius > 0), size=outline.size)
    record.set(low=vectors.subtract(outline.low, grown), high=vectors.add(outline.high, grown))
    tables: dict[str, Any] = {"points": ZERO, "features": outline.features, "leaf_starts": (0, len(outline.features))}
    for name, values in (outline.topology._asdict() if outline.topology else tables).items():
        record.add_values(name, np.ravel(values))
    return record


def _pack_inset(record: Record, outline: Outline, wanted: Number, precision: Number) -> None:
    half = [length + outline.radius for length in outline.half]
    inset = np.minimum(wanted, _MOST_INSET * functools.reduce(np.minimum, half))
    inset = np.maximum(inset, np.maximum(_LEAST_INSET * outline.size, 10 * precision))
    if outline.form != codes.POINT:
        record.set(inset=inset, shrink=tuple(np.minimum(inset / length, 0.5) for length in outline.half))


def _pack_crush(record: Record, crush: Record | None, features: int) -> None:
    if crush:
        record.set(crushes=True, crush=crush)
        record.arena.put(record.table("crushed", features), (0.0,) * features, each_run=True)


def needs_solids(scenario: Scenario, by_owner: list[list[Piece]]) -> bool:
    bodies = scenario.bodies.values()
    if any(piece.shape == codes.MESH for own in by_owner for piece in own):
        return True
    if any(not all(map(is_ball, body.contacts.values())) or (body.hull and body.hull.crush) for body in bodies):
        return True
    touching = sum(bool(body.contacts or body.hull) for body in bodies)
    return touching > 1 and any(body.hull and not body.surfaces for body in bodies)


def _pack_parts(records: list[Record], owner: Record, body: Body, crushes: dict[str, Record], precision: Number) -> int:
    """A body's contacts and hull. Returns how many pairs they may want at once."""
    mass, com, _ = body.mass_properties()
    outlines, budget = [outline_of(contact) for contact in body.contacts.values()], 0
    reach = vectors.largest([vectors.norm(vectors.subtract(each.origin, com)) + each.size for each in outlines])
    for record, law, outline, (name, contact) in zip(
        records, owner.records("contacts"), outlines, body.contacts.items(), strict=False
    ):
        role = codes.OF_WHEEL if contact.wheel else codes.OF_CONTACT
        _pack_outline(record, outline, com).set(contact=law, role=role, plain=is_ball(contact))
        _pack_inset(record, outline, 9.81 * mass / vectors.or_else(contact.stiffness, FAR), precision)
        _pack_crush(record, crushes.get(name), len(outline.features))
        law.set(shaped=not is_ball(contact), solid=record)
        if outline.form == codes.POINT:
            record.set(size=np.where(reach > 0, reach, 1.0))
        budget += _PAIRS_PER_POINT if outline.form == codes.POINT else _PAIRS_PER_FEATURE * len(outline.features)
    if body.hull:
        topology, middle = of_convex(body.hull.points)
        outline, (skin, stiffness, damping) = _polyhedral(codes.CONVEX, topology, middle, IDENTITY), bump_stops(body)
        law = Record(owner.arena, ContactRecord, owner.arena.reserve(ContactRecord.words))
        law.set(owner=owner, name=codes.HULL, stiffness=stiffness, damping=damping, friction=body.hull.friction)
        record = _pack_outline(records[len(outlines)], outline, com)
        record.set(contact=law, role=codes.OF_HULL, alone=bool(body.surfaces))
        _pack_inset(record, outline, 0.2 * skin, precision)
        _pack_crush(record, crushes.get(""), len(outline.features))
        budget += _PAIRS_PER_FEATURE * len(outline.features)
    return budget


def pack_solids(
    engine: Record, scenario: Scenario, by_owner: list[list[Piece]], sites: Sites, precision: Number
) -> int:
    """Returns how many pairs of features may be wanted at once."""
    budget, numbered, largest = _SPARE_PAIRS, 0, 1
    owners = zip(
        [engine["world"], *engine.records("bodies")], [("", None), *scenario.bodies.items()], by_owner, strict=True
    )
    for owner, (name, body), own in owners:
        parts = len(body.contacts) + bool(body.hull) if body else 0
        records = owner.add_records("solids", parts + len(own))
        if body:
            site = sites.get((name, "crush"))
            crushes = {label: part.record for label, part in site.parts.items()} if site else {}
            budget += _pack_parts(records, owner, body, crushes, precision)
        meshed = any(piece.shape == codes.MESH for piece in own)
        for record, surface, piece in zip(records[parts:], owner.records("surfaces"), own, strict=True):
            _pack_outline(record, _outline_of_piece(piece), body.mass_properties()[1] if body else ZERO)
            record.set(role=codes.OF_SURFACE, plain=not meshed)
            surface.set(solid=record, meshed=meshed)
            if isinstance(piece.source, Arc):
                record.add_values("varied", rim_points(piece.source))
        for record, surface in zip(records, [engine["no_surface"]] * parts + owner.records("surfaces"), strict=True):
            record.set(owner=owner, surface=surface, first_feature=numbered)
            numbered += record.length("features")
        largest = max([largest, *(record.length("features") for record in records[:parts])])
    engine.set(has_solids=True).table("candidates", largest + 2)
    engine.table("trial", 1)
    return budget
