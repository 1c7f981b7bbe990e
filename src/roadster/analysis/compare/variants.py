"""A baseline run against a variant."""

import dataclasses
import tomllib
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from roadster.analysis.compare.outcome import Change, Comparison
from roadster.analysis.compare.poses import Pose, resampled
from roadster.analysis.compare.tolerance import Tolerances, measured, tolerance_for
from roadster.analysis.motion import pose
from roadster.errors import InputError
from roadster.results import Result
from roadster.scenario import Scenario
from roadster.scenario.metrics import Metric, metric_unit


def _flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        yield from _flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]


def changed_settings(baseline: Scenario, variant: Scenario) -> tuple[Change, ...]:
    first, second = (dict(_flattened(tomllib.loads(scenario.to_toml()))) for scenario in (baseline, variant))
    changes = (Change(key, first.get(key), second.get(key)) for key in first | second)
    return tuple(item for item in changes if item.baseline != item.variant and item.name not in ("name", "description"))


def against_run(baseline: Result, variant: Result, names: list[str], tolerances: Tolerances) -> Comparison:
    """Stored runs are compared as stored, at the times of the one with fewer rows."""
    labels, runs = (baseline.scenario.name, variant.scenario.name), (baseline, variant)
    partners = {name: name for name in names if name in variant.scenario.bodies}
    if not partners and len(names) == len(variant.scenario.bodies) == 1:
        partners = {names[0]: next(iter(variant.scenario.bodies))}
    if not partners:
        raise InputError(
            f"{labels[0]} and {labels[1]} have no body of the same name. Rename one, or choose with --body."
        )
    if min(len(run["t"]) for run in runs) < 2:
        raise InputError(
            f"{labels[0]} or {labels[1]} stopped at its start, so there is nothing to compare. Run it again."
        )
    end = min(run["t"][-1] for run in runs)
    t = min((run["t"][run["t"] <= end] for run in runs), key=len)
    ours = {name: resampled(baseline["t"], Pose(*pose(baseline, name)), t) for name in partners}
    theirs = {name: resampled(variant["t"], Pose(*pose(variant, other)), t) for name, other in partners.items()}
    labels = ("baseline", "variant") if labels[0] == labels[1] else labels
    found = measured(labels, baseline, t, ours, theirs, tolerance_for(baseline, list(partners), *tolerances))
    curves = {name: dict(found.curves[name]) for name in partners}
    metrics = []
    for name, other in partners.items():
        for key in ("roll_turns", "pitch_turns", "yaw_turns", "speed"):
            columns = zip(runs, (f"{name}_{key}", f"{other}_{key}"), strict=True)
            curves[name][key] = np.array([np.interp(t, run["t"], run[column]) for run, column in columns])
        named = baseline.scenario._metrics(name)
        metrics += [
            Change(Metric(f"{name}.{key}").in_unit(metric_unit(named[key])), value, variant.metrics[other][key])
            for key, value in baseline.metrics[name].items()
            if key in variant.metrics[other]
        ]
    return dataclasses.replace(
        found,
        curves=curves,
        variant=variant,
        settings=changed_settings(baseline.scenario, variant.scenario),
        metrics=tuple(item for item in metrics if max(abs(item.baseline or 0), abs(item.variant or 0)) > 1e-9),
    )
