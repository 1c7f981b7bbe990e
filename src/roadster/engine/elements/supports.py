"""Spring supports and the hull's bump stops.

At depth d and outward speed v a support pushes with N = max(0, k d - c v). A bump stop stiffens without bound as its
skin s is used up, so nothing passes through it: with u = 1 / (1 - d / s), N = max(0, k d u^3 - c v u^2), and it
stores k d^2 u^2 / 2.

Friction is a tangential spring and damper in series with a Coulomb slider. Under the limit the contact gives
elastically and does not creep; at the limit the spring's anchor is dragged along. What that spring
holds is spring energy, so the work of friction is only what its damper and the slider lose.

Which branch of each law holds is a mode that is fixed for a step. The guards say when it must change.
"""

from roadster.engine.codes import BUMP_STOP, EDGE_EDGE, FAR, FEATURES, HYSTERESIS, SPRING
from roadster.engine.collision.pairs import other_arm, relative_velocity
from roadster.engine.collision.surfaces import OVERLAP
from roadster.engine.elements.friction import (
    slip_scale,
    wheel_grip,
)
from roadster.engine.elements.tyres import tread
from roadster.engine.jit.compiler import inlined
from roadster.engine.jit.lanes import (
    Lanes,
    Mask,
    Vec3,
    across,
    anywhere,
    dot,
    lanes,
    least,
    most,
    norm,
    where,
    zero,
)
from roadster.engine.ledger import DAMPING_WORK, DRIVE_WORK, FRICTION_WORK, add_work
from roadster.engine.model import Engine, Pair
from roadster.engine.rigid_body import push

_FULLY_SQUEEZED = 1e-6  # of the skin; keeps the force finite in a trial stage that overshoots


@inlined
def squeeze(pair: Pair) -> Lanes:
    skin = pair.body.hulls[0].skin
    return 1.0 / most(least((skin + pair.gap) / (skin - pair.preload), 1.0), _FULLY_SQUEEZED)


@inlined
def spring_of(pair: Pair) -> tuple[Lanes, Lanes, Lanes]:
    """The spring's force and energy, and the factor on its damper."""
    stiffness, depth = pair.stiffness, -pair.gap
    if pair.law != BUMP_STOP:
        return stiffness * depth, 0.5 * (stiffness * depth) * depth, lanes(1.0)
    factor = squeeze(pair)
    depth = most(depth - pair.preload, 0.0) * factor
    return stiffness * depth * (factor * factor), 0.5 * stiffness * depth * depth, factor * factor


@inlined
def giving(pair: Pair) -> Lanes:
    """How fast its two sides are being crushed."""
    speed = lanes(0.0)
    if pair.pairing == FEATURES:
        for solid in (pair.own.solid, pair.far.solid):
            if solid.crushes:
                speed += solid.crush.given.rate.x
    return speed


@inlined
def grip_energy(pair: Pair) -> Lanes:
    return where(pair.touching, 0.5 * pair.stiffness * dot(pair.stretch.now, pair.stretch.now), 0.0)


@inlined
def _grip(
    engine: Engine,
    pair: Pair,
    velocity: Vec3,
    load: Lanes,
    pushing: Mask,
    damping: Lanes,
    fluidity: Lanes,
    watching: bool,
) -> tuple[Vec3, Lanes]:
    """The force along the surface, and the demand for friction beyond its limit."""
    tension = pair.stretch.now * pair.stiffness
    demand, limit, driving = -across(tension + velocity * damping, pair.normal), pair.friction * load, zero()
    if pair.rolls:
        grip, driving, size = wheel_grip(pair, demand, load, limit, pushing)
        add_work(engine, DRIVE_WORK, dot(driving, velocity))
    else:
        grip, slips = demand, anywhere(pushing & pair.slipping)
        size = norm(demand) if slips or watching else limit
        if slips:
            grip = demand * slip_scale(size, limit, pair.slipping)
    grip = where(pushing, grip, 0.0)
    pair.stretch.rate = where(pair.touching, -(grip + tension) * fluidity, 0.0)
    add_work(engine, FRICTION_WORK, dot(grip, velocity) + dot(tension, pair.stretch.rate))
    return grip + driving, size - limit


@inlined
def press(engine: Engine, pair: Pair, watching: bool) -> tuple[Lanes, Lanes]:
    """Apply the force of a pair that touches. Returns the unclipped load, and the demand for friction beyond it."""
    normal, velocity = pair.normal, relative_velocity(pair)
    outward = dot(velocity, normal) + giving(pair)
    damping, grip_damping, fluidity = pair.damping, pair.grip_damping, pair.grip_fluidity
    elastic, energy, factor = spring_of(pair)
    if pair.law == BUMP_STOP:
        damping, grip_damping, fluidity = damping * factor, grip_damping * factor, fluidity / factor
    bearing = pair.touching & ~pair.shadowed
    pushing = bearing & pair.pushing
    thrust = elastic - damping * outward
    load = where(pushing, thrust, 0.0)

    if pair.rolls and pair.contact.treads:
        grip, excess = tread(engine, pair, velocity, load, pushing)
    else:
        grip, excess = _grip(engine, pair, velocity, load, pushing, grip_damping, fluidity, watching)
    force = where(pushing, normal * load + grip, 0.0)
    pair.load, pair.force, pair.velocity = load, force, velocity
    if watching:
        pair.energy = where(bearing, energy, 0.0) + grip_energy(pair)
    push(pair.body, force, pair.arm)
    if pair.both_move:
        push(pair.other, -force, other_arm(pair))
    add_work(engine, DAMPING_WORK, where(bearing, (load - elastic) * outward, 0.0))
    return thrust, excess


@inlined
def edge_overlap(engine: Engine, pair: Pair) -> Lanes:
    """A face of a road holds on just past its edge, so that the next has engaged by the time it lets go."""
    if pair.on_road and pair.law == SPRING:
        return where(dot(pair.face, pair.face) > 0.0, OVERLAP / engine.sharpness, 0.0)
    return lanes(0.0)


@inlined
def guard_touching(engine: Engine, pair: Pair, thrust: Lanes, excess: Lanes) -> Lanes:
    """Set the friction guard of a pair that touches, and return the guard on its letting go."""
    pushing = pair.pushing & ~pair.shadowed
    grip = where(pushing, where(pair.slipping, excess, -excess), -thrust)
    ignored = ~pair.touching | (pushing & (pair.friction == 0.0))
    pair.grip_guard.value = where(ignored, FAR, grip * pair.sharpness + HYSTERESIS)
    margin = where(pushing, thrust * pair.sharpness, -pair.gap * engine.sharpness)
    return least(margin, (pair.inside + edge_overlap(engine, pair)) * engine.sharpness)


@inlined
def free_gap(pair: Pair) -> Lanes:
    """How far a pair that does not touch is from the region where it would."""
    if pair.face_only or pair.pairing == FEATURES:
        return most(pair.gap, -pair.inside)
    if pair.pairing == EDGE_EDGE:
        return most(pair.gap, least(-pair.inside, pair.body.hulls[0].skin))
    return pair.gap


@inlined
def still_spent(engine: Engine, pair: Pair) -> Lanes:
    """The guard on a spent pair's leaving that region. Features are judged just before they reach it."""
    return (OVERLAP if pair.pairing == FEATURES else 0.0) - free_gap(pair) * engine.sharpness
