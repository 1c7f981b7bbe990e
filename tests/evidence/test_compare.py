"""Each mistake is really made by an independent solver, and must be named."""

import json

import numpy as np
import pytest
from evidence_solver import CASES, LEVEL, scenario_text, solve, write
from scipy.spatial.transform import Rotation
from typer.testing import CliRunner

import roadster
from roadster.cli import app


@pytest.fixture
def check(tmp_path):
    def compare(setup, columns, **options):
        (tmp_path / "case.toml").write_text(scenario_text(setup))
        return roadster.compare(tmp_path / "case.toml", write(tmp_path / "mine.csv", **columns), **options)

    return compare


def planar(t, position, R):
    return {"t": t, "x": position[:, 0], "z": position[:, 2], "theta": np.unwrap(np.arctan2(R[:, 2, 0], R[:, 0, 0]))}


def with_angles(t, position, R):
    yaw, pitch, roll = Rotation.from_matrix(LEVEL @ R).as_euler("ZYX").T
    return {"t": t, **dict(zip("xyz", position.T, strict=True)), "roll": roll, "pitch": pitch, "yaw": yaw}


def with_quaternion(t, position, R, scalar_first=True):
    q = np.roll(Rotation.from_matrix(R).as_quat(), scalar_first, axis=1)
    return dict(zip(["t", "x", "y", "z", "q0", "q1", "q2", "q3"], [t, *position.T, *q.T], strict=True))


def causes(comparison):
    return [cause.name for cause in comparison.causes]


@pytest.mark.parametrize(
    ("setup", "form"), [("drop", planar), ("hop", planar), ("spin", with_angles), ("spin", with_quaternion)]
)
def test_a_right_solver_agrees_at_any_sampling(check, setup, form):
    columns = form(*solve(setup))
    rows = np.sort(np.random.default_rng(1).choice(len(columns["t"]), 17, replace=False))
    assert check(setup, columns).agrees
    assert check(setup, {name: values[rows] for name, values in columns.items()}).agrees


@pytest.mark.parametrize(
    ("setup", "mistake", "cause", "words"),
    [
        ("hop", "gravity sign", "flipped sign", "Gravity"),
        ("hop", "thrust sign", "flipped sign", "thrust"),
        ("hop", "moment sign", "flipped sign", "r x F"),
        ("hop", "unturned", "frames swapped", "world axes"),
        ("hop", "transposed", "frames swapped", "transpose"),
        ("hop", "faster start", "another start", "t = 0"),
        ("spin", "transposed", "frames swapped", "transpose"),
        ("spin", "world rates", "frames swapped", "world rates"),
        ("spin", "no gyroscopic", "no gyroscopic term", "w x (I w)"),
        ("drop", "pulls", "contact pulls", "max(0"),
    ],
)
def test_a_mistake_of_physics_is_named(check, setup, mistake, cause, words):
    found = check(setup, (with_quaternion if setup == "spin" else planar)(*solve(setup, mistake)))
    assert causes(found) == [cause]
    assert words in found.causes[0].text
    assert "the whole file agrees" in found.text()


def test_the_departure_is_when_the_closed_form_says(check):
    found = check("hop", planar(*solve("hop", "gravity sign")), tolerance=0.5)
    assert found.departs == pytest.approx(np.sqrt(0.5 / 9.81), abs=0.002)


@pytest.mark.parametrize(
    ("column", "factor", "cause"),
    [("theta", -1, "flipped sign"), ("z", -1, "flipped sign"), ("theta", 57.29578, "degrees")],
)
def test_a_planar_convention_is_named(check, column, factor, cause):
    columns = planar(*solve("hop"))
    assert causes(check("hop", columns | {column: factor * columns[column]})) == [cause]


def test_conventions_in_three_dimensions_are_named(check):
    t, position, R = solve("spin")
    assert causes(check("spin", with_quaternion(t, position, R, scalar_first=False))) == ["quaternion order"]
    assert causes(check("spin", with_quaternion(t, position, R.transpose(0, 2, 1)))) == ["frames swapped"]
    assert causes(check("spin", with_quaternion(t, position, LEVEL @ R))) == ["upright attitude"]
    assert causes(check("spin", with_angles(t, position / 0.3048, R))) == ["length unit"]


def test_two_mistakes_are_both_named(check):
    columns = with_angles(*solve("spin", "no gyroscopic"))
    assert causes(check("spin", columns | {"z": -columns["z"]})) == ["flipped sign", "no gyroscopic term"]


@pytest.mark.parametrize(("setup", "method", "every"), [("drop", "euler", 1), ("hop", "semi-implicit", 5)])
def test_a_large_step_is_named(check, setup, method, every):
    columns = planar(*solve(setup, step=0.02, method=method))
    found = check(setup, {name: values[::every] for name, values in columns.items()})
    assert causes(found) == ["step too large"]
    assert "0.02 s" in found.causes[0].text


def test_an_animation_is_named(check):
    t = np.linspace(0, 1.5, 91)
    found = check("hop", {"t": t, "x": 5 * t, "z": 8 + 2 * np.sin(np.pi * t / 1.5) ** 2, "theta": 0.8 * t})
    assert causes(found) == ["prescribed motion"]


def test_it_says_so_where_nothing_fits(check):
    found = check("drop", planar(*solve("drop", "soft springs")))
    assert not found.agrees
    assert not found.causes
    assert "None of the usual mistakes fits" in found.text()


def test_a_chaotic_run_is_judged_only_while_it_can_be(tmp_path):
    looser = roadster.simulate(roadster.load(CASES / "jack.toml").changed({"run.method": "rk4", "run.step": 0.001}))
    looser.save(tmp_path)
    found = roadster.compare(CASES / "jack.toml", tmp_path / "trajectory.csv", tolerance=1e-4)
    assert found.agrees
    assert "chaotic" in found.text()
    assert list(found.curves) == ["box", "jack"]


def test_a_variant_is_set_against_its_baseline(tmp_path):
    baseline = roadster.load(CASES / "drop.toml")
    roadster.simulate(baseline.with_parameters({"mass": 3000})).save(tmp_path)
    found = roadster.compare(baseline, tmp_path)
    height = next(change for change in found.metrics if change.name == "car.final_z")
    assert height.variant - height.baseline == pytest.approx(-1000 * 9.81 / 800e3, rel=1e-4)
    assert [change.name for change in found.settings] == ["parameters.mass"]
    assert not found.agrees
    assert roadster.compare(baseline, baseline).agrees


def test_the_command_gives_statuses_and_files(tmp_path):
    (tmp_path / "case.toml").write_text(scenario_text("hop"))
    columns = planar(*solve("hop"))
    write(tmp_path / "mine.csv", **columns | {"x": columns["x"] + 0.1})
    write(tmp_path / "late.csv", **columns | {"t": columns["t"] + 100})
    write(tmp_path / "early.csv", **columns | {"t": columns["t"] - 100})

    def status(name, *options):
        arguments = ["compare", str(tmp_path / "case.toml"), str(tmp_path / name), "--out", str(tmp_path), *options]
        return CliRunner().invoke(app, arguments).exit_code

    assert status("mine.csv") == 1
    assert json.loads((tmp_path / "comparison.json").read_text())["causes"][0]["name"] == "another origin"
    assert (tmp_path / "overlay.png").exists()
    assert status("mine.csv", "--tolerance", "20 cm", "--data-only") == 0
    assert status("late.csv", "--data-only") == 0
    for refused in (["early.csv"], ["absent.csv"], ["mine.csv", "--tolerance", "2 kg"], ["mine.csv", "--body", "van"]):
        assert status(*refused) == 2
