"""Interpolation: the search in a sorted table, a graph's value, and the smooth step."""

from roadster.engine.jit.compiler import compiled, inlined
from roadster.engine.jit.lanes import Lanes, clip, only, where
from roadster.engine.jit.layout import LANES, Table
from roadster.engine.model import Graph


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


@compiled
def _between_points(graph: Graph, place: Lanes) -> Lanes:
    places, values, start, end, first, last = graph.places, graph.values, place, place, place, place
    for lane in range(LANES):
        row, here = graph.rows[lane], only(lane)
        if not places[row] <= place[lane] < places[row + 1]:
            graph.rows[lane] = row = segment_at(places, 0.0, place[lane])
        start, end = where(here, places[row], start), where(here, places[row + 1], end)
        first, last = where(here, values[row], first), where(here, values[row + 1], last)
    return first + clip((place - start) / (end - start), 0.0, 1.0) * (last - first)


@inlined
def value_at(graph: Graph, place: Lanes) -> Lanes:
    return _between_points(graph, place) if len(graph.places) else graph.constant


@inlined
def smoothstep(x: Lanes) -> Lanes:
    return x * x * (3.0 - 2.0 * x)
