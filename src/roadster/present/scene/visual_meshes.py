"""The shapes and mesh files that a scenario gives its bodies to be drawn with."""

import os
from functools import lru_cache

import numpy as np

from roadster.orientation import Floats
from roadster.present.scene.meshes import Mesh, box, rod, sphere
from roadster.present.style import Color
from roadster.scenario import Body, Scenario
from roadster.scenario.meshes.triangles import Triangles

MOST_TRIANGLES = 12_000  # of all a scenario's files together, since an animation paints each in every frame


def files_drawn(body: Body) -> int:
    carried = sum(surface.shape in ("mesh", "terrain") for surface in body.surfaces.values())
    return carried + (body.mesh is not None) + sum(visual.mesh is not None for visual in body.visuals.values())


def triangle_allowance(scenario: Scenario) -> int:
    return max(50, MOST_TRIANGLES // max(sum(map(files_drawn, scenario.bodies.values())), 1))


def thinned(shape: Triangles, most: int, color: Color) -> Mesh:
    """A mesh that a body is made of or carries. A sheet shows from both sides."""
    corners = _coarsened(shape.vertices[shape.faces], most if shape.closed else most // 2)
    return Mesh((*corners, *(() if shape.closed else corners[:, ::-1])), color)


def visual_meshes(body: Body, color: Color, allowance: int) -> tuple[list[Mesh], list[str]]:
    """The meshes in body axes, and the files that are there but cannot be read."""
    meshes, unread = [], []
    for visual in body.visuals.values():
        red, green, blue = color if visual.color is None else (round(255 * share) for share in visual.color)
        paint = (red, green, blue)
        if visual.mesh is None:
            shape = _unit_shape(visual.shape, paint)
        elif not os.path.isfile(visual.mesh):  # noqa: PTH113 - Path raises for a long name. The run has warned.
            continue
        elif len(triangles := _read(visual.mesh, os.stat(visual.mesh).st_mtime_ns, allowance)):  # noqa: PTH116
            shape = Mesh(tuple(triangles), paint)
        else:
            unread.append(visual.mesh)
            continue
        if np.linalg.det(matrix := visual.matrix()) < 0:  # A mirror turns every face inside out.
            shape = Mesh(tuple(face[::-1] for face in shape.faces), paint)
        meshes.append(shape.placed(visual.at, matrix))
    return meshes, unread


def _unit_shape(shape: str, color: Color) -> Mesh:
    if shape == "cylinder":
        return rod((0, 0, -0.5), (0, 0, 0.5), 0.5, color, 24)
    return box((0, 0, 0), (1, 1, 1), color) if shape == "box" else sphere((0, 0, 0), 0.5, (color,))[0]


@lru_cache(64)
def _read(path: str, changed: int, most: int) -> Floats:
    """At most so many triangles, and none if the file cannot be read. `changed` keeps the cache fresh."""
    import trimesh

    try:
        triangles = np.asarray(trimesh.load(path, force="mesh", skip_materials=True).triangles)  # type: ignore[attr-defined]
    except Exception:  # Each of trimesh's readers fails in its own way.
        return np.empty((0, 3, 3))
    return _coarsened(triangles, most) if np.isfinite(triangles).all() else triangles[:0]


def _coarsened(triangles: Floats, most: int) -> Floats:
    """Merge the corners within each cell of a grid, and widen the cells until few enough triangles are left."""
    corners, cells = triangles.reshape(-1, 3), np.sqrt(most)
    while len(triangles) > most:
        places = (corners - corners.min(axis=0)) / (np.ptp(corners, axis=0).max() or 1.0) * cells
        _, cell, counts = np.unique(places.astype(int) @ [1, 2**10, 2**20], return_inverse=True, return_counts=True)
        centres = np.column_stack([np.bincount(cell, values) / counts for values in corners.T])
        faces = np.unique(cell.reshape(-1, 3), axis=0)
        triangles, cells = centres[faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]], 0.8 * cells
    return triangles
