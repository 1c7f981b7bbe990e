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


def _joint(random, body, to, point):
    kind = str(random.choice(["hinge", "hinge", "hinge", "slider", "cylinder", "universal", "ball", "weld"]))
    axis = random.normal(size=3)
    joint = {"kind": kind, "body": body, "to": to, "point": list(point)}
    if kind not in ("ball", "weld"):
        joint["axis"] = list(axis)
    if kind == "universal":
        joint["second_axis"] = list(np.cross(axis, random.normal(size=3)))
    if kind in ("hinge", "slider"):
        travel = 1.5 if kind == "hinge" else 0.15
        extras = {"friction": random.uniform(0, 1), "stiffness": random.uniform(0, 30), "damping": random.uniform(0, 1)}
        joint |= {key: value for key, value in extras.items() if random.random() < 0.4}
        if random.random() < 0.6:
            joint |= {
                "limits": list(random.uniform(0, travel, 2) * [-1, 1]),
                "restitution": random.choice([0, 0.3, 0.8]),
            }
    return joint


def jointed_scene(seed):
    """A random tree of balls, perhaps hung from the world or closed by a rod or rope, that falls onto a floor."""
    random = np.random.default_rng(seed)
    places, bounce = [np.array([0, 0, 1.5])], random.uniform(0, 0.7)
    joints = {"mount": _joint(random, "b0", None, [0.1, 0, 1.6])} if random.random() < 0.3 else {}
    for index in range(1, random.integers(2, 6)):
        parent, way = random.integers(max(index - 2, 0), index), np.array([1, *random.uniform(-0.8, 0.8, 2)])
        places.append(np.array([0.3 * index, *places[parent][1:]]) + 0.2 * way * [0, 1, 1])
        point = (places[parent] + places[index]) / 2 + random.uniform(-0.1, 0.1, 3)
        joints[f"j{index}"] = _joint(random, f"b{index}", f"b{parent}", point)
    if len(places) > 2 and random.random() < 0.5:
        joints["tie"] = {"kind": str(random.choice(["rod", "rope"])), "body": f"b{len(places) - 1}", "to": "b0"}
    bodies = {f"b{i}": ball(0.1, bounce, 10 ** random.uniform(-1, 1), position=list(at)) for i, at in enumerate(places)}
    floor = {"ground": {"shape": "plane", "friction": random.uniform(0, 1.2)}}
    return roadster.Scenario(run={"duration": 3, "sample": 0.02}, surfaces=floor, bodies=bodies, joints=joints), False


def faults_of(seed, make=rigid_scene):
    """What is wrong with a scene's run, and its steps."""
    scenario, rests = make(seed)
    try:
        result = roadster.simulate(scenario)
    except roadster.SolverError as error:
        return [str(error)], error.result.steps
    energy = result["energy_kinetic"] + result["energy_potential"] + result["energy_spring"]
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
