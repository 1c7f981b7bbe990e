"""Rigid contacts that rest, slide or roll: the forces that keep them from sinking, with Coulomb friction.

The forces are solved for at every evaluation. Friction opposes the slip acceleration of a stuck contact, and of a
slipping one that plus its slip velocity over a short time. That is Coulomb's law exactly both when stuck and when
sliding briskly, and it rounds off the last instant of a stop, where the direction of slip is undefined.
"""

from roadster.engine.codes import FAR, PLANE
from roadster.engine.collision.pairs import contact_centre, other_arm, relative_velocity
from roadster.engine.collision.surfaces import normal_rate
from roadster.engine.constraints.solver import enlist, motion, solve_contacts
from roadster.engine.elements.friction import delivered_drive, rolling_direction
from roadster.engine.jit.compiler import compiled, inlined, separate
from roadster.engine.jit.lanes import (
    Lanes,
    Vec3,
    across,
    anywhere,
    clip,
    cross,
    dot,
    lanes,
    least,
    mask,
    most,
    norm,
    where,
    zero,
)
from roadster.engine.ledger import DRIVE_WORK, FRICTION_WORK, add_work
from roadster.engine.model import Body, Engine, Pair
from roadster.engine.rigid_body import angular_acceleration_B, point_velocity, push

STOP_TIME = 1e-4
"""Seconds over which the last of a slide dies away. It moves the stop by about g times its square, 0.1 micrometre."""

BRISK = 1e-2
"""Metres a second of slip above which that rounding fades out."""

LIFT_ACCELERATION = 1e-6
"""Outward acceleration, in m/s^2, at which a resting contact counts as lifted; well above the solver's noise."""

LIFT_GAP = 1e-9
"""And the gap, in metres, at which one that bears no load does."""

STILL = 1e-7
"""Metres a second. A contact that closes more slowly than this makes no impact."""


@inlined
def stuck_speed(engine: Engine) -> Lanes:
    """Slip slower than this is integration error, which is projected out after each step."""
    return clip(10.0 * engine.tolerance, 1e-9, 1e-4)


@compiled
def _slip_bias(engine: Engine, slip: Vec3) -> Vec3:
    speed = norm(slip)
    brisk = least(speed / BRISK, 100.0)
    excess = most(1.0 - stuck_speed(engine) / most(speed, 1e-300), 0.0)
    return slip * (excess * (1.0 + brisk * brisk) / max(STOP_TIME, engine.method.step))


@compiled
def _point_acceleration(body: Body, arm: Vec3, point_rate: Vec3) -> Vec3:
    """The rate of the velocity of whichever material point is at a contact that moves at `point_rate`."""
    angular = body.R @ angular_acceleration_B(body, body.moment * body.free_turns)
    return body.velocity.rate + cross(angular, arm) + cross(body.spin, point_rate - body.velocity.now)


@compiled
def _free_acceleration(pair: Pair) -> Vec3:
    """The relative acceleration without contact forces; along the normal, the gap's second derivative."""
    body, other, normal = pair.body, pair.other, pair.normal
    centre = contact_centre(pair)
    centre_rate = point_velocity(body, centre - body.position.now)
    drift = centre_rate - point_velocity(other, centre - other.position.now)
    turning = cross(other.spin, normal)
    if pair.of_spheres:
        turning += across(drift, normal) / (pair.gap + pair.contact.radius + pair.partner.radius)
    elif pair.surface.shape != PLANE:
        turning += normal_rate(pair.surface, centre, pair.face, normal, drift)
    point_rate = centre_rate - turning * pair.contact.radius
    acceleration = _point_acceleration(body, pair.arm, point_rate)
    if pair.both_move:
        acceleration -= _point_acceleration(other, other_arm(pair), point_rate)
    return acceleration + normal * dot(turning, pair.velocity)


@inlined
def _rolling_part(pair: Pair, vector: Vec3) -> Vec3:
    return rolling_direction(pair) * dot(vector, rolling_direction(pair)) if pair.rolls else zero()


@compiled
def _guard(pair: Pair) -> None:
    """Watch for a contact's lifting, and for a stuck one's breaking loose."""
    moved, mass = motion(pair), pair.body.mass
    outward = dot(moved, pair.normal) - pair.load / mass
    margin = 1.0 - outward / LIFT_ACCELERATION - clip(pair.gap / LIFT_GAP, 0.0, 2.0)
    pair.grip_guard.value = where(pair.touching, margin, FAR)
    slip = across(moved, pair.normal) - where(pair.skidding, _rolling_part(pair, moved), 0.0)
    spare = pair.friction * pair.load - norm(across(pair.force, pair.normal))
    if pair.rolls:
        braking = abs(dot(pair.force, rolling_direction(pair)) - pair.drive)
        spare = least(where(pair.skidding, FAR, pair.brake - braking), spare)
    margin = 1.0 + (most(spare, 0.0) / mass - norm(slip)) / LIFT_ACCELERATION
    pair.brake_guard.value = where(pair.touching & ~pair.slipping, margin, FAR)


@compiled
def _book_work(engine: Engine, pair: Pair) -> None:
    total, driving = dot(across(pair.force, pair.normal), pair.velocity), lanes(0.0)
    if pair.rolls:
        forward = rolling_direction(pair)
        driving = delivered_drive(pair.force, forward, pair.drive, pair.brake) * dot(forward, pair.velocity)
    add_work(engine, DRIVE_WORK, where(pair.touching, driving, 0.0))
    add_work(engine, FRICTION_WORK, where(pair.touching, total - driving, 0.0))


@separate
def rest(engine: Engine) -> None:
    """Add the resting contacts' forces. The bodies' accelerations must hold all other forces."""
    cold = mask(False)
    for pair in engine.rigid_pairs:
        if anywhere(pair.touching):
            pair.velocity = relative_velocity(pair)
            rolling = _rolling_part(pair, pair.velocity)
            sliding = where(pair.slipping, across(pair.velocity, pair.normal) - rolling, 0.0)
            enlist(engine, pair, pair.touching, _free_acceleration(pair))
            pair.slip_bias = _slip_bias(engine, sliding) + _slip_bias(engine, where(pair.skidding, rolling, 0.0))
            pair.force = where(pair.touching, pair.warm, 0.0)
            pair.drive, pair.brake = pair.contact.drive, pair.contact.brake
            cold |= pair.touching & ~pair.warmed
    pairs = engine.solving
    solve_contacts(engine, engine.busy, cold)
    for pair in pairs:
        pair.load = dot(pair.force, pair.normal)
        push(pair.body, pair.force, pair.arm)
        if pair.both_move:
            push(pair.other, -pair.force, other_arm(pair))
        _guard(pair)
        _book_work(engine, pair)
