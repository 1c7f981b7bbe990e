"""Commands, what they wait for, and logged events."""

from __future__ import annotations

from typing import TYPE_CHECKING

from roadster.engine.jit.layout import Ref, Struct, Table, inline

if TYPE_CHECKING:
    from roadster.engine.jit.lanes import Lanes, Vec3
    from roadster.engine.model.body import Body
    from roadster.engine.model.parts import Contact, Fan, Thruster, Wing


class Command(Struct):
    """One action on one part."""

    index: int
    action: int
    in_body_frame: bool
    owner: Ref[Body]
    trigger: Ref[Trigger]
    thruster: Ref[Thruster]
    contact: Ref[Contact]
    fan: Ref[Fan]
    wing: Ref[Wing]
    value: Vec3  # a number is its x
    arm_B: Vec3
    start: Lanes
    end: Lanes
    edge: Lanes
    waves: bool
    frequency: Lanes  # angular
    phase: Lanes
    times: Table[float]  # a curve, or empty
    levels: Table[float]

    live: bool
    began: Lanes
    ramp: Lanes  # between two breakpoints the smoothstep's argument is ramp + ramp_rate * (t - ramp_time)
    ramp_rate: Lanes
    ramp_time: Lanes
    level: Lanes  # and the curve is level + level_rate * (t - level_time)
    level_rate: Lanes
    level_time: Lanes


class Trigger(Struct):
    """A moment that commands count their times from: the run's start, or an event."""

    kind: int
    part: int  # -1 for any
    time: Lanes  # infinite until it happens
    commands: Table[Command]
    order: Table[Lanes]  # the commands' indices by start

    cursor: Lanes


class Event(Struct):
    kind: int
    body: int
    part: int
    other: int
    numbers: Table[float] = inline(10)  # t, speed, impulse, energy, point, normal
