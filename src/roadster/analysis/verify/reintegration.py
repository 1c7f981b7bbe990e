"""The same equations integrated by SciPy's DOP853, with its own steps and its own search for events."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy.integrate import DOP853
from scipy.optimize import brentq

from roadster.analysis.motion import datum, extent, pose, without_stops
from roadster.analysis.verify.findings import Evidence, bounded, not_applicable
from roadster.analysis.verify.refinement import CONVERGED
from roadster.analysis.verify.sensitivity import tight
from roadster.orientation import Floats, angle_between, quat_normalize
from roadster.results import Result
from roadster.results.dynamics import Dynamics
from roadster.scenario import Scenario

CHECK = "SciPy replay"
TOLERANCE = 1e-10
MOST_STEPS = 12_000
"""A few seconds of work. A run that needs more is replayed only so far, and the finding says how far."""
_LEAST_STEPS = 300
_TRACKS = ("position", "quaternion_scalar", "quaternion_vector")


def _first_switch(dynamics: Dynamics, dense: Callable[[float], Floats], start: float, end: float) -> float | None:
    """The first time in a step by which a guard has fallen through zero."""

    def guard(t: float) -> float:
        return dynamics.guard(t, dense(t))

    before = start
    for after in np.linspace(start, end, 4)[1:].tolist():
        if guard(after) < 0:
            root = float(brentq(guard, before, after, xtol=1e-16, rtol=1e-15)) if guard(before) > 0 else before
            nudge = np.spacing(max(root, 1e-3))
            while root < after and (root <= start or guard(root) > 0):
                root, nudge = min(after, root + nudge), 2 * nudge
            return root
        before = after
    return None


def _steps(dynamics: Dynamics, duration: float) -> Iterator[tuple[float, Any]]:
    """The end of each step and its interpolant. They stop early where SciPy cannot go on."""
    t, (y, until), step = 0.0, dynamics.begin(), None
    while t < duration:
        until = min(until, duration)
        first = step and min(step, until - t)
        settings = {"rtol": TOLERANCE, "atol": TOLERANCE, "max_step": duration / _LEAST_STEPS, "first_step": first}
        solver, switch = DOP853(dynamics.derivative, t, y, until, **settings), None
        while switch is None and solver.status == "running":
            if solver.step() is not None:
                return
            dense, step = solver.dense_output(), solver.h_abs
            switch = _first_switch(dynamics, dense, t, solver.t)
            t = solver.t if switch is None else switch
            yield t, dense
        y, until = dynamics.restart(t, solver.y if switch is None else dense(t))


def reintegrate(scenario: Scenario, times: Floats) -> dict[str, Floats]:
    """Each body's datum and quaternion, at as many of the times as the replay reaches."""
    dynamics, done = Dynamics(tight(without_stops(scenario), 10, duration=float(times[-1]))), 0
    poses = {name: np.empty((len(times), 7)) for name in scenario.bodies}
    with np.errstate(all="ignore"):  # SciPy rejects a trial step that overflows.
        for _, (t, dense) in zip(range(MOST_STEPS), _steps(dynamics, float(times[-1])), strict=False):
            if (reached := int(np.searchsorted(times, t, side="right"))) > done:
                states = dense(times[done:reached])
                for name, rows in poses.items():
                    rows[done:reached] = np.vstack([states[dynamics.index(name, track)] for track in _TRACKS]).T
                done = reached
    return {name: rows[:done] for name, rows in poses.items()}


def check_reintegration(scenario: Scenario, result: Result, horizon: float | None) -> Evidence:
    if scenario.controller is not None:
        return not_applicable(CHECK, "", "its Python controller can step only Roadster's own solver")
    wanted = np.linspace(0, horizon or result["t"][-1], 501)
    findings, curves, columns = [], {}, result.at(wanted)
    for name, rows in reintegrate(scenario, wanted).items():
        own = wanted, datum(columns, name, scenario.bodies[name]), pose(columns, name)[1]
        t, position, quaternion = (values[: len(rows)] for values in own)
        if len(rows) < 2:
            findings.append(bounded(CHECK, name, "position", np.nan, 0.0, "m", "SciPy could not integrate this run"))
            continue
        apart = np.linalg.norm(position - rows[:, :3], axis=1)
        turned = angle_between(quaternion, quat_normalize(rows[:, 3:]))
        note = f"up to t = {t[-1]:.3g} s" if horizon or len(t) < len(wanted) else ""
        note += ", beyond which SciPy needs too many steps" if len(t) < len(wanted) else ""
        limit = CONVERGED / 5 * extent(scenario, name, position)
        findings.append(bounded(CHECK, name, "position", apart.max(), limit, "m", note))
        findings.append(bounded(CHECK, name, "attitude", turned.max(), CONVERGED, "rad", note))
        curves[name] = {"t": t, "position": apart, "attitude": turned}
    return Evidence(findings, curves)
