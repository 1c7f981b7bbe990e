"""What a design found, and what stood in its way."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from roadster.analysis.design.trials import Trials, at_tolerance
from roadster.analysis.optimiser import shortfall
from roadster.results import Result
from roadster.scenario import Scenario
from roadster.scenario.model import LONGEST_NAME

DESIGNED = "-designed"
_AT_BOUND = 0.01  # of the range
_PROBE = 0.02
_WORTH_WIDENING = 1e-3  # the change of shortfall over the probe; with less, a wider range would hardly help


def designed_name(guess: str) -> str:
    """A design has its own name, so that its results do not replace those of its first guess."""
    return guess.removesuffix(DESIGNED)[: LONGEST_NAME - len(DESIGNED)] + DESIGNED


@dataclass(frozen=True, repr=False)
class Designed:
    """A design. Where `feasible` is false it is the nearest miss."""

    feasible: bool
    parameters: Mapping[str, float]
    """The values found for the varied parameters, in SI."""
    scenario: Scenario
    result: Result
    first_guess: Scenario
    runs: int
    """How many runs the search took."""
    unmet: tuple[str, ...]
    """For a miss, the requirements ("BODY.METRIC") and the crashes that could not be overcome."""
    blocking: Mapping[str, str]
    """For a miss, each parameter that presses on a bound, and which: "min" or "max"."""
    pass_rate: float | None
    """For a robust design, the share of fresh draws from `[scatter]` that pass."""

    def __repr__(self) -> str:
        values = ", ".join(f"{name} = {value:.6g}" for name, value in self.parameters.items())
        return f"<{'Design' if self.feasible else 'Nearest miss'} of {self.first_guess.name}: {values}>"


def in_the_way(
    trials: Trials, tolerance: float, point: NDArray[np.float64], result: Result
) -> tuple[tuple[str, ...], dict[str, str]]:
    """What a miss fails to meet, and the bounds that it presses on."""
    # In the real run, a strike on an obstacle spoils every later requirement too. The search's own run shows the root.
    batch = trials.batch(at_tolerance(trials.scenario, tolerance), point[None])
    unmet = [f"{body}.{metric}" for (body, metric), margin in batch.margins.items() if not margin[0] >= 0]
    unmet = unmet or [f"{check.body}.{check.metric}" for check in result.requirements if not check.passed]
    crashed = [body for body, extras in batch.extras.items() if not np.isnan(extras["crash_time"][0])]
    unmet += [f"{body} crashes" for body in crashed or ([result.crash.body] if result.crash and not unmet else [])]

    landscape = trials.landscape(trials.nominal_cost(tolerance, 0.0))
    cube = landscape.to_cube(point)
    inward = np.where(cube < _AT_BOUND, 1.0, np.where(cube > 1 - _AT_BOUND, -1.0, 0.0))
    here, *inside = shortfall(landscape(np.vstack([cube, cube + _PROBE * np.diag(inward)]))[1])
    return tuple(unmet), {
        name: "min" if way > 0 else "max"
        for name, way, there in zip(trials.names, inward, inside, strict=True)
        if way and there > here + _WORTH_WIDENING
    }
