"""The thrust history's table, with one row at a time open for editing."""

import math
from dataclasses import replace
from typing import Any

import viser

from roadster.errors import InputError
from roadster.lab import markup
from roadster.lab.bench import Bench, Panel
from roadster.lab.history import other_thrusts, rows_of, with_rows
from roadster.present.style import newtons
from roadster.scenario import Body
from roadster.scenario.tables import ThrustRow, parse_thrust_history, thrust_history_csv

ROWS_SHOWN = 16
KILO = 1e3


class HistoryEditor(Panel):
    def __init__(self, bench: Bench) -> None:
        self._bench, gui = bench, bench.gui
        self._rows: list[ThrustRow] = []
        self._chosen = 0
        self._about, self._table = gui.add_html(""), gui.add_html("")
        with gui.add_folder(None) as self._form:
            self._number = bench.on_edit(gui.add_dropdown("Row", ["1"]), lambda row: self._choose(int(row) - 1))
            self._start = self._field(gui.add_number("Start [s]", 0.0, step=0.001), "start")
            self._end = self._field(gui.add_number("End [s]", 1.0, step=0.001), "end")
            self._mount = self._field(gui.add_dropdown("Mount", [""]), "mount")
            self._frame = self._field(gui.add_dropdown("Frame", ["body", "world"]), "frame")
            self._force = self._field(gui.add_vector3("Force [kN]", (0.0, 0.0, 0.0), step=0.001), "force")
            bench.button("Delete row", self._delete, color="gray", icon=viser.Icon.TRASH)
        with gui.add_folder(None) as self._tools:
            bench.button("Add row", self._add, icon=viser.Icon.PLUS)
            bench.upload("Import CSV (N)", ".csv,.tsv,.txt", self._import)
            bench.download("Export CSV (N)", self._export)
        self._edits: dict[str, Any] = {}  # to the chosen row, which the last good run lacks

    @property
    def _body(self) -> Body:
        return self._bench.scenario.bodies[self._bench.body]

    def _field(self, control: Any, field: str) -> Any:
        def edit(value: Any) -> None:
            if self._rows:
                self._edits[field] = tuple(round(part * KILO, 9) for part in value) if field == "force" else value
                rows = list(self._rows)
                rows[self._chosen] = replace(rows[self._chosen], **self._edits)
                self._apply(rows, self)

        return self._bench.on_edit(control, edit)

    def _apply(self, rows: list[ThrustRow], origin: Panel | None = None) -> None:
        self._bench.change(with_rows(self._bench.scenario, self._bench.body, rows), origin)

    def _add(self) -> None:
        """Copy the chosen row onto the next mount, since burns mostly come in sets."""
        mounts = list(self._body.thrusters)
        row = ThrustRow(0.0, min(0.5, self._bench.scenario.run.duration), mounts[0], "body", (0.0, 0.0, 0.0))
        if self._rows:
            row = self._rows[self._chosen]
            row = replace(row, mount=mounts[(mounts.index(row.mount) + 1) % len(mounts)])
        self._apply([*self._rows, row])
        self._choose(len(self._rows) - 1)

    def _delete(self) -> None:
        self._apply([row for index, row in enumerate(self._rows) if index != self._chosen])

    def _import(self, data: bytes, name: str) -> None:
        rows = list(parse_thrust_history(data, name))
        try:
            self._apply(rows)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None

    def _export(self) -> tuple[str, str]:
        return f"{self._bench.scenario.name}-thrust.csv", thrust_history_csv(self._rows)

    def opened(self) -> None:
        self._chosen = 0

    def changed(self, origin: Panel | None) -> None:
        self._rows = rows_of(self._body)
        self._about.content = markup.note(self._explanation())
        self._form.visible, self._tools.visible = bool(self._rows), bool(self._body.thrusters)
        self._choose(self._chosen, fill=origin is not self)

    def _explanation(self) -> str:
        body = self._body
        if not body.thrusters:
            return f"{self._bench.body} has no thrusters."
        limits = {part.limit for part in body.thrusters.values()}
        limit = limits.pop() if len(limits) == 1 else None
        text = "Rows add up at each mount, which then delivers at most "
        text += f"{newtons(limit)}. " if limit and math.isfinite(limit) else "its limit, if it has one. "
        text += f"{len(self._rows):,} rows, in s and kN. Body z points down, so lift is negative; world z points up."
        if others := other_thrusts(body):
            text += f" These commands also fire, and are not in the table: {', '.join(others[:12])}"
            text += "." if len(others) <= 12 else f" and {len(others) - 12} more."
        return text

    def _choose(self, index: int, fill: bool = True) -> None:
        self._edits.clear()
        self._chosen = index = max(0, min(index, len(self._rows) - 1))
        first = max(0, min(index - ROWS_SHOWN // 2, len(self._rows) - ROWS_SHOWN))
        page = list(enumerate(self._rows))[first : first + ROWS_SHOWN]
        cells = []
        for at, row in page:
            forces = (f"{part / KILO:.4g}" for part in row.force)
            cells.append((str(at + 1), f"{row.start:g}", f"{row.end:g}", row.mount, row.frame, *forces))
        marks = [f"{'chosen' * (at == index)} {'failed' * self._too_strong(row)}" for at, row in page]
        heading = ("Row", "Start", "End", "Mount", "Frame", "Fx", "Fy", "Fz")
        self._table.content = markup.table("history", heading, cells, marks) if cells else ""
        if self._rows and fill:
            row = self._rows[index]
            self._number.options = [str(number + 1) for number in range(len(self._rows))]
            self._mount.options = list(self._body.thrusters)
            self._number.value, self._mount.value, self._frame.value = str(index + 1), row.mount, row.frame
            self._start.value, self._end.value = row.start, row.end
            self._force.value = tuple(part / KILO for part in row.force)

    def _too_strong(self, row: ThrustRow) -> bool:
        limit = self._body.thrusters[row.mount].limit
        return limit is not None and math.hypot(*row.force) > limit
