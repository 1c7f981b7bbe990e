"""One run of one scenario through the engine. Its steps are kept, and columns are worked out as they are asked for."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from roadster.engine import codes
from roadster.errors import InputError
from roadster.orientation import Floats
from roadster.packing.machine import Machine, Selection
from roadster.packing.model import Model
from roadster.packing.reels import Reels
from roadster.results.outcomes import Outcomes
from roadster.results.plan import Plan

Progress = Callable[[float], object]
Samples = dict[int, Floats]

_MOST_PLAYS = 8  # for a few words each, before all are sampled at once


class Recorder:
    """A machine that keeps its run's steps."""

    def __init__(self, plan: Plan, reels: Reels | None = None) -> None:
        self.plan, self.reels, self.machine = plan, reels or Reels(), plan.machine()
        self.machine.keep(self.reels)
        # A user's function is asked at the samples themselves, and while the run is there, in case it has a memory.
        self.asked = plan.layout.everything if self.machine.calls_back else None
        self.samples = self.machine.sample(plan.times, self.asked) if self.asked else None


class Recording:
    def __init__(self, plan: Plan, progress: Progress | None = None, reels: Reels | None = None) -> None:
        recorder = Recorder(plan, reels)
        recorder.machine.finish(progress)
        self._take(recorder, recorder.reels, recorder.samples)

    @classmethod
    def so_far(cls, recorder: Recorder) -> "Recording":
        """A stepped run as if it ended here."""
        recording = cls.__new__(cls)
        with recorder.machine.concluded() as reels:
            assert reels
            recording._take(recorder, reels, None if recorder.samples is None else recorder.samples.copy())
        return recording

    def _take(self, recorder: Recorder, reels: Reels, samples: Floats | None) -> None:
        plan, machine = recorder.plan, recorder.machine
        self.plan, self._reels, self._asked = plan, reels, recorder.asked
        self.status, self.end_time = int(machine.lanes("status")[0]), float(machine.lanes("time")[0])
        self.event_rows, self._outcomes = machine.events(), machine.outcomes.copy()
        self.reached = self._reels.end  # Times before this can be sampled.
        self.times = plan.times[: plan.times.searchsorted(self.reached)]
        if self.status == codes.GOING and self.end_time < self.times[-1]:  # It was stopped, or is being stepped.
            self.times = np.append(self.times[self.times < self.end_time * (1 - 1e-12)], self.end_time)
        self._samples: Samples = {}
        self._read: tuple[Model, Outcomes] | None = None
        if self._asked and samples is not None:
            self._samples = _by_word(self._asked, samples[:, : len(self.times)])

    @property
    def whole(self) -> bool:
        """Whether its steps were all kept."""
        return self._reels.whole

    @property
    def outcomes(self) -> Outcomes:
        if self._read is None or self._read[0] is not self.plan.model:
            self._read = self.plan.model, Outcomes(self.plan.model, self.plan.layout.outcome_words, self._outcomes)
        return self._read[1]

    @property
    def steps(self) -> int:
        return int(self.outcomes.engine("steps")[0])

    @property
    def parts(self) -> Sequence["Recording"]:
        """The runs on clocks of their own: it is the only one."""
        return (self,)

    def table(self, times: Floats | None = None) -> "Table":
        """The columns at the run's own samples, or at other times up to the last of those."""
        if times is None:
            return Table(self, self.times, self._samples)
        if self._asked and not self._reels.whole:
            raise InputError(
                "Result.at: this run was too long for its steps to be kept, and its Python forces are not called "
                "again. Choose run.sample to give the times that you need."
            )
        return Table(self, times, {})

    def sample(self, times: Floats, selection: Selection) -> Samples:
        machine = Machine(self.plan.model) if self._reels.whole else self.plan.machine()
        samples = machine.sample(times, selection)
        if self._reels.whole:
            machine.play(self._reels)
        else:
            machine.finish()
        if self._asked:  # At the run's own samples, the function's answers are known exactly.
            rows = self.times.searchsorted(times).clip(max=len(self.times) - 1)
            exact = self.times[rows] == times
            for word, values in zip(selection.words, samples, strict=True):
                values[exact] = self._samples[word][rows[exact]]
        return _by_word(selection, samples)


def _by_word(selection: Selection, samples: Floats) -> Samples:
    samples.flags.writeable = False
    return dict(zip(selection.words, samples, strict=True))


class Table(Mapping[str, Floats]):
    """A run's columns at some times."""

    def __init__(self, recording: Recording, times: Floats, samples: Samples) -> None:
        self._recording, self._plan, self._times, self._samples = recording, recording.plan, times, samples
        self._plays = 0

    def __getitem__(self, name: str) -> Floats:
        return self._times if name == "t" else self._plan.consult(functools.partial(self._column, name))

    def _column(self, name: str) -> Floats:
        layout = self._plan.layout
        if not (column := layout.column(name)):
            raise KeyError(name)
        if any(word not in self._samples for word in column.words):
            self._plays += 1
            selection = layout.selection(column.words) if self._plays <= _MOST_PLAYS else layout.everything
            self._samples = self._samples | self._recording.sample(self._times, selection)
        values = [self._samples[word] for word in column.words]
        if column.derive is None:
            return values[0]
        with np.errstate(all="ignore"):  # A run that overflowed is still worth reading.
            return np.asarray(column.derive(*values))

    def __contains__(self, name: object) -> bool:
        return name == "t" or (isinstance(name, str) and self._plan.layout.column(name) is not None)

    def __iter__(self) -> Iterator[str]:
        return iter(("t", *self._plan.layout.columns))

    def __len__(self) -> int:
        return 1 + len(self._plan.layout.columns)
