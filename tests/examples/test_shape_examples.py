"""The coin, the bicycle, the dominoes and the wedge, against what theory says of them."""

import numpy as np
import pytest
from example_runs import changed, events, example

import roadster
from roadster.analysis.verify.drop import check_drop
from roadster.analysis.verify.momentum import check_momentum


def test_without_resistance_the_coin_keeps_its_lean_and_its_circle():
    result = roadster.simulate(roadster.load("coin", {"resistance": 0, "run.duration": 1, "run.tolerance": 1e-9}))
    turning = result.scenario.parameters["turning"].value
    assert np.ptp(result["coin_z"]) < 1e-8
    assert np.ptp(result["coin_y"]) == pytest.approx(2 * 0.5 / turning, rel=1e-4)


def test_the_bicycle_weaves_as_the_benchmark_says():
    """At 5 m/s its weave has the eigenvalues -0.775342 +- 4.464868i, and it capsizes at -0.322866 (its Table 2)."""
    result = changed("bicycle", speed=5, lean_rate=1e-4)
    t, steer = result["t"][400:1200], result["steer_position"][400:1200]
    modes = np.column_stack(
        [np.exp(-0.322866 * t), *(np.exp(-0.775342 * t) * f(4.464868 * t) for f in (np.sin, np.cos))]
    )
    assert np.abs(modes @ np.linalg.lstsq(modes, steer)[0] - steer).max() < 1e-4 * np.abs(steer).max()
    assert not changed("bicycle", speed=4).passed


def test_the_dominoes_fall_in_turn_unless_they_are_out_of_reach():
    result = example("dominoes")
    falls = [np.argmax(result[f"domino_{n}_pitch"] < -0.01) for n in range(1, 9)]
    assert (np.diff(falls) > 0).all()
    assert changed("dominoes", spacing=0.06).metrics["domino_2"]["max_tilt"] < 1e-9


def test_the_car_leaves_the_wedge_at_about_its_slope():
    result = example("wedge")
    leaving = result.at([events(result, "takeoff")[0].t])
    assert np.degrees(np.arctan2(leaving["car_vz"], leaving["car_vx"])) == pytest.approx(8, abs=3)
    assert not result.warnings
    assert not changed("wedge", speed=12).passed


@pytest.mark.parametrize("shape", [{"size": [0.1, 0.08, 0.06]}, {"radius": 0.04, "axis": [0, 1, 0], "width": 0.1}])
@pytest.mark.parametrize("law", [{"restitution": 0.3}, {"stiffness": 2e4, "damping": 40}], ids=["rigid", "sprung"])
def test_a_tossed_shape_passes_the_drop_and_the_balance_of_momentum(shape, law):

    skin = {"at": [0.01, 0, 0], "spinning_resistance": 1e-3} | shape | law
    start = {"position": [0, 0, 0.15], "attitude": [0.5, 0.3, 0], "rates": [5, 2, 3], "contacts": {"skin": skin}}
    scenario = roadster.Scenario(
        run={"duration": 0.6},
        surfaces={"floor": {"shape": "plane", "friction": 0.5}},
        bodies={"a": {"mass": 1, "size": [0.1, 0.08, 0.06]} | start},
    )
    result = roadster.simulate(scenario)
    findings = check_drop(scenario, "a", roadster.simulate).findings + check_momentum(scenario, result, "a").findings
    assert {finding.status for finding in findings} == {"passed"}
    heavier = check_momentum(scenario.changed({"bodies.a.mass": 1.01}), result, "a")
    assert heavier.findings[0].status == "failed"
