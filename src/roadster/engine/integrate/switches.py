"""Changing the modes whose guards have fired, and reporting what came of it."""

from roadster.engine.codes import (
    BOX,
    CLASSROOM,
    CLOSED,
    EDGE_EDGE,
    FAR,
    FEATURES,
    LIFT,
    MEASURED,
    POINT_SURFACE,
    RIGID,
    SCRAPE,
    TAKEOFF,
    TOUCH,
)
from roadster.engine.collision.handover import has_heir, hush_twins, review_features, share_among_twins, take_from_twin
from roadster.engine.collision.pairs import relative_velocity
from roadster.engine.collision.seams import (
    FLUSH_SHARE,
    cross_seams,
    hand_on,
    hold_face,
    join_road,
    note_missed,
    take_over,
)
from roadster.engine.collision.watchlist import let_go
from roadster.engine.constraints.release import share_support
from roadster.engine.elements.hooks import switch as switch_elements
from roadster.engine.elements.supports import edge_overlap, free_gap, grip_energy
from roadster.engine.events import crash, happen, happen_at, meet
from roadster.engine.jit.compiler import compiled
from roadster.engine.jit.lanes import Mask, across, anywhere, dot, least, mask, most, norm, vec, where, zero
from roadster.engine.laws.evaluation import switch_laws
from roadster.engine.ledger import FRICTION_WORK, add_sudden_work
from roadster.engine.model import Engine, Pair
from roadster.engine.rigid_body import centre_velocity

AT_THE_FACE = 1e-4
"""Metres. A support that comes over a face's edge no deeper than this, or than it already is in its road, has
come through the face."""


@compiled
def _engage(engine: Engine, pair: Pair, entering: Mask) -> None:
    if pair.on_road:
        join_road(engine, pair, entering)
    velocity = relative_velocity(pair)
    inward = -dot(velocity, pair.normal)
    if pair.face_only:
        allowed = AT_THE_FACE + most(inward, 0.0) * (2.0 * engine.method.step * (engine.method.kind == CLASSROOM))
        if pair.on_road:
            allowed -= (1.0 + FLUSH_SHARE) * least(pair.rival_gap, 0.0)
        thickness = 2.0 * pair.surface.half.z + pair.contact.radius
        # A joined box is part of the road even where it stands proud of it.
        allowed = where(engine.fresh | (pair.surface.shape == BOX), most(allowed, thickness), allowed)
        pair.spent |= entering & (-pair.gap > allowed)
        note_missed(engine, pair, entering & pair.spent & (-pair.gap < thickness))
        entering &= ~pair.spent
    elif pair.pairing == EDGE_EDGE:
        # Edges that come to cross while already close start from no force, so that no energy appears.
        pair.preload = where(entering, least(most(-pair.gap, 0.0), 0.99 * pair.body.hulls[0].skin), pair.preload)
    slipping = norm(across(velocity, pair.normal)) > pair.friction * abs(inward)
    pair.touching |= entering
    pair.pushing |= entering
    pair.skidding |= entering
    pair.shadowed |= entering & pair.on_road & (pair.rival_gap < FAR)
    pair.slipping = where(entering, (slipping & (not pair.rolls)) | (pair.friction == 0.0), pair.slipping)
    if pair.pairing == FEATURES:
        take_from_twin(engine, pair, entering)


@compiled
def _release(engine: Engine, pair: Pair, leaving: Mask) -> None:
    """What is left in the tangential spring is lost to friction. The restart books all other losses to the edge."""
    lost = where(leaving & ~has_heir(engine, pair) if pair.pairing == FEATURES else leaving, grip_energy(pair), 0.0)
    add_sudden_work(engine, FRICTION_WORK, -lost)
    engine.work_edge += lost
    let_go(pair, leaving)


@compiled
def _pass_edge(engine: Engine, pair: Pair, fired: Mask) -> Mask:
    """A contact's centre has entered a box, and takes that face; or it has left its face. Returns the latter."""
    beyond = fired & (pair.inside + edge_overlap(engine, pair) < 0.0)
    if anywhere(beyond) and pair.pairing == POINT_SURFACE and (pair.surface.shape == BOX or pair.law == RIGID):
        entered = beyond & (dot(pair.face, pair.face) == 0.0)
        if anywhere(entered):
            hold_face(engine, pair, entered)
        beyond &= ~entered
    return beyond


@compiled
def _switch_compliant(engine: Engine, pair: Pair) -> Mask:
    busy, touching = engine.busy & pair.near, pair.touching
    fired = busy & (pair.gap_guard.value < 0.0)
    if anywhere(engine.fresh):
        fired |= busy & engine.fresh & ~touching & ~pair.spent & (free_gap(pair) * engine.sharpness < 0.1)
    regripped, rebraked = busy & touching & (pair.grip_guard.value < 0.0), busy & (pair.brake_guard.value < 0.0)
    changed = fired | regripped | rebraked
    if not anywhere(changed):
        return changed
    pushing = pair.pushing & ~pair.shadowed
    at_edge = fired & touching & (pair.inside + edge_overlap(engine, pair) < 0.0)
    over_edge, lifted = _pass_edge(engine, pair, at_edge), fired & touching & ~at_edge & ~pushing
    unloaded, freed = fired & touching & ~at_edge & pushing, fired & pair.spent
    regripped &= ~fired
    pair.skidding ^= rebraked
    pair.slipping ^= regripped & pushing
    pair.slipping |= unloaded
    pair.pushing = (pair.pushing & ~unloaded) | (regripped & ~pair.shadowed)
    if anywhere(regripped & pair.shadowed):
        take_over(engine, pair, regripped & pair.shadowed)
    if pair.on_road and anywhere(over_edge):
        hand_on(engine, pair, over_edge)
    leaving = over_edge | lifted | (unloaded & (pair.gap > 0.0))
    if anywhere(leaving):
        _release(engine, pair, leaving)
    entering = fired & ~touching & ~pair.spent
    pair.spent = (pair.spent & ~freed) | (over_edge & (pair.pairing == POINT_SURFACE))
    if anywhere(entering):
        _engage(engine, pair, entering)
    return changed


@compiled
def _switch_rigid(engine: Engine, pair: Pair) -> Mask:
    resting = engine.busy & pair.touching
    lifted = resting & (pair.grip_guard.value < 0.0)
    lifted |= _pass_edge(engine, pair, resting & (pair.gap_guard.value < 0.0))
    if anywhere(lifted):
        let_go(pair, lifted)
        # It leaves at no speed, so it needs a little room before rounding could count as its next impact.
        pair.preload = where(lifted, most(-pair.gap, 0.0) + CLOSED, pair.preload)
    loosened = resting & (pair.brake_guard.value < 0.0)
    pair.slipping |= loosened
    pair.skidding |= loosened
    return lifted | loosened


@compiled
def switch(engine: Engine) -> Mask:
    """Act on every guard that is negative in the last evaluation. Returns the lanes in which a mode changed."""
    changed = cross_seams(engine) if engine.has_roads and engine.resting else mask(False)
    if engine.has_solids:
        changed |= review_features(engine)
    for pair in engine.pairs:
        if pair.law == RIGID:
            changed |= _switch_rigid(engine, pair)
        elif pair.law == MEASURED:
            struck = engine.busy & (pair.gap_guard.value < 0.0)
            crash(engine, struck, pair, False)
            pair.body.clearance.time = where(struck, engine.time, pair.body.clearance.time)
            pair.body.clearance.value = where(struck, 0.0, pair.body.clearance.value)
            changed |= struck
        else:
            changed |= _switch_compliant(engine, pair)
    if engine.has_solids:
        changed |= share_among_twins(engine)
    if engine.laws.present:
        changed |= switch_laws(engine)
    return changed | switch_elements(engine)


@compiled
def _report_pair(engine: Engine, pair: Pair, began: Mask, ended: Mask) -> None:
    speed, sides = -dot(relative_velocity(pair), pair.normal), 2 if pair.of_parts else 1
    for side in range(sides):
        if not (pair.other_is_hull if side else pair.of_hull):
            happen_at(engine, began, TOUCH, pair, speed, side > 0)
            happen_at(engine, ended, LIFT, pair, -speed, side > 0)
    meet(engine, began, pair)
    for side in range(sides):
        if pair.other_is_hull if side else pair.of_hull:
            body = pair.other if side else pair.body
            scraped = began & ~body.scraping & ~body.crashed
            happen_at(engine, scraped, SCRAPE, pair, norm(relative_velocity(pair)), side > 0)
            body.scrapes += where(scraped, 1.0, 0.0)
            body.scraping |= began


@compiled
def report(engine: Engine) -> None:
    """Log the touches, lifts and takeoffs that remain once the modes have settled. How a run starts is no event."""
    busy, logged = engine.busy, engine.busy & ~engine.fresh
    if engine.has_solids:
        hush_twins(engine)
    for pair in engine.pairs:
        changed = (pair.touching ^ pair.was_touching) & logged
        if anywhere(changed):
            _report_pair(engine, pair, changed & pair.touching, changed & ~pair.touching)
        pair.was_touching = pair.touching
    for body in engine.bodies:
        body.supported, body.scraping = mask(False), mask(False)
    for pair in engine.pairs:
        pair.body.supported |= pair.touching
        pair.body.scraping |= pair.touching & pair.of_hull
        pair.other.scraping |= pair.touching & pair.other_is_hull
        pair.other.supported |= pair.touching & pair.of_parts
    if engine.solver.releases:
        share_support(engine)
    elif engine.solver.jointed:
        for body in engine.bodies:
            if body.jointed:
                body.root.supported |= body.supported | body.anchored
    for body in engine.bodies:
        leaving = (
            busy & ~(body.root if body.jointed and not engine.solver.releases else body).supported & ~body.airborne
        )
        if anywhere(leaving):
            body.airborne |= leaving
            body.takeoff_time = where(leaving, engine.time, body.takeoff_time)
            sizes = vec(norm(centre_velocity(body)), 0.0, 0.0)
            happen(engine, leaving & logged, TAKEOFF, body, 0, 0, sizes, body.offset, zero())
