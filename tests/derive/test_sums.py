"""The Newton-Euler sums that are written out for reading must give the engine's accelerations."""

import numpy as np
import pytest
from matplotlib.mathtext import MathTextParser

import roadster
from roadster.analysis.derive.balance import balance_of, steps
from roadster.orientation import quat_to_matrix

LOPSIDED = {"bodies.car.com": [0.3, 0.1, -0.1], "bodies.car.commands.launch.thrust": [2e3, 500, -12e3]}
SKEW = {"bodies.car.inertia": [[900, 40, -70], [40, 3600, 25], [-70, 25, 4000]]}
PUSHED = {"bodies.car.commands.push": {"force": [500, 0, 300], "frame": "world"}}
ROUND = {
    f"bodies.car.contacts.{name}": {"radius": 0.3, "at": [1.4, y, 0.3]}
    for name, y in (("front_left", -0.85), ("front_right", 0.85))
}


def values_of(balance, result):
    """Every symbol's history, from the run's columns."""
    turn = quat_to_matrix(result.vector("car_", "qw qx qy qz"))
    values = dict(balance.numbers, sin=np.sin, cos=np.cos, theta=result["car_pitch"], thetaddot=result["car_q_dot"])
    values |= {"xddot": result["car_ax"], "zddot": result["car_az"], "A_x": 500, "A_z": 300, "Q": 0}
    values |= {name: result[f"car_{name}"] for name in "pqr"} | {f"{n}dot": result[f"car_{n}_dot"] for n in "pqr"}
    felt = balance.numbers["m"] * (result.vector("car_", "ax ay az") + np.array([0, 0, 9.81]))
    values |= dict(zip(("F_x", "F_y", "F_z"), np.einsum("nij,ni->jn", turn, felt), strict=True))
    for place in balance.places:
        world = sum(result.vector(f"car_{part}_", "fx fy fz") for part in place.parts)
        forward, right, down = np.einsum("nij,ni->jn", turn, world)
        if place.kind == "thrust" or not balance.planar:
            found = dict(zip({"thrust": "TPY", "contact": "Nfs"}[place.kind], (-down, forward, right), strict=True))
        else:
            x, _, z = (result.vector("car_", "x y z") + turn @ place.arm).T
            slope = 0 * x if balance.level else np.where((x > 0) | (z > 10), np.arctan2(x, 10 - z), 0)
            normal, along = (
                world[:, 2] * np.cos(slope) - world[:, 0] * np.sin(slope),
                world[:, 0] * np.cos(slope) + world[:, 2] * np.sin(slope),
            )
            found = {"S": -normal} if place.kind == "suction" else {"N": normal, "f": along}
            # Past the lip the slope is not that of any surface, but there the forces are zero.
            found |= {"beta": slope} if place.kind == "contact" else {}
        values |= {f"{letter}_{place.tag}": history for letter, history in found.items()}
    return values


@pytest.mark.parametrize(
    ("example", "changes"),
    [("jump-offset", PUSHED), ("drive", ROUND), ("backflip", LOPSIDED), ("roll", LOPSIDED | SKEW), ("ramp", {})],
)
def test_the_sums_give_the_accelerations(example, changes):
    # Without a hull or a seal of its own place, every force is in the sums and each end has one slope.
    changes = changes | {"bodies.car.hull": False, "run.duration": 4 if example == "ramp" else 1.2}
    if example == "ramp":
        changes |= {f"bodies.car.fans.fan_{end}.at": [x, 0, 0.6] for end, x in (("front", 1.4), ("rear", -1.4))}
    scenario = roadster.load(example).changed(changes)
    balance = balance_of(scenario, "car")
    values = values_of(balance, roadster.simulate(scenario))
    assert len(balance.sums) == (3 if balance.planar else 6)
    for _, law in balance.sums:
        left, right = (eval(side, {}, values) for side in law.text.split("="))
        assert np.abs(left).max() > 0.1
        np.testing.assert_allclose(left, right, atol=1e-4)
    for _, law in steps(balance):
        MathTextParser("path").parse(f"${law.latex}$")


def test_derive_writes_them_in_a_lecturers_order():
    text = roadster.derive(roadster.load("jump")).text()
    assert "m*zddot = (T_f + T_r)*cos(theta) + N_f + N_r - m*g\n" in text
    assert "I_yy*thetaddot = T_f*a_f - T_r*a_r + N_f*(l_f*cos(theta) + h*sin(theta))" in text


@pytest.mark.parametrize(("example", "body"), [("jack", "jack"), ("crane", "load")])
def test_impacts_and_mechanisms_keep_lagrange(example, body):
    assert balance_of(roadster.load(example), body) is None
