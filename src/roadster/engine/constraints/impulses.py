"""Solving the enlisted rows, and giving the bodies the impulses that were found."""

from roadster.engine.codes import UNSOLVED
from roadster.engine.constraints.direct import solve_linked
from roadster.engine.constraints.rows import read_velocities, velocity_of
from roadster.engine.constraints.solver import precision_for, solve
from roadster.engine.constraints.tree import move_links
from roadster.engine.jit.compiler import compiled, inlined
from roadster.engine.jit.lanes import Lanes, Mask, anywhere, dot, where
from roadster.engine.model import Engine
from roadster.engine.rigid_body import place


@inlined
def solve_rows(engine: Engine, chosen: Mask, precision: Lanes, lenient: bool) -> Mask:
    """Returns the lanes that failed."""
    if len(engine.tree.links):
        return solve_linked(engine, chosen, precision, lenient)
    return solve(engine, chosen, precision, lenient)


@compiled
def solve_or_stop(engine: Engine, chosen: Mask, precision: Lanes, lenient: bool) -> None:
    failed = solve_rows(engine, chosen, precision, lenient)
    engine.status = where(failed | (engine.solver.jammed & (not lenient)), UNSOLVED, engine.status)


@compiled
def change_velocities(engine: Engine, chosen: Mask) -> None:
    for body in engine.bodies:
        moved = chosen & body.turn.used
        if anywhere(moved) and not body.posed:
            body.velocity.now += where(chosen & body.shift.used, body.shift.value, 0.0)
            body.momentum.now += where(moved, (body.R @ (body.inertia_B @ body.turn.value)) * body.free_turns, 0.0)
            place(body)
    if len(engine.tree.links):
        move_links(engine, chosen, True)
    read_velocities(engine)


@compiled
def give_impulses(engine: Engine, chosen: Mask, lenient: bool) -> None:
    """Solve the enlisted rows, change the velocities, and add to each row's account."""
    solve_or_stop(engine, chosen, precision_for(engine, 1e-5), lenient)
    for row in engine.solver.rows:
        row.motion = velocity_of(row)
    change_velocities(engine, chosen)
    for row in engine.solver.rows:
        given = chosen & row.solving
        row.impulse += where(given, row.force, 0.0)
        row.impact_energy += where(given, 0.5 * dot(row.force, row.motion + velocity_of(row)), 0.0)
