"""Fields that hold a table of numbers, given as a file's name or as rows. A file is read once, when it is validated."""

import itertools
import os
import re
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import PlainValidator

from roadster.errors import InputError
from roadster.scenario.formulas import is_formula
from roadster.scenario.problems import Problem, backslash_hint, suggestion
from roadster.scenario.quantities import Quantity
from roadster.scenario.tables import Curve, Polar, Sounding, read_against_mach, read_curve, read_polar, read_sounding
from roadster.scenario.tables.sounding import UNITS

Table = TypeVar("Table")
# Keys whose text, anywhere, is a path; and those whose text may be one.
FILE_KEYS = ("curve", "polar", "thrust_history", "mesh", "tyre", "file", "heights", "motor", "atmosphere")
MACH_KEYS = ("drag", "powered_drag", "normal_slope", "centre_of_pressure")
INLINE = "inline rows"

# Within one scenario each file is read once, however many fields name it.
FILES_READ: ContextVar[dict[tuple[Any, Path], Any]] = ContextVar("files read")


def names_file(key: str, value: Any) -> bool:
    """Where a text could also be a number with a unit, a file's name is told by its extension."""
    if key in MACH_KEYS and isinstance(value, str):
        return not is_formula(value) and re.search(r"\.[A-Za-z]{2,4}\s*\Z", value) is not None
    return key in FILE_KEYS and isinstance(value, str)


def read_file(reader: Callable[[Path], Table], name: Any) -> Table:
    if not isinstance(name, str | os.PathLike) or "\0" in str(name):
        raise Problem("is not a file's name. Put one in quotes.")
    known = FILES_READ.get({})
    key = (reader, Path(name))
    if key not in known:
        try:
            known[key] = reader(Path(name))
        except InputError as error:
            known[key] = error
    if isinstance(known[key], InputError):
        raise Problem(f"cannot be used. {known[key]}{backslash_hint(name)}")
    table: Table = known[key]
    return table


def _columns(rows: Any, units: tuple[str | None, ...], heading: str) -> list[tuple[float, ...]]:
    rows = rows.tolist() if isinstance(rows, np.ndarray) else rows
    if not isinstance(rows, list | tuple) or len(rows) < 2:
        raise Problem(f"is not a table. Name a file, or give two or more rows of {heading}.")
    quantities = [Quantity(unit) for unit in units]
    table = []
    for index, row in enumerate(rows):
        if not isinstance(row, list | tuple) or len(row) != len(units) or any(map(is_formula, row)):
            raise Problem(f"is not a row of {heading}. Give {len(units)} numbers, and no formulas.", index)
        try:
            table.append([quantity.validate(cell) for quantity, cell in zip(quantities, row, strict=True)])
        except Problem as problem:
            raise Problem(f"holds a value that {problem}", index) from None
    return list(zip(*table, strict=True))


def _curve(value: Any) -> Curve:
    if isinstance(value, Curve):
        return value
    if isinstance(value, str | os.PathLike):
        return read_file(read_curve, value)
    times, values = _columns(value, ("s", None), "[time, value]")
    for index, (earlier, later) in enumerate(itertools.pairwise(times), start=1):
        if later < earlier:
            raise Problem("goes back in time. Sort the rows; a repeated time makes a step.", index)
    if times[0] == times[-1]:
        raise Problem("spans no time. Add a later row.")
    return Curve(times, values, INLINE)


def as_polar(value: Any) -> Polar:
    if isinstance(value, Polar):
        return value
    if isinstance(value, str | os.PathLike):
        return read_file(read_polar, value)
    drag: tuple[float, ...] = ()
    match value.tolist() if isinstance(value, np.ndarray) else value:
        case [[_, _], *_]:
            angles, lift = _columns(value, ("rad", ""), "[angle of attack, CL]")
        case _:
            angles, lift, drag = _columns(value, ("rad", "", ""), "[angle of attack, CL, CD]")
    for index, angle in enumerate(angles):
        if abs(angle) > 2 * np.pi + 1e-9:
            raise Problem(
                'has an angle beyond a full turn. A bare number is in radians; write degrees as "10 deg".', index
            )
        if index and angle <= angles[index - 1]:
            raise Problem("does not follow the angle before it. Give each angle once, in rising order.", index)
        if drag and drag[index] < 0:
            raise Problem("has a negative drag coefficient. The columns are angle of attack, CL, CD.", index)
    return Polar(angles, lift, drag, INLINE)


def _schedule(value: Any) -> Curve:
    """Rows whose values are each held until the next. There may be only one, or none."""
    if isinstance(value, list | tuple) and len(value) < 2:
        times, values = _columns([*value, *value], ("s", None), "[time, value]") if value else ((), ())
        return Curve(times[:1], values[:1], INLINE)
    if not isinstance(value, Curve | list | tuple | np.ndarray):
        raise Problem("is not a list of rows. Write [[time, value], ...].")
    return _curve(value)


@dataclass(frozen=True)
class AgainstMach(Quantity):
    """A number, or a table against Mach number. `column` is the key that it is for."""

    column: str = ""

    def validate(self, written: Any) -> Any:
        if isinstance(written, Curve):
            return written
        if isinstance(written, os.PathLike) or names_file(self.column, written):
            return read_file(lambda path: read_against_mach(path, self.column), written)
        if not isinstance(written, list | tuple) and not np.ndim(written):
            return super().validate(written)
        machs, values = _columns(written, ("", self.unit), f"[Mach number, {self.column}]")
        for index, (mach, value) in enumerate(zip(machs, values, strict=True)):
            if mach < 0 or (index and mach <= machs[index - 1]):
                raise Problem("is out of order. Give each Mach number once, rising from 0 or more.", index)
            for broken, message in self.faults(value):
                if broken:
                    raise Problem(f"holds a value that {message}", index)
        return Curve(machs, values, INLINE)

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> dict[str, Any]:
        form = super().__get_pydantic_json_schema__(schema, handler)
        return form | {"anyOf": [*form["anyOf"], {"type": "array", "items": {"type": "array"}}]}


def _sounding(value: Any) -> Sounding:
    if isinstance(value, Sounding):
        return value
    if isinstance(value, str | os.PathLike):
        return read_file(read_sounding, value)
    if not isinstance(value, Mapping) or "altitude" not in value or len(value) < 2:
        raise Problem(f"is not a table. Name a file, or give a list for altitude and for any of: {', '.join(UNITS)}.")
    columns: dict[str, Any] = {}
    for name, column in value.items():
        if name not in UNITS:
            raise Problem(f"is not a known key. {suggestion(name, UNITS)}", str(name))
        least, above = (0.0 if name == "density" else None), (0.0 if name == "speed_of_sound" else None)
        if not isinstance(column, list | tuple | np.ndarray) or len(column) < 2 or any(map(is_formula, column)):
            raise Problem("is not a column. Give a list of two or more numbers, and no formulas.", name)
        try:
            columns[name] = Quantity(UNITS[name], ((None,),), above, least).validate(column)
        except Problem as problem:
            raise Problem(str(problem), name, *problem.path) from None
    for name, column in columns.items():
        if len(column) != len(columns["altitude"]):
            raise Problem(f"has {len(column)} numbers. Give one for each altitude.", name)
    for index, (lower, higher) in enumerate(itertools.pairwise(columns["altitude"]), start=1):
        if higher <= lower:
            raise Problem("does not follow the one before it. Give each once, in rising order.", "altitude", index)
    return Sounding(**columns, source=INLINE)


OptionalSounding = Annotated[
    Sounding | None, PlainValidator(_sounding, json_schema_input_type=str | dict[str, list[float | str]])
]
FileOrRows = str | list[list[float | str]]
OptionalCurve = Annotated[Curve | None, PlainValidator(_curve, json_schema_input_type=FileOrRows)]
Schedule = Annotated[Curve, PlainValidator(_schedule, json_schema_input_type=list[list[float | str]])]
OptionalPolar = Annotated[Polar | None, PlainValidator(as_polar, json_schema_input_type=FileOrRows)]
