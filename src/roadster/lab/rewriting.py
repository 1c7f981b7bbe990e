"""A scenario's text, kept in step with changes made elsewhere, and the line that a message is about."""

import re
import tomllib
from collections.abc import Iterator, Mapping, MutableMapping
from typing import Any, NamedTuple

import tomlkit

from roadster.scenario import Scenario
from roadster.scenario.faults import follow
from roadster.scenario.parameters import as_table
from roadster.scenario.writing import as_document

_DOTTED = re.compile(r"(?<![\w./\\])[a-z_]+(?:\.[\w-]+)*")


class Difference(NamedTuple):
    """A value as two scenarios write it. None is for the one that lacks it."""

    path: tuple[str, ...]
    before: Any
    after: Any


def differences(before: Scenario, after: Scenario) -> list[Difference]:
    def document(scenario: Scenario) -> dict[str, Any]:
        table: dict[str, Any] = as_document(scenario)
        return table | {"parameters": {name: as_table(entry) for name, entry in table.get("parameters", {}).items()}}

    return [] if before is after else list(_differing(document(before), document(after), ()))


def _differing(before: Any, after: Any, path: tuple[str, ...]) -> Iterator[Difference]:
    if isinstance(before or after, dict) and all(isinstance(side, dict) for side in (before, after)):
        for key in before | after:
            yield from _differing(before.get(key), after.get(key), (*path, key))
    elif before != after and (before, after) not in ((None, {}), ({}, None)):
        yield Difference(path, before, after)


def rewritten(text: str, changes: list[Difference]) -> str:
    """The text with these changes, and with its comments and layout as they were."""
    document = tomlkit.parse(text)
    for path, _, value in changes:
        if path[0] == "parameters" and path[2:] == ("value",) and follow(document, path)[0] == 2:
            path = path if isinstance(follow(document, path[:2])[1], Mapping) else path[:2]  # the short form
        _put(document, path, value)
    return tomlkit.dumps(document)


def _put(document: MutableMapping[str, Any], path: tuple[str, ...], value: Any) -> None:
    depth = follow(document, path)[0]
    if depth == len(path) and value is None:
        del follow(document, path[:-1])[1][path[-1]]
        return
    # What the text does not state is inherited, and false removes that.
    depth, value = min(depth, len(path) - 1), False if value is None else value
    item = _inline(value)
    for at in range(len(path) - 1, depth, -1):
        item = _inline({path[at]: item}) if at > 1 else {path[at]: item}
    follow(document, path[:depth])[1][path[depth]] = item


def _inline(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update({key: _inline(inner) for key, inner in value.items()})
    return table


def line_of(message: str, text: str) -> int | None:
    """The line that a message is about: that which it gives, or that of the first key it names that the text has."""
    first = message.partition("\n")[0]
    if "is not valid TOML" in first:
        found = re.search(r"at line (\d+)", first)
        return int(found[1]) if found else text.rstrip().count("\n") + 1
    subject, _, rest = first.partition(": ")[2].partition(" ")
    paths = [*_DOTTED.findall(subject)[:1], *(name for name in _DOTTED.findall(rest) if "." in name)]
    statements, nearest = list(_statements(text)), None
    for path in (tuple(name.split(".")) for name in paths):
        depth, line = max(((follow(table, path)[0], -line) for line, table in statements), default=(0, 0))
        if depth == len(path):
            return -line
        nearest = nearest or (-line if depth else None)
    return nearest


def _statements(text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """The first line of each heading and each key, and the document that it would make alone."""
    heading, lines = "", list[str]()
    for number, line in enumerate(text.split("\n"), 1):
        lines.append(line)
        # Only a line that closes something can end a value of several lines. Trying each would take very long.
        if len(lines) > 1 and not re.search(r"""(\]|"{3}|'{3})[\s}]*(#.*)?$""", line):
            continue
        is_heading = len(lines) == 1 and line.lstrip().startswith("[")
        try:
            table = tomllib.loads("\n".join(lines if is_heading else [heading, *lines]))
        except (ValueError, RecursionError):
            continue
        yield number + 1 - len(lines), table
        heading, lines = line if is_heading else heading, []
