"""STL files, binary or text, with the slips that exporters make."""

import io
import warnings

import numpy as np

from roadster.errors import InputError
from roadster.orientation import Floats
from roadster.scenario.meshes.triangles import require_few

_STL_HEADER, _STL_TRIANGLE = 84, 50  # bytes, in the binary form


def stl_triangles(data: bytes, name: str) -> Floats:
    """The corners (T, 3, 3) as they are written."""
    count = _binary_count(data)
    require_few(count or _ascii_part(data).count(b"endfacet"), name)
    return _text_triangles(data, name) if count is None else _binary_triangles(data, count)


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
