"""The bundled jack and airplane examples, against closed forms and the programs that they come from."""

import math

import numpy as np
import pytest
from scipy.special import fresnel

import roadster


@pytest.mark.parametrize(
    "name", ["jack", "jack-rocked", "jack-3d", "dice", "tumble", "flight", "flight-classroom", "flight-aero", "glider"]
)
def test_an_example_meets_its_requirements_and_has_sliders(name):
    result = roadster.simulate(name)
    assert result.requirements
    assert result.passed
    assert not result.warnings
    assert all(slider.min <= slider.value <= slider.max for slider in result.scenario.parameters.values())


def test_point_masses_give_the_jack_and_box_their_inertias():
    bodies = roadster.load("jack").bodies
    assert bodies["jack"].mass_properties()[2][1][1] == pytest.approx(1 * 0.5**2)
    assert bodies["box"].mass_properties()[2][1][1] == pytest.approx(3 * (5**2 + 5**2))


@pytest.mark.parametrize("name", ["jack", "jack-rocked", "jack-3d"])
def test_the_jack_stays_inside_while_the_common_centre_of_mass_stands_still(name):
    result = roadster.simulate(name)
    centre = (3 * result.vector("box_", "x y z") + result.vector("jack_", "x y z")) / 4
    assert np.abs(centre - centre[0]).max() < 1e-8
    assert min(result[f"jack_{tip}_gap"].min() for tip in result.scenario.bodies["jack"].contacts) > -1e-8


def test_the_tumble_follows_fresnel_integrals():
    result = roadster.simulate("tumble")
    t, half = result["t"], (2 / 3) / 1000 / 2  # pitch = half * t^2, and the push is along (sin, -cos) of it
    scale = math.sqrt(math.pi / (2 * half))
    sine, cosine = (scale * part for part in fresnel(t / scale))
    x = 35 * t + t * sine + (np.cos(half * t**2) - 1) / (2 * half)
    z = 35 * t - t * cosine + np.sin(half * t**2) / (2 * half)
    assert result["plane_pitch"] == pytest.approx(half * t**2, abs=1e-8)
    assert result.vector("plane_", "x z") == pytest.approx(np.column_stack([x, z]), abs=1e-5)


def by_hand(step):
    """The classroom algorithm: forces from the old state, then positions, then velocities."""
    place, speed, rows = np.array([0.0, 1000.0, 0.0]), np.array([15.0, 0.0, 0.0]), []
    for count in range(round(300 / step)):
        elevator = 0.0 if count * step < 49 else 1e-5 if count * step < 149 else -3e-5
        force = np.array([math.cos(place[2]), math.sin(place[2])]) - speed[:2] / 15
        acceleration = np.array([*force / 2, elevator * (2 / 3) / 0.1])
        place, speed = place + speed * step + acceleration * step**2 / 2, speed + acceleration * step
        rows.append(place)
    return np.array(rows)


@pytest.mark.parametrize("step", [1, 0.25, 4])
def test_the_classroom_method_is_the_hand_calculation(step):
    result = roadster.simulate(roadster.load("flight-classroom", {"step": step, "run.sample": step}))
    assert result.vector("plane_", "x z pitch")[1:] == pytest.approx(by_hand(step), abs=1e-7)


def test_the_hand_calculation_converges_on_the_flight_at_first_order():
    end = roadster.simulate("flight").vector("plane_", "x z")[-1]
    coarse, fine = (np.linalg.norm(by_hand(step)[-1, :2] - end) for step in (1, 0.125))
    assert coarse / fine == pytest.approx(8, rel=0.05)
