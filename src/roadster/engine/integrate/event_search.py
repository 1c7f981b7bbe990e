"""Finding the first event inside a step, and the extremes before it.

Every signal's value and rate are known at both ends of an interval, which fixes a cubic. A guard that ends below zero
is probed at the cubic's root. One that dips toward zero in between, as in a graze or a pass through a thin wall, is
probed at the bottom of the dip, and so is a gauge that may set a record. The interval shrinks until it is clear, and
the search moves on to the rest of the step.
"""

import math

from roadster.engine.codes import MEASURED
from roadster.engine.dynamics import evaluate
from roadster.engine.integrate.stepper import interpolate
from roadster.engine.jit.compiler import compiled, inlined
from roadster.engine.jit.lanes import Lanes, Mask, anywhere, clip, lanes, least, mask, most, sqrt, where
from roadster.engine.jit.layout import Ref, Table
from roadster.engine.jit.records import resized
from roadster.engine.model import Engine, Signal

NUDGE = 3e-8
"""Seconds ahead at which signals are read again to get their rates: near the square root of the rounding error."""

_NOWHERE = 2.0
_MANY_GAUGES = 80
_DIP_PROBES = 200  # in one step; beyond them only roots are pursued
_MOST_PROBES = 400
_TRUSTED_PROBES = 8  # after which every other probe for a root halves the interval


@compiled
def read_signals(engine: Engine, time: Lanes) -> None:
    """After an evaluation, store each signal's value and rate in `high`. Leaves the state nudged."""
    for signal in engine.guards:
        signal.high = signal.value
    for signal in engine.gauges:
        signal.high = signal.value
    for pair in engine.rigid_pairs:
        pair.warm = where(engine.busy, pair.force, pair.warm)
    for pair in engine.pairs if len(engine.gauges) > engine.own_gauges else resized(engine.pairs, 0):
        if pair.law == MEASURED:
            pair.first_simplex = where(engine.busy & pair.near, pair.simplex, pair.first_simplex)
    for track in engine.states:
        track.now += track.rate * NUDGE
    evaluate(engine, time + NUDGE, True)
    for signal in engine.guards:
        signal.high_rate = (signal.value - signal.high) * (1.0 / NUDGE)
    for signal in engine.gauges:
        signal.high_rate = (signal.value - signal.high) * (1.0 / NUDGE)


@compiled
def pass_on(engine: Engine, chosen: Mask, time: Lanes) -> None:
    """Make the end of the interval its start, and note the gauges' records there."""
    for signal in engine.guards:
        signal.low = where(chosen, signal.high, signal.low)
        signal.low_rate = where(chosen, signal.high_rate, signal.low_rate)
    for signal in engine.gauges:
        signal.low = where(chosen, signal.high, signal.low)
        signal.low_rate = where(chosen, signal.high_rate, signal.low_rate)
        extreme = signal.extreme
        record = chosen & (signal.high < extreme.value)
        extreme.value, extreme.time = where(record, signal.high, extreme.value), where(record, time, extreme.time)


@inlined
def cubic(signal: Signal, span: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """The coefficients of x, x^2 and x^3."""
    first, last, change = signal.low_rate * span, signal.high_rate * span, signal.high - signal.low
    return first, 3.0 * change - 2.0 * first - last, first + last - 2.0 * change


@inlined
def _may_reach(signal: Signal, span: Lanes, level: Lanes) -> Mask:
    """A quick test that holds wherever `_dip` could find something."""
    falling, rising = most(-signal.low_rate, 0.0), most(signal.high_rate, 0.0)
    return least(signal.low, signal.high) - (falling + rising) * span < level


@compiled
def _dip(signal: Signal, span: Lanes, level: Lanes, slack: Lanes) -> Lanes:
    """Where a signal has a minimum inside the interval that may lie under a level."""
    c1, c2, c3 = cubic(signal, span)
    root = sqrt(most(c2 * c2 - 3.0 * c1 * c3, 0.0))
    x = where(c2 > 0.0, -c1 / (c2 + root), (root - c2) / (3.0 * c3))
    bottom, ends = signal.low + x * (c1 + x * (c2 + x * c3)), least(signal.low, signal.high)
    # The distance to a convex shape can have a sharp bottom, but stays above its tangents.
    last = signal.high_rate * span
    tangents = signal.low + c1 * (signal.high - last - signal.low) / (c1 - last)
    bound = least(where((c1 < 0.0) & (last > 0.0), tangents, ends), 2.0 * bottom - ends)
    found = (x > 0.0) & (x < 1.0) & (bottom < ends - slack) & (bound < level + 0.1 * most(ends - bottom, 0.0))
    return where(found, x, _NOWHERE)


@compiled
def _root(signal: Signal, span: Lanes) -> Lanes:
    """Where a guard falls through the middle of its band."""
    c1, c2, c3 = cubic(signal, span)
    c0, bend = signal.low + 0.5, c2 + c3
    root = sqrt(most(c1 * c1 - 4.0 * bend * c0, 0.0))
    x = clip(where(c1 < 0.0, 2.0 * c0 / (root - c1), -(c1 + root) / (2.0 * bend)), 0.0, 1.0)
    for _ in range(3):
        slope = c1 + x * (2.0 * c2 + 3.0 * x * c3)
        better = x - (c0 + x * (c1 + x * (c2 + x * c3))) / slope
        x = where((slope < 0.0) & (better > 0.0) & (better < 1.0), better, x)
    return clip(x, 1e-12, 1.0 - 1e-12)


@inlined
def _rough_gauges(engine: Engine) -> int:
    """How many gauges have their shallow dips read off the cubic, whose error is about the square of their depth.

    Probing each body's own peaks would make a step's cost grow as the square of their number.
    """
    return engine.own_gauges if engine.own_gauges > _MANY_GAUGES else 0


@compiled
def _note_shallow_dips(engine: Engine, chosen: Mask, start: Lanes, span: Lanes) -> None:
    for index in range(_rough_gauges(engine)):
        signal = engine.gauges[index]
        extreme, slack = signal.extreme, signal.slack * most(abs(signal.low), signal.floor)
        if anywhere(chosen & _may_reach(signal, span, extreme.value - slack)):
            x, (c1, c2, c3) = _dip(signal, span, extreme.value, slack), cubic(signal, span)
            bottom = signal.low + x * (c1 + x * (c2 + x * c3))
            record = chosen & (x < _NOWHERE) & (bottom < extreme.value) & (span > 4.0 * NUDGE)
            extreme.value, extreme.time = (
                where(record, bottom, extreme.value),
                where(record, start + x * span, extreme.time),
            )


@compiled
def _inspect(engine: Engine, open_: Mask, span: Lanes) -> tuple[Lanes, Lanes, Mask]:
    """The first root to refine, the first dip to look into, and whether any guard has fired at the interval's end."""
    root, dip, fired = lanes(_NOWHERE), lanes(_NOWHERE), mask(False)
    for signal in engine.guards:
        suspect = open_ & _may_reach(signal, span, lanes(0.0))
        if anywhere(suspect):
            # Just after an impact the gap is still slightly negative, and growing.
            rebounding = (signal.low < 0.0) & (signal.high > signal.low) & (signal.high_rate > 0.0)
            crossed = suspect & (signal.high < 0.0) & ~rebounding
            late = crossed & (signal.high < least(signal.low, 0.0) - 1.0)
            fired |= crossed
            if anywhere(late):
                root = least(root, where(late, _root(signal, span), _NOWHERE))
            if anywhere(suspect & ~late) and signal.slack == 0.0:
                dip = least(dip, where(suspect & ~late, _dip(signal, span, lanes(0.0), lanes(0.5)), _NOWHERE))
    rough = _rough_gauges(engine)
    for index in range(len(engine.gauges)):
        signal = engine.gauges[index]
        level = least(signal.extreme.value, least(signal.low, signal.high))
        slack = (0.3 * math.sqrt(signal.slack) if index < rough else signal.slack) * most(abs(level), signal.floor)
        suspect = open_ & _may_reach(signal, span, level - slack)
        if anywhere(suspect):
            dip = least(dip, where(suspect, _dip(signal, span, level, slack), _NOWHERE))
    return root, dip, fired


@compiled
def _keep_far(signals: Table[Ref[Signal]], chosen: Mask) -> None:
    for signal in signals:
        signal.far = where(chosen, signal.high, signal.far)
        signal.far_rate = where(chosen, signal.high_rate, signal.far_rate)


@compiled
def _resume_far(signals: Table[Ref[Signal]], chosen: Mask) -> None:
    for signal in signals:
        signal.high = where(chosen, signal.far, signal.high)
        signal.high_rate = where(chosen, signal.far_rate, signal.high_rate)


@compiled
def find_event(engine: Engine, open_: Mask) -> tuple[Mask, Lanes]:
    """Search a step whose end has just been read. Returns the lanes with an event, and how far each lane got."""
    low, high, far, event = lanes(0.0), lanes(1.0), lanes(1.0), mask(False)
    resolution = 4e-16 * (engine.time + engine.step)
    for probes in range(_MOST_PROBES):
        span = (high - low) * engine.step
        root, dip, fired = _inspect(engine, open_, span)
        if probes >= _TRUSTED_PROBES and probes % 3 == 0:
            root = where(root < _NOWHERE, 0.5, root)
        guess = least(root, where((span > 4.0 * NUDGE) & (probes < _DIP_PROBES), dip, _NOWHERE))
        probing = open_ & (guess < _NOWHERE) & (span > 2.0 * resolution) & (probes < _MOST_PROBES - 2)
        clear = open_ & ~probing
        if anywhere(clear):
            _note_shallow_dips(engine, clear, engine.time + low * engine.step, span)
            pass_on(engine, clear, engine.time + high * engine.step)
        event |= clear & fired
        onward = clear & ~fired & (high < far)
        open_ = probing | onward
        if not anywhere(open_):
            break
        if anywhere(probing):
            bracket = probing & (fired | (high == far))
            _keep_far(engine.guards, bracket)
            _keep_far(engine.gauges, bracket)
            far = where(bracket, high, far)
            least_move = resolution / span
            high = where(probing, low + clip(guess, least_move, 1.0 - least_move) * (high - low), high)
            engine.busy = probing
            interpolate(engine, engine.states, high)
            time = engine.time + high * engine.step
            evaluate(engine, time, True)
            read_signals(engine, time)
        if anywhere(onward):
            low, high = where(onward, high, low), where(onward, far, high)
            _resume_far(engine.guards, onward)
            _resume_far(engine.gauges, onward)
    return event, high
