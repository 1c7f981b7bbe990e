"""Seeded properties of random scenarios, and the independence of the lanes."""

import math

import numpy as np
import pytest
from pytest import approx
from scenes import CAR_HULL, FLOOR, ball, case, corners, cube, residual, scene

from roadster import InputError, Scenario, SolverError, simulate
from roadster.results.batch import run_batch


def random_body(random, place):
    def vector(size):
        return list(random.uniform(-size, size, 3))

    mass, size = 10 ** random.uniform(-1, 3), random.uniform(0.3, 1.2, 3)
    body = {"mass": mass, "size": list(size), "position": [4.0 * place - 2, 0, random.uniform(2.6, 4)]}
    body |= {"velocity": vector(4), "attitude": vector(3), "rates": vector(5), "com": vector(0.05)}
    stiffness = mass * 10 ** random.uniform(2.5, 4)
    laws = [
        {"restitution": random.uniform(0, 0.8)},
        {"stiffness": stiffness, "damping": math.sqrt(stiffness * mass) / 4},
    ]
    law = laws[random.integers(2)] | {"radius": random.choice([0, 0.1]), "wheel": bool(random.random() < 0.25)}
    if random.random() < 0.3:
        body["hull"] = {"points": corners(size * 0.9)}
    body["contacts"] = {f"c{i}": {"at": at, **law} for i, at in enumerate(corners(size)[: random.integers(1, 9)])}
    body["thrusters"] = {"jet": {"at": vector(0.2), "limit": 8 * mass}}
    window = {"start": random.uniform(0, 1), "duration": random.uniform(0, 0.5), "edge": random.choice([0, 0.1])}
    body["commands"] = {"fire": {"thrust": vector(8 * mass), "frame": str(random.choice(["body", "world"])), **window}}
    if law["wheel"]:
        body["commands"] |= {"go": {"drive": mass, **window}, "stop": {"start": 1.5, "brake": 2 * mass}}
    if random.random() < 0.3:
        body["aero"] = {"linear_drag": 0.1 * mass, "wings": {"wing": {"at": vector(0.2), "area": 0.02 * mass}}}
    return body


def random_scenario(seed):
    random = np.random.default_rng(seed)
    friction = {"friction": random.choice([0, 0.3, 0.7])}
    extras = [
        {},
        {"step": {"shape": "box", "center": [-1, 0, 0.4], "size": [3, 3, 0.8], **friction}},
        {"room": {"shape": "cavity", "size": [9, 6, 12], **friction}},
        {"ramp": {"shape": "arc", "entry": [-3, 0, 0], "radius": 9, "end_angle": 0.5, "width": 4, "thickness": 0.2}},
    ]
    surfaces = {"floor": {"shape": "plane", "normal": [random.uniform(-0.1, 0.1), 0, 1], **friction}}
    bodies = {f"b{place}": random_body(random, place) for place in range(random.integers(1, 3))}
    return scene(3, bodies, surfaces | extras[random.integers(4)], sample=0.01)


@pytest.mark.parametrize("seed", range(60))
def test_random_scenarios_finish_and_their_ledger_closes(seed):
    result = simulate(random_scenario(seed))
    assert result["t"][-1] == 3
    assert np.isfinite(result.vector("b0_", "x y z vx vy vz qw p q r ax ay az")).all()
    assert residual(result) < 1e-3
    assert (
        max(result[f"work_{loss}"][-1] for loss in ("damping", "impact", "friction", "edge"))
        < 1e-4 * result["energy_kinetic"].max()
    )


@pytest.mark.parametrize("turn", np.random.default_rng(0).uniform(-3, 3, 4))
def test_turning_the_scene_about_the_vertical_turns_the_result(turn):
    def path(angle):
        c, s = math.cos(angle), math.sin(angle)
        changes = {"friction": 0.8, "bodies.car.commands.shove": False, "bodies.car.velocity": [5 * c, 5 * s, 0]}
        result = simulate(case("lopsided", changes | {"bodies.car.attitude": [0.02, -0.01, 0.5 - angle]}))
        return result.vector("car_", "x y z") @ [[c, -s, 0], [s, c, 0], [0, 0, 1]]

    assert path(turn) == approx(path(0), abs=1e-6)


def test_motion_scales_with_mass():
    def path(mass):
        body = cube(law={"stiffness": 5e3 * mass, "damping": 20 * mass}, mass=mass, position=[0, 0, 1], rates=[3, 1, 2])
        return simulate(scene(2, {"b": body}, FLOOR)).vector("b_", "x y z")

    assert path(2.0**-20) == approx(path(2.0**20), abs=1e-5)


def dice():
    body = cube(position=[0, 0, "= height"], rates=[3, 9, 1], velocity=[1, 0, 0])
    return Scenario(parameters={"height": 0.5}, run={"duration": 1.5}, surfaces=FLOOR, bodies={"b": body})


def stacked_balls():
    balls = {"low": ball(position=[0, 0, 0.1]), "top": ball(position=[0.01, 0, 0.4]) | {"mass": "= mass"}}
    return Scenario(parameters={"mass": 1}, run={"duration": 1}, surfaces=FLOOR, bodies=balls)


def skidding():
    law = {"stiffness": 1e4, "damping": 30}
    body = cube(law=law, position=[0, 0, "= height"], commands={"push": {"frame": "world", "force": [20, 0, 0]}})
    return Scenario(parameters={"height": 0.5}, run={"duration": 1}, surfaces=FLOOR, bodies={"b": body})


def guided_roll():
    control = {"start": 1.1, "turn": {"angles": [math.tau, 0, 0], "start": 1.15, "duration": 1.3}}
    control |= {"descent": {"height": 0.7}, "noise": {"attitude": 0.002, "velocity": 0.02}}
    spare = ("spin_left", "spin_right", "stop_left", "stop_right", "land")
    changes = {f"bodies.car.commands.{name}": False for name in spare}
    return case(
        "roll", changes | {"run.tolerance": 1e-6, "bodies.car.control": control, "bodies.car.hull.points": CAR_HULL}
    )


@pytest.mark.parametrize(
    ("make", "name", "low", "high"),
    [
        (lambda: case("hop"), "skew", 1, 1.05),
        (lambda: case("roll", {"bodies.car.hull.points": CAR_HULL}), "launch", 0.2, 0.6),
        (lambda: case("ramp", {"run.tolerance": 1e-6, "bodies.car.hull.points": CAR_HULL}), "mass", 1500, 3500),
        (dice, "height", 0.2, 1),
        (stacked_balls, "mass", 0.1, 10),
        (skidding, "height", 0.2, 1),
        (guided_roll, "mass", 1800, 2600),
    ],
    ids=["hop", "roll", "ramp", "dice", "balls", "skidding", "guided"],
)
def test_a_run_gives_the_same_bits_whatever_shares_the_engine(make, name, low, high):
    scenario, values = make(), np.random.default_rng(1).uniform(low, high, 11)
    forward, backward = run_batch(scenario, {name: values}), run_batch(scenario, {name: values[::-1]})
    alone = simulate(scenario.with_drawn({name: values[6]}))
    assert not forward.failures
    for body, metrics in forward.metrics.items():
        for metric, column in metrics.items():
            np.testing.assert_array_equal(column, backward.metrics[body][metric][::-1], metric)
            assert alone.metrics[body][metric] == (None if np.isnan(column[6]) else column[6]), metric


def test_impossible_and_diverging_runs_fail_alone():
    batch = run_batch(case("hop"), {"mass": [2000, -1, 1e-300, 2100]})
    assert batch.passed.tolist() == [True, False, False, True]
    assert np.isnan(batch.metrics["car"]["final_z"][1:3]).all()
    assert any("mass" in cause for cause in batch.failures)


def test_ghost_obstacles_report_their_depth():
    batch = run_batch(case("roll"), {"lift": [0.0]}, ghost=True)
    assert batch.metrics["car"]["clearance"][0] < -1
    assert np.isnan(batch.extras["car"]["crash_time"][0])


def test_many_bodies_meet_only_their_neighbours():
    balls = {
        f"b{i}": ball(restitution=1, position=[i % 2, 3 * (i // 2), 0], velocity=[1 - i % 2, 0, 0]) for i in range(200)
    }
    result = simulate(scene(1, balls, gravity=0, sample=0.5))
    assert [result[f"b{i}_vx"][-1] for i in range(200)] == approx([0, 1] * 100)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"bodies.car.commands.blast": {"start": 1, "force": [1e200, 0, 0]}}, "overflowed"),
        (
            {"run.method": "classroom", "run.step": 0.5, "run.duration": 600, "bodies.car.aero.linear_drag": 1e5},
            "overflowed",
        ),
        ({"bodies.car.commands.spin": {"start": 1, "torque": [0, 0, 1e15]}}, "too many steps"),
    ],
)
def test_a_solver_that_cannot_go_on_says_why_and_keeps_the_run(changes, cause):
    with pytest.raises(SolverError, match=cause) as caught:
        simulate(case("hop", changes))
    kept = caught.value.result
    assert kept["t"][-1] == approx(caught.value.time, abs=0.5)
    assert kept["car_z"][0] == approx(0.6 - 2000 * 9.81 / 240e3)
    assert not kept.passed


@pytest.mark.parametrize(
    "keys",
    [
        {"thrusters": {"jet": {"at": [0, 0, 0], "limit": 30}}, "commands": {"burn": {"thrust": [0, 0, 1e200]}}},
        {"events": {"now": {"when": "= t < 1", "stop": True}}, "rates": [0, 1e160, 0]},
        {"events": {"now": {"when": "= t < 1", "stop": True}}, "commands": {"push": {"force": [1e160, 0, 0]}}},
        {
            "events": {"now": {"when": "= t < 1", "stop": True}},
            "commands": {"push": {"force": [1, 0, 0]}},
            "mass": 1e-200,
        },
    ],
)
def test_an_overflow_that_no_step_shows_still_stops_the_run(keys):
    with pytest.raises(SolverError, match="overflowed"):
        simulate(scene(1, {"a": {"mass": 1, "inertia": 1} | keys}))


def test_an_attitude_is_followed_from_any_angle_that_is_accepted():
    body = {"mass": 1, "inertia": 1, "rates": [1, 0, 0]}
    assert simulate(scene(1, {"a": body | {"attitude": [0, 0, 1e15]}}))["a_roll"][-1] == approx(1)
    with pytest.raises(InputError, match="too large to point anywhere"):
        scene(1, {"a": body | {"attitude": [0, 0, -1e308]}})


def test_a_gas_of_fast_balls_keeps_its_energy():
    random = np.random.default_rng(0)
    places = np.stack(np.meshgrid(*[np.arange(-2.5, 3)] * 3), -1).reshape(-1, 3)
    balls = {
        f"b{i}": ball(0.1, 1, position=list(place), velocity=list(random.normal(0, 100, 3)))
        for i, place in enumerate(places)
    }
    result = simulate(scene(0.01, balls, gravity=0, sample=0.005))
    assert any(event.kind == "impact" for event in result.events)
    assert result["energy_kinetic"] == approx(result["energy_kinetic"][0], rel=1e-12)
