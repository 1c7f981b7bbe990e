"""Text from a user's file, whatever editor saved it."""

import codecs
import os
import re
import stat
from pathlib import Path

from roadster.errors import InputError

MEGABYTE = 2**20
SIZE_LIMIT = 16 * MEGABYTE

# UTF-32 comes first: its little-endian mark begins with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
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
    encoding = _marked_encoding(data)
    try:
        text = data.decode(encoding) if encoding else _unmarked_text(data)
    except UnicodeDecodeError as error:
        raise InputError(
            f"{source}: byte {error.start} is not valid {error.encoding} text. Save the file again as UTF-8."
        ) from None
    # Old DOS programs end a file with Ctrl-Z.
    text = text.lstrip("\ufeff").rstrip("\x1a").replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if control := _CONTROL.search(text):
        line = text.count("\n", 0, control.start()) + 1
        raise InputError(f"{source}, line {line}: holds binary data ({control[0]!r}). Save it as plain text.")
    return text


def _marked_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows as a zero beside nearly every Latin letter and digit.
    even, odd = data[0:2000:2], data[1:2000:2]
    if odd.count(0) > len(odd) / 2 > even.count(0):
        return "utf-16-le"
    if even.count(0) > len(even) / 2 > odd.count(0):
        return "utf-16-be"
    return None


def _unmarked_text(data: bytes) -> str:
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        return data.decode("cp1252")
