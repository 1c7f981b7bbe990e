"""Thrust histories: one row for each constant burn of one thruster."""

import csv
import io
import os
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from roadster.files import spreadsheet_text
from roadster.scenario.tables.cells import quoted
from roadster.scenario.tables.headings import Heading, key_of
from roadster.scenario.tables.table import Table, lines_of
from roadster.scenario.tables.text import read_bytes

Frame = Literal["body", "world"]

_NAMES = {
    "start": {"start", "starttime", "tstart", "t0", "from", "begin", "ton"},
    "end": {"end", "endtime", "tend", "t1", "to", "stop", "toff"},
    "mount": {"mount", "thruster", "nozzle", "jet"},
    "frame": {"frame", "axes"},
    **{f"F{axis}": {f"f{axis}", f"force{axis}", f"thrust{axis}", axis} for axis in "xyz"},
}
_FRAMES: dict[str, Frame] = {"body": "body", "world": "world", "inertial": "world"}
_HEADER = ("start [s]", "end [s]", "mount", "frame", "Fx [N]", "Fy [N]", "Fz [N]")


@dataclass(frozen=True)
class ThrustRow:
    """A force in newtons on the thruster `mount`, from `start` up to `end` in seconds."""

    start: float
    end: float
    mount: str
    frame: Frame
    force: tuple[float, float, float]
    line: int = 0  # in the file, for messages


def read_thrust_history(path: str | os.PathLike[str]) -> tuple[ThrustRow, ...]:
    """Read a thrust history from a file."""
    return parse_thrust_history(read_bytes(path), str(path))


def parse_thrust_history(data: bytes, source: str = "the upload") -> tuple[ThrustRow, ...]:
    """Read a thrust history from a file's contents. `source` is its name."""
    table = Table(lines_of(data, source), source, _is_known)
    start, end, mount, frame, *force = table.columns(_NAMES, ", ".join(_HEADER))
    starts, ends = table.vector([start, end], "s")
    forces = zip(*table.vector(force, "N"), strict=True)
    rows = []
    for row, (name, axes, (x, y, z)) in enumerate(zip(table.cells(mount), table.cells(frame), forces, strict=True)):
        if not 0 <= starts[row] < ends[row]:
            raise table.error(
                f"the burn runs from {starts[row]:g} s to {ends[row]:g} s. It must have 0 <= start < end.",
                row,
            )
        if not name:
            raise table.error("the mount is blank. Name the thruster.", row)
        if key_of(axes) not in _FRAMES:
            raise table.error(f"the frame is {quoted(axes) if axes else 'blank'}. Write body or world.", row)
        name = unicodedata.normalize("NFC", name[1:] if spreadsheet_text(name[1:]) == name else name)
        rows.append(ThrustRow(starts[row], ends[row], name, _FRAMES[key_of(axes)], (x, y, z), table.lines[row]))
    return tuple(rows)


def thrust_history_csv(rows: Iterable[ThrustRow]) -> str:
    """A history as CSV in seconds and newtons, which reads back exactly."""
    text = io.StringIO()
    plain = csv.writer(text, lineterminator="\n")
    quoting = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    plain.writerow(_HEADER)
    for row in rows:
        # Quotes keep a # or a semicolon in a name from being read as anything else.
        writer = plain if row.mount.isidentifier() else quoting
        cells = [float(row.start), float(row.end), spreadsheet_text(row.mount), row.frame, *map(float, row.force)]
        writer.writerow(cells)
    return text.getvalue()


def _is_known(heading: Heading) -> bool:
    return any(heading.key in names for names in _NAMES.values())
