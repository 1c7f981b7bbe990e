"""Aiming rows at the bodies, and listing them for a solve."""

from roadster.engine.codes import FAR
from roadster.engine.jit.compiler import compiled, inlined
from roadster.engine.jit.lanes import (
    Mask,
    Mat3,
    Vec3,
    anywhere,
    columns,
    cross,
    lanes,
    unit,
    vec,
    where,
    zero,
)
from roadster.engine.jit.records import resized
from roadster.engine.matrices import crossed
from roadster.engine.model import Body, Engine, Node, Row


@inlined
def axes_about(first: Vec3) -> Mat3:
    second = unit(cross(where(abs(first.y) < 0.8, vec(0.0, 1.0, 0.0), vec(1.0, 0.0, 0.0)), first))
    return columns(first, second, cross(first, second))


@inlined
def _add_term(row: Row, node: Node, lever: Mat3) -> None:
    term = row.terms[row.count]
    term.node, term.lever = node, columns(lever.x * node.free, lever.y * node.free, lever.z * node.free)
    row.count += 1


@compiled
def add_couple(row: Row, body: Body, moments: Mat3) -> None:
    """Let each of a row's axes turn a body with one of these moments."""
    if body.index >= 0:
        _add_term(row, body.turn, body.R.T @ moments)


@compiled
def add_force(row: Row, body: Body, arm: Vec3, forces: Mat3) -> None:
    """Let each of a row's axes push a body with one of these forces."""
    if body.index >= 0:
        _add_term(row, body.shift, forces)
        add_couple(row, body, crossed(arm, forces))


@compiled
def enlist(engine: Engine, row: Row, solving: Mask, bias: Vec3) -> None:
    """Add a row to the next solve. As it stands it only pushes, with its own friction, and starts from no force."""
    row.solving, row.bias, row.slip, row.force = solving, bias, zero(), zero()
    row.least, row.most, row.grip, row.friction = lanes(0.0), lanes(FAR), lanes(0.0), row.roughness
    row.borne = False
    if anywhere(solving):
        solver = engine.solver
        solver.rows = resized(solver.rows, len(solver.rows) + 1)
        solver.rows[len(solver.rows) - 1] = row


@compiled
def begin_solve(engine: Engine) -> None:
    """Start a list of rows, for a solve with no other loads."""
    engine.solver.rows = resized(engine.solver.rows, 0)
    for body in engine.bodies:
        body.shift.load, body.turn.load = zero(), zero()


@compiled
def read_velocities(engine: Engine) -> None:
    for body in engine.bodies:
        body.shift.velocity, body.turn.velocity = body.velocity.now, body.rates_B


@compiled
def velocity_of(row: Row) -> Vec3:
    """Along its axes, as of the last `read_velocities`."""
    velocity = zero()
    for index in range(row.count):
        velocity += row.terms[index].lever.T @ row.terms[index].node.velocity
    return velocity
