"""The page's plain HTML. Every text passes through `escape` here or in controls.py."""

import re
from collections.abc import Iterable, Sequence
from html import escape

from roadster.present.style import Color, tint


def breakable(text: str) -> str:
    """A name may break after a dot, and a very long one after an underscore, but never within a word."""
    marks = "._" if any(len(word) > 22 for word in re.split(r"[\s.]", text)) else "."
    return re.sub(f"(?<=[a-z][{marks}])(?=[a-z])", "<wbr>", escape(text))


def time_left(seconds: float) -> str:
    return f"about {seconds / 60:.0f} min left" if seconds > 100 else f"about {seconds:.0f} s left"


def note(text: str) -> str:
    marked = re.sub("`([^`]+)`", r"<code>\1</code>", escape(text))
    return f'<div class="note">{marked}</div>' if text else ""


def heading(text: str) -> str:
    return f"<h3>{escape(text)}</h3>"


def row(*parts: str) -> str:
    return f'<div class="row">{"".join(parts)}</div>'


def slot(name: str) -> str:
    """A place that a panel's `live` fills."""
    return f'<div id="{name}" data-slot></div>'


def banner(name: str, title: str, text: str, color: Color) -> str:
    paint = f'style="background:{tint(color)}"'
    return f'<div id="{name}" class="banner" role="status" {paint}><b>{escape(title)}</b> {escape(text)}</div>'


def table(name: str, titles: Sequence[str], rows: Iterable[Sequence[str]], attributes: Sequence[str] = ()) -> str:
    """`attributes` has those of each row."""
    lines = ["<tr>" + "".join(f"<th>{escape(title)}</th>" for title in titles) + "</tr>"]
    for index, (first, *cells) in enumerate(rows):
        rest = "".join(f"<td>{escape(cell)}</td>" for cell in cells)
        lines.append(f"<tr {attributes[index] if attributes else ''}><td>{breakable(first)}</td>{rest}</tr>")
    return f'<div id="{name}"><table>{"".join(lines)}</table></div>' if len(lines) > 1 else ""
