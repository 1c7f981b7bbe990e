"""Formulas of the state as programs, and the commands, events and measures that they serve."""

from __future__ import annotations

from typing import TYPE_CHECKING

from roadster.engine.jit.layout import Ref, Struct, Table
from roadster.engine.model.signals import Peak, Signal, Track

if TYPE_CHECKING:
    from roadster.engine.elements.joints import Joint
    from roadster.engine.jit.lanes import Lanes, Mask
    from roadster.engine.model.body import Body
    from roadster.engine.model.timing import Command, Trigger

ADD, SUBTRACT, MULTIPLY, DIVIDE, CHOOSE, BELOW, AT_MOST, FLOOR, SQRT, SIN, COS, EXP, ATAN2 = range(13)
POWER, TAN, ASIN, ACOS, ATAN, SINH, COSH, TANH, LOG = range(13, 22)

# What happens to a formula at a switch. At an ONSET it stays smooth, but a pulse or a steep edge begins.
JUMP, KINK, ONSET = range(3)

GREATEST, LEAST, INTEGRAL, FINAL, ON_ARRIVAL, AFTER_EVENT = range(6)


class Cell(Struct):
    """Any `Lanes` in the block: a constant, a field of some record, or an instruction's value."""

    value: Lanes

    embedded = overlays = True


class Switch(Struct):
    """A comparison, or a rounding down, whose answer is held through each step."""

    effect: int
    scale: Lanes  # turns a difference into its guard

    held: Lanes
    exact: Lanes
    due: Mask  # the two differ by more than noise
    guard: Signal
    upper_guard: Signal  # of a rounding
    flipped_at: Lanes
    hasty: Lanes  # flips in a row that came at once

    embedded = True


class Instruction(Struct):
    code: int
    first: Ref[Cell]
    second: Ref[Cell]
    third: Ref[Cell]
    switch: Ref[Switch]

    value: Lanes


class Law(Struct):
    """One formula."""

    number: int  # its place among the scenario's, for messages
    instructions: Table[Instruction]
    switches: Table[Switch]
    reads: Table[Ref[Cell]]
    result: Ref[Cell]

    value: Lanes  # zero where it is `faulty`
    faulty: Mask  # the result is not finite, though all that it read is

    embedded = True
    scratch = ("instructions", "reads")


class CommandLaw(Struct):
    law: Law
    command: Ref[Command]
    targets: Table[Ref[Cell]]  # in the commands to each of its parts

    scratch = ("targets",)


class EventLaw(Struct):
    law: Law
    owner: Ref[Body]
    kind: int
    stops: bool
    triggers: Table[Ref[Trigger]]

    was_true: Mask

    scratch = ("triggers",)


class MeasureLaw(Struct):
    law: Law
    kind: int
    trigger: Ref[Trigger]

    peak: Peak  # a value taken at one moment is kept in its extreme too
    total: Track  # in x


class Input(Struct):
    """A parameter that is held at one value after another."""

    times: Table[float]
    levels: Table[float]
    stepped: bool  # Python sets it instead, between pauses,
    asked: Lanes  # here

    value: Lanes

    scratch = ("times", "levels")


class Laws(Struct):
    present: bool
    integrates: bool  # some measure is needed at every stage
    reads_forces: bool
    commands: Table[CommandLaw]
    events: Table[EventLaw]
    measures: Table[MeasureLaw]
    inputs: Table[Input]
    angled: Table[Ref[Body]]  # those whose roll, pitch or yaw is read
    joints: Table[Ref[Joint]]  # those whose coordinate a command reads
    switched: Table[Ref[Law]]  # those whose switches are located
    signals: Table[Ref[Signal]]  # all their guards and gauges

    time: Lanes
    latched: Mask  # the switches have been given their first answers
    faulty: Mask  # some formula was, in this step
    culprit: Lanes

    scratch = ("angled", "joints", "switched", "signals")
