"""The thrust history's table, with one row at a time open for editing."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from roadster.errors import InputError
from roadster.lab import controls, markup
from roadster.lab.bench import Bench, Panel
from roadster.lab.history import new_names, other_thrusts, rows_of, with_rows
from roadster.present.style import newtons
from roadster.scenario import Body, Scenario
from roadster.scenario.tables import ThrustRow, parse_thrust_history, thrust_history_csv
from roadster.scenario.writing import in_unit

ROWS_SHOWN = 16
KILO = 1e3
Rows = dict[str, ThrustRow]


class ThrustTable(Panel):
    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self._chosen = 0

    @property
    def _body(self) -> Body:
        return self.bench.scenario.bodies[self.bench.body]

    def opened(self) -> None:
        self._chosen = 0

    def _choose(self, index: int, _: object = None) -> None:
        """What was refused in another row would be out of sight."""
        faults = self.bench.workspace.faults
        for key in [key for key in faults if key.startswith("row:") and index != self._chosen]:
            del faults[key]
        self._chosen = index

    def _edit(self, make: Callable[[Rows, Body], Rows], source: str = "", **details: Any) -> None:
        name = self.bench.body

        def edited(scenario: Scenario) -> Scenario:
            try:
                if (body := scenario.bodies.get(name)) is None:
                    raise InputError(f"The scenario has no body {name} any more.")
                return with_rows(scenario, name, make(rows_of(body), body))
            except InputError as error:
                raise InputError(f"{source}: {error}" if source else str(error)) from None

        self.bench.edit(edited, **details)

    def _set(self, name: str, field: str, entry: str, axis: int = 0) -> None:
        value: Any = entry if field in ("mount", "frame") else controls.number(entry)

        def make(rows: Rows, body: Body) -> Rows:
            if name not in rows:
                raise InputError("This row has been removed.")
            force = tuple(
                value * KILO if at == axis else part for at, part in enumerate(rows[name].force) if field == "force"
            )
            changes: dict[str, Any] = {field: force or value}
            return rows | {name: replace(rows[name], **changes)}

        self._edit(make, entry=entry)

    def _add(self) -> None:
        """Copy the chosen row onto the next mount, since burns mostly come in sets."""
        chosen, end = self._chosen, min(0.5, self.bench.scenario.run.duration)

        def make(rows: Rows, body: Body) -> Rows:
            mounts = list(body.thrusters)
            row = ThrustRow(0.0, end, mounts[0], "body", (0.0, 0.0, 0.0))
            if rows:
                row = list(rows.values())[min(chosen, len(rows) - 1)]
                row = replace(row, mount=mounts[(mounts.index(row.mount) + 1) % len(mounts)])
            return rows | {next(new_names(body)): row}

        self._edit(make, then=lambda: self._choose(len(rows_of(self._body)) - 1))

    def _delete(self, name: str) -> None:
        self._edit(lambda rows, _: {key: row for key, row in rows.items() if key != name})

    def _import(self, files: dict[str, bytes]) -> None:
        for name, data in files.items():
            rows = parse_thrust_history(data, name)
            self._edit(lambda _, body, rows=rows: dict(zip(new_names(body), rows, strict=False)), name)  # type: ignore[misc]

    def _export(self) -> tuple[str, str]:
        return f"{self.bench.scenario.name}-thrust.csv", thrust_history_csv(list(rows_of(self._body).values()))

    def html(self) -> str:
        bench = self.bench
        if not self._body.thrusters:
            return markup.note(f"{bench.body} has no thrusters. The Text tab can add some.")
        rows = rows_of(self._body)
        self._chosen = max(0, min(self._chosen, len(rows) - 1))
        name = [*rows, ""][self._chosen]
        tools = markup.row(
            controls.button(bench, "rows:add", "Add", self._add),
            controls.button(bench, "rows:delete", "Delete", partial(self._delete, name), enabled=bool(rows)),
            controls.upload(bench, "rows:import", "Import CSV", ".csv,.tsv,.txt", self._import),
            controls.download(bench, "rows:export", "Export CSV", self._export),
        )
        faults = controls.fault(bench, "rows:add", "rows:delete", "rows:import", "rows:export")
        form = self._form(name, rows) if rows else ""
        return tools + faults + self._table(rows) + form + markup.note(self._explanation(len(rows)))

    def _table(self, rows: Rows) -> str:
        first = self._chosen // ROWS_SHOWN * ROWS_SHOWN
        cells, attributes = [], []
        for at, row in list(enumerate(rows.values()))[first : first + ROWS_SHOWN]:
            forces = (f"{part / KILO:.4g}" for part in row.force)
            cells.append((str(at + 1), f"{row.start:g}", f"{row.end:g}", row.mount, row.frame, *forces))
            limit = self._body.thrusters[row.mount].limit
            marks = (
                f"{'chosen' * (at == self._chosen)} {'failed' * (limit is not None and math.hypot(*row.force) > limit)}"
            )
            key = controls.key_of(self.bench, f"rows:{at}", partial(self._choose, at))
            attributes.append(f'class="{marks}" {key}')
        return markup.table("history", ("Row", "Start", "End", "Mount", "Frame", "Fx", "Fy", "Fz"), cells, attributes)

    def _form(self, name: str, rows: Rows) -> str:
        bench, row, key = self.bench, rows[name], f"row:{self.bench.body}:{name}"
        numbers = controls.options(str(number + 1) for number in range(len(rows)))
        parts = [controls.choice(bench, "rows:chosen", "Row", numbers, str(self._chosen + 1), self._pick)]
        for field, value in {"start": row.start, "end": row.end}.items():
            label, action = f"{field.title()} [s]", partial(self._set, name, field)
            parts.append(controls.slider(bench, f"{key}:{field}", label, controls.decimal(value), action))
        for field, known in {"mount": list(self._body.thrusters), "frame": ["body", "world"]}.items():
            listed, action = controls.options(known), partial(self._set, name, field)
            parts.append(controls.choice(bench, f"{key}:{field}", field.title(), listed, getattr(row, field), action))
        force = [in_unit(part, "kN") or controls.decimal(part / KILO) for part in row.force]
        parts.append(controls.vector(bench, key, "Force [kN]", force, partial(self._set_force, name)))
        return f"<div>{''.join(parts)}</div>"

    def _pick(self, number: str) -> None:
        self._choose(int(number) - 1)

    def _set_force(self, name: str, axis: int, entry: str) -> None:
        self._set(name, "force", entry, axis)

    def _explanation(self, count: int) -> str:
        limits = {part.limit for part in self._body.thrusters.values()}
        limit = limits.pop() if len(limits) == 1 else None
        text = f"{count:,} rows, in s and kN; files are in N. Rows add up at each mount, which then delivers at most "
        text += f"{newtons(limit)}. " if limit and math.isfinite(limit) else "its limit, if it has one. "
        text += "Body z points down, so lift is negative; world z points up."
        if others := other_thrusts(self._body):
            text += f" These commands also fire, and are not in the table: {', '.join(others[:12])}"
            text += "." if len(others) <= 12 else f" and {len(others) - 12} more."
        return text
