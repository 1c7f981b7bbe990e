"""The ground under a point, for a body that starts at rest on it.

It is the highest surface below the body's stated height, or around it, and failing that the lowest one above.
"""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from roadster.orientation import Floats
from roadster.packing import vectors
from roadster.packing.arena import Number
from roadster.packing.surfaces import STEEPEST
from roadster.packing.vectors import IDENTITY, Vector
from roadster.scenario import Arc, Box, Cavity, Mesh, Plane, Terrain
from roadster.scenario.geometry import as_array


class Footing(NamedTuple):
    """A plane that stands for the ground near one place. Where there is none, its point's height is NaN."""

    point: Vector
    normal: Vector
    deepest: Number = np.inf  # how far a support may sink into it
    solid: Number = False  # whether the stated height is inside it


class Ground:
    def __init__(self, surfaces: Mapping[str, Any], position: Vector, reach: Number) -> None:
        """As a body at this position can meet it."""
        self._position = position
        own = [surface for surface in surfaces.values() if not _is_far_box(surface, position, reach)]
        self._shapes = [surface for surface in own if isinstance(surface, Plane | Box | Cavity)]
        self._arcs = [surface for surface in own if isinstance(surface, Arc)]
        self._patches = [_Patch(surface, position, reach) for surface in own if isinstance(surface, Mesh | Terrain)]
        self.is_one_plane = not self._patches and len(self._shapes) == 1 and isinstance(self._shapes[0], Plane)

    def under(self, x: Number, y: Number, radius: Number = 0.0) -> Footing:
        z = self._position[2]
        found = [footing for shape in self._shapes for footing in _faces(shape, (x, y, z))]
        found += [patch.under(x, y, z, radius) for patch in self._patches]
        if len(found) == 1:
            return found[0]
        best = Footing((x, y, np.nan), IDENTITY[2])
        rank: Number = -np.inf
        for footing in found:
            score = _rank(level_of(footing, x, y), z, footing.solid)
            better = score > rank
            point, normal = (
                tuple(np.where(better, *pair) for pair in zip(footing[n], best[n], strict=True)) for n in (0, 1)
            )
            best, rank = Footing(point, normal, np.where(better, footing.deepest, best.deepest)), np.fmax(score, rank)
        deepest = best.deepest
        for footing in found:  # A support may sink through a thin patch into what that is set in.
            below = level_of(best, x, y) - level_of(footing, x, y)
            deepest = np.where(abs(below) <= 2 * best.deepest, np.fmax(below + footing.deepest, deepest), deepest)
        return best._replace(deepest=deepest)

    def is_over_arc(self) -> Number:
        """No body is settled on a ramp."""
        over: Number = False
        for arc in self._arcs:
            offset = vectors.subtract(self._position, arc.entry)
            x, y, z = (vectors.dot(offset, axis) for axis in vectors.turned(arc.attitude, IDENTITY))
            above = z - arc.radius + np.sqrt(arc.radius**2 - x**2)
            within = (
                (x > 0) & (x <= arc.radius * np.sin(np.minimum(arc.end_angle, np.pi / 2))) & (abs(y) <= arc.width / 2)
            )
            level = level_of(self.under(*self._position[:2]), *self._position[:2])
            over = over | within & (above >= 0) & np.logical_not(level >= self._position[2] - above)
        return over


def _is_far_box(surface: Any, position: Vector, reach: Number) -> bool:
    """Whether it lies beside the body in every run, and so need not be searched at each step of settling."""
    if not isinstance(surface, Box):
        return False
    east, north, _ = vectors.subtract(surface.center, position)
    return bool(np.all(np.hypot(east, north) > reach + vectors.norm(surface.size) / 2))


def level_of(footing: Footing, x: Number, y: Number) -> Number:
    (east, north, height), up = footing[:2]
    return height - (up[0] * (x - east) + up[1] * (y - north)) / np.float64(up[2])


def _rank(level: Number, z: Number, solid: Number) -> Number:
    """Positive, and rising with the level, for ground that is below or around; negative for ground above."""
    return np.where((level <= z) | solid, 2 + np.arctan(level - z), z - level)


def _facing_up(point: Vector, normal: Vector, there: Number = True) -> tuple[Vector, Vector]:
    return (*point[:2], np.where(there & (normal[2] > STEEPEST), point[2], np.nan)), normal


def _faces(shape: Plane | Box | Cavity, place: Vector) -> Iterator[Footing]:
    if isinstance(shape, Plane):
        yield Footing(*_facing_up(shape.point, vectors.unit(shape.normal)))
        return
    axes, half = vectors.turned(shape.attitude, IDENTITY), vectors.scale(shape.size, 0.5)

    def holds(point: Vector, skipped: int = -1) -> Number:
        offset, inside = vectors.subtract(point, shape.center), True
        for index in {0, 1, 2} - {skipped}:
            inside = inside & (abs(vectors.dot(offset, axes[index])) <= half[index])
        return inside

    for index, side in product(range(3), (1.0, -1.0)):
        normal = vectors.scale(axes[index], side)
        if not np.any(normal[2] > STEEPEST):
            continue
        if isinstance(shape, Cavity):
            yield Footing(*_facing_up(vectors.subtract(shape.center, vectors.scale(normal, half[index])), normal))
        else:
            face = Footing(vectors.add(shape.center, vectors.scale(normal, half[index])), normal)
            over = holds((*place[:2], level_of(face, *place[:2])), index)
            yield Footing(*_facing_up(face.point, normal, over), half[index], holds(place))


class _Patch:
    """The triangles of a mesh or a terrain that face up within a body's reach, in the world, for each run."""

    def __init__(self, surface: Mesh | Terrain, position: Vector, reach: Number) -> None:
        self._solid, mesh = isinstance(surface, Terrain), surface.triangles
        stretched = (
            entry * factor
            for axis, factor in zip(vectors.turned(surface.attitude, IDENTITY), surface.scaling, strict=True)
            for entry in axis
        )
        runs = np.atleast_2d(as_array((*stretched, *surface.center, *position[:2], reach)))
        self._runs: list[tuple[Floats, Floats]] = []
        for run, earlier in zip(runs, np.vstack([np.nan * runs[:1], runs[:-1]]), strict=True):
            if (run[:12] != earlier[:12]).any():
                vertices = mesh.vertices @ run[:9].reshape(3, 3) + run[9:12]
                low, high = (bound(vertices[:, :2][mesh.faces.T]) for bound in (np.minimum.reduce, np.maximum.reduce))
            if (run != earlier).any():
                near = (low[:, 0] <= run[12] + run[14]) & (high[:, 0] >= run[12] - run[14])
                near &= (low[:, 1] <= run[13] + run[14]) & (high[:, 1] >= run[13] - run[14])
                corners = vertices[mesh.faces[near]]
                normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
                normals /= np.linalg.norm(normals, axis=1, keepdims=True)
                facing = corners[normals[:, 2] > STEEPEST], normals[normals[:, 2] > STEEPEST]
            self._runs.append(facing)

    def under(self, x: Number, y: Number, z: Number, radius: Number) -> Footing:
        places = as_array((x, y, z, radius))
        places = places if len(self._runs) == 1 else np.broadcast_to(places, (len(self._runs), 4))
        rows = [
            self._foot(*self._runs[run % len(self._runs)], place) for run, place in enumerate(places.reshape(-1, 4))
        ]
        found = vectors.components(np.reshape(rows, (*places.shape[:-1], 6)))
        return Footing(found[:3], found[3:], np.inf, self._solid)

    def _foot(self, corners: Floats, normals: Floats, place: Floats) -> Floats:
        """Where a ball that is lowered at a place first touches, and the normal there."""
        middle, radius = np.append(place[:2], 0.0), place[3]
        spokes = corners - middle
        near = ((spokes[..., :2].min(axis=1) <= radius) & (spokes[..., :2].max(axis=1) >= -radius)).all(axis=1)
        spokes, normals = spokes[near], normals[near]
        feet, ups = _on_faces(spokes, normals, 0.0)
        if not len(feet):
            return np.array([*place[:2], np.nan, 0.0, 0.0, 1.0])
        best = np.argmax(_rank(feet[:, 2], place[2], self._solid))
        if radius > 0:
            level = feet[best, 2]
            feet, ups = map(
                np.concatenate, zip(_on_faces(spokes, normals, radius), _on_edges(spokes, radius), strict=True)
            )
            best = np.argmax(np.where(feet[:, 2] < level + 2 * radius, feet[:, 2] + radius * ups[:, 2], -np.inf))
        return np.concatenate([feet[best] + middle, ups[best]])


def _on_faces(spokes: Floats, normals: Floats, radius: float) -> tuple[Floats, Floats]:
    """For a ball on the z axis: its points of contact inside the triangles, and their normals."""
    feet = -radius * normals * [1, 1, 0]
    around = spokes - feet[:, None]
    feet[:, 2] = (around[:, 0] * normals).sum(axis=1) / normals[:, 2]
    turns = np.cross(around, np.roll(around, -1, axis=1))[..., 2]
    inside = turns.min(axis=1) >= -1e-9 * turns.sum(axis=1)
    return feet[inside], normals[inside]


def _on_edges(spokes: Floats, radius: float) -> tuple[Floats, Floats]:
    """The same on their edges and corners."""
    start, along = spokes.reshape(-1, 3), (np.roll(spokes, -1, axis=1) - spokes).reshape(-1, 3)
    run = np.linalg.norm(along[:, :2], axis=1)
    nearest = -(start * along)[:, :2].sum(axis=1) / run**2
    cut = np.sqrt(np.maximum(radius**2 - np.square(start + nearest[:, None] * along)[:, :2].sum(axis=1), 0))
    feet = start + (nearest + cut * along[:, 2] / np.linalg.norm(along, axis=1) / run).clip(0, 1)[:, None] * along
    rise = radius**2 - np.square(feet[:, :2]).sum(axis=1)
    return feet[rise > 0], np.column_stack([-feet[rise > 0, :2], np.sqrt(rise[rise > 0])]) / radius
