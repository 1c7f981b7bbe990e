"""Meshes and terrain, flattened behind the bodies as in a cutaway. From the side they are cut along the motion."""

import numpy as np

from roadster.orientation import Floats
from roadster.present.scene import Prop, Scene
from roadster.present.style import MUTED, Color

Polygons = tuple[Floats, list[Color]]  # (count, corners, 2) in painting order
SHADOW: Color = (146, 154, 146)
_EARTH: Color = (196, 205, 190)
_SLICES = 1500


class Relief:
    """All the ground of a scene, seen along `axes`: the picture's right, its up, and towards the viewer."""

    def __init__(self, props: list[Prop], axes: Floats) -> None:
        meshes = [mesh for prop in props for mesh in prop.meshes]
        self._axes, self._corners = axes, np.concatenate([np.array(mesh.faces) for mesh in meshes])
        self._colors = np.repeat([mesh.color for mesh in meshes], [len(mesh.faces) for mesh in meshes], axis=0)
        first, second, third = self._corners.swapaxes(0, 1)
        normals = np.cross(second - first, third - first)
        self._normals = normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-300)
        self._low, self._high = self._corners[..., :2].min(axis=1), self._corners[..., :2].max(axis=1)

    def shaded(self) -> Polygons:
        """Both sides of each triangle show, since a sheet has no inside. A low light brings out gentle slopes."""
        seen, normals = self._corners @ self._axes.T, self._normals @ self._axes.T
        sun = np.array([0.6, 0.0, 0.3]) + 0.74 * self._axes[:, 2]
        light = np.interp(normals @ sun * np.where(normals[:, 2] < 0, -1, 1), [-1, 0.5, 1], [0.5, 0.78, 1.1])
        order = np.argsort(seen[..., 2].mean(axis=1))
        colors = np.minimum(self._colors * light[:, None], 255).astype(int)[order].tolist()
        return seen[order, :, :2], [(red, green, blue) for red, green, blue in colors]

    def section(self, scene: Scene) -> Polygons:
        """Where the plane of the first body cuts it. An open sheet is filled in down to below its lowest point."""
        depth = scene.actors[0].position.mean(axis=0) @ self._axes[2] + 1e-6 * scene.radius
        seen = self._corners @ self._axes.T - [0, 0, depth]
        ahead, following = seen[..., 2] > 0, np.roll(seen, -1, axis=1)
        crossed = ahead != np.roll(ahead, -1, axis=1)
        start, end = seen[crossed], following[crossed]
        cuts = (start + (end - start) * (start[:, 2:] / (start[:, 2:] - end[:, 2:])))[:, :2].reshape(-1, 2, 2)
        if not len(cuts):
            return self.shaded()
        upward = np.sign(self._normals[crossed.any(axis=1)] @ self._axes[1])
        filled = _filled(
            cuts, upward, cuts[..., 1].min() - max(0.4 * scene.radius, 0.06 * np.ptp(cuts, axis=(0, 1)).max())
        )
        # The outline lies just inside the surface, so that nothing seems to sink into it.
        inward = -(self._normals[crossed.any(axis=1)] @ self._axes[:2].T)[:, None] * 0.02 * scene.radius
        outline = np.concatenate([cuts, cuts[:, ::-1] + inward], axis=1)
        return np.concatenate([filled, outline]), [_EARTH] * len(filled) + [MUTED] * len(outline)

    def under(self, point: Floats) -> tuple[Floats, Floats] | None:
        """A point and the normal of the highest triangle below a point."""
        near = ((self._low <= point[:2]) & (point[:2] <= self._high)).all(axis=1) & (self._normals[:, 2] > 0.3)
        spokes, normals = self._corners[near] - point, self._normals[near]
        heights = (spokes[:, 0] * normals).sum(axis=1) / normals[:, 2]
        inside = (np.cross(spokes, np.roll(spokes, -1, axis=1))[..., 2] >= 0).all(axis=1) & (heights <= 0)
        if not inside.any():
            return None
        best = np.where(inside, heights, -np.inf).argmax()
        return spokes[best, 0] + point, normals[best]


def _filled(cuts: Floats, upward: Floats, base: float) -> Floats:
    """Upright strips from each cut to the next below it, where more of those above face up than down."""
    (x0, z0), (x1, z1) = cuts.transpose(1, 2, 0)
    stations = np.unique(cuts[..., 0])
    stations = np.union1d(stations[:: 1 + len(stations) // _SLICES], stations[-1:])
    middles = (stations[1:, None] + stations[:-1, None]) / 2
    strip, cut = np.nonzero((np.minimum(x0, x1) < middles) & (middles <= np.maximum(x0, x1)))
    x = np.column_stack([stations[strip], stations[strip + 1]])
    z = z0[cut, None] + ((x - x0[cut, None]) / (x1 - x0)[cut, None]).clip(0, 1) * (z1 - z0)[cut, None]
    order = np.lexsort((-z.sum(axis=1), strip))
    strip, cut, x, z = strip[order], cut[order], x[order], z[order]
    below = np.where((np.diff(strip, append=-1) == 0)[:, None], np.roll(z, -1, axis=0), base)
    quads = np.stack([np.hstack([x, x[:, ::-1]]), np.hstack([z, below[:, ::-1]])], axis=-1)
    entered = np.cumsum(upward[cut])
    return np.asarray(quads[entered > (entered - upward[cut])[np.searchsorted(strip, strip)]])
