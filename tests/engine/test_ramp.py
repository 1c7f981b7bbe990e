"""The arc, its junction with the road, and suction."""

import math

import numpy as np
import pytest
from pytest import approx
from scenes import CAR_HULL, G, case, events, residual, scene

from roadster import simulate

ARC = {"shape": "arc", "radius": 10, "end_angle": "350 deg", "width": 6, "thickness": 0.3}


def puck(suction, stiffness=1e5, **fields):
    return {
        "mass": 2,
        "inertia": 0.1,
        "contacts": {"foot": {"at": [0, 0, 0], "stiffness": stiffness, "damping": 300}},
        "fans": {"fan": {"at": [0, 0, 0], "max_gap": 0.1, "facing": "30 deg"}},
        "commands": {"stick": {"suction": suction}},
        **fields,
    }


@pytest.mark.parametrize("weights", [1.5, 0.9])
def test_ceiling_check(weights):
    body = puck(weights * 2 * G, position=[0, 0, 20], attitude=[0, math.pi, 0])
    result = simulate(scene(1, {"b": body}, {"loop": ARC}))
    assert result["b_foot_normal"][-1] == approx(max(0, (weights - 1) * 2 * G), abs=1e-3)
    releases = [event.t for event in events(result, "release")]
    assert releases == approx([] if weights > 1 else [math.sqrt(0.2 / (0.1 * G))], abs=1e-6)


def test_steady_load_on_the_arc():
    body = puck(30, position=[1e-9, 0, 0], velocity=[25, 0, 0], rates=[0, 2.5, 0])
    body["fans"]["fan"]["facing"] = math.pi
    result = simulate(scene(2, {"b": body}, {"loop": ARC | {"friction": 0}}, tolerance=1e-9))
    expected = 30 + 2 * result["b_speed"] ** 2 / 10 + 2 * G * np.cos(result["b_loop_angle"])
    assert result["b_loop_angle"][-1] > math.pi
    assert result["b_foot_normal"][200:] == approx(expected[200:], rel=2e-3)


def test_the_junction_counts_once():
    result = simulate(case("ramp", {"bodies.car.commands.stick": False, "run.duration": 1.2}))
    depth = np.maximum(-result["car_front_left_gap"], 0)
    pushed = 200e3 * depth + 10e3 * np.gradient(depth, result["t"])
    assert {event.other for event in events(result, "touch")} == {"ramp"}
    assert result["car_front_left_normal"] == approx(pushed, rel=0.02)
    assert abs(result["work_edge"][-1]) < 1e-3


def test_suction_is_zero_after_the_lip_and_the_springs_energy_is_a_named_loss():
    result = simulate(case("ramp"))
    release = next(event for event in events(result, "release") if event.part == "fan_rear")
    assert math.atan2(release.x, 10 - release.z) == approx(math.radians(170), abs=1e-9)
    after = (result["t"] > release.t) & (result["t"] < 4.5)
    assert result["car_fan_rear_commanded"][after].min() > 0
    assert not result["car_fan_rear_suction"][after].any()
    assert result["work_edge"][-1] < -100
    assert residual(result) < 1e-8


def test_a_fan_that_faces_away_does_not_seal():
    body = puck(50, position=[0, 0, 0], rates=[1, 0, 0])
    result = simulate(scene(1, {"b": body}, {"floor": {"shape": "plane", "friction": 0}}))
    assert [event.t for event in events(result, "release")] == approx([math.radians(30)], abs=1e-5)


def test_a_fan_pulls_at_its_skirt():
    body = puck(10, position=[0, 0, 0.05])
    body["fans"]["fan"]["at"] = [0.5, 0, 0]
    result = simulate(scene(0.01, {"b": body}, {"floor": {"shape": "plane"}}))
    assert (result["b_az"][0], result["b_q_dot"][0]) == approx((-G - 5, -50))


def test_a_support_lets_go_at_the_arcs_side_and_ignores_its_back():
    off_side = puck(0, position=[0.5, 2, 0.0125], velocity=[0, 2, 0])
    from_behind = puck(0, position=[15, 0, 10], velocity=[-20, 0, 0])
    result = simulate(scene(0.6, {"a": off_side, "b": from_behind}, {"loop": ARC | {"friction": 0}}))
    assert [(event.body, event.y) for event in events(result, "lift")] == [("a", approx(3, abs=1e-6))]
    assert result["b_vx"][-1] == -20


def test_the_ramp_in_3d_matches_the_planar_one_and_the_hull_clears_it():
    flat = simulate(case("ramp"))
    free = simulate(case("ramp", {"bodies.car.planar": False, "bodies.car.hull.points": CAR_HULL}))
    assert free.vector("car_", "x y z roll pitch yaw") == approx(flat.vector("car_", "x y z roll pitch yaw"), abs=1e-6)
    assert not events(free, "scrape")


def test_a_sunk_skirt_seals_on_thin_plates_and_across_their_seam():
    def plate(x):
        return {"shape": "box", "center": [x, 0, -0.001], "size": [2, 2, 0.002], "friction": 0}

    body = puck(20, stiffness=1e4, velocity=[2, 0, 0])
    result = simulate(scene(1, {"b": body}, {"a": plate(0), "c": plate(2) | {"joins": "a"}}))
    assert not events(result, "release")
    assert result["b_foot_normal"][-1] == approx(20 + 2 * G, rel=1e-4)


def test_an_arc_that_starts_above_the_road_is_missed_with_a_warning():
    result = simulate(
        case("ramp", {"surfaces.ramp.joins": False, "surfaces.ramp.entry": [0, 0, 0.1], "run.duration": 1})
    )
    assert any("edge" in warning and "ramp" in warning for warning in result.warnings)
