"""Flatten solids into shaded polygons, far to near, for Pillow or Matplotlib to paint.

Each solid is sorted once into a binary space partition (Fuchs, Kedem and Naylor, 1980), which gives an exact painting
order from any direction.
"""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from roadster.orientation import Floats
from roadster.present.scene.meshes import Mesh, all_vertices, clip, diced, face_normal
from roadster.present.scene.view import View
from roadster.present.style import Color


class Patches(NamedTuple):
    """Polygons in painting order. Each is a span of `points`, which are in metres across and up the picture."""

    points: Floats
    spans: list[tuple[int, int]]
    colors: list[Color]
    depths: Floats  # of their middles, towards the viewer


class _Face(NamedTuple):
    corners: Floats
    normal: Floats
    mesh: Mesh


_TURN = np.linspace(0, 2 * np.pi, 48, endpoint=False)
_AROUND = np.array([np.cos(_TURN), np.sin(_TURN)])


class Solid:
    """Meshes that move as one, ready to be painted in any pose."""

    def __init__(self, meshes: Sequence[Mesh], grain: float = 0.0) -> None:
        """With a `grain`, its faces are cut to that size and left for the painter to sort."""
        faces = [_Face(face, face_normal(face), mesh) for mesh in meshes for face in mesh.faces]
        if grain:
            grain = max(grain, float(np.ptp(all_vertices(meshes), axis=0).max()) / 16)
            faces = [face._replace(corners=piece) for face in faces for piece in diced(face.corners, grain)]
        # Splitting along the largest faces first cuts the fewest others.
        faces.sort(key=lambda face: -float(np.prod(np.sort(np.ptp(face.corners, axis=0))[1:])))
        thickness = 1e-7 * max(float(np.abs(face.corners).max()) for face in faces)
        faces = [face for face in faces if face.normal.any()] or faces[:1]
        self._convex = _is_convex(meshes, thickness)
        kept: list[_Face] = []
        # A node's own faces are followed by those in front of its plane, and then by those behind.
        nodes: list[list[int]] = []  # where each of those three begins, and where the last ends
        pending: list[tuple[list[_Face], list[int] | None]] = [(faces, None)]
        while pending:
            group, ending = pending.pop()
            if ending is not None:
                ending.append(len(kept))
            if group:
                within, behind, ahead = (group, [], []) if grain or self._convex else _partition(group, thickness)
                nodes.append(node := [len(kept)])
                kept += within
                pending += [([], node), (behind, node), (ahead, node)]
        self._nodes = np.array(nodes).T
        ends = np.cumsum([len(face.corners) for face in kept]).tolist()
        self._spans = list(zip([0, *ends], ends, strict=False))
        self._normals = np.array([face.normal for face in kept])
        self._middles = np.array([face.corners.mean(axis=0) for face in kept])
        self._colors = np.array([face.mesh.color for face in kept])
        self._opacities = np.array([face.mesh.opacity for face in kept])
        self.corners = np.concatenate([face.corners for face in kept])

    def _order(self, facing: Floats) -> NDArray[np.intp]:
        """The faces that look at the viewer, far to near. Each node moves its three runs of faces past each other."""
        own, ahead, behind = np.diff(self._nodes, axis=0)
        seen = facing[self._nodes[0]] > 0
        moves = np.where(seen, [behind, behind, -own - ahead], [ahead, -own, 0 * own])
        steps = np.bincount(self._nodes.ravel(), np.diff(moves, axis=0, prepend=0, append=0).ravel())
        order = np.argsort(np.arange(len(facing)) + np.cumsum(steps)[:-1])
        return order[facing[order] > 1e-6]

    def plan(self, rotation: Floats, position: Floats, color: Color) -> Patches:
        """What it covers from above, for a shadow. That of a convex solid is one polygon."""
        points = self.corners @ rotation[:2].T + position[:2]
        if self._convex:
            points, spans = points[(points @ _AROUND).argmax(axis=0)], [(0, _AROUND.shape[1])]
        else:
            spans = list(compress(self._spans, (self._normals @ rotation[2] > 1e-6).tolist()))
        return Patches(points, spans, [color] * len(spans), np.zeros(len(spans)))

    def patches(self, view: View, rotation: Floats | None = None, position: Floats | None = None) -> Patches:
        axes = view.axes if rotation is None else view.axes @ rotation
        normals = self._normals @ axes.T
        order = self._order(normals[:, 2])
        # Lit from above and to the right. What is see-through takes less shade.
        light = 1 + self._opacities[order] * (0.42 * np.maximum(normals[order] @ [0.3, 0.75, 0.59], -0.3) - 0.34)
        colors = np.minimum(self._colors[order] * light[:, None], 255).astype(int).tolist()
        points = self.corners @ axes[:2].T + (0.0 if position is None else view.project(position))
        depths = self._middles[order] @ axes[2] + (0.0 if position is None else position @ view.axes[2])
        return Patches(
            points, [self._spans[face] for face in order.tolist()], [(r, g, b) for r, g, b in colors], depths
        )


def _is_convex(meshes: Sequence[Mesh], thickness: float) -> bool:
    """Whether no face can hide another. Asking would cost more than it saves for very many faces."""
    faces = [face for mesh in meshes for face in mesh.faces]
    corners = all_vertices(meshes)
    return len(faces) <= 500 and all(((corners - face[0]) @ face_normal(face)).max() <= thickness for face in faces)


def _partition(faces: list[_Face], thickness: float) -> tuple[list[_Face], list[_Face], list[_Face]]:
    """The faces within, behind and in front of the first one's plane. Those that cross it are cut."""
    first, *others = faces
    within, behind, ahead = [first], [], []
    if others:
        level = float(first.corners[0] @ first.normal)
        heights = np.concatenate([face.corners for face in others]) @ first.normal - level
        starts = np.cumsum([0] + [len(face.corners) for face in others[:-1]])
        below = (np.minimum.reduceat(heights, starts) < -thickness).tolist()
        above = (np.maximum.reduceat(heights, starts) > thickness).tolist()
        for face, is_below, is_above in zip(others, below, above, strict=True):
            if is_below and is_above:
                behind.append(face._replace(corners=clip(face.corners, first.normal, level)))
                ahead.append(face._replace(corners=clip(face.corners, -first.normal, -level)))
            else:
                (behind if is_below else ahead if is_above else within).append(face)
    return within, behind, ahead
