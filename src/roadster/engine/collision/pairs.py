"""The geometry of a pair: its gap, its normal (from the other toward the body), its point, and the velocity there."""

from roadster.engine.codes import EDGE_EDGE, FEATURES, HULL_CORNER, PLANE, POINT_SURFACE, SPHERES, VERTEX_SURFACE
from roadster.engine.collision.features import measure_features
from roadster.engine.collision.hulls import box_distance, core_distance, edge_distance
from roadster.engine.collision.surfaces import is_buried, solid_gap
from roadster.engine.jit.compiler import compiled, inlined
from roadster.engine.jit.lanes import Lanes, Mask, Vec3, anywhere, dot, norm, unit, where, zero
from roadster.engine.model import Body, Pair, Surface
from roadster.engine.rigid_body import point_velocity


@compiled
def may_touch(body: Body, other: Body) -> bool:
    touches = body.index != other.index
    for index in body.adjoining:
        touches &= index != other.index
    return touches


@inlined
def counts(pair: Pair) -> Mask:
    """Whether a rigid pair's gap is one between the two bodies."""
    return pair.near & ~pair.shadowed & ~pair.spent & (pair.touching | (pair.inside > 0.0) | (pair.pairing != FEATURES))


@inlined
def corner_B(body: Body, surface: Surface, index: int) -> Vec3:
    """A solid's corner in a body's axes."""
    return body.R.T @ (surface.origin + surface.axes @ surface.corners[index] - body.position.now)


@inlined
def contact_centre(pair: Pair) -> Vec3:
    return pair.body.position.now + pair.body.R @ pair.contact.arm_B


@inlined
def other_arm(pair: Pair) -> Vec3:
    return pair.body.position.now + pair.arm - pair.other.position.now


@compiled
def hull_to_box(body: Body, box: Surface, wanted: Mask, simplex: Vec3) -> tuple[Lanes, Vec3, Vec3]:
    """The true distance, the direction from the box, and a simplex to start the next search from."""
    centre = body.R.T @ (box.origin - body.position.now)
    distance, direction, simplex = box_distance(body.hulls[0], centre, body.R.T @ box.axes, box.half, wanted, simplex)
    return distance, body.R @ direction, simplex


@compiled
def _measure_spheres(pair: Pair) -> None:
    arm = pair.body.R @ pair.contact.arm_B
    apart = pair.body.position.now + arm - pair.other.position.now - pair.other.R @ pair.partner.arm_B
    pair.gap = norm(apart) - pair.contact.radius - pair.partner.radius
    pair.normal = unit(apart)
    pair.arm = arm - pair.normal * pair.contact.radius


@inlined
def _measure_clearance(pair: Pair, wanted: Mask) -> None:
    """An overlap's depth is only a bound, which depends on where the search began. So that is sought afresh."""
    gap, normal, simplex = hull_to_box(pair.body, pair.surface, wanted, pair.first_simplex)
    again = wanted & (gap <= 0.0) & (pair.first_simplex.x > 0.0)
    if anywhere(again):
        depth, outward, _ = hull_to_box(pair.body, pair.surface, again, zero())
        gap, normal = where(again, depth, gap), where(again, outward, normal)
    pair.gap, pair.normal, pair.simplex, pair.arm = gap, normal, where(gap > 0.0, simplex, 0.0), zero()


@compiled
def _measure_hull(pair: Pair, busy: Mask) -> None:
    body, surface = pair.body, pair.surface
    hull, R = body.hulls[0], body.R
    if pair.pairing == VERTEX_SURFACE:
        core = R @ hull.core_B[pair.own_feature]
        distance, normal, _ = solid_gap(surface, body.position.now + core, zero())
    elif pair.pairing == HULL_CORNER:
        corner = corner_B(body, surface, pair.other_feature)
        distance, outward = core_distance(hull, corner)
        core, normal = R @ (corner - outward * distance), -(R @ outward)
    elif pair.pairing == EDGE_EDGE:
        own, edge = hull.edges[pair.own_feature], surface.edges[pair.other_feature]
        start, other_start = hull.core_B[own.first], corner_B(body, surface, edge.first)
        other_span = corner_B(body, surface, edge.second) - other_start
        on_core, on_edge, pair.inside = edge_distance(start, hull.core_B[own.second] - start, other_start, other_span)
        core, distance, normal = R @ on_core, norm(on_core - on_edge), R @ unit(on_core - on_edge)
        matters = pair.touching | ((distance < 2.0 * hull.skin) & (pair.inside > -hull.skin))  # See `free_gap`.
        if len(surface.neighbours) and anywhere(matters):
            buried = matters & is_buried(surface, body.position.now + R @ on_edge)
            pair.inside = where(buried, -hull.skin, pair.inside)
    else:
        _measure_clearance(pair, pair.near & busy)
        return
    pair.gap, pair.normal, pair.arm = distance - hull.skin, normal, core - normal * hull.skin


@inlined
def measure(pair: Pair, busy: Mask) -> None:
    body, surface = pair.body, pair.surface
    if pair.pairing == POINT_SURFACE:
        arm, radius = body.R @ pair.contact.arm_B, pair.contact.radius
        if surface.shape == PLANE:
            normal = surface.axes.z
            distance = dot(body.position.now + arm - surface.origin, normal)
        else:
            distance, normal, pair.inside = solid_gap(surface, body.position.now + arm, pair.face)
        pair.gap, pair.normal, pair.arm = distance - radius, normal, arm - normal * radius
    elif pair.pairing == FEATURES:
        measure_features(pair)
    elif pair.pairing == SPHERES:
        _measure_spheres(pair)
    elif pair.pairing == VERTEX_SURFACE and surface.shape == PLANE:
        pair.arm, pair.normal = body.R @ body.hulls[0].vertices_B[pair.own_feature], surface.axes.z
        pair.gap = dot(body.position.now + pair.arm - surface.origin, pair.normal)
    else:
        _measure_hull(pair, busy)


@compiled
def remeasure(pair: Pair, busy: Mask) -> None:
    """`measure` for callers that need not carry a copy of it."""
    measure(pair, busy)


@inlined
def relative_velocity(pair: Pair) -> Vec3:
    velocity = point_velocity(pair.body, pair.arm)
    if pair.both_move:
        velocity -= point_velocity(pair.other, other_arm(pair))
    return velocity
