"""Wheels that steer and spin.

A spinning wheel is a rotor of inertia J about its axle a, with the spin s relative to its body and so the momentum
p = J (s + a . w). The body's stated inertia includes J about each unsteered axle. With I what is left without those,

    H = I w + sum of p a,    dH/dt = M,    dp/dt = the torque of the road, the drive and the brake.

A brake that holds makes s exactly zero, and its wheel's inertia then turns with the body. Steering turns a wheel's
momentum, which takes the power -p (da/dt) . w. That has no bound if the axle jumps, so the axle is a state: it follows
a smooth command exactly, and anything else with a short lag. So does a rigid wheel's heading, which is a constraint.
"""

from __future__ import annotations

from roadster.engine.codes import CLASSROOM, FAR, HYSTERESIS
from roadster.engine.elements.tyres import slip_of
from roadster.engine.jit.compiler import compiled, inlined, separate
from roadster.engine.jit.lanes import (
    Lanes,
    Mask,
    Vec3,
    anywhere,
    columns,
    cross,
    dot,
    lanes,
    most,
    sign,
    vec,
    where,
    zero,
)
from roadster.engine.ledger import DRIVE_WORK, FRICTION_WORK, add_sudden_work, add_work, term
from roadster.engine.matrices import diagonal, inverse, outer
from roadster.engine.model import Body, Command, Engine
from roadster.engine.model.wheel import Chassis, Wheel
from roadster.engine.rigid_body import angular_acceleration_B, point_velocity
from roadster.engine.series import atan2, cos, sin

WORK = term("steering")

AXLE_LAG = 0.01
"""Seconds. Shorter would shorten the steps, and no steering gear is nearly as quick."""

CRAWL = 0.1
"""Metres a second. The columns of slip are measured against no less than this, so that they are zero at rest."""

_JAMMED = 200.0  # m/s^2: the brake of a wreck, for each kilogram of it
_SPIN_TIME = 0.01  # seconds that turn the speed of a rim into the distance within which its stop is located


@inlined
def clear(engine: Engine, chassis: Chassis) -> None:
    for wheel in chassis.wheels:
        wheel.steer, wheel.steer_rate = lanes(0.0), lanes(0.0)


@inlined
def obey(engine: Engine, wheel: Wheel, command: Command, value: Vec3) -> None:
    wheel.steer += value.x
    wheel.steer_rate += command.rate


@inlined
def _axle_at(angle: Lanes) -> Vec3:
    return vec(sin(angle), -cos(angle), 0.0)


@inlined
def _ahead_of(axle_B: Vec3) -> Vec3:
    return vec(-axle_B.y, axle_B.x, 0.0)


@compiled
def _begin(body: Body, wheel: Wheel, fresh: Mask) -> None:
    """A wheel starts steered as it is told, and rolling at its body's speed."""
    contact, axle_B = wheel.contact, _axle_at(wheel.steer)
    velocity = point_velocity(body, body.R @ (contact.arm_B + vec(0.0, 0.0, contact.radius)))
    rim = wheel.first_spin * contact.radius if wheel.spin_stated else dot(velocity, body.R @ _ahead_of(axle_B))
    state = vec(rim + dot(axle_B, body.rates_B) * contact.radius if wheel.spins else lanes(0.0), wheel.steer, 0.0)
    wheel.state.start, wheel.state.now = where(fresh, state, wheel.state.start), where(fresh, state, wheel.state.now)
    wheel.begun |= fresh


@separate
def prepare(engine: Engine, chassis: Chassis) -> None:
    body = chassis.owner
    for wheel in chassis.wheels:
        if anywhere(engine.busy & ~wheel.begun):
            _begin(body, wheel, engine.busy & ~wheel.begun)
        contact, trailing = wheel.contact, wheel.state.now.y
        if contact.steers:
            wheel.axle_B = _axle_at(trailing if wheel.trails else wheel.steer)
            wheel.axle_aim_B = _axle_at(wheel.steer) if wheel.spins else wheel.axle_B
            wheel.heading = body.R @ _ahead_of(wheel.axle_aim_B)
        swing = wheel.steer_rate + (wheel.steer - trailing) * (1.0 / AXLE_LAG) if wheel.trails else lanes(0.0)
        wheel.state.rate, wheel.torque, wheel.strain.gauge.value = vec(0.0, swing, 0.0), lanes(0.0), lanes(0.0)
        if wheel.spins:
            wheel.load = lanes(0.0)
            wheel.spin = where(wheel.locked, 0.0, wheel.state.now.x / contact.radius - dot(wheel.axle_B, body.rates_B))


@inlined
def _brake_torque(body: Body, wheel: Wheel) -> Lanes:
    contact = wheel.contact
    brake = where(body.crashed, _JAMMED * body.mass, contact.brake)
    return (brake + contact.drag * wheel.load) * contact.radius


@inlined
def _axle_rate_B(wheel: Wheel) -> Vec3:
    return _ahead_of(wheel.axle_B) * wheel.state.rate.y


@compiled
def _turn_wheel(engine: Engine, chassis: Chassis, wheel: Wheel) -> Vec3:
    """Set a wheel's acceleration if it is free. Returns the moment that it takes, short of a locked one's inertia."""
    body, axle, radius, inertia = chassis.owner, wheel.axle_B, wheel.contact.radius, wheel.inertia
    drive, brake = wheel.contact.drive * radius, where(wheel.locked, 0.0, _brake_torque(body, wheel) * -wheel.way)
    wheel.torque += drive + brake
    wheel.state.rate = vec(where(wheel.locked, 0.0, wheel.torque * radius / inertia), wheel.state.rate.y, 0.0)
    rates, swing = body.rates_B, _axle_rate_B(wheel)
    momentum, straight = inertia * (wheel.spin + dot(axle, rates)), vec(0.0, inertia, 0.0)
    chassis.relief_B += outer(axle, axle) * where(wheel.locked, inertia, 0.0) - columns(zero(), straight, zero())
    chassis.momentum_B += axle * momentum - straight * rates.y
    chassis.energy += 0.5 * (momentum * momentum / inertia - inertia * rates.y * rates.y)
    add_work(engine, DRIVE_WORK, drive * wheel.spin)
    add_work(engine, FRICTION_WORK, brake * wheel.spin)
    add_work(engine, WORK, -momentum * dot(swing, rates))
    free = axle * wheel.torque + cross(rates, axle) * momentum
    return where(wheel.locked, axle * (inertia * dot(swing, rates)), free) + swing * momentum


@separate
def react(engine: Engine, chassis: Chassis) -> None:
    """Take from the body's moment what goes into its wheels, and from its inertia what does not turn with it."""
    if not chassis.spins:
        return
    body, reaction_B = chassis.owner, zero()
    chassis.relief_B, chassis.momentum_B, chassis.energy = columns(zero(), zero(), zero()), zero(), lanes(0.0)
    for wheel in chassis.wheels:
        if wheel.spins:
            reaction_B += _turn_wheel(engine, chassis, wheel)
    chassis.reaction, relief = body.R @ reaction_B, chassis.relief_B
    body.moment -= chassis.reaction
    inertia_B = chassis.locked_inertia_B
    for tankage in body.tankage:  # which finds the acceleration again
        inertia_B, tankage.relief_B, tankage.reaction = tankage.datum_inertia_B, relief, chassis.reaction
    inertia_B += relief
    inertia_B = where(body.free_turns.x > 0.0, inertia_B, diagonal(vec(1.0, 1.0, 1.0) * inertia_B.y.y))
    if len(engine.solver.nodes):
        body.turn.weight = inertia_B
    moment = body.moment - body.R @ cross(body.rates_B, relief @ body.rates_B)
    acceleration_B = inverse(inertia_B) @ (body.R.T @ (moment - cross(body.spin, body.momentum.now)))
    body.momentum.rate = (moment - body.R @ (relief @ acceleration_B)) * body.free_turns


@separate
def conclude(engine: Engine, chassis: Chassis, watching: bool) -> None:
    """Watch for a braked wheel's stopping, and for a locked one's needing more than its brake has."""
    if not chassis.spins:
        return
    body = chassis.owner
    body.moment += chassis.reaction
    acceleration_B = angular_acceleration_B(body, body.momentum.rate)
    for wheel in chassis.wheels:
        if wheel.spins and watching:
            contact = wheel.contact
            following = dot(wheel.axle_B, acceleration_B) + dot(_axle_rate_B(wheel), body.rates_B)
            wheel.held_torque = wheel.torque - wheel.inertia * following
            spare = (_brake_torque(body, wheel) - abs(wheel.held_torque)) / (contact.radius * contact.stiffness)
            margin = where(wheel.locked, spare, wheel.way * wheel.spin * contact.radius * _SPIN_TIME)
            margin = where(contact.braking, margin * engine.sharpness + HYSTERESIS, FAR)
            wheel.guard.value = where(wheel.braking ^ contact.braking, -1.0, margin)


@inlined
def kinetic(engine: Engine, chassis: Chassis) -> Lanes:
    body = chassis.owner
    if body.held:  # Its own energy is found from the solver's inertia, which has been relieved.
        return chassis.energy - 0.5 * dot(body.rates_B, chassis.relief_B @ body.rates_B)
    return chassis.energy


@compiled
def _switch_brake(engine: Engine, body: Body, wheel: Wheel, fired: Mask) -> None:
    radius, carried, braking = wheel.contact.radius, dot(wheel.axle_B, body.rates_B), wheel.contact.braking
    overshoot = 2.0 / (engine.sharpness * _SPIN_TIME)
    if engine.method.kind == CLASSROOM:  # It finds a stop only at the end of the step.
        overshoot += 2.0 * abs(wheel.state.rate.x) * engine.method.step
    locks = fired & ~wheel.locked & braking & (abs(wheel.spin) * radius < overshoot)
    add_sudden_work(
        engine, FRICTION_WORK, where(locks, -wheel.inertia * wheel.spin * (carried + 0.5 * wheel.spin), 0.0)
    )
    state = where(fired & wheel.locked, vec(carried * radius, wheel.state.now.y, 0.0), wheel.state.now)
    wheel.state.start, wheel.state.now = where(fired, state, wheel.state.start), state
    wheel.way = where(fired, sign(where(wheel.locked, wheel.held_torque, wheel.spin)), wheel.way)
    wheel.locked, wheel.braking = where(fired, locks, wheel.locked), where(fired, braking, wheel.braking)
    wheel.freedom = where(wheel.locked, 0.0, 1.0)


@separate
def switch(engine: Engine, chassis: Chassis) -> Mask:
    changed, chassis.reviewed = engine.busy & ~chassis.reviewed, chassis.reviewed | engine.busy
    for wheel in chassis.wheels:
        fired = engine.busy & (wheel.guard.value < 0.0) & wheel.spins
        if anywhere(fired):
            _switch_brake(engine, chassis.owner, wheel, fired)
            changed |= fired
    return changed


@separate
def observe(engine: Engine, chassis: Chassis) -> None:
    """A wheel's slip is that on the surface which bears most of its load."""
    for wheel in chassis.wheels:
        wheel.slip_ratio, wheel.slip_angle, greatest = lanes(0.0), lanes(0.0), lanes(0.0)
        for pair in engine.pairs:
            if pair.rolls and pair.contact.index == wheel.contact.index:
                bears = pair.touching & (pair.load > greatest)
                forward, sliding, _ = slip_of(pair, wheel, pair.velocity)
                speed = most(abs(dot(pair.velocity, forward)), CRAWL)
                wheel.slip_ratio = where(bears, -dot(sliding, forward) / speed, wheel.slip_ratio)
                angle = atan2(dot(sliding, cross(forward, pair.normal)), speed)
                wheel.slip_angle, greatest = where(bears, angle, wheel.slip_angle), where(bears, pair.load, greatest)
