"""Spins: one about the unstable middle axis, and why a turn did not end upright and still.

With principal moments I1 < I2 < I3, a wobble on a free spin w about the middle axis grows as exp(k w t), where
k^2 = (I3 - I2)(I2 - I1) / (I1 I3). That follows from linearising Euler's equations.
"""

import math
from collections.abc import Iterator

import numpy as np

from roadster.analysis.advice.subject import Subject, degrees, figure
from roadster.orientation import Floats, quat_to_matrix
from roadster.scenario import Box
from roadster.scenario.inertia import singular

_AXES = ("roll", "pitch", "yaw")
_ALIGNED = math.cos(math.radians(20))
_HARMFUL_GROWTH = 10.0
_FEWEST_SAMPLES = 20  # in a flight, to read its pulses from the columns
_NO_SPIN = 1e-3  # rad/s
_STILL = 0.05  # of the greatest angular momentum


def _axis_name(direction_B: Floats) -> str:
    return _AXES[int(abs(direction_B).argmax())]


def middle_axis(subject: Subject) -> Iterator[str]:
    """The spin is about the unstable middle axis. Locked axes, feedback and wings all hold it."""
    body = subject.body
    if body.planar or body.control or (body.aero and body.aero.wings) or singular(body.mass_properties()[2]):
        return
    (least, middle, greatest), axes = np.linalg.eigh(subject.inertia)
    growth = math.sqrt((greatest - middle) / greatest * (middle - least) / least)
    if growth < 0.05:
        return
    rates, spans = _planned_rates(subject) if subject.result is None else _flown_rates(subject)
    about = abs(rates @ axes[:, 1])
    angle = float((about * spans)[about > _ALIGNED * np.linalg.norm(rates, axis=1)].sum())
    if growth * angle > math.log(_HARMFUL_GROWTH):
        yield (
            f"{subject.name} spins about its {_axis_name(axes[:, 1])} axis, which has the middle moment of inertia "
            f"({figure(middle)} kg*m^2, between {figure(least)} and {figure(greatest)}) and is unstable: a small "
            f"wobble grows {figure(math.exp(growth * math.tau))} times in each turn. Any imbalance will tumble it, "
            "unless it has feedback or spins about another axis."
        )


def _planned_rates(subject: Subject) -> tuple[Floats, Floats]:
    """The body rates that the commands would give a free body about a fixed axis, and how long each lasts."""
    start, duration = np.array(subject.body.rates), subject.scenario.run.duration
    rates, spans, timed = [], [], False
    for schedule in subject.schedules:
        span = np.diff(schedule.times)
        gained = np.linalg.solve(subject.inertia, schedule.moment_B.T).T * span[:, None]
        rates.append(np.cumsum(gained, axis=0) - gained / 2)
        spans.append(span)
        if schedule.after is None:
            timed = True
            rates[-1] = np.vstack([np.zeros(3), rates[-1], gained.sum(axis=0)]) + start
            spans[-1] = np.hstack([schedule.times[0], span, duration - schedule.times[-1]])
    if not timed:
        rates.append(start[None])
        spans.append(np.array([duration]))
    return np.vstack(rates), np.hstack(spans)


def _flown_rates(subject: Subject) -> tuple[Floats, Floats]:
    """The body rates in flight up to any crash, after which a tumble needs no explaining."""
    assert subject.result is not None
    times = subject.result["t"]
    rows = times <= next((event.t for event in subject.events if event.kind == "crash"), math.inf)
    for contact in subject.body.contacts:
        rows &= ~(subject.column(f"{contact}_normal") > 0)
    return subject.columns("p q r")[:-1][rows[:-1]], np.diff(times)[rows[:-1]]


def failed_turn(subject: Subject) -> Iterator[str]:
    """Why a body that its nozzles set turning came down tilted or still turning."""
    result, control = subject.result, subject.body.control
    if result is None or not subject.body.thrusters:
        return
    failed = {check.metric for check in result.requirements if check.body == subject.name and not check.passed}
    crash = next((event for event in subject.events if event.kind == "crash"), None)
    if not crash and not any(metric.endswith(("_tilt", "_rate", "_turns")) for metric in failed):
        return
    flight = _flight(subject, crash.t if crash else math.inf)
    if flight is None:
        return
    began, end = flight
    struck = subject.scenario.surfaces.get(crash.other) if crash and crash.t <= end else None
    if isinstance(struck, Box) and struck.obstacle:
        return  # the obstacle cut the turn short, as the verdict says
    if control is None:
        yield from _pulse_account(subject, began, end)
    elif control.turn:
        kind, _, part = (control.after or "").partition(":")
        origin = next((e.t for e in subject.events if e.kind == kind and part in ("", e.part)), 0.0)
        left = origin + control.turn.start + control.turn.duration - end
        if 0 < left < control.turn.duration:
            yield (
                f"{subject.name} came down at t = {end:.3f} s, {figure(left)} s before its planned turn was to end. "
                "Shorten the turn, start it sooner, or fly higher."
            )


def _flight(subject: Subject, crash_time: float) -> tuple[float, float] | None:
    """The start and end of the longest flight before any crash."""
    flights, began = [], 0.0
    for event in subject.events:
        if event.kind == "takeoff":
            began = event.t
        elif event.kind == "touchdown" and began < crash_time:
            flights.append((began, min(event.t, crash_time)))
    return max(flights, key=lambda flight: flight[1] - flight[0], default=None)


def _pulse_account(subject: Subject, began: float, end: float) -> Iterator[str]:
    """Follow the nozzles' angular impulse about the axis of the spin, up to the landing."""
    assert subject.result is not None
    times = subject.result["t"]
    first, rows = np.searchsorted(times, [began, end]).tolist()
    if rows - first < _FEWEST_SAMPLES:
        return
    momentum = subject.columns("hx hy hz")[:rows]
    fastest = first + int(np.linalg.norm(momentum[first:], axis=1).argmax())
    peak = float(np.linalg.norm(momentum[fastest]))
    impulse = subject.columns("angular_impulse_x angular_impulse_y angular_impulse_z")[:rows]
    if peak <= _NO_SPIN * np.trace(subject.inertia) or np.linalg.norm(impulse, axis=1).max() <= _STILL * peak:
        return
    axis = momentum[fastest] / peak
    if np.linalg.norm(np.cross(momentum[-1], axis)) > 0.2 * peak:
        return  # not a turn about one axis
    name = _axis_name(axis @ quat_to_matrix(subject.columns("qw qx qy qz")[fastest]))
    along, left = impulse @ axis, float(momentum[-1] @ axis)
    given, taken = float(along[fastest]), float(along[fastest] - along[-1])
    if abs(left) > _STILL * peak:
        rate = float(np.linalg.norm(subject.columns("p q r")[rows - 1]))
        braking = along[-2] - along[-1] > _STILL * peak * (times[1] - times[0]) and left > 0
        yield (
            f"{subject.name} came down at t = {end:.3f} s still turning in {name} at {degrees(rate)}/s. "
            + _imbalance(peak, given, taken, left, braking)
        )
    else:
        yield from _wrong_angle(subject, name, rows - 1, fastest)


def _imbalance(peak: float, given: float, taken: float, left: float, braking: bool) -> str:
    source = f"The nozzles gave it an angular impulse of {figure(given)} N*m*s"
    if abs(peak - given) > _STILL * peak:
        source = f"Its angular momentum reached {figure(peak)} N*m*s, {figure(given)} of it from the nozzles"
    if taken <= _STILL * peak:
        return f"{source}, and no pulse took that back in time. Balance the thrust, or stop the spin sooner."
    if braking:
        remedy = "That pulse was still under way: start it sooner, or fly higher."
    else:
        remedy = f"Give that pulse {100 * abs(left) / taken:.0f} % {'more' if left > 0 else 'less'} impulse."
    outcome = f"left {figure(left)}" if left > 0 else f"reversed the spin by {figure(-left)}"
    return f"{source}; the stopping pulse took back {figure(taken)}, which {outcome}. {remedy}"


def _wrong_angle(subject: Subject, name: str, last: int, fastest: int) -> Iterator[str]:
    index = _AXES.index(name)
    turned, rate = math.tau * float(subject.column(f"{name}_turns")[last]), subject.column("pqr"[index])[fastest]
    excess = math.remainder(turned + subject.body.attitude[index], math.tau) * math.copysign(1, rate)
    if abs(excess) > math.radians(2) and abs(turned) > math.pi / 2:
        yield (
            f"{subject.name} stopped its {name} after {degrees(abs(turned))}, which is {degrees(abs(excess))} "
            f"{'past' if excess > 0 else 'short of'} level. At {degrees(abs(rate))}/s, the stopping pulse should come "
            f"{figure(abs(excess / rate))} s {'sooner' if excess > 0 else 'later'}."
        )
