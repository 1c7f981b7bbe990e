"""Bounds on where a kept run's bodies went, from its steps' interpolants.

Between two fractions a and b of a step, a path leaves its chord by at most (b - a)^2 / 8 times its largest second
derivative. In the form of `dense`, the first term has none, and no other has more than 4 times its coefficient.
"""

import math

from roadster.engine.integrate.dense import dense_change
from roadster.engine.interrupts import spend
from roadster.engine.jit.compiler import compiled, inlined, separate
from roadster.engine.jit.lanes import Vec3, lanes, zero
from roadster.engine.jit.layout import Table
from roadster.engine.lookup import segment_at
from roadster.engine.model import Engine


@inlined
def _widen(boxes: Table[float], at: int, first: float, last: float, bulge: float) -> None:
    boxes[at] = min(boxes[at], min(first, last) - bulge)
    boxes[at + 3] = max(boxes[at + 3], max(first, last) + bulge)


@compiled
def _enclose(boxes: Table[float], at: int, first: Vec3, last: Vec3, bulge: Vec3) -> None:
    _widen(boxes, at, first.x[0], last.x[0], bulge.x[0])
    _widen(boxes, at + 1, first.y[0], last.y[0], bulge.y[0])
    _widen(boxes, at + 2, first.z[0], last.z[0], bulge.z[0])


@separate
def enclose_step(engine: Engine, until: float) -> None:
    """Widen the boxes in `samples` to hold the step that is loaded. `sample_times` part the slices of time.

    There is a box for each body and slice: its least x, y and z, and then its greatest.
    """
    edges, terms, start = engine.sample_times, engine.method.terms, engine.time[0]
    end, step = until if until < math.inf else start, max(engine.step[0], 1e-300)
    earliest, latest = segment_at(edges, 0.0, start), segment_at(edges, 0.0, end)
    for body in engine.bodies:
        track, bend = body.position, zero()
        for term in range(1, terms):
            bend += abs(track.dense[term])
        for index in range(earliest, latest + 1):
            low, high = lanes(max(edges[index], start) - start), lanes(min(edges[index + 1], end) - start)
            low, high = low / step, high / step
            first = track.start + dense_change(track.dense, terms, low)
            last = track.start + dense_change(track.dense, terms, high)
            at = 6 * (body.index * (len(edges) - 1) + index)
            _enclose(engine.samples, at, first, last, bend * (0.5 * (high - low) * (high - low)))
    spend(engine, 50 * len(engine.bodies) * (1 + latest - earliest))
