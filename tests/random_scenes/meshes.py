"""Shapes thrown onto closed meshes, convex and not, and onto sheets of uneven triangles."""

import functools

import numpy as np
import trimesh
from scenes import scene
from scipy.interpolate import LinearNDInterpolator
from scipy.spatial import Delaunay
from scipy.spatial.transform import Rotation

from . import shapes

GROUNDS = ("rock", "ring", "tube", "bowl", "groove")


def _closed(kind, random):
    if kind == "rock":
        mesh = trimesh.convex.convex_hull(random.normal(size=(20, 3)) * [0.2, 0.2, 0.05])
    elif kind == "ring":
        mesh = trimesh.creation.torus(random.uniform(0.12, 0.25), 0.06, 10, 5)
    else:
        mesh = trimesh.creation.annulus(random.uniform(0.05, 0.2), 0.3, 0.2, sections=random.integers(4, 12))
    return Rotation.from_rotvec(random.uniform(-0.25, 0.25, 3)).apply(np.array(mesh.vertices)) + np.array(
        [0, 0, 0.15]
    ), mesh.faces


def _sheet(kind, random):
    """It is wide and steep enough that nothing leaves it."""
    x, y = (grid.ravel() for grid in np.meshgrid(*[np.linspace(-2, 2, 11)] * 2))
    inner = np.maximum(abs(x), abs(y)) < 2
    y = y + inner * random.uniform(-0.15, 0.15, len(y))
    if kind == "bowl":
        x = x + inner * random.uniform(-0.15, 0.15, len(x))
        z = 0.25 * (x * x + y * y) + random.uniform(0, 0.05, len(x))
    else:
        z = random.uniform(0.3, 1) * abs(x) + 0.4 * np.maximum(abs(y) - 1, 0)
    return np.c_[x, y, z], Delaunay(np.c_[x, y]).simplices


def _depth_in_closed(triangles, points):
    """A point is inside where the triangles' solid angles add up to a whole sphere's."""
    points = points[((points > triangles.min(axis=(0, 1))) & (points < triangles.max(axis=(0, 1)))).all(axis=1)]
    a, b, c = rays = triangles.transpose(1, 0, 2)[:, None] - points[:, None]
    p, q, r = np.linalg.norm(rays, axis=-1)
    cosines = p * q * r + np.vecdot(a, b) * r + np.vecdot(b, c) * p + np.vecdot(c, a) * q
    inside = points[abs(np.arctan2(np.vecdot(a, np.cross(b, c)), cosines).sum(axis=1)) > np.pi]
    copies = (np.tile(point, (len(triangles), 1)) for point in inside)
    rays = (trimesh.triangles.closest_point(triangles, each) - each for each in copies)
    return max((np.linalg.norm(each, axis=1).min() for each in rays), default=0.0)


def _depth_in(vertices, faces, closed, surface, points):
    if surface.shape != "mesh":
        return shapes.depth_in(surface, points)
    if closed:
        return _depth_in_closed(vertices[faces], points.reshape(-1, 3))
    level = LinearNDInterpolator(vertices[:, :2], vertices[:, 2], fill_value=-np.inf)(points[..., :2])
    return 0.5 * (level - points[..., 2]).max()  # No slope is over 60 degrees.


def make(seed):
    random, kind = np.random.default_rng([seed, 1]), GROUNDS[seed % len(GROUNDS)]
    bodies, clouds = shapes.thrown_shapes(seed, random)
    closed = kind not in ("bowl", "groove")
    vertices, faces = (_closed if closed else _sheet)(kind, random)
    mesh = {"shape": "mesh", "unit": "m", "file": {"vertices": vertices.tolist(), "faces": faces.tolist()}}
    surfaces = {kind: mesh | {"friction": 0.5}} | (shapes.ground("plane", random) if closed else {})
    depth_in = functools.partial(_depth_in, vertices, faces, closed)
    return scene(2, bodies, surfaces, sample=0.05), functools.partial(shapes.faults, clouds, depth_in)
