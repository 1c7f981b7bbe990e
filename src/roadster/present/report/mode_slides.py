"""The slides made from the folder of `modes`."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.figure import Figure
from pydantic import BaseModel, FiniteFloat

from roadster.present import style
from roadster.present.plots.mode_figures import complex_plane
from roadster.present.report.chapters import Chapter
from roadster.present.report.content import Block, Picture, Slide, table
from roadster.present.report.folder_slides import read_record
from roadster.present.report.picture_files import require_picture
from roadster.wording import three

_MOST_LISTED, _MOST_SPOKEN = 7, 2


class _Mode(BaseModel):
    mode: int
    real: FiniteFloat
    imaginary: FiniteFloat
    frequency: FiniteFloat
    damping_ratio: FiniteFloat
    stability: str
    leading: str


class _Modes(BaseModel):
    about: str
    verdict: str
    modes: list[_Mode]


@style.styled()
def _figure(modes: Sequence[_Mode]) -> Figure:
    figure = style.new_figure(size=(4.2, 4.0))
    axes = figure.subplots()
    for own in modes:
        color = style.tint(style.FAIL if own.stability == "unstable" else style.SERIES_COLORS[0])
        axes.plot([own.real] * 2, [own.imaginary, -own.imaginary], "x", color=color, ms=10, mew=2.5)
    labels: dict[tuple[float, float], list[str]] = {}
    for own in modes[:_MOST_LISTED]:
        labels.setdefault((float(f"{own.real:.3g}"), float(f"{own.imaginary:.3g}")), []).append(str(own.mode))
    for place, numbers in labels.items():
        axes.annotate(", ".join(numbers), place, (8, 0), textcoords="offset points", va="center")
    complex_plane(axes, np.array([complex(own.real, sign * own.imaginary) for own in modes for sign in (1, -1)]))
    return figure


def _frequency(mode: _Mode) -> str:
    return f"{three(mode.frequency)} Hz" if mode.frequency else "no swing"


def modes(chapter: Chapter) -> Iterator[Slide]:
    """Their eigenvalues, then any animations and root locus that the command drew."""
    if chapter.command != "modes" or chapter.folder is None:
        return
    found = read_record(chapter, _Modes)
    leaders = {own.mode: style.plain(own.leading.partition(" ")[0], 20) for own in found.modes}
    rows = [(str(own.mode), _frequency(own), f"{own.damping_ratio:.2g}", leaders[own.mode]) for own in found.modes]
    blocks: list[Block] = [table(("Mode", "Frequency", "Damping", "Mostly"), rows, _MOST_LISTED)]
    blocks[:0] = [chapter.figure("modes", "The eigenvalues", _figure, found.modes)] * bool(rows)
    script = ["Any small motion is a sum of these modes.", "A cross on the right grows, and one on the left dies away."]
    caption = style.plain(f"Linearised about {found.about}. {found.verdict}", 250)
    yield Slide("the modes of small motion", blocks, caption, [*script, found.verdict], 0.4, lesson=caption)
    drawn = [(own, path) for own in found.modes if (path := chapter.folder / f"mode-{own.mode}.gif").is_file()]
    for count, (own, path) in enumerate(drawn):
        picture = Picture(f"{chapter.key}-mode-{own.mode}", f"An animation of mode {own.mode}", require_picture(path))
        script = [f"This is mode {own.mode} alone, much enlarged.", f"Watch {leaders[own.mode]}, which leads it."]
        yield Slide(f"mode {own.mode}, {_frequency(own)}", [picture], script=script, backup=count >= _MOST_SPOKEN)
    if (path := chapter.folder / "locus.png").is_file():
        picture = Picture(f"{chapter.key}-locus", "The root locus", require_picture(path))
        script = ["Here the eigenvalues move as one parameter changes.", "Look for any that crosses into growth."]
        yield Slide("the root locus", [picture], script=script)
