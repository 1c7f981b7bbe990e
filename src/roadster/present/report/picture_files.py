"""Drawing a report's pictures into files, with the data behind each figure."""

import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from PIL import Image, ImageOps, ImageSequence

from roadster.analysis.export import write_csv
from roadster.errors import InputError
from roadster.files import atomically
from roadster.orientation import Floats
from roadster.present import style
from roadster.present.plots.charts import SMALL_SIZE
from roadster.present.render2d.animation import write_gif
from roadster.present.report.content import Animation, Picture
from roadster.present.report.film import SlideFilm, film_seconds
from roadster.present.report.typesetting import DOTS_PER_INCH, stacked, typeset
from roadster.scenario.tables.text import MEGABYTE, read_bytes

_ANIMATION_COST = 6  # in figures
_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP")
_LARGEST_PICTURE, _MOST_PIXELS = 100 * MEGABYTE, 2400  # across a user's picture, once it is on a slide


def _fitted(figure: Figure, roomy: bool) -> Figure:
    """A figure that was made for a page: its title goes to the slide, and it shrinks so that its text grows."""
    if figure.get_suptitle():
        figure.suptitle("").set_in_layout(False)
    width, height = figure.get_size_inches()
    if width > SMALL_SIZE[0]:
        share = 1.25 if roomy else 1.08
        figure.set_size_inches(share * SMALL_SIZE[0], min(share * SMALL_SIZE[1], 0.9 * height))
    return figure


def _curves(figure: Figure) -> Iterator[tuple[str, Floats]]:
    """The points of every line, bar and cloud of dots, with its panel's title."""
    for axes in figure.axes:
        shapes = [line.get_xydata() for line in axes.lines if line.get_transform() == axes.transData]
        shapes += [dots.get_offsets() for dots in axes.collections if isinstance(dots, PathCollection)]
        shapes += [[bar.get_bbox().max for bar in axes.patches if isinstance(bar, Rectangle)]]
        shapes += [patch.get_path().vertices for patch in axes.patches if hasattr(patch, "get_data")]
        for points in shapes:
            if np.size(points):
                yield axes.get_title("left") or axes.get_xlabel(), np.asarray(points, dtype=float)


def _rounded(values: Floats) -> Floats:
    """To ten figures of each column's largest, which prints shorter."""
    largest = np.nanmax(np.abs(values), axis=0, initial=1e-12, where=np.isfinite(values))
    scale = 10.0 ** (9 - np.floor(np.log10(largest)))
    return np.asarray(np.round(values * scale) / scale)


def _write_figure(figure: Figure, path: Path, roomy: bool) -> list[float]:
    """Returns the least and greatest value of each curve."""
    with style.styled(), atomically(path) as draft:
        _fitted(figure, roomy).savefig(draft, dpi=DOTS_PER_INCH)
    curves = list(_curves(figure))
    rows = (
        (title, number, *point)
        for number, (title, points) in enumerate(curves, 1)
        for point in _rounded(points).tolist()
    )
    write_csv(path.with_suffix(".csv"), [("panel", "curve", "x", "y"), *rows])
    values = [points[np.isfinite(points[:, 1]), 1] for _, points in curves]
    return [float(extreme(own)) for own in values if len(own) for extreme in (np.min, np.max)]


def require_picture(path: Path) -> Path:
    """Refuse a user's picture that cannot be shown."""
    data = read_bytes(path, _LARGEST_PICTURE)
    try:
        with warnings.catch_warnings(action="error"), Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            image.load()
    except Exception:  # Pillow's readers fail in many ways.
        raise InputError(
            f"{path}: is not a picture that can be shown. Save it as PNG, JPEG or GIF, of up to 80 megapixels."
        ) from None
    return path


@lru_cache(maxsize=64)
def _gif_seconds(path: Path, changed: int) -> float:
    with Image.open(path) as image:
        if image.format != "GIF" or not getattr(image, "is_animated", False):
            return 0.0
        # Players slow a frame that asks for almost no time.
        delays = (frame.info.get("duration", 0) for frame in ImageSequence.Iterator(image))
        return sum(delay if delay >= 20 else 100 for delay in delays) / 1e3


def playing_time(picture: Picture) -> float:
    """In seconds, once through. Zero for a still."""
    if isinstance(picture.source, Path):
        return _gif_seconds(picture.source, picture.source.stat().st_mtime_ns)
    return film_seconds(picture.source) if isinstance(picture.source, Animation) else 0.0


def _write_users(picture: Picture, source: Path, folder: Path) -> None:
    """A photograph is turned as its camera was held, which a slide would not do, and loses what the camera noted."""
    with Image.open(source) as image:
        suffix = "gif" if playing_time(picture) else "jpg" if image.format in ("JPEG", "MPO") else "png"
        picture.path = folder / f"{picture.name}.{suffix}"
        with atomically(picture.path) as draft:
            if suffix == "gif":
                draft.write_bytes(source.read_bytes())
                return
            upright = ImageOps.exif_transpose(image).convert("RGB" if suffix == "jpg" else "RGBA")
            upright.thumbnail((_MOST_PIXELS, _MOST_PIXELS))
            upright.save(draft, quality=90)


def render(
    pictures: Sequence[Picture], folder: Path, progress: Callable[[float, str], object]
) -> dict[str, list[float]]:
    """Write each picture and set its path. Returns the range of each figure's curves."""
    costs = [_ANIMATION_COST if isinstance(p.source, Animation) else 1 if callable(p.source) else 0.2 for p in pictures]
    fingerprints = {}
    for index, picture in enumerate(pictures):
        progress(sum(costs[:index]) / sum(costs), picture.name)
        source = picture.source
        picture.path = folder / f"{picture.name}.{'gif' if isinstance(source, Animation) else 'png'}"
        if isinstance(source, Path):
            _write_users(picture, source, folder)
        elif isinstance(source, Animation):
            with atomically(picture.path) as draft:
                write_gif(SlideFilm(source), draft)
        elif isinstance(source, str):
            with atomically(picture.path) as draft:
                stacked(typeset(source)).save(draft)
        else:
            figure = source()
            assert figure is not None
            fingerprints[picture.name] = _write_figure(figure, picture.path, picture.roomy)
    return fingerprints
