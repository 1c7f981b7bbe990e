"""The trials by `solve_ivp`, with equations and events written for each.

SciPy has no contact model, so there is no slope: the creep would be that of whichever friction law we wrote for it.
"""

from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.integrate import solve_ivp

import trials

TIGHT = {"method": "DOP853", "rtol": 1e-13, "atol": 1e-13}


def tumble(**solver: Any) -> Any:
    def rates(t: float, state: Any) -> Any:
        (w, x, y, z, p, q, r), (a, b, c) = state.tolist(), trials.INERTIA.tolist()
        turning = -x * p - y * q - z * r, w * p + y * r - z * q, w * q + z * p - x * r, w * r + x * q - y * p
        return [*(part / 2 for part in turning), (b - c) * q * r / a, (c - a) * r * p / b, (a - b) * p * q / c]

    times = np.arange(trials.TUMBLE_TIME + 1)
    return solve_ivp(rates, (0, trials.TUMBLE_TIME), [1, 0, 0, 0, *trials.SPIN], t_eval=times, **solver).y.T


def rebound(gap: float, speed: float, gravity: float, duration: float, **solver: Any) -> tuple[float, float]:
    """Motion along the normal of a surface, with the speed reversed at each root of the gap."""

    def touch(t: float, state: Any) -> float:
        return float(state[0])

    touch.terminal, touch.direction, t = True, -1, 0.0  # type: ignore[attr-defined]
    while True:
        flight = solve_ivp(lambda t, y: [y[1], -gravity], (t, duration), [gap, speed], events=touch, **solver)
        t, (gap, speed) = flight.t[-1], flight.y[:, -1]
        if flight.status != 1:
            return gap, speed
        gap, speed = 1e-15, -speed  # just clear, or the same root would be found again


def bounce(**solver: Any) -> Any:
    gap, speed = rebound(trials.HEIGHT, 0, trials.GRAVITY, trials.BOUNCE_TIME, **solver)
    return gap + trials.RADIUS, speed


def pulse(edges: tuple[float, ...] = (), **solver: Any) -> Any:
    def force(t: float, state: Any, middle: float) -> Any:
        return [trials.pulse_force(middle if edges else t)]

    speed = 0.0
    for start, end in pairwise((0, *edges, trials.PULSE_TIME)):
        speed = solve_ivp(force, (start, end), [speed], args=((start + end) / 2,), **solver).y[0, -1]
    return speed


def wall(**solver: Any) -> Any:
    gaps = (away - trials.RADIUS - trials.THICKNESS / 2 for away in trials.WALL_DISTANCES)
    return [-rebound(gap, -trials.SPEED, 0, trials.WALL_TIME, **solver)[1] for gap in gaps]


SETTINGS: trials.Settings = {
    **{
        trial.__name__: {"RK45, 1e-3": trial, "DOP853, 1e-13": partial(trial, **TIGHT)}
        for trial in (tumble, bounce, wall)
    },
    "pulse": {"RK45, 1e-3": pulse, "restarted at each edge": partial(pulse, (trials.PULSE_START, trials.PULSE_END))},
}
