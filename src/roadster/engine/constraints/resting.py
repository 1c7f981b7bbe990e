"""Rigid contacts that rest, slide or roll: the forces that keep them from sinking, with Coulomb friction.

The forces are solved for at every evaluation. Friction opposes the slip acceleration of a stuck contact, and of a
slipping one that plus its slip velocity over a short time. That is Coulomb's law exactly both when stuck and when
sliding briskly, and it rounds off the last instant of a stop, where the direction of slip is undefined.
"""

from roadster.engine.codes import FAR, LIFT_ACCELERATION, LIFT_GAP
from roadster.engine.collision.pairs import other_arm, relative_velocity
from roadster.engine.constraints.contacts import aim, path_acceleration
from roadster.engine.constraints.impulses import solve_rows
from roadster.engine.constraints.joint_watch import take_joint_forces
from roadster.engine.constraints.joints import ACCELERATION, aim_joints, hold_coordinates, hold_exactly
from roadster.engine.constraints.resistance import enlist_resistances, take_resistances
from roadster.engine.constraints.rows import enlist
from roadster.engine.constraints.slip import DRIFT, slip_bias, stop_window, time_to_stop
from roadster.engine.constraints.solver import precision_for
from roadster.engine.constraints.tree import has_coordinate
from roadster.engine.elements.friction import delivered_drive, rolling_direction
from roadster.engine.jit.compiler import compiled, inlined, separate
from roadster.engine.jit.lanes import (
    Lanes,
    Vec3,
    anywhere,
    clip,
    cross,
    dot,
    lanes,
    least,
    mask,
    most,
    norm,
    vec,
    where,
)
from roadster.engine.jit.records import resized
from roadster.engine.ledger import DRIVE_WORK, FRICTION_WORK, add_work
from roadster.engine.model import Body, Engine, Pair
from roadster.engine.rigid_body import push

_WEDGED = 1e4  # m/s^2: a load of this for each kilogram takes part in a jam


@compiled
def _enlist_pair(engine: Engine, pair: Pair) -> None:
    row, pair.velocity = pair.row, relative_velocity(pair)
    aim(pair)
    enlist(engine, row, pair.touching, row.axes.T @ path_acceleration(pair))
    slip = row.axes.T @ pair.velocity
    if pair.rolls:
        ahead, aside = (
            vec(0.0, where(pair.skidding, slip.y, 0.0), 0.0),
            vec(0.0, 0.0, where(pair.slipping, slip.z, 0.0)),
        )
        brake = pair.contact.brake * pair.share
        locked = brake >= pair.friction * dot(pair.warm, pair.normal)  # so it slides as a whole
        row.slip = where(locked, slip_bias(engine, ahead + aside), slip_bias(engine, ahead) + slip_bias(engine, aside))
        row.drive = pair.contact.drive * norm(rolling_direction(pair)) * pair.share
        row.brake, row.drag = row.brake + brake, pair.contact.drag
    else:
        row.slip = slip_bias(engine, where(pair.slipping, vec(0.0, slip.y, slip.z), 0.0))
    row.force = where(pair.touching, row.axes.T @ pair.warm, 0.0)


@compiled
def _guard(pair: Pair, noise: Lanes) -> None:
    """Watch for a contact's lifting, and for a stuck one's breaking loose."""
    row = pair.row
    outward = row.motion.x - noise - pair.load / row.heft
    margin = 1.0 - outward / LIFT_ACCELERATION - clip(pair.gap / LIFT_GAP, 0.0, 2.0)
    pair.grip_guard.value = where(pair.touching, margin, FAR)
    slip = vec(0.0, where(pair.skidding, 0.0, row.motion.y), row.motion.z)
    spare = pair.friction * pair.load - norm(vec(0.0, row.force.y, row.force.z))
    if pair.rolls:
        spare = least(where(pair.skidding, FAR, row.brake - abs(row.force.y - row.drive)), spare)
    margin = 1.0 + (most(spare, 0.0) / row.heft + noise - norm(slip)) / LIFT_ACCELERATION
    pair.brake_guard.value = where(pair.touching & ~pair.slipping, margin, FAR)


@compiled
def _time_to_stop(engine: Engine, pair: Pair, slip: Vec3, change: Vec3) -> Lanes:
    time = time_to_stop(engine, slip, change)
    # Friction that wedges a contact ever harder stops its slip in no time.
    time = where(engine.solver.jammed & (pair.load > _WEDGED * pair.row.heft), 0.0, time)
    return where(pair.touching & (pair.friction * pair.load > 1e-9 * pair.row.heft), time, FAR)


@compiled
def _foresee(engine: Engine, pair: Pair) -> None:
    """Note whether a contact is about to stick or has drifted, and how long the next step may be."""
    row, solver, window = pair.row, engine.solver, stop_window(engine)
    velocity, slipping, skidding = row.axes.T @ pair.velocity, pair.slipping, pair.skidding
    sideways = vec(0.0, 0.0 if pair.rolls else 1.0, 1.0)
    stop, lock = _time_to_stop(engine, pair, velocity * sideways, row.motion * sideways), lanes(FAR)
    stop = where(slipping, stop, FAR)
    if pair.rolls:
        ahead, braked = vec(0.0, 1.0, 0.0), skidding & (row.brake > 0.0) & (~slipping | (stop < window))
        lock = where(braked, _time_to_stop(engine, pair, velocity * ahead, row.motion * ahead), FAR)
    row.sticking, row.locking = stop < window, (lock if pair.rolls else stop) < window
    row.loaded = pair.touching & (pair.load > 1e-9 * row.heft)
    solver.pending |= row.sticking | row.locking | (row.closing & row.loaded)
    # The last of a slide is taken out at once, so the step need not find its way round the bend in the force there.
    soonest = least(where(stop < window, FAR, stop), where(lock < window, FAR, lock))
    solver.horizon = least(soonest - 0.6 * window, solver.horizon)
    creep = most(where(skidding, 0.0, abs(velocity.y)), where(slipping, 0.0, abs(velocity.z)))
    solver.drifted |= pair.touching & (most(most(abs(pair.gap), abs(velocity.x)), creep) > DRIFT)


@compiled
def _take_force(engine: Engine, pair: Pair) -> None:
    row = pair.row
    pair.force, pair.load = where(pair.touching, row.axes @ row.force, 0.0), where(pair.touching, row.force.x, 0.0)
    push(pair.body, pair.force, pair.arm)
    if pair.both_move:
        push(pair.other, -pair.force, other_arm(pair))
    row.brake += row.drag * pair.load if pair.rolls else lanes(0.0)
    slip = row.axes.T @ pair.velocity
    total = row.force.y * slip.y + row.force.z * slip.z
    driving = lanes(0.0)
    if pair.rolls:
        driving = delivered_drive(row.force, vec(0.0, 1.0, 0.0), row.drive, row.brake) * slip.y
    add_work(engine, DRIVE_WORK, where(pair.touching, driving, 0.0))
    add_work(engine, FRICTION_WORK, where(pair.touching, total - driving, 0.0))


@inlined
def _gyroscopic_B(body: Body) -> Vec3:
    return cross(body.rates_B, body.turn.weight @ body.rates_B)


@compiled
def _take_acceleration(body: Body) -> None:
    """The solve's own accelerations are used, since a sum of large opposed forces would round a light body's away."""
    turning = body.R @ (body.inertia_B @ body.turn.value) + cross(body.spin, body.momentum.now)
    body.velocity.rate = where(body.shift.used, body.shift.value, body.velocity.rate)
    body.momentum.rate = where(body.turn.used, turning * body.free_turns, body.momentum.rate)


@separate
def rest(engine: Engine, watching: bool) -> None:
    """Add the constraints' forces, and correct the bodies' accelerations. The bodies must hold all other forces."""
    solver = engine.solver
    solver.rows = resized(solver.rows, 0)
    for body in engine.bodies:
        body.shift.load = (body.force - vec(0.0, 0.0, engine.gravity * body.mass)) * body.shift.free
        body.turn.load = (body.R.T @ body.moment - _gyroscopic_B(body)) * body.turn.free
    solver.level, engine.tree.brief = ACCELERATION, len(engine.tree.links) > 0 and not watching
    if solver.drifts:
        aim_joints(engine, engine.tree.brief)
        hold_exactly(engine, mask(True), ACCELERATION)
        hold_coordinates(engine, mask(True), ACCELERATION)
    for pair in engine.rigid_pairs:
        if anywhere(pair.touching):
            _enlist_pair(engine, pair)
    if engine.has_resistance:
        enlist_resistances(engine)
    share = 1e-5 if engine.sampling else 1e-4 if watching else 1e-2  # A column adds up the errors of a whole stack.
    solver.failed |= solve_rows(engine, engine.busy, precision_for(engine, share), False)
    engine.tree.brief = False
    for body in engine.bodies:
        if watching or not body.posed:
            _take_acceleration(body)
    for link in engine.tree.links:
        if has_coordinate(link):
            link.joint.speed.rate = vec(link.along, 0.0, 0.0)
    for pair in engine.rigid_pairs:
        if anywhere(pair.touching):
            _take_force(engine, pair)
            if watching:
                _guard(pair, solver.noise)
                _foresee(engine, pair)
    if engine.has_resistance:
        take_resistances(engine, watching)
    if solver.drifts or (solver.jointed and watching):
        take_joint_forces(engine, watching)
    if watching:
        solver.failed |= solver.jammed & ~solver.pending
