"""A small car, and a rig for one wheel, for the tests of wheels and tyres."""

from pathlib import Path

import numpy as np
from scenes import scene

from roadster import simulate

TIR = str(Path(__file__).parent / "wheels" / "made-up.tir")
MASS, YAW_INERTIA, FRONT, REAR, TRACK = 1500.0, 2500.0, 1.2, 1.5, 1.6
RADIUS, SPIN_INERTIA = 0.3, 1.0
BRUSH = {"cornering_stiffness": 5e4, "slip_stiffness": 8e4}
SPINS = {"radius": RADIUS, "spin_inertia": SPIN_INERTIA}
KINDS = {
    "spinning": SPINS,
    "brush": {"tyre": BRUSH},
    "spinning brush": SPINS | {"tyre": BRUSH},
    "file": {"tyre": TIR},
    "spinning file": SPINS | {"tyre": TIR},
}
CORNERS = {"fl": (FRONT, -TRACK / 2), "fr": (FRONT, TRACK / 2), "rl": (-REAR, -TRACK / 2), "rr": (-REAR, TRACK / 2)}
FRONTS, REARS = ["fl", "fr"], ["rl", "rr"]


def road(friction=1.0):
    return {"road": {"shape": "plane", "friction": friction}}


def saloon(keys, speed=0.0, height=0.5, rear=None, **fields):
    """`keys` are every wheel's, and `rear` changes the rear ones'."""
    law = {} if "restitution" in keys else {"stiffness": 2e5, "damping": 1e4}
    contacts = {
        name: {"at": [x, y, height - keys.get("radius", 0)], "wheel": True, **law, **keys, **((x < 0 and rear) or {})}
        for name, (x, y) in CORNERS.items()
    }
    start = {"position": [0, 0, height], "velocity": [speed, 0, 0], "settled": "restitution" not in keys}
    return {"mass": MASS, "inertia": [500, 2200, YAW_INERTIA], "contacts": contacts, **start, **fields}


def on_rig(tyre, load, ratio=0.0, angle=0.0, camber=0.0, speed=20.0, friction=1.0, duration=2.0):
    """A wheel held at a load and a slip by a carriage too heavy to notice. The slip angle is toward the left."""
    spin = (speed + ratio * abs(speed)) / (RADIUS * np.cos(camber))
    wheel = {"at": [0, 0, 0], "stiffness": 2e5, "wheel": True, "tyre": tyre}
    wheel |= {"radius": RADIUS, "spin_inertia": 1e14, "spin": spin}
    body = {"mass": 1e15, "inertia": 1e15, "contacts": {"wheel": wheel}, "attitude": [camber, 0, 0]}
    body |= {"position": [0, 0, RADIUS - load / 2e5], "velocity": [speed, abs(speed) * np.tan(angle), 0]}
    return simulate(scene(duration, {"rig": body}, road(friction), gravity=0, tolerance=1e-10))


def final(result, prefix, names):
    return [result[prefix + name][-1] for name in names.split()]
