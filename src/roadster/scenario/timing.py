"""When something acts: a window of time, counted from the start of the run or from an event."""

import math
from collections.abc import Iterator
from typing import Annotated, ClassVar

from pydantic import AfterValidator, StrictStr

from roadster.scenario.problems import Problem, suggestion
from roadster.scenario.quantities import OptionalTime, Time
from roadster.scenario.section import Rule, Section

# Each kind of event, with the tables of a body whose parts can cause it.
EVENT_KINDS: dict[str, tuple[str, ...]] = {
    "touch": ("contacts", "hull"),
    "lift": ("contacts", "hull"),
    "takeoff": ("contacts", "hull"),
    "touchdown": ("contacts", "hull"),
    "impact": ("contacts", "hull", "surfaces"),
    "seal": ("fans",),
    "release": ("fans",),
    "scrape": ("hull", "size"),
    "crash": ("hull", "size", "contacts"),
    "saturate": ("thrusters",),
}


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
