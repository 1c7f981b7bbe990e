"""`roadster run` as a user meets it: statuses, messages, and what happens to the files in a folder."""

import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

import roadster
from roadster.cli import app

STONE = """# My own notes.
format = 1
run = { duration = 1, sample = 0.1 }
parameters = { mass = 2, push = 0, start = 0.5 }

[bodies.stone]
mass = "= mass"
inertia = 1
commands.kick = { start = "= start", force = ["= push", 0, 0] }
requirements.final_x = { max = 1 }
"""
DATA = {"scenario.toml", "trajectory.csv", "events.csv", "summary.json"}
LIST = ".roadster-run"


@pytest.fixture(autouse=True)
def _in_a_folder_with_a_scenario(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("stone.toml").write_text(STONE)


def run(*arguments, pictures=False):
    return CliRunner().invoke(app, ["run", *arguments, *["--data-only"] * (not pictures)], catch_exceptions=False)


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("setting", "status", "words"),
    [("push=1", 0, "PASSED"), ("push=100", 1, "FAILED"), ("mass=-1", 2, "stone.mass"), ("push=1e308", 3, "t = 0.5 s")],
)
def test_exit_statuses(setting, status, words):
    command = [sys.executable, "-m", "roadster", "run", "stone.toml", "--data-only", "--set", setting]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == status
    assert words in (done.stdout if status < 2 else done.stderr)
    assert "Traceback" not in done.stderr
    assert "Warning" not in done.stderr
    assert {path.name for path in Path().glob("results/stone/*")} == (set() if status == 2 else DATA | {LIST})


@pytest.mark.parametrize(("start", "rows"), [(0.45, 5), (0, 0)])
def test_a_solver_failure_keeps_the_run_so_far(start, rows):
    done = run("stone.toml", "--mat", "--set", "push=1e308", "--set", "mass=1e-6", "--set", f"start={start}")
    kept = roadster.open_run("results/stone")
    assert (done.exit_code, kept.passed, len(kept["t"])) == (3, False, rows)
    assert kept["stone_z"] == pytest.approx(-9.81 * kept["t"] ** 2 / 2)
    assert f"t = {start} s because the numbers overflowed" in kept.failure
    assert kept.failure in done.output


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('mass = "= mass"', "mass = nan", "bodies.stone.mass"),
        ('mass = "= mass"', 'mass = "2 m"', "bodies.stone.mass"),
        ("inertia = 1", "inertia = [1, 1, 5]", "bodies.stone.inertia"),
        ("inertia = 1", "inertia = 1\npositon = [0, 0, 1]", "position"),
        ('force = ["= push", 0, 0]', 'thrust = [1, 0, 0], on = ["jet"]', "bodies.stone.commands.kick"),
        ('start = "= start"', "start = 0.5, end = 0.2", "bodies.stone.commands.kick"),
        ("format = 1", 'extends = "stone.toml"', "cycle"),
        ("= mass", "= __import__('os').getcwd()", "bodies.stone.mass"),
        ("= mass", "= 9**9**9**9", "bodies.stone.mass"),
        ("[bodies.stone]", "[bodies.stone", "line 6"),
        ("format = 1", "format = 2", "format"),
        ("duration = 1,", "duration = 1e9,", "run."),
        ("inertia = 1", 'inertia = "\\u001b[31m[bold]red"', "[bold]red"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(old, new, words):
    Path("stone.toml").write_text(STONE.replace(old, new))
    done = run("stone.toml")
    assert done.exit_code == 2
    assert "stone.toml" in done.output
    assert words in done.output
    assert "\x1b" not in done.output
    assert not Path("results").exists()


@pytest.mark.parametrize("name", [*sorted(DATA), "result.mat", "animation.gif", "replay.html", "figures/strobe.png"])
def test_a_users_file_is_never_replaced(name):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("t,x,z\n0,1,2\n")
    before, done = files(), run("stone.toml", "--out", ".")
    assert done.exit_code == 2
    assert str(Path(name)) in done.output
    assert "PASSED" not in done.output
    assert files() == before


def test_running_beside_ones_own_scenario_toml():
    Path("stone.toml").rename("scenario.toml")
    assert [run(source, "--out", ".").exit_code for source in ("scenario.toml", ".")] == [0, 0]
    assert roadster.open_run(".").passed
    assert run(".", "--out", ".", "--set", "mass=3").exit_code == 2
    assert Path("scenario.toml").read_text() == STONE


def test_a_second_run_replaces_the_first_and_names_what_is_left():
    run("stone.toml", "--out", "out", "--mat")
    Path("out/notes.txt").write_text("mine")
    done = run("stone.toml", "--out", "out", "--set", "mass=3")
    assert "do not show this run: result.mat" in done.output
    assert {path.name for path in Path("out").iterdir()} == DATA | {LIST, "result.mat", "notes.txt"}
    assert roadster.load("out").bodies["stone"].mass == 3


def test_video_without_its_extra_is_refused_before_simulating(monkeypatch):
    monkeypatch.setitem(sys.modules, "imageio_ffmpeg", None)
    done = run("stone.toml", "--video", pictures=True)
    assert done.exit_code == 2
    assert done.output.startswith("Error: MP4 needs the video extra")
    assert not Path("results").exists()


def test_ctrl_c_gives_130_and_no_files(monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr("roadster.results.simulate", interrupt)
    done = run("stone.toml")
    assert (done.exit_code, done.output, Path("results").exists()) == (130, "Interrupted.\n", False)


@pytest.mark.parametrize(("angle", "noted"), [("40", True), ("0.7", False), ("40 deg", False)])
def test_a_bare_angle_that_looks_like_degrees_is_pointed_out(angle, noted):
    Path("tilted.toml").write_text('extends = "stone.toml"\nparameters.tilt = "5 deg"')
    assert ("so tilt is 2,292 deg" in run("tilted.toml", "--set", f"tilt={angle}").stderr) == noted


def test_printing_a_result_gives_the_verdict_of_the_command():
    assert run("stone.toml").stdout.startswith(f"{roadster.simulate('stone.toml')}\nWrote")


def test_it_says_when_an_example_hides_a_folder_of_the_same_name():
    roadster.simulate("stone.toml").save("pendulum")
    hidden, meant = (CliRunner().invoke(app, ["run", name, "--data-only"]) for name in ("pendulum", "./pendulum"))
    assert "write ./pendulum" in hidden.stderr
    assert (meant.stderr, meant.stdout.startswith("stone")) == ("", True)


def test_it_says_when_a_folder_s_python_force_is_missing():
    push = roadster.CustomForce(function=lambda *_: ([1, 0, 0], [0, 0, 0]))
    stone = {"mass": 1, "inertia": 1, "forces": {"push": push}}
    roadster.simulate(roadster.Scenario(run={"duration": 0.1}, bodies={"stone": stone})).save("pushed")
    assert "made with Python forces" in CliRunner().invoke(app, ["run", "pushed", "--data-only"]).stderr
