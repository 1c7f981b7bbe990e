"""When something acts: a window of time, counted from the start of the run or from an event."""

import math
from collections.abc import Callable, Collection, Container, Iterator
from contextvars import ContextVar
from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, StrictStr

from roadster.engine.codes import EVENT_KINDS
from roadster.scenario.formulas import Law, is_formula, needs_engine
from roadster.scenario.problems import Problem, suggestion
from roadster.scenario.quantities import SCOPE, Duration, OptionalTime, Quantity, Time, leaves
from roadster.scenario.section import Rule, Section, keys_of
from roadster.scenario.tabulated import OptionalCurve

JOINT_EVENTS = ("limit", "taut")


# The names of the events that the scenario being validated defines. A part built on its own cannot know them.
OWN_EVENTS: ContextVar[Collection[str] | None] = ContextVar("own events", default=None)


def _event(text: str) -> str:
    kind, own = text.partition(":")[0], OWN_EVENTS.get()
    if kind not in EVENT_KINDS and own is not None and text not in own:
        raise Problem(f'is not an event ("KIND" or "KIND:PART"). {suggestion(kind, [*EVENT_KINDS, *own])}')
    return text


After = Annotated[StrictStr, AfterValidator(_event)]


def ends_after_start(start: float, end: float | None) -> Iterator[Rule]:
    if end is not None:
        yield Rule("end", end < start, "is before start. Make it later, or give a duration in its place.")


class Window(Section):
    """Active from `start` up to `end`, or for `duration`, rising and falling over `edge`."""

    start: Time = 0.0
    end: OptionalTime = None
    duration: OptionalTime = None
    edge: Time = 0.0

    alternatives: ClassVar[tuple[tuple[tuple[str, ...], ...], ...]] = ((("end",), ("duration",)),)

    def window(self) -> tuple[float, float]:
        """The start and the end, which is infinite for never."""
        if self.duration is not None:
            return self.start, self.start + self.duration
        return self.start, math.inf if self.end is None else self.end

    def _rules(self) -> Iterator[Rule]:
        return ends_after_start(self.start, self.end)


class Wave(Section):
    """Multiplies a command by sin(2*pi*(t - start)/period + phase)."""

    period: Duration
    phase: Annotated[float, Quantity("rad")] = 0.0


def _with_laws(written: Any, *path: str | int) -> Any:
    if isinstance(written, list | tuple) and len(path) == 1:
        return [_with_laws(entry, *path, index) for index, entry in enumerate(written)]
    if not is_formula(written):
        return written
    try:
        return Law(written) if needs_engine(str(written), SCOPE.get()) else str(written)
    except Problem as problem:
        raise Problem(str(problem), *path) from None


class Action(Window):
    """What all commands share: exactly one of their keys is an action."""

    actions: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def choose_one(cls, actions: Container[str]) -> None:
        cls.actions = tuple(key for key in cls.model_fields if key in actions)
        cls.alternatives = (*Window.alternatives, tuple((action,) for action in cls.actions))

    @classmethod
    def _build(cls, table: dict[str, Any], handler: Callable[[Any], Self]) -> Self:
        laws = {key: _with_laws(value, key) for key, value in table.items() if key in cls.actions}
        return super()._build(table | laws, handler)

    @property
    def quantity(self) -> Quantity:
        """The unit and range of its value."""
        quantity = keys_of(type(self))[self.action]
        assert quantity
        return quantity

    @property
    def follows_state(self) -> bool:
        """Whether its value holds formulas of the state, as text in place of numbers."""
        return any(isinstance(entry, Law) for _, entry in leaves(self.__dict__[self.action]))

    @property
    def action(self) -> str:
        """The key of its action, such as "thrust"."""
        for action in self.actions:
            if self.__dict__[action] is not None:
                return action
        raise Problem(f"has no action. Give one of: {', '.join(self.actions)}.")


class PartCommand(Action):
    """The base of a command that is written in a part of the scenario. Add its actions, and `choose_one` of them."""

    wave: Wave | None = None
    curve: OptionalCurve = None
    after: After | None = None

    def _check(self) -> None:
        _ = self.action  # which refuses a command without one
