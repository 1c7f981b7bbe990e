"""Which pairs of features count, and how a contact passes from one to the next.

A pair may have a negative gap and yet be no contact: its face is on the far side, or is hidden in a neighbour. It is
`spent` until it leaves that region. Pairs that stand for one place of contact, as on the edge between two triangles,
are twins. They share one spring and one grip, and their coming and going is no event.
"""

from roadster.engine.codes import (
    BENT,
    BUMP_STOP,
    CLASSROOM,
    CLOSED,
    CORNER,
    CYLINDER,
    DISC,
    FACE,
    FAR,
    FEATURES,
    FLAT,
    MESH,
    QUARTER,
    RIGID,
    SHEET,
)
from roadster.engine.collision.features import ALIKE, loss, pin_or_free, size_of
from roadster.engine.collision.pairs import relative_velocity
from roadster.engine.collision.seams import note_missed
from roadster.engine.collision.solids import is_face, middle_of
from roadster.engine.collision.surfaces import SEAM, TOP_PREFERENCE, is_buried, surface_gap
from roadster.engine.collision.watchlist import furnish, let_go, place_of
from roadster.engine.jit.compiler import compiled, inlined, separate
from roadster.engine.jit.lanes import Lanes, Mask, anywhere, dot, lanes, least, mask, most, norm, where, zero
from roadster.engine.model import Engine, Pair

_SLACK = 1e-3  # of a solid's size: a feature that arrives from the side this deep has only just been missed
_OPPOSED = -0.5  # the cosine between the normals of two faces of a thin plate
_SAME_PLACE, _SAME_DEPTH = 0.4, 0.3  # of a rim's radius, and of the greater depth


@inlined
def _is_kin(pair: Pair, other: Pair) -> bool:
    return other.pairing == FEATURES and other.body.index == pair.body.index


@compiled
def _kin(engine: Engine, pair: Pair) -> tuple[int, int]:
    """The range of the pairs of features that have the same body."""
    pairs = engine.pairs
    first = last = place_of(engine, pair.key)
    while first > 0 and _is_kin(pair, pairs[first - 1]):
        first -= 1
    while last < len(pairs) and _is_kin(pair, pairs[last]):
        last += 1
    return first, last


@inlined
def _same_solid(pair: Pair, other: Pair) -> bool:
    return pair.own.solid.first_feature == other.own.solid.first_feature and pair.other.index == other.other.index


@inlined
def _same_solids(pair: Pair, other: Pair) -> bool:
    return _same_solid(pair, other) and pair.far.solid.first_feature == other.far.solid.first_feature


@inlined
def _same_probe(pair: Pair, other: Pair) -> bool:
    return _same_solid(pair, other) and pair.own.place == other.own.place and pair.own.kind in (CORNER, QUARTER)


@inlined
def _round_one_rim(pair: Pair, other: Pair) -> bool:
    own, far = pair.own.kind == other.own.kind == QUARTER, pair.far.kind == other.far.kind == QUARTER
    return (own and pair.own.place != other.own.place and pair.far.kind != BENT) or (
        far and pair.far.place != other.far.place
    )


@compiled
def _are_twins(pair: Pair, other: Pair) -> Mask:
    if pair.key == other.key or not _same_solid(pair, other) or _round_one_rim(pair, other):
        return mask(False)
    alike, within = dot(pair.normal, other.normal) > ALIKE, 1e-7 * size_of(pair)
    depth = -least(pair.gap, other.gap)
    alike &= abs(pair.gap - pair.relief - other.gap + other.relief) < _SAME_DEPTH * most(depth, 0.0) + 1e-5 * size_of(
        pair
    )
    if _same_probe(pair, other):
        return alike
    for solid in (pair.own.solid, pair.far.solid):
        if solid.form in (DISC, CYLINDER) and not (is_face(pair.far.kind) and is_face(other.far.kind)):
            within = most(_SAME_PLACE * least(solid.scale.x, size_of(pair)), within)
    return alike & (norm(pair.own.point - other.own.point) < within)


@inlined
def _share_a_spring(pair: Pair, other: Pair) -> Mask:
    """Sprung twins stay so for as long as both touch."""
    return (pair.road == other.road) & (pair.key != other.key and other.law != RIGID)


@inlined
def _in_region(engine: Engine, pair: Pair) -> Mask:
    return pair.near & (pair.inside > 0.0) & (pair.gap * engine.sharpness < 1.0)


@compiled
def _is_hidden(pair: Pair) -> Mask:
    """Whether a surface's feature lies in a neighbour, or in a flush joint with one."""
    surface, hidden = pair.surface, mask(False)
    if not is_face(pair.far.kind) and surface.shape != MESH:
        return is_buried(surface, pair.far.point)
    outside = pair.body.position.now + pair.arm + pair.normal * (SEAM - pair.gap)
    for neighbour in surface.neighbours:
        hidden |= surface_gap(neighbour, outside, zero())[0] < TOP_PREFERENCE
    return hidden


@compiled
def _depth_along(engine: Engine, pair: Pair, first: int, last: int) -> Lanes:
    """How far two solids overlap along a pair's normal."""
    depth = -pair.gap
    for index in range(first, last):
        other = engine.pairs[index]
        if _same_solids(pair, other):
            counts = other.near & (other.inside > 0.0) & (dot(pair.normal, other.normal) > ALIKE)
            depth = where(counts, most(-other.gap, depth), depth)
    return depth


@compiled
def _starts_in_contact(engine: Engine, pair: Pair, first: int, last: int) -> Mask:
    """Solids that overlap at the start are taken to have come together along the way in which they overlap least."""
    depth, far = _depth_along(engine, pair, first, last), pair.far.solid
    shallowest = mask(True) if far.form == SHEET else dot(pair.own.solid.origin - far.origin, pair.normal) > 0.0
    for index in range(first, last):
        other = engine.pairs[index]
        if _same_solids(pair, other):
            rival = other.near & (other.inside > 0.0)
            rival &= dot(pair.normal, other.normal) < (_OPPOSED if far.form == SHEET else ALIKE)
            if anywhere(rival):
                shallowest &= ~rival | (depth < _depth_along(engine, other, first, last) + TOP_PREFERENCE)
    return shallowest


@compiled
def _are_back_to_back(pair: Pair, other: Pair) -> Mask:
    """Whether features that look opposite ways are two sides of a plate, and not the walls of a groove or a hole."""
    if pair.far.solid.form != SHEET or not _same_probe(pair, other):
        return mask(pair.far.solid.form != SHEET)
    across = (middle_of(other.far) if other.far.kind == FACE else other.far.point) - pair.far.point
    return dot(across, pair.normal) < SEAM


@compiled
def _is_admitted(engine: Engine, pair: Pair, place: int) -> Mask:
    """Whether a pair that has come into its region is a contact. One from the side has some depth already."""
    if pair.far.kind == FLAT:
        return mask(True)
    first, last = _kin(engine, pair)
    sunk, opposed = lanes(0.0), mask(False)
    for index in range(first, last):
        other = engine.pairs[index]
        earlier = other.touching | (_in_region(engine, other) & ~other.spent & (index < place))
        if anywhere(earlier) and other.other.index == pair.other.index:
            cosine = dot(pair.normal, other.normal)
            share = where(cosine > ALIKE, 1.5, 0.2 if _same_probe(pair, other) else 0.0)
            sunk = where(other.touching, most(share * (other.relief - other.gap), sunk), sunk)
            if _same_solids(pair, other):
                opposed |= earlier & (cosine < _OPPOSED) & _are_back_to_back(pair, other)
    allowed = sunk + pair.own.solid.radius + pair.far.solid.radius + 3.0 * pair.own.solid.inset + _SLACK * size_of(pair)
    if engine.method.kind == CLASSROOM:
        allowed += 2.0 * engine.method.step * most(-dot(relative_velocity(pair), pair.normal), 0.0)
    admitted = -pair.gap < allowed
    if pair.law == RIGID and is_face(pair.far.kind) and not pair.of_parts and anywhere(~admitted):
        # However it came there, a point that is truly inside a surface leaves by the nearest face.
        admitted |= (
            abs(surface_gap(pair.surface, pair.own.point, zero())[0] - pair.own.solid.radius - pair.gap) < CLOSED
        )
    if anywhere(engine.fresh):
        admitted = where(engine.fresh, _starts_in_contact(engine, pair, first, last), admitted)
    if len(pair.surface.neighbours) and anywhere(admitted):
        admitted &= ~_is_hidden(pair)
    return admitted & ~opposed


@compiled
def _deposit(pair: Pair, chosen: Mask) -> None:
    for feature in (pair.own, pair.far):
        if feature.solid.crushes:
            crushed = feature.solid.crushed
            crushed[feature.place] = where(
                chosen, most(loss(pair, feature), crushed[feature.place]), crushed[feature.place]
            )


@compiled
def _allow_for_depth(engine: Engine, pair: Pair, open_: Mask) -> Mask:
    """A rigid pair that comes in from the side, a little deep, may be on its way out. It next strikes there."""
    deep, clear = open_ & (pair.inside > 0.0) & (pair.gap + pair.preload < -CLOSED), open_ & (pair.gap > CLOSED)
    clear &= pair.preload > 0.0
    if engine.method.kind != CLASSROOM and anywhere(deep):
        note_missed(engine, pair, deep & (-pair.gap > 2.0 * _SLACK * size_of(pair) + 3.0 * pair.own.solid.inset))
    pair.preload = where(deep, CLOSED - pair.gap, where(clear, 0.0, pair.preload))
    return deep | clear


@separate
def review_features(engine: Engine) -> Mask:
    """Pin or free the rims' points, and judge the pairs that have arrived. Returns the lanes where any changed."""
    changed = mask(False)
    for place in range(len(engine.pairs)):
        pair = engine.pairs[place]
        if pair.pairing != FEATURES:
            continue
        busy = engine.busy & pair.near
        flipped = busy & (pair.flat_guard.value < 0.0)
        if anywhere(flipped):
            if pair.law == RIGID:  # A point that is freed moves, and the rim then comes down on its lowest.
                let_go(pair, flipped & (dot(pair.pin, pair.pin) > 0.0))
            pin_or_free(pair, flipped)
        freed = busy & pair.spent & (pair.gap_guard.value < 0.0)
        arrived = busy & ~pair.touching & ~pair.spent & _in_region(engine, pair)
        if anywhere(arrived):
            arrived &= ~_is_admitted(engine, pair, place)
            pair.gap_guard.value = where(arrived, FAR, pair.gap_guard.value)
        pair.spent = (pair.spent & ~freed) | arrived
        pair.gap_guard.value = where(freed, FAR, pair.gap_guard.value)
        _deposit(pair, busy & pair.touching)
        changed |= flipped | freed | arrived
        if pair.law == RIGID:
            changed |= _allow_for_depth(engine, pair, busy & ~pair.touching & ~pair.spent)
    return changed


@separate
def take_from_twin(engine: Engine, pair: Pair, entering: Mask) -> None:
    """A sprung pair that has just engaged takes up the grip of one that already bears there."""
    for feature in (pair.own, pair.far):
        if feature.solid.crushes:
            lost = feature.solid.crushed[feature.place] - feature.solid.crush.given.now.x
            feature.lost = where(entering, lost, feature.lost)
    if pair.law == BUMP_STOP:  # It starts from no force, since its skin may be used up already.
        pair.relief = where(entering & ~engine.fresh, most(-pair.gap, 0.0), pair.relief)
    engine.roads += 1.0
    pair.road = where(entering, engine.roads, pair.road)
    first, last = _kin(engine, pair)
    for index in range(first, last):
        twin = engine.pairs[index]
        if anywhere(entering & twin.touching):
            taken = entering & twin.touching & _are_twins(pair, twin)
            pair.road = where(taken, twin.road, pair.road)
            pair.pushing, pair.relief = where(taken, twin.pushing, pair.pushing), where(taken, twin.relief, pair.relief)
            pair.slipping = where(taken, twin.slipping, pair.slipping)
            pair.skidding = where(taken, twin.skidding, pair.skidding)
            pair.stretch.start = where(taken, twin.stretch.start, pair.stretch.start)
            pair.stretch.now = where(taken, twin.stretch.start, pair.stretch.now)


@separate
def share_among_twins(engine: Engine) -> Mask:
    """Split each spring among twins, and give them the smallest surface's friction. Returns where that changed."""
    changed, first, last = mask(False), 0, 0
    for place in range(len(engine.pairs)):
        pair = engine.pairs[place]
        if pair.pairing != FEATURES:
            continue
        if place >= last:
            first, last = _kin(engine, pair)
        surface, counts = pair.surface, engine.busy & _counts(engine, pair)
        number, area, friction, restitution = lanes(1.0), surface.area, surface.friction, surface.restitution
        for index in range(first, last if anywhere(counts) else first):
            twin = engine.pairs[index]
            twinned = counts & _counts(engine, twin)
            if anywhere(twinned):
                twinned &= _are_twins(pair, twin) if pair.law == RIGID else _share_a_spring(pair, twin)
                number += where(twinned & twin.touching & pair.touching, 1.0, 0.0)
                smaller = twinned & (twin.surface.area < area)
                area, friction = (
                    where(smaller, twin.surface.area, area),
                    where(smaller, twin.surface.friction, friction),
                )
                restitution = where(smaller, twin.surface.restitution, restitution)
        same = (number == pair.twins) & (friction == pair.ground_friction) & (restitution == pair.ground_restitution)
        differs = engine.busy & ~same
        if anywhere(differs):
            pair.twins, pair.ground_friction = (
                where(differs, number, pair.twins),
                where(differs, friction, pair.ground_friction),
            )
            pair.ground_restitution = where(differs, restitution, pair.ground_restitution)
            furnish(engine, pair)
            changed |= differs & counts
    return changed


@inlined
def _counts(engine: Engine, pair: Pair) -> Mask:
    return pair.touching | (_in_region(engine, pair) & ~pair.spent & (pair.law == RIGID))


@compiled
def _has_twin(engine: Engine, place: int, began: bool) -> Mask:
    """Whether a pair that begins, or ends, has a twin that makes this no event."""
    pair, found = engine.pairs[place], mask(False)
    first, last = _kin(engine, pair)
    for index in range(first, last):
        twin = engine.pairs[index]
        before, now = (twin.was_touching, twin.touching) if began else (twin.touching, twin.was_touching)
        found |= (before | (now & (index < place))) & _are_twins(pair, twin)
    return found


@separate
def hush_twins(engine: Engine) -> None:
    for began in (True, False):
        for place in range(len(engine.pairs)):
            pair = engine.pairs[place]
            changed = engine.busy & (pair.touching ^ pair.was_touching) & (pair.touching if began else ~pair.touching)
            if pair.pairing == FEATURES and anywhere(changed):
                pair.was_touching ^= changed & _has_twin(engine, place, began)


@separate
def has_heir(engine: Engine, pair: Pair) -> Mask:
    """Whether a twin keeps the grip that a pair lets go."""
    found, (first, last) = mask(False), _kin(engine, pair)
    for index in range(first, last):
        found |= engine.pairs[index].touching & _share_a_spring(pair, engine.pairs[index])
    return found
