"""Curves against time, such as a motor's thrust: two-column tables and motor files."""

import math
import os
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from roadster.errors import InputError
from roadster.scenario.tables.headings import TIME_NAMES, Heading, usual_dimension
from roadster.scenario.tables.motors import find_motor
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


class Charge(NamedTuple):
    propellant: float  # kg
    impulse: float  # N s


def _file_and_motor(path: str | os.PathLike[str]) -> tuple[str, str]:
    """`motors.eng#B20` is one of the motors in `motors.eng`."""
    file, mark, motor = str(path).rpartition("#")
    if not mark or not os.path.isfile(file) or os.path.exists(path):  # noqa: PTH110, PTH113 - these never raise
        return str(path), ""
    return file, motor


def read_curve(path: str | os.PathLike[str]) -> Curve:
    """Read a curve from a file."""
    file, motor = _file_and_motor(path)
    return parse_curve(read_bytes(file), file, motor)


def read_motor(path: str | os.PathLike[str]) -> Charge:
    """The mass of propellant that a motor file states, and the impulse of its curve."""
    file, name = _file_and_motor(path)
    data = read_bytes(file)
    motor = find_motor(lines_of(data, file), file, name)
    if motor is None or motor.propellant is None or not 0 < motor.propellant < math.inf:
        raise InputError(f"{file}: states no mass of propellant. Name a .eng or .rse file, or give the tank a mass.")
    curve = parse_curve(data, file, name)
    rows = pairwise(zip(curve.times, curve.values, strict=True))
    impulse = math.fsum(_area(first, second) * (end - start) for (start, first), (end, second) in rows)
    if not 0 < impulse < math.inf:
        raise InputError(f"{file}: the motor gives no thrust. Check its rows.")
    return Charge(motor.propellant, impulse)


def _area(first: float, second: float) -> float:
    """The mean size of a straight line between two values. A thrust burns propellant whatever its sign."""
    return abs(first + second) / 2 if first * second >= 0 else (first**2 + second**2) / (2 * abs(first - second))


def parse_curve(data: bytes, source: str, motor: str = "") -> Curve:
    """Read a curve from a file's contents. `source` is its name, and `motor` chooses among several."""
    lines = lines_of(data, source)
    found = find_motor(lines, source, motor)
    rows = found.rows if found else []
    table = Table(rows or lines, source, _is_known)
    time, value = _columns(table)
    times = table.times(time)
    values = table.numbers(
        value, "N" if table.headings[value].key in _FORCE_NAMES and not _is_ratio(table, value) else None
    )
    if times and times[0] > 0 and (rows or source.lower().endswith(".eng")):
        times, values = [0.0, *times], [0.0, *values]
    else:
        table.require_rows(2)
    return Curve(tuple(times), tuple(values), source)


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
