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
    if _lists_points(grid):
        raise table.error("is a list of x, y and z, but a grid is heights alone. Write one row of them for each y.")
    stated = {note[1].lower(): [*readings(note[2]).values()] for note in notes}
    if stated.get("nrows") and stated.get("ncols"):
        rows, columns = stated["nrows"][0], stated["ncols"][0]
        if rows * columns != grid.size or min(rows, columns) < 1 or rows % 1 or columns % 1:
            raise table.error(f"has {grid.size:,} heights, not {rows:g} rows of {columns:g}. Export the map again.")
        grid = grid.reshape(int(rows), int(columns))  # A row of the map may take several lines.
    return np.where(np.isin(grid, stated.get("nodata_value", [])), np.nan, grid)


def _lists_points(table: Floats) -> bool:
    """Whether its first two columns, of three, go once through every place of a grid."""
    counts = [len(np.unique(column)) for column in table.T[:2]] if table.shape[1] == 3 else [0]
    return min(counts) >= 3 and counts[0] * counts[1] == len(table) == len(np.unique(table[:, :2], axis=0))
