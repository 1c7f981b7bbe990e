"""Pieces of HTML that the lab, the report and notebooks share."""

import base64
from collections.abc import Callable, Iterable
from html import escape


def table_row(cells: Iterable[str], tag: str = "td", mark: str = "", text: Callable[[str], str] = escape) -> str:
    """`mark` is the row's class, and `text` turns each cell into HTML."""
    opening = f'<tr class="{mark}">' if mark else "<tr>"
    return opening + "".join(f"<{tag}>{text(cell)}</{tag}>" for cell in cells) + "</tr>"


def embedded_image(data: bytes, kind: str, description: str, attributes: str = "") -> str:
    source = f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
    return f'<img alt="{escape(description)}"{attributes} src="{source}">'
