"""Interpolation: the search in a sorted table, and the smooth step."""

from roadster.engine.jit.compiler import compiled, inlined
from roadster.engine.jit.lanes import Lanes
from roadster.engine.jit.layout import Table


@compiled
def segment_at(rows: Table[float], origin: float, value: float) -> int:
    """The last row, short of the final one, with origin + row <= value; the first if there is none."""
    low, high = 0, len(rows) - 1
    while high - low > 1:
        middle = (low + high) >> 1
        if origin + rows[middle] <= value:
            low = middle
        else:
            high = middle
    return low


@inlined
def smoothstep(x: Lanes) -> Lanes:
    return x * x * (3.0 - 2.0 * x)
