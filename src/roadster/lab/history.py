"""A body's thrust history as table rows: its thrust commands that are constant burns at stated times."""

from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

import numpy as np

from roadster.errors import InputError
from roadster.scenario import Body, Command, Scenario
from roadster.scenario.formulas import is_formula
from roadster.scenario.problems import shown, suggestion
from roadster.scenario.tables import ThrustRow
from roadster.scenario.writing import as_document, in_unit

MOST_ROWS = 2000


def _is_row(command: Command) -> bool:
    """Whether a row says all that the command does. A formula would lose its link to the sliders."""
    if command.thrust is None or command.edge or command.wave or command.curve or command.after:
        return False
    written = [part for value in as_document(command).values() for part in np.array(value, dtype=object).flat]
    start, end = command.window()
    return 0 <= start < end < np.inf and not any(map(is_formula, written))


def _rows(body: Body, name: str, command: Command) -> dict[str, ThrustRow]:
    """A command on several thrusters is a row for each."""
    mounts = body.targets(command) if _is_row(command) else ()
    return {
        name if len(mounts) == 1 else f"{name}-{mount}": ThrustRow(*command.window(), mount, command.frame, thrust)
        for mount in mounts
        if (thrust := command.thrust) is not None
    }


def rows_of(body: Body) -> dict[str, ThrustRow]:
    """By the names of their commands."""
    return {key: row for pair in body.all_commands().items() for key, row in _rows(body, *pair).items()}


def other_thrusts(body: Body) -> list[str]:
    """The names of the thrust commands that no row can express."""
    return [name for name, command in body.commands.items() if command.thrust is not None and not _is_row(command)]


def new_names(body: Body) -> Iterator[str]:
    taken = body.all_commands()
    return (name for number in count(1) if (name := f"row_{number}") not in taken)


def with_rows(scenario: Scenario, name: str, rows: Mapping[str, ThrustRow]) -> Scenario:
    """The scenario with these rows in place of the body's own. What is the same in both stays as it was written."""
    body = scenario.bodies[name]
    if len(rows) > MOST_ROWS:
        raise InputError(f"The history has {len(rows):,} rows, and the lab edits {MOST_ROWS:,}. Use `roadster run`.")
    fresh = {key: _command(row, number, body.thrusters) for number, (key, row) in enumerate(rows.items(), 1)}
    commands: dict[str, Any] = {}
    for key, command in body.all_commands().items():
        own = _rows(body, key, command)
        tables = {part: fresh.pop(part) for part in own if part in fresh}
        if all(rows.get(part) == row for part, row in own.items()):
            commands[key] = command
        else:
            commands |= {part: _as_written(table, command) for part, table in tables.items()}
    # Two steps, since a command that took an old one's name would be merged with it.
    cleared = scenario.changed({f"bodies.{name}.commands": False, f"bodies.{name}.thrust_history": False})
    return cleared.changed({f"bodies.{name}.commands": commands | fresh})


def _as_written(table: dict[str, Any], command: Command) -> dict[str, Any]:
    """A row's table, in which the numbers that a command had already keep their units."""
    written = as_document(command)
    times = {key: written[key] for key in ("start", "end") if key in written and getattr(command, key) == table[key]}
    components = zip(written["thrust"], command.thrust or (), table["thrust"], strict=True)
    return table | times | {"thrust": [text if _force(old) == new else new for text, old, new in components]}


def _force(newtons: float) -> float | str:
    return f"{kilo} kN" if abs(newtons) >= 1e3 and (kilo := in_unit(newtons, "kN")) else newtons


def _command(row: ThrustRow, number: int, thrusters: Mapping[str, Any]) -> dict[str, Any]:
    place = f"Line {row.line}" if row.line else f"Row {number}"
    alike = [row.mount] if row.mount in thrusters else [key for key in thrusters if key.lower() == row.mount.lower()]
    if len(alike) != 1:
        raise InputError(f"{place}: {shown(row.mount)} is not a thruster. {suggestion(row.mount, thrusters)}")
    if not 0 <= row.start < row.end:
        raise InputError(f"{place}: the burn runs from {row.start:g} s to {row.end:g} s. Keep 0 <= start < end.")
    return {"on": alike, "start": row.start, "end": row.end, "frame": row.frame, "thrust": [*map(_force, row.force)]}
