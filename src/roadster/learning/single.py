"""One run at a time as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from roadster.errors import InputError, SolverError
from roadster.learning.task import BOUND, Task, ending_words
from roadster.orientation import Floats
from roadster.results.stepping import Simulation

_MOST_DRAWS = 100
_INSTANT = 1e-6  # seconds; a picture needs two samples


def spaces(task: Task) -> tuple[Any, Any]:
    """Of one run's observations and actions."""
    observed = gymnasium.spaces.Box(-BOUND, BOUND, (len(task.observations),), np.float64)
    return observed, gymnasium.spaces.Box(task.low, task.high, dtype=np.float64)


class Environment(gymnasium.Env[Floats, Floats]):
    """`simulation` is the present episode, and its `result()` an ordinary run."""

    def __init__(self, task: Task, render_mode: str | None) -> None:
        if render_mode not in (None, "rgb_array"):
            raise InputError(f'environment: render_mode = {render_mode!r} is not offered. Use "rgb_array".')
        self.metadata = {"render_modes": ["rgb_array"], "render_fps": 1 / task.period}
        self.render_mode, self.simulation, self._task = render_mode, task.first, task
        self.observation_space, self.action_space = spaces(task)
        self._endings: list[int] = []
        self._over = True

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Floats, dict[str, Any]]:
        super().reset(seed=seed)
        if self._task.varies:
            self.simulation = self._drawn()
        else:
            self.simulation.reset()
        self._endings, self._over = ending_words(self.simulation._model), False
        return self._observe(), {"drawn": dict(self.simulation._scenario.drawn)}

    def _drawn(self) -> Simulation:
        """An impossible draw, such as a negative mass, is drawn again."""
        task, draws = self._task, 0
        while True:
            drawn, seeds = task.draws(self.np_random, 1)
            changes = {f"drawn.{name}": float(values[0]) for name, values in drawn.items()}
            try:
                return Simulation(task.scenario.changed({**changes, "run.seed": int(seeds[0])}))
            except InputError:
                if (draws := draws + 1) == _MOST_DRAWS:
                    raise

    def _observe(self) -> Floats:
        return np.array([self.simulation[name] for name in self._task.observations])

    def step(self, action: Floats) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        if self._over:
            raise gymnasium.error.ResetNeeded("step: no episode is under way. Call reset() first.")
        task, simulation = self._task, self.simulation
        inputs = dict(zip(task.inputs, task.limited(action, task.low.shape).tolist(), strict=True))
        try:
            if not simulation.done:  # An event may stop it at its very start.
                simulation.advance(task.period, inputs)
        except SolverError as error:
            self._over = True
            return np.nan_to_num(self._observe()).clip(-BOUND, BOUND), 0.0, True, False, {"failure": str(error)}
        terminated = any(simulation._machine.integers[word] for word in self._endings)
        truncated = simulation.done and not terminated
        self._over = terminated or truncated
        return self._observe(), float(task.reward(simulation)), terminated, truncated, {}

    def render(self) -> NDArray[np.uint8] | None:
        """The picture that an animation of the episode so far would end on."""
        if self.render_mode is None:
            gymnasium.logger.warn('render() needs an environment made with render_mode="rgb_array".')
            return None
        from roadster.present.render2d.animation import last_picture
        from roadster.present.scene.from_result import scene_from_result

        simulation = self.simulation
        if simulation.t == 0:
            simulation = Simulation(simulation._scenario)
            simulation.advance(simulation._run.step or _INSTANT)
        return np.asarray(last_picture(scene_from_result(simulation.result())))
