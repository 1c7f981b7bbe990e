"""Thrusters: the commands and the controller's order add, the limit cuts their size, and the gain scales the rest."""

from roadster.engine.codes import HYSTERESIS
from roadster.engine.elements.friction import slip_scale
from roadster.engine.jit.compiler import compiled, inlined
from roadster.engine.jit.lanes import Lanes, Vec3, anywhere, cross, exp, lanes, norm, vec, where, zero
from roadster.engine.model import Body, Controller, Engine, Thruster
from roadster.engine.rigid_body import power


@inlined
def lag_progress(controller: Controller, time: Lanes) -> Lanes:
    """How much of the last order a first-order lag has delivered."""
    return where(controller.lag > 0.0, 1.0 - exp((controller.last_tick - time) / controller.lag), 1.0)


@inlined
def feedback_B(thruster: Thruster, progress: Lanes) -> Vec3:
    return thruster.feedback_from_B + (thruster.feedback_to_B - thruster.feedback_from_B) * progress


@compiled
def fire_thrusters(engine: Engine, body: Body, time: Lanes) -> None:
    steered = len(body.controllers) > 0
    progress = lag_progress(body.controllers[0], time) if steered else lanes(0.0)
    force_B, moment_B, total = zero(), zero(), lanes(0.0)
    for thruster in body.thrusters:
        asked = thruster.scheduled_B
        if steered:
            asked += feedback_B(thruster, progress)
        size = norm(asked)
        scale = thruster.gain
        if anywhere(thruster.saturated):
            scale = scale * slip_scale(size, thruster.limit, thruster.saturated)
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
    body.angular_impulse.rate = moment
    engine.work_pushes.rate += vec(power(body, force, moment), 0.0, 0.0)
