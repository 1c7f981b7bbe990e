"""The sorted list of pairs being watched: making, resetting and dropping them, and listing their signals.

The list is the union over the lanes, and `near` says which lanes a pair counts in. Since it is sorted by key, a run's
sums come out to the same bits whatever shares the engine with it.
"""

from roadster.engine.codes import (
    ARC,
    BOX,
    BUMP_STOP,
    CLEARANCE,
    FAR,
    FEATURES,
    MEASURED,
    OF_HULL,
    POINT_SURFACE,
    QUARTER,
    RIGID,
    SPHERES,
    SPRING,
    TOO_MANY_PAIRS,
    VERTEX_SURFACE,
)
from roadster.engine.jit.compiler import compiled, inlined
from roadster.engine.jit.lanes import Lanes, Mask, anywhere, lanes, least, mask, most, sqrt, vec, where, zero
from roadster.engine.jit.records import resized
from roadster.engine.model import Body, Engine, Pair, Signal, Surface

_BITS = 20  # of the key, for each of its three indices


@compiled
def _silence(signal: Signal, chosen: Mask) -> None:
    signal.value, signal.low = where(chosen, FAR, signal.value), where(chosen, FAR, signal.low)
    signal.low_rate = where(chosen, 0.0, signal.low_rate)


@compiled
def let_go(pair: Pair, chosen: Mask) -> None:
    """Forget all that a pair holds while it touches."""
    kept, stretch = ~chosen, pair.stretch
    pair.touching &= kept
    pair.shadowed &= kept
    pair.slipping |= chosen
    pair.skidding |= chosen
    stretch.start, stretch.now = where(kept, stretch.start, 0.0), where(kept, stretch.now, 0.0)
    stretch.rate, stretch.slopes[0] = where(kept, stretch.rate, 0.0), where(kept, stretch.slopes[0], 0.0)
    pair.load = where(kept, pair.load, 0.0)
    pair.force, pair.warm = where(kept, pair.force, 0.0), where(kept, pair.warm, 0.0)
    pair.energy, pair.preload = where(kept, pair.energy, 0.0), where(kept, pair.preload, 0.0)
    pair.relief = where(kept, pair.relief, 0.0)
    pair.face = where(kept, pair.face, vec(0.0, 0.0, 1.0) if pair.face_only else zero())
    if pair.law == RIGID:
        pair.row.closing &= kept
        pair.row.loaded &= kept
    _silence(pair.grip_guard, chosen)
    _silence(pair.brake_guard, chosen)


@compiled
def forget(pair: Pair, chosen: Mask) -> None:
    """Make a pair as new, in some lanes."""
    let_go(pair, chosen)
    pair.spent &= ~chosen
    if pair.law == RIGID:
        pair.row.last_impact = where(chosen, -FAR, pair.row.last_impact)
    _silence(pair.gap_guard, chosen)
    _silence(pair.gauge, chosen)
    _silence(pair.flat_guard, chosen)
    pair.first_simplex = where(chosen, 0.0, pair.first_simplex)
    pair.pin, pair.twins = where(~chosen, pair.pin, 0.0), where(chosen, 1.0, pair.twins)
    pair.ground_friction = where(chosen, pair.surface.friction, pair.ground_friction)
    pair.ground_restitution = where(chosen, pair.surface.restitution, pair.ground_restitution)


@inlined
def _in_series(first: Lanes, second: Lanes) -> Lanes:
    return first * second / most(first + second, 1e-300)


@compiled
def furnish(engine: Engine, pair: Pair) -> None:
    """Work out a pair's constants from those of its two sides."""
    body, contact, partner = pair.body, pair.contact, pair.partner
    if pair.of_hull and not pair.of_parts:
        hull = body.hulls[0]
        pair.stiffness, pair.damping, pair.friction = hull.stiffness, hull.damping, hull.friction
    else:
        spring = partner if contact.rigid else contact
        pair.stiffness, pair.damping = spring.stiffness, spring.damping
        pair.friction = least(contact.friction, partner.friction)
        pair.restitution = least(contact.restitution, partner.restitution)
    if not pair.of_parts:
        pair.friction = least(pair.friction, pair.ground_friction)
        pair.restitution = least(pair.restitution, pair.ground_restitution)
    elif not (contact.rigid or partner.rigid):
        pair.stiffness = _in_series(contact.stiffness, partner.stiffness)
        pair.damping = _in_series(contact.damping, partner.damping)
    pair.friction = where(pair.friction < FAR, pair.friction, 0.0)
    # The tangential spring needs some damping even where the support has none: a quarter of critical.
    mass = body.tankage[0].full_mass if len(body.tankage) else body.mass  # A pair may be furnished at any time.
    shared_mass = mass / max(len(body.contacts), 4 if pair.of_hull or contact.shaped else 1)
    pair.grip_damping = most(pair.damping, 0.5 * sqrt(pair.stiffness * shared_mass)) / pair.twins
    pair.share = 1.0 / pair.twins
    pair.stiffness, pair.damping = pair.stiffness * pair.share, pair.damping * pair.share
    pair.grip_fluidity, pair.sharpness = 1.0 / pair.grip_damping, engine.sharpness / pair.stiffness


@compiled
def renew(engine: Engine, pair: Pair) -> None:
    """Finish a pair that has been given its two sides."""
    pair.near, pair.was_touching, pair.inside = mask(False), mask(False), lanes(FAR)
    pair.other_is_hull = pair.pairing == FEATURES and pair.far.solid.role == OF_HULL
    pair.resists = not pair.of_hull and (pair.contact.resists or pair.partner.resists)
    pair.stretch.unit, pair.stretch.relative = lanes(1.0), 0.0
    pair.gauge.extreme, pair.gauge.slack, pair.gauge.floor = pair.body.clearance, engine.gauge_slack, 1.0
    # Redundant rigid contacts pass their loads about freely, so a dip in one of those means nothing.
    pair.grip_guard.slack = pair.brake_guard.slack = 1.0 if pair.law == RIGID else 0.0
    forget(pair, mask(True))
    furnish(engine, pair)


@compiled
def _describe(engine: Engine, pair: Pair, pairing: int, body: Body, own: int, surface: Surface, feature: int) -> None:
    pair.pairing, pair.body, pair.surface, pair.own_feature, pair.other_feature = pairing, body, surface, own, feature
    pair.of_parts = pairing == SPHERES
    pair.of_hull = not (pairing == POINT_SURFACE or pair.of_parts)
    pair.other, pair.other_name, pair.both_move, pair.rolls = surface.owner, surface.name, surface.moves, False
    pair.law = MEASURED if pairing == CLEARANCE else BUMP_STOP
    if not pair.of_hull:
        pair.contact = body.contacts[own]
        pair.partner = engine.contacts[feature] if pair.of_parts else pair.contact
        pair.law = RIGID if pair.contact.rigid and pair.partner.rigid else SPRING
        pair.rolls = pair.contact.wheel
    if pair.of_parts:
        pair.other, pair.other_name, pair.both_move = pair.partner.owner, pair.partner.name, True
    supported = pairing == POINT_SURFACE and pair.law == SPRING
    pair.on_road = (not pair.of_hull or pairing == VERTEX_SURFACE) and surface.has_siblings
    pair.face_only = supported and (surface.shape == ARC or (surface.shape == BOX and surface.road > 0))
    renew(engine, pair)


@inlined
def stays_watched(engine: Engine, plane: Surface) -> bool:
    """Whether a hull's or solid's pairs with a plane do: there are no allowances, or it is carried and may sweep."""
    return plane.moves or not engine.culls


@inlined
def place_of(engine: Engine, key: int) -> int:
    """Where the pair with a key is, or would go."""
    low, high = 0, len(engine.pairs)
    while low < high:
        middle = (low + high) >> 1
        if engine.pairs[middle].key < key:
            low = middle + 1
        else:
            high = middle
    return low


@compiled
def place_pair(engine: Engine, wanted: Mask, key: int) -> tuple[int, bool]:
    """Ask for a pair in some lanes. Returns its place, and whether it is new and must be described."""
    engine.pairs_left -= where(wanted, 1.0, 0.0)
    wanted &= engine.pairs_left >= 0.0
    if not anywhere(wanted):
        return 0, False
    pairs, count, low = engine.pairs, len(engine.pairs), place_of(engine, key)
    if low < count and pairs[low].key == key:
        pairs[low].wanted |= wanted
        return low, False
    if count == len(engine.pool):
        engine.status = where(wanted, TOO_MANY_PAIRS, engine.status)
        return 0, False
    pair = engine.pool[count] if count == engine.pool_used else pairs[count]
    if count == engine.pool_used and len(engine.solver.pair_rows):
        pair.row = engine.solver.pair_rows[count]
    if count == engine.pool_used and engine.has_resistance:
        pair.twist = engine.solver.twist_rows[count]
    engine.pool_used = max(engine.pool_used, count + 1)
    for index in range(count, low, -1):
        pairs[index] = pairs[index - 1]
    pairs[low], pair.key, pair.wanted, engine.pairs = pair, key, wanted, resized(pairs, count + 1)
    return low, True


@compiled
def watch(engine: Engine, wanted: Mask, pairing: int, body: Body, own: int, surface: Surface, feature: int) -> None:
    """Ask for a body's contact, vertex or edge, against a surface or a feature of it."""
    if anywhere(wanted):
        key = (pairing << _BITS | body.first_feature + own) << _BITS | (0 if pairing == SPHERES else surface.index)
        place, made = place_pair(engine, wanted, key << _BITS | feature)
        if made:
            _describe(engine, engine.pairs[place], pairing, body, own, surface, feature)


@compiled
def list_pairs(engine: Engine) -> None:
    """Bring the lists of tracks, signals and rigid pairs up to date with the pairs and their modes."""
    states, guards, gauges, rigid = engine.own_states, engine.own_guards, engine.own_gauges, 0
    engine.resting = engine.solver.jointed
    for pair in engine.pairs:
        engine.guards[guards] = pair.gap_guard
        guards += 1
        if pair.pairing == FEATURES and (pair.own.kind == QUARTER or pair.far.kind == QUARTER):
            engine.guards[guards] = pair.flat_guard
            guards += 1
        if pair.law == MEASURED:
            engine.gauges[gauges] = pair.gauge
            gauges += 1
        elif pair.law == RIGID:
            engine.rigid_pairs[rigid] = pair
            rigid += 1
        if anywhere(pair.touching):
            engine.guards[guards], engine.guards[guards + 1] = pair.grip_guard, pair.brake_guard
            guards += 2 if pair.rolls or pair.law == RIGID else 1
            engine.resting |= pair.law == RIGID or pair.resists
            engine.states[states], pair.stretch.idle = pair.stretch, ~pair.touching
            states += pair.law != RIGID
    engine.tracks = resized(engine.tracks, len(engine.tracks) - len(engine.states) + states)
    engine.states, engine.rigid_pairs = resized(engine.states, states), resized(engine.rigid_pairs, rigid)
    engine.guards, engine.gauges = resized(engine.guards, guards), resized(engine.gauges, gauges)


@compiled
def prune(engine: Engine) -> Mask:
    """Make `wanted` the new `near` and drop the pairs that no lane wants. Returns the lanes where that changed."""
    pairs, kept, changed, first = engine.pairs, 0, mask(False), 0
    for index in range(len(pairs)):
        pair = pairs[index]
        changed |= pair.near ^ pair.wanted
        if anywhere(pair.near & ~pair.wanted):
            forget(pair, pair.near & ~pair.wanted)
        pair.near = pair.wanted
        if anywhere(pair.near):
            pairs[index], pairs[kept] = pairs[kept], pair
            if pair.key >> 2 * _BITS != pairs[first].key >> 2 * _BITS:
                first = kept
            pair.first_rival, pair.last_rival = first, kept
            if pair.on_road:
                for rival in range(first, kept + 1):
                    pairs[rival].last_rival = kept
            kept += 1
    engine.pairs = resized(pairs, kept)
    list_pairs(engine)
    return changed
