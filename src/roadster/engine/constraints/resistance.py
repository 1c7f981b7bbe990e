"""Rolling and spinning resistance: dry friction on the relative turning at a contact, sprung or rigid.

With a load N, a torque of up to s N resists spin about the normal, and one of up to c r N resists rolling. Both are one
row, whose first axis is the normal. A rim resists only rolling along itself, so a coin still falls over. As with
sliding friction, the last instant of a stop is rounded off and then taken out at once.
"""

from roadster.engine.codes import FAR, FEATURES, QUARTER, RIGID, RIM
from roadster.engine.constraints.rows import add_couple, axes_about, enlist, velocity_of
from roadster.engine.constraints.slip import DRIFT, slip_bias, stop_window, stuck_speed, time_to_stop
from roadster.engine.jit.compiler import compiled, inlined, separate
from roadster.engine.jit.lanes import (
    Lanes,
    Mask,
    Vec3,
    anywhere,
    columns,
    cross,
    dot,
    lanes,
    least,
    mask,
    most,
    norm,
    unit,
    vec,
    where,
    zero,
)
from roadster.engine.ledger import FRICTION_WORK, add_work
from roadster.engine.model import Engine, Pair


@inlined
def _bears(pair: Pair) -> Mask:
    return pair.touching & ~pair.shadowed & pair.resists


@compiled
def _aim(pair: Pair) -> Vec3:
    """Returns the relative angular velocity along the row's axes."""
    row, body, axes = pair.twist, pair.body, axes_about(pair.normal)
    for rim in (pair.own, pair.far):
        if pair.pairing == FEATURES and rim.kind in (QUARTER, RIM):
            axle = unit(cross(pair.normal, cross(rim.direction, rim.curving)))
            axes = columns(pair.normal, axle, zero())
    row.count, row.rolls, row.axes, row.roughness, row.length = 0, False, axes, lanes(0.0), body.turn.length
    row.heft = body.shift.heft * row.length * row.length
    add_couple(row, body, axes)
    add_couple(row, pair.other, axes * -1.0)
    row.spinning = most(pair.contact.spinning, pair.partner.spinning)
    row.rolling = most(pair.contact.rolling_arm, pair.partner.rolling_arm)
    return axes.T @ (body.spin - pair.other.spin)


@compiled
def _enlist(engine: Engine, pair: Pair, chosen: Mask, bias: Vec3) -> None:
    row = pair.twist
    enlist(engine, row, chosen, bias)
    row.borne = pair.law == RIGID
    if row.borne:
        row.bearing = pair.row
    row.most, row.grip = row.spinning * most(pair.load, 0.0), row.rolling * most(pair.load, 0.0)
    row.least = -row.most


@separate
def enlist_resistances(engine: Engine) -> None:
    for pair in engine.pairs:
        if anywhere(_bears(pair)):
            row = pair.twist
            rates = _aim(pair) * row.length
            _enlist(engine, pair, _bears(pair), zero())
            slip = slip_bias(engine, vec(rates.x, 0.0, 0.0)) + slip_bias(engine, vec(0.0, rates.y, rates.z))
            row.slip = slip / row.length


@compiled
def _is_held(engine: Engine, pair: Pair, part: Vec3, limit: Lanes) -> Mask:
    """Whether one part of the turning has all but stopped. It also limits the step to when it will."""
    row, solver, window = pair.twist, engine.solver, stop_window(engine)
    slip, change = (row.axes.T @ (pair.body.spin - pair.other.spin)) * part * row.length, row.motion * part * row.length
    squared, crawl, time = dot(slip, slip), 3.0 * stuck_speed(engine), time_to_stop(engine, slip, change)
    # Something stronger than the resistance may be reversing the turn, and that is no stop.
    time = where(_bears(pair) & (limit * pair.load > 1e-9 * row.heft), time, FAR)
    held = (time < window) & (norm(row.force * part) < (1.0 - 1e-9) * limit * pair.load)
    solver.horizon = least(where(time < window, FAR, time - 0.6 * window), solver.horizon)
    solver.pending |= held & (squared > crawl * crawl)
    solver.drifted |= held & (squared > DRIFT * DRIFT)
    return held


@separate
def take_resistances(engine: Engine, watching: bool) -> None:
    for pair in engine.pairs:
        if anywhere(_bears(pair)):
            row = pair.twist
            torque = where(_bears(pair), row.axes @ row.force, 0.0)
            pair.body.moment += torque
            if pair.both_move:
                pair.other.moment -= torque
            add_work(engine, FRICTION_WORK, dot(torque, pair.body.spin - pair.other.spin))
            if watching:
                row.locking = _is_held(engine, pair, vec(1.0, 0.0, 0.0), row.spinning)
                row.sticking = _is_held(engine, pair, vec(0.0, 1.0, 1.0), row.rolling)


@separate
def resisting(engine: Engine) -> Mask:
    """The lanes in which a resistance holds something still."""
    found = mask(False)
    for pair in engine.pairs:
        if anywhere(_bears(pair)):
            found |= _bears(pair) & (pair.twist.sticking | pair.twist.locking)
    return found


@separate
def hold_resistances(engine: Engine, chosen: Mask) -> None:
    """Enlist those that hold something still, to take out what speed is left."""
    for pair in engine.pairs:
        if anywhere(chosen & _bears(pair)):
            row = pair.twist
            _aim(pair)
            enlist(engine, row, chosen & _bears(pair) & (row.sticking | row.locking), velocity_of(row))
            row.most, row.grip = where(row.locking, FAR, 0.0), where(row.sticking, FAR, 0.0)
            row.least = -row.most


@separate
def resist_impact(engine: Engine) -> None:
    """Enlist those whose contacts are in the solve, with an empty account."""
    for pair in engine.rigid_pairs:
        if pair.resists:
            solving = pair.row.closed & pair.row.solving
            pair.twist.impact_energy = lanes(0.0)
            if anywhere(solving):
                _aim(pair)
                _enlist(engine, pair, solving, velocity_of(pair.twist))


@separate
def book_resisted_impact(engine: Engine) -> None:
    for pair in engine.rigid_pairs:
        if pair.resists:
            engine.work_impact += pair.twist.impact_energy
