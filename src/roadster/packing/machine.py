"""One working copy of a packed model, and the calls that drive the engine over it."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from roadster.engine import codes
from roadster.engine.jit.entry import kernel
from roadster.engine.jit.layout import LANES
from roadster.engine.model import Engine, Event
from roadster.orientation import Floats
from roadster.packing.custom import Callback
from roadster.packing.implicit import make_systems
from roadster.packing.model import Model

_CACHE_LINE = 64
_SLICE = 0.05  # seconds in the engine at a time, so that Ctrl-C and progress bars get their turn
_OFFSETS = {name: field.offset for name, field in Engine.fields.items()}


class Machine:
    def __init__(self, model: Model, varied: Floats, step_limit: float, outcome_words: NDArray[np.int64]) -> None:
        self.model, self._kernel = model, kernel()
        block = np.zeros(model.size + _CACHE_LINE // 8)
        address = block.ctypes.data
        skipped = -address % _CACHE_LINE // 8
        self.words, self._address = block[skipped : skipped + model.size], address + 8 * skipped
        self.words[: len(model.template)] = model.template
        self.integers = self.words.view(np.int64)
        self._attached: list[NDArray[Any]] = []
        self.outcomes = np.full((len(varied), len(outcome_words)), np.nan)
        self._attach(varied_values=np.ascontiguousarray(varied), outcome_words=outcome_words, outcomes=self.outcomes)
        self.integers[_OFFSETS["runs"]], self.words[_OFFSETS["step_limit"]] = len(varied), step_limit
        self._log = np.empty((0, Event.words))
        self._events: list[Floats] = []
        self._callbacks = [
            (custom, Callback(force.function, f"The force bodies.{name}.forces.{label}"))
            for name, body in model.scenario.bodies.items()
            for label, force in body.forces.items()
            for custom in [model.sites[name, "custom"].parts[label].record]
        ]
        for custom, callback in self._callbacks:
            self.integers[custom.word("address")] = callback.address

    def _attach(self, **arrays: NDArray[Any]) -> None:
        for name, array in arrays.items():
            word = _OFFSETS[name]
            self.integers[word], self.integers[word + 1] = (array.ctypes.data - self._address) // 8 - word, len(array)
            self._attached.append(array)

    def record(self, times: Floats, words: NDArray[np.int64], detailed: bool) -> Floats:
        """Make this a single, recorded run. Returns the array that will hold a row of samples for each word."""
        samples = np.empty((len(words), len(times) + LANES))
        self._log = np.empty(
            (codes.EVENT_DRAIN + 1024 + 8 * self.model.pair_limit + 64 * len(self.model.names), Event.words)
        )
        self._attach(sample_times=times, sample_words=words, samples=samples, events=self._log)
        self.integers[_OFFSETS["mirrored"]], self.integers[_OFFSETS["detailed"]] = 1, detailed
        return samples

    def count(self, name: str) -> int:
        return int(self.integers[_OFFSETS[name]])

    def lanes(self, name: str) -> Floats:
        """A view of one of the engine record's `Lanes` fields."""
        return self.words[_OFFSETS[name] : _OFFSETS[name] + LANES]

    def referenced(self, name: str) -> NDArray[np.int64]:
        """Where the records of one of the engine's tables of references start."""
        word = _OFFSETS[name]
        places = word + self.integers[word] + np.arange(self.integers[word + 1])
        return np.asarray(places + self.integers[places])

    def events(self) -> Floats:
        return np.concatenate(self._events) if self._events else self._log[:0]

    def call(self, operation: int, passes: int = 1, listener: Callable[[], None] | None = None) -> int:
        """The engine calls `listener` now and then during a long pass. What that raises ends the run."""
        self.integers[_OFFSETS["listener"]] = id(listener) if listener else 0
        status = self._kernel(self._address, operation, passes)
        if logged := self.count("event_count"):
            self._events.append(self._log[:logged].copy())
            self.integers[_OFFSETS["event_count"]] = 0
        if status == codes.NEEDS_SYSTEMS:
            tracks = len(self.referenced("tracks")) + self.model.pair_limit
            self._attach(systems=make_systems(1 if self.count("mirrored") else LANES, tracks))
            return self.call(operation, passes, listener)
        if status == codes.CUSTOM_FAILED:
            custom, callback = next(pair for pair in self._callbacks if self.integers[pair[0].word("failed")])
            callback.reraise(self.words[custom.word("exchange") :])
        return status

    def finish(self, progress: Callable[[float], object] | None = None) -> None:
        """Take every run to its end."""

        def report() -> None:
            if progress:
                runs, share = len(self.outcomes), self.lanes("time")[0] / self.lanes("duration")[0]
                progress(self.count("finished_runs") / runs if runs > 1 else float(share))

        passes = 2 if self._callbacks else max(2, 2_000_000 // len(self.model.template))
        while True:
            began = time.perf_counter()
            if self.call(codes.ADVANCE, passes, report) == codes.DONE:
                return
            passes = max(1, min(8 * passes, int(passes * _SLICE / (time.perf_counter() - began + 1e-6))))
            report()
