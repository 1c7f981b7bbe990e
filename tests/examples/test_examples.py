import math

import numpy as np
import pytest
from example_runs import GUIDED, JETS, MEANT_TO_FAIL, WHEELS, changed, events, example, total

import roadster
from roadster.results.batch import run_batch
from roadster.scenario.examples import example_files, summary

OPEN_LOOP = ["jump", "jump-offset", "backflip", "frontflip", "roll", "ramp", "ramp-3d"]


@pytest.mark.parametrize("name", example_files())
def test_each_example_gives_its_intended_verdict(name):
    result = example(name)
    assert result.passed == (name not in MEANT_TO_FAIL)
    assert summary(example_files()[name]).startswith("Fails on purpose") == (name in MEANT_TO_FAIL)


@pytest.mark.parametrize("name", [*OPEN_LOOP, *GUIDED, "drop", "drive", "sandbox"])
def test_passing_examples_are_clean(name):
    result = example(name)
    assert result.requirements
    assert not result.warnings
    assert not events(result, "scrape")
    for parameter in result.scenario.parameters.values():
        assert parameter.min <= parameter.value <= parameter.max


@pytest.mark.parametrize("name", OPEN_LOOP + GUIDED)
def test_stunts_hold_at_a_tighter_tolerance_and_can_be_designed_and_studied(name):
    scenario = roadster.load(name)
    assert roadster.simulate(scenario.changed({"run.tolerance": 1e-9})).passed
    assert scenario.design.vary
    assert "mass" in scenario.scatter


@pytest.mark.parametrize(("mass", "stiffness"), [(2000, 200e3), (1400, 120e3), (2400, 350e3)])
def test_drop_settles_at_the_static_compression(mass, stiffness):
    result = changed("drop", mass=mass, stiffness=stiffness, pitch="2 deg")
    assert 0.6 - result.metrics["car"]["final_z"] == pytest.approx(mass * 9.81 / (4 * stiffness), abs=1e-6)
    assert total(result, WHEELS, "normal")[-1] == pytest.approx(mass * 9.81, rel=1e-4)


def test_drive_reaches_the_speed_of_its_impulse_and_stops_where_kinematics_says():
    result = example("drive")
    # Each smooth edge costs half its length.
    speed = 8000 / 2000 * 2.9
    assert result["car_vx"].max() == pytest.approx(speed, rel=1e-3)
    assert result.metrics["car"]["final_x"] == pytest.approx(speed * (2.9 / 2 + 1.1) + speed**2 / (2 * 6), rel=2e-3)


def test_jump_offset_needs_its_thrust_ratio():
    result = example("jump-offset")
    front, rear = total(result, JETS[:2], "thrust").max(), total(result, JETS[2:], "thrust").max()
    assert front * 1.3 == pytest.approx(rear * 1.9)
    assert abs(result["car_angular_impulse_y"]).max() < 1e-6
    assert changed("jump-offset", thrust_ratio=1).metrics["car"]["touchdown_tilt"] > math.radians(30)


@pytest.mark.parametrize(
    ("name", "rate", "arm", "inertia"),
    [
        ("backflip", "q", 1.6, 4.5**2 + 1.2**2),
        ("frontflip", "q", 1.6, 4.5**2 + 1.2**2),
        ("roll", "p", 0.85, 2**2 + 1.2**2),
    ],
)
def test_the_spin_is_the_angular_impulse_over_the_inertia(name, rate, arm, inertia):
    result = example(name)
    couple = result.scenario.parameters["couple"].value * 9.81 * 2 * arm
    assert result.at([1.6])[f"car_{rate}"][0] == pytest.approx(couple * (0.35 - 0.05) / (inertia / 12), rel=1e-4)


def test_the_mistimed_flip_lands_with_a_sixth_of_its_spin():
    spin = abs(example("backflip")["car_q"]).max()
    assert example("backflip-mistimed").metrics["car"]["touchdown_rate"] == pytest.approx(spin / 6, rel=1e-4)


def test_the_short_roll_strikes_a_parked_car_and_comes_to_rest():
    result = example("roll-short")
    assert result.crash.other.startswith("parked_")
    assert not total(result, JETS, "thrust")[result["t"] > result.crash.t].any()
    assert result.metrics["car"]["final_speed"] < 0.01


@pytest.mark.parametrize("name", ["ramp", "ramp-3d", "ramp-guided"])
def test_the_car_leaves_the_ramp_at_its_lip(name):
    result = example(name)
    takeoff = events(result, "takeoff")[0].t
    # The rear wheels leave last, when the centre of mass is half a wheelbase past the lip.
    assert result.at([takeoff])["car_ramp_angle"][0] == pytest.approx(math.radians(170) + 1.4 / 10, abs=0.03)
    flying = (result["t"] > takeoff + 0.01) & (result["t"] < result.metrics["car"]["touchdown_time"])
    assert not total(result, ["fan_front", "fan_rear"], "suction")[flying].any()


def test_without_suction_the_car_falls_between_vertical_and_the_lip():
    result = example("ramp-no-suction")
    assert 90 < math.degrees(result.at([events(result, "takeoff")[0].t])["car_ramp_angle"][0]) < 150
    assert result.crash


def scattered(name, runs):
    scenario, generator = roadster.load(name), np.random.default_rng(7)
    drawn = {
        key: scenario.parameters[key].value * generator.normal(1, 0.02, runs)
        for key in scenario.parameters
        if key == "mass" or key.startswith("gain_")
    }
    assert drawn.keys() == scenario.scatter.keys()
    assert all(
        spread.sd == pytest.approx(0.02 * scenario.parameters[key].value) for key, spread in scenario.scatter.items()
    )
    return run_batch(scenario, drawn, seeds=np.arange(runs))


@pytest.mark.parametrize("name", GUIDED)
def test_guided_examples_survive_two_per_cent_of_scatter(name):
    (body,) = roadster.load(name).bodies.values()
    assert body.hull
    assert not body.planar
    assert all(body.control.noise.model_dump().values())
    assert body.requirements["touchdown_speed"].max <= 2
    assert body.requirements["touchdown_tilt"].max <= math.radians(5.001)
    assert body.requirements["touchdown_rate"].max <= math.radians(30.001)
    assert scattered(name, 200).passed.mean() >= 0.99


def test_the_guided_jump_is_held_to_all_that_the_open_loop_one_is():
    guided, plain = (roadster.load(name).bodies["car"] for name in ("jump-guided", "jump"))
    assert (guided.requirements, guided.target) == (plain.requirements, plain.target)


def test_the_open_loop_roll_does_not():
    assert scattered("roll", 32).passed.mean() < 0.25
