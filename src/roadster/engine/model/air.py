"""Quantities that are looked up in a table, and the air against height."""

from __future__ import annotations

from typing import TYPE_CHECKING

from roadster.engine.jit.layout import LANES, Struct, Table, inline
from roadster.engine.model.signals import Peak

if TYPE_CHECKING:
    from roadster.engine.jit.lanes import Lanes


class Graph(Struct):
    """Straight lines between points, and level beyond them; or, with no points, a constant."""

    constant: Lanes
    places: Table[float]
    values: Table[float]

    rows: Table[int] = inline(LANES)  # where each lane last looked, which only saves a search

    scratch = ("places", "values", "rows")


class Air(Struct):
    standard: bool
    tabled: bool
    elevation: Lanes  # the altitude of z = 0
    density: Graph  # each against altitude
    sound: Graph
    wind_x: Graph
    wind_y: Graph
    lowest: Lanes
    highest: Lanes
    margin: Peak  # negative beyond the table
