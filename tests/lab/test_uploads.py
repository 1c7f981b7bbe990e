"""What the page may send: STL models, scenarios and thrust histories."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from lab_samples import TETRAHEDRON, binary_stl, text_stl

import roadster
from roadster import InputError
from roadster.lab.draft import Draft
from roadster.lab.history import other_thrusts, rows_of, with_rows
from roadster.lab.shelf import Shelf
from roadster.lab.uploads import file_name, read_stl
from roadster.scenario.tables import ThrustRow


def read_scenario(data, name):
    return Draft.from_text(data.decode(), Path(name), Shelf(Path("store"))).scenario


GOOD_MODELS = {
    "binary": binary_stl(),
    "binary that starts like text": binary_stl(header=b"solid \xff\xfe from SolidWorks"),
    "text": text_stl(),
    "Windows text in capitals": b"\xef\xbb\xbf" + text_stl().upper().replace(b"\n", b"\r\n"),
    "UTF-16": text_stl().decode().encode("utf-16"),
    "keywords in the name": text_stl(name="vertex normal endsolid Größe"),
    "trailing bytes": binary_stl() + bytes(137),
    "trailing bytes, and starts like text": binary_stl(header=b"solid model") + b"\r\nendsolid\r\n",
    "a count left at zero": binary_stl()[:80] + bytes(4) + binary_stl()[84:],
    "padded text": text_stl() + bytes(100),
    "UTF-32": text_stl().decode().encode("utf-32"),
    "a Japanese name": text_stl(name="部品＿車体").decode().encode("shift_jis"),  # noqa: RUF001
    "a Russian name": text_stl(name="Деталь").decode().encode("cp866"),
    "two solids": text_stl(TETRAHEDRON[:1]) + text_stl(TETRAHEDRON[1:]),
}
BROKEN_MODELS = {
    "empty": b"",
    "no triangles": binary_stl([]),
    "empty solid": text_stl([]),
    "cut binary": binary_stl()[:-7],
    "false count": binary_stl()[:80] + b"\xff" * 4,
    "cut binary with no count": binary_stl()[:80] + bytes(4) + binary_stl()[84:-7],
    "cut text": text_stl()[:300],
    "a word for a number": text_stl().replace(b"40", b"forty"),
    "a missing corner": text_stl().replace(b"vertex 0 0 0\n", b"", 1),
    "not finite": binary_stl([[(0, 0, 0), (1, 0, 0), (0, math.nan, 0)]]),
    "no area": text_stl([[(0, 0, 0), (1, 1, 1), (2, 2, 2)]]),
    "a picture": b"\x89PNG\r\n\x1a\n" + bytes(200),
}


@pytest.mark.parametrize("kind", GOOD_MODELS)
def test_every_form_of_stl_gives_the_same_triangles(kind):
    expected = (np.array(TETRAHEDRON) - (20, 10, 5)) / 40
    assert read_stl(GOOD_MODELS[kind], "m.stl") == pytest.approx(expected)


@pytest.mark.parametrize("kind", BROKEN_MODELS)
def test_a_broken_stl_is_refused_by_name(kind):
    with pytest.raises(InputError, match=r"^m\.stl: "):
        read_stl(BROKEN_MODELS[kind], "m.stl")


def test_an_upload_is_known_by_its_last_name_alone():
    assert file_name("C:\\models\\car.stl") == file_name("../car.stl") == "car.stl"


def test_an_uploaded_scenario_extends_the_example_and_not_a_file_of_that_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "car").write_text("not a scenario")
    scenario = read_scenario(b'extends = "car"\n[parameters]\nmass = "1500 kg"', "light.toml")
    assert (scenario.name, scenario.bodies["car"].mass) == ("light", 1500)


@pytest.mark.parametrize(
    "text",
    [
        'extends = "base.toml"',
        'extends = "./car"',
        'extends = "car"\nbodies.car.thrust_history = "history.csv"',
        'extends = "car"\nbodies.car.commands.push = { force = [1, 0, 0], curve = "curve.csv" }',
        'extends = "car"\nbodies.car.aero.wings.fin = { at = [0, 0, 0], area = 1, polar = "polar.csv" }',
    ],
)
def test_an_uploaded_scenario_opens_no_file(text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "base.toml").write_text('extends = "car"')
    (tmp_path / "history.csv").write_text("start,end,mount,frame,Fx,Fy,Fz\n0,1,jet_fl,body,0,0,-1\n")
    (tmp_path / "curve.csv").write_text("t,value\n0,0\n1,1\n")
    (tmp_path / "polar.csv").write_text("alpha [deg],CL,CD\n0,0,0.01\n5,0.5,0.02\n")
    with pytest.raises(InputError, match=r"uploaded|no such file"):
        read_scenario(text.encode(), "mine.toml")


def test_a_downloaded_scenario_opens_again():
    scenario = roadster.load("sandbox", {"speed": "12 m/s"})
    assert read_scenario(scenario.to_toml().encode(), "any.toml") == scenario


def test_rows_add_up_at_a_mount_before_its_limit():
    burn = ThrustRow(0.0, 0.1, "JET_FL", "world", (0.0, 0.0, 10e3))
    scenario = with_rows(roadster.load("sandbox", {"height": 5}), "car", {"first": burn, "second": burn})
    assert [*rows_of(scenario.bodies["car"]).values()] == [replace(burn, mount="jet_fl")] * 2
    assert roadster.simulate(scenario).metrics["car"]["thrust_impulse"] == pytest.approx(15e3 * 0.1)


def test_rows_leave_commands_with_formulas_alone():
    jump = roadster.load("jump")
    row = ThrustRow(0.0, 0.1, "jet_fl", "body", (0.0, 0.0, -1.0))
    body = with_rows(jump, "car", {"row": row}).bodies["car"]
    assert rows_of(body) == {"row": row}
    assert other_thrusts(body) == other_thrusts(jump.bodies["car"]) != []


def test_a_history_file_becomes_rows(tmp_path):
    (tmp_path / "burns.csv").write_text("start,end,mount,frame,Fx,Fy,Fz\n0,1,jet_fl,body,0,0,-5\n")
    (tmp_path / "mine.toml").write_text('extends = "car"\nbodies.car.thrust_history = "burns.csv"')
    scenario = roadster.load(tmp_path / "mine.toml")
    ((name, row),) = rows_of(scenario.bodies["car"]).items()
    longer = {name: replace(row, end=2.0)}
    assert rows_of(with_rows(scenario, "car", longer).bodies["car"]) == longer
    assert rows_of(with_rows(scenario, "car", {}).bodies["car"]) == {}


def test_a_row_with_an_unknown_mount_names_its_line():
    with pytest.raises(InputError, match=r"Line 7: .*jet_fx.* is not a thruster"):
        with_rows(roadster.load("sandbox"), "car", {"row": ThrustRow(0, 1, "jet_fx", "body", (0, 0, 0), line=7)})
