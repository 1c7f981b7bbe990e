"""Rotation algebra outside the engine: quaternions, rotation matrices and 3-2-1 angles.

The world is forward/left/up and a body is forward/right/down. A matrix maps body vectors into the world.
Quaternions are scalar-first and multiply as Hamilton's do, so upright is [0, 1, 0, 0]: half a turn about x.

SciPy is slow to import, so what a run needs is in NumPy alone, and the rest imports SciPy when it is called.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from roadster.errors import InputError

Floats = NDArray[np.float64]

UPRIGHT = (0.0, 1.0, 0.0, 0.0)
FLIP = np.diag([1.0, -1.0, -1.0])
"""Upright as a matrix: between axes that point forward, left and up, and a body's."""
# Below this cosine of pitch, rounding decides how a turn is shared between roll and yaw.
_GIMBAL_LOCK = 1e-8


def _checked(values: ArrayLike, name: str, *tail: int) -> Floats:
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of real numbers ({error}).") from None
    if array.shape[array.ndim - len(tail) :] != tail:
        raise InputError(f"{name} has shape {array.shape}, but its shape must end in {' x '.join(map(str, tail))}.")
    if not np.isfinite(array).all():
        raise InputError(f"{name} holds NaN or infinity. Check the step that produced it.")
    return array


def quat_normalize(q: ArrayLike) -> Floats:
    """Scale to unit length. Use it on a state after an accepted step, never on a rate."""
    array = _checked(q, "q", 4)
    largest = np.abs(array).max(axis=-1, keepdims=True)
    if (largest == 0).any():
        raise InputError("q is zero, which is no orientation. Upright is [0, 1, 0, 0].")
    scaled = array / largest  # so that squaring neither overflows nor underflows
    return np.asarray(scaled / np.linalg.norm(scaled, axis=-1, keepdims=True))


def quat_multiply(a: ArrayLike, b: ArrayLike) -> Floats:
    """The Hamilton product a ⊗ b: the rotation b, then the rotation a."""
    parts = hamilton(np.moveaxis(_checked(a, "a", 4), -1, 0), np.moveaxis(_checked(b, "b", 4), -1, 0))
    return np.stack(parts, axis=-1)


def hamilton(a: Iterable[Any], b: Iterable[Any]) -> tuple[Any, ...]:
    """The same, from four parts to four parts, which is far quicker for plain numbers."""
    (aw, ax, ay, az), (bw, bx, by, bz) = a, b
    return (
        aw * bw - ax * bx - ay * by - az * bz,
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
    )


def quat_from_euler(roll: ArrayLike, pitch: ArrayLike, yaw: ArrayLike) -> Floats:
    """The body-to-world quaternion of body 3-2-1 angles in radians. All zero gives [0, 1, 0, 0]."""
    q = np.array(UPRIGHT)
    for axis, name, angle in ((3, "yaw", yaw), (2, "pitch", pitch), (1, "roll", roll)):
        half = _checked(angle, name) / 2
        turn = np.zeros((*half.shape, 4))
        turn[..., 0], turn[..., axis] = np.cos(half), np.sin(half)
        q = quat_multiply(q, turn)
    return q


def quat_rate(q: ArrayLike, omega_body: ArrayLike) -> Floats:
    """The derivative 0.5 q ⊗ [0, omega] for an angular velocity in body axes, in rad/s."""
    omega = _checked(omega_body, "omega_body", 3)
    pure = np.concatenate([np.zeros_like(omega[..., :1]), omega], axis=-1)
    return 0.5 * quat_multiply(_checked(q, "q", 4), pure)


def quat_to_matrix(q: ArrayLike) -> Floats:
    """The body-to-world matrix of a quaternion, which is normalised first."""
    w, x, y, z = np.moveaxis(quat_normalize(q), -1, 0)
    rows = (
        (1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)),
        (2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)),
        (2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)),
    )
    return np.stack([np.stack(row, axis=-1) for row in rows], axis=-2)


def matrix_from_euler(roll: ArrayLike, pitch: ArrayLike, yaw: ArrayLike) -> Floats:
    return quat_to_matrix(quat_from_euler(roll, pitch, yaw))


def is_turned(attitude: Iterable[Any]) -> bool:
    """Whether any of its angles, which may be arrays over runs, is ever other than zero."""
    return any(angle.any() if type(angle) is np.ndarray else angle != 0 for angle in attitude)


def euler_from_matrix(matrix: ArrayLike) -> Floats:
    """Roll, pitch and yaw along the last axis. Pitch lies within a quarter turn; at vertical, roll is zero."""
    level = _checked(matrix, "matrix", 3, 3) * np.array([[1.0], [-1.0], [-1.0]])  # into forward/right/down
    cos_pitch = np.hypot(level[..., 0, 0], level[..., 1, 0])
    locked = cos_pitch < _GIMBAL_LOCK
    roll = np.where(locked, 0.0, np.arctan2(level[..., 2, 1], level[..., 2, 2]))
    yaw = np.where(
        locked, np.arctan2(-level[..., 0, 1], level[..., 1, 1]), np.arctan2(level[..., 1, 0], level[..., 0, 0])
    )
    return np.stack([roll, np.arctan2(-level[..., 2, 0], cos_pitch), yaw], axis=-1)


def quat_slerp(a: ArrayLike, b: ArrayLike, fraction: ArrayLike) -> Floats:
    """The orientation a fraction of the way from a to b, at a steady rate along the shorter arc."""
    start, end = quat_normalize(a), quat_normalize(b)
    cosine = (start * end).sum(axis=-1, keepdims=True)
    angle = np.arccos(np.minimum(np.abs(cosine), 1.0)) / np.pi
    share = _checked(fraction, "fraction")[..., None]
    # sinc keeps the weights finite as the angle goes to zero.
    return quat_normalize(
        (1 - share) * np.sinc((1 - share) * angle) * start
        + share * np.sinc(share * angle) * np.where(cosine < 0, -end, end)
    )


def angle_between(first: Floats, second: Floats) -> Floats:
    """The turn that takes one unit quaternion to another. The chord keeps its digits where the cosine would not."""
    chord = np.minimum(np.linalg.norm(first - second, axis=-1), np.linalg.norm(first + second, axis=-1))
    return np.asarray(4 * np.arcsin(np.minimum(chord / 2, 1.0)))


def _to_scipy(q: Floats) -> Any:
    from scipy.spatial.transform import Rotation

    return Rotation.from_quat(np.roll(q, -1, axis=-1))


def _from_scipy(rotation: Any) -> Floats:
    return np.roll(np.asarray(rotation.as_quat()), 1, axis=-1)


def quat_from_matrix(matrix: Floats) -> Floats:
    """One of the two unit quaternions of a body-to-world matrix, or of each in a row of them."""
    from scipy.spatial.transform import Rotation

    return _from_scipy(Rotation.from_matrix(matrix))


def quat_spline(t: Floats, q: Floats, times: Floats) -> tuple[Floats, Floats]:
    """The quaternions and body rates at other times, from a smooth curve through a history."""
    from scipy.spatial.transform import RotationSpline

    spline = RotationSpline(t, _to_scipy(q))
    return _from_scipy(spline(times)), spline(times, 1)


def running_angles(q: Floats) -> Floats:
    """The angle turned so far about each body axis. Unlike 3-2-1 angles, these pass smoothly through vertical."""
    steps = (_to_scipy(q[:-1]).inv() * _to_scipy(q[1:])).as_rotvec()
    return np.vstack([np.zeros(3), np.cumsum(steps, axis=0)])


def quat_from_turn(turn: Floats) -> Floats:
    """That of a rotation vector."""
    angle = np.linalg.norm(turn, axis=-1, keepdims=True)
    return np.concatenate([np.cos(angle / 2), turn * np.sinc(angle / (2 * np.pi)) / 2], axis=-1)


def quat_history(start: Floats, turns: Floats) -> Floats:
    """A quaternion, and what it becomes after each of a row of rotation vectors in world axes."""
    history = np.vstack([start, quat_from_turn(turns)])
    for shift in 2 ** np.arange(int(np.log2(len(history))) + 1):  # A running product, by doubling.
        history[shift:] = quat_multiply(history[shift:], history[:-shift])
    return history


# The rest take one vector and check nothing, for loops in which the functions above would take most of the time.


def cross(a: Floats, b: Floats) -> Floats:
    return np.array([a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]])


def rotated(q: Floats, vector: Floats, inverse: bool = False) -> Floats:
    """A body vector in world axes, or with `inverse` a world vector in body axes."""
    scalar = -q[0] if inverse else q[0]
    return np.asarray(vector + 2 * cross(q[1:], cross(q[1:], vector) + scalar * vector) / (q @ q))


def one_quat_rate(q: Floats, omega_body: Floats) -> Floats:
    return np.array([-q[1:] @ omega_body, *(q[0] * omega_body + cross(q[1:], omega_body))]) / 2
