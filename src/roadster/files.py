"""Writing output files so that a reader never sees half of one."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from roadster.errors import InputError


@contextmanager
def atomically(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a draft path with the same suffix, which replaces `path` once the block succeeds."""
    target = Path(path)
    draft = target.with_name(f".{secrets.token_hex(6)}{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{target}: cannot be written ({error.strerror or error}). Choose another place.") from error


def write_text(path: str | os.PathLike[str], text: str) -> None:
    """Write UTF-8 text with Unix line ends, atomically."""
    with atomically(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")


def spreadsheet_text(text: str) -> str:
    """Mark a CSV cell that a spreadsheet would otherwise run as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")) else text
