"""Linear models against the runs that they stand for, their warnings and refusals, and the command."""

import json
import pickle
from pathlib import Path

import control
import numpy as np
import pytest
from scipy.io import loadmat
from scipy.linalg import expm
from typer.testing import CliRunner

import roadster
from roadster.analysis.modes.shapes import shape_result
from roadster.cli import app
from roadster.scenario.loading import load_text

CASES = Path(__file__).parents[1] / "cases"
SPRING = """
bodies.block = { mass = 1, size = [1, 1, 1] }
joints.rail = { kind = "slider", body = "block", axis = [1, 0, 0], stiffness = 100 }
"""


def scene(text):
    return load_text("run.duration = 2\n" + text, "scene.toml")


def stepped(scenario, name, size, outputs, times):
    """The change that a step in an input makes to some columns: in the linear model, and between two runs."""
    linear = roadster.linearize(scenario, [name], outputs)
    assert not linear.warnings
    whole = np.block([[linear.A, linear.B], [np.zeros((1, len(linear.A) + 1))]])
    predicted = [np.hstack([linear.C, linear.D]) @ expm(whole * t)[:, -1] for t in times]
    scenario = scenario.changed({"run.duration": times[-1], "run.tolerance": 1e-11})
    runs = [
        roadster.simulate(scenario.with_parameters({name: linear.point[name] + s})).at(times) for s in (size, -size)
    ]
    return np.array(predicted), np.transpose([(runs[0][column] - runs[1][column]) / (2 * size) for column in outputs])


def test_the_airplane_answers_its_elevator_as_its_model_says():
    outputs = ["plane_pitch", "plane_speed", "plane_z", "plane_az"]
    predicted, run = stepped(roadster.load("flight-aero", {"pull": 0}), "elevator", 1e-5, outputs, [0.1, 0.5, 3, 10])
    assert predicted == pytest.approx(run, rel=1e-3)


def test_spinning_wheels_answer_steering_and_drive_as_their_model_says():
    changes = {"parameters": {"turn": 0, "pull": 0}, "bodies.car.commands.turn.steer": "= turn"}
    changes["bodies.car.commands.cruise"] = {"force": False, "drive": "= pull", "on": ["rl", "rr"]}
    for name in ("fl", "fr", "rl", "rr"):
        wheel = {"radius": 0.3, "spin_inertia": 1.2, "tyre": {"cornering_stiffness": 4e4, "slip_stiffness": 8e4}}
        changes[f"bodies.car.contacts.{name}"] = wheel
    car = roadster.load(CASES / "cornering.toml").changed(changes)
    assert "car_fl_spin" in roadster.linearize(car).states
    predicted, run = stepped(car, "pull", 0.01, ["car_vx", "car_rl_spin", "car_pitch"], [0.05, 0.3, 1])
    assert predicted == pytest.approx(run, rel=1e-3)
    predicted, run = stepped(car, "turn", 1e-6, ["car_r", "car_y"], [1.5, 2])
    assert predicted == pytest.approx(run, rel=0.02)  # A run starts with its axles already turned.


def test_the_steady_turn_that_is_found_is_the_one_that_the_run_settles_in():
    assert "car_r changes at" in roadster.linearize(CASES / "cornering.toml").warnings[0]
    linear, run = (
        roadster.linearize(CASES / "cornering.toml", equilibrium=True),
        roadster.simulate(CASES / "cornering.toml"),
    )
    assert linear.point["car_r"] == pytest.approx(run["car_r"][-1], rel=1e-4)
    assert (linear.stability, linear.neutral, linear.warnings) == ("stable", ("car_x", "car_y", "car_yaw"), ())


def test_a_driver_who_holds_one_circle_is_steady_only_about_its_centre():
    linear = roadster.linearize(roadster.load("skid-pad", {"build_up": 0}), equilibrium=True)
    x, y, vx, vy = (linear.point[f"car_{name}"] for name in ("x", "y", "vx", "vy"))
    assert x * vx + (y + 25) * vy == pytest.approx(0, abs=1e-6)
    assert linear.point["car_r"] == pytest.approx(np.hypot(vx, vy) / np.hypot(x, y + 25), rel=1e-4)
    assert (linear.stability, len(linear.neutral)) == ("stable", 1)


def test_the_equilibrium_of_a_dropped_car_is_on_its_springs():
    linear = roadster.linearize("drop", equilibrium=True)
    assert (linear.about, linear.point["car_z"]) == ("rest", pytest.approx(0.6 - 2000 * 9.81 / 8e5))


def test_a_gyroscope_finds_its_precession_and_keeps_its_spin():
    point = roadster.linearize("gyroscope", equilibrium=True).point
    assert point["axle_velocity"] == pytest.approx(150, rel=1e-4)
    assert point["precession_velocity"] == pytest.approx(0.15 * 9.81 * 0.16 / (0.0016 * 150), rel=1e-3)


def test_a_glide_into_thicker_air_is_not_called_a_mode():
    linear = roadster.linearize("glider")
    assert linear.steady
    assert "plane_z" in linear.neutral


def test_the_cart_poles_gains_are_those_of_its_linear_model():
    example = roadster.load("cart-pole", {"tilt": 0})
    plant = roadster.linearize(example.with_parameters({"feedback": 0}), ["push"])
    gains, _, poles = control.lqr(plant.to_control(), np.diag([10, 100, 1, 1]), 0.1)
    stated = [example.parameters[f"{name}_gain"].value for name in ("place", "tilt", "speed", "rate")]
    assert stated == pytest.approx(-gains[0], abs=0.005)
    assert np.sort_complex(roadster.linearize(example).eigenvalues) == pytest.approx(np.sort_complex(poles), rel=5e-3)


@pytest.mark.parametrize(
    ("changes", "warning"),
    [
        ({"joints.rail.position": 0.1}, "rail_velocity changes at -10 m/s^2"),
        ({"joints.rail.velocity": 0.1}, "moving through a place where its forces change"),
        ({"joints.rail.limits": [0, 1]}, "on a switch"),
        ({"joints.rail.commands.kink.effort": "= 30 * abs(rail_position)"}, "on a switch"),
    ],
)
def test_a_doubtful_start_is_named(changes, warning):
    linear = roadster.linearize(scene(SPRING).changed(changes))
    assert warning in " ".join(linear.warnings)
    assert (linear.stability, linear.verdict[:10]) == ("unknown", "No verdict")
    if not linear.steady:
        found = roadster.linearize(linear.scenario, equilibrium=True)
        assert (found.about, found.eigenvalues) == ("rest", pytest.approx([10j, -10j]))


def test_a_propeller_on_a_wobbling_mount_gets_no_verdict():
    text = """
    world.gravity = 0
    bodies = { mount = { mass = 1, size = [1, 1, 1] }, blade = { mass = 1, size = [0.1, 2, 0.1] } }
    joints.flex = { kind = "hinge", body = "mount", axis = [0, 0, 1], stiffness = 50 }
    joints.shaft = { kind = "hinge", body = "blade", to = "mount", axis = [1, 0, 0], velocity = 30 }
    """
    linear = roadster.linearize(scene(text))
    assert "change along the motion" in linear.warnings[0]
    assert linear.verdict.startswith("No verdict")
    assert roadster.linearize(scene(text.replace("[0.1, 2, 0.1]", "[0.1, 2, 2]"))).warnings == ()


def test_what_is_stuck_has_no_states(tmp_path):
    linear = roadster.linearize(scene(SPRING).changed({"joints.rail.friction": 5, "joints.rail.position": 0.01}))
    assert (linear.states, linear.A.shape, linear.verdict) == ((), (0, 0), "Nothing is free to move.")
    assert all(path.exists() for path in linear.save(tmp_path))


def test_an_input_that_acts_later_is_warned_of():
    assert "pull has no effect at the start" in roadster.linearize("flight-aero", ["pull"]).warnings[0]


@pytest.mark.parametrize(
    ("scenario", "arguments", "message"),
    [
        ("cart-pole", {"inputs": ["length"]}, "length.*only in commands"),
        ("cart-pole", {"inputs": ["psh"]}, "push"),
        ("cart-pole", {"inputs": "push"}, "not a list of names"),
        ("cart-pole", {"inputs": ["push", "push"]}, "twice"),
        ("cart-pole", {"outputs": ["pole_xx"]}, "pole_xx.* not a column"),
        (roadster.load("cart-pole").with_controller(print, ["push"]), {}, "Python controller"),
        ("lander", {}, "control acts in ticks"),
        (CASES / "atwood.toml", {"equilibrium": True}, "no rest or steady motion"),
    ],
)
def test_what_cannot_be_linearised_is_refused(scenario, arguments, message):
    with pytest.raises(roadster.InputError, match=message):
        roadster.linearize(scenario, **arguments)


def test_a_linkage_at_a_singular_position_is_refused():
    text = """
    bodies.knot = { mass = 1 }
    joints.left = { kind = "rod", body = "knot", to_point = [-1, 0, 0] }
    joints.right = { kind = "rod", body = "knot", to_point = [1, 0, 0] }
    """
    with pytest.raises(roadster.InputError, match="singular position"):
        roadster.linearize(scene(text))


def test_a_shape_keeps_to_its_joints_and_swings_at_its_frequency():
    linear = roadster.linearize("crane")
    mode, result = linear.modes[0], shape_result(linear, linear.modes[0])
    assert result["hoist_length"] == pytest.approx(4, abs=1e-8)
    swing = result[mode.leading[0]]
    assert swing / swing[0] == pytest.approx(np.cos(np.sqrt(9.81 / 4) * result["t"]), abs=1e-6)
    assert pickle.loads(pickle.dumps(linear)).text() == linear.text()


def test_the_command_writes_the_model_and_takes_stale_pictures_away(tmp_path):
    def modes(*arguments):
        return CliRunner().invoke(app, ["modes", "cart-pole", "--set", "tilt=0", "--out", str(tmp_path), *arguments])

    done = modes("--input", "push", "--output", "pole_x", "--grid", "feedback=0.05:1:3", "--animate", "2")
    assert done.exit_code == 0, done.output
    assert "Stable: every mode dies away." in done.output
    assert {"mode-2.gif", "mode-2.html", "locus.png", "eigenvalues.svg"} <= {path.name for path in tmp_path.iterdir()}
    stored, document = (
        loadmat(tmp_path / "linear.mat", squeeze_me=True),
        json.loads((tmp_path / "modes.json").read_text()),
    )
    assert stored["A"].tolist() == document["A"]
    assert (list(stored["states"]), stored["C"].tolist()) == (document["states"], pytest.approx([1, 0.5, 0, 0]))
    assert modes("--data-only").exit_code == 0
    assert {path.name for path in tmp_path.glob("[!.]*")} == {
        "modes.csv",
        "modes.json",
        "linear.mat",
        "linearised.toml",
    }
    assert modes("--animate", "3").exit_code == modes("--grid", "push=0,1", "--grid", "limit=3,4").exit_code == 2
