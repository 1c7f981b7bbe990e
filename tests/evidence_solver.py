"""A small solver such as a student writes, sharing no code with Roadster, that makes any usual mistake on request."""

from pathlib import Path

import numpy as np

CASES = Path(__file__).parent / "cases"
LEVEL = np.diag([1.0, -1.0, -1.0])
MASS, INERTIA, STIFFNESS, DAMPING = 1000.0, np.array([400.0, 1500.0, 1800.0]), 100e3, 6e3
SUPPORTS = np.array([[1.4, 0, 0.5], [-1.4, 0, 0.5]])
NOZZLE, BURN = np.array([0.1, 0.0, 0.0]), (0.2, 0.8)

# name: height, pitch, velocity, body rates, body thrust, duration
SETUPS = {
    "drop": (2.0, 0.05, [0, 0, 0], [0, 0, 0], [0, 0, 0], 1.4),
    "hop": (8.0, 0.0, [5, 0, 0], [0, 0.8, 0], [0, 0, -15e3], 1.5),
    "spin": (30.0, 0.2, [5, 1, 0], [2.5, 0.7, 1.0], [1e3, 0, -15e3], 1.5),
}


def scenario_text(setup):
    height, pitch, velocity, rates, thrust, duration = SETUPS[setup]
    supports = "\n".join(
        f"contacts.support{index} = {{ at = {at.tolist()}, stiffness = {STIFFNESS}, damping = {DAMPING} }}"
        for index, at in enumerate(SUPPORTS)
    )
    return f"""format = 1
run.duration = {duration}
surfaces.road = {{ shape = "plane", friction = 0 }}
[bodies.car]
mass = {MASS}
inertia = {INERTIA.tolist()}
size = [4, 2, 1]
planar = {str(setup != "spin").lower()}
position = [0, 0, {height}]
attitude = [0, {pitch}, 0]
velocity = {velocity}
rates = {rates}
{supports}
thrusters.jet.at = {NOZZLE.tolist()}
commands.burn = {{ start = {BURN[0]}, end = {BURN[1]}, thrust = {thrust} }}
"""


def skew(v):
    return np.array([[0, -v[2], v[1]], [v[2], 0, -v[0]], [-v[1], v[0], 0]])


def slope(t, y, thrust, mistake):
    """The state is the position, the velocity, the body rates and the body-to-world matrix."""
    velocity, rates, R = y[3:6], y[6:9], y[9:].reshape(3, 3)
    push = np.array(thrust) * (BURN[0] <= t < BURN[1]) * (-1 if mistake == "thrust sign" else 1)
    to_world = {"unturned": LEVEL, "transposed": LEVEL @ R.T @ LEVEL}.get(mistake, R)
    force = to_world @ push + [0, 0, MASS * (9.81 if mistake == "gravity sign" else -9.81)]
    moment = skew(NOZZLE) @ push * (-1 if mistake == "moment sign" else 1)
    for at in SUPPORTS:
        if (depth := -y[2] - R[2] @ at) > 0:
            stiffness = STIFFNESS / 3 if mistake == "soft springs" else STIFFNESS
            load = stiffness * depth - DAMPING * (velocity[2] + R[2] @ skew(rates) @ at)
            load = load if mistake == "pulls" else max(load, 0.0)
            force[2] += load
            moment += skew(at) @ R[2] * load
    if mistake != "no gyroscopic":
        moment -= skew(rates) @ (INERTIA * rates)
    turning = skew(rates) @ R if mistake == "world rates" else R @ skew(rates)
    return np.concatenate([velocity, force / MASS, moment / INERTIA, turning.ravel()])


def solve(setup, mistake=None, step=0.002, method="midpoint"):
    """Times, positions and matrices."""
    height, pitch, velocity, rates, thrust, duration = SETUPS[setup]
    c, s = np.cos(pitch), np.sin(pitch)
    y = np.concatenate([[0, 0, height], velocity, rates, (LEVEL @ [[c, 0, s], [0, 1, 0], [-s, 0, c]]).ravel()])
    y[3] += mistake == "faster start"
    t, rows = step * np.arange(round(duration / step) + 1), [y]
    for now in t[:-1]:
        change = step * slope(now + 1e-12, y, thrust, mistake)
        if method == "midpoint":
            change = step * slope(now + step / 2, y + change / 2, thrust, mistake)
        elif method == "semi-implicit":
            ahead = np.concatenate([y[:3], (y + change)[3:9], y[9:]])
            moved = step * slope(now, ahead, thrust, mistake)
            change[:3], change[9:] = moved[:3], moved[9:]
        y = y + change
        left, _, right = np.linalg.svd(y[9:].reshape(3, 3))
        y[9:] = (left @ right).ravel()
        rows.append(y)
    return t, np.array(rows)[:, :3], np.array(rows)[:, 9:].reshape(-1, 3, 3)


def write(path, **columns):
    np.savetxt(path, np.column_stack(list(columns.values())), "%.8g", ",", header=",".join(columns), comments="")
    return path
