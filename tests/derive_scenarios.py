"""Scenarios for the tests of `derive`, and random states of them."""

import numpy as np

from roadster import Scenario

TENSOR = [[0.5, 0.04, -0.06], [0.04, 0.7, 0.03], [-0.06, 0.03, 0.9]]
SPRING = {"stiffness": 2e5, "damping": 1e4}
CORNERS = {"fl": (1, -1), "fr": (1, 1), "rl": (-1, -1), "rr": (-1, 1)}


def scenario(bodies, **tables):
    return Scenario(run={"duration": 1e-3, "tolerance": 1e-12}, bodies=bodies, **tables)


def jack(planar=True, restitution=1.0):
    """Four tips in a held, turned box. In 3D neither body is symmetric."""
    tips = [(0.5, 0, 0), (0, 0, -0.5), (-0.5, 0, 0), (0, 0, 0.5)]
    box = {
        "planar": planar,
        "mass": 3,
        "inertia": 150 if planar else [100, 150, 120],
        "com": [0, 0, 0] if planar else [0.3, -0.2, 0.1],
        "surfaces": {"walls": {"shape": "cavity", "size": [10, 10, 10], "friction": 0}},
        "commands": {
            "hold": {"frame": "world", "force": [0, 0, 39.24]},
            "turn": {"torque": [0, 29.43, 0], "wave": {"period": 4, "phase": 1}},
        },
    }
    contacts = {f"tip_{n}": {"at": at, "restitution": restitution} for n, at in enumerate(tips, 1)}
    return scenario(
        {"box": box, "jack": {"planar": planar, "mass": 1, "inertia": 0.25 if planar else TENSOR, "contacts": contacts}}
    )


def car(planar=False, friction=0.0, ramp=False):
    """Spring supports, a fan, and nozzles that saturate."""
    surfaces = {"road": {"shape": "plane", "friction": friction}}
    if ramp:
        arc = {"shape": "arc", "radius": 10, "end_angle": 3, "width": 6, "thickness": 0.3}
        surfaces["ramp"] = arc | {"joins": "road", "friction": friction}
    body = {
        "planar": planar,
        "mass": 2000,
        "size": [4.5, 2, 1.2],
        "com": [0.2, 0 if planar else 0.1, 0.1],
        "position": [0, 0, 0.45],
        "contacts": {
            name: {"at": [1.4 * x, 0.85 * y, 0.6], "wheel": True} | SPRING for name, (x, y) in CORNERS.items()
        },
        "thrusters": {
            "front": {"at": [1.6, -0.8, 0], "limit": 5000, "gain": 1.05},
            "rear": {"at": [-1.6, 0.8, -0.2], "limit": 15000},
        },
        "fans": {"skirt": {"at": [1.4, 0, 0.5], "max_gap": 0.3, "facing": 0.5}},
        "commands": {
            "lift": {"thrust": [500, 200, -6000]},
            "shove": {"thrust": [900, -300, 100], "frame": "world", "on": ["front"]},
            "stick": {"suction": 7000},
        },
    }
    return scenario({"car": body}, surfaces=surfaces)


def airplane(planar=False, **aero):
    body = {
        "planar": planar,
        "mass": 2,
        "inertia": TENSOR,
        "com": [0.1, 0, 0.02],
        "position": [0, 0, 1000],
        "velocity": [15, 0, 0],
        "aero": {"linear_drag": 1 / 15} | aero,
        "commands": {
            "propeller": {"force": [1, 0, 0], "at": [0.4, 0.1, 0.1]},
            "tow": {"force": [1, 2, 3], "frame": "world", "at": [0.5, 0, -0.1]},
            "elevator": {"torque": [0.1, 0.2, 0.3], "frame": "world"},
        },
    }
    return scenario(
        {"plane": body}, world={"wind": [2, -1, 0.5], "gusts": {"puff": {"velocity": [1, 1, -2], "end": 5}}}
    )


def shaken(start, seed, distance=1.0, angle=1.0, speed=3.0):
    """The scenario with every body moved, turned and set in motion at random."""
    random = np.random.default_rng(seed)
    changes = {}
    for name, body in start.bodies.items():
        linear, angular = ([1, 0, 1], [0, 1, 0]) if body.planar else ([1, 1, 1], [1, 1, 1])
        for key, size, axes in (
            ("position", distance, linear),
            ("attitude", angle, angular),
            ("velocity", speed, linear),
            ("rates", speed, angular),
        ):
            changes[f"bodies.{name}.{key}"] = (getattr(body, key) + size * random.uniform(-1, 1, 3) * axes).tolist()
    return start.changed(changes)


def state_of(moved):
    """The values of a derivation's coordinates and then its velocities, for bodies that are upright in a plane."""
    bodies = moved.bodies.values()
    places = [(*b.position[::2], b.attitude[1]) if b.planar else (*b.position, *b.attitude) for b in bodies]
    speeds = [(*b.velocity[::2], b.rates[1]) if b.planar else (*b.velocity, *b.rates) for b in bodies]
    return [value for values in places + speeds for value in values]


def values_at(derivation, moved):
    symbols = derivation.coordinates + derivation.velocities
    return {derivation.time: 0.0} | dict(zip(symbols, state_of(moved), strict=True))
