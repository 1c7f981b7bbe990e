"""Recorded motions, and how far from each a run strays when it starts from the first row."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from roadster.analysis.motion import stacked
from roadster.engine import codes
from roadster.errors import InputError, SolverError
from roadster.orientation import (
    Floats,
)
from roadster.packing.machine import Machine, Selection
from roadster.packing.model import Model, pack
from roadster.results import simulate
from roadster.results.outcomes import outcome_words
from roadster.results.plan import step_limit
from roadster.scenario import Scenario
from roadster.scenario.variation import vary

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_LEAST_STEP_LIMIT = 20_000
_STEP_LIMIT_RATIO = 30  # a candidate that takes this many times the stated scenario's steps is given up


@dataclass(frozen=True)
class Mismatch:
    """Means over the rows of one recording."""

    source: str
    position: float | None
    """Distance between the centres of mass, or the sliders' mean error, m. None for a recording of hinges alone."""
    angle: float | None
    """The turn between the attitudes, or the hinges' mean error, rad. None where the recording has no angle."""


def recording_files(paths: Paths) -> list[Path]:
    """A folder stands for its trajectory.csv if it has one, and otherwise for all its CSV files."""
    files: list[Path] = []
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        if not path.is_dir():
            files.append(path)
        elif (path / "trajectory.csv").is_file():
            files.append(path / "trajectory.csv")
        elif inside := sorted(file for file in path.iterdir() if file.suffix.lower() == ".csv"):
            files += inside
        else:
            raise InputError(f"{path}: the folder has no CSV file. Name the recordings, or a folder that holds them.")
    if not files:
        raise InputError("No recording was given. Name at least one file of times and positions.")
    return files


class Recorded(ABC):
    """One recording, and the scenario that starts as it does and lasts as long."""

    scenario: Scenario
    has_position: bool = True
    has_angle: bool
    length: float  # by half of which an error of angle counts as one of position

    def __init__(self, scenario: Scenario, source: str, t: Floats, line: int) -> None:
        self.source, self.times, self._line, self._step_limit = source, t - t[0], line, float(_LEAST_STEP_LIMIT)
        if (duration := float(self.times[-1])) <= 0:
            raise InputError(f"{source}: every row has the same time. Record a stretch of motion.")
        try:
            self.scenario = self._started(scenario).changed({"run.duration": duration, "run.sample": duration})
        except InputError as error:
            raise InputError(self._blamed(error)) from None

    @abstractmethod
    def _started(self, scenario: Scenario) -> Scenario: ...

    @abstractmethod
    def assumptions(self) -> list[str]:
        """What the file leaves unsaid, to follow "the recording has"."""

    @abstractmethod
    def _columns(self) -> list[str]:
        """Those of a run that are held against it."""

    @abstractmethod
    def _selection(self, model: Model) -> Selection:
        """The same, as the engine's words."""

    @abstractmethod
    def _errors(self, rows: Floats) -> tuple[float, float]:
        """The mean distance and angle of those columns from the recording."""

    def _blamed(self, error: Exception) -> str:
        return f"{self.source}: the run from line {self._line} fails. {error}"

    def mismatch(self, values: Mapping[str, float] | None = None) -> Mismatch:
        """For the scenario as stated, or with other values of its parameters."""
        try:
            result = simulate(self.scenario.with_parameters(values) if values else self.scenario)
        except InputError as error:
            raise InputError(self._blamed(error)) from None
        except SolverError as error:
            raise SolverError(self._blamed(error), error.time, error.result) from None
        self._step_limit = max(self._step_limit, _STEP_LIMIT_RATIO * result.steps)
        distance, angle = self._errors(stacked(result.at(self.times), "", " ".join(self._columns())))
        return Mismatch(self.source, distance if self.has_position else None, angle if self.has_angle else None)

    def errors_of(self, candidates: Mapping[str, Floats]) -> Floats:
        """A row of distance and angle for each set of values, which are packed together. NaN where a run fails."""
        variation = vary(self.scenario, stated=candidates)
        model, errors = (
            pack(variation.actual, variation.nominal, variation.count),
            np.full((variation.count, 2), np.nan),
        )
        possible = np.ones(variation.count, dtype=bool)
        for runs in (*variation.problems.values(), *model.problems.values()):
            possible &= ~np.asarray(runs)
        outcomes, limit = outcome_words(model), step_limit(model.scenario.run, self._step_limit)
        selection = self._selection(model)
        for row in np.flatnonzero(possible):
            machine = Machine(model).load(model.varied[row : row + 1], limit, outcomes).mirror()
            states = machine.sample(self.times, selection).T
            machine.finish()
            finished = machine.lanes("status")[0] == codes.GOING and machine.count("sample_count") == len(self.times)
            if finished and np.isfinite(states).all():
                errors[row] = self._errors(states)
        return errors
