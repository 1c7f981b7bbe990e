"""The signed distance from a point to each kind of surface, and the normal there, in the surface's own frame."""

import math
from dataclasses import dataclass, replace

import sympy as sp

from roadster.analysis.derive.bodies import Mover, transform
from roadster.analysis.derive.sheet import Equation, Expression, Matrix, Owner, Sheet, length, when
from roadster.scenario import Arc, Box, Cavity, Plane

_ANGLES = ("phi_s", "theta_s", "psi_s")  # a surface's roll, pitch and yaw


@dataclass(frozen=True)
class Distance:
    """From a point to one face."""

    face: str
    gap: Expression
    normal: Matrix  # out of the face, in the frame that carries it
    over_face: Expression = sp.true  # false past the face's edges


class Surface:
    """A surface in symbols, fixed in the world or carried by a body."""

    def __init__(self, sheet: Sheet, name: str, shape: Plane | Box | Cavity | Arc, carrier: Mover | None) -> None:
        self.sheet, self.name, self.shape, self.carrier = sheet, name, shape, carrier
        self.label = f"{carrier.name}.{name}" if carrier else name
        owner = (*carrier.owner, name) if carrier else (name,)
        origin = shape.point if isinstance(shape, Plane) else shape.entry if isinstance(shape, Arc) else shape.center
        self.origin = carrier.arm("o", name, origin) if carrier else sheet.vector("o", owner, origin)
        # Flat faces: name, inward normal, and how far behind the origin they lie.
        self._walls: list[tuple[str, Matrix, Expression]] = []
        if isinstance(shape, Plane):
            self._walls = [("", unit_vector(sheet, "n", owner, shape.normal), 0)]
        elif isinstance(shape, Arc):
            self._radius, self._width = (
                sheet.parameter("R", owner, shape.radius),
                sheet.parameter("W", owner, shape.width),
            )
            self._end = sheet.parameter("beta_end", owner, shape.end_angle)
            self._thickness = sheet.parameter("h", owner, shape.thickness)
        else:
            self._half = sheet.vector("L", owner, shape.size) / 2
        self._axes = sp.eye(3) if isinstance(shape, Plane) else self._own_axes(shape, owner)
        if isinstance(shape, Cavity):
            sides = (("+", -1), ("-", 1))
            self._walls = [
                (s + "xyz"[i], sign * self._axes[:, i], self._half[i]) for i in range(3) for s, sign in sides
            ]
        self._state_frames(owner)

    def _own_axes(self, shape: Box | Cavity | Arc, owner: Owner) -> Matrix:
        """As columns, in the frame that carries it. A body's z points down, and an arc rises against that."""
        roll, pitch, yaw = (
            self.sheet.parameter(stem, owner, angle) for stem, angle in zip(_ANGLES, shape.attitude, strict=True)
        )
        turn, flip = sp.rot_ccw_axis3(yaw) * sp.rot_ccw_axis2(pitch) * sp.rot_ccw_axis1(roll), sp.diag(1, -1, -1)
        return flip * turn * flip if not self.carrier else turn * flip if isinstance(shape, Arc) else turn

    @property
    def top(self) -> float:
        """The height of its level running face, or of an arc's entry. NaN if it has none."""
        shape, up = self.shape, -1 if self.carrier else 1
        if isinstance(shape, Plane):
            return shape.point[2] if shape.normal[:2] == (0, 0) and up * shape.normal[2] > 0 else math.nan
        if isinstance(shape, Box):
            return math.nan if any(shape.attitude[:2]) else shape.center[2] + up * shape.size[2] / 2
        return shape.entry[2] if isinstance(shape, Arc) and not any(shape.attitude[:2]) else math.nan

    def _state_frames(self, owner: Owner) -> None:
        frames = [(face, _axes_about(normal), self.origin - back * normal) for face, normal, back in self._walls]
        for number, (face, axes, origin) in enumerate(frames or [("", self._axes, self.origin)], 1):
            symbol = self.sheet.symbol("g", (*owner, str(number)) if face else owner)
            label = f"{self.name} {face}".strip() + f" in {self.carrier.name if self.carrier else 'the world'}"
            self.sheet.state("frames", Equation(symbol, transform(axes, origin), label, detail=True))

    def local(self, point_W: Matrix) -> Matrix:
        """A point of the world in the carrier's axes, from its centre of mass."""
        return self.carrier.R_WB.T * (point_W - self.carrier.position) if self.carrier else point_W

    def distances(self, point: Matrix, owner: Owner) -> list[Distance]:
        """To each face from a local point. `owner` names the point."""
        offset, owner = point - self.origin, (*owner, self.name)
        if isinstance(self.shape, Arc | Box):
            self.sheet.label("constraints", f"{'.'.join(owner[:-1])} as seen from {self.label}")
            found = (self._to_arc if isinstance(self.shape, Arc) else self._to_box)(self._axes.T * offset, owner)
            return [replace(found, normal=self._axes * found.normal)]
        return [Distance(face, normal.dot(offset) + back, normal) for face, normal, back in self._walls]

    def _to_arc(self, offset: Matrix, owner: Owner) -> Distance:
        x, y, z = self.sheet.define_vector("constraints", "d", owner, offset - sp.Matrix([0, 0, self._radius]))
        angle = self.sheet.define("constraints", "beta", owner, sp.pi + sp.atan2(-x, z))
        gap = self._radius - sp.sqrt(x**2 + z**2)
        over_face = sp.And(angle <= self._end, abs(y) <= self._width / 2, gap > -self._thickness)
        flag = self.sheet.define("constraints", "chi", owner, when(over_face, 1))
        return Distance("", gap, sp.Matrix([-sp.sin(angle), 0, sp.cos(angle)]), flag > 0)

    def _to_box(self, offset: Matrix, owner: Owner) -> Distance:
        def define(stem: str, value: Expression) -> Expression:
            return self.sheet.define("constraints", stem, owner, value)

        offset = self.sheet.define_vector("constraints", "d", owner, offset)
        beyond = [define(f"b_{axis}", abs(d) - half) for axis, d, half in zip("xyz", offset, self._half, strict=True)]
        outside = define("s", length(sp.Matrix([sp.Max(0, excess) for excess in beyond])))
        nearest = define("b", sp.Max(*beyond))
        normal = [
            sp.sign(d) * sp.Piecewise((sp.Max(0, excess) / outside, outside > 0), (1, excess >= nearest), (0, True))
            for d, excess in zip(offset, beyond, strict=True)
        ]
        return Distance("", outside + sp.Min(0, nearest), self.sheet.define_vector("constraints", "n", owner, normal))


def unit_vector(sheet: Sheet, stem: str, owner: Owner, direction: tuple[float, float, float]) -> Matrix:
    """Exact along an axis, and otherwise in symbols."""
    unit = [entry / math.hypot(*direction) for entry in direction]
    return sp.Matrix([round(entry) for entry in unit]) if unit.count(0) == 2 else sheet.vector(stem, owner, unit)


def _axes_about(normal: Matrix) -> Matrix:
    """A right-handed frame whose z axis is the normal."""
    first = sp.Matrix([0, 1, 0]).cross(normal)
    first = sp.Matrix([1, 0, 0]) if first.is_zero_matrix else first / length(first)
    return sp.Matrix.hstack(first, normal.cross(first), normal)
