"""What a body in the open is seen to move against: a level grid below it, and specks that stand still in the air."""

from itertools import product
from typing import NamedTuple

import numpy as np

from roadster.orientation import Floats
from roadster.present.scene import Scene
from roadster.present.scene.camera import dropped, ground, round_step
from roadster.present.scene.meshes import all_vertices

_FAR_ABOVE = 25  # radii, beyond which the camera lets the ground out of the picture
_MOST_CELLS = 500  # along a path
_AROUND = np.array([*product(range(-2, 3), repeat=3)])


class Level(NamedTuple):
    middle: Floats
    reach: float  # from the middle to its edge
    cell: float
    depth: float  # below the highest point of the motion


def level(scene: Scene) -> Level | None:
    """A grid for a scene that has no ground. It is no surface, and lies a little below all that moves."""
    if ground(scene) is not None or any(prop.kind == "ground" for prop in scene.props):
        return None
    fixed = [all_vertices(prop.meshes) for prop in scene.props if prop.kind != "plane"]
    points = np.concatenate([scene.outline().reshape(-1, 3), *fixed])
    low, high = points.min(axis=0), points.max(axis=0)
    depth = float(high[2] - low[2]) + scene.radius
    cell = round_step(max(scene.radius / 5, depth / 15))
    # Round places spare sending the grid again after a small change.
    middle = (
        np.append(np.round((low + high)[:2] / (10 * cell)) * 5, np.floor((low[2] - scene.radius / 4) / cell)) * cell
    )
    return Level(middle, round_step(float((high - low).max()) + 200 * cell), cell, depth)


def specks(scene: Scene, targets: Floats) -> Floats:
    """Points near where the camera goes far from any ground. They lie at random: a lattice would seem to crawl."""
    length = float(np.linalg.norm(np.diff(targets, axis=0), axis=1).sum())
    if (floor := ground(scene)) is not None:
        targets = targets[(targets - dropped(targets, floor))[:, 2] > _FAR_ABOVE / 2 * scene.radius]
    if length < 6 * scene.radius or not len(targets) or any(prop.kind == "ground" for prop in scene.props):
        return np.empty((0, 3))
    side = round_step(max(1.5 * scene.radius, length / _MOST_CELLS))
    visited = np.unique(np.floor(targets / side).astype(int), axis=0)
    cells = (visited[:, None] + _AROUND).reshape(-1, 3)
    # Each cell's speck depends on that cell alone, so a changed run leaves it where it was.
    codes, first = np.unique(cells @ [73856093, 19349663, 83492791], return_index=True)
    return np.asarray((cells[first] + (np.sin(codes[:, None] * [1.0, 1.7, 2.3]) * 1e4) % 1) * side)
