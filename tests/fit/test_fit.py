"""Fits to recordings made from closed forms, whose parameters are therefore known."""

import json
import math
from statistics import NormalDist

import numpy as np
import pytest
from typer.testing import CliRunner

import roadster
from roadster import InputError
from roadster.analysis.fit import read_recordings
from roadster.cli import app

PUCK = """
run.duration = 1
surfaces.floor = { shape = "plane", friction = "= friction" }

[parameters]
friction = { value = 0.8, min = 0.05, max = 1 }
restitution = { value = 0.2, min = 0, max = 0.95 }
drag = "0 N*s/m"
launch = "1 m/s"

[bodies.puck]
mass = 2
inertia = 0.02
velocity = ["= launch", 0, 0]
aero.linear_drag = "= drag"
contacts.centre = { at = [0, 0, 0], restitution = "= restitution" }
"""


def write(path, header, *columns):
    np.savetxt(path, np.column_stack(np.broadcast_arrays(*columns)), delimiter=",", header=header, comments="")
    return path


def slide(path, speed, friction=0.3):
    t = np.linspace(0, 2, 41)
    moving = np.minimum(t, speed / (friction * 9.81))
    x, vx = speed * moving - friction * 9.81 * moving**2 / 2, speed - friction * 9.81 * moving
    return write(path, "t,x,z,theta [deg],vx,vz,omega", t + 100, x + 5, 0, 10, vx, 0, 0)


def bounce(path, height, restitution=0.7, noise=0.0):
    fall = math.sqrt(2 * height / 9.81)
    t = np.linspace(0, 2.3 * fall, 60)
    after = t - fall
    z = np.where(after < 0, height - 9.81 * t**2 / 2, restitution * 9.81 * fall * after - 9.81 * after**2 / 2)
    z[1:] += np.random.default_rng(1).normal(0, noise, len(t) - 1)
    # It spins steadily about its own z axis, which is the world's -z.
    return write(path, "t,x,y,z,vx,vy,vz,qw,qx,qy,qz,p,q,r", t, 0, 0, z, 0, 0, 0, 0, np.cos(t), -np.sin(t), 0, 0, 0, 2)


@pytest.fixture
def puck(tmp_path):
    (tmp_path / "puck.toml").write_text(PUCK)
    return tmp_path / "puck.toml"


def test_friction_and_restitution_come_from_runs_that_start_differently(puck, tmp_path):
    recordings = [slide(tmp_path / "a.csv", 3), bounce(tmp_path / "b.csv", 1.5)]
    found = roadster.fit(puck, recordings, ["friction", "restitution"])
    assert found.parameters == pytest.approx({"friction": 0.3, "restitution": 0.7}, abs=1e-3)
    assert found.scenario.surfaces["floor"].friction == found.parameters["friction"]
    assert found.before.position > 0.1
    assert not found.warnings
    unseen = found.score([slide(tmp_path / "c.csv", -4), bounce(tmp_path / "d.csv", 0.4)])
    assert unseen.position < 2e-3
    assert unseen.angle < 1e-5


def test_noise_is_averaged_and_a_seed_gives_one_answer(puck, tmp_path):
    recording = bounce(tmp_path / "a.csv", 1, noise=0.005)
    first, second = (roadster.fit(puck, recording, "restitution", seed=3) for _ in range(2))
    assert first.parameters == second.parameters == pytest.approx({"restitution": 0.7}, abs=5e-3)
    assert first.after.position == pytest.approx(0.005 * math.sqrt(2 / math.pi), rel=0.25)


def test_a_start_that_was_not_recorded_can_be_fitted(puck, tmp_path):
    t, rate = np.linspace(0, 2, 21), 0.5 / 2
    reach = -np.expm1(-rate * t) / rate
    recording = write(tmp_path / "a.csv", "t,x,z", t, 7 * reach, 50 - 9.81 / rate * (t - reach))
    # Half of the range of drag is impossible, and the search has to keep out of it.
    found = roadster.fit(puck, recording, {"drag": (-2, 2), "launch": ("0 km/h", "72 km/h")})
    assert found.parameters == pytest.approx({"drag": 0.5, "launch": 7}, rel=3e-3)
    assert found.after.angle is None
    assert "a.csv has no velocity" in found.warnings[0]


def test_values_that_the_recordings_do_not_settle_are_pointed_out(puck, tmp_path):
    found = roadster.fit(puck, slide(tmp_path / "a.csv", 3), {"friction": (0.5, 1), "restitution": None})
    at_bound, idle = found.warnings
    assert "friction is at the min" in at_bound
    assert "restitution makes no difference" in idle


@pytest.mark.parametrize(
    ("vary", "options", "message"),
    [
        (["fricton"], {}, "friction"),
        ([], {}, "from 1 to 20"),
        (["drag"], {}, "no range"),
        ({"friction": (1, 0)}, {}, "not above min"),
        ({"launch": ("1 kg", "2 kg")}, {}, "dimension"),
        ({"friction": (-2, -1)}, {}, "no values tried"),
        ({"friction": 0.5}, {}, "a pair"),
        (["friction"], {"body": "car"}, "no body"),
        (["friction"], {"seed": -1}, "seed"),
    ],
)
def test_a_bad_request_is_explained(puck, tmp_path, vary, options, message):
    with pytest.raises(InputError, match=message):
        roadster.fit(puck, slide(tmp_path / "a.csv", 3), vary, **options)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("t,x,z\n0,0,-0.1\n1,0,0\n", r"a.csv: the run from line 2 fails.*starts 0.1 m inside floor"),
        ("t,x,z\n1,0,1\n1,0,0\n", "same time"),
        ("t,x,y,z,qw,qx,qy,qz\n0,0,0,1,1,0,0,0\n1,0,0,1,0,0,0,0\n", "line 3: the quaternion has length 0"),
    ],
)
def test_a_bad_recording_is_explained(puck, tmp_path, text, message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        roadster.fit(puck, tmp_path / "a.csv", "friction")


def test_a_planar_body_among_several_is_fitted_to_a_saved_run(tmp_path):
    truth = roadster.load("jack", {"restitution": 0.6, "start_angle": "150 deg", "run.duration": 1.5})
    roadster.simulate(truth).save(tmp_path)
    with pytest.raises(InputError, match="several bodies"):
        roadster.fit("jack", tmp_path, "restitution")
    found = roadster.fit("jack", tmp_path, "restitution", body="jack")
    assert found.parameters["restitution"] == pytest.approx(0.6, abs=1e-3)


def test_the_command_writes_a_scenario_and_scores_held_out_recordings(puck, tmp_path):
    (tmp_path / "seen").mkdir()
    seen, unseen = slide(tmp_path / "seen" / "a.csv", 3), slide(tmp_path / "b.csv", 3, friction=0.6)
    command = ["fit", str(puck), str(seen.parent), "--out", str(tmp_path / "out")]
    done = CliRunner().invoke(app, [*command, "--vary", "friction=0.1:0.9", "--test", str(unseen)])
    assert done.exit_code == 0, done.output
    assert roadster.load(tmp_path / "out" / "fitted.toml").surfaces["floor"].friction == pytest.approx(0.3, abs=1e-3)
    errors = json.loads((tmp_path / "out" / "fit.json").read_text())["errors"]
    assert errors["after"]["position"] < 0.01 < 0.3 < errors["test"]["position"]
    assert len((tmp_path / "out" / "errors.csv").read_text().splitlines()) == 4
    for slip in (["--vary", "friction=0.1"], ["--vary", "friction", "--test", str(seen)]):
        assert CliRunner().invoke(app, [*command, *slip]).exit_code == 2


def test_intervals_are_as_wide_as_the_recordings_differ(puck, tmp_path):
    """Each slide has its own friction, so the fit is near their median, whose standard error is 1.25 sd / sqrt(n)."""
    frictions = 0.3 + 0.02 * np.array([NormalDist().inv_cdf((i + 0.5) / 16) for i in range(16)])
    found = roadster.fit(puck, [slide(tmp_path / f"{i}.csv", 3, mu) for i, mu in enumerate(frictions)], "friction")
    low, high = found.intervals["friction"]
    assert low < 0.3 < high
    assert (high - low) / 2 == pytest.approx(2.13 * 1.25 * 0.02 / 4, rel=0.35)


def test_the_interval_of_one_noisy_recording_holds_the_truth_and_follows_the_noise(puck, tmp_path):
    widths = []
    for noise in (0.002, 0.02):
        low, high = roadster.fit(puck, bounce(tmp_path / "a.csv", 1, noise=noise), "restitution").intervals[
            "restitution"
        ]
        assert low < 0.7 < high
        widths.append(high - low)
    assert 4 < widths[1] / widths[0] < 25


def test_parameters_that_act_only_together_are_pointed_out(puck, tmp_path):
    scenario = roadster.load(puck).changed({"parameters.mass": "2 kg", "bodies.puck.mass": "= mass"})
    t, rate = np.linspace(0, 2, 21), 0.25
    reach = -np.expm1(-rate * t) / rate
    recording = write(tmp_path / "a.csv", "t,x,z", t, 7 * reach, 50 - 9.81 / rate * (t - reach))
    found = roadster.fit(scenario, recording, {"drag": (0.1, 2), "mass": (1, 5), "launch": (0, 20)})
    assert "drag and mass act only together" in found.warnings[-1]
    assert (found.intervals["drag"], found.intervals["mass"]) == ((0.1, 2), (1, 5))
    assert found.intervals["launch"] == pytest.approx((7, 7), abs=0.1)


@pytest.mark.parametrize("method", [{}, {"method": "rk4", "step": 0.01}, {"method": "classroom", "step": 0.01}])
def test_a_candidate_in_a_lane_scores_as_it_does_alone(puck, tmp_path, method):
    stop = {"when": "= puck_vz > 3", "stop": True}
    scenario = roadster.load(puck).changed({"run": method, "bodies.puck.events.high": stop})
    (recorded,) = read_recordings(scenario, "puck", bounce(tmp_path / "a.csv", 1))
    values = np.linspace(0.3, 0.9, 7)
    together = recorded.errors_of({"restitution": values})[:, 0]
    assert together[::-1].tolist() == recorded.errors_of({"restitution": values[::-1]})[:, 0].tolist()
    alone = [recorded.mismatch({"restitution": value}) for value in values]
    assert together == pytest.approx(np.array([(each.position, each.angle) for each in alone]), abs=1e-9)


def test_the_fitted_cube_slides_with_its_skins_friction_and_rests_at_half_its_edge():
    flat = {"position": [0, 0, 0.0513], "attitude": [0, 0, 0], "rates": [0, 0, 0]}
    scenario = roadster.load("cube-toss", {f"bodies.cube.{key}": value for key, value in flat.items()})
    final = roadster.simulate(scenario).metrics["cube"]
    assert final["final_x"] == pytest.approx(1.15**2 / (2 * 0.214 * 9.62), rel=0.01)
    assert final["final_z"] == pytest.approx(0.0513, abs=1e-5)
    assert roadster.simulate("cube-toss").passed
