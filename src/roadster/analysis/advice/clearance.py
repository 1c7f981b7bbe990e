"""Whether a body's hull clears a ramp, and whether its skirts come close enough to seal.

Seen from the side, a body stands on its foremost and rearmost supports, all of them compressed alike. That places the
centre of the arc in body axes, and with it the gap under any other point.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from roadster.analysis.advice.subject import Subject, degrees, figure
from roadster.orientation import Floats
from roadster.scenario import Arc, Contact, Fan
from roadster.scenario.quantities import Vector

_BRIEF = 0.05  # seconds without a seal that are not worth a mention


def _axles(subject: Subject) -> tuple[Contact, Contact]:
    contacts = sorted(subject.body.contacts.values(), key=lambda contact: -contact.at[2] - contact.radius)
    return max(contacts, key=lambda contact: contact.at[0]), min(contacts, key=lambda contact: contact.at[0])


def _compression(subject: Subject, load: float) -> float:
    return load / sum(contact.stiffness or math.inf for contact in subject.body.contacts.values())


def _gaps(subject: Subject, points: Sequence[Vector], radius: float, load: float) -> Floats | None:
    """From each point to an arc, or to flat ground for an infinite radius. None if the supports span no such arc."""
    sag = _compression(subject, load)
    front, rear = (np.array([axle.at[0], axle.at[2] + axle.radius - sag]) for axle in _axles(subject))
    half = math.dist(front, rear) / 2
    if not 0 < half < radius:
        return None
    forward = (front - rear) / (2 * half)
    offsets = np.array(points)[:, ::2] - (front + rear) / 2
    along, above = offsets @ forward, offsets @ np.array([forward[1], -forward[0]])
    if math.isinf(radius):
        return np.asarray(above)
    return np.asarray(radius - np.hypot(along, math.sqrt(radius**2 - half**2) - above))


def hull_fit(subject: Subject) -> Iterator[str]:
    """The hull will not fit the arc."""
    if subject.body.hull is None:
        return
    for name, arc in subject.arcs().items():
        strikes = [event for event in subject.events if event.kind in ("scrape", "crash") and event.other == name]
        if subject.result is None or strikes:
            yield from _hull_on(subject, subject.body.hull.points, name, arc, strikes[0].t if strikes else None)


def _hull_on(subject: Subject, points: Sequence[Vector], name: str, arc: Arc, time: float | None) -> Iterator[str]:
    lead = f"The hull of {subject.name} does not fit {name}"
    remedy = "Raise that part of the hull, stiffen the supports, or use a larger radius"
    front, rear = _axles(subject)
    if front.at[0] - rear.at[0] >= 2 * arc.radius:
        yield f"{lead}: its supports are further apart than the arc's diameter. Use a larger radius."
        return
    gaps = _gaps(subject, points, arc.radius, subject.weight + subject.peak_suction)
    if gaps is None:
        return
    if gaps.min() < 0:
        point = ", ".join(f"{entry:g}" for entry in points[int(gaps.argmin())])
        yield (
            f"{lead}: even at rest on a radius of {arc.radius:g} m, its point [{point}] would be "
            f"{figure(-gaps.min())} m inside the surface. {remedy}."
        )
    elif time is not None and subject.result is not None:
        before = subject.result["t"] <= time
        loads = [subject.column(f"{contact}_normal")[before][-1] for contact in subject.body.contacts]
        loaded = _gaps(subject, points, arc.radius, max(loads) * len(loads))
        if loaded is not None and loaded.min() < 0:
            yield (
                f"{lead} at this speed: at t = {time:.3f} s a support carries {subject.force_text(max(loads))}, "
                f"which takes up the {figure(gaps.min())} m of room that it has at rest. {remedy}; or go slower."
            )


def skirt_seal(subject: Subject) -> Iterator[str]:
    """The skirt cannot seal."""
    if not subject.body.fans or not subject.body.contacts:
        return
    commands = [block.command for block in subject.blocks("suction") if block.command.suction]
    used = {name for command in commands for name in subject.body.targets(command)}
    for name, fan in subject.body.fans.items():
        if name not in used:
            continue
        if subject.result is None:
            reason = _too_high(subject, fan)
        else:
            reason = (seen := _seen_open(subject, name, fan)) and (_too_high(subject, fan) or seen)
        if reason:
            yield f"The skirt of {subject.name}.{name} cannot seal: {reason}"


def _too_high(subject: Subject, fan: Fan) -> str | None:
    limit = f"and its max_gap is {fan.max_gap:g} m"
    flat = _gaps(subject, [fan.at], math.inf, subject.weight) if subject.stands_on_balls else None
    if flat is not None and flat[0] > fan.max_gap:
        return f"at rest it stands {figure(flat[0])} m above flat ground, {limit}. Lower it, or allow a wider gap."
    for name, arc in subject.arcs().items():
        curved = _gaps(subject, [fan.at], arc.radius, subject.weight + subject.peak_suction)
        if curved is not None and curved[0] > fan.max_gap:
            return (
                f"{name} curves away between the supports and leaves a gap of {figure(curved[0])} m, {limit}. "
                "Move it to an axle, or lower it."
            )
    return None


def _seen_open(subject: Subject, name: str, fan: Fan) -> str | None:
    """What the run shows, if the fan was on and open while every support was loaded."""
    assert subject.result is not None
    times, gap = subject.result["t"], subject.column(f"{name}_gap")
    idle = (subject.column(f"{name}_commanded") > 0) & (subject.column(f"{name}_suction") == 0) & np.isfinite(gap)
    for contact in subject.body.contacts:
        idle &= subject.column(f"{contact}_normal") > 0
    if np.diff(times)[idle[1:] & idle[:-1]].sum() < _BRIEF:
        return None
    when, widest = f"from t = {times[idle][0]:.3f} s", gap[idle].max()
    if widest > fan.max_gap:
        return (
            f"{when} its gap opens to {figure(widest)} m, and its max_gap is {fan.max_gap:g} m. "
            "Lower it, or allow a wider gap."
        )
    return f"{when} it faces more than {degrees(fan.facing)} away from the surface. Allow a larger facing angle."
