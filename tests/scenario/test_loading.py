import math
import os

import pytest
from scenario_samples import CART, extended

import roadster
from roadster import InputError
from roadster.scenario import examples


def test_numbers_are_si(tmp_path):
    scenario = extended(tmp_path)
    cart = scenario.bodies["cart"]
    assert scenario.name == "child"
    assert cart.velocity == pytest.approx((10, 0, 0))
    assert cart.contacts["front"].stiffness == 20e3
    assert cart.commands["hop"].thrust == (0, 0, -200 * 9.81)
    assert cart.commands["go"].window() == (0, 1)
    assert cart.targets(cart.commands["go"]) == ("front",)
    assert cart.targets(cart.commands["hop"]) == ("left", "right")
    assert cart.requirements["touchdown_tilt"].max == math.radians(5)
    speed = scenario.parameters["speed"]
    assert (speed.unit, speed.max / speed.scale) == ("km/h", pytest.approx(72))


def test_tables_merge_values_replace_and_false_removes(tmp_path):
    scenario = extended(
        tmp_path,
        """design = false
        surfaces.wall = false
        parameters.mass = { min = 100, max = 300 }
        [bodies.cart]
        size = [3, 1, 1]
        contacts.rear = { wheel = true }
        contacts.front = { wheel = false }
        thrusters.left = { limit = false }
        hull = { points = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]], fragile = false }""",
    )
    cart = scenario.bodies["cart"]
    assert scenario.design is None
    assert list(scenario.surfaces) == ["road"]
    assert (scenario.parameters["mass"].value, scenario.parameters["mass"].max) == (200, 300)
    assert cart.size == (3, 1, 1)
    assert (cart.contacts["rear"].wheel, cart.contacts["rear"].stiffness) == (True, 20e3)
    assert not cart.contacts["front"].wheel
    assert cart.thrusters["left"].limit is None
    assert not cart.hull.fragile


def test_an_alternative_drops_the_inherited_others(tmp_path):
    scenario = extended(
        tmp_path,
        """run = { method = "rk4", step = "1 ms" }
        design.maximize = "cart.clearance"
        scatter.mass = { min = 190, max = 210 }
        surfaces.wall = { shape = "plane", normal = [-1, 0, 0] }
        [bodies.cart]
        point_masses = [{ mass = 1, at = [1, 0, 0] }, { mass = 1, at = [0, 1, 0] }, { mass = 1, at = [0, 0, 0] }]
        contacts.rear = { restitution = 0.5 }
        commands.hop = { duration = 0.1 }
        commands.go = { end = 2, brake = 5 }""",
    )
    cart = scenario.bodies["cart"]
    assert (scenario.run.tolerance, scenario.design.minimize, scenario.scatter["mass"].sd) == (None, None, None)
    assert scenario.surfaces["wall"].shape == "plane"
    assert cart.mass_properties()[0] == 3
    assert cart.contacts["rear"].stiffness is None
    assert cart.commands["hop"].window() == pytest.approx((0.2, 0.3))
    assert (cart.commands["go"].action, cart.commands["go"].window()) == ("brake", (0, 2))
    assert scenario.changed({"run.method": "classroom"}).run.step == 0.001
    assert scenario.changed({"run.step": 0.01}).run.method == "rk4"
    assert scenario.changed({"run.method": "adaptive"}).run.step is None
    assert scenario.changed({"run.tolerance": 1e-9}).run.method == "adaptive"


def test_paths_are_relative_to_the_file_that_names_them(tmp_path):
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared/motor.csv").write_text("Time [ms],Thrust [kN]\n0,0\n500,2\n")
    (tmp_path / "shared/cart.toml").write_text(CART.replace('drive = "100 N"', 'drive = 1, curve = "motor.csv"'))
    (tmp_path / "mine.toml").write_text("extends = 'shared\\cart.toml'")
    scenario = roadster.load(tmp_path / "mine.toml")
    (tmp_path / "shared/motor.csv").unlink()
    curve = scenario.with_parameters({"mass": 1}).bodies["cart"].commands["go"].curve
    assert (curve.times, curve.values) == ((0, 0.5), (0, 2000))


def test_a_thrust_history_becomes_commands(tmp_path):
    (tmp_path / "burns.csv").write_text("start,end,mount,frame,Fx,Fy,Fz\n1,2,LEFT,world,0,0,50\n")
    scenario = extended(tmp_path, 'bodies.cart.thrust_history = "burns.csv"')
    *_, row = scenario.bodies["cart"].all_commands().values()
    assert (row.window(), row.on, row.frame, row.thrust) == ((1, 2), ("left",), "world", (0, 0, 50))
    (tmp_path / "alone.toml").write_text(scenario.to_toml())
    assert roadster.load(tmp_path / "alone.toml").bodies["cart"].commands == scenario.bodies["cart"].all_commands()
    with pytest.raises(InputError, match=r"thrust_history.*left.*not a thruster"):
        scenario.changed({"bodies.cart.thrusters.left": False})
    with pytest.raises(InputError, match=r"LEFT.*line 2"):
        extended(tmp_path, 'bodies.cart = { thrust_history = "burns.csv", thrusters.left = false }')


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_files_saved_by_notepad(tmp_path, encoding):
    text = CART.replace("5 deg", "5°").replace("\n", "\r\n")
    (tmp_path / "notepad.toml").write_bytes(text.encode(encoding))
    assert roadster.load(tmp_path / "notepad.toml").bodies == extended(tmp_path).bodies


def test_examples_run_folders_and_files_are_found_by_name(tmp_path, monkeypatch):
    for folder in ("bundled", "run", "cart"):
        (tmp_path / folder).mkdir()
    monkeypatch.setattr(examples, "FOLDER", tmp_path / "bundled")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bundled/cart.toml").write_text('description = "A cart."\n' + CART)
    (tmp_path / "cart.toml").write_text('extends = "cart"\nrun.duration = 7')
    mine = roadster.load("cart.toml")
    (tmp_path / "run/scenario.toml").write_text(mine.to_toml())
    assert (roadster.load("cart").description, mine.description, mine.run.duration) == ("A cart.", "", 7)
    assert roadster.load("run") == mine
    with pytest.raises(InputError, match="Did you mean cart"):
        roadster.load("kart")
    with pytest.raises(InputError, match=r"no scenario\.toml"):
        roadster.load("bundled")


def test_settings_apply_before_validation(tmp_path):
    scenario = extended(tmp_path, "run.duration = false", mass="0.3 t", **{"run.duration": 4})
    assert (scenario.run.duration, scenario.bodies["cart"].mass) == (4, 300)
    assert scenario.parameters["lift"].value == 300 * 9.81


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"mas": 1}, r"parameters\.mas = 1 is not a parameter\. Did you mean mass"),
        ({"duration": 1}, r"Did you mean run\.duration"),
        ({"mass": "3 m"}, r'parameters\.mass = "3 m" has the dimension of m'),
        ({"mass": -3}, r"base\.toml: bodies\.cart\.mass.*parameters\.mass = -3.*child\.toml \(as set\)"),
        ({"run.sample": 0}, r"\(as set\): run\.sample = 0"),
    ],
)
def test_bad_settings(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        extended(tmp_path, **settings)


def test_a_fault_is_laid_to_the_file_that_set_the_field(tmp_path):
    (tmp_path / "a.toml").write_text(CART.replace('"3 kN"', '"3 kg"'))
    (tmp_path / "b.toml").write_text('extends = "a.toml"\nbodies.cart.thrusters.left.gain = -1')
    with pytest.raises(InputError) as caught:
        roadster.load(tmp_path / "b.toml")
    limit, gain = str(caught.value).splitlines()
    assert 'a.toml: bodies.cart.thrusters.left.limit = "3 kg"' in limit
    assert "b.toml: bodies.cart.thrusters.left.gain = -1" in gain


def test_an_extends_cycle_is_named(tmp_path):
    (tmp_path / "a.toml").write_text('extends = "b.toml"')
    (tmp_path / "b.toml").write_text('extends = "./a.toml"')
    with pytest.raises(InputError, match=r"b\.toml: extends .* \(a\.toml -> b\.toml -> a\.toml\)"):
        roadster.load(tmp_path / "a.toml")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError):
        roadster.load(tmp_path / "pipe")


@pytest.mark.parametrize("name", examples.example_files())
def test_each_bundled_example_loads_and_has_a_summary(name):
    assert examples.summary(examples.example_files()[name])
    assert roadster.load(name, {"run.duration": 1}).name == name
