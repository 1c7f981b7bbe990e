"""Fields that hold a mesh or heights, given as a file's name, as numbers, or packed as a stored scenario has them."""

import base64
import os
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, PlainValidator, StrictStr

from roadster.errors import InputError
from roadster.orientation import Floats
from roadster.scenario import limits
from roadster.scenario.meshes.files import read_mesh
from roadster.scenario.meshes.heights import Heights, read_heights
from roadster.scenario.meshes.mending import mended
from roadster.scenario.meshes.triangles import Arrays, Triangles
from roadster.scenario.problems import Problem
from roadster.scenario.quantities import Quantity
from roadster.scenario.tabulated import read_file

_INLINE = "the scenario"
_MOST_IN_ROWS = 600  # numbers; more are written packed
_LENGTH = Quantity("m", above=0)


class Packed(str):
    """Base64 text, which needs no escapes."""


@lru_cache(maxsize=16)
def written(shape: Arrays) -> Any:
    """What a scenario file gives in place of the name of the shape's own file."""
    if sum(array.size for array in shape.arrays) <= _MOST_IN_ROWS:
        rows = [array.tolist() for array in shape.arrays]
        return dict(zip(("vertices", "faces"), rows, strict=True)) if isinstance(shape, Triangles) else rows[0]
    # Little-endian doubles, byte plane by byte plane, which compresses several times better than number by number.
    numbers = np.concatenate([array.ravel() for array in shape.arrays], dtype="<f8")
    data = zlib.compress(numbers.view(np.uint8).reshape(-1, 8).T.tobytes(), 3)
    counts = [len(array) for array in shape.arrays] if isinstance(shape, Triangles) else shape.arrays[0].shape
    return {"counts": list(counts), "packed": Packed(base64.b64encode(data).decode())}


def too_large_to_store(tables: Iterable[Any]) -> bool:
    """Whether the shapes of some tables would not fit in a scenario file. Each is written wherever it is named."""
    shapes = Counter(value for table in tables for value in vars(table).values() if isinstance(value, Arrays))
    if sum(11 * array.size * count for shape, count in shapes.items() for array in shape.arrays) < limits.PACKED_BYTES:
        return False  # even if nothing compresses
    return sum(len(str(written(shape))) * count for shape, count in shapes.items()) > limits.PACKED_BYTES


def _unpacked(table: Mapping[str, Any], mesh: bool) -> list[Floats]:
    try:
        first, second = table["counts"]
        count = 3 * (first + second) if mesh else first * second
        if len(table) != 2 or min(first, second) < 1 or count > 12 * limits.TRIANGLES:
            raise ValueError
        stream = zlib.decompressobj()
        data = stream.decompress(base64.b64decode(table["packed"], validate=True), 8 * count + 1)
        if not stream.eof:
            raise ValueError
        numbers = np.frombuffer(data, np.uint8).reshape(8, count).T.copy().view("<f8")
        return np.split(numbers.reshape(-1, 3), [first]) if mesh else [numbers.reshape(first, second)]
    except (KeyError, TypeError, ValueError, zlib.error):
        raise Problem("is packed, but cut short or damaged. Name the original file in its place.") from None


def _block(rows: Any, remedy: str, *path: str) -> Floats:
    try:
        block = np.array(rows)
    except ValueError:
        raise Problem(f"has rows of different lengths. {remedy}", *path) from None
    if block.ndim != 2 or block.dtype.kind not in "iuf":
        raise Problem(f"is not rows of plain numbers. {remedy}", *path)
    return block.astype(float)


def _as_mesh(value: Any) -> Triangles:
    if isinstance(value, Triangles):
        return value
    if isinstance(value, str | os.PathLike):
        return read_file(read_mesh, value)
    if isinstance(value, Mapping) and "packed" in value:
        vertices, faces = _unpacked(value, mesh=True)
    elif isinstance(value, Mapping) and value.keys() == {"vertices", "faces"}:
        vertices, faces = (_block(value[key], "Give three to a row.", key) for key in ("vertices", "faces"))
    else:
        raise Problem("is not a mesh. Name a file, or write { vertices = [[x, y, z], ...], faces = [[0, 1, 2], ...] }.")
    if vertices.shape[1] != 3 or faces.shape[1] != 3 or not np.isin(faces, np.arange(len(vertices))).all():
        raise Problem("is not a mesh. Give each vertex 3 coordinates, and each face 3 vertices counted from 0.")
    try:
        return mended(vertices, faces, _INLINE)
    except InputError as error:
        raise Problem(str(error).removeprefix(f"{_INLINE}: ")) from None


def _as_heights(value: Any) -> Heights:
    if isinstance(value, Heights):
        return value
    if isinstance(value, str | os.PathLike):
        return read_file(read_heights, value)
    remedy = "Name a table or an image, or write [[0, 0.1, 0], [0, 0.2, 0]], with any unit or formula in height_scale."
    grid = _unpacked(value, mesh=False)[0] if isinstance(value, Mapping) else _block(value, remedy)
    try:
        return Heights(grid, _INLINE)
    except InputError as error:
        raise Problem(str(error).removeprefix(f"{_INLINE}: ")) from None


@lru_cache(maxsize=64)
def metres(unit: str) -> float:
    """The length of a unit such as "mm" or "2.5 cm"."""
    text = unit.strip()
    if not any(map(str.isalpha, text)) or text.startswith("="):
        raise Problem('is not a unit of length. Write one such as "mm", "in" or "m".')
    return float(_LENGTH.validate(f"1 {text}" if text[0].isalpha() else text))


def _is_unit(unit: str) -> str:
    metres(unit)
    return unit


def check_unit(mesh: Triangles | None, unit: str | None) -> None:
    if mesh is not None and unit is None:
        raise Problem('is missing. A mesh file does not say what its numbers mean: add unit = "mm" or "m".', "unit")
    if mesh is None and unit is not None:
        raise Problem("has no meaning without a mesh. Remove it.", "unit")


_MESH = PlainValidator(_as_mesh, json_schema_input_type=str | dict[str, Any])
MeshFile = Annotated[Triangles, _MESH]
OptionalMesh = Annotated[Triangles | None, _MESH]
MeshUnit = Annotated[StrictStr, AfterValidator(_is_unit)] | None
HeightGrid = Annotated[
    Heights, PlainValidator(_as_heights, json_schema_input_type=str | list[list[float]] | dict[str, Any])
]
