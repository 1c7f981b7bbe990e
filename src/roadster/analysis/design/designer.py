"""The course of a design: search coarsely, polish finely, check more finely still, and start afresh if need be."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import accumulate

import numpy as np

from roadster.analysis.design.outcome import Designed, designed_name, in_the_way
from roadster.analysis.design.scoring import may_use_obstacles
from roadster.analysis.design.trials import Trials, at_tolerance, own_tolerance
from roadster.analysis.optimiser import Found, evolve, has_stalled, polish, population_size
from roadster.analysis.study import study
from roadster.errors import InputError
from roadster.orientation import Floats
from roadster.results import Result, simulate
from roadster.results.batch import run_batch
from roadster.scenario import Scenario
from roadster.wording import in_own_units

SEARCH_TOLERANCE = 1e-4  # enough to rank candidates, at half the steps of the default
POLISH_TOLERANCE = 1e-7  # small beside the polish's differences
RECHECK_RATIO = 100  # how much tighter the last run is than both the scenario's and the polish's
TIGHTEST = 1e-13

_WORK = 4e6  # solver steps after which no new population starts: some 20 s of a car's runs
_ATTEMPTS = 12  # populations, for scenarios so cheap that the steps would never run out
_AGREEMENTS, _SAME_MISS = 4, 1.02  # so many populations that end within this ratio of one miss settle the matter
_PATIENCE = 2  # and so do so many in a row that come no nearer, if the miss is wide and the work is not slight
_SLIGHT_WORK = 3e5  # solver steps: about one population of a car's runs
_GENERATIONS = 150
_AFTER_FEASIBLE = 10  # generations that a population goes on for, to choose the basin with the better objective
_POLISH_ITERATIONS = 20
_HOPS, _HOP_GENERATIONS, _HOP_REACH = 3, 6, 0.05
_WORTH_A_HOP = 0.002  # the relative gain that earns another
_ROBUST_DRAWS, _ROBUST_GENERATIONS, _ROBUST_ITERATIONS = 96, 60, 5
_PROOF_RUNS = 1000


class Designer:
    def __init__(self, scenario: Scenario, seed: int, effort: int, progress: Callable[[float], object]) -> None:
        self.scenario, self.seed, self.effort, self.progress = scenario, seed, effort, progress
        self.random = np.random.default_rng(seed)
        self.trials = Trials(scenario, self._report)
        self.fine = POLISH_TOLERANCE
        self._stage = (0.0, 1.0, 0, 1.0)

    def design(self, robust: bool) -> Designed:
        trials = self.trials
        self._enter(0.0, 0.4 if robust else 1.0, 40 * population_size(len(trials.names)))
        point = self._nominal_design(widest=robust)
        result, feasible = self._recheck(point)
        pass_rate = None
        if robust and feasible:
            sturdier = self._robust_design(point)
            if (checked := self._recheck(sturdier))[1]:
                point, result = sturdier, checked[0]
            # Fresh draws: those that the search saw would flatter it.
            pass_rate = study(self._with(point), _PROOF_RUNS, (self.seed + 1) % 2**63).pass_rate
        unmet, blocking = ((), {}) if feasible else in_the_way(trials, self.fine, point, result)
        self.progress(1.0)
        parameters = dict(zip(trials.names, point.tolist(), strict=True))
        return Designed(
            feasible, parameters, self._with(point), result, self.scenario, trials.runs, unmet, blocking, pass_rate
        )

    def _enter(self, low: float, high: float, expected_runs: float) -> None:
        self._stage = (low, high, self.trials.runs, expected_runs)

    def _report(self) -> None:
        """How long a search takes is not known, so the bar slows as it nears the end of a stage."""
        low, high, first, expected = self._stage
        done = (self.trials.runs - first) / expected
        self.progress(low + (high - low) * done / (1 + done**2) ** 0.5)

    def _with(self, point: Floats) -> Scenario:
        values = in_own_units(self.scenario, dict(zip(self.trials.names, point.tolist(), strict=True)))
        return self.scenario.with_parameters(values).changed({"name": designed_name(self.scenario.name)})

    def _nominal_design(self, widest: bool) -> Floats:
        trials = self.trials
        misses: list[tuple[Found, bool]] = []
        for attempt in range(_ATTEMPTS * self.effort):
            found = self._attempt(trials.first_guess if attempt == 0 else None, widest)
            if self._passes(found.point):
                return found.point
            misses.append((found, trials.ghost))
            if found.feasible and trials.ghost and not self._passes(found.point, self.fine):
                misses[-1] = replace(found, shortfall=np.inf), False
                trials.ghost = False  # Something meets an obstacle that the clearance does not measure.
            elif found.feasible:
                self.fine = max(self.fine / RECHECK_RATIO, TIGHTEST)  # The motion is too sensitive for the polish.
            elif may_use_obstacles(self.scenario):
                trials.ghost = not trials.ghost
            if self._gives_up([miss for miss, _ in misses]):
                break
        nearest, trials.ghost = min(misses, key=lambda miss: miss[0].rank)
        # The requirements may leave room for a design, though not for the margin.
        return polish(trials.landscape(trials.nominal_cost(self.fine, 0.0, widest=True)), nearest.point).point

    def _gives_up(self, misses: list[Found]) -> bool:
        """Judged by counts and never by the clock, so that one seed gives one answer."""
        nearest = list(accumulate(misses, partial(min, key=lambda miss: miss.rank)))
        least, work = nearest[-1].shortfall, self.trials.work / self.effort
        agreeing = sum(miss.shortfall <= _SAME_MISS * least for miss in misses)
        hopeless = nearest[-1].misses_widely and least < np.inf and has_stalled(nearest, _PATIENCE * self.effort)
        return work > _WORK or agreeing >= _AGREEMENTS * self.effort or (hopeless and work > _SLIGHT_WORK)

    def _attempt(self, start: Floats | None, widest: bool) -> Found:
        trials = self.trials
        coarse = trials.landscape(trials.nominal_cost(SEARCH_TOLERANCE, widest=widest))
        feasible_for = 0

        def stop() -> bool:
            nonlocal feasible_for
            feasible_for += coarse.best.feasible
            return feasible_for > _AFTER_FEASIBLE * self.effort or trials.work > 2 * _WORK * self.effort

        rough = evolve(coarse, self.random, start, _GENERATIONS, stop=stop)
        fine = trials.landscape(trials.nominal_cost(self.fine, widest=widest))
        found = polish(fine, rough.point, _POLISH_ITERATIONS)
        # A polish can stall at a kink or a cliff. A small population steps around it, and the polish goes on.
        for _ in range(_HOPS * self.effort):
            if not found.feasible or trials.work > _WORK * self.effort:
                break
            near = trials.landscape(trials.nominal_cost(SEARCH_TOLERANCE, widest=widest))
            before = found
            hop = evolve(near, self.random, found.point, _HOP_GENERATIONS, reach=_HOP_REACH)
            found = polish(fine, hop.point, _POLISH_ITERATIONS)
            if found.cost > before.cost - _WORTH_A_HOP * abs(before.cost):
                break
        return found

    def _robust_design(self, start: Floats) -> Floats:
        """Every candidate meets the same draws, so their pass rates differ by merit and not by luck."""
        trials, draws = self.trials, _ROBUST_DRAWS * self.effort
        limit = trials.work + _WORK * self.effort
        self._enter(0.4, 1.0, 200 * draws)
        coarse = trials.landscape(trials.failure_cost(SEARCH_TOLERANCE, self.seed, draws // 2, screened=True))
        rough = evolve(coarse, self.random, start, _ROBUST_GENERATIONS, reach=0.3, stop=lambda: trials.work > limit)
        fine = trials.landscape(trials.failure_cost(SEARCH_TOLERANCE / 100, self.seed, draws, screened=False))
        fine(fine.to_cube([start, rough.point]))
        return polish(fine, fine.best.point, _ROBUST_ITERATIONS).point

    def _tight(self) -> float:
        return max(min(own_tolerance(self.scenario), self.fine) / RECHECK_RATIO, 1e-14)

    def _passes(self, point: Floats, *tolerances: float) -> bool:
        """Whether a design passes among real obstacles: by default at its own tolerance and at the tighter one."""
        stated = self.trials.stated(point[None])
        return all(
            run_batch(at_tolerance(self.scenario, tolerance), stated=stated).passed[0]
            for tolerance in tolerances or (own_tolerance(self.scenario), self._tight())
        )

    def _recheck(self, point: Floats) -> tuple[Result, bool]:
        """The run to report, and whether it and the tighter one both pass. If only one fails, it is that one."""
        try:
            designed = self._with(point)
        except InputError as error:
            raise InputError(f"{error} No values within design.vary that were tried are possible. Check it.") from None
        result = simulate(designed)
        if not result.passed:
            return result, False
        tighter = simulate(at_tolerance(designed, self._tight()))
        return (result, True) if tighter.passed else (tighter, False)
