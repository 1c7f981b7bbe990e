"""Text from a user's file, whatever editor saved it."""

import os
import re
import stat
from pathlib import Path

from charset_normalizer import from_bytes

from roadster.errors import InputError

MEGABYTE = 2**20
SIZE_LIMIT = 16 * MEGABYTE

# With more to choose from, a short file that holds a micro or a degree sign is taken for another alphabet.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
# Signs and digits score as noise, far above the default of 0.2. UTF-16 read a byte at a time scores 4.
_NOISE = 3
_NOT_TEXT = {
    b"PK\x03\x04": "a workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"MATLAB 5.0 MAT": "a MAT-file",
    b"MATLAB 7.3 MAT": "a MAT-file",
    b"\x93NUMPY": "a NumPy array file",
    b"\x1f\x8b": "compressed",
    b"%PDF-": "a PDF document",
    b"{\\rtf": "rich text",
}
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f]")


def read_bytes(path: str | os.PathLike[str], limit: int = SIZE_LIMIT) -> bytes:
    """The contents of an ordinary file of at most `limit` bytes."""
    try:
        # Opening a pipe or a device could wait for ever.
        if not stat.S_ISREG((status := Path(path).stat()).st_mode):
            raise InputError(f"{path}: is a folder or a device. Name a file.")
        with Path(path).open("rb") as file:
            data = file.read(min(status.st_size, limit) + 1)  # Python reserves all that is asked for.
    except FileNotFoundError:
        raise InputError(f"{path}: no such file. Check the name and the folder.") from None
    except InputError:
        raise
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot be read ({reason}). Check the name and the permissions.") from error
    check_size(data, str(path), limit)
    return data


def check_size(data: bytes, source: str, limit: int) -> None:
    """Refuse more than `limit` bytes."""
    if len(data) > limit:
        size = f"{limit / MEGABYTE:g} MB" if limit >= MEGABYTE else f"{limit} bytes"
        raise InputError(f"{source}: is larger than the limit of {size}. Shorten it.")


def read_text(path: str | os.PathLike[str], limit: int = SIZE_LIMIT) -> str:
    """The text of a file of at most `limit` bytes, as `decode` gives it."""
    return decode(read_bytes(path, limit), str(path))


def decode(data: bytes, source: str = "the file") -> str:
    """Text with Unix line ends and no byte-order mark, from UTF-8, UTF-16, UTF-32 or Windows-1252."""
    for signature, kind in _NOT_TEXT.items():
        if data.startswith(signature):
            raise InputError(f"{source}: is {kind}, not plain text. Save it as plain text (for a table, CSV).")
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=_NOISE, preemptive_behaviour=False)
    # They come ranked by likeness to prose, which would put a short table's theta or minus sign in Windows-1252.
    match = min(matches, key=lambda found: found.encoding != "utf_8", default=None)
    if match is None:
        raise InputError(f"{source}: is not valid UTF-8, UTF-16 or Windows-1252 text. Save the file again as UTF-8.")
    # Old DOS programs end a file with Ctrl-Z.
    text = str(match).lstrip("\ufeff").rstrip("\x1a")
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if control := _CONTROL.search(text):
        line = text.count("\n", 0, control.start()) + 1
        raise InputError(f"{source}, line {line}: holds binary data ({control[0]!r}). Save it as plain text.")
    return text
