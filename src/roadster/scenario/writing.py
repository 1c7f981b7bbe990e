"""A scenario as one TOML file that needs no other."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import tomli_w

from roadster.scenario.body import Body
from roadster.scenario.meshes.fields import Packed, written
from roadster.scenario.meshes.triangles import Arrays
from roadster.scenario.parameters import Parameter
from roadster.scenario.quantities import Remembered
from roadster.scenario.section import Section, source
from roadster.scenario.tables import Curve, Polar, Sounding
from roadster.scenario.units import read_unit

_LINE_LENGTH = 120


def as_document(value: Any) -> Any:
    """Plain dictionaries, lists, numbers and texts, with units and formulas as they were written."""
    if isinstance(value, Section):
        table = source(value)
        if isinstance(value, Parameter) and len(table) == 1:
            return as_document(table["value"])
        if isinstance(value, Body):
            table.pop("forces", None)
            if table.pop("thrust_history", None):
                table["commands"] = value.all_commands()
        return as_document(table)
    if isinstance(value, Mapping):
        return {key: as_document(item) for key, item in value.items()}
    if isinstance(value, Arrays):
        return as_document(written(value))
    if isinstance(value, Curve):
        return as_document(tuple(zip(value.times, value.values, strict=True)))
    if isinstance(value, Polar):
        return as_document(tuple(zip(*filter(None, (value.angles, value.lift, value.drag)), strict=True)))
    if isinstance(value, Sounding):
        return {name: list(column) for name, column in vars(value).items() if column and name != "source"}
    if isinstance(value, tuple):
        return [as_document(item) for item in value]
    if isinstance(value, Remembered) and (number := in_unit(value, value.unit)):
        return f"{number} {value.unit}"
    return float(value) if isinstance(value, float) else str(value) if isinstance(value, str) else value


def in_unit(value: float, unit: str) -> str | None:
    """The shortest decimal that, in this unit, reads back as exactly this SI value. A few values have none."""
    scale = read_unit(unit).scale
    rounded = (float(f"{value / scale:.{figures}g}") for figures in (12, 15, 16, 17))
    return next((repr(number + 0.0).removesuffix(".0") for number in rounded if number * scale == value), None)


def as_toml(table: Mapping[str, Any], heading: str = "") -> str:
    """Lay a document out as people write scenarios: a line for each vector, part or command.

    tomli-w spells the keys and values. Its own layout gives every entry of a vector a line.
    """
    lines: list[str] = []
    below: list[str] = []
    for key, value in table.items():
        # Once one table has a heading the rest need one too, or the file would change their order.
        if isinstance(value, dict) and (below or not heading or _needs_heading(value)):
            below.append(as_toml(value, f"{heading}.{_key(key)}".removeprefix(".")))
            continue
        line = f"{_key(key)} = {inline(value)}"
        if len(line) > _LINE_LENGTH and isinstance(value, list):
            line = f"{_key(key)} = [\n" + "".join(f"    {inline(item)},\n" for item in value) + "]"
        lines.append(line + "\n")
    title = f"\n[{heading}]\n" if heading and (lines or not below) else ""
    return title + "".join(lines + below)


def _needs_heading(table: Mapping[str, Any]) -> bool:
    """Whether a table holds tables or rows, or is a body or a joint, and so reads badly on one line."""
    items = [item[0] if isinstance(item, list) and item else item for item in table.values()]
    return "mass" in table or "kind" in table or any(isinstance(item, dict | list) for item in items)


@lru_cache(maxsize=256)
def _key(key: str) -> str:
    return tomli_w.dumps({key: 0}).removesuffix(" = 0\n")


def inline(value: Any) -> str:
    if isinstance(value, float):
        return repr(value)
    if isinstance(value, Packed):
        return f"'{value}'"  # In single quotes, megabytes are read back at once.
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_key(key)} = {inline(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(inline, value)) + "]"
    return tomli_w.dumps({"v": value}).removeprefix("v = ").removesuffix("\n")
