"""What a result holds besides its columns: events, metrics, and the checks of its requirements."""

from typing import NamedTuple

from roadster.results.outcomes import margin
from roadster.scenario import Scenario

Metrics = dict[str, dict[str, float | None]]


class Event(NamedTuple):
    """Something that happened, at a point (x, y, z) where the normal (nx, ny, nz) faced the body."""

    t: float
    kind: str
    body: str
    part: str
    other: str
    speed: float
    impulse: float
    energy: float
    """Gained in an impact, so negative for a loss."""
    x: float
    y: float
    z: float
    nx: float
    ny: float
    nz: float


class Check(NamedTuple):
    """A requirement and how the run met it. `margin` is negative outside the bounds."""

    body: str
    metric: str
    min: float | None
    max: float | None
    value: float | None
    margin: float | None
    passed: bool
    time: float | None


class Summary(NamedTuple):
    metrics: Metrics
    metric_times: Metrics
    steps: int
    warnings: tuple[str, ...]
    failure: str | None
    """Why the solver stopped early, if it did."""


def check_requirements(scenario: Scenario, summary: Summary) -> tuple[Check, ...]:
    checks = []
    for name, body in scenario.bodies.items():
        for metric, bounds in body.requirements.items():
            value, time = summary.metrics[name][metric], summary.metric_times[name][metric]
            room = None if value is None else float(margin(value, bounds.min, bounds.max))
            named = scenario._metrics(name)[metric] if metric in body.measures else metric
            checks.append(Check(name, named, bounds.min, bounds.max, value, room, room is not None and room >= 0, time))
    return tuple(checks)
