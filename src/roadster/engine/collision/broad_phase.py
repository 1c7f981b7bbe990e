"""Choosing the pairs that could meet in the coming step.

Each body gets an allowance: how far any of its points may move. Features further apart than their bodies' allowances
are left out, and a step that overruns an allowance is taken again. Bodies are paired by sweep and prune, so the cost
is linear in bodies that are apart. Planes have no edge, so their pairs with points are always watched.
"""

from roadster.engine.codes import (
    ARC,
    BOX,
    CLEARANCE,
    EDGE_EDGE,
    FAR,
    HULL_CORNER,
    MESH,
    PLANE,
    POINT_SURFACE,
    RK4,
    SPHERES,
    VERTEX_SURFACE,
)
from roadster.engine.collision.allowances import closing_room
from roadster.engine.collision.hulls import edge_distance, highest_face, nearest_on_segment
from roadster.engine.collision.nearby import note_sunk, watch_features, watch_features_on_planes
from roadster.engine.collision.pairs import corner_B, may_touch
from roadster.engine.collision.surfaces import is_buried, solid_gap
from roadster.engine.collision.watchlist import prune, stays_watched, watch
from roadster.engine.interrupts import spend
from roadster.engine.jit.compiler import compiled, inlined, separate
from roadster.engine.jit.lanes import Lanes, Mask, Vec3, anywhere, dot, lanes, least, mask, most, norm, vec, where, zero
from roadster.engine.jit.layout import LANES
from roadster.engine.model import Body, Engine, Surface
from roadster.engine.rigid_body import place, sweep_of

_SPARE = 1.25  # on a body's estimated speed over the step
_REGROWTH, _MOST_TRIES = 1.1, 12  # of the limit on allowances, which is halved while too many pairs are near
_STIR_FLOOR = 0.05  # of a body's reach, for the turning that begins within a step
_FORESIGHT = 1.5  # allowances
_GROWTH = 2.5  # of a step among solids, over the recent ones
_SECTIONS = 8  # of an arc, which are passed over together. They divide its chords evenly.
_NEAR = 0.15  # of a hull's reach: its allowance when a solid is closer than that


@inlined
def _distance(surface: Surface, point: Vec3) -> Lanes:
    return solid_gap(surface, point, zero())[0]


@inlined
def hull_meets(body: Body, surface: Surface, ghost: bool) -> bool:
    return len(body.hulls) > 0 and (not ghost if surface.obstacle else not body.hulls[0].obstacles_only)


@inlined
def _meets_plainly(body: Body, surface: Surface, ghost: bool) -> bool:
    return hull_meets(body, surface, ghost) and not body.hulls[0].crushes


@compiled
def _watch_hulls_on_planes(engine: Engine, for_good: bool) -> None:
    """A change of pairs costs a restart. So in the lanes that will have one anyway, more vertices are taken on."""
    for body in engine.bodies:
        for plane in engine.boundless:
            if stays_watched(engine, plane) != for_good:
                continue
            if may_touch(body, plane.owner) and _meets_plainly(body, plane, False):
                up_B, vertices = body.R.T @ plane.axes.z, body.hulls[0].vertices_B
                height = dot(body.position.now - plane.origin, plane.axes.z)
                margin = where(engine.stale, _FORESIGHT, 1.0) * body.allowance
                for index in range(len(vertices)):
                    near = engine.running & (height + dot(vertices[index], up_B) < margin)
                    watch(engine, near | for_good, VERTEX_SURFACE, body, index, plane, 0)


@compiled
def _watch_planes(engine: Engine) -> None:
    for body in engine.bodies:
        for plane in engine.boundless:
            if may_touch(body, plane.owner) and not plane.meshed:
                for index in range(len(body.contacts)):
                    watch(engine, mask(not body.contacts[index].shaped), POINT_SURFACE, body, index, plane, 0)
    _watch_hulls_on_planes(engine, True)
    if engine.has_solids:
        watch_features_on_planes(engine, True)


@compiled
def _corners_within(surface: Surface, close: Mask, centre: Vec3, reach: Lanes) -> tuple[int, int]:
    """A range that holds the corners within reach of a point, and the starts of such edges along an arc's sides.

    An arc has four corners to each cross-section, and an edge from each to the next section's.
    """
    corners = surface.corners
    if surface.shape != ARC:
        return 0, len(corners)
    reach += (_SECTIONS // 2 + 1) * norm(corners[6] - corners[2]) + 2.0 * surface.half.z
    mirrored, first, last = vec(centre.x, abs(centre.y), centre.z), len(corners), 0
    for index in range(0, len(corners), 4 * _SECTIONS):
        if anywhere(close & (norm(corners[index + 1] - mirrored) < reach)):
            first, last = min(index - 2 * _SECTIONS, first), index + 2 * _SECTIONS + 4
    return max(first, 0), min(last, len(corners))


@compiled
def _watch_hull(engine: Engine, close: Mask, body: Body, surface: Surface, margin: Lanes) -> None:
    hull = body.hulls[0]
    margin += hull.skin
    for index in range(len(hull.core_B)):
        near = _distance(surface, body.position.now + body.R @ hull.core_B[index]) < margin
        watch(engine, close & near, VERTEX_SURFACE, body, index, surface, 0)
    centre, reach = surface.axes.T @ (body.position.now - surface.origin), body.reach + margin
    low, high = _corners_within(surface, close, centre, reach)
    for index in range(low, high):
        within = close & (norm(surface.corners[index] - centre) < reach)
        if anywhere(within):
            corner = corner_B(body, surface, index)
            near = highest_face(hull, corner, corner)[0] < margin
            if len(surface.neighbours) and anywhere(near):
                near &= ~is_buried(surface, surface.origin + surface.axes @ surface.corners[index])
            watch(engine, within & near, HULL_CORNER, body, 0, surface, index)
    sides = len(surface.corners) - 4 if surface.shape == ARC else 0
    for index in range(len(surface.edges)):
        if index < sides and not low <= index < high:
            continue
        edge = surface.edges[index]
        within = close & (
            norm(nearest_on_segment(surface.corners[edge.first] - centre, surface.corners[edge.second] - centre))
            < reach
        )
        if not anywhere(within):
            continue
        first, second = corner_B(body, surface, edge.first), corner_B(body, surface, edge.second)
        within &= highest_face(hull, first, second)[0] < margin
        for own in range(len(hull.edges) if anywhere(within) else 0):
            start = hull.core_B[hull.edges[own].first]
            on_core, on_edge, _ = edge_distance(
                start, hull.core_B[hull.edges[own].second] - start, first, second - first
            )
            watch(engine, within & (norm(on_core - on_edge) < margin), EDGE_EDGE, body, own, surface, index)


@compiled
def _room(body: Body, surface: Surface) -> Lanes:
    """A lower bound on the distance from a body's hull, if it has one, to a solid."""
    distance, normal, _ = solid_gap(surface, body.position.now, zero())
    if surface.shape != BOX or len(body.hulls) == 0:
        return distance - body.reach
    away_B, lowest = body.R.T @ normal, lanes(FAR)
    for vertex in body.hulls[0].vertices_B:
        lowest = least(dot(vertex, away_B), lowest)
    return distance + lowest


@compiled
def _watch_solid(engine: Engine, body: Body, surface: Surface) -> None:
    margin = closing_room(body, surface.owner)
    if surface.has_siblings:  # A support may be sunk beneath the next plate of its road.
        margin -= least(body.peak_depth.extreme.value, 0.0)
    close = engine.running & (_distance(surface, body.position.now) - body.reach < margin)
    room = _room(body, surface) - margin
    if surface.obstacle and len(body.hulls):
        record = body.clearance.value
        nearer = engine.running & (room < most(record, 0.0)) & ((record > 0.0) | ~body.crashed)
        watch(engine, nearer, CLEARANCE, body, 0, surface, 0)
    if not anywhere(close) or (surface.obstacle and engine.ghost):
        return
    for index in range(0 if surface.meshed else len(body.contacts)):
        contact = body.contacts[index]
        near = _distance(surface, body.position.now + body.R @ contact.arm_B) - contact.radius < margin
        watch(engine, close & near & (not contact.shaped), POINT_SURFACE, body, index, surface, 0)
    if _meets_plainly(body, surface, engine.ghost) and anywhere(close & (room < 0.0)):
        _watch_hull(engine, close & (room < 0.0), body, surface, margin)


@compiled
def _watch_solids(engine: Engine, body: Body, owner: Body) -> None:
    for surface in owner.surfaces:
        if surface.shape not in (PLANE, MESH):
            _watch_solid(engine, body, surface)


@compiled
def _watch_neighbours(engine: Engine, body: Body, other: Body) -> None:
    if not may_touch(body, other):
        return
    _watch_solids(engine, body, other)
    _watch_solids(engine, other, body)
    if engine.has_solids:
        watch_features(engine, body, other)
    for index in range(len(body.contacts)):
        contact = body.contacts[index]
        centre = body.position.now + body.R @ contact.arm_B - other.position.now
        for partner in other.contacts:
            if (contact.round or partner.round) and not (contact.shaped or partner.shaped):
                radii = contact.radius + partner.radius
                gap = norm(centre - other.R @ partner.arm_B) - radii
                near = engine.running & (radii > 0.0) & (gap < closing_room(body, other))
                watch(engine, near, SPHERES, body, index, engine.no_surface, partner.index)


@inlined
def span_for_sweep(body: Body, centre: Vec3, radius: Lanes, chosen: Mask) -> None:
    middle = dot(centre, vec(0.8, 0.48, 0.36))  # A skew axis separates bodies that stand in rows or grids.
    low, high = where(chosen, middle - radius, FAR), where(chosen, middle + radius, -FAR)
    body.sweep_low, body.sweep_high = FAR, -FAR
    for lane in range(LANES):
        body.sweep_low, body.sweep_high = min(body.sweep_low, low[lane]), max(body.sweep_high, high[lane])


@compiled
def sort_for_sweep(engine: Engine) -> None:
    order = engine.sweep_order
    for index in range(len(order)):
        body = order[index]
        while index > 0 and order[index - 1].sweep_low > body.sweep_low:
            order[index], order[index - 1] = order[index - 1], body
            index -= 1


@compiled
def _sweep(engine: Engine) -> None:
    for body in engine.bodies:
        radius = lanes(FAR) if body.carries_obstacle else body.reach + body.allowance
        span_for_sweep(body, body.position.now, radius, engine.running)
    sort_for_sweep(engine)
    order = engine.sweep_order
    for index in range(len(order)):
        body = order[index]
        for later in range(index + 1, len(order)):
            other = order[later]
            if other.sweep_low > body.sweep_high:
                break
            spend(engine, 20 + 5 * len(body.contacts) * len(other.contacts))
            if body.index < other.index:
                _watch_neighbours(engine, body, other)
            else:
                _watch_neighbours(engine, other, body)


@compiled
def _allow(engine: Engine, body: Body) -> None:
    """Set a body's allowance. A hull has many features, so near a solid the step is shortened to keep it small."""
    step, floor = least(engine.proposal, engine.cap), 0.02
    if engine.has_solids and engine.method.kind < RK4:  # Their events cut most steps short, and their pairs are many.
        step, floor = least(step, _GROWTH * engine.recent), 0.004
        engine.stride = least(_GROWTH * engine.recent, engine.stride)
    sweep = sweep_of(body, body.rates_B)
    speed = norm(body.velocity.now) + sweep + norm(body.velocity.slopes[0]) * step
    if body.jointed:
        root = body.root.velocity
        stir = norm(body.velocity.now - root.now) + sweep + norm(body.velocity.slopes[0] - root.slopes[0]) * step
        body.stir = _SPARE * most(stir, body.stir_pace) * step + _STIR_FLOOR * body.reach + 1e-6
    speed = _SPARE * most(speed, body.pace)
    body.allowance = speed * step + floor * body.reach + 1e-6
    if engine.method.kind < RK4:
        room = lanes(FAR)
        if len(body.hulls):
            for surface in engine.world.surfaces:
                if surface.shape not in (PLANE, MESH) and (surface.obstacle or hull_meets(body, surface, False)):
                    room = least(_room(body, surface), room)
            room = most(0.99 * room, _NEAR * body.reach)
        room = least(room, engine.roam)
        engine.stride = least(where(room < body.allowance, room / speed, FAR), engine.stride)
        body.allowance = least(room, body.allowance)


@compiled
def _choose_pairs(engine: Engine, budget: float) -> None:
    for pair in engine.pairs:
        on_plane = not pair.of_parts and pair.surface.shape == PLANE
        stays = on_plane and (pair.pairing == POINT_SURFACE or stays_watched(engine, pair.surface))
        lingers = pair.near & ~engine.stale & (on_plane and pair.pairing == VERTEX_SURFACE)
        pair.wanted = pair.near if stays else (pair.touching | lingers) & engine.running
    engine.stride, engine.pairs_left = lanes(FAR), lanes(budget)
    for body in engine.bodies:
        _allow(engine, body)
    for body in engine.bodies:
        if not may_touch(body, engine.world):
            continue
        _watch_solids(engine, body, engine.world)
        if engine.has_solids:
            watch_features(engine, body, engine.world)
    _watch_hulls_on_planes(engine, False)
    if engine.has_solids:
        watch_features_on_planes(engine, False)
    if len(engine.bodies) > 1:
        _sweep(engine)
    engine.stale |= prune(engine) & engine.running


@separate
def cull(engine: Engine) -> None:
    """Choose the pairs for the state at the start of the step, which `now` must hold."""
    if not engine.planes_watched:
        engine.planes_watched, engine.pairs_left = True, lanes(FAR)
        _watch_planes(engine)
        prune(engine)
    if not engine.culls:
        return
    for body in engine.bodies:
        place(body)
    if engine.has_solids:
        note_sunk(engine)
    engine.roam = least(_REGROWTH * engine.roam, FAR)
    tries = _MOST_TRIES if engine.method.kind < RK4 else 0
    while True:
        _choose_pairs(engine, engine.pair_budget if tries else FAR)
        crowded, widest = engine.pairs_left < 0.0, lanes(0.0)
        if not anywhere(crowded):
            return
        for body in engine.bodies:
            widest = most(body.allowance, widest)
        engine.roam, tries = where(crowded, 0.5 * widest, engine.roam), tries - 1
