"""Many stepped runs side by side in the engine's lanes. Each has its own clock, and can start again on its own."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from roadster.engine import codes
from roadster.engine.jit.layout import LANES
from roadster.errors import InputError
from roadster.orientation import Floats
from roadster.packing.columns import Column, all_columns
from roadster.packing.machine import Machine, blocks
from roadster.packing.model import Model
from roadster.results.outcomes import Outcomes, outcome_words
from roadster.results.plan import STEP_LIMIT, step_limit
from roadster.results.stepping import DECIMALS, NEARLY, free_inputs

Flags = NDArray[np.bool_]


class _Batch(NamedTuple):
    model: Model
    columns: dict[str, Column]
    runs: Flags  # those that have one of its rows


class Fleet:
    """Each run takes its numbers from a row of a packed batch. Values are arrays, with an entry for each run."""

    def __init__(self, model: Model, count: int, interval: float) -> None:
        self._model, self._count, self._interval = model, count, interval
        self._words, self._outcome_words = blocks(model, -(-count // LANES)), outcome_words(model)
        self._runs = np.minimum(np.arange(len(self._words) * LANES), count - 1)  # by lane: spare ones repeat the last
        self._varied = np.zeros((len(self._runs), model.varied.shape[1]))
        limit, self._inputs = step_limit(model.scenario.run, STEP_LIMIT), free_inputs(model)
        self._machines = [
            Machine(model, words).load(self._varied[LANES * place :][:LANES], limit, self._outcome_words)
            for place, words in enumerate(self._words)
        ]
        for record in self._inputs.values():
            self._words.view(np.int64)[:, record.word("stepped")] = 1
        self._rows, self._ticks, self._ends = np.zeros(count, np.intp), np.zeros(count), np.zeros(count)
        self._defaults = {name: np.zeros(count) for name in self._inputs}
        self._batches: list[_Batch] = []

    def _read(self, word: int) -> Floats:
        return self._words[:, word : word + LANES].flatten()[: self._count]

    def _write(self, word: int, values: Floats) -> None:
        self._words[:, word : word + LANES] = values[self._runs].reshape(-1, LANES)

    def assign(self, chosen: Flags, model: Model, rows: NDArray[np.intp]) -> None:
        """Have some runs start again at the next `advance`, from rows of a batch that is laid out like the first."""
        if not self._batches or self._batches[-1].model is not model:
            arena, first = model.engine.arena, self._model.engine.arena
            if arena.integers != first.integers or list(arena.varied) != list(first.varied):
                raise InputError(
                    f"{model.scenario.name}: some draws from [scatter] switch a part on or off, so they cannot run "
                    "side by side. Narrow them, or leave out copies."
                )
            self._batches = [batch for batch in self._batches if batch.runs.any()]
            self._batches.append(_Batch(model, all_columns(model), np.zeros(self._count, bool)))
        for batch in self._batches:
            batch.runs[chosen] = batch.model is model
        self._rows[chosen], self._ticks[chosen], scenario = rows, 0, model.scenario
        self._varied[chosen[self._runs]] = model.varied[self._rows[self._runs][chosen[self._runs]]]
        self._ends[chosen] = np.broadcast_to(scenario.run.duration, len(model.varied))[rows]
        for name, values in self._defaults.items():
            value = scenario.drawn.get(name, scenario.parameters[name].value)
            values[chosen] = np.broadcast_to(value, len(model.varied))[rows]

    def advance(self, moving: Flags, inputs: Mapping[str, Floats]) -> None:
        """Take some runs one interval on. The others must be at their start, and are left there."""
        engine = self._model.engine
        if (starting := self._ticks == 0).any():  # Their first inputs, too, must be known from the very start.
            self._write(engine.word("running"), np.where(starting, 0.0, self._read(engine.word("running"))))
        for name, values in inputs.items():
            self._write(self._inputs[name].word("asked"), np.where(moving, values, self._defaults[name]))
        self._ticks += moving
        times = np.round(self._ticks * self._interval, DECIMALS)
        self._write(engine.word("pause"), np.where(times > self._ends - NEARLY * self._interval, self._ends, times))
        for machine in self._machines:
            machine.hold()

    def __getitem__(self, name: str) -> Floats:
        if name == "t":
            return self._read(self._model.engine.word("time"))
        column = self._batches[-1].columns[name]
        values = [self._read(word) for word in column.words]
        if column.derive is None:
            return values[0]
        found = np.empty(self._count)
        for model, columns, runs in self._batches:
            # A derivation may hold numbers for every row of its batch, so each run's values go in its own row.
            spread, rows, derive = np.ones((len(values), len(model.varied))), self._rows[runs], columns[name].derive
            spread[:, rows] = np.array(values)[:, runs]
            assert derive
            with np.errstate(all="ignore"):
                found[runs] = derive(*spread)[rows]
        return found

    @property
    def ended(self) -> Flags:
        return self["t"] >= self._read(self._model.engine.word("duration"))

    @property
    def failed(self) -> Any:
        return self._read(self._model.engine.word("status")) != codes.GOING

    def failure(self, run: int) -> str:
        """Why the solver stopped in a run."""
        values = self._words[run // LANES, self._outcome_words + run % LANES]
        return Outcomes(self._model, self._outcome_words, values[None]).failure(0)

    def flags(self, words: list[int]) -> Any:
        """Whether any of some masks is set."""
        return np.any([self._read(word).view(np.int64) for word in words], axis=0)
