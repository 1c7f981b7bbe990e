"""A body's own events and measures, each given by a formula of the state."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, ClassVar, Self

from pydantic import StrictBool

from roadster.engine.codes import EVENT_KINDS
from roadster.scenario.formulas import Law, is_formula, parse
from roadster.scenario.metrics import METRICS
from roadster.scenario.problems import Problem
from roadster.scenario.quantities import Quantity
from roadster.scenario.section import Section, keys_of
from roadster.scenario.timing import After

_KINDS = ("max", "min", "integral", "final", "value")


class _OfState(Section):
    @classmethod
    def _build(cls, table: dict[str, Any], handler: Callable[[Any], Self]) -> Self:
        return super()._build(table | {key: _law(table[key], key) for key in table if keys_of(cls)[key]}, handler)


def _law(written: Any, key: str) -> Law:
    if not is_formula(written):
        example = "= ball_z < 0" if key == "when" else "= ball_z"
        raise Problem(f'is not a formula. Write one in quotes that starts with =, such as "{example}".', key)
    try:
        parse(law := Law(written))
    except Problem as problem:
        raise Problem(str(problem), key) from None
    return law


class Occasion(_OfState):
    """An event of the user's own. It happens each time that `when` turns true, and `stop` ends the run there."""

    when: Annotated[str, Quantity(None)]
    stop: StrictBool = False


class Measure(_OfState):
    """A metric of the user's own: a formula's extreme, integral or last value, or its `value` at an event."""

    max: Annotated[str | None, Quantity(None)] = None
    min: Annotated[str | None, Quantity(None)] = None
    integral: Annotated[str | None, Quantity(None)] = None
    final: Annotated[str | None, Quantity(None)] = None
    value: Annotated[str | None, Quantity(None)] = None
    at: After | None = None

    alternatives: ClassVar = ((("max",), ("min",), ("integral",), ("final",), ("value", "at")),)

    @property
    def kind(self) -> str:
        """The key that holds its formula."""
        for kind in _KINDS:
            if self.__dict__[kind] is not None:
                return kind
        raise Problem(f"has no formula. Give one of: {', '.join(_KINDS)}.")

    def _check(self) -> None:
        if self.kind == "value" and self.at is None:
            raise Problem('is missing. Name the event at which to take the value, as in at = "touchdown".', "at")


def check_own_names(events: Mapping[str, Occasion], measures: Mapping[str, Measure]) -> None:
    for name in events.keys() & EVENT_KINDS:
        raise Problem("is already a kind of event. Choose another name.", "events", name)
    for name in measures.keys() & METRICS:
        raise Problem("is already a metric. Choose another name.", "measures", name)
