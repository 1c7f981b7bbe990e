"""Recording a single run at given times. The run fills every lane, so the lanes take successive samples."""

import math

from roadster.engine.angles import take_bearings, unwrapped_angles
from roadster.engine.codes import FORCES_AND_SPEEDS
from roadster.engine.constraints.drift import close_joints
from roadster.engine.constraints.tree import pose_links
from roadster.engine.dynamics import evaluate
from roadster.engine.elements.commands import apply_commands
from roadster.engine.elements.joints import measure
from roadster.engine.integrate.stepper import interpolate, rewind
from roadster.engine.interrupts import spend
from roadster.engine.jit.compiler import compiled, inlined, separate
from roadster.engine.jit.lanes import (
    Lanes,
    Mask,
    anywhere,
    lanes,
    least,
    mask,
    only,
    where,
)
from roadster.engine.jit.layout import LANES
from roadster.engine.laws.evaluation import follow_state
from roadster.engine.model import Engine
from roadster.engine.model.tape import NODES
from roadster.engine.observation import observe_all
from roadster.engine.rigid_body import place

_NODES = tuple((1 - math.cos(math.pi * (node + 0.5) / NODES)) / 2 for node in range(NODES))  # Chebyshev's, in 0 to 1


@inlined
def return_to_start(engine: Engine) -> None:
    rewind(engine)
    if len(engine.tree.links):
        pose_links(engine)


@compiled
def _evaluate_samples(engine: Engine, time: Lanes) -> None:
    engine.busy, engine.sampling = mask(True), True
    if engine.solver.drifts:
        if len(engine.laws.commands):
            for body in engine.bodies:
                place(body)
            follow_state(engine, time)
        apply_commands(engine, time)  # for the motors' speeds
        close_joints(engine, engine.omitted != FORCES_AND_SPEEDS)
    if engine.omitted:
        for joint in engine.joints:
            if not joint.linked:
                measure(joint)
    else:
        evaluate(engine, time, True)
    engine.sampling = False


@separate
def observe_present(engine: Engine) -> None:
    """Work out every column for the state that each lane has reached."""
    return_to_start(engine)
    _evaluate_samples(engine, engine.time)
    observe_all(engine)


@separate
def ask_at_nodes(engine: Engine, until: float) -> None:
    """Find what users' functions answer through the step just taken, since they may not be asked after the run."""
    tape = engine.tape
    for first in range(0, NODES, LANES):
        elapsed = lanes(0.0)
        for lane in range(LANES):
            elapsed = where(only(lane), _NODES[first + lane] * (until - engine.time), elapsed)
        interpolate(engine, engine.tracks, elapsed / engine.step)
        _evaluate_samples(engine, engine.time + elapsed)
        for index in range(len(tape.answer_words)):
            for lane in range(LANES):
                tape.answers[index * NODES + first + lane] = engine.block[tape.answer_words[index] + lane]


@compiled
def _recall_answers(engine: Engine, share: Lanes) -> None:
    """Put in place the polynomial through the answers at the nodes. A constant comes out exactly."""
    tape = engine.tape
    for index in range(len(tape.answer_words)):
        first, change = tape.answers[index * NODES], lanes(0.0)
        for node in range(1, NODES):
            term = lanes(tape.answers[index * NODES + node] - first)
            for other in range(NODES):
                if other != node:
                    term *= (share - _NODES[other]) * (1.0 / (_NODES[node] - _NODES[other]))
            change += term
        for lane in range(LANES):
            engine.block[tape.answer_words[index] + lane] = first + change[lane]


@separate
def record(engine: Engine, until: float, at_end: bool) -> None:
    """Write the samples before a time: from the step just taken, or `at_end` from the state that it left."""
    times, words, samples = engine.sample_times, engine.block, engine.samples
    stride, count = len(times) + LANES, engine.sample_count
    if engine.detailed or len(engine.sampled_bodies):
        take_bearings(engine)
    while count < len(times) and times[count] < until:
        time, taken = lanes(times[count]), 1
        while taken < LANES and count + taken < len(times) and times[count + taken] < until:
            time = where(only(taken), times[count + taken], time)
            taken += 1
        if at_end:
            return_to_start(engine)
            time = least(time, engine.time)  # An event may have stopped the run early.
        else:
            tracks = engine.tracks if engine.detailed else engine.sampled_tracks
            interpolate(engine, tracks, (time - engine.time) / engine.step)
            if engine.detailed and engine.tape.playing:
                _recall_answers(engine, (time - engine.time) / (until - engine.time))
        if engine.detailed:
            _evaluate_samples(engine, time)
            if not engine.omitted:
                observe_all(engine)
        for body in engine.sampled_bodies:
            body.sampled_angles = unwrapped_angles(body)
        slot = count
        for word in engine.sample_words:
            for lane in range(LANES):
                samples[slot + lane] = words[word + lane]
            slot += stride
        count += taken
        spend(engine, 20 * len(engine.sample_words))
    engine.sample_count = count


@separate
def follow_angles(engine: Engine, moved: Mask) -> None:
    """Carry the unwrapped angles to the start of the next step."""
    rewind(engine)
    if anywhere(engine.steps == 0.0):  # The packer's bearings may differ from these in their last bit.
        take_bearings(engine)
    for body in engine.bodies:
        body.angles = where(moved, unwrapped_angles(body), body.angles)
    take_bearings(engine)
