"""A run whose energy does not add up says so."""

import numpy as np
import pytest
from scenes import ball, scene

from roadster import simulate
from roadster.results.outcomes import Outcomes


@pytest.mark.parametrize(
    ("residual", "run", "warned"),
    [
        (0.011, {}, True),
        (9e-4, {}, False),
        (0.011, {"tolerance": 1e-3}, False),
        (0.011, {"method": "classroom", "step": 0.01}, False),
    ],
)
def test_a_residual_far_beyond_the_tolerance_is_warned_of(monkeypatch, residual, run, warned):
    monkeypatch.setattr(Outcomes, "energy_residual", lambda *parts: np.array([residual]))
    warnings = simulate(scene(1, {"b": ball()}, **run)).warnings
    assert ["ledger is out by 1.1 %" in warning for warning in warnings] == [True] * warned
