"""The problems of the accuracy benchmark, and how each is scored. Every one has an exact answer.

Each module beside this one poses them to one simulator. Its `SETTINGS` gives, for each trial, the settings to try with
the default first. A setting is a function that returns what the trial's score reads.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

Settings = dict[str, dict[str, Callable[[], Any]]]

GRAVITY = 9.81
INERTIA, SPIN, TUMBLE_TIME = np.array([2.0, 3.0, 4.0]), np.array([0.05, 5.0, 0.05]), 100
RADIUS, HEIGHT = 0.01, 1.0
BOUNCE_TIME = 100 * 2 * math.sqrt(2 * HEIGHT / GRAVITY)
SLOPE, FRICTION, CRATE, CRATE_MASS, CREEP_TIME = math.radians(20), 0.8, np.array([1.0, 1.0, 0.2]), 10, 10
SLOPE_GRAVITY = GRAVITY * np.array([math.sin(SLOPE), 0, -math.cos(SLOPE)])
PULSE_START, PULSE_END, PULSE_FORCE, PULSE_TIME = 3.00037, 3.00057, 5e3, 5
SPEED, THICKNESS, WALL_TIME = 200.0, 1e-3, 0.0125
WALL_DISTANCES = (0.2137, 0.3371, 0.5093)  # several, so that no step lands on the wall by luck


def pulse_force(t: Any, step: float = 0.0) -> Any:
    """The force at a time, or its mean over the step from that time."""
    if not step:
        return PULSE_FORCE * ((t >= PULSE_START) & (t < PULSE_END))
    return PULSE_FORCE * np.maximum(np.minimum(t + step, PULSE_END) - np.maximum(t, PULSE_START), 0) / step


def energy_drift(states: Any) -> float:
    """From a scalar-first quaternion and the body rates, in a row for each second."""
    energy = np.asarray(states)[:, 4:] ** 2 @ INERTIA
    return float(np.abs(energy / energy[0] - 1).max())


def momentum_drift(states: Any) -> float:
    states = np.array(states)
    momentum = Rotation.from_quat(states[:, :4], scalar_first=True).apply(states[:, 4:] * INERTIA)
    return float(np.linalg.norm(momentum - momentum[0], axis=1).max() / np.linalg.norm(momentum[0]))


def apex_error(state: Any) -> float:
    """From the height of the ball's centre and its upward speed, in flight."""
    z, speed = state
    return float(abs(z - RADIUS + speed**2 / (2 * GRAVITY) - HEIGHT))


class Measure(NamedTuple):
    title: str
    trial: str
    score: Callable[[Any], float]
    pass_mark: float
    """For Roadster's defaults."""


MEASURES = (
    Measure("Tumbling for 100 s about the middle axis: relative drift of energy", "tumble", energy_drift, 1e-9),
    Measure("The same: relative drift of the angular momentum vector", "tumble", momentum_drift, 1e-6),
    Measure("100 elastic bounces from 1 m: error of the apex, m", "bounce", apex_error, 1e-9),
    Measure(
        "A crate on a 20 deg slope with friction 0.8: creep from 10 to 20 s, m/s",
        "slope",
        lambda places: math.dist(*places) / CREEP_TIME,
        1e-9,
    ),
    Measure(
        "A 0.2 ms pulse in a 5 s run: relative error of the impulse",
        "pulse",
        lambda speed: abs(speed / (PULSE_FORCE * (PULSE_END - PULSE_START)) - 1),
        1e-9,
    ),
    Measure(
        "A 2 cm ball at 200 m/s on a 1 mm wall: relative error of the rebound (2 = it went through)",
        "wall",
        lambda speeds: max(abs(speed / SPEED + 1) for speed in speeds),
        1e-9,
    ),
)
