"""What a design found, and what stood in its way."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from roadster.analysis.design.trials import Trials
from roadster.analysis.search import Cost, shortfall
from roadster.results import Result
from roadster.scenario import Scenario

_AT_BOUND = 0.01  # of the range
_PROBE = 0.02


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
    blocking: Mapping[str, str]
    """For a miss, each parameter that presses on a bound, and which: "min" or "max"."""
    pass_rate: float | None
    """For a robust design, the share of fresh draws from `[scatter]` that pass."""

    def __repr__(self) -> str:
        values = ", ".join(f"{name} = {value:.6g}" for name, value in self.parameters.items())
        return f"<{'Design' if self.feasible else 'Nearest miss'} of {self.scenario.name}: {values}>"


def bounds_in_the_way(trials: Trials, cost: Cost, point: NDArray[np.float64]) -> dict[str, str]:
    """The bounds that a miss rests on, leaving out those where a step inward makes no difference or helps."""
    landscape = trials.landscape(cost)
    cube = landscape.to_cube(point)
    inward = np.where(cube < _AT_BOUND, 1.0, np.where(cube > 1 - _AT_BOUND, -1.0, 0.0))
    here, *inside = shortfall(landscape(np.vstack([cube, cube + _PROBE * np.diag(inward)]))[1])
    return {
        name: "min" if way > 0 else "max"
        for name, way, there in zip(trials.names, inward, inside, strict=True)
        if way and there > here + 1e-6
    }
