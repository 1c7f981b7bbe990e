"""Lagrange's equations for bodies that joints hold together.

    M(q) qddot + h(q, qdot) = Q + J' lambda        from L = T - V, with T = qdot' M qdot / 2
    J qddot + b(q, qdot, t) = 0                    each loop's f(q) = 0 differentiated twice, and each steady motor's

A tree of joints has no J.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
import sympy as sp

from roadster.analysis.derive.bodies import Mover, System
from roadster.analysis.derive.elimination import Elimination, index_of
from roadster.analysis.derive.frames import Vec
from roadster.analysis.derive.linkage import Linkage
from roadster.analysis.derive.loops import RANK, closures, independent, ordinary_pose
from roadster.analysis.derive.polynomials import Polynomial, Polynomials, TooLongError
from roadster.analysis.derive.sheet import Equation, Expression, Matrix, Owner, Symbol
from roadster.errors import InputError
from roadster.orientation import Floats
from roadster.scenario.problems import listed

TERM_LIMIT = 800
"""Of the kinetic energy. The equations of motion have several times as many, and fill tens of pages."""
UNKNOWN_LIMIT = 30
"""Of coordinates and loop equations together. Solving for them takes time as the cube of this."""
DEPTH_LIMIT = 7
"""Of the coordinates that turn one body. With more, merely counting the terms would be slow."""
_IN_FULL = 60  # terms of the kinetic energy, past which the equations are written with M and h
_SHORT = 8  # operations in an entry of a matrix, past which it is named


class LinkMover(Mover):
    """A body of a mechanism."""

    def __init__(self, mechanism: "Mechanism", name: str, gravity: Expression) -> None:
        linkage = self._linkage = mechanism.linkage
        super().__init__(linkage.sheet, name, linkage.bodies[name], linkage.owner(name), gravity, shared=True)
        self.system, self._centre, self._frame = mechanism, linkage.centres[name], linkage.places[name].frames[0]
        # The body's axes are those of its frame, in some order and sense.
        self._order = sp.Matrix((self._frame.basis @ linkage.stated_axes(name).T).round().astype(int))
        self._motion = self._centre.rate(linkage.rate)
        self._spin = self._in_body(self._frame.spin(linkage.rate))
        self.kinetic = (self.mass * self._motion.dot(self._motion) + self._spin.dot(self.inertia * self._spin)) / 2
        self.potential = self.mass * gravity * self._centre.within()[2]
        joints = [joint for joint in linkage.joints.values() if not joint.has_length]
        self.adjoining = {
            joint.to if joint.body == name else joint.body for joint in joints if name in (joint.body, joint.to)
        }

    def state_motion(self) -> None:
        sheet, owner = self.sheet, self.owner

        def named(topic: str, stem: str, vector: Matrix) -> Matrix:
            pairs = zip("xyz", vector, strict=True)
            return sp.Matrix(
                [sheet.shorten(topic, f"{stem}_{axis}", owner, entry, _SHORT, True) for axis, entry in pairs]
            )

        R_WB = sp.Matrix.hstack(*(self._from_body(axis).within() for axis in sp.eye(3).tolist()))
        self.R_WB = sp.Matrix(
            3, 3, lambda i, j: sheet.shorten("frames", f"R_{index_of(i, j)}", owner, R_WB[i, j], _SHORT, True)
        )
        self.position, self.velocity = named("frames", "p", self._centre.within()), self._motion.within()
        self.w_B = named("velocities", "w", self._spin)
        self._state(named("velocities", "v", self._in_body(self._motion)).col_join(self.w_B))

    def _in_body(self, vector: Vec) -> Matrix:
        return self._order.T * vector.within(self._frame.turns)

    def _from_body(self, vector: Sequence[Expression]) -> Vec:
        return Vec((self._frame.turns, self._order * sp.Matrix(vector)))

    def wrench(self, force_W: Matrix, moment_B: Matrix) -> Matrix:
        return self._power(Vec(((), force_W)), self._centre) + self._turning(self._from_body(moment_B))

    def push(self, force: Matrix, frame: str, arm: Matrix | None = None) -> None:
        point = self._centre if arm is None else self._centre + self._from_body(arm)
        self.system.add(self._power(Vec(((), force)) if frame == "world" else self._from_body(force), point))

    def turn(self, moment: Matrix, frame: str) -> None:
        self.system.add(self._turning(Vec(((), moment)) if frame == "world" else self._from_body(moment)))

    def _power(self, force: Vec, point: Vec) -> Matrix:
        return sp.Matrix([point.rate(_slope(q)).dot(force) for q in self._linkage.coordinates])

    def _turning(self, moment: Vec) -> Matrix:
        return sp.Matrix([self._frame.spin(_slope(q)).dot(moment) for q in self._linkage.coordinates])


def _slope(coordinate: Symbol) -> Callable[[Expression], Expression]:
    return lambda expression: expression.diff(coordinate)


class _Row(NamedTuple):
    """One of the equations J qddot + b = 0."""

    suffix: str
    owner: Owner
    label: str
    held: Expression  # what is kept at zero
    slopes: list[Expression]
    bias: Expression


class Mechanism(System):
    """Loads, springs and motors are added to it, then it is closed, and then it is asked for its equations."""

    def __init__(self, linkage: Linkage, closing: Sequence[str], gravity: Expression, owner: Owner) -> None:
        self.linkage, self.sheet, self.owner, self._loads = linkage, linkage.sheet, owner, []
        for place in linkage.places.values():
            angles = sp.Tuple(*(angle for _, angle in place.frames[0].turns))
            if len(angles.free_symbols.intersection(linkage.coordinates)) > DEPTH_LIMIT:
                raise TooLongError
        self._closures = closures(linkage, closing)
        if len(linkage.coordinates) + len(self._closures) > UNKNOWN_LIMIT:
            raise TooLongError
        self.coordinates = self.axes = linkage.coordinates
        self.velocities, self.accelerations, self.start = linkage.velocities, linkage.accelerations, linkage.start
        self.coordinate_rates = dict(zip(self.coordinates, self.velocities, strict=True))
        self.movers = [LinkMover(self, name, gravity) for name in linkage.bodies]
        kinetic, weight = (sp.Add(*(getattr(m, key) for m in self.movers)) for key in ("kinetic", "potential"))
        algebra = self._algebra = Polynomials([kinetic, weight], self.velocities)
        self._kinetic, self._weight = algebra.of(kinetic), algebra.of(weight)
        if len(self._kinetic) > TERM_LIMIT:
            raise TooLongError
        self.kinetic, self.potential = algebra.written(self._kinetic), algebra.written(self._weight)
        self._momenta = [algebra.slope(self._kinetic, u) for u in self.velocities]
        self._springs = sp.zeros(len(self.coordinates), 1)
        self._rows = [self._differentiated(*closure) for closure in self._closures]
        for mover in self.movers:
            mover.state_motion()

    def slopes(self, expression: Expression) -> Matrix:
        """The gradient of a polynomial in the coordinates, and in sines and cosines."""
        algebra = Polynomials([expression])
        return sp.Matrix([algebra.written(algebra.slope(algebra.of(expression), q)) for q in self.coordinates])

    def add_spring(self, stiffness: Expression, stretch: Expression, named: Expression, slopes: Matrix) -> None:
        """`named` is the stretch again, with a symbol for a length."""
        self.potential += stiffness * stretch**2 / 2
        self._springs += stiffness * named * slopes

    def add_motor(self, name: str, speed: Expression, speed_rate: Expression) -> None:
        """One that holds a joint's velocity throughout. Its multiplier is its effort."""
        value = self.linkage.value(name)
        held, label = self.linkage.rate(value) - speed, f"the motor of {name}, whose effort is its multiplier"
        self._rows.append(_Row("m", (name,), label, held, list(self.slopes(value)), -speed_rate))

    def _differentiated(self, index: str, owner: Owner, value: Expression, label: str) -> _Row:
        algebra = Polynomials([value], self.velocities)
        slopes = [algebra.slope(algebra.of(value), q) for q in self.coordinates]
        rate = sum(slope * algebra.of(u) for slope, u in zip(slopes, self.velocities, strict=True))
        bias = algebra.written(self._carried(algebra, rate))
        return _Row(index, owner, label, value, list(map(algebra.written, slopes)), bias)

    def _carried(self, algebra: Polynomials, polynomial: Polynomial) -> Polynomial:
        """Its time derivative, less the terms in the accelerations."""
        return sum(algebra.slope(polynomial, q) * algebra.of(u) for q, u in self.coordinate_rates.items())

    def close(self) -> None:
        """Settle which equations hold it, and write down its mass matrix."""
        sheet, algebra, count = self.sheet, self._algebra, len(self.coordinates)
        self._pose = ordinary_pose(self.linkage, [closure.value for closure in self._closures])
        kept = independent(self._numbers(sp.Matrix([row.slopes for row in self._rows]))) if self._rows else []
        self._rows, self._multipliers, self._J = [self._rows[index] for index in kept], [], sp.zeros(len(kept), count)
        for i, row in enumerate(self._rows):
            label = row.label if i == 0 or row.label != self._rows[i - 1].label else ""
            sheet.state("loops", Equation(row.held, sp.S.Zero, label))
            self._multipliers.append(sheet.symbol(f"lambda_{row.suffix}", row.owner))
        self._full, self._M = sp.zeros(count), sp.zeros(count)
        for i, j in combinations_with_replacement(range(count), 2):
            entry = algebra.written(algebra.slope(self._momenta[i], self.velocities[j]))
            self._full[i, j] = self._full[j, i] = entry
            self._M[i, j] = self._M[j, i] = self._named(f"M_{index_of(i, j)}", entry)
        for i, j in np.ndindex(self._J.shape):
            self._J[i, j] = self._named(f"J_{index_of(i, j)}", self._rows[i].slopes[j])
        if len(self._kinetic) > _IN_FULL:
            rates = sp.Matrix(self.velocities)
            self.brief_kinetic = sp.expand(rates.dot(self._M * rates) / 2)

    def _named(self, stem: str, value: Expression) -> Expression:
        """One equation alone needs no matrix form."""
        alone = len(self.coordinates) + len(self._rows) == 1
        return value if alone else self.sheet.shorten("mass", stem, self.owner, value, 0)

    def _numbers(self, matrix: Matrix) -> Floats:
        values = {q: sp.Float(value) for q, value in zip(self.coordinates, self._pose, strict=True)}
        return np.array(matrix.xreplace(self.sheet.numbers | values), float).reshape(matrix.shape)

    @cached_property
    def _ballast(self) -> Expression:
        """Where M alone may be singular, this mass times J'(J qddot + b), which is zero, is added to the equations."""
        masses = self._numbers(self._full)
        slopes = self._numbers(sp.Matrix([row.slopes for row in self._rows])).reshape(-1, len(masses))
        if _is_singular(masses + np.abs(masses).max() * slopes.T @ slopes):
            raise InputError(
                f"{self.linkage.scenario.name}: some motion of {listed(list(self.linkage.bodies))} moves no mass, "
                "so derive cannot solve for it. Give each body an inertia about every axis, or a size."
            )
        light = _is_singular(masses) or any(mover.mass == 0 for mover in self.movers)
        return sp.Add(*(mover.mass for mover in self.movers)) if light and self._rows else sp.S.Zero

    @cached_property
    def _elimination(self) -> Elimination:
        masses, J = self._M + self._ballast * self._J.T * self._J, self._J
        return Elimination(self.sheet, self.owner, masses.row_join(J.T).col_join(J.row_join(sp.zeros(J.rows))))

    def respond(self, impulse: Matrix, owner: Owner) -> Matrix:
        return sp.Matrix(self._elimination.solve([*impulse, *[sp.S.Zero] * len(self._rows)], owner)[: len(impulse)])

    def solve(self) -> list[Expression]:
        if not self.coordinates:
            return []
        sheet, algebra, count, side = self.sheet, self._algebra, len(self.coordinates), []
        brief = len(self._kinetic) > _IN_FULL
        inertial = (self._M if brief else self._full) * sp.Matrix(self.accelerations)
        slopes = self._J if brief else sp.Matrix(self._J.rows, count, lambda i, j: self._rows[i].slopes[j])
        reactions = slopes.T * sp.Matrix(self._J.rows, 1, self._multipliers)
        for i, (q, load) in enumerate(zip(self.coordinates, self._total_load(), strict=True)):
            rest = self._carried(algebra, self._momenta[i]) - algebra.slope(self._kinetic - self._weight, q)
            bias = algebra.written(rest) + self._springs[i]
            named, force = (
                self._named(f"h_{i + 1}", bias),
                sheet.shorten("generalised", f"Q_{i + 1}", self.owner, load, 5),
            )
            left = inertial[i] + (named if brief else bias)
            sheet.state("mechanism", Equation(left, force + reactions[i], q.name))
            side.append(force - named)
        biases = sp.Matrix(self._J.rows, 1, [self._named(f"b_{i + 1}", row.bias) for i, row in enumerate(self._rows)])
        solution = self._elimination.solve([*(sp.Matrix(side) - self._ballast * self._J.T * biases), *-biases])
        for multiplier, value in zip(self._multipliers, solution[count:], strict=True):
            sheet.state("accelerations", Equation(multiplier, -value))
        return solution[:count]


def _is_singular(matrix: Floats) -> bool:
    sizes = np.sqrt(np.diag(matrix).clip(1e-300))
    return bool(np.linalg.eigvalsh(matrix / np.outer(sizes, sizes)).min(initial=1.0) < RANK**2 * 100)
