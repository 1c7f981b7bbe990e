"""Finding parameters with which a scenario meets its requirements, and then improving its objective."""

import math
import os
from collections.abc import Callable

from roadster.analysis.arguments import LARGEST_SEED, as_scenario, whole_number
from roadster.analysis.design.designer import Designer
from roadster.analysis.design.outcome import Designed
from roadster.analysis.design.scoring import has_obstacles, objective_of
from roadster.errors import InputError
from roadster.scenario import Scenario

__all__ = ["Designed", "design"]

MOST_PARAMETERS = 50
MOST_EFFORT = 1000


def design(
    scenario: Scenario | str | os.PathLike[str],
    seed: int = 0,
    *,
    robust: bool | None = None,
    effort: int = 1,
    progress: Callable[[float], object] | None = None,
) -> Designed:
    """Vary the parameters of `[design.vary]` until every requirement holds, then improve the objective.

    `robust` (by default `design.robust`) seeks the best pass rate under `[scatter]` in place of the objective.
    `effort` multiplies the work after which the search gives up. `progress` is told the fraction done.
    """
    designer, robust = prepare(as_scenario(scenario), seed, robust, effort, progress or (lambda fraction: None))
    return designer.design(robust)


def prepare(
    scenario: Scenario, seed: int, robust: bool | None, effort: int, progress: Callable[[float], object]
) -> tuple[Designer, bool]:
    """The search, which counts its runs as it goes, and whether it is to be robust."""
    scenario = scenario.nominal()
    seed, effort = whole_number("seed", seed, 0, LARGEST_SEED), whole_number("effort", effort, 1, MOST_EFFORT)
    robust = bool(scenario.design and scenario.design.robust) if robust is None else robust
    _require_designable(scenario, robust)
    return Designer(scenario, seed, effort, progress), robust


def _require_designable(scenario: Scenario, robust: bool) -> None:
    name = scenario.name
    if scenario.design is None:
        raise InputError(f"{name}: has no [design] table. Add one, with vary.PARAMETER = {{ min = 0, max = 1 }}.")
    if len(scenario.design.vary) > MOST_PARAMETERS:
        raise InputError(f"{name}: design.vary has {len(scenario.design.vary)} parameters. Keep to {MOST_PARAMETERS}.")
    for parameter, bounds in scenario.design.vary.items():
        if not math.isfinite(bounds.max - bounds.min):
            raise InputError(f"{name}: design.vary.{parameter} has too wide a range to search. Narrow it.")
    noisy = any(body.control and body.control.noise for body in scenario.bodies.values())
    if robust and not scenario.scatter and not noisy:
        raise InputError(f"{name}: a robust design needs a [scatter] table. Add one, or design without it.")
    needed = [(body, metric) for body, own in scenario.bodies.items() for metric in own.requirements]
    if objective := objective_of(scenario):
        needed.append(objective[:2])
    for body, metric in needed:
        if metric == "landing_error" and scenario.bodies[body].target is None:
            raise InputError(f"{name}: {body}.landing_error can have no value. Give bodies.{body}.target = [x, y].")
        if metric == "clearance" and not has_obstacles(scenario):
            raise InputError(f"{name}: {body}.clearance can have no value. Give a box obstacle = true, or drop it.")
