"""Files as they arrive from the page, and the reading of an STL model."""

import base64
from collections.abc import Sequence
from pathlib import PureWindowsPath
from typing import Any

import numpy as np

from roadster.errors import InputError
from roadster.orientation import Floats
from roadster.present.style import plain
from roadster.scenario.meshes.stl import stl_triangles
from roadster.scenario.tables.text import MEGABYTE

UPLOAD_LIMIT = 16 * MEGABYTE
BATCH_LIMIT = 32 * MEGABYTE  # In base64 it fits viser's largest message.
UPLOAD_LIMIT_TEXT = f"{UPLOAD_LIMIT // MEGABYTE} MB"


def file_name(name: str) -> str:
    """The last part of a name that the page sent, fit to show in a message."""
    return plain(PureWindowsPath(name).name, 255) or "the upload"


def received(described: Sequence[Any]) -> dict[str, bytes]:
    """The files of one upload, from their names, sizes and base64 as page.js sends them."""
    for name, size, contents in described:
        if max(size, len(contents or "") * 3 // 4 - 2) > UPLOAD_LIMIT:
            raise InputError(f"{file_name(name)}: is larger than the upload limit of {UPLOAD_LIMIT_TEXT}.")
    if sum(size for _, size, _ in described) > BATCH_LIMIT:
        raise InputError(f"These files are larger than {BATCH_LIMIT // MEGABYTE} MB together. Upload some at a time.")
    for name, _, contents in described:
        if contents is None:
            raise InputError(f"{file_name(name)}: could not be read by the browser. Check that it is a file.")
    return {file_name(name): base64.b64decode(contents) for name, _, contents in described}


def read_stl(data: bytes, name: str) -> Floats:
    """The triangles (T, 3, 3) of a binary or text STL file, centred, with their longest extent scaled to 1."""
    triangles = stl_triangles(data, name)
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
