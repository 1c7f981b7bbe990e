"""A run that the user's own Python advances, a little at a time, and steers through its inputs."""

import contextlib
import math
import os
from array import array
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from roadster.engine import codes
from roadster.errors import InputError, SolverError
from roadster.orientation import Floats
from roadster.packing.arena import Record
from roadster.packing.columns import Column, all_columns
from roadster.packing.machine import Machine
from roadster.packing.model import Model
from roadster.results.fresh import read_events, result_of
from roadster.results.layouts import Layout
from roadster.results.plan import Plan, step_limit
from roadster.results.result import Result, look_up
from roadster.results.run import Progress, Recorder, Recording
from roadster.results.summary import Event
from roadster.scenario import Run, Scenario, load
from roadster.scenario.problems import shown, suggestion
from roadster.scenario.section import Frozen
from roadster.scenario.tables import Curve
from roadster.scenario.tabulated import INLINE

DECIMALS = 12  # of a second, so that three intervals of 0.05 s end on the sample at 0.15 s
NEARLY = 1e-6  # of an interval: one that ends so near the end of the run goes on to it
_SHORTEST = 1e-9  # seconds
_TICKS_A_REPORT = 1000


def free_inputs(model: Model) -> dict[str, Record]:
    """The record of each input that has no schedule. A controller sets them all, whatever it set in an earlier run."""
    records = zip(model.scenario.inputs.items(), model.engine["laws"].records("inputs"), strict=True)
    return {name: record for (name, rows), record in records if not rows.times or model.scenario.controller is not None}


def require_interval(run: Run, interval: Any, label: str) -> float:
    try:
        seconds = float(interval)
    except (TypeError, ValueError):
        seconds = math.nan
    if not _SHORTEST <= seconds < math.inf:
        raise InputError(f"{label} = {shown(interval)} is not a usable interval. Give seconds, from {_SHORTEST:g} up.")
    if run.method == "classroom" and run.step and abs(math.remainder(seconds / run.step, 1.0)) > 1e-10:
        raise InputError(f"{label} = {seconds:g} s would split a step of the classroom method. Use whole run.steps.")
    return seconds


def _tick_time(origin: float, ticks: int, interval: float, end: float) -> float:
    """Counted and not added up, so that rounding does not gather."""
    time = round(origin + ticks * interval, DECIMALS)
    return end if time > end - NEARLY * interval else time


class Simulation:
    """A run in progress. `sim[column]` is a number at the time `sim.t`, and `advance` moves that on.

    `inputs` are parameters that only commands' values use, and that `advance` may set.
    """

    def __init__(self, scenario: Scenario | str | os.PathLike[str], inputs: Sequence[str] = ()) -> None:
        loaded = scenario if isinstance(scenario, Scenario) else load(scenario)
        self._scenario = loaded if isinstance(inputs, list | tuple) and not inputs else loaded._with_inputs(inputs)
        self._plan = plan = Plan(self._scenario)
        plan.layout = Layout(self._scenario, self._scenario.nominal())  # Its columns must hold its own numbers.
        plan.model = plan.layout.model
        self._prepare(plan.model, plan.layout.columns, self._scenario, 0)
        self.reset()

    def _prepare(self, model: Model, columns: Mapping[str, Column], nominal: Scenario, row: int) -> None:
        def own(number: Any) -> float:
            return float(number[row] if np.size(number) > 1 else np.ravel(number)[0])

        self._model, self._columns, self._own, self._run = model, columns, own, model.scenario.run
        self._stated = {name: own(parameter.value) for name, parameter in nominal.parameters.items()}
        self._records, self._end = free_inputs(model), own(self._run.duration)
        self._asked = {name: record.word("asked") for name, record in self._records.items()}
        self._plain = {name: column.words[0] for name, column in columns.items() if column.derive is None}
        self._pause, self._time, self._duration, self._status = map(
            model.engine.word, ("pause", "time", "duration", "status")
        )
        self._progress: Progress | None = None

    def _new_machine(self) -> Machine:
        self._recorder = Recorder(self._plan)
        return self._recorder.machine

    def _start(self, values: Mapping[str, float]) -> None:
        self._machine = machine = self._new_machine()
        self._words = cast("memoryview[float]", machine.words.data)  # quicker for one word at a time
        for name, record in self._records.items():
            machine.integers[record.word("stepped")], self._words[self._asked[name]] = 1, values[name]

    def reset(self) -> None:
        """Go back to the start, with the inputs at their parameters' values."""
        drawn = self._model.scenario.drawn
        self._start({name: self._own(drawn[name]) if name in drawn else self._stated[name] for name in self._asked})
        self._times, self._levels = array("d"), {name: array("d") for name in self._asked}
        self._origin, self._ticks, self._interval = 0.0, 0, math.nan
        self._hold(0.0)

    def advance(self, interval: float, inputs: Mapping[str, float] | None = None) -> None:
        """Run on for so many seconds, or to the end. The inputs are held meanwhile; those left out stay as they are."""
        if self.done:
            raise InputError(
                f"Simulation.advance: the run ended at t = {self.t:g} s. Check done first, or reset(), or give the "
                "scenario a longer run.duration."
            )
        words, time = self._words, self.t
        if interval != self._interval:
            self._interval = require_interval(self._run, interval, "Simulation.advance: the interval")
            self._origin, self._ticks = time, 0
        if inputs is not None:
            for word, value in self._checked(inputs):
                words[word] = value
        if not self._times:  # What was shown at the start was worked out before these inputs were known.
            self._start({name: words[word] for name, word in self._asked.items()})
        self._times.append(time)
        for name, word in self._asked.items():
            self._levels[name].append(words[word])
        self._ticks += 1
        self._hold(_tick_time(self._origin, self._ticks, self._interval, self._end))
        if self._progress and len(self._times) % _TICKS_A_REPORT == 0:
            self._progress(self.t / self._end)

    def _checked(self, inputs: Mapping[str, float]) -> list[tuple[int, float]]:
        with contextlib.suppress(AttributeError, KeyError, TypeError, ValueError):
            pairs = [(self._asked[name], float(value)) for name, value in inputs.items() if math.isfinite(value)]
            if len(pairs) == len(inputs):
                return pairs
        if not isinstance(inputs, Mapping):
            raise InputError(f'Simulation.advance: {shown(inputs)} is not a mapping of inputs, such as {{"pull": 2}}.')
        for name in inputs.keys() - self._asked.keys():
            hint = suggestion(str(name), self._asked) if self._asked else "Name it in inputs=[...]."
            raise InputError(f"Simulation.advance: {shown(name)} is not one of the inputs. {hint}")
        faults = [name for name, value in inputs.items() if not (np.isscalar(value) and _is_finite(value))]
        given = ", ".join(f"{name} = {shown(inputs[name])}" for name in faults)
        raise InputError(f"Simulation.advance: {given} at t = {self.t:g} s cannot be used. Give a finite number in SI.")

    def _hold(self, until: float) -> None:
        self._words[self._pause] = until
        self._machine.hold()
        if self._words[self._status] != codes.GOING:
            self._fail()

    def _fail(self) -> None:
        self.result()  # which raises, with the reason

    @property
    def t(self) -> float:
        """The time reached, in seconds."""
        return float(self._words[self._time])

    @property
    def done(self) -> bool:
        """Whether the run is over: at `run.duration`, at an event with `stop`, or because the solver failed."""
        words = self._words
        return bool(words[self._time] >= words[self._duration] or words[self._status] != codes.GOING)

    def __getitem__(self, name: str) -> float:
        """A column's present value, or else a parameter's stated one."""
        if (word := self._plain.get(name)) is not None:
            return float(self._words[word])
        if column := self._columns.get(name):
            assert column.derive
            return self._own(column.derive(*[self._words[word] for word in column.words]))
        if name == "t":
            return self.t
        if name in self._stated:
            return self._stated[name]
        hint = "See .columns. For a gain of your own, add it to the scenario's [parameters]."
        return look_up(dict.fromkeys([*self._columns, *self._stated], math.nan), name, hint)  # which raises

    def __contains__(self, name: str) -> bool:
        return name == "t" or name in self._columns or name in self._stated

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __repr__(self) -> str:
        return f"<Simulation of {self._model.scenario.name} at t = {self.t:g} s of {self._end:g} s>"

    @property
    def columns(self) -> tuple[str, ...]:
        return ("t", *self._columns)

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(self._asked)

    @property
    def events(self) -> Sequence[Event]:
        """Those so far."""
        return read_events(self._model, self._machine.events())

    def result(self) -> Result:
        """The run up to `t`, which may then go on. Its scenario holds the inputs as they were given."""
        recording, scenario, notes = Recording.so_far(self._recorder), self._scenario, list[str]()
        if not self.done:
            notes.append(f"The run was stepped to t = {self.t:g} s of its {self._end:g} s, and is judged only so far.")
            scenario = scenario.changed({"run.duration": self.t}) if self.t else scenario
        if self._levels and self._times:
            scenario = scenario.model_copy(update={"inputs": Frozen({**scenario.inputs, **self._schedules()})})
        if not recording.whole:
            recording = Recording(Plan(scenario))
        return result_of(scenario, recording, tuple(notes))

    def _schedules(self) -> dict[str, Curve]:
        """The first has a row for every interval, so that a replay takes the same steps."""
        times, schedules = np.array(self._times), dict[str, Curve]()
        for name, levels in self._levels.items():
            kept = np.append(True, np.diff(levels) != 0) | (not schedules)
            schedules[name] = Curve(tuple(times[kept].tolist()), tuple(np.array(levels)[kept].tolist()), INLINE)
        return schedules

    def _obey(self, scenario: Scenario) -> None:
        """Let a scenario's controller step the run. If it returns early, its last inputs are held to the end."""
        assert scenario.controller
        returned = scenario.controller(self)
        if returned is not None and not self._times:
            raise InputError(
                "with_controller: the controller returned a value without advancing the run. It is called once for a "
                "whole run, so loop in it: while not sim.done: sim.advance(interval, inputs)."
            )
        if not self.done:
            self.advance(max(self._end - self.t, _SHORTEST))


def _is_finite(value: Any) -> bool:
    return not isinstance(value, str | bytes | complex) and math.isfinite(value)


def controlled_run(scenario: Scenario, progress: Progress | None) -> Result:
    simulation = Simulation(scenario)
    simulation._progress = progress
    simulation._obey(scenario)
    return simulation.result()


class _Trial(Simulation):
    """The runs of a batch in turn, of which only the outcomes are kept."""

    def __init__(self, model: Model, nominal: Scenario, limit: float, words: NDArray[np.int64]) -> None:
        self._batch, self._limit, self._outcome_words = (model, all_columns(model), nominal), limit, words

    def outcome(self, row: int) -> Floats:
        self._prepare(*self._batch, row)
        self._row = self._model.varied[row : row + 1]
        try:
            self.reset()
            self._obey(self._model.scenario)
        except SolverError:
            if self._words[self._status] == codes.GOING:  # It is the controller's own.
                raise
        self._machine.finish()
        return np.asarray(self._machine.outcomes[0])

    def _new_machine(self) -> Machine:
        return Machine(self._model).load(self._row, self._limit, self._outcome_words).mirror()

    def _fail(self) -> None:
        raise SolverError("The solver stopped.", self.t)

    def result(self) -> Result:
        raise InputError("A run of a study or a design keeps no steps. Take sim.result() out of the controller.")


def controlled_batch(
    model: Model,
    nominal: Scenario,
    rows: NDArray[np.intp],
    limit: float,
    words: NDArray[np.int64],
    progress: Progress | None,
) -> Floats:
    """The outcomes of some runs of a packed batch, each under the scenario's controller."""
    trial, outcomes = _Trial(model, nominal, step_limit(model.scenario.run, limit), words), []
    for row in rows.tolist():
        outcomes.append(trial.outcome(row))
        if progress:
            progress(len(outcomes) / len(rows))
    return np.array(outcomes)
