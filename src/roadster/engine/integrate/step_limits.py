"""Limits on a step for what an error estimate cannot see."""

import math

from roadster.engine.codes import ARC, BUMP_STOP, FEATURES, LIFT_GAP, MEASURED, PLANE, RIGID, RK4, SPRING, STILL
from roadster.engine.collision.features import size_of
from roadster.engine.collision.pairs import other_arm, relative_velocity
from roadster.engine.collision.solids import radius_of
from roadster.engine.elements.supports import squeeze
from roadster.engine.jit.compiler import compiled, inlined
from roadster.engine.jit.lanes import Lanes, Mask, anywhere, dot, lanes, least, most, norm, sqrt, where
from roadster.engine.model import Body, Engine, Pair, Signal

MOST_TURN = 0.6
"""Radians that a body may turn in a step, so that a cubic can follow its points and its angles can be unwrapped."""

_CLIPPED = 0.02  # of a solid's size: a shallower graze of its corner is left to the search for dips
_OVERSHOOT = 1.5
_WELL_HELD = 1e3  # a rigid contact's guard above this is clear of the solver's noise
_LONGEST_REST = 0.25  # seconds; over a longer step the contact solver's residual would add up to a creep


@inlined
def _acceleration(body: Body, reach: Lanes) -> Lanes:
    """A bound for the body's points within some reach."""
    angular = norm(body.inverse_inertia_B @ (body.R.T @ body.momentum.rate))
    return norm(body.velocity.rate) + (angular + 2.0 * dot(body.spin, body.spin)) * reach


@compiled
def _time_to_pass(engine: Engine, pair: Pair) -> Lanes:
    """The least time in which an open pair could get half way through. No step that short can tunnel."""
    surface, velocity = pair.surface, relative_velocity(pair)
    if pair.pairing == FEATURES:
        half_way = radius_of(pair.own) + radius_of(pair.far) + _CLIPPED * size_of(pair)
    elif pair.of_hull:
        half_way = pair.body.hulls[0].skin
    elif pair.of_parts:
        half_way = pair.contact.radius + pair.partner.radius
    else:
        half_way = pair.contact.radius + least(least(surface.half.x, surface.half.y), surface.half.z)
    bend = _acceleration(pair.body, pair.body.reach) + engine.gravity
    if pair.both_move:
        bend += _acceleration(pair.other, norm(other_arm(pair))) + 2.0 * norm(pair.other.spin) * norm(velocity)
    if surface.shape == ARC:
        bend += dot(velocity, velocity) / surface.radius
    inward, depth = -dot(velocity, pair.normal), most(pair.gap + half_way, 0.25 * half_way)
    time = 2.0 * depth / most(inward + sqrt(inward * inward + 2.0 * bend * depth), 1e-300)
    if pair.pairing == FEATURES:  # One that is level with its face, or behind it, can only come in from the side.
        return where((pair.gap > 0.01 * half_way) | (pair.inside > 0.0) & ~pair.spent, time, math.inf)
    return time


@compiled
def _time_to_squeeze(engine: Engine, pair: Pair) -> Lanes:
    """A step must not cross what is left of a bump stop."""
    room = pair.gap + pair.body.hulls[0].skin
    limit = 0.7 * most(room, 1e-9) / most(-dot(pair.velocity, pair.normal), 1e-9)
    if engine.method.kind == RK4:  # Nothing else would keep a fixed step stable as the stop stiffens.
        factor, mass = squeeze(pair), 0.05 * pair.body.mass
        limit = least(1.0 / (factor * factor * (sqrt(pair.stiffness / mass) + pair.damping / mass)), limit)
    return limit


@compiled
def longest_step(engine: Engine) -> Lanes:
    """The limit at the state just evaluated."""
    adaptive, cap = engine.method.kind < RK4, lanes(math.inf)
    if adaptive:
        cap = engine.solver.horizon
        for body in engine.bodies:
            cap = least(MOST_TURN / norm(body.spin), cap)
    if engine.has_hulls or engine.culls or engine.resting:
        for pair in engine.pairs:
            if anywhere(pair.touching) and pair.law == BUMP_STOP:
                cap = least(where(pair.touching, _time_to_squeeze(engine, pair), math.inf), cap)
            if anywhere(pair.touching) and pair.law == RIGID:  # One that has just closed still has a little speed.
                outward = most(dot(pair.velocity, pair.normal), 0.0)
                limit = where(outward > STILL, 2.0 * LIFT_GAP / outward, _LONGEST_REST)
                cap = least(where(pair.touching, limit, math.inf), cap)
            if adaptive and pair.surface.shape != PLANE and pair.law != MEASURED and not pair.face_only:
                cap = least(where(pair.near & ~pair.touching, _time_to_pass(engine, pair), math.inf), cap)
    return cap


@compiled
def _urgency_of_bend(engine: Engine, guard: Signal, held: Mask) -> Lanes:
    """A solved force bends at its switch, so the step should go no further than that."""
    foretold = held & (guard.low > most(-0.05 * guard.low_rate * engine.proposal, _WELL_HELD))
    return where(foretold, -_OVERSHOOT * guard.low_rate / (guard.low + 1.0), 0.0)


@inlined
def past_next_switch(engine: Engine) -> Lanes:
    """A step that ends a little after a support's next switch, as its guards foretell it.

    What lies beyond a switch is thrown away, and the laws carried on there are what most often fails the error test.
    """
    urgency = lanes(0.0)
    for pair in engine.pairs:
        if pair.law == SPRING and anywhere(pair.touching):
            for guard in (pair.gap_guard, pair.grip_guard):
                urgency = most(where(pair.touching, -guard.low_rate / (guard.low + 1.0), 0.0), urgency)
        elif pair.law == RIGID and anywhere(pair.touching):
            for guard in (pair.grip_guard, pair.brake_guard):
                urgency = most(_urgency_of_bend(engine, guard, pair.touching), urgency)
    for joint in engine.joints:
        if joint.stops:
            urgency = most(_urgency_of_bend(engine, joint.lift_guard, joint.stopped), urgency)
        for clutch in (joint.friction, joint.motor):
            if clutch.present:
                urgency = most(_urgency_of_bend(engine, clutch.guard, ~clutch.slipping), urgency)
    return most(_OVERSHOOT / urgency, 0.02 * engine.proposal)
