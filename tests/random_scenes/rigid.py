"""Blocks, lumps and balls with rigid contacts, thrown onto floors and slopes and into cavities."""

import functools
import math

import numpy as np
from scenes import ball, corners

import roadster

from .invariants import energy_faults, energy_scale

STALL = 20_000  # steps; a scene takes a few hundred


def _block(random, law):
    size = 10 ** random.uniform(-1.7, -0.5) * random.choice([1, 1, 0.6, 0.15], 3)
    radius = random.choice([0, 0, 0.1 * size.min()])
    contacts = {f"c{i}": {"at": at, "radius": radius, **law} for i, at in enumerate(corners(size))}
    return {"mass": 10 ** random.uniform(-2, 2), "size": list(size), "contacts": contacts}


def _lump(random, law):
    """Feet all round, so that it can rest whichever way it lands."""
    feet = 0.1 * np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]]) + random.uniform(-0.03, 0.03, (4, 3))
    feet = [*feet, *random.uniform(-0.12, 0.12, (random.integers(5), 3))]
    contacts = {f"c{i}": {"at": list(at), **law} for i, at in enumerate(feet)}
    return {"mass": 10 ** random.uniform(-2, 2), "size": list(random.uniform(0.1, 0.25, 3)), "contacts": contacts}


def _thrown(random, body, height):
    limits = {"attitude": 3, "rates": 20, "velocity": 1.5}
    start = {key: list(random.uniform(-limit, limit, 3)) for key, limit in limits.items()}
    return body | start | {"position": [*random.uniform(-0.04, 0.04, 2), height]}


def make(seed):
    random = np.random.default_rng(seed)
    bounce = random.choice([0, 1, *random.uniform(0, 1, 6)])
    friction = random.choice([0, 1.5, *random.uniform(0, 1.5, 8)])
    ground, kind = random.choice(["floor", "slope", "cavity"]), random.choice(["block", "block", "lump", "balls"])
    tilt = random.uniform(0, 0.35) * (ground == "slope")
    surface = {"shape": "plane", "normal": [math.sin(tilt), 0, math.cos(tilt)]}
    if ground == "cavity":
        surface = {"shape": "cavity", "center": [0, 0, 2], "size": [*random.uniform(0.7, 1, 2), 4]}
    if kind == "balls":
        balls = [ball(0.16, bounce, 10 ** random.uniform(-1, 1)) for _ in range(random.integers(2, 5))]
        bodies = {f"b{i}": _thrown(random, body, 0.35 + 0.35 * i) for i, body in enumerate(balls)}
    else:
        bodies = {"b0": _thrown(random, (_block if kind == "block" else _lump)(random, {"restitution": bounce}), 0.4)}
    # A ball rolls for ever, and on a steep slope anything may tumble for ever.
    rests = kind != "balls" and bounce < 0.85 and friction > 0.15 + 1.5 * tilt and tilt < 0.1
    run = {"duration": 20 if rests else 4, "sample": 0.02}
    scenario = roadster.Scenario(run=run, surfaces={"ground": surface | {"friction": friction}}, bodies=bodies)
    return scenario, functools.partial(_faults, rests)


def _faults(rests, result):
    yield from energy_faults(result)
    if result.steps > STALL:
        yield f"it takes {result.steps:,} steps"
    if rests and result["energy_kinetic"][-1] > 1e-14 * energy_scale(result):
        yield "it does not come to rest"
