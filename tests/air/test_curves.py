"""Thrust curves and histories deliver the impulse under their rows."""

import pytest

import roadster
from roadster import Scenario

STEPPED = "Time [ms],Thrust [kN]\n0,0\n100,2\n300,2\n300,0.5\n900,0.5\n"  # 100 + 400 + 300 N*s


def burn(path, duration=2, **timing):
    command = {"thrust": [1, 0, 0], "curve": str(path)} | timing
    probe = {"mass": 1, "inertia": 1, "thrusters": {"motor": {"at": [0, 0, 0]}}, "commands": {"burn": command}}
    return roadster.simulate(Scenario(run={"duration": duration}, world={"gravity": 0}, bodies={"probe": probe}))


@pytest.fixture
def stepped(tmp_path):
    path = tmp_path / "curve.csv"
    path.write_text(STEPPED)
    return path


def test_a_repeated_time_is_a_step_and_the_curve_counts_from_its_start(stepped):
    result = burn(stepped, start=0.5)
    thrust = result.at([0.49, 0.55, 0.7999, 0.8001, 1.3999, 1.4001])["probe_motor_thrust"]
    assert thrust == pytest.approx([0, 1000, 2000, 500, 500, 0])
    assert result["probe_vx"][-1] == pytest.approx(800, rel=1e-12)
    assert not result.warnings


@pytest.mark.parametrize(("cut", "cause"), [({"end": 0.5}, "its window"), ({"duration": 0.5}, "the end of the run")])
def test_a_burn_cut_short_is_reported(stepped, cut, cause):
    result = burn(stepped, **cut)
    (warning,) = result.warnings
    assert result["probe_vx"][-1] == pytest.approx(600)
    assert cause in warning
    assert "25 %" in warning


def test_a_rasp_curve_rises_from_zero(tmp_path):
    path = tmp_path / "motor.eng"
    path.write_text("; a made-up motor\nX1 18 70 P 0.01 0.02 Test\n 0.2 10\n 1.0 10\n 1.2 0\n;\n")
    assert burn(path).metrics["probe"]["thrust_impulse"] == pytest.approx(10)
