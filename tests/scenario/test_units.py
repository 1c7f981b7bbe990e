import math
import subprocess
import sys

import pint
import pytest
from scenario_samples import CART

from roadster import Body, Command, Control, InputError, Wing, World, load
from roadster.scenario.problems import Problem
from roadster.scenario.quantities import read_number
from roadster.scenario.units import COMMON_UNITS, read_unit, unit_from_pint

# Spellings that Pint lacks or reads otherwise.
PINT_SPELLING = {"Nm": "N*m", "kNm": "kN*m", "Ns": "N*s", "kNs": "kN*s", "rev": "revolution", "°": "deg"}
PINT_SPELLING |= {"mNm": "mN*m", "lbm": "lb", "dps": "deg/s", "G": "9.81 m/s^2"}
PRODUCTS = ["kN*s/m", "kg m^2", "kg*m**2", "km/h", "m/s/s", "m/s^2", "N/(m/s)", "lbf*ft", "deg/s", "1/deg", "kg*m^-3"]


@pytest.fixture(scope="module")
def registry():
    return pint.UnitRegistry()


@pytest.mark.parametrize("text", [*COMMON_UNITS, *PRODUCTS, "slug*ft^2", "kilonewton", "psi"])
def test_units_agree_with_pint(registry, text):
    expected = registry.Quantity(f"1.0 * ({PINT_SPELLING.get(text, text)})").to_base_units()
    powers = dict(expected.unit_items())
    unit = read_unit(text)
    assert unit.scale == pytest.approx(expected.magnitude, rel=1e-14)
    assert unit.dimension[:4] == tuple(powers.get(base, 0) for base in ("kilogram", "meter", "second", "radian"))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("15 kN", 15e3),
        ("-4.2kN", -4200),
        ("\u22125 m", -5),
        ("90°", math.pi / 2),
        (" 1e3 mm ", 1),
        ("2 kg·m²", 2),
        ("6 /s", 6),
        ("6 1/s", 6),
        (".5", 0.5),
        ("2\u00a0t", 2000),
        ("60 RPM", math.tau),
        ("3600 KTS", 1852),
        ("3 M/S", 3),
        ("36 KM/H", 10),
        ("10 FT/SEC", 3.048),
        ("1 lbm", 0.45359237),
        ("2 kg*m2", 2),
        ("2 kgm^2", 2),
        ("2 m.s-2", 2),
        ("1 slug*ft2", 1.3558179483314004),
        ("1 ft-lb", 1.3558179483314004),
        ("12 LB-IN", 1.3558179483314004),
        ("1 lb-ft2", 0.45359237 * 0.3048**2),
        ("5 N-m", 5),
        ("5 mNm", 0.005),
        ("5 µs", 5e-6),
        ("1 Mm", 1e6),
        ("1 nm", 1e-9),
    ],
)
def test_spellings(text, value):
    assert read_number(text, None) == pytest.approx(value, rel=1e-15)


@pytest.mark.parametrize(
    "text",
    ["", "kg", "1,5 kg", "2 000 kg", "1.000.5", "9**9**9 m", "1 m^999", "1 m/", "1 (m", "1 m)", "1/2", "2 ton", "nan"],
)
def test_doubtful_text_is_refused(text):
    with pytest.raises(Problem):
        read_number(text, None)


@pytest.mark.parametrize("name", ["degC", "dB", "volt", "furlongz", "becquerel"])
def test_units_outside_mechanics_are_refused(name):
    with pytest.raises(Problem):
        unit_from_pint(name)


@pytest.mark.parametrize("rate", ["1 Hz", "1 hertz", "1 MHz"])
def test_hertz_is_no_angular_rate(rate):
    with pytest.raises(InputError, match="rad/s"):
        Body(mass=1, inertia=1, rates=[0, rate, 0])


@pytest.mark.parametrize("name", ["Mm", "Ms", "Mg", "Mrad", "nm", "ns", "kn", "mN", "MN"])
def test_letter_case_counts_where_it_makes_another_unit(name):
    assert read_unit(name).scale == pytest.approx(unit_from_pint(name).scale, rel=1e-14)


@pytest.mark.parametrize("text", ["1 mn", "1 Mn", "1 MNM", "1 NS"])
def test_a_unit_whose_case_decides_is_not_guessed(text):
    with pytest.raises(Problem, match=r"letter case|mechanics"):
        read_number(text, None)


def test_the_field_tells_a_pound_of_force_from_a_pound_of_mass():
    pound = 0.45359237
    assert Body(mass="10 lb", inertia=1).mass == pytest.approx(10 * pound)
    assert Command(force=["10 lb", "-2 LBS", "16 oz"]).force == pytest.approx(
        [n * pound * 9.80665 for n in (10, -2, 1)]
    )
    assert Command(torque=["1 lb*ft", 0, 0]).torque[0] == pytest.approx(1.3558179483314004)
    with pytest.raises(InputError, match="lbf"):
        Command(force=["10 lbm", 0, 0])


def test_the_field_tells_an_acceleration_from_a_gram():
    assert World(gravity="0.5 g").gravity == World(gravity="0.5 G").gravity == 9.81 / 2
    assert Body(mass="500 g", inertia=1).mass == 0.5


def test_a_parameter_keeps_its_dimension_when_set_in_pounds(tmp_path):
    text = 'run.duration = 1\nparameters.push = "{}"\n[bodies.b]\nmass = 1\ninertia = 1\n'
    text += 'commands.c.force = ["= push", 0, 0]'
    (path := tmp_path / "s.toml").write_text(text.format("1 N"))
    assert load(path, {"push": "1 lb"}).bodies["b"].commands["c"].force[0] == pytest.approx(4.4482216152605)
    path.write_text(text.format("1 lb"))
    with pytest.raises(InputError, match="A force in pounds is lbf"):
        load(path)


def test_hertz_is_an_update_rate_and_rpm_is_not():
    assert Control(rate="0.2 kHz").rate == 200
    with pytest.raises(InputError, match="Hz"):
        Control(rate="200 rpm")


def test_a_slope_per_degree():
    assert Wing(at=[0, 0, 0], area=1, lift_slope="0.1 /deg").lift_slope == pytest.approx(18 / math.pi)


def test_common_units_do_not_start_pint(tmp_path):
    (tmp_path / "cart.toml").write_text(CART)
    code = "import sys, roadster; roadster.load('cart.toml'); assert not {'pint', 'numba', 'scipy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
