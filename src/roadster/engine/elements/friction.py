"""Coulomb friction and wheels, for spring supports and rigid contacts alike.

Each kind of contact proposes the tangential force that would keep it from slipping, and that is scaled to the limit,
friction times load. A wheel turns instead when its brake cannot hold the forward part of that. It then delivers its
drive and its brake, up to the limit, and grips sideways with what is left. This is the allowed force nearest to the
proposal, so a locked wheel slides straight against its velocity.
"""

from roadster.engine.codes import FAR, HYSTERESIS
from roadster.engine.jit.compiler import compiled, inlined
from roadster.engine.jit.lanes import (
    Lanes,
    Mask,
    Vec3,
    across,
    anywhere,
    clip,
    cross,
    dot,
    lanes,
    most,
    norm,
    sign,
    sqrt,
    where,
)
from roadster.engine.model import Pair

NOSE_ON = 0.1  # the sine of the angle within which a rolling direction is too ill-defined to use


@inlined
def heading(pair: Pair) -> Vec3:
    return pair.contact.hub.heading if pair.rolls and pair.contact.steers else pair.body.R.x


@inlined
def heading_rate(pair: Pair) -> Vec3:
    """Of a rigid wheel."""
    body, contact = pair.body, pair.contact
    return cross(body.spin + body.R.z * contact.hub.state.rate.y if contact.steers else body.spin, heading(pair))


@inlined
def rolling_direction(pair: Pair) -> Vec3:
    """A unit vector, except with the nose almost along the normal: there it fades, and the wheel grips all round."""
    ahead = across(heading(pair), pair.normal)
    return ahead / most(norm(ahead), NOSE_ON)


@inlined
def slip_scale(size: Lanes, limit: Lanes, slipping: Mask) -> Lanes:
    """The factor that brings a force of this size to the limit.

    A step keeps its mode a little past the moment of sticking. The floor keeps the factor finite there.
    """
    return where(slipping, limit / most(most(size, 0.5 * abs(limit)), 1e-300), 1.0)


@inlined
def within(force: Vec3, limit: Lanes) -> Vec3:
    size = norm(force)
    return force * slip_scale(size, limit, size > limit)


@inlined
def brake_demand(demand: Vec3, forward: Vec3, drive: Lanes, limit: Lanes) -> Lanes:
    """The force that a brake needs to keep its wheel from turning."""
    return dot(within(demand, limit), forward) - drive


@inlined
def with_forward(force: Vec3, forward: Vec3, along: Lanes) -> Vec3:
    return force + forward * (along - dot(force, forward))


@compiled
def turning_within(demand: Vec3, forward: Vec3, limit: Lanes) -> Vec3:
    """A turning wheel's force cut to the limit, its forward part first."""
    along = clip(dot(demand, forward), -limit, limit)
    side = within(across(demand, forward), sqrt(most(limit * limit - along * along, 0.0)))
    return within(side + forward * along, limit)


@inlined
def delivered_drive(force: Vec3, forward: Vec3, drive: Lanes, brake: Lanes) -> Lanes:
    along = dot(force, forward)
    return where(drive == 0.0, 0.0, along - clip(along - drive, -brake, brake))


@inlined
def wheel_grip(pair: Pair, demand: Vec3, load: Lanes, limit: Lanes, pushing: Mask) -> tuple[Vec3, Vec3, Lanes]:
    """A wheel's force from its tangential spring and from its drive, and the size of their demand for friction."""
    wheel, forward = pair.contact, rolling_direction(pair)
    drive, brake = wheel.drive * pair.share, wheel.brake * pair.share + wheel.drag * load
    demand += forward * drive
    turning, along = pair.skidding | ~wheel.braking, drive
    pair.brake_guard.value = lanes(FAR)
    if anywhere(wheel.braking):
        needed = brake_demand(demand, forward, drive, limit)
        spare = where(pair.skidding, abs(needed) - brake, brake - abs(needed))
        pair.brake_guard.value = where(pushing & wheel.braking, spare * pair.sharpness + HYSTERESIS, FAR)
        along += brake * sign(needed)
    demand = where(turning, with_forward(demand, forward, along), demand)
    size, force = norm(demand), demand
    if anywhere(pushing & pair.slipping):
        locked = demand * slip_scale(size, limit, pair.slipping)
        force = where(turning & pair.slipping, turning_within(demand, forward, most(limit, 0.0)), locked)
    driving = where(pushing, forward * delivered_drive(force, forward, drive, brake), 0.0)
    return force - driving, driving, size
