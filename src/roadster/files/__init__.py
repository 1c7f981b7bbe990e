"""Writing files so that no one's work is lost and no reader sees half of one."""

from roadster.files.drafts import atomically, explained, lock, write_text
from roadster.files.outputs import Outputs, checksum, replacing, require_room

__all__ = [
    "Outputs",
    "atomically",
    "checksum",
    "explained",
    "lock",
    "replacing",
    "require_room",
    "spreadsheet_text",
    "write_text",
]


def spreadsheet_text(text: str) -> str:
    """Mark a CSV cell that a spreadsheet would otherwise run as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")) else text
