"""Wording a fault in a scenario's tables: where it is, what was written there, and how to mend it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from roadster.errors import InputError
from roadster.scenario.formulas import is_formula, parse
from roadster.scenario.problems import KeyPath, Problem, dotted, shown
from roadster.scenario.section import Section, source

_REPORTED_FAULTS = 5

_WHEN_MISSING = {
    "duration": 'Add one, as in duration = "5 s".',
    "at": "Add the point in the body's frame, as in at = [0, 0, 0.5].",
    "size": "Add it, as in size = [4, 2, 1], or for a terrain size = [40, 20].",
}


def follow(data: Any, path: KeyPath) -> tuple[int, Any]:
    """How many keys of the path lead on through the data, and the value that they reach."""
    for depth, key in enumerate(path):
        if isinstance(data, Section):
            data = source(data)
        in_list = isinstance(data, list | tuple) and isinstance(key, int) and key < len(data)
        if not in_list and not (isinstance(data, Mapping) and key in data):
            return depth, data
        data = data[key]
    return len(path), data


def describe(data: Any, path: KeyPath, message: str, origin: str) -> str:
    """One fault as a line: `file: dotted.path = value: what is wrong. The remedy.`"""
    depth, value = follow(data, path)
    if path[depth:] == ("value",) and not isinstance(value, Mapping):
        path = path[:depth]  # a parameter in its short form
    place = dotted(path)
    if depth == len(path) and not isinstance(value, Mapping | Section):
        place += f" = {shown(value)}"
    return f"{origin}: {place} {message}" if place else f"{origin}: {message}"


def input_error(error: ValidationError, data: Any, origin: Callable[[KeyPath], str]) -> InputError:
    """Pydantic's findings in our words. `origin` names the file or class that set a path."""
    details = error.errors(include_url=False)
    faults = [_fault(detail) for detail in details[:_REPORTED_FAULTS]]
    lines = [describe(data, path, message, origin(path)) + _inputs(data, path, origin) for path, message in faults]
    if len(details) > _REPORTED_FAULTS:
        lines.append("... and there are more.")
    return InputError("\n".join(lines))


def _inputs(data: Any, path: KeyPath, origin: Callable[[KeyPath], str]) -> str:
    """The parameters that a faulty formula uses, since the slip is often there and in another file."""
    written = follow(data, path)[1]
    try:
        used = sorted(parse(written).names) if is_formula(written) else []
    except Problem:
        return ""
    notes = []
    for name in used[:_REPORTED_FAULTS]:
        place: KeyPath = ("drawn", name) if follow(data, ("drawn", name))[0] == 2 else ("parameters", name)
        depth, value = follow(data, (*place, "value"))
        if depth >= 2:
            elsewhere = f" in {origin(place)}" if origin(place) != origin(path) else ""
            notes.append(f"{dotted(place)} = {shown(value)}{elsewhere}")
    return f" It uses {', '.join(notes)}." if notes else ""


def _fault(detail: ErrorDetails) -> tuple[KeyPath, str]:
    path, context = _without_shape(detail["loc"]), detail.get("ctx", {})
    if isinstance(context.get("error"), Problem):
        return (*path, *context["error"].path), str(context["error"])
    match detail["type"]:
        case "missing":
            return path, f"is missing. {_WHEN_MISSING.get(str(path[-1]), 'It has no default: add it.')}"
        case "union_tag_not_found" | "union_tag_invalid":
            return (*path, "shape"), "must name a shape. Choose from: plane, box, cavity, arc, mesh, terrain."
        case "literal_error":
            return path, "is not a known choice. Use " + context["expected"].replace("'", '"') + "."
        case "bool_type":
            return path, "is not a switch. Write true or false, without quotes."
        case "string_type":
            return path, "is not text. Put it in quotes."
        case "tuple_type":
            return path, "is not a list. Put it in square brackets."
        case "model_attributes_type":
            return path, "is not a table. Write { key = value }."
    return path, f"cannot be used. {detail['msg']}."


def _without_shape(location: Sequence[str | int]) -> KeyPath:
    """Pydantic puts a surface's shape in the path, after its name."""
    start = 2 if location and location[0] == "bodies" else 0
    if len(location) > start + 2 and location[start] == "surfaces":
        return (*location[: start + 2], *location[start + 3 :])
    return tuple(location)
