"""Files that arrive from the page: a scenario, or an STL model. Neither can make the server open a file."""

import io
import warnings
from pathlib import PureWindowsPath

import numpy as np

from roadster.errors import InputError
from roadster.orientation import Floats
from roadster.present.style import plain
from roadster.scenario import Scenario
from roadster.scenario.loading import load_text
from roadster.scenario.tables.text import MEGABYTE, decode

UPLOAD_LIMIT = 16 * MEGABYTE
UPLOAD_LIMIT_TEXT = f"{UPLOAD_LIMIT // MEGABYTE} MB"
_STL_HEADER, _STL_TRIANGLE = 84, 50  # bytes, in the binary form


def file_name(name: str) -> str:
    """The last part of a name that the page sent, fit to show in a message."""
    return plain(PureWindowsPath(name).name) or "the upload"


def too_large(name: str) -> str:
    return f"{file_name(name)}: is larger than the upload limit of {UPLOAD_LIMIT_TEXT}. Choose a smaller file."


def read_scenario(data: bytes, name: str) -> Scenario:
    return load_text(decode(data, name), name)


def read_stl(data: bytes, name: str) -> Floats:
    """The triangles (T, 3, 3) of a binary or text STL file, centred, with their longest extent scaled to 1."""
    count = _binary_count(data)
    triangles = _text_triangles(data, name) if count is None else _binary_triangles(data, count)
    if not len(triangles):
        raise InputError(f"{name}: holds no triangles. Export the model again as STL.")
    # Past this a difference of two coordinates could overflow.
    if not (np.abs(triangles) < 1e300).all():
        raise InputError(f"{name}: has a corner that is not a finite number. Export the model again as STL.")
    low, high = triangles.min(axis=(0, 1)), triangles.max(axis=(0, 1))
    if (extent := (high - low).max()) > 0:
        triangles = (triangles - low) / extent - (high - low) / extent / 2
    if not np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]).any():
        raise InputError(f"{name}: has no triangle with any area, so there is nothing to show. Check the export.")
    return triangles


def _binary_count(data: bytes) -> int | None:
    """The number of triangles, or None for text. A binary file may also begin with "solid", so its length tells."""
    stated = int.from_bytes(data[80:_STL_HEADER], "little")
    room, spare = divmod(len(data) - _STL_HEADER, _STL_TRIANGLE)
    if (stated, spare) != (room, 0) and b"endfacet" in _ascii_part(data):
        return None
    # Exporters that write as they go leave the count at zero. Others pad the file.
    count = stated or (0 if spare else room)
    return count if 0 < count <= room else None


def _ascii_part(data: bytes) -> bytes:
    """Keywords and numbers are ASCII, and the solids' names are not needed, so no encoding has to be known."""
    return data.translate(None, bytes([0, *range(128, 256)])).lower()


def _binary_triangles(data: bytes, count: int) -> Floats:
    from trimesh.exchange.stl import load_stl_binary

    # The header is free text, in any encoding.
    header = bytes(80) + count.to_bytes(4, "little")
    loaded = load_stl_binary(io.BytesIO(header + data[_STL_HEADER : _STL_HEADER + _STL_TRIANGLE * count]))
    with np.errstate(invalid="ignore"):
        return np.asarray(loaded.get("vertices", ()), dtype=float).reshape(-1, 3, 3)


def _text_triangles(data: bytes, name: str) -> Floats:
    from trimesh.exchange.stl import load_stl_ascii

    broken = InputError(f"{name}: is not an STL file, or is cut short or damaged. Export the model again as STL.")
    lines = [line.strip() for line in _ascii_part(data).splitlines()]
    # trimesh searches the whole text for keywords, so it gets the corners alone and none of the solids' names.
    corners = [line for line in lines if line.startswith(b"vertex")]
    solids, ends, facets = (sum(line.startswith(word) for line in lines) for word in (b"solid", b"endsolid", b"facet"))
    if not 0 < solids == ends or len(corners) != 3 * facets or any(len(line.split()) != 4 for line in corners):
        raise broken
    try:
        with warnings.catch_warnings(action="error"):
            loaded = load_stl_ascii(io.BytesIO(b"\n".join([b"solid model", *corners, b"endsolid"])))
        return np.asarray(loaded.get("vertices", ()), dtype=float).reshape(facets, 3, 3)
    except (ValueError, DeprecationWarning):
        raise broken from None
