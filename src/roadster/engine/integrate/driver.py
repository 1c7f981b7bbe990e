"""The main loop: runs are loaded into free lanes, stepped together, and retired one by one."""

import math

from roadster.engine.angles import take_bearings
from roadster.engine.codes import (
    ADAPTIVE_8,
    ADVANCE,
    CHATTER,
    CLASSROOM,
    COLLAPSE,
    DONE,
    ENCLOSE,
    EVALUATE,
    EVENT_DRAIN,
    GOING,
    HOLD,
    HUGE,
    NEEDS_SYSTEMS,
    OBSERVE,
    OVERFLOW,
    PLAY,
    RESTART,
    RK4,
    TOO_MANY_STEPS,
    UNSOLVED,
)
from roadster.engine.collision.allowances import overran
from roadster.engine.collision.broad_phase import cull
from roadster.engine.collision.trespass import find_trespass
from roadster.engine.collision.watchlist import forget, furnish
from roadster.engine.constraints.joint_watch import blame_motors, judge_loops
from roadster.engine.dynamics import evaluate
from roadster.engine.integrate.event_search import find_event, read_signals
from roadster.engine.integrate.lane_sampling import sample_lanes
from roadster.engine.integrate.restart import restart
from roadster.engine.integrate.sampling import follow_angles, observe_present, record
from roadster.engine.integrate.step_limits import longest_step, past_next_switch
from roadster.engine.integrate.stepper import commit, note_end, rewind, squared_error, step_factor, take_step
from roadster.engine.integrate.stiffness import choose_method
from roadster.engine.integrate.tape import enclose, keep_step, play
from roadster.engine.jit.compiler import compiled, inlined, separate
from roadster.engine.jit.lanes import (
    Lanes,
    Mask,
    anywhere,
    clip,
    floor,
    lanes,
    least,
    mask,
    most,
    norm,
    only,
    where,
)
from roadster.engine.jit.layout import LANES
from roadster.engine.jit.records import record_at
from roadster.engine.laws.vetting import vet
from roadster.engine.model import Engine
from roadster.engine.observation import observe_all
from roadster.engine.rigid_body import place

_MOST_STALLS = 2000
_LONGEST_WAIT = 0.15  # of a run's steps
# A run whose pace would take it to ten times the step limit is stopped at once.
_PACE_CHECKS, _SHORTEST_WINDOW = 200.0, 20_000.0


@inlined
def _should_load(engine: Engine) -> bool:
    """A free lane waits a little for runs that are about to end: runs that start together share their events."""
    if engine.next_run == engine.runs or not anywhere(~engine.running):
        return False
    engine.waited += 1
    far_from_done = (engine.time < 0.5 * engine.duration) | (engine.waited > _LONGEST_WAIT * engine.attempts)
    return anywhere(engine.running & far_from_done) or not anywhere(engine.running)


@compiled
def _load_runs(engine: Engine, stepped: bool) -> None:
    """Fill the free lanes with the next runs; or, if they are `stepped`, each with its own."""
    words, loaded, engine.waited = engine.block, mask(False), 0
    for lane in range(LANES):
        if stepped:
            engine.next_run = 0 if engine.mirrored else lane
        if engine.running[lane] or engine.next_run == engine.runs:
            continue
        for index in range(len(engine.reset_words)):
            words[engine.reset_words[index] + lane] = engine.reset_values[index]
        first = engine.next_run * len(engine.varied_words)
        for index in range(len(engine.varied_words)):
            words[engine.varied_words[index] + lane] = engine.varied_values[first + index]
        engine.run = where(only(lane), engine.next_run, engine.run)
        engine.next_run += not engine.mirrored or lane == LANES - 1
        loaded |= only(lane)
    if stepped:
        engine.next_run = engine.runs
    engine.running |= loaded
    engine.fresh |= loaded
    engine.stale |= loaded
    engine.stiffness.implicit |= loaded & engine.method.always_implicit
    for pair in engine.pairs:
        forget(pair, loaded)
        furnish(engine, pair)
        pair.stretch.idle |= loaded
    for surface in engine.world.surfaces:
        surface.origin, surface.axes = surface.origin_B, surface.axes_B


@compiled
def _record(engine: Engine, until: float) -> None:
    if len(engine.sample_times):
        record(engine, until, until == math.inf)
    if len(engine.tape.numbers):
        keep_step(engine, until)


@compiled
def _retire(engine: Engine, finished: Mask) -> None:
    unstepped = finished & (engine.steps == 0.0) & (engine.status == GOING)  # and so never checked
    for body in engine.bodies:
        size = norm(body.position.start) + norm(body.velocity.start) + norm(body.momentum.start) + norm(body.force)
        size += norm(body.force * body.inverse_mass)
        engine.status = where(unstepped & ~(size < HUGE), OVERFLOW, engine.status)
    if engine.mirrored and engine.status[0] == GOING:
        _record(engine, math.inf)
    if len(engine.sample_times) and not engine.mirrored:
        sample_lanes(engine, finished, lanes(math.inf), True)
    if engine.solver.jointed and anywhere(finished & (engine.status > GOING)):
        blame_motors(engine, finished)
    rewind(engine)
    for body in engine.bodies:
        place(body)
        body.final_rate = norm(body.spin)
    for lane in range(1 if engine.mirrored else LANES):
        if finished[lane]:
            first = int(engine.run[lane]) * len(engine.outcome_words)
            for index in range(len(engine.outcome_words)):
                engine.outcomes[first + index] = engine.block[engine.outcome_words[index] + lane]
            engine.finished_runs += 1
    engine.running &= ~finished
    engine.stiffness.implicit &= ~finished
    for pair in engine.pairs:
        forget(pair, finished)


@inlined
def _choose_step(engine: Engine) -> tuple[Mask, Lanes]:
    """Set the step. Returns the lanes that it takes to a time that must be met exactly, and that time."""
    method, stop = engine.method, least(engine.next_break, engine.next_tick)
    step = least(least(engine.cap, engine.stride), engine.max_step)
    if method.kind < RK4:
        step = least(step, least(engine.proposal, past_next_switch(engine)))
    else:
        grid = (floor(engine.time / method.step + 1e-9) + 1.0) * method.step
        stop = least(grid, engine.duration if method.kind == CLASSROOM else stop)
    remaining = stop - engine.time
    arrives = (remaining <= (1.0 + 1e-9) * step) | (method.kind == CLASSROOM)
    engine.step = where(engine.running, where(arrives, remaining, least(step, 0.5 * remaining)), 0.0)
    return arrives, stop


@inlined
def _heeding_trend(engine: Engine, factor: Lanes, accepted: Mask) -> Lanes:
    """Where the best step is shrinking, expect it to go on (Gustafsson). An eighth-order step is dear to reject."""
    if engine.method.kind != ADAPTIVE_8:
        return factor
    best, telling = engine.step * factor, accepted & (factor < 2.0) & ~engine.stiffness.implicit
    shrinking = where(telling, clip(best / engine.trend, 0.5, 1.0), 1.0)
    engine.trend = where(telling, best, where(accepted, 0.0, engine.trend))
    return factor * shrinking


@inlined
def _judge(engine: Engine) -> Mask:
    """Accept or reject the step, and propose the next."""
    accepted = engine.running
    if engine.method.kind < RK4:
        # A stage far astray may have no forces that fit.
        squared, unsolved, engine.solver.failed = squared_error(engine), engine.solver.failed, mask(False)
        if engine.solver.doubts:
            squared, opened = judge_loops(engine, squared)
            unsolved |= opened
        accepted &= (squared <= 1.0) & ~unsolved
        factor = _heeding_trend(engine, step_factor(engine, squared), accepted)
        factor = clip(factor, 0.03, where(unsolved, 0.5, where(engine.rejected, 1.0, 6.0)))
        # A step cut short by a breakpoint says little about how long the next may be.
        kept = where(accepted & (factor > 1.0), engine.proposal, 0.0)
        engine.proposal = least(most(engine.step * factor, kept), engine.duration)
        engine.rejected = ~accepted
        collapsed = ~accepted & (engine.proposal < 1e-15 * most(engine.time, 1e-3))
        engine.status = where(collapsed, where(squared < HUGE, COLLAPSE, OVERFLOW), engine.status)
        engine.status = where(collapsed & unsolved, UNSOLVED, engine.status)
    if engine.culls:
        accepted &= ~overran(engine, accepted)
    return accepted


@inlined
def _check_health(engine: Engine, moved: Mask, elapsed: Lanes) -> None:
    size = lanes(0.0)
    for body in engine.bodies:
        size += norm(abs(body.position.start) + abs(body.velocity.start) + abs(body.momentum.start))
    engine.attempts += 1.0
    engine.steps += where(moved, 1.0, 0.0)
    engine.stalls = where(
        moved, where(elapsed < 1e-13 * most(engine.time, 1.0), engine.stalls + 1.0, 0.0), engine.stalls
    )
    limit, window = engine.step_limit, max(engine.step_limit // _PACE_CHECKS, _SHORTEST_WINDOW)
    due = engine.attempts == floor(engine.attempts / window + 0.5) * window
    hopeless = due & (window * (engine.duration - engine.time) > 10.0 * limit * (engine.time - engine.checkpoint))
    engine.checkpoint = where(due, engine.time, engine.checkpoint)
    status = where(engine.stalls > _MOST_STALLS, CHATTER, engine.status)
    status, engine.solver.failed = where(moved & engine.solver.failed, UNSOLVED, status), mask(False)
    status = where(hopeless | (engine.attempts > limit), TOO_MANY_STEPS, status)
    engine.status = where(size < HUGE, status, OVERFLOW)


@compiled
def _step(engine: Engine) -> None:
    arrives, stop = _choose_step(engine)
    engine.busy, end = engine.running, where(arrives, stop, engine.time + engine.step)
    if engine.method.kind == CLASSROOM:
        accepted, event, fraction, whole = engine.running, engine.running, lanes(1.0), mask(False)
        drifted = mask(False)
    else:
        engine.laws.faulty = mask(False)
        take_step(engine)
        evaluate(engine, end, True)
        note_end(engine)
        accepted, cap, drifted = _judge(engine), longest_step(engine), engine.solver.drifted | engine.solver.pending
        event, fraction = mask(False), lanes(1.0)
        if anywhere(accepted):
            engine.busy, faulty = accepted, engine.laws.faulty
            read_signals(engine, end)
            if engine.laws.present:
                accepted = vet(engine, accepted, faulty)
            event, fraction = find_event(engine, accepted)
        whole = accepted & (fraction == 1.0)
        engine.cap = where(whole, cap, engine.cap)
    end = where(fraction == 1.0, end, least(engine.time + fraction * engine.step, end))
    if engine.may_trespass and engine.mirrored and accepted[0]:
        find_trespass(engine, accepted, fraction)
    if engine.mirrored and accepted[0]:
        _record(engine, end[0])
    if len(engine.sample_times) and not engine.mirrored:
        sample_lanes(engine, accepted, end, False)
    commit(engine, whole, accepted & ~whole, fraction)
    if (engine.mirrored or len(engine.laws.angled) > 0 or engine.pause[0] < math.inf) and anywhere(accepted):
        follow_angles(engine, accepted)
    elapsed, engine.time = end - engine.time, where(accepted, end, engine.time)
    engine.stale |= event | (accepted & (engine.time >= least(engine.next_break, engine.next_tick)))
    engine.stale |= accepted & drifted
    engine.recent = where(accepted, most(elapsed, 0.7 * engine.recent), engine.recent)
    _check_health(engine, accepted, elapsed)
    if engine.method.kind < RK4:
        choose_method(engine, where(accepted, elapsed, 0.0), event)


@compiled
def _prepare(engine: Engine) -> None:
    if engine.culls or not engine.planes_watched:
        rewind(engine)
        cull(engine)
    if anywhere(engine.stale & engine.running):
        restart(engine)
        engine.tape.current = False


@inlined
def _needs_systems(engine: Engine) -> bool:
    return (engine.method.always_implicit or anywhere(engine.stiffness.implicit)) and not len(engine.systems)


@inlined
def _needs_python(engine: Engine) -> bool:
    return engine.halt != GOING or engine.event_count >= EVENT_DRAIN or engine.tape.used > engine.tape.reel


@inlined
def _step_some(engine: Engine, moving: Mask) -> None:
    """The other lanes keep all that decides their own next steps."""
    running, proposal, rejected, status = engine.running, engine.proposal, engine.rejected, engine.status
    attempts, implicit = engine.attempts, engine.stiffness.implicit
    engine.running, engine.stiffness.implicit = moving, implicit & moving
    _step(engine)
    engine.running, engine.stiffness.implicit = running, where(moving, engine.stiffness.implicit, implicit)
    engine.proposal, engine.rejected = (
        where(moving, engine.proposal, proposal),
        where(moving, engine.rejected, rejected),
    )
    engine.status, engine.attempts = where(moving, engine.status, status), where(moving, engine.attempts, attempts)


@compiled
def _hold(engine: Engine, passes: int) -> int:
    """Take each lane to its pause or its end, and leave it there. The restart at a pause waits for the next inputs."""
    if engine.mirrored:
        engine.pause = lanes(engine.pause[0])
    if anywhere(~engine.running):
        _load_runs(engine, True)
    pause = engine.pause - 1e-9 * engine.method.step * (engine.method.kind == CLASSROOM)
    for _ in range(passes):
        if _needs_systems(engine):
            return NEEDS_SYSTEMS
        ended = engine.time >= engine.duration
        due = (engine.status == GOING) & (engine.fresh | where(ended, engine.stale, engine.time < pause))
        if not anywhere(due):
            observe_present(engine)
            return DONE if engine.halt == GOING else engine.halt
        waiting, engine.stale = engine.stale & ~due, engine.stale & due
        _prepare(engine)
        engine.stale |= waiting
        moving = due & (engine.status == GOING) & (engine.time < least(pause, engine.duration))
        if anywhere(moving):
            _step_some(engine, moving)
        if _needs_python(engine):
            break
    return engine.halt


@separate
def enter(address: int, operation: int, passes: int) -> int:
    """Take up to a number of steps and say whether the runs are done, or serve an outside integrator."""
    engine = record_at(address)
    engine.spent = 0
    if operation in (EVALUATE, OBSERVE):
        evaluate(engine, engine.probe_time, True)
        if operation == OBSERVE:
            take_bearings(engine)
            observe_all(engine)
        return engine.halt
    if operation == PLAY:
        play(engine)
        return GOING
    if operation == ENCLOSE:
        enclose(engine)
        return GOING
    if operation == HOLD:
        return _hold(engine, passes)
    for _ in range(passes):
        if _needs_systems(engine):
            return NEEDS_SYSTEMS
        if operation != RESTART and _should_load(engine):
            _load_runs(engine, False)
        _prepare(engine)
        if operation != ADVANCE:
            break
        finished = engine.running & ((engine.time >= engine.duration) | (engine.status > GOING))
        if anywhere(finished):
            _retire(engine, finished)
        if engine.finished_runs == engine.runs and engine.halt == GOING:
            return DONE
        if anywhere(engine.running):
            _step(engine)
        if _needs_python(engine):
            break
    return engine.halt
