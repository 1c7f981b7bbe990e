"""The controller, on a free probe whose response has a closed form, and on the guided examples."""

import math

import numpy as np
import pytest
from example_runs import JETS, changed, example

import roadster

LAYOUTS = {
    "square": [[1, -1, 0], [1, 1, 0], [-1, -1, 0], [-1, 1, 0]],
    "triangle": [[1, 0, 0.3], [-0.5, -0.9, 0.3], [-0.5, 0.9, 0.3]],
    "lopsided": [[1.2, 0.1, 0], [0.4, 0.8, -0.3], [-0.6, -0.5, 0.2], [0.9, -0.7, 0.4], [0.1, 0.2, 0.5]],
}


def probe(layout="square", limit=1e4, gain=1, duration=2, seed=0, gravity=0, **fields):
    thrusters = {f"jet_{i}": {"at": at, "limit": limit, "gain": gain} for i, at in enumerate(LAYOUTS[layout])}
    body = {"mass": 100, "inertia": [20, 30, 40], "thrusters": thrusters, **fields}
    run = {"duration": duration, "tolerance": 1e-9, "seed": seed}
    return roadster.simulate(roadster.Scenario(run=run, world={"gravity": gravity}, bodies={"probe": body}))


def test_a_small_error_decays_as_a_critically_damped_spring():
    result = probe(attitude=[0.05, 0, 0], control={"rate": 2000, "lag": 0, "bandwidth": 4})
    t = result["t"]
    assert result["probe_roll"] == pytest.approx(0.05 * (1 + 4 * t) * np.exp(-4 * t), abs=1e-4)


def test_an_order_arrives_through_a_first_order_lag():
    result = probe(attitude=[0.05, 0, 0], duration=0.4, control={"rate": 2, "lag": 0.1, "bandwidth": 1})
    order = -20 * 0.05
    assert result["probe_moment_x"] == pytest.approx(order * (1 - np.exp(-result["t"] / 0.1)), abs=1e-5)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_turns_fully_without_drifting(layout):
    result = probe(layout, duration=3, control={"turn": {"angles": [0, "360 deg", 0], "duration": 2}})
    metrics = result.metrics["probe"]
    assert metrics["pitch_turns"] == pytest.approx(1, abs=1e-4)
    assert metrics["final_tilt"] < 1e-3
    assert metrics["final_speed"] < 1e-3


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_follows_the_descent_law(layout):
    descent = {"height": 0, "speed": 1, "deceleration": 5}
    result = probe(layout, gravity=9.81, duration=3.5, position=[0, 0, 20], control={"descent": descent})
    braking = (result["probe_z"] < 8) & (result["probe_z"] > 0.5)
    assert -result["probe_vz"][braking] == pytest.approx(np.sqrt(1 + 10 * result["probe_z"][braking]), rel=0.03)
    assert result.metrics["probe"]["final_tilt"] < 1e-3


@pytest.mark.parametrize("layout", LAYOUTS)
def test_orders_stay_within_the_limits(layout):
    result = probe(layout, limit=25, duration=10, attitude=[1, 0.5, -1], control={"bandwidth": 2})
    orders = np.array([result[f"probe_jet_{i}_commanded"] for i in range(len(LAYOUTS[layout]))])
    assert 24 < orders.max() <= 25
    assert not result.warnings
    assert result.metrics["probe"]["final_tilt"] < 1e-3


@pytest.mark.parametrize("drawn", [{"mass": 2200}, {"gain_fl": 1.1, "gain_rr": 0.9}])
def test_the_controller_knows_only_nominal_values(drawn):
    """From the same measured state it gives the same first orders, whatever was drawn."""
    aloft = {"settled": False, "position": [0, 0, 9], "attitude": [0.1, 0.1, 0], "commands": False}
    scenario = roadster.load("jump-guided").changed({"bodies.car": aloft}).with_parameters({"launch_time": 0})

    def first_orders(variant):
        columns = roadster.simulate(variant).at([0.009])
        return [columns[f"car_{jet}_commanded"][0] for jet in JETS]

    assert min(first_orders(scenario)) > 0
    assert first_orders(scenario.with_drawn(drawn)) == pytest.approx(first_orders(scenario), rel=1e-12)
    heavier = first_orders(scenario.with_parameters({"mass": 2200}))
    assert heavier == pytest.approx(1.1 * np.array(first_orders(scenario)))


def test_noise_repeats_with_its_seed():
    first, again, other = (probe(seed=seed, control={"noise": {"attitude": 0.01}})["probe_roll"] for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert abs(first - other).max() > 1e-4


def test_noise_has_its_stated_size():
    """With no lag, a loop too slow to move the probe turns each attitude error into a moment of I w^2 times it."""
    result = probe(duration=10, control={"lag": 0, "bandwidth": 0.01, "noise": {"attitude": 0.01}})
    errors = result["probe_moment_x"][5::10] / (20 * 0.01**2)
    assert errors.std() == pytest.approx(0.01, rel=0.1)
    assert abs(errors.mean()) < 4 * 0.01 / math.sqrt(len(errors))


def test_feedback_saves_a_flip_that_one_strong_nozzle_ruins():
    assert not changed("backflip", gain_fl=1.02, bodies__car__planar=False).passed
    assert changed("backflip-guided", gain_fl=1.02).passed


def test_too_much_lag_fails():
    assert not changed("roll-guided", lag="400 ms").passed


def test_feedback_ends_at_touchdown():
    result = example("roll-guided")
    late = result["t"] > result.metrics["car"]["touchdown_time"] + 20 * 0.03
    assert max(result[f"car_{jet}_thrust"][late].max() for jet in JETS) < 1e-3


def test_the_lander_steers_to_wherever_the_target_is():
    assert changed("lander", distance=36).metrics["lander"]["touchdown_x"] == pytest.approx(36, abs=0.3)
