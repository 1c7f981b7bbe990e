"""The implicit method, and the default's choice between it and the explicit one."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx
from scenes import FLOOR, G, case, corners, cube, events, residual, scene
from scipy.integrate import solve_ivp

from roadster import Scenario, SolverError, simulate
from roadster.packing.implicit import coefficients
from roadster.results.batch import run_batch
from roadster.results.plan import Plan
from roadster.results.run import Recording

RADIUS = 0.1


def foot(stiffness, damping, height=None, **fields):
    """A kilogram on one spring, at rest unless it is given a height above touching."""
    spring = {"at": [0, 0, 0], "radius": RADIUS, "stiffness": stiffness, "damping": damping}
    z = RADIUS - G / stiffness if height is None else RADIUS + height
    return {"mass": 1, "inertia": 0.004, "position": [0, 0, z], "contacts": {"foot": spring}, **fields}


def stand(duration, body, **run):
    return simulate(scene(duration, {"b": body}, FLOOR, **{"sample": duration / 200} | run))


def implicit_steps(scenario):
    return Recording(Plan(scenario)).outcomes.engine("stiffness.implicit_steps")[0]


def test_the_method_has_order_thirteen():
    """Butcher's conditions B(13) and C(7) imply that order for a collocation method."""
    nodes = coefficients()["nodes"][:7]
    weights = coefficients()["integrate"].reshape(8, 8).T[:7, :7]
    assert [weights[-1] @ nodes**power for power in range(13)] == approx(1 / np.arange(1, 14), abs=1e-13)
    assert abs(weights[-1] @ nodes**13 - 1 / 14) > 1e-9
    for power in range(7):
        assert weights @ nodes**power == approx(nodes ** (power + 1) / (power + 1), abs=1e-13)


def test_halving_the_step_shows_the_orders_of_the_end_and_of_the_interpolant():
    def errors(step):
        body = foot(100, 0, velocity=[0, 0, 0.5])
        result = stand(24, body, method="implicit", tolerance=1e-2, max_step=step, sample=0.01)
        t = result["t"]
        missed = np.hypot(result["b_vz"] - 0.5 * np.cos(10 * t), 10 * (result["b_z"] - 0.0019) - 0.5 * np.sin(10 * t))
        return np.array([missed[-1], missed.max()])

    end, between = np.log2(errors(0.3) / errors(0.15))
    assert end == approx(13, abs=0.7)
    assert between == approx(8, abs=0.7)


@pytest.mark.parametrize("damping", [0, 100, 1e4, 1e6])
def test_a_stiff_support_rests_for_a_minute_in_few_steps(damping):
    result = stand(60, foot(1e9, damping))
    assert result.steps < 100
    assert result["b_z"] == approx(RADIUS - G / 1e9, abs=1e-14)
    assert result.metrics["b"]["peak_normal_load"] == approx(G, rel=1e-5)


def test_rounding_does_not_hold_back_a_tight_run():
    body = cube(law={"stiffness": 1e9, "damping": 1e4}, settled=True, rates=[1e-10, 1e-10, 1e-10])
    assert stand(60, body, tolerance=1e-12).steps < 1000


@pytest.mark.parametrize("damping", [600, 1e4, 1e6])
def test_a_body_dropped_on_a_stiff_support_comes_to_rest(damping):
    result = stand(60, foot(1e9, damping, height=1e-4))
    assert result.steps < 3000
    assert result["b_z"][-1] == approx(RADIUS - G / 1e9, abs=1e-12)
    assert residual(result) < 1e-3


@pytest.mark.parametrize("method", ["adaptive", "implicit"])
def test_an_overdamped_spring_creeps_as_its_closed_form_does(method):
    stiffness, damping = 1e3, 1e5
    result = stand(100, foot(stiffness, damping, height=0), method=method, tolerance=1e-10)
    fast = -(damping + math.sqrt(damping**2 - 4 * stiffness)) / 2
    slow, t = stiffness / fast, result["t"]
    left = (fast * np.exp(slow * t) - slow * np.exp(fast * t)) / (fast - slow)
    assert result["b_z"] == approx(RADIUS - G / stiffness * (1 - left), abs=1e-10)
    assert result.steps < 200
    assert residual(result) < 1e-8


def test_bounces_are_located():
    stiffness, speed = 1e6, math.sqrt(2 * G * 0.2)
    result = stand(2, foot(stiffness, 0, height=0.2), method="implicit", tolerance=1e-9)
    rate = math.sqrt(stiffness)
    pressed = 2 * (math.pi - math.atan(speed * rate / G)) / rate
    touches = speed / G + np.arange(5) * (2 * speed / G + pressed)
    assert [event.t for event in events(result, "touch")] == approx(touches, abs=1e-8)
    assert [event.t for event in events(result, "lift")] == approx(touches + pressed, abs=1e-8)
    assert result.metrics["b"]["peak_normal_load"] == approx(G + math.hypot(G, speed * rate), rel=1e-6)


@pytest.mark.parametrize("method", ["adaptive", "implicit"])
def test_a_sudden_load_rings_though_it_moves_the_body_only_nanometres(method):
    press = {"press": {"start": 9.99, "frame": "world", "force": [0, 0, -5]}}
    result = stand(10, foot(1e9, 0, commands=press), method=method)
    assert result.metrics["b"]["peak_normal_load"] == approx(G + 10, rel=0.01)
    rate = math.sqrt(1e9)
    amplitude = math.hypot(result["b_vz"][-1], rate * (result["b_z"][-1] - RADIUS + (G + 5) / 1e9))
    assert amplitude == approx(5 / rate, rel=0.2)


def test_the_load_on_a_stiff_support_is_right_between_long_steps():
    swell = {"swell": {"start": 1, "duration": 40, "edge": 20, "frame": "world", "force": [0, 0, -500]}}
    stiff = stand(60, foot(1e9, 1e4, commands=swell))
    assert stiff.steps < 300
    assert np.abs(stiff["b_az"]).max() < 0.01


def test_a_stiff_pendulum_agrees_with_scipy():
    def cord(t, state):
        x, y, z = state.position
        vx, vy, vz = state.velocity
        length = math.sqrt(x * x + y * y + z * z)
        tension = (8e5 * (length - 1) + 8e3 * (x * vx + y * vy + z * vz) / length) / length
        return (-tension * x, -tension * y, -tension * z), (0.0, 0.0, 0.0)

    def rates(t, y):
        return [*y[3:], *np.add(cord(t, SimpleNamespace(position=y[:3], velocity=y[3:]))[0], [0, 0, -G])]

    bob = {"mass": 1, "inertia": 1, "position": [1, 0, 0], "velocity": [0, 3, 0], "forces": {"cord": cord}}
    result = simulate(scene(2, {"b": bob}, tolerance=1e-9, sample=0.1, max_step=1))
    expected = solve_ivp(rates, (0, 2), [1, 0, 0, 0, 3, 0], "Radau", result["t"], rtol=1e-9, atol=1e-9)
    assert result.vector("b_", "x y z") == approx(expected.y[:3].T, abs=1e-7)
    assert result.steps < 500


def blocks(duration, **run):
    def block(mass, z):
        box, hull = {"shape": "box", "size": [0.2] * 3}, {"points": corners([0.2] * 3)}
        return {"mass": mass, "size": [0.2] * 3, "position": [0, 0, z], "hull": hull, "surfaces": {"box": box}}

    return scene(duration, {"light": block(1, 0.1), "heavy": block(1000, 0.3)}, FLOOR, sample=0.01, **run)


def test_a_light_block_carries_a_heavy_one():
    result = simulate(blocks(2))
    assert result.steps < 500
    assert result.metrics["heavy"]["final_speed"] < 1e-8
    assert result["light_az"][-1] == approx(0, abs=1e-3)
    assert residual(result) < 1e-6


@pytest.mark.parametrize("name", ["hop", "roll", "ramp", "jack", "ball"])
def test_both_methods_give_the_same_run(name):
    changes = {"run.tolerance": 1e-9} | ({"run.duration": 0.5} if name == "jack" else {})
    explicit, implicit = (simulate(case(name, changes | {"run.method": method})) for method in ("adaptive", "implicit"))
    body = next(iter(explicit.metrics))
    assert implicit.vector(f"{body}_", "x y z") == approx(explicit.vector(f"{body}_", "x y z"), abs=1e-5)
    assert residual(implicit) < 1e-6


def tossed(method):
    law = {"stiffness": "= stiffness", "damping": "= 0.3 * stiffness ** 0.5"}
    body = cube(law=law, position=[0, 0, 0.11], rates=[1, 2, 0])
    run = {"duration": 5, "sample": 0.1, "method": method}
    floor = {"floor": {"shape": "plane", "friction": 0.5}}
    return Scenario(parameters={"stiffness": 1e4}, run=run, surfaces=floor, bodies={"b": body})


@pytest.mark.parametrize("method", ["adaptive", "implicit"])
def test_a_stiff_run_gives_the_same_bits_whatever_shares_the_engine(method):
    scenario, values = tossed(method), np.array([1e9, 1e3, 3e8, 1e4, 1e8, 2e3, 1e7])
    forward, backward = (run_batch(scenario, {"stiffness": each}) for each in (values, values[::-1]))
    assert not forward.failures
    assert forward.steps.max() < 5000
    for run in (0, 1, 4):
        alone = simulate(scenario.with_drawn({"stiffness": values[run]}))
        for metric, column in forward.metrics["b"].items():
            np.testing.assert_array_equal(column, backward.metrics["b"][metric][::-1], metric)
            assert alone.metrics["b"][metric] == (None if np.isnan(column[run]) else column[run]), metric


def test_a_run_goes_back_to_explicit_steps_when_they_are_cheaper():
    kick = {"kick": {"start": 50, "duration": 1e-3, "frame": "world", "force": [0, 0, 5e3]}}
    result = stand(60, foot(1e9, 0, commands=kick))
    assert 0 < implicit_steps(result.scenario) < result.steps / 2


@pytest.mark.parametrize("name", ["hop", "roll", "ramp", "jack"])
def test_a_run_that_is_not_stiff_stays_explicit(name):
    assert implicit_steps(case(name)) == 0


def crowd(count, **run):
    feet = {f"b{i}": foot(1e9, 1e4) | {"position": [i, 0, RADIUS - G / 1e9]} for i in range(count)}
    return scene(bodies=feet, surfaces=FLOOR, sample=0.01, **run)


def test_the_limit_on_size(monkeypatch):
    monkeypatch.setattr(
        "roadster.results.islands.ties.MANY_BODIES", math.inf
    )  # or each body would have a clock of its own
    assert simulate(crowd(33, duration=60)).steps < 100
    assert implicit_steps(crowd(34, duration=0.3)) == 0
    with pytest.raises(SolverError, match="at most 600 numbers"):
        simulate(crowd(34, duration=1, method="implicit"))


def test_a_new_tolerance_keeps_the_method():
    scenario = tossed("implicit")
    assert scenario.changed({"run.tolerance": 1e-9}).run.method == "implicit"
    assert scenario.changed({"run.method": "rk4", "run.step": 0.1}).changed({"run.method": "implicit"}).run.step is None
