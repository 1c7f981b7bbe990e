"""Formulas, measures and controllers in design, study, derive, verify, compare and fit; and the bundled examples."""

import numpy as np
import pytest
from scenes import case

import roadster
from roadster import InputError, Scenario, simulate
from roadster.analysis.advice import advice
from roadster.analysis.study.summary import headline_metrics
from roadster.examples import quadcopter
from roadster.results.verdict import shown

G = 9.81


def throw(**changes):
    ball = {
        "mass": 1,
        "size": [0.1, 0.1, 0.1],
        "velocity": ["= 10 * cos(angle)", 0, "= 10 * sin(angle)"],
        "thrusters": {"jet": {"at": [0, 0, 0]}},
        "commands": {"drag": {"frame": "world", "thrust": ["= -drag * ball_vx", 0, 0]}},
        "events": {"down": {"when": "= ball_z < 0", "stop": True}},
        "measures": {"reach": {"final": "= ball_x"}},
    }
    parameters = {"angle": "20 deg", "drag": "0 kg/s"}
    return Scenario(run={"duration": 9}, parameters=parameters, bodies={"ball": ball}).changed(changes)


def test_a_measure_is_designed_for():
    found = roadster.design(throw(design={"vary": {"angle": {"min": 0.1, "max": 1.4}}, "maximize": "ball.reach"}))
    assert found.result.metrics["ball"]["reach"] == pytest.approx(100 / G, rel=1e-5)


def test_a_measure_is_studied_stored_and_shown(tmp_path):
    roadster.study(throw(scatter={"angle": {"sd": 0.05}}), 10, out=tmp_path)
    runs = roadster.open_study(tmp_path)
    assert runs["ball_reach"] == pytest.approx(100 / G * np.sin(2 * runs["angle"]))
    assert shown(headline_metrics(runs, 1)[0][1], 2.5) == "2.5 m"


def test_a_run_that_an_event_stops_is_verified_compared_and_fitted(tmp_path):
    slowed = throw().with_parameters({"drag": 0.3})
    checked = roadster.verify(slowed)
    assert checked.passed
    assert [finding.unit for finding in checked.findings if finding.quantity == "reach"] == ["m"]
    assert advice(slowed, checked.result) == []
    assert "ball.reach" in roadster.compare(throw(), slowed).text()
    t, (vx, vz) = np.linspace(0, 0.69, 30), 10 * np.array([np.cos(np.radians(20)), np.sin(np.radians(20))])
    rows = np.column_stack([t, vx * (1 - np.exp(-0.3 * t)) / 0.3, 0 * t, vz * t - G * t * t / 2])
    np.savetxt(tmp_path / "path.csv", rows, delimiter=",", header="t,x,y,z", comments="")
    assert roadster.compare(slowed, tmp_path / "path.csv").agrees
    assert not roadster.compare(throw().with_parameters({"drag": 0.6}), tmp_path / "path.csv").agrees
    assert roadster.fit(throw(), [tmp_path / "path.csv"], {"drag": (0, 1)}).parameters["drag"] == pytest.approx(
        0.3, abs=1e-3
    )


def test_derive_writes_a_formula_in_its_own_coordinates():
    effort = "= min(6, 40 * pivot_position + 3 * pole_vx ^ 2) * (t < 1 or not cart_x > 0) + 2 * abs(rail_velocity - 1)"
    scenario = case("cart-pole").changed(
        {"joints.rail.commands.balance.effort": effort, "joints.pivot.velocity": 2, "joints.pivot.position": 0.05}
    )
    equations = roadster.derive(scenario)
    rate = next(value for symbol, value in equations.rates.items() if symbol.name == "sdot_rail")
    assert float(equations.with_numbers(rate, equations.start)) == pytest.approx(simulate(scenario)["cart_ax"][0])
    assert "the command rail.balance" in equations.text()
    with pytest.raises(InputError, match="no expression for pole_hy"):
        roadster.derive(scenario.changed({"joints.rail.commands.balance.effort": "= 2 * pole_hy"}))


def test_a_command_reads_the_mass_of_a_body_that_burns_its_propellant():
    """A thrust of exactly the weight keeps it still, while the mass decays as exp(-g t / c)."""
    body = {
        "mass": 1,
        "size": [1, 1, 1],
        "tanks": {"fuel": {"mass": 3, "at": [0, 0, 0]}},
        "thrusters": {"jet": {"at": [0, 0, 0], "tank": "fuel", "exhaust_speed": 50}},
        "commands": {"hover": {"thrust": [0, 0, "= -9.81 * lander_mass"]}},
    }
    result = simulate(Scenario(run={"duration": 3}, bodies={"lander": body}))
    assert result["lander_mass"] == pytest.approx(4 * np.exp(-G * result["t"] / 50), abs=1e-5)
    assert abs(result["lander_z"]).max() < 1e-9


def test_the_satellite_turns_with_no_angular_momentum():
    result = simulate("satellite")
    assert result["craft_yaw"][-1] == pytest.approx(np.pi / 2, abs=1e-4)
    assert result["axle_position"] == pytest.approx(result["craft_yaw"] * (3 + 0.04) / 0.04, abs=1e-3)
    assert abs(result["axle_effort"]).max() == 0.1


def test_the_quadcopter_flies_its_square_in_a_wind_with_an_unknown_weight():
    result = simulate(quadcopter.mission().with_drawn({"mass": 1.3, "wind": 3}))
    assert result.passed
    assert sum(result.at([6.0])[rotor][0] for rotor in quadcopter.ROTORS) == pytest.approx(1.3 * G, rel=0.02)


@pytest.mark.parametrize("name", ["ramp", "flight-aero", "slider-crank", "skid-pad", "lander", "rocket"])
def test_every_column_of_a_body_or_joint_can_be_measured(name):
    scenario = roadster.load(name, {"run.duration": 0.3})
    owners, body = tuple(f"{owner}_" for owner in (*scenario.bodies, *scenario.joints)), next(iter(scenario.bodies))
    plain = simulate(scenario)
    names = [column for column in plain.columns if column.startswith(owners) and np.isfinite(plain[column][-1])]
    result = simulate(scenario.changed({f"bodies.{body}.measures.{column}.final": f"= {column}" for column in names}))
    expected = {column: result[column][-1] for column in names}
    assert {column: result.metrics[body][column] for column in names} == pytest.approx(expected, rel=1e-6, abs=1e-6)
