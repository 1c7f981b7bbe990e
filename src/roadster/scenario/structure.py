"""A scenario taken apart into its numbers and its structure, which is everything else, and put together again."""

from collections.abc import Hashable, Iterable, Iterator
from functools import cache
from itertools import compress
from operator import is_not
from typing import Any

from roadster.scenario.formulas import Law
from roadster.scenario.section import Frozen, Section, is_section

_PLAIN = frozenset({type(None), bool, int, str})


@cache
def _defaults(kind: type[Section]) -> tuple[Any, ...]:
    return tuple(field.default for field in kind.model_fields.values())


def _stated(section: Section) -> bytes:
    """Which of its values are not their very defaults. Most are, and need no visit."""
    return bytes(map(is_not, section.__dict__.values(), _defaults(type(section))))


def take_apart(*sections: Section) -> tuple[tuple[Hashable, ...], list[float]]:
    """Curves, polars and functions count as structure."""
    structure: list[Any] = []
    numbers: list[float] = []

    def visit(values: Iterable[Any]) -> None:
        for value in values:
            kind = type(value)
            if kind is float:
                numbers.append(value)
                structure.append(float)
            elif kind in _PLAIN:
                structure.append(value)
            elif kind is tuple:
                structure.append((len(value),))
                visit(value)
            elif kind is Frozen:
                structure.append((*value,))
                visit(value.values())
            elif kind is Law:
                structure.append((str(value), value.known))
                visit(value.numbers)
            elif is_section(value):
                stated = _stated(value)
                structure.append((kind, stated))
                visit(compress(value.__dict__.values(), stated))
            else:
                structure.append(value)

    visit(sections)
    return tuple(structure), numbers


def with_numbers(value: Any, numbers: Iterator[Any]) -> Any:
    """An unchecked copy with other numbers, in the order of `take_apart`. It does not know how they were written."""
    if type(value) is float:
        return next(numbers)
    if type(value) is Law:
        return value.holding(value.known, with_numbers(value.numbers, numbers))
    if type(value) is tuple:
        return tuple(with_numbers(item, numbers) for item in value)
    if type(value) is Frozen:
        return Frozen({name: with_numbers(item, numbers) for name, item in value.items()})
    if isinstance(value, Section):
        stated = compress(value.__dict__.items(), _stated(value))
        copy = value.model_construct(**value.__dict__ | {key: with_numbers(item, numbers) for key, item in stated})
        copy.__pydantic_private__ = {"_units": (value.__pydantic_private__ or {}).get("_units")}
        return copy
    return value
