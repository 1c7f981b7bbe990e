import json
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

import roadster
from roadster import InputError, SolverError
from roadster.cli import app
from roadster.cli.common import output_folder, parse_settings, with_exit_status
from roadster.scenario import examples


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "roadster", "--help"], capture_output=True, text=True, check=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "examples" in done.stdout
    assert not imported & {"numpy", "pydantic", "numba", "matplotlib", "scipy", "pint"}


def test_version_and_schema():
    assert CliRunner().invoke(app, ["--version"]).output == f"roadster {roadster.__version__}\n"
    assert "bodies" in json.loads(CliRunner().invoke(app, ["schema"]).output)["properties"]


def test_examples_are_listed_and_printed(tmp_path, monkeypatch):
    monkeypatch.setattr(examples, "FOLDER", tmp_path)
    (tmp_path / "base.toml").write_bytes(b"# A [bold]base.\nformat = 1\n")
    (tmp_path / "hop.toml").write_bytes(b'# Ignored.\ndescription = "A hop."\n')
    (tmp_path / "skip.toml").write_bytes(b"# Subject: Toys\n# A skip.\n")
    (tmp_path / "trip.toml").write_bytes(b'# A trip.\nextends = "skip"\n')
    listing = "Toys\n  skip  A skip.\n  trip  A trip.\n\nOther\n  base  A [bold]base.\n  hop   A hop.\n"
    assert CliRunner().invoke(app, ["examples"]).output == listing
    assert CliRunner().invoke(app, ["examples", "base"]).output == "# A [bold]base.\nformat = 1\n"
    missing = CliRunner().invoke(app, ["examples", "hopp"])
    assert missing.exit_code == 2
    assert "Did you mean hop?" in missing.output


@pytest.mark.parametrize(
    ("error", "status"),
    [
        (typer.Exit(1), 1),
        (InputError("bad \x1b[2J"), 2),
        (PermissionError(13, "Permission denied"), 2),
        (MemoryError(), 2),
        (SolverError("stuck"), 3),
        (ZeroDivisionError(), 70),
        (KeyboardInterrupt(), 130),
    ],
)
def test_exit_statuses(error, status, monkeypatch):
    def command():
        raise error

    monkeypatch.delenv("ROADSTER_TRACEBACK", raising=False)
    program = typer.Typer()
    program.command()(with_exit_status(command))
    done = CliRunner().invoke(program, [], catch_exceptions=False, color=True)
    assert done.exit_code == status
    assert "\x1b" not in done.output


def test_settings_are_toml_or_text():
    settings = ["a=2", "b = 72 km/h", "c==2*a", "d.e=[1, 2]", "d.f=false", "g=.5", "h=1\ni=2"]
    expected = {"a": 2, "b": "72 km/h", "c": "=2*a", "d.e": [1, 2], "d.f": False, "g": ".5", "h": "1\ni=2"}
    assert parse_settings(settings) == expected
    for bad in (["mass"], ["=3"], ["a=1", "a=2"]):
        with pytest.raises(InputError, match="--set"):
            parse_settings(bad)


def test_output_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert output_folder(None, "roll") == Path("results/roll")
    assert output_folder(None, "roll", "study") == Path("results/roll-study")
    Path("taken").touch()
    with pytest.raises(InputError, match="is a file"):
        output_folder(Path("taken/below"), "roll")
