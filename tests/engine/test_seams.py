"""Flush or overlapping surfaces are one road. A real step is still a step."""

import itertools
import math

import numpy as np
import pytest
from pytest import approx
from scenes import G, ball, car, case, corners, cube, events, residual, scene
from scipy.optimize import brentq

import roadster
from roadster import simulate
from roadster.results.batch import run_batch

SPRUNG = {"stiffness": 2e3, "damping": 20}
RIGID = {"restitution": 0.5}
ARC = {"shape": "arc", "radius": 2, "end_angle": 3, "width": 1, "thickness": 0.1, "friction": 0}


def slab(start, end, top=0.0, depth=1.0, y=(-5, 5), **keys):
    center = [(start + end) / 2, sum(y) / 2, top - depth / 2]
    return {"shape": "box", "center": center, "size": [end - start, y[1] - y[0], depth], **keys}


def plane(**keys):
    return {"shape": "plane", **keys}


ROADS = {
    "abutting": [slab(-9, 1), slab(1, 40)],
    "overlapping": [slab(-9, 1.5), slab(0.7, 40, depth=0.5, y=(-4, 6))],
    "set in a plane": [plane(), slab(0.5, 1.5)],
    "under a plane": [slab(0.5, 1.5, top=-1e-4), plane()],
    "set in a slab": [slab(0.5, 1.5, depth=1e-4, y=(-2, 2)), slab(-9, 40)],
    "chain": [slab(-3 + 0.3 * i, -3 + 0.3 * (i + 1)) for i in range(45)],
    "lengthwise": [slab(-9, 40, y=(-5, 0.1)), slab(-9, 40, y=(0.1, 5))],
    "two planes": [plane(), plane()],
}


def road(name, friction):
    return {f"s{i}": surface | {"friction": friction} for i, surface in enumerate(ROADS[name])}


def sled(kind, **fields):
    """A body of 1 kg that starts at rest in height, with its underside at z = 0."""
    if kind == "hull":
        sag = 0.002 * brentq(lambda share: 4 * share / (1 - share) ** 3 - 0.1, 0, 0.5)  # of a skin of 2 mm
        return {
            "mass": 1,
            "size": [0.2] * 3,
            "hull": {"points": corners([0.2] * 3)},
            "position": [0, 0, 0.1 - sag],
            **fields,
        }
    if kind == "rigid ball":
        return ball(position=[0, 0, 0.1], **fields)
    if kind == "sprung ball":
        skin = {"at": [0, 0, 0], "radius": 0.1, **SPRUNG}
        return ball(position=[0, 0, 0.1 - G / 2e3], **fields) | {"contacts": {"skin": skin}}
    sprung = kind == "sprung"
    return cube(law=SPRUNG if sprung else RIGID, position=[0, 0, 0.1 - sprung * G / 8e3], **fields)


KINDS = ["sprung", "sprung ball", "hull", "rigid", "rigid ball"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", ROADS)
def test_a_smooth_body_glides_over_a_seam(name, kind):
    result = simulate(scene(1.5, {"b": sled(kind, velocity=[2, 0, 0])}, road(name, 0)))
    metrics, feet = result.metrics["b"], 1 if "ball" in kind else 4
    assert result["b_x"][-1] == approx(3, abs=1e-5)
    assert np.ptp(result["b_z"]) < 1e-5
    # A hull stands on its vertices on a plane, and a skin further in on a box.
    slack = 0.05 if kind == "hull" else 1e-3
    assert metrics["peak_g"] == approx(1, rel=slack)
    assert metrics["peak_normal_load"] == approx(G / feet, rel=slack)
    assert not events(result, "impact") + events(result, "takeoff")
    assert not result.warnings


@pytest.mark.parametrize("kind", ["sprung", "hull", "rigid"])
@pytest.mark.parametrize("name", ROADS)
def test_a_slide_over_seams_stops_where_the_closed_form_says(name, kind):
    result = simulate(scene(2, {"b": sled(kind, velocity=[3, 0, 0])}, road(name, 0.2)))
    assert result["b_x"][-1] == approx(9 / (0.4 * G), rel=2e-3)
    assert result["work_friction"][-1] == approx(-4.5, rel=2e-3)
    assert residual(result) < 1e-5


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "run",
    [{"method": "rk4", "step": 1e-3}, {"method": "classroom", "step": 1e-4}, {"tolerance": 1e-3}, {"tolerance": 1e-11}],
    ids=str,
)
def test_every_solver_crosses_a_seam(run, kind):
    result = simulate(scene(0.7, {"b": sled(kind, velocity=[2.3, 0, 0])}, road("abutting", 0), **run))
    assert result["b_vx"][-1] == approx(2.3, abs=1e-3)
    assert np.ptp(result["b_z"]) < 1e-4


@pytest.mark.parametrize("name", ROADS)
@pytest.mark.parametrize("speed", [0.3, 8])
def test_a_ball_rolls_over_seams(name, speed):
    body = sled("rigid ball", velocity=[speed, 0.1 * speed, 0], rates=[-speed, -10 * speed, 0])
    result = simulate(scene(2 / speed, {"b": body}, road(name, 0.8)))
    assert result.vector("b_", "x y z")[-1] == approx([2, 0.2, 0.1], abs=1e-5)
    assert result.metrics["b"]["peak_g"] == approx(1, rel=1e-3)
    assert not events(result, "impact") + events(result, "takeoff")


@pytest.mark.parametrize("name", [*ROADS, "thin"])
@pytest.mark.parametrize("start", [-6, -0.41, -0.4])
def test_a_car_crosses_a_seam_or_starts_on_one(name, start):
    thin = {"a": slab(-9, 1), "b": slab(1, 3, depth=0.002), "c": slab(3, 5, depth=0.002), "d": slab(5, 40)}
    surfaces = thin if name == "thin" else road(name, 0.9)
    start = max(start, -1) if name == "chain" else start
    changes = {f"surfaces.{key}": value for key, value in surfaces.items()} | {"surfaces.road": False}
    result = simulate(
        car(0.8, changes | {"speed": 10, "bodies.car.position": [start, 0.95, 1], "bodies.car.settled": True})
    )
    assert result["car_x"][-1] == approx(start + 8, abs=1e-6)
    assert result.metrics["car"]["max_tilt"] < 1e-6
    assert result.metrics["car"]["peak_normal_load"] == approx(2000 * G / 4, rel=1e-4)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", ["abutting", "overlapping", "set in a plane"])
@pytest.mark.parametrize("x", [1, 0.9])
def test_a_drop_on_a_seam_is_a_drop_on_a_plane(name, kind, x):
    body = sled(kind) | {"position": [x, 0, 0.3]}
    seamed, plain = (simulate(scene(0.35, {"b": body}, own)) for own in (road(name, 0.5), {"p": plane(friction=0.5)}))
    assert seamed.vector("b_", "x z") == approx(plain.vector("b_", "x z"), abs=2e-5)
    assert len(events(seamed, "impact")) == len(events(plain, "impact"))


@pytest.mark.parametrize("kind", ["sprung", "hull", "rigid"])
@pytest.mark.parametrize("floor", [plane(), slab(-9, 40)], ids=["plane", "slab"])
def test_a_patch_set_into_a_floor_has_its_own_friction(kind, floor):
    surfaces = {"ice": slab(0.5, 1.5, depth=0.01, friction=0), "floor": floor | {"friction": 0.1}}
    result = simulate(scene(3, {"b": sled(kind, velocity=[2, 0, 0])}, surfaces))
    assert result["b_x"][-1] == approx(4 / (0.2 * G) + 1, rel=5e-3)


def test_a_patch_has_its_own_restitution():
    surfaces = {"floor": plane(), "mat": slab(-1, 1, restitution=0.2)}
    result = simulate(scene(0.1, {"b": ball(restitution=1, position=[0, 0, 0.2], velocity=[0, 0, -5])}, surfaces, 0))
    assert result["b_vz"][-1] == approx(1)


@pytest.mark.parametrize("kind", KINDS)
def test_a_seam_in_a_wall(kind):
    """A steady push holds the body to a wall, in place of gravity."""
    walls = {"a": slab(-9, 1, 5, 10, (0.1, 1), friction=0), "c": slab(1, 9, 5, 10, (0.1, 1), friction=0)}
    body = sled(kind, velocity=[2, 0, 0], commands={"lean": {"force": [0, G, 0], "frame": "world"}})
    body["position"] = [0, 0.1 - body["position"][2], 0]
    body.get("hull", {})["fragile"] = False
    result = simulate(scene(1, {"b": body}, walls, gravity=0))
    assert result["b_x"][-1] == approx(2, abs=1e-5)
    assert np.ptp(result["b_y"]) < 1e-5


@pytest.mark.parametrize("kind", KINDS)
def test_slabs_carried_by_one_body(kind):
    """The deck is so heavy that it stays level. Body z is down."""
    halves = {"a": slab(-9, 1, top=1, friction=0), "c": slab(1, 9, top=1, friction=0)}
    hold = {"hold": {"force": [0, 0, (1e9 + 1) * G], "frame": "world"}}
    deck = {"mass": 1e9, "inertia": 1e11, "velocity": [-1, 0, 0], "surfaces": halves, "commands": hold}
    result = simulate(scene(1, {"deck": deck, "b": sled(kind, velocity=[1, 0, 0])}))
    assert result["b_x"][-1] == approx(1, abs=1e-5)
    assert np.ptp(result["b_z"]) < 1e-5
    assert not result.warnings


@pytest.mark.parametrize("floor", [plane(friction=0), slab(-9, 0, friction=0)], ids=["plane", "slab"])
@pytest.mark.parametrize("kind", ["rigid ball", "sprung ball"])
def test_a_ball_runs_up_an_arc_and_back(floor, kind):
    body = sled(kind, velocity=[3, 0, 0])
    body["position"][0] = -1
    result = simulate(scene(2.2, {"b": body}, {"floor": floor, "loop": ARC}))
    assert result["b_z"].max() - result["b_z"][0] == approx(9 / (2 * G), rel=1e-5 if "rigid" in kind else 1e-2)
    assert result["b_vx"][-1] == approx(-3, rel=1e-5 if "rigid" in kind else 1e-2)
    assert not events(result, "impact") + events(result, "takeoff")
    assert not result.warnings


def test_an_arc_that_starts_on_the_road_needs_no_joins():
    joined, bare = (simulate(case("ramp", {"run.duration": 2, **own})) for own in ({}, {"surfaces.ramp.joins": False}))
    assert bare.vector("car_", "x z pitch") == approx(joined.vector("car_", "x z pitch"), abs=1e-6)
    assert not any("edge" in warning for warning in bare.warnings)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("base", [plane(), slab(-9, 1), slab(-9, 9), slab(-9, 9, y=(-1, 1))], ids=range(4))
def test_a_wall_is_still_a_wall(kind, base):
    surfaces = {
        "base": base | {"friction": 0},
        "wall": slab(1, 2, top=0.5, depth=1.5 if base == slab(-9, 1) else 0.5, friction=0),
    }
    result = simulate(scene(3, {"b": sled(kind, velocity=[0.5, 0, 0])}, surfaces))
    assert result["b_x"].max() == approx(0.9, abs=0.012)


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_a_wall_that_stands_on_a_seam(order):
    parts = [slab(-9, 1, friction=0), slab(1, 9, friction=0), slab(1, 2, top=0.5, depth=0.5, friction=0)]
    result = simulate(scene(3, {"b": sled("sprung", velocity=[0.5, 0, 0])}, {f"s{i}": parts[i] for i in order}))
    assert result["b_x"].max() == approx(0.9, abs=0.008)
    assert result.metrics["b"]["max_penetration"] < 0.008
    assert result["b_z"].min() > 0.098


@pytest.mark.parametrize("kind", ["sprung", "sprung ball", "rigid ball"])
@pytest.mark.parametrize("drop", [5e-4, 0.02])
def test_a_step_down_is_a_step_down(kind, drop):
    body = sled(kind, velocity=[2, 0, 0])
    result = simulate(scene(3, {"b": body}, {"a": slab(-9, 1, friction=0), "c": slab(1, 40, -drop, friction=0)}))
    assert result["b_z"][-1] - result["b_z"][0] == approx(-drop, abs=1e-6)
    assert result["b_vx"][-1] == approx(2, abs=1e-2)


def test_a_low_step_that_stops_a_wheel_is_pointed_out():
    result = simulate(car(1, {"surfaces.step": slab(3, 9, top=0.02), "speed": 3}))
    assert result["car_x"].max() < 3
    assert any("step" in warning and "joins" in warning for warning in result.warnings)


def test_a_ball_in_a_shallow_groove_rests_on_both_sides():
    sides = {
        name: plane(normal=[side * math.sin(0.1), 0, math.cos(0.1)], friction=0) for name, side in (("l", 1), ("r", -1))
    }
    result = simulate(scene(3, {"b": sled("sprung ball")}, sides))
    depth = G / (2 * 2e3 * math.cos(0.1))
    assert result["b_z"][-1] == approx((0.1 - depth) / math.cos(0.1), abs=1e-7)


def test_seams_that_move_from_run_to_run():
    surfaces = {
        "a": {"shape": "box", "center": ["= seam - 5", 0, -0.5], "size": [10, 4, 1], "friction": 0},
        "c": {"shape": "box", "center": ["= seam + 5", 0, "= rise - 0.5"], "size": [10, 4, 1], "friction": 0},
    }
    bodies = {"b": sled("sprung", velocity=[0.5, 0, 0])}
    scenario = roadster.Scenario(
        parameters={"seam": 1, "rise": 0}, run={"duration": 4}, surfaces=surfaces, bodies=bodies
    )
    values = {"seam": [0.3, 0.7, 1.1, 0.9, 1 / 3], "rise": [0, 0.5, 0, 0.5, 1e-5]}
    reached = run_batch(scenario, stated=values).metrics["b"]["final_x"]
    assert reached[[0, 2, 4]] == approx(2, abs=1e-4)
    assert (reached[[1, 3]] < [0.61, 0.81]).all()
    alone = [simulate(scenario.with_parameters({"seam": x, "rise": z})) for x, z in zip(*values.values(), strict=True)]
    assert reached.tolist() == [result.metrics["b"]["final_x"] for result in alone]
