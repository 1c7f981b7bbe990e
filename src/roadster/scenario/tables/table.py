"""The one table reader: columns by name, as SI numbers, with messages that point at the line."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from itertools import chain

from roadster.errors import InputError
from roadster.scenario.tables.cells import is_missing, marks_shown, plain_numbers, quoted, readings
from roadster.scenario.tables.headings import is_other_than_si, unit_scale
from roadster.scenario.tables.layout import Known, Line, find_layout, numbered_lines
from roadster.scenario.tables.text import SIZE_LIMIT, check_size, decode

# What a note above the table may call the columns that have each SI unit.
_CALLED = {"s": "times?", "N": "thrust|forces?", "m": "positions?|lengths?|distances?|coordinates|altitude|height"}
# Far beyond any real value, and small enough that sums and products of them do not overflow.
_LARGEST = 1e100


def lines_of(data: bytes, source: str, limit: int = SIZE_LIMIT) -> list[Line]:
    """The numbered lines of a file's contents."""
    check_size(data, source, limit)
    return numbered_lines(decode(data, source), source)


class Table:
    """Rows of cells under optional headings. Columns and rows are counted from 0."""

    def __init__(self, lines: list[Line], source: str, known: Known, largest: float = _LARGEST) -> None:
        self._layout, self._largest = find_layout(lines, source, known), largest
        self.source = source
        self.headings = self._layout.headings
        self.has_header = self._layout.header_line > 0
        self.preamble = self._layout.preamble
        self.lines = self._layout.lines

    def error(self, problem: str, row: int | None = None) -> InputError:
        """An error at a row, or else at the header."""
        line = self.lines[row] if row is not None else self._layout.header_line or self.lines[0]
        return InputError(f"{self.source}, line {line}: {problem}")

    def label(self, column: int) -> str:
        """A column as a message names it."""
        text = self.headings[column].text
        return f"column {quoted(text) if text else column + 1}"

    def listing(self) -> str:
        """The header as a message shows it."""
        names = [quoted(heading.text) for heading in self.headings[:12]]
        return ", ".join(names) + (", ..." if len(self.headings) > 12 else "")

    def require_rows(self, count: int) -> None:
        """Refuse a table with fewer rows."""
        if len(self.lines) < count:
            raise self.error(f"the table has {len(self.lines)} of the {count} or more rows it needs. Add rows.")

    def find(self, names: Collection[str]) -> int | None:
        """The column that goes by one of these keys."""
        return self.only([index for index, key in enumerate(self._keys) if key in names])

    def columns(self, names: Mapping[str, Collection[str]], header: str) -> list[int]:
        """A column for each name: by its spellings, or in this order without a header. `header` is an example."""
        if not self.has_header:
            if len(self.headings) != len(names):
                raise self.error(f"there are {len(self.headings)} columns and no header. Add one, such as: {header}.")
            return list(range(len(names)))
        columns = []
        for name, spellings in names.items():
            # Beside `CL`, the lift, `Cl` is the rolling moment.
            exact = [index for index, heading in enumerate(self.headings) if heading.name == name]
            alike = [index for index, key in enumerate(self._keys) if key in spellings]
            column = self.only(exact if exact and len({self._keys[index] for index in alike}) == 1 else alike)
            if column is None:
                raise self.error(f"there is no {name} among {self.listing()}. Head the columns: {header}.")
            columns.append(column)
        return columns

    def only(self, columns: Sequence[int]) -> int | None:
        """The one column among those whose names mean the same."""
        if len(columns) > 1:
            # Beside `t` and `r`, the capitals `T` and `R` are other quantities.
            small = [index for index in columns if not self.headings[index].name[-2:].lstrip("_").isupper()]
            if len(small) == 1 and len({self._keys[index] for index in columns}) == 1:
                return small[0]
            first, second = self.label(columns[0]), self.label(columns[1])
            raise self.error(f"{first} and {second} name the same quantity. Rename or remove one.")
        return columns[0] if columns else None

    def cells(self, column: int) -> list[str]:
        """A column as written."""
        return [row[column] for row in self._layout.rows]

    def numbers(self, column: int, si_unit: str | None, *, gaps: bool = False) -> list[float]:
        """A column in SI. Its unit must measure the same as `si_unit`, unless that is None. `gaps` are read as NaN."""
        scale, cells, values = self._scale(column, si_unit), self.cells(column), self.as_written(column, gaps)
        if scale != 1:
            # Dividing makes 9 ms the same float as 0.009 s; multiplying by 0.001 does not.
            inverse = 1 / scale
            divide = 1 < inverse < 1e15 and math.isclose(inverse, round(inverse), rel_tol=1e-15)
            values = [value / round(inverse) if divide else value * scale for value in values]
        for row, value in enumerate(values):
            if abs(value) >= self._largest:
                raise self.error(f"{quoted(cells[row])} in {self.label(column)} is too large. Correct it.", row)
        return values

    def vector(self, columns: Sequence[int], si_unit: str, *, gaps: bool = False) -> list[list[float]]:
        """The columns of one vector in SI. A unit that only some of them state may or may not be meant for all."""
        bare = [column for column in columns if self.headings[column].unit is None]
        for column in columns:
            if bare and self._scale(column, si_unit) != 1:
                raise self.error(
                    f"{self.label(bare[0])} has no unit while {self.label(column)} has. State it for each."
                )
        return [self.numbers(column, si_unit, gaps=gaps) for column in columns]

    def loose_numbers(self, column: int) -> list[float] | None:
        """A column as written, with NaN for its gaps; None where it holds text or nothing."""
        cells = self.cells(column)
        if self._mark and (values := plain_numbers(cells, self._mark)):
            return values
        if all(map(is_missing, cells)) or not all(is_missing(cell) or readings(cell) for cell in cells):
            return None
        return self.as_written(column, gaps=True)

    def times(self, column: int) -> list[float]:
        """A column of times in seconds, which may repeat but never run backwards."""
        times = self.numbers(column, "s")
        for row in range(1, len(times)):
            if times[row] < times[row - 1]:
                cells = self.cells(column)
                raise self.error(
                    f"time runs backwards, from {cells[row - 1]} on line {self.lines[row - 1]} to {cells[row]}. "
                    "Correct the value or sort the rows by time.",
                    row,
                )
        if times and times[0] == times[-1] and len(times) > 1:
            raise self.error(f"every row of {self.label(column)} has the same time. Give the rows rising times.", 0)
        return times

    def _scale(self, column: int, si_unit: str | None) -> float:
        if self.headings[column].unit is None and (called := _CALLED.get(si_unit or "N")):
            for note in re.finditer(
                rf"\b(?:{called}|units?)(?: are)?(?: in |[ :=(\[]{{1,4}})(\w+)", self.preamble, re.I
            ):
                if is_other_than_si(note[1], si_unit or "N"):
                    raise self.error(
                        f"{self.label(column)} has no unit, but a line above says {quoted(note[0])}. "
                        "State the units in a header, as in: time [s], thrust [N]."
                    )
        try:
            return unit_scale(self.headings[column], si_unit)
        except InputError as error:
            raise self.error(f"{self.label(column)}: {error}") from None

    def as_written(self, column: int, gaps: bool = False) -> list[float]:
        """A column in its own unit."""
        cells = self.cells(column)
        return (plain_numbers(cells, self._mark) if self._mark else None) or [
            math.nan if gaps and is_missing(cell) else self._number(cell, row, column) for row, cell in enumerate(cells)
        ]

    @cached_property
    def _keys(self) -> list[str]:
        return [heading.key for heading in self.headings]

    @cached_property
    def _mark(self) -> str | None:
        """The file's decimal mark, or None where nothing settles it."""
        rows, separator = self._layout.rows, self._layout.separator
        if separator != ";" and not any("," in "".join(row) for row in rows):
            return "."
        marks = marks_shown(chain.from_iterable(rows))
        if marks:
            return marks.pop() if len(marks) == 1 else None
        # Left with cells such as 1,234 and 1.234: semicolons are there to make room for a decimal comma.
        numeric = "".join(cell for cell in chain.from_iterable(rows) if readings(cell))
        if separator == ";":
            return None if "." in numeric else ","
        return None if "," in numeric else "."

    def _number(self, cell: str, row: int, column: int) -> float:
        found = readings(cell)
        if self._mark in found:
            return found[self._mark]
        values = sorted(set(found.values()), key=abs)
        if len(values) == 1:
            return values[0]
        label = self.label(column)
        if values:
            problem = (
                f"{quoted(cell)} in {label} could be {values[0]:g} or {values[1]:g}. "
                "Write the numbers with one kind of decimal mark, no thousands separator, and a fourth decimal here."
            )
        elif not cell:
            problem = f"{label} is blank. Fill in a number (0 if that is meant) or delete the row."
        elif is_missing(cell):
            problem = f"{label} holds {quoted(cell)} in place of a number. Fill in a number or delete the row."
        else:
            problem = (
                f"{quoted(cell)} in {label} is not a number. Write a plain number with its unit in the header, "
                "or start the line with # if it is a remark."
            )
        raise self.error(problem, row)
