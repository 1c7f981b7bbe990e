"""A result's verdict in words, in the units that people read."""

import math

from roadster.results.records import Check
from roadster.results.result import Result
from roadster.scenario.metrics import METRICS

_SHOWN = {"rad": ("deg", math.pi / 180), "rad/s": ("deg/s", math.pi / 180)}
_WHY_NONE = {
    "clearance": "there is no obstacle, or the body has no size or hull",
    "landing_error": "it has no target, or never lands from its longest flight",
}


def shown(metric: str, value: float | None) -> str:
    """A metric's value with its unit; angles in degrees."""
    if value is None:
        return "none"
    unit, scale = _SHOWN.get(METRICS[metric][0], (METRICS[metric][0], 1.0))
    number = value / scale
    digits = f"{number:,.0f}" if 1e4 <= abs(number) < 1e9 else f"{number:.4g}"
    if abs(number) < 1e-3 and metric != "energy_residual":
        digits = f"{round(number, 6) + 0.0:.6f}".rstrip("0").rstrip(".")
    return f"{digits} {unit}".strip()


def bounds_text(check: Check) -> str:
    low, high = shown(check.metric, check.min), shown(check.metric, check.max)
    return f"at most {high}" if check.min is None else f"at least {low}" if check.max is None else f"{low} to {high}"


def first_failure(result: Result) -> str | None:
    """One sentence on the earliest thing that went wrong."""
    if result.failure:
        return result.failure
    failures = [(check.time, _missed(check)) for check in result.requirements if not check.passed]
    if crash := crash_text(result):
        failures.insert(0, (result.crash and result.crash.t, crash))
    return min(failures, key=lambda failure: math.inf if failure[0] is None else failure[0])[1] if failures else None


def crash_text(result: Result) -> str | None:
    if (crash := result.crash) is None:
        return None
    return (
        f"{crash.body} crashes at t = {crash.t:.3f} s: its {crash.part} strikes {crash.other} at {crash.speed:.1f} m/s."
    )


def _missed(check: Check) -> str:
    name = f"{check.body}.{check.metric}"
    if check.value is None:
        return f"{name} has no value: {_WHY_NONE.get(check.metric, 'it never lands from its longest flight')}."
    return f"{name} is {shown(check.metric, check.value)} at t = {check.time:.3f} s, and must be {bounds_text(check)}."


def verdict_lines(result: Result) -> list[str]:
    """The verdict as plain text: each requirement with its margin, the first failure, and the warnings."""
    state = "PASSED" if result.passed else "STOPPED" if result.failure else "FAILED"
    span = "after" if result.failure else f"{result.scenario.run.duration:g} s in"
    lines = [f"{result.scenario.name}: {state}  ({span} {result.steps:,} step{'s' * (result.steps != 1)})"]
    rows = [("", "requirement", "value", "must be", "margin")] + [
        (
            "ok" if check.passed else "FAIL",
            f"{check.body}.{check.metric}",
            shown(check.metric, check.value),
            bounds_text(check),
            shown(check.metric, check.margin),
        )
        for check in result.requirements
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    if result.requirements:
        lines += ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    else:
        lines.append("  It states no requirements.")
    if failure := first_failure(result):
        lines.append(f"First failure: {failure}")
    if (crash := crash_text(result)) and crash != failure:
        lines.append(f"Crash: {crash}")
    scrapes = [event for event in result.events if event.kind == "scrape"]
    if scrapes:
        first = scrapes[0]
        more = f", the first of {len(scrapes):,} scrapes" if len(scrapes) > 1 else ""
        lines.append(f"Scrape: the {first.part} of {first.body} touches {first.other} at t = {first.t:.3f} s{more}.")
    return lines + [f"Warning: {warning}" for warning in result.warnings]
