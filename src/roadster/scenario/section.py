"""The base of every table of a scenario: immutable, checked, and mindful of how its numbers were written."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from dataclasses import replace
from functools import cache
from typing import Annotated, Any, ClassVar, NamedTuple, NoReturn, Self, TypeVar

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PrivateAttr,
    ValidationError,
    model_validator,
)

from roadster.scenario import limits
from roadster.scenario.formulas import Value, is_formula, parse
from roadster.scenario.problems import Problem, suggestion
from roadster.scenario.quantities import SCOPE, Quantity, Remembered, leaves
from roadster.scenario.tables import Curve, Polar

Entry = TypeVar("Entry")
# Enough to hold the reported faults, each of which also spoils the few tables above it.
_MOST_FAULTY_TABLES = 50
# Checking stops once many tables have failed, so that a slip repeated on every line is refused quickly.
FAULTY_TABLES: ContextVar[list[type]] = ContextVar("faulty tables")


class Frozen(dict[str, Entry]):
    """A read-only table of named entries, in the order of the file."""

    def _refuse(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise TypeError("A scenario cannot be changed in place. Use scenario.changed() or scenario.with_parameters().")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(self.items()))

    def __reduce__(self) -> tuple[Any, ...]:
        return Frozen, (dict(self),)


def require_names(table: Any, most: int) -> Any:
    """Check a table's size and keys. Names become CSV headers and file names, so they are kept plain."""
    if not isinstance(table, Mapping):
        raise Problem("is not a table of named entries. Write NAME = { ... } for each.")
    if len(table) > most:
        raise Problem(f"has {len(table):,} entries. Keep to {most:,}.")
    for name in table:
        if not isinstance(name, str) or len(name) > limits.NAME_LENGTH or not re.fullmatch(r"\w[\w-]*", name):
            remedy = f"Use up to {limits.NAME_LENGTH} letters, digits, _ and -, and do not start with -."
            raise Problem(f"is not a usable name. {remedy}", str(name))
    return table


def names(most: int) -> BeforeValidator:
    return BeforeValidator(lambda table: require_names(table, most))


FROZEN = AfterValidator(lambda table: Frozen(table))
Named = Annotated[Mapping[str, Entry], names(limits.PARTS), FROZEN]


class Rule(NamedTuple):
    """A condition on a table's numbers. `broken` is a bool, or an array of them for many runs."""

    key: str
    broken: Value
    message: str


class Writing(NamedTuple):
    """What is kept of a table's source, beside its SI values."""

    texts: dict[str, Any]  # numeric fields that hold a unit or a formula, as written
    parameters: frozenset[str]  # those that formulas use, here or in any table below


class Section(BaseModel):
    """A table of a scenario. Fields take numbers in SI, numbers with units, and formulas."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    # Sets of groups of keys. A table takes keys from one group of each set, and `extends` drops the others.
    alternatives: ClassVar[tuple[tuple[tuple[str, ...], ...], ...]] = ()
    _writing: Writing = PrivateAttr()

    def __init__(self, /, **fields: Any) -> None:
        try:
            super().__init__(**fields)
        except ValidationError as error:
            from roadster.scenario.faults import input_error  # It needs this class.

            raise input_error(error, fields, lambda path: type(self).__name__) from None

    # Without this mark pydantic would call __init__ for nested tables too, and their faults would lose their paths.
    __init__.__pydantic_base_init__ = True  # type: ignore[attr-defined]

    @model_validator(mode="wrap")
    @classmethod
    def _validate(cls, data: Any, handler: Callable[[Any], Self]) -> Self:
        if isinstance(data, cls):
            if not writing(data).parameters:
                return data
            data = source(data)
        faulty = FAULTY_TABLES.get([])
        if len(faulty) > _MOST_FAULTY_TABLES:
            raise Problem("was not checked.")
        try:
            return cls._build(cls._as_table(data), handler)
        except ValueError:
            faulty.append(cls)
            raise

    @classmethod
    def alternatives_in(cls, table: Mapping[str, Any]) -> tuple[tuple[tuple[str, ...], ...], ...]:
        """The `alternatives` that hold for a table as it is written."""
        return cls.alternatives

    @classmethod
    def _as_table(cls, data: Any) -> dict[str, Any]:
        if not isinstance(data, Mapping):
            raise Problem(f"is not a table. Write {{ key = value }} with keys from: {', '.join(keys_of(cls))}.")
        known = keys_of(cls)
        for key in data:
            if key not in known:
                raise Problem(f"is not a known key. {suggestion(key, known)}", str(key))
        table = {key: value for key, value in data.items() if value is not None}
        for groups in cls.alternatives_in(table):
            given = [next(key for key in group if key in table) for group in groups if table.keys() & group]
            if len(given) > 1:
                raise Problem(f"cannot be given together with {given[0]}. Keep one of them.", given[1])
        return table

    @classmethod
    def _build(cls, table: dict[str, Any], handler: Callable[[Any], Self]) -> Self:
        section = handler(table)
        section.__pydantic_private__ = {"_writing": _record_writing(section, table)}
        return section._checked()

    def _checked(self) -> Self:
        self._check()
        for rule in self._rules():
            if rule.broken:
                raise Problem(rule.message, *filter(None, rule.key.split(".")))
        return self

    def _revised(self, moved: frozenset[str], **update: Any) -> Self:
        """A checked copy for new values of some parameters, in which only what they reach is read again."""
        texts, quantities, given = writing(self).texts, keys_of(type(self)), self.model_fields_set
        for key in given - update.keys():
            if (quantity := quantities[key]) is None:
                update[key] = revised(self.__dict__[key], moved)
            elif key in texts and _uses(texts[key], moved):
                update[key] = quantity.validate(texts[key])
        return self.model_copy(update=update)._checked()

    def _check(self) -> None:
        """Raise a Problem for a fault of structure, which no value of a parameter could mend."""

    def _rules(self) -> Iterator[Rule]:
        """The conditions on numbers. They work on arrays too, and NaN (a formula not yet known) breaks none."""
        return iter(())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Section) and type(other) is type(self) and _identity(self) == _identity(other)

    def __hash__(self) -> int:
        return hash(_values(self))


def _values(section: Section) -> tuple[Any, ...]:
    """A table's values, with named entries in their order, and curves and polars without the names of their files."""
    values = (tuple(value.items()) if isinstance(value, Frozen) else value for value in section.__dict__.values())
    return tuple(replace(value, source="") if isinstance(value, Curve | Polar) else value for value in values)


def _identity(section: Section) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """What makes two tables behave alike: their values and their formulas."""
    texts = writing(section).texts
    return _values(section), {
        key: text for key, text in texts.items() if any(is_formula(leaf) for _, leaf in leaves(text))
    }


@cache
def keys_of(kind: type[Section]) -> dict[str, Quantity | None]:
    """A table's keys, each with its Quantity where it holds numbers."""
    return {
        key: next((note for note in field.metadata if isinstance(note, Quantity)), None)
        for key, field in kind.model_fields.items()
    }


def writing(section: Section) -> Writing:
    assert section.__pydantic_private__ is not None
    record: Writing = section.__pydantic_private__["_writing"]
    return record


def source(section: Section) -> dict[str, Any]:
    """The keys that were given, with numbers as they were written. Tables below stay objects."""
    texts, given = writing(section).texts, section.model_fields_set
    table = {key: texts.get(key, value) for key, value in section.__dict__.items() if key in given}
    return {"shape": section.__dict__["shape"], **table} if "shape" in section.__dict__ else table


def is_section(value: Any) -> bool:
    """Several times quicker than `isinstance`, which asks pydantic."""
    return Section in type(value).__mro__


def sections_in(value: Any) -> Iterator[Section]:
    """The tables that one field holds."""
    if isinstance(value, Frozen | tuple):
        items = value.values() if isinstance(value, Frozen) else value
        yield from (item for item in items if isinstance(item, Section))
    elif isinstance(value, Section):
        yield value


def revised(value: Any, moved: frozenset[str]) -> Any:
    """What one field holds, for new values of some parameters."""
    if type(value) is Frozen:
        return Frozen({name: revised(item, moved) for name, item in value.items()})
    if type(value) is tuple:
        return tuple(revised(item, moved) for item in value)
    return value._revised(moved) if is_section(value) and moved & writing(value).parameters else value


def _uses(written: Any, names: frozenset[str]) -> bool:
    if isinstance(written, tuple):
        return any(_uses(item, names) for item in written)
    return is_formula(written) and not names.isdisjoint(parse(written).names)


def _record_writing(section: Section, table: Mapping[str, Any]) -> Writing:
    texts: dict[str, Any] = {}
    parameters: set[str] = set()
    quantities = keys_of(type(section))
    for key, written in table.items():
        if quantities[key] is None:
            for inner in sections_in(section.__dict__[key]):
                parameters |= writing(inner).parameters
        elif type(written) not in (int, float) and type(section.__dict__[key]) is not Curve:
            written = _as_tuples(written)
            for _, leaf in leaves(written):
                if isinstance(leaf, str | Remembered):
                    texts[key] = written
                if is_formula(leaf):
                    parameters |= parse(leaf).names
    return Writing(texts, frozenset(parameters))


def _as_tuples(written: Any) -> Any:
    if isinstance(written, np.ndarray | np.generic):
        written = written.tolist()
    if isinstance(written, list | tuple):
        return tuple(map(_as_tuples, written))
    return written if isinstance(written, str | int | float) else float(written)


def awaits_parameters(section: Section) -> bool:
    """Whether some numbers are still unknown, because the table was built outside a scenario."""
    return SCOPE.get() is None and bool(writing(section).parameters)
