"""Feedback: sampled attitude tracking and a descent law, acting through the thrusters.

The controller reads the state, with noise, and knows only the nominal mass, inertia, mounts and limits, and
how much each tank has given. It looks ahead by its lag plus half a period.

    attitude   a PD law on the rotation vector to a planned attitude, plus the plan's own acceleration.
               A turn is a quintic in time from the angle and rate measured when it begins.
    descent    tracks v = -sqrt(v_touchdown^2 + 2 a h), and can steer to a point (zero-effort-miss guidance).
"""

import math

from roadster.engine.control.allocation import allocate
from roadster.engine.control.noise import normal_vector
from roadster.engine.elements.thrusters import feedback_B, lag_progress
from roadster.engine.jit.compiler import compiled, inlined, separate
from roadster.engine.jit.lanes import (
    Lanes,
    Mask,
    Mat3,
    Vec3,
    anywhere,
    clip,
    cross,
    dot,
    floor,
    lanes,
    least,
    mask,
    most,
    norm,
    sqrt,
    unit,
    vec,
    where,
    zero,
)
from roadster.engine.model import Body, Controller, Engine
from roadster.engine.propellant import lightened
from roadster.engine.rigid_body import centre_of, centre_velocity, quaternion_of, rotation_matrix
from roadster.engine.series import atan2

_NO_THRUST = 1e-20  # newtons: a dry nozzle's limit, where zero would leave nothing to share among
_SHORTEST_STEER = 1.0  # seconds to go, below which the steering gains stop growing


@compiled
def _rotation(vector: Vec3) -> Mat3:
    scalar, part = quaternion_of(vector)
    return rotation_matrix(scalar, part)


@compiled
def _rotation_vector(R: Mat3) -> Vec3:
    sine = vec(R.y.z - R.z.y, R.z.x - R.x.z, R.x.y - R.y.x)
    return unit(sine) * atan2(norm(sine), R.x.x + R.y.y + R.z.z - 1.0)


@inlined
def _lead(controller: Controller) -> Lanes:
    return controller.expected_lag + 0.5 * controller.period


@compiled
def _plan(controller: Controller, time: Lanes) -> Vec3:
    """The angle still to turn, and the rate and acceleration of the turn."""
    span = controller.turn_start + controller.turn_duration - controller.turn_began
    x = clip((time - controller.turn_began) / span, 0.0, 1.0)
    left, start = controller.turn_left, controller.turn_rate * span
    c3, c4, c5 = 10.0 * left - 6.0 * start, 8.0 * start - 15.0 * left, 6.0 * left - 3.0 * start
    angle = x * (start + x * x * (c3 + x * (c4 + x * c5)))
    rate = (start + x * x * (3.0 * c3 + x * (4.0 * c4 + x * 5.0 * c5))) / span
    acceleration = x * (6.0 * c3 + x * (12.0 * c4 + x * 20.0 * c5)) / (span * span)
    under_way = where(span > 0.0, vec(left - angle, rate, acceleration), 0.0)
    return where(controller.turning, under_way, vec(controller.turn_angle, 0.0, 0.0))


@compiled
def _steering_moment_B(controller: Controller, due: Mask, time: Lanes, R: Mat3, rates_B: Vec3) -> Vec3:
    axis = controller.turn_axis_B
    begins = due & ~controller.turning & (time >= controller.turn_start - 1e-9)
    if anywhere(begins):
        ahead = dot(_rotation_vector(_rotation(axis * controller.turn_angle) @ controller.goal.T @ R), axis)
        controller.turn_left = where(begins, controller.turn_angle - ahead, controller.turn_left)
        controller.turn_rate = where(begins, dot(rates_B, axis), controller.turn_rate)
        controller.turn_began = where(begins, time, controller.turn_began)
        controller.turning |= begins
    plan = _plan(controller, time)
    error = R.T @ controller.goal @ _rotation(axis * -plan.x)
    axis, frequency = error @ axis, controller.bandwidth
    wanted = _rotation_vector(error) * (frequency * frequency) + axis * _plan(controller, time + _lead(controller)).z
    wanted += (axis * plan.y - rates_B) * (2.0 * controller.damping_ratio * frequency)
    return controller.inertia_B @ wanted + cross(rates_B, controller.inertia_B @ rates_B)


@compiled
def _descent_force(controller: Controller, falling: Mask, position: Vec3, velocity: Vec3) -> Vec3:
    gravity, braking, last = controller.gravity, controller.deceleration, controller.touchdown_speed
    height = position.z + velocity.z * _lead(controller) - controller.touchdown_height
    planned = -sqrt(last * last + 2.0 * braking * most(height, 0.0))
    speed = velocity.z + _lead(controller) * (controller.lift - gravity)
    along_plan = where(height > 0.0, braking * clip(speed / least(planned, -1e-9), 0.0, 2.0), 0.0)
    lift = most(gravity + along_plan + controller.descent_gain * (planned - speed), 0.0)
    controller.burning |= falling & (velocity.z < 0.0) & (lift > 0.0)
    acceleration = vec(0.0, 0.0, lift)
    if controller.steers:
        to_go = most((-planned - last) / braking, _SHORTEST_STEER)
        pull = (controller.target - position) * (6.0 / (to_go * to_go)) - velocity * (4.0 / to_go)
        acceleration = vec(pull.x, pull.y, lift)
    return where(controller.burning, acceleration * controller.mass, 0.0)


@compiled
def _read_tanks(body: Body, controller: Controller) -> None:
    """Bring what it believes of the mass, the arms and the limits up to date."""
    mass, offset_B, inertia_B = controller.full_mass, zero(), controller.full_inertia_B
    for tankage in body.tankage:
        mass, offset_B, inertia_B = lightened(tankage, mass, inertia_B, True)
    controller.mass, controller.inertia_B = mass, inertia_B
    for thruster in body.thrusters:
        dry = thruster.tank.empty if thruster.fed else mask(False)
        thruster.nominal_arm_B = thruster.nominal_mount_B - offset_B
        thruster.nominal_limit = where(dry, _NO_THRUST, thruster.nominal_rating)
        thruster.scheduled_B = where(dry, 0.0, thruster.scheduled_B)


@compiled
def _tick(engine: Engine, body: Body, controller: Controller, due: Mask, time: Lanes) -> None:
    _read_tanks(body, controller)
    position, velocity, R, rates_B = centre_of(body), centre_velocity(body), body.R, body.rates_B
    if controller.noisy:
        draw = controller.ticks * len(engine.bodies) + body.index
        if controller.descends:
            position += normal_vector(engine.seed, 4.0 * draw) * controller.position_noise
            velocity += normal_vector(engine.seed, 4.0 * draw + 1.0) * controller.velocity_noise
        R = R @ _rotation(normal_vector(engine.seed, 4.0 * draw + 2.0) * controller.attitude_noise)
        rates_B += normal_vector(engine.seed, 4.0 * draw + 3.0) * controller.rate_noise
    progress, thrust_B = lag_progress(controller, engine.time), zero()
    for thruster in body.thrusters:
        delivered = feedback_B(thruster, progress)
        thruster.feedback_from_B = where(due, delivered, thruster.feedback_from_B)
        thrust_B += delivered + thruster.scheduled_B
    controller.lift = (R @ thrust_B).z / controller.mass
    controller.last_tick = where(due, engine.time, controller.last_tick)
    moment_B, force_B = _steering_moment_B(controller, due & ~controller.stopped, time, R, rates_B), zero()
    if controller.descends:
        force = _descent_force(controller, due & body.airborne, position, velocity)
        force_B = (R @ _rotation(rates_B * _lead(controller))).T @ force
    allocate(body, force_B, moment_B, due)


@separate
def steer(engine: Engine) -> Mask:
    """Run the controllers that are due. Returns the lanes whose thrust has jumped."""
    jumped, next_tick = mask(False), lanes(math.inf)
    for body in engine.bodies:
        for controller in body.controllers:
            first, last = controller.trigger.time + controller.start, controller.trigger.time + controller.end
            live = engine.busy & ~controller.stopped
            stops = live & (controller.landed | body.crashed | (engine.time >= last))
            due = stops | (live & (engine.time >= first + controller.ticks * controller.period - 1e-12))
            if anywhere(due):
                controller.stopped |= stops
                _tick(engine, body, controller, due, engine.time - controller.trigger.time)
                ticks = floor((engine.time - first) / controller.period + 1e-6) + 1.0
                controller.ticks = where(due, ticks, controller.ticks)
                jumped |= due & (controller.lag == 0.0)
            cut = engine.busy & body.crashed & ~controller.cut
            controller.cut |= cut
            jumped |= cut
            for thruster in body.thrusters:
                thruster.feedback_to_B = where(controller.stopped, zero(), thruster.feedback_to_B)
                thruster.feedback_from_B = where(cut, zero(), thruster.feedback_from_B)
            upcoming = least(first + controller.ticks * controller.period, last)
            next_tick = least(where(controller.stopped, math.inf, upcoming), next_tick)
    engine.next_tick = where(engine.busy, next_tick, engine.next_tick)
    return jumped
