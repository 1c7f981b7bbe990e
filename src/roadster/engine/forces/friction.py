"""Coulomb friction and wheels, for spring supports and rigid contacts alike.

Each kind of contact proposes the tangential force that would keep it from slipping. A wheel replaces the part along
its rolling direction by its drive plus what the brake can hold. The result is then scaled to friction times load.
"""

from roadster.engine.compiler import inlined
from roadster.engine.lanes import Lanes, Mask, Vec3, across, dot, most, norm, sign, where
from roadster.engine.model import Pair

_NOSE_ON = 0.1  # the sine of the angle within which a rolling direction is too ill-defined to use


@inlined
def rolling_direction(pair: Pair) -> Vec3:
    """A unit vector, except with the nose almost along the normal: there it fades, and the wheel grips all round."""
    ahead = across(pair.body.R.x, pair.normal)
    return ahead / most(norm(ahead), _NOSE_ON)


@inlined
def wheel_force(holding: Vec3, forward: Vec3, drive: Lanes, brake: Lanes, skidding: Mask) -> Vec3:
    along = dot(holding, forward)
    return holding + forward * (drive + where(skidding, brake * sign(along), along) - along)


@inlined
def slip_scale(size: Lanes, limit: Lanes, slipping: Mask) -> Lanes:
    """The factor that brings a force of this size to the limit.

    A step keeps its mode a little past the moment of sticking. The floor keeps the factor finite there.
    """
    return where(slipping, limit / most(most(size, 0.5 * abs(limit)), 1e-300), 1.0)
