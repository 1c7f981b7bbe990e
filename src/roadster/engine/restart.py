"""Beginning a step afresh after an event, a breakpoint or the start of a run."""

import math

from roadster.engine.codes import BUMP_STOP, EDGE_EDGE, HULL, MEASURED, RIGID, RK4, SPRING, STARTS_INSIDE
from roadster.engine.compiler import compiled
from roadster.engine.control import steer
from roadster.engine.dynamics import evaluate
from roadster.engine.forces.supports import squeeze
from roadster.engine.impacts import resolve_rigid
from roadster.engine.lanes import Lanes, anywhere, dot, lanes, least, most, norm, sqrt, vec, where
from roadster.engine.model import Engine
from roadster.engine.rigid_body import normalise
from roadster.engine.search import pass_on, read_signals
from roadster.engine.stepper import rewind
from roadster.engine.switches import report, switch
from roadster.engine.timeline import schedule
from roadster.engine.watchlist import list_pairs

MOST_TURN = 0.6
"""Radians that a body may turn in a step, so that a cubic can follow its points and its angles can be unwrapped."""

START_DEPTH = 1e-9
"""Metres that a rigid contact may start inside a surface: rounding in the numbers that a user works out."""

_MOST_SWITCHES = 50


@compiled
def longest_step(engine: Engine) -> Lanes:
    """A limit from the state just evaluated, for what an error estimate cannot see."""
    fixed, cap = engine.method.kind >= RK4, lanes(math.inf)
    if not fixed:
        for body in engine.bodies:
            cap = least(MOST_TURN / norm(body.spin), cap)
            if engine.culls:  # Keep a path nearly straight where it might pass through something.
                straight = sqrt(0.1 * most(body.reach, 0.1) / norm(body.velocity.rate))
                cap = least(where(body.beside_solid, straight, math.inf), cap)
    if engine.has_hulls:
        for pair in engine.pairs:
            if pair.law == BUMP_STOP and anywhere(pair.touching):
                room = pair.gap + pair.body.hulls[0].skin
                limit = 0.7 * most(room, 1e-9) / most(-dot(pair.velocity, pair.normal), 1e-9)
                if fixed:  # Nothing else would keep a fixed step stable on a stop that stiffens.
                    factor, mass = squeeze(pair), 0.05 * pair.body.mass
                    limit = least(1.0 / (factor * factor * (sqrt(pair.stiffness / mass) + pair.damping / mass)), limit)
                cap = least(where(pair.touching, limit, math.inf), cap)
    return cap


@compiled
def _refuse_overlaps(engine: Engine) -> None:
    for pair in engine.pairs:
        if pair.law == SPRING or pair.law == MEASURED or pair.pairing == EDGE_EDGE:
            continue
        allowed = lanes(START_DEPTH) if pair.law == RIGID else 0.5 * pair.body.hulls[0].skin
        deepest = engine.fresh & pair.near & (-pair.gap > most(allowed, engine.culprit.z))
        engine.status = where(deepest, STARTS_INSIDE, engine.status)
        part = HULL if pair.of_hull else pair.contact.name
        engine.culprit = where(deepest, vec(part, pair.other_name, -pair.gap), engine.culprit)
        engine.culprit_body = where(deepest, pair.body.index, engine.culprit_body)


@compiled
def _settle(engine: Engine) -> None:
    """Switch modes until every guard holds, then report; again, if that sets off commands."""
    for _ in range(_MOST_SWITCHES):
        if not anywhere(switch(engine)):
            report(engine)
            if not engine.triggered and not (engine.has_feedback and anywhere(steer(engine))):
                return
        if engine.triggered:
            schedule(engine)
        list_pairs(engine)
        evaluate(engine, engine.time, True)


@compiled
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
    spring = engine.spring
    if anywhere(engine.fresh):
        _refuse_overlaps(engine)
        engine.first_energy = where(engine.fresh, vec(engine.kinetic, engine.potential, 0.0), engine.first_energy)
    if len(engine.rigid_pairs):
        resolve_rigid(engine)
        list_pairs(engine)
        evaluate(engine, engine.time, True)
    _settle(engine)
    released = where(chosen, engine.spring - spring, 0.0)
    engine.first_energy += vec(0.0, 0.0, where(engine.fresh, released, 0.0))
    engine.work_edge += where(engine.fresh, 0.0, released)
    for pair in engine.rigid_pairs:
        held = chosen & pair.touching
        pair.warm, pair.held_load = where(held, pair.force, pair.warm), where(held, pair.load, pair.held_load)
        pair.warmed |= held
    for track in engine.tracks:
        track.slopes[0] = where(chosen, track.rate, track.slopes[0])
    engine.cap = where(chosen, longest_step(engine), engine.cap)
    engine.last_energy = where(chosen, vec(engine.kinetic, engine.potential, engine.spring), engine.last_energy)
    engine.thrusting = len(engine.live) > 0 or engine.has_feedback
    read_signals(engine, engine.time)
    pass_on(engine, chosen, engine.time)
    engine.stale &= ~chosen
    engine.fresh &= ~chosen
