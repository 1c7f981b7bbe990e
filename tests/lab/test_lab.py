"""The lab behind its page: its runs, its readouts and its port."""

import re
import socket
import threading

import pytest
import viser
from typer.testing import CliRunner
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

import roadster
from roadster.cli import app
from roadster.lab import markup, trial
from roadster.lab.app import Lab
from roadster.lab.inspector import Inspector, JointList
from roadster.lab.jobs import Jobs
from roadster.lab.server import close_server
from roadster.lab.uploads import read_scenario

SPINNER = b"""
run.duration = 1
[bodies.top]
mass = 2
size = [2, 1, 1]
position = [0, 0, 100]
rates = [0, 0, 3]
"""


@pytest.fixture(scope="module")
def running():
    lab = Lab(roadster.load("sandbox"), 0)
    yield lab
    close_server(lab.server)


@pytest.fixture
def bench(running):
    running.bench.open(roadster.load("sandbox"))
    return running.bench


def panel(bench, kind):
    return next(panel for panel in bench.panels if isinstance(panel, kind))


def cells(html, label):
    row = re.search(f"<td>{re.escape(label)}</td>(.*?)</tr>", html)[1]
    return [float(cell.split()[0]) for cell in re.findall("<td>(.*?)</td>", row)]


@pytest.mark.parametrize("name", ["sandbox", "roll", "backflip-mistimed"])
def test_sampling_only_the_frames_changes_no_metric(name):
    scenario = roadster.load(name)
    assert trial.run_trial(scenario).result.metrics == roadster.simulate(scenario).metrics


def test_the_inspector_lists_the_joints(bench):
    bench.open(roadster.load("crane"))
    bench.move(len(bench.trial.frames.t) - 1)
    rows = re.sub("<[^>]+>", " ", panel(bench, JointList)._table.content).split()
    assert " ".join(rows[4:]) == "hoist (rope) 4 m 4.91 kN rail (slider) 6 m 0 m/s 6.38 kN"  # 500 and 650 kg
    bench.open(roadster.load("sandbox"))
    assert not panel(bench, JointList)._table.content


@pytest.mark.parametrize("name", ["ramp", "jack", "flight", "roll-guided"])
def test_other_kinds_of_scenario_open_and_play(bench, name):
    bench.open(roadster.load(name))
    bench.baseline = bench.trial
    bench.announce()
    bench.move(len(bench.trial.frames.t) - 1)
    assert f"At {bench.scenario.run.duration:g} s" in panel(bench, Inspector)._state.content


def test_the_inspector_shows_a_spinning_point_in_free_fall(bench):
    bench.open(read_scenario(SPINNER, "top.toml"))
    inspector = panel(bench, Inspector)
    inspector._point.value = "the nose"
    bench.announce()
    bench.move(0)
    # One metre from the axis at 3 rad/s, turning to the right, which is world -y.
    assert cells(inspector._vectors.content, "v of P [m/s]") == [0, -3, 0]
    assert cells(inspector._vectors.content, "a of P [m/s²]") == [-9, 0, -9.81]
    bench.move(len(bench.trial.frames.t) - 1)
    assert cells(inspector._state.content, "COM height") == [100 - 9.81 / 2]
    assert cells(inspector._state.content, "COM specific force") == [0]


def test_a_parked_car_loads_the_road_with_its_weight(bench):
    bench.open(roadster.load("car", {"mass": 1500}))
    assert cells(panel(bench, Inspector)._state.content, "Total normal load") == pytest.approx([14.715], abs=0.01)


def test_a_bad_value_keeps_the_last_good_run(bench):
    good = bench.trial
    bench.attempt(lambda: bench.change(bench.scenario.with_parameters({"mass": -1})))
    assert bench.trial is good
    assert "mass" in bench.message.content
    bench.change(bench.scenario)
    assert not bench.message.content


def test_a_run_that_takes_too_long_is_refused(monkeypatch):
    monkeypatch.setattr(trial, "PATIENCE", -1.0)
    with pytest.raises(roadster.InputError, match="the lab's limit"):
        trial.run_trial(roadster.load("sandbox", {"step": "0.001 ms"}))


def test_the_obstacle_can_be_switched_off_and_on(bench):
    bench.change(bench.scenario.with_parameters({"speed": 25}))
    assert bench.trial.result.crash
    bench.change(bench.scenario, obstacles=False)
    assert bench.trial.result.passed
    bench.change(bench.scenario, obstacles=True)
    assert bench.trial.result.crash


def test_only_the_newest_action_of_a_control_is_done(bench):
    done = []
    for value in range(5):
        bench.post("slider", lambda value=value: done.append(value))
    bench.work(0)
    bench.work(0)
    assert done == [4]


def test_a_design_repairs_the_run_and_a_study_judges_it(bench):
    bench.open(roadster.load("jump", {"landing_delay": 0.6}))
    jobs = panel(bench, Jobs)
    assert not bench.trial.result.passed
    jobs._start_design()
    bench.work(300)
    assert bench.trial.result.passed
    assert jobs._bar.value > 0
    jobs._runs.value = 40
    jobs._start_study()
    bench.work(300)
    assert f"{roadster.study(bench.scenario, runs=40).passes} of 40 runs" in jobs._report.content


def test_text_stays_text():
    text = "<img src=x onerror=alert(1)> `<b>`"
    for html in (markup.note(text), markup.refusal(text), markup.table("t", [text], [[text]])):
        assert "<img" not in html
        assert "&lt;b&gt;" in html


def test_it_listens_to_this_computer_and_its_own_page_only(running):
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
    lab = Lab(roadster.load("car"), 0)
    port, thread = lab.server.get_port(), threading.Thread(target=lab.serve)
    thread.start()
    lab.stop()
    thread.join(60)
    socket.create_server(("127.0.0.1", port)).close()
