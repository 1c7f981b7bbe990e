"""How long a run lasts, and how it is solved."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator

from roadster.scenario import limits
from roadster.scenario.problems import Problem
from roadster.scenario.quantities import Duration, OptionalDuration, Quantity
from roadster.scenario.section import Rule, Section

DEFAULT_TOLERANCE = 1e-6
ADAPTIVE_METHODS = ("adaptive", "implicit")
ADAPTIVE_KEYS = ("tolerance", "max_step")


def _seed(value: Any) -> int:
    # The engine stores it in a float, which holds whole numbers exactly up to 2**53.
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or not 0 <= value < 2**53:
        raise Problem("is not a usable seed. Give a whole number from 0 to 2^53 - 1.")
    return int(value)


class Run(Section):
    """The length of a run, its output interval and its solver. A `tolerance` of None is the default one."""

    duration: Duration
    sample: Duration = 0.001
    method: Literal["adaptive", "implicit", "rk4", "classroom"] = "adaptive"
    tolerance: Annotated[float | None, Quantity(least=1e-14, most=1e-2)] = None
    step: OptionalDuration = None
    max_step: OptionalDuration = None
    seed: Annotated[int, BeforeValidator(_seed)] = 0

    def _check(self) -> None:
        if self.method in ADAPTIVE_METHODS:
            if self.step is not None:
                raise Problem('serves only a fixed-step method. Set method = "rk4", or use max_step.', "step")
            return
        for key in ADAPTIVE_KEYS:
            if getattr(self, key) is not None:
                raise Problem(f'serves only the adaptive method. Remove it: "{self.method}" takes a step.', key)
        if self.step is None:
            raise Problem(f'is missing. The method "{self.method}" needs one, such as "1 ms".', "step")

    def _rules(self) -> Iterator[Rule]:
        yield Rule(
            "duration",
            self.duration > limits.SAMPLES * self.sample,
            f"gives more than {limits.SAMPLES:,} samples. Shorten it, or raise run.sample.",
        )
        for key, step in (("step", self.step), ("max_step", self.max_step)):
            if step is not None:
                too_many = self.duration > limits.STEPS * step
                yield Rule(key, too_many, f"needs more than {limits.STEPS:,} steps. Raise it, or shorten the run.")
