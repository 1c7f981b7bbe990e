"""Judging a step by its formulas, which the error of the state says nothing about.

The search for events follows each signal as a cubic. A formula such as sin(100 * t) > 0 can swing many times while the
motion allows one long step, so the cubic is tested at a point inside, and the step is shortened until it fits.
"""

from roadster.engine.codes import GOING, LAW_NOT_FINITE, RK4
from roadster.engine.dynamics import evaluate
from roadster.engine.integrate.event_search import cubic
from roadster.engine.integrate.stepper import interpolate
from roadster.engine.jit.compiler import compiled, separate
from roadster.engine.jit.lanes import Lanes, Mask, anywhere, lanes, least, most, sqrt, where
from roadster.engine.model import Engine

_INSIDE = 0.381966  # the golden section, which no period divides
_OF_SWING, _OF_MARGIN = 0.02, 0.02  # the misfit allowed, as shares of a signal's change and of its room
_NOISE = 1e3  # times the precision of a guard or a gauge
_SHORTEST = 1e-6  # share of the run under which a misfit is taken for a kink
_CLOSE_TO_FAULT = 1e-9  # seconds, or that share of the time


@compiled
def _misfit(engine: Engine) -> Lanes:
    """The worst, over what is allowed."""
    interpolate(engine, engine.states, lanes(_INSIDE))
    evaluate(engine, engine.time + _INSIDE * engine.step, True)
    worst = lanes(0.0)
    for signal in engine.laws.signals:
        (c1, c2, c3), low, high, inside = cubic(signal, engine.step), signal.low, signal.high, signal.value
        expected, bottom = low + _INSIDE * (c1 + _INSIDE * (c2 + _INSIDE * c3)), least(least(low, high), inside)
        allowed = _OF_SWING * (most(most(low, high), inside) - bottom)
        if signal.slack > 0.0:
            allowed += _OF_MARGIN * most(bottom - signal.extreme.value, 0.0)
            allowed += _NOISE * min(signal.slack, 1e-6) * most(abs(bottom), signal.floor)
            allowed += 10.0 * engine.tolerance  # A residual that should be zero is all the state's own error.
        else:
            allowed += _OF_MARGIN * most(bottom, 0.0) + _NOISE
        worst = most(abs(inside - expected) / allowed, worst)
    return worst


@separate
def vet(engine: Engine, accepted: Mask, faulty: Mask) -> Mask:
    """Returns the accepted lanes that stay so. In the `faulty` ones some formula had no value during the step."""
    faulty &= accepted
    fixed = engine.method.kind >= RK4
    hopeless = faulty & ((engine.step < _CLOSE_TO_FAULT * most(engine.time, 1.0)) | fixed)
    engine.status = where(hopeless & (engine.status == GOING), LAW_NOT_FINITE, engine.status)
    longest, refused = where(faulty, 0.3 * engine.step, engine.proposal), faulty
    engine.busy = accepted & ~faulty
    if len(engine.laws.signals) and not fixed and anywhere(engine.busy):
        misfit, shortest = _misfit(engine), _SHORTEST * engine.duration
        fitting = most(engine.step * most(0.8 / sqrt(sqrt(misfit)), 0.1), 0.5 * shortest)
        # A step cut short by a breakpoint says little about how long the next may be.
        longest = where(engine.busy & (fitting < 6.0 * engine.step), fitting, longest)
        refused |= engine.busy & (misfit > 1.0) & (engine.step > shortest)
    engine.proposal, engine.rejected = least(longest, engine.proposal), engine.rejected | refused
    return accepted & ~refused
