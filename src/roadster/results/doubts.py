"""Warnings that a run's motion or metrics may not mean what they seem to."""

import math
from collections.abc import Iterator, Sequence

from roadster.engine.codes import FAR, GENTLE
from roadster.results.run import Recording
from roadster.results.summary import Event, Metrics
from roadster.scenario import Arc, Box, Scenario
from roadster.scenario.metrics import FORCE_PEAKS

_OF_FORCE = ("N", "N*m", "m/s^2", "rad/s^2")
_SOFTENING = {
    "impact": "give the contact a stiffness",
    "limit": "slow the joint before it gets there",
    "taut": "use a spring in place of the rope",
}
_HARDER = 1.01  # times the touchdown's speed,
_NOTICEABLE = 0.01  # and this many m/s more
_LEDGER, _LEDGER_TOLERANCES = 1e-3, 100.0  # A residual is doubted above the first, and above this many tolerances.


def doubts(recording: Recording, events: Sequence[Event], metrics: Metrics) -> list[Iterator[str]]:
    """The warnings of each kind."""
    scenario = recording.plan.model.scenario
    found = [_unbounded(scenario, metrics), _trespasses(recording), _overlaps(recording), _missed_edges(recording)]
    return [
        *found,
        _harder_landings(scenario, events, metrics),
        _beyond_atmosphere(recording),
        _unseen_impulses(recording, events),
    ]


def open_ledger(scenario: Scenario, metrics: Metrics) -> Iterator[str]:
    """A fixed step promises no accuracy, so its residual is the user's to judge."""
    residual = next(iter(metrics.values()))["energy_residual"] or 0.0
    if scenario.run.step is None and residual > max(_LEDGER, _LEDGER_TOLERANCES * (scenario.run.tolerance or 0.0)):
        yield (
            f"The energy ledger is out by {100 * residual:.2g} %, far more than run.tolerance allows, so the motion is "
            "in doubt. The column energy_error shows when that happens. Try a smaller run.tolerance."
        )


def _beyond_atmosphere(recording: Recording) -> Iterator[str]:
    if table := recording.plan.model.scenario.world.atmosphere:
        margin, time = (float(value[0]) for value in recording.outcomes.engine("air.margin.extreme", 2))
        low, high = table.altitude[0], table.altitude[-1]
        if margin < -0.01 * (high - low):
            yield (
                f"A body is {-margin:.3g} m beyond the atmosphere's table at t = {time:.3f} s, where its nearest row "
                f"is used. The table spans altitudes of {low:g} to {high:g} m, and altitude is z + world.elevation."
            )


def _first_impulse(recording: Recording, events: Sequence[Event]) -> tuple[float, str] | None:
    """When it came, and what gave it and how to soften that."""
    found = [
        (event.t, f"the {event.kind} event of {event.body} ({_SOFTENING[event.kind]})")
        for event in events
        if event.kind in _SOFTENING and event.speed > GENTLE
    ]
    joints = recording.plan.model.sites.get(("", "joints"))
    for name, part in joints.parts.items() if joints else ():
        if (time := float(recording.outcomes.read(part.record, "jump_time")[0])) < FAR:
            remedy = "start the joint at that velocity, or give the command an edge or a max_effort"
            found.append((time, f"a jump in the speed of {name}'s motor ({remedy})"))
    return min(found, default=None)


def _unseen_impulses(recording: Recording, events: Sequence[Event]) -> Iterator[str]:
    model = recording.plan.model
    bounded = [
        f"{name}.{label}"
        for name, body in model.scenario.bodies.items()
        for label, measure in body.measures.items()
        if label in body.requirements and measure.kind in ("max", "min", "integral")
        if any(model.laws.units.get(column) in _OF_FORCE for column in getattr(measure, measure.kind).variables)
    ]
    if bounded and (first := _first_impulse(recording, events)):
        yield (
            f"An impulse takes no time, so it shows in no force or acceleration that a measure reads. The true "
            f"{' and '.join(bounded)} may therefore be far greater. The first is at t = {first[0]:.3f} s: {first[1]}."
        )


def _unbounded(scenario: Scenario, metrics: Metrics) -> Iterator[str]:
    for name, body in scenario.bodies.items():
        for metric in FORCE_PEAKS:
            if metric in body.requirements and metrics[name][metric] == math.inf:
                yield (
                    f"{name}.{metric} is unbounded, because a rigid impact takes no time. Give the contacts a "
                    "stiffness in place of their restitution, or set a requirement on impact_speed instead."
                    + " A motor's jump in speed counts too: give it an edge or a max_effort."
                    * bool(scenario.joints)
                )


def _harder_landings(scenario: Scenario, events: Sequence[Event], metrics: Metrics) -> Iterator[str]:
    """Meeting another body counts as a landing only where a requirement makes it one."""
    hardest: dict[str, Event] = {}
    for event in events:
        lands = event.other in scenario.surfaces or "touchdown_speed" in scenario.bodies[event.body].requirements
        if event.kind == "touchdown" and lands and event.speed > hardest.setdefault(event.body, event).speed:
            hardest[event.body] = event
    for name, event in hardest.items():
        speed, time = metrics[name]["touchdown_speed"], metrics[name]["touchdown_time"]
        if speed is not None and time is not None and event.speed > _HARDER * max(speed, 0.0) + _NOTICEABLE:
            yield (
                f"{name} lands harder {'earlier' if event.t < time else 'later'}, at {event.speed:.3g} m/s at "
                f"t = {event.t:.3f} s. touchdown_speed is the {speed:.3g} m/s at t = {time:.3f} s, after its longest "
                "flight; impact_speed covers every landing."
            )


def _firsts(recording: Recording, time_field: str, other_field: str) -> Iterator[tuple[str, float, int]]:
    """Each body to which something happened, when it first did, and the number of what it met."""
    for name, record in recording.plan.model.bodies.items():
        time, other = (float(recording.outcomes.read(record, field)[0]) for field in (time_field, other_field))
        if time < FAR:
            yield name, time, int(other)


def _shapes(scenario: Scenario, name: str) -> set[type]:
    tables = (scenario.surfaces, *(body.surfaces for body in scenario.bodies.values()))
    return {type(table[name]) for table in tables if name in table}


def _trespasses(recording: Recording) -> Iterator[str]:
    model = recording.plan.model
    for name, time, number in _firsts(recording, "trespass_time", "trespass_surface"):
        surface = model.names[number]
        solid = _shapes(model.scenario, surface) & {Arc, Box}
        how = f"goes {'through' if solid else 'under'}" if time else f"starts {'inside' if solid else 'under'}"
        yield (
            f"{name} {how} {surface} at t = {time:.3f} s, and nothing there stops it. "
            f"Give {name} a hull, or contacts on that side that are stiff enough to hold it."
        )


def _overlaps(recording: Recording) -> Iterator[str]:
    bodies = list(recording.plan.model.bodies)
    for name, time, other in _firsts(recording, "overlap_time", "overlap_body"):
        yield (
            f"{name} and {bodies[other]} pass through each other at t = {time:.3f} s. To make them collide, give both "
            "a hull or a stiff contact of their shape. If it is meant, name one in the other's passes_through."
        )


def _missed_edges(recording: Recording) -> Iterator[str]:
    model = recording.plan.model
    for name, time, number in _firsts(recording, "missed_time", "missed_surface"):
        surface, when = model.names[number], f"at t = {time:.3f} s"
        if all(contact.stiffness is None for contact in model.scenario.bodies[name].contacts.values()):
            yield (
                f"A rigid contact of {name} is found inside {surface} {when}: the solver missed their meeting, so the "
                "motion from there on is in doubt. Try a shorter run.max_step, or a stiffness in place of restitution."
            )
        elif Arc in _shapes(model.scenario, surface):
            yield (
                f"A support of {name} goes into {surface} through an edge {when}, and does not feel it. "
                "To drive onto it, start the arc level with the road, and enter it there."
            )
        else:
            yield (
                f"A support of {name} strikes the side of {surface} {when}, just under its top: to a point, any step "
                "or gap is a wall. To ride over it, give that surface joins = the road's name, or the support a radius."
            )
