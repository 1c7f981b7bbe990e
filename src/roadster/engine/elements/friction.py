"""Coulomb friction and wheels, for spring supports and rigid contacts alike.

Each kind of contact proposes the tangential force that would keep it from slipping, and that is scaled to the limit,
friction times load. A wheel turns instead when its brake cannot hold the forward part of that. It then delivers its
drive and its brake, up to the limit, and grips sideways with what is left. This is the allowed force nearest to the
proposal, so a locked wheel slides straight against its velocity.
"""

from roadster.engine.jit.compiler import compiled, inlined
from roadster.engine.jit.lanes import Lanes, Mask, Vec3, across, clip, dot, most, norm, sqrt, where
from roadster.engine.model import Pair

NOSE_ON = 0.1  # the sine of the angle within which a rolling direction is too ill-defined to use


@inlined
def rolling_direction(pair: Pair) -> Vec3:
    """A unit vector, except with the nose almost along the normal: there it fades, and the wheel grips all round."""
    ahead = across(pair.body.R.x, pair.normal)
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
