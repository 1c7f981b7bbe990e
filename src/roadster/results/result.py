"""The result of a run."""

import difflib
import functools
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from roadster.display import TO_HTML
from roadster.errors import InputError
from roadster.orientation import Floats, quat_to_matrix
from roadster.results.folder import write_run
from roadster.results.frames import data_frame
from roadster.results.islands import Islands, make_run
from roadster.results.plan import Plan
from roadster.results.run import Recording
from roadster.results.summary import Check, Event, Metrics, Summary, check_requirements
from roadster.scenario import Scenario

Value = TypeVar("Value")


class Source(Protocol):
    """Where a result's data comes from: a run just made, or a folder."""

    @property
    def columns(self) -> Mapping[str, Floats]: ...

    def at(self, scenario: Scenario, times: Floats) -> Mapping[str, Floats]: ...

    def events(self) -> tuple[Event, ...]: ...

    def summary(self) -> Summary: ...


@dataclass
class Stored:
    """The data of a run whose steps were left behind."""

    columns: Mapping[str, Floats]
    all_events: tuple[Event, ...]
    whole_summary: Summary
    _recording: Recording | Islands | None = None

    def at(self, scenario: Scenario, times: Floats) -> Mapping[str, Floats]:
        self._recording = self._recording or make_run(scenario)
        return self._recording.table(times[: times.searchsorted(self._recording.reached)])

    def events(self) -> tuple[Event, ...]:
        return self.all_events

    def summary(self) -> Summary:
        return self.whole_summary


def look_up(table: Mapping[str, Value], column: str, otherwise: str = "See .columns.") -> Value:
    if column not in table:
        near = difflib.get_close_matches(str(column), list(table), 1)
        raise KeyError(f"{column} is not a column. " + (f"Did you mean {near[0]}?" if near else otherwise))
    return table[column]


class Result:
    """A run's columns, events, metrics and verdict. `roadster.simulate` and `roadster.open_run` make one."""

    def __init__(
        self, scenario: Scenario, source: Source, units: Mapping[str, str] | None = None, lost_forces: bool = False
    ) -> None:
        """`units` are those of stored columns. `lost_forces` says that the run had Python forces, now left behind."""
        self.scenario, self._source, self._units, self._lost_forces = scenario, source, units, lost_forces

    def __getitem__(self, column: str) -> Floats:
        return look_up(self._source.columns, column)

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __contains__(self, column: str) -> bool:
        return column in self._source.columns

    def __repr__(self) -> str:
        return f"<Result of {self.scenario.name}: {'passed' if self.passed else 'failed'}, {self.steps:,} steps>"

    def __str__(self) -> str:
        from roadster.results.verdict import verdict_lines  # which imports this module

        return "\n".join(verdict_lines(self))

    def __reduce__(self) -> tuple[Any, ...]:
        stored = Stored(dict(self._source.columns), self._source.events(), self._source.summary())
        return Result, (self.scenario, stored, self._units, self._lost_forces)

    @property
    def _python_forces(self) -> bool:
        return self._lost_forces or any(body.forces for body in self.scenario.bodies.values())

    def _repr_html_(self) -> str:
        return TO_HTML["Result"](self)

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self._source.columns)

    def unit(self, column: str) -> str:
        if self._units is None:
            columns = Plan(self.scenario).layout.columns
            self._units = {"t": "s"} | {name: column.unit for name, column in columns.items()}
        return look_up(self._units, column)

    @property
    def events(self) -> Sequence[Event]:
        return self._source.events()

    @property
    def metrics(self) -> Metrics:
        return self._source.summary().metrics

    @property
    def metric_times(self) -> Metrics:
        """When each metric took its value."""
        return self._source.summary().metric_times

    @property
    def steps(self) -> int:
        return self._source.summary().steps

    @property
    def warnings(self) -> tuple[str, ...]:
        return self._source.summary().warnings

    @property
    def failure(self) -> str | None:
        """Why the solver stopped before the end, if it did."""
        return self._source.summary().failure

    @functools.cached_property
    def requirements(self) -> tuple[Check, ...]:
        return check_requirements(self.scenario, self._source.summary())

    @property
    def crash(self) -> Event | None:
        return next((event for event in self.events if event.kind == "crash"), None)

    @property
    def passed(self) -> bool:
        """Whether the run reached its end, met every requirement, and had no crash."""
        return self.failure is None and self.crash is None and all(check.passed for check in self.requirements)

    def vector(self, prefix: str, names: str) -> Floats:
        """Several columns side by side: `vector("car_", "x y z")`."""
        return np.stack([self[prefix + name] for name in names.split()], axis=-1)

    def at(self, times: ArrayLike) -> Mapping[str, Floats]:
        """Every column at other times, from the solver's own interpolant. At an event, the state just after it."""
        if self._lost_forces:
            raise InputError("Result.at repeats the run, and a folder does not hold its Python forces. Simulate it.")
        wanted = np.array(times, dtype=float, ndmin=1)
        end = self["t"][-1] if len(self["t"]) else 0.0
        if wanted.ndim != 1 or not (np.all(np.diff(wanted) >= 0) and np.all((wanted >= 0) & (wanted <= end))):
            raise InputError(f"Result.at: give a list of times in rising order, from 0 to {end:g} s.")
        return self._source.at(self.scenario, wanted)

    def point(self, body: str, at: ArrayLike) -> tuple[Floats, Floats, Floats]:
        """World position, velocity and acceleration of a material point, given like a part's `at`."""
        if body not in self.scenario.bodies or np.shape(at) != (3,):
            raise InputError(f"Result.point: give one of the bodies {', '.join(self.scenario.bodies)}, and [x, y, z].")
        own, prefix = self.scenario.bodies[body], f"{body}_"
        com = self.vector(prefix, "com_x com_y com_z") if own.tanks else own.mass_properties()[1]
        arm_B = np.subtract(np.asarray(at, float), com)
        R, rates = quat_to_matrix(self.vector(prefix, "qw qx qy qz")), self.vector(prefix, "p q r")
        swing = np.cross(rates, arm_B)
        pull = np.cross(self.vector(prefix, "p_dot q_dot r_dot"), arm_B) + np.cross(rates, swing)
        return (
            self.vector(prefix, "x y z") + (R @ arm_B[..., None])[..., 0],
            self.vector(prefix, "vx vy vz") + np.einsum("nij,nj->ni", R, swing),
            self.vector(prefix, "ax ay az") + np.einsum("nij,nj->ni", R, pull),
        )

    def to_frame(self) -> Any:
        """The columns as a pandas DataFrame."""
        return data_frame(self._source.columns)

    def save(self, folder: str | os.PathLike[str], mat: bool = False) -> list[Path]:
        """Write the scenario, trajectory, events and summary, and with `mat` a MATLAB file. Returns their paths."""
        return write_run(self, Path(folder), mat)
