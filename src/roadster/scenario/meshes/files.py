"""Mesh files, most of them read through trimesh."""

import io
import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from roadster.errors import InputError
from roadster.orientation import Floats
from roadster.scenario import limits
from roadster.scenario.meshes.mending import mended
from roadster.scenario.meshes.obj import obj_triangles
from roadster.scenario.meshes.stl import stl_triangles
from roadster.scenario.meshes.triangles import Triangles, require_few
from roadster.scenario.tables.text import decode, read_bytes

KINDS = ("stl", "obj", "ply", "off", "glb", "gltf")
_HEADERS = {
    "ply": re.compile(
        rb"ply(?>.*?element vertex )(?P<vertices>\d{1,18}+)(?>.*?element face )(?P<faces>\d{1,18}+).*?end_header", re.S
    ),
    "off": re.compile(rb"\s*\w*OFF\s+(?P<vertices>\d{1,18})\s+(?P<faces>\d{1,18}).*"),
}


def read_mesh(path: Path) -> Triangles:
    kind = path.suffix.lower().removeprefix(".")
    data = read_bytes(path, limits.MESH_BYTES)
    if kind not in KINDS:
        raise InputError(f"{path}: is not a known kind of mesh. Export it as one of: {', '.join(KINDS).upper()}.")
    if kind == "stl":
        corners = stl_triangles(data, str(path))
    else:
        plain = _plain(data, kind, path)
        corners = obj_triangles(plain, str(path)) if kind == "obj" else _triangles(plain, kind, path)
    return mended(corners.reshape(-1, 3), np.arange(3 * len(corners)).reshape(-1, 3), str(path))


def _plain(data: bytes, kind: str, path: Path) -> bytes:
    """A file as its reader expects it. One that says it has too many faces is refused before it is parsed."""
    if kind == "glb" or (kind == "ply" and b"format binary" in data[:1000]):
        plain = data
    else:
        plain = (data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if data.isascii() else b"") or b"\0"
        plain = (decode(data, str(path)).encode() if b"\0" in plain else plain).strip(b" \t\n\x1a") + b"\n"
    if kind == "off":
        plain = re.sub(rb"#.*", b"", plain)
    if kind in _HEADERS and (stated := _HEADERS[kind].match(plain[:10_000])):
        require_few(int(stated["faces"]), str(path))
        if b"format binary" not in stated[0]:
            _require_whole(plain[stated.end() :], int(stated["vertices"]), int(stated["faces"]), path)
    return plain


def _require_whole(text: bytes, vertices: int, faces: int, path: Path) -> None:
    """trimesh takes a text that is cut short for a mesh with fewer faces."""
    lines = [line for line in text.splitlines() if line.strip()]
    count, *corners = lines[vertices + faces - 1].split() if 0 < vertices + faces <= len(lines) else [b"4"]
    if faces and count.isdigit() and len(corners) < int(count[:9]):
        raise InputError(f"{path}: is cut short: it lacks some of its {faces:,} faces. Export it again.")


def _triangles(data: bytes, kind: str, path: Path) -> Floats:
    import trimesh

    try:
        with warnings.catch_warnings(action="ignore"):
            scene: Any = trimesh.load(io.BytesIO(data), kind, force="scene", process=False, skip_materials=True)
            placed = [scene.graph[node] for node in scene.graph.nodes_geometry]
            parts = [(scene.geometry[name], matrix) for matrix, name in placed]
            parts = [(part, matrix) for part, matrix in parts if isinstance(part, trimesh.Trimesh) and len(part.faces)]
            require_few(sum(len(part.faces) for part, _ in parts), str(path))
            return np.concatenate([np.empty((0, 3, 3)), *(_placed(part, matrix) for part, matrix in parts)])
    except InputError:
        raise
    except Exception:  # Each of trimesh's readers fails in its own way.
        remedy = "If it keeps its numbers in a second file, export it as GLB." if kind == "gltf" else "Export it again."
        raise InputError(f"{path}: is not {kind.upper()}, or is cut short or damaged. {remedy}") from None


def _placed(part: Any, matrix: Floats) -> Floats:
    corners = (np.asarray(part.vertices) @ matrix[:3, :3].T + matrix[:3, 3])[np.asarray(part.faces)].reshape(-1, 3, 3)
    return np.asarray(corners[:, ::-1] if np.linalg.det(matrix) < 0 else corners)
