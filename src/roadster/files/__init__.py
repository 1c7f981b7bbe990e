"""Writing files so that no one's work is lost and no reader sees half of one."""

import json
import math
from collections.abc import Mapping
from typing import Any

from roadster.files.drafts import atomically, explained, lock, write_text
from roadster.files.outputs import Outputs, checksum, replacing, require_room

__all__ = [
    "Outputs",
    "atomically",
    "checksum",
    "explained",
    "finite",
    "json_text",
    "lock",
    "replacing",
    "require_room",
    "spreadsheet_text",
    "write_text",
]


def finite(value: Any) -> Any:
    """The same data with None for each number that JSON cannot hold."""
    if isinstance(value, Mapping):
        return {key: finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def json_text(document: Mapping[str, Any]) -> str:
    return json.dumps(finite(document), indent=2, ensure_ascii=False) + "\n"


def spreadsheet_text(text: str) -> str:
    """Mark a CSV cell that a spreadsheet would otherwise run as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")) else text
