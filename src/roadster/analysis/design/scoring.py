"""How near each run of a batch comes to passing, as numbers that have a slope even where the run is a disaster.

Each bound of each requirement gives a slack: the room left, over the size of the bound (or half the window, where
there are two). A crash and a strike on an obstacle give one more each for every body. Nothing here knows a stunt.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from roadster.orientation import Floats
from roadster.results.batch import Batch
from roadster.results.outcomes import STANDARD_GRAVITY
from roadster.scenario import Body, Requirement, Scenario
from roadster.scenario.mechanism.start import assemble
from roadster.scenario.world import is_obstacle

_NO_VALUE = 30.0  # the slack lost to a null metric: worse than any ordinary miss
_UNFINISHED = 1e4  # and to a run that cannot start or finish
_CRASH_SPEED = 5.0  # m/s; a crash this fast counts twice as much as the gentlest
_OBSTACLE_GAP = 1.0  # m; the scale of a clearance that no requirement names


def objective_of(scenario: Scenario) -> tuple[str, str, float] | None:
    """The body and metric to improve, and the sign that makes it a cost."""
    goal = scenario.design
    if goal is None or (named := goal.minimize or goal.maximize) is None:
        return None
    body, _, metric = named.partition(".")
    return body, scenario._metrics(body)[metric], 1.0 if goal.minimize else -1.0


def has_obstacles(scenario: Scenario) -> bool:
    tables = [scenario.surfaces, *(body.surfaces for body in scenario.bodies.values())]
    return any(is_obstacle(surface) for table in tables for surface in table.values())


def may_use_obstacles(scenario: Scenario) -> bool:
    """Whether a passing run might touch an obstacle, with a wheel for instance. A ghost run could not show that."""
    return has_obstacles(scenario) and any("clearance" not in body.requirements for body in scenario.bodies.values())


def bound_scale(bounds: Requirement) -> float:
    stated = [bound for bound in (bounds.min, bounds.max) if bound is not None]
    return (stated[-1] - stated[0]) / 2 or abs(stated[0]) or 1.0


def slacks(scenario: Scenario, batch: Batch, ghost: bool) -> Floats:
    """A row for each run and a column for each condition, which holds where it is positive."""
    starts = assemble(scenario).bodies
    bodies = (_body_slacks(scenario, name, start.position[2], batch, ghost) for name, start in starts.items())
    columns = np.column_stack([column for own in bodies for column in own])
    unfinished = np.any([np.zeros(len(columns), dtype=bool), *batch.failures.values()], axis=0)
    columns[unfinished] = -_UNFINISHED
    return np.nan_to_num(columns, nan=-_UNFINISHED)


def _body_slacks(scenario: Scenario, name: str, height: float, batch: Batch, ghost: bool) -> Iterator[Floats]:
    body, metrics, extras = scenario.bodies[name], batch.metrics[name], batch.extras[name]
    no_value = -_NO_VALUE * (1 + _distance_from_landing(scenario, body, height, metrics, extras))
    unbounded = -_NO_VALUE * (1 + metrics["impact_speed"] / _CRASH_SPEED)  # A gentler impact is nearer to none.
    for metric, bounds in body.requirements.items():
        # The batch's margin, unlike the stated bounds, follows a bound that is a formula of the varied parameters.
        margin = batch.margins[name, metric] / bound_scale(bounds)
        yield np.where(np.isnan(margin), no_value, np.where(np.isinf(margin), unbounded, margin))
    yield np.where(np.isnan(extras["crash_time"]), 1.0, -1 - abs(extras["crash_speed"]) / _CRASH_SPEED)
    if ghost:
        yield np.nan_to_num(metrics["clearance"] / _OBSTACLE_GAP, nan=1.0)
    if (objective := objective_of(scenario)) and objective[0] == name:
        value = metrics[objective[1]]
        yield np.where(np.isnan(value), no_value, np.where(np.isinf(value), unbounded, 1.0))


def _distance_from_landing(
    scenario: Scenario, body: Body, height: float, metrics: Mapping[str, Floats], extras: Mapping[str, Floats]
) -> Any:
    """A body still aloft is nearer to landing the lower it is heading; one that never left, the harder it tried."""
    duration = scenario.run.duration
    heading_for = metrics["final_z"] - height + extras["final_vz"] * duration / 4
    aloft = 1 + 2 / np.pi * np.arctan(heading_for / (STANDARD_GRAVITY * duration**2 / 2))
    lift = metrics["thrust_impulse"] / ((body.mass_properties()[0] or 1.0) * STANDARD_GRAVITY * duration)
    return np.where(extras["flight_time"] > 0, aloft, 2 + 2 / (1 + metrics["peak_g"] + lift))


def tightness(slack: Floats) -> Floats:
    """A smooth stand-in for the least slack, negated: the cost where no objective is stated."""
    return np.asarray(np.logaddexp.reduce(-8 * np.arcsinh(slack), axis=-1) / 8)
