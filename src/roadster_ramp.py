"""The ramp course viewer, and quaternion helpers for solvers that pass through vertical.

The viewer draws the ramp behind your own solver's arrays, and never attaches the car to it. Quaternions are
scalar-first, multiply as Hamilton's do and map body to world; upright is [0, 1, 0, 0].
Run it as a script for a preview.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from roadster.orientation import quat_from_euler, quat_multiply, quat_normalize, quat_rate, quat_to_matrix
from roadster.present.scene import from_arrays
from roadster.present.viewers.playback import Playback, preview

__all__ = ["animateRamp", "quat_from_euler", "quat_multiply", "quat_normalize", "quat_rate", "quat_to_matrix"]

_RAMP = (0.0, 0.0, 10.0, float(np.radians(170)))


def animateRamp(
    t: ArrayLike,
    x: ArrayLike,
    z: ArrayLike,
    theta: ArrayLike,
    ramp: ArrayLike = _RAMP,
    *,
    obstacles: ArrayLike | None = None,
    L: float = 4.5,
    H: float = 1.2,
    com_offset: ArrayLike = (0.0, 0.0),
    signals: Mapping[str, ArrayLike] | None = None,
    angle_unit: str | None = None,
    title: str = "Ramp",
) -> Playback:
    """Return the motion as an object with `.show()` and `.save(path)`.

    `ramp` is [entry_x, entry_z, radius, end_angle], with the angle always in radians. The road lies at entry_z.
    The other arguments are those of `roadster_2d.animate2D`.
    """
    motion = from_arrays.planar_motion(t, x, z, theta, angle_unit)
    return Playback(from_arrays.car_scene(motion, title, (L, None, H), com_offset, obstacles, signals, ramp))


def _sample() -> Playback:
    """Along the road and up the arc at a steady speed, then down a chosen curve."""
    _, _, radius, lip = _RAMP
    speed, path_radius = 10.0, radius - 0.6
    t = np.linspace(0, 6.5, 326)
    distance = speed * (t - 1)
    angle = np.clip(distance / path_radius, 0, lip)
    beyond = np.maximum(distance - lip * path_radius, 0)
    fall = np.minimum(beyond / 22, 1) ** 2 * (3 - 2 * np.minimum(beyond / 22, 1))
    x = np.minimum(distance, 0) + path_radius * np.sin(angle) - beyond
    z = 0.6 + path_radius * (1 - np.cos(angle)) * (1 - fall)
    return animateRamp(t, x, z, angle + (2 * np.pi - lip) * fall, title=from_arrays.PRESCRIBED)


if __name__ == "__main__":
    preview(_sample())
