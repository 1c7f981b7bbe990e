"""Commands, what they wait for, and logged events."""

from __future__ import annotations

from typing import TYPE_CHECKING

from roadster.engine.jit.layout import AnyRecord, Ref, Struct, Table, inline

if TYPE_CHECKING:
    from roadster.engine.jit.lanes import Lanes, Mask, Vec3
    from roadster.engine.model.body import Body


class Command(Struct):
    """One action on one part."""

    index: int
    element: int  # its place in the registry
    action: int  # its place among that element's
    in_body_frame: bool
    placed: bool  # a force acts at the arm in `detail`, and not at the centre of mass
    owner: Ref[Body]
    trigger: Ref[Trigger]
    part: Ref[AnyRecord]
    value: Vec3  # a number is its x
    value_rate: Lanes  # of that x, where a formula of the state gives it and it is `differentiated`
    detail: Vec3  # whatever else the action needs, such as a force's arm
    start: Lanes
    end: Lanes
    edge: Lanes
    differentiated: bool  # its element needs `scale_rate`
    waves: bool
    frequency: Lanes  # angular
    phase: Lanes
    times: Table[float]  # a curve, or empty
    levels: Table[float]

    live: bool
    active: Mask
    began: Lanes
    scale_rate: Lanes  # of the factor on its value
    rate: Lanes  # and of their product's x
    ramp: Lanes  # between two breakpoints the smoothstep's argument is ramp + ramp_rate * (t - ramp_time)
    ramp_rate: Lanes
    ramp_time: Lanes
    level: Lanes  # and the curve is level + level_rate * (t - level_time)
    level_rate: Lanes
    level_time: Lanes

    scratch = ("times", "levels")


class Trigger(Struct):
    """A moment that commands count their times from: the run's start, or an event."""

    kind: int
    part: int  # -1 for any
    time: Lanes  # infinite until it happens
    commands: Table[Command]
    order: Table[Lanes]  # the commands' indices by start

    cursor: Lanes

    scratch = ("commands", "order")  # Those in force are in `Engine.live`.


class Event(Struct):
    kind: int
    body: int
    part: int
    other: int
    numbers: Table[float] = inline(10)  # t, speed, impulse, energy, point, normal
