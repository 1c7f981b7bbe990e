"""Recorded motions, and how far from each a run strays when it starts from the first row."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from roadster.analysis.motion import stacked, without_stops
from roadster.engine import codes
from roadster.engine.jit.layout import LANES
from roadster.errors import InputError, SolverError
from roadster.orientation import Floats
from roadster.packing.machine import Machine, Selection
from roadster.packing.model import Model, pack
from roadster.results import simulate
from roadster.results.outcomes import Outcomes, outcome_words
from roadster.results.plan import step_limit
from roadster.scenario import Scenario
from roadster.scenario.variation import vary

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_LEAST_STEP_LIMIT = 20_000
_STEP_LIMIT_RATIO = 30  # a candidate that takes this many times the stated scenario's steps is given up
_ROWS_AT_ONCE = 2**19  # of all candidates together
_ROWS_FOR_EFFECTS = 2000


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
            self.scenario = self._started(without_stops(scenario)).changed(
                {"run.duration": duration, "run.sample": duration}
            )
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
    def _gaps(self, states: Floats) -> tuple[Floats, Floats]:
        """The distance and the angle of each row of those columns from the recording's. Runs may be stacked."""

    @abstractmethod
    def _weights(self) -> Floats:
        """The metres that a unit of each column counts for."""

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
        columns = result.at(np.minimum(self.times, result["t"][-1]))  # An event may have stopped it.
        distance, angle = (float(gaps.mean()) for gaps in self._gaps(stacked(columns, "", " ".join(self._columns()))))
        return Mismatch(self.source, distance if self.has_position else None, angle if self.has_angle else None)

    def errors_of(self, candidates: Mapping[str, Floats], stretches: int = 1) -> Floats:
        """By set of values and by stretch of rows, the distance and the angle. NaN where a run fails.

        The mean over the stretches is the mean over the rows.
        """
        starts = np.arange(stretches) * len(self.times) // stretches
        errors = np.full((len(next(iter(candidates.values()))), stretches, 2), np.nan)
        for runs, states in self._motions(candidates, self.times):
            errors[runs] = np.add.reduceat(np.stack(self._gaps(states), axis=-1), starts, axis=1)
        return np.asarray(errors * (stretches / len(self.times)))

    def effects(self, pairs: Mapping[str, Floats]) -> Floats:
        """The inner products of the changes in the motion from each set of values in the first half to its match."""
        times = self.times[:: -(-len(self.times) // _ROWS_FOR_EFFECTS)]
        motions = np.full((len(next(iter(pairs.values()))), len(times), len(self._columns())), np.nan)
        for runs, states in self._motions(pairs, times):
            motions[runs] = states * self._weights()
        changes = np.subtract(*np.split(motions.reshape(len(motions), -1), 2))
        return np.asarray(changes @ changes.T / len(times))

    def _motions(self, candidates: Mapping[str, Floats], times: Floats) -> Iterator[tuple[NDArray[np.intp], Floats]]:
        """Run sets of values in the engine's lanes. Yields those that finish, some at a time, with their columns."""
        variation = vary(self.scenario, stated=candidates)
        model = pack(variation.actual, variation.nominal, variation.count)
        possible = variation.possible(model.problems)
        words, limit = outcome_words(model), step_limit(model.scenario.run, self._step_limit)
        chosen, at_once = np.flatnonzero(possible), LANES * max(1, _ROWS_AT_ONCE // (LANES * len(times)))
        for first in range(0, len(chosen), at_once):
            runs = chosen[first : first + at_once]
            machine = Machine(model).load(model.varied[runs], limit, words)
            states = machine.sample_each(times, self._selection(model))
            machine.finish()
            finished = Outcomes(model, words, machine.outcomes).engine("status") == codes.GOING
            finished &= np.isfinite(states).all(axis=(1, 2))
            yield runs[finished], states[finished]
