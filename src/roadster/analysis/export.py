"""Tables of findings as CSV and JSON."""

import csv
import io
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from roadster.files import spreadsheet_text, write_text


def write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    """Text stays text in a spreadsheet, and numbers keep every digit."""
    lines = io.StringIO()
    safe = ([spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(lines, lineterminator="\n").writerows(safe)
    write_text(path, lines.getvalue())


def _finite(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def write_json(path: Path, document: Mapping[str, Any]) -> None:
    """With its format's number, and null for what is not finite."""
    write_text(path, json.dumps(_finite({"format": 1, **document}), indent=2, ensure_ascii=False) + "\n")
