"""What a report says, apart from how a deck or a page lays it out. Every text is plain text."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from matplotlib.figure import Figure

from roadster.present.scene import Scene

MOST_ROWS = 10
"""Of a table on one slide, under its heading."""


@dataclass(eq=False)
class Picture:
    """A figure, an animation of a scene, or an equation's LaTeX. `picture_files.render` draws it and sets `path`."""

    name: str
    description: str
    source: Callable[[], Figure | None] | Scene | str
    roomy: bool = False  # a figure too full to shrink
    path: Path = field(init=False)


@dataclass(frozen=True)
class Table:
    rows: Sequence[Sequence[str]]  # the first is the heading


@dataclass(frozen=True)
class Bullets:
    lines: Sequence[str]


@dataclass(frozen=True)
class Equations:
    rows: Sequence[tuple[str, Picture]]


Block = Picture | Table | Bullets | Equations


@dataclass
class Slide:
    title: str
    blocks: Sequence[Block] = ()
    """Side by side. A slide with none opens the deck or a part of it, and its caption is the subtitle."""
    caption: str = ""
    script: Sequence[str] = ()
    """Sentences to speak, the most needed first."""
    split: float = 0.5  # the first block's share of the width
    backup: bool = False  # It goes in the appendix, and is not spoken.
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
