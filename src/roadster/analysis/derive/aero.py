"""The air's forces: drag at the centre of mass, damping of the body rates, and the lift and drag of wings."""

import math

import sympy as sp

from roadster.analysis.derive.bodies import Mover
from roadster.analysis.derive.loads import signal_of
from roadster.analysis.derive.sheet import Expression, Matrix, Owner, Sheet, length, smoothstep, unit_interval, when
from roadster.analysis.derive.surfaces import unit_vector
from roadster.scenario import Aero, Wing, World

# Past the stall, the coefficients reach a flat plate's over this angle.
_STALL_WIDTH = math.radians(10)


def find_wind(sheet: Sheet, world: World) -> Matrix:
    wind = sheet.vector("w", (), world.wind)
    for name, gust in world.gusts.items():
        wind += sheet.vector("w", (name,), gust.velocity) * signal_of(sheet, gust, (name,))
    return wind


def add_aero(sheet: Sheet, mover: Mover, aero: Aero, world: World, wind: Matrix) -> None:
    """Load a body with the air's forces."""
    owner, relative = mover.owner, mover.velocity - wind
    mover.push(-sheet.parameter("b", owner, aero.linear_drag) * relative, "world")
    areas = aero.drag_area if isinstance(aero.drag_area, tuple) else (aero.drag_area,) * 3
    if not (any(areas) or any(aero.rate_damping) or aero.wings):
        return
    if isinstance(world.air_density, str):
        density = sheet.input("rho", owner, f"density of the standard atmosphere at the height of {mover.name}")
    else:
        density = sheet.parameter("rho", owner, world.air_density)
    sheet.label("air", f"{mover.name} through the air")
    relative_B = sheet.define_vector("air", "U", owner, mover.R_WB.T * relative)
    flux = density * sheet.define("air", "U", owner, length(relative_B))
    mover.push(-flux * sp.diag(*sheet.vector("A", owner, areas)) * relative_B / 2, "body")
    mover.turn(-flux * sp.diag(*sheet.vector("D", owner, aero.rate_damping)) * mover.w_B / 4, "body")
    deflections = dict.fromkeys(aero.wings, sp.S.Zero)
    for name, command in mover.body.all_commands().items():
        if command.deflect is not None:
            angle = sheet.parameter("delta", (*owner, name), command.deflect) * signal_of(
                sheet, command, (*owner, name)
            )
            for part in mover.body.targets(command):
                deflections[part] += angle
    for name, wing in aero.wings.items():
        arm = mover.arm("r", name, wing.at)
        sheet.label("air", f"{mover.name}.{name}")
        force = _wing_force(sheet, wing, (*owner, name), relative_B + mover.w_B.cross(arm), density, deflections[name])
        mover.push(force, "body", arm)


def _wing_force(
    sheet: Sheet, wing: Wing, owner: Owner, velocity_B: Matrix, density: Expression, deflection: Expression
) -> Matrix:
    """Lift across and drag against the flow in the plane of the chord and the normal. Body axes."""
    x, y, z = wing.normal
    normal, chord = (
        unit_vector(sheet, "n", owner, (x, y, z)),
        unit_vector(sheet, "c", owner, (y * y + z * z, -x * y, -x * z)),
    )
    forward = sheet.define("air", "U_c", owner, velocity_B.dot(chord))
    sinking = sheet.define("air", "U_n", owner, -velocity_B.dot(normal))
    angle = sheet.parameter("i", owner, wing.incidence)
    if deflection != 0:
        if wing.max_deflection is not None:
            deflection = _within(deflection, sheet.parameter("delta_max", owner, wing.max_deflection))
        angle += sheet.parameter("eta", owner, wing.control_effect) * sheet.define("air", "delta", owner, deflection)
    # The flow's direction turned by that angle, so that the sum stays within half a turn. Still air has none.
    turned = sp.rot_ccw_axis3(angle)[:2, :2] * sp.Matrix([forward, sinking])
    speed = sheet.define("air", "U", owner, sp.sqrt(forward**2 + sinking**2))
    attack = sheet.define("air", "alpha", owner, when(speed > 0, sp.atan2(turned[1], turned[0])))
    lift, drag = _coefficients(sheet, wing, owner, attack)
    direction = lift * (sinking * chord + forward * normal) + drag * (sinking * normal - forward * chord)
    return sheet.define_vector(
        "air", "F", owner, density * sheet.parameter("S", owner, wing.area) * speed * direction / 2
    )


def _coefficients(sheet: Sheet, wing: Wing, owner: Owner, attack: Expression) -> tuple[Expression, Expression]:
    if wing.polar is not None:
        meaning = f"coefficients of the wing's polar at {attack}"
        return sheet.input("C_L", owner, meaning), sheet.input("C_D", owner, meaning)
    stall = sheet.parameter("alpha_stall", owner, wing.stall)
    attached = sheet.define("air", "C_La", owner, sheet.parameter("a", owner, wing.lift_slope) * _within(attack, stall))
    stalled = smoothstep(sheet.define("air", "s", owner, unit_interval((abs(attack) - stall) / _STALL_WIDTH)))
    induced = sheet.parameter("k", owner, wing.induced_drag) * attached**2
    drag = (
        sheet.parameter("C_D0", owner, wing.zero_lift_drag)
        + (1 - stalled) * induced
        + 2 * stalled * sp.sin(attack) ** 2
    )
    lift = (1 - stalled) * attached + stalled * sp.sin(2 * attack)
    return sheet.define("air", "C_L", owner, lift), sheet.define("air", "C_D", owner, drag)


def _within(value: Expression, limit: Expression) -> Expression:
    return sp.Max(-limit, sp.Min(limit, value, evaluate=False), evaluate=False)
