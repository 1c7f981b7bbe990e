"""Aerodynamics, from the velocity V of a body through air of density rho.

    drag at the centre of mass    -c V - rho |V| (CdA . V) / 2, with an area for each body axis
    rate damping                  -rho |V| (D . w) / 4
    a wing                        rho U^2 S / 2 times CL across, and CD against, its own velocity U

U is the wing's velocity in the plane of its chord and its normal; flow along the span does nothing. Past the stall, or
past the end of a polar, the coefficients blend into a flat plate's: CL = sin 2a, CD = CD0 + 2 sin^2 a.
"""

import math

from roadster.engine.atmosphere import standard_density
from roadster.engine.elements.commands import smoothstep
from roadster.engine.jit.compiler import compiled, separate
from roadster.engine.jit.lanes import (
    Lanes,
    Vec3,
    across,
    atan2,
    clip,
    cross,
    dot,
    floor,
    lanes,
    least,
    norm,
    only,
    sin,
    sqrt,
    unit,
    vec,
    where,
)
from roadster.engine.jit.layout import LANES
from roadster.engine.lookup import segment_at
from roadster.engine.model import Aero, Body, Engine, Wing
from roadster.engine.rigid_body import power

STALL_WIDTH = math.radians(10)
"""The angle over which attached flow gives way to the flat plate's."""

_density_at = compiled(standard_density)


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
def blow(engine: Engine, body: Body, aero: Aero) -> None:
    density = engine.air_density
    if engine.standard_air:
        for lane in range(LANES):
            density = where(only(lane), _density_at(body.position.now.z[lane]), density)
    velocity_B = body.R.T @ (body.velocity.now - engine.wind)
    flux = density * norm(velocity_B)
    force_B = -velocity_B * aero.linear_drag - velocity_B * aero.drag_area_B * (0.5 * flux)
    moment_B = body.rates_B * aero.rate_damping_B * (-0.25 * flux)
    for wing in aero.wings:
        own_B = _wing_force_B(wing, velocity_B + cross(body.rates_B, wing.arm_B), density)
        wing.force = body.R @ own_B
        force_B += own_B
        moment_B += cross(wing.arm_B, own_B)
    aero.air_velocity_B, aero.force, moment = velocity_B, body.R @ force_B, body.R @ moment_B
    body.force += aero.force
    body.moment += moment
    engine.work_others.rate += vec(power(body, aero.force, moment), 0.0, 0.0)
