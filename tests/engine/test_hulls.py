"""Hulls: clearance, scrapes, crashes, and that nothing tunnels."""

import math

import numpy as np
import pytest
from pytest import approx
from scenes import CAR_HULL, FLOOR, G, car, corners, events, residual, scene, total_energy
from scipy.optimize import nnls
from scipy.spatial.transform import Rotation

from roadster import InputError, simulate

RAMP = {"shape": "arc", "radius": 10, "end_angle": "170 deg", "width": 6, "thickness": 0.02}
HULLED = {"bodies.car.hull.points": CAR_HULL}


def block(center, size, obstacle=True):
    return {"shape": "box", "center": center, "size": size, "obstacle": obstacle}


def shell(**fields):
    return {"mass": 2000, "size": [4.5, 2, 1.2], "hull": {"points": CAR_HULL}, **fields}


def distance_between(first, second):
    """The least-norm convex combination of the differences, by non-negative least squares."""
    differences = (first[:, None] - second[None]).reshape(-1, 3)
    weights = nnls(np.vstack([differences.T, np.ones(len(differences))]), [0, 0, 0, 1])[0]
    return np.linalg.norm(weights @ differences / weights.sum())


@pytest.mark.parametrize("seed", range(6))
def test_clearance_is_the_true_distance(seed):
    random = np.random.default_rng(seed)
    points, size = random.normal(size=(12, 3)) * [0.8, 0.4, 0.3], random.uniform(0.1, 3, 3)
    body = {"mass": 1, "inertia": 1, "hull": {"points": points.tolist()}, "rates": list(random.normal(size=3) * 3)}
    body |= {"position": [-8, 0, 4], "velocity": [8, 0, 0]}
    result = simulate(scene(2, {"b": body}, {"block": block([0, 0, 0], list(size))}, gravity=0))
    attitudes = Rotation.from_quat(result.vector("b_", "qw qx qy qz"), scalar_first=True)
    for row in range(0, 2001, 125):
        hull = attitudes[row].apply(points) + result.vector("b_", "x y z")[row]
        assert result["b_clearance"][row] == approx(distance_between(hull, np.array(corners(size))), abs=1e-7)
    assert result.metrics["b"]["clearance"] == approx(result["b_clearance"].min(), abs=1e-4)


def test_the_depth_of_a_crash_depends_on_the_pose_alone():
    body = {"mass": 2, "inertia": [0.27, 0.24, 0.28], "size": [0.66, 0.4, 0.5], "rates": [-0.96, 0.44, 4.72]}
    body |= {"position": [-3, 0.67, 0.64], "velocity": [5.58, 0, 0]}
    result = simulate(scene(1, {"b": body}, {"block": block([1.5, -0.07, 1.35], [1.26, 1.36, 0.82])}, gravity=0))
    deepest = result.at([result.metric_times["b"]["clearance"]])["b_clearance"][0]
    assert result.metrics["b"]["clearance"] == approx(deepest, abs=1e-6)
    assert deepest < 0


def test_crossed_edges_are_closer_than_any_corner():
    beam = {"mass": 1, "size": [10, 1, 1], "attitude": [math.pi / 4, 0, 0], "position": [0, 0, 2]}
    result = simulate(scene(0.1, {"b": beam}, {"bar": block([0, 0, 0], [1, 10, 1])}, gravity=0))
    assert result.metrics["b"]["clearance"] == approx(1.5 - math.sqrt(0.5))


def test_a_size_box_meets_only_obstacles():
    surfaces = FLOOR | {"plain": block([0, 0, -2], [5, 5, 1], False), "solid": block([0, 0, -6], [5, 5, 1])}
    result = simulate(scene(4, {"b": {"mass": 1, "size": [1, 1, 1]}}, surfaces))
    assert (result.crash.t, result.crash.other) == (approx(math.sqrt(10 / G)), "solid")
    assert result["b_z"][-1] == approx(-5, abs=1e-3)
    assert result.metrics["b"]["clearance"] <= 0
    assert not result.passed


def test_a_crash_stops_every_command():
    commands = {"go": {"drive": 500}, "jets": {"thrust": [100, 0, 0]}}
    changes = {"speed": 10, "surfaces.wall": block([20, 0, 1], [1, 8, 2]), "bodies.car.commands": commands}
    result = simulate(car(8, HULLED | changes))
    later = result["t"] > result.crash.t
    assert (result.crash.part, result.crash.other) == ("bumper", "wall")
    assert result.crash.nx == approx(-1, abs=1e-3)
    assert result.crash.speed == approx(math.sqrt(100 + 2 * 1.2 * 17.25), rel=1e-3)
    assert not result["car_jet_fl_thrust"][later].any()
    assert np.ptp(result["work_drive"][later]) == 0
    assert result.metrics["car"]["final_speed"] < 1e-3


def test_a_belly_scrape_is_an_event_and_a_roof_strike_a_crash():
    hard = simulate(car(3, HULLED | {"bodies.car.position": [0, 0, 5]}))
    assert [(event.part, event.other) for event in events(hard, "scrape")] == [("belly", "road")]
    assert hard.passed
    inverted = simulate(car(6, HULLED | {"bodies.car.position": [0, 0, 1.6], "bodies.car.attitude": [math.pi, 0, 0]}))
    assert (inverted.crash.t, inverted.crash.part) == (approx(math.sqrt(2 / G)), "roof")
    assert inverted["car_hull_load"][-1] == approx(2000 * G, rel=1e-3)


@pytest.mark.parametrize("obstacle", [True, False])
@pytest.mark.parametrize("attitude", [[0, 0, 0], [0.3, 0.5, 1.0]])
@pytest.mark.parametrize("size", [[0.02, 20, 20], [0.02, 0.02, 20], [0.02, 0.1, 0.1]], ids=["wall", "pole", "stud"])
def test_nothing_tunnels_at_200_metres_a_second(size, attitude, obstacle):
    body = shell(velocity=[200, 0, 0], attitude=attitude)
    result = simulate(scene(0.52, {"b": body}, {"wall": block([100, 0, 0], size, obstacle)}, gravity=0, sample=1e-4))
    attitudes = Rotation.from_quat(result.vector("b_", "qw qx qy qz"), scalar_first=True)
    for row in range(4850, 5200, 7):
        core = attitudes[row].apply(0.97 * np.array(CAR_HULL)) + result.vector("b_", "x y z")[row]
        assert distance_between(core, np.add(corners(size), [100, 0, 0])) > 1e-3
    assert result["b_vx"][-1] < 150
    assert total_energy(result).max() < 4e7 * (1 + 1e-4)


@pytest.mark.parametrize(
    ("position", "velocity", "attitude"),
    [
        ([30, 0, 10], [-200, 0, 0], [0, 0, 0]),
        ([30, 0, 10], [-200, 0, 0], [0, 1.57, 0]),
        ([10, 20, 10], [0, -200, 0], [0, 0, 0]),
    ],
    ids=["back", "back-flat", "rim"],
)
def test_nothing_tunnels_through_the_ramp(position, velocity, attitude):
    body = shell(position=position, velocity=velocity, attitude=attitude)
    result = simulate(scene(0.12, {"b": body}, {"ramp": RAMP}, gravity=0))
    assert np.dot(result.vector("b_", "vx vy vz")[-1], velocity) / 200 < 20
    assert residual(result) < 1e-3


def test_the_lip_strikes_a_face():
    lip = np.array([10 * math.sin(math.radians(170)), 0, 10 - 10 * math.cos(math.radians(170))])
    body = {"mass": 100, "size": [1, 8, 4], "hull": {"points": corners([1, 8, 4])}, "velocity": [5, 0, 0]}
    result = simulate(scene(1, {"b": body | {"position": list(lip - [2, 0, 0])}}, {"ramp": RAMP}, gravity=0))
    assert events(result, "scrape")[0].t == approx(0.3, abs=1e-6)
    assert result["b_vx"][-1] < 0


def test_a_plank_rests_across_a_beam():
    plank = {"mass": 10, "size": [4, 0.5, 0.2], "hull": {"points": corners([4, 0.5, 0.2])}, "position": [0.1, 0, 0.7]}
    result = simulate(scene(3, {"b": plank}, {"beam": block([0, 0, 0], [1, 4, 1], False)}))
    assert (result["b_z"][-1], result["b_speed"][-1]) == approx((0.6, 0), abs=2e-4)


@pytest.mark.parametrize("seed", range(12))
def test_random_crashes_gain_no_energy_and_end_at_rest(seed):
    random = np.random.default_rng(seed)
    start = {
        "position": [0, random.uniform(-1, 1), random.uniform(2.6, 3.2)],
        "velocity": [random.uniform(12, 30), random.uniform(-1, 1), -4],
        "attitude": list(random.uniform(-3, 3, 3)),
        "rates": list(random.uniform(-4, 4, 3)),
        "commands.jets": {"thrust": [0, 0, -2000]},
    }
    changes = {f"bodies.car.{key}": value for key, value in start.items()}
    result = simulate(
        car(20, HULLED | changes | {"surfaces.parked": block([5, 0, 0.75], [1.9, 4.8, 1.5]), "run.sample": 0.005})
    )
    energy = total_energy(result) - result["work_thrust"]
    assert result.crash
    assert energy.max() < energy[0] * (1 + 1e-5)
    assert np.diff(energy - result["work_friction"]).max() < energy[0] * 1e-4
    assert result.metrics["car"]["final_speed"] < 1e-2
    assert 0.3 < result["car_z"][-1] < 2.5
    assert residual(result) < 1e-3


def test_a_hull_that_starts_inside_is_refused():
    with pytest.raises(InputError, match=r"bodies\.b\.hull starts 0\.2 m inside floor"):
        simulate(scene(1, {"b": shell(position=[0, 0, 0.2])}, FLOOR))


def test_a_hull_that_starts_inside_another_is_refused():
    cube = {"points": [[x, y, z] for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)]}
    with pytest.raises(InputError, match=r"\.hull starts 0\.05 m inside another body's hull"):
        simulate(scene(1, {"a": shell(hull=cube), "b": shell(hull=cube, position=[0.95, 0.1, 0.1])}))


def test_a_hull_that_starts_pierced_is_refused():
    with pytest.raises(InputError, match="inside wall"):
        simulate(scene(1, {"b": shell()}, {"wall": block([-0.3, 0, 0], [0.1, 9, 9], False)}))


def test_only_a_command_that_waits_for_the_crash_acts_after_it():
    commands = {"chute": {"after": "crash", "frame": "world", "force": [0, 2000, 0]}, "go": {"force": [1, 0, 0]}}
    body = shell(velocity=[5, 0, 0], commands=commands)
    result = simulate(scene(1, {"b": body}, {"wall": block([4, 0, 0], [1, 9, 9])}, gravity=0))
    assert result.vector("b_", "ax ay")[-1] == approx([0, 1])


def test_equal_blocks_stack_by_their_hulls():
    def brick(z):
        size = [0.2] * 3
        surfaces = {"solid": {"shape": "box", "size": size}}
        return {"mass": 1, "size": size, "hull": {"points": corners(size)}, "surfaces": surfaces, "position": [0, 0, z]}

    assert simulate(scene(1, {"a": brick(0.1), "b": brick(0.35)}, FLOOR))["b_z"][-1] == approx(0.3, abs=5e-4)
