"""Designs against optima in closed form."""

import json
import math
import tomllib
from dataclasses import replace

import numpy as np
import pytest
from design_scenarios import CASES, SLED, THROW, command, loaded, saved

import roadster
from roadster.analysis.design.summary import design_lines

G = 9.81


def test_the_least_impulse_is_the_hardest_shortest_push(tmp_path):
    fractions = []
    found = roadster.design(loaded(tmp_path), progress=fractions.append)
    reached = found.result.metrics["sled"]["final_x"]
    assert found.feasible
    assert 3.001 < reached < 3.01  # a small margin
    assert found.parameters["force"] == pytest.approx(20, rel=1e-3)
    assert found.parameters["burn"] == pytest.approx(4 - math.sqrt(16 - reached), rel=2e-3)
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1


def test_one_seed_gives_one_design(tmp_path):
    assert roadster.design(loaded(tmp_path), 5).parameters == roadster.design(loaded(tmp_path), 5).parameters


def test_maximize(tmp_path):
    found = roadster.design(loaded(tmp_path, changes={"design.maximize": "sled.final_speed"}))
    assert found.result.metrics["sled"]["final_speed"] == pytest.approx(2, rel=2e-3)  # 4 m in 4 s, pushed throughout


def test_with_no_objective_it_keeps_clear_of_the_bounds(tmp_path):
    found = roadster.design(loaded(tmp_path, changes={"design.minimize": False}))
    assert found.result.metrics["sled"]["final_x"] == pytest.approx(3.5, abs=0.05)


def test_the_softest_throw_is_the_fastest_flattest(tmp_path):
    found = roadster.design(loaded(tmp_path, THROW))
    assert found.parameters["speed"] == pytest.approx(15, rel=1e-3)
    assert found.parameters["angle"] == pytest.approx(math.asin(9.9 * G / 15**2) / 2, rel=2e-3)


def test_runs_that_never_land_lead_to_one_that_does(tmp_path):
    changes = {"design.vary": {"speed": {"max": 3000}, "angle": {"min": "40 deg"}}, "parameters.speed": "2000 m/s"}
    found = roadster.design(loaded(tmp_path, THROW, changes))
    assert found.feasible
    assert found.parameters["speed"] ** 2 * math.sin(2 * found.parameters["angle"]) / G == pytest.approx(10, abs=0.1)


def test_an_obstacle_is_cleared_though_no_requirement_names_it(tmp_path):
    wall = {"shape": "box", "center": [5, 0, 1], "size": [0.1, 5, 2], "obstacle": True}
    found = roadster.design(loaded(tmp_path, THROW, {"surfaces.wall": wall}))
    assert found.feasible
    assert found.result.metrics["ball"]["touchdown_speed"] == pytest.approx(math.sqrt(2 * G * 2.01), rel=0.01)


def test_impossible_candidates_are_passed_over(tmp_path):
    assert roadster.design(loaded(tmp_path, changes={"design.vary.mass": {"min": -30, "max": 12}})).feasible


def test_a_design_with_no_room_for_the_margin_is_still_found(tmp_path):
    tight = {"bodies.sled.requirements": {"final_x": {"min": 15.99, "max": 100}}}  # 16 m at the very most
    assert roadster.design(loaded(tmp_path, changes=tight)).feasible


def test_a_fixed_step_method_is_designed_as_it_stands(tmp_path):
    found = roadster.design(loaded(tmp_path, changes={"run": {"method": "rk4", "step": 0.1}}))
    assert found.feasible
    assert found.scenario.run.method == "rk4"


def test_a_robust_design_centres_the_scatter(tmp_path):
    found = roadster.design(loaded(tmp_path, changes={"design.robust": True}))
    assert found.result.metrics["sled"]["final_x"] == pytest.approx(3.5, abs=0.1)
    assert found.pass_rate == pytest.approx(math.erf(2 / math.sqrt(2)), abs=0.03)


def test_a_robust_design_gives_up_nominal_margin_for_lopsided_scatter(tmp_path):
    scenario = loaded(tmp_path, changes={"scatter.offset": {"min": 0, "max": 0.8}})
    found = roadster.design(scenario, robust=True)
    assert 3 < found.result.metrics["sled"]["final_x"] < 3.2
    assert found.pass_rate == 1


def test_the_roll_is_solved_from_a_guess_that_crashes():
    scenario = roadster.load(CASES / "roll.toml", {"t0": 1.15, "gap": 2.3, "couple": 1500})
    assert roadster.simulate(scenario).crash
    found = roadster.design(scenario, seed=1)
    assert found.feasible
    assert roadster.simulate(found.scenario.changed({"run.tolerance": 1e-13})).passed
    worked = roadster.simulate(CASES / "roll.toml")
    assert found.result.metrics["car"]["thrust_impulse"] < worked.metrics["car"]["thrust_impulse"]


def test_the_command_writes_a_scenario_that_stands_alone(tmp_path):
    source = saved(tmp_path, THROW)
    outcome = command("design", source, "--seed", 2, "--set", "speed=3", "--out", tmp_path / "out")
    assert outcome.exit_code == 0, outcome.output
    source.unlink()
    designed = roadster.load(tmp_path / "out" / "designed.toml")
    written = {name: parameter.value for name, parameter in designed.parameters.items()}
    assert written == pytest.approx(json.loads((tmp_path / "out" / "design.json").read_text())["parameters"], rel=1e-15)
    assert np.isclose(written["speed"] ** 2 * math.sin(2 * written["angle"]) / G, 9.9, atol=0.01)
    assert roadster.simulate(tmp_path / "out" / "designed.toml").passed
    assert (tmp_path / "out" / "design.png").stat().st_size > 10_000


def test_a_design_keeps_its_units_and_has_its_own_name(tmp_path):
    guess = roadster.load(saved(tmp_path, THROW)).with_parameters({"speed": "20 km/h", "angle": "30 deg"})
    found = roadster.design(guess, seed=2)
    written = tomllib.loads(found.scenario.to_toml())
    assert [value.split()[1] for value in written["parameters"].values()] == ["km/h", "deg"]
    assert written["name"] == f"{guess.name}-designed"
    assert "NOT ROBUST" not in design_lines(replace(found, pass_rate=0.95), None)[0]
    fragile = design_lines(replace(found, pass_rate=0.01), None)
    assert ("NOT ROBUST" in fragile[0], "feedback" in fragile[-1]) == (True, True)


def test_a_miss_names_the_requirement_and_the_bounds(tmp_path):
    far = SLED.replace("min = 3, max = 4", "min = 30")
    outcome = command(
        "design", saved(tmp_path, far), "--set", "design.vary.burn.max=2", "--out", tmp_path, "--data-only"
    )
    assert outcome.exit_code == 1
    assert "In the way: sled.final_x" in outcome.output
    assert "design.vary.force.max = 20 N" in outcome.output
    record = json.loads((tmp_path / "design.json").read_text())
    assert record["blocking"] == {"force": "max", "burn": "max"}
    assert record["metrics"]["sled"]["final_x"] == pytest.approx(12, rel=1e-3)
    assert (tmp_path / "designed.toml").read_text().startswith("# Not a feasible design")


def test_a_hopeless_roll_is_given_up_in_about_the_runs_that_solve_a_possible_one():
    found = roadster.design(roadster.load(CASES / "roll.toml", {"lift": "4 kN"}))  # less than a wheel's load
    assert not found.feasible
    assert "car.clearance" in found.unmet
    assert found.runs < 4000


def test_a_scenario_needs_a_design_table():
    with pytest.raises(roadster.InputError, match=r"no \[design\] table"):
        roadster.design(CASES / "hop.toml")


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--set", "design.vary.force.max=0"], "design.vary.force.max"),
        (["--set", "design.vary.forse={min=0,max=1}"], "force"),
        (["--set", "design.minimize=sled.impulse"], "metric"),
        (["--set", "design.minimize=sled.clearance"], "obstacle"),
        (["--set", "design.minimize=sled.landing_error"], "target"),
        (["--set", "design.vary.mass={min=-2,max=-1}"], "design.vary"),
        (["--set", "scatter.offset=false", "--robust"], "[scatter]"),
        (["--seed", "-1"], "seed"),
        (["--effort", "0"], "effort"),
    ],
)
def test_bad_input(tmp_path, words, said):
    outcome = command("design", saved(tmp_path, SLED), "--out", tmp_path / "out", *words)
    assert outcome.exit_code == 2
    assert said in outcome.output
    assert not (tmp_path / "out").exists()
