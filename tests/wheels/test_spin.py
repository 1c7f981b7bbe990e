"""Wheels that spin and steer, against closed forms and the conservation of momentum and energy."""

import numpy as np
import pytest
from pytest import approx
from scenes import G, residual, scene
from wheeled import FRONT, FRONTS, MASS, RADIUS, REAR, REARS, SPIN_INERTIA, SPINS, road, saloon

from roadster import simulate, verify

ROLLING_MASS = MASS + 4 * SPIN_INERTIA / RADIUS**2


def bike(commands, spin=0.0, **fields):
    wheel = {"at": [-0.7, 0, 0.3], "radius": 0.3, "stiffness": 1e5, "wheel": True, "spin_inertia": 0.8, "spin": spin}
    return {"mass": 150, "inertia": [15, 40, 30], "contacts": {"rear": wheel}, "commands": commands, **fields}


def aloft(duration, bodies, joints=None):
    scenario = scene(duration, bodies, gravity=0, tolerance=1e-11)
    return simulate(scenario.changed({"joints": joints}) if joints else scenario)


@pytest.mark.parametrize("planar", [False, True])
def test_the_throttle_lifts_the_nose_in_the_air(planar):
    result = aloft(1, {"bike": bike({"go": {"end": 0.5, "drive": 400}}, planar=planar)})
    assert result["bike_q"][-1] == approx(60 / 39.2, rel=1e-10)
    assert result["bike_rear_spin"][-1] == approx(60 / 0.8 + 60 / 39.2, rel=1e-10)
    assert result["bike_hy"] == approx(0, abs=1e-9)
    assert result["bike_kinetic_energy"] == approx(result["work_drive"], abs=1e-6)


def test_the_brake_drops_the_nose_and_locks_the_wheel_exactly():
    result = aloft(2, {"bike": bike({"stop": {"start": 0.2, "brake": 400}}, spin=100)})
    locked_at = 0.2 + 100 / (120 / 0.8 + 120 / 39.2)
    assert result.at([locked_at - 1e-6])["bike_rear_spin"][0] > 0
    assert not result["bike_rear_spin"][result["t"] > locked_at + 1e-6].any()
    assert result["bike_q"][-1] == approx(-0.8 * 100 / 40, rel=1e-9)
    assert residual(result) < 1e-9


@pytest.mark.parametrize(("torque", "holds"), [(149, True), (151, False)])
def test_a_brake_holds_until_the_wheel_needs_more_to_follow_its_body(torque, holds):
    result = aloft(1, {"bike": bike({"hold": {"brake": 10}, "turn": {"torque": [0, torque, 0]}})})
    assert result["bike_q"][-1] == approx(torque / 40 if holds else (torque - 3) / 39.2, rel=1e-8)
    assert (result["bike_rear_spin"][-1] == 0) == holds


def test_a_spinning_wheel_makes_its_body_nutate():
    result = aloft(2, {"bike": bike({}, spin=100, rates=[1e-4, 0, 0])})
    assert result["bike_p"] == approx(1e-4 * np.cos(80 / np.sqrt(15 * 30) * result["t"]), abs=1e-9)


STEERING = {
    "jump": {"steer": 0.5, "start": 0.3, "end": 1.2},
    "wave": {"steer": 0.5, "start": 0.1, "wave": {"period": 0.7}},
}


@pytest.mark.parametrize("steering", STEERING)
@pytest.mark.parametrize("jointed", [False, True])
def test_steering_and_braking_in_a_tumble_keep_momentum_and_energy(steering, jointed):
    commands = {"turn": STEERING[steering], "go": {"end": 0.4, "drive": 200}, "stop": {"start": 0.8, "brake": 900}}
    bodies, joints = {"bike": bike(commands, spin=80, rates=[1, -2, 0.5])}, None
    if jointed:
        bodies["rider"] = {"mass": 70, "inertia": [4, 5, 2], "position": [0, 0, 0.8]}
        joints = {"hips": {"kind": "hinge", "body": "rider", "to": "bike", "axis": [1, 0, 0], "stiffness": 300}}
    result, total = aloft(2, bodies, joints), 0
    for name, body in bodies.items():
        r, v, h = (np.column_stack([result[f"{name}_{k}{a}"] for a in "xyz"]) for k in ("", "v", "h"))
        total = total + h + body["mass"] * np.cross(r, v)
    assert np.abs(total - total[0]).max() < 1e-6
    assert result["bike_rear_spin"][-1] == 0
    assert abs(result["work_steering"][-1]) > 0.1
    assert np.abs(result["energy_error"]).max() < 1e-5
    if steering == "wave":
        assert result["bike_rear_axle_angle"] == approx(result["bike_rear_steer"], abs=1e-8)


def test_spinning_wheels_add_to_the_mass_that_is_driven():
    result = simulate(scene(4, {"car": saloon(SPINS, commands={"go": {"drive": 1500, "on": REARS}})}, road()))
    assert result["car_ax"][-1] == approx(3000 / ROLLING_MASS, rel=1e-5)
    assert result["car_rl_slip_ratio"][-1] == approx(0, abs=1e-4)
    assert residual(result) < 1e-6


def test_too_much_drive_spins_the_wheels():
    result = simulate(scene(3, {"car": saloon(SPINS, commands={"go": {"drive": 2000}})}, road(0.2)))
    assert result["car_ax"][-1] == approx(0.2 * G, rel=1e-6)
    spins = sum(result[f"car_{name}_spin"] for name in FRONTS + REARS)
    assert np.gradient(spins, result["t"])[-1] == approx((8000 - 0.2 * MASS * G) * RADIUS / SPIN_INERTIA, rel=1e-5)


@pytest.mark.parametrize("keys", [{}, {"restitution": 0}, SPINS], ids=["sprung", "rigid", "spinning"])
def test_a_slow_car_follows_the_circle_of_its_steering(keys):
    inner, outer = (np.arctan((FRONT + REAR) / (10 + side)) for side in (-0.8, 0.8))
    turn = {"edge": 0.5, "start": 0.2}
    commands = {"fr": turn | {"steer": inner, "on": ["fr"]}, "fl": turn | {"steer": outer, "on": ["fl"]}}
    result = simulate(scene(4, {"car": saloon(keys, speed=2, commands=commands)}, road()))
    assert result["car_speed"][-1] / result["car_r"][-1] == approx(np.hypot(10, REAR), rel=2e-3)
    assert result["car_y"][-1] < -1
    assert result["car_fr_steer"][-1] == approx(inner)
    assert residual(result) < 1e-6


@pytest.mark.parametrize("keys", [{}, {"restitution": 0}, SPINS], ids=["sprung", "rigid", "spinning"])
def test_rolling_resistance_stops_a_car_and_holds_it(keys):
    body = saloon(keys | {"rolling_resistance": 0.05}, speed=2, commands={"nudge": {"start": 8, "force": [600, 0, 0]}})
    result = simulate(scene(16, {"car": body}, road()))
    mass = ROLLING_MASS if keys is SPINS else MASS
    assert result.at([3.0])["car_ax"][0] == approx(-0.05 * G * MASS / mass, rel=1e-4)
    assert np.ptp(result["car_x"][result["t"] > 14]) < 1e-6
    assert residual(result) < 1e-6


def test_a_command_can_read_a_spin_from_the_start():
    result = aloft(0.5, {"bike": bike({"govern": {"drive": "= -4 * bike_rear_spin"}}, spin=50)})
    assert result["bike_rear_spin"] == approx(50 * np.exp(-1.2 * (1 / 0.8 + 1 / 39.2) * result["t"]), rel=1e-9)


def test_steering_can_follow_the_motion():
    commands = {"damp": {"steer": "= -0.2 * car_r", "on": FRONTS}}
    result = simulate(scene(1, {"car": saloon(SPINS, speed=10, rates=[0, 0, 0.5], commands=commands)}, road()))
    assert result["car_fl_steer"] == approx(-0.2 * result["car_r"])
    assert residual(result) < 1e-6


@pytest.mark.parametrize("jointed", [False, True])
def test_wheels_on_a_body_that_burns_its_propellant_are_verified(jointed):
    commands = {"turn": STEERING["wave"], "stop": {"start": 0.3, "brake": 900}, "burn": {"thrust": [200, 0, -50]}}
    parts = {"tanks": {"gas": {"mass": 20, "at": [0.3, 0.1, 0]}}}
    parts["thrusters"] = {"jet": {"at": [-0.5, 0, 0], "tank": "gas", "exhaust_speed": 20}}
    scenario = scene(1, {"bike": bike(commands, spin=80, rates=[1, -2, 0.5], **parts)})
    if jointed:
        scenario = scenario.changed({"joints.hook": {"kind": "ball", "body": "bike", "point": [0.2, 0, 0.5]}})
    balances = [finding for finding in verify(scenario).findings if finding.check in ("energy", "momentum")]
    assert [finding.error < 0.01 * finding.limit for finding in balances] == [True] * 4


@pytest.mark.parametrize("angle", [0.001, 0.008, 0.05])
@pytest.mark.parametrize("edge", [0, 0.5])
def test_rigid_wheels_steered_alike_scrub_but_roll_on(angle, edge):
    """Two parallel wheels cannot both follow a circle, so one of them slides a very little."""
    commands = {"turn": {"start": 0.2, "edge": edge, "steer": angle, "on": FRONTS}}
    result = simulate(scene(2, {"car": saloon({"restitution": 0}, speed=10, commands=commands)}, road()))
    assert result["car_speed"][-1] == approx(10, rel=5e-3)
    assert result["car_r"][-1] == approx(10 * angle / (FRONT + REAR), rel=0.03)
    assert residual(result) < 1e-5
