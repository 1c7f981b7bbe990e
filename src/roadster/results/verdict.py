"""A result's verdict in words, in the units that people read."""

import math
from collections.abc import Iterable

from roadster.results.result import Result
from roadster.results.summary import Check, Event
from roadster.scenario import Scenario
from roadster.scenario.metrics import METRICS, metric_unit
from roadster.wording import aligned, counted

_SHOWN = {"rad": ("deg", math.pi / 180), "rad/s": ("deg/s", math.pi / 180)}
# Smaller values are shown as zero. Beside a limit, they must also be a ten-thousandth of it.
_NOISE, _NOISE_BESIDE_A_LIMIT = 1e-10, 5e-7
_WHY_NONE = {
    "clearance": "there is no obstacle, or the body has no size or hull",
    "landing_error": "it has no target, or never lands from its longest flight",
}


def _digits(number: float, figures: int) -> str:
    whole = abs(number) >= 10 ** (figures - 1) or number.is_integer()
    return f"{number:,.0f}" if 1e4 <= abs(number) < 1e9 and whole else f"{number + 0.0:.{figures}g}"


def _told_apart(metric: str, value: float, others: Iterable[float | None], figures: int) -> str:
    """With its unit, and with more than these figures where that keeps it from reading as one of the others."""
    unit, scale = _SHOWN.get(metric_unit(metric), (metric_unit(metric), 1.0))
    number, rivals = value / scale, [other / scale for other in others if other is not None and other != value]
    while figures < 17 and any(_digits(number, figures) == _digits(rival, figures) for rival in rivals):
        figures += 1
    return f"{_digits(number, figures)} {unit}".strip()


def shown(metric: str, value: float | None, *limits: float | None) -> str:
    """A metric's value with its unit; angles in degrees. Rounding never hides which side of a limit it is on."""
    if value is None:
        return "none"
    if not math.isfinite(value):
        return "unbounded" if value > 0 else "none"
    nearest = min((abs(limit) for limit in limits if limit is not None), default=None)
    noise = _NOISE if nearest is None else min(_NOISE_BESIDE_A_LIMIT, 1e-4 * nearest)
    return _told_apart(metric, 0.0 if abs(value) < noise and metric_unit(metric) else value, limits, 4)


def limits_of(scenario: Scenario, body: str, metric: str) -> tuple[float | None, ...]:
    bounds = scenario.bodies[body].requirements.get(metric)
    return (bounds.min, bounds.max) if bounds else ()


def value_text(check: Check) -> str:
    return shown(check.metric, check.value, check.min, check.max)


def limit_texts(check: Check) -> list[str]:
    """The lower and the upper limit, each empty if there is none."""
    others = (check.value, check.min, check.max)
    return ["" if limit is None else _told_apart(check.metric, limit, others, 6) for limit in others[1:]]


def bounds_text(check: Check) -> str:
    low, high = limit_texts(check)
    return f"{low} to {high}" if low and high else f"at least {low}" if low else f"at most {high}"


def first_failure(result: Result) -> str | None:
    """One sentence on the earliest thing that went wrong."""
    if result.failure:
        return result.failure
    failures = [(check.time, _missed(check)) for check in result.requirements if not check.passed]
    if crash := crash_text(result):
        failures.insert(0, (result.crash and result.crash.t, crash))
    return min(failures, key=lambda failure: math.inf if failure[0] is None else failure[0])[1] if failures else None


def stopping_event(result: Result) -> Event | None:
    """The event of the user's own that ended the run, if one did."""
    bodies = result.scenario.bodies
    stops = {(name, kind) for name, body in bodies.items() for kind, event in body.events.items() if event.stop}
    return next((event for event in result.events if (event.body, event.kind) in stops), None) if stops else None


def crash_text(result: Result) -> str | None:
    if (crash := result.crash) is None:
        return None
    return (
        f"{crash.body} crashes at t = {crash.t:.3f} s: its {crash.part} strikes {crash.other} at {crash.speed:.1f} m/s."
    )


def _missed(check: Check) -> str:
    name = f"{check.body}.{check.metric}"
    if check.value is None and check.metric not in METRICS:
        return f"{name} has no value: the event that it waits for never happens."
    if check.value is None:
        return f"{name} has no value: {_WHY_NONE.get(check.metric, 'it never lands from its longest flight')}."
    if check.value == math.inf:
        return f"{name} is unbounded: there is a rigid impact at t = {check.time:.3f} s."
    return f"{name} is {value_text(check)} at t = {check.time:.3f} s, and must be {bounds_text(check)}."


def verdict_lines(result: Result) -> list[str]:
    """The verdict as plain text: each requirement with its margin, the first failure, and the warnings."""
    state = "PASSED" if result.passed else "STOPPED" if result.failure else "FAILED"
    stop = stopping_event(result)
    span = "after" if result.failure else f"{stop.t if stop else result.scenario.run.duration:g} s in"
    lines = [f"{result.scenario.name}: {state}  ({span} {counted(result.steps, 'step')})"]
    rows = [("", "requirement", "value", "must be", "margin")] + [
        (
            "ok" if check.passed else "FAIL",
            f"{check.body}.{check.metric}",
            value_text(check),
            bounds_text(check),
            shown(check.metric, check.margin, 0.0),
        )
        for check in result.requirements
    ]
    lines += aligned(rows) if result.requirements else ["  It states no requirements."]
    if stop:
        lines.append(f"Ended by the event {stop.body}.{stop.kind}.")
    lines += [
        f"Measure: {name}.{metric} is {shown(metric, result.metrics[name][metric])}."
        for name, body in result.scenario.bodies.items()
        for metric in (result.scenario._metrics(name)[own] for own in body.measures if own not in body.requirements)
    ]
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
