"""Drawing a report's pictures into files, with the data behind each figure."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from roadster.analysis.tables import write_csv
from roadster.files import atomically
from roadster.orientation import Floats
from roadster.present import style
from roadster.present.animation import write_animation
from roadster.present.report.content import Picture
from roadster.present.report.plots import SIZE
from roadster.present.scene import Scene

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DOTS_PER_INCH = 180
EQUATION_POINTS = 22
_LONGEST_LINE = 150  # characters of LaTeX, beyond which a list of equations is stacked
_ANIMATION_COST = 6  # in figures

Fingerprints = dict[str, list[float]]


def _fitted(figure: Figure) -> Figure:
    """A figure that was made for a page: its title goes to the slide, and it shrinks so that its text grows."""
    if figure.get_suptitle():
        figure.suptitle("").set_in_layout(False)
    width, height = figure.get_size_inches()
    if width > SIZE[0]:
        figure.set_size_inches(1.08 * SIZE[0], min(1.08 * SIZE[1], 0.9 * height))
    return figure


def _curves(figure: Figure) -> Iterator[tuple[str, Floats]]:
    """The points of every line, bar and cloud of dots, with its panel's title."""
    from matplotlib.collections import PathCollection
    from matplotlib.patches import Rectangle

    for axes in figure.axes:
        shapes = [line.get_xydata() for line in axes.lines if line.get_transform() == axes.transData]
        shapes += [dots.get_offsets() for dots in axes.collections if isinstance(dots, PathCollection)]
        shapes += [[bar.get_bbox().max for bar in axes.patches if isinstance(bar, Rectangle)]]
        shapes += [patch.get_path().vertices for patch in axes.patches if hasattr(patch, "get_data")]
        for points in shapes:
            if np.size(points):
                yield axes.get_title("left") or axes.get_xlabel(), np.asarray(points, dtype=float)


def _write_figure(figure: Figure, path: Path) -> list[float]:
    """Returns the least and greatest value of each curve."""
    with style.styled(), atomically(path) as draft:
        _fitted(figure).savefig(draft, dpi=DOTS_PER_INCH)
    curves = list(_curves(figure))
    rows = ((title, number, *point) for number, (title, points) in enumerate(curves, 1) for point in points.tolist())
    write_csv(path.with_suffix(".csv"), [("panel", "curve", "x", "y"), *rows])
    values = [points[np.isfinite(points[:, 1]), 1] for _, points in curves]
    return [float(extreme(own)) for own in values if len(own) for extreme in (np.min, np.max)]


@style.styled()
def _write_equation(latex: str, path: Path) -> None:
    lines = latex.split(r",\quad ") if len(latex) > _LONGEST_LINE else [latex]
    figure = style.new_figure()
    figure.set_layout_engine(None)
    text = "\n".join(f"${line}$" for line in lines)
    figure.text(0, 0, text, size=EQUATION_POINTS, parse_math=True, math_fontfamily="stix", linespacing=1.4)
    with atomically(path) as draft:
        figure.savefig(draft, dpi=DOTS_PER_INCH, bbox_inches="tight", pad_inches=0.04)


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
            write_animation(replace(picture.source, signals=()), picture.path)
        elif isinstance(picture.source, str):
            _write_equation(picture.source, picture.path)
        else:
            figure = picture.source()
            assert figure is not None
            fingerprints[picture.name] = _write_figure(figure, picture.path)
    return fingerprints
