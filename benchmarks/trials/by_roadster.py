"""The trials as Roadster scenarios."""

from functools import partial
from itertools import product
from typing import Any

import roadster
import trials

BALL = {"mass": 1, "inertia": 4e-5, "contacts": {"skin": {"at": [0, 0, 0], "radius": trials.RADIUS, "restitution": 1}}}


def run(solver: dict[str, float], duration: float, sample: float, body: Any, **tables: Any) -> roadster.Result:
    settings = {"duration": duration, "sample": sample} | solver
    return roadster.simulate(roadster.Scenario(run=settings, bodies={"b": body}, **tables))


def tumble(solver: dict[str, float]) -> Any:
    body = {"mass": 1, "inertia": trials.INERTIA.tolist(), "rates": trials.SPIN.tolist()}
    return run(solver, trials.TUMBLE_TIME, 1, body, world={"gravity": 0}).vector("b_", "qw qx qy qz p q r")


def bounce(solver: dict[str, float]) -> Any:
    body, floor = BALL | {"position": [0, 0, trials.HEIGHT + trials.RADIUS]}, {"shape": "plane", "friction": 0}
    return run(solver, trials.BOUNCE_TIME, 1, body, surfaces={"floor": floor}).vector("b_", "z vz")[-1]


def slope(solver: dict[str, float]) -> Any:
    length, width, height = trials.CRATE / 2
    corners = product((length, -length), (width, -width), (height,))
    normal = -trials.SLOPE_GRAVITY / trials.GRAVITY
    body = {
        "mass": trials.CRATE_MASS,
        "size": trials.CRATE.tolist(),
        "position": (height * normal).tolist(),
        "attitude": [0, trials.SLOPE, 0],
        # Springs are the harder case: a rigid contact that sticks has no motion left to err in.
        "contacts": {f"foot_{n}": {"at": at, "stiffness": 1e5, "damping": 500} for n, at in enumerate(corners)},
    }
    hill = {"shape": "plane", "normal": normal.tolist(), "friction": trials.FRICTION}
    return run(solver, 2 * trials.CREEP_TIME, trials.CREEP_TIME, body, surfaces={"hill": hill}).vector("b_", "x y z")[
        1:
    ]


def pulse(solver: dict[str, float]) -> Any:
    command = {"start": trials.PULSE_START, "end": trials.PULSE_END, "force": [trials.PULSE_FORCE, 0, 0]}
    body = {"mass": 1, "inertia": 1, "commands": {"pulse": command}}
    return run(solver, trials.PULSE_TIME, 1, body, world={"gravity": 0})["b_vx"][-1]


def wall(solver: dict[str, float]) -> Any:
    world = {"world": {"gravity": 0}, "surfaces": {"wall": {"shape": "box", "size": [trials.THICKNESS, 2, 2]}}}
    balls = (BALL | {"position": [-away, 0, 0], "velocity": [trials.SPEED, 0, 0]} for away in trials.WALL_DISTANCES)
    return [run(solver, trials.WALL_TIME, 1, ball, **world)["b_vx"][-1] for ball in balls]


SETTINGS: trials.Settings = {
    trial.__name__: {"tolerance 1e-6": partial(trial, {}), "tolerance 1e-13": partial(trial, {"tolerance": 1e-13})}
    for trial in (tumble, bounce, slope, pulse, wall)
}
