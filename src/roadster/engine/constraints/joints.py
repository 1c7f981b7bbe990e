"""A joint as rows: what it holds exactly, its stops, its gearing and its clutches.

Each equation is g = 0. A row carries its `gap` g, levers J that make J x its rate, and its `pull`, which is the second
derivative of g when the bodies have no acceleration. With s the span between the joint's two points,

    a point held along an axis u of the other body      g = u . s
    a rod                                               g = |s| - length
    an axis u of the body kept square to v of the other g = u . v
    gearing                                             g = q - ratio q' - offset
"""

import math

from roadster.engine.codes import FAR
from roadster.engine.constraints.rows import add_couple, add_force, enlist, velocity_of
from roadster.engine.elements.joints import (
    HINGE,
    ROD,
    SLIDER,
    UNIVERSAL,
    WELD,
    Clutch,
    Joint,
    arm_on_other,
    crawl,
    is_held,
    measure,
    slip_of,
    stop_gap,
)
from roadster.engine.jit.compiler import compiled, inlined, separate
from roadster.engine.jit.lanes import (
    Lanes,
    Mask,
    Mat3,
    Vec3,
    across,
    anywhere,
    columns,
    cross,
    dot,
    floor,
    lanes,
    most,
    vec,
    where,
    zero,
)
from roadster.engine.model import Engine, Row
from roadster.engine.series import atan2

POSITION, VELOCITY, IMPULSE, ACCELERATION = range(4)


@inlined
def _swing(joint: Joint) -> Vec3:
    """The span's second derivative, if the bodies had no acceleration."""
    body, other = joint.owner, joint.other
    own = cross(body.spin, cross(body.spin, joint.arm))
    return own - cross(other.spin, cross(other.spin, other.R @ joint.other_arm_B))


@compiled
def _pull_on_span(joint: Joint) -> Vec3:
    """What goes with the other body's axes, or for a length with its direction."""
    spin, span, rate = joint.other.spin, joint.span, joint.span_rate
    if joint.kind >= ROD:
        sideways = across(rate, joint.way)
        return _swing(joint) + joint.way * (dot(sideways, sideways) / most(joint.position, 1e-300))
    return _swing(joint) + cross(spin, cross(spin, span) - rate * 2.0)


@inlined
def _add_forces(row: Row, joint: Joint, forces: Mat3) -> None:
    add_force(row, joint.owner, joint.arm, forces)
    add_force(row, joint.other, arm_on_other(joint), forces * -1.0)


@inlined
def _add_couples(row: Row, joint: Joint, moments: Mat3) -> None:
    add_couple(row, joint.owner, moments)
    add_couple(row, joint.other, moments * -1.0)


@compiled
def _add_coordinate(row: Row, joint: Joint, scale: Lanes) -> None:
    loads = columns(joint.way * scale, zero(), zero())
    if joint.kind == HINGE:
        _add_couples(row, joint, loads)
    else:
        _add_forces(row, joint, loads)
        row.pull += vec(scale * dot(joint.way, _pull_on_span(joint)), 0.0, 0.0)


@compiled
def _aim_along(row: Row, joint: Joint, scale: Lanes, gap: Lanes) -> None:
    row.count, row.gap, row.pull = 0, vec(gap, 0.0, 0.0), zero()
    _add_coordinate(row, joint, scale)


@inlined
def _aim_point(row: Row, joint: Joint, frame: Mat3) -> None:
    row.count, row.axes = 0, frame * row.equations
    _add_forces(row, joint, row.axes)
    row.gap, row.pull = row.axes.T @ joint.span, row.axes.T @ _pull_on_span(joint)


@compiled
def _keep_square(joint: Joint, own: Vec3, theirs: Vec3) -> tuple[Vec3, Lanes]:
    spin, other_spin = joint.owner.spin, joint.other.spin
    turning = cross(cross(spin, own), theirs) + cross(own, cross(other_spin, theirs))
    return cross(own, theirs), dot(spin - other_spin, turning)


@inlined
def _aim_turn(row: Row, joint: Joint, frame: Mat3) -> None:
    own, first, first_pull = joint.owner.R @ joint.frame_B, zero(), lanes(0.0)
    second, second_pull, third, third_pull = first, first_pull, first, first_pull
    if joint.kind == UNIVERSAL:
        first, first_pull = _keep_square(joint, own.y, frame.x)
        row.gap = vec(dot(own.y, frame.x), 0.0, 0.0)
    else:
        second, second_pull = _keep_square(joint, own.x, frame.y)
        third, third_pull = _keep_square(joint, own.x, frame.z)
        row.gap = vec(dot(own.y, frame.z), dot(own.x, frame.y), dot(own.x, frame.z)) * row.equations
    if joint.kind == SLIDER or joint.kind == WELD:
        first, first_pull = _keep_square(joint, own.y, frame.z)
    row.count, row.axes, row.pull = 0, columns(first, second, third), vec(first_pull, second_pull, third_pull)
    _add_couples(row, joint, row.axes)


@compiled
def _loosen(row: Row, released: Mask) -> None:
    """Leave a released joint's row with no equations."""
    row.gap, row.pull = where(released, 0.0, row.gap), where(released, 0.0, row.pull)
    row.node.free = where(released, 0.0, row.equations)
    for index in range(row.count):
        row.terms[index].lever = where(released, 0.0, row.terms[index].lever)


@inlined
def is_needed(row: Row) -> Mask:
    """Whether any equation of an exact row is independent of those before it."""
    return dot(row.node.order @ row.node.kept, row.node.free) > 0.0


@compiled
def _aim_frame(joint: Joint, brief: bool) -> None:
    frame = joint.other.R @ joint.other_frame_B
    _aim_point(joint.point_row, joint, frame)
    if joint.holds_turn and (not brief or anywhere(is_needed(joint.turn_row))):
        _aim_turn(joint.turn_row, joint, frame)


@separate
def aim_joints(engine: Engine, brief: bool) -> None:
    """Bring the rows of joints that have been measured up to date, but for those that links hang on.

    If `brief`, the turning row of a flat loop is passed over, since it holds nothing more than the others do.
    """
    for joint in engine.joints:
        one = lanes(1.0)
        if joint.kind == ROD:
            _aim_along(joint.point_row, joint, one, joint.position - joint.rest)
            joint.point_row.axes = columns(joint.way, zero(), zero())
        elif joint.holds_point and not joint.linked:
            _aim_frame(joint, brief)
        if joint.follows:
            _aim_along(joint.gear_row, joint, one, joint.position - joint.ratio * joint.leader.position - joint.offset)
            _add_coordinate(joint.gear_row, joint.leader, -joint.ratio)
        if joint.stops:
            gap, side = stop_gap(joint)
            _aim_along(joint.stop_row, joint, side, gap)
            joint.stop_row.touching = joint.stopped
        if joint.friction.present:
            _aim_along(joint.friction.row, joint, one, joint.position - joint.held_at)
        if joint.motor.present:
            _aim_along(joint.motor.row, joint, one, lanes(0.0))
        if joint.releases and joint.holds_point:
            _loosen(joint.point_row, joint.released)
        if joint.releases and joint.holds_turn:
            _loosen(joint.turn_row, joint.released)
        if joint.releases and joint.follows:
            _loosen(joint.gear_row, joint.released)


@compiled
def read_angle(joint: Joint, chosen: Mask) -> None:
    """Take a hinge's angle from the pose, and only its count of turns from what was integrated."""
    across_axis = joint.other_frame_B.T @ (joint.other.R.T @ (joint.owner.R @ joint.frame_B.y))
    angle, counted = atan2(across_axis.z, across_axis.y), joint.coordinate.now.x
    angle += math.tau * floor((counted - angle) / math.tau + 0.5)
    joint.coordinate.now = vec(where(chosen & ~joint.released, angle, counted), 0.0, 0.0)


@compiled
def _bias(row: Row, level: int) -> Vec3:
    return row.gap if level == POSITION else row.pull if level == ACCELERATION else velocity_of(row)


@separate
def hold_exactly(engine: Engine, chosen: Mask, level: int) -> None:
    engine.solver.level = level
    for row in engine.solver.loose_rows:
        enlist(engine, row, chosen, _bias(row, level))


@separate
def aim_tree(engine: Engine) -> None:
    for joint in engine.joints:
        if joint.linked:
            measure(joint)
            _aim_frame(joint, False)


@separate
def hold_tree(engine: Engine, chosen: Mask) -> None:
    """Enlist the rows that links hang on. Those have no gap, and no speed."""
    aim_tree(engine)
    for row in engine.tree.rows:
        enlist(engine, row, chosen, row.pull if engine.solver.level == ACCELERATION else zero())
        row.impact_energy = lanes(0.0)


@compiled
def _hold_clutch(engine: Engine, joint: Joint, clutch: Clutch, chosen: Mask, level: int) -> None:
    """Only a motor without a limit can take an impulse. Drift is removed from whatever is not really slipping."""
    row, held, limit = clutch.row, chosen & is_held(clutch), lanes(FAR)
    wanted = clutch.speed_rate if level == ACCELERATION else clutch.speed  # Friction's, and so a position's, is zero.
    bias = _bias(row, level) - vec(wanted, 0.0, 0.0)
    if level == ACCELERATION:
        limit = clutch.limit
    else:
        held &= clutch.limit > 0.5 * FAR if level == IMPULSE else abs(slip_of(joint, clutch)) <= crawl(engine, joint)
    enlist(engine, row, held, bias)
    row.least, row.most = -limit, limit


@separate
def hold_coordinates(engine: Engine, chosen: Mask, level: int) -> None:
    """Enlist the clutches, and the stops except in an impact, which treats those like any contact."""
    for joint in engine.joints:
        if joint.friction.present:
            _hold_clutch(engine, joint, joint.friction, chosen, level)
        if joint.motor.present and level != POSITION:
            _hold_clutch(engine, joint, joint.motor, chosen, level)
        if joint.stops and level != IMPULSE:
            row = joint.stop_row
            enlist(engine, row, chosen & joint.stopped, _bias(row, level))
            if level != ACCELERATION:
                row.least = where(row.loaded | engine.sampling, -FAR, 0.0)
