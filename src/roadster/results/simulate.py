"""Simulating a scenario."""

import math
import os

import numpy as np

from roadster.engine import codes
from roadster.engine.model import Event as EventRecord
from roadster.errors import InputError, SolverError
from roadster.results.notices import notices
from roadster.results.outcomes import FAILURES
from roadster.results.records import Event, Metrics, Summary
from roadster.results.result import Result
from roadster.results.run import Progress, Recording, plan_for
from roadster.scenario import Scenario, load


def simulate(scenario: Scenario | str | os.PathLike[str], progress: Progress | None = None) -> Result:
    """Run a scenario. `progress` is told the fraction done, about twenty times a second."""
    scenario = scenario if isinstance(scenario, Scenario) else load(scenario)
    plan = plan_for(scenario)
    # A user's function may not give the same answers twice, so such a run is not repeated for its forces.
    repeatable = not any(body.forces for body in scenario.bodies.values())
    recording = Recording(plan, plan.plain if repeatable else plan.detailed, plan.times, progress)
    if recording.status == codes.STARTS_INSIDE:
        raise InputError(_overlap(scenario, recording))
    result = Result(scenario, _Fresh(recording, detailed=not repeatable))
    if recording.status != codes.GOING:
        raise SolverError(f"{scenario.name}: {_failure(recording)}", recording.end_time, result)
    return result


def _failure(recording: Recording) -> str | None:
    if recording.status == codes.GOING:
        return None
    return f"The solver stopped at t = {recording.end_time:.6g} s because {FAILURES[recording.status]}."


def _overlap(scenario: Scenario, recording: Recording) -> str:
    part, other, depth = (float(value[0]) for value in recording.outcomes.engine("culprit", 3))
    names, body = recording.plan.model.names, list(scenario.bodies)[int(recording.outcomes.engine("culprit_body")[0])]
    where = f"bodies.{body}." + ("hull" if part == codes.HULL else f"contacts.{names[int(part)]}")
    if part == codes.HULL and scenario.bodies[body].hull is None:
        where = f"bodies.{body}.size"
    return (
        f"{scenario.name}: {where} starts {depth:.6g} m inside {names[int(other)]}. "
        f"Change bodies.{body}.position so that it starts clear of it, or just touching."
    )


def _number(values: np.ndarray) -> float | None:
    return float(values[0]) if math.isfinite(values[0]) else None


class _Fresh:
    """The data of a run just made, worked out as it is asked for."""

    def __init__(self, recording: Recording, detailed: bool) -> None:
        self._recording, self._detailed = recording, detailed
        self._events: tuple[Event, ...] | None = None
        self._summary: Summary | None = None

    def table(self, column: str | None = None) -> Recording:
        if not self._detailed and column not in self._recording:
            plan = self._recording.plan
            self._recording, self._detailed = Recording(plan, plan.detailed, plan.times), True
        return self._recording

    def events(self) -> tuple[Event, ...]:
        if self._events is None:
            model, rows, fields = self._recording.plan.model, self._recording.event_rows, EventRecord.fields
            labels = rows.view(np.int64)[
                :, [fields[name].offset for name in ("kind", "body", "part", "other")]
            ].tolist()
            numbers = rows[:, fields["numbers"].offset :][:, : fields["numbers"].inline].tolist()
            bodies, names = list(model.scenario.bodies), model.names
            self._events = tuple(
                Event(t, codes.EVENT_KINDS[kind], bodies[body], names[part], names[other], *rest)
                for (kind, body, part, other), (t, *rest) in zip(labels, numbers, strict=True)
            )
        return self._events

    def summary(self) -> Summary:
        if self._summary is None:
            recording = self._recording
            outcomes, model = recording.outcomes, recording.plan.model
            metrics: Metrics = {}
            times: Metrics = {}
            with np.errstate(all="ignore"):
                residual = outcomes.energy_residual()
                for name, record in model.bodies.items():
                    found = outcomes.metrics(record, model.scenario.bodies[name], residual)
                    metrics[name] = {metric: _number(value) for metric, value in found.items()}
                    times[name] = {
                        metric: None if value is None else _number(outcomes.metric_time(record, metric))
                        for metric, value in metrics[name].items()
                    }
            steps = int(outcomes.engine("steps")[0])
            self._summary = Summary(metrics, times, steps, notices(recording, self.events()), _failure(recording))
        return self._summary
