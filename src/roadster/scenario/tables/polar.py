"""Airfoil polars: lift and drag coefficients against angle of attack, from CSV, XFOIL, XFLR5 or airfoiltools."""

import math
import os
import re
from dataclasses import dataclass

from roadster.scenario.tables.headings import Heading
from roadster.scenario.tables.table import Table, lines_of
from roadster.scenario.tables.text import read_bytes

_NAMES = {
    "alpha": {"alpha", "alfa", "a", "aoa", "angle", "angleofattack", "deg", "degrees", "rad", "radians"},
    "CL": {"cl", "cltot", "lift", "clift", "liftcoefficient", "liftcoeff", "coefficientoflift"},
    "CD": {"cd", "tcd", "cdtot", "drag", "cdrag", "dragcoefficient", "dragcoeff", "coefficientofdrag"},
}
# Two XFOIL sweeps that meet at an angle agree there to about the last digit printed.
_SAME_COEFFICIENT = 2e-4
# A whole turn, as a table rounded to two decimals writes it in radians.
_TURN = 6.29


@dataclass(frozen=True)
class Polar:
    """Lift and drag coefficients at strictly rising angles of attack, in radians."""

    angles: tuple[float, ...]
    lift: tuple[float, ...]
    drag: tuple[float, ...]  # empty where the polar gives only lift
    source: str = ""


def read_polar(path: str | os.PathLike[str]) -> Polar:
    """Read a polar from a file."""
    return parse_polar(read_bytes(path), str(path))


def parse_polar(data: bytes, source: str) -> Polar:
    """Read a polar from a file's contents. `source` is its name."""
    table = Table(lines_of(data, source), source, _is_known)
    # A column that may be drag is never passed over.
    has_drag = any(re.search("cd|drag|^c[wx]$", heading.key) for heading in table.headings)
    lift_only = not has_drag if table.has_header else len(table.headings) == 2
    angle_column, *columns = table.columns(dict(list(_NAMES.items())[: 3 - lift_only]), "alpha [deg], CL, CD")
    _refuse_rolling_moment(table)
    angles = _angles(table, angle_column)
    coefficients = [table.numbers(column, "") for column in columns]
    for row, value in enumerate([] if lift_only else coefficients[1]):
        if value < 0:
            raise table.error(
                f"the drag coefficient {value:g} is negative. Check that the order is alpha, CL, CD.", row
            )
    # XFOIL appends rows in the order they were computed, often up from zero and then down.
    kept: list[int] = []
    for row in sorted(range(len(angles)), key=angles.__getitem__):
        if not kept or angles[row] != angles[kept[-1]]:
            kept.append(row)
        elif max(abs(values[row] - values[kept[-1]]) for values in coefficients) > _SAME_COEFFICIENT:
            raise table.error(
                f"the angle {math.degrees(angles[row]):g} deg has other coefficients on line {table.lines[kept[-1]]}. "
                "Keep one row for each angle, at one Reynolds number.",
                row,
            )
    if len(kept) < 2:
        raise table.error("a polar needs at least two different angles. Add rows.")
    rising, lift, *drag = (tuple(values[row] for row in kept) for values in (angles, *coefficients))
    return Polar(rising, lift, drag[0] if drag else (), source)


def _refuse_rolling_moment(table: Table) -> None:
    """A whole aircraft's table has the rolling moment `Cl` too, and only its letter case tells it from `CL`."""
    lifts = sorted(heading.name for heading in table.headings if heading.key == "cl")
    has_side_force = any(heading.key == "cy" for heading in table.headings)
    if (len(lifts) > 1 and lifts != ["CL", "Cl"]) or (lifts == ["Cl"] and has_side_force):
        raise table.error(f"{lifts[-1]!r} may be the rolling moment. Head the lift CL, and the rolling moment Cl.")


def _is_known(heading: Heading) -> bool:
    return any(heading.key in names for names in _NAMES.values())


def _angles(table: Table, column: int) -> list[float]:
    angles = table.numbers(column, "rad")
    table.require_rows(2)
    widest = max(range(len(angles)), key=lambda row: abs(angles[row]))
    if table.headings[column].unit is None:
        from_xfoil = re.search("xfoil|xflr", table.preamble, re.IGNORECASE) or table.find({"cdp"}) is not None
        if not from_xfoil and abs(angles[widest]) <= _TURN:
            raise table.error(
                f"angles from {min(angles):g} to {max(angles):g} could be degrees or radians. "
                "Head their column 'alpha [deg]' or 'alpha [rad]'."
            )
        angles = [math.radians(angle) for angle in angles]
    if abs(angles[widest]) > _TURN:
        raise table.error(
            f"the angle {table.cells(column)[widest]} is more than a whole turn. Correct it or its unit.",
            widest,
        )
    return angles
