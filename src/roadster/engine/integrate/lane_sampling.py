"""Sampling the motion of every run of a batch, each in its own lane. No force is found, so no run is disturbed."""

from roadster.engine.elements.joints import measure
from roadster.engine.integrate.sampling import return_to_start
from roadster.engine.integrate.stepper import interpolate
from roadster.engine.interrupts import spend
from roadster.engine.jit.compiler import compiled, inlined, separate
from roadster.engine.jit.lanes import Lanes, Mask, anywhere, lanes, mask, only, where
from roadster.engine.jit.layout import LANES, Table
from roadster.engine.model import Engine
from roadster.engine.rigid_body import place


@inlined
def _count_before(times: Table[float], time: float) -> int:
    low, high = 0, len(times)
    while low < high:
        middle = (low + high) >> 1
        if times[middle] < time:
            low = middle + 1
        else:
            high = middle
    return low


@compiled
def _write(engine: Engine, due: Mask, rows: Lanes) -> None:
    if len(engine.joints) or len(engine.tanks):
        for body in engine.bodies:
            place(body)
        for joint in engine.joints:
            measure(joint)
    words = engine.sample_words
    for lane in range(LANES):
        if due[lane]:
            first = (int(engine.run[lane]) * len(engine.sample_times) + int(rows[lane])) * len(words)
            for index in range(len(words)):
                engine.samples[first + index] = engine.block[words[index] + lane]


@separate
def sample_lanes(engine: Engine, chosen: Mask, until: Lanes, at_end: bool) -> None:
    """Write each run's samples before a time: from the step just taken, or `at_end` from the state that it left."""
    times, rows = engine.sample_times, lanes(0.0)
    for lane in range(LANES):
        rows = where(only(lane), _count_before(times, engine.time[lane]), rows)
    while True:
        time, due = engine.time, mask(False)
        for lane in range(LANES):
            row = int(rows[lane])
            if chosen[lane] and row < len(times) and times[row] < until[lane]:
                time, due = where(only(lane), times[row], time), due | only(lane)
        if not anywhere(due):
            return
        if at_end:
            return_to_start(engine)
        else:
            tracks = engine.sampled_tracks if len(engine.sampled_tracks) and not len(engine.joints) else engine.tracks
            interpolate(engine, tracks, where(due, (time - engine.time) / engine.step, 0.0))
        _write(engine, due, rows)
        rows += 1.0
        spend(engine, 50 * len(engine.tracks))
