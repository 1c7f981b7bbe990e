import math
import subprocess
import sys

import pint
import pytest
from scenario_samples import CART

from roadster import Body, Control, InputError, Wing
from roadster.scenario.problems import Problem
from roadster.scenario.quantities import read_number
from roadster.scenario.units import COMMON_UNITS, read_unit, unit_from_pint

# Spellings that Pint lacks or reads otherwise.
PINT_SPELLING = {"Nm": "N*m", "kNm": "kN*m", "Ns": "N*s", "kNs": "kN*s", "rev": "revolution", "°": "deg"}
PRODUCTS = ["kN*s/m", "kg m^2", "kg*m**2", "km/h", "m/s/s", "m/s^2", "N/(m/s)", "lbf*ft", "deg/s", "1/deg", "kg*m^-3"]


@pytest.fixture(scope="module")
def registry():
    return pint.UnitRegistry()


@pytest.mark.parametrize("text", [*COMMON_UNITS, *PRODUCTS, "slug*ft^2", "kilonewton", "psi"])
def test_units_agree_with_pint(registry, text):
    expected = registry.Quantity(1.0, PINT_SPELLING.get(text, text)).to_base_units()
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
