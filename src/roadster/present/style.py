"""The colours and plot conventions that every picture shares. Matplotlib is imported only when a figure is made."""

from __future__ import annotations

import math
import os
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from roadster.files import atomically
from roadster.wording import kilo

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Color = tuple[int, int, int]

INK: Color = (33, 41, 54)
MUTED: Color = (104, 115, 130)
FAINT: Color = (224, 228, 234)
WHITE: Color = (255, 255, 255)
SKY: Color = (240, 245, 251)
ROAD: Color = (205, 210, 217)
STRUCTURE: Color = (150, 163, 181)
PASS: Color = (24, 134, 75)
FAIL: Color = (204, 32, 44)
TARGET: Color = (214, 60, 150)
TRAIL: Color = (70, 100, 150)

AXIS_COLORS: tuple[Color, ...] = ((222, 45, 38), (30, 160, 70), (37, 99, 235))
SERIES_COLORS: tuple[Color, ...] = (
    (0, 114, 178),
    (213, 94, 0),
    (0, 158, 115),
    (170, 85, 160),
    (200, 150, 0),
    (70, 170, 225),
    (120, 85, 60),
    (110, 110, 110),
)
BODY_COLORS: tuple[Color, ...] = ((200, 42, 52), (38, 112, 190), (232, 140, 30), (30, 150, 120), (140, 90, 180))
FORCE_COLORS: dict[str, Color] = {
    "thrust": (240, 170, 0),
    "resultant": (176, 112, 0),
    "contact": (0, 160, 160),
    "suction": (150, 70, 210),
    "aero": (40, 150, 235),
    "applied": (232, 95, 160),
    "joint": (20, 165, 90),
    "gravity": (60, 66, 78),
}

# A 16:9 slide less its title, in inches.
SLIDE_SIZE = (12.0, 6.2)
DOTS_PER_INCH = 130


def tint(color: Color) -> str:
    """The colour as Matplotlib and HTML spell it."""
    return "#{:02x}{:02x}{:02x}".format(*color)


def plain(text: str, limit: int = 80) -> str:
    """A user's text on one printable line of bounded length. `styled` keeps its dollar signs literal."""
    line = "".join(letter if letter.isprintable() else " " for letter in text)
    return line if len(line) <= limit else line[: limit - 1] + "…"


def clock(time: float, span: float) -> str:
    """A time, with as many decimals as tell apart the moments of a run this long."""
    return f"{time:.{max(0, 2 - math.floor(math.log10(span or 1)))}f} s"


def newtons(force: float) -> str:
    return kilo(force, "N")


_SETTINGS: dict[Any, Any] = {
    "font.size": 12,
    "text.parse_math": False,
    "text.usetex": False,
    "text.color": tint(INK),
    "figure.facecolor": "white",
    "figure.titlesize": 15,
    "figure.titleweight": "bold",
    "axes.titlesize": 12,
    "axes.titlelocation": "left",
    "axes.edgecolor": tint(MUTED),
    "axes.labelcolor": tint(INK),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.formatter.use_mathtext": False,
    "axes.formatter.limits": (-4, 6),
    "grid.color": tint(FAINT),
    "lines.linewidth": 1.8,
    "xtick.color": tint(MUTED),
    "ytick.color": tint(MUTED),
    "xtick.labelsize": 11,
    "ytick.labelsize": 11,
    "legend.fontsize": 10,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "roadster",
}
# Matplotlib's settings are global, and the lab draws from several threads.
_SETTINGS_LOCK = threading.RLock()


@contextmanager
def styled() -> Iterator[None]:
    """Apply the house style, and none of the user's, while a figure is built. Also a decorator: `@styled()`.

    Mathtext is off, so that users' names stay text. Give a logarithmic axis a plain formatter such as "{x:g}".
    """
    import matplotlib.style
    from matplotlib.rcsetup import cycler

    cycle: dict[Any, Any] = {"axes.prop_cycle": cycler(color=[tint(color) for color in SERIES_COLORS])}
    with _SETTINGS_LOCK, matplotlib.style.context(["default", _SETTINGS | cycle]), warnings.catch_warnings():
        # A name in a script that the font lacks shows as boxes, which says as much as the warning does.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def new_figure(title: str = "", size: tuple[float, float] = SLIDE_SIZE) -> Figure:
    """An empty figure that needs neither pyplot nor a display. Call it inside `styled`."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    figure = Figure(figsize=size, dpi=DOTS_PER_INCH, layout="constrained")
    FigureCanvasAgg(figure)
    if title:
        figure.suptitle(plain(title, 100), x=0.01, horizontalalignment="left")
    return figure


def save_figure(figure: Figure, stem: str | os.PathLike[str], formats: tuple[str, ...] = ("png", "svg")) -> list[Path]:
    """Write STEM.png and STEM.svg atomically, and return their paths."""
    paths = [Path(f"{os.fspath(stem)}.{suffix}") for suffix in formats]
    with styled():
        if (engine := figure.get_layout_engine()) is not None:
            # Lay out once here, or savefig draws everything twice for each format.
            engine.execute(figure)
            figure.set_layout_engine(None)
        for path in paths:
            with atomically(path) as draft:
                figure.savefig(draft, dpi=DOTS_PER_INCH, metadata={"Date": None} if path.suffix == ".svg" else None)
    return paths


def save_figures(figures: Iterable[tuple[str, Figure]], folder: Path) -> list[Path]:
    """`save_figure` for each named figure in turn."""
    return [path for name, figure in figures for path in save_figure(figure, folder / name)]
