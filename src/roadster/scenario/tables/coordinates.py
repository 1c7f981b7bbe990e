"""Histories of hinges' angles and sliders' travels, from other solvers or from encoders."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from roadster.scenario.tables.headings import TIME_NAMES, key_of
from roadster.scenario.tables.table import Table, lines_of
from roadster.scenario.tables.text import read_bytes
from roadster.scenario.tables.trajectory import SIZE_LIMIT, Array, time_column

# The words that may stand before or after a joint's name, by its unit.
_POSITIONS = {"rad": ("position", "pos", "q", "angle", "theta"), "m": ("position", "pos", "q", "travel", "s")}
_VELOCITIES = {
    "rad": ("velocity", "vel", "rate", "speed", "dot", "qdot", "omega", "thetadot"),
    "m": ("velocity", "vel", "rate", "speed", "dot", "qdot", "v", "sdot"),
}


@dataclass(frozen=True, eq=False)
class Coordinates:
    """By the name of each joint that the file holds."""

    t: Array  # (N,) s; never falls, may repeat
    positions: Mapping[str, Array]
    velocities: Mapping[str, Array]  # NaN in their gaps
    bare_angles: tuple[str, ...]  # the hinges whose headings state no unit
    lines: tuple[int, ...]
    source: str


def read_coordinates(path: str | os.PathLike[str], units: Mapping[str, str]) -> Coordinates | None:
    """`units` gives "rad" or "m" for each joint to look for. None if the file has the position of none of them."""
    if not units:
        return None

    def spellings(name: str, words: tuple[str, ...]) -> set[str]:
        # A file that follows a lone joint need not name it.
        keys = {key for word in words for key in (key_of(name) + word, word + key_of(name))}
        return keys | (set(words[3:]) if len(units) == 1 and units[name] == "rad" else set())

    placed = {name: spellings(name, _POSITIONS[unit]) | {key_of(name)} for name, unit in units.items()}
    moving = {name: spellings(name, _VELOCITIES[unit]) for name, unit in units.items()}
    known = TIME_NAMES.union(*placed.values(), *moving.values())
    source = str(path)
    lines = lines_of(read_bytes(path, SIZE_LIMIT), source, SIZE_LIMIT)
    table = Table(lines, source, lambda head: head.key in known, math.inf)
    # Beside x and z, an unnamed angle is a body's pitch.
    of_body = any(heading.key in ("x", "y", "z") for heading in table.headings)

    def find(name: str, keys: set[str]) -> int | None:
        return table.find(
            {key for key in keys if key_of(name) in key and key not in _POSITIONS["rad"]} if of_body else keys
        )

    columns = {name: column for name, keys in placed.items() if (column := find(name, keys)) is not None}
    if not columns:
        return None
    rates = {name: column for name in columns if (column := find(name, moving[name])) is not None}
    table.require_rows(2)
    return Coordinates(
        t=np.array(table.times(time_column(table))),
        positions={name: np.array(table.numbers(column, units[name])) for name, column in columns.items()},
        velocities={name: np.array(table.numbers(at, f"{units[name]}/s", gaps=True)) for name, at in rates.items()},
        bare_angles=tuple(n for n, at in columns.items() if units[n] == "rad" and table.headings[at].unit is None),
        lines=tuple(table.lines),
        source=source,
    )
