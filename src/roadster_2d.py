"""The planar course viewer: draws a car that drives, jumps or flips along your own solver's arrays.

It computes no motion and no forces. Run it as a script for a preview.
"""

from collections.abc import Mapping

from numpy.typing import ArrayLike

from roadster.present.scene import from_arrays
from roadster.present.viewers.playback import Playback, preview

__all__ = ["animate2D"]


def animate2D(
    t: ArrayLike,
    x: ArrayLike,
    z: ArrayLike,
    theta: ArrayLike,
    obstacles: ArrayLike | None = None,
    *,
    L: float = 4.5,
    H: float = 1.2,
    com_offset: ArrayLike = (0.0, 0.0),
    signals: Mapping[str, ArrayLike] | None = None,
    angle_unit: str | None = None,
    title: str = "Planar motion",
) -> Playback:
    """Return the motion as an object with `.show()` and `.save(path)`.

    Args:
        t: N times in seconds. The steps may be uneven.
        x, z: the centre of mass in metres, with z up and the road at z = 0.
        theta: pitch in radians, nose up, continuous through full turns.
        obstacles: rows of [x_left, width, height] in metres.
        L, H: the car's length and height.
        com_offset: the centre of mass from the middle of that box, as (forward, down).
        signals: more plots, as {label: N values, or N rows of several}.
        angle_unit: "rad" or "deg". Without it, angles are radians, and refused if they look like degrees.
        title: the picture's heading.
    """
    motion = from_arrays.planar_motion(t, x, z, theta, angle_unit)
    return Playback(from_arrays.car_scene(motion, title, (L, None, H), com_offset, obstacles, signals))


if __name__ == "__main__":
    preview(animate2D(*from_arrays.prescribed_leap(), obstacles=[[17, 6, 1]], title=from_arrays.PRESCRIBED))
