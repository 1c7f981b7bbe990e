"""Choosing the pairs of features that could meet in the coming step.

Each solid's features are first tried against a box round the other. A mesh offers only those in the leaves of its tree
that the box reaches, so its cost grows as the logarithm of its triangles. What is left is measured in full.
"""

from roadster.engine.codes import (
    AXIS,
    BENT,
    BUMP_STOP,
    CAP,
    CORNER,
    DISC,
    FACE,
    FAR,
    FEATURES,
    FLAT,
    MESH,
    OF_HULL,
    OF_SURFACE,
    POINT,
    QUARTER,
    RIGID,
    RIM,
    SHEET,
    SPRING,
)
from roadster.engine.collision.allowances import closing_room
from roadster.engine.collision.features import bound_features, can_lie_flat, measure_features, size_of, tilt_of
from roadster.engine.collision.hulls import edge_distance
from roadster.engine.collision.pairs import may_touch
from roadster.engine.collision.solids import choose, is_face, is_line, lay, put_on_rim, radial_toward, radius_of, vertex
from roadster.engine.collision.surfaces import surface_gap
from roadster.engine.collision.tree import after, box_of
from roadster.engine.collision.watchlist import place_pair, renew, stays_watched
from roadster.engine.interrupts import spend
from roadster.engine.jit.compiler import compiled, inlined, separate
from roadster.engine.jit.lanes import (
    Lanes,
    Mask,
    Mat3,
    Vec3,
    anywhere,
    cross,
    dot,
    lanes,
    least,
    mask,
    most,
    norm,
    vec,
    where,
    zero,
)
from roadster.engine.model import Body, Engine, Feature, Pair, Solid, Surface

_FEATURE_BITS = 30  # of the key, for each side
_STARTS_WITHIN = 0.25  # of a solid's size: how deep an overlap at the start is looked for


@inlined
def _all_round(length: Lanes) -> Vec3:
    return vec(length, length, length)


@inlined
def _overlaps(low: Vec3, high: Vec3, other_low: Vec3, other_high: Vec3) -> Mask:
    apart = most(low - other_high, other_low - high)
    return most(most(apart.x, apart.y), apart.z) < 0.0


@inlined
def _spread(axes: Mat3, half: Vec3) -> Vec3:
    return abs(axes.x) * half.x + abs(axes.y) * half.y + abs(axes.z) * half.z


@compiled
def _bounds(solid: Solid, margin: Lanes) -> tuple[Vec3, Vec3]:
    """A solid's box with a margin. A sunk point needs it only toward the surface, which matters on a fine mesh."""
    sunk = solid.axes.T @ solid.sunk
    if solid.form != POINT:
        margin += 1.5 * norm(sunk)
    return solid.low + least(sunk, 0.0) - _all_round(margin), solid.high + most(sunk, 0.0) + _all_round(margin)


@compiled
def _seen_from(other: Solid, solid: Solid, margin: Lanes) -> tuple[Vec3, Vec3]:
    """A box along another solid's axes that holds that one."""
    low, high = _bounds(solid, margin)
    middle = other.axes.T @ (solid.origin + solid.axes @ ((low + high) * 0.5) - other.origin)
    half = _spread(other.axes.T @ solid.axes, (high - low) * 0.5)
    return middle - half, middle + half


@compiled
def _reaches(feature: Feature, solid: Solid, low: Vec3, high: Vec3) -> Mask:
    """Whether a feature may come into a box along a solid's axes."""
    if feature.kind in (FLAT, BENT):
        return mask(True)
    first = solid.axes.T @ (feature.start - solid.origin)
    own_low, own_high, grown = first, first, radius_of(feature)
    if is_line(feature.kind):
        last = first + (solid.axes.T @ feature.direction) * feature.length
        own_low, own_high = least(first, last), most(first, last)
    elif feature.kind == FACE:
        owner = feature.solid
        for place in range(owner.face_starts[feature.index] + 1, owner.face_starts[feature.index + 1]):
            corner = solid.axes.T @ (vertex(owner, owner.corners[place]) - solid.origin)
            own_low, own_high = least(corner, own_low), most(corner, own_high)
    else:
        grown += feature.length
    return _overlaps(own_low - _all_round(grown), own_high + _all_round(grown), low, high)


@inlined
def _is_thin(feature: Feature) -> bool:
    return feature.kind == AXIS and feature.solid.form == DISC


@compiled
def _can_meet(own: Feature, far: Feature) -> bool:
    if is_face(own.kind) or is_face(far.kind):
        probe, face = (far, own) if is_face(own.kind) else (own, far)
        return probe.kind == CORNER or (probe.kind == QUARTER and (face.kind != BENT or probe.index % 2 == 0))
    if own.kind == QUARTER or far.kind == QUARTER:
        return False
    if own.kind == CORNER or far.kind == CORNER:
        second_crossing = (own.kind == RIM and own.index % 2 == 1) or (far.kind == RIM and far.index % 2 == 1)
        return (own.kind == AXIS or far.kind == AXIS or own.solid.round or far.solid.round) and not second_crossing
    if own.kind == RIM or far.kind == RIM:
        return own.kind != far.kind or far.index % 2 == 0
    return not (_is_thin(own) or _is_thin(far))


@compiled
def _roughly_near(own: Feature, far: Feature, margin: Lanes) -> Mask:
    """From each feature's plane, or the ball or capsule that holds it."""
    margin += radius_of(own) + radius_of(far)
    if far.kind in (BENT, FLAT):
        return mask(True) if far.kind == BENT else dot(own.start - far.start, far.direction) < margin + own.length
    if is_face(own.kind) or is_face(far.kind):
        probe, face = (far, own) if is_face(own.kind) else (own, far)
        return abs(dot(probe.start - face.start, face.direction)) < margin + probe.length
    own_span = own.direction * own.length if is_line(own.kind) else vec(1e-100, 0.0, 0.0)
    far_span = far.direction * far.length if is_line(far.kind) else vec(0.0, 1e-100, 0.0)
    for feature in (own, far):
        if feature.kind in (RIM, CAP):
            margin += feature.length
    first, second, _ = edge_distance(own.start, own_span, far.start, far_span)
    return norm(first - second) < margin


@compiled
def _is_near(pair: Pair, margin: Lanes, depth: Lanes) -> Mask:
    """A margin bounds how far points move. Those that slide along a rim or a shallow crossing move further."""
    own, far = pair.own, pair.far
    near = (pair.gap < margin + depth) & (
        (pair.gap > -margin - depth - radius_of(own) - radius_of(far)) | (far.kind == FLAT)
    )
    if own.kind == QUARTER and far.kind == BENT:  # The least tilt can swing its deepest point right round the rim.
        return near
    if can_lie_flat(pair):
        radius = own.length if own.kind == QUARTER else far.length
        return near & (pair.inside > -2.0 * (margin + least(radius, margin / tilt_of(pair))))
    if is_line(own.kind) and is_line(far.kind):
        return (norm(cross(own.direction, far.direction)) < 0.3) | (near & (pair.inside > -4.0 * margin))
    if own.kind != CORNER and far.kind != CORNER and not is_face(far.kind) and not is_face(own.kind):
        return norm(own.point - far.point) - radius_of(own) - radius_of(far) < margin + depth
    return near & (pair.inside > -2.0 * margin)


@compiled
def _describe(engine: Engine, pair: Pair, own: Feature, far: Feature) -> None:
    solid, other = own.solid, far.solid
    choose(pair.own, solid, own.place)
    choose(pair.far, other, far.place)
    pair.pairing, pair.body, pair.other, pair.surface = FEATURES, solid.owner, other.owner, other.surface
    pair.of_hull, pair.of_parts = solid.role == OF_HULL, other.role != OF_SURFACE
    pair.contact, pair.partner = solid.contact, other.contact if pair.of_parts else solid.contact
    pair.other_name = pair.partner.name if pair.of_parts else other.surface.name
    pair.law = BUMP_STOP if pair.of_hull else RIGID if pair.contact.rigid and pair.partner.rigid else SPRING
    pair.both_move, pair.rolls, pair.on_road, pair.face_only = other.owner.index >= 0, pair.contact.wheel, False, False
    renew(engine, pair)


@compiled
def _watch_pair(engine: Engine, wanted: Mask, own: Feature, far: Feature) -> None:
    key = (FEATURES << _FEATURE_BITS | own.solid.first_feature + own.place) << _FEATURE_BITS
    place, made = place_pair(engine, wanted, key | far.solid.first_feature + far.place)
    if made:
        _describe(engine, engine.pairs[place], own, far)


@compiled
def _try_pair(engine: Engine, own: Feature, far: Feature, margin: Lanes, depth: Lanes) -> None:
    wanted, trial = own.near & far.near & _roughly_near(own, far, margin + depth), engine.trial[0]
    if anywhere(wanted):
        choose(trial.own, own.solid, own.place)
        choose(trial.far, far.solid, far.place)
        trial.body = own.solid.owner
        measure_features(trial)
        bound_features(engine, trial)
        _watch_pair(engine, wanted & _is_near(trial, margin, depth + 1e-3 * size_of(trial)), own, far)


@compiled
def _list_own(engine: Engine, solid: Solid, other: Solid, close: Mask, margin: Lanes) -> int:
    """Put in `candidates` a solid's features that are near another. Returns their number."""
    count = 0
    low, high = _bounds(other, margin)
    for place in range(len(solid.features)):
        feature = engine.candidates[count]
        choose(feature, solid, place)
        lay(feature)
        feature.near = close & _reaches(feature, other, low, high)
        count += anywhere(feature.near)
    return count


@compiled
def _crushable(solid: Solid) -> Lanes:
    return solid.crush.given.now.x if solid.crushes else lanes(0.0)


@compiled
def _watch_solid(engine: Engine, solid: Solid, other: Solid, margin: Lanes) -> None:
    starting = where(engine.fresh, _STARTS_WITHIN * least(solid.size, other.size), 0.0)
    reach = margin + starting + 3.0 * solid.inset + _crushable(solid) + _crushable(other)
    low, high = _seen_from(other, solid, reach)
    close = engine.running & _overlaps(low, high, other.low, other.high)
    if not anywhere(close):
        return
    depth = reach - margin + 1.5 * norm(solid.sunk)
    count, far = _list_own(engine, solid, other, close, margin + depth), engine.candidates[len(engine.candidates) - 1]
    own_low, own_high = _bounds(solid, reach)
    node, leaves = 1 if count else 0, len(other.leaf_starts) - 1
    while node > 0 and anywhere(close & (engine.pairs_left >= 0.0)):
        reached = close
        if leaves > 1:
            node_low, node_high = box_of(other, node)
            reached &= _overlaps(low, high, node_low, node_high)
        if anywhere(reached) and node >= leaves:
            for place in range(other.leaf_starts[node - leaves], other.leaf_starts[node - leaves + 1]):
                choose(far, other, place)
                lay(far)
                far.near = reached & _reaches(far, solid, own_low, own_high)
                looked_into = depth if other.form != SHEET or is_face(far.kind) else depth - starting
                for index in range(count if anywhere(far.near) else 0):
                    if _can_meet(engine.candidates[index], far):
                        _try_pair(engine, engine.candidates[index], far, margin, looked_into)
                spend(engine, 30 + 20 * count)
        node = 2 * node if anywhere(reached) and node < leaves else after(node)


@inlined
def _meets(engine: Engine, solid: Solid, other: Solid) -> bool:
    """The first has the earlier role."""
    if other.role == OF_HULL or (solid.role == OF_HULL and other.role != OF_SURFACE):
        return not (solid.alone or other.alone)
    if solid.role == OF_SURFACE or (other.surface.obstacle and engine.ghost):
        return False
    if solid.role == OF_HULL:  # Whatever else its owner has, a surface that is no mesh meets a hull in the plain way.
        return not solid.owner.hulls[0].obstacles_only and (solid.crushes or other.surface.shape == MESH)
    return not (solid.plain and other.plain)


@inlined
def _is_plane(solid: Solid) -> bool:
    return solid.features[0] == FLAT


@separate
def watch_features(engine: Engine, body: Body, other: Body) -> None:
    """Ask for the pairs between two bodies, but for those with planes."""
    margin = closing_room(body, other)
    for solid in body.solids:
        for partner in other.solids:
            first, second = (partner, solid) if partner.role < solid.role else (solid, partner)
            if not _is_plane(second) and _meets(engine, first, second):
                _watch_solid(engine, first, second, margin)


@compiled
def _watch_for_good(engine: Engine, solid: Solid, plane: Solid) -> None:
    own, far = engine.candidates[0], engine.candidates[len(engine.candidates) - 1]
    choose(far, plane, 0)
    for place in range(len(solid.features)):
        choose(own, solid, place)
        if _can_meet(own, far):
            _watch_pair(engine, mask(True), own, far)


@separate
def watch_features_on_planes(engine: Engine, for_good: bool) -> None:
    """Ask for the pairs with those planes that stay watched, or else with the others."""
    for plane in engine.boundless:
        for body in engine.bodies:
            for solid in body.solids:
                if stays_watched(engine, plane) != for_good or not may_touch(body, plane.owner):
                    break
                if for_good and _meets(engine, solid, plane.solid):
                    _watch_for_good(engine, solid, plane.solid)
                elif _meets(engine, solid, plane.solid):
                    _watch_solid(engine, solid, plane.solid, body.allowance)


@separate
def note_sunk(engine: Engine) -> None:
    """Find how deep each solid is."""
    for body in engine.bodies:
        for solid in body.solids:
            solid.sunk = zero()
    for pair in engine.pairs:
        if pair.pairing == FEATURES and pair.law != RIGID and anywhere(pair.touching):
            solid = pair.own.solid
            measure_features(pair)
            solid.sunk = where(pair.touching & (-pair.gap > norm(solid.sunk)), pair.normal * -pair.gap, solid.sunk)


@separate
def lowest_gap(engine: Engine, solid: Solid, surface: Surface) -> Lanes:
    """The least gap between a surface and a solid's corners and rims, for a column."""
    feature, lowest = engine.candidates[0], lanes(FAR)
    for place in range(len(solid.features)):
        choose(feature, solid, place)
        if feature.kind == CORNER or (feature.kind == QUARTER and feature.index % 4 == 0):
            lay(feature)
            if feature.kind == QUARTER:
                put_on_rim(feature, radial_toward(feature, -surface_gap(surface, feature.start, zero())[1]))
            crushed = solid.crushed[place] if solid.crushes else lanes(0.0)
            lowest = least(surface_gap(surface, feature.point, zero())[0] - solid.radius + crushed, lowest)
    return lowest
