"""What follows from the joints' solved forces: work, guards and drift."""

from roadster.engine.codes import (
    FAR,
    GOING,
    LIFT_ACCELERATION,
    LIFT_GAP,
    LOCKED,
    STARTS_INSIDE,
    UNRESISTED,
)
from roadster.engine.elements.joints import MOTOR_WORK, Clutch, Joint, crawl, is_held, slip_of
from roadster.engine.jit.compiler import compiled, inlined, separate
from roadster.engine.jit.lanes import (
    Lanes,
    Mask,
    clip,
    cross,
    lanes,
    least,
    most,
    norm,
    sqrt,
    vec,
    where,
)
from roadster.engine.ledger import add_work
from roadster.engine.model import Body, Engine, Row

_OPEN = 1e-11  # metres or radians: less drift than this is not worth a restart
_OPEN_SHARE = 0.1  # of the tolerance, for the joints that close a tree of links
_SMALL = 0.1  # metres: a body with a smaller radius of gyration needs its joints closed in proportion
_MOST_OPENING = 10.0  # tolerances
_NEARLY_SINGULAR = 1e-3  # of a loop's usual regularity: about two degrees from a singular position
_STRAINED = 1e3  # m/s^2: a motor that was asked for this when a run failed is the cause


@compiled
def effort_of(row: Row) -> Lanes:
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
    load, gap = effort_of(row) / row.heft * row.length, row.gap.x * row.length
    margin = (
        1.0 - (row.motion.x * row.length - load - solver.noise) / LIFT_ACCELERATION - clip(gap / LIFT_GAP, 0.0, 2.0)
    )
    joint.lift_guard.value, row.loaded = where(joint.stopped, margin, FAR), joint.stopped & (load > 1e-9)
    solver.pending |= row.closing & row.loaded
    solver.drifted |= joint.stopped & (most(abs(gap), abs(joint.velocity) * row.length) > _OPEN)


@compiled
def _take_body(engine: Engine, body: Body) -> None:
    """A jointed body's total load follows from its acceleration, so the joints' share need not be added up."""
    turn = body.turn
    force = (body.velocity.rate + vec(0.0, 0.0, engine.gravity)) * body.shift.heft
    moment = body.R @ (turn.weight @ turn.value + cross(body.rates_B, turn.weight @ body.rates_B))
    solved = turn.used | body.held
    body.force, body.moment = where(solved, force, body.force), where(solved, moment, body.moment)
    ranked = engine.tree.indirect | (not len(engine.tree.links))  # The direct solve leaves nothing unmet.
    for node in (body.shift, turn):
        if node.doubtful:
            felt = 1e-6 * (norm(node.load) + node.heft * node.length * (1.0 + norm(body.velocity.rate)))
            unresisted = engine.busy & ~engine.fresh & ranked & (norm(node.unmet) > felt)
            engine.status = where(unresisted, UNRESISTED, engine.status)
            engine.culprit_body = where(unresisted, body.index, engine.culprit_body)


@separate
def take_joint_forces(engine: Engine, watching: bool) -> None:
    note_strains(engine)
    for joint in engine.joints:
        if joint.motor.present:
            add_work(engine, MOTOR_WORK, effort_of(joint.motor.row) * joint.velocity)
        if watching and joint.friction.present:
            _watch_clutch(engine, joint, joint.friction)
        if watching and joint.motor.present:
            _watch_clutch(engine, joint, joint.motor)
        if watching and joint.stops:
            _watch_stop(engine, joint)
        for end in (joint.owner, joint.other):
            if watching and end.index >= 0 and not end.held and (joint.stops or joint.holds_point):
                _take_body(engine, end)
    if not watching:
        return
    for body in engine.bodies:
        if body.held:
            _take_body(engine, body)
    _watch_gaps(engine)


@inlined
def _smallness(row: Row) -> Lanes:
    size = lanes(0.0)
    for index in range(row.count):
        node = row.terms[index].node
        if node.turns:
            size = most(node.length, size)
    return least(size / _SMALL, 1.0)


@compiled
def _watch_gaps(engine: Engine) -> None:
    solver, tree = engine.solver, engine.tree
    solver.opening, direct = lanes(0.0), ~tree.indirect & (len(tree.links) > 0)
    allowed = where(direct, _OPEN_SHARE * engine.tolerance, 0.0)
    for row in solver.loose_rows:
        gap = norm(row.gap)
        solver.drifted |= gap > most(allowed * _smallness(row), _OPEN)
        if row.node.doubtful:
            solver.opening = most(gap, solver.opening)
    # A restart ranks the equations again. Only the direct solve can tell that this would change nothing.
    steady = (tree.firmness > 0.5 * tree.ranked_at) & (tree.firmness < 4.0 * tree.ranked_at)
    solver.drifted |= ~(direct & (steady | (len(solver.loose_rows) == 0))) & solver.doubts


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
                engine.busy & (joint.motor.limit > 0.5 * FAR), abs(effort_of(row)) * row.length / row.heft, 0.0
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
