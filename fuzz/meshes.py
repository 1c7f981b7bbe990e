"""Fuzz meshes and height maps. Each that is accepted is landed on, and a mesh is also dropped as a body.

An input's first line names the kind of file, and the rest is that file.
"""

import contextlib
import io
import struct
from pathlib import Path
from random import Random

import numpy as np
import trimesh
from campaign import fuzz, use
from edits import other_number, text_editor
from PIL import Image

import roadster
from roadster.scenario.meshes.convex import is_flat, wrapping
from roadster.scenario.meshes.files import read_mesh
from roadster.scenario.meshes.heights import read_heights
from roadster.scenario.meshes.mending import mended

MESHES, HEIGHTS = (b"stl", b"obj", b"ply", b"off", b"glb"), (b"csv", b"png", b"tiff", b"pgm")
GRID = b"csv\nncols 3\nNODATA_value -9\n0,0.5,1\n2,1e1,3\n0,0,0\n"


def saved(mesh: trimesh.Trimesh, kind: str, **options: str) -> bytes:
    data = mesh.export(file_type=kind, **options)
    return kind[:3].encode() + b"\n" + (data.encode() if isinstance(data, str) else data)


def picture(kind: str, numbers: str) -> bytes:
    Image.fromarray(np.arange(12, dtype=numbers).reshape(3, 4)).save(file := io.BytesIO(), kind.replace("pgm", "ppm"))
    return f"{kind}\n".encode() + file.getvalue()


BOX, BALL = trimesh.creation.box((1, 2, 4)), trimesh.creation.icosahedron()
HOLLOW = trimesh.util.concatenate(BOX, trimesh.Trimesh(BALL.vertices / 4, BALL.faces[:, ::-1]))
SHEET = trimesh.Trimesh(BALL.vertices, BALL.faces[:7])
TEXTS = [GRID, saved(BOX, "ply", encoding="ascii"), saved(BOX, "stl_ascii"), saved(BALL, "off")]
TEXTS += [saved(mesh, "obj") for mesh in (BOX, HOLLOW, SHEET)]
TEXTS += [
    b"obj\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 0.5 0.5 1\nf 4/1 3/1 2/1 1/1\nf 1 2 -1\nf 2 3 5\nf 3 4 5\nf 4 1 5\n"
]
SEEDS = [*TEXTS, *(saved(BOX, kind) for kind in ("stl", "ply", "glb"))]
SEEDS += [picture("png", "u2"), picture("tiff", "f4"), picture("pgm", "u1")]
edit_text = text_editor(TEXTS)


def edit(data: bytes, rng: Random) -> bytes:
    if b"\0" not in data or len(data) < 8:
        return edit_text(data, rng)
    place = rng.randrange(4, len(data) - 3)
    number = struct.pack("<f", np.clip(other_number(1, rng), -3e38, 3e38))
    new = rng.choice(
        [number, struct.pack("<i", rng.randint(-1, 40)), bytes([rng.randrange(256)]), b"%d" % (place % 10)]
    )
    return data[:place] + new + data[place + len(new) :]


def check(path: Path) -> None:
    kind, _, data = path.read_bytes().partition(b"\n")
    (file := path.with_suffix("." + (kind.decode() if kind in MESHES + HEIGHTS else "obj"))).write_bytes(data)
    found = read_heights(file).triangles if kind in HEIGHTS else read_mesh(file)
    first, second, third = found.vertices[found.faces.T]
    assert np.cross(second - first, third - first).any(axis=1).all()
    size = float(np.abs(found.vertices).max())
    if kind in HEIGHTS:
        land_on({"shape": "terrain", "heights": str(file), "size": [2, 2], "height_scale": 1 / size}, path.parent)
        return
    assert mended(found.vertices, found.faces, "again") == found, "mending it again changes it"
    assert is_flat(found.vertices) or 4 <= len(wrapping(found).points) <= 64
    assert not found.closed or np.isfinite(found.solid[2]).all()
    unit = f"{1 / size!r} m"
    land_on({"shape": "mesh", "file": str(file), "unit": unit}, path.parent)
    with contextlib.suppress(roadster.InputError):  # It may be flat.
        shape = {"mesh": str(file), "unit": unit}
        rock = {"mass": 1, "contacts": {"skin": shape | {"at": [0, 0, 0], "restitution": 0.3}}}
        drop({"rock": rock | (shape if found.closed else {"inertia": 0.3})}, {"shape": "plane"}, path.parent)


def land_on(ground: dict, folder: Path) -> None:
    shapes = {"ball": {"radius": 0.1, "restitution": 0.5}, "cube": {"size": [0.2, 0.2, 0.2], "stiffness": 1e5}}
    body = {"mass": 1, "inertia": 0.01}
    drop({name: body | {"contacts": {"skin": own | {"at": [0, 0, 0]}}} for name, own in shapes.items()}, ground, folder)


def drop(bodies: dict, ground: dict, folder: Path) -> None:
    """Everything lies within a metre of the origin."""
    for place, body in enumerate(bodies.values()):
        body |= {"position": [0.25 * place, 0, 1.8], "velocity": [0, 0.1, -6], "rates": [1, 2, 0]}
    run = {"duration": 0.3, "sample": 0.05}
    use(roadster.Scenario(run=run, surfaces={"ground": ground}, bodies=bodies), folder)


if __name__ == "__main__":
    fuzz("fuzz.mesh", check, SEEDS, edit)
