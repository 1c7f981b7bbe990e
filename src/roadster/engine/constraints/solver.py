"""The forces of all the constraints together.

With M the bodies' inertia, f their loads and J the rows' levers, it solves

    M x = f + J' force,    motion = bias + J x,    force = nearest_allowed(force - light * motion)

for accelerations and forces, or velocities and impulses, or displacements, according to what `bias` holds. The last
equation is Alart and Curnier's form of contact with Coulomb friction. Newton's method solves it: each iteration takes
the set of rows that push, stick and slide, and solves for that set directly.

Redundant rows would make that system singular. So a row gives a little, `firmness` times less than a free body would,
under any force beyond its `centre`, and the centre then follows the force. No give is left at the end, and a load that
several rows could carry is shared evenly. Giving rows also fold into the bodies' blocks, so the system's size does not
depend on their number. Exact rows keep their own unknowns, and need no iteration.

Where Newton's method cycles, the solve starts again with soft rows, for which it cannot, and firms them step by step.
"""

from roadster.engine.codes import FAR
from roadster.engine.constraints.factor import add_between, solve_nodes
from roadster.engine.constraints.laws import nearest_allowed
from roadster.engine.interrupts import spend
from roadster.engine.jit.compiler import compiled, inlined, separate
from roadster.engine.jit.lanes import (
    Lanes,
    Mask,
    anywhere,
    clip,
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
from roadster.engine.matrices import diagonal_of, identity, inverse
from roadster.engine.model import Engine, Row, Solver

_FIRM, _FIRMEST = 1e7, 1e12  # beyond that, rounding would hide a body's mass beside its contacts
_BOLD_TRIES, _PATIENT_TRIES, _MOST_ITERATIONS = 12.0, 6.0, 2000
_FUSSY_ITERATIONS = 3  # after which a solve makes do with less and less precision, down to the next figure
_INCONSISTENT = 1e-7  # redundant rows that disagree by less than this part are met halfway
_RUNAWAY = 1e5  # times the force that would move the heaviest body: the rows are only fighting each other
_BORNE_ITERATIONS = 30  # after which resistances keep their bounds, since redundant loads may never settle
_LENIENT_ITERATIONS, _DRIFT_LEFT = 40, 1e-2  # after which removing drift may leave this part for the next step
_SHARING_ITERATIONS = 3
_NOISE_MARGIN = 10.0
_NOTHING = 1e-14  # in metres and seconds
_ROUNDING = 1e-14


@inlined
def _beyond_rounding(error: Lanes, size: Lanes) -> Lanes:
    return most(0.0, error - _ROUNDING * size)


@compiled
def _linearise(row: Row, firmness: Lanes, guessing: bool) -> Lanes:
    """Set a giving row's `step` and `gain`, and return its error. A first guess takes it to be held still."""
    heft = least(row.light, row.heft * firmness)
    softness = heft / (row.heft * firmness)
    push = (row.motion + row.slip) * heft + (row.force - row.centre) * softness
    allowed, slopes = nearest_allowed(row, row.force - (row.slip * heft if guessing else push))
    error = row.force - allowed
    if guessing:
        error += slopes @ (row.motion * heft)
    held = diagonal_of(slopes)  # Where the force is free, the difference above would lose the motion in rounding.
    free_x, free_y, free_z = held.x == 1.0, (held.y == 1.0) & (slopes.x.y == 0.0), (held.z == 1.0) & (slopes.x.z == 0.0)
    exact = vec(where(free_x, push.x, 0.0), where(free_y, push.y, 0.0), where(free_z, push.z, 0.0))
    rough = vec(where(free_x, 0.0, error.x), where(free_y, 0.0, error.y), where(free_z, 0.0, error.z))
    response = inverse(identity() - slopes + slopes * softness)
    row.step = where(row.solving, -(response @ (exact + rough)), 0.0)
    row.gain = where(row.solving, (response @ slopes) * heft, 0.0)
    return where(row.solving, (norm(exact) + _beyond_rounding(norm(rough), norm(row.force))) * row.length / heft, 0.0)


@compiled
def _measure(solver: Solver, firmness: Lanes, guessing: bool) -> Lanes:
    """Find the motions and the residuals. Returns the largest error, as a motion."""
    worst, sanity = lanes(0.0), lanes(0.0)
    for node in solver.active:
        node.residual, node.stress = node.load - node.weight @ node.value, lanes(0.0)
        if node.coupled:
            node.residual -= node.coupling @ node.partner.value
    for row in solver.rows:
        motion = row.bias
        for index in range(row.count):
            term = row.terms[index]
            motion += term.lever.T @ term.node.value
            load = term.lever @ row.force
            term.node.residual += load
            term.node.stress += dot(load, load)
        row.motion = motion
        if row.borne:
            bearing = most(row.bearing.centre.x, 0.0)  # which holds still while Newton's method is in trouble
            row.least, row.most, row.grip = -row.spinning * bearing, row.spinning * bearing, row.rolling * bearing
        if not row.exact:
            error = _linearise(row, firmness, guessing)
            worst, sanity = most(worst, error), sanity + error
    for node in solver.active:
        error = _beyond_rounding(norm(node.residual), sqrt(node.stress)) / (node.heft * node.length)
        worst = most(worst, where(node.used, error, 0.0))
    return worst + (sanity - sanity)


@compiled
def _assemble(solver: Solver) -> None:
    solver.blocks_used = 0
    for node in solver.active:
        node.diagonal, node.first_block = node.weight, -1
        if node.coupled and node.partner.place < node.place:  # The partner, which comes just before, is ready.
            add_between(solver, node.partner, node, node.partner.coupling)
            add_between(solver, node, node.partner, node.coupling)
    for row in solver.rows:
        if row.exact:  # Its force is the negative of its node's value, which keeps the matrix symmetric.
            own = row.node
            own.residual = -row.motion * own.free
            unused = (own.free - vec(1.0, 1.0, 1.0)) * (1.0 / row.heft)
            own.diagonal = identity() * (unused - own.free * row.slack if solver.sharing else unused)
            for index in range(row.count):
                term = row.terms[index]
                add_between(solver, term.node, own, term.lever)
                if not solver.symmetric or own.place < term.node.place:
                    add_between(solver, own, term.node, term.lever.T)
            if not row.braces:
                continue
            # Adding a multiple of its own equation to its bodies' changes nothing, but gives them a pivot.
            row.gain, row.step = identity() * row.heft, -row.motion * row.heft
        for index in range(row.count):
            term = row.terms[index]
            term.node.residual += term.lever @ row.step
            pushed = term.lever @ row.gain
            for other in range(row.count):
                second = row.terms[other]
                if not solver.symmetric or term.node.place <= second.node.place:
                    add_between(solver, term.node, second.node, pushed @ second.lever.T)
    for node in solver.active:
        if node.doubtful:
            node.size = norm(diagonal_of(node.diagonal)) + node.least_size


@compiled
def _advance(solver: Solver, moving: Mask) -> tuple[Lanes, Lanes]:
    """Take Newton's step. Returns the largest change of a force, as a motion, and the largest motion."""
    changed, largest = lanes(0.0), lanes(0.0)
    for row in solver.rows:
        if row.exact:
            row.force = where(moving, row.force - row.node.change, row.force)
            row.node.change = zero()
            continue
        motion = zero()
        for index in range(row.count):
            motion += row.terms[index].lever.T @ row.terms[index].node.change
        change = where(moving & row.solving, row.step - row.gain @ motion, 0.0)
        row.force += change
        changed = most(norm(change) * row.length / row.heft, changed)
    for node in solver.active:
        node.value = where(moving, node.value + node.change, node.value)
        largest = most(where(node.used, norm(node.value) * node.length, 0.0), largest)
    return changed, largest


@compiled
def _recentre(solver: Solver, trusted: Mask, retreating: Mask) -> None:
    for row in solver.rows:
        row.force, row.centre = where(retreating, row.centre, row.force), where(trusted, row.force, row.centre)
    for node in solver.active:
        node.value, node.centre = where(retreating, node.centre, node.value), where(trusted, node.value, node.centre)


@compiled
def _start_over(solver: Solver, chosen: Mask) -> None:
    for row in solver.rows:
        row.force, row.centre = where(chosen, row.guess, row.force), where(chosen, row.guess, row.centre)
    for node in solver.active:
        node.value, node.centre = where(chosen, 0.0, node.value), where(chosen, 0.0, node.centre)


@compiled
def _gather(solver: Solver) -> tuple[Lanes, Lanes, Mask]:
    """List the nodes that the rows touch. Returns the largest motion and mass, and the lanes with giving rows."""
    size, mass, giving, count = lanes(0.0), lanes(0.0), mask(False), 0
    for node in solver.nodes:
        node.used = mask(False)
    for row in solver.rows:
        row.guess = row.force
        size = most(where(row.solving, most(norm(row.bias), row.least / row.heft) * row.length, 0.0), size)
        if row.exact:
            row.node.used = row.solving
        else:
            giving |= row.solving
        mobility = lanes(0.0)
        for index in range(row.count):
            node, lever = row.terms[index].node, row.terms[index].lever
            node.used |= row.solving
            if node.coupled:
                node.partner.used |= row.solving
            mobility += node.mobility * (dot(lever.x, lever.x) + dot(lever.y, lever.y) + dot(lever.z, lever.z))
        row.light = least(1.0 / mobility, row.heft)
    for node in solver.nodes:
        if anywhere(node.used):
            solver.active[count] = node
            count += 1
            mass = most(where(node.used, node.heft, 0.0), mass)
            size = most(where(node.used, norm(node.load) / (node.heft * node.length), 0.0), size)
    solver.active = resized(solver.active, count)
    _start_over(solver, mask(True))
    return size, mass, giving


@inlined
def _largest_force(solver: Solver) -> Lanes:
    largest = lanes(0.0)
    for row in solver.rows:
        largest = most(where(row.solving, norm(row.force) / row.length, 0.0), largest)
    return largest


@compiled
def _take_step(engine: Engine, moving: Mask) -> tuple[Lanes, Lanes]:
    spend(engine, 100 * (len(engine.solver.rows) + engine.solver.blocks_used))
    _assemble(engine.solver)
    solve_nodes(engine)
    return _advance(engine.solver, moving)


@separate
def solve(engine: Engine, going: Mask, precision: Lanes, lenient: bool) -> Mask:
    """Find the enlisted rows' `force` and `motion`, and the nodes' `value`. Returns the lanes that failed.

    `precision` is relative to the largest motion. If `lenient`, rows that cannot all hold are met halfway. Where
    their forces grow without bound instead, the solve ends with the nearest motion and `jammed` is set.
    """
    solver, firmness, tries, patient, centred = engine.solver, lanes(_FIRM), lanes(1.0), mask(False), mask(True)
    size, mass, giving = _gather(solver)
    solver.jammed, solver.noise = mask(False), lanes(0.0)
    _measure(solver, firmness, True)
    changed, largest = _take_step(engine, going)
    # A linear model asks for no tolerance: its differences would magnify what one step leaves of give and rounding.
    exacting = going & (engine.tolerance <= 0.0)
    if anywhere(exacting):
        _recentre(solver, exacting, mask(False))
        _measure(solver, firmness, False)
        changed, largest = _take_step(engine, exacting)
    going &= giving
    _recentre(solver, going, mask(False))
    at_centre, gave, allowed = lanes(0.0), lanes(FAR), precision
    for iteration in range(_MOST_ITERATIONS if anywhere(going) else 0):
        if iteration == _BORNE_ITERATIONS:
            for row in solver.rows:
                row.borne = False
        error, scale = _measure(solver, firmness, False), most(size, largest)
        solver.noise = where(going, _NOISE_MARGIN * error, solver.noise)
        # Where the error is all give and it is not dying away, the rows carry something heavy, or they disagree.
        before, gave = gave, changed / firmness
        slow = ~patient & (gave > 0.3 * error) & (gave > 1e-3 * before)
        if iteration >= _FUSSY_ITERATIONS:
            allowed = most(least(10.0 * allowed, _INCONSISTENT), allowed)
        fine = where(slow & (gave > 0.99 * before), most(_INCONSISTENT, allowed), allowed) * scale + _NOTHING
        if lenient and iteration > _LENIENT_ITERATIONS:
            fine = most(_DRIFT_LEFT * scale, fine)
        wild = going & centred & (_largest_force(solver) > _RUNAWAY * mass * scale)
        solver.jammed |= wild & patient
        going &= ~solver.jammed & (wild | ~(centred & ((error <= fine) | (slow & (gave > 0.9999 * before) & lenient))))
        if not anywhere(going):
            break
        at_centre = where(centred, error, at_centre)
        won = going & ~centred & (error <= 0.1 * most(at_centre, fine))
        lost = going & ~won & (wild | (tries >= where(patient, _PATIENT_TRIES, _BOLD_TRIES)))
        factor = where(won, where(tries <= 2.0, 20.0, 3.0), where(lost, 0.1, where(slow, 100.0, 1.0)))
        firmness = where(lost & ~patient, 1.0, least(firmness * factor, _FIRMEST))
        if anywhere(won | lost):
            _start_over(solver, lost & ~patient)
            _recentre(solver, won, lost)
        patient, moving = patient | lost, going & ~won & ~lost
        tries, centred = where(moving, tries + 1.0, 0.0), ~moving | ~patient
        if anywhere(moving):
            latest, largest = _take_step(engine, moving)
            changed = where(moving, latest, changed)
            _recentre(solver, moving & ~patient, mask(False))
    return going


@separate
def share_evenly(engine: Engine) -> None:
    """Find the least forces of the enlisted exact rows that balance the nodes' loads."""
    solver = engine.solver
    for row in solver.rows:
        row.bias = zero()
    _gather(solver)
    solver.sharing = True
    for _ in range(_SHARING_ITERATIONS):
        _measure(solver, lanes(_FIRM), False)
        _take_step(engine, mask(True))
    solver.sharing = False


@inlined
def precision_for(engine: Engine, share: float) -> Lanes:
    """A solve's precision, as a share of the tolerance."""
    return clip(share * engine.tolerance, 1e-13, 1e-6 * share)
