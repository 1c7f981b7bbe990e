"""The bundled mechanisms, against closed forms and equations derived by hand."""

import numpy as np
import pytest
from example_runs import changed, example
from pytest import approx
from scipy.integrate import solve_ivp

import roadster

G = 9.81


@pytest.mark.parametrize("name", ["double-pendulum", "gyroscope", "slider-crank", "crane"])
def test_each_has_requirements_and_sliders_and_no_warning(name):
    result = example(name)
    assert result.requirements
    assert not result.warnings
    assert all(own.formula or own.min <= own.value <= own.max for own in result.scenario.parameters.values())


def test_the_double_pendulum_follows_its_equations_in_absolute_angles():
    (m1, l1), (m2, l2) = (1.2, 0.6), (0.7, 0.45)
    first, second = m1 * (l1**2 + 0.04**2) / 12 + (m1 / 4 + m2) * l1**2, m2 * (l2**2 + 0.04**2) / 12 + m2 * l2**2 / 4
    coupling = m2 * l1 * l2 / 2

    def rates(t, state):
        a, b, a_rate, b_rate = state
        cosine, sine = coupling * np.cos(a - b), coupling * np.sin(a - b)
        weights = G * np.array([(m1 / 2 + m2) * l1 * np.sin(a), m2 * l2 / 2 * np.sin(b)])
        moments = np.array([-sine * b_rate**2, sine * a_rate**2]) - weights
        return [a_rate, b_rate, *np.linalg.solve([[first, cosine], [cosine, second]], moments)]

    t = np.linspace(0, 2.5, 26)
    a, b, *_ = solve_ivp(rates, (0, 2.5), [*np.radians([115, 140]), 0, 0], "DOP853", t, rtol=1e-12, atol=1e-12).y
    run = example("double-pendulum").at(t)
    assert run["shoulder_position"] == approx(a, abs=1e-6)
    assert run["elbow_position"] == approx(b - a, abs=1e-6)


@pytest.mark.parametrize(("spin", "weight"), [(150, 0.15), (90, 0.05)])
def test_the_gyroscope_precesses_at_the_moment_over_the_spins_momentum(spin, weight):
    result = changed("gyroscope", spin=spin, weight=weight, push=1, run__duration=1)
    assert result["precession_velocity"] == approx(weight * G * 0.16 / (0.0016 * spin), rel=1e-4)
    assert abs(result["nod_position"]).max() < 1e-5


def test_pushed_too_gently_the_gyroscope_nods_by_what_linear_theory_says():
    momentum, about_vertical = 0.0016 * 150, 0.0012 + 0.0014 + 0.00081 + 0.15 * 0.16**2
    shortfall = 0.2 * 0.15 * G * 0.16 / momentum
    assert example("gyroscope")["nod_position"].max() == approx(2 * shortfall * about_vertical / momentum, rel=0.02)


def test_the_piston_travels_and_the_motor_works_as_the_cranks_angle_says():
    result, r, length, speed = example("slider-crank"), 0.08, 0.26, 4 * np.pi

    def piston(angle):
        return r * np.cos(angle) + np.sqrt(length**2 - (r * np.sin(angle)) ** 2)

    def slope(function, angle):
        return (function(angle + 1e-4) - function(angle - 1e-4)) / 2e-4

    def energy(angle):
        """Of the rod and the piston. The flywheel's is constant."""
        middle = slope(lambda a: (r * np.exp(1j * a) + piston(a)) / 2, angle)
        tilt = slope(lambda a: np.arcsin(r * np.sin(a) / length), angle)
        inertia = 0.4 * abs(middle) ** 2 + 0.4 * (length**2 + 0.02**2) / 12 * tilt**2 + 1.5 * slope(piston, angle) ** 2
        return inertia * speed**2 / 2 + 0.4 * G * r * np.sin(angle) / 2

    angle = speed * result["t"]
    assert result["bore_position"] == approx(piston(angle) - r - length, abs=1e-7)
    torque = slope(energy, angle) + 12 * speed * slope(piston, angle) ** 2
    assert result["shaft_effort"] == approx(torque, abs=1e-4)


def test_a_weak_motor_falls_behind_and_fails():
    result = changed("slider-crank", motor_limit=0.3)
    assert abs(result["shaft_effort"]).max() == approx(0.3)
    assert not result.passed


def swing(result):
    return abs(result["load_x"] - result["trolley_x"])[result["t"] > 11].max()


def test_the_crane_leaves_no_swing_and_one_step_leaves_what_linear_theory_says():
    assert swing(example("crane")) < 1e-3
    # The spectrum of the trolley's speed at the load's frequency: a rectangle, smoothed by the edges' parabola.
    rate = np.sqrt(G / 4)
    half = rate * 0.8 / 2
    smoothing = 3 * (np.sin(half) - half * np.cos(half)) / half**3
    amplitude = 2 * (2 / 5.5) / rate * abs(np.sin(rate * 5.5 / 2)) * smoothing
    result = changed("crane", delay=0, distance=2)
    assert swing(result) == approx(amplitude, rel=0.01)
    assert not result.passed


def test_design_finds_half_a_period_from_a_poor_guess():
    guess = roadster.load("crane", {"delay": 0.5, "share": 0.8})
    assert not roadster.simulate(guess).passed
    found = roadster.design(guess, seed=1)
    assert found.feasible
    assert found.scenario.parameters["delay"].value == approx(np.pi * np.sqrt(4 / G), abs=0.03)
    assert found.scenario.parameters["share"].value == approx(0.5, abs=0.02)
