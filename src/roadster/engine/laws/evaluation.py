"""What formulas of the state do in an evaluation and at a restart: set commands, log events and take measures."""

import math

from roadster.engine.angles import unwrapped_angles
from roadster.engine.codes import FAR, GOING, LAW_CHATTERS, LAW_NOT_FINITE, NO_NAME
from roadster.engine.elements.joints import measure as measure_joint
from roadster.engine.events import happen, start_clock
from roadster.engine.jit.compiler import compiled, inlined, separate
from roadster.engine.jit.lanes import Lanes, Mask, anywhere, least, mask, most, norm, vec, where, zero
from roadster.engine.laws.interpreter import run
from roadster.engine.model import Engine
from roadster.engine.model.laws import (
    AFTER_EVENT,
    FINAL,
    GREATEST,
    INTEGRAL,
    JUMP,
    LEAST,
    ON_ARRIVAL,
    ONSET,
    Law,
    MeasureLaw,
    Switch,
)
from roadster.engine.observation import observe_all

_MOST_HASTY = 100
_NEAR_THE_SWITCH = 1e3  # a guard that turns back before this has hardly left
_SOON, _AT_ONCE = 1e-4, 1e-7  # shares of the run, between the flips of such a guard and of any


@separate
def follow_state(engine: Engine, time: Lanes) -> None:
    """Before the forces: find what formulas may read of the state, and the commands' values."""
    laws = engine.laws
    laws.time = time
    for body in laws.angled:
        body.sampled_angles = unwrapped_angles(body)
    for joint in laws.joints:
        measure_joint(joint)
    for own in laws.commands:
        acting = own.command.active & own.command.live
        if anywhere(acting):
            value = run(engine, own.law, acting, ~laws.latched)
            for target in own.targets:
                target.value = value
        if anywhere(~acting):
            own.law.faulty &= acting
            for switch in own.law.switches:
                switch.guard.value, switch.due = where(acting, switch.guard.value, FAR), switch.due & acting
                switch.upper_guard.value = where(acting, switch.upper_guard.value, FAR)


@separate
def watch_state(engine: Engine, watching: bool) -> None:
    """After the forces: the rates of integrals; when `watching`, also the events' truth and the gauges."""
    laws, everywhere = engine.laws, mask(True)
    if laws.reads_forces:
        observe_all(engine)
    for measure in laws.measures:
        if measure.kind == INTEGRAL:
            measure.total.rate = vec(run(engine, measure.law, everywhere, ~laws.latched), 0.0, 0.0)
        elif measure.kind <= LEAST and watching:
            value = run(engine, measure.law, everywhere, ~laws.latched)
            measure.peak.gauge.value = -value if measure.kind == GREATEST else value
    if watching:
        for event in laws.events:
            run(engine, event.law, everywhere, ~laws.latched)


@inlined
def _stop(engine: Engine, when: Mask, law: Law, status: int) -> None:
    when &= engine.status == GOING
    engine.status = where(when, status, engine.status)
    engine.laws.culprit = where(when, law.number, engine.laws.culprit)


@compiled
def _count_flips(engine: Engine, law: Law, switch: Switch, flipped: Mask) -> None:
    elapsed = engine.time - switch.flipped_at
    hardly_left = (elapsed * abs(switch.guard.low_rate) < _NEAR_THE_SWITCH) & (elapsed < _SOON * engine.duration)
    hasty = hardly_left | (elapsed < _AT_ONCE * engine.duration)
    switch.hasty = where(flipped, where(hasty, switch.hasty + 1.0, 0.0), switch.hasty)
    switch.flipped_at = where(flipped, engine.time, switch.flipped_at)
    _stop(engine, flipped & (switch.hasty > _MOST_HASTY), law, LAW_CHATTERS)


@separate
def switch_laws(engine: Engine) -> Mask:
    """Change the answers that no longer hold. Returns the lanes in which one changed."""
    changed, unset = mask(False), ~engine.laws.latched
    for law in engine.laws.switched:
        for switch in law.switches:
            flipped = engine.busy & (switch.due | (unset & (switch.guard.value < FAR)))
            flipped &= abs(switch.exact - switch.held) > 0.0
            if anywhere(flipped):
                switch.held, changed = where(flipped, switch.exact, switch.held), changed | flipped
                if switch.effect == JUMP:
                    _count_flips(engine, law, switch, flipped)
                elif switch.effect == ONSET:  # A long step could pass over the whole pulse.
                    brief = least(switch.scale / abs(switch.guard.low_rate), engine.proposal)
                    brief = most(brief, least(_AT_ONCE * engine.duration, engine.proposal))
                    engine.proposal = where(flipped & ~unset, brief, engine.proposal)
    return changed


@compiled
def _take(engine: Engine, measure: MeasureLaw, when: Mask) -> None:
    """Note its value at this moment, as NaN if it has none."""
    extreme, value = measure.peak.extreme, run(engine, measure.law, when, mask(True))
    extreme.value = where(when, where(measure.law.faulty, math.nan, value), extreme.value)
    extreme.time = where(when, engine.time, extreme.time)


@separate
def note_arrival(engine: Engine) -> None:
    """A measure at a collision is of the state that arrives there, so it is taken before any impulse."""
    for measure in engine.laws.measures:
        if measure.kind == ON_ARRIVAL:
            _take(engine, measure, engine.busy & (measure.trigger.time == math.inf))


@compiled
def _take_measures(engine: Engine) -> None:
    for measure in engine.laws.measures:
        extreme, faulty = measure.peak.extreme, measure.law.faulty
        if measure.kind >= FINAL:
            due = engine.time >= engine.duration if measure.kind == FINAL else measure.trigger.time < math.inf
            due &= engine.busy
            if measure.kind == FINAL:
                _take(engine, measure, due)
            elif measure.kind == AFTER_EVENT:
                _take(engine, measure, due & (extreme.time == math.inf))
            faulty = due & ~(abs(extreme.value) >= 0.0)
        _stop(engine, faulty, measure.law, LAW_NOT_FINITE)


@separate
def announce(engine: Engine) -> None:
    """Once the modes have settled: log the events that have turned true, and take the measures that are due."""
    laws = engine.laws
    laws.latched |= engine.busy
    for own in laws.commands:
        _stop(engine, own.law.faulty, own.law, LAW_NOT_FINITE)
    for event in laws.events:
        _stop(engine, event.law.faulty, event.law, LAW_NOT_FINITE)
        true, body = event.law.value > 0.0, event.owner
        began, event.was_true = engine.busy & true & ~event.was_true, where(engine.busy, true, event.was_true)
        if anywhere(began):
            sizes = vec(norm(body.velocity.now), 0.0, 0.0)
            happen(engine, began, event.kind, body, NO_NAME, NO_NAME, sizes, zero(), zero())
            for trigger in event.triggers:
                start_clock(engine, began, trigger)
            engine.duration = where(began & event.stops, engine.time, engine.duration)
    _take_measures(engine)
