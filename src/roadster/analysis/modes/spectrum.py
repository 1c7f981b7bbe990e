"""The eigenvalues and shapes of a matrix that is known only to within an error.

A system that is free to drift has repeated eigenvalues of zero, and an error e scatters those by its square or cube
root: enough to look unstable. So they are split off first, one null space after another, and are exactly zero.
"""

import math
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from roadster.analysis.modes.coordinates import POSE, VELOCITY
from roadster.analysis.modes.differences import independent
from roadster.analysis.modes.matrices import Matrices
from roadster.analysis.modes.point import Point
from roadster.orientation import Floats

Complexes = NDArray[np.complex128]
Stability = Literal["stable", "undamped", "unstable"]

_MARGIN = 5.0  # times the estimated error
_SAME = 1e-4
_ROUNDING = 1e-12
_SLIGHT, _MOSTLY = 1e-3, 0.7  # A heading is a slight part of a drift, beside the velocity that turns with it.
_LEADING, _MOST_LEADING = 0.3, 4  # States are named that take part this much, beside the one that takes most.


@dataclass(frozen=True, eq=False)
class Mode:
    """One way of moving: the states change as the real part of shape * exp(eigenvalue * t)."""

    eigenvalue: complex
    """In 1/s. Of a pair, the one with the positive imaginary part."""
    shape: Complexes = field(repr=False)
    """An entry for each state. That of the first leading state is 1."""
    leading: tuple[str, ...]
    """The states that take most part in it."""

    @property
    def frequency(self) -> float:
        """At which it oscillates, in Hz. Zero if it only grows or decays."""
        return self.eigenvalue.imag / math.tau

    @property
    def natural_frequency(self) -> float:
        """The eigenvalue's size, in rad/s."""
        return abs(self.eigenvalue)

    @property
    def damping_ratio(self) -> float:
        """1 for a plain decay, and negative for a mode that grows."""
        return -self.eigenvalue.real / abs(self.eigenvalue) + 0.0

    @property
    def stability(self) -> Stability:
        return "stable" if self.eigenvalue.real < 0 else "unstable" if self.eigenvalue.real > 0 else "undamped"


def _without(matrix: NDArray[Any], value: complex, error: float) -> tuple[NDArray[Any], NDArray[Any]]:
    """A smaller matrix with all the eigenvalues but those that equal this, and columns that span what is left out."""
    basis, gone = np.eye(len(matrix)), np.zeros((len(matrix), 0))
    while len(matrix):
        _, sizes, right = np.linalg.svd(matrix - value * np.eye(len(matrix)))
        if sizes[-1] > error:
            break
        rest = right[sizes > error]
        gone = np.hstack([gone, basis @ right[sizes <= error].conj().T])
        matrix, basis = rest @ matrix @ rest.conj().T, basis @ rest.conj().T
    return matrix, gone


def _eigenvalues(rest: NDArray[Any], error: float, turning: list[float]) -> Complexes:
    from scipy.linalg import eig

    known: list[complex] = []
    # Seen from axes that turn, a drift goes round once in each turn.
    for rate in turning:
        smaller = _without(_without(rest, 1j * rate, error)[0], -1j * rate, error)[0]
        if (count := len(rest) - len(smaller)) and count % 2 == 0:
            known, rest = known + [1j * rate, -1j * rate] * (count // 2), smaller
    if not len(rest):
        return np.array(known, complex)
    values, left, right = eig(rest, left=True)
    sensitivity = 1 / np.maximum(np.abs((left.conj() * right).sum(axis=0)), 1e-300)
    doubt = np.minimum(error * sensitivity, np.sqrt(error * np.abs(values)))
    values = values.real * (np.abs(values.real) > doubt) + 1j * values.imag * (np.abs(values.imag) > doubt)
    return np.concatenate([known, values])


def spectrum(point: Point, matrices: Matrices) -> tuple[Complexes, tuple[Mode, ...], tuple[str, ...]]:
    """The eigenvalues from the slowest, the modes of all but the zeros, and the states that those stand for."""
    from scipy.linalg import eig, matrix_balance, orth
    from scipy.optimize import linear_sum_assignment

    if not (count := len(matrices.coordinates)):
        return np.zeros(0, complex), (), ()
    A, error, states = matrices.rates[:, :count], matrices.error[:, :count], [own.name for own in matrices.coordinates]
    # A state that nothing depends on would be scaled without end, were it not for the small entries added here.
    _, (scales, _) = matrix_balance(np.abs(A) + error + _ROUNDING**0.5 * np.abs(A).max(), permute=False, separate=True)
    balanced, spread = (matrix * scales / scales[:, None] for matrix in (A, error * (A != 0)))
    imbalance = np.abs(matrices.drift).max() if point.steady else 0.0
    allowed = float(_MARGIN * (np.linalg.norm(spread, 2) + imbalance) + _ROUNDING * np.linalg.norm(balanced, 2))
    rest, drifts = _without(balanced, 0.0, allowed)
    turning = sorted({float(rate) for rate in np.linalg.norm(point.motion.turning, axis=1) if rate})
    values = np.concatenate([np.zeros(count - len(rest)), _eigenvalues(rest, allowed, turning)])
    upper = values[values.imag > 0]
    values = np.concatenate([values[values.imag == 0], upper, upper.conj()])
    values = values[np.lexsort((-values.imag, values.real, np.abs(values).astype(np.float32)))]
    plain, left, right = eig(balanced, left=True)
    modes, poses = [], np.array([own.kind == POSE for own in matrices.coordinates])
    for value, match in zip(values, linear_sum_assignment(np.abs(values[:, None] - plain))[1], strict=True):
        vector = right[:, match]
        changes = np.abs(vector * scales)
        # The same turn about another centre, or a glide at another height, is no mode of this one.
        displaced = not value.real and value.imag in turning and changes[~poses].max(initial=0) < _SAME * changes.max()
        if displaced or (value and not value.imag and abs(value) < point.doubts.fading * point.steady):
            drifts = np.column_stack([drifts, vector.real, vector.imag])
        elif value and value.imag >= 0:
            shares = np.abs(left[:, match] * right[:, match])
            shares = shares / shares.sum() if shares.sum() > _ROUNDING else np.abs(right[:, match]) ** 2
            order = np.argsort(-shares.round(6), kind="stable")[:_MOST_LEADING]
            shape = right[:, match] * scales * matrices.sizes[:count]
            leading = tuple(states[index] for index in order if shares[index] >= _LEADING * shares.max())
            modes.append(Mode(complex(value), shape / shape[order[0]], leading))
    return values.astype(complex), tuple(modes), _named(orth(drifts * scales[:, None], _SAME**2), matrices)


def _named(drifts: Floats, matrices: Matrices) -> tuple[str, ...]:
    """Places and headings name a drift first, and then speeds: a governor's height only follows from its speed."""
    names, kinds = [own.name for own in matrices.coordinates], [own.kind for own in matrices.coordinates]
    every = range(len(names))
    places = [i for i in every if names[i].endswith(("_x", "_y", "_z", "_yaw")) or not matrices.rates[:, i].any()]
    named = independent(drifts, [i for i in places if kinds[i] == POSE], [_SLIGHT])
    named += independent(drifts, [i for i in every if kinds[i] == POSE], [_MOSTLY])
    named += independent(drifts, sorted(every, key=lambda index: kinds[index] != VELOCITY))
    return tuple(names[index] for index in sorted(named))
