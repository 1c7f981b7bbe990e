"""Meshes and terrain, against the planes and boxes that they stand for."""

import math

import numpy as np
import pytest
import trimesh
from pytest import approx
from scenes import CAR_HULL, FLOOR, G, ball, car, events, residual, scene

from roadster import simulate

CRUISE = {"bodies.car.velocity": [15, 0, 0], "bodies.car.position": [-18, 0, 0.56]}


def terrain(height, cells=(40, 8), size=(50, 10), **keys):
    x, y = np.meshgrid(*(np.linspace(-side / 2, side / 2, n + 1) for side, n in zip(size, cells, strict=True)))
    return {"shape": "terrain", "heights": (height(x, -y) + 0 * x).tolist(), "size": size, **keys}


def on(surface, changes):
    scenario = car(2, changes)
    return scenario.changed({f"surfaces.{name}": False for name in scenario.surfaces} | {"surfaces.land": surface})


@pytest.mark.parametrize("radius", [0, 0.3])
@pytest.mark.parametrize("yaw", [0, 0.1])
def test_a_car_drives_over_a_flat_mesh_as_over_a_plane(radius, yaw):
    start = CRUISE | {"bodies.car.attitude": [0, 0, yaw], "bodies.car.position": [-18, 0, 0.56 + radius]}
    start |= {f"bodies.car.contacts.{name}.radius": radius for name in car(1).bodies["car"].contacts}
    start |= {"bodies.car.commands.stop": {"brake": 800, "start": 0.5}, "run.tolerance": 1e-8}
    meshed, plain = (simulate(on(surface, start)) for surface in (terrain(lambda x, y: 0), {"shape": "plane"}))
    for column in ("car_x", "car_y", "car_z", "car_pitch", "car_front_left_gap"):
        assert meshed[column] == approx(plain[column], abs=2e-6)
    assert meshed.metrics["car"]["peak_g"] == approx(plain.metrics["car"]["peak_g"], rel=1e-5)
    assert [event.kind for event in meshed.events] == [event.kind for event in plain.events]
    assert abs(meshed["work_edge"]).max() < 1e-3


@pytest.mark.parametrize("radius", [0, 0.3])
def test_a_car_rides_rolling_ground_as_its_curvature_says(radius):
    start = CRUISE | {f"bodies.car.contacts.{name}.radius": radius for name in car(1).bodies["car"].contacts}
    start |= {"bodies.car.position": [-18, 0.1, 1], "bodies.car.settled": True, "bodies.car.hull": {"points": CAR_HULL}}
    hollow = terrain(lambda x, y: np.maximum(x + 10, 0) ** 2 / 400, (200, 10))
    result = simulate(on(hollow, start))
    load = sum(result[f"car_{name}_normal"][1500:] for name in result.scenario.bodies["car"].contacts)
    mass = result.scenario.bodies["car"].mass
    assert load.mean() / mass == approx(G + result["car_vx"][1500:].mean() ** 2 / 200, rel=0.015)
    assert result.metrics["car"]["peak_g"] < 1.25
    assert not events(result, "lift")
    assert residual(result) < 1e-5


def test_a_ball_rolls_down_a_meshed_slope_at_five_sevenths():
    slope = terrain(lambda x, y: -0.2 * x, (20, 20), (10, 10))
    angle = math.atan(0.2)
    result = simulate(scene(2, {"b": ball(position=[0.1 * math.sin(angle), 0, 0.1 * math.cos(angle)])}, {"s": slope}))
    assert result["b_vx"][-1] == approx(5 / 7 * G * math.sin(angle) * math.cos(angle) * 2, rel=1e-7)
    assert not result.events


@pytest.mark.parametrize("law", [{"restitution": 0}, {"stiffness": 1e4, "damping": 50}], ids=["rigid", "sprung"])
@pytest.mark.parametrize("radius", [0, 0.1])
def test_a_groove_holds_with_both_its_faces(law, radius):
    groove = terrain(lambda x, y: abs(y), (4, 2), (4, 2), friction=0)
    body = {"mass": 1, "size": [0.1] * 3, "position": [0.3, 0, radius * 2**0.5 + 0.01]}
    result = simulate(
        scene(3, {"b": body | {"contacts": {"c": {"at": [0, 0, 0], "radius": radius, **law}}}}, {"v": groove})
    )
    assert result["b_c_normal"][-1] == approx(G * 2**0.5, rel=1e-5)


@pytest.mark.parametrize("contact", [{}, {"radius": 0.01}, {"size": [0.02] * 3}, {"radius": 0.01, "axis": [0, 1, 0]}])
@pytest.mark.parametrize("aim", [(0, 0), (0.5, 0), (0.123, 0.0456)])
def test_nothing_tunnels_through_a_sheet(contact, aim):
    body = {"mass": 1, "size": [0.02] * 3, "position": [*aim, 5], "velocity": [0, 0, -3000]}
    body["contacts"] = {"c": {"at": [0, 0, 0], "restitution": 0.5, **contact}}
    result = simulate(scene(0.01, {"b": body}, {"s": terrain(lambda x, y: 0, (4, 4), (4, 4))}, gravity=0))
    assert result["b_vz"][-1] == approx(1500)


def test_a_closed_mesh_acts_as_the_box_that_it_is(tmp_path):
    trimesh.creation.box([1000, 800, 400]).subdivide().export(tmp_path / "block.stl")
    place = {"center": [0, 0, 0.1], "attitude": [0.1, 0.3, 0.2]}
    die = {"mass": 1, "size": [0.2] * 3, "position": [0.3, 0.25, 1], "attitude": [0.3, 0.2, 0.1]}
    die["contacts"] = {"c": {"at": [0, 0, 0], "size": [0.2] * 3, "restitution": 0.3}}
    meshed, boxed = (
        simulate(scene(0.9, {"d": die}, FLOOR | {"block": block | place}, tolerance=1e-9))
        for block in (
            {"shape": "mesh", "file": str(tmp_path / "block.stl"), "unit": "mm"},
            {"shape": "box", "size": [1, 0.8, 0.4]},
        )
    )
    assert {event.other for event in boxed.events} >= {"block"}
    for column in ("d_x", "d_y", "d_z"):
        assert meshed[column] == approx(boxed[column], abs=1e-6)


def test_a_body_that_falls_through_a_mesh_is_warned_of_and_one_beside_it_is_not():
    def warnings(x):
        body = {"mass": 1, "size": [0.1] * 3, "position": [x, 0, 1]}
        return simulate(scene(2, {"b": body}, {"land": terrain(lambda x, y: 0.1 * x, (4, 4), (4, 4))})).warnings

    assert "goes under land at t = 0.428" in warnings(1)[0]
    assert warnings(2.5) == ()


@pytest.mark.parametrize("law", [{"restitution": 0.3}, {"stiffness": 1e6, "damping": 500}], ids=["rigid", "sprung"])
@pytest.mark.parametrize(("radius", "steepness"), [(0, 2), (0.1, 2), (0.1, 5)])
def test_a_narrow_groove_holds_what_falls_into_it(law, radius, steepness):
    """Its walls face each other almost as a thin plate's face away."""
    body = {"mass": 1, "inertia": 0.004, "position": [0.03, 0, 1]}
    body["contacts"] = {"c": {"at": [0, 0, 0], "radius": radius, "friction": 0, **law}}
    groove = terrain(lambda x, y: steepness * abs(x), (2, 2), (2, 2), center=[0, 0.3, 0])
    result = simulate(scene(3, {"b": body}, {"groove": groove}))
    assert result["b_z"][-1] == approx(radius * math.hypot(1, steepness), abs=3e-4)
