"""A mesh's tree of boxes, and the distance from a point to the mesh.

Node n has the children 2n and 2n + 1, so a walk needs no stack. The leaves are the second half of the nodes.
"""

from roadster.engine.codes import FACE, FAR, KINDS
from roadster.engine.collision.hulls import nearest_on_segment
from roadster.engine.collision.solids import own_vertex
from roadster.engine.jit.compiler import compiled, inlined, separate
from roadster.engine.jit.lanes import (
    Lanes,
    Mask,
    Vec3,
    anywhere,
    cross,
    dot,
    lanes,
    least,
    mask,
    most,
    norm,
    unit,
    vec,
    where,
    zero,
)
from roadster.engine.jit.layout import LANES
from roadster.engine.model import Solid, Surface

_TIE = 1e-12  # metres


@inlined
def box_of(solid: Solid, node: int) -> tuple[Vec3, Vec3]:
    boxes, at = solid.boxes, 6 * node
    low, high = vec(boxes[at], boxes[at + 1], boxes[at + 2]), vec(boxes[at + 3], boxes[at + 4], boxes[at + 5])
    return low * solid.scale, high * solid.scale


@inlined
def after(node: int) -> int:
    """The next node that is not below this one, or zero."""
    while node & 1:
        node >>= 1
    return node + 1 if node else 0


@compiled
def _to_box(solid: Solid, node: int, point: Vec3) -> Lanes:
    low, high = box_of(solid, node)
    return norm(most(most(low - point, point - high), 0.0))


@compiled
def _to_triangle(solid: Solid, face: int, point: Vec3) -> tuple[Vec3, Vec3, Mask]:
    """The way from a triangle to a point, the triangle's normal, and whether that way starts on the mesh's border."""
    first = solid.face_starts[face]
    start, end = own_vertex(solid, solid.corners[first + 2]) - point, own_vertex(solid, solid.corners[first]) - point
    normal = unit(cross(end - start, own_vertex(solid, solid.corners[first + 1]) - point - start))
    nearest, over, bordering = vec(FAR, 0.0, 0.0), mask(True), mask(False)
    for place in range(first + 2, first - 1, -1):
        start = own_vertex(solid, solid.corners[place]) - point
        on_side = nearest_on_segment(start, end)
        lead, border = norm(nearest) - norm(on_side), solid.wings[place] < 0
        bordering = where(lead > _TIE, mask(border), bordering | ((lead > -_TIE) & border))
        nearest, over = where(lead > 0.0, on_side, nearest), over & (dot(cross(start, end), normal) >= 0.0)
        end = start
    return -where(over, normal * dot(normal, end), nearest), normal, bordering & ~over


@compiled
def _upper_bound(solid: Solid, point: Vec3) -> Lanes:
    """The distance to some triangle that is near, found for each lane by always taking the nearer child."""
    bound, leaves = lanes(FAR), len(solid.leaf_starts) - 1
    for lane in range(LANES):
        node = 1
        while node < leaves:
            node = 2 * node + (_to_box(solid, 2 * node + 1, point)[lane] < _to_box(solid, 2 * node, point)[lane])
        for place in range(solid.leaf_starts[node - leaves], solid.leaf_starts[node - leaves + 1]):
            if solid.features[place] % KINDS == FACE:
                bound = least(norm(_to_triangle(solid, solid.features[place] // KINDS, point)[0]), bound)
    return bound


@separate
def mesh_gap(surface: Surface, point: Vec3) -> tuple[Lanes, Vec3, Lanes]:
    """The distance, which is negative behind the mesh; the nearest face's normal; and a margin for being over it."""
    solid, point = surface.solid, surface.axes.T @ (point - surface.origin)
    bound, leaves, node = _upper_bound(solid, point) + 2.0 * _TIE, len(solid.leaf_starts) - 1, 1
    distance, height, normal, beside = lanes(FAR), lanes(0.0), zero(), mask(False)
    while node > 0:
        reached = _to_box(solid, node, point) < least(distance + 2.0 * _TIE, bound)
        if anywhere(reached) and node >= leaves:
            for place in range(solid.leaf_starts[node - leaves], solid.leaf_starts[node - leaves + 1]):
                if solid.features[place] % KINDS == FACE:
                    way, facing, bordering = _to_triangle(solid, solid.features[place] // KINDS, point)
                    nearer, tied = norm(way) < distance - _TIE, norm(way) < distance + _TIE
                    # Of the faces at the nearest edge, the one most square to the point tells the side.
                    better = reached & (nearer | (tied & (abs(dot(way, facing)) > abs(height))))
                    beside = where(reached & nearer, bordering, beside | (reached & tied & bordering))
                    distance, height = where(better, norm(way), distance), where(better, dot(way, facing), height)
                    normal = where(better, facing, normal)
        node = 2 * node if anywhere(reached) and node < leaves else after(node)
    return where((height < 0.0) & ~beside, -distance, distance), surface.axes @ normal, where(beside, -distance, FAR)
