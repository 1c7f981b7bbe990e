"""The energy ledger: the change of energy, worked out afresh from the motion, against the work of every force."""

import numpy as np

from roadster.analysis.motion import stacked, weighed
from roadster.analysis.verify.findings import Evidence, bounded
from roadster.analysis.wheels import wheels_share
from roadster.engine.registry import WORKS
from roadster.results import Result
from roadster.scenario import Scenario

CHECK = "energy"
BALANCED = 1e-3
"""The share of the largest term by which a balance of energy or momentum may be out."""
_WORKS = (*WORKS, "impact", "edge")
_LOSSES = ("work_damping", "work_impact")


def check_energy(scenario: Scenario, result: Result) -> Evidence:
    kinetic, potential = np.zeros((2, len(result["t"])))
    for name, body in scenario.bodies.items():
        mass, _, inertia = weighed(result, name, body)
        velocity, rates = stacked(result, f"{name}_", "vx vy vz"), stacked(result, f"{name}_", "p q r")
        kinetic += (mass * (velocity**2).sum(axis=1) + np.einsum("ni,nij,nj->n", rates, inertia, rates)) / 2
        kinetic += wheels_share(result, name, body)[1]
        potential += mass * scenario.world.gravity * result[f"{name}_z"]
    stored = {"kinetic": kinetic, "potential": potential, "spring": result["energy_spring"]}
    works = {f"work_{name}": result[f"work_{name}"] for name in _WORKS if f"work_{name}" in result.columns}
    terms = {name: values - values[0] for name, values in (stored | works).items()}
    error = np.sum([terms[name] for name in stored], axis=0) - np.sum([terms[name] for name in works], axis=0)
    # A body at rest has no terms but rounding; its energy of position sets the scale of that.
    largest = max(kinetic.max(), 1e-3 * abs(potential[0]), 1e-12, *(np.abs(term).max() for term in terms.values()))
    gained = max(float((terms[name] - np.minimum.accumulate(terms[name])).max()) for name in _LOSSES)
    note, limit = f"the largest term is {largest:.4g} J", BALANCED * largest
    findings = [
        bounded(CHECK, "", "change of energy less all work", np.abs(error).max(), limit, "J", note),
        bounded(CHECK, "", "energy given by dampers and impacts", gained, limit, "J"),
    ]
    shown = {name: values for name, values in terms.items() if np.abs(values).max() > 1e-6 * largest}
    return Evidence(findings, {"ledger": {"t": result["t"], **shown, "error": error}})
