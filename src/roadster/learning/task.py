"""What an environment's actions, observations and rewards mean, for one run or for many."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from roadster.analysis.study.draws import noise_seeds, scattered, standard_draws
from roadster.errors import InputError
from roadster.orientation import Floats
from roadster.packing.model import Model, pack
from roadster.results.stepping import Simulation, require_interval
from roadster.scenario import Scenario
from roadster.scenario.formulas import Law, is_formula, parse
from roadster.scenario.problems import Problem, shown, suggestion
from roadster.scenario.quantities import Quantity, require_fit
from roadster.scenario.variation import vary

BOUND = float(np.finfo(np.float32).max)
"""Of every observation. Gymnasium warns of an infinite one."""


class Task:
    def __init__(
        self,
        scenario: Scenario,
        inputs: Mapping[str, Any],
        observations: Sequence[str],
        reward: str | Callable[[Any], Any],
        period: float | str,
    ) -> None:
        if not isinstance(inputs, Mapping) or not inputs:
            raise InputError(f'environment: inputs = {shown(inputs)} gives no ranges. Write {{"pull": (-300, 300)}}.')
        if scenario.controller is not None:
            raise InputError(f"{scenario.name}: has a controller, whose place the agent takes. Leave it out.")
        self.scenario, self.inputs = scenario.nominal()._with_inputs(list(inputs)), tuple(inputs)
        self.low, self.high = np.array([self._range(name, bounds) for name, bounds in inputs.items()]).T
        self.first = Simulation(self.scenario)
        self.observations = self._columns(observations)
        self._reward = reward if callable(reward) else self._formula(reward)
        try:
            seconds = Quantity("s").validate(period)
        except Problem as problem:
            raise InputError(f"environment: period = {shown(period)} {problem}") from None
        self.period = require_interval(scenario.run, seconds, "environment: period")
        noisy = any(body.control and "noise" in body.control.model_fields_set for body in scenario.bodies.values())
        self.varies = bool(scenario.scatter) or noisy

    def _range(self, name: str, bounds: Any) -> tuple[float, float]:
        try:
            low, high = Quantity(None, shapes=((2,),)).validate(bounds)
            for bound in bounds:
                require_fit(bound, self.scenario._scope.dimensions[name])
            if not low < high:
                raise Problem("leaves no room. Write (least, greatest), in that order.")
        except Problem as problem:
            raise InputError(f"environment: the range of {name}, {shown(bounds)}, {problem}") from None
        return low, high

    def _columns(self, names: Sequence[str]) -> tuple[str, ...]:
        if not isinstance(names, list | tuple) or not names:
            raise InputError(f"environment: observations = {shown(names)} is not a list of columns. Name one or more.")
        for name in names:
            if name not in self.first.columns:
                hint = suggestion(str(name), self.first.columns)
                raise InputError(f"environment: the observation {shown(name)} is not a column. {hint}")
        return tuple(names)

    def _formula(self, text: Any) -> Callable[[Any], Any]:
        """Its terms are weighed against each other, so their dimensions are not checked."""
        scope, columns = self.scenario._scope, self.first._columns
        try:
            if not is_formula(text):
                raise Problem('is not a formula or a function. Write one such as "= -(load_x - 1) ^ 2".')
            law = Law(text).within(scope)
            if law.variables - parse(law).drawn_names:
                raise Problem("takes the nominal value of something that is not a parameter.")
            read = sorted(law.variables | (parse(law).names & scope.inputs))
            for name in read:
                if name not in self.first.columns:
                    hint = suggestion(name, [*scope.actual, *columns])
                    raise Problem(f"uses {name}, which is not a parameter, t or a column. {hint}")
        except Problem as problem:
            raise InputError(f"environment: reward = {shown(text)} {problem}") from None
        return lambda runs: law.evaluate({name: runs[name] for name in read})

    def reward(self, runs: Any, wanted: Any = True) -> Floats:
        """`runs` gives each column by name. Where a reward is not `wanted` it is zero."""
        values = np.where(wanted, np.asarray(self._reward(runs), float), 0.0)
        if not np.isfinite(values).all():
            time = np.broadcast_to(runs["t"], values.shape)[~np.isfinite(values)][0]
            raise InputError(f"environment: the reward is NaN or infinite at t = {time:g} s. Give it a value there.")
        return values

    def limited(self, action: Any, shape: tuple[int, ...]) -> Floats:
        """The ranges are the actuators' limits, which a policy's noise often passes."""
        try:
            values = np.asarray(action, float).reshape(shape)
        except (TypeError, ValueError):
            raise InputError(f"step: {shown(action)} is not an action. Give an array of shape {shape}.") from None
        if np.isnan(values).any():
            raise InputError("step: the action holds NaN. Give a number for each input.")
        return np.asarray(np.minimum(np.maximum(values, self.low), self.high))

    def draws(self, random: np.random.Generator, count: int) -> tuple[dict[str, Floats], Floats]:
        """Values from `[scatter]`, and seeds for sensor noise."""
        seed = int(random.integers(2**63))
        standard = standard_draws(self.scenario.scatter, seed, 0, count)
        return scattered(self.scenario, standard, {}), noise_seeds(seed, 0, count)

    def batch(self, random: np.random.Generator, count: int) -> tuple[Model, Any]:
        """So many episodes, packed, and the rows of those that are possible."""
        drawn, seeds = self.draws(random, count)
        variation = vary(self.scenario, drawn)
        model = pack(variation.actual, variation.nominal, count, seeds)
        problems = {**variation.problems, **model.problems}
        impossible = np.any([np.zeros(count, bool), *(np.broadcast_to(runs, count) for runs in problems.values())], 0)
        if impossible.mean() > 0.5:
            raise InputError(f"{self.scenario.name}: most draws from [scatter] are impossible. {next(iter(problems))}")
        return model, np.flatnonzero(~impossible)


def ending_words(model: Model) -> list[int]:
    """The masks that end an episode: a crash, or an event with `stop`."""
    events = model.engine["laws"].records("events")
    stops = [event for event in events if event.arena.integers[event.word("stops")]]
    return [body.word("crashed") for body in model.bodies.values()] + [event.word("was_true") for event in stops]
