"""The lab behind its page: its changes, its readouts and its port."""

import socket
import threading
import tomllib

import numpy as np
import pytest
import viser
from lab_samples import binary_stl
from lab_user import user, visit  # noqa: F401
from pytest import approx
from typer.testing import CliRunner
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

import roadster
from roadster.cli import app
from roadster.lab import markup
from roadster.lab.app import Lab
from roadster.lab.charts import Curve, value_range
from roadster.lab.trial import run_trial

SPINNER = """
run.duration = 1
[bodies.top]
mass = 2
size = [2, 1, 1]
position = [0, 0, 100]
rates = [0, 0, 3]
"""


@pytest.mark.parametrize("name", ["sandbox", "roll", "backflip-mistimed"])
def test_sampling_only_the_frames_changes_no_metric(name):
    scenario = roadster.load(name)
    assert run_trial(scenario).result.metrics == roadster.simulate(scenario).metrics


@pytest.mark.parametrize("name", ["ramp", "jack", "flight", "roll-guided", "crane"])
def test_every_tab_shows_other_kinds_of_scenario(user, name):
    user.do("scenario", name).do("baseline").do("time", str(user.bench.scenario.run.duration))
    for key in [key for key in user.bench.actions if key.startswith("tab:")]:
        assert not user.do(key).faults
        assert "nan" not in user.words.split()
    assert f"at {user.bench.scenario.run.duration:g} s" in user.do("tab:Inspector").words


def test_the_inspector_lists_the_joints(user):
    user.do("scenario", "crane").do("tab:Inspector").do("time", "14")
    assert user.cells("hoist") == ["4 m", "", "4.91 kN", "0 N·m"]  # 500 kg
    assert user.cells("rail")[:3] == ["6 m", "0 m/s", "6.38 kN"]  # and 150 kg more


def test_the_inspector_shows_a_spinning_point_in_free_fall(user):
    user.upload("files:open", {"top.toml": SPINNER}).do("tab:Inspector").do("point", "the nose").do("time", "0")
    # One metre from the axis at 3 rad/s, turning to the right, which is world -y.
    assert user.numbers("v of P [m/s]") == [0, -3, 0]
    assert user.numbers("a of P [m/s²]") == [-9, 0, -9.81]
    assert user.numbers("Body rates [deg/s]") == approx([0, 0, np.degrees(3)], abs=1e-3)
    assert user.do("point:at:x", "0.12345").numbers("v of P [m/s]") == [0, -0.370, 0]
    assert user.do("time", "1").numbers("COM height") == [100 - 9.81 / 2]
    assert user.numbers("COM specific force") == [0]


def test_a_parked_car_loads_the_road_with_its_weight(user):
    user.do("scenario", "car").do("parameter:mass", "1500").do("tab:Inspector")
    assert user.numbers("Total normal load") == approx([14.715], abs=0.01)


@pytest.mark.parametrize(
    ("name", "entry", "value"),
    [("yaw", "2.5", np.radians(2.5)), ("mass", "2100.5", 2100.5), ("mass", "2.6 t", 2600), ("step", "1e0", 1e-3)],
)
def test_a_box_takes_any_decimal_and_a_unit(user, name, entry, value):
    assert user.do(f"parameter:{name}", entry).value(name) == approx(value, rel=1e-15)


@pytest.mark.parametrize("entry", ["", "2,5", "abc", "nan", "1e999", "-1", "3 m"])
def test_a_refused_entry_stays_in_its_box_until_escape(user, entry):
    good = user.bench.trial
    assert list(user.do("parameter:mass", entry).faults) == ["parameter:mass"]
    assert (user.bench.trial, user.shown("parameter:mass")) == (good, entry)
    assert "This run lacks your change to mass" in user.words
    assert not user.do("parameter:mass", None).faults
    assert user.shown("parameter:mass") == "2000"


def test_a_refused_value_blocks_no_other_and_runs_once_it_can(user):
    user.do("parameter:roll", "90").do("parameter:speed", "11")
    assert (list(user.faults), user.value("roll"), user.value("speed")) == (["parameter:roll"], 0, 11)
    user.do("parameter:height", "3")
    assert (user.faults, user.value("roll"), user.value("speed")) == ({}, np.pi / 2, 11)


def test_of_changes_made_together_only_the_bad_one_is_refused(user):
    user.say("parameter:speed", "12").say("parameter:roll", "90").do("parameter:mass", "1900")
    assert (list(user.faults), user.value("speed"), user.value("mass")) == (["parameter:roll"], 12, 1900)


def test_a_newer_change_cancels_a_slow_one(user):
    user.say("parameter:step", "0.0001")  # fifty million steps
    while not (user.bench.task and user.bench.task.fraction):
        user.lab.step()
    slow = user.bench.task
    user.lab.step()
    assert "Simulating" in user.words
    assert user.do("parameter:step", "1").value("step") == 1e-3
    assert slow.outcome is None
    assert slow.fraction < 0.5


def test_edits_outlast_another_scenario_and_can_be_undone(user):
    for speed in ("11", "12", "13"):
        user.do("parameter:speed", speed, number=7)  # one drag
    user.do("parameter:mass", "1900").do("scenario", "drop")
    assert "sandbox (edited)" in user.words
    assert user.do("scenario", "sandbox").value("mass") == 1900
    assert (user.do("undo").value("mass"), user.value("speed")) == (2000, 13)
    assert user.do("undo").value("speed") == 10
    assert user.say("redo").do("redo").value("mass") == 1900
    assert user.do("reset").value("speed") == 10
    assert user.do("undo").value("mass") == 1900


def test_a_download_keeps_the_obstacle_and_the_units(user):
    assert user.do("parameter:speed", "25").bench.trial.result.crash
    assert user.do("obstacles", False).do("parameter:yaw", "2.5").bench.trial.result.passed
    saved = tomllib.loads(user.do("tab:Files").download("files:save"))
    assert saved["surfaces"]["obstacle"]["obstacle"]
    assert saved["parameters"]["yaw"]["value"] == "2.5 deg"
    assert user.do("obstacles", True).bench.trial.result.crash


def test_compare_lists_parameters_obstacles_and_thrust_rows(user):
    user.do("baseline").do("parameter:mass", "2000.001").do("obstacles", False)
    user.do("tab:Thrust").do("rows:1").do("row:car:launch_fr:z", "-3.5").do("tab:Compare")
    assert user.cells("mass") == ["2000 kg", "2000.001 kg"]
    assert user.cells("surfaces.obstacle") == ["present", "none"]
    assert user.cells("car.commands.launch_fr.thrust") == ["[0, 0, -12 kN]", "[0, 0, -3.5 kN]"]


def test_a_row_may_be_moved_by_its_start_first(user):
    assert "Keep 0 <= start < end" in user.do("tab:Thrust").do("row:car:launch_fl:start", "3").words
    assert not user.do("row:car:launch_fl:end", "3.1").faults
    assert user.bench.scenario.bodies["car"].commands["launch_fl"].window() == (3, 3.1)
    user.say("rows:add").do("rows:add")
    assert len(user.bench.scenario.bodies["car"].commands) == 11


def test_each_body_keeps_its_model_and_front_never_meets_up(user):
    user.do("scenario", "jack").upload("files:model", {"a.stl": binary_stl()}).do("files:front", "-z")
    assert (user.shown("files:front"), user.shown("files:up")) == ("-z", "+x")
    user.do("body", "jack").upload("files:model", {"b.stl": binary_stl()})
    assert set(user.lab._view3d.skins) == {"box", "jack"}
    assert "is not an STL file" in user.upload("files:model", {"c.stl": b"no"}).faults["files:model"]
    assert not user.do("files:bare").faults
    assert set(user.lab._view3d.skins) == {"box"}


def test_a_design_runs_as_it_is_shown_and_a_study_judges_it(user):
    user.do("scenario", "jump").do("parameter:landing_delay", "0.6")
    assert not user.bench.trial.result.passed
    assert "Design found" in user.do("tab:Design").do("design").words
    designed = user.bench.scenario
    user.do("jobs:Study runs", "40").say("study").lab.step()
    assert "of 40 runs" in user.words
    assert f"{roadster.study(designed, runs=40).passes} of 40 runs" in user.wait().words
    assert "Design found" in user.words
    for name in designed.design.vary:
        entry = user.do("tab:Inputs").shown(f"parameter:{name}")
        assert len(entry) < 12
        assert user.do(f"parameter:{name}", entry).bench.scenario == designed
    assert user.bench.trial.result.passed
    words = user.do("parameter:landing_delay", "0.6").do("tab:Design").words
    assert "Earlier design" in words
    assert "Design found" not in words


def test_a_spike_leaves_the_scale_and_forces_go_on_after_a_crash(user):
    steady = np.full(1000, 20.0)
    assert value_range([Curve(np.append(steady, [0, 750]), (0, 0, 0))], spiky=True) == (0, 32, 750)
    words = user.do("scenario", "roll-short").do("time", str(user.bench.scenario.run.duration)).words
    assert "is off the scale" in words
    assert float(words.split("contact ")[-1].split()[0]) > 0


def test_the_ghost_is_in_the_picture(user):
    user.do("baseline").do("parameter:speed", "20").do("obstacles", False)
    view = user.lab._view3d
    for scene in (view.frames, view.ghost):
        toward = scene.actors[0].position * view.zoom - view.targets - view.eye
        off_axis = np.arccos(-toward @ view.eye / np.linalg.norm(toward, axis=1) / view.distance)
        assert off_axis.max() < np.radians(35) / 2


def test_measures_and_tanks_show_in_the_verdict_and_the_inspector(user):
    user.do("new").do("starter", "Measure").do("apply")
    assert user.numbers("top_speed") == approx([(2 * 9.81 * 0.75) ** 0.5], abs=0.01)  # It falls 0.75 m.
    user.do("baseline").do("tab:Inputs").do("parameter:height", "2.25").do("tab:Compare")
    assert float(user.words.split("top_speed ")[-1].split()[2]) == approx((2 * 9.81 * 2) ** 0.5, abs=0.01)
    user.do("tab:Text").do("starter", "Thruster with a tank").do("apply").do("tab:Inspector").do("time", "1.25")
    assert user.cells("fuel") == ["0.55 kg", "1.8 kg/s"]  # 180 N at 100 m/s, for 0.25 s
    assert user.cells("Mass") == ["10.55 kg"]


def test_the_inspector_shows_the_steering(user):
    user.do("new").do("starter", "Car with steering and tyres").do("apply").do("body", "kart")
    assert user.do("tab:Inspector").do("time", "2").cells("fl")[0] == "-10°"


def test_a_mode_plays_in_place_of_the_run_and_follows_a_slider(user):
    text = """parameters.length = "1 m"
    run.duration = 1
    bodies.bob = { mass = 1, position = [0, 0, "= -length"] }
    joints.pin = { kind = "hinge", body = "bob", point = [0, 0, 0], axis = [0, 1, 0] }"""
    user.upload("files:open", {"pendulum.toml": text}).do("tab:Modes").do("modes").do("mode:1")
    assert "pendulum: mode 1 , not the run" in user.words
    assert f"{9.81**0.5 / (2 * np.pi):.4g}" in user.words
    assert np.ptp(user.lab._view3d.frames.actors[0].position[:, 0]) > 0.1
    assert f"{(9.81 / 4) ** 0.5 / (2 * np.pi):.3g} Hz" in user.do("tab:Inputs").do("parameter:length", "4").words
    assert "not the run" not in user.do("mode:1").words


def test_the_page_says_why_it_waits_for_the_first_run():
    lab = Lab("drop", {}, 0)
    assert "compiles the engine" in lab.bench.page.slots["status"]
    lab.begin()
    assert not lab.bench.page.slots["status"]
    lab.close()


def test_text_stays_text():
    text = "<img src=x onerror=alert(1)> `<b>`"
    for html in (markup.note(text), markup.banner("b", text, text, (0, 0, 0)), markup.table("t", [text], [[text] * 2])):
        assert "<img" not in html
        assert "&lt;b&gt;" in html


def test_it_listens_to_this_computer_and_its_own_page_only(user):
    running = user.lab
    assert running.server.get_host() == "127.0.0.1"
    address, protocol = running.address.replace("http", "ws"), [f"viser-v{viser.__version__}"]
    with connect(address, origin=running.address, subprotocols=protocol, max_size=None, proxy=None) as page:
        assert page.recv(60)
    other = connect(address, origin="http://other.invalid", subprotocols=protocol, proxy=None)
    with other, pytest.raises(ConnectionClosed):
        other.recv(60)


def test_a_busy_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        outcome = CliRunner().invoke(app, ["lab", "car", "--port", str(port), "--no-browser"])
    assert outcome.exit_code == 2
    assert f"Port {port} is in use" in outcome.output


def test_stopping_frees_the_port():
    lab = Lab("car", {}, 0)
    port, thread = lab.server.get_port(), threading.Thread(target=lab.serve)
    thread.start()
    lab.stop()
    thread.join(60)
    socket.create_server(("127.0.0.1", port)).close()
