"""Tyre files as people save them, and what is refused in them and in a wheel's keys."""

import re
import shutil
from pathlib import Path

import pytest
from pytest import approx
from scenes import scene
from wheeled import BRUSH, SPINS, TIR, final, on_rig, road, saloon

import roadster
from roadster import InputError
from roadster.scenario.loading import load_text
from roadster.scenario.tables.tir import parse_tir

TEXT = Path(TIR).read_text(encoding="utf-8")
CAR = """
run.duration = 1
surfaces.road = { shape = "plane" }
[bodies.car]
mass = 400
inertia = 50
contacts.wheel = { at = [0, 0, 0], stiffness = 2e5, wheel = true, tyre = "tyres/made-up.tir" }
"""


def edited(**values):
    text = TEXT
    for name, value in values.items():
        text, count = re.subn(rf"(?m)^{name} *=.*", "" if value is None else f"{name} = {value}", text)
        text += "" if count else f"{name} = {value}\n"
    return text


@pytest.mark.parametrize(
    "text",
    [
        TEXT.lower(),
        TEXT.replace(" ", "\t"),
        TEXT.replace("'", '"'),
        TEXT.replace("'", ""),
        TEXT.replace("$", "!"),
        TEXT.replace("e-003", "D-3").replace("= -", "= \u2212"),
        "Our test tyre\n\n" + TEXT + TEXT,
        edited(PROPERTY_FILE_FORMAT="'USER'", FITTYP=6),
        edited(PROPERTY_FILE_FORMAT=None, FITTYP=21),
        edited(IP=2e5, IP_NOM=2e5, PPX1=0.5, QSX4=0),
        TEXT.replace("[UNITS]", "(COMMENTS)\n{comment_string}\n'Size - 205/55'\n'Pressure = 2 bar'\n[UNITS]"),
    ],
    ids=range(11),
)
def test_other_spellings_mean_the_same(text):
    assert parse_tir(text) == parse_tir(TEXT)


def test_the_files_units_are_converted():
    units = {"LENGTH": "'mm'", "FORCE": "'kN'", "ANGLE": "'degrees'"}
    sizes = {"UNLOADED_RADIUS": 300, "FNOMIN": 4, "FZMAX": 9, "VXLOW": 1e3, "LONGVL": 2e4}
    assert parse_tir(edited(**units, **sizes, CAMMIN=-14.323945, CAMMAX=14.323945)) == approx(parse_tir(TEXT))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (edited(FITTYP=61), "Magic Formula 6.1"),
        (edited(PROPERTY_FILE_FORMAT="'USER'", FITTYP=62), "Magic Formula 6.2"),
        (edited(PROPERTY_FILE_FORMAT="'MF_05'"), "Magic Formula 5.0"),
        (edited(PROPERTY_FILE_FORMAT="'PAC89'"), "PAC89"),
        (edited(PROPERTY_FILE_FORMAT=None), "states no PROPERTY_FILE_FORMAT"),
        (edited(PCY1=None), "has no PCY1"),
        (edited(PDX1="1,1"), r"line 37: PDX1 = .1,1. is not a number"),
        (edited(PDX1="1e999"), "not a number"),
        (edited(LENGTH="'furlong'"), "not a known unit"),
        (edited(USE_MODE=12), "USE_MODE = 12"),
        (edited(USE_MODE=25), "turn slip"),
        (edited(QSX4=1), "QSX4 belongs to a later extension"),
        (edited(IP=2.5e5, IP_NOM=2e5, PPY1=0.5), "Set IP to IP_NOM"),
        (edited(TYRESIDE="'TOP'"), "is not a side"),
        (edited(PKY1=15), "ISO axes"),
        (edited(FNOMIN=0), "FNOMIN"),
        (edited(PTY2="-1e200"), "has a PTY2 of 1e.100 or more"),
        (edited(FZMAX=9e4), "loses all grip"),
        (TEXT + "PDY1 = 0.9\n", "gives PDY1 again"),
        (TEXT + "PDY3 0.9\n", "is not NAME = value"),
    ],
    ids=lambda value: value if len(value) < 60 else "",
)
def test_a_faulty_file_is_refused_by_name(text, message, tmp_path):
    (tmp_path / "bad.tir").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        scene(1, {"car": saloon({"tyre": str(tmp_path / "bad.tir")})}, road())


def test_a_file_is_found_beside_its_scenario_and_stored_in_it(tmp_path):
    (tmp_path / "tyres").mkdir()
    shutil.copy(TIR, tmp_path / "tyres")
    (tmp_path / "car.toml").write_text(CAR)
    (tmp_path / "wet.toml").write_text('extends = "car.toml"\nbodies.car.contacts.wheel.tyre.changes.LMUY = 0.6')
    wet = roadster.load(tmp_path / "wet.toml")
    shutil.rmtree(tmp_path / "tyres")
    stored = load_text(wet.to_toml(), "wet.toml")
    assert stored.bodies == wet.bodies
    assert [stored.bodies["car"].contacts["wheel"].tyre.magic()[name] for name in ("LMUY", "PKY1")] == [0.6, -15]
    with pytest.raises(InputError, match="an uploaded scenario may not"):
        load_text(CAR, "car.toml")


def test_the_mode_mirrors_a_tyre_or_parts_its_two_slips():
    def forces(mode, ratio, angle):
        result = on_rig({"file": TIR, "changes": {"USE_MODE": mode}}, 4000, ratio, angle)
        return final(result, "rig_wheel_", "fx fy")

    assert forces(3, 0.1, 0.1) == approx([forces(4, 0.1, 0)[0], forces(4, 0, 0.1)[1]])
    assert forces(-4, 0, 0.1)[1] == approx(-forces(4, 0, -0.1)[1])


@pytest.mark.parametrize(
    ("keys", "fields", "message"),
    [
        ({"spin_inertia": 1}, {}, "Give the contact a radius"),
        (SPINS | {"wheel": False}, {}, "Add wheel = true"),
        (SPINS | {"restitution": 0}, {}, "needs a sprung wheel"),
        (SPINS | {"spin_inertia": 550}, {}, "no inertia of its own"),
        (SPINS | {"tyre": {"cornering_stiffness": 5e4}}, {}, "slip_stiffness is missing"),
        ({"spin": 3}, {}, "Add spin_inertia"),
        ({"tyre": 5e4}, {}, "is not a tyre"),
        ({"tyre": {}}, {}, "cornering_stiffness is missing"),
        ({"tyre": BRUSH | {"file": TIR}}, {}, "cannot be given together"),
        ({"tyre": {"file": TIR, "changes": {"LMUZ": 1}}}, {}, "LMUZ.* is not a known key"),
        ({"tyre": {"coefficients": {"FNOMIN": 4000}}}, {}, "UNLOADED_RADIUS is missing"),
        ({"tyre": "nowhere.tir"}, {}, "no such file"),
        ({}, {"planar": True, "commands": {"turn": {"steer": 0.1}}}, "out of its plane"),
        ({}, {"commands": {"turn": {"steer": "5 m"}}}, "dimension"),
    ],
)
def test_faulty_keys_are_refused(keys, fields, message):
    with pytest.raises(InputError, match=message):
        scene(1, {"car": saloon(keys, **fields)}, road())


def test_derive_refuses_by_name():
    with pytest.raises(InputError, match="steer, spin_inertia or tyre"):
        roadster.derive(roadster.load("saloon"))
