"""Seeded random scenes of rigid contacts, and what each must satisfy. `benchmarks/rigid_sweep.py` runs thousands."""

import math

import numpy as np
from scenes import G, ball, corners

import roadster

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


def rigid_scene(seed):
    """A scenario, and whether it must end at rest."""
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
    return roadster.Scenario(run=run, surfaces={"ground": surface | {"friction": friction}}, bodies=bodies), rests


def faults_of(seed):
    """What is wrong with a scene's run, and its steps."""
    scenario, rests = rigid_scene(seed)
    try:
        result = roadster.simulate(scenario)
    except roadster.SolverError as error:
        return [str(error)], error.result.steps
    energy = result["energy_kinetic"] + result["energy_potential"]
    scale = max(result["energy_kinetic"].max(), G * 0.1 * sum(body.mass for body in scenario.bodies.values()))
    gaps = [result[name].min() for name in result.columns if name.endswith("_gap")]
    last = result.metrics["b0"]
    checks = {
        "it stalls": result.steps > STALL,
        "it gains energy": (energy - np.minimum.accumulate(energy)).max() > 1e-4 * scale,
        "an impact gains energy": np.diff(result["work_impact"]).max() > 1e-8 * scale,
        "its ledger does not close": last["energy_residual"] > 1e-4,
        "it sinks": min(gaps) < -1e-5,
        "it does not come to rest": rests and result["energy_kinetic"][-1] > 1e-14 * scale,
    }
    return [fault for fault, found in checks.items() if found], result.steps
