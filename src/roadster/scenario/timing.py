"""When something acts: a window of time, counted from the start of the run or from an event."""

import math
from collections.abc import Container, Iterator
from typing import Annotated, ClassVar

from pydantic import AfterValidator, StrictStr

from roadster.engine.codes import EVENT_KINDS
from roadster.scenario.problems import Problem, suggestion
from roadster.scenario.quantities import Duration, OptionalTime, Quantity, Time
from roadster.scenario.section import Rule, Section
from roadster.scenario.tabulated import OptionalCurve

JOINT_EVENTS = ("limit", "taut")


def _event(text: str) -> str:
    kind = text.partition(":")[0]
    if kind not in EVENT_KINDS:
        raise Problem(f'is not an event ("KIND" or "KIND:PART"). {suggestion(kind, EVENT_KINDS)}')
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


class Action(Window):
    """What all commands share: exactly one of their keys is an action."""

    actions: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def choose_one(cls, actions: Container[str]) -> None:
        cls.actions = tuple(key for key in cls.model_fields if key in actions)
        cls.alternatives = (*Window.alternatives, tuple((action,) for action in cls.actions))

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
