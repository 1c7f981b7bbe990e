"""Many runs at once as a Gymnasium vector environment, four to a core's vector lanes."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from roadster.learning.single import spaces
from roadster.learning.task import BOUND, Task, ending_words
from roadster.orientation import Floats
from roadster.results.fleet import Flags, Fleet

_LEAST_DRAWS, _DRAWS_PER_COPY = 1024, 8  # packed at a time


class VectorEnvironment(gymnasium.vector.VectorEnv[Floats, Floats, NDArray[Any]]):
    """An episode that has ended starts again at the next step, whose action it ignores."""

    def __init__(self, task: Task, copies: int) -> None:
        self.metadata = {"autoreset_mode": gymnasium.vector.AutoresetMode.NEXT_STEP}
        self.num_envs, self._task = copies, task
        self.single_observation_space, self.single_action_space = spaces(task)
        self.observation_space = batch_space(self.single_observation_space, copies)
        self.action_space = batch_space(self.single_action_space, copies)
        self._fleet: Fleet | None = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Floats, dict[str, Any]]:
        super().reset(seed=seed)
        self._draw()
        self._fleet = fleet = Fleet(self._model, self.num_envs, self._task.period)
        self._endings, self._over = ending_words(self._model), np.ones(self.num_envs, bool)
        self._advance(fleet, np.zeros((self.num_envs, len(self._task.inputs))))
        self._over = ~self._over
        return self._observe(fleet), {}

    def _draw(self) -> None:
        count = max(_LEAST_DRAWS, _DRAWS_PER_COPY * self.num_envs)
        self._model, self._unused = self._task.batch(self.np_random, count)

    def _advance(self, fleet: Fleet, actions: Floats) -> None:
        if starting := int(self._over.sum()):
            if len(self._unused) < starting:
                self._draw()
            fleet.assign(self._over, self._model, self._unused[:starting])
            self._unused = self._unused[starting:]
        fleet.advance(~self._over, dict(zip(self._task.inputs, actions.T, strict=True)))

    def _observe(self, fleet: Fleet) -> Floats:
        return np.stack([fleet[name] for name in self._task.observations], axis=1)

    def step(self, actions: Floats) -> tuple[Floats, Floats, Flags, Flags, dict[str, Any]]:
        if (fleet := self._fleet) is None:
            raise gymnasium.error.ResetNeeded("step: no episodes are under way. Call reset() first.")
        self._advance(fleet, self._task.limited(actions, (self.num_envs, len(self._task.inputs))))
        moved, failed, observed = ~self._over, fleet.failed, self._observe(fleet)
        terminated = moved & (failed | fleet.flags(self._endings))
        truncated = moved & fleet.ended & ~terminated
        self._over, info = terminated | truncated, dict[str, Any]()
        for run in np.flatnonzero(moved & failed).tolist():
            observed[run] = np.nan_to_num(observed[run]).clip(-BOUND, BOUND)
            text = f"The solver stopped at t = {fleet['t'][run]:.6g} s because {fleet.failure(run)}."
            info = self._add_info(info, {"failure": text}, run)
        return observed, self._task.reward(fleet, moved & ~failed), terminated, truncated, info
