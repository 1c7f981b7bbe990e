"""The record of a single run's steps, from which it can be sampled afterwards."""

from __future__ import annotations

from roadster.engine.jit.layout import Struct, Table

NODES = 8
"""The points in each step at which the answers of users' functions are kept."""


class Tape(Struct):
    numbers: Table[float]  # one reel; empty if the run is not kept
    integers: Table[int]  # the same memory
    reel: int  # the engine returns to Python once it has used this much
    snapshot: Table[int]
    previous: Table[int]
    answer_words: Table[int]  # the `Lanes` that users' functions fill
    answers: Table[float]  # their values at the step's nodes

    used: int
    until: float  # the end of the last step
    known: int  # words of `previous` that this reel has given
    current: bool  # no mode has changed since the last snapshot
    overflowed: bool
    playing: bool  # users' functions are not called: their answers are already in place
