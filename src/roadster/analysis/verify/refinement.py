"""Time-step refinement: each metric's error, and the order at which halving a fixed step removes it.

The error of a metric is its distance from a run at a tight tolerance, plus the doubt about that run: its distance from
one ten times looser. The order is the slope of log error against log step.
"""

import math

import numpy as np

from roadster.analysis.motion import with_solver
from roadster.analysis.verify.findings import Evidence, Finding, Solver, Status
from roadster.analysis.verify.sensitivity import Sensitivity, separation, tight
from roadster.errors import SolverError
from roadster.orientation import Floats
from roadster.results import Result
from roadster.scenario import Scenario
from roadster.scenario.metrics import metric_unit

CHECK = "refinement"
CONVERGED = 0.005
"""The share of a metric that its error may be."""
_FLOORS = {"m": 1e-4, "m/s": 2e-3, "rad": 1e-3, "rad/s": 2e-3, "s": 1e-4, "turns": 2e-4, "g": 1e-3}
"""Errors too small to matter, for metrics that are meant to be near zero."""
_RUNGS, _SPARE_RUNGS = 4, 6
_UNSTABLE = 10.0
"""Lengths of its path from the tight run. A fixed step that ends up this far away is unstable, and shows no order."""


def _ladder(scenario: Scenario, result: Result, reference: Result, solve: Solver) -> dict[float, Result]:
    """Runs at a halving step: the scenario's own, or else RK4 from about the adaptive solver's mean step."""
    run, runs = scenario.run, {}
    mean = result["t"][-1] / max(result.steps, 50)
    first = run.step or max(2.0 ** math.floor(math.log2(mean * 500)) / 1000, run.duration / 50_000)
    method = "rk4" if run.step is None else run.method
    for rung in range(_RUNGS + _SPARE_RUNGS):
        try:
            found = solve(with_solver(scenario, method=method, step=first / 2**rung))
        except SolverError:  # The step is too long to be stable.
            continue
        if run.step or separation(scenario, reference, found).max() < _UNSTABLE:
            runs[first / 2**rung] = found
        if len(runs) == _RUNGS:
            break
    return runs


def observed_order(steps: Floats, errors: Floats, noise: float) -> float | None:
    """None where fewer than three errors stand clear of the noise, or where the step makes no difference to them."""
    clear = errors > noise
    if clear.sum() < 3 or np.ptp(errors[clear]) < 0.01 * errors[clear].max():
        return None
    return float(np.polyfit(np.log(steps[clear]), np.log(errors[clear]), 1)[0])


def _number(result: Result, body: str, metric: str) -> float:
    value = result.metrics[body][metric]
    return math.nan if value is None or math.isinf(value) else value


def _distance(metric: str, first: Floats | float, second: float) -> Floats:
    gap = np.asarray(first) - second
    return np.asarray(abs((gap + math.pi) % math.tau - math.pi if metric == "touchdown_heading" else gap))


def _judged(result: Result, body: str, metric: str, best: float, doubt: float) -> Finding:
    value, unit = _number(result, body, metric), metric_unit(metric)
    error = float(_distance(metric, value, best)) + doubt
    limit, note = max(CONVERGED * abs(np.nan_to_num(best)), _FLOORS.get(unit, 1e-9)), ""
    if math.isnan(error):
        note = "has not converged: it exists at one step and not at another"
    elif error > limit:
        note = "has not converged: " + ("shorten run.step" if result.scenario.run.step else "tighten run.tolerance")
    for check in result.requirements:
        if (check.body, check.metric) == (body, metric) and not note and 0 < abs(check.margin or 0) < error:
            note = "its error is more than its requirement's margin, so the verdict is in doubt"
    status: Status = "failed" if note else "passed"
    return Finding(CHECK, body, metric, status, value, best, error, limit, unit, None, note)


def _refine(scenario: Scenario, result: Result, reference: Result, solve: Solver) -> Evidence:
    looser, ladder = solve(tight(scenario, 10)), _ladder(scenario, result, reference, solve)
    steps, findings, curves = np.array(list(ladder)), [], {}
    for body in scenario.bodies:
        table = {"step": steps}
        for metric in scenario._metrics(body).values():
            both = np.array([_number(run, body, metric) for run in (result, reference)])
            if metric == "energy_residual" or np.isnan(both).all() or (np.abs(both) < 1e-9).all():
                continue
            best = float(both[1])
            doubt = float(_distance(metric, _number(looser, body, metric), best))
            table[metric] = np.array([_number(run, body, metric) for run in ladder.values()])
            table[f"{metric} error"] = errors = _distance(metric, table[metric], best)
            order = observed_order(steps, errors, 3 * doubt + 1e-11 * max(abs(best), 1.0))
            findings.append(_judged(result, body, metric, best, doubt)._replace(order=order))
        curves[body] = table
    return Evidence(findings, curves)


def check_refinement(scenario: Scenario, result: Result, sensitivity: Sensitivity, solve: Solver) -> Evidence:
    """A chaotic run is refined up to its horizon, and those of its own metrics that differ are marked."""
    if sensitivity.horizon is None:
        return _refine(scenario, result, sensitivity.reference, solve)
    early = with_solver(scenario, duration=sensitivity.horizon)
    evidence = _refine(early, solve(early), solve(tight(early)), solve)
    span = f"up to t = {sensitivity.horizon:.3g} s"
    findings = [finding._replace(note=f"{span}; {finding.note}".rstrip("; ")) for finding in evidence.findings]
    for body in scenario.bodies:
        loose = [
            metric
            for metric in scenario._metrics(body).values()
            if metric != "energy_residual"
            and not math.isnan(_number(result, body, metric))
            and _judged(result, body, metric, _number(sensitivity.reference, body, metric), 0.0).status == "failed"
        ]
        if loose:
            note = f"have not converged, because the run is chaotic: {', '.join(loose)}"
            findings.append(Finding(CHECK, body, "metrics of the whole run", "chaotic", note=note))
    return Evidence(findings, evidence.curves)
