"""One working copy of a packed model, and the calls that drive the engine over it."""

import ctypes
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from roadster.elements.custom import CustomForce
from roadster.engine import codes
from roadster.engine.jit.entry import kernel
from roadster.engine.jit.layout import LANES
from roadster.engine.model import Engine, Event
from roadster.engine.model.tape import NODES, Tape
from roadster.orientation import Floats
from roadster.packing.arena import Record
from roadster.packing.custom import Callback
from roadster.packing.implicit import make_systems
from roadster.packing.model import Model
from roadster.packing.reels import Reels

_CACHE_LINE = 64
_SLICE = 0.05  # seconds in the engine at a time, so that Ctrl-C and progress bars get their turn
_OFFSETS = {name: field.offset for name, field in Engine.fields.items()}
_OFFSETS |= {f"tape.{name}": _OFFSETS["tape"] + field.offset for name, field in Tape.fields.items()}
# The tables that may lie outside the block, where a snapshot must not follow them.
_OUTSIDE = {name: word for name, word in _OFFSETS.items() if name.partition(".")[0] in Engine.scratch}
_ANSWERS = ("force_answer", "moment_answer")
_PASSES_HELD = 1000
_LEAST_REEL = 2**17  # words


class Selection(NamedTuple):
    """Words to sample. If they need no forces, the places of the tracks and of the bodies' attitudes that they need."""

    words: Sequence[int]
    tracks: Sequence[int] = ()
    bodies: Sequence[int] = ()
    omitted: int = 0  # what a mechanism's words can do without, though they need all its tracks


def _address(array: NDArray[Any]) -> int:
    if array.size and array.flags.carray:  # twice as quick
        return ctypes.addressof(ctypes.c_char.from_buffer(array))  # type: ignore[arg-type]
    return array.ctypes.data


def blocks(model: Model, count: int) -> Floats:
    """Zeroed memory for some machines, a row for each."""
    memory = np.zeros(count * model.size + _CACHE_LINE // 8)
    skipped = -_address(memory) % _CACHE_LINE // 8
    return memory[skipped : skipped + count * model.size].reshape(count, model.size)


class Machine:
    def __init__(self, model: Model, words: Floats | None = None) -> None:
        """`words` is a row of `blocks`, if it is not to have one of its own."""
        self.model, self._kernel = model, kernel()
        self.words = blocks(model, 1)[0] if words is None else words
        self._address = _address(self.words)
        self.words[: len(model.template)] = model.template
        self.integers = self.words.view(np.int64)
        self._fields = self.integers.data  # quicker for one word at a time
        self._attached: dict[str, NDArray[Any]] = {}
        self._events: list[Floats] = []
        self._callbacks: list[tuple[Record, Callback]] = []
        self._reels: Reels | None = None

    def load(self, varied: Floats, step_limit: float, outcome_words: NDArray[np.int64]) -> Self:
        """Give it a run for each row of `varied`."""
        self.outcomes = np.full((len(varied), len(outcome_words)), np.nan)
        self._attach(varied_values=np.ascontiguousarray(varied), outcome_words=outcome_words, outcomes=self.outcomes)
        self.integers[_OFFSETS["runs"]], self.words[_OFFSETS["step_limit"]] = len(varied), step_limit
        self._callbacks = [(custom, Callback(force, label)) for custom, force, label in self._functions()]
        for custom, callback in self._callbacks:
            self.integers[custom.word("address")] = callback.address
        return self

    @property
    def calls_back(self) -> bool:
        return bool(self._callbacks)

    def _functions(self) -> list[tuple[Record, CustomForce, str]]:
        model = self.model
        return [
            (custom, force, f"The force bodies.{name}.forces.{label}")
            for name, body in model.scenario.bodies.items()
            for label, force in body.forces.items()
            for custom in [model.sites[name, "custom"].parts[label].record]
        ]

    def _attach(self, **arrays: NDArray[Any]) -> None:
        for name, array in arrays.items():
            word = _OUTSIDE[name]
            self._fields[word], self._fields[word + 1] = (_address(array) - self._address) // 8 - word, len(array)
            self._fields[word + 2] = len(array) if name in ("events", "systems") else array.size  # a row is a record
            self._attached[name] = array

    def _attach_references(self, name: str, offsets: Sequence[int]) -> None:
        self._attach(**{name: (table := np.empty(len(offsets), np.int64))})
        first = _OFFSETS[name] + self.count(name)
        table[:] = [offset - word for word, offset in enumerate(offsets, first)]

    def mirror(self) -> Self:
        """Make this a single run, which fills every lane and logs its events."""
        rows = (
            codes.EVENT_DRAIN
            + 1024
            + 8 * self.model.pair_limit
            + 64 * len(self.model.names)
            + len(self.model.laws.texts)
        )
        self._attach(events=np.empty((rows, Event.words)))
        self.integers[_OFFSETS["mirrored"]] = 1
        return self

    def sample(self, times: Floats, selection: Selection) -> Floats:
        """Returns the array that will hold a row of samples for each word."""
        samples = np.empty((len(selection.words), len(times) + LANES))
        self._select(times, selection, samples)
        return samples[:, : len(times)]

    def sample_each(self, times: Floats, selection: Selection) -> Floats:
        """The same for a batch, by run, time and word. Only tracks, centres and joints can be sampled."""
        self._select(
            times, selection, samples := np.full((len(self.outcomes), len(times), len(selection.words)), np.nan)
        )
        return samples

    def _select(self, times: Floats, selection: Selection, samples: Floats) -> None:
        self._attach(sample_times=times, sample_words=np.array(selection.words, np.int64), samples=samples)
        self._fields[_OFFSETS["detailed"]], self._fields[_OFFSETS["omitted"]] = (
            not selection.tracks,
            selection.omitted,
        )
        for name, offsets in (("sampled_tracks", selection.tracks), ("sampled_bodies", selection.bodies)):
            if offsets:
                self._attach_references(name, offsets)

    def keep(self, reels: Reels) -> None:
        """Have the run's steps put on reels."""
        self._reels, snapshot = reels, self._prepare_tape()
        self.integers[_OFFSETS["tape.reel"]] = reel = max(_LEAST_REEL, 2 * len(self.model.template))
        tape = np.empty(reel + 3 * snapshot, np.int64)
        self._attach(**{"tape.numbers": tape, "tape.integers": tape, "tape.previous": np.empty(snapshot, np.int64)})

    def play(self, reels: Reels) -> None:
        """Take the samples from a run that was kept. No step is taken, and no user's function is called."""
        self._prepare_tape()
        self.integers[_OFFSETS["tape.playing"]], times = 1, self._attached["sample_times"]
        while (taken := self.count("sample_count")) < len(times):
            reel = reels.at(times[taken])
            self._attach(**{"tape.numbers": reel, "tape.integers": reel})
            self._kernel(self._address, codes.PLAY, 0)

    def enclose(self, reels: Reels, edges: Floats) -> Floats:
        """For each body and each slice of time between `edges`, the two corners of a box that holds its whole path."""
        boxes = np.empty((len(self.model.scenario.bodies), len(edges) - 1, 2, 3))
        boxes[:] = [[np.inf], [-np.inf]]
        self._attach(sample_times=edges, samples=boxes.reshape(-1))
        for reel in reels:
            self._attach(**{"tape.numbers": reel, "tape.integers": reel})
            self._kernel(self._address, codes.ENCLOSE, 0)
        return boxes

    def _prepare_tape(self) -> int:
        """Returns the room for a snapshot. Most of the block is lanes, of which it holds one."""
        room = len(self.model.template) + (self.model.size - len(self.model.template)) // LANES
        self._attach(**{"tape.snapshot": np.empty(room, np.int64)})
        if words := [word for custom, *_ in self._functions() for name in _ANSWERS for word in custom.words(name)]:
            self._attach(**{"tape.answer_words": np.array(words), "tape.answers": np.zeros(NODES * len(words))})
        return room

    def _wind(self, reels: Reels, done: bool) -> None:
        used, reels.end = self.count("tape.used"), float(self.words[_OFFSETS["tape.until"]])
        if self.count("tape.overflowed"):
            reels.discard()
        if done or used > self.count("tape.reel"):
            tape = self._attached["tape.integers"]
            last = done and self.lanes("pause")[0] == np.inf  # A stepped run may go on.
            reels.add(tape[:used] if last and 4 * used > len(tape) else tape[:used].copy())
            for name in ("tape.used", "tape.known", "tape.current"):
                self._fields[_OFFSETS[name]] = 0

    def count(self, name: str) -> int:
        return self._fields[_OFFSETS[name]]

    def lanes(self, name: str) -> Floats:
        """A view of one of the engine record's `Lanes` fields."""
        return self.words[_OFFSETS[name] : _OFFSETS[name] + LANES]

    def referenced(self, name: str) -> NDArray[np.int64]:
        """Where the records of one of the engine's tables of references start."""
        word = _OFFSETS[name]
        places = word + self.integers[word] + np.arange(self.integers[word + 1])
        return np.asarray(places + self.integers[places])

    def events(self) -> Floats:
        return np.concatenate(self._events) if self._events else np.empty((0, Event.words))

    def call(self, operation: int, passes: int = 1, listener: Callable[[], None] | None = None) -> int:
        """The engine calls `listener` now and then during a long pass. What that raises ends the run."""
        self._fields[_OFFSETS["listener"]] = id(listener) if listener else 0
        status = self._kernel(self._address, operation, passes)
        if logged := self.count("event_count"):
            self._events.append(self._attached["events"][:logged].copy())
            self.integers[_OFFSETS["event_count"]] = 0
        if status == codes.NEEDS_SYSTEMS:
            tracks = len(self.referenced("tracks")) + self.model.pair_limit
            self._attach(systems=make_systems(1 if self.count("mirrored") else LANES, tracks))
            return self.call(operation, passes, listener)
        if status == codes.CUSTOM_FAILED:
            custom, callback = next(pair for pair in self._callbacks if self.integers[pair[0].word("failed")])
            word = custom.word("exchange")
            callback.reraise(self.words[word + self.integers[word] :])
        if self._reels and (operation != codes.HOLD or status != codes.DONE):
            self._wind(self._reels, status == codes.DONE)
        return status

    def hold(self) -> None:
        """Take each lane to its `pause`. A lane that is not running starts its own row of `varied` again."""
        while self.call(codes.HOLD, _PASSES_HELD) != codes.DONE:
            pass

    @contextmanager
    def concluded(self) -> Iterator[Reels | None]:
        """Within the block, its stepped runs have ended where they are. Gives the reels of a run that is kept."""
        reels = self._reels
        if reels:
            self._wind(reels, True)
        words, events, attached = self.words.copy(), self._events.copy(), self._attached.copy()
        self._reels = reels and reels.fork()
        self.lanes("duration")[:], self.lanes("next_break")[:] = self.lanes("time"), 0.0
        try:
            self.finish()
            yield self._reels
        finally:
            self.words[:], self._events, self._attached, self._reels = words, events, attached, reels

    def finish(self, progress: Callable[[float], object] | None = None) -> None:
        """Take every run to its end."""

        def report() -> None:
            if progress:
                runs, share = len(self.outcomes), self.lanes("time")[0] / (self.lanes("duration")[0] or 1.0)
                progress(self.count("finished_runs") / runs if runs > 1 else float(share))

        passes = 2 if self._callbacks else max(2, 2_000_000 // len(self.model.template))
        while True:
            began = time.perf_counter()
            if self.call(codes.ADVANCE, passes, report) == codes.DONE:
                return
            passes = max(1, min(8 * passes, 10**6, int(passes * _SLICE / (time.perf_counter() - began + 1e-6))))
            report()
