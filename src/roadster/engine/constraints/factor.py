"""Sparse elimination in blocks of three by three.

The order of the nodes is fixed at packing, so a lane's bits do not depend on which contacts the other lanes have. Each
node keeps a sorted list of its blocks toward later nodes, which grows as elimination fills it. Pivots are split into
their triangular factors, because the explicit inverse of a stiff contact's block would lose the body's own mass.
"""

from roadster.engine.codes import TOO_MANY_PAIRS
from roadster.engine.interrupts import spend
from roadster.engine.jit.compiler import compiled, inlined, separate
from roadster.engine.jit.lanes import (
    Lanes,
    Mask,
    Mat3,
    Vec3,
    anywhere,
    columns,
    dot,
    lanes,
    least,
    most,
    vec,
    where,
    zero,
)
from roadster.engine.matrices import diagonal_of, identity
from roadster.engine.model import Block, Engine, Node, Solver

DEPENDENT = 1e-11
"""A pivot this small, beside the terms that cancelled in it, is rounding: its equation follows from the others."""


@inlined
def _largest(vector: Vec3) -> Lanes:
    return most(most(abs(vector.x), abs(vector.y)), abs(vector.z))


@compiled
def block_between(solver: Solver, node: Node, later: Node, after: int) -> int:
    """The block toward a later node, which is made if need be. The search starts after a block, or at -1."""
    blocks = solver.blocks
    index = node.first_block if after < 0 else blocks[after].next_block
    while index >= 0 and blocks[index].later.place < later.place:
        after, index = index, blocks[index].next_block
    if index >= 0 and blocks[index].later.place == later.place:
        return index
    made = min(solver.blocks_used, len(blocks) - 1)  # The last block is a spare, which takes any overflow.
    block, nothing = blocks[made], columns(zero(), zero(), zero())
    block.later, block.next_block, block.upper, block.lower = later, index, nothing, nothing
    solver.blocks_used += 1
    if made == len(blocks) - 1:
        return made
    if after < 0:
        node.first_block = made
    else:
        blocks[after].next_block = made
    return made


@compiled
def add_between(solver: Solver, first: Node, second: Node, entries: Mat3) -> None:
    """Add to the equations of the first node, in the unknowns of the second."""
    if first.place == second.place:
        first.diagonal += entries
    elif first.place < second.place:
        solver.blocks[block_between(solver, first, second, -1)].upper += entries
    else:
        solver.blocks[block_between(solver, second, first, -1)].lower += entries


@compiled
def _firmest(pivot: Mat3, left: Vec3) -> Vec3:
    sizes = (abs(diagonal_of(pivot)) + vec(1e-300, 1e-300, 1e-300)) * left
    side = where(sizes.x >= sizes.y, vec(1.0, 0.0, 0.0), vec(0.0, 1.0, 0.0))
    return where(sizes.z > most(sizes.x, sizes.y), vec(0.0, 0.0, 1.0), side)


@compiled
def rank(solver: Solver, node: Node, ranking: Mask) -> None:
    """Choose which of a node's equations to keep. The choice holds for a step, so that the motion is smooth in it."""
    pivot, left, order, kept = node.diagonal, vec(1.0, 1.0, 1.0), identity(), zero()
    weakest = lanes(1.0)
    for _ in range(3):
        axis = _firmest(pivot, left)
        column, row = pivot @ axis, pivot.T @ axis
        firm = abs(dot(column, axis)) > DEPENDENT * node.size
        weakest = where(firm, least(abs(dot(column, axis)) / node.size, weakest), weakest)
        pivot -= columns(column, column, column) * where(firm, row / dot(column, axis), 0.0)
        left, order, kept = left - axis, columns(order.y, order.z, axis), vec(kept.y, kept.z, where(firm, 1.0, 0.0))
    node.order, node.kept = where(ranking, order, node.order), where(ranking, kept, node.kept)
    node.firmest = where(ranking, most(weakest, node.firmest), node.firmest)
    solver.regularity = where(ranking, least(weakest / node.firmest, solver.regularity), solver.regularity)


@inlined
def _inverse_or_zero(pivot: Lanes, kept: Lanes) -> Lanes:
    return where((kept > 0.0) & (abs(pivot) > 0.0), 1.0 / pivot, 0.0)


@inlined
def _split(pivot: Mat3, kept: Vec3) -> tuple[Mat3, Vec3, Mat3]:
    """The inverses of L, D and U, where the pivot is L D U."""
    first = _inverse_or_zero(pivot.x.x, kept.x)
    l21, l31, u12, u13 = pivot.x.y * first, pivot.x.z * first, pivot.y.x * first, pivot.z.x * first
    second = _inverse_or_zero(pivot.y.y - l21 * pivot.y.x, kept.y)
    below, beside = pivot.y.z - l31 * pivot.y.x, pivot.z.y - l21 * pivot.z.x
    l32, u23 = below * second, beside * second
    third = _inverse_or_zero(pivot.z.z - l31 * pivot.z.x - l32 * beside, kept.z)
    left = columns(vec(1.0, -l21, l32 * l21 - l31), vec(0.0, 1.0, -l32), vec(0.0, 0.0, 1.0))
    right = columns(vec(1.0, 0.0, 0.0), vec(-u12, 1.0, 0.0), vec(u12 * u23 - u13, -u23, 1.0))
    return left, vec(first, second, third), right


@inlined
def _pass_on(solver: Solver, node: Node, block: Block) -> None:
    """Take a node out of the equations of one later node."""
    blocks, later, lower, upper = solver.blocks, block.later, block.lower, block.upper
    update = lower @ upper
    later.diagonal -= update
    later.residual -= lower @ node.change
    if later.doubtful:
        later.size = most(_largest(diagonal_of(update)), later.size)
    index, found = block.next_block, -1
    while index >= 0:
        other = blocks[index]
        found = block_between(solver, later, other.later, found)
        blocks[found].upper -= lower @ other.upper
        if not solver.symmetric:
            blocks[found].lower -= other.lower @ upper
        index = other.next_block


@inlined
def _eliminate(solver: Solver, node: Node) -> None:
    if solver.symmetric:  # What rounding leaves of asymmetry would otherwise grow from link to link of a chain.
        node.diagonal = (node.diagonal + node.diagonal.T) * 0.5
    pivot, kept = node.diagonal, vec(1.0, 1.0, 1.0)
    doubtful = node.doubtful and not (node.of_row and solver.sharing)
    if doubtful:
        if anywhere(solver.ranking):
            rank(solver, node, solver.ranking)
        pivot, kept = node.order.T @ pivot @ node.order, node.kept
    left, inverses, right = _split(pivot, kept)
    if doubtful:
        left, right = left @ node.order.T, node.order @ right
        node.unmet = (left @ node.residual) * (vec(1.0, 1.0, 1.0) - kept)
    left = (left.T * inverses).T
    node.right, node.change = right, left @ node.residual
    index = node.first_block
    while index >= 0:
        block = solver.blocks[index]
        lower = block.upper.T if solver.symmetric else block.lower
        block.upper, block.lower, index = left @ block.upper, lower @ right, block.next_block
    index = node.first_block
    while index >= 0:
        _pass_on(solver, node, solver.blocks[index])
        index = solver.blocks[index].next_block


@separate
def solve_nodes(engine: Engine) -> None:
    """Turn the active nodes' residuals into the changes that remove them. This uses up the matrix."""
    solver = engine.solver
    for node in solver.active:
        _eliminate(solver, node)
        spend(
            engine, 100 + 20 * (solver.blocks_used // len(solver.active)) ** 2
        )  # With much fill, one solve takes long.
    for place in range(len(solver.active) - 1, -1, -1):
        node = solver.active[place]
        change, index = node.change, node.first_block
        while index >= 0:
            block = solver.blocks[index]
            change, index = change - block.upper @ block.later.change, block.next_block
        node.change = node.right @ change
    if solver.blocks_used >= len(solver.blocks):
        engine.status = where(engine.busy, TOO_MANY_PAIRS, engine.status)
