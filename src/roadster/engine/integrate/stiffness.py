"""Choosing, lane by lane, between explicit and implicit steps.

A run with thousands of steps still to go measures its fastest mode now and then. Where that mode is twice found to
limit the explicit step, the run tries implicit steps. It keeps an account of the work that they save, and goes back
once they have lost a stake. A spell that saved nothing doubles the stake and the wait for the next, so that trials add
a bounded share to a run's work. Work is counted, never timed, so that a run always chooses alike.
"""

from roadster.engine.dynamics import evaluate
from roadster.engine.integrate.methods import FIRST_REVIEW
from roadster.engine.jit.compiler import compiled, inlined, separate
from roadster.engine.jit.lanes import Lanes, Mask, anywhere, dot, lanes, least, most, sqrt, vec, where
from roadster.engine.model import Engine
from roadster.engine.model.implicit import MOST_UNKNOWNS

_WORTH_A_LOOK = 3000.0  # explicit steps to go
_OUTLOOK = 3.0  # times its age: how long a run that an event will stop is expected to go on
_LONGEST_WAIT = 512.0  # attempts between reviews, unless a spell has failed
_SECOND_LOOK = 12.0  # attempts after the step is first found to be held
_OPENING = 8.0  # steps
_HELD = 0.4  # of the bound. An oscillation that is hardly damped holds the step this far below it.
_SLOW = 0.02  # of the fastest mode's rate
_FELT = 0.2  # the step times that rate, above which the mode adds to a slow motion's error
_STAKE_PER_UNKNOWN = 60.0  # evaluations: about ten steps, each with a new Jacobian
_TRIAL_SHARE = 0.1  # of the explicit work between spells, that a failed one may lose
_REGULAR = 0.05
_NUDGE = 1e-7  # in the tracks' units


@inlined
def _unknowns(engine: Engine) -> Lanes:
    count = lanes(0.0)
    for track in engine.states:
        count += where(track.idle, 0.0, 3.0)
    return count


@compiled
def _measure_fastest(engine: Engine, chosen: Mask) -> None:
    """Power iteration on the Jacobian. An oscillation swaps position and speed, so growth is taken over four turns."""
    count, growth, failed = lanes(0.0), lanes(1.0), engine.solver.failed
    engine.busy = chosen
    for track in engine.states:
        track.now = track.start
    evaluate(engine, engine.time, False)
    for track in engine.states:  # `end` and `slopes[1]` are free between steps.
        count += where(track.idle, 0.0, 1.0)
        track.slopes[1] = track.rate
        track.end = where(~track.idle, vec(0.7 / count, 0.3 - 1.1 / count, 1.0 - 0.1 / count), 0.0)
    for turn in range(9):
        squared = lanes(1e-300)
        for track in engine.states:
            squared += dot(track.end, track.end)
        if turn > 4:
            growth *= sqrt(sqrt(sqrt(squared)))
        if turn < 8:
            for track in engine.states:
                track.now = track.start + track.end * (track.unit * _NUDGE / sqrt(squared))
            evaluate(engine, engine.time, False)
            for track in engine.states:
                track.end = (track.rate - track.slopes[1]) / (track.unit * _NUDGE)
    engine.stiffness.fastest, engine.solver.failed = where(chosen, growth, engine.stiffness.fastest), failed


@inlined
def _is_held(engine: Engine, step: Lanes) -> Mask:
    """Whether the fastest mode limits the step: by stability, or by spoiling the accuracy of a far slower motion."""
    rate, change, reach = lanes(0.0), lanes(0.0), step * engine.stiffness.fastest
    for track in engine.states:
        first, difference = track.slopes[0] / track.unit, (track.slopes[2] - track.slopes[0]) / track.unit
        rate += where(track.idle, 0.0, dot(first, first))
        change += where(track.idle, 0.0, dot(difference, difference))
    slow = sqrt(change) < _SLOW * reach * sqrt(rate)
    return reach > where(slow, _FELT, _HELD * engine.method.stability)


@compiled
def _review(engine: Engine, due: Mask, opening: Mask) -> None:
    """Hand over the explicit lanes that stiffness holds back."""
    stiffness, unknowns = engine.stiffness, _unknowns(engine)
    step = least(engine.step, engine.proposal)
    stake = most(_STAKE_PER_UNKNOWN * unknowns, stiffness.stake)
    worthwhile = (engine.duration - engine.time) * engine.method.all_stages > 5.0 * stake * step
    held = due & worthwhile & (unknowns <= MOST_UNKNOWNS) & _is_held(engine, step)
    begins = held & (stiffness.suspected | opening)
    stiffness.suspected = where(due, held & ~begins, stiffness.suspected)
    wait = where(held | opening, FIRST_REVIEW, least(2.0 * stiffness.wait, _LONGEST_WAIT))
    stiffness.wait = where(due, wait, stiffness.wait)
    stiffness.review_at = where(due, engine.attempts + where(held, _SECOND_LOOK, wait), stiffness.review_at)
    stiffness.implicit |= begins
    stiffness.unbroken &= ~begins
    stiffness.stake, stiffness.credit = where(begins, stake, stiffness.stake), where(begins, stake, stiffness.credit)
    stiffness.reach = where(begins, least(step * stiffness.fastest, engine.method.stability), stiffness.reach)
    stiffness.gain = where(begins, 0.0, stiffness.gain)


@compiled
def _keep_account(engine: Engine, elapsed: Lanes) -> None:
    """Hand back the implicit lanes that have lost their stake."""
    stiffness, method = engine.stiffness, engine.method
    explicit_steps = most(elapsed * stiffness.fastest / stiffness.reach, where(elapsed > 0.0, 1.0, 0.0))
    saved = where(stiffness.implicit, explicit_steps * method.all_stages - stiffness.work, 0.0)
    stiffness.gain += saved
    stiffness.credit = least(stiffness.credit + saved, stiffness.stake)
    ends = stiffness.implicit & ~(stiffness.credit > 0.0)
    failed = ends & ~(stiffness.gain > 0.0)
    wait = where(failed, stiffness.stake / (_TRIAL_SHARE * method.all_stages), FIRST_REVIEW)
    stiffness.review_at = where(ends, engine.attempts + wait, stiffness.review_at)
    stiffness.stake = where(ends, where(failed, 2.0 * stiffness.stake, 0.0), stiffness.stake)
    stiffness.implicit &= ~ends
    engine.proposal = where(ends, least(stiffness.reach / stiffness.fastest, engine.proposal), engine.proposal)


@separate
def _choose(engine: Engine, elapsed: Lanes, event: Mask, due: Mask, opening: Mask) -> None:
    stiffness, implicit = engine.stiffness, engine.stiffness.implicit
    stiffness.implicit_steps += where(implicit & (elapsed > 0.0), 1.0, 0.0)
    # After an event the modes are not yet switched, so the measurement waits for the next step.
    measured = due | (implicit & (~stiffness.unbroken | (engine.attempts >= stiffness.review_at)))
    if anywhere(measured):
        _measure_fastest(engine, measured)
    stiffness.review_at = where(measured & implicit, engine.attempts + 8.0, stiffness.review_at)
    stiffness.unbroken = implicit & ~event
    if not engine.method.always_implicit:
        _keep_account(engine, elapsed)
        _review(engine, due, opening)


@inlined
def choose_method(engine: Engine, elapsed: Lanes, event: Mask) -> None:
    """After each attempt at a step.

    A run that starts at rest on a stiff support must change at its first rejected step: explicit steps would swell
    rounding errors into an oscillation that is too large to ignore.
    """
    stiffness = engine.stiffness
    opening = engine.rejected & (engine.steps < _OPENING) & (stiffness.stake == 0.0)
    due = engine.running & ~stiffness.implicit & (opening | (engine.attempts >= stiffness.review_at))
    to_go = engine.duration - engine.time
    for law in engine.laws.events:
        if law.stops:  # The duration is then only a bound, and the time so far is the better guide.
            to_go = where(opening, to_go, least(to_go, _OUTLOOK * engine.time))
    due &= to_go > _WORTH_A_LOOK * engine.proposal
    if engine.solver.doubts:  # A linkage near a singular position only looks stiff.
        due &= engine.solver.regularity > _REGULAR
    if anywhere(due | stiffness.implicit):
        _choose(engine, elapsed, event, due, opening)
