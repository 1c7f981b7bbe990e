import csv
import json
import pickle
import shutil
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pandas
import pytest
from pytest import approx
from scenes import FLOOR, G, ball, scene
from scipy.io import loadmat

import roadster
from roadster import InputError

FORMAT_1 = Path(__file__).parent / "format-1"
CRASHED = Path(__file__).parent / "format-1-crash"


@pytest.fixture(scope="module")
def result():
    return roadster.simulate(roadster.load("roll-short", {"run.sample": 0.05}))


def bounce(name="b", height=1.0):
    return roadster.simulate(scene(0.6, {name: ball(position=[0, 0, height])}, FLOOR, sample=0.1))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def backwards(text):
    heading, *rows = text.splitlines(True)
    return "".join([heading, *rows[::-1]])


def exact_frame(folder):
    return pandas.read_csv(folder / "trajectory.csv", dtype=object).map(float)


def assert_same(found, result):
    assert list(found) == list(result.columns)
    for name in result.columns:
        np.testing.assert_array_equal(found[name], result[name])
        assert found.unit(name) == result.unit(name)
    for name in ("scenario", "events", "metrics", "metric_times", "requirements", "passed", "warnings", "steps"):
        assert getattr(found, name) == getattr(result, name), name


def test_other_readers_get_the_exact_numbers(result, tmp_path):
    result.save(tmp_path, mat=True)
    frame = exact_frame(tmp_path)
    pandas.testing.assert_frame_equal(frame, result.to_frame(), check_exact=True)
    with (tmp_path / "events.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(float(row["t"]), row["kind"], row["part"]) for row in rows] == [e[:2] + e[3:4] for e in result.events]
    summary = json.loads((tmp_path / "summary.json").read_text(), parse_constant=pytest.fail)
    assert (summary["format"], summary["passed"], summary["crash"]["t"]) == (1, False, result.crash.t)
    assert summary["metrics"] == result.metrics
    assert summary["requirements"][0]["margin"] == result.metrics["car"]["clearance"] - 0.3
    matlab = loadmat(tmp_path / "result.mat", simplify_cells=True)
    for name in result.columns:
        np.testing.assert_array_equal(matlab[name], result[name])
    assert matlab["metrics"]["car"]["peak_g"] == result.metrics["car"]["peak_g"]
    assert list(matlab["events"]["kind"]) == [event.kind for event in result.events]


def test_opening_pickling_and_repeating(result, tmp_path):
    result.save(tmp_path / "first", mat=True)
    opened = roadster.open_run(tmp_path / "first")
    for copy in (opened, pickle.loads(pickle.dumps(result)), pickle.loads(pickle.dumps(opened))):
        assert_same(copy, result)
    roadster.simulate(tmp_path / "first").save(tmp_path / "second", mat=True)
    assert contents(tmp_path / "second") == contents(tmp_path / "first")


def test_a_folder_of_format_1_opens_whole(tmp_path):
    """Never write this folder again: it stands for those that users keep."""
    old, stored = roadster.open_run(FORMAT_1), json.loads((FORMAT_1 / "summary.json").read_text(encoding="utf-8"))
    frame = exact_frame(FORMAT_1)
    pandas.testing.assert_frame_equal(old.to_frame(), frame, check_exact=True)
    assert old["ball_z"][3] == approx(1.1 - G * 0.3**2 / 2)
    assert old.unit("ball_hx") == "kg*m^2/s"
    assert [event.kind for event in old.events] == list(pandas.read_csv(FORMAT_1 / "events.csv")["kind"])
    assert [check._asdict() for check in old.requirements] == stored["requirements"]
    assert (old.passed, old.metrics, list(old.warnings)) == (False, stored["metrics"], stored["warnings"])
    assert old.scenario.bodies["ball"].mass == 0.45
    bounce().save(shutil.copytree(FORMAT_1, tmp_path / "copy"))  # and it is still known as a run's own


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("summary.json", lambda text: text.replace('"format": 1', '"format": 2'), "format 2 .* Upgrade"),
        ("summary.json", lambda text: text[:200], "summary.json: .* again"),
        ("summary.json", lambda text: "[]", "summary.json: .* again"),
        ("events.csv", lambda text: text.replace("kind", "sort"), "events.csv: .* again"),
        ("trajectory.csv", lambda text: "".join(text.splitlines(True)[:3]), "2 rows, not 7"),
        ("events.csv", lambda text: "", "events.csv: .* heading"),
        ("events.csv", lambda text: text.splitlines(True)[0], "events.csv: .* before the touchdown"),
        ("events.csv", lambda text: "".join(text.splitlines(True)[:2]), "events.csv: .* have changed"),
        ("events.csv", lambda text: text.replace("floor", "wall"), "events.csv: .* have changed"),
        ("trajectory.csv", lambda text: text.replace("\n0.1,0.0,", "\n0.1,1e-9,"), "trajectory.csv: .* have changed"),
        ("trajectory.csv", lambda text: backwards(text), "trajectory.csv: .* order of time"),
        ("trajectory.csv", lambda text: text.replace("b_x", "x"), "trajectory.csv: .* columns"),
        ("scenario.toml", lambda text: text.replace("bodies.b", "bodies.c"), "other bodies or requirements"),
    ],
)
def test_a_damaged_folder_is_refused(tmp_path, name, damage, message):
    bounce().save(tmp_path)
    (tmp_path / name).write_text(damage((tmp_path / name).read_text()))
    with pytest.raises(InputError, match=message):
        roadster.open_run(tmp_path)


def test_a_crash_stored_in_format_1_opens_whole():
    """Never write this folder again either."""
    old, stored = roadster.open_run(CRASHED), json.loads((CRASHED / "summary.json").read_text(encoding="utf-8"))
    pandas.testing.assert_frame_equal(old.to_frame(), exact_frame(CRASHED), check_exact=True)
    assert (old.passed, old.crash._asdict(), old.metrics) == (False, stored["crash"], stored["metrics"])
    assert (len(old.events), old.warnings) == (27, ())


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("events.csv", lambda text: ""),
        ("events.csv", lambda text: "".join(line for line in text.splitlines(True) if "crash" not in line)),
        ("trajectory.csv", backwards),
    ],
)
def test_damage_shows_in_a_folder_without_checksums(tmp_path, name, damage):
    path = shutil.copytree(CRASHED, tmp_path / "copy") / name
    path.write_text(damage(path.read_text()))
    with pytest.raises(InputError, match=name):
        roadster.open_run(path.parent)


def test_the_same_values_saved_another_way_are_no_damage(tmp_path):
    (result := bounce()).save(tmp_path)
    for path in tmp_path.glob("*.csv"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b",0.0,", b",0,").replace(b"\n", b"\r\n"))
    assert_same(roadster.open_run(tmp_path), result)


def test_opening_a_small_run_takes_little_memory():
    roadster.open_run(FORMAT_1)  # so that imports are not counted
    tracemalloc.start()
    try:
        roadster.open_run(FORMAT_1)
        assert tracemalloc.get_traced_memory()[1] < 2**23
    finally:
        tracemalloc.stop()


def test_without_pandas_a_result_and_a_study_raise_the_same_error(monkeypatch):
    opened = roadster.open_run(FORMAT_1), roadster.open_study(FORMAT_1.parent.parent / "study" / "format-1")
    monkeypatch.setitem(sys.modules, "pandas", None)
    for rows in opened:
        with pytest.raises(ImportError, match="pip install pandas") as caught:
            rows.to_frame()
        assert isinstance(caught.value, InputError)


def test_an_edited_scenario_is_noticed_and_kept(tmp_path):
    bounce().save(tmp_path)
    bounce(height=2).save(tmp_path)
    path = tmp_path / "scenario.toml"
    path.write_text(edited := path.read_text().replace("0.6", "0.7") + "# my note\n")
    assert "changed after this run" in roadster.open_run(tmp_path).warnings[0]
    roadster.simulate(tmp_path).save(tmp_path)
    assert roadster.open_run(tmp_path).warnings == ()
    with pytest.raises(InputError, match="another folder"):
        bounce().save(tmp_path)
    assert path.read_text() == edited


def test_a_failure_while_saving_leaves_the_earlier_run_whole(tmp_path, monkeypatch):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    bounce().save(tmp_path)
    before = contents(tmp_path)
    monkeypatch.setattr("roadster.results.folder.to_json", interrupt)
    with pytest.raises(KeyboardInterrupt):
        bounce(height=2).save(tmp_path)
    assert contents(tmp_path) == before


def test_names_with_accents(tmp_path):
    result = bounce("bälle-1")
    result.save(tmp_path / "é t é", mat=True)
    assert_same(roadster.open_run(tmp_path / "é t é"), result)
    assert "b_lle_1_z" in loadmat(tmp_path / "é t é" / "result.mat")
    twins = roadster.simulate(scene(0.1, {name: {"mass": 1, "inertia": 1} for name in ("aé", "aè")}))
    with pytest.raises(InputError, match="aé_x and aè_x would both be a__x"):
        twins.save(tmp_path, mat=True)


def test_a_folder_does_not_pretend_to_hold_python_forces(tmp_path):
    push = roadster.CustomForce(function=lambda t, state: ((1, 0, 0), (0, 0, 0)))
    roadster.simulate(scene(1, {"b": {"mass": 1, "inertia": 1, "forces": {"push": push}}}, sample=0.5)).save(tmp_path)
    opened = roadster.open_run(tmp_path)
    assert (opened["b_x"][-1], opened["work_custom"][-1], opened.unit("b_applied_x")) == (approx(0.5), approx(0.5), "N")
    assert "forces written in Python" in (tmp_path / "scenario.toml").read_text()
    with pytest.raises(InputError, match="Python forces"):
        opened.at([0.5])
