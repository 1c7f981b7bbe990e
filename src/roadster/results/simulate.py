"""Simulating a scenario."""

import os

from roadster.results.fresh import result_of
from roadster.results.islands import make_run
from roadster.results.result import Result
from roadster.results.run import Progress
from roadster.results.stepping import controlled_run
from roadster.scenario import Scenario, load


def simulate(scenario: Scenario | str | os.PathLike[str], progress: Progress | None = None) -> Result:
    """Run a scenario. `progress` is told the fraction done, about twenty times a second."""
    scenario = scenario if isinstance(scenario, Scenario) else load(scenario)
    if scenario.controller is not None:
        return controlled_run(scenario, progress)
    return result_of(scenario, make_run(scenario, progress))
