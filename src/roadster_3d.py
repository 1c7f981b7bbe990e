"""The 3D course viewer: draws a car along your own solver's positions and attitudes.

It computes no motion and no forces. Run it as a script for a preview.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from roadster.present.scene import from_arrays
from roadster.present.viewers.playback import Playback, preview

__all__ = ["animate3D"]


def animate3D(
    t: ArrayLike,
    position: ArrayLike,
    attitude: ArrayLike,
    obstacles: ArrayLike | None = None,
    *,
    mode: str | None = None,
    L: float = 4.5,
    W: float = 2.0,
    H: float = 1.2,
    com_offset: ArrayLike = (0.0, 0.0, 0.0),
    track: ArrayLike | None = None,
    signals: Mapping[str, ArrayLike] | None = None,
    angle_unit: str | None = None,
    title: str = "3D motion",
) -> Playback:
    """Return the motion as an object with `.show()` and `.save(path)`.

    The world is forward/left/up with the road at z = 0, and the body is forward/right/down.

    Args:
        t: N times in seconds. The steps may be uneven.
        position: N x 3, the centre of mass in metres.
        attitude: N x 3 body 3-2-1 roll, pitch and yaw in radians, or N x 3 x 3 body-to-world matrices.
        obstacles: rows of [x_left, width, height], or of [x_min, y_min, z_min, size_x, size_y, size_z].
        mode: "euler" or "matrix". Without it, the shape of `attitude` decides.
        L, W, H: the car's length, width and height.
        com_offset: the centre of mass from the middle of that box, as (forward, right, down).
        track: M x 3 world points of a polyline to draw, such as a ramp's centre line.
        signals: more plots, as {label: N values, or N rows of several}.
        angle_unit: "rad" or "deg". Without it, angles are radians, and refused if they look like degrees.
        title: the picture's heading.
    """
    motion = from_arrays.spatial_motion(t, position, attitude, mode, angle_unit)
    return Playback(from_arrays.car_scene(motion, title, (L, W, H), com_offset, obstacles, signals, track=track))


def _sample() -> Playback:
    t, x, z, roll = from_arrays.prescribed_leap()
    zero, parked = np.zeros_like(t), [[14.05 + 2.5 * place, 1.9, 1.5] for place in range(5)]
    position, attitude = np.column_stack([x, zero, z]), np.column_stack([roll, zero, zero])
    return animate3D(t, position, attitude, parked, title=from_arrays.PRESCRIBED)


if __name__ == "__main__":
    preview(_sample())
