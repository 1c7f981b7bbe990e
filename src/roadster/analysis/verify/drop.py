"""The free drop against its closed forms: on springs, on a rigid contact, or through the air."""

import math

import numpy as np

from roadster.analysis.motion import body_length
from roadster.analysis.verify.findings import Evidence, Finding, Solver, bounded, compared, not_applicable
from roadster.analysis.verify.heave import Heave
from roadster.analysis.verify.lone_body import AGREEMENT, arms, on_bench, springs
from roadster.orientation import Floats, matrix_from_euler
from roadster.results import Result
from roadster.scenario import Aero, Body, Scenario
from roadster.scenario.geometry import is_ball

CHECK = "free drop"
HEIGHT = 1 / 15  # of the body's length: 0.3 m for a car
_TILT = (0.2, 0.3)  # roll and pitch, so that one rigid contact strikes first and sets the body turning


def check_drop(scenario: Scenario, name: str, solve: Solver) -> Evidence:
    body, gravity = scenario.bodies[name], scenario.world.gravity
    if gravity == 0:
        return not_applicable(CHECK, name, "there is no gravity")
    drop = _on_springs if springs(body) else _on_rigid if body.contacts else _through_air
    drop = drop if all(map(is_ball, springs(body).values())) else _until_touch
    return drop(body, name, gravity, HEIGHT * body_length(body), solve)


def _agrees(name: str, quantity: str, value: float | None, expected: float, unit: str, scale: float = 0.0) -> Finding:
    limit = AGREEMENT * (scale or abs(expected))
    return compared(CHECK, name, quantity, math.nan if value is None else value, expected, limit, unit)


def _first_touch(name: str, result: Result, gravity: float, height: float) -> list[Finding]:
    touch = next((event for event in result.events if event.kind in ("touch", "impact")), None)
    return [
        _agrees(name, f"time to fall {height:.3g} m", touch.t if touch else None, math.sqrt(2 * height / gravity), "s"),
        _agrees(name, "speed at first touch", touch.speed if touch else None, math.sqrt(2 * height * gravity), "m/s"),
    ]


def _with_history(name: str, findings: list[Finding], t: Floats, z: Floats, exact: Floats, note: str) -> Evidence:
    history = bounded(CHECK, name, "height history", np.abs(z - exact).max(), AGREEMENT * np.ptp(exact), "m", note)
    return Evidence([*findings, history], {name: {"t": t, "simulated": z, "closed form": exact}})


def _on_springs(body: Body, name: str, gravity: float, height: float, solve: Solver) -> Evidence:
    contacts, mass = springs(body), body.mass_properties()[0]
    stiffness, damping = np.array([(contact.stiffness, contact.damping) for contact in contacts.values()]).T
    heave = Heave(mass, gravity, stiffness, damping, -arms(body, contacts)[:, 2])
    start, fall = float(heave.reach.max()) + height, math.sqrt(2 * height / gravity)
    swing = math.tau * math.sqrt(mass / stiffness.sum())
    # An inertia this large holds the body level, whatever the balance of its supports.
    level = 1e15 * mass * body_length(body) ** 2
    result = solve(on_bench(body, contacts, gravity, 3 * fall + 3 * swing, position=(0, 0, start), inertia=level))
    t, findings = result["t"], _first_touch(name, result, gravity, height)
    around = np.concatenate([np.linspace(fall, fall + swing, 20_000, endpoint=False), np.linspace(fall + swing, t[-1])])
    deepest = float(heave.reach.max() - heave.heights(start, around).min())
    findings.append(_agrees(name, "deepest penetration", result.metrics["body"]["max_penetration"], deepest, "m"))
    note = "held level; a damped oscillator between free flights"
    return _with_history(name, findings, t, result["body_z"], heave.heights(start, t), note)


def _until_touch(body: Body, name: str, gravity: float, height: float, solve: Solver) -> Evidence:
    roll, pitch, fall = 0.0 if body.planar else _TILT[0], _TILT[1], math.sqrt(2 * height / gravity)
    start = height - float(arms(body, body.contacts, roll, pitch)[:, 2].min())
    keys = {"position": (0, 0, start), "attitude": (roll, pitch, 0)}
    result = solve(on_bench(body, body.contacts, gravity, fall * (1 + 1e-6), **keys))
    t, note = result["t"], "tilted, and only up to the first touch: sprung shapes and crushing have no closed form here"
    findings = _first_touch(name, result, gravity, height)
    return _with_history(name, findings, t, result["body_z"], start - gravity * t * t / 2, note)


def _on_rigid(body: Body, name: str, gravity: float, height: float, solve: Solver) -> Evidence:
    """The impulse is j = (1 + e) v / (1/m + (r x n) . inverse(I) (r x n))."""
    mass, _, inertia = body.mass_properties()
    roll, pitch = 0.0 if body.planar else _TILT[0], _TILT[1]
    label, arm = min(zip(body.contacts, arms(body, body.contacts, roll, pitch), strict=True), key=lambda c: c[1][2])
    lever = matrix_from_euler(roll, pitch, 0.0).T @ np.cross(arm, (0, 0, 1))
    # A particle or a slender bar does not turn about an axis that has no inertia.
    turning = lever @ np.linalg.pinv(np.diag([0, inertia[1][1], 0]) if body.planar else inertia, 1e-13) @ lever
    contact, fall, start = body.contacts[label], math.sqrt(2 * height / gravity), height - float(arm[2])
    restitution = contact.restitution or 0.0
    rebound = gravity * fall * ((1 + restitution) / (1 + mass * float(turning)) - 1)
    # It ends before the contact, which leaves at e times its speed, can strike again. A shape may at once.
    duration = fall * (1 + 0.25 * restitution * is_ball(contact) + 1e-6)
    keys = {"position": (0, 0, start), "attitude": (roll, pitch, 0)}
    result = solve(on_bench(body, {label: contact}, gravity, duration, **keys))
    t, findings = result["t"], _first_touch(name, result, gravity, height)
    after = float(result.at([fall * (1 + 1e-8)])["body_vz"][0])
    findings.append(_agrees(name, "vertical speed after the impact", after, rebound, "m/s", gravity * fall))
    exact = start - gravity * t * t / 2 + (rebound + gravity * fall) * np.maximum(t - fall, 0)
    return _with_history(name, findings, t, result["body_z"], exact, f"tilted, onto its contact {label}")


def _through_air(body: Body, name: str, gravity: float, height: float, solve: Solver) -> Evidence:
    drag = body.aero.linear_drag if body.aero else 0.0
    rate = drag / body.mass_properties()[0]
    result = solve(on_bench(body, {}, gravity, min(2.0, 5 / rate) if rate else 2.0, aero=Aero(linear_drag=drag)))
    t = result["t"]
    x = rate * t
    # (x - 1 + exp(-x)) / x^2, by its series where that would cancel.
    shape = np.where(x < 1e-3, 1 / 2 - x / 6 + x * x / 24, (x + np.expm1(-x)) / np.maximum(x, 1e-3) ** 2)
    note = "it has no contacts, so it falls freely" + (" against its linear drag" if drag else "")
    return _with_history(name, [], t, result["body_z"], -gravity * t * t * shape, note)
