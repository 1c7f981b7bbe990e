"""Check the arrays that users bring from their own solvers, and name the cause when they cannot be drawn."""

import warnings
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from roadster.errors import InputError
from roadster.orientation import Floats, quat_from_matrix
from roadster.present.scene import TimePlot

MOST_SAMPLES = 5_000_000
MOST_SIGNALS = 8
MOST_OBSTACLES = 200
LARGEST_VALUE = 1e12
SMALLEST_LENGTH = 1e-6
# No vehicle turns four times a second, but a car that turns 25 degrees a second is ordinary.
FASTEST_TURN = 25.0  # rad/s
# A matrix integrated without being renormalised may drift this far and still show the right pose.
MATRIX_TOLERANCE = 0.02


def numbers(values: ArrayLike, name: str, gaps: bool = False) -> Floats:
    """A private copy as real numbers. With `gaps`, NaN is allowed."""
    try:
        given = np.asarray(values)
        if values is None or given.dtype.kind not in "biufO":
            raise TypeError("it is None" if values is None else f"it holds {given.dtype.name}")
        array = given.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be real numbers in rows of equal length: {error}.") from None
    bad = ~(np.abs(array) <= LARGEST_VALUE) & ~(gaps & np.isnan(array))
    if bad.any():
        index = tuple(np.argwhere(np.atleast_1d(bad))[0].tolist())
        value, place = np.atleast_1d(array)[index], f"{name}{list(index)}" if array.ndim else name
        shown = "NaN" if np.isnan(value) else f"{value:g}"
        raise InputError(
            f"{place} is {shown}, but must be finite and within {LARGEST_VALUE:g}. "
            "If the solver diverged there, try a smaller step, or pass only the samples before it."
        )
    return array


def times(t: ArrayLike) -> Floats:
    """Sample times. Steps may be uneven, and a time may repeat, as it does where a solver restarts."""
    array = np.squeeze(numbers(t, "t"))
    if array.ndim != 1 or not 2 <= len(array) <= MOST_SAMPLES:
        raise InputError(f"t has shape {np.shape(t)}, but must be one row of 2 to {MOST_SAMPLES:,} times in seconds.")
    if len(backwards := np.flatnonzero(np.diff(array) < 0)):
        at = backwards[0]
        raise InputError(
            f"Time runs backwards: t[{at + 1}] = {array[at + 1]:g} follows t[{at}] = {array[at]:g}. "
            "If you joined several runs, add each one's start time to its samples."
        )
    if array[-1] - array[0] < 1e-9:
        raise InputError(f"Time stands still at t = {array[0]:g}. Pass the time of each sample as the first argument.")
    return array


def history(values: ArrayLike, name: str, *shape: int, gaps: bool = False) -> Floats:
    """An array of this shape, whose first axis is time. A single column counts as a row."""
    array = numbers(values, name, gaps)
    if len(shape) == 1 and array.ndim == 2 and 1 in array.shape:
        array = array.ravel()
    if array.shape != shape:
        remedy = "Give one entry for each time."
        if array.shape == (*shape[1:], shape[0]):
            remedy = f"Put time first, with {f'{name}.T' if len(shape) == 2 else f'np.moveaxis({name}, -1, 0)'}."
        raise InputError(f"{name} has shape {array.shape}, but t has {shape[0]} samples, so it needs {shape}. {remedy}")
    return array


def radians(angles: Floats, t: Floats, name: str, angle_unit: str | None) -> Floats:
    """The angles in radians. Unless their unit is stated, those that look like degrees are refused."""
    if angle_unit not in (None, "rad", "deg"):
        raise InputError(f'angle_unit is {angle_unit!r}, but must be "rad" or "deg".')
    if angle_unit is not None:
        return np.radians(angles) if angle_unit == "deg" else angles
    turn = 2.05 * np.pi
    if (largest := np.abs(angles).max()) <= turn:
        return angles
    steps, waits = np.abs(np.diff(angles, axis=0)).reshape(len(t) - 1, -1).max(axis=1), np.diff(t)
    # A step of about one turn is only an angle wrapping round.
    steps = np.where(np.abs(steps - 2 * np.pi) < 0.5, 0.0, steps)
    rates = steps[waits > 0] / waits[waits > 0]
    if np.abs(angles[0]).max() > turn:
        evidence = "starts beyond a full turn"
    elif steps.max() > np.pi:
        evidence = f"jumps by {steps.max():.3g} in one step"
    elif rates.max() > FASTEST_TURN:
        evidence = f"changes by {rates.max():.3g} a second"
    else:
        return angles
    raise InputError(
        f"{name} looks like degrees: it reaches {largest:.4g} and {evidence}. Radians are expected. "
        'Pass angle_unit="deg" to convert it, or angle_unit="rad" if it really is in radians.'
    )


def rotations(matrices: Floats) -> Floats:
    """The quaternions of body-to-world matrices."""
    errors = np.abs(matrices @ matrices.transpose(0, 2, 1) - np.eye(3)).max(axis=(1, 2))
    if len(bad := np.flatnonzero(errors > MATRIX_TOLERANCE)):
        raise InputError(
            f"attitude[{bad[0]}] is not a rotation matrix: R @ R.T is off the identity by {errors[bad[0]]:.2g}. "
            "Renormalise it as you integrate, or integrate a quaternion."
        )
    if len(bad := np.flatnonzero(np.linalg.det(matrices) < 0)):
        raise InputError(
            f"attitude[{bad[0]}] is a reflection (its determinant is -1). Body axes are forward, right and down, "
            "so an upright car has R = diag(1, -1, -1)."
        )
    if np.allclose(matrices[0], np.eye(3)):
        message = "attitude[0] is the identity, which is upside down here. An upright car has R = diag(1, -1, -1)."
        warnings.warn(message, stacklevel=4)
    return quat_from_matrix(matrices)


def length(value: float, name: str) -> float:
    array = numbers(value, name)
    if array.ndim or array < SMALLEST_LENGTH:
        raise InputError(f"{name} is {value!r}, but must be one length in metres, at least {SMALLEST_LENGTH:g}.")
    return float(array)


def rows(values: ArrayLike | None, name: str, layouts: Mapping[int, str], most: int) -> Floats:
    """A table whose rows follow one of the layouts, which are keyed by their length. One row may stand alone."""
    array = np.atleast_2d(numbers([] if values is None else values, name))
    if not array.size:
        return np.empty((0, next(iter(layouts))))
    if array.ndim != 2 or array.shape[1] not in layouts:
        raise InputError(f"{name} has shape {np.shape(array)}, but each row must be {' or '.join(layouts.values())}.")
    if len(array) > most:
        raise InputError(f"{name} has {len(array):,} rows, but can have at most {most:,}.")
    return array


def extra_signals(signals: Mapping[str, ArrayLike] | None, count: int) -> list[TimePlot]:
    """A plot for each entry. Several columns share a plot, and NaN leaves a gap in a curve."""
    if signals is None:
        return []
    if not hasattr(signals, "items"):
        raise InputError('signals must map each label to its values, as in {"Thrust [N]": thrust}.')
    plots = []
    for label, values in signals.items():
        name = f"signals[{label!r}]"
        array = numbers(values, name, gaps=True)
        width = min(array.shape) if array.ndim == 2 and count in array.shape else 1
        columns = history(array, name, count, *([width] if width > 1 else []), gaps=True).reshape(count, -1).T
        if np.isnan(columns).all() or len(columns) > 64:
            raise InputError(f"{name} must have 1 to 64 columns that are not all NaN.")
        names = [str(index + 1) for index in range(width)] if width > 1 else [str(label)]
        plots.append(TimePlot(str(label), "", dict(zip(names, columns, strict=True))))
    if len(plots) > MOST_SIGNALS:
        raise InputError(f"There are {len(plots)} signals, but {MOST_SIGNALS} fit. Put related ones in columns of one.")
    return plots
