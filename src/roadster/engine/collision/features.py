"""The geometry of a pair of features: their gap and normal, where those hold, and how they change.

Two solids touch where a corner meets a face or two edges cross, and rounded ones also where a corner meets an edge or
another corner. A rim is a curved edge, and its lowest point meets a face as a corner does. Each such pair has a gap
that is a smooth function of the two poses, and a margin `inside` that is positive where that gap is one between the
solids.

Where outlines line up exactly, a corner is neither on a face nor off it. So the margins are taken with the first
solid's outline drawn in a little. Equal blocks then stand on four corners, and a block slides over a flush joint.

A rim that lies flat has no lowest point. Near there that point is pinned to the rim, with three more a quarter turn
apart.
"""

from roadster.engine.codes import AXIS, BENT, CAP, CORNER, DISC, EDGE, FACE, FAR, HYSTERESIS, QUARTER, RIM, SHEET
from roadster.engine.collision.rims import FOLD, find_on_rim, firmness, rim_margin
from roadster.engine.collision.solids import (
    cone,
    cone_at,
    drawn_in,
    follow,
    is_face,
    is_line,
    lay,
    put_on_rim,
    radial_toward,
    radius_of,
    vertex,
)
from roadster.engine.collision.surfaces import OVERLAP, solid_gap
from roadster.engine.jit.compiler import compiled, inlined, separate
from roadster.engine.jit.lanes import (
    Lanes,
    Mask,
    Vec3,
    across,
    anywhere,
    clip,
    cross,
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
from roadster.engine.model import Engine, Feature, Pair
from roadster.engine.rigid_body import point_velocity

LYING_FLAT = 2e-4
"""Sine of the tilt under which a rim's lowest point is pinned. It is freed at twice that."""

ALIKE = 0.7
"""The cosine between the normals of two faces that are one road, and not a floor and a wall."""

_PARALLEL = 1e-4  # sine of the angle under which two edges do not cross, and their ends take over
_LOOSE = 0.7  # A sunk corner still bears while its solid dips this much further, times the corner's sharpness.
_NARROWEST = 0.01  # sine of the angle of a groove that is not just the two sides of a sheet
_NOTCH_LAP = 10.0  # times the inset of the solid that meets it
_LAP, _WALL_LAP = 0.25, 10.0  # times its depth: how far a point stays with a face past its edge, and past a wall's foot


@compiled
def _on_face(pair: Pair, probe: Feature, face: Feature) -> tuple[Lanes, Vec3]:
    """The height of a corner or of a rim's point over a face, and the face's normal."""
    normal = face.direction
    if face.kind == BENT:
        follow(face, probe.start)
        if probe.kind == QUARTER:
            find_on_rim(probe, face)
        return face.solid.surface.radius - norm(face.point - probe.point), unit(face.point - probe.point)
    if probe.kind == QUARTER:
        pinned, radial = dot(pair.pin, pair.pin) > 0.0, radial_toward(probe, -normal)
        for _ in range(probe.index % 4):
            radial = cross(probe.direction, radial)
        put_on_rim(probe, where(pinned, probe.solid.axes @ pair.pin, radial))
        beside = mask(probe.index % 2 == 1)  # Until they are pinned these two are as high as the centre, so act there.
        probe.point = where(beside & ~pinned, probe.start, probe.point)
        probe.tangent = where(~(pinned | beside), probe.tangent, 0.0)
    height = dot(probe.point - face.start, normal)
    face.point = probe.point - normal * height
    return height, normal


@inlined
def _are_curves(own: Feature, far: Feature) -> bool:
    return own.kind != CORNER and far.kind != CORNER


@compiled
def _between(own: Feature, far: Feature) -> tuple[Lanes, Vec3]:
    """The distance between two corners, lines or rims, and the direction from the second."""
    if not _are_curves(own, far):
        follow(own, far.start)
        follow(far, own.start)
    elif own.kind == RIM:
        find_on_rim(own, far)
    elif far.kind == RIM:
        find_on_rim(far, own)
    else:
        common = cross(own.direction, far.direction)
        along = dot(cross(far.start - own.start, far.direction), common) / most(dot(common, common), 1e-300)
        own.point, own.tangent = own.start + own.direction * clip(along, -own.length, 2.0 * own.length), own.direction
        follow(far, own.point)
    apart = own.point - far.point
    normal = unit(apart)
    if _are_curves(own, far) and own.kind != AXIS and far.kind != AXIS:  # These may pass right through each other.
        common = cross(own.tangent, far.tangent)
        outward = sign(dot(common, cone(own, zero())[1] - cone(far, zero())[1]))
        normal = where(norm(common) > 0.5 * _PARALLEL, unit(common) * outward, normal)
    return dot(apart, normal), normal


@inlined
def loss(pair: Pair, feature: Feature) -> Lanes:
    """How far a feature has been crushed."""
    solid = feature.solid
    if not solid.crushes:
        return lanes(0.0)
    return where(pair.touching, feature.lost + solid.crush.given.now.x, solid.crushed[feature.place])


@separate
def measure_features(pair: Pair) -> None:
    own, far = pair.own, pair.far
    lay(own)
    lay(far)
    if is_face(far.kind):
        distance, normal = _on_face(pair, own, far)
    elif is_face(own.kind):
        distance, normal = _on_face(pair, far, own)
        normal = -normal
    else:
        distance, normal = _between(own, far)
    reach = radius_of(own) - loss(pair, own)
    pair.gap, pair.normal = distance - reach - radius_of(far) + loss(pair, far) + pair.relief, normal
    pair.arm = own.point - normal * reach - pair.body.position.now


@compiled
def _lap(face: Feature, wing: int, corner: Vec3, side: Vec3, depth: Lanes, spare: Lanes) -> Lanes:
    """Beneath a hollow of a mesh there is a wedge that is under neither face, so each is carried on past it."""
    way = unit(across(vertex(face.solid, wing) - corner, unit(side)))
    rise = dot(way, face.direction)
    overhangs = (rise > _NARROWEST) & (dot(way, cross(face.direction, side)) > 0.0)
    lap = where(rise > -0.5, _LAP * least(depth, norm(side)), 0.0)
    lap += clip(10.0 * rise, 0.0, 1.0) * spare
    return most(where(overhangs, _WALL_LAP / rise, where(rise > ALIKE, _WALL_LAP, rise)) * depth, lap)


@compiled
def _within(face: Feature, point: Vec3, inset: Lanes) -> Lanes:
    """How far a point is from being no longer over a face. In a hollow it is given back the inset of its outline."""
    solid, room = face.solid, lanes(FAR)
    if face.kind == CAP:
        return face.length - norm(across(point - face.start, face.direction))
    if face.kind == BENT:
        return solid_gap(solid.surface, point, vec(0.0, 0.0, 1.0))[2]
    if face.kind == FACE:
        first, last = solid.face_starts[face.index], solid.face_starts[face.index + 1]
        height, end = dot(point - face.start, face.direction), face.start
        depth, spare = most(-height, 0.0), most(4.0 * inset - most(height, 0.0), 0.0)
        for place in range(last - 1, first - 1, -1):
            corner = vertex(solid, solid.corners[place])
            inward = dot(point - corner, unit(cross(face.direction, end - corner)))
            if solid.form == SHEET and solid.wings[place] >= 0 and anywhere(depth + spare > 0.0):
                inward += _lap(face, solid.wings[place], corner, end - corner, depth, spare)
            room, end = least(inward, room), corner
    return room


@compiled
def _leeway(feature: Feature, outward: Vec3) -> Lanes:
    """Positive while a direction points roughly out of a solid at a feature."""
    rise, inward = cone(feature, outward)
    if feature.solid.form == DISC and feature.solid.contact.rigid:  # Only its tilt tells its two sides apart.
        return 2.5 * LYING_FLAT - rise
    return _LOOSE * norm(inward) - rise


@inlined
def _from_ends(line: Feature, shift: Lanes) -> Lanes:
    along = dot(line.point - line.start, line.direction) + shift
    return least(along, line.length - along) if is_line(line.kind) else lanes(FAR)


@inlined
def size_of(pair: Pair) -> Lanes:
    return least(pair.own.solid.size, pair.far.solid.size)


@compiled
def _past_notch(pair: Pair, room: Lanes) -> Lanes:
    """How far a mesh's edge is carried on past an end at which others rise. An edge would slip between them there."""
    edge, lap = pair.far, lanes(0.0)
    widest = 2.0 * most(-pair.gap - radius_of(pair.own), 0.0) + _NOTCH_LAP * pair.own.solid.inset
    weight = clip(2.0 - abs(room) / widest, 0.0, 1.0)
    later = dot(edge.point - edge.start, edge.direction) > 0.5 * edge.length
    for end in range(2 if anywhere(weight > 0.0) else 0):
        rise = cone_at(edge.solid, edge.solid.edges[4 * edge.index + end], pair.normal)[0]
        lap = where(later if end else ~later, weight * widest * clip(10.0 * rise, 0.0, 1.0), lap)
    return lap


@compiled
def _margin_between(pair: Pair, nudge: Vec3) -> Lanes:
    own, far, normal = pair.own, pair.far, pair.normal
    mixed, own_part, far_part = dot(own.tangent, far.tangent), dot(nudge, own.tangent), dot(nudge, far.tangent)
    common = cross(own.tangent, far.tangent)
    skew = most(dot(common, common), _PARALLEL * _PARALLEL) if _are_curves(own, far) else lanes(1.0)
    margin = _from_ends(own, (mixed * far_part - own_part) / skew)
    room = _from_ends(far, (far_part - mixed * own_part) / skew)
    if far.kind == EDGE and far.solid.form == SHEET and own.kind != CORNER:
        room += _past_notch(pair, room)
    margin = least(room, margin)
    if _are_curves(own, far):
        rounded = (radius_of(own) + radius_of(far) > 0.0) & (own.kind == RIM or far.kind == RIM)
        margin = least(where(rounded, FAR, (norm(common) - _PARALLEL) * size_of(pair)), margin)
    if _are_curves(own, far) or own.kind == AXIS or far.kind == AXIS:
        return least(least(_leeway(own, -normal), _leeway(far, normal)) * size_of(pair), margin)
    apart = across(across(own.point + nudge - far.point, own.tangent), far.tangent)
    rise = most(cone(own, -unit(apart))[0], cone(far, unit(apart))[0])
    return least(-rise * norm(apart), margin)


@inlined
def tilt_of(pair: Pair) -> Lanes:
    """The sine of the angle between a rim's plane and its face."""
    return norm(cross(pair.own.direction, pair.far.direction))


@inlined
def can_lie_flat(pair: Pair) -> bool:
    return (pair.own.kind == QUARTER and pair.far.kind != BENT) or pair.far.kind == QUARTER


@separate
def bound_features(engine: Engine, pair: Pair) -> None:
    """Set `inside`, for a pair that has just been measured. Neighbouring features overlap by a hair."""
    own, far = pair.own, pair.far
    nudge = drawn_in(own.solid, own.point)
    if is_face(far.kind):
        inset = own.solid.inset if own.solid.contact.rigid else lanes(0.0)
        margin = least(_within(far, own.point + nudge, inset), _leeway(own, -pair.normal) * size_of(pair))
    elif is_face(own.kind):
        margin = least(_within(own, far.point - nudge, lanes(0.0)), _leeway(far, pair.normal) * size_of(pair))
    else:
        margin = _margin_between(pair, nudge)
    if (far.kind == BENT and own.kind == QUARTER) or (own.kind == RIM and far.kind != CORNER):
        margin = least(rim_margin(own, far), margin)
    elif far.kind == RIM and own.kind != CORNER:
        margin = least(rim_margin(far, own), margin)
    if can_lie_flat(pair):
        steep = tilt_of(pair) * tilt_of(pair) * (1.0 / LYING_FLAT**2)
        steep = where(dot(pair.pin, pair.pin) > 0.0, 4.0 - steep, steep - 1.0)
        pair.flat_guard.value = where(pair.near, 10.0 * steep + HYSTERESIS, FAR)
    pair.inside = margin + OVERLAP / engine.sharpness


@compiled
def pin_or_free(pair: Pair, chosen: Mask) -> None:
    rim = pair.own if pair.own.kind == QUARTER else pair.far
    spoke = rim.solid.axes.T @ (rim.curving * -rim.length)
    pair.pin = where(chosen, where(dot(pair.pin, pair.pin) > 0.0, zero(), spoke), pair.pin)


@inlined
def _slid(turning: Vec3, normal: Vec3, probe: Feature, spin: Vec3) -> Lanes:
    """How fast a rim's lowest point moves round it."""
    falling = dot(turning, probe.tangent) + dot(normal, cross(spin, probe.tangent))
    return where(falling == 0.0, 0.0, -falling / dot(normal, probe.curving))


@separate
def follow_features(pair: Pair) -> tuple[Vec3, Vec3]:
    """How fast the normal turns, and the velocity of the place of contact. The normal stays square to both tangents."""
    own, far, body, other, normal = pair.own, pair.far, pair.body, pair.other, pair.normal
    own_velocity = point_velocity(body, own.point - body.position.now)
    far_velocity = point_velocity(other, far.point - other.position.now)
    if is_face(own.kind):
        turning = cross(body.spin, normal)
        return turning, far_velocity + far.tangent * _slid(turning, normal, far, other.spin) + turning * radius_of(far)
    if is_face(far.kind) and far.kind != BENT:
        turning = cross(other.spin, normal)
        return turning, own_velocity + own.tangent * _slid(turning, normal, own, body.spin) - turning * radius_of(own)
    drift, mixed = own_velocity - far_velocity, dot(own.tangent, far.tangent)
    distance = dot(own.point - far.point, normal)
    own_tip, far_tip = dot(normal, cross(body.spin, own.tangent)), dot(normal, cross(other.spin, far.tangent))
    own_bend, far_bend = dot(normal, own.curving), dot(normal, far.curving)
    own_give, far_give = 1.0 + distance * own_bend, 1.0 - distance * far_bend
    own_drive, far_drive = -dot(drift, own.tangent) - distance * own_tip, dot(drift, far.tangent) + distance * far_tip
    firm, straight = firmness(own, far)
    inverse = sign(firm) / most(abs(firm), 0.3 * FOLD * straight)  # Where two places merge, they move without bound.
    own_speed = (far_give * own_drive + mixed * far_drive) * inverse
    far_speed = (own_give * far_drive + mixed * own_drive) * inverse
    own_dip, far_dip = -own_tip - own_bend * own_speed, -far_tip - far_bend * far_speed
    sharp = (own.tangent * (own_dip - mixed * far_dip) + far.tangent * (far_dip - mixed * own_dip)) / (
        1.0 - mixed * mixed
    )
    rounded = across(drift + own.tangent * own_speed - far.tangent * far_speed, normal) / distance
    turning = where((radius_of(own) + radius_of(far) > 0.0) | (far.kind == BENT), rounded, sharp)
    return turning, own_velocity + own.tangent * own_speed - turning * radius_of(own)
