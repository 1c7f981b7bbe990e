"""The implicit step: Radau IIA collocation with seven stages, of order 13 (Hairer and Wanner, Solving ODEs II, IV.8).

The step is the polynomial of degree seven whose slope equals the rates at seven nodes. Newton's iteration finds it
with one Jacobian J, which is kept for as long as it serves. Integrals that no force depends on are only summed.

Between the nodes the slope misses the rates by a defect d, and the polynomial's error is e = inverse(s - J) d, where s
is about nine over the step. A fast mode can hide a large speed and force in a tiny displacement, so the error counts as
the larger of |e| and sqrt(|e| |d| / s). For an oscillation the latter is the amplitude of its speed, at any phase.
"""

import math

from roadster.engine.codes import GOING, TOO_LARGE_FOR_IMPLICIT
from roadster.engine.integrate.dense import dense_change
from roadster.engine.integrate.shifted import factorise, solve
from roadster.engine.integrate.strands import differentiate, gather, own_lanes, spread, try_states
from roadster.engine.jit.compiler import compiled, inlined, separate
from roadster.engine.jit.lanes import Lanes, Vec3, dot, lanes, most, norm, sqrt, vec, where, zero
from roadster.engine.jit.layout import LANES, Table
from roadster.engine.jit.records import resized
from roadster.engine.model import Engine, Strand, System

_STAGES = 7
_MIDDLE, _LAST = 3, 6  # among the eight points

_CONVERGED = 0.03  # of the tolerance: the last correction
_NOISE = 0.5  # of the tolerance: corrections that no longer shrink are rounding if they are smaller
_MOST_ITERATIONS, _AIMED_ITERATIONS = 16, 8.0
_QUICK_ITERATIONS = 4  # after more than these the Jacobian is renewed
_KEPT_STEP = 1.25  # a step that could grow by less keeps its factorisation instead
_ROUNDING = 1e-14  # of a position, as it shows in the error estimate
_FAILED = 1e4  # stands for the squared error of a step that was not solved


@inlined
def _at(points: Table[Vec3], point: int) -> Vec3:
    return spread(points[point // LANES], point % LANES)


@compiled
def _apply(matrix: Table[Lanes], points: Table[Vec3]) -> tuple[Vec3, Vec3]:
    first, second = zero(), zero()
    for point in range(2 * LANES):
        value = _at(points, point)
        first, second = first + value * matrix[2 * point], second + value * matrix[2 * point + 1]
    return first, second


@inlined
def _squared_size(system: System, strand: Strand, error: Vec3, defect: Vec3, step: float) -> Lanes:
    """Over the tolerance, or over the speed that rounding of the positions can cause if that is more."""
    shift = system.shifts[0][0] / step
    hidden = norm(error) * norm(defect) / (shift * max(system.rounding * system.fastest, 1.0) ** 2)
    plain = dot(error, error) / max(system.rounding * min(system.fastest, shift), 1.0) ** 2
    return most(hidden, plain) * strand.weight


@compiled
def _guess(system: System, time: float, step: float) -> None:
    """Carry on the last step's polynomial, if there is one."""
    for strand in system.strands:
        strand.change[0], strand.change[1] = zero(), zero()
        if system.solved_step > 0.0:
            start = (time - system.solved_time) / system.solved_step
            before = dense_change(strand.dense, _STAGES, lanes(start))
            for half in range(2):
                fraction = start + system.nodes[half] * (step / system.solved_step)
                strand.change[half] = dense_change(strand.dense, _STAGES, fraction) - before


@compiled
def _find_defects(engine: Engine, system: System, time: float, step: float) -> None:
    for half in range(2):
        for strand in system.strands:
            strand.trial = strand.start + strand.change[half]
        try_states(engine, system, time + system.nodes[half] * step)
        for strand in system.strands:
            strand.rates[half] = strand.rate
    for index in range(len(system.strands)):
        strand = system.strands[index]
        if index < system.integrals:
            first, second = _apply(system.integrate, strand.rates)
            strand.change[0], strand.change[1] = first * step, second * step
        first, second = _apply(system.differentiate, strand.change)
        strand.defect[0], strand.defect[1] = strand.rates[0] - first / step, strand.rates[1] - second / step


@inlined
def _write(system: System, row: int, real: Vec3, imaginary: Vec3) -> None:
    x, y, z = system.solution[row], system.solution[row + 1], system.solution[row + 2]
    x.real, y.real, z.real = real.x, real.y, real.z
    x.imaginary, y.imaginary, z.imaginary = imaginary.x, imaginary.y, imaginary.z


@inlined
def _read(system: System, row: int) -> tuple[Vec3, Vec3]:
    x, y, z = system.solution[row], system.solution[row + 1], system.solution[row + 2]
    return vec(x.real, y.real, z.real), vec(x.imaginary, y.imaginary, z.imaginary)


@compiled
def _correct(engine: Engine, system: System, step: float) -> tuple[float, float]:
    """One of Newton's corrections. Returns its size and the step's squared error, both over the tolerance."""
    correction, error, sanity = lanes(0.0), lanes(0.0), lanes(0.0)
    for index in range(len(system.strands)):
        strand = system.strands[index]
        real, imaginary = _apply(system.split, strand.defect)
        strand.trial = imaginary  # Its first lane is the probe's defect.
        if index >= system.integrals:
            _write(system, 3 * (index - system.integrals), real / strand.unit, imaginary / strand.unit)
    solve(engine, system)
    for index in range(len(system.strands)):
        strand = system.strands[index]
        missed, defect = strand.trial * (step / system.shifts[0][0]), strand.defect[0]
        if index >= system.integrals:
            real, imaginary = _read(system, 3 * (index - system.integrals))
            missed = imaginary * strand.unit
            strand.defect[0], strand.defect[1] = real * strand.unit, missed
            first, second = _apply(system.join, strand.defect)
            strand.change[0], strand.change[1] = strand.change[0] + first, strand.change[1] + second
            size = _squared_size(system, strand, first, defect, step)
            size = most(_squared_size(system, strand, second, zero(), step), size)
            correction, sanity = most(size, correction), sanity + size
        size = _squared_size(system, strand, missed, strand.trial, step)
        error, sanity = most(size, error), sanity + size
    correction = sqrt(correction) + (sanity - sanity)  # NaN if any strand's is
    return max(max(correction[0], correction[1]), max(correction[2], correction[3])), error[0]


@compiled
def _iterate(engine: Engine, system: System, time: float, step: float) -> float:
    """Returns the step's squared error, or NaN if Newton's iteration fails."""
    if abs(step - system.factored_step) > 1e-6 * step:
        factorise(engine, system, step)
    before, fresh = math.inf, system.jacobian_time == time
    for iteration in range(1, _MOST_ITERATIONS + 1):
        system.unsolved = False
        _find_defects(engine, system, time, step)
        size, error = _correct(engine, system, step)
        error = math.nan if system.unsolved else error
        system.iterations, system.contraction = iteration, size / before
        # An old Jacobian that is too stiff makes every correction small, so it must be seen to contract.
        trusted = fresh or (iteration > 1 and system.contraction < 0.5)
        if size < (_CONVERGED if trusted else 1e-3 * _CONVERGED):
            return error
        if not (size < math.inf and (system.contraction < 0.8 or (iteration == 2 and system.contraction < 10.0))):
            return error if fresh and size < _NOISE else math.nan
        before = size
    return math.nan


@compiled
def _solve_step(engine: Engine, system: System, time: float, step: float) -> float:
    _guess(system, time, step)
    if not system.outdated:
        error = _iterate(engine, system, time, step)
        if not math.isnan(error):
            return error
        _guess(system, time, step)
    for strand in system.strands:
        strand.base = strand.start + _at(strand.change, _MIDDLE)
    differentiate(engine, system, time + system.nodes[0][_MIDDLE] * step)
    system.jacobian_time = time
    return _iterate(engine, system, time, step)


@compiled
def _hand_back(engine: Engine, system: System) -> None:
    """Keep the polynomial, and give the tracks its end and the rates along it."""
    own = own_lanes(engine, system)
    for strand in system.strands:
        track = strand.track
        track.end = where(own, strand.start + _at(strand.change, _LAST), track.end)
        for stage in range(1, engine.method.stages):
            track.slopes[stage] = where(own, _at(strand.rates, min(stage, _LAST)), track.slopes[stage])
        strand.defect[0], strand.defect[1] = _apply(system.fit, strand.change)
        for term in range(_STAGES):
            strand.dense[term] = _at(strand.defect, term)


@compiled
def _step_lane(engine: Engine, system: System, lane: int) -> tuple[float, float]:
    """Returns the squared error, and by how much the next step may be longer."""
    time, step, size = engine.time[lane], engine.step[lane], system.size
    if not gather(engine, system, lane):
        system.strands = resized(system.strands, 0)
        return math.nan, 1.0
    if not (engine.stiffness.unbroken[lane] and system.size == size):
        system.outdated, system.solved_step = True, 0.0
    farthest = 1.0
    for body in engine.bodies:
        farthest = max(farthest, norm(body.position.start)[lane])
    system.rounding, system.fastest = _ROUNDING * farthest / engine.tolerance[lane], engine.stiffness.fastest[lane]
    error = _solve_step(engine, system, time, step)
    if math.isnan(error):
        system.outdated = True
        system.solved_step = 0.0 if engine.rejected[lane] else system.solved_step
        return _FAILED, 0.5
    _hand_back(engine, system)
    system.solved_time, system.solved_step = time, step
    system.outdated = system.iterations > _QUICK_ITERATIONS
    factor = 0.9 / math.sqrt(math.sqrt(math.sqrt(math.sqrt(error + 1e-300))))
    if system.iterations > 2:  # Where stiff parts turn, Newton's iteration is what limits the step.
        limit = math.sqrt(_AIMED_ITERATIONS / system.iterations)
        factor = min(factor, limit if system.jacobian_time == time else max(limit, 1.0))
    return error, 1.0 if 0.95 < factor < _KEPT_STEP and not system.outdated else factor


@separate
def implicit_step(engine: Engine) -> None:
    """Replace the `end` and `now` of the lanes that are implicit, and judge their step."""
    stiffness, busy = engine.stiffness, engine.busy
    for track in engine.tracks:
        track.end = where(stiffness.implicit, track.start, track.end)
        track.now = track.end
    for lane in range(len(engine.systems)):
        if stiffness.implicit[lane]:
            system = engine.systems[lane]
            system.work, system.lane = 0.0, lane
            error, factor = _step_lane(engine, system, lane)
            own = own_lanes(engine, system)
            if math.isnan(error):
                error, system.work = _FAILED, math.inf
                if engine.method.always_implicit:
                    engine.status = where(own & (engine.status == GOING), TOO_LARGE_FOR_IMPLICIT, engine.status)
            stiffness.squared_error = where(own, error, stiffness.squared_error)
            stiffness.factor = where(own, factor, stiffness.factor)
            stiffness.work = where(own, system.work, stiffness.work)
    engine.busy = busy
    for track in engine.tracks:
        track.now = track.end


@separate
def implicit_interpolant(engine: Engine) -> None:
    """Replace the interpolant of the lanes that are implicit."""
    for track in engine.tracks:
        for term in range(_STAGES):
            kept = ~engine.stiffness.implicit & (term < engine.method.terms)
            track.dense[term] = where(kept, track.dense[term], 0.0)
    engine.method.terms = _STAGES
    for lane in range(len(engine.systems)):
        if engine.stiffness.implicit[lane]:
            system = engine.systems[lane]
            own = own_lanes(engine, system)
            for strand in system.strands:
                for term in range(_STAGES):
                    strand.track.dense[term] = where(own, strand.dense[term], strand.track.dense[term])
