"""Curves against time, such as a motor's thrust: two-column tables and RASP `.eng` files."""

import os
import re
from dataclasses import dataclass

from roadster.errors import InputError
from roadster.scenario.tables.cells import is_number, quoted
from roadster.scenario.tables.headings import TIME_NAMES, Heading, usual_dimension
from roadster.scenario.tables.layout import Line
from roadster.scenario.tables.table import Table, lines_of
from roadster.scenario.tables.text import read_bytes

_FORCE_NAMES = frozenset({"thrust", "force", "f", "load"})
_VALUE_NAMES = _FORCE_NAMES | {"value", "torque", "throttle"}


@dataclass(frozen=True)
class Curve:
    """Values in SI against time in seconds: linear between rows, a step where a time repeats, zero outside."""

    times: tuple[float, ...]
    values: tuple[float, ...]
    source: str = ""


def read_curve(path: str | os.PathLike[str]) -> Curve:
    """Read a curve from a file."""
    return parse_curve(read_bytes(path), str(path))


def parse_curve(data: bytes, source: str) -> Curve:
    """Read a curve from a file's contents. `source` is its name."""
    lines = lines_of(data, source)
    motor_rows = _motor_rows(lines, source)
    table = Table(lines if motor_rows is None else motor_rows, source, _is_known)
    time, value = _columns(table)
    if motor_rows is None:
        _refuse_stray_unit(table, time, "time", "ms")
        _refuse_stray_unit(table, value, "thrust|force", "kN|lbf|lbs?|kgf")
    times = table.times(time)
    values = table.numbers(
        value, "N" if table.headings[value].key in _FORCE_NAMES and not _is_ratio(table, value) else None
    )
    if times and times[0] > 0 and (motor_rows is not None or source.lower().endswith(".eng")):
        times, values = [0.0, *times], [0.0, *values]
    else:
        table.require_rows(2)
    return Curve(tuple(times), tuple(values), source)


def _refuse_stray_unit(table: Table, column: int, names: str, units: str) -> None:
    """A note such as `thrust in kN` may or may not be about a column that states no unit of its own."""
    note = re.search(rf"\b(?:{names}|units?)(?: in |[ :=(\[]{{1,4}})(?:{units})\b[)\]]?", table.preamble, re.IGNORECASE)
    if note and table.headings[column].unit is None:
        raise table.error(
            f"{table.label(column)} has no unit, but a line above says {quoted(note[0])}. "
            "State the units in a header, as in: time [s], thrust [N]."
        )


def _is_ratio(table: Table, column: int) -> bool:
    return usual_dimension(table.headings[column].unit) == ""


def _is_time(heading: Heading) -> bool:
    return heading.key in TIME_NAMES or heading.key == "s" or usual_dimension(heading.unit) == "s"


def _is_value(heading: Heading) -> bool:
    return heading.key in _VALUE_NAMES or usual_dimension(heading.unit) == "N"


def _is_known(heading: Heading) -> bool:
    return _is_time(heading) or _is_value(heading)


def _columns(table: Table) -> tuple[int, int]:
    """The columns of time and of the value: by name, or by order where there are only two."""
    headings = list(enumerate(table.headings))
    time = table.only([index for index, heading in headings if _is_time(heading)])
    named = [index for index, heading in headings if index != time and _is_value(heading)]
    if len(headings) == 2:
        if time is None:
            time = 1 if named == [0] else 0
        return time, 1 - time
    value = table.find({"thrust"}) or table.only(named)
    if time is None or value is None or value == time:
        found = f"the columns are {table.listing()}" if table.has_header else f"there are {len(headings)} columns"
        raise table.error(
            f"{found}, and it is not clear which two make the curve. Head them 'time' and 'thrust' (or 'value'), or "
            "keep only those two. With decimal commas, separate the columns by semicolons."
        )
    return time, value


def _is_motor_header(line: str) -> bool:
    """RASP: name, diameter, length, delays, propellant mass, total mass, maker."""
    fields = line.split(maxsplit=7)
    return (
        len(fields) >= 7
        and not line.lstrip().startswith((";", "#"))
        and all(is_number(fields[index]) for index in (1, 2, 4, 5))
        and not (is_number(fields[0]) and is_number(fields[6]))
    )


def _motor_rows(lines: list[Line], source: str) -> list[Line] | None:
    """The rows of a RASP motor file, or None for any other table."""
    headers = [place for place, (_, line) in enumerate(lines) if _is_motor_header(line)]
    rows = [line for line in lines[headers[0] + 1 :] if not line[1].lstrip().startswith(";")] if headers else []
    # A wide table with text in it can pass for a motor's header, but has no two-column row below.
    if not rows or len(rows[0][1].partition(";")[0].split()) > 2:
        return None
    if len(headers) > 1:
        number, line = lines[headers[1]]
        raise InputError(
            f"{source}, line {number}: a second motor, {quoted(line.split()[0])}, begins here. Keep one to a file."
        )
    return rows
