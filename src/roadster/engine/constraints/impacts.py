"""Impacts of the rows that have a gap, and their coming to rest.

An impact follows Poisson's hypothesis. Compression brings all the striking contacts to rest together; expansion gives
each of them e times its compression impulse again. Friction acts in both phases, and loaded resting contacts hold in
both. Without friction this equals Newton's rule, and unlike that rule it does not create energy with friction. An
impact that drives another contact inward is followed at once by that contact's own.
"""

from roadster.engine.codes import CLASSROOM, CLOSED, STILL, UNSOLVED
from roadster.engine.collision.pairs import counts
from roadster.engine.constraints.contacts import aim, log_impact, take_outcome
from roadster.engine.constraints.drift import remove_drift
from roadster.engine.constraints.impulses import give_impulses
from roadster.engine.constraints.joint_impacts import drive_joints, list_joint_stops, take_joint_outcomes
from roadster.engine.constraints.joint_watch import note_strains
from roadster.engine.constraints.joints import IMPULSE, hold_coordinates, hold_exactly
from roadster.engine.constraints.resistance import book_resisted_impact, resist_impact
from roadster.engine.constraints.rows import begin_solve, enlist, read_velocities, velocity_of
from roadster.engine.events import jolt_jointed, meet
from roadster.engine.jit.compiler import compiled, inlined, separate
from roadster.engine.jit.lanes import Lanes, Mask, anywhere, clip, lanes, mask, norm, sqrt, vec, where, zero
from roadster.engine.jit.records import resized
from roadster.engine.model import Engine, Pair, Row

LOWEST_BOUNCE = 1e-10
"""Metres. After a bounce lower than this the next impact is plastic, which ends an endless series."""

SLOWEST_BOUNCE = 5e-5
"""Metres a second: a bounce of that height on Earth. A contact that parts more slowly rests, if it is pressed."""

_ELASTIC_ROUNDS = 60  # of impacts setting off impacts, before all closed contacts are stopped together
_PLASTIC_ROUNDS = 3


@inlined
def _quiet_speed(engine: Engine) -> Lanes:
    """A body rattling between several contacts loses so little in each impact that slower ones are left out."""
    return clip(sqrt(2.0 * engine.tolerance), SLOWEST_BOUNCE, 2e-3)


@inlined
def _pair_is_closed(engine: Engine, pair: Pair) -> Mask:
    return engine.busy & counts(pair) & (pair.touching | (pair.gap < CLOSED))


@compiled
def _list_stops(engine: Engine) -> None:
    """List the rows whose gaps are closed, with empty accounts."""
    stops, count = engine.solver.stops, 0
    for pair in engine.rigid_pairs:
        pair.row.closed = _pair_is_closed(engine, pair)
        if anywhere(pair.row.closed):
            aim(pair)
            pair.row.fall = norm(pair.body.velocity.rate)
            stops[count] = pair.row
            count += 1
    engine.solver.stops = resized(stops, count)
    if engine.solver.jointed:
        list_joint_stops(engine)
    for row in engine.solver.stops:
        row.impulse, row.impact_energy, row.impact_speed = zero(), lanes(0.0), lanes(0.0)
        row.crowded = mask(False)
        for index in range(row.count):
            row.crowded |= row.terms[index].node.last_impulse > row.last_impact
    read_velocities(engine)


@compiled
def _find_strikes(engine: Engine, plastic: bool) -> Mask:
    colliding = mask(False)
    for row in engine.solver.stops:
        speed = -velocity_of(row).x * row.length
        row.striking = row.closed & (speed > STILL)
        row.first_strike = row.striking & (row.impact_speed == 0.0)
        lowest = where(row.crowded, 0.5 * _quiet_speed(engine) * _quiet_speed(engine), LOWEST_BOUNCE)
        low = 0.25 * speed * (engine.time - row.last_impact) < lowest
        if engine.method.kind == CLASSROOM:  # It cannot follow a bounce shorter than a step or two.
            low |= speed < 2.0 * row.fall * engine.method.step
        bounce = where(low & (~row.touching | (speed < _quiet_speed(engine))), 0.0, row.restitution)
        row.rebound = where(mask(plastic), 0.0, where(row.first_strike, bounce, row.rebound))
        row.impact_speed = where(row.first_strike, speed / row.length, row.impact_speed)
        colliding |= row.striking
    for pair in engine.rigid_pairs:
        if anywhere(pair.row.closed & pair.row.first_strike):
            meet(engine, pair.row.closed & pair.row.first_strike, pair)
    return colliding


@compiled
def _hold_joints(engine: Engine, colliding: Mask) -> None:
    begin_solve(engine)
    if engine.solver.jointed:
        hold_exactly(engine, colliding, IMPULSE)
        hold_coordinates(engine, colliding, IMPULSE)


@compiled
def _strike(engine: Engine, chosen: Mask) -> None:
    if engine.has_resistance:
        resist_impact(engine)
    give_impulses(engine, chosen, False)
    if engine.has_resistance:
        book_resisted_impact(engine)


@compiled
def _collide(engine: Engine, colliding: Mask, plastic: bool) -> None:
    for pair in engine.rigid_pairs:
        pair.slipping |= colliding
        pair.skidding |= colliding
    struck, lively = mask(False), mask(False)
    for row in engine.solver.stops:
        struck, lively = struck | row.striking, lively | (row.striking & (row.rebound > 0.0))
    dull = struck & ~lively  # Plastic impacts that would set each other off are taken as one.
    _hold_joints(engine, colliding)
    for row in engine.solver.stops:
        holding = (row.closed & ((dull & (row.restitution == 0.0)) | plastic)) | (row.touching & row.loaded)
        enlist(engine, row, colliding & (row.striking | holding), velocity_of(row))
    _strike(engine, colliding)
    if engine.solver.jointed:
        note_strains(engine)
    _hold_joints(engine, colliding)
    expanding = mask(False)
    for row in engine.solver.stops:
        expansion = where(row.striking, row.rebound * row.force.x, 0.0)
        enlist(engine, row, row.solving, velocity_of(row))
        given = expansion > 0.0
        row.least, row.most = where(given, expansion, 0.0), where(given, expansion, row.most)
        row.force, expanding = vec(row.least, 0.0, 0.0), expanding | given
    _strike(engine, expanding)


@compiled
def _close_or_open(engine: Engine, row: Row) -> None:
    """Let a row rest if it is closed and still. Leaves in `striking` whether it took an impulse."""
    closed, outward = row.closed, velocity_of(row).x * row.length
    row.striking = closed & ((row.impulse.x * row.length > STILL * row.heft) | (row.impact_speed > 0.0))
    engine.work_impact += where(closed, row.impact_energy, 0.0)
    row.last_impact = where(row.impact_speed > 0.0, engine.time, row.last_impact)
    for index in range(row.count):
        node = row.terms[index].node
        node.last_impulse = where(row.striking, engine.time, node.last_impulse)
    thrown = row.touching & (row.impact_speed == 0.0)
    slowest = where(thrown, _quiet_speed(engine), SLOWEST_BOUNCE)
    row.touching = where(closed, outward < slowest, row.touching)
    row.closing = where(closed, row.touching & (outward > STILL), row.closing)


@separate
def resolve_rigid(engine: Engine) -> None:
    """Bring a state that has just been evaluated into agreement with its constraints."""
    remove_drift(engine)
    for pair in engine.rigid_pairs:
        row = pair.row
        caught = engine.busy & pair.touching & row.closing & row.loaded
        if anywhere(caught):
            log_impact(engine, pair, caught)
        row.closing &= ~engine.busy
    _list_stops(engine)
    jolted = drive_joints(engine) if engine.solver.jointed else mask(False)
    for round_ in range(_ELASTIC_ROUNDS + _PLASTIC_ROUNDS + 1):
        colliding = _find_strikes(engine, round_ >= _ELASTIC_ROUNDS) | (jolted & (round_ == 0))
        if not anywhere(colliding):
            break
        if round_ == _ELASTIC_ROUNDS + _PLASTIC_ROUNDS:
            engine.status = where(colliding, UNSOLVED, engine.status)
        _collide(engine, colliding, round_ >= _ELASTIC_ROUNDS)
    for row in engine.solver.stops:
        _close_or_open(engine, row)
    for pair in engine.rigid_pairs:
        if anywhere(pair.row.closed):
            take_outcome(engine, pair, pair.row.closed)
    if engine.solver.jointed:
        take_joint_outcomes(engine)
        jolt_jointed(engine, jolted)
    for tracks in (engine.states, engine.tree.posed):
        for track in tracks:
            track.start = where(engine.busy, track.now, track.start)
