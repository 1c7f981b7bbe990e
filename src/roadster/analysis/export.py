"""Tables of findings as CSV and JSON."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from roadster.files import json_text, spreadsheet_text, write_text


def write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    """Text stays text in a spreadsheet, and numbers keep every digit."""
    lines = io.StringIO()
    safe = ([spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(lines, lineterminator="\n").writerows(safe)
    write_text(path, lines.getvalue())


def write_json(path: Path, document: Mapping[str, Any]) -> None:
    """With its format's number, and null for what is not finite."""
    write_text(path, json_text({"format": 1, **document}))
