"""Fuzz the readers of meshes and heights: any bytes must give sound triangles or an InputError.

Needs `pip install atheris`. Run from the project's root:

    python fuzz/meshes.py -max_total_time=120 -rss_limit_mb=2048 -timeout=10
"""

import io
import sys
import tempfile
import warnings
from pathlib import Path

import atheris
import numpy as np
import trimesh
from PIL import Image

with atheris.instrument_imports(include=["roadster.scenario.meshes", "roadster.scenario.tables"]):
    from roadster.errors import InputError
    from roadster.scenario.meshes.convex import is_flat, wrapping
    from roadster.scenario.meshes.files import read_mesh
    from roadster.scenario.meshes.heights import read_heights
    from roadster.scenario.meshes.mending import mended

MESHES, HEIGHTS = ("stl", "obj", "ply", "off", "glb"), ("csv", "png", "tiff")
KINDS = (*MESHES, *HEIGHTS)


def seed(kind: str) -> bytes:
    if kind == "csv":
        return b"ncols 3\nNODATA_value -9\n0,0.5,1\n2,1e1,3\n"
    file = io.BytesIO()
    if kind in MESHES:
        trimesh.creation.box((1, 2, 4)).export(file, kind, **({"encoding": "ascii"} if kind == "ply" else {}))
    else:
        Image.fromarray(np.arange(12, dtype="u2").reshape(3, 4)).save(file, kind)
    return file.getvalue()


def check(data: bytes) -> None:
    """The first byte chooses the kind of file."""
    kind = KINDS[sum(data[:1]) % len(KINDS)]
    (path := Path(folder, f"fuzz.{kind}")).write_bytes(data[1:])
    with warnings.catch_warnings(action="error"):
        try:
            found = read_mesh(path) if kind in MESHES else read_heights(path).triangles
        except InputError:
            return
        first, second, third = found.vertices[found.faces.T]
        assert np.cross(second - first, third - first).any(axis=1).all()
        if kind in MESHES:
            assert mended(found.vertices, found.faces, "again") == found
            assert is_flat(found.vertices) or 4 <= len(wrapping(found).points) <= 64
            assert not found.closed or np.isfinite(found.solid[2]).all()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as corpus, tempfile.TemporaryDirectory() as folder:
        for number, kind in enumerate(KINDS):
            Path(corpus, kind).write_bytes(bytes([number]) + seed(kind))
        atheris.Setup([*sys.argv, corpus], check)
        atheris.Fuzz()
