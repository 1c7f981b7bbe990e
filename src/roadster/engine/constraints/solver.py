"""Projected Gauss-Seidel iteration for rigid contacts that act together.

For the pairs being solved it finds forces f such that the relative motion w = bias + W f has, along each normal,
f >= least_load and w >= 0 with one of the two exact, and across it opposes w within the friction limit. The same
iteration yields forces, impulses or displacements, according to what `bias` holds.

Where contacts are redundant, many sets of forces give the same motion. Opening with simultaneous (Jacobi) sweeps picks
the one that shares the load evenly. Sweeps are accelerated by conjugate directions (Fletcher-Reeves, restarted
whenever the change grows).
"""

from roadster.engine.codes import FAR
from roadster.engine.collision.pairs import other_arm
from roadster.engine.elements.friction import brake_demand, rolling_direction, turning_within, with_forward, within
from roadster.engine.interrupts import spend
from roadster.engine.jit.compiler import compiled, inlined, separate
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
    mask,
    most,
    sign,
    sqrt,
    unit,
    vec,
    where,
    zero,
)
from roadster.engine.jit.layout import Ref, Table
from roadster.engine.jit.records import resized
from roadster.engine.model import Body, Engine, Pair

_EVEN_SWEEPS = 150
_NOTHING = 1e-28  # a squared change, in metres and seconds, that is rounding whatever it is relative to
_MOST_SWEEPS = 600
_BOLD_SWEEPS = 250  # after which a solve that is cycling takes short, plain steps
_SETTLED = 1e-5  # of the tolerance: the relative change in the bodies' response at which sweeping stops


@inlined
def _response(body: Body, arm: Vec3, force: Vec3) -> Vec3:
    return force * body.inverse_mass + cross(body.mobility @ cross(arm, force), arm)


@compiled
def _compliance(pair: Pair, first: Vec3, second: Vec3) -> Lanes:
    return dot(first, _response(pair.body, pair.arm, second) + _response(pair.other, other_arm(pair), second))


@inlined
def _apply(pair: Pair, force: Vec3) -> None:
    body, other = pair.body, pair.other
    pair.force += force
    body.kick += force * body.inverse_mass
    body.twist += body.mobility @ cross(pair.arm, force)
    if pair.both_move:
        other.kick -= force * other.inverse_mass
        other.twist -= other.mobility @ cross(other_arm(pair), force)


@compiled
def enlist(engine: Engine, pair: Pair, solving: Mask, bias: Vec3) -> None:
    """Add a pair to the next solve as a one-sided contact with its own friction, starting from no force."""
    pair.solving, pair.bias, pair.slip_bias, pair.force = solving, bias, zero(), zero()
    if not anywhere(solving):
        return
    engine.solving = resized(engine.solving, len(engine.solving) + 1)
    engine.solving[len(engine.solving) - 1] = pair
    for body in (pair.body, pair.other):
        body.mobility = body.R @ body.inverse_inertia_B @ body.R.T
    normal = pair.normal
    first = unit(cross(normal, where(abs(normal.y) < 0.8, vec(0.0, 1.0, 0.0), vec(1.0, 0.0, 0.0))))
    second = cross(normal, first)
    a, b, c = _compliance(pair, first, first), _compliance(pair, first, second), _compliance(pair, second, second)
    largest, along_normal = 0.5 * (a + c) + sqrt(0.25 * (a - c) * (a - c) + b * b), _compliance(pair, normal, normal)
    # A planar body cannot answer a push out of its plane.
    pair.normal_step = where(along_normal > 1e-12 * largest, 1.0 / along_normal, 0.0)
    pair.tangent_step = 1.0 / largest
    pair.least_load, pair.grip_limit, pair.grip_ratio = lanes(0.0), lanes(0.0), pair.friction
    pair.drive, pair.brake = lanes(0.0), where(pair.body.crashed, FAR, 0.0)  # No brake holds against an impulse.


@inlined
def motion(pair: Pair) -> Vec3:
    """The relative motion at a pair under the forces found so far."""
    moved = pair.bias + pair.body.kick + cross(pair.body.twist, pair.arm)
    if pair.both_move:
        moved -= pair.other.kick + cross(pair.other.twist, other_arm(pair))
    return moved


@inlined
def _improved(pair: Pair) -> Vec3:
    moved, normal = motion(pair), pair.normal
    before = dot(pair.force, normal)
    load = most(before - pair.normal_step * dot(moved, normal), pair.least_load)
    load = where(pair.normal_step == 0.0, most(pair.least_load, 0.0), load)  # prescribed, as in expansion
    grip = across(pair.force - (moved + pair.slip_bias) * pair.tangent_step, normal)
    limit = pair.grip_limit + pair.grip_ratio * most(load, 0.0)
    if not pair.rolls:
        return normal * load + within(grip, limit)
    forward = rolling_direction(pair)
    needed = brake_demand(grip, forward, pair.drive, limit)
    turning = turning_within(with_forward(grip, forward, pair.drive + pair.brake * sign(needed)), forward, limit)
    return normal * load + where(abs(needed) >= pair.brake, turning, within(grip, limit))


@inlined
def _has_settled(body: Body, precision: Lanes) -> Mask:
    kick, twist, reach = body.kick - body.last_kick, body.twist - body.last_twist, body.reach * body.reach
    size = dot(body.kick, body.kick) + dot(body.twist, body.twist) * reach
    return ~(dot(kick, kick) + dot(twist, twist) * reach > precision * precision * (size + body.stress) + _NOTHING)


@compiled
def _sweep(pairs: Table[Ref[Pair]], going: Mask, together: Mask, share: float) -> Lanes:
    """Improve each force in turn, or all `together`. Returns the squared size of the changes."""
    size = lanes(0.0)
    for pair in pairs:
        change = where(pair.solving & going, (_improved(pair) - pair.force) * share, 0.0)
        pair.change = where(together & pair.solving, change / most(pair.body.crowd, pair.other.crowd), change)
        size += where(pair.solving, dot(pair.change, pair.change) / pair.tangent_step, 0.0)
        _apply(pair, where(together, zero(), change))
    if anywhere(together):
        for pair in pairs:
            _apply(pair, where(together, pair.change, 0.0))
    return size


@separate
def solve_contacts(engine: Engine, going: Mask, evenly: Mask) -> None:
    """Solve the enlisted pairs, leaving their forces in `force` and the bodies' response in `kick` and `twist`."""
    pairs, precision = engine.solving, clip(_SETTLED * engine.tolerance, 3e-14, 1e-10)
    for body in engine.bodies:
        body.kick, body.twist, body.crowd, body.stress = zero(), zero(), lanes(0.0), lanes(0.0)
    for pair in pairs:
        first, pair.force, pair.trend = pair.force, zero(), zero()
        _apply(pair, first)
        for body in (pair.body, pair.other):
            body.crowd += where(pair.solving & (body.index >= 0), 1.0, 0.0)
    before = lanes(0.0)
    for sweep in range(_MOST_SWEEPS):
        spend(engine, 100 * len(pairs))
        for pair in pairs:
            for body in (pair.body, pair.other):
                body.last_kick, body.last_twist = body.kick, body.twist
        bold, settled = sweep < _BOLD_SWEEPS, mask(True)
        size = _sweep(pairs, going, evenly & (sweep < _EVEN_SWEEPS), 1.0 if bold else 0.25)
        for pair in pairs:
            for body in (pair.body, pair.other):
                # Opposed contacts cancel in the response, but their rounding errors do not.
                response = pair.force * body.inverse_mass
                body.stress = most(body.stress, dot(response, response))
                settled &= _has_settled(body, precision) | ~pair.solving
        going &= ~settled
        if not anywhere(going):
            break
        momentum = where(going & (size < before) & bold, size / before, 0.0)
        for pair in pairs:
            _apply(pair, pair.trend * momentum)
            pair.trend = pair.trend * momentum + pair.change
        before = size
    engine.solving = resized(pairs, 0)
