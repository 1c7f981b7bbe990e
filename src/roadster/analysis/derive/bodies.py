"""One body's frame, velocity, inertia and energy, and its equations of motion under given loads.

    g = [[R, p], [0, 1]]          R = Rx(pi) Rz(yaw) Ry(pitch) Rx(roll), body to world
    V = (R' dp/dt, w)             the body velocity: the vector of inverse(g) dg/dt
    T = V' G V / 2                G = diag(m, m, m, I)

A planar body has the coordinates (x, z, theta), and its equations come from differentiating its Lagrangian. A body in
3D has the velocities (vx, vy, vz, p, q, r) and the Newton-Euler equations, written with the entries of R as symbols.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Container, Iterable
from itertools import combinations_with_replacement

import sympy as sp

from roadster.analysis.derive.sheet import Equation, Expression, Matrix, Owner, Sheet, Symbol, tidy
from roadster.scenario import Body


def rotation(roll: Expression, pitch: Expression, yaw: Expression) -> Matrix:
    """Body to world. The half turn about x is between a world with z up and a body with z down."""
    return sp.rot_ccw_axis1(sp.pi) * sp.rot_ccw_axis3(yaw) * sp.rot_ccw_axis2(pitch) * sp.rot_ccw_axis1(roll)


def transform(turn: Matrix, origin: Matrix) -> Matrix:
    return turn.row_join(origin).col_join(sp.Matrix([[0, 0, 0, 1]]))


class System(ABC):
    """Coordinates with equations of motion of their own: a free body's, or a mechanism's."""

    coordinates: list[Symbol]
    velocities: list[Symbol]
    accelerations: list[Symbol]
    axes: list[Symbol]  # what a gradient's components are named after
    start: dict[Symbol, float]
    coordinate_rates: dict[Symbol, Expression]
    kinetic: Expression
    potential: Expression
    brief_kinetic: Expression = None  # to be printed in place of a long one
    _loads: list[Matrix]

    def add(self, generalised_force: Matrix) -> None:
        self._loads.append(generalised_force)

    def _total_load(self) -> list[Expression]:
        return [sp.Add(*(load[row] for load in self._loads)) for row in range(len(self.velocities))]

    @abstractmethod
    def respond(self, impulse: Matrix, owner: Owner) -> Matrix:
        """The jump in the velocities that a generalised impulse gives. Any new symbols are the owner's."""

    @abstractmethod
    def solve(self) -> list[Expression]:
        """Write down the equations of motion, and return the value of each of `accelerations`."""


class Mover(ABC):
    """A body in symbols, to which loads are added."""

    system: System
    position: Matrix  # of the centre of mass, world
    velocity: Matrix  # of the centre of mass, world
    R_WB: Matrix
    w_B: Matrix  # angular velocity, body axes
    adjoining: Container[str | None] = ()  # the bodies that it shares a joint with, and so never touches

    def __init__(
        self, sheet: Sheet, name: str, body: Body, owner: Owner, gravity: Expression, shared: bool = False
    ) -> None:
        """If `shared`, equal principal moments have one symbol, so that the terms in their difference vanish."""
        self.sheet, self.name, self.body, self.owner, self.gravity = sheet, name, body, owner, gravity
        mass, self._com, tensor = body.mass_properties()
        self.mass = sheet.parameter("m", owner, mass)
        self.inertia = sp.zeros(3, 3)
        moments = [tensor[i][i] for i in range(3)]
        twin = sheet.parameter("I_t", owner, sorted(moments)[1]) if shared and len(set(moments)) < 3 else None
        for i, j in combinations_with_replacement(range(3), 2):
            # Sums over point masses leave rounding where a product of inertia is zero.
            value = tensor[i][j] if abs(tensor[i][j]) > 1e-15 * min(tensor[i][i], tensor[j][j]) else 0
            if twin is not None and i == j and moments.count(value) > 1:
                self.inertia[i, i] = twin
            else:
                self.inertia[i, j] = self.inertia[j, i] = sheet.parameter(f"I_{'xyz'[i]}{'xyz'[j]}", owner, value)
        self.spatial_inertia = sp.diag(self.mass * sp.eye(3), self.inertia)

    def _state(self, twist: Matrix) -> None:
        sheet, owner, name = self.sheet, self.owner, self.name
        sheet.state("frames", Equation(sheet.symbol("g_W", owner), transform(self.R_WB, self.position), name))
        sheet.state("velocities", Equation(sheet.symbol("V_b", owner), twist, name))
        sheet.state("inertias", Equation(sheet.symbol("G", owner), self.spatial_inertia, name))

    def arm(self, stem: str, part: str, at: Iterable[float]) -> Matrix:
        """From the centre of mass to a point that is measured from the centre of the body's box."""
        return self.sheet.vector(stem, (*self.owner, part), [a - c for a, c in zip(at, self._com, strict=True)])

    @abstractmethod
    def wrench(self, force_W: Matrix, moment_B: Matrix) -> Matrix:
        """The generalised force of a load: its power for a unit of each velocity of the system."""

    def push(self, force: Matrix, frame: str, arm: Matrix | None = None) -> None:
        """Add a force in the `body` or `world` frame, at `arm` or else at the centre of mass."""
        force_W, force_B = (force, self.R_WB.T * force) if frame == "world" else (self.R_WB * force, force)
        self.system.add(self.wrench(force_W, sp.zeros(3, 1) if arm is None else arm.cross(force_B)))

    def turn(self, moment: Matrix, frame: str) -> None:
        """Add a moment in the `body` or `world` frame."""
        self.system.add(self.wrench(sp.zeros(3, 1), self.R_WB.T * moment if frame == "world" else moment))


class FreeMover(Mover, System):
    """A body without joints."""

    inverse_mass: Matrix  # of the matrix of the kinetic energy in `velocities`

    def __init__(self, sheet: Sheet, name: str, body: Body, owner: Owner, gravity: Expression) -> None:
        super().__init__(sheet, name, body, owner, gravity)
        self.system, self._loads = self, []
        self._choose_coordinates()
        self.axes = self.coordinates if body.planar else self.velocities
        self.potential = self.mass * gravity * self.position[2]
        self.twist = (self.R_WB.T * self.velocity).col_join(self.w_B)
        self._state(self.twist)
        self._find_kinetic_energy()

    def wrench(self, force_W: Matrix, moment_B: Matrix) -> Matrix:
        return self.velocity.jacobian(self.velocities).T * force_W + self.w_B.jacobian(self.velocities).T * moment_B

    def respond(self, impulse: Matrix, owner: Owner) -> Matrix:
        return self.inverse_mass * impulse

    def _symbols(self, stems: str) -> list[Symbol]:
        return [self.sheet.symbol(stem, self.owner) for stem in stems.split()]

    @abstractmethod
    def _choose_coordinates(self) -> None: ...

    @abstractmethod
    def _find_kinetic_energy(self) -> None: ...


class PlanarMover(FreeMover):
    """A body in the x-z plane."""

    def _choose_coordinates(self) -> None:
        body = self.body
        self.coordinates = x, z, theta = self._symbols("x z theta")
        self.velocities = xdot, zdot, thetadot = self._symbols("xdot zdot thetadot")
        self.accelerations = self._symbols("xddot zddot thetaddot")
        self.coordinate_rates = dict(zip(self.coordinates, self.velocities, strict=True))
        # It may face backwards or lie on its back: roll and yaw are whole half turns.
        roll, yaw = (round(body.attitude[axis] / math.pi) * sp.pi for axis in (0, 2))
        self.R_WB = rotation(roll, theta, yaw)
        self.position = sp.Matrix([x, self.sheet.parameter("y", self.owner, body.position[1]), z])
        self.velocity = sp.Matrix([xdot, 0, zdot])
        spin = (self.R_WB.T * self.R_WB.diff(theta)).applyfunc(tidy) * thetadot
        self.w_B = sp.Matrix([spin[2, 1], spin[0, 2], spin[1, 0]])
        values = (*body.position[::2], body.attitude[1], *body.velocity[::2], body.rates[1] * float(sp.cos(roll)))
        self.start = dict(zip(self.coordinates + self.velocities, values, strict=True))

    def _find_kinetic_energy(self) -> None:
        self.kinetic = tidy(self.twist.dot(self.spatial_inertia * self.twist) / 2)
        self.inverse_mass = sp.hessian(self.kinetic, self.velocities).inv()

    def solve(self) -> list[Expression]:
        lagrangian = self.kinetic - self.potential
        rates = self.coordinate_rates | dict(zip(self.velocities, self.accelerations, strict=True))
        residuals = []
        self.sheet.label("lagrange", self.name)
        for stem, coordinate, load in zip(("x", "z", "theta"), self.coordinates, self._total_load(), strict=True):
            force = self.sheet.define("generalised", f"Q_{stem}", self.owner, load)
            momentum = lagrangian.diff(rates[coordinate])
            self.sheet.define("energy", f"P_{stem}", self.owner, momentum)
            left = sum(momentum.diff(symbol) * rate for symbol, rate in rates.items()) - lagrangian.diff(coordinate)
            force = load if sp.count_ops(load) < 6 else force
            self.sheet.state("lagrange", Equation(left, force))
            residuals.append((left - force).xreplace(dict.fromkeys(self.accelerations, 0)))
        return list((-self.inverse_mass * sp.Matrix(residuals)).expand())


class SpatialMover(FreeMover):
    """A body that is free in all six axes."""

    def _choose_coordinates(self) -> None:
        sheet, body = self.sheet, self.body
        self.coordinates = self._symbols("x y z roll pitch yaw")
        self.velocities = self._symbols("v_x v_y v_z p q r")
        self.accelerations = self._symbols("vdot_x vdot_y vdot_z pdot qdot rdot")
        self.position = sp.Matrix(self.coordinates[:3])
        self.velocity, self.w_B = sp.Matrix(self.velocities[:3]), sp.Matrix(self.velocities[3:])
        roll, pitch, yaw = angles = self.coordinates[3:]
        entries = rotation(roll, pitch, yaw)
        self.R_WB = sp.Matrix(3, 3, lambda i, j: sheet.define("frames", f"R_{i + 1}{j + 1}", self.owner, entries[i, j]))
        # Each angle turns about an axis that only the later rotations move.
        rolled = sp.rot_ccw_axis1(roll).T
        axes = sp.Matrix.hstack(sp.eye(3)[:, 0], rolled[:, 1], (rolled * sp.rot_ccw_axis2(pitch).T)[:, 2])
        angle_rates = (axes.adjugate().applyfunc(sp.trigsimp) / sp.trigsimp(axes.det())) * self.w_B
        angle_rates = angle_rates.subs(sp.sin(pitch), sp.tan(pitch) * sp.cos(pitch))
        dots = sp.Matrix(self._symbols("rolldot pitchdot yawdot"))
        for left, right in (*zip(self.w_B, axes * dots, strict=True), *zip(dots, angle_rates, strict=True)):
            sheet.state("attitude", Equation(left, right))
        self.coordinate_rates = dict(zip((*self.position, *angles), (*self.velocity, *angle_rates), strict=True))
        values = (*body.position, *body.attitude, *body.velocity, *body.rates)
        self.start = dict(zip(self.coordinates + self.velocities, values, strict=True))

    def _find_kinetic_energy(self) -> None:
        # R keeps lengths, so the linear part of V' G V may use the world's components.
        self.kinetic = (
            sp.expand(self.mass * self.velocity.dot(self.velocity) + self.w_B.dot(self.inertia * self.w_B)) / 2
        )
        self.inverse_mass = sp.diag(sp.eye(3) / self.mass, self._inverse_inertia())

    def _inverse_inertia(self) -> Matrix:
        if self.inertia.is_diagonal():
            return self.inertia.inv()
        self.sheet.label("inertias", f"the inverse K of the inertia tensor of {self.name}")
        determinant = self.sheet.define("inertias", "D", self.owner, self.inertia.det())
        inverse = self.inertia.adjugate() / determinant
        for i, j in combinations_with_replacement(range(3), 2):
            if inverse[i, j] != 0:
                stem = f"K_{'xyz'[i]}{'xyz'[j]}"
                inverse[i, j] = inverse[j, i] = self.sheet.define("inertias", stem, self.owner, inverse[i, j])
        return inverse

    def solve(self) -> list[Expression]:
        self.push(sp.Matrix([0, 0, -self.mass * self.gravity]), "world")
        stems = [f"{letter}_{axis}" for letter in "FM" for axis in "xyz"]
        sums = sp.Matrix(
            [
                self.sheet.define("sums", stem, self.owner, load)
                for stem, load in zip(stems, self._total_load(), strict=True)
            ]
        )
        self.sheet.label("newton", self.name)
        gyroscopic = self.w_B.cross(self.inertia * self.w_B).expand()
        bias = sp.zeros(3, 1).col_join(gyroscopic.applyfunc(sp.factor) if self.inertia.is_diagonal() else gyroscopic)
        for left, right in zip(self.spatial_inertia * sp.Matrix(self.accelerations) + bias, sums, strict=True):
            self.sheet.state("newton", Equation(left, right))
        return list(self.inverse_mass * (sums - bias))
