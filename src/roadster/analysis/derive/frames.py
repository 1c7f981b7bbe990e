"""Frames as lists of turns about their own axes, and vectors as sums of parts that each keep their own frame.

A product of two parts needs only the turns between their frames, and turns about one axis add. So the angle between two
links comes out as cos(theta_2), and never as a sum of products that would have to be simplified.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile

import numpy as np
import sympy as sp
from scipy.spatial.transform import Rotation

from roadster.analysis.derive.sheet import Expression, Matrix, Owner, Sheet
from roadster.orientation import Floats

Turns = tuple[tuple[int, Expression], ...]  # from the world: the index of each axis, and the angle about it
Triple = tuple[Expression, ...]
Derivative = Callable[[Expression], Expression]

ROUNDING = 1e-12
"""An angle, or a share of a length, that is taken to be zero."""
_QUARTER_TURNS = Rotation.create_group("O").as_matrix().round()


def _then(turns: Turns, axis: int, angle: Expression) -> Turns:
    if turns and turns[-1][0] == axis:
        turns, angle = turns[:-1], turns[-1][1] + angle
    return turns if angle == 0 else (*turns, (axis, angle))


@lru_cache(maxsize=1024)
def _between(first: Turns, second: Turns) -> Turns:
    turns = tuple((axis, -angle) for axis, angle in reversed(first))
    for turn in second:
        turns = _then(turns, *turn)
    return turns


def _rotated(turns: Turns, vector: Iterable[Expression]) -> Triple:
    parts = list(vector)
    for axis, angle in reversed(turns):
        j, k, cos, sin = (axis + 1) % 3, (axis + 2) % 3, sp.cos(angle), sp.sin(angle)
        parts[j], parts[k] = cos * parts[j] - sin * parts[k], sin * parts[j] + cos * parts[k]
    return tuple(parts)


def _spin(turns: Turns, derivative: Derivative) -> Triple:
    """A frame's angular velocity, in its own axes."""
    spin = [sp.S.Zero] * 3
    for axis, angle in turns:
        spin = list(_rotated(((axis, -angle),), spin))
        spin[axis] += derivative(angle)
    return tuple(spin)


class Vec:
    def __init__(self, *parts: tuple[Turns, Iterable[Expression]]) -> None:
        sums: dict[Turns, Triple] = {}
        for turns, part in parts:
            sums[turns] = tuple(a + b for a, b in zip(sums.get(turns, (sp.S.Zero,) * 3), part, strict=True))
        self._parts = {turns: part for turns, part in sums.items() if part != (0, 0, 0)}

    def __add__(self, other: "Vec") -> "Vec":
        return Vec(*self._parts.items(), *other._parts.items())

    def __mul__(self, factor: Expression) -> "Vec":
        return Vec(*((turns, [entry * factor for entry in part]) for turns, part in self._parts.items()))

    def __sub__(self, other: "Vec") -> "Vec":
        return self + other * -1

    def within(self, turns: Turns = ()) -> Matrix:
        """Its components in a frame, or in the world."""
        parts = [_rotated(_between(turns, own), part) for own, part in self._parts.items()]
        return sp.Matrix([sp.Add(*(part[axis] for part in parts)) for axis in range(3)])

    def shared_turns(self) -> Turns:
        """Those that all its parts have undergone."""
        steps = takewhile(lambda step: len(set(step)) == 1, zip(*self._parts, strict=False))
        return tuple(step[0] for step in steps)

    def dot(self, other: "Vec") -> Expression:
        return sp.Add(
            *(
                a * b
                for turns, part in self._parts.items()
                for own, second in other._parts.items()
                for a, b in zip(part, _rotated(_between(turns, own), second), strict=True)
            )
        )

    def rate(self, derivative: Derivative) -> "Vec":
        """As the world sees it, given the same derivative of a scalar."""
        parts = []
        for turns, v in self._parts.items():
            w = _spin(turns, derivative)
            parts.append((turns, [derivative(v[i]) + w[i - 2] * v[i - 1] - w[i - 1] * v[i - 2] for i in range(3)]))
        return Vec(*parts)


@dataclass(frozen=True, eq=False)
class Frame:
    turns: Turns
    basis: Floats  # its rows are its axes in the stated pose, in the world

    def turned(self, axis: Floats, angle: Expression) -> "Frame":
        """About a direction of the stated pose, which is one of its own axes."""
        index, sign = self._nearest(axis)
        return Frame(_then(self.turns, index, sign * angle), self.basis)

    def direction(self, axis: Floats) -> Vec:
        """The unit vector along such a direction."""
        index, sign = self._nearest(axis)
        return Vec((self.turns, [sign * (i == index) for i in range(3)]))

    def across(self, axis: Floats) -> Floats:
        """Its two other axes, in the stated pose."""
        return np.delete(self.basis, self._nearest(axis)[0], axis=0)

    def spin(self, derivative: Derivative) -> Vec:
        return Vec((self.turns, _spin(self.turns, derivative)))

    def along(self, axis: Floats, sheet: Sheet, owner: Owner) -> "Frame":
        """A frame fixed in this one, with an axis along a direction of the stated pose."""
        index, sign = self._nearest(axis)
        turn = Rotation.align_vectors([sign * self.basis @ axis], [np.eye(3)[index]])[0]
        return self._tilted(turn, [(index + 1) % 3, (index + 2) % 3, index], 2, sheet, owner)

    def aligned(self, axes: Floats, sheet: Sheet, owner: Owner) -> "Frame":
        """A frame fixed in this one, whose axes are these rows in some order and sense."""
        choices = self.basis @ axes.T @ _QUARTER_TURNS
        turn = Rotation.from_matrix(choices[np.trace(choices, axis1=1, axis2=2).round(9).argmax()])
        first = self.turns[-1][0] if self.turns else 0
        return self._tilted(turn, [(first + step) % 3 for step in range(3)], 3, sheet, owner)

    def _tilted(self, turn: Rotation, order: list[int], count: int, sheet: Sheet, owner: Owner) -> "Frame":
        angles = turn.as_euler("".join("XYZ"[axis] for axis in order))
        turns, basis = self.turns, self.basis
        for axis, angle in zip(order[:count], angles, strict=False):
            if abs(angle) > ROUNDING:
                turns = _then(turns, axis, sheet.parameter(f"gamma_{'xyz'[axis]}", owner, angle))
                basis = Rotation.from_rotvec(-angle * np.eye(3)[axis]).as_matrix() @ basis
        return Frame(turns, basis)

    def _nearest(self, axis: Floats) -> tuple[int, int]:
        own = self.basis @ axis
        index = int(np.abs(own).argmax())
        return index, int(np.sign(own[index]))


WORLD = Frame((), np.eye(3))
