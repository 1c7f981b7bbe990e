"""Thrusters: the commands and the controller's order add, the limit cuts their size, and the gain scales the rest."""

from __future__ import annotations

from roadster.engine.codes import EVENT_KINDS, HYSTERESIS
from roadster.engine.elements.friction import slip_scale
from roadster.engine.events import happen
from roadster.engine.jit.compiler import compiled, inlined
from roadster.engine.jit.lanes import Lanes, Mask, Vec3, anywhere, cross, lanes, mask, norm, vec, where, zero
from roadster.engine.jit.layout import Ref, Struct
from roadster.engine.ledger import add_work, term
from roadster.engine.model import Body, Command, Controller, Engine, Signal, Tank
from roadster.engine.rigid_body import power
from roadster.engine.series import decay

SATURATE, WORK = EVENT_KINDS.index("saturate"), term("thrust")


class Thruster(Struct):
    name: int
    arm_B: Vec3
    limit: Lanes
    sharpness: Lanes  # turns a force into its guard
    gain: Lanes
    fed: bool
    tank: Ref[Tank]
    thirst: Lanes  # kilograms a second for each newton
    nominal_mount_B: Vec3  # what a controller believes: these two at the start,
    nominal_rating: Lanes

    nominal_arm_B: Vec3  # and these now
    nominal_limit: Lanes
    scheduled_B: Vec3
    feedback_from_B: Vec3  # the lag runs from here
    feedback_to_B: Vec3  # toward the controller's last order
    share: Lanes  # of the controller's demand
    steering_B: Vec3
    lifting_B: Vec3
    commanded: Lanes
    force_B: Vec3
    force: Vec3  # filled for samples only
    saturated: Mask
    guard: Signal


@inlined
def lag_progress(controller: Controller, time: Lanes) -> Lanes:
    """How much of the last order a first-order lag has delivered."""
    return where(controller.lag > 0.0, 1.0 - decay((time - controller.last_tick) / controller.lag), 1.0)


@inlined
def feedback_B(thruster: Thruster, progress: Lanes) -> Vec3:
    return thruster.feedback_from_B + (thruster.feedback_to_B - thruster.feedback_from_B) * progress


@inlined
def clear(engine: Engine, body: Body) -> None:
    for thruster in body.thrusters:
        thruster.scheduled_B = zero()


@inlined
def obey(engine: Engine, thruster: Thruster, command: Command, value: Vec3) -> None:
    thruster.scheduled_B += value if command.in_body_frame else command.owner.R.T @ value


@compiled
def actuate(engine: Engine, body: Body, time: Lanes) -> None:
    steered = len(body.controllers) > 0
    progress = lag_progress(body.controllers[0], time) if steered else lanes(0.0)
    force_B, moment_B, total = zero(), zero(), lanes(0.0)
    for thruster in body.thrusters:
        asked = thruster.scheduled_B
        if steered:
            asked += feedback_B(thruster, progress)
        size = norm(asked)
        scale = thruster.gain + 0.0 * size  # A size that has overflowed must stop the run, not be limited to zero.
        if anywhere(thruster.saturated):
            scale = scale * slip_scale(size, thruster.limit, thruster.saturated)
        if thruster.fed:
            scale = where(thruster.tank.empty, 0.0, scale)
        thruster.commanded, thruster.force_B = size, asked * scale
        spare = (thruster.limit - size) * thruster.sharpness
        thruster.guard.value = where(thruster.saturated, -spare, spare) + HYSTERESIS
        force_B += thruster.force_B
        moment_B += cross(thruster.arm_B, thruster.force_B)
        total += size * abs(scale)
    force, moment = body.R @ force_B, body.R @ moment_B
    body.force += force
    body.moment += moment
    body.thrust_impulse.rate = vec(total, 0.0, 0.0)
    body.angular_impulse.rate = moment - cross(body.offset, force)
    add_work(engine, WORK, power(body, force, moment))


@compiled
def switch(engine: Engine, body: Body) -> Mask:
    changed = mask(False)
    for thruster in body.thrusters:
        flipped = engine.busy & (thruster.guard.value < 0.0)
        if anywhere(flipped):
            thruster.saturated ^= flipped
            arm = body.R @ thruster.arm_B
            happen(engine, flipped & thruster.saturated, SATURATE, body, thruster.name, 0, zero(), arm, zero())
            changed |= flipped
    return changed


@compiled
def observe(engine: Engine, body: Body) -> None:
    for thruster in body.thrusters:
        thruster.force = body.R @ thruster.force_B
