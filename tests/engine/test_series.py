"""The engine's own elementary functions, run on arrays in place of lanes."""

import numpy as np
import pytest
from pytest import approx

from roadster.engine import series

RANDOM = np.random.default_rng(0)
WIDE = RANDOM.choice([-1, 1], 5000) * 10 ** RANDOM.uniform(-9, 7, 5000)


@pytest.fixture(autouse=True)
def on_arrays(monkeypatch):
    stand_ins = {name: getattr(np, name) for name in ("clip", "floor", "sqrt", "where")}
    stand_ins |= {"lanes": float, "power_of_two": np.exp2, "exponent_of": lambda x: np.frexp(x)[1] - 1.0}
    for name, function in (stand_ins | {"sign": lambda x: np.copysign(1, x)}).items():
        monkeypatch.setattr(series, name, function)


def test_cosine_and_sine():
    angles = np.concatenate([WIDE[abs(WIDE) < 1e3], np.pi / 2 * np.arange(-9, 10)])
    assert np.array(series.cos_sin(angles)) == approx(np.array([np.cos(angles), np.sin(angles)]), abs=1e-15)
    assert series.sin(WIDE) == approx(np.sin(WIDE), abs=1e-15)


def test_arc_tangent():
    rise, run = np.append(WIDE, [0, 0, 0, 1, -1]), np.append(WIDE[::-1], [0, 1, -1, 0, 0])
    assert series.atan2(rise, run) == approx(np.arctan2(rise, run), rel=2e-15, abs=0)


def test_decay_and_logarithm():
    assert series.decay(abs(WIDE)) == approx(np.exp(-abs(WIDE)), abs=1e-15)
    assert series.logarithm(abs(WIDE)) == approx(np.log(abs(WIDE)), rel=1e-15, abs=1e-15)
