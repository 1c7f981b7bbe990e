"""Stored studies: their files, resuming them, and the command."""

import csv
import json
import pickle
import shutil
import time
from pathlib import Path

import numpy as np
import pytest
from design_scenarios import CASES, SLED, THROW, command, loaded, saved, started

import roadster

FORMAT_1 = Path(__file__).parent / "format-1"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_files_hold_the_rows_exactly(tmp_path):
    runs = roadster.study(loaded(tmp_path, changes={"scatter.mass": {"sd": 5}}), 700, out=tmp_path / "out")
    with (tmp_path / "out" / "runs.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    reopened = roadster.open_study(tmp_path / "out")
    assert tuple(rows[0]) == runs.columns == reopened.columns
    for column in runs.columns:
        cells = [row[column] if column == "cause" else float(row[column] or "nan") for row in rows]
        np.testing.assert_array_equal(cells, runs[column])
        np.testing.assert_array_equal(reopened[column], runs[column])
    assert json.loads((tmp_path / "out" / "summary.json").read_text()) == runs.summary() == reopened.summary()
    assert reopened.scenario_of(0).to_toml() == runs.scenario_of(0).to_toml()


def test_any_workers_and_any_stages_give_the_same_bytes(tmp_path):
    scenario = loaded(tmp_path)
    roadster.study(scenario, 1500, workers=1, out=tmp_path / "one")
    for runs in (1, 333, 1500, 1500):
        roadster.study(scenario, runs, workers=3, out=tmp_path / "three")
    assert contents(tmp_path / "one") == contents(tmp_path / "three")


@pytest.mark.parametrize("kept", [0, 10, 3000, -1, -2])
def test_a_file_cut_anywhere_is_completed(tmp_path, kept):
    roadster.study(loaded(tmp_path), 100, out=tmp_path / "out")
    whole = contents(tmp_path / "out")
    (tmp_path / "out" / "runs.csv").write_bytes(whole["runs.csv"][:kept])
    with pytest.raises(roadster.InputError, match="of its 100 runs"):
        roadster.open_study(tmp_path / "out")
    roadster.study(loaded(tmp_path), 100, out=tmp_path / "out")
    assert contents(tmp_path / "out") == whole


def test_a_killed_study_resumes(tmp_path):
    rows = tmp_path / "killed" / "runs.csv"
    with started("study", CASES / "hop.toml", "--runs", 10**6, "--seed", 4, "--out", rows.parent) as process:
        try:
            while not (rows.exists() and rows.stat().st_size > 50_000):
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.02)
            with pytest.raises(roadster.InputError, match="another study is writing"):
                roadster.study(CASES / "hop.toml", 10**6, seed=4, out=rows.parent)
        finally:
            process.kill()
    runs = rows.read_bytes().count(b"\n") + 300
    assert command("study", rows.parent, "--runs", runs, "--data-only").exit_code == 0
    roadster.study(CASES / "hop.toml", runs, seed=4, out=tmp_path / "whole")
    assert contents(rows.parent) == contents(tmp_path / "whole")


@pytest.mark.parametrize(
    "words", [["--seed", 1], ["--set", "mass=11"], ["--grid", "mass=9,10"], ["--runs", 20], ["--set", "run.duration=5"]]
)
def test_another_study_is_refused_and_kept(tmp_path, words):
    start = ["study", saved(tmp_path, SLED), "--runs", 50, "--out", tmp_path / "out", "--data-only"]
    assert command(*start).exit_code == 0
    before = contents(tmp_path / "out")
    outcome = command(*start, *words)
    assert (outcome.exit_code, contents(tmp_path / "out")) == (2, before)
    assert "--overwrite" in outcome.output
    assert command(*start, *words, "--overwrite").exit_code == 0
    assert len(roadster.open_study(tmp_path / "out")) in (20, 50, 100)


@pytest.mark.parametrize("name", ["runs.csv", "scenario.toml", "summary.json"])
def test_files_that_are_not_a_studys_are_never_replaced(tmp_path, name):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / name).write_text("mine")
    with pytest.raises(roadster.InputError, match=name):
        roadster.study(loaded(tmp_path), 5, out=tmp_path / "out", overwrite=True)
    assert contents(tmp_path / "out") == {name: b"mine"}


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("runs.csv", b"\n7,", b"\n8,"),
        ("runs.csv", b"\n7,", b"\n7,1,"),
        ("runs.csv", b"\n7,", b"\n\0\0\n7,"),
        ("runs.csv", b",,1\n", b",,0\n"),
        ("runs.csv", b"offset", b"onset"),
        ("study.json", b'"format": 1', b'"format": 2'),
        ("study.json", b'"seed": 0', b'"seed": "0"'),
        ("study.json", b"{", b"["),
        ("scenario.toml", b"10 kg", b"11 kg"),
    ],
)
def test_a_damaged_folder_is_refused_and_kept(tmp_path, name, old, new):
    out = tmp_path / "out"
    roadster.study(loaded(tmp_path), 20, out=out)
    (out / name).write_bytes((out / name).read_bytes().replace(old, new, 1))
    before = contents(out)
    with pytest.raises(roadster.InputError, match=name):
        roadster.open_study(out)
    with pytest.raises(roadster.InputError, match=name):
        roadster.study(loaded(tmp_path), 30, out=out)
    assert contents(out) == before


def edit_cell(path, run, column):
    rows = [line.split(",") for line in path.read_text().splitlines()]
    place = rows[0].index(column)
    rows[run + 1][place] = repr(float(rows[run + 1][place]) + 1e-6)
    path.write_text("".join(",".join(row) + "\n" for row in rows))


@pytest.mark.parametrize(("column", "said"), [("offset", "run 7 has another offset"), ("sled_final_x", "not those")])
def test_an_edited_value_is_refused_and_kept(tmp_path, column, said):
    roadster.study(loaded(tmp_path), 20, out=(out := tmp_path / "out"))
    edit_cell(out / "runs.csv", 7, column)
    before = contents(out)
    with pytest.raises(roadster.InputError, match=said):
        roadster.open_study(out)
    with pytest.raises(roadster.InputError, match=said):
        roadster.study(loaded(tmp_path), 30, out=out)
    assert contents(out) == before


def test_windows_line_ends_are_no_edit(tmp_path):
    runs = roadster.study(loaded(tmp_path), 20, out=(out := tmp_path / "out"))
    for path in out.iterdir():
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert roadster.open_study(out).summary() == runs.summary()
    assert roadster.study(loaded(tmp_path), 30, out=out).summary() == roadster.open_study(out).summary()


def test_a_study_of_format_1_opens_whole():
    """Never write this folder again: it stands for those that users keep."""
    old, stored = roadster.open_study(FORMAT_1), json.loads((FORMAT_1 / "summary.json").read_text())
    assert ",".join(old.columns) == (FORMAT_1 / "runs.csv").read_text().splitlines()[0]
    assert (len(old), old.passes, old.causes) == (12, stored["passes"], stored["causes"])
    assert old["ball_touchdown_x"] == pytest.approx(old["speed"] ** 2 * np.sin(2 * old["angle"]) / 9.81, rel=1e-2)
    assert old.replay(3).metrics["ball"]["touchdown_x"] == pytest.approx(old["ball_touchdown_x"][3], rel=1e-4)


def test_a_study_of_format_1_is_extended_unless_a_draw_was_edited(tmp_path):
    out = shutil.copytree(FORMAT_1, tmp_path / "out")
    assert command("study", out, "--runs", 10, "--data-only").exit_code == 0
    assert len(roadster.open_study(out)) == 20
    assert (out / "runs.csv").read_bytes().startswith((FORMAT_1 / "runs.csv").read_bytes())
    edit_cell(shutil.copytree(FORMAT_1, tmp_path / "edited") / "runs.csv", 4, "speed")
    with pytest.raises(roadster.InputError, match="run 4 has another speed"):
        roadster.open_study(tmp_path / "edited")


@pytest.mark.parametrize("in_memory", [2**20, 0])
def test_a_study_can_be_pickled(tmp_path, monkeypatch, in_memory):
    monkeypatch.setattr("roadster.analysis.study.table.IN_MEMORY", in_memory)
    runs = roadster.study(loaded(tmp_path), 200)
    copy = pickle.loads(pickle.dumps(runs))
    assert copy.to_frame().equals(runs.to_frame())
    assert (copy.summary(), copy.scenario_of(5)) == (runs.summary(), runs.scenario_of(5))


def test_a_python_force_is_studied_but_not_resumed_or_replayed_from_disk(tmp_path):
    push = roadster.CustomForce(function=lambda t, state: ((1.0, 0, 0), (0, 0, 0)))
    scenario = loaded(tmp_path, changes={"bodies.sled.forces": {"push": push}, "run.max_step": 1})
    runs = roadster.study(scenario, 5, out=tmp_path / "out")
    assert runs["sled_final_x"] == pytest.approx(runs["offset"] + 3.5 + 0.8)
    assert runs.replay(2).metrics["sled"]["final_x"] == pytest.approx(runs["sled_final_x"][2])
    with pytest.raises(roadster.InputError, match="Python force"):
        roadster.study(scenario, 9, out=tmp_path / "out")
    with pytest.raises(roadster.InputError, match="Python force"):
        roadster.open_study(tmp_path / "out").replay(2)


def test_the_command_draws_a_grid_and_replays_a_row(tmp_path):
    out = tmp_path / "out"
    outcome = command("study", saved(tmp_path, THROW), "--grid", "angle=30 deg:60 deg:4", "--runs", 25, "--out", out)
    assert outcome.exit_code == 0, outcome.output
    assert "of 100 runs pass" in outcome.output
    assert {path.stem for path in out.glob("*.png")} == {"histograms", "causes", "influence", "landing", "pass-map"}
    runs = roadster.open_study(out)
    assert runs.grid["angle"] == pytest.approx(np.radians([30, 40, 50, 60]))
    assert command("study", out, "--replay", 6, "--data-only").exit_code == 0
    assert roadster.open_run(out / "run-6").metrics["ball"]["touchdown_x"] == pytest.approx(runs["ball_touchdown_x"][6])
    assert command("study", out, "--replay", 100).exit_code == 2


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--runs", 0], "runs"),
        (["--runs", 10**12], "runs"),
        (["--seed", -1], "seed"),
        (["--workers", 0], "workers"),
        (["--set", "scatter.offset=false"], "[scatter]"),
        (["--set", "scatter.mas={sd=1}"], "mass"),
        (["--set", "parameters.run=1", "--set", "scatter.run={sd=1}"], "Rename"),
        (["--grid", "mas=1,2"], "mass"),
        (["--grid", "mass=1 m,2 m"], "1 m"),
        (["--grid", "mass=1,nan"], "nan"),
        (["--grid", "mass=1,= 2 * force"], "formula"),
        (["--grid", "mass=1,1"], "repeats"),
        (["--grid", "mass=1:2"], "FROM:TO:COUNT"),
        (["--grid", "mass=1:2:0.5"], "FROM:TO:COUNT"),
        (["--grid", "mass=1:2:2000", "--grid", "force=1:2:2000"], "cells"),
        (["--replay", 0], "holds no study"),
        (["--scheduler", ""], "not an address"),
        (["--scheduler", "", "--workers", 2], "not both"),
    ],
)
def test_bad_input(tmp_path, words, said):
    outcome = command("study", saved(tmp_path, SLED), "--out", tmp_path / "out", *words)
    assert outcome.exit_code == 2
    assert said in outcome.output
    assert not (tmp_path / "out").exists()
