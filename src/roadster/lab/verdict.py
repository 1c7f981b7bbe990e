"""The verdict of the run, and its comparison with a baseline."""

from html import escape
from typing import Any

from roadster.lab import controls, markup
from roadster.lab.bench import Bench, Panel
from roadster.lab.inputs import written
from roadster.lab.rewriting import differences
from roadster.present import style
from roadster.results import Result
from roadster.results.verdict import (
    bounds_text,
    crash_text,
    first_failure,
    limits_of,
    shown,
    stopping_event,
    value_text,
)
from roadster.scenario.writing import inline

MOST_WARNINGS = 3
MOST_DIFFERENCES = 60


class Verdict(Panel):
    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self._card = ""

    def changed(self) -> None:
        self._card = verdict(self.bench.trial.result)

    def _toggle(self) -> None:
        workspace = self.bench.workspace
        workspace.baseline = None if workspace.baseline else workspace.trial
        self.bench.announce()

    def html(self) -> str:
        workspace = self.bench.workspace
        refused = [key.rpartition(":")[2] for key in workspace.faults if key.startswith("parameter:")]
        refused += ["a thrust row"] * any(key.startswith("row:") for key in workspace.faults)
        refused += ["the text"] * (workspace.typed is not None and "apply" not in workspace.pending)
        caveat = f'<div id="caveat" class="fault">This run lacks your change to {escape(", ".join(refused))}.</div>'
        label = "Drop the baseline" if workspace.baseline else "Keep as baseline"
        button = controls.button(self.bench, "baseline", label, self._toggle)
        return f'<div id="judgement">{self._card}</div>{caveat * bool(refused)}{button}'


def verdict(result: Result) -> str:
    """Passed or failed, why, and each requirement."""
    checks, several = result.requirements, len(result.scenario.bodies) > 1
    if result.passed:
        reason = "Every requirement is met." if checks else "No crash, and the scenario states no requirements."
        parts = [markup.banner("verdict", "PASSED", reason, style.PASS)]
    else:
        parts = [markup.banner("verdict", "FAILED", crash_text(result) or first_failure(result) or "", style.FAIL)]
    rows = [(f"{check.body}." * several + check.metric, value_text(check), bounds_text(check)) for check in checks]
    marks = ["" if check.passed else 'class="failed"' for check in checks]
    parts.append(markup.table("requirements", ("Requirement", "Value", "Must be"), rows, marks))
    measures = [
        (f"{name}." * several + own, shown(result.scenario._metrics(name)[own], result.metrics[name][own]))
        for name, body in result.scenario.bodies.items()
        for own in body.measures
        if own not in body.requirements
    ]
    parts.append(markup.table("measures", ("Measure", "Value"), measures))
    if stop := stopping_event(result):
        parts.append(markup.note(f"The event {stop.body}.{stop.kind} ended the run at t = {stop.t:.4g} s."))
    parts += [markup.note(f"Warning: {warning}") for warning in result.warnings[:MOST_WARNINGS]]
    if len(result.warnings) > MOST_WARNINGS:
        parts.append(markup.note(f"`roadster run` lists all {len(result.warnings)} warnings."))
    return "".join(parts)


class Comparison(Panel):
    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self._tables = ""

    def changed(self) -> None:
        self._tables = ""

    def html(self) -> str:
        if (baseline := self.bench.workspace.baseline) is None:
            return markup.note("Keep a run as the baseline, then change something.")
        self._tables = self._tables or comparison(baseline.result, self.bench.trial.result)
        return self._tables


def comparison(before: Result, now: Result) -> str:
    """All that differs between two scenarios, then their verdicts and the required metrics and measures that differ."""
    inputs: list[tuple[str, ...]] = []
    for path, *values in differences(before.scenario, now.scenario):
        if path[0] == "parameters" and path[2:] == ("value",):
            both = (result.scenario.parameters[path[1]] for result in (before, now))
            inputs.append((path[1], *(own.formula or f"{written(own, own.value)} {own.unit}" for own in both)))
        else:
            inputs.append((".".join(path).removeprefix("bodies."), *map(_brief, values)))
    more = len(inputs) - MOST_DIFFERENCES
    outputs = [("verdict", *("passed" if result.passed else "failed" for result in (before, now)))]
    several = len(now.scenario.bodies) > 1
    for name, body in now.scenario.bodies.items():
        for metric in dict.fromkeys([*body.requirements, *body.measures]):
            old, new = (_outcome(result, name, metric) for result in (before, now))
            outputs += [(f"{name}." * several + metric, old, new)] * (old != new)
    return (
        (
            markup.table("comparison", ("Input", "Baseline", "Now"), inputs[:MOST_DIFFERENCES])
            or markup.note("No input differs.")
        )
        + markup.note(f"{more:,} more inputs differ." * (more > 0))
        + markup.table("outcomes", ("Outcome", "Baseline", "Now"), outputs)
    )


def _outcome(result: Result, body: str, metric: str) -> str:
    if metric not in result.metrics.get(body, {}):
        return "none"
    scenario = result.scenario
    return shown(scenario._metrics(body)[metric], result.metrics[body][metric], *limits_of(scenario, body, metric))


def _brief(value: Any) -> str:
    if isinstance(value, dict):
        return "present"
    return "none" if value is None else style.plain(inline(value).replace('"', ""), 60)
