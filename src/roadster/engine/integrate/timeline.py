"""Which commands are in force, the smooth piece that each is on, and the next breakpoint."""

import math

from roadster.engine.codes import CLASSROOM, CRASH
from roadster.engine.elements.commands import clear_commands
from roadster.engine.jit.compiler import compiled
from roadster.engine.jit.lanes import Lanes, Mask, anywhere, lanes, least, only, where
from roadster.engine.jit.layout import LANES
from roadster.engine.jit.records import resized
from roadster.engine.lookup import segment_at
from roadster.engine.model import Command, Engine, Trigger
from roadster.engine.model.laws import Input


@compiled
def _make_live(engine: Engine, command: Command) -> None:
    """Insert in order, so that forces add up in the same order whatever the other lanes hold."""
    command.live = True
    place = len(engine.live)
    live = resized(engine.live, place + 1)
    while place > 0 and live[place - 1].index > command.index:
        live[place] = live[place - 1]
        place -= 1
    live[place] = command
    engine.live = live


@compiled
def _start_due(engine: Engine, trigger: Trigger, time: Lanes) -> None:
    for lane in range(LANES):
        if engine.busy[lane]:
            cursor = int(trigger.cursor[lane])
            while cursor < len(trigger.order):
                command = trigger.commands[int(trigger.order[cursor][lane])]
                start = trigger.time[lane] + command.start[lane]
                if start > time[lane]:
                    engine.next_break = where(only(lane), least(engine.next_break, start), engine.next_break)
                    break
                if not command.live:
                    _make_live(engine, command)
                cursor += 1
            trigger.cursor = where(only(lane), cursor, trigger.cursor)


@compiled
def _follow_curve(command: Command, active: Mask, time: Lanes) -> Lanes:
    """Find the curve's present row, and return when that ends."""
    times, levels, until = command.times, command.levels, lanes(math.inf)
    for lane in range(LANES):
        origin, level, rate, end = command.began[lane], 0.0, 0.0, math.inf
        row = segment_at(times, origin, time[lane])
        if time[lane] < origin + times[0]:
            end = origin + times[0]
        elif time[lane] < origin + times[row + 1]:
            level, end = levels[row], origin + times[row + 1]
            rate = (levels[row + 1] - level) / (times[row + 1] - times[row])
        here = only(lane)
        command.level, command.level_rate = where(here, level, command.level), where(here, rate, command.level_rate)
        command.level_time = where(here, origin + times[row], command.level_time)
        until = where(here & active, end, until)
    return until


@compiled
def _find_piece(engine: Engine, command: Command, time: Lanes) -> Mask:
    start, end = command.trigger.time + command.start, command.trigger.time + command.end
    allowed = ~command.owner.crashed | (command.trigger.kind == CRASH)
    active = engine.running & allowed & (time >= start) & (time < end)
    risen, falls = start + command.edge, end - command.edge
    rising, falling = active & (time < risen), active & (time >= risen) & (time >= falls)
    command.began = where(active, start, 0.0)
    command.ramp = where(active & ~rising & ~falling, 1.0, 0.0)
    command.ramp_rate = where(rising, 1.0 / command.edge, where(falling, -1.0 / command.edge, 0.0))
    command.ramp_time = where(falling, end, command.began)
    until = where(active, where(rising, risen, where(falling, end, falls)), math.inf)
    if len(command.times):
        until = least(until, _follow_curve(command, active, time))
    engine.next_break = where(engine.busy, least(until, engine.next_break), engine.next_break)
    command.active = active
    return active


@compiled
def _hold_input(engine: Engine, held: Input, time: Lanes) -> None:
    times, last = held.times, len(held.times) - 1
    for lane in range(LANES):
        row = last if time[lane] >= times[last] else segment_at(times, 0.0, time[lane])
        begun, here = time[lane] >= times[0], only(lane) & engine.busy
        until = times[0] if not begun else times[row + 1] if row < last else math.inf
        held.value = where(here & begun, held.levels[row], held.value)
        engine.next_break = where(here, least(until, engine.next_break), engine.next_break)


@compiled
def schedule(engine: Engine) -> None:
    time = engine.time
    if engine.method.kind == CLASSROOM:
        time += 1e-9 * engine.method.step  # A command that starts on a step must not miss it by rounding.
    engine.triggered = False
    engine.next_break = where(engine.busy, least(engine.pause, engine.duration), engine.next_break)
    for held in engine.laws.inputs:
        if held.stepped:
            held.value = where(engine.busy, lanes(held.asked[0]) if engine.mirrored else held.asked, held.value)
        elif len(held.times):
            _hold_input(engine, held, time)
    for trigger in engine.triggers:
        _start_due(engine, trigger, time)
    kept = 0
    for command in engine.live:
        command.live = anywhere(_find_piece(engine, command, time))
        if command.live:
            engine.live[kept] = command
            kept += 1
    engine.live = resized(engine.live, kept)
    clear_commands(engine)
    engine.thrusting = True  # until the restart has evaluated them once
