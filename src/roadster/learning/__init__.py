"""Scenarios as Gymnasium environments, for reinforcement learning."""

import os
from collections.abc import Callable, Mapping, Sequence
from importlib.util import find_spec
from typing import Any

from roadster.analysis.arguments import as_scenario, whole_number
from roadster.errors import InputError, MissingPackageError
from roadster.learning.task import Task
from roadster.scenario import Scenario

MOST_COPIES = 4096


def environment(
    scenario: Scenario | str | os.PathLike[str],
    inputs: Mapping[str, tuple[float | str, float | str]],
    observations: Sequence[str],
    reward: str | Callable[[Any], Any],
    period: float | str,
    *,
    copies: int | None = None,
    render_mode: str | None = None,
) -> Any:
    """A `gymnasium.Env` whose action sets `inputs`, each within its range, and holds them for `period`.

    `observations` are columns, and `reward` is a formula of them. With `copies`, a `VectorEnv` of so many.
    """
    if find_spec("gymnasium") is None:
        raise MissingPackageError("environment needs the gym extra. Install it with `pip install gymnasium`.")
    task = Task(as_scenario(scenario), inputs, observations, reward, period)
    if copies is None:
        from roadster.learning.single import Environment

        return Environment(task, render_mode)
    if render_mode is not None:
        raise InputError("environment: copies keep no steps to draw. Leave out render_mode, or render a single one.")
    from roadster.learning.vector import VectorEnvironment

    return VectorEnvironment(task, whole_number("copies", copies, 1, MOST_COPIES))
