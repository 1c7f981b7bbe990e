"""Whether a run is chaotic: how much a tiny change in its start grows."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from roadster.analysis.motion import extent, is_free_solid, pose, with_solver
from roadster.analysis.verify.findings import Evidence, Finding, Solver
from roadster.orientation import Floats, angle_between
from roadster.results import Result
from roadster.scenario import DEFAULT_TOLERANCE, Scenario

CHECK = "sensitivity"
TIGHT = 1e-11
NUDGE = 1e-8
"""Of a path's length, and in radians, over the whole run: well above the error of a run at the tight tolerance."""
CHAOTIC_GROWTH = 1e5
"""Free flight, feedback and damped bounces grow a nudge by hundreds at most."""
_BRIEF = 0.01  # of the run


class Sensitivity(NamedTuple):
    evidence: Evidence
    reference: Result
    """The run at a tight tolerance."""
    horizon: float | None
    """For a chaotic run, the time up to which its path means something."""


def tight(scenario: Scenario, factor: float = 1.0, **settings: float) -> Scenario:
    tolerance = max(1e-14, min(TIGHT, (scenario.run.tolerance or 1.0) / 10)) * factor
    method = scenario.run.method if scenario.run.step is None else "adaptive"
    return with_solver(scenario, method=method, tolerance=tolerance, **settings)


def separation(scenario: Scenario, first: Result, second: Result) -> Floats:
    """How far apart two runs are, in radians or as a share of the path, whichever is more."""
    gaps, count = [], min(len(first["t"]), len(second["t"]))
    shared = np.flatnonzero(first["t"][:count] == second["t"][:count])  # An event may stop each at its own time.
    for name in scenario.bodies:
        position, quaternion, other_position, other_quaternion = (
            values[shared] for run in (first, second) for values in pose(run, name)
        )
        gaps.append(np.linalg.norm(position - other_position, axis=1) / extent(scenario, name, position))
        gaps.append(angle_between(quaternion, other_quaternion))
    return np.asarray(np.max(gaps, axis=0))


def _nudges(scenario: Scenario, reference: Result) -> Mapping[str, Any]:
    changes: dict[str, Any] = {}
    for index, (name, body) in enumerate(scenario.bodies.items()):
        rate = NUDGE / scenario.run.duration / (index + 1)  # unequal, so that bodies also move against each other
        speed, spatial = rate * extent(scenario, name, pose(reference, name)[0]), float(not body.planar)
        way, spin = np.array([0.8, 0.5 * spatial, 0]), rate * np.array([0.6 * spatial, 0.7, 0.4 * spatial])
        if is_free_solid(scenario, name):
            changes[f"bodies.{name}.velocity"] = (body.velocity + speed * way).tolist()
            changes[f"bodies.{name}.rates"] = (body.rates + spin).tolist()
            continue
        # Joints would refuse such velocities, so it gets a brief push, of which they keep what they allow.
        (mass, _, inertia), brief = body.mass_properties(), _BRIEF * scenario.run.duration
        force, torque = mass * speed * (way + np.array([0, 0, 0.3])) / brief, np.array(inertia) @ spin / brief
        changes[f"bodies.{name}.commands.nudging_force"] = {"end": brief, "force": force.tolist(), "frame": "world"}
        changes[f"bodies.{name}.commands.nudging_torque"] = {"end": brief, "torque": torque.tolist()}
    return changes


def check_sensitivity(scenario: Scenario, solve: Solver) -> Sensitivity:
    exact = tight(scenario)
    reference = solve(exact)
    t, gap = reference["t"], separation(scenario, reference, solve(exact.changed(_nudges(scenario, reference))))
    t = t[: len(gap)]
    growth, horizon = float(gap.max() / NUDGE), None
    finding = Finding(CHECK, "", "growth of a tiny change in the start", "passed", growth, None, None, CHAOTIC_GROWTH)
    if growth > CHAOTIC_GROWTH:
        # The run's own error grows as the nudge does, and must stay well within the limits of the other checks.
        bearable = np.clip(1e-5 / (scenario.run.tolerance or DEFAULT_TOLERANCE), 30, CHAOTIC_GROWTH)
        horizon = float(t[max(1, int(np.argmax(gap > bearable * NUDGE)) - 1)])
        note = f"the run is chaotic: after t = {horizon:.3g} s trust its energy and momentum, but not its path"
        if scenario._replays:
            note = f"recorded inputs do not correct an error, so after t = {horizon:.3g} s this replay is not checked"
        finding = finding._replace(status="chaotic", note=note)
    return Sensitivity(Evidence([finding], {"nudge": {"t": t, "separation": gap}}), reference, horizon)
