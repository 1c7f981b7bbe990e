"""Files that arrive from the page: a scenario, or an STL model. Neither can make the server open a file."""

from pathlib import PureWindowsPath

import numpy as np

from roadster.errors import InputError
from roadster.orientation import Floats
from roadster.present.style import plain
from roadster.scenario import Scenario
from roadster.scenario.loading import load_text
from roadster.scenario.meshes.stl import stl_triangles
from roadster.scenario.tables.text import MEGABYTE, decode

UPLOAD_LIMIT = 16 * MEGABYTE
UPLOAD_LIMIT_TEXT = f"{UPLOAD_LIMIT // MEGABYTE} MB"


def file_name(name: str) -> str:
    """The last part of a name that the page sent, fit to show in a message."""
    return plain(PureWindowsPath(name).name) or "the upload"


def too_large(name: str) -> str:
    return f"{file_name(name)}: is larger than the upload limit of {UPLOAD_LIMIT_TEXT}. Choose a smaller file."


def read_scenario(data: bytes, name: str) -> Scenario:
    return load_text(decode(data, name), name)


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
