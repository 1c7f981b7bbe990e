"""The implicit method's four linear systems, (shift / step - J) x = b, solved side by side in the lanes.

Gaussian elimination passes over zeros, so bodies that do not interact cost little.
"""

from roadster.engine.interrupts import spend
from roadster.engine.jit.compiler import compiled, inlined
from roadster.engine.jit.lanes import Lanes, anywhere, lanes
from roadster.engine.model import Engine, System
from roadster.engine.model.implicit import Entry

_UPDATES_PER_UNKNOWN = 10.0
"""Updates of an entry that take as long as an evaluation of the forces does for each number in the state."""


@inlined
def _is_zero(entry: Entry) -> bool:
    return not anywhere(abs(entry.real) + abs(entry.imaginary) > 0.0)


@inlined
def _least_square(entry: Entry) -> float:
    square = entry.real * entry.real + entry.imaginary * entry.imaginary
    return min(min(square[0], square[1]), min(square[2], square[3]))


@inlined
def _swap(first: Entry, second: Entry) -> None:
    first.real, second.real = second.real, first.real
    first.imaginary, second.imaginary = second.imaginary, first.imaginary


@inlined
def _times(entry: Entry, real: Lanes, imaginary: Lanes) -> tuple[Lanes, Lanes]:
    return entry.real * real - entry.imaginary * imaginary, entry.real * imaginary + entry.imaginary * real


@inlined
def _take_away(target: Entry, entry: Entry, real: Lanes, imaginary: Lanes) -> None:
    target.real, target.imaginary = (
        target.real - entry.real * real + entry.imaginary * imaginary,
        target.imaginary - entry.real * imaginary - entry.imaginary * real,
    )


@inlined
def _pivot(system: System, step: int) -> None:
    """Bring up the row that is safest for all four systems, and leave the inverse of its leading entry."""
    factors, size, best, largest = system.factors, system.size, step, -1.0
    for row in range(step, size):
        square = _least_square(factors[row * size + step])
        if square > largest:
            best, largest = row, square
    system.pivots[step] = best
    for column in range(size if best > step else 0):
        _swap(factors[step * size + column], factors[best * size + column])
    pivot = factors[step * size + step]
    scale = 1.0 / (pivot.real * pivot.real + pivot.imaginary * pivot.imaginary)
    pivot.real, pivot.imaginary = pivot.real * scale, -pivot.imaginary * scale


@compiled
def factorise(engine: Engine, system: System, step: float) -> None:
    factors, size, columns = system.factors, system.size, system.columns
    for index in range(size * size):
        factors[index].real, factors[index].imaginary = lanes(-system.jacobian[index]), lanes(0.0)
    for index in range(size):
        factors[index * size + index].real += system.shifts[0] / step
        factors[index * size + index].imaginary = system.shifts[1] / step
    for stage in range(size):
        _pivot(system, stage)
        top, count, updates = stage * size, 0, 3 * size
        for column in range(stage + 1, size):
            columns[count] = column
            count += not _is_zero(factors[top + column])
        for row in range(top + size, size * size, size):
            lead = factors[row + stage]
            if not _is_zero(lead):
                real, imaginary = _times(lead, factors[top + stage].real, factors[top + stage].imaginary)
                lead.real, lead.imaginary, updates = real, imaginary, updates + count
                for index in range(count):
                    _take_away(factors[row + columns[index]], factors[top + columns[index]], real, imaginary)
        system.work += updates / (_UPDATES_PER_UNKNOWN * size)
        spend(engine, 3 * updates)
    system.factored_step = step


@inlined
def _substitute(system: System, row: int, first: int, last: int) -> None:
    real, imaginary = system.solution[row].real, system.solution[row].imaginary
    for column in range(first, last):
        known = system.solution[column]
        product = _times(system.factors[row * system.size + column], known.real, known.imaginary)
        real, imaginary = real - product[0], imaginary - product[1]
    system.solution[row].real, system.solution[row].imaginary = real, imaginary


@compiled
def solve(engine: Engine, system: System) -> None:
    """Replace the right sides in `solution` with the solutions."""
    solution, size = system.solution, system.size
    for row in range(size):
        _swap(solution[row], solution[system.pivots[row]])
        _substitute(system, row, 0, row)
    for row in range(size - 1, -1, -1):
        _substitute(system, row, row + 1, size)
        unknown = solution[row]
        unknown.real, unknown.imaginary = _times(system.factors[row * size + row], unknown.real, unknown.imaginary)
    system.work += size / _UPDATES_PER_UNKNOWN
    spend(engine, 3 * size * size)
