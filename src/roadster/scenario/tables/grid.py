"""A table that is one block of numbers, such as the heights of a terrain."""

import re
from collections.abc import Callable

import numpy as np

from roadster.orientation import Floats
from roadster.scenario.tables.cells import readings
from roadster.scenario.tables.table import Table, lines_of

# The lines that open a map in Esri's ASCII grid format.
_MAP_NOTE = re.compile(r"\s*(ncols|nrows|[xy]llc(?:orner|enter)|cellsize|d[xy]|nodata_value)\s+(\S+)", re.IGNORECASE)


def parse_grid(data: bytes, source: str, require_size: Callable[[int, int, str], None]) -> Floats:
    """The numbers (rows, columns). `require_size` may refuse a table before its cells are read."""
    lines = lines_of(data, source)
    notes = [note for _, line in lines[:10] if (note := _MAP_NOTE.match(line))]
    table = Table(lines[len(notes) :], source, lambda heading: heading.key in ("x", "y", "z"))
    if table.has_header or not table.cells(0)[0]:
        raise table.error(
            "has a header or a blank corner, but a grid is numbers alone. Remove any row or column of labels or "
            "coordinates, and leave one row of heights for each y."
        )
    require_size(len(table.lines), len(table.headings), source)
    grid = np.array([table.numbers(column, "m") for column in range(len(table.headings))]).T
    gaps = [value for note in notes if note[1].lower() == "nodata_value" for value in readings(note[2]).values()]
    return np.where(np.isin(grid, gaps), np.nan, grid)
