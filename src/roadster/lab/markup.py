"""The page's plain HTML. Every text passes through `escape` here or in controls.py."""

import re
from collections.abc import Iterable, Sequence
from html import escape

from roadster.present.style import Color, tint


def breakable(text: str) -> str:
    """A long name may break after a dot or an underscore, and never within a word."""
    return re.sub(r"(?<=[a-z][._])(?=[a-z])", "<wbr>", escape(text))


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
