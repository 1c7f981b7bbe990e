"""Removing integration drift: the least change, weighed by mass, that makes the constraints hold again."""

from roadster.engine.codes import FAR, RK4, SHAKY
from roadster.engine.collision.pairs import remeasure
from roadster.engine.constraints.contacts import aim
from roadster.engine.constraints.impulses import change_velocities, give_impulses, solve_or_stop, solve_rows
from roadster.engine.constraints.joints import (
    POSITION,
    VELOCITY,
    aim_joints,
    hold_coordinates,
    hold_exactly,
    read_angle,
)
from roadster.engine.constraints.resistance import hold_resistances, resisting
from roadster.engine.constraints.rows import begin_solve, enlist, read_velocities, velocity_of
from roadster.engine.constraints.solver import precision_for
from roadster.engine.constraints.tree import move_links
from roadster.engine.elements.joints import HINGE, MOTOR_WORK, SLIDER, measure
from roadster.engine.jit.compiler import compiled, separate
from roadster.engine.jit.lanes import Mask, anywhere, clip, dot, lanes, least, mask, norm, vec, where, zero
from roadster.engine.jit.records import resized
from roadster.engine.ledger import FRICTION_WORK, add_sudden_work
from roadster.engine.model import Engine
from roadster.engine.model.constraints import LEAST_FIRMNESS
from roadster.engine.rigid_body import place, turn_by

_SMALL_MOVE = 3e-7  # metres or radians: Newton's method leaves the square of this, which is rounding
_MOST_MOVES = 8
_MOST_SCRUB = 0.02  # m/s: the most that a steered wheel's sticking may change its body's velocity by
# A rank holds for just one step near a singular position, and at a run's start, which may be at one.
_FIRST_STEPS, _REGULAR = 4.0, 0.02
_SHAKY = 100.0  # tolerances, of the kinetic energy plus a joule for each kilogram


@separate
def remeasure_joints(engine: Engine, chosen: Mask) -> None:
    for joint in engine.joints:
        if joint.kind == HINGE and not joint.linked and anywhere(chosen):
            read_angle(joint, chosen)
        if joint.stops or joint.kind == SLIDER or not joint.linked:
            measure(joint)
    aim_joints(engine, False)


@compiled
def _hold_joints(engine: Engine, chosen: Mask, level: int) -> None:
    begin_solve(engine)
    if len(engine.joints):
        hold_exactly(engine, chosen, level)
        hold_coordinates(engine, chosen, level)


@compiled
def _move_bodies(engine: Engine, chosen: Mask) -> Mask:
    """Move them as the last solve found. Returns the lanes in which that was too far to be the last word."""
    far = mask(False)
    for body in engine.bodies:
        moved = chosen & body.turn.used
        if anywhere(moved):
            shift = where(moved & body.shift.used, body.shift.value, 0.0)
            far |= moved & (norm(shift) + norm(body.turn.value) > _SMALL_MOVE)
            if not body.posed:
                body.position.now += shift
                turn_by(body, body.turn.value, moved)
                place(body)
    if len(engine.tree.links):
        move_links(engine, chosen, False)
    if len(engine.joints):
        remeasure_joints(engine, chosen)
    return far


@compiled
def _close_gaps(engine: Engine, chosen: Mask) -> Mask:
    _hold_joints(engine, chosen, POSITION)
    for pair in engine.rigid_pairs:
        row = pair.row
        if anywhere(chosen & pair.touching):
            enlist(engine, row, chosen & pair.touching, vec(pair.gap, 0.0, 0.0))
            row.least, row.friction, row.rolls = where(row.loaded, -FAR, 0.0), lanes(0.0), False
    solve_or_stop(engine, chosen, precision_for(engine, 1.0), True)
    far = _move_bodies(engine, chosen)
    for pair in engine.rigid_pairs:
        remeasure(pair, engine.busy)
        if anywhere(pair.touching):
            aim(pair)
    return far


@compiled
def _refuse_shaky(engine: Engine, chosen: Mask) -> None:
    """More than drift is removed only where a loop could start to move but not go on, like a taut line under a load."""
    lost, scale = lanes(0.0), engine.kinetic
    for row in engine.solver.rows:
        lost -= row.impact_energy
    for body in engine.bodies:
        scale += body.mass
    shaky = chosen & (lost > clip(_SHAKY * engine.tolerance, 1e-6, 0.1) * scale) & (engine.method.kind < RK4)
    engine.status = where(shaky, SHAKY, engine.status)


@compiled
def _rank_joints(engine: Engine, chosen: Mask) -> None:
    """Judge which of the joints' equations follow from the others, where no contact's stiffness can hide that."""
    begin_solve(engine)
    hold_exactly(engine, chosen, VELOCITY)
    engine.solver.ranking, engine.solver.regularity = chosen, where(chosen, 1.0, engine.solver.regularity)
    for row in engine.solver.rows:
        row.impact_energy = lanes(0.0)
    give_impulses(engine, chosen, True)
    engine.solver.ranking = mask(False)
    _refuse_shaky(engine, chosen)
    if len(engine.tree.links):  # The direct solve's pivots, which follow, have a scale of their own.
        for row in engine.solver.loose_rows:
            row.node.firmest = where(chosen & engine.fresh, LEAST_FIRMNESS, row.node.firmest)
    doubted = (engine.steps < _FIRST_STEPS) | (engine.solver.regularity < _REGULAR) | engine.tree.indirect
    for joint in engine.joints:
        count, ones = lanes(0.0), vec(1.0, 1.0, 1.0)
        for index in range(joint.holds_point + joint.holds_turn):
            node = (joint.turn_row if index else joint.point_row).node
            count += dot(ones - node.kept, ones)
        if joint.follows:
            count += dot(ones - joint.gear_row.node.kept, ones)
        joint.dependent = where(chosen, least(count, joint.dependent), joint.dependent)
        doubted |= count > joint.dependent
    engine.tree.ranked_at = where(chosen, where(doubted, 0.0, engine.tree.firmness), engine.tree.ranked_at)


@compiled
def _remove_speeds(engine: Engine, chosen: Mask, ranked: bool) -> None:
    """Leave no speed along the normals, nor across those that are stuck, nor in what joints hold."""
    solver, giving = engine.solver, mask(False)
    _hold_joints(engine, chosen, VELOCITY)
    for pair in engine.rigid_pairs:
        row, resting = pair.row, chosen & pair.touching
        if anywhere(resting):
            pair.warm = where(resting & row.sticking, 0.0, pair.warm)
            pair.slipping &= ~(resting & row.sticking)
            pair.skidding &= ~(resting & row.locking)
            enlist(engine, row, resting, velocity_of(row))
            row.least, row.friction = where(row.loaded, -FAR, 0.0), lanes(0.0)
            row.grip, row.brake = where(pair.slipping, 0.0, FAR), where(pair.skidding, 0.0, FAR)
            if pair.rolls and pair.contact.steers:  # Two wheels that disagree a little could be met only by stopping.
                row.grip = least(row.grip, _MOST_SCRUB * row.heft)
    if engine.has_resistance:
        hold_resistances(engine, chosen)
    for row in solver.rows:
        row.impulse, row.impact_energy, row.impact_speed = zero(), lanes(0.0), lanes(0.0)
        giving |= row.solving & (not (row.exact and ranked))
    if not anywhere(giving):
        return
    give_impulses(engine, giving, True)
    # Most of this is rounding, but the end of a slide and the rest of a last, tiny bounce are real losses.
    stopped, caught, energy = mask(False), mask(False), lanes(0.0)
    for row in solver.rows:
        stopped |= row.solving & (row.sticking | row.locking)
        caught |= row.solving & row.closing & row.loaded
        energy += where(row.solving, row.impact_energy, 0.0)
    for joint in engine.joints:
        if joint.motor.present:  # It makes up the speed that each small impact takes from it.
            given = where(joint.motor.row.solving, joint.motor.row.impact_energy, 0.0)
            add_sudden_work(engine, MOTOR_WORK, given)
            energy -= given
    engine.work_impact += where(caught & ~stopped, energy, 0.0)
    add_sudden_work(engine, FRICTION_WORK, where(stopped, energy, 0.0))


@separate
def remove_drift(engine: Engine) -> None:
    solver, resting = engine.solver, engine.busy & engine.solver.jointed
    for pair in engine.rigid_pairs:
        resting |= pair.touching & engine.busy
    if engine.has_resistance:
        resting |= resisting(engine) & engine.busy
    if not anywhere(resting):
        return
    if solver.jointed:
        remeasure_joints(engine, resting)
    if solver.doubts and anywhere(resting & engine.fresh):
        read_velocities(engine)
        _rank_joints(engine, resting & engine.fresh)
    open_ = resting
    for _ in range(_MOST_MOVES):
        open_ = _close_gaps(engine, open_)
        if not anywhere(open_):
            break
    read_velocities(engine)
    if solver.doubts:
        _rank_joints(engine, resting)
    _remove_speeds(engine, resting, solver.doubts)
    if solver.jointed:
        remeasure_joints(engine, mask(False))


@separate
def close_joints(engine: Engine, speeds: bool) -> None:
    """The same for the joints alone, in a state interpolated for a sample. It changes nothing else."""
    everywhere, precision = mask(True), precision_for(engine, 1.0)
    for body in engine.bodies if not len(engine.tree.links) else resized(engine.bodies, 0):
        place(body)
    remeasure_joints(engine, everywhere)
    open_ = everywhere
    for _ in range(_MOST_MOVES):
        _hold_joints(engine, open_, POSITION)
        solve_rows(engine, open_, precision, True)
        open_ = _move_bodies(engine, open_)
        if not anywhere(open_):
            break
    if not speeds:
        return
    read_velocities(engine)
    _hold_joints(engine, everywhere, VELOCITY)
    solve_rows(engine, everywhere, precision, True)
    change_velocities(engine, everywhere)
