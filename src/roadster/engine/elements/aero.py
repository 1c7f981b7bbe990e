"""Aerodynamics, from the velocity V of a body through air of density rho.

    drag at the centre of mass    -c V - rho |V| (CdA . V) / 2, with an area for each body axis
    rate damping                  -rho |V| (D . w) / 4
    a wing                        rho U^2 S / 2 times CL across, and CD against, its own velocity U

U is the wing's velocity in the plane of its chord and its normal; flow along the span does nothing. Past the stall, or
past the end of a polar, the coefficients blend into a flat plate's: CL = sin 2a, CD = CD0 + 2 sin^2 a.
"""

from __future__ import annotations

import math

from roadster.engine.air import density_at, wind_at
from roadster.engine.jit.compiler import compiled, inlined, separate
from roadster.engine.jit.lanes import (
    Lanes,
    Vec3,
    across,
    clip,
    cross,
    dot,
    floor,
    lanes,
    least,
    norm,
    only,
    sqrt,
    unit,
    vec,
    where,
)
from roadster.engine.jit.layout import LANES, Ref, Struct, Table
from roadster.engine.ledger import add_work, term
from roadster.engine.lookup import segment_at, smoothstep
from roadster.engine.model import Body, Command, Engine, Peak
from roadster.engine.rigid_body import centre_of, centre_velocity, power
from roadster.engine.series import atan2, sin

STALL_WIDTH = math.radians(10)
"""The angle over which attached flow gives way to the flat plate's."""

WORK = term("aero")


class Wing(Struct):
    arm_B: Vec3
    normal_B: Vec3
    area: Lanes
    incidence: Lanes
    lift_slope: Lanes
    stall: Lanes
    zero_lift_drag: Lanes
    induced_drag: Lanes
    control_effect: Lanes
    max_deflection: Lanes
    angles: Table[float]  # a polar, or empty
    lifts: Table[float]
    drags: Table[float]
    polar_margin: Peak  # negative beyond the table
    deflection_margin: Peak  # negative at the stop

    commanded: Lanes
    deflection: Lanes
    angle_of_attack: Lanes
    force: Vec3

    scratch = ("angles", "lifts", "drags")


class Aero(Struct):
    owner: Ref[Body]
    linear_drag: Lanes
    drag_area_B: Vec3
    rate_damping_B: Vec3
    wings: Table[Wing]

    air_velocity_B: Vec3  # of the body through the air
    force: Vec3


@inlined
def clear(engine: Engine, aero: Aero) -> None:
    for wing in aero.wings:
        wing.commanded = lanes(0.0)


@inlined
def obey(engine: Engine, wing: Wing, command: Command, value: Vec3) -> None:
    wing.commanded += value.x


@compiled
def _coefficients(wing: Wing, angle: Lanes) -> tuple[Lanes, Lanes]:
    angles = wing.angles
    if len(angles) == 0:
        margin, drag = wing.stall - abs(angle), lanes(0.0)
        lift = wing.lift_slope * clip(angle, -wing.stall, wing.stall)
    else:
        first, last = angles[0], angles[len(angles) - 1]
        margin, lift, drag = least(angle - first, last - angle), lanes(0.0), lanes(0.0)
        wing.polar_margin.gauge.value = margin
        for lane in range(LANES):
            within = clip(angle, first, last)[lane]
            row = segment_at(angles, 0.0, within)
            share = (within - angles[row]) / (angles[row + 1] - angles[row])
            lift = where(only(lane), wing.lifts[row] + share * (wing.lifts[row + 1] - wing.lifts[row]), lift)
            if len(wing.drags):
                drag = where(only(lane), wing.drags[row] + share * (wing.drags[row + 1] - wing.drags[row]), drag)
    if len(wing.drags) == 0:
        drag = wing.zero_lift_drag + wing.induced_drag * lift * lift
    stalled, sine = smoothstep(clip(-margin / STALL_WIDTH, 0.0, 1.0)), sin(angle)
    plate_drag = wing.zero_lift_drag + 2.0 * sine * sine
    return lift + stalled * (sin(2.0 * angle) - lift), drag + stalled * (plate_drag - drag)


@compiled
def _wing_force_B(wing: Wing, velocity_B: Vec3, density: Lanes) -> Vec3:
    normal = wing.normal_B
    chord = unit(across(vec(1.0, 0.0, 0.0), normal))
    forward, sinking = dot(velocity_B, chord), -dot(velocity_B, normal)
    wing.deflection = clip(wing.commanded, -wing.max_deflection, wing.max_deflection)
    wing.deflection_margin.gauge.value = wing.max_deflection - abs(wing.commanded)
    angle = atan2(sinking, forward) + wing.incidence + wing.control_effect * wing.deflection
    wing.angle_of_attack = angle - math.tau * floor(angle / math.tau + 0.5)
    lift, drag = _coefficients(wing, wing.angle_of_attack)
    scale = 0.5 * density * wing.area * sqrt(forward * forward + sinking * sinking)
    return (chord * (lift * sinking - drag * forward) + normal * (lift * forward + drag * sinking)) * scale


@separate
def load(engine: Engine, aero: Aero, time: Lanes, watching: bool) -> None:
    body, z = aero.owner, centre_of(aero.owner).z
    density, velocity_B = density_at(engine, z), body.R.T @ (centre_velocity(body) - wind_at(engine, z))
    flux = density * norm(velocity_B)
    force_B = -velocity_B * aero.linear_drag - velocity_B * aero.drag_area_B * (0.5 * flux)
    moment_B = body.rates_B * aero.rate_damping_B * (-0.25 * flux) + cross(body.offset_B, force_B)
    for wing in aero.wings:
        own_B = _wing_force_B(wing, velocity_B + cross(body.rates_B, wing.arm_B - body.offset_B), density)
        wing.force = body.R @ own_B
        force_B += own_B
        moment_B += cross(wing.arm_B, own_B)
    aero.air_velocity_B, aero.force, moment = velocity_B, body.R @ force_B, body.R @ moment_B
    body.force += aero.force
    body.moment += moment
    add_work(engine, WORK, power(body, aero.force, moment))
