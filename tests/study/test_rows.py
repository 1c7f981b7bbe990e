"""A study's rows and statistics against closed forms and SciPy."""

import math
import threading

import numpy as np
import pytest
from design_scenarios import CASES, THROW, loaded
from scipy import stats

import roadster
from roadster.analysis.study import table
from roadster.analysis.study.statistics import wilson_interval


def test_draws_have_their_distributions_and_are_independent(tmp_path):
    runs = roadster.study(loaded(tmp_path, changes={"scatter.mass": {"min": 9, "max": 12}}), 20_000, seed=3)
    assert stats.kstest(runs["offset"], stats.norm(0, 0.25).cdf).pvalue > 0.001
    assert stats.kstest(runs["mass"], stats.uniform(9, 3).cdf).pvalue > 0.001
    assert abs(stats.pearsonr(runs["mass"], runs["offset"])[0]) < 0.03
    assert abs(stats.pearsonr(runs["offset"][1:], runs["offset"][:-1])[0]) < 0.03
    assert runs["sled_final_x"] == pytest.approx(runs["offset"] + 35 / runs["mass"], abs=1e-9)


def test_the_interval_holds_the_true_rate(tmp_path):
    runs = roadster.study(loaded(tmp_path), 20_000, seed=1)
    assert runs.interval[0] < math.erf(2 / math.sqrt(2)) < runs.interval[1]
    assert runs.causes == {"sled.final_x": int((abs(runs["offset"]) > 0.5).sum())}


@pytest.mark.parametrize(("passes", "runs"), [(0, 1), (0, 50), (7, 50), (50, 50), (999_999, 10**6)])
def test_the_interval_is_wilsons(passes, runs):
    assert wilson_interval(passes, runs) == pytest.approx(stats.binomtest(passes, runs).proportion_ci(method="wilson"))


def test_influence_is_the_share_of_variance_even_where_a_correlation_sees_none(tmp_path):
    changes = {
        "parameters": {"bent": 0, "idle": 0},
        "bodies.sled.position": ["= nominal(offset) + bent**2 + offset", 0, 0],
        "scatter": {"bent": {"min": -1, "max": 1}, "idle": {"sd": 1}},
    }
    scenario = loaded(tmp_path, changes={"parameters.offset": 0}).changed(changes)
    runs = roadster.study(scenario, 20_000)
    bent, offset = 4 / 45, 0.25**2  # the variances
    expected = {"bent": bent / (bent + offset), "offset": offset / (bent + offset), "idle": 0}
    assert runs.influence["sled_final_x"] == pytest.approx(expected, abs=0.02)
    assert any("scatter.idle changes nothing" in warning for warning in runs.warnings)


@pytest.mark.parametrize("name", [CASES / "hop.toml", CASES / "roll.toml"])
def test_a_row_depends_only_on_the_seed_and_its_number(name):
    many, few = roadster.study(name, 150, seed=7, workers=3), roadster.study(name, 37, seed=7, workers=1)
    for column in few.columns:
        np.testing.assert_array_equal(many[column][:37], few[column])
    assert not np.isin(roadster.study(name, 5, seed=8)[few.parameters[0]], many[few.parameters[0]]).any()


def test_scattering_another_parameter_keeps_the_draws(tmp_path):
    more = loaded(tmp_path, changes={"scatter.mass": {"sd": 1}})
    np.testing.assert_array_equal(roadster.study(more, 9)["offset"], roadster.study(loaded(tmp_path), 9)["offset"])


def test_a_replay_is_its_row_down_to_the_sensor_noise(tmp_path):
    jets = {f"jet{i}": {"at": [x, y, 0]} for i, (x, y) in enumerate([(1, 1), (1, -1), (-1, 1), (-1, -1)])}
    changes = {"bodies.sled": {"thrusters": jets, "control": {"rate": 50, "noise": {"attitude": 0.01}}}}
    runs = roadster.study(loaded(tmp_path, changes=changes), 40, seed=2)
    assert len(set(runs["sled_final_tilt"])) == 40
    for metric, value in runs.replay(33).metrics["sled"].items():
        np.testing.assert_allclose(
            runs[f"sled_{metric}"][33], np.nan if value is None else value, rtol=1e-9, atol=1e-12
        )


def test_impossible_draws_are_counted_failures(tmp_path):
    runs = roadster.study(loaded(tmp_path, changes={"scatter.mass": {"min": -5, "max": 15}}), 400)
    negative = runs["mass"] <= 0
    ((cause, count),) = [item for item in runs.causes.items() if item[0].startswith("impossible: bodies.sled.mass")]
    assert count == negative.sum() > 0
    assert all(cause in text for text in runs["cause"][negative])
    assert not runs["passed"][negative].any()
    assert np.isnan(runs["sled_final_x"][negative]).all()
    with pytest.raises(roadster.InputError, match="mass"):
        runs.replay(int(negative.argmax()))


def test_a_run_that_diverges_is_a_counted_failure(tmp_path):
    runs = roadster.study(loaded(tmp_path), grid={"force": [10, 1e308], "mass": [1e-6, 10]})
    assert runs["passed"].tolist() == [False, True, False, False]
    assert runs["cause"][2].startswith("solver stopped")


def test_a_run_that_never_lands_says_so(tmp_path):
    runs = roadster.study(loaded(tmp_path, THROW), grid={"speed": [9.9, 50]})
    assert runs["cause"].tolist() == ["", "ball.touchdown_x has no value"]


def test_a_grid_maps_the_passes(tmp_path):
    force, burn = np.linspace(5.1, 15.1, 7), np.linspace(0.5, 2, 5)
    runs = roadster.study(loaded(tmp_path), grid={"force": force, "burn": [f"{1000 * t} ms" for t in burn]})
    reach = np.outer(force / 10, burn * (4 - burn / 2))
    np.testing.assert_array_equal(runs.pass_map, (reach > 3) & (reach < 4))
    assert runs.interval is None
    assert "offset" not in runs


def test_influence_on_a_plain_grid_is_exact(tmp_path):
    runs = roadster.study(loaded(tmp_path), grid={"offset": [-2, 0, 2], "force": [10, 20]})
    offset, force = 8 / 3, 1.75**2  # the variances that each gives to final_x
    expected = {"offset": offset / (offset + force), "force": force / (offset + force)}
    assert runs.influence["sled_final_x"] == pytest.approx(expected, abs=1e-4)


def test_scatter_follows_a_grid(tmp_path):
    changes = {"parameters.load": "= 2 * mass", "scatter.load": {"sd": "= 0.1 * mass"}}
    runs = roadster.study(loaded(tmp_path, changes=changes), 2000, grid={"mass": [10, 100]})
    for mass in (10, 100):
        loads = runs["load"][runs["mass"] == mass]
        assert (len(loads), loads.mean(), loads.std()) == pytest.approx((2000, 2 * mass, 0.1 * mass), rel=0.06)
    assert runs.replay(3).metrics["sled"]["final_x"] == pytest.approx(runs["offset"][3] + 0.35)


@pytest.mark.parametrize(("force", "warned"), [("= mass", True), ("= twice / 2", True), ("= nominal(mass)", False)])
def test_a_command_that_follows_a_drawn_mass_is_warned_of(tmp_path, force, warned):
    changes = {
        "parameters": {"mass": 10, "twice": "= 2 * mass"},
        "scatter.mass": {"sd": 1},
        "bodies.sled.commands.push.thrust": [force, 0, 0],
    }
    runs = roadster.study(loaded(tmp_path, changes=changes), 10)
    assert any("nominal(mass)" in warning for warning in runs.warnings) == warned
    assert np.allclose(runs["sled_final_speed"], 1) == warned


def test_a_large_table_goes_to_disk_unchanged(tmp_path, monkeypatch):
    small = roadster.study(loaded(tmp_path), 1500)
    monkeypatch.setattr(table, "IN_MEMORY", 0)
    assert roadster.study(loaded(tmp_path), 1500).to_frame().equals(small.to_frame())


def test_one_worker_is_the_callers_thread(tmp_path):
    before, seen = threading.active_count(), []
    roadster.study(
        loaded(tmp_path), 2000, workers=1, progress=lambda done: seen.append((done, threading.active_count()))
    )
    assert seen == sorted(seen)
    assert seen[-1][0] == 1
    assert all(threads <= before for _, threads in seen)


def test_an_interruption_leaves_no_threads():
    def interrupt(done):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        roadster.study(CASES / "hop.toml", 10**6, workers=2, progress=interrupt)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("roadster")]
