"""Beginning a step afresh after an event, a breakpoint or the start of a run."""

from roadster.engine.codes import (
    BOX,
    BUMP_STOP,
    CHATTER,
    EDGE_EDGE,
    FEATURES,
    GOING,
    HULL,
    RIGID,
    STARTS_INSIDE,
    UNSOLVED,
)
from roadster.engine.collision.broad_phase import hull_meets
from roadster.engine.collision.handover import review_features, share_among_twins
from roadster.engine.collision.pairs import counts, hull_to_box, may_touch
from roadster.engine.collision.watchlist import list_pairs
from roadster.engine.constraints.impacts import resolve_rigid
from roadster.engine.constraints.release import release_joints
from roadster.engine.control.feedback import steer
from roadster.engine.dynamics import evaluate
from roadster.engine.integrate.event_search import pass_on, read_signals
from roadster.engine.integrate.jumps import book_jumps
from roadster.engine.integrate.step_limits import longest_step
from roadster.engine.integrate.stepper import rewind
from roadster.engine.integrate.switches import report, switch
from roadster.engine.integrate.timeline import schedule
from roadster.engine.jit.compiler import compiled, separate
from roadster.engine.jit.lanes import Lanes, Mask, anywhere, lanes, mask, most, vec, where, zero
from roadster.engine.laws.evaluation import announce, note_arrival
from roadster.engine.model import Body, Engine
from roadster.engine.rigid_body import normalise

START_DEPTH = 1e-9
"""Metres that a rigid contact may start inside a surface: rounding in the numbers that a user works out."""

_MOST_SWITCHES = 50
_MOST_RESOLVES = 3  # whatever is still pending after these waits for the next step


@compiled
def _refuse(engine: Engine, body: Body, part: int, other: int, depth: Lanes, allowed: Lanes) -> None:
    deepest = engine.fresh & (depth > most(allowed, engine.culprit.z))
    engine.status = where(deepest, STARTS_INSIDE, engine.status)
    engine.culprit = where(deepest, vec(part, other, depth), engine.culprit)
    engine.culprit_body = where(deepest, body.index, engine.culprit_body)


@compiled
def _refuse_overlaps(engine: Engine) -> None:
    for pair in engine.pairs:
        depth, body = where(pair.near, -pair.gap, 0.0), pair.body
        if pair.law == RIGID:
            depth = where(counts(pair) | (pair.pairing != FEATURES), depth, 0.0)
            _refuse(engine, body, pair.contact.name, pair.other_name, depth, lanes(START_DEPTH))
        elif pair.law == BUMP_STOP and pair.pairing == FEATURES:
            _refuse(engine, body, HULL, pair.other_name, where(counts(pair), depth, 0.0), body.hulls[0].skin)
        elif pair.law == BUMP_STOP and pair.pairing != EDGE_EDGE:
            _refuse(engine, body, HULL, pair.other_name, depth, 0.5 * body.hulls[0].skin)
    for body in engine.bodies:  # A box can pierce a hull with no corner of either inside the other.
        for surface in engine.surfaces:
            if surface.shape == BOX and may_touch(body, surface.owner) and hull_meets(body, surface, engine.ghost):
                distance = hull_to_box(body, surface, engine.fresh, zero())[0]
                _refuse(engine, body, HULL, surface.name, -distance, body.hulls[0].skin)


@compiled
def _settle(engine: Engine) -> None:
    """Switch modes until every guard holds, then report; again, if that sets off commands."""
    changed = mask(False)
    for _ in range(_MOST_SWITCHES):
        changed = switch(engine)
        if engine.solver.releases:
            changed |= release_joints(engine)
        if not anywhere(changed):
            report(engine)
            if engine.laws.present:
                announce(engine)
            if not engine.triggered and not (engine.has_feedback and anywhere(steer(engine))):
                return
        if engine.triggered:
            schedule(engine)
        list_pairs(engine)
        evaluate(engine, engine.time, True)
    engine.status = where(changed, CHATTER, engine.status)


@compiled
def _resolve(engine: Engine, chosen: Mask, unsettled: Mask) -> None:
    """Give the impulses that the constraints need; again, if the forces that follow call for more."""
    for _ in range(_MOST_RESOLVES):
        engine.busy = unsettled
        resolve_rigid(engine)
        list_pairs(engine)
        engine.busy, engine.solver.failed = chosen, mask(False)
        evaluate(engine, engine.time, True)
        unsettled &= engine.solver.pending
        if not anywhere(unsettled):
            break


@separate
def restart(engine: Engine) -> None:
    chosen = engine.stale & engine.running
    engine.busy = chosen
    rewind(engine)
    for body in engine.bodies:
        normalise(body, chosen)
        body.quaternion_scalar.start = body.quaternion_scalar.now
        body.quaternion_vector.start = body.quaternion_vector.now
    if anywhere(chosen & (engine.time + engine.method.step >= engine.next_break)):
        schedule(engine)
    evaluate(engine, engine.time, True)
    if engine.has_solids:
        book_jumps(engine)
    if engine.has_solids and anywhere(review_features(engine) | share_among_twins(engine)):
        list_pairs(engine)
        evaluate(engine, engine.time, True)
    spring = engine.spring
    if len(engine.laws.measures):
        note_arrival(engine)
    if anywhere(engine.fresh):
        _refuse_overlaps(engine)
        engine.first_energy = where(engine.fresh, vec(engine.kinetic, engine.potential, spring), engine.first_energy)
    constrained = len(engine.rigid_pairs) > 0 or engine.solver.jointed or engine.has_resistance
    unsettled = chosen
    for _ in range(2):  # A switch can start a motor, or jam a contact.
        if constrained:
            _resolve(engine, chosen, unsettled)
        _settle(engine)
        unsettled = chosen & engine.solver.pending
        if not anywhere(unsettled):
            break
    released = where(chosen, engine.spring - spring, 0.0)
    engine.first_energy += vec(0.0, 0.0, where(engine.fresh, released, 0.0))
    engine.work_edge += where(engine.fresh, 0.0, released)
    for tracks in (engine.tracks, engine.tree.posed):
        for track in tracks:
            track.slopes[0] = where(chosen, track.rate, track.slopes[0])
    engine.cap = where(chosen, longest_step(engine), engine.cap)
    engine.last_energy = where(chosen, vec(engine.kinetic, engine.potential, engine.spring), engine.last_energy)
    engine.thrusting = len(engine.live) > 0 or engine.has_feedback
    read_signals(engine, engine.time)
    pass_on(engine, chosen, engine.time)
    engine.status = where(engine.solver.failed & (engine.status == GOING), UNSOLVED, engine.status)
    engine.stale &= ~chosen
    engine.fresh &= ~chosen
