"""The constraint forces in one pass, for a tree of links and a few more rows that all hold.

The tree's own joints need no forces at all. Each equation of another row, such as one that closes a loop, is a load
on the tree, and so an effort on each freedom. Gram and Schmidt's method makes those lists of efforts independent, and
each then gives one force. A contact, stop or clutch is taken to hold. If the force that this asks of it is more than
it has, or if rows are redundant or many, the lane is left to the general solve.
"""

from roadster.engine.constraints.factor import rank
from roadster.engine.constraints.joints import ACCELERATION, aim_joints, hold_tree, is_needed
from roadster.engine.constraints.laws import nearest_allowed
from roadster.engine.constraints.recursion import fold_inward, move_outward, share_load
from roadster.engine.constraints.solver import solve
from roadster.engine.constraints.tree import motion_along
from roadster.engine.interrupts import spend
from roadster.engine.jit.compiler import compiled, inlined, separate
from roadster.engine.jit.lanes import (
    Lanes,
    Mask,
    Mat3,
    Vec3,
    anywhere,
    columns,
    cross,
    dot,
    lanes,
    mask,
    most,
    norm,
    sqrt,
    vec,
    where,
    zero,
)
from roadster.engine.jit.records import resized
from roadster.engine.matrices import identity
from roadster.engine.model import Engine, Row, Solver, Tree
from roadster.engine.model.links import MOST_EQUATIONS

# A pivot this small, beside what it was alone, may be rounding. A loop's equations have been ranked already.
_DEPENDENT_EXACT, _DEPENDENT_GIVING = 1e-14, 1e-5


@inlined
def _grips(row: Row) -> Mask:
    return (row.grip > 0.0) | (row.friction > 0.0)


@compiled
def _survey(solver: Solver, tree: Tree, chosen: Mask) -> Mask:
    """Note which links the rows touch. Returns the lanes that are worth trying."""
    count = lanes(0.0)
    for link in tree.links:
        link.used = mask(link.hangs or link.carries)
    for row in solver.rows:
        for index in range(row.count):
            row.terms[index].node.link.used |= row.solving
        if row.exact:
            count += where(row.solving, dot(row.equations, row.equations), 0.0)
        else:
            count += where(row.solving, where(_grips(row), 3.0, 1.0), 0.0)
            slides = _grips(row) & (dot(row.slip, row.slip) > 0.0)
            chosen &= ~(row.solving & (slides | (row.least == row.most) | row.rolls | row.borne))
    return chosen & (count <= MOST_EQUATIONS)


@inlined
def _overlap(tree: Tree, first: int, second: int) -> Lanes:
    """The motion along one equation, for a unit force along another."""
    shares, total = tree.shares, lanes(0.0)
    for place in range(len(tree.freedoms)):
        total += shares[first + place] * shares[second + place]
    return total


@compiled
def _write_shares(tree: Tree, row: Row, direction: Vec3, first: int) -> tuple[Lanes, Lanes]:
    """Write the part of an equation that is independent of those listed. Returns its motion, and its pivot alone."""
    shares, count, force, motion = tree.shares, len(tree.freedoms), zero(), dot(row.bias, direction)
    for place in range(count):
        shares[first + place] = lanes(0.0)
    for index in range(row.count):  # A body's last term is the one that turns it.
        node, load = row.terms[index].node, row.terms[index].lever @ direction
        if node.turns:
            motion += share_load(tree, node.link, force, node.link.body.R @ load, first)
        force = zero() if node.turns else load
    alone = _overlap(tree, first, first)
    for index in range(len(tree.equations)):
        before = tree.equations[index]
        overlap = _overlap(tree, first, before.first_share)
        shares[first + count + index] = part = overlap * before.inverse
        motion += overlap * before.force
        for place in range(count):
            shares[first + place] -= part * shares[before.first_share + place]
    return motion, alone


@inlined
def _next_share(tree: Tree) -> int:
    count = len(tree.equations)
    return count * len(tree.freedoms) + count * (count - 1) // 2


@compiled
def _rank_row(solver: Solver, tree: Tree, row: Row, ranking: Mask) -> None:
    node, stride, first = row.node, len(tree.freedoms) + len(tree.equations), _next_share(tree)
    x, y, z, axes = first, first + stride, first + 2 * stride, identity() * node.free
    alone = vec(
        _write_shares(tree, row, axes.x, x)[1],
        _write_shares(tree, row, axes.y, y)[1],
        _write_shares(tree, row, axes.z, z)[1],
    )
    xy, xz, yz = _overlap(tree, x, y), _overlap(tree, x, z), _overlap(tree, y, z)
    pivot = columns(
        vec(_overlap(tree, x, x), xy, xz), vec(xy, _overlap(tree, y, y), yz), vec(xz, yz, _overlap(tree, z, z))
    )
    node.size = norm(alone) + node.least_size
    node.diagonal = pivot + identity() * ((vec(1.0, 1.0, 1.0) - node.free) * node.size)
    rank(solver, node, ranking)


@compiled
def _add_equation(tree: Tree, row: Row, direction: Vec3, held: Mask) -> Mask:
    """Returns the lanes in which it follows from those before it."""
    first = _next_share(tree)
    motion, alone = _write_shares(tree, row, where(held, direction, 0.0), first)
    pivot, floor = _overlap(tree, first, first), _DEPENDENT_EXACT if row.exact else _DEPENDENT_GIVING
    firm = held & (pivot > floor * most(alone, 1.0 / row.heft))
    tree.equations = resized(tree.equations, len(tree.equations) + 1)
    equation = tree.equations[len(tree.equations) - 1]
    equation.row, equation.direction, equation.first_share = row, where(held, direction, 0.0), first
    if row.exact and row.node.doubtful:
        tree.firmness *= where(held, pivot * row.heft, 1.0)
    equation.inverse = inverse = where(firm, 1.0 / pivot, 0.0)
    equation.force = where(firm, -motion * inverse, 0.0)
    return held & ~firm


@inlined
def _directions(row: Row) -> Mat3:
    """Those in which a row holds, and zero for the others."""
    if row.exact:
        order, free = row.node.order * row.node.kept, row.node.free
        return columns(order.x * free, order.y * free, order.z * free)
    sideways = where(_grips(row), 1.0, 0.0)
    return identity() * vec(1.0, sideways, sideways)


@compiled
def _hold_rows(solver: Solver, tree: Tree, tried: Mask) -> Mask:
    """List the rows' equations, and add their efforts to the freedoms. Returns the lanes with no redundant one."""
    for freedom in tree.freedoms:
        freedom.scale = sqrt(freedom.ease)
    for row in solver.rows:
        if row.exact and row.node.doubtful and anywhere(solver.ranking & tried):
            _rank_row(solver, tree, row, solver.ranking & tried)
        if row.exact and not anywhere(is_needed(row)):
            continue
        directions = _directions(row)
        for direction in (directions.x, directions.y, directions.z):
            held = tried & row.solving & (dot(direction, direction) > 0.0)
            if anywhere(held):
                tried &= ~_add_equation(tree, row, direction, held)
    for freedom in tree.freedoms:
        effort = lanes(0.0)
        for equation in tree.equations:
            effort += tree.shares[equation.first_share + freedom.place] * equation.force
        freedom.value += effort * freedom.scale
    return tried


@compiled
def _find_forces(solver: Solver, tree: Tree) -> Mask:
    """Leave each row's force in its `direct`. Returns the lanes in which all are allowed."""
    equations, allowed = tree.equations, mask(True)
    for row in solver.rows:
        row.direct = zero()
    for index in range(len(equations) - 1, -1, -1):
        equation = equations[index]
        equation.row.direct += equation.direction * equation.force
        for before in range(index):
            equations[before].force -= tree.shares[equation.first_share + len(tree.freedoms) + before] * equation.force
    for row in solver.rows:
        if not row.exact:
            excess = nearest_allowed(row, row.direct)[0] - row.direct
            allowed &= ~row.solving | (dot(excess, excess) == 0.0)
    return allowed


@compiled
def _solve_generally(engine: Engine, left: Mask, precision: Lanes, lenient: bool) -> Mask:
    solver, ranking = engine.solver, engine.solver.ranking
    if engine.tree.brief and solver.doubts:  # Rows that the direct solve had no need of were passed over.
        aim_joints(engine, False)
        for row in solver.loose_rows:
            row.bias = row.pull
    hold_tree(engine, left)
    solver.ranking = ranking & left
    failed, solver.ranking = solve(engine, left, precision, lenient), ranking
    for link in engine.tree.links:
        body = link.body
        turn = body.R @ body.turn.value
        link.shift = where(left, body.shift.value + cross(turn, link.arm), link.shift)
        link.turn = where(left, turn, link.turn)
        link.along = where(left, motion_along(link, solver.level == ACCELERATION), link.along)
    return failed


@inlined
def _adopt(solver: Solver, tree: Tree, solved: Mask) -> None:
    """Leave the results where the general solve would."""
    for link in tree.links:
        shift, turn, used = link.body.shift, link.body.turn, link.used
        shift.used, turn.used = where(solved, used, shift.used), where(solved, used, turn.used)
        if anywhere(used) and not (tree.brief and link.body.posed):
            shift.value = where(solved, (link.shift - cross(link.turn, link.arm)) * shift.free, shift.value)
            turn.value = where(solved, (link.body.R.T @ link.turn) * turn.free, turn.value)
    for row in solver.rows:
        row.force = where(solved, row.direct, row.force)
        if not (row.exact or tree.brief):
            motion = row.bias
            for index in range(row.count):
                motion += row.terms[index].lever.T @ row.terms[index].node.value
            row.motion = where(solved, motion, row.motion)
    solver.jammed, solver.noise = solver.jammed & ~solved, where(solved, 0.0, solver.noise)


@separate
def solve_linked(engine: Engine, chosen: Mask, precision: Lanes, lenient: bool) -> Mask:
    """`solve`, where the bodies are links and their joints' rows have not been enlisted."""
    solver, tree, failed = engine.solver, engine.tree, mask(False)
    accelerating = solver.level == ACCELERATION
    # The first ranking is the general solve's, which needs that of the tree's rows too.
    solved = _survey(solver, tree, chosen & ~(solver.ranking & engine.fresh))
    if anywhere(solved):
        spend(engine, 200 * len(tree.links) * (1 + len(solver.rows)))
        solved &= fold_inward(tree, accelerating)
    if anywhere(solved):
        move_outward(tree, accelerating)
    if anywhere(solved) and len(solver.rows):
        tree.equations, tree.firmness = resized(tree.equations, 0), lanes(1.0)
        solved = _hold_rows(solver, tree, solved)
        solved &= _find_forces(solver, tree)
        move_outward(tree, accelerating)
    tree.indirect = left = chosen & ~solved
    if anywhere(left):
        failed = _solve_generally(engine, left, precision, lenient)
        tree.fell_back = True
    _adopt(solver, tree, ~left)
    return failed
