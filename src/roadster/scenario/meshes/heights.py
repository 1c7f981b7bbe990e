"""A grid of heights, from a table or an image. It lies as a map does: x runs along the rows, and y up the page."""

import io
import warnings
from functools import cached_property
from pathlib import Path

import numpy as np

from roadster.errors import InputError
from roadster.orientation import Floats
from roadster.scenario import limits
from roadster.scenario.meshes.triangles import Arrays, Triangles, require_few
from roadster.scenario.tables.grid import parse_grid
from roadster.scenario.tables.text import read_bytes

_IMAGES = {
    ".png": "PNG",
    ".tif": "TIFF",
    ".tiff": "TIFF",
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
    ".bmp": "BMP",
    ".pgm": "PPM",
}
_HIGHEST = 1e12  # Maps mark their gaps with numbers such as -3.4e38.


class Heights(Arrays):
    """`grid` is (rows, columns). If they are `shades`, black is 0 and white is 1."""

    def __init__(self, grid: Floats, source: str, shades: bool = False) -> None:
        _require_size(len(grid), grid.shape[1], source)
        if not (usable := np.abs(grid) < _HIGHEST).all():
            row, column = np.argwhere(~usable)[0] + 1
            raise InputError(f"{source}: has no usable height in row {row}, column {column}. Fill the gap.")
        self.grid, self.shades = grid + 0.0, shades
        super().__init__(source, self.grid)

    @cached_property
    def triangles(self) -> Triangles:
        """Over the unit square about the origin. Each cell is cut from its corner of least x and y."""
        rows, columns = self.grid.shape
        x, y = np.meshgrid(np.linspace(-0.5, 0.5, columns), np.linspace(-0.5, 0.5, rows))
        vertices = np.stack([x, y, self.grid[::-1]], axis=-1).reshape(-1, 3)
        first = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1, 1)
        faces = first + np.array([[0, 1, columns + 1], [0, columns + 1, columns]])
        return Triangles(vertices, faces.reshape(-1, 3), self.source)


def _require_size(rows: int, columns: int, source: str) -> None:
    if min(rows, columns) < 2:
        raise InputError(f"{source}: has {rows} by {columns} heights. Give at least 2 by 2.")
    require_few(2 * (rows - 1) * (columns - 1), source, f"Thin its {rows} by {columns} heights, say to 513 by 513.")


def read_heights(path: Path) -> Heights:
    if path.suffix.lower() in _IMAGES:
        return _from_image(read_bytes(path, limits.MESH_BYTES), str(path))
    return Heights(parse_grid(read_bytes(path), str(path), _require_size), str(path))


def _from_image(data: bytes, source: str) -> Heights:
    from PIL import Image, ImageOps

    try:
        with warnings.catch_warnings(action="ignore"):
            opened = Image.open(io.BytesIO(data), formats=sorted(set(_IMAGES.values())))
            _require_size(opened.height, opened.width, source)
            image = ImageOps.exif_transpose(opened)
            deep = image.mode.startswith(("I", "F"))
            pixels = np.asarray(image if deep else image.convert("RGBA"), dtype=float)
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(f"{source}: has far too many pixels. Shrink it, say to 513 by 513.") from None
    except Exception:  # Each of Pillow's readers fails in its own way.
        raise InputError(f"{source}: is not an image, or is cut short or damaged. Save it again as PNG.") from None
    if deep:
        # A TIFF of floats or signed integers has no white: its numbers are the heights.
        shades = image.mode.startswith("I;16") or (image.mode == "I" and opened.format != "TIFF")
        return Heights(pixels / 65535 if shades else pixels, source, shades)
    if pixels[..., 3].min() < 255:
        raise InputError(f"{source}: has transparent pixels, which have no height. Flatten the image.")
    if np.ptp(pixels[..., :3], axis=2).max() > 2:
        raise InputError(f"{source}: is in colour, and colours have no order of height. Save a greyscale height map.")
    return Heights(pixels[..., 1] / 255, source, shades=True)
