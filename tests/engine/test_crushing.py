"""Contacts and hulls that give way, against the work that it takes."""

import math

import pytest
from pytest import approx
from scenes import FLOOR, G, corners, residual, scene

from roadster import simulate

MASS, HEIGHT, FORCE = 10.0, 1.0, 2000.0
STROKE = MASS * G * HEIGHT / (FORCE - MASS * G)


def dropped(part, depth=0.2, duration=2, **keys):
    crush = {"force": FORCE, "depth": depth}
    law = {"at": [0, 0, 0], "stiffness": 1e7, "damping": 5e3, "crush": crush} | keys
    body = {
        "leg": {"contacts": {"c": law | {"at": [0, 0, 0.25]}}},
        "ball": {"contacts": {"c": law | {"radius": 0.25}}},
        "box": {"contacts": {"c": law | {"size": [0.5] * 3}}},
        "can": {"contacts": {"c": law | {"radius": 0.2, "width": 0.5, "axis": [0, 0, 1]}}},
        "hull": {"hull": {"points": corners([0.5] * 3), "stiffness": 1e7, "crush": crush}},
    }[part]
    return simulate(
        scene(duration, {"b": {"mass": MASS, "size": [0.5] * 3, "position": [0, 0, 0.25 + HEIGHT]} | body}, FLOOR)
    )


@pytest.mark.parametrize("part", ["leg", "ball", "box", "can", "hull"])
def test_a_drop_is_stopped_at_the_crushing_force_and_stays_crushed(part):
    result = dropped(part)
    assert result.metrics["b"]["peak_g"] == approx(FORCE / (MASS * G), rel=1e-5)
    assert result["b_z"][-1] == approx(0.25 - STROKE, abs=3e-4)
    assert result["work_crush"][-1] == approx(-FORCE * STROKE, rel=5e-3)
    assert residual(result) < 1e-5
    assert not result.warnings


def test_an_undamped_leg_follows_the_elastic_plastic_closed_form():
    give = FORCE / 1e5
    lost = (MASS * G * (HEIGHT + give) - FORCE * give / 2) / (FORCE - MASS * G)
    result = dropped("leg", stiffness=1e5, damping=0)
    assert result["work_crush"][-1] == approx(-FORCE * lost, rel=1e-5)
    assert result.metrics["b"]["peak_normal_load"] == approx(FORCE, rel=1e-5)


def test_a_leg_that_is_used_up_bottoms_on_its_spring():
    depth, stiffness = 0.02, 1e6
    left = MASS * G * (HEIGHT + depth) - FORCE * depth
    result = dropped("leg", depth, 0.6, stiffness=stiffness, damping=0)
    assert result["work_crush"][-1] == approx(-FORCE * depth, rel=1e-5)
    peak = MASS * G + math.sqrt((MASS * G) ** 2 + 2 * stiffness * left)
    assert result.metrics["b"]["peak_normal_load"] == approx(peak, rel=1e-5)


@pytest.mark.parametrize("forces", [(3e5, 4e5), (4e5, 3e5), (3e5, 3e5)])
def test_of_two_cars_that_meet_head_on_the_weaker_crushes(forces):
    bodies = {
        name: {"mass": 1000, "size": [4, 2, 1], "position": [-3 * way, 0, 0], "velocity": [10 * way, 0, 0]}
        | {"hull": {"points": corners([4, 2, 1]), "crush": {"force": force, "depth": 0.6}}}
        for name, way, force in zip("ab", (1, -1), forces, strict=True)
    }
    result = simulate(scene(0.2, bodies, gravity=0))
    assert result.metrics["a"]["peak_g"] == approx(3e5 / (1000 * G), rel=1e-4)
    assert (result["b_x"] - result["a_x"]).min() == approx(4 - 1e5 / 3e5, abs=0.01)
    assert residual(result) < 1e-5


@pytest.mark.parametrize("wall", [{"size": [1, 10, 10]}, {"size": [0.3, 0.3, 10]}], ids=["wall", "post"])
def test_a_car_crushes_against_an_obstacle(wall):
    body = {"mass": 1000, "size": [4, 2, 1], "position": [-4, 0, 0], "velocity": [15, 0, 0]}
    body["hull"] = {"points": corners([4, 2, 1]), "crush": {"force": 3e5, "depth": 0.6}}
    result = simulate(scene(0.3, {"car": body}, {"wall": {"shape": "box", "obstacle": True} | wall}, gravity=0))
    assert result.metrics["car"]["peak_g"] == approx(3e5 / (1000 * G), rel=1e-4)
    assert result["car_x"].max() == approx(-2 - wall["size"][0] / 2 + 0.375, abs=0.01)
    assert not result.passed
