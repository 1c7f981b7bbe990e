"""A study in words."""

import numpy as np

from roadster.analysis.study import statistics
from roadster.analysis.study.outcome import Study
from roadster.analysis.study.plan import CAUSE_SEPARATOR
from roadster.results.verdict import limits_of, shown
from roadster.scenario.metrics import FORCE_PEAKS
from roadster.wording import aligned, percent

_MOST_LINES = 10
_USUAL_METRICS = ("touchdown_speed", "touchdown_tilt", "touchdown_x", "peak_g", "final_x", "final_z", "final_speed")
_HUGE = 1e50  # Its square stands for infinity, between which no percentile can be interpolated.
_FAINT = 0.01  # a share of the variance too small to name


def headline_metrics(study: Study, most: int) -> list[tuple[str, str]]:
    """The bodies and metrics worth showing: requirements and measures, or else the usual ones that vary."""
    bodies = study.scenario.bodies
    required: list[tuple[str, str]] = [
        (name, study.scenario._metrics(name)[metric])
        for name, body in bodies.items()
        for metric in {**body.requirements, **body.measures}
    ]
    failing = {cause.partition(" ")[0] for cause in study.causes}
    required.sort(key=lambda pair: ".".join(pair) not in failing)
    usual = [(name, metric) for name in bodies for metric in _USUAL_METRICS]
    return (required or [pair for pair in usual if "_".join(pair) in study.influence] or usual[-3:])[:most]


def metric_marks(study: Study, body: str, metric: str) -> dict[str, float | None]:
    """A metric's landmarks. A peak that is null in a run that finished was unbounded, and ranks above the rest."""
    values = study[f"{body}_{metric}"]
    if metric in FORCE_PEAKS:
        values = np.where(np.isnan(values) & ~np.isnan(study[f"{body}_final_x"]), _HUGE**2, values)
    marks = statistics.landmarks(values)
    return {name: np.inf if metric in FORCE_PEAKS and (mark or 0) > _HUGE else mark for name, mark in marks.items()}


def rate_text(study: Study) -> str:
    text = f"{study.passes:,} of {len(study):,} runs pass: {percent(study.pass_rate)}"
    if study.interval is None:
        return text
    low, high = map(percent, study.interval)
    return f"{text} ({100 * statistics.CONFIDENCE:g} % confidence: {low} to {high})"


def study_lines(study: Study) -> list[str]:
    lines = [f"{study.scenario.name}: {rate_text(study)}"]
    rows: list[tuple[str, ...]] = [("metric", "least", "median", "greatest", "depends most on")]
    for body, metric in headline_metrics(study, _MOST_LINES):
        marks = metric_marks(study, body, metric)
        values = (
            shown(metric, marks[key], *limits_of(study.scenario, body, metric)) for key in ("min", "median", "max")
        )
        rows.append((f"{body}.{metric}", *values, _drivers(study, f"{body}_{metric}")))
    lines += aligned(rows)
    if study.causes:
        lines += ["Causes of failure (a run may have several):", *_cause_lines(study)]
    if drivers := _drivers(study, "passed"):
        lines.append(f"Passing depends most on: {drivers}")
    return lines + [f"Warning: {warning}" for warning in study.warnings]


def _drivers(study: Study, column: str) -> str:
    shares = list(study.influence.get(column, {}).items())[:3]
    return ", ".join(f"{name} ({100 * share:.0f} %)" for name, share in shares if share >= _FAINT)


def _cause_lines(study: Study) -> list[str]:
    texts, first = study["cause"][:100_000], {}
    for run in np.flatnonzero(texts != "")[::-1].tolist():
        first.update(dict.fromkeys(texts[run].split(CAUSE_SEPARATOR), run))
    rows = [
        (
            f"{count:,}",
            percent(count / len(study)),
            cause + (f" (first in run {first[cause]})" if cause in first else ""),
        )
        for cause, count in study.causes.items()
    ]
    return aligned(rows[:_MOST_LINES]) + ["  and more, in summary.json"] * (len(rows) > _MOST_LINES)
