"""The reference scenarios, against answers from independent solvers and closed forms."""

import csv

import numpy as np
import pytest
from reference_solver import Reference
from scenes import CASES, case, events

import roadster

with (CASES / "expected.csv").open(newline="") as file:
    EXPECTED = list(csv.DictReader(file))
SOLVED = [row for row in EXPECTED if row["source"] in ("SciPy DOP853 at 1e-12", "Fresnel integrals", "quadrature")]


def measure(result, what, at):
    kind, _, name = what.rpartition(":")
    if kind == "metric":
        body, metric = name.split(".")
        return result.metrics[body][metric]
    if kind == "event":
        return events(result, name)[int(at) - 1].t
    later = result[name][result["t"] > float(at) - 1e-9]
    return np.abs(later - later[0]).max() if kind == "drift" else later[0]


@pytest.mark.parametrize("name", sorted({row["case"] for row in EXPECTED}))
def test_case(name):
    result = roadster.simulate(case(name))
    assert result.passed
    for row in (row for row in EXPECTED if row["case"] == name):
        expected = pytest.approx(float(row["value"]), abs=float(row["tolerance"]))
        assert measure(result, row["what"], row["at"]) == expected, row


@pytest.mark.parametrize("name", sorted({row["case"] for row in SOLVED}))
def test_the_reference_solver_gives_the_expected_values(name):
    reference = Reference(case(name))
    for row in (row for row in SOLVED if row["case"] == name):
        expected = pytest.approx(float(row["value"]), abs=float(row["tolerance"]) / 50)
        assert reference.value(row["what"], row["at"]) == expected, row
