"""The event log, and what events set off: commands that wait for them, the end of a flight, a crash."""

from roadster.engine.codes import BELLY, BUMPER, CRASH, FAR, GENTLE, HULL, NO_NAME, RIGID, ROOF, SIDE, TOUCHDOWN
from roadster.engine.collision.pairs import other_arm, relative_velocity
from roadster.engine.jit.compiler import compiled, inlined
from roadster.engine.jit.lanes import Lanes, Mask, Vec3, anywhere, dot, least, most, norm, vec, where
from roadster.engine.jit.layout import Table
from roadster.engine.model import Body, Engine, Pair, Trigger
from roadster.engine.model.signals import Extreme
from roadster.engine.rigid_body import centre_of, centre_velocity, point_velocity

ROOF_TILT = 0.3
"""A strike is on the roof when this much of its direction is body-down: the body is 17 degrees past its side."""

SET_DOWN = 1.0
"""Metres a second. A body that comes down on a roof more slowly than this was only put there."""

BELLY_TILT = 0.7
"""A strike is on the belly when this much is body-up: within 45 degrees of upright."""


@inlined
def put_vector(words: Table[float], start: int, vector: Vec3, lane: int) -> None:
    words[start], words[start + 1], words[start + 2] = vector.x[lane], vector.y[lane], vector.z[lane]


@inlined
def start_clock(engine: Engine, when: Mask, trigger: Trigger) -> None:
    trigger.time, engine.triggered = where(when, least(trigger.time, engine.time), trigger.time), True


@compiled
def set_off(engine: Engine, when: Mask, kind: int, body: Body, part: int) -> None:
    """Start the clock of the commands that wait for this event."""
    for trigger in body.triggers:
        meant = trigger.part < 0 or trigger.part == part or (trigger.part == HULL and BELLY <= part <= ROOF)
        if trigger.kind == kind and meant and anywhere(when):
            start_clock(engine, when, trigger)


@compiled
def happen(
    engine: Engine, when: Mask, kind: int, body: Body, part: int, other: int, sizes: Vec3, arm: Vec3, normal: Vec3
) -> None:
    """Log an event. `sizes` holds its speed, impulse and energy."""
    set_off(engine, when, kind, body, part)
    if engine.mirrored and when[0]:
        event = engine.events[min(engine.event_count, len(engine.events) - 1)]
        engine.event_count += 1
        event.kind, event.body, event.part, event.other = kind, body.index, part, other
        event.numbers[0] = engine.time[0]
        put_vector(event.numbers, 1, sizes, 0)
        put_vector(event.numbers, 4, body.position.now + arm, 0)
        put_vector(event.numbers, 7, normal, 0)


@compiled
def happen_at(engine: Engine, when: Mask, kind: int, pair: Pair, speed: Lanes, second: bool) -> None:
    """Log an event of a pair's first or second side: of a contact, or of the part of a hull that is pushed."""
    body, sizes = pair.other if second else pair.body, vec(speed, 0.0, 0.0)
    arm, normal = (other_arm(pair), -pair.normal) if second else (pair.arm, pair.normal)
    other = pair.contact.name if second else pair.other_name
    if not (pair.other_is_hull if second else pair.of_hull):
        happen(engine, when, kind, body, pair.partner.name if second else pair.contact.name, other, sizes, arm, normal)
        return
    inward = body.R.T @ normal
    around = where(abs(inward.x) > abs(inward.y), BUMPER, SIDE)
    struck = where(inward.z > ROOF_TILT, ROOF, where(inward.z < -BELLY_TILT, BELLY, around))
    for part in range(BELLY, ROOF + 1):
        happen(engine, when & (struck == part), kind, body, part, other, sizes, arm, normal)


@compiled
def _end_flight(engine: Engine, when: Mask, body: Body, other: Body, normal: Vec3) -> Lanes:
    velocity = centre_velocity(body) - point_velocity(other, centre_of(body) - other.position.now)
    speed, flight = -dot(velocity, normal), engine.time - body.takeoff_time
    longest = when & (flight > body.flight_time)
    body.airborne &= ~when
    body.flight_time = where(longest, flight, body.flight_time)
    body.touchdown_time = where(longest, engine.time, body.touchdown_time)
    body.touchdown_position = where(longest, centre_of(body), body.touchdown_position)
    body.touchdown_R = where(longest, body.R, body.touchdown_R)
    body.touchdown_normal = where(longest, normal, body.touchdown_normal)
    body.touchdown_speed = where(longest, speed, body.touchdown_speed)
    body.touchdown_rate = where(longest, norm(body.spin), body.touchdown_rate)
    for controller in body.controllers:
        controller.landed |= when & (controller.turning | controller.burning)
    return speed


@compiled
def _land_assembly(engine: Engine, landing: Mask, body: Body, pair: Pair, other: Body, normal: Vec3) -> None:
    """The bodies joined to one that lands end their flight with it."""
    member = body.next_joined if body.jointed else body
    while member.index != body.index:
        joined = landing & (member.group == body.group)
        sizes = vec(_end_flight(engine, joined, member, other, normal), 0.0, 0.0)
        happen(engine, joined, TOUCHDOWN, member, NO_NAME, pair.other_name, sizes, member.offset, normal)
        member = member.next_joined


@compiled
def crash(engine: Engine, when: Mask, pair: Pair, second: bool) -> None:
    body = pair.other if second else pair.body
    when &= ~body.crashed
    if anywhere(when):
        speed = norm(centre_velocity(pair.body) - centre_velocity(pair.other))
        body.crashed |= when
        body.crash_time = where(when, engine.time, body.crash_time)
        body.crash_speed = where(when, speed, body.crash_speed)
        engine.triggered = True
        happen_at(engine, when, CRASH, pair, speed, second)


@inlined
def _unbound(engine: Engine, when: Mask, extreme: Extreme) -> None:
    extreme.time = where(when & (extreme.value > -FAR), engine.time, extreme.time)
    extreme.value = where(when, -FAR, extreme.value)


@compiled
def jolt_jointed(engine: Engine, driven: Mask) -> None:
    """After a restart's impulses, of which joints, limits and ropes give some: find the bodies that they jerked.

    At a run's start that counts only in the lanes where a motor has `driven` its joint to another speed.
    """
    drift = 100.0 * engine.tolerance  # Closing the joints again may change a velocity by this much.
    for body in engine.bodies:
        jerked = (
            engine.busy & (driven | ~engine.fresh) & (norm(body.velocity.now - body.velocity.start) > GENTLE + drift)
        )
        _unbound(engine, jerked, body.peak_force.extreme)


@compiled
def jolt(engine: Engine, when: Mask, pair: Pair) -> None:
    """An impulse passes through a rigid pair. It takes no time, so its force has no bound."""
    when &= engine.time == engine.jolt_time
    for body in (pair.body, pair.other):
        _unbound(engine, when, body.peak_force.extreme)
        _unbound(engine, when, body.peak_load.extreme)


@compiled
def meet(engine: Engine, when: Mask, pair: Pair) -> None:
    """What follows when a pair comes together, before any impulse: a flight may end, and it may be a crash."""
    body, other = pair.body, pair.other
    speed = where(when & ~pair.shadowed, -dot(relative_velocity(pair), pair.normal), 0.0)
    for own in (body, other):
        own.impact_time = where(speed > own.impact_speed, engine.time, own.impact_time)
        own.impact_speed = most(speed, own.impact_speed)
    if pair.law == RIGID:
        engine.jolt_time = where(speed > GENTLE, engine.time, engine.jolt_time)
    for side in range(2 if pair.of_parts else 1):
        own, met, normal = (other, body, -pair.normal) if side else (body, other, pair.normal)
        landing = when & own.airborne
        if anywhere(landing):
            happen_at(engine, landing, TOUCHDOWN, pair, _end_flight(engine, landing, own, met, normal), side > 0)
            _land_assembly(engine, landing, own, pair, met, normal)
        if pair.surface.obstacle:
            crash(engine, when, pair, False)
        elif (pair.other_is_hull if side else pair.of_hull) and own.hulls[0].fragile:
            loaded = (normal.z < 0.0) & (speed < SET_DOWN) & pair.both_move
            crash(engine, when & (dot(own.R.z, normal) > ROOF_TILT) & ~loaded, pair, side > 0)
