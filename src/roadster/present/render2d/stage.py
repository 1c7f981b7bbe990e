"""A whole scene as polygons, far to near.

Solids that stand apart are painted whole, one after another. Those of a mechanism reach into each other, so they are
cut into small pieces, which are sorted by depth.
"""

from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import compress, product
from typing import NamedTuple

import numpy as np

from roadster.orientation import Floats, quat_to_matrix
from roadster.present.render2d.projection import Patches, Solid
from roadster.present.render2d.relief import SHADOW, Relief
from roadster.present.scene import Actor, Scene, cords
from roadster.present.scene.view import View
from roadster.present.style import Color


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
