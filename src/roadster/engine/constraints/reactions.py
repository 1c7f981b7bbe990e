"""All that each joint exerts on its body, which only samples need."""

from roadster.engine.constraints.joint_watch import effort_of
from roadster.engine.constraints.joints import POSITION, aim_tree, hold_exactly, hold_tree
from roadster.engine.constraints.rows import begin_solve
from roadster.engine.constraints.solver import share_evenly
from roadster.engine.elements.joints import HINGE, stop_gap
from roadster.engine.jit.compiler import compiled, separate
from roadster.engine.jit.lanes import columns, cross, dot, mask, where, zero
from roadster.engine.matrices import inverse
from roadster.engine.model import Engine, Link


@compiled
def _load_rows(link: Link) -> None:
    """Put the load that a link takes from its parent on the rows of its joint."""
    joint, body = link.joint, link.body
    force, moment = (-link.force, -link.moment) if link.reversed else (link.force, link.moment)
    moment += cross(body.position.now - joint.owner.position.now + (link.arm - joint.arm), force)
    joint.point_row.force = joint.point_row.axes.T @ (force * body.shift.free)
    if joint.holds_turn:
        axes = joint.turn_row.axes
        axes = columns(joint.way, axes.y, axes.z) if joint.kind == HINGE else axes
        joint.turn_row.force = (inverse(axes) @ (moment * body.turn.free)) * joint.turn_row.equations


@compiled
def _balance_links(engine: Engine) -> None:
    """A link's joint supplies what all other loads leave wanting, on it and on those that it carries."""
    links = engine.tree.links
    aim_tree(engine)
    for link in links:
        for node in (link.body.shift, link.body.turn):
            node.residual = node.weight @ node.value - node.load
    for row in engine.solver.rows:
        for index in range(0 if row.in_tree else row.count):
            row.terms[index].node.residual -= where(row.solving, row.terms[index].lever @ row.force, 0.0)
    for link in links:
        link.force = link.body.shift.residual
        link.moment = link.body.R @ link.body.turn.residual - cross(link.arm, link.force)
    for index in range(len(links) - 1, -1, -1):
        link = links[index]
        if link.hangs:
            _load_rows(link)
        if link.parent.carries:
            link.parent.force += link.force
            link.parent.moment += link.moment + cross(link.reach, link.force)


@compiled
def _share(engine: Engine) -> None:
    """Replace the exact rows' forces by the smallest that have the same effect."""
    begin_solve(engine)
    for row in engine.solver.exact_rows:
        for index in range(row.count):
            row.terms[index].node.load -= row.terms[index].lever @ row.force
    hold_exactly(engine, mask(True), POSITION)
    hold_tree(engine, mask(True))
    share_evenly(engine)


@separate
def find_reactions(engine: Engine) -> None:
    """After an evaluation: all that each joint exerts on its body."""
    if len(engine.tree.rows):
        _balance_links(engine)
    if engine.solver.has_loops:
        _share(engine)
    for joint in engine.joints:
        joint.motor_effort, joint.tension = joint.commanded, -joint.effort
        if joint.motor.present:
            joint.motor_effort += joint.motor.effort + effort_of(joint.motor.row)
            joint.tension -= effort_of(joint.motor.row)
        if joint.friction.present:
            joint.tension -= effort_of(joint.friction.row)
        if joint.stops:
            joint.tension -= effort_of(joint.stop_row) * stop_gap(joint)[1]
    for joint in engine.joints:
        if joint.follows:
            joint.tension -= joint.gear_row.force.x
            joint.leader.tension += joint.ratio * joint.gear_row.force.x
    for joint in engine.joints:
        along = joint.way * -joint.tension
        joint.force, joint.moment = (zero(), along) if joint.kind == HINGE else (along, zero())
        if joint.holds_point:
            joint.force += joint.point_row.axes @ joint.point_row.force
        if joint.holds_turn:
            joint.moment += joint.turn_row.axes @ joint.turn_row.force
        joint.tension = -dot(joint.force, joint.way)
