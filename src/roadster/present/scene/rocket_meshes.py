"""A rocket's drawing, for a body with an airframe."""

import numpy as np

from roadster.present.scene.meshes import Mesh, loft, rod
from roadster.present.style import INK, Color

_SIDES = 10


def rocket(tail: float, nose: float, diameter: float, color: Color) -> list[Mesh]:
    """A tube along body x, with a cone and four fins."""
    radius, length = diameter / 2, nose - tail
    shoulder, chord = nose - min(4 * diameter, 0.3 * length), min(2.5 * diameter, 0.25 * length)
    angles = np.linspace(0, 2 * np.pi, _SIDES, endpoint=False)
    ring = radius * np.column_stack([0 * angles, np.cos(angles), np.sin(angles)])
    ahead = np.array([1.0, 0, 0])
    meshes = [rod(tail * ahead, shoulder * ahead, radius, color, _SIDES)]
    meshes.append(loft(ring + shoulder * ahead, 0.05 * ring + nose * ahead, INK))
    outline = [(tail, radius), (tail + chord, radius), (tail + 0.4 * chord, 3.4 * radius), (tail, 3.4 * radius)]
    for out in (*np.eye(3)[1:], *-np.eye(3)[1:]):
        fin, side = np.array([x * ahead + span * out for x, span in outline]), 0.06 * radius * np.cross(ahead, out)
        meshes.append(loft(fin - side, fin + side, INK))
    return meshes
