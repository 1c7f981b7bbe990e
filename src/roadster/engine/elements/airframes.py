"""A slender body of revolution along body x, such as a rocket, whose coefficients depend on its Mach number.

With V its velocity through the air, S its cross-section, and U the velocity of its centre of pressure,

    along the axis     -rho S CD |V| V_x / 2
    across it          -rho S CN |U| (0, U_y, U_z) / 2, at the centre of pressure

So the normal force grows as the sine of the angle of attack, and damps pitch and yaw. CD has one table for while any
of the body's thrusters burns, and another for while none does.
"""

from __future__ import annotations

from roadster.engine.air import density_at, sound_at, wind_at
from roadster.engine.codes import HYSTERESIS
from roadster.engine.jit.compiler import inlined, separate
from roadster.engine.jit.lanes import Lanes, Mask, Vec3, anywhere, cross, lanes, norm, vec, where
from roadster.engine.jit.layout import Ref, Struct
from roadster.engine.ledger import add_work, term
from roadster.engine.lookup import value_at
from roadster.engine.model import Body, Engine, Graph, Peak, Signal
from roadster.engine.rigid_body import centre_of, power

WORK = term("aero")


class Airframe(Struct):
    owner: Ref[Body]
    origin_B: Vec3  # of the body's `at`s, through which its axis runs
    area: Lanes
    drag_factor: Lanes
    drag: Graph
    powered_drag: Graph
    normal_slope: Graph
    centre_of_pressure: Graph
    faint_thrust: Lanes  # below this the motor is off
    top_mach: Lanes  # of the tables in use
    top_powered_mach: Lanes
    mach_margin: Peak

    powered: Mask
    guard: Signal
    air_velocity_B: Vec3
    mach: Lanes
    density: Lanes
    lever: Lanes  # how far the centre of pressure is behind the centre of mass
    force: Vec3


@inlined
def _guard_motor(airframe: Airframe) -> None:
    thrust = lanes(0.0)
    for thruster in airframe.owner.thrusters:
        thrust += norm(thruster.force_B)
    level = thrust / airframe.faint_thrust
    airframe.guard.value = where(airframe.powered, level - 2.0, 3.0 - level) + HYSTERESIS


@separate
def load(engine: Engine, airframe: Airframe, time: Lanes, watching: bool) -> None:
    body = airframe.owner
    z, rates_B = centre_of(body).z, body.rates_B
    datum_B = body.R.T @ (body.velocity.now - wind_at(engine, z))
    velocity_B = datum_B + cross(rates_B, body.offset_B)
    speed, density = norm(velocity_B), density_at(engine, z)
    mach = speed / sound_at(engine, z)
    drag = value_at(airframe.drag, mach)
    if anywhere(airframe.powered):
        drag = where(airframe.powered, value_at(airframe.powered_drag, mach), drag)
    arm_B = airframe.origin_B + vec(value_at(airframe.centre_of_pressure, mach), 0.0, 0.0)
    local_B, scale = datum_B + cross(rates_B, arm_B), -0.5 * density * airframe.area
    normal = value_at(airframe.normal_slope, mach) * norm(local_B)
    force_B = vec(airframe.drag_factor * drag * speed * velocity_B.x, normal * local_B.y, normal * local_B.z) * scale
    airframe.force, moment = body.R @ force_B, body.R @ cross(arm_B, force_B)
    body.force += airframe.force
    body.moment += moment
    add_work(engine, WORK, power(body, airframe.force, moment))
    if watching:
        airframe.air_velocity_B, airframe.mach, airframe.density = velocity_B, mach, density
        airframe.lever = body.offset_B.x - arm_B.x
        airframe.mach_margin.gauge.value = where(airframe.powered, airframe.top_powered_mach, airframe.top_mach) - mach
        _guard_motor(airframe)


@inlined
def switch(engine: Engine, airframe: Airframe) -> Mask:
    flipped = engine.busy & (airframe.guard.value < 0.0)
    airframe.powered ^= flipped
    return flipped
