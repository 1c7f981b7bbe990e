"""Keeping a single run's steps, and sampling them later without taking any again.

Each step has a head, then the modes if a restart came before it, then the unwrapped angles, the answers of users'
functions, and every track's interpolant. The modes are a snapshot of the whole engine, of which only the words that
differ from the last one are written. So whatever an evaluation reads must be a track, or change only at a restart.
"""

import math

from roadster.engine.codes import CLASSROOM
from roadster.engine.integrate.extents import enclose_step
from roadster.engine.integrate.sampling import ask_at_nodes, record
from roadster.engine.integrate.stepper import interpolate
from roadster.engine.jit.compiler import compiled, inlined, separate
from roadster.engine.jit.lanes import Vec3, lanes, vec
from roadster.engine.jit.layout import Table
from roadster.engine.jit.records import resized
from roadster.engine.jit.snapshots import restore_snapshot, take_snapshot
from roadster.engine.model import Engine, Track

_SIZE, _CHANGES, _TERMS, _TIME, _STEP, _UNTIL, _HEAD = range(7)


@inlined
def _write(numbers: Table[float], at: int, value: Vec3) -> int:
    numbers[at], numbers[at + 1], numbers[at + 2] = value.x[0], value.y[0], value.z[0]
    return at + 3


@inlined
def _read(numbers: Table[float], at: int) -> Vec3:
    return vec(numbers[at], numbers[at + 1], numbers[at + 2])


@inlined
def _coefficients(engine: Engine, track: Track) -> Table[Vec3]:
    return track.slopes if engine.method.kind == CLASSROOM else track.dense


@compiled
def _write_changes(engine: Engine, count: int, at: int) -> int:
    tape = engine.tape
    integers, snapshot, previous, known = tape.integers, tape.snapshot, tape.previous, tape.known
    for index in range(count):
        word = snapshot[index]
        if word != previous[index] or index >= known:
            integers[at], integers[at + 1], previous[index] = index, word, word
            at += 2
    tape.known, tape.current = max(known, count), True
    return at


@separate
def keep_step(engine: Engine, until: float) -> None:
    """Keep the step just taken, up to a time; or, if that is infinite, the state that the run ends in."""
    tape, terms = engine.tape, 0
    if until < math.inf:
        interpolate(engine, resized(engine.tracks, 0), lanes(0.0))  # which prepares the coefficients
        terms = 1 if engine.method.kind == CLASSROOM else engine.method.terms
        if len(tape.answer_words):
            ask_at_nodes(engine, until)
    # The general solve starts from the forces of the last step, and where they are indeterminate it ends near them.
    warm = engine.resting and len(engine.pairs) > 0 and (engine.tree.fell_back or not len(engine.tree.links))
    engine.tree.fell_back = False
    count = 0 if tape.current and terms and not warm else take_snapshot(engine, tape.snapshot)
    numbers, integers, head = tape.numbers, tape.integers, tape.used
    needed = _HEAD + 2 * count + 3 * ((1 + terms) * len(engine.tracks) + len(engine.bodies)) + len(tape.answers)
    tape.until = until
    tape.overflowed |= count > len(tape.snapshot) or head + needed > len(numbers)
    if tape.overflowed:
        return
    at = _write_changes(engine, count, head + _HEAD)
    integers[head + _CHANGES], integers[head + _TERMS] = at - head - _HEAD, terms
    numbers[head + _TIME], numbers[head + _STEP], numbers[head + _UNTIL] = engine.time[0], engine.step[0], until
    for body in engine.bodies:
        at = _write(numbers, at, body.angles)
    for answer in tape.answers:
        numbers[at] = answer
        at += 1
    for track in engine.tracks:
        at, coefficients = _write(numbers, at, track.start), _coefficients(engine, track)
        for term in range(terms):
            at = _write(numbers, at, coefficients[term])
    integers[head + _SIZE], tape.used = at - head, at


@compiled
def _load_step(engine: Engine, head: int) -> None:
    tape = engine.tape
    if engine.detailed and not tape.current:
        restore_snapshot(engine, tape.snapshot)
    numbers, terms, at = tape.numbers, tape.integers[head + _TERMS], head + _HEAD + tape.integers[head + _CHANGES]
    engine.time, engine.step = lanes(numbers[head + _TIME]), lanes(numbers[head + _STEP])
    engine.method.terms, engine.interpolating, tape.current = terms, True, True
    for body in engine.bodies:
        body.angles = _read(numbers, at)
        at += 3
    for index in range(len(tape.answers)):
        tape.answers[index] = numbers[at + index]
    at += len(tape.answers)
    for track in engine.tracks:
        track.start, coefficients = _read(numbers, at), _coefficients(engine, track)
        for term in range(terms):
            coefficients[term] = _read(numbers, at + 3 * (1 + term))
        at += 3 * (1 + terms)


@separate
def play(engine: Engine) -> None:
    """Write the samples that fall within one reel."""
    tape, head = engine.tape, 0
    integers, times = tape.integers, engine.sample_times
    while head < len(integers) and engine.sample_count < len(times):
        # Motion needs no modes: the tracks that the engine starts with stay first in its list.
        for at in range(head + _HEAD, head + _HEAD + integers[head + _CHANGES] * engine.detailed, 2):
            tape.snapshot[integers[at]], tape.current = integers[at + 1], False
        tape.until = tape.numbers[head + _UNTIL]
        if times[engine.sample_count] < tape.until:
            _load_step(engine, head)
            record(engine, tape.until, tape.until == math.inf)
        head += integers[head + _SIZE]


@separate
def enclose(engine: Engine) -> None:
    """Bound where the bodies went within one reel."""
    tape, head = engine.tape, 0
    while head < len(tape.integers):
        _load_step(engine, head)
        enclose_step(engine, tape.numbers[head + _UNTIL])
        head += tape.integers[head + _SIZE]
