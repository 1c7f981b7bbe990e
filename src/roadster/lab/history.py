"""A body's thrust history as table rows: its thrust commands that are constant burns at stated times."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np

from roadster.errors import InputError
from roadster.scenario import Body, Command, Scenario
from roadster.scenario.formulas import is_formula
from roadster.scenario.problems import shown, suggestion
from roadster.scenario.tables import ThrustRow
from roadster.scenario.writing import as_document

MOST_ROWS = 2000


def _is_row(command: Command) -> bool:
    """Whether a row says all that the command does. A formula would lose its link to the sliders."""
    if command.thrust is None or command.edge or command.wave or command.curve or command.after:
        return False
    written = [part for value in as_document(command).values() for part in np.array(value, dtype=object).flat]
    start, end = command.window()
    return 0 <= start < end < np.inf and not any(map(is_formula, written))


def rows_of(body: Body) -> list[ThrustRow]:
    return [
        ThrustRow(*command.window(), mount, command.frame, command.thrust)
        for command in body.all_commands().values()
        if command.thrust is not None and _is_row(command)
        for mount in body.targets(command)
    ]


def other_thrusts(body: Body) -> list[str]:
    """The names of the thrust commands that no row can express."""
    return [name for name, command in body.commands.items() if command.thrust is not None and not _is_row(command)]


def with_rows(scenario: Scenario, name: str, rows: Sequence[ThrustRow]) -> Scenario:
    """The scenario with these rows in place of the body's own."""
    body = scenario.bodies[name]
    if len(rows) > MOST_ROWS:
        raise InputError(f"The history has {len(rows):,} rows, and the lab edits {MOST_ROWS:,}. Use `roadster run`.")
    kept: dict[str, Any] = {key: command for key, command in body.commands.items() if not _is_row(command)}
    free_names = (key for number in count(1) if (key := f"row_{number}") not in kept)
    kept |= zip(free_names, _commands(rows, body.thrusters), strict=False)
    # Two steps, since a command that took an old one's name would be merged with it.
    cleared = scenario.changed({f"bodies.{name}.commands": False, f"bodies.{name}.thrust_history": False})
    return cleared.changed({f"bodies.{name}.commands": kept})


def _commands(rows: Sequence[ThrustRow], thrusters: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    for number, row in enumerate(rows, 1):
        place = f"Line {row.line}" if row.line else f"Row {number}"
        alike = (
            [row.mount] if row.mount in thrusters else [key for key in thrusters if key.lower() == row.mount.lower()]
        )
        if len(alike) != 1:
            raise InputError(f"{place}: {shown(row.mount)} is not a thruster. {suggestion(row.mount, thrusters)}")
        if not 0 <= row.start < row.end:
            raise InputError(f"{place}: the burn runs from {row.start:g} s to {row.end:g} s. Keep 0 <= start < end.")
        yield {"on": alike, "start": row.start, "end": row.end, "frame": row.frame, "thrust": list(row.force)}
