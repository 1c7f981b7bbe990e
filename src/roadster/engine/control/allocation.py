"""Sharing a force and a moment among nozzles at any mounts, within their limits.

Each nozzle pushes in any direction. The weighted least-squares share is f = w (F / sum w + l x r), with r measured
from the weighted centre of the mounts. Nozzles that come out over their limit lose weight and the share is found
again. What still does not fit is scaled down: the force first, and the moment only if it alone is too much.
"""

from roadster.engine.jit.compiler import compiled
from roadster.engine.jit.lanes import (
    Lanes,
    Mask,
    Mat3,
    Vec3,
    anywhere,
    cross,
    dot,
    lanes,
    least,
    mask,
    most,
    norm,
    sqrt,
    where,
    zero,
)
from roadster.engine.matrices import diagonal, identity, inverse, trace
from roadster.engine.model import Body
from roadster.engine.propellant import point_inertia

HEADROOM = 0.999
"""The part of a limit that a controller uses, so that its own orders do not count as saturation."""

_REWEIGHTINGS = 6


@compiled
def _leverage(body: Body) -> tuple[Lanes, Vec3, Mat3, Mat3]:
    """The mounts' total weight, their centre, their inertia-like tensor, and its damped inverse."""
    total, centre = lanes(0.0), zero()
    for thruster in body.thrusters:
        total += thruster.share
        centre += thruster.nominal_arm_B * thruster.share
    centre = centre / total
    spread = diagonal(zero())
    for thruster in body.thrusters:
        arm = thruster.nominal_arm_B - centre
        spread += point_inertia(arm) * thruster.share
    # Mounts in a line, or a single one, give no couple about some axis.
    damping = 1e-7 * (trace(spread) + total * dot(centre, centre)) + 1e-30
    return total, centre, spread, inverse(spread + identity() * damping)


@compiled
def _split(force: Vec3, moment: Vec3, centre: Vec3, spread: Mat3, inverse: Mat3) -> tuple[Vec3, Vec3]:
    """The net force and the couple's multiplier. A moment that no couple can give is got by a sideways force."""
    couple = moment - cross(centre, force)
    missing = couple - spread @ (inverse @ couple)
    force += cross(missing, centre) / (dot(centre, centre) + 1e-7 * spread.x.x + 1e-7 * spread.y.y + 1e-30)
    return force, inverse @ (spread @ (inverse @ (moment - cross(centre, force))))


@compiled
def allocate(body: Body, force_B: Vec3, moment_B: Vec3, due: Mask) -> None:
    """Order `force_B` on top of the scheduled thrust, and `moment_B` in all."""
    scheduled_moment = zero()
    for thruster in body.thrusters:
        thruster.share = least(thruster.nominal_limit, 1e12)
        scheduled_moment += cross(thruster.nominal_arm_B, thruster.scheduled_B)
    for _ in range(_REWEIGHTINGS):
        total, centre, spread, inverse = _leverage(body)
        steering, steering_couple = _split(zero(), moment_B, centre, spread, inverse)
        lifting, lifting_couple = _split(force_B, -scheduled_moment, centre, spread, inverse)
        over = mask(False)
        for thruster in body.thrusters:
            arm, share = thruster.nominal_arm_B - centre, thruster.share
            thruster.steering_B = (steering / total + cross(steering_couple, arm)) * share
            thruster.lifting_B = (lifting / total + cross(lifting_couple, arm)) * share + thruster.scheduled_B
            use = norm(thruster.steering_B + thruster.lifting_B) / (HEADROOM * thruster.nominal_limit)
            over |= due & (use > 1.0)
            thruster.share = share / most(least(use, 4.0), 1.0)
        if not anywhere(over):
            break
    steering_part, lifting_part = lanes(1.0), lanes(1.0)
    for thruster in body.thrusters:
        room = HEADROOM * thruster.nominal_limit / most(norm(thruster.steering_B), 1e-300)
        steering_part = least(room, steering_part)
    for thruster in body.thrusters:
        steer, lift, limit = thruster.steering_B * steering_part, thruster.lifting_B, HEADROOM * thruster.nominal_limit
        mixed, size = dot(steer, lift), most(dot(lift, lift), 1e-100)
        room = (sqrt(mixed * mixed + size * most(limit * limit - dot(steer, steer), 0.0)) - mixed) / size
        lifting_part = least(where(size > 1e-100, room, 1.0), lifting_part)
    for thruster in body.thrusters:
        order = thruster.steering_B * steering_part + thruster.lifting_B * lifting_part - thruster.scheduled_B
        thruster.feedback_to_B = where(due, order, thruster.feedback_to_B)
