"""Drawing a report's pictures into files, with the data behind each figure."""

import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from PIL import Image, ImageDraw, ImageOps

from roadster.analysis.export import write_csv
from roadster.files import atomically
from roadster.orientation import Floats
from roadster.present import style
from roadster.present.plots.charts import SMALL_SIZE
from roadster.present.render2d.animation import HEADER, Film, write_gif
from roadster.present.render2d.canvas import font
from roadster.present.report.content import Picture
from roadster.present.scene import Scene

DOTS_PER_INCH = 180
EQUATION_POINTS = 22
_LONGEST_LINE = 150  # characters of LaTeX, beyond which a list of equations is stacked
_ANIMATION_COST = 6  # in figures

Fingerprints = dict[str, list[float]]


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


@style.styled()
def _typeset(latex: str) -> Image.Image:
    """Cropped by its ink, since mathtext's own box cuts fractions short."""
    figure = style.new_figure(size=(min(2 + 0.2 * len(latex), 60), 2))
    figure.set_dpi(DOTS_PER_INCH)
    figure.text(0.005, 0.5, f"${latex}$", size=EQUATION_POINTS, parse_math=True, math_fontfamily="stix")
    pixels = io.BytesIO()
    figure.savefig(pixels, format="rgba", dpi=DOTS_PER_INCH)
    image = Image.frombytes("RGBA", figure.canvas.get_width_height(), pixels.getvalue()).convert("RGB")
    return image.crop(ImageOps.invert(image).getbbox())


def _write_equation(latex: str, path: Path) -> None:
    lines = [_typeset(line) for line in (latex.split(r",\quad ") if len(latex) > _LONGEST_LINE else [latex])]
    gap = DOTS_PER_INCH // 12
    tops = np.cumsum([gap, *(line.height + gap for line in lines)]).tolist()
    sheet = Image.new("RGB", (max(line.width for line in lines) + 2 * gap, tops[-1]), style.WHITE)
    for line, top in zip(lines, tops, strict=False):
        sheet.paste(line, (gap, top))
    with atomically(path) as draft:
        sheet.save(draft)


class _SlideFilm(Film):
    """The view alone, whose heading has room for the name, the pace and the clock only in this order."""

    def _draw_heading(self) -> None:
        heading = f"{style.plain(self._viewport.frames.title, 20)}  ({self.pace.rpartition(': ')[2]})"
        draw, note = ImageDraw.Draw(self._page), self._viewport.frames.note
        draw.text((12, 14 if note else HEADER // 2), heading, style.INK, font(19, bold=True), anchor="lm")
        draw.text((12, 34), style.plain(note), style.INK, font(12), anchor="lm")


def render(pictures: Sequence[Picture], folder: Path, progress: Callable[[float, str], object]) -> Fingerprints:
    """Write each picture and set its path."""
    costs = [
        _ANIMATION_COST if isinstance(p.source, Scene) else 0.2 if isinstance(p.source, str) else 1 for p in pictures
    ]
    fingerprints = {}
    for index, picture in enumerate(pictures):
        progress(sum(costs[:index]) / sum(costs), picture.name)
        picture.path = folder / f"{picture.name}.{'gif' if isinstance(picture.source, Scene) else 'png'}"
        if isinstance(picture.source, Scene):
            with atomically(picture.path) as draft:
                write_gif(_SlideFilm(replace(picture.source, signals=())), draft)
        elif isinstance(picture.source, str):
            _write_equation(picture.source, picture.path)
        else:
            figure = picture.source()
            assert figure is not None
            fingerprints[picture.name] = _write_figure(figure, picture.path, picture.roomy)
    return fingerprints
