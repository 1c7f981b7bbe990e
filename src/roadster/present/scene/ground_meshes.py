"""Meshes and terrain of any size, drawn finely where the bodies go and coarsely far from them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from roadster.orientation import Floats
from roadster.present.scene import Scene
from roadster.present.scene.meshes import Mesh
from roadster.present.style import Color
from roadster.scenario.meshes.triangles import Indices

MOST_TRIANGLES = 24_000  # of all a scene's ground together
# Neighbouring triangles differ a little, so that motion shows even over a flat stretch.
SHADES: tuple[Color, ...] = ((198, 206, 192), (202, 210, 196), (206, 214, 200))
_NEAR = 5  # radii of the largest body: about what a following camera shows


def ground_meshes(
    vertices: Floats, faces: Indices, scene: Scene, planes: Sequence[Any], share: float
) -> tuple[Mesh, ...]:
    """`share` is the part of all the triangles that this surface may take."""
    from scipy.spatial import KDTree

    paths = np.concatenate([actor.position[:: 1 + len(scene.t) * len(scene.actors) // 2000] for actor in scene.actors])
    tree, most, near = KDTree(paths), int(share * MOST_TRIANGLES), _NEAR * scene.radius

    def remoteness(points: Floats) -> Floats:
        """1 beside the paths, and growing in proportion to the distance from them."""
        return np.asarray(np.maximum(tree.query(points, eps=0.5)[0] / near, 1.0))

    corners = vertices[faces] if len(faces) <= most else _merged(vertices, faces, remoteness(vertices), most)
    whole = corners = corners if len(corners) else vertices[faces[:most]]
    for plane in planes:
        corners = _above(corners, np.array(plane.point), np.array(plane.normal) / np.linalg.norm(plane.normal))
    corners = corners if len(corners) else whole
    # Large triangles are halved, since they would be sorted wrongly and show no motion.
    while True:
        sides = np.linalg.norm(corners - np.roll(corners, -1, axis=1), axis=2)
        large = sides.max(axis=1) > 0.3 * scene.radius * remoteness(corners.mean(axis=1))
        if not large.any() or len(corners) + large.sum() > most // 2:
            break
        start, end, tip = _starting_at(corners[large], sides[large].argmax(axis=1))
        halves = np.stack([start, (start + end) / 2, tip], axis=1), np.stack([(start + end) / 2, end, tip], axis=1)
        corners = np.concatenate([corners[~large], *halves])
    shade = np.random.default_rng(0).integers(len(SHADES), size=len(corners))
    return tuple(Mesh(tuple(corners[shade == n]), color) for n, color in enumerate(SHADES) if (shade == n).any())


def _starting_at(corners: Floats, first: Indices) -> Floats:
    """(3, triangles, 3): the corners in their order, from a chosen one."""
    return np.take_along_axis(corners, (first[:, None, None] + np.arange(3)[:, None]) % 3, axis=1).swapaxes(0, 1)


def _merged(vertices: Floats, faces: Indices, remoteness: Floats, most: int) -> Floats:
    """Join the vertices in each cell of a grid that coarsens with distance, until few enough triangles are left."""
    level, offsets = np.log2(remoteness).astype(np.int64), vertices - vertices.min(axis=0)
    sample = vertices[faces[:: 1 + len(faces) // 1000]]
    cell = 0.25 * float(np.median(np.linalg.norm(sample[:, 0] - sample[:, 1], axis=1)))
    kept = faces
    while len(kept) > most:
        keys = (offsets / (cell * 2.0 ** level[:, None])).astype(np.int64) @ [1 << 6, 1 << 25, 1 << 44] + level
        _, group, counts = np.unique(keys, return_inverse=True, return_counts=True)
        first, second, third = group[faces.T]
        kept = group[faces[(first != second) & (second != third) & (third != first)]]
        cell *= max(1.2, (len(kept) / most) ** 0.5)
    return np.asarray(np.column_stack([np.bincount(group, values) / counts for values in vertices.T])[kept])


def _above(corners: Floats, point: Floats, normal: Floats) -> Floats:
    """What a plane does not bury."""
    heights = (corners - point) @ normal
    out = heights >= -1e-9 * np.abs(corners).max(initial=0.0)
    count = out.sum(axis=1)
    pieces = [corners[count == 3]]
    for left in (1, 2):
        lone, second, third = _starting_at(corners[count == left], (out[count == left] == (left == 1)).argmax(axis=1))
        near, far = (
            lone + (e - lone) * ((point - lone) @ normal / ((e - lone) @ normal))[:, None] for e in (second, third)
        )
        made = [(lone, near, far)] if left == 1 else [(near, second, third), (near, third, far)]
        pieces += [np.stack(triangle, axis=1) for triangle in made]
    return np.concatenate(pieces)
