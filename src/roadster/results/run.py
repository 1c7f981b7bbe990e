"""One run of one scenario through the engine.

A run is deterministic and quick, so it keeps only positions and velocities. It is repeated, step for step the same,
when forces or other times are asked for.
"""

import functools
import weakref
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from roadster.errors import InputError
from roadster.orientation import Floats
from roadster.packing.machine import Machine
from roadster.packing.model import pack
from roadster.results.columns import Column, all_columns, plain_columns
from roadster.results.outcomes import Outcomes, outcome_words
from roadster.scenario import Run, Scenario

Progress = Callable[[float], object]

STEP_LIMIT = 2e7
"""Attempted steps in one adaptive run: a minute or so. A run on course for ten times as many stops early."""


def sample_times(run: Run) -> Floats:
    """Every multiple of the interval, as the nearest float to the round number, and the run's end."""
    steps, rate = np.arange(int(np.ceil(run.duration / run.sample * (1 - 1e-12))) + 1), 1 / run.sample
    times = steps / round(rate) if rate > 1 and abs(rate - round(rate)) < 1e-12 * rate else steps * run.sample
    times[-1] = run.duration
    return np.asarray(times, dtype=np.float64)


def step_limit(run: Run, adaptive: float) -> float:
    forced = run.step if run.step is not None else run.max_step
    return adaptive + (0 if forced is None else 2 * float(np.max(run.duration / forced)))


class Plan:
    """What is worked out once for a scenario, however often it is run."""

    def __init__(self, scenario: Scenario) -> None:
        # A copy, so that the cache of plans does not keep its own key alive.
        self.model = pack(scenario.model_copy(), scenario.nominal())
        for problem in self.model.problems:
            raise InputError(f"{scenario.name}: {problem}")
        self.outcome_words, self.times = outcome_words(self.model), sample_times(scenario.run)
        self.times.flags.writeable = False
        self.step_limit = step_limit(scenario.run, STEP_LIMIT)
        self.plain = Selection({column.name: column for column in plain_columns(self.model)}, detailed=False)

    @functools.cached_property
    def detailed(self) -> "Selection":
        return Selection(all_columns(self.model), detailed=True)

    def machine(self) -> Machine:
        return Machine(self.model, self.model.varied, self.step_limit, self.outcome_words)


_plans: dict[int, Plan] = {}


def plan_for(scenario: Scenario) -> Plan:
    key = id(scenario)
    if key not in _plans:
        _plans[key] = Plan(scenario)
        weakref.finalize(scenario, _plans.pop, key, None)
    return _plans[key]


class Selection:
    """Some columns, and the engine's words that must be sampled for them."""

    def __init__(self, columns: dict[str, Column], detailed: bool) -> None:
        self.columns, self.detailed = columns, detailed
        self.words = np.array(sorted({word for column in columns.values() for word in column.words}), dtype=np.int64)
        self.rows = {word: row for row, word in enumerate(self.words.tolist())}


class Recording(Mapping[str, Floats]):
    """A run, and its columns at some times."""

    def __init__(self, plan: Plan, selection: Selection, times: Floats, progress: Progress | None = None) -> None:
        self.plan, self._selection = plan, selection
        machine = plan.machine()
        samples = machine.record(times, selection.words, selection.detailed)
        machine.finish(progress)
        self.status = int(machine.lanes("status")[0])
        self.end_time, self.event_rows, self._outcomes = (
            float(machine.lanes("time")[0]),
            machine.events(),
            machine.outcomes,
        )
        taken = machine.count("sample_count")
        self._times, self._samples = times[:taken], samples[:, :taken]
        self._samples.flags.writeable = False

    @functools.cached_property
    def outcomes(self) -> Outcomes:
        return Outcomes(self.plan.model, self.plan.outcome_words, self._outcomes)

    def __getitem__(self, name: str) -> Floats:
        if name == "t":
            return self._times
        column = self._selection.columns[name]
        values = [self._samples[self._selection.rows[word]] for word in column.words]
        if column.derive is None:
            return np.asarray(values[0])
        with np.errstate(all="ignore"):  # A run that overflowed is still worth reading.
            return np.asarray(column.derive(*values))

    def __contains__(self, name: object) -> bool:
        return name == "t" or name in self._selection.columns

    def __iter__(self) -> Iterator[str]:
        return iter(("t", *self._selection.columns))

    def __len__(self) -> int:
        return 1 + len(self._selection.columns)
