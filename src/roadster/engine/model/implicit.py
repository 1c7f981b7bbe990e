"""What the implicit method works on. Only `Stiffness` is part of every run; the rest is made when one turns stiff."""

from __future__ import annotations

from typing import TYPE_CHECKING

from roadster.engine.jit.layout import Ref, Struct, Table, inline
from roadster.engine.model.signals import Track

if TYPE_CHECKING:
    from roadster.engine.jit.lanes import Lanes, Mask, Vec3

MOST_UNKNOWNS = 600
"""The largest state that the implicit method takes: 15 numbers for each body, and 3 for each spring that touches."""


class Stiffness(Struct):
    """Which kind of step each lane takes, and why. Work is counted in evaluations of the forces."""

    implicit: Mask
    unbroken: Mask  # the last step was implicit too, and no mode has switched since
    suspected: Mask  # the last review found the explicit step held by stability
    review_at: Lanes  # the attempt at which to look again
    wait: Lanes  # attempts between reviews
    stake: Lanes  # the work that a spell of implicit steps may lose
    credit: Lanes  # what is left of that
    reach: Lanes  # the last explicit step, times the rate of the fastest mode
    gain: Lanes  # the work that this spell has saved
    implicit_steps: Lanes

    fastest: Lanes  # the rate of the fastest mode, in 1/s
    squared_error: Lanes  # of the implicit step just taken,
    factor: Lanes  # by how much the next may be longer,
    work: Lanes  # and what it took


class Strand(Struct):
    """One track of one run. In a table of two, the eight lanes are the eight points of the step."""

    track: Ref[Track]
    start: Vec3
    unit: Lanes
    scale: Lanes  # what its error is measured against
    weight: Lanes  # one over the square of the error allowed
    trial: Vec3  # four states to evaluate,
    rate: Vec3  # and their rates
    base: Vec3  # where the Jacobian is taken,
    base_rate: Vec3
    change: Table[Vec3] = inline(2)  # since the start of the step
    rates: Table[Vec3] = inline(2)
    defect: Table[Vec3] = inline(2)  # as the real and imaginary sides of the linear systems
    dense: Table[Vec3] = inline(7)  # of the last step that was solved


class Entry(Struct):
    """A complex number in each of four linear systems."""

    real: Lanes
    imaginary: Lanes


class System(Struct):
    """One run's implicit equations. `packing.implicit` describes the coefficients."""

    nodes: Table[Lanes]
    shifts: Table[Lanes]
    integrate: Table[Lanes]
    differentiate: Table[Lanes]
    split: Table[Lanes]
    join: Table[Lanes]
    fit: Table[Lanes]
    strands: Table[Strand]  # the integrals, then the states
    jacobian: Table[float]  # by rows, with each number in its track's `unit`
    factors: Table[Entry]
    solution: Table[Entry]
    pivots: Table[int]
    columns: Table[int]  # those of the pivot's row that are not zero

    lane: int
    integrals: int
    size: int  # numbers in the state
    jacobian_time: float  # the start of the step for which it was taken
    outdated: bool
    factored_step: float
    solved_time: float  # the step that `dense` describes,
    solved_step: float  # or zero
    iterations: int
    contraction: float  # of Newton's iteration
    unsolved: bool  # the constraints' forces were not found at some state tried
    rounding: float  # of the positions, over the tolerance
    fastest: float
    work: float
