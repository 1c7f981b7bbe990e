"""What a study's rows are, and how a block of them is run."""

import math
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from roadster.analysis.study.draws import noise_seeds, scattered, standard_draws
from roadster.errors import InputError
from roadster.orientation import Floats
from roadster.results.batch import Batch, run_batch
from roadster.scenario import Scenario, Spread
from roadster.scenario.formulas import is_formula
from roadster.scenario.metrics import METRICS
from roadster.scenario.parameters import require_parameter, resolve
from roadster.scenario.problems import Problem, shown
from roadster.scenario.quantities import Quantity, require_fit

Grid = Mapping[str, Iterable[float | str]]

MOST_RUNS = 50_000_000
"""A column of this many takes 400 MB, and the summary reads one at a time."""
MOST_CELLS = 1_000_000
CAUSE_SEPARATOR = "; "
OWN_COLUMNS = ("run", "cause", "passed")


class Block(NamedTuple):
    """Consecutive rows of a study."""

    first: int
    numbers: Floats  # a row for each of the plan's inputs and outputs, a column for each run
    causes: list[str]  # the distinct texts; the empty one is a pass
    codes: NDArray[np.intp]  # each run's place in `causes`
    seconds: float = 0.0


@dataclass(frozen=True)
class Plan:
    """Everything that decides a row. Row i lies in cell i modulo the number of cells, so more runs only add rows."""

    scenario: Scenario
    seed: int
    grid: Mapping[str, tuple[float, ...]]
    scatters: bool
    metrics: tuple[str, ...] = tuple(METRICS)
    """A stored study keeps those that it began with."""

    @property
    def spreads(self) -> dict[str, Spread]:
        return {name: own for name, own in self.scenario.scatter.items() if self.scatters and name not in self.grid}

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.grid.values()))

    @property
    def cells(self) -> int:
        return math.prod(self.shape)

    @property
    def inputs(self) -> tuple[str, ...]:
        return (*self.grid, *self.spreads)

    @property
    def outputs(self) -> dict[str, tuple[str, str]]:
        """The body and metric of each column."""
        return {f"{body}_{metric}": (body, metric) for body, metric in self._pairs()}

    def _pairs(self) -> list[tuple[str, str]]:
        bodies = self.scenario.bodies
        return [
            (name, metric)
            for name, body in bodies.items()
            for metric in (*self.metrics, *map(self.scenario._metrics(name).__getitem__, body.measures))
        ]

    @property
    def columns(self) -> tuple[str, ...]:
        return (OWN_COLUMNS[0], *self.inputs, *self.outputs, *OWN_COLUMNS[1:])

    def values(self, first: int, count: int) -> tuple[dict[str, Floats], dict[str, Floats], Floats]:
        """The stated values, the draws and the sensor-noise seeds of some rows."""
        places = np.unravel_index(np.arange(first, first + count) % self.cells, self.shape) if self.grid else ()
        stated = {name: np.array(axis)[place] for (name, axis), place in zip(self.grid.items(), places, strict=True)}
        drawn = scattered(self.scenario, standard_draws(self.spreads, self.seed, first, count), stated)
        seeds = noise_seeds(self.seed, first, count) if self.scatters else np.full(count, float(self.scenario.run.seed))
        return stated, drawn, seeds

    def scenario_of(self, run: int) -> Scenario:
        stated, drawn, seeds = self.values(run, 1)
        scenario = self.scenario.with_parameters({name: float(values[0]) for name, values in stated.items()})
        scenario = scenario.with_drawn({name: float(values[0]) for name, values in drawn.items()})
        return scenario.changed({"run.seed": int(seeds[0])})

    def run(self, first: int, count: int, progress: Callable[[float], object] | None = None) -> Block:
        began = time.perf_counter()
        stated, drawn, seeds = self.values(first, count)
        batch = run_batch(self.scenario, drawn, stated, seeds, progress=progress)
        metrics = (batch.metrics[body][metric] for body, metric in self.outputs.values())
        numbers = np.stack([*stated.values(), *drawn.values(), *metrics]) + 0.0  # no negative zeros
        numbers[np.isinf(numbers)] = np.nan
        return Block(first, numbers, *_causes(batch), time.perf_counter() - began)


def _causes(batch: Batch) -> tuple[list[str], NDArray[np.intp]]:
    """Every reason why each run failed, in words that need no quoting in a CSV file."""
    codes = np.zeros(len(batch.passed), dtype=np.intp)
    unfinished = np.any([codes != 0, *batch.failures.values()], axis=0)
    reasons = {_fault(message): runs for message, runs in sorted(batch.failures.items())}
    reasons |= {f"{body} crashes": ~np.isnan(extras["crash_time"]) for body, extras in batch.extras.items()}
    for (body, metric), margin in batch.margins.items():
        reasons[f"{body}.{metric}"] = (margin < 0) & np.isfinite(margin)
        reasons[f"{body}.{metric} is unbounded in a rigid impact"] = np.isinf(margin)
        reasons[f"{body}.{metric} has no value"] = np.isnan(margin) & ~unfinished
    texts = [""]
    for reason, runs in reasons.items():
        if runs.any():
            before, places = np.unique(codes[runs], return_inverse=True)
            codes[runs] = len(texts) + places
            texts += [texts[code] + CAUSE_SEPARATOR + reason if code else reason for code in before]
    return texts, codes


def _fault(message: str) -> str:
    sentence = message.partition(". ")[0].removesuffix(".").translate(dict.fromkeys(map(ord, ',;"\n')))
    return sentence.replace("The solver", "solver") if sentence.startswith("The solver") else f"impossible: {sentence}"


def make_plan(
    scenario: Scenario, seed: int, grid: Grid | None, scatters: bool, metrics: Iterable[str] = METRICS
) -> Plan:
    plan = Plan(scenario.nominal(), seed, _read_grid(scenario, {} if grid is None else grid), scatters, tuple(metrics))
    noisy = any(body.control and body.control.noise for body in scenario.bodies.values())
    if scatters and not plan.spreads and not noisy:
        remedy = "Leave out the number of runs" if plan.grid else "Give a grid"
        raise InputError(
            f"{scenario.name}: nothing is scattered, so repeated runs would be all the same. "
            f"{remedy}, or add a [scatter] table with a line such as PARAMETER = {{ sd = 0.1 }}."
        )
    if plan.cells > MOST_CELLS:
        raise InputError(f"The grid has {plan.cells:,} cells. Keep to {MOST_CELLS:,}.")
    for body, metric in set(plan._pairs()) - set(plan.outputs.values()):
        raise InputError(f"{scenario.name}: two metrics would share the column {body}_{metric}. Rename the measure.")
    for name in plan.inputs:
        if name in OWN_COLUMNS or name in plan.outputs:
            raise InputError(f"{scenario.name}: parameters.{name} has the name of a study's own column. Rename it.")
    return plan


def _read_grid(scenario: Scenario, grid: Grid) -> dict[str, tuple[float, ...]]:
    if not isinstance(grid, Mapping):
        raise InputError(f'grid = {shown(grid)} cannot be used. Give a mapping such as {{"mass": [1900, 2100]}}.')
    axes = {}
    for name, values in grid.items():
        if isinstance(values, str) or not np.iterable(values) or not (axis := grid_values(scenario, name, values)):
            raise InputError(f"{scenario.name}: the grid's {name} has no list of values. Give one or more.")
        if len(set(axis)) < len(axis):
            raise InputError(f"{scenario.name}: the grid's {name} repeats a value. Give each once.")
        axes[name] = axis
    return axes


def grid_values(scenario: Scenario, name: str, values: Iterable[float | str]) -> tuple[float, ...]:
    """SI numbers, from numbers or from texts with units."""
    numbers, where = [], str(name)
    try:
        require_parameter(name, scenario.parameters)
        dimension, quantity = resolve(scenario.parameters, {}).dimensions[name], Quantity(None)
        for value in values:
            where = f"{name} = {shown(value)}"
            if is_formula(value):
                raise Problem("is a formula. Give a number, with its unit if it has one.")
            require_fit(value, dimension)
            numbers.append(float(quantity.validate(value)))
            if len(numbers) > MOST_CELLS:
                raise InputError(f"{scenario.name}: the grid's {name} has too many values. Keep to {MOST_CELLS:,}.")
    except Problem as problem:
        raise InputError(f"{scenario.name}: the grid's {where} {problem}") from None
    return tuple(numbers)
