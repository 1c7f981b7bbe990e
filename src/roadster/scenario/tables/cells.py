"""Numbers as people write them: either decimal mark, grouped thousands, typographic minus, Fortran exponents."""

import math
import re
from collections.abc import Iterable

_SPELLING = str.maketrans("\u2212\u2013\u00a0\u202f\u2009\u2019'DdE", "--     eee")
# The full-width signs and digits of East Asian keyboards.
_SPELLING.update({code: code - 0xFEE0 for code in range(0xFF0B, 0xFF1A)})
_EXPONENT = r"(?:e[+-]?[0-9]+)?"
_GRAMMAR = {
    mark: re.compile(
        rf"[+-]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[ {group}][0-9]{{3}})+)(?:[{mark}][0-9]*)?|[{mark}][0-9]+){_EXPONENT}"
    )
    for mark, group in ((".", ","), (",", "."))
}
# No real number is this long, and the bound keeps every match cheap.
_LONGEST = 400
_MISSING = re.compile(r"|[+-]?(?:nan|inf|infinity)|n/?a|null|none|-+|#.*[!?]|#n/a", re.IGNORECASE)


def readings(cell: str) -> dict[str, float]:
    """The value of a cell under each decimal mark that makes it a number: none, one or both."""
    if len(cell) > _LONGEST:
        return {}
    cell = cell.translate(_SPELLING).strip()
    return {
        mark: float(cell.replace(" ", "").replace(group, "").replace(mark, "."))
        for mark, group in ((".", ","), (",", "."))
        if _GRAMMAR[mark].fullmatch(cell) and not (mark == "," and cell.endswith(","))
    }


def is_number(cell: str) -> bool:
    """Whether a cell is a number under either decimal mark."""
    return bool(readings(cell))


def is_missing(cell: str) -> bool:
    """Whether a cell is blank, or one of the words that programs write in place of a number."""
    return _MISSING.fullmatch(cell) is not None


def marks_shown(cells: Iterable[str]) -> set[str]:
    """The decimal marks proved by cells that can be read in only one way, such as 0,5 or 1,234.5."""
    marks: set[str] = set()
    for cell in cells:
        # Once a mark is proved, only a cell that holds the other can add anything.
        if ("," in cell and "," not in marks) or ("." in cell and "." not in marks):
            found = readings(cell)
            if len(found) == 1:
                marks.update(mark for mark in found if mark in cell or cell.count("," if mark == "." else ".") > 1)
    return marks


def plain_numbers(cells: list[str], mark: str) -> list[float] | None:
    """The fast path: a column of finite, ungrouped numbers. None where it needs a closer look."""
    joined = "".join(cells)
    if not joined.isascii() or "_" in joined or (mark == "," and "." in joined):
        return None
    try:
        values = list(map(float, cells if mark == "." else (cell.replace(",", ".") for cell in cells)))
    except ValueError:
        return None
    return values if all(map(math.isfinite, values)) else None


def quoted(text: str) -> str:
    """A user's text, short and printable, for a message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")
