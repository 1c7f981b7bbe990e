"""Columns come from a run's kept steps, and must be those that sampling the run itself would give."""

import math
import pickle

import numpy as np
import pytest
from engine.test_properties import random_scenario
from pytest import approx
from scenes import case

import roadster
from roadster.packing import machine, reels
from roadster.results.plan import Plan
from roadster.results.run import Recording
from roadster.scenario.examples import example_files


def assert_plays_as_it_ran(scenario):
    plan = Plan(scenario)
    times, words = np.linspace(0, scenario.run.duration, 301), plan.layout.everything
    live = plan.machine()
    expected = live.sample(times, words)
    live.finish()
    recording = Recording(plan)
    assert recording._reels.whole
    np.testing.assert_array_equal(list(recording.sample(times, words).values()), expected)
    np.testing.assert_array_equal(list(recording.sample(times[7::50].copy(), words).values()), expected[:, 7::50])


@pytest.mark.parametrize("name", example_files())
def test_examples(name):
    assert_plays_as_it_ran(roadster.load(name))


@pytest.mark.parametrize("seed", range(15))
def test_random_scenarios(seed):
    assert_plays_as_it_ran(random_scenario(seed))


@pytest.mark.parametrize("run", [{"method": "implicit"}, {"method": "rk4", "step": 0.002}, {"tolerance": 1e-11}])
def test_other_methods(run):
    assert_plays_as_it_ran(case("hop", {f"run.{key}": value for key, value in run.items()}))


@pytest.fixture
def no_more_steps(monkeypatch):
    return lambda: monkeypatch.setattr(machine.Machine, "finish", lambda *_: pytest.fail("the run was repeated"))


def test_no_column_repeats_the_run_or_depends_on_what_was_read_before(no_more_steps):
    result = roadster.simulate(case("hop", {"run.sample": 0.05}))
    no_more_steps()
    forces_first = result.at(result["t"])
    forces_first["car_ax"]
    for name in result:
        np.testing.assert_array_equal(result.at(result["t"])[name], forces_first[name], name)
        np.testing.assert_array_equal(result[name], forces_first[name], name)


def pushed(force):
    body = {"mass": 1, "inertia": 1, "forces": {"push": force}}
    return roadster.Scenario(run={"duration": 1, "sample": 0.1}, world={"gravity": 0}, bodies={"b": body})


class Spring:
    stiffness, calls = 25.0, 0

    def __call__(self, t, state):
        self.calls += 1
        return (self.stiffness * (1 - state.position[0]), 0, 0), (0, 0, math.sin(t))


@pytest.mark.filterwarnings("ignore:.*could not be compiled")
def test_a_python_force_is_not_called_after_the_run():
    result = roadster.simulate(pushed(spring := Spring()))
    spring.stiffness, spring.calls = 1e3, 0
    t = np.linspace(0, 1, 778)
    between, again = result.at(t), result.at(result["t"])
    assert between["b_applied_x"] == approx(25 * np.cos(5 * t), abs=1e-6)
    assert between["b_applied_x"] == approx(25 * (1 - between["b_x"]), abs=1e-12)
    assert abs(between["b_r_dot"]) == approx(np.sin(t), abs=1e-12)
    for name in result:
        np.testing.assert_array_equal(again[name], result[name], name)
    assert spring.calls == 0


@pytest.mark.parametrize("limits", [{"IN_MEMORY": 50_000}, {"IN_MEMORY": 50_000, "IN_ALL": 200_000}])
def test_a_long_run_goes_to_a_file_and_a_longer_one_is_repeated(monkeypatch, limits):
    scenario, times = roadster.load("jack-rocked", {"run.duration": 30}), [0.3, 17.77, 30]
    expected = dict(roadster.simulate(scenario).at(times))
    for name, limit in limits.items():
        monkeypatch.setattr(reels, name, limit)
    result = roadster.simulate(scenario)
    kept = result._source._recording._reels
    assert kept.whole == ("IN_ALL" not in limits)
    assert sum(reel.nbytes for reel in kept._reels if isinstance(reel, np.ndarray)) <= 50_000
    np.testing.assert_equal(dict(result.at(times)), expected)


@pytest.mark.filterwarnings("ignore:.*could not be compiled")
def test_steps_that_were_not_kept_are_not_repeated_with_a_python_force(monkeypatch):
    monkeypatch.setattr(reels, "IN_ALL", 0)
    result = roadster.simulate(pushed(Spring()))
    assert result["b_ax"] == approx(25 * np.cos(5 * result["t"]), abs=1e-6)
    with pytest.raises(roadster.InputError, match="too long for its steps to be kept"):
        result.at([0.55])


def test_a_pickled_or_stored_result_runs_once_for_other_times(tmp_path, no_more_steps):
    result = roadster.simulate(case("hop", {"run.sample": 0.5}))
    result.save(tmp_path)
    copies = pickle.loads(pickle.dumps(result)), roadster.open_run(tmp_path)
    for copy in copies:
        np.testing.assert_equal(dict(copy.at([1.23])), dict(result.at([1.23])))
    no_more_steps()
    assert [copy.at([2.34])["car_z"] for copy in copies] == [result.at([2.34])["car_z"]] * 2
