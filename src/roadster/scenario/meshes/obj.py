"""OBJ files, of which only the vertices and faces matter.

trimesh's reader counts a negative index from the file's last vertex, drops a broken face, and covers the notch of a
concave one, all without a word.
"""

import re
from itertools import chain

import numpy as np

from roadster.errors import InputError
from roadster.orientation import Floats
from roadster.scenario.meshes.triangles import Indices, require_few


def obj_triangles(text: bytes, name: str) -> Floats:
    """The corners (T, 3, 3), from a text with Unix line ends."""
    require_few(len(re.findall(rb"\n[ \t]*f[ \t]", text)), name)
    lines = re.findall(rb"^[ \t]*([vf])(?!\S)([^#\n]*)", text.replace(b"\\\n", b" "), re.MULTILINE)
    is_face = np.array([kind == b"f" for kind, _ in lines], dtype=bool)
    faces = [re.sub(rb"/\S*", b"", rest).split() for kind, rest in lines if kind == b"f"]
    sizes = np.array([len(face) for face in faces], dtype=np.int64)
    require_few(int((sizes - 2).sum()), name)
    broken = f"{name}: is not OBJ, or is cut short or damaged"
    try:
        points = np.array([rest.split()[:3] for kind, rest in lines if kind == b"v"], dtype=float)
        points, written = points.reshape((~is_face).sum(), 3), np.array([*map(int, chain(*faces))], dtype=np.int64)
    except (ValueError, OverflowError):
        raise InputError(f"{broken}: a vertex or face lacks plain numbers, with points for decimals.") from None
    # An index counts from 1, or back from the last vertex above its face.
    corners = written + np.where(written < 0, np.repeat(np.cumsum(~is_face)[is_face], sizes), -1)
    if (sizes < 3).any() or (corners < 0).any() or (corners >= len(points)).any():
        raise InputError(f"{broken}: a face lacks three of its {len(points):,} vertices, which count from 1.")
    return _triangulated(points[corners], sizes)


def _triangulated(corners: Floats, sizes: Indices) -> Floats:
    """Each face is a fan about its first corner, unless that would fold over."""
    starts, owner = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(sizes)), sizes - 2)
    second = np.arange(len(owner)) + 2 * owner + 1
    fans = corners[np.column_stack([starts[owner], second, second + 1])]
    with np.errstate(all="ignore"):  # Numbers that are too large are refused when the mesh is mended.
        areas, normals = np.cross(fans[:, 1] - fans[:, 0], fans[:, 2] - fans[:, 0]), np.zeros((len(sizes), 3))
        np.add.at(normals, owner, areas)
        folds = (areas * normals[owner]).sum(axis=1)
        concave = np.unique(owner[(folds < 0) & np.isfinite(folds)])
        clipped = [_ears(corners[starts[face] : starts[face] + sizes[face]], normals[face]) for face in concave]
    return np.concatenate([fans[~np.isin(owner, concave)], *clipped])


def _ears(outline: Floats, normal: Floats) -> Floats:
    from mapbox_earcut import triangulate_float64

    flat = np.delete(outline, np.abs(normal).argmax(), axis=1)
    ears = triangulate_float64(np.ascontiguousarray(flat), np.array([len(flat)], dtype=np.uint32))
    triangles: Floats = outline[ears.reshape(-1, 3)]
    areas = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    return triangles if areas.sum(axis=0) @ normal > 0 else triangles[:, ::-1]
