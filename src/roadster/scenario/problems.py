"""Faults in a scenario, and the messages that report them: file, dotted path, value, remedy."""

import difflib
import json
import reprlib
from collections.abc import Iterable, Sequence
from typing import Any

KeyPath = tuple[str | int, ...]

_LISTED_NAMES = 25
_SHOWN_LENGTH = 90


class Problem(ValueError):
    """What is wrong and how to mend it, at a path below the table or field that found it."""

    def __init__(self, message: str, *path: str | int) -> None:
        super().__init__(message)
        self.path: KeyPath = path


def suggestion(name: object, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists them."""
    names = list(known)
    by_lower_case = {candidate.lower(): candidate for candidate in names}
    nearest = difflib.get_close_matches(str(name)[:_SHOWN_LENGTH].lower(), by_lower_case, n=1)
    if nearest:
        return f"Did you mean {by_lower_case[nearest[0]]}?"
    if not names:
        return "There are none: define it first."
    more = ", ..." if len(names) > _LISTED_NAMES else ""
    return f"Choose from: {', '.join(names[:_LISTED_NAMES])}{more}."


def listed(names: Sequence[str]) -> str:
    """Names as "a, b and c", cut short if there are many."""
    if len(names) > _LISTED_NAMES:
        names = [*names[:_LISTED_NAMES], f"{len(names) - _LISTED_NAMES:,} more"]
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def backslash_hint(name: object) -> str:
    """A sentence for a path in which TOML or Python took a backslash for an escape, or nothing."""
    escaped = any(character in str(name) for character in "\a\b\f\n\r\t\v")
    return " Between double quotes, \\t is a tab and \\n a new line: write paths with / in place of \\." * escaped


def shown(value: Any) -> str:
    """A value as TOML spells it, cut short and free of control characters."""
    if isinstance(value, str):
        text = json.dumps(value[: _SHOWN_LENGTH + 1], ensure_ascii=not value.isprintable())
    elif isinstance(value, bool):
        text = str(value).lower()
    elif isinstance(value, float):
        text = repr(float(value))
    elif isinstance(value, int) and value.bit_length() > 1024:
        text = "a huge number"
    elif isinstance(value, list | tuple):
        text = "[" + ", ".join(_shown_item(item) for item in value[:10]) + (", ...]" if len(value) > 10 else "]")
    else:
        text = reprlib.repr(value)
    return text if len(text) <= _SHOWN_LENGTH else text[:_SHOWN_LENGTH] + "..."


def _shown_item(item: Any) -> str:
    if isinstance(item, list | tuple) and any(isinstance(inner, list | tuple) for inner in item):
        return "[...]"
    return shown(item)


def dotted(path: Sequence[str | int]) -> str:
    """A path such as `bodies.car.position[2]`."""
    text = ""
    for key in path:
        if isinstance(key, int):
            text += f"[{key}]"
        else:
            plain = len(key) <= _SHOWN_LENGTH and key.replace("_", "a").replace("-", "a").isalnum()
            text += "." + (key if plain else shown(key))
    return text.removeprefix(".")
