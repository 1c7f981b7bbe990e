"""What a report says, apart from how a deck, a page or a video lays it out. Every text is plain text."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure

from roadster.present.scene import Scene

MOST_ROWS = 10
"""Of a table on one slide, under its heading."""


class Animation(NamedTuple):
    scene: Scene
    half: bool = False  # It shares its slide with another.
    moment: float | None = None  # the time to show in print, if not its most telling one


@dataclass(eq=False)
class Picture:
    """A figure, an animation, an equation's LaTeX or a user's file. `picture_files.render` draws it and sets `path`."""

    name: str
    description: str
    source: Callable[[], Figure | None] | Animation | str | Path
    roomy: bool = False  # a figure too full to shrink
    path: Path = field(init=False)


@dataclass(frozen=True)
class Table:
    rows: Sequence[Sequence[str]]  # the first is the heading


@dataclass(frozen=True)
class Bullets:
    lines: Sequence[str]


@dataclass(frozen=True)
class Headlines:
    """A few values in large type, each over its label."""

    rows: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Equations:
    rows: Sequence[tuple[str, Picture]]


Block = Picture | Table | Bullets | Headlines | Equations


@dataclass
class Slide:
    title: str
    blocks: Sequence[Block] = ()
    """Side by side. A slide with none opens the deck or a part of it, and its caption is the subtitle."""
    caption: str = ""
    script: Sequence[str] = ()
    """Sentences to speak, the most needed first."""
    split: float = 0.5  # the first block's share of the width
    source: str = ""  # whose solver it shows
    lesson: str = ""  # what the last slide may recall of it

    # The outline decides these.
    section: str = ""
    backup: bool = False  # It goes in the appendix, and is not spoken.
    speaker: str = ""
    speech: str = ""  # what is said: the authors' notes, or as much of the script as there is time for
    seconds: float = 0.0
    notes: str = ""

    def pictures(self) -> Iterator[Picture]:
        for block in self.blocks:
            if isinstance(block, Picture):
                yield block
            elif isinstance(block, Equations):
                yield from (picture for _, picture in block.rows)


def table(heading: Sequence[str], rows: Sequence[Sequence[str]], most: int = MOST_ROWS) -> Table:
    """A table that fits a slide, and says how many rows it leaves out."""
    if len(rows) > most:
        rows = [*rows[: most - 1], (f"and {len(rows) - most + 1} more", *[""] * (len(heading) - 1))]
    return Table([heading, *rows])


def tables(heading: Sequence[str], rows: Sequence[Sequence[str]], most: int = MOST_ROWS) -> list[Table]:
    """All the rows, over as few slides as hold them."""
    each = -(-len(rows) // -(-len(rows) // most)) if rows else 1
    return [Table([heading, *rows[first : first + each]]) for first in range(0, len(rows), each)]
