"""A step that is too large: the usual fixed-step methods, at the file's own interval and at fractions of it."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from roadster.analysis.compare.conventions import Mistake
from roadster.analysis.compare.faults import Trial, bare, motion_with
from roadster.analysis.compare.loads import POSITION, QUATERNION, Loads, kinematics
from roadster.analysis.compare.poses import Pose, Poses, padded, resampled
from roadster.analysis.motion import is_free_solid, stacked
from roadster.orientation import Floats
from roadster.results import Result
from roadster.scenario.geometry import has_rigid_contacts

Method = Callable[[Loads, float, Floats, float], Floats]

_STEPS_PER_ROW = (1, 2, 5, 10)
_MOST_EVALUATIONS = 4000  # about a second for each trial
_BLOWN_UP = 1e9


def _slope(loads: Loads, t: float, state: Floats) -> Floats:
    return kinematics(state) + loads.accelerations(t, state)


def _one_stage(loads: Loads, t: float, state: Floats, step: float, lead: float) -> Floats:
    """Positions advance by the velocity that the body has a share `lead` of the way through the step."""
    gained = step * loads.accelerations(t, state)
    return state + gained + step * kinematics(state + lead * gained)


def _runge_kutta(loads: Loads, t: float, state: Floats, step: float) -> Floats:
    first = _slope(loads, t, state)
    second = _slope(loads, t + step / 2, state + step / 2 * first)
    third = _slope(loads, t + step / 2, state + step / 2 * second)
    return state + step / 6 * (first + 2 * second + 2 * third + _slope(loads, t + step, state + step * third))


_METHODS: dict[str, tuple[Method, int]] = {
    "Euler's method": (partial(_one_stage, lead=0.0), 1),
    "the classroom method": (partial(_one_stage, lead=0.5), 1),
    "the semi-implicit Euler method": (partial(_one_stage, lead=1.0), 1),
    "RK4": (_runge_kutta, 4),
}


def _march(truth: Result, method: Method, stages: int, step: float, t: Floats) -> Poses | None:
    count = int(np.ceil(t[-1] / step - 1e-9))
    if count * stages > _MOST_EVALUATIONS:
        return None
    names, start = list(truth.scenario.bodies), truth.at([0.0])
    loads = Loads(bare(truth.scenario).changed({"run.duration": (count + 1) * step, "run.sample": step}))
    states = [np.vstack([stacked(start, f"{name}_", "x y z vx vy vz qw qx qy qz p q r") for name in names])]
    with np.errstate(all="ignore"):
        for index in range(count):
            state = method(loads, index * step, states[-1], step)
            if not np.abs(state).max() < _BLOWN_UP:
                break
            state[:, QUATERNION] /= np.linalg.norm(state[:, QUATERNION], axis=1, keepdims=True)
            states.append(state)
    if len(states) < 2:
        return None
    known, poses = np.linspace(0, step * (len(states) - 1), len(states)), {}
    for name, rows in zip(names, np.swapaxes(states, 0, 1), strict=True):
        found = resampled(known, Pose(rows[:, POSITION], rows[:, QUATERNION]), t[t <= known[-1] + 1e-6 * step])
        poses[name] = padded(found, len(t))
    return poses


def step_trials(truth: Result, interval: float) -> Iterator[list[Trial]]:
    """For each method, its trials from the longest step down."""
    scenario, steps = truth.scenario, [interval / count for count in _STEPS_PER_ROW]

    def mistake(name: str, step: float) -> Mistake:
        text = f"The step is too large: this is what {name} gives at {step:.3g} s. Halve it until nothing changes."
        return Mistake("step too large", text)

    awkward = any(body.tanks or not is_free_solid(scenario, name) for name, body in scenario.bodies.items())
    if awkward or has_rigid_contacts(scenario):
        # Rigid impacts, joints and tanks need more than a formula for the step, so the engine's own steps stand in.
        for name, key in (("the classroom method", "classroom"), ("RK4", "rk4")):
            changes: list[dict[str, Any]] = [{"run.method": key, "run.step": step} for step in steps]
            yield [Trial(mistake(name, own["run.step"]), partial(motion_with, scenario, own.copy)) for own in changes]
        return
    for name, (method, stages) in _METHODS.items():
        yield [Trial(mistake(name, step), partial(_march, truth, method, stages, step)) for step in steps]
