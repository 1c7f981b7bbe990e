"""What a check finds, and the curves behind it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from roadster.orientation import Floats
from roadster.results import Result
from roadster.scenario import Scenario

Solver = Callable[[Scenario], Result]
"""Checks judge a solver's answer by the scenario that they asked for, so a test can hand them a faulty one."""

Status = Literal["passed", "failed", "chaotic", "not applicable"]


class Finding(NamedTuple):
    """One line of the table. `error` and `limit` are in `unit`, like the values."""

    check: str
    body: str
    quantity: str
    status: Status
    value: float | None = None
    expected: float | None = None
    error: float | None = None
    limit: float | None = None
    unit: str = ""
    order: float | None = None
    note: str = ""


@dataclass(frozen=True)
class Evidence:
    """A check's findings. `curves` holds tables of equally long columns, by the name of the body or subject."""

    findings: list[Finding]
    curves: Mapping[str, Mapping[str, Floats]] = field(default_factory=dict)


def bounded(check: str, body: str, quantity: str, error: float, limit: float, unit: str, note: str = "") -> Finding:
    """An error against its limit. NaN fails."""
    status: Status = "passed" if error <= limit else "failed"
    return Finding(check, body, quantity, status, None, None, float(error), float(limit), unit, None, note)


def compared(check: str, body: str, quantity: str, value: float, expected: float, limit: float, unit: str) -> Finding:
    finding = bounded(check, body, quantity, abs(value - expected), limit, unit)
    return finding._replace(value=float(value), expected=float(expected))


def not_applicable(check: str, body: str, why: str) -> Evidence:
    return Evidence([Finding(check, body, "", "not applicable", note=why)])
