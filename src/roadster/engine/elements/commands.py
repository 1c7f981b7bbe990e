"""Commands: their value between two breakpoints, and its delivery to thrusters, wheels, fans, wings and bodies."""

from roadster.engine.codes import BRAKE, DEFLECT, DRIVE, FAR, FORCE, GUST, SUCTION, THRUST
from roadster.engine.jit.compiler import compiled, inlined
from roadster.engine.jit.lanes import Lanes, cross, lanes, most, sin, vec, where, zero
from roadster.engine.model import Engine
from roadster.engine.rigid_body import power


@inlined
def smoothstep(x: Lanes) -> Lanes:
    return x * x * (3.0 - 2.0 * x)


@compiled
def clear_commands(engine: Engine) -> None:
    engine.wind = engine.steady_wind
    for body in engine.bodies:
        body.applied = zero()
        for thruster in body.thrusters:
            thruster.scheduled_B = zero()
        for contact in body.contacts:
            contact.drive = lanes(0.0)
            contact.brake = where(body.crashed, FAR, 0.0)  # A wreck's wheels are jammed, or it would roll for ever.
        for fan in body.fans:
            fan.commanded = lanes(0.0)
        for aero in body.aeros:
            for wing in aero.wings:
                wing.commanded = lanes(0.0)


@compiled
def apply_commands(engine: Engine, time: Lanes) -> None:
    clear_commands(engine)
    for command in engine.live:
        scale = smoothstep(command.ramp + command.ramp_rate * (time - command.ramp_time))
        scale *= command.level + command.level_rate * (time - command.level_time)
        if command.waves:
            scale *= sin(command.frequency * (time - command.began) + command.phase)
        value, action, body = command.value * scale, command.action, command.owner
        if action == THRUST:
            command.thruster.scheduled_B += value if command.in_body_frame else body.R.T @ value
        elif action == DRIVE:
            command.contact.drive += value.x
        elif action == BRAKE:
            command.contact.brake += most(value.x, 0.0)
        elif action == SUCTION:
            command.fan.commanded += value.x
        elif action == DEFLECT:
            command.wing.commanded += value.x
        elif action == GUST:
            engine.wind += value
        else:
            force, moment = zero(), body.R @ value if command.in_body_frame else value
            if action == FORCE:
                force, moment = moment, cross(body.R @ command.arm_B, moment)
            body.applied += force
            body.force += force
            body.moment += moment
            engine.work_pushes.rate += vec(0.0, power(body, force, moment), 0.0)
