"""Distances from a point to planes, boxes and arcs.

An arc is treated as a box bent round its axis: its three coordinates run along it, across it and through it. A `face`
is a unit vector along one of a solid's own axes. Holding a point to the face that it entered by keeps the force's
direction, however deep the point goes or however thin the solid is.
"""

from roadster.engine.codes import ARC, FAR, MESH, PLANE
from roadster.engine.collision.tree import mesh_gap
from roadster.engine.jit.compiler import compiled, inlined, separate
from roadster.engine.jit.lanes import (
    Lanes,
    Mask,
    Mat3,
    Vec3,
    across,
    anywhere,
    columns,
    dot,
    lanes,
    least,
    mask,
    most,
    norm,
    sign,
    unit,
    vec,
    where,
    zero,
)
from roadster.engine.model import Surface

TOP_PREFERENCE = 1e-9
"""Metres by which the running face wins a tie, so that a point level with it is on it."""

SEAM = 1e-5
"""Metres. An edge that stands out from a neighbour by less than this is no edge."""

OVERLAP = 3.0
"""In units of the precision of switches: how far past its edge a face holds on, so that the next has engaged."""


@compiled
def section(surface: Surface, point: Vec3) -> tuple[Vec3, Mat3]:
    """A point's coordinates from the middle of a solid, and the world directions in which they grow."""
    local = surface.axes.T @ (point - surface.origin)
    if surface.shape != ARC:
        return local, surface.axes
    spoke, lip = vec(local.x, 0.0, local.z), surface.lip
    after_entry, before_lip = local.x, local.x * lip.z - local.z * lip.x
    margin = where(lip.x > 0.0, least(after_entry, before_lip), most(after_entry, before_lip))
    by_entry = -local.z > dot(spoke, lip)
    end = where(by_entry, vec(0.0, 0.0, -1.0), lip)
    within = (margin >= 0.0) & (dot(spoke, spoke) > 0.0)
    outward = where(within, unit(spoke), end)
    distance = dot(spoke, outward)
    beyond = where(within, -norm(outward - end) * surface.radius, abs(where(by_entry, after_entry, before_lip)))
    along = where(by_entry, -1.0, 1.0) * (surface.half.x + beyond)
    axes = columns(vec(-outward.z, 0.0, outward.x), vec(0.0, 1.0, 0.0), -outward)
    return vec(along, local.y, surface.radius + surface.half.z - distance), surface.axes @ axes


@inlined
def _nearest_face(offset: Vec3, excess: Vec3) -> Vec3:
    side = where(excess.x > excess.y, vec(1.0, 0.0, 0.0), vec(0.0, 1.0, 0.0))
    return where(excess.z + TOP_PREFERENCE > most(excess.x, excess.y), vec(0.0, 0.0, 1.0), side) * sign(offset)


@inlined
def face_toward(direction: Vec3) -> Vec3:
    return _nearest_face(direction, abs(direction))


@compiled
def nearest_face(surface: Surface, point: Vec3) -> Vec3:
    offset, _ = section(surface, point)
    return _nearest_face(offset, abs(offset) - surface.half)


@compiled
def solid_gap(surface: Surface, point: Vec3, face: Vec3) -> tuple[Lanes, Vec3, Lanes]:
    """Signed gap, outward normal, and how far the point is from where they stop holding.

    With a face, they are measured to it and hold within its edges. With none, they are the true distance to the
    solid and hold outside it.
    """
    offset, axes = section(surface, point)
    excess = abs(offset) - surface.half
    outside = most(excess, 0.0)
    distance = norm(outside)
    held = dot(face, face) > 0.0
    face = where(held, face, _nearest_face(offset, excess))
    clear = ~held & (distance > TOP_PREFERENCE)
    gap = where(clear, distance, dot(face, offset) - dot(abs(face), surface.half))
    normal = where(clear, unit(outside * sign(offset)), face) if anywhere(clear) else face
    lateral = excess - abs(face) * FAR
    return gap, axes @ normal, where(held, -most(most(lateral.x, lateral.y), lateral.z), gap)


@compiled
def surface_gap(surface: Surface, point: Vec3, face: Vec3) -> tuple[Lanes, Vec3, Lanes]:
    """`solid_gap` for any shape."""
    if surface.shape == PLANE:
        return dot(point - surface.origin, surface.axes.z), surface.axes.z, lanes(FAR)
    if surface.shape == MESH:
        return mesh_gap(surface, point)
    return solid_gap(surface, point, face)


@separate
def is_buried(surface: Surface, point: Vec3) -> Mask:
    """Whether a point of a solid's edge is on no true edge, because a neighbour carries on past one of its faces."""
    offset, axes = section(surface, point)
    room = surface.half - abs(offset)
    outward = sign(offset) * vec(
        where(room.x < SEAM, SEAM, 0.0), where(room.y < SEAM, SEAM, 0.0), where(room.z < SEAM, SEAM, 0.0)
    )
    buried = mask(False)
    for across_face in (vec(outward.x, 0.0, 0.0), vec(0.0, outward.y, 0.0), vec(0.0, 0.0, outward.z)):
        beside = point + axes @ (across_face * 2.0 - outward)
        on_face = dot(across_face, across_face) > 0.0
        for index in range(len(surface.neighbours) if anywhere(on_face) else 0):
            buried |= on_face & (surface_gap(surface.neighbours[index], beside, zero())[0] < TOP_PREFERENCE)
    return buried


@compiled
def starting_face(box: Surface, point: Vec3) -> Vec3:
    """The face for a point that starts inside a box: the nearest, but the top rather than a side at a seam."""
    face, top = nearest_face(box, point), vec(0.0, 0.0, 1.0)
    offset, axes = section(box, point)
    to_top_edge = (face + top) * box.half - (abs(face) + top) * offset
    return where((face.z == 0.0) & (offset.z > 0.0) & is_buried(box, point + axes @ to_top_edge), top, face)


@compiled
def normal_rate(surface: Surface, point: Vec3, face: Vec3, normal: Vec3, velocity: Vec3) -> Vec3:
    """How fast the normal turns as a point moves over a solid: round an edge, or along an arc."""
    offset, axes = section(surface, point)
    outside = most(abs(offset) - surface.half, 0.0)
    beyond = vec(where(outside.x > 0.0, 1.0, 0.0), where(outside.y > 0.0, 1.0, 0.0), where(outside.z > 0.0, 1.0, 0.0))
    local = axes.T @ velocity
    rounding = (dot(face, face) == 0.0) & (norm(outside) > TOP_PREFERENCE)
    rate = where(rounding, across(axes @ (local * beyond), normal) / norm(outside), zero())
    if surface.shape == ARC:
        bend = local.x * dot(normal, axes.z) / (surface.radius + surface.half.z - offset.z)
        rate -= where(outside.x > 0.0, zero(), axes.x * bend)
    return rate
