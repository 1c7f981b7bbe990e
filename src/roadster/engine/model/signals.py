"""What the solver integrates and watches."""

from __future__ import annotations

from typing import TYPE_CHECKING

from roadster.engine.jit.layout import Ref, Struct, Table, inline

if TYPE_CHECKING:
    from roadster.engine.jit.lanes import Lanes, Mask, Vec3


class Track(Struct):
    """Three of the integrated numbers."""

    start: Vec3  # at the start of the step
    unit: Lanes  # the size below which its error is measured absolutely
    relative: float  # how much of its own size adds to that

    idle: Mask  # it is listed only because another lane needs it
    now: Vec3  # where forces are being evaluated
    rate: Vec3  # the derivative there
    end: Vec3
    slopes: Table[Vec3] = inline(16)  # Runge-Kutta stages
    dense: Table[Vec3] = inline(7)  # interpolation coefficients

    embedded = True
    scratch = ("start", "unit", "relative", "idle", "now", "rate", "end", "slopes", "dense")  # A step keeps its own.


class Extreme(Struct):
    """The least value that a gauge has shown, and when."""

    value: Lanes
    time: Lanes


class Signal(Struct):
    """A function of the state that is followed through each step.

    A guard switches something when it falls below zero, and is scaled so that -1 is as late as that may be found.
    A gauge feeds an `Extreme`; a peak is followed as its negative.
    """

    extreme: Ref[Extreme]
    slack: float  # a gauge's dip is not pursued when it is less than this part of its level,
    floor: float  # or of this. A guard with any slack is not searched for dips.

    value: Lanes
    low: Lanes  # value and rate at the start of the interval being searched,
    low_rate: Lanes
    high: Lanes  # at its end,
    high_rate: Lanes
    far: Lanes  # and at the end of what remains of the step
    far_rate: Lanes

    scratch = ("extreme", "slack", "floor", "value", "low", "low_rate", "high", "high_rate", "far", "far_rate")


class Peak(Struct):
    gauge: Signal
    extreme: Extreme


class Method(Struct):
    kind: int
    stages: int  # before the one at the step's end
    all_stages: int  # with that one and those that only interpolation needs
    weights: Table[float]  # 16 to a stage
    nodes: Table[float]
    error_weights: Table[float]  # two rows of 16
    dense_weights: Table[float]  # 16 to a row
    step: float  # of the fixed-step methods
    always_implicit: bool
    stability: float  # the explicit step's bound, times the rate of the fastest mode

    terms: int  # of `Track.dense` that the step's interpolant uses
