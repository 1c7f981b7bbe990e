"""The solver's settings and the world's, written into the engine's record."""

import math

import numpy as np

from roadster.elements.registry import orders
from roadster.engine import codes
from roadster.engine.integrate.methods import FIRST_REVIEW, HIGH_ORDER_BELOW, TABLEAUS, Rows
from roadster.packing.air import pack_air
from roadster.packing.arena import Number, Record
from roadster.packing.vectors import IDENTITY, ZERO, or_else
from roadster.scenario import DEFAULT_TOLERANCE, Run, Scenario

SWITCH_PRECISION = 0.01
"""Switches are located within this many metres for each unit of tolerance, and never closer than a picometre."""

SAG_PRECISION = 1e-3
"""And within this part of what a body's weight sinks its supports, or switching would keep it rattling."""

CUSTOM_STEP = 0.01
"""The longest step, in seconds, beside a user's force: the engine cannot know where that switches on."""

_STEPS_PER_WAVE = 8
_FIRST_STEP = 0.01  # seconds


def tolerance_of(run: Run) -> Number:
    return or_else(run.tolerance, DEFAULT_TOLERANCE)


def gauge_slack(run: Run) -> float:
    """The relative precision of peaks and clearance. Below its floor the search would chase rounding noise."""
    return max(10 * float(np.min(tolerance_of(run))), 1e-7)


def switch_distance(scenario: Scenario, tolerance: float) -> Number:
    distance = SWITCH_PRECISION * tolerance
    for body in scenario.bodies.values():
        if springs := [contact.stiffness for contact in body.contacts.values() if contact.stiffness is not None]:
            distance = np.minimum(distance, SAG_PRECISION * 9.81 * body.mass_properties()[0] / sum(springs))
    return np.maximum(distance, 1e-12)


def _padded(rows: Rows) -> list[float]:
    return [weight for row in rows for weight in (*row, *(0.0,) * (16 - len(row)))]


def pack_settings(engine: Record, scenario: Scenario) -> None:
    run, world, bodies = scenario.run, scenario.world, scenario.bodies.values()
    tolerance = float(np.min(tolerance_of(run)))  # A batch holds one tolerance and one step.
    adaptive = codes.ADAPTIVE_8 if tolerance < HIGH_ORDER_BELOW else codes.ADAPTIVE_5
    kind = {"rk4": codes.RK4, "classroom": codes.CLASSROOM}.get(run.method, adaptive)
    tableau, method = TABLEAUS[kind], engine["method"]
    method.set(kind=kind, stages=tableau.stages, all_stages=len(tableau.weights), step=np.min(or_else(run.step, 0.0)))
    method.set(always_implicit=run.method == "implicit", stability=tableau.stability)
    engine["stiffness"].start(unbroken=0, suspected=0, review_at=FIRST_REVIEW, wait=FIRST_REVIEW, stake=0.0)
    engine["stiffness"].start(implicit_steps=0.0, fastest=0.0)
    method.add_values("nodes", [math.fsum(row) for row in tableau.weights])
    for name, rows in (
        ("weights", tableau.weights),
        ("error_weights", tableau.errors),
        ("dense_weights", tableau.dense),
    ):
        method.add_values(name, _padded(rows))

    has_custom = any(body.forces for body in bodies)
    max_step = or_else(run.max_step, CUSTOM_STEP if has_custom and kind == adaptive else math.inf)
    for _, command, _, _ in orders(scenario):
        if command.wave and kind == adaptive:
            max_step = np.minimum(max_step, command.wave.period / _STEPS_PER_WAVE)
    engine.start(duration=run.duration).set(pause=math.inf)
    engine.set(tolerance=tolerance, max_step=max_step, gauge_slack=gauge_slack(run))
    engine.set(sharpness=1 / switch_distance(scenario, tolerance), gravity=world.gravity, steady_wind=world.wind)
    pack_air(engine["air"], world)
    engine.set(has_feedback=any(body.control for body in bodies))
    engine.start(time=0.0, status=0.0, culprit=ZERO, proposal=or_else(run.step, _FIRST_STEP), cap=math.inf)
    engine.set(stride=math.inf)
    engine.start(next_break=0.0, next_tick=math.inf, rejected=0, steps=0.0, attempts=0.0, stalls=0.0)
    engine.start(checkpoint=0.0, trend=0.0, roam=codes.FAR, recent=_FIRST_STEP)
    engine.start(work_impact=0.0, work_edge=0.0, jolt_time=-1.0)
    engine["world"].set(index=-1, R=IDENTITY)
    engine["no_surface"].set(owner=engine["world"], shape=-1)
