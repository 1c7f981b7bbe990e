"""Rigid contacts at the start of a step: impacts, coming to rest, and the removal of integration drift.

An impact follows Poisson's hypothesis. Compression brings all the striking contacts to rest together; expansion gives
each of them e times its compression impulse again. Friction acts in both phases, and loaded resting contacts hold in
both. Without friction this equals Newton's rule, and unlike that rule it does not create energy with friction. An
impact that drives another contact inward is followed at once by that contact's own.
"""

from roadster.engine.codes import CLASSROOM, FAR, IMPACT, PLANE
from roadster.engine.collision.pairs import contact_centre, other_arm, relative_velocity, remeasure
from roadster.engine.collision.surfaces import TOP_PREFERENCE, nearest_face
from roadster.engine.collision.watchlist import let_go
from roadster.engine.constraints.resting import STILL, stuck_speed
from roadster.engine.constraints.solver import enlist, solve_contacts
from roadster.engine.elements.friction import rolling_direction
from roadster.engine.events import happen, meet, set_off
from roadster.engine.jit.compiler import compiled, inlined, separate
from roadster.engine.jit.lanes import (
    Lanes,
    Mask,
    across,
    anywhere,
    clip,
    cross,
    dot,
    lanes,
    mask,
    norm,
    sqrt,
    vec,
    where,
    zero,
)
from roadster.engine.model import Engine, Pair
from roadster.engine.rigid_body import place, turn_by

CLOSED = 1e-11
"""Metres. Once one impact is located, contacts this close take part in it; it never starts one."""

LOWEST_BOUNCE = 1e-10
"""Metres. After a bounce lower than this the next impact is plastic, which ends an endless series."""

SLOWEST_BOUNCE = 5e-5
"""Metres a second: a bounce of that height on Earth. A contact that parts more slowly rests, if it is pressed."""

_ELASTIC_ROUNDS = 60  # of impacts setting off impacts, before all closed contacts are stopped together


@inlined
def _is_closed(engine: Engine, pair: Pair) -> Mask:
    return engine.busy & pair.near & (pair.touching | (pair.gap < CLOSED))


@inlined
def _outward(pair: Pair) -> Lanes:
    return dot(relative_velocity(pair), pair.normal)


@inlined
def _is_loaded(pair: Pair) -> Mask:
    return pair.touching & (pair.held_load > 1e-9 * pair.body.mass)


@compiled
def _give_impulses(engine: Engine, chosen: Mask) -> None:
    """Solve the enlisted pairs, change the velocities, and add to each pair's account."""
    pairs = engine.solving
    solve_contacts(engine, chosen, chosen)
    for pair in pairs:
        pair.velocity = relative_velocity(pair)
    for pair in pairs:
        body, other, impulse = pair.body, pair.other, pair.force
        body.velocity.now += impulse * body.inverse_mass
        body.momentum.now += cross(pair.arm, impulse) * body.free_turns
        other.velocity.now -= impulse * other.inverse_mass
        other.momentum.now -= cross(other_arm(pair), impulse) * other.free_turns
    for body in engine.bodies:
        place(body)
    for pair in pairs:
        pair.impulse += pair.force
        pair.impact_energy += where(pair.solving, 0.5 * dot(pair.force, pair.velocity + relative_velocity(pair)), 0.0)


@compiled
def _log_impact(engine: Engine, pair: Pair, struck: Mask) -> None:
    sizes = vec(pair.impact_speed, norm(pair.impulse), pair.impact_energy)
    happen(engine, struck, IMPACT, pair.body, pair.contact.name, pair.other_name, sizes, pair.arm, pair.normal)
    set_off(engine, struck, IMPACT, pair.other, pair.other_name)


@compiled
def _open_accounts(engine: Engine) -> None:
    for pair in engine.rigid_pairs:
        pair.impulse, pair.impact_energy, pair.impact_speed = zero(), lanes(0.0), lanes(0.0)


@compiled
def _remove_drift(engine: Engine, chosen: Mask) -> None:
    """Put resting contacts back on their surfaces, with no speed along the normal, nor across it where stuck."""
    for pair in engine.rigid_pairs:
        enlist(engine, pair, pair.touching & chosen, pair.normal * pair.gap)
        pair.least_load, pair.grip_ratio = where(_is_loaded(pair), -FAR, 0.0), lanes(0.0)
    solve_contacts(engine, chosen, mask(False))
    for body in engine.bodies:
        body.position.now += where(chosen, body.kick, 0.0)
        turn_by(body, body.R.T @ body.twist, chosen)
        place(body)
    for pair in engine.rigid_pairs:
        remeasure(pair, engine.busy)
        velocity, crawl = relative_velocity(pair), 3.0 * stuck_speed(engine)
        enlist(engine, pair, pair.touching & chosen, velocity)
        slip, grip = across(velocity, pair.normal), norm(across(pair.warm, pair.normal))
        held = mask(True)
        if pair.rolls:
            forward = rolling_direction(pair)
            held = abs(dot(pair.warm, forward) - pair.contact.drive) < 0.999 * pair.contact.brake
            held = (held & (abs(dot(slip, forward)) < crawl)) | ~pair.skidding
            pair.brake, slip = where(held, FAR, 0.0), across(slip, forward)
        stuck = _is_loaded(pair) & (norm(slip) < crawl) & (grip < 0.999 * pair.friction * pair.held_load)
        stuck = chosen & (stuck | ~pair.slipping)
        pair.slipping &= ~stuck
        pair.skidding &= ~(stuck & held)
        pair.least_load = where(_is_loaded(pair), -FAR, 0.0)
        pair.grip_ratio, pair.grip_limit = lanes(0.0), where(stuck, FAR, 0.0)
    _give_impulses(engine, chosen)
    for pair in engine.rigid_pairs:
        # The rest of a last, tiny bounce is real speed and not drift, so taking it away is an impact.
        caught = chosen & pair.closing & _is_loaded(pair)
        if anywhere(caught):
            _log_impact(engine, pair, caught)
        pair.closing &= ~chosen


@compiled
def _find_strikes(engine: Engine, plastic: bool) -> Mask:
    colliding = mask(False)
    for pair in engine.rigid_pairs:
        closed = _is_closed(engine, pair)
        pair.striking = mask(False)
        if anywhere(closed):
            speed = -_outward(pair)
            pair.striking = closed & (speed > STILL)
            first = pair.striking & (pair.impact_speed == 0.0)
            low = 0.25 * speed * (engine.time - pair.last_impact) < LOWEST_BOUNCE
            if engine.method.kind == CLASSROOM:  # It cannot follow a bounce shorter than a step or two.
                low |= speed < 2.0 * norm(pair.body.velocity.rate) * engine.method.step
            bounce = where(low & ~pair.touching, 0.0, pair.restitution)
            pair.rebound = where(mask(plastic), 0.0, where(first, bounce, pair.rebound))
            pair.impact_speed = where(first, speed, pair.impact_speed)
            meet(engine, first, pair)
            colliding |= pair.striking
    return colliding


@compiled
def _collide(engine: Engine, colliding: Mask, plastic: bool) -> None:
    for pair in engine.rigid_pairs:
        pair.slipping |= colliding
        pair.skidding |= colliding
        holding = _is_closed(engine, pair) if plastic else _is_loaded(pair)
        enlist(engine, pair, colliding & (pair.striking | holding), relative_velocity(pair))
    _give_impulses(engine, colliding)
    for pair in engine.rigid_pairs:
        expansion = where(pair.striking, pair.rebound * dot(pair.force, pair.normal), 0.0)
        enlist(engine, pair, pair.solving, relative_velocity(pair))
        pair.least_load, pair.force = expansion, where(pair.solving, pair.normal * expansion, 0.0)
        pair.normal_step = where(expansion > 0.0, 0.0, pair.normal_step)
    _give_impulses(engine, colliding)


@inlined
def _glides_on(pair: Pair) -> Mask:
    """Passing smoothly onto a joined surface closes a gap at a speed that only rounding keeps from zero."""
    tangent = pair.impact_speed < 1e-5 * norm(relative_velocity(pair))
    return tangent & ~pair.body.airborne & (pair.surface.road > 0) & (norm(pair.impulse) < 1e-3 * pair.body.mass)


@compiled
def _close_or_open(engine: Engine, pair: Pair) -> None:
    """After the impulses: log them, and let the contact rest if it is closed and still."""
    closed = _is_closed(engine, pair)
    if not anywhere(closed):
        return
    struck = closed & (dot(pair.impulse, pair.normal) > STILL * pair.body.mass) | (pair.impact_speed > 0.0)
    glides = struck & _glides_on(pair)
    _log_impact(engine, pair, struck & ~glides)
    engine.work_impact += where(closed, pair.impact_energy, 0.0)
    pair.last_impact = where(pair.impact_speed > 0.0, engine.time, pair.last_impact)
    # A slender body rocks from foot to foot with almost no loss, so a foot thrown up by another's impact rests sooner.
    thrown = pair.touching & (pair.impact_speed == 0.0)
    slowest = where(thrown, clip(sqrt(2.0 * engine.tolerance), SLOWEST_BOUNCE, 2e-3), SLOWEST_BOUNCE)
    resting = closed & (_outward(pair) < slowest)
    let_go(pair, closed & ~resting)
    pair.touching |= resting
    pair.closing = where(closed, resting & ~glides & (_outward(pair) > STILL), pair.closing)
    pair.warmed &= ~struck
    if not pair.of_spheres and pair.surface.shape != PLANE:
        on_face = resting & (pair.contact.radius < TOP_PREFERENCE) & (dot(pair.face, pair.face) == 0.0)
        pair.face = where(on_face, nearest_face(pair.surface, contact_centre(pair)), pair.face)


@separate
def resolve_rigid(engine: Engine) -> None:
    resting = mask(False)
    for pair in engine.rigid_pairs:
        resting |= pair.touching & engine.busy
    if anywhere(resting):
        _open_accounts(engine)
        _remove_drift(engine, resting)
    _open_accounts(engine)
    for round_ in range(_ELASTIC_ROUNDS + 3):
        plastic = round_ >= _ELASTIC_ROUNDS
        colliding = _find_strikes(engine, plastic)
        if not anywhere(colliding):
            break
        _collide(engine, colliding, plastic)
    for pair in engine.rigid_pairs:
        _close_or_open(engine, pair)
    for track in engine.states:
        track.start = where(engine.busy, track.now, track.start)
