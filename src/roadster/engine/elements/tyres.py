"""The grip of a wheel that spins or has a tyre.

The carcass is a spring k and a damper c side by side, like any support's grip, so with the stretch u and the tread's
slip velocity w it asks for the force -(k u + c w). A tyre that rolls lets its contact patch creep at a speed of
fluidity x force, in series with that. The force is then that demand over 1 + c x fluidity, in each direction, and is
still cut to friction x load. The fluidity is zero at rest, so a parked tyre holds exactly and nothing is singular.
In steady rolling the stretch is constant and the force is the tyre's own law.

For the brush law, with the stiffnesses C, the rim's speed V and theta = |C w| / (3 friction load V), that is
    F = -C (w / V) (1 - theta + theta^2 / 3),
which reaches friction x load at theta = 1. See Pacejka, Tire and Vehicle Dynamics, chapter 3.
"""

from __future__ import annotations

from roadster.engine.codes import FAR
from roadster.engine.elements.friction import NOSE_ON, rolling_direction, slip_scale, wheel_grip
from roadster.engine.elements.magic_formula import steady
from roadster.engine.jit.compiler import compiled, inlined, separate
from roadster.engine.jit.lanes import (
    Lanes,
    Mask,
    Vec3,
    across,
    clip,
    cross,
    dot,
    lanes,
    least,
    most,
    norm,
    sqrt,
    vec,
    where,
    zero,
)
from roadster.engine.ledger import DRIVE_WORK, FRICTION_WORK, add_work
from roadster.engine.lookup import smoothstep
from roadster.engine.model import Engine, Pair
from roadster.engine.model.wheel import Wheel

_LOCKING = 0.05  # of the limit of friction
_SLIGHT = 1e-9  # of a file's load and friction: the formula divides by both


@compiled
def slip_of(pair: Pair, wheel: Wheel, velocity: Vec3) -> tuple[Vec3, Vec3, Lanes]:
    """The direction of rolling, the velocity of the tread over the surface, and the speed of rolling."""
    if not wheel.spins:
        forward = rolling_direction(pair)
        return forward, across(velocity, pair.normal), dot(velocity, forward)
    along, rim = cross(pair.body.R @ wheel.axle_aim_B, pair.normal), wheel.spin * pair.contact.radius
    size = norm(along)
    return along / most(size, NOSE_ON), across(velocity, pair.normal) - along * rim, rim * size


@inlined
def _turning(pair: Pair, wheel: Wheel, load: Lanes, limit: Lanes) -> Lanes:
    """One, or for a wheel with no spin to say so, zero once its brake is strong enough to lock it.

    It fades just short of that. A jump in the side force would throw the brake's own switch back and forth.
    """
    contact = pair.contact
    spare = limit + abs(contact.drive) - contact.brake - contact.drag * load
    return lanes(1.0) if wheel.spins else smoothstep(clip(spare / most(_LOCKING * limit, 1e-300), 0.0, 1.0))


@inlined
def _brush_shares(wheel: Wheel, slip: Vec3, rolling: Lanes, limit: Lanes) -> Vec3:
    """The part of its demand that the tyre gives up, forward and sideways."""
    stiffness = vec(wheel.slip_stiffness if wheel.spins else lanes(0.0), wheel.cornering_stiffness, 0.0)
    theta = least(norm(stiffness * slip) / most(3.0 * limit * abs(rolling), 1e-300), 1.0)
    creep = wheel.carcass_damping * abs(rolling) / (1.0 - theta + theta * theta / 3.0)
    return vec(creep / (creep + stiffness.x) if wheel.spins else lanes(0.0), creep / (creep + stiffness.y), 0.0)


@compiled
def _magic(pair: Pair, wheel: Wheel, load: Lanes, slip: Vec3, speed: Lanes, tension: Vec3) -> tuple[Vec3, Vec3, Lanes]:
    """A file's force as the carcass passes it on, with its weight in z; its moment; and the most that it can hold.

    Vectors are forward, left and up. The formula gives a force at no slip and means nothing at rest, so its weight
    falls to nothing below the file's VXLOW. Beyond the file's greatest load all grows in proportion to the load.
    """
    magic = wheel.magic[0]
    mirror, rolling, pace = magic.mirror, speed - slip.x, most(abs(speed), magic.VXLOW)
    camber = dot(pair.body.R @ wheel.axle_aim_B, pair.normal) * mirror
    within, borne = clip(camber, magic.least_camber, magic.most_camber), clip(load, _SLIGHT * magic.FNOMIN, magic.FZMAX)
    strain = most(load / magic.FZMAX, where(camber == within, 0.0, camber / within))
    wheel.strain.gauge.value = least(where(load > 0.0, -strain, 0.0), wheel.strain.gauge.value)
    slips = vec(-slip.x / pace, mirror * slip.y / pace, within)
    ahead = speed / most(sqrt(speed * speed + slip.y * slip.y), magic.VXLOW)
    force, moment, sizes = steady(magic, borne, slips, most(pair.friction, _SLIGHT), rolling, ahead)
    force, moment, scale = force * vec(1.0, mirror, 0.0), moment * vec(mirror, 1.0, mirror), load / borne
    # Any fluidity gives the same steady force. This one is near the slip over the force, as a brush's is.
    sliding = norm(slip) / sizes.z
    forward = wheel.carcass_damping * norm(vec(pace / sizes.x, sliding, 0.0))
    sideways = wheel.carcass_damping * norm(vec(pace / sizes.y, sliding, 0.0))
    force = (force * vec(forward, sideways, 0.0) * scale - tension) * vec(
        1.0 / (1.0 + forward), 1.0 / (1.0 + sideways), 0.0
    )
    weight = smoothstep(least(norm(vec(speed, slip.x, slip.y)) / magic.VXLOW, 1.0))
    return vec(force.x, force.y, weight), moment * (scale * weight), sizes.z * scale


@compiled
def _twist(engine: Engine, pair: Pair, wheel: Wheel, moment: Vec3) -> None:
    """Apply a moment between the surface and a spinning wheel."""
    body, axle = pair.body, pair.body.R @ wheel.axle_aim_B
    turning = body.spin + axle * wheel.spin
    body.moment += moment
    wheel.torque += dot(moment, axle)
    if pair.both_move:
        pair.other.moment -= moment
        turning -= pair.other.spin
    add_work(engine, FRICTION_WORK, dot(moment, turning))


@separate
def tread(engine: Engine, pair: Pair, velocity: Vec3, load: Lanes, pushing: Mask) -> tuple[Vec3, Lanes]:
    """The force along the surface, and the demand for friction beyond its limit.

    Twins each carry their share of what the whole tyre would give under their whole load.
    """
    wheel, normal, limit, share = pair.contact.hub, pair.normal, pair.friction * load, pair.share
    whole_load = load * pair.twins
    stiffness, damping = pair.stiffness, pair.grip_damping
    if wheel.brush or len(wheel.magic):
        stiffness, damping = wheel.carcass_stiffness * share, wheel.carcass_damping * share
    scale = sqrt(stiffness / pair.stiffness)  # The pair's stretch is that which would store as much in its own spring.
    forward, sliding, rolling = slip_of(pair, wheel, velocity)
    left, tension = cross(normal, forward), pair.stretch.now * (stiffness / scale)
    demand = -across(tension + sliding * damping, normal)
    slip = vec(dot(sliding, forward) if wheel.spins else lanes(0.0), dot(sliding, left), 0.0)
    formula, weight = zero(), lanes(0.0)
    if wheel.brush:
        whole_limit = pair.friction * whole_load
        shares = _brush_shares(wheel, slip, rolling * _turning(pair, wheel, whole_load, whole_limit), whole_limit)
        demand -= forward * (shares.x * dot(demand, forward)) + left * (shares.y * dot(demand, left))
    elif len(wheel.magic):
        stretched = vec(dot(tension, forward), dot(tension, left), 0.0) * pair.twins
        force, moment, whole_limit = _magic(pair, wheel, whole_load, slip, rolling + slip.x, stretched)
        weight = force.z * _turning(pair, wheel, whole_load, whole_limit)
        force, moment, limit = force * share, moment * share, whole_limit * share
        if wheel.spins:
            formula = forward * force.x + left * force.y
            _twist(engine, pair, wheel, where(pushing, forward * moment.x + left * moment.y + normal * moment.z, 0.0))
        else:
            demand += left * (weight * (force.y - dot(demand, left)))
    driving, size = zero(), norm(demand)
    if wheel.spins:
        grip = demand * (slip_scale(size, limit, pair.slipping) * (1.0 - weight)) + formula * weight
        grip, pair.brake_guard.value = where(pushing, grip, 0.0), lanes(FAR)
        wheel.load += load
        wheel.torque -= pair.contact.radius * dot(grip, cross(pair.body.R @ wheel.axle_aim_B, normal))
    else:
        grip, driving, size = wheel_grip(pair, demand, load, limit, pushing)
        grip = where(pushing, grip, 0.0)
        add_work(engine, DRIVE_WORK, dot(driving, velocity))
    stretching = (grip + tension) * (-scale / damping)
    pair.stretch.rate = where(pair.touching, stretching + cross(pair.body.spin, pair.stretch.now), 0.0)
    stored = where(pair.touching, pair.stiffness * dot(pair.stretch.now, stretching), 0.0)
    add_work(engine, FRICTION_WORK, dot(grip, sliding) + stored)
    return grip + driving, size - limit
