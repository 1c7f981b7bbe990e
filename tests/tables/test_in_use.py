"""What runs, comparisons and fits make of the tables that they are given."""

import math

import numpy as np
import pytest

import roadster
from roadster import InputError

SLED = "run.duration = 2\nworld.gravity = 0\n[bodies.sled]\nmass = 1\ninertia = 1\n"
THROW = """
run.duration = 1
parameters.pull = { value = 9.81, min = 5, max = 15 }
world.gravity = "= pull"
bodies.ball = { mass = 1, inertia = 1, position = [3, 0, 20], velocity = [2, 0, 5] }
"""
LIFT = '[["-10 deg", -1], ["10 deg", 1]]'
T = np.linspace(0, 1, 11)


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def loaded(text, name="s.toml"):
        (tmp_path / name).write_text(text)
        return roadster.load(name)

    return loaded


def wing(keys):
    return f"{SLED}velocity = [10, 0, 0]\naero.wings.w = {{ at = [0, 0, 0], area = 2, incidence = '5 deg', {keys} }}"


@pytest.mark.parametrize(
    ("name", "header", "impulse"), [("m.csv", "", 10), ("m.eng", "A10 18 70 P 0.1 0.2 Maker\n", 11)]
)
def test_a_curve_that_starts_late_is_told_from_its_motor_file(load, tmp_path, name, header, impulse):
    (tmp_path / name).write_text(f"{header}0.2 10\n1.2 10\n")
    result = roadster.simulate(load(f"{SLED}commands.burn = {{ force = [1, 0, 0], curve = '{name}' }}"))
    assert result["sled_vx"][-1] == pytest.approx(impulse)
    assert ["starts at t = 0.2 s" in text and "adds 1 N s" in text for text in result.warnings] == [True] * (not header)


def test_a_polar_of_lift_takes_its_drag_from_the_wing(load):
    scenario = load(wing(f"polar = {LIFT}, zero_lift_drag = 0.02, induced_drag = 0.1"))
    result = roadster.simulate(scenario.changed({"run.duration": 0.01}))
    assert result["sled_ax"][0] / result["sled_az"][0] == pytest.approx(-(0.02 + 0.1 * 0.5**2) / 0.5)
    assert load(scenario.to_toml()) == scenario


def test_only_a_polar_with_drag_displaces_the_keys_of_drag(load):
    load(wing("zero_lift_drag = 0.02, stall = 0.1"), "base.toml")
    child = 'extends = "base.toml"\nbodies.sled.aero.wings.w.polar = '
    changed = load(child + LIFT).changed({"bodies.sled.aero.wings.w.induced_drag": 0.3}).bodies["sled"].aero.wings["w"]
    assert (changed.polar.lift, changed.zero_lift_drag, changed.induced_drag) == ((-1, 1), 0.02, 0.3)
    assert load(child + "[[0, 0, 0.1], [1, 1, 0.1]]").bodies["sled"].aero.wings["w"].polar.drag == (0.1, 0.1)
    for keys in ("polar = [[0, 0, 0.1], [1, 1, 0.1]], induced_drag = 0.1", f"polar = {LIFT}, stall = 0.1"):
        with pytest.raises(InputError, match="together with polar"):
            load(wing(keys))


def altimeter(path, gravity):
    rows = np.column_stack([410_290 + 1000 * T, 20 + 5 * T - gravity * T**2 / 2])
    np.savetxt(path, rows, delimiter=",", header="time_boot_ms,altitude", comments="")
    return path


def test_an_altimeter_timed_from_boot_is_compared_by_height(load, tmp_path):
    found = roadster.compare(load(THROW), altimeter(tmp_path / "log.csv", 9.81))
    assert found.departs is None
    assert "clock starts at 410.29 s" in " ".join(found.notes)
    assert roadster.compare(load(THROW), altimeter(tmp_path / "log.csv", 8)).departs is not None


def test_a_fit_to_an_altimeter(load, tmp_path):
    found = roadster.fit(load(THROW), altimeter(tmp_path / "log.csv", 8), vary=["pull"])
    assert found.parameters["pull"] == pytest.approx(8, rel=1e-3)
    assert found.after.position < 1e-3


def test_a_fit_starts_where_a_tracker_has_velocities(load, tmp_path):
    rows = [[t, t, 9 - 4 * t * t, *((1, -8 * t) if 0 < t < 1 else (math.nan,) * 2)] for t in T]
    text = "mass_A\nt\tx\ty\tv_{x}\tv_{y}\n" + "\n".join("\t".join(f"{cell:.9g}" for cell in row) for row in rows)
    (tmp_path / "track.txt").write_text(text.replace("nan", ""))
    found = roadster.fit(load(THROW), "track.txt", vary=["pull"])
    assert found.parameters["pull"] == pytest.approx(8, rel=1e-3)
    assert any("first full row" in warning for warning in found.warnings)


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        (SLED + "planar = True", "true and false in lower case"),
        (SLED + 'thrust_history = "C:\\Users\\me\\h.csv"', "/ in place of"),
        (SLED + 'thrust_history = "data\\thrust.csv"', "/ in place of"),
        ('extends = "..\\base.toml"', "/ in place of"),
    ],
)
def test_hints_for_habits_from_python_and_windows(load, text, hint):
    with pytest.raises(InputError, match=hint):
        load(text)
