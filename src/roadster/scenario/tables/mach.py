"""An airframe's coefficients against Mach number."""

import os
import statistics

from roadster.scenario.tables.curve import Curve
from roadster.scenario.tables.headings import Heading, unit_scale
from roadster.scenario.tables.table import Table, lines_of
from roadster.scenario.tables.text import read_bytes

_MACH = {"mach", "machnumber", "machno", "m", "ma"}
_ANY_DRAG = {"cd", "drag", "dragcoefficient", "ca"}
_SLOPES = ("normalslope", "cnalpha", "cna")
# For each key: its unit, and its columns' names, the most particular first. A bare CP is usually from the nose, aft.
_COLUMNS: dict[str, tuple[str, tuple[set[str], ...]]] = {
    "drag": ("", ({"cdpoweroff", "poweroff", "poweroffdrag", "cdoff"}, _ANY_DRAG)),
    "powered_drag": ("", ({"cdpoweron", "poweron", "powerondrag", "cdon", "powereddrag"}, _ANY_DRAG)),
    "normal_slope": ("1/rad", ({*_SLOPES, *(f"{name}per" for name in _SLOPES)},)),
    "centre_of_pressure": ("m", ({"xcp", "centreofpressure", "centerofpressure"},)),
}
_ROUNDING = 0.02  # A logged flight repeats a rounded Mach number, with values this close.


def read_against_mach(path: str | os.PathLike[str], key: str) -> Curve:
    """The column for one key of an airframe. The curve's `times` are Mach numbers."""
    table = Table(lines_of(read_bytes(path), str(path)), str(path), _is_known)
    unit, spellings = _COLUMNS[key]
    mach, column = table.find(_MACH), next((c for names in spellings if (c := table.find(names)) is not None), None)
    if not table.has_header and len(table.headings) == 2:
        mach, column = 0, 1
    if mach is None or column is None:
        found = f"the columns are {table.listing()}" if table.has_header else f"there are {len(table.headings)} columns"
        raise table.error(f"{found}. Head two of them 'mach' and '{key}'.")
    if table.headings[column].key.endswith("per"):  # as in cn_alpha_per_rad
        scale = unit_scale(table.headings[column], "rad")
        values = [value / scale**2 for value in table.numbers(column, "rad")]
    else:
        values = table.numbers(column, unit)
    rows: dict[float, list[float]] = {}
    for row, (place, value) in enumerate(zip(table.numbers(mach, ""), values, strict=True)):
        if place < 0 or (value < 0 and unit != "m"):
            raise table.error(f"{table.label(mach if place < 0 else column)} is negative. Correct it.", row)
        alike = rows.setdefault(place, [])
        if alike and abs(value - alike[0]) > _ROUNDING * abs(alike[0]):
            raise table.error(f"Mach {place:g} has another value above. Keep one row for each Mach number.", row)
        alike.append(value)
    if len(rows) < 2:
        raise table.error("the table needs two or more Mach numbers. Add rows, or give the one value as a number.")
    return Curve(tuple(sorted(rows)), tuple(statistics.fmean(rows[place]) for place in sorted(rows)), str(path))


def _is_known(heading: Heading) -> bool:
    return heading.key in _MACH or any(heading.key in names for _, own in _COLUMNS.values() for names in own)
