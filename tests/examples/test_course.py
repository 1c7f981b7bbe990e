"""The course's problems meet the errors that its page states, and keep their laws at other parameters."""

import math
import runpy

import numpy as np
import pytest
from docs_pages import ROOT
from example_runs import events, example
from scipy.special import ellipk

import roadster

course = runpy.run_path(str(ROOT / "validation" / "course.py"))
STATED = course["stated_errors"]()
WITH_OWN_LAW = [name for name in STATED if name not in course["LAWS"]]


def test_the_page_has_every_problem():
    assert list(STATED) == list(course["PLOTS"])


@pytest.mark.parametrize("name", STATED)
def test_the_stated_error_is_true(name):
    result = example(name)
    assert course["error"](name, result) < STATED[name]
    assert not result.warnings


@pytest.mark.parametrize("name", WITH_OWN_LAW)
def test_the_law_holds_when_the_sliders_move(name):
    scenario, random = roadster.load(name), np.random.default_rng(0)
    sliders = {key: slider for key, slider in scenario.parameters.items() if slider.min is not None}
    for _ in range(2):
        moved = {key: random.uniform(slider.min, slider.max) for key, slider in sliders.items()}
        assert roadster.simulate(scenario.with_parameters(moved)).passed, moved


@pytest.mark.parametrize("name", ["pendulum", "atwood", "slope", "ladder", "top", "rocket-equation"])
def test_a_world_that_breaks_the_law_fails(name):
    assert not roadster.simulate(roadster.load(name, {"world.gravity": 9.8})).passed


def test_an_orbit_that_starts_too_fast_fails_both_laws():
    velocity = [0, 0, "= 1.0001 * sqrt(mu * (1 + e) / perigee)"]
    metrics = roadster.simulate(roadster.load("orbit", {"bodies.probe.velocity": velocity})).metrics["probe"]
    assert min(metrics["error"], metrics["period_error"]) > 1e-4


def test_the_repeated_means_are_the_elliptic_integrals_of_the_page():
    period = 4 * math.sqrt(1 / 9.81) * ellipk(math.sin(math.radians(75)) ** 2)
    assert example("pendulum-large").metrics["bob"]["period"] == pytest.approx(period, rel=1e-9)
    a, b, c, spin, wobble = 2, 5, 6.5, 10, 0.1
    d = b * (b - a) * spin**2 + c * (c - a) * wobble**2
    flip = ellipk(b * (b - a) * spin**2 / d) * math.sqrt(a * b * c / ((c - b) * d))
    assert events(example("wing-nut"), "flip")[0].t == pytest.approx(flip, rel=1e-7)


def test_the_handle_is_still_only_for_a_blow_at_the_centre_of_percussion():
    assert example("percussion").metrics["bat"]["handle_speed"] == pytest.approx(0, abs=1e-9)
    assert roadster.simulate(roadster.load("percussion", {"place": 0.9})).metrics["bat"]["handle_speed"] < -0.5
