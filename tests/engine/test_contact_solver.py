"""Rigid contacts that are hard to solve together: heavy on light, many at once, redundant, wedged and rattling."""

import itertools
import math

import numpy as np
import pytest
from pytest import approx
from scenes import FLOOR, G, ball, car, cube, events, residual, scene

from roadster import SolverError, load, simulate

RIGID_WHEELS = {"bodies.car.position": [0, 0, 0.6]} | {
    f"bodies.car.contacts.{end}_{side}.restitution": 0 for end in ("front", "rear") for side in ("left", "right")
}


@pytest.mark.parametrize("masses", [np.geomspace(1, 1e6, 30), np.geomspace(1e6, 1, 30), [1, 1e6] * 15, [1] * 30])
def test_a_column_of_balls_stands_still_whatever_their_masses(masses):
    balls = {f"b{i}": ball(mass=mass, position=[0, 0, 0.1 + 0.2 * i]) for i, mass in enumerate(masses)}
    result = simulate(scene(1, balls, FLOOR, sample=0.1))
    assert not result.events
    assert max(np.ptp(result[f"{name}_z"]) for name in balls) < 1e-9
    assert result["b0_skin_normal"] == approx(G * (2 * sum(masses) - masses[0]), rel=1e-9)


def test_a_tower_of_dropped_blocks_comes_to_rest_with_the_weight_shared():
    def block(level):
        half = 0.5 - 0.025 * level
        feet = enumerate(itertools.product((-half, half), (-half, half), [0.1]))
        size, contacts = [2 * half, 2 * half, 0.2], {f"c{i}": {"at": at, "restitution": 0.2} for i, at in feet}
        body = {"mass": 1, "size": size, "position": [0, 0, 0.105 + 0.205 * level], "contacts": contacts}
        return body | {"surfaces": {"box": {"shape": "box", "size": size}}}

    result = simulate(scene(3, {f"b{level}": block(level) for level in range(10)}, FLOOR, sample=0.5))
    assert result["b9_z"][-1] == approx(1.9, abs=1e-8)
    assert [result[f"b0_c{i}_normal"][-1] for i in range(4)] == approx([10 * G / 4] * 4)
    assert result.steps < 300


def test_a_thousand_contacts_share_a_weight_evenly():
    grid = itertools.product(np.linspace(-0.5, 0.5, 40), np.linspace(-0.5, 0.5, 25), [0.1])
    contacts = {f"c{i}": {"at": at, "restitution": 0.3} for i, at in enumerate(grid)}
    plate = {"mass": 2, "size": [1, 1, 0.2], "position": [0, 0, 0.12], "contacts": contacts}
    result = simulate(scene(0.5, {"b": plate}, FLOOR, sample=0.5))
    assert [result[f"b_c{i}_normal"][-1] for i in range(1000)] == approx([2 * G / 1000] * 1000, rel=1e-5)


@pytest.mark.parametrize("seed", range(20))
def test_a_lively_rough_die_comes_to_rest(seed):
    random, dice = np.random.default_rng(seed), load("dice", {"run.duration": 8, "run.sample": 0.1})
    toss = {name: random.uniform(limits.min, limits.max) for name, limits in dice.parameters.items()} if seed else {}
    result = simulate(dice.with_parameters(toss | {"friction": 0.95, "restitution": 0.8}))
    assert result.passed
    assert result.steps < 2000


def test_rigid_wheels_that_spin_deliver_all_their_friction():
    result = simulate(car(2, RIGID_WHEELS | {"bodies.car.commands.go": {"drive": 20e3}}))
    assert result["car_vx"][-1] == approx(0.9 * G * 2, rel=1e-9)


@pytest.mark.parametrize("drive", [3500, 4200, 20e3])
def test_rigid_wheels_slip_sideways_under_drive_in_few_steps(drive):
    commands = {"go": {"end": 3, "drive": drive, "edge": 0.5}, "stop": {"start": 3.5, "brake": drive}}
    start = {"bodies.car.velocity": [3, 2, 0], "bodies.car.rates": [0, 0, 0.5], "bodies.car.commands": commands}
    result = simulate(car(6, RIGID_WHEELS | start))
    assert result.steps < 500
    assert residual(result) < 1e-4


def test_locked_rigid_wheels_slide_straight_to_the_closed_form_stop():
    changes = {"bodies.car.velocity": [0.8, 0.6, 0], "friction": 0.3, "bodies.car.commands.stop": {"brake": 1e5}}
    feet = {f"{key.rpartition('.')[0]}.at": None for key in RIGID_WHEELS if "contacts" in key}
    level = dict(zip(feet, itertools.product((1.4, -1.4), (-0.85, 0.85), [0]), strict=True))  # so no load shifts
    result = simulate(car(1, RIGID_WHEELS | changes | level | {"bodies.car.position": [0, 0, 0]}))
    assert result.vector("car_", "x y")[-1] == approx(np.array([0.8, 0.6]) / (0.6 * G), abs=1e-6)


def test_a_turning_rigid_wheel_runs_round_a_circle():
    wheel = {"at": [0, 0, 0], "restitution": 0, "wheel": True}
    body = {"mass": 2, "inertia": 1, "velocity": [3, 0, 0], "rates": [0, 0, 1.5], "contacts": {"wheel": wheel}}
    result = simulate(scene(4, {"b": body}, FLOOR, tolerance=1e-9))
    assert np.hypot(result["b_x"], result["b_y"] + 2) == approx(2, abs=1e-7)
    assert result["b_wheel_tangential"] == approx(2 * 3 * 1.5)


def test_a_rough_ball_wedged_in_a_groove_stops_spinning_at_once():
    """Past the friction angle no finite forces fit a ball that climbs one wall and is pressed into the other."""
    lean = 0.3
    walls = {
        name: {"shape": "plane", "normal": [side * math.cos(lean), 0, math.sin(lean)], "friction": 1.5}
        for name, side in (("left", 1), ("right", -1))
    }
    body = ball(restitution=0, position=[0, 0, 0.1 / math.sin(lean)], rates=[0, 10, 0])
    result = simulate(scene(1, {"b": body}, walls))
    assert np.diff(result["energy_kinetic"] + result["energy_potential"]).max() < 1e-6
    assert result["b_q"][-1] == approx(0, abs=1e-6)
    assert result.steps < 2000


def test_a_slow_elastic_blow_is_not_taken_for_rattling():
    row = {f"b{i}": ball(0.5, 1, position=[i * (1 + 1e-5), 0, 0], velocity=[1e-4 * (i == 0), 0, 0]) for i in range(3)}
    result = simulate(scene(1, row, gravity=0))
    assert [result[f"b{i}_vx"][-1] for i in range(3)] == approx([0, 0, 1e-4], abs=1e-12)
    assert len(events(result, "impact")) == 2


def test_a_solve_that_fails_stops_the_run():
    stack = {"light": cube(mass=1e-9, position=[0, 0, 0.1]), "heavy": ball(mass=1e15, position=[0, 0, 0.3])}
    stack["light"]["surfaces"] = {"box": {"shape": "box", "size": [0.2] * 3}}
    with pytest.raises(SolverError, match="no forces fit"):
        simulate(scene(1, stack, FLOOR))
