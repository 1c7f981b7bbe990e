"""Whether suction and speed hold a body to a ramp past vertical, by the force balance of `analysis.ramp_balance`."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from roadster.analysis.advice.subject import Subject, degrees, figure
from roadster.analysis.ramp_balance import needed_normal_load
from roadster.scenario import Arc

_STEPS = 2000  # of the forecast, over the whole run
_SLACK = 0.25  # of the weight. One axle lets go before the point-mass load has quite reached zero.


class Fall(NamedTuple):
    angle: float
    speed: float
    suction: float


def suction_hold(subject: Subject) -> Iterator[str]:
    """Suction cannot hold this speed at this angle."""
    if not subject.body.fans and not any(contact.wheel for contact in subject.body.contacts.values()):
        return
    height = max((c.at[2] + c.radius - subject.com[2] for c in subject.body.contacts.values()), default=0.0)
    for name, arc in subject.arcs().items():
        if not 0 <= height < arc.radius:
            continue
        fall = _forecast(subject, arc, height) if subject.result is None else _seen(subject, name, arc, height)
        if fall is None:
            continue
        # The worst place is the top, or the lip if that comes first.
        pull = -subject.weight * math.cos(min(arc.end_angle, math.pi))
        speed = math.sqrt(max(pull - fall.suction, 0.0) * (arc.radius - height) / subject.mass)
        suction = f"a suction of {subject.force_text(fall.suction)}" if fall.suction else "no suction"
        faster = f", or at least {figure(speed)} m/s at the top with the suction that it has" if speed else ""
        yield (
            f"{subject.name} cannot hold on to {name}: with {suction}, its normal load runs out "
            f"{'near' if subject.result is None else 'at'} {degrees(fall.angle)} and {figure(fall.speed)} m/s. "
            f"Staying on at any speed takes a suction above {subject.force_text(pull)}{faster}."
        )


def _load(subject: Subject, arc: Arc, height: float, fall: Fall) -> float:
    gravity = subject.scenario.world.gravity
    return float(needed_normal_load(subject.mass, arc.radius, height, fall.speed, fall.angle, fall.suction, gravity))


def _last_angle(subject: Subject, arc: Arc) -> float:
    """Where the centre of mass is when the foremost support reaches the lip."""
    reach = max(abs(contact.at[0] - float(subject.com[0])) for contact in subject.body.contacts.values())
    return arc.end_angle - reach / arc.radius


def _seen(subject: Subject, name: str, arc: Arc, height: float) -> Fall | None:
    assert subject.result is not None
    times = subject.result["t"]
    for event in subject.events:
        if event.kind == "crash":
            break
        if event.kind != "lift" or event.other != name:
            continue
        row = max(int(np.searchsorted(times, event.t)) - 1, 0)
        suction = sum(float(subject.column(f"{fan}_suction")[row]) for fan in subject.body.fans)
        fall = Fall(float(subject.column(f"{name}_angle")[row]), float(subject.column("speed")[row]), suction)
        if not math.pi / 2 < fall.angle < _last_angle(subject, arc) - 0.02 or _stays_on(subject, name, arc, row):
            continue
        if _load(subject, arc, height, fall) < _SLACK * subject.weight:
            return fall
    return None


def _stays_on(subject: Subject, name: str, arc: Arc, row: int) -> bool:
    """Whether, from this sample on, it still reaches the lip on its supports."""
    loaded = sum(subject.column(f"{contact}_normal")[row:] for contact in subject.body.contacts) > 0
    x, z = subject.column("x")[row:] - arc.entry[0], subject.column("z")[row:] - arc.entry[2]
    beside = (np.hypot(x, z - arc.radius) < arc.radius) & (z > arc.radius / 2)
    return bool((loaded & beside & (subject.column(f"{name}_angle")[row:] >= _last_angle(subject, arc))).any())


def _forecast(subject: Subject, arc: Arc, height: float) -> Fall | None:
    """Drive a point mass from the start up the arc, with its wheel force limited by friction."""
    body, radius = subject.body, arc.radius - height
    x, y, z = np.subtract(body.position, arc.entry)
    lined_up = x <= 0 and abs(y) < arc.width / 2 and abs(z - height) < height and math.cos(body.attitude[2]) > 0.99
    # Thrust or an event on the way up is beyond a point mass.
    scheduled = any(schedule.after is None for schedule in subject.schedules)
    if not lined_up or scheduled or any(block.command.after for block in subject.blocks("drive", "brake", "suction")):
        return None
    times, step = np.linspace(0, subject.scenario.run.duration, _STEPS, retstep=True)
    drives = subject.history("drive", times) - subject.history("brake", times)
    distance, speed = float(x), body.velocity[0]
    for drive, suction in zip(drives.tolist(), np.maximum(subject.history("suction", times), 0).tolist(), strict=True):
        here = Fall(max(distance, 0.0) / radius, speed, suction)
        if here.angle >= _last_angle(subject, arc) or not math.isfinite(speed):
            return None
        load = _load(subject, arc, height, here._replace(speed=speed if distance > 0 else 0.0))
        if load < 0:
            return here
        traction = min(max(drive, -arc.friction * load), arc.friction * load)
        speed += float(step) * (traction - subject.weight * math.sin(here.angle)) / subject.mass
        distance += float(step) * speed
    return None
