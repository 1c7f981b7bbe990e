"""The result of a run that has just been made."""

import math
from collections.abc import Mapping
from itertools import chain
from operator import attrgetter

import numpy as np

from roadster.engine import codes
from roadster.engine.model import Event as EventRecord
from roadster.errors import InputError, SolverError
from roadster.orientation import Floats
from roadster.packing.model import Model
from roadster.results.islands import Islands
from roadster.results.notices import notices
from roadster.results.outcomes import Outcomes
from roadster.results.result import Result
from roadster.results.run import Recording
from roadster.results.summary import Event, Metrics, Summary
from roadster.scenario import Scenario
from roadster.scenario.metrics import METRICS


def result_of(scenario: Scenario, run: Recording | Islands, notes: tuple[str, ...] = ()) -> Result:
    """Raises where the run could not start or go on. `notes` are further warnings."""
    recording = _ending(run)
    if recording.status == codes.STARTS_INSIDE:
        raise InputError(_overlap(scenario, recording))
    result = Result(scenario, _Fresh(run, notes))
    if recording.status != codes.GOING:
        raise SolverError(f"{scenario.name}: {_failure(recording)}", recording.end_time, result)
    return result


def _failure(recording: Recording) -> str | None:
    if recording.status == codes.GOING:
        return None
    return f"The solver stopped at t = {recording.end_time:.6g} s because {recording.outcomes.failure(0)}."


def _overlap(scenario: Scenario, recording: Recording) -> str:
    part, other, depth = (float(value[0]) for value in recording.outcomes.engine("culprit", 3))
    names, body = recording.plan.model.names, list(scenario.bodies)[int(recording.outcomes.engine("culprit_body")[0])]
    where = f"bodies.{body}." + ("hull" if part == codes.HULL else f"contacts.{names[int(part)]}")
    if part == codes.HULL and scenario.bodies[body].hull is None:
        where = f"bodies.{body}.size"
    met = "another body's hull" if other == codes.HULL else names[int(other)]
    return (
        f"{scenario.name}: {where} starts {depth:.6g} m inside {met}. "
        f"Change bodies.{body}.position so that it starts clear of it, or just touching."
    )


def _number(values: np.ndarray) -> float | None:
    return None if math.isnan(values[0]) else float(values[0])


def _ending(run: Recording | Islands) -> Recording:
    """The island that failed, if one did."""
    return next((part for part in run.parts if part.status != codes.GOING), run.parts[0])


def read_events(model: Model, rows: Floats) -> tuple[Event, ...]:
    fields = EventRecord.fields
    labels = rows.view(np.int64)[:, [fields[name].offset for name in ("kind", "body", "part", "other")]].tolist()
    numbers = rows[:, fields["numbers"].offset :][:, : fields["numbers"].inline].tolist()
    bodies, names, kinds = list(model.scenario.bodies), model.names, (*codes.EVENT_KINDS, *model.names)
    return tuple(
        Event(t, kinds[kind], bodies[body], names[part], names[other], *rest)
        for (kind, body, part, other), (t, *rest) in zip(labels, numbers, strict=True)
    )


class _Fresh:
    """The data of a run just made, worked out as it is asked for."""

    def __init__(self, run: Recording | Islands, notes: tuple[str, ...]) -> None:
        self._recording, self.columns, self._notes = run, run.table(), notes
        self._own_events: list[tuple[Event, ...]] = []  # of each island
        self._events: tuple[Event, ...] | None = None
        self._summary: Summary | None = None

    def at(self, scenario: Scenario, times: Floats) -> Mapping[str, Floats]:
        return self._recording.table(times)

    def events(self) -> tuple[Event, ...]:
        if self._events is None:
            own = self._own_events = [read_events(part.plan.model, part.event_rows) for part in self._recording.parts]
            self._events = tuple(sorted(chain(*own), key=attrgetter("t"))) if len(own) > 1 else own[0]
        return self._events

    def summary(self) -> Summary:
        if self._summary is None:
            self._summary = self._recording.plan.consult(self._summarise)
        return self._summary

    def _summarise(self) -> Summary:
        scenario, parts = self._recording.plan.scenario, self._recording.parts
        metrics: Metrics = {name: {} for name in scenario.bodies}
        times: Metrics = dict(metrics)
        with np.errstate(all="ignore"):
            residual = Outcomes.energy_residual(*(part.outcomes for part in parts))
            for part in parts:
                for name, record in part.plan.model.bodies.items():
                    found, named = (
                        part.outcomes.metrics(record, scenario.bodies[name], residual),
                        scenario._metrics(name),
                    )
                    metrics[name] = {
                        named[metric] if metric not in METRICS else metric: _number(value)
                        for metric, value in found.items()
                    }
                    times[name] = {
                        metric: None if value is None else _number(part.outcomes.metric_time(record, metric))
                        for metric, value in metrics[name].items()
                    }
        self.events()
        warnings = self._notes + notices(zip(parts, self._own_events, strict=True), metrics)
        return Summary(metrics, times, max(part.steps for part in parts), warnings, _failure(_ending(self._recording)))
