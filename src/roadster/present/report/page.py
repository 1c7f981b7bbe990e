"""The same slides as one HTML page that needs no other file and runs no script."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

from PIL import Image

from roadster.files import write_text
from roadster.present import style
from roadster.present.markup import embedded_image, table_row
from roadster.present.report.content import Block, Bullets, Picture, Slide, Table
from roadster.present.report.picture_files import DOTS_PER_INCH

_STYLE = f"""
body {{ font: 18px/1.45 system-ui, sans-serif; color: {style.tint(style.INK)}; max-width: 64em; margin: auto;
  padding: 1em; overflow-wrap: anywhere }}
section {{ border-top: 1px solid {style.tint(style.FAINT)}; padding-bottom: 1em }}
h2 {{ font-size: 1.35em }}
nav ol {{ columns: 26em; column-gap: 3.5em; font-size: .85em; padding-left: 2.5em }}
.blocks {{ display: flex; flex-wrap: wrap; gap: 1em; align-items: center }}
.blocks > div {{ flex: 1 1 22em; min-width: 0; overflow-x: auto }}
img {{ max-width: 100%; height: auto; vertical-align: middle }}
table {{ border-collapse: collapse; width: 100%; overflow-wrap: normal }}
th, td {{ text-align: left; padding: .3em .6em; border-bottom: 1px solid {style.tint(style.FAINT)} }}
thead {{ background: {style.tint(style.SERIES_COLORS[0])}; color: white }}
details {{ color: {style.tint(style.MUTED)}; white-space: pre-line }}
@media print {{ section {{ break-inside: avoid }} nav {{ display: none }} }}
"""


def _text(text: str) -> str:
    return "<br>".join(escape(style.plain(line, 10_000)) for line in text.split("\n"))


def _image(picture: Picture) -> str:
    path, width = picture.path, ""
    if isinstance(picture.source, str):
        with Image.open(path) as image:
            width = f' width="{round(image.width * 80 / DOTS_PER_INCH)}"'
    return embedded_image(path.read_bytes(), path.suffix[1:], style.plain(picture.description, 1000), width)


def _block(block: Block) -> str:
    if isinstance(block, Picture):
        return _image(block)
    if isinstance(block, Table):
        rows = "".join(table_row(row, text=_text) for row in block.rows[1:])
        return f"<table><thead>{table_row(block.rows[0], 'th', text=_text)}</thead><tbody>{rows}</tbody></table>"
    if isinstance(block, Bullets):
        return "<ul>" + "".join(f"<li>{_text(line)}</li>" for line in block.lines) + "</ul>"
    rows = "".join(f"<tr><td>{_text(title)}</td><td>{_image(picture)}</td></tr>" for title, picture in block.rows)
    return f"<table>{rows}</table>"


def _section(number: int, slide: Slide) -> str:
    tag = "h2" if slide.blocks else "h1"
    parts = [f'<section id="slide-{number}"><{tag}>{_text(slide.title)}</{tag}>']
    parts += ['<div class="blocks">', *(f"<div>{_block(block)}</div>" for block in slide.blocks), "</div>"]
    parts += [f"<p>{_text(slide.caption)}</p>"] if slide.caption else []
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
