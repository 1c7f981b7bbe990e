"""The steady forces and moments of Pacejka's Magic Formula, in its PAC2002 and 5.2 form.

Each force follows y = D sin(C atan(B x - E (B x - atan(B x)))) in its own slip x, and a cosine of the same shape
weakens it under the other slip. The axes are the file's: x forward, y left and z up. `kappa` is the slip ratio, `alpha`
the tangent of the slip angle and `gamma` the sine of the camber. `grip` scales the friction that the file gives.
"""

from __future__ import annotations

import math

from roadster.engine.jit.compiler import compiled, inlined, separate
from roadster.engine.jit.lanes import Lanes, Vec3, exp, lanes, least, most, sign, sqrt, vec
from roadster.engine.model.wheel import Magic
from roadster.engine.series import atan2, cos, sin


@inlined
def _atan(x: Lanes) -> Lanes:
    return atan2(x, lanes(1.0))


@inlined
def _cos_atan(x: Lanes) -> Lanes:
    return 1.0 / sqrt(1.0 + x * x)


@compiled
def _bend(shape: Lanes, curvature: Lanes, x: Lanes) -> Lanes:
    return shape * _atan(x - least(curvature, 1.0) * (x - _atan(x)))


@compiled
def _weakening(shape: Lanes, curvature: Lanes, slope: Lanes, slip: Lanes, shift: Lanes) -> Lanes:
    return cos(_bend(shape, curvature, slope * (slip + shift))) / cos(_bend(shape, curvature, slope * shift))


@inlined
def _excess(m: Magic, load: Lanes) -> Lanes:
    return load / (m.FNOMIN * m.LFZO) - 1.0


@compiled
def _forward(
    m: Magic, load: Lanes, kappa: Lanes, alpha: Lanes, gamma: Lanes, grip: Lanes
) -> tuple[Lanes, Lanes, Lanes]:
    """The force, its slope at no slip, and its peak."""
    dfz, camber, scale = _excess(m, load), gamma * m.LGAX, m.LMUX * grip
    slip, shape = kappa + (m.PHX1 + m.PHX2 * dfz) * m.LHX, m.PCX1 * m.LCX
    peak = (m.PDX1 + m.PDX2 * dfz) * (1.0 - m.PDX3 * camber * camber) * scale * load
    curvature = (m.PEX1 + (m.PEX2 + m.PEX3 * dfz) * dfz) * (1.0 - m.PEX4 * sign(slip)) * m.LEX
    slope = load * (m.PKX1 + m.PKX2 * dfz) * exp(m.PKX3 * dfz) * m.LKX
    lift = load * (m.PVX1 + m.PVX2 * dfz) * m.LVX * scale
    pure = peak * sin(_bend(shape, curvature, slope / (shape * peak) * slip)) + lift
    falling = m.RBX1 * _cos_atan(m.RBX2 * kappa) * m.LXAL * m.combined
    return pure * _weakening(m.RCX1, m.REX1 + m.REX2 * dfz, falling, alpha, m.RHX1), slope, abs(peak) + abs(lift)


@compiled
def _side_curve(m: Magic, load: Lanes, gamma: Lanes, grip: Lanes) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """The side force's slope and peak, and the shifts of its curve along and across the axis of slip."""
    dfz, camber, scale, nominal = _excess(m, load), gamma * m.LGAY, m.LMUY * grip, m.FNOMIN * m.LFZO
    slope = m.PKY1 * nominal * sin(m.PKY4 * _atan(load / (m.PKY2 * nominal))) * (1.0 - m.PKY3 * abs(camber)) * m.LKY
    peak = (m.PDY1 + m.PDY2 * dfz) * (1.0 - m.PDY3 * camber * camber) * scale * load
    shift = (m.PHY1 + m.PHY2 * dfz) * m.LHY + m.PHY3 * camber
    return slope, peak, shift, load * ((m.PVY1 + m.PVY2 * dfz) * m.LVY + (m.PVY3 + m.PVY4 * dfz) * camber) * scale


@compiled
def _aligning(m: Magic, load: Lanes, alpha: Lanes, gamma: Lanes, grip: Lanes, other: Lanes, side: Vec3) -> Lanes:
    """The moment of the side force's trail, and the residual one.

    `other` is the slip ratio as the slip angle of equal force. `side` holds the side force, the slip angle
    from where its pure curve crosses zero, and that curve's B C.
    """
    dfz, camber, scale = _excess(m, load), gamma * m.LGAZ, m.LMUY * grip
    slip = alpha + m.QHZ1 + m.QHZ2 * dfz + (m.QHZ3 + m.QHZ4 * dfz) * camber
    slope = (m.QBZ1 + (m.QBZ2 + m.QBZ3 * dfz) * dfz) * (1.0 + m.QBZ4 * camber + m.QBZ5 * abs(camber)) * m.LKY / scale
    lopsided = (m.QEZ4 + m.QEZ5 * camber) * (2.0 / math.pi) * _atan(slope * m.QCZ1 * slip)
    curvature = (m.QEZ1 + (m.QEZ2 + m.QEZ3 * dfz) * dfz) * (1.0 + lopsided)
    trail = (m.QDZ1 + m.QDZ2 * dfz) * (1.0 + (m.QDZ3 + m.QDZ4 * camber) * camber) * m.LTR / (m.FNOMIN * m.LFZO)
    trail *= cos(_bend(m.QCZ1, curvature, slope * sqrt(slip * slip + other * other)))
    residual = ((m.QDZ6 + m.QDZ7 * dfz) * m.LRES + (m.QDZ8 + m.QDZ9 * dfz) * camber) * scale
    residual *= _cos_atan((m.QBZ9 * m.LKY / scale + m.QBZ10 * side.z) * sqrt(side.y * side.y + other * other))
    return (residual - trail * side.x) * load * m.UNLOADED_RADIUS


@separate
def steady(m: Magic, load: Lanes, slips: Vec3, grip: Lanes, rolling: Lanes, ahead: Lanes) -> tuple[Vec3, Vec3, Vec3]:
    """For `slips` kappa, alpha and gamma: the force, the moment, and the two slopes at no slip with the greater peak.

    `rolling` is the rim's speed, and `ahead` the cosine of the slip angle, which is negative in reverse.
    """
    kappa, alpha, gamma, dfz = slips.x, slips.y, slips.z, _excess(m, load)
    forward, forward_slope, forward_peak = _forward(m, load, kappa, alpha, gamma, grip)
    slope, peak, shift, lift = _side_curve(m, load, gamma, grip)
    slip, shape = alpha + shift, m.PCY1 * m.LCY
    curvature = (m.PEY1 + m.PEY2 * dfz) * (1.0 - (m.PEY3 + m.PEY4 * gamma * m.LGAY) * sign(slip)) * m.LEY
    pure = peak * sin(_bend(shape, curvature, slope / (shape * peak) * slip)) + lift
    falling = m.RBY1 * _cos_atan(m.RBY2 * (alpha - m.RBY3)) * m.LYKA * m.combined
    weakened = pure * _weakening(m.RCY1, m.REY1 + m.REY2 * dfz, falling, kappa, m.RHY1 + m.RHY2 * dfz)
    induced = peak * (m.RVY1 + m.RVY2 * dfz + m.RVY3 * gamma) * _cos_atan(m.RVY4 * alpha) * m.LVYKA * m.combined
    side = weakened + induced * sin(m.RVY5 * _atan(m.RVY6 * kappa))

    other, curve = kappa * forward_slope / slope * m.combined, vec(weakened, slip + lift / slope, slope / peak)
    offset = (m.SSZ1 + m.SSZ2 * side / m.FNOMIN + (m.SSZ3 + m.SSZ4 * dfz) * gamma) * m.LS * m.combined
    aligning = _aligning(m, load, alpha, gamma, grip, other, curve) * ahead + offset * m.UNLOADED_RADIUS * forward
    overturning = (m.QSX1 * m.LVMX - m.QSX2 * gamma + m.QSX3 * side / m.FNOMIN) * m.LMX
    pace = abs(rolling) / m.LONGVL
    drag = (m.QSY1 + m.QSY2 * forward / m.FNOMIN + (m.QSY3 + m.QSY4 * pace * pace * pace) * pace) * m.LMY
    drag *= sign(rolling) * least(abs(rolling) / m.VXLOW, 1.0)
    lever = load * m.UNLOADED_RADIUS
    sizes = vec(forward_slope, abs(slope), most(forward_peak, abs(peak) + abs(lift)))
    return vec(forward, side, 0.0), vec(overturning * lever, -drag * lever, aligning), sizes
