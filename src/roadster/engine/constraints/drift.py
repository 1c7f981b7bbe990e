"""Removing integration drift: the least change, weighed by mass, that makes the constraints hold again."""

from roadster.engine.codes import FAR
from roadster.engine.collision.pairs import remeasure
from roadster.engine.constraints.contacts import aim
from roadster.engine.constraints.rows import (
    begin_solve,
    enlist,
    give_impulses,
    read_velocities,
    solve_or_stop,
    velocity_of,
)
from roadster.engine.constraints.solver import precision_for
from roadster.engine.jit.compiler import compiled, separate
from roadster.engine.jit.lanes import Mask, anywhere, lanes, mask, vec, where, zero
from roadster.engine.ledger import FRICTION_WORK, add_sudden_work
from roadster.engine.model import Engine
from roadster.engine.rigid_body import place, turn_by


@compiled
def _close_gaps(engine: Engine, chosen: Mask) -> None:
    begin_solve(engine)
    for pair in engine.rigid_pairs:
        row = pair.row
        if anywhere(chosen & pair.touching):
            enlist(engine, row, chosen & pair.touching, vec(pair.gap, 0.0, 0.0))
            row.least, row.friction, row.rolls = where(row.loaded, -FAR, 0.0), lanes(0.0), False
    solve_or_stop(engine, chosen, precision_for(engine, 1.0), True)
    for body in engine.bodies:
        moved = chosen & body.turn.used
        if anywhere(moved):
            body.position.now += where(chosen & body.shift.used, body.shift.value, 0.0)
            turn_by(body, body.turn.value, moved)
            place(body)


@compiled
def _still_contacts(engine: Engine, chosen: Mask) -> None:
    """Leave no speed along the normals, nor across those that are stuck."""
    begin_solve(engine)
    read_velocities(engine)
    for pair in engine.rigid_pairs:
        row = pair.row
        remeasure(pair, engine.busy)
        if anywhere(chosen & pair.touching):
            aim(pair)
            pair.warm = where(chosen & row.sticking, 0.0, pair.warm)
            pair.slipping &= ~(chosen & pair.touching & row.sticking)
            pair.skidding &= ~(chosen & pair.touching & row.locking)
            enlist(engine, row, chosen & pair.touching, velocity_of(row))
            row.impulse, row.impact_energy, row.impact_speed = zero(), lanes(0.0), lanes(0.0)
            row.least, row.friction = where(row.loaded, -FAR, 0.0), lanes(0.0)
            row.grip, row.brake = where(pair.slipping, 0.0, FAR), where(pair.skidding, 0.0, FAR)
    give_impulses(engine, chosen, True)
    # Most of this is rounding, but the end of a slide and the rest of a last, tiny bounce are real losses.
    stopped, caught, energy = mask(False), mask(False), lanes(0.0)
    for row in engine.solver.rows:
        stopped |= row.solving & (row.sticking | row.locking)
        caught |= row.solving & row.closing & row.loaded
        energy += where(row.solving, row.impact_energy, 0.0)
    engine.work_impact += where(caught & ~stopped, energy, 0.0)
    add_sudden_work(engine, FRICTION_WORK, where(stopped, energy, 0.0))


@separate
def remove_drift(engine: Engine) -> bool:
    """Returns whether anything rests."""
    resting = mask(False)
    for pair in engine.rigid_pairs:
        resting |= pair.touching & engine.busy
    if anywhere(resting):
        _close_gaps(engine, resting)
        _still_contacts(engine, resting)
    return anywhere(resting)
