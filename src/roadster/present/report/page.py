"""The same slides as one HTML page that needs no other file and runs no script."""

import io
from collections.abc import Sequence
from html import escape
from pathlib import Path

from PIL import Image

from roadster.files import write_text
from roadster.present import style
from roadster.present.markup import embedded_image, table_row
from roadster.present.report.content import Block, Bullets, Headlines, Picture, Slide, Table
from roadster.present.report.typesetting import DOTS_PER_INCH, pieces, typeset

_MOST_NARROW_COLUMNS = 3
_STYLE = f"""
body {{ font: 18px/1.45 system-ui, sans-serif; color: {style.tint(style.INK)}; max-width: 64em; margin: auto;
  padding: 1em; overflow-wrap: anywhere }}
section {{ border-top: 1px solid {style.tint(style.FAINT)}; padding-bottom: 1em }}
h2 {{ font-size: 1.35em }}
nav ol {{ columns: 26em; column-gap: 3.5em; font-size: .85em; padding-left: 2.5em }}
.blocks {{ display: flex; flex-wrap: wrap; gap: 1em; align-items: center }}
.blocks > div {{ flex: 1 1 22em; min-width: 0 }}
.blocks > .narrow {{ flex: 1 1 10em; display: flex; flex-wrap: wrap; column-gap: 1.5em }}
.blocks > div:has(+ .narrow) {{ flex: 4 1 30em }}
.narrow p {{ margin: .4em 0 }}
strong {{ font-size: 1.3em; color: {style.tint(style.SERIES_COLORS[0])} }}
dt, small {{ color: {style.tint(style.MUTED)} }}
dd {{ margin: 0 0 .8em }}
dd img {{ margin: .25em 0 }}
img {{ max-width: 100%; height: auto; vertical-align: middle }}
table {{ border-collapse: collapse; width: 100%; overflow-wrap: break-word }}
th, td {{ text-align: left; padding: .3em .6em; border-bottom: 1px solid {style.tint(style.FAINT)} }}
thead {{ background: {style.tint(style.SERIES_COLORS[0])}; color: white }}
details {{ color: {style.tint(style.MUTED)}; white-space: pre-line }}
@media (max-width: 46em) {{
  table {{ font-size: .85em; table-layout: fixed }}
  th, td {{ padding: .3em }}
  .wide thead {{ display: none }}
  .wide tr {{ display: grid; grid-template-columns: repeat(3, minmax(0, 1fr)); margin-bottom: .6em }}
  .wide td:first-child {{ grid-column: 1 / -1; font-weight: bold; background: {style.tint(style.FAINT)} }}
  .wide td + td::before {{ content: attr(data-heading); display: block; color: {style.tint(style.MUTED)} }}
}}
@media print {{ section {{ break-inside: avoid }} nav {{ display: none }} }}
"""


def _text(text: str) -> str:
    return "<br>".join(escape(style.plain(line, 10_000)) for line in text.split("\n"))


def _equation(picture: Picture) -> str:
    """At its full size, in pieces that wrap."""

    def image(piece: Image.Image) -> str:
        data = io.BytesIO()
        piece.save(data, "PNG")
        return embedded_image(data.getvalue(), "png", "", f' width="{piece.width * 72 / DOTS_PER_INCH:.1f}"')

    lines = "".join(f"<div>{''.join(map(image, pieces(line)))}</div>" for line in typeset(str(picture.source)))
    return f'<dd role="img" aria-label="{escape(style.plain(picture.description, 1000))}">{lines}</dd>'


def _table(table: Table) -> str:
    """On a phone, a table of many columns becomes a card for each row, with each value under its heading."""
    heading, *rows = table.rows
    cells = (
        "".join(
            f'<td data-heading="{escape(style.plain(name))}">{_text(cell)}</td>'
            for name, cell in zip(heading, row, strict=True)
        )
        for row in rows
    )
    body = "".join(f"<tr>{row}</tr>" for row in cells)
    kind = ' class="wide"' * (len(heading) > _MOST_NARROW_COLUMNS)
    return f"<table{kind}><thead>{table_row(heading, 'th', text=_text)}</thead><tbody>{body}</tbody></table>"


def _block(block: Block) -> str:
    match block:
        case Picture():
            kind = block.path.suffix[1:].replace("jpg", "jpeg")
            return embedded_image(block.path.read_bytes(), kind, style.plain(block.description, 1000))
        case Table():
            return _table(block)
        case Bullets():
            return "<ul>" + "".join(f"<li>{_text(line)}</li>" for line in block.lines) + "</ul>"
        case Headlines():
            return "".join(f"<p><strong>{_text(value)}</strong><br>{_text(label)}</p>" for value, label in block.rows)
    return "<dl>" + "".join(f"<dt>{_text(title)}</dt>{_equation(picture)}" for title, picture in block.rows) + "</dl>"


def _section(number: int, slide: Slide) -> str:
    tag = "h2" if slide.blocks else "h1"
    parts = [f'<section id="slide-{number}"><{tag}>{_text(slide.title)}</{tag}>']
    marks = (' class="narrow"' * isinstance(block, Headlines) for block in slide.blocks)
    blocks = (f"<div{mark}>{_block(block)}</div>" for mark, block in zip(marks, slide.blocks, strict=True))
    parts += ['<div class="blocks">', *blocks, "</div>"]
    parts += [f"<p>{_text(slide.caption)}</p>"] if slide.caption else []
    parts += [f"<small>{_text(slide.source)}</small>"] if slide.source else []
    parts += [f"<details><summary>Speaker notes</summary>{_text(slide.notes)}</details>"] if slide.notes else []
    return "".join([*parts, "</section>"])


def write_page(slides: Sequence[Slide], path: Path) -> None:
    first, *sections = (_section(number, slide) for number, slide in enumerate(slides, 1))
    links = "".join(f'<li><a href="#slide-{n}">{_text(slide.title)}</a></li>' for n, slide in enumerate(slides, 1))
    head = (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{_text(slides[0].title)}</title><style>{_STYLE}</style>"
    )
    write_text(path, "\n".join([head, first, f"<nav><ol>{links}</ol></nav>", *sections, "</html>\n"]))
