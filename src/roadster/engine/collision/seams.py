"""Where one owner's surfaces meet flush or overlap, a contact feels them as one road.

Roads are found as a contact meets them, from the faces under it, so they need no list and may differ from run to run.
A support or a hull's vertex touches every surface that it is sunk in. Those that lie under one another are rivals on
one road: the deepest bears the load and the rest are `shadowed`. A rigid contact touches only one of some flush faces,
and is handed to the next at the seam. Of two flush faces the smaller counts, so a patch set into a floor is felt.
"""

from roadster.engine.codes import BOX, FAR, HYSTERESIS, PLANE, RIGID
from roadster.engine.collision.pairs import contact_centre, remeasure
from roadster.engine.collision.surfaces import (
    OVERLAP,
    TOP_PREFERENCE,
    face_toward,
    nearest_face,
    starting_face,
    surface_gap,
)
from roadster.engine.collision.watchlist import let_go
from roadster.engine.jit.compiler import compiled, inlined, separate
from roadster.engine.jit.lanes import Lanes, Mask, Vec3, anywhere, dot, lanes, least, mask, most, vec, where
from roadster.engine.model import Engine, Pair

FLUSH_SHARE = 0.1
"""A support rides over a step that is lower than this part of the depth to which it is sunk."""

_PARALLEL = 1.0 - 1e-6  # the cosine between the normals of faces that can be flush
_SAME = 1.0 - 1e-14  # between those that differ only by rounding
_ALIKE = 0.7  # and between a road's and that of a face which rises from it
_ROUNDED = 0.02  # of the skin: a hull meets planes with its true vertices, and solids with rounded ones
_DRIFT = 1e-4  # metres: a rigid contact further than this from a face cannot be resting on one that is flush with it
_LOW_STEP = 3.0  # times the depth to which a body's supports sink


@inlined
def _are_siblings(pair: Pair, rival: Pair) -> bool:
    return rival.surface.index != pair.surface.index and rival.other.index == pair.other.index


@inlined
def _is_preferred(pair: Pair, rival: Pair) -> Mask:
    """Whether a pair's surface counts where the two are flush: the smaller does, or else the later."""
    own, other = pair.surface, rival.surface
    return (own.area < other.area) | ((own.area == other.area) & (own.index > other.index))


@compiled
def _to_face(pair: Pair, direction: Vec3) -> tuple[Vec3, Lanes, Vec3, Lanes]:
    """The face of a pair's surface that looks most nearly one way: it, the gap, its normal, and the room within it."""
    surface, body, top = pair.surface, pair.body, vec(0.0, 0.0, 1.0)
    if surface.shape == PLANE:
        return pair.face, pair.gap, pair.normal, lanes(FAR)
    face = face_toward(surface.axes.T @ direction) if surface.shape == BOX else top
    if pair.of_hull:
        centre, radius = body.position.now + body.R @ body.hulls[0].core_B[pair.own_feature], body.hulls[0].skin
    else:
        centre, radius = contact_centre(pair), pair.contact.radius
    distance, normal, inside = surface_gap(surface, centre, face)
    return face, distance - radius, normal, inside


@compiled
def _lies_under(pair: Pair, cover: Pair) -> tuple[Mask, Vec3]:
    """Whether a surface is no higher than one that the same point touches, and the face that it has on that side.

    Two faces that meet at an angle are a groove, in which both bear.
    """
    face, gap, normal, _ = _to_face(pair, cover.normal)
    aligned, by_edge = dot(normal, cover.normal), dot(normal, pair.normal) < _PARALLEL
    low = gap > cover.gap + FLUSH_SHARE * least(cover.gap, 0.0) - TOP_PREFERENCE
    return low & ((aligned > _PARALLEL) | (by_edge & (aligned > _ALIKE))), face


@inlined
def _is_free_for(pair: Pair, face: Vec3) -> Mask:
    return dot(pair.face, pair.face - face) == 0.0


@compiled
def note_missed(engine: Engine, pair: Pair, missed: Mask) -> None:
    """Keep, for a warning, the first edge that a support could not ride over."""
    body = pair.body
    body.missed_surface = where(missed & (body.missed_time == FAR), pair.other_name, body.missed_surface)
    body.missed_time = where(missed, least(body.missed_time, engine.time), body.missed_time)


@separate
def hold_face(engine: Engine, pair: Pair, entered: Mask) -> None:
    """A contact's centre has entered a solid. It takes the face that carries on its road, or else the nearest."""
    centre, deepest = contact_centre(pair), lanes(FAR)
    chosen = where(engine.fresh, starting_face(pair.surface, centre), nearest_face(pair.surface, centre))
    for index in range(pair.first_rival, pair.last_rival + 1):
        rival = engine.pairs[index]
        if _are_siblings(pair, rival):
            under, face = _lies_under(pair, rival)
            under &= rival.touching & (rival.gap < deepest)
            chosen, deepest = where(under, face, chosen), where(under, rival.gap, deepest)
    pair.face = where(entered, chosen, pair.face)
    if pair.law != RIGID and not pair.surface.obstacle:
        up = pair.surface.axes.z
        low = _to_face(pair, up)[1] > _LOW_STEP * least(pair.body.peak_depth.extreme.value, 0.0)
        note_missed(engine, pair, entered & (chosen.z == 0.0) & low & (dot(pair.body.R.z, up) < -_ALIKE))


@separate
def join_road(engine: Engine, pair: Pair, entering: Mask) -> None:
    """Put a pair that is about to touch on its rivals' road, or a new one. `rival_gap` is far if it has none."""
    engine.roads += 1.0
    pair.road, pair.rival_gap = where(entering, engine.roads, pair.road), where(entering, FAR, pair.rival_gap)
    if pair.surface.shape == BOX and not (pair.of_hull or pair.face_only):
        sunk = entering & (pair.inside < 0.0)
        if anywhere(sunk):
            hold_face(engine, pair, sunk)
            remeasure(pair, engine.busy)
    for index in range(pair.first_rival, pair.last_rival + 1):
        rival = engine.pairs[index]
        both = entering & rival.touching
        if not (_are_siblings(pair, rival) and anywhere(both)):
            continue
        (under, face), (over, rival_face) = _lies_under(pair, rival), _lies_under(rival, pair)
        # A point that is held to one face keeps it, unless that was only a guess at the start.
        under &= _is_free_for(pair, face)
        guessed = both & over & ~under & engine.fresh & (dot(rival.face, rival.face) > 0.0)
        rival.face = where(guessed, rival_face, rival.face)
        over &= _is_free_for(rival, rival_face)
        both &= under | over | (pair.surface.road > 0 and rival.surface.road == pair.surface.road)
        first = both & (pair.rival_gap == FAR)
        pair.road = where(first, rival.road, pair.road)
        rival.shadowed |= both & ~(rival.road == pair.road)
        rival.road = where(both, pair.road, rival.road)
        pair.rival_gap = where(both, least(rival.gap, pair.rival_gap), pair.rival_gap)


@compiled
def _carry_over(pair: Pair, heir: Pair, chosen: Mask) -> None:
    """Move the load and the grip from one pair to another. Their guards are then out of date."""
    heir.touching |= chosen
    heir.shadowed &= ~chosen
    heir.pushing = where(chosen, pair.pushing, heir.pushing)
    heir.slipping = where(chosen, pair.slipping | (heir.friction == 0.0), heir.slipping)
    heir.skidding = where(chosen, pair.skidding, heir.skidding)
    heir.stretch.start = where(chosen, pair.stretch.start, heir.stretch.start)
    heir.stretch.now = where(chosen, pair.stretch.start, heir.stretch.now)
    pair.stretch.start = where(~chosen, pair.stretch.start, 0.0)
    pair.stretch.now = where(~chosen, pair.stretch.now, 0.0)
    pair.shadowed |= chosen
    for guard in (pair.grip_guard, heir.grip_guard, heir.gap_guard):
        guard.value = where(chosen, FAR, guard.value)


@separate
def take_over(engine: Engine, pair: Pair, deeper: Mask) -> None:
    """A shadowed pair has become the deepest of its road."""
    for index in range(pair.first_rival, pair.last_rival + 1):
        rival = engine.pairs[index]
        if _are_siblings(pair, rival):
            _carry_over(rival, pair, deeper & rival.touching & ~rival.shadowed & (rival.road == pair.road))
    pair.shadowed &= ~deeper


@separate
def hand_on(engine: Engine, pair: Pair, leaving: Mask) -> None:
    """A support leaves a face over its edge. The next takes it, even a plate so thin that it is sunk right through."""
    for index in range(pair.first_rival, pair.last_rival + 1):
        heir = engine.pairs[index]
        if _are_siblings(pair, heir):
            face, gap, _, inside = _to_face(heir, pair.normal)
            onward = leaving & ~pair.shadowed & heir.near & (gap < 0.0) & (inside * engine.sharpness > -1.0)
            onward &= _lies_under(heir, pair)[0] | (heir.touching & (heir.road == pair.road))
            heir.face, heir.road = where(onward, face, heir.face), where(onward, pair.road, heir.road)
            heir.spent &= ~onward
            _carry_over(pair, heir, onward)


@inlined
def _on_edge(pair: Pair) -> Lanes:
    """One where a pair meets a box's edge or corner, and otherwise zero."""
    along = abs(pair.surface.axes.T @ pair.normal)
    return where((most(most(along.x, along.y), along.z) <= _SAME) & (pair.surface.shape == BOX), 1.0, 0.0)


@compiled
def _guard_sunk(engine: Engine, pair: Pair) -> None:
    """Watch for a shadowed pair's becoming the deepest."""
    margin = lanes(-1.0)
    for index in range(pair.first_rival, pair.last_rival + 1):
        rival = engine.pairs[index]
        if _are_siblings(pair, rival):
            tie = OVERLAP / engine.sharpness + (_ROUNDED * pair.body.hulls[0].skin if pair.of_hull else lanes(0.0))
            favour = where(_is_preferred(pair, rival), tie, -tie)
            # An edge must yield a little early: a damper would feel its normal turn before any gap had changed.
            edge, rival_edge = _on_edge(pair), _on_edge(rival)
            level = (edge + rival_edge == 0.0) & (dot(pair.normal, rival.normal) > _PARALLEL)
            lead = pair.gap - rival.gap - where(level, favour, (rival_edge - edge) * OVERLAP / engine.sharpness)
            margin = where(rival.touching & ~rival.shadowed & (rival.road == pair.road), lead, margin)
    pair.grip_guard.value = where(pair.shadowed, margin * engine.sharpness + HYSTERESIS, pair.grip_guard.value)


@compiled
def _flush_faces(pair: Pair, rival: Pair) -> tuple[Mask, Lanes, Lanes, Vec3]:
    """Whether a rigid contact is before flush faces of two surfaces, its room within each, and the rival's face."""
    direction = where(pair.touching, pair.normal, rival.normal)
    _, gap, normal, inside = _to_face(pair, direction)
    face, rival_gap, rival_normal, rival_inside = _to_face(rival, direction)
    flush = pair.near & rival.near & (abs(gap - rival_gap) < TOP_PREFERENCE) & (dot(normal, rival_normal) > _PARALLEL)
    return flush, inside, rival_inside, face


@inlined
def _until_seam(pair: Pair, rival: Pair, inside: Lanes, rival_inside: Lanes) -> Lanes:
    """Negative where, of two flush faces, the rival's counts."""
    return most(-rival_inside, where(_is_preferred(rival, pair), -FAR, inside))


@compiled
def _guard_rigid(engine: Engine, pair: Pair) -> None:
    """Watch for a resting contact's reaching a seam, and keep an open one from striking a face that does not count."""
    closed = pair.touching | (pair.gap < _DRIFT)
    pair.shadowed = mask(False)
    for index in range(pair.first_rival, pair.last_rival + 1 if anywhere(closed) else 0):
        rival = engine.pairs[index]
        if _are_siblings(pair, rival):
            flush, inside, rival_inside, _ = _flush_faces(pair, rival)
            margin = _until_seam(pair, rival, inside, rival_inside) * engine.sharpness
            covered = where(rival.touching, rival_inside * engine.sharpness > -OVERLAP, margin < 0.0)
            pair.shadowed |= closed & flush & covered & ~pair.touching
            margin = where(flush & pair.touching, margin + HYSTERESIS, FAR)
            pair.gap_guard.value = least(margin, pair.gap_guard.value)
    pair.gap_guard.value = where(pair.shadowed, most(pair.gap_guard.value, OVERLAP), pair.gap_guard.value)


@separate
def guard_rivals(engine: Engine) -> None:
    for pair in engine.pairs:
        if pair.on_road and pair.law == RIGID:
            _guard_rigid(engine, pair)
        elif pair.on_road and anywhere(pair.shadowed):
            _guard_sunk(engine, pair)


@separate
def cross_seams(engine: Engine) -> Mask:
    """Hand each resting rigid contact to the flush face that now counts. Returns the lanes in which any was."""
    crossed = mask(False)
    for pair in engine.rigid_pairs:
        for index in range(pair.first_rival, pair.last_rival + 1 if pair.on_road and anywhere(pair.touching) else 0):
            heir = engine.pairs[index]
            if _are_siblings(pair, heir):
                flush, inside, heir_inside, face = _flush_faces(pair, heir)
                onward = engine.busy & pair.touching & flush & (_until_seam(pair, heir, inside, heir_inside) < 0.0)
                if anywhere(onward):
                    heir.face = where(onward & (pair.contact.radius < TOP_PREFERENCE), face, heir.face)
                    _carry_over(pair, heir, onward)
                    let_go(pair, onward)
                    crossed |= onward
    return crossed
