"""The local force balance of a body on the inside of a circular ramp.

The body is a point mass at height h above a surface of radius R, at angle beta from the bottom, with no thrust along
the normal. Suction S pulls it to the surface and the normal load N pushes it off, so Newton's law towards the centre is

    N = S + m v² / (R - h) + m g cos(beta).
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from roadster.errors import InputError


def needed_normal_load(
    mass: ArrayLike,
    radius: ArrayLike,
    height: ArrayLike,
    speed: ArrayLike,
    angle: ArrayLike,
    suction: ArrayLike,
    gravity: ArrayLike = 9.81,
) -> NDArray[np.float64]:
    """The total normal load, in newtons, that keeps a body on the arc. Where it is negative, the body falls off.

    `height` and `speed` are those of the centre of mass, `angle` is in radians from the bottom, and `suction` is the
    total of all fans. Arguments are SI, and arrays broadcast.
    """
    names = ("mass", "radius", "height", "speed", "angle", "suction", "gravity")
    given = (mass, radius, height, speed, angle, suction, gravity)
    try:
        values = np.broadcast_arrays(*(np.asarray(value, dtype=np.float64) for value in given))
    except (TypeError, ValueError) as error:
        raise InputError(f"The ramp's force balance needs SI numbers, or arrays that broadcast: {error}.") from None
    m, r, h, v, beta, s, g = values
    rules = [(name, value, np.isfinite(value), "finite") for name, value in zip(names, values, strict=True)]
    rules += [
        ("mass", m, m > 0, "positive"),
        ("radius", r, r > 0, "positive"),
        ("height", h, (h >= 0) & (h < r), "at least zero and less than the radius"),
        ("angle", beta, np.abs(beta) <= 2 * np.pi, "in radians, within one turn"),
        ("suction", s, s >= 0, "at least zero"),
        ("gravity", g, g >= 0, "at least zero"),
    ]
    for name, value, holds, wanted in rules:
        if not holds.all():
            raise InputError(f"{name} is {value[~holds].flat[0]:g}, but must be {wanted}.")
    load: NDArray[np.float64] = s + m * v**2 / (r - h) + m * g * np.cos(beta)
    return load
