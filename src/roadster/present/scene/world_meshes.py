"""What the fixed world looks like: roads, ramps, blocks and parked cars."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from roadster.orientation import FLIP, Floats
from roadster.present.scene import Actor, Prop, vehicle_meshes
from roadster.present.scene.meshes import Mesh, basis, box, loft
from roadster.present.style import ROAD, STRUCTURE, Color

OBSTACLE: Color = (222, 160, 92)
WALL: Color = (226, 234, 246)
PARKED: tuple[Color, ...] = ((120, 146, 178), (226, 228, 232), (128, 160, 146), (196, 180, 146), (130, 134, 146))


def plane(name: str, point: ArrayLike, normal: ArrayLike, actors: Sequence[Actor], radius: float = 0.0) -> Prop:
    """As much of an endless plane as lies under the motion, with a margin."""
    frame, origin = basis(normal), np.asarray(point, dtype=float)
    footprints = (np.concatenate([actor.position for actor in actors]) - origin) @ frame[:2].T
    margin = 5 * max(radius, *(actor.radius for actor in actors))
    (left, near), (right, far) = footprints.min(axis=0) - margin, footprints.max(axis=0) + margin
    corners = np.array([[left, near], [right, near], [right, far], [left, far]]) @ frame[:2] + origin
    return Prop(name, "plane", (Mesh((corners,), ROAD),))


def ramp(name: str, entry: ArrayLike, radius: float, end_angle: float, width: float, thickness: float) -> Prop:
    """A circular ramp that rises along +x from its entry, in segments of about three degrees."""

    def section(angle: float) -> Floats:
        outward = np.array([np.sin(angle), 0, -np.cos(angle)])
        corners = [(radius, 1), (radius, -1), (radius + thickness, -1), (radius + thickness, 1)]
        return np.array([reach * outward + [0, side * width / 2, radius] + entry for reach, side in corners])

    sections = [section(angle) for angle in np.linspace(0, end_angle, int(end_angle / np.radians(3)) + 2)]
    decks, shell = [], [sections[0][::-1], sections[-1]]
    for start, end in pairwise(sections):
        _, _, edge, deck, *others = loft(start, end, STRUCTURE).faces
        decks.append(deck)
        shell += [edge, *others]
    return Prop(name, "ramp", (Mesh(tuple(decks), WALL), Mesh(tuple(shell), STRUCTURE)))


def cavity(center: ArrayLike, size: ArrayLike) -> list[Mesh]:
    """Walls that face inwards, so that the near ones never hide what is inside, and a frame along the edges."""
    middle, extent = np.asarray(center, dtype=float), np.asarray(size, dtype=float)
    walls = box(middle, extent, WALL)
    gauge = 0.016 * extent.max()
    bars: list[Floats] = []
    for axis in np.eye(3):
        for signs in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
            corner = signs[0] * np.roll(axis, 1) + signs[1] * np.roll(axis, 2)
            bars += box(middle + corner * (extent + gauge) / 2, gauge + axis * (extent + gauge), STRUCTURE).faces
    return [replace(walls, faces=tuple(face[::-1] for face in walls.faces), opacity=0.35), Mesh(tuple(bars), STRUCTURE)]


@lru_cache(32)
def _parked_car(size: tuple[float, float, float], color: Color) -> tuple[Mesh, ...]:
    """Kept, since the lab draws the scene again at each change."""
    return tuple(vehicle_meshes.car(size, color))


def obstacle(name: str, center: ArrayLike, size: ArrayLike, index: int = 0) -> Prop:
    """An obstacle. One the size of a car is drawn as a parked car that fills its box."""
    x, y, height = np.asarray(size, dtype=float)
    length, width = max(x, y), min(x, y)
    if not (3.5 <= length <= 5.6 and 1.5 <= width <= 2.3 and 1.1 <= height <= 2.1):
        return Prop(name, "obstacle", (box(center, size, OBSTACLE),))
    heading = FLIP if x > y else np.array([[0, -1, 0], [-1, 0, 0], [0, 0, -1]])
    meshes = _parked_car((length, width, height), PARKED[index % len(PARKED)])
    return Prop(name, "obstacle", tuple(mesh.placed(center, heading) for mesh in meshes))
