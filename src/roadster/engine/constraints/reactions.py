"""What follows from the joints' solved forces: work, guards and drift, and for samples the reactions themselves."""

from roadster.engine.codes import (
    FAR,
    GOING,
    LIFT_ACCELERATION,
    LIFT_GAP,
    LOCKED,
    STARTS_INSIDE,
    UNRESISTED,
)
from roadster.engine.constraints.joints import POSITION, hold_exactly
from roadster.engine.constraints.rows import begin_solve
from roadster.engine.constraints.solver import share_evenly
from roadster.engine.elements.joints import HINGE, MOTOR_WORK, Clutch, Joint, crawl, is_held, slip_of, stop_gap
from roadster.engine.jit.compiler import compiled, separate
from roadster.engine.jit.lanes import (
    Lanes,
    Mask,
    clip,
    cross,
    dot,
    lanes,
    least,
    mask,
    most,
    norm,
    sqrt,
    vec,
    where,
    zero,
)
from roadster.engine.jit.records import resized
from roadster.engine.ledger import add_work
from roadster.engine.model import Body, Engine, Row

_OPEN = 1e-11  # metres or radians: less drift than this is not worth a restart
_MOST_OPENING = 10.0  # tolerances
_NEARLY_SINGULAR = 1e-3  # of a loop's usual regularity: about two degrees from a singular position
_STRAINED = 1e3  # m/s^2: a motor that was asked for this when a run failed is the cause


@compiled
def _solved(row: Row) -> Lanes:
    return where(row.solving, row.force.x, 0.0)


@compiled
def _watch_clutch(engine: Engine, joint: Joint, clutch: Clutch) -> None:
    row, held = clutch.row, is_held(clutch)
    spare = most(clutch.limit - abs(row.force.x), 0.0) / row.heft - abs(row.motion.x)
    spare = spare * row.length + engine.solver.noise
    clutch.guard.value = where(held, least(1.0 + spare / LIFT_ACCELERATION, FAR), clutch.guard.value)
    slip = abs(slip_of(joint, clutch))
    engine.solver.drifted |= held & (slip * row.length > _OPEN)
    engine.solver.pending |= held & (clutch.limit > 0.5 * FAR) & (slip > crawl(engine, joint))


@compiled
def _watch_stop(engine: Engine, joint: Joint) -> None:
    row, solver = joint.stop_row, engine.solver
    load, gap = _solved(row) / row.heft * row.length, row.gap.x * row.length
    margin = (
        1.0 - (row.motion.x * row.length - load - solver.noise) / LIFT_ACCELERATION - clip(gap / LIFT_GAP, 0.0, 2.0)
    )
    joint.lift_guard.value, row.loaded = where(joint.stopped, margin, FAR), joint.stopped & (load > 1e-9)
    solver.pending |= row.closing & row.loaded
    solver.drifted |= joint.stopped & (most(abs(gap), abs(joint.velocity) * row.length) > _OPEN)


@compiled
def _take_body(engine: Engine, body: Body, watching: bool) -> None:
    """A jointed body's total load follows from its acceleration, so the joints' share need not be added up."""
    turn = body.turn
    force = (body.velocity.rate + vec(0.0, 0.0, engine.gravity)) * body.shift.heft
    moment = body.R @ (turn.weight @ turn.value + cross(body.rates_B, turn.weight @ body.rates_B))
    solved = turn.used | body.held
    body.force, body.moment = where(solved, force, body.force), where(solved, moment, body.moment)
    for node in (body.shift, turn):
        if node.doubtful and watching:
            felt = 1e-6 * (norm(node.load) + node.heft * node.length * (1.0 + norm(body.velocity.rate)))
            unresisted = engine.busy & ~engine.fresh & (norm(node.unmet) > felt)
            engine.status = where(unresisted, UNRESISTED, engine.status)
            engine.culprit_body = where(unresisted, body.index, engine.culprit_body)


@separate
def take_joint_forces(engine: Engine, watching: bool) -> None:
    solver = engine.solver
    note_strains(engine)
    for joint in engine.joints:
        if joint.motor.present:
            add_work(engine, MOTOR_WORK, _solved(joint.motor.row) * joint.velocity)
        if watching and joint.friction.present:
            _watch_clutch(engine, joint, joint.friction)
        if watching and joint.motor.present:
            _watch_clutch(engine, joint, joint.motor)
        if watching and joint.stops:
            _watch_stop(engine, joint)
        for end in (joint.owner, joint.other):
            if joint.stops and end.index >= 0 and not end.held:  # It is on a rope.
                _take_body(engine, end, False)
    for body in engine.bodies:
        if body.held:
            _take_body(engine, body, watching)
    solver.opening = lanes(0.0)
    for row in solver.exact_rows if watching else resized(solver.exact_rows, 0):
        gap = norm(row.gap)
        solver.drifted |= (gap > _OPEN) | row.node.doubtful  # A loop's rank is judged again at each restart.
        if row.node.doubtful:
            solver.opening = most(gap, solver.opening)


@separate
def judge_loops(engine: Engine, squared: Lanes) -> tuple[Lanes, Mask]:
    """An explicit step's squared error, allowing for singular positions, and whether the step opened a loop.

    Near one, rounding makes a large error across the joints. Closing them removes it, and leaves only its square. A
    step that opens a loop has lost an equation, which looked redundant only in the position that it began in.
    """
    nearness = most(_NEARLY_SINGULAR / engine.solver.regularity, 1.0)
    allowance = least(nearness * nearness, most(0.03 / sqrt(engine.tolerance), 1.0))
    opened = engine.solver.opening > (_MOST_OPENING * engine.tolerance + 1e-12) * allowance
    return where(engine.stiffness.implicit, squared, squared / (allowance * allowance)), opened


@separate
def note_strains(engine: Engine) -> None:
    """After a solve: how hard each motor without a limit was made to push."""
    for joint in engine.joints:
        if joint.motor.present:
            row = joint.motor.row
            strain = where(
                engine.busy & (joint.motor.limit > 0.5 * FAR), abs(_solved(row)) * row.length / row.heft, 0.0
            )
            joint.strain = most(strain, joint.strain)


@separate
def blame_motors(engine: Engine, finished: Mask) -> None:
    """Where the solver could not go on, see whether a motor was forcing the mechanism into a lock."""
    worst = lanes(_STRAINED)
    failed = finished & (engine.status > GOING) & ~(engine.status == UNRESISTED) & ~(engine.status == STARTS_INSIDE)
    for joint in engine.joints:
        locked = failed & (joint.strain > worst)
        worst, engine.status = where(locked, joint.strain, worst), where(locked, LOCKED, engine.status)
        engine.culprit = where(locked, vec(joint.name, 0.0, 0.0), engine.culprit)


@compiled
def _share(engine: Engine) -> None:
    """Replace the exact rows' forces by the smallest that have the same effect."""
    begin_solve(engine)
    for row in engine.solver.exact_rows:
        for index in range(row.count):
            row.terms[index].node.load -= row.terms[index].lever @ row.force
    hold_exactly(engine, mask(True), POSITION)
    share_evenly(engine)


@separate
def find_reactions(engine: Engine) -> None:
    """After an evaluation: all that each joint exerts on its body."""
    if engine.solver.has_loops:
        _share(engine)
    for joint in engine.joints:
        joint.motor_effort, joint.tension = joint.commanded, -joint.effort
        if joint.motor.present:
            joint.motor_effort += joint.motor.effort + _solved(joint.motor.row)
            joint.tension -= _solved(joint.motor.row)
        if joint.friction.present:
            joint.tension -= _solved(joint.friction.row)
        if joint.stops:
            joint.tension -= _solved(joint.stop_row) * stop_gap(joint)[1]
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
