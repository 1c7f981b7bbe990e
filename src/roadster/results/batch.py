"""Many runs of one scenario, with other parameters in each, through the engine's lanes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from roadster.engine import codes
from roadster.orientation import Floats
from roadster.packing.machine import Machine
from roadster.packing.model import Model, pack
from roadster.packing.settings import tolerance_of
from roadster.results.islands import Islands
from roadster.results.islands.batches import runs_apart
from roadster.results.outcomes import Outcomes, margin, outcome_words
from roadster.results.plan import step_limit
from roadster.results.run import Progress
from roadster.results.stepping import controlled_batch
from roadster.scenario import Scenario
from roadster.scenario.variation import Variation, vary

Flags = NDArray[np.bool_]
Values = Mapping[str, ArrayLike]

BATCH_STEP_LIMIT = 500_000
"""Attempted steps after which a run of a batch counts as a failure, so that no one run holds up the rest."""


@dataclass(frozen=True)
class Batch:
    """Arrays with an entry for each run. NaN stands for null, and fills the rows of runs that failed to finish."""

    metrics: dict[str, dict[str, Floats]]
    extras: dict[str, dict[str, Floats]]
    margins: dict[tuple[str, str], Floats]
    passed: Flags
    failures: dict[str, Flags]
    steps: Floats


def run_batch(
    scenario: Scenario,
    drawn: Values | None = None,
    stated: Values | None = None,
    seeds: ArrayLike | None = None,
    ghost: bool = False,
    step_limit: float = BATCH_STEP_LIMIT,
    progress: Progress | None = None,
) -> Batch:
    """Run on this thread, without the GIL. With `ghost`, obstacles are measured but not struck."""
    variation = vary(scenario, drawn, stated)
    seed = None if seeds is None else np.asarray(seeds, dtype=float)
    count = max(variation.count, 1 if seed is None else seed.size)
    model = pack(variation.actual, variation.nominal, count, seed, ghost)
    failures = {text: np.broadcast_to(runs, count) for text, runs in {**variation.problems, **model.problems}.items()}
    possible = ~np.any([np.zeros(count, bool), *failures.values()], axis=0)
    apart = {}
    for run, islands in runs_apart(scenario, drawn or {}, stated or {}, possible & (not ghost), step_limit, progress):
        apart[run], possible[run] = _judge_islands(islands), False
    words = outcome_words(model)
    values = np.full((count, len(words)), np.nan)
    for rows, own in _alike_solvers(variation, possible, count):
        rows = rows[np.lexsort((rows, *model.varied[rows, :3].T))]  # Alike runs side by side share their events.
        packed = model if own is None else pack(*own, count, seed, ghost)
        if scenario.controller is not None:
            values[rows] = controlled_batch(packed, variation.nominal, rows, step_limit, words, progress)
            continue
        machine = _machine(packed, rows, step_limit, words)
        machine.finish(progress)
        values[rows] = machine.outcomes
    ended = Outcomes(model, words, values)
    status = ended.engine("status").copy()
    for run in np.flatnonzero(status > codes.GOING).tolist():
        failures.setdefault(f"The solver stopped: {ended.failure(run)}.", np.zeros(count, bool))[run] = True
    values[status != codes.GOING] = np.nan
    with np.errstate(all="ignore"):
        batch = _judge(Outcomes(model, words, values), model, failures, status == codes.GOING)
    return _with_runs(batch, apart) if apart else batch


def _alike_solvers(
    variation: Variation, possible: Flags, count: int
) -> list[tuple[Any, tuple[Scenario, Scenario] | None]]:
    """The runs that share a tolerance and a fixed step, which the engine holds once; and their scenarios."""
    actual = variation.actual
    key, setting = ("tolerance", tolerance_of(actual.run)) if actual.run.step is None else ("step", actual.run.step)
    if not np.ndim(setting):
        return [(np.flatnonzero(possible), None)] if possible.any() else []
    return [
        (
            np.flatnonzero(possible & (setting == value)),
            (actual.model_copy(update={"run": actual.run.model_copy(update={key: float(value)})}), variation.nominal),
        )
        for value in np.unique(np.asarray(setting)[possible])
    ]


def _machine(model: Model, rows: NDArray[np.intp], limit: float, words: NDArray[np.int64]) -> Machine:
    return Machine(model).load(model.varied[rows], step_limit(model.scenario.run, limit), words)


def _judge(
    outcomes: Outcomes, model: Model, failures: dict[str, Flags], finished: Flags, residual: Floats | None = None
) -> Batch:
    metrics, extras, margins, passed = {}, {}, {}, finished
    residual = outcomes.energy_residual() if residual is None else residual
    for name, record in model.bodies.items():
        body = model.scenario.bodies[name]
        metrics[name], extras[name] = outcomes.metrics(record, body, residual), outcomes.extras(record)
        passed = passed & np.isnan(extras[name]["crash_time"])
        for metric, bounds in body.requirements.items():
            margins[name, metric] = margin(metrics[name][metric], bounds.min, bounds.max)
            passed = passed & (margins[name, metric] >= 0)
    return Batch(metrics, extras, margins, passed, failures, outcomes.engine("steps"))


def _judge_islands(islands: Islands) -> list[Batch]:
    with np.errstate(all="ignore"):
        residual = Outcomes.energy_residual(*(part.outcomes for part in islands.parts))
        return [_judge(part.outcomes, part.plan.model, {}, np.ones(1, bool), residual) for part in islands.parts]


def _with_runs(batch: Batch, apart: Mapping[int, list[Batch]]) -> Batch:
    """Fill in the runs that were made as islands."""

    def fill(whole: Mapping[Any, Floats], found: Mapping[Any, Floats], run: int) -> None:
        for key, value in found.items():
            whole[key][run] = value[0]

    for run, parts in apart.items():
        batch.passed[run], batch.steps[run] = all(part.passed[0] for part in parts), max(p.steps[0] for p in parts)
        for part in parts:
            fill(batch.margins, part.margins, run)
            for body in part.metrics:
                fill(batch.metrics[body], part.metrics[body], run)
                fill(batch.extras[body], part.extras[body], run)
    return batch
