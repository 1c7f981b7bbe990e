import math

import numpy as np
import pytest

from roadster.scenario.formulas import FUNCTIONS, Scope, parse
from roadster.scenario.problems import Problem
from roadster.scenario.units import Dimension

SCOPE = Scope(
    {"m": 3.0, "x": 2.0, "k": 0.5},
    {"m": 4.0, "x": 2.0, "k": 0.5},
    {"m": Dimension(mass=1), "x": Dimension(length=1), "k": None},
)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("= 1 + 2 * 3", 7),
        ("= 2 * 3^2", 18),
        ("= -2**2", -4),
        ("= 7 % 4", 3),
        ("=nominal(m) - m", 1),
        ("= max(1, m, x) + min(k, x)", 3.5),
        ("= hypot(3, 4, 12)", 13),
        ("= atan2(1, -1)", 0.75 * math.pi),
        ("= cos(pi) + sqrt(abs(-9))", 2),
        ("= 1 +\n 2", 3),
    ],
)
def test_arithmetic(text, value):
    result = parse(text).evaluate(SCOPE)
    assert type(result) is float
    assert result == pytest.approx(value)


@pytest.mark.parametrize("name", [name for name in FUNCTIONS if hasattr(math, name) and name not in ("atan2", "hypot")])
def test_functions_match_the_standard_library(name):
    assert parse(f"= {name}(k)").evaluate(SCOPE) == pytest.approx(getattr(math, name)(0.5))


def test_an_array_gives_the_bits_of_its_entries():
    formula = parse("= sin(x)^2 / exp(x) + x^1.7 + atan2(x, 2) * log(x) + tanh(x)")
    values = np.random.default_rng(1).uniform(0.1, 9, 200)
    singly = [formula.evaluate(Scope({"x": float(x)}, {}, {})) for x in values]
    assert formula.evaluate(Scope({"x": values}, {}, {})).tolist() == singly


@pytest.mark.parametrize(
    "text",
    [
        "=",
        "= __import__('os').getcwd()",
        "= open(m)",
        "= m.real",
        "= [1][0]",
        "= (lambda: 1)()",
        "= 1 if m else 2",
        "= 1 < 2",
        "= True",
        "= 2j",
        "= 1 << 99999",
        "= 1,5",
        "= 2 # kg",
        "= 2 kg",
        "= sin(1, 2)",
        "= sin(*m)",
        "= sin(x=1)",
        "= nominal(2 * m)",
        "= 1\0",
        pytest.param("= " + "9" * 400, id="long number"),
        pytest.param("= " + "-" * 1900 + "1", id="deep signs"),
        pytest.param("= " + "(" * 900 + "1" + ")" * 900, id="deep brackets"),
        pytest.param("= " + "1+" * 5000 + "1", id="long"),
    ],
)
def test_only_arithmetic_is_read(text):
    with pytest.raises(Problem):
        parse(text)


@pytest.mark.parametrize("text", ["= 9^9^9^9", "= 1/0", "= sqrt(-1)", "= (-8)^0.5", "= exp(1e3)", "= 1 % 0"])
def test_failed_arithmetic_is_not_finite(text):
    assert not math.isfinite(parse(text).evaluate(SCOPE))


def test_dimensions_are_followed_where_they_are_known():
    assert parse("= m * x^2").dimension(SCOPE) == Dimension(mass=1, length=2)
    assert parse("= -sqrt(x * x) + 0.05").dimension(SCOPE) == Dimension(length=1)
    assert parse("= nominal(m) / m").dimension(SCOPE) == Dimension()
    assert parse("= m * 9.81").dimension(SCOPE) is None
    assert parse("= m * k").dimension(SCOPE) is None
    for text in ("= m + x", "= max(m, x)", "= sin(x)"):
        with pytest.raises(Problem):
            parse(text).dimension(SCOPE)
