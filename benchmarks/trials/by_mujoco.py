"""The trials in MuJoCo. It has no restitution, so an elastic contact is an undamped spring: a `solref` of (-K, 0)."""

from functools import partial
from typing import Any

import mujoco
import numpy as np
from mujoco import rollout

import trials

DEFAULT = "Euler, 2 ms"


def words(numbers: Any) -> str:
    return " ".join(map(str, np.ravel(numbers).tolist()))


def build(options: dict[str, Any], body: str, world: str = "", contact: str = "", after: str = "") -> tuple[Any, Any]:
    attributes = " ".join(f'{key}="{value}"' for key, value in options.items())
    model = mujoco.MjModel.from_xml_string(f"""
        <mujoco>
          <option {attributes}/><default><geom {contact}/></default>
          <worldbody>{world}<body><freejoint name="free"/>{body}</body></worldbody>{after}
        </mujoco>""")
    return model, mujoco.MjData(model)


def advance(model: Any, data: Any, duration: float) -> None:
    mujoco.mj_step(model, data, round(duration / model.opt.timestep))


def tumble(**options: Any) -> Any:
    body = f'<inertial pos="0 0 0" mass="1" diaginertia="{words(trials.INERTIA)}"/>'
    model, data = build(options | {"gravity": "0 0 0"}, body)
    data.qvel[3:] = trials.SPIN
    states = [[*data.qpos[3:], *data.qvel[3:]]]
    for _ in range(trials.TUMBLE_TIME):
        advance(model, data, 1)
        states.append([*data.qpos[3:], *data.qvel[3:]])
    return states


def elastic_ball(options: dict[str, Any], surface: str, stiffness: float) -> tuple[Any, Any]:
    contact = f'solref="{-stiffness} 0" solimp="0.9999 0.9999 0.001" condim="1"'
    return build(options, f'<geom size="{trials.RADIUS}" mass="1"/>', surface, contact)


def bounce(stiffness: float = 1000, **options: Any) -> Any:
    model, data = elastic_ball(options, '<geom type="plane" size="0 0 1"/>', stiffness)
    data.qpos[2] = trials.HEIGHT + trials.RADIUS
    advance(model, data, trials.BOUNCE_TIME)
    for _ in range(round(1 / model.opt.timestep)):  # to the end of any bounce under way
        if data.qpos[2] > trials.RADIUS:
            break
        mujoco.mj_step(model, data)
    return data.qpos[2], data.qvel[2]


def slope(**options: Any) -> Any:
    crate = f'<geom type="box" size="{words(trials.CRATE / 2)}" mass="{trials.CRATE_MASS}"/>'
    options |= {"gravity": words(trials.SLOPE_GRAVITY)}
    model, data = build(options, crate, '<geom type="plane" size="0 0 1"/>', f'friction="{trials.FRICTION}"')
    data.qpos[2], places = trials.CRATE[2] / 2, []
    for _ in range(2):
        advance(model, data, trials.CREEP_TIME)
        places.append(data.qpos[:3].copy())
    return places


def pulse(averaged: bool = False, **options: Any) -> Any:
    motor = '<actuator><motor joint="free" gear="1 0 0 0 0 0"/></actuator>'
    model, data = build(options | {"gravity": "0 0 0"}, '<geom size="0.1" mass="1"/>', after=motor)
    step = model.opt.timestep
    forces = trials.pulse_force(np.arange(round(trials.PULSE_TIME / step)) * step, step * averaged)
    start = np.concatenate([[0], data.qpos, data.qvel])
    return rollout.rollout(model, data, start[None], forces[None, :, None])[0][0, -1, 1 + model.nq]


def wall(stiffness: float = 1e9, **options: Any) -> Any:
    slab, speeds = f'<geom type="box" size="{trials.THICKNESS / 2} 1 1"/>', []
    for away in trials.WALL_DISTANCES:
        model, data = elastic_ball(options | {"gravity": "0 0 0"}, slab, stiffness)
        data.qpos[0], data.qvel[0] = -away, trials.SPEED
        advance(model, data, trials.WALL_TIME)
        speeds.append(data.qvel[0])
    return speeds


SETTINGS: trials.Settings = {
    "tumble": {
        DEFAULT: tumble,
        "implicitfast, 0.5 ms": partial(tumble, integrator="implicitfast", timestep=5e-4),
        "RK4, 0.5 ms": partial(tumble, integrator="RK4", timestep=5e-4),
    },
    "bounce": {
        DEFAULT: bounce,
        "Euler, 0.5 ms": partial(bounce, timestep=5e-4),
        "RK4, 0.5 ms": partial(bounce, integrator="RK4", timestep=5e-4),
        "RK4, 0.5 ms, softer": partial(bounce, 100, integrator="RK4", timestep=5e-4),
    },
    "slope": {
        DEFAULT: slope,
        "elliptic, impratio 1e6": partial(slope, cone="elliptic", impratio=1e6),
        "elliptic, impratio 1e6, noslip": partial(
            slope, cone="elliptic", impratio=1e6, noslip_iterations=20, noslip_tolerance=0
        ),
        "noslip": partial(slope, noslip_iterations=20, noslip_tolerance=0),
    },
    "pulse": {DEFAULT: pulse, "force averaged over each step": partial(pulse, averaged=True)},
    "wall": {
        DEFAULT: wall,
        "Euler, 0.1 us": partial(wall, timestep=1e-7),
        "RK4, 0.25 us": partial(wall, integrator="RK4", timestep=2.5e-7),
    },
}
