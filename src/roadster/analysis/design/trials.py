"""Trying candidate designs on the batch engine, and keeping count of the work."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from roadster.analysis.arguments import usable_cores
from roadster.analysis.design.scoring import objective_of, slacks, tightness
from roadster.analysis.optimiser import Cost, Landscape, Scores
from roadster.analysis.pool import Pool
from roadster.analysis.study.draws import noise_seeds, scattered, standard_draws
from roadster.orientation import Floats
from roadster.packing.settings import tolerance_of
from roadster.results.batch import Batch, run_batch
from roadster.scenario import Scenario

MARGIN = 0.005
"""The slack that a design keeps, so that another solver setting or a rounded parameter does not fail it."""

_EDGE = 6.0  # the smoothed pass count turns over within a sixth of a requirement's scale
_LEAST_STEP_LIMIT = 5000
_STEP_LIMIT_RATIO = 30  # a candidate that takes this many times the first guess's steps is given up
_STEPS_PER_RUN = 40  # what a run costs beyond its steps
_RUNS_PER_THREAD = 256  # fewer would spend their time packing, which holds the GIL


def at_tolerance(scenario: Scenario, tolerance: float) -> Scenario:
    """A fixed-step method has no tolerance, and is left as it is."""
    return scenario.changed({"run.tolerance": tolerance}) if scenario.run.step is None else scenario


def own_tolerance(scenario: Scenario) -> float:
    return float(tolerance_of(scenario.run))


class Trials:
    """`ghost` lets candidates pass through obstacles, so that the depth of a strike says which way is out."""

    def __init__(self, scenario: Scenario, tick: Callable[[], object]) -> None:
        assert scenario.design is not None
        self.scenario, self.names, self._tick = scenario, tuple(scenario.design.vary), tick
        self.lower, self.upper = np.array([(own.min, own.max) for own in scenario.design.vary.values()]).T
        self.first_guess = np.array([scenario.parameters[name].value for name in self.names])
        self.ghost = True
        self.runs, self.work = 0, 0.0
        steps = float(np.nan_to_num(run_batch(scenario, ghost=True).steps[0]))
        self._step_limit = max(_LEAST_STEP_LIMIT, _STEP_LIMIT_RATIO * steps)

    def landscape(self, cost: Cost) -> Landscape:
        return Landscape(cost, self.lower, self.upper)

    def stated(self, points: Floats) -> dict[str, Floats]:
        return dict(zip(self.names, points.T, strict=True))

    def batch(self, scenario: Scenario, points: Floats) -> Batch:
        batch = run_batch(scenario, None, self.stated(points), None, self.ghost, self._step_limit, self._wait)
        self._count(batch)
        return batch

    def nominal_cost(
        self, tolerance: float, margin: float = MARGIN, widest: bool = False
    ) -> Callable[[Floats], Scores]:
        """The objective under the requirements; or, with `widest` or with no objective, the tightest requirement."""
        scenario, objective = at_tolerance(self.scenario, tolerance), None if widest else objective_of(self.scenario)

        def cost(points: Floats) -> Scores:
            batch = self.batch(scenario, points)
            slack = slacks(scenario, batch, self.ghost)
            if objective is None:
                return Scores(tightness(slack), slack - margin)
            body, metric, sign = objective
            return Scores(sign * batch.metrics[body][metric], slack - margin)

        return cost

    def failure_cost(self, tolerance: float, seed: int, draws: int, screened: bool) -> Cost:
        """The share of draws that fail. `screened` spends none on a point that fails even without scatter."""
        scenario, nominal = at_tolerance(self.scenario, tolerance), self.nominal_cost(tolerance, widest=True)

        def cost(points: Floats) -> Scores:
            failing, slack = np.ones(len(points)), nominal(points).slack
            assert slack is not None
            chosen = (slack >= 0).all(axis=1) | (not screened)
            if chosen.any():
                tight = tightness(self._scattered_slack(scenario, points[chosen], seed, draws))
                # A failure counts as nearly one and a pass as nearly none, with a slope across the edge.
                failing[chosen] = (1 + np.tanh(_EDGE * tight)).mean(axis=1) / 2
            return Scores(failing, slack)

        return cost

    def _scattered_slack(self, scenario: Scenario, points: Floats, seed: int, draws: int) -> Floats:
        """The slacks of each point under the same draws, by point, draw and condition."""
        stated = self.stated(np.repeat(points, draws, axis=0))
        standard = standard_draws(scenario.scatter, seed, 0, draws)
        drawn = scattered(scenario, {name: np.tile(own, len(points)) for name, own in standard.items()}, stated)
        seeds = np.tile(noise_seeds(seed, 0, draws), len(points))

        def run(rows: NDArray[np.intp]) -> Batch:
            own_drawn, own_stated = ({name: own[rows] for name, own in table.items()} for table in (drawn, stated))
            return run_batch(scenario, own_drawn, own_stated, seeds[rows], self.ghost, self._step_limit)

        pieces = np.array_split(np.arange(len(seeds)), max(1, len(seeds) // _RUNS_PER_THREAD))
        found = []
        pool = Pool(1 if scenario._runs_python else usable_cores())
        try:
            for batch in pool.map(run, pieces):
                self._count(batch)
                found.append(slacks(scenario, batch, self.ghost))
        finally:
            pool.shutdown(cancel_futures=True)
        return np.concatenate(found).reshape(len(points), draws, -1)

    def _wait(self, fraction: float) -> None:
        self._tick()

    def _count(self, batch: Batch) -> None:
        """Work is counted in solver steps and not in seconds, so that one seed gives one answer on any machine."""
        stopped = sum(int(runs.sum()) for text, runs in batch.failures.items() if "too many steps" in text)
        self.runs += len(batch.steps)
        self.work += float(np.nansum(batch.steps)) + _STEPS_PER_RUN * len(batch.steps) + stopped * self._step_limit
        self._tick()
