"""A scenario made ready for a single run."""

import functools
import math
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from roadster.orientation import Floats
from roadster.packing.machine import Machine
from roadster.packing.tracing import StaleNumberError
from roadster.results.layouts import Layout, lay_out
from roadster.scenario import Run, Scenario

Value = TypeVar("Value")

STEP_LIMIT = 2e7
"""Attempted steps in one adaptive run: a minute or so. A run on course for ten times as many stops early."""


@functools.lru_cache(maxsize=2)
def sample_times(duration: float, interval: float) -> Floats:
    """Every multiple of the interval, as the nearest float to the round number, and the run's end."""
    steps, rate = np.arange(math.ceil(duration / interval * (1 - 1e-12)) + 1, dtype=float), 1 / interval
    times = steps / round(rate) if rate > 1 and abs(rate - round(rate)) < 1e-12 * rate else steps * interval
    times[-1] = duration
    times.flags.writeable = False
    return times


def step_limit(run: Run, adaptive: float) -> float:
    forced = run.step if run.step is not None else run.max_step
    return adaptive + (0 if forced is None else 2 * float(np.max(run.duration / forced)))


class Plan:
    def __init__(self, scenario: Scenario, layout: Layout | None = None, most_steps: float | None = None) -> None:
        """A `layout` that is given is this scenario's own."""
        self.scenario, self.most_steps = scenario, most_steps
        self.layout, self.model = (layout, layout.model) if layout else lay_out(scenario)
        self.times = sample_times(scenario.run.duration, scenario.run.sample)

    def machine(self) -> Machine:
        limit = step_limit(self.scenario.run, self.most_steps or STEP_LIMIT)
        return Machine(self.model).load(self.model.varied, limit, self.layout.outcome_words).mirror()

    def consult(self, work: Callable[[], Value]) -> Value:
        """Do something with `model` or `layout`. If it needs a number that a shared layout lacks, pack in full."""
        try:
            return work()
        except StaleNumberError:
            layout = Layout(self.scenario, self.scenario.nominal())
            self.layout, self.model = layout, layout.model
            return work()
