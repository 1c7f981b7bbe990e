import json
import subprocess
import sys

from typer.testing import CliRunner

from roadster.cli import app
from roadster.cli.demo import MISSION


def invoke(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def test_run_explains_a_failure_and_exits_with_one(tmp_path):
    done = invoke("run", "backflip-mistimed", "--data-only", "--out", tmp_path)
    assert done.exit_code == 1
    assert done.output.index("First failure:") < done.output.index("Advice: ")


def test_run_reports_the_thrust_ratio(tmp_path):
    done = invoke("run", "jump-offset", "--data-only", "--out", tmp_path)
    assert done.exit_code == 0
    assert f"1.9 / 1.3 = {1.9 / 1.3:.3f}" in done.output


def test_a_run_without_pictures_loads_no_heavy_library(tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "roadster", "run", "roll", "--data-only", "--out", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert not imported & {"matplotlib", "scipy.optimize", "sympy", "pint"}


def test_demo_runs_the_mission_whatever_is_in_the_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "jump").write_text("not a scenario")
    done = invoke("demo", "--data-only")
    assert done.exit_code == 0
    assert "roadster report" in done.output
    for name in MISSION:
        assert json.loads((tmp_path / "results" / "demo" / name / "summary.json").read_text())["passed"]


def test_demo_refuses_a_blocked_folder_before_it_starts(tmp_path):
    (tmp_path / "ramp").write_text("mine")
    done = invoke("demo", "--data-only", "--out", tmp_path)
    assert done.exit_code == 2
    assert [path.name for path in tmp_path.iterdir()] == ["ramp"]
