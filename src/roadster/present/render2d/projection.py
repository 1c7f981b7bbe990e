"""Flatten solids into shaded polygons, far to near, for Pillow or Matplotlib to paint.

Views are orthographic, so a metre is the same length everywhere in a picture. Each solid is sorted once into a binary
space partition (Fuchs, Kedem and Naylor, 1980), which gives an exact painting order from any direction.
That order holds only among solids that stand apart, so a mechanism is cut into small pieces, which are sorted by depth.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import compress, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from roadster.orientation import Floats, quat_to_matrix
from roadster.present.render2d.relief import SHADOW, Relief
from roadster.present.scene import Actor, Scene, cords
from roadster.present.scene.meshes import Mesh, all_vertices, clip, diced, face_normal
from roadster.present.style import Color


@dataclass(frozen=True, eq=False)
class View:
    axes: Floats  # rows: the picture's right, its up, and towards the viewer
    square: bool = False  # It faces the plane of motion, so the picture has axes to read.

    @classmethod
    def from_angles(cls, azimuth: float, elevation: float, square: bool = False) -> "View":
        """Seen from this direction, in degrees. An azimuth of -90 puts x to the right."""
        a, e = np.radians([azimuth, elevation])
        toward = np.array([np.cos(a) * np.cos(e), np.sin(a) * np.cos(e), np.sin(e)])
        right = np.array([-np.sin(a), np.cos(a), 0.0])
        return cls(np.array([right, np.cross(toward, right), toward]), square)

    def project(self, points: Floats) -> Floats:
        return points @ self.axes[:2].T

    def label(self, row: int) -> str:
        """Of the picture's axis across (0) or up (1)."""
        along = self.axes[row]
        return f"{'xyz'[along.argmax()] if along.max() > 1 - 1e-9 else ('across', 'up')[row]} [m]"


SIDE = View.from_angles(-90, 0, square=True)


def square_view(scene: Scene) -> View:
    return View.from_angles(*scene.face, square=True)


def oblique_view(scene: Scene) -> View:
    """A three-quarter view from ahead, or from behind where that looks into a ramp."""
    return View.from_angles(-115, 14) if any(prop.kind == "ramp" for prop in scene.props) else View.from_angles(-58, 20)


def best_view(scene: Scene) -> View:
    return square_view(scene) if scene.planar else oblique_view(scene)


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


class _Placed(NamedTuple):
    patches: Patches
    corners: Floats  # in the world
    axes: Floats  # its own, as columns


def _is_behind(first: _Placed, second: _Placed, view: View) -> bool:
    """By the widest gap between them along the world's axes or their own."""
    ways = np.hstack([np.eye(3), first.axes, second.axes])
    ways = np.hstack([ways, -ways])
    gaps = (second.corners @ ways).min(axis=0) - (first.corners @ ways).max(axis=0)
    return bool(view.axes[2] @ ways[:, gaps.argmax()] > 1e-9)


def _far_to_near(solids: Sequence[_Placed], view: View) -> list[int]:
    """Order solids by their boxes in the world: the widest gap between two says which is nearer."""
    boxes = np.array([(solid.corners.min(axis=0), solid.corners.max(axis=0)) for solid in solids])
    centers = boxes.mean(axis=1)
    by_depth = np.argsort(centers @ view.axes[2]).tolist()
    gaps = boxes[None, :, 0] - boxes[:, None, 1]  # [i, j, axis]: how far j lies beyond i
    gaps = np.concatenate([gaps, gaps.transpose(1, 0, 2)], axis=2)
    nearer = np.concatenate([view.axes[2], -view.axes[2]])[gaps.argmax(axis=2)] > 1e-9
    flat, reach = view.project(centers), (boxes[:, 1] - centers) @ np.abs(view.axes[:2]).T
    overlap = (np.abs(flat[:, None] - flat) < reach[:, None] + reach).all(axis=2)
    for i, j in np.argwhere(np.triu(gaps.max(axis=2) < 0, 1)):  # One leans on the other, or over it.
        nearer[i, j], nearer[j, i] = (behind := _is_behind(solids[i], solids[j], view)), not behind
    covered = nearer & overlap & ~np.eye(len(boxes), dtype=bool)
    try:
        return list(TopologicalSorter({j: np.flatnonzero(covered[:, j]).tolist() for j in by_depth}).static_order())
    except CycleError:
        return list(by_depth)


def _joined(layers: Sequence[Patches]) -> Patches:
    starts = np.cumsum([0, *(len(layer.points) for layer in layers)])
    spans = np.concatenate([np.reshape(layer.spans, (-1, 2)) + starts[index] for index, layer in enumerate(layers)])
    colors, depths = [color for layer in layers for color in layer.colors], np.concatenate([a.depths for a in layers])
    return Patches(np.concatenate([layer.points for layer in layers]), spans.astype(int).tolist(), colors, depths)


def _by_depth(layers: Sequence[Patches], resolution: float) -> Patches:
    """Faces that lie in one plane keep their layers' order, so that they do not flicker."""
    points, spans, colors, depths = _joined(layers)
    order = np.argsort(np.round(depths / resolution + 0.123), kind="stable")
    return Patches(points, [spans[face] for face in order], [colors[face] for face in order], depths[order])


def _ribbons(segments: Floats, view: View, width: float, color: Color) -> Patches:
    """Straight pieces of line, as rectangles that overlap a little."""
    ends = view.project(segments)
    along = ends[:, 1] - ends[:, 0]
    along *= width / 2 / np.maximum(np.linalg.norm(along, axis=1, keepdims=True), 1e-300)
    first, last, aside = ends[:, 0] - along / 2, ends[:, 1] + along / 2, along[:, ::-1] * [-1, 1]
    points = np.stack([first - aside, last - aside, last + aside, first + aside], axis=1).reshape(-1, 2)
    spans = [(start, start + 4) for start in range(0, len(points), 4)]
    return Patches(points, spans, [color] * len(spans), segments.mean(axis=1) @ view.axes[2])


def _as_patches(polygons: Floats, colors: list[Color]) -> Patches:
    count, corners = polygons.shape[:2]
    spans = [(start, start + corners) for start in range(0, count * corners, corners)]
    return Patches(polygons.reshape(-1, 2), spans, colors, np.zeros(count))


class Stage:
    """A scene's solids from one direction. Planes are endless, so each painter draws those its own way."""

    def __init__(self, scene: Scene, view: View) -> None:
        self.scene, self.view = scene, view
        # Seen squarely, the faces of a flat mechanism are each at one depth, and need no cutting.
        grain = 0.0 if not scene.interwoven else np.inf if scene.planar and view.square else scene.radius / 6
        self.solids = [Solid(actor.meshes, 0.0 if actor.hollow else grain) for actor in scene.actors]
        self._wheels = {wheel: Solid(wheel.meshes) for actor in scene.actors for wheel in actor.wheels}
        # Ramps and cavities wrap around the bodies, and go behind them as in a cutaway.
        self.backdrop = [Solid(prop.meshes).patches(view) for prop in scene.props if prop.kind in ("ramp", "cavity")]
        blocks = [(Solid(p.meshes, grain), p.axes) for p in scene.props if p.kind in ("block", "obstacle", "fitting")]
        self._blocks = [_Placed(solid.patches(view), solid.corners, axes) for solid, axes in blocks]
        self._relief, self.ground = None, np.empty((0, 3, 2))
        if grounds := [prop for prop in scene.props if prop.kind == "ground"]:
            self._relief, level = Relief(grounds, view.axes), view.square and view.axes[1, 2] > 0.99
            self.ground, self._shades = self._relief.section(scene) if level else self._relief.shaded()

    def scenery(self, samples: Sequence[int], window: Floats) -> Iterator[Patches]:
        """The meshes and terrain between two corners of the picture, and the bodies' shadows on them."""
        if self._relief is None:
            return
        seen = ((self.ground.max(axis=1) > window[0]) & (self.ground.min(axis=1) < window[1])).all(axis=1)
        if seen.any():
            yield _as_patches(self.ground[seen], list(compress(self._shades, seen)))
        for sample, (actor, solid) in product(samples, zip(self.scene.actors, self.solids, strict=True)):
            if not self.view.square and (floor := self._relief.under(actor.position[sample])):
                plan = solid.plan(actor.rotation[sample], actor.position[sample], SHADOW)
                flat = plan.points @ np.eye(2, 3)
                flat[:, 2] = (floor[0] - flat) @ floor[1] / floor[1][2]
                yield plan._replace(points=self.view.project(flat))

    def layers(self, samples: Sequence[int]) -> list[Patches]:
        """The props, and every body at each of these samples, far to near."""
        behind, solid_layers = list(self.backdrop), list(self._blocks)
        for sample in samples:
            for actor, solid in zip(self.scene.actors, self.solids, strict=True):
                rotation, position = actor.rotation[sample], actor.position[sample]
                patches = solid.patches(self.view, rotation, position)
                patches = self._with_wheels(patches, actor, sample) if actor.wheels else patches
                if actor.hollow:
                    behind.append(patches)
                else:
                    solid_layers.append(_Placed(patches, solid.corners @ rotation.T + position, rotation))
        if self.scene.interwoven and solid_layers:
            pieces = [
                *(ribbons for sample in samples for ribbons in self._cords(sample)),
                *(solid.patches for solid in solid_layers),
            ]
            return [*behind, _by_depth(pieces, 1e-6 * self.scene.radius)]
        order = _far_to_near(solid_layers, self.view) if solid_layers else []
        return behind + [solid_layers[index].patches for index in order]

    def _with_wheels(self, body: Patches, actor: Actor, sample: int) -> Patches:
        """Wheels on the side that faces the viewer go in front of their body, and the others behind it."""
        rotation, position = actor.rotation[sample], actor.position[sample]
        toward = self.view.axes[2] @ rotation
        behind, ahead = list[Patches](), list[Patches]()
        for wheel in sorted(actor.wheels, key=lambda wheel: wheel.centre[sample] @ toward):
            pose = rotation @ quat_to_matrix(wheel.quaternion[sample]), position + rotation @ wheel.centre[sample]
            shows = np.sign(wheel.centre[sample, 1]) * toward[1] + 0.6 * toward[2] > 0
            (ahead if shows else behind).append(self._wheels[wheel].patches(self.view, *pose))
        return _joined([*behind, body, *ahead])

    def _cords(self, sample: int) -> Iterator[Patches]:
        if linkage := self.scene.linkage:
            for group in linkage.cords:
                width, color = cords.WIDTHS[group.kind] * self.scene.radius, cords.COLORS[group.kind]
                yield _ribbons(group.segments(sample, linkage.down), self.view, width, color)

    def polygons(self, samples: Sequence[int], window: Floats | None = None) -> tuple[list[Floats], Floats]:
        """The same as single polygons, with their colours from 0 to 1 as Matplotlib takes them."""
        layers = [*(() if window is None else self.scenery(samples, window)), *self.layers(samples)]
        polygons = [patches.points[first:end] for patches in layers for first, end in patches.spans]
        return polygons, np.array([color for patches in layers for color in patches.colors]) / 255

    def arrows(self, sample: int) -> list[tuple[str, Floats, Floats]]:
        """Kind, tail and tip in the picture. Like forces that one point of the picture hides are added up."""
        sums: dict[tuple[object, ...], tuple[str, Floats, Floats]] = {}
        for arrow in self.scene.arrows:
            tail = self.view.project(arrow.origin[sample])
            key = (arrow.kind, arrow.body, *tail.round(4).tolist())
            tip = sums[key][2] if key in sums else tail
            sums[key] = (arrow.kind, tail, tip + self.view.project(arrow.force[sample]) * self.scene.force_scale)
        return list(sums.values())

    def body_axes(self, sample: int) -> Iterator[tuple[int, Floats, Floats]]:
        """Which axis, tail and tip in the picture."""
        if len(self.solids) > 8 or self.scene.linkage:
            return
        for actor, solid in zip(self.scene.actors, self.solids, strict=True):
            # Each reaches just past the body, where its colour stands out.
            lengths = 0.2 * actor.radius + (0.0 if actor.hollow else 1.0) * np.abs(solid.corners).max(axis=0)
            tail = actor.position[sample]
            for axis, reach in enumerate((actor.rotation[sample] * lengths).T):
                yield axis, self.view.project(tail), self.view.project(tail + reach)
