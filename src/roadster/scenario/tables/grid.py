"""A table that is one block of numbers, such as the heights of a terrain."""

from collections.abc import Callable

import numpy as np

from roadster.orientation import Floats
from roadster.scenario.tables.table import Table, lines_of


def parse_grid(data: bytes, source: str, require_size: Callable[[int, int, str], None]) -> Floats:
    """The numbers (rows, columns). `require_size` may refuse a table before its cells are read."""
    table = Table(lines_of(data, source), source, lambda heading: heading.key in ("x", "y", "z"))
    if table.has_header:
        raise table.error(
            f"has the header {table.listing()}, but a grid is numbers alone. Remove the header and any column of "
            "labels or coordinates, and leave one row of heights for each y."
        )
    require_size(len(table.lines), len(table.headings), source)
    return np.array([table.numbers(column, "m") for column in range(len(table.headings))]).T
