"""Laying slides out as an editable PowerPoint file. Lengths are in points."""

import copy
import re
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.enum.text import MSO_ANCHOR, MSO_AUTO_SIZE
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls, qn
from pptx.util import Pt

from roadster.files import atomically
from roadster.present import style
from roadster.present.report.content import Bullets, Equations, Picture, Slide, Table
from roadster.present.report.picture_files import DOTS_PER_INCH
from roadster.present.report.theme import TEXTS, TITLES, Area, Theme, area_of, holder

# A file cannot say "shrink to fit" until PowerPoint has opened it, so text is fitted by these shares of its size.
_LETTER, _BOLD_LETTER, _LINE = 0.52, 0.56, 1.2
_UNIT_SPACE = re.compile(r"(?<=\d) (?=(g|s|m|mm|deg|%)[.,])")  # A unit must not be left alone on the last line.
_PADDING, _GAP = 15, 14
_SLIDE_HEIGHT = 540  # at which the sizes below apply


def _lengths(area: Area) -> list[int]:
    return [Pt(length) for length in area]


def _line_count(text: str, width: float, size: float, letter: float = _LETTER) -> int:
    return max(1, len(textwrap.wrap(text, max(1, int((width - _PADDING) / (letter * size))))))


def _fitting(lines: Sequence[str], area: Area, largest: float, letter: float = _LETTER, spacing: float = 0.0) -> float:
    """The largest size at which the paragraphs fit."""
    for size in np.arange(round(largest), 6, -1.0):
        count = sum(_line_count(line, area.width, size, letter) for line in lines)
        if size * (_LINE * count + spacing * len(lines)) <= area.height - 6:
            break
    return float(size)


def _fill(frame: Any, lines: Sequence[str], size: float, spacing: float = 0.0) -> None:
    frame.word_wrap, frame.auto_size = True, MSO_AUTO_SIZE.NONE
    for index, line in enumerate(lines):
        paragraph = frame.add_paragraph() if index else frame.paragraphs[0]
        run = paragraph.add_run()
        run.text, run.font.size = _UNIT_SPACE.sub("\u00a0", style.plain(line, 1000)), Pt(size)
        if spacing:
            paragraph.space_before = Pt(spacing * size)


class _Page:
    """One slide, as it is filled."""

    def __init__(self, theme: Theme, layout: Any) -> None:
        self.slide, self._layout = theme.presentation.slides.add_slide(layout), layout
        self._scale = theme.presentation.slide_height / 12700 / _SLIDE_HEIGHT

    def title(self, text: str, largest: float) -> None:
        shape = holder(self.slide, TITLES)
        area, largest = area_of(shape), largest * self._scale
        one_line = (area.width - _PADDING) / (_BOLD_LETTER * len(text))
        size = _fitting([text], area, min(largest, max(one_line, 0.85 * largest)) // 1, _BOLD_LETTER)
        _fill(shape.text_frame, [text], size)

    def text(self, lines: Sequence[str], area: Area, largest: float) -> None:
        frame = self.slide.shapes.add_textbox(*_lengths(area)).text_frame
        _fill(frame, lines, _fitting(lines, area, largest * self._scale))
        frame.vertical_anchor = MSO_ANCHOR.MIDDLE

    def bullets(self, lines: Sequence[str], area: Area | None, default: Area, largest: float = 24) -> None:
        """In the layout's own place for text, moved to `area` if there is one."""
        if (shape := holder(self.slide, TEXTS)) is None:
            return self.text(lines, area or default, largest)
        if area is not None:
            shape.left, shape.top, shape.width, shape.height = _lengths(area)
            shape.text_frame.vertical_anchor = MSO_ANCHOR.MIDDLE
        room = area_of(shape)
        _fill(
            shape.text_frame,
            lines,
            _fitting(lines, room._replace(width=room.width - 30), largest * self._scale, spacing=0.5),
            0.5,
        )
        return None

    def picture(self, picture: Picture, area: Area, scale: float | None = None) -> None:
        """As large as fits and centred; or at a scale, on the left."""
        size = _size(picture)
        width, height = size * (scale or min(area.width / size[0], area.height / size[1]))
        left = area.left if scale else area.left + (area.width - width) / 2
        place = Area(left, area.top + (area.height - height) / 2, width, height)
        shape = self.slide.shapes.add_picture(str(picture.path), *_lengths(place))
        shape.element.nvPicPr.cNvPr.set("descr", style.plain(picture.description, 1000))
        shape.name = picture.name

    def table(self, table: Table, area: Area) -> None:
        letters = np.array([[len(cell) for cell in row] for row in table.rows]).max(axis=0) + 0.5
        across = (area.width - _PADDING * len(letters)) / (_LETTER * letters.sum())
        size = max(8.0, min(22 * self._scale, across, (area.height / len(table.rows) - 8) / _LINE) // 1)
        widths = _PADDING + letters / letters.sum() * (area.width - _PADDING * len(letters))
        height = min(area.height / len(table.rows), 2.4 * size)
        place = area._replace(
            top=area.top + (area.height - height * len(table.rows)) / 2, height=height * len(table.rows)
        )
        grid = self.slide.shapes.add_table(len(table.rows), len(letters), *_lengths(place)).table
        for column, width in zip(grid.columns, widths, strict=True):
            column.width = Pt(width)
        for row, texts in zip(grid.rows, table.rows, strict=True):
            for cell, text in zip(row.cells, texts, strict=True):
                run = cell.text_frame.paragraphs[0].add_run()
                # An empty cell would take the default size, and make its row taller.
                run.text, run.font.size, cell.vertical_anchor = (
                    style.plain(text, 200) or " ",
                    Pt(size),
                    MSO_ANCHOR.MIDDLE,
                )

    def equations(self, equations: Equations, area: Area) -> None:
        sizes, label = np.array([_size(picture) for _, picture in equations.rows]), 0.23 * area.width
        scales = np.minimum(1.2 * self._scale, (area.width - label) / sizes[:, 0])
        scales *= min(1.0, (area.height - _GAP * len(sizes)) / (sizes[:, 1] @ scales))
        spare, top = (area.height - sizes[:, 1] @ scales) / len(sizes), area.top
        for (title, picture), size, scale in zip(equations.rows, sizes, scales, strict=True):
            height = size[1] * scale + spare
            self.text([title], Area(area.left, top, label, height), 20)
            self.picture(picture, Area(area.left + label, top, area.width - label, height), scale)
            top += height

    def finish(self, notes: str) -> None:
        """Drop the placeholders left empty, and take the layout's slide number, which python-pptx does not copy."""
        for shape in list(self.slide.placeholders):
            if not (shape.has_text_frame and shape.text_frame.text):
                shape.element.getparent().remove(shape.element)
        if (number := holder(self._layout, (PP_PLACEHOLDER.SLIDE_NUMBER,))) is not None:
            element = copy.deepcopy(number.element)
            element.nvSpPr.cNvPr.set("id", str(1 + max(shape.shape_id for shape in self.slide.shapes)))
            self.slide.shapes.element.insert_element_before(element, "p:extLst")
        if notes and (frame := self.slide.notes_slide.notes_text_frame) is not None:
            frame.text = "\n".join(style.plain(line, 10_000) for line in notes.split("\n"))


def _size(picture: Picture) -> Any:
    with Image.open(picture.path) as image:
        return np.array(image.size) * 72 / DOTS_PER_INCH


def _add_content(page: _Page, slide: Slide, body: Area) -> None:
    page.title(slide.title, 28)
    if slide.caption:
        height = body.height * (0.035 + 0.05 * min(3, _line_count(slide.caption, body.width, 18)))
        body = body._replace(height=body.height - height)
        page.text([slide.caption], body._replace(top=body.top + body.height, height=height), 18)
    first = slide.split * (body.width - _GAP)
    halves = [body._replace(width=first), body._replace(left=body.left + first + _GAP, width=body.width - first - _GAP)]
    for block, area in zip(slide.blocks, [body] if len(slide.blocks) == 1 else halves, strict=True):
        match block:
            case Picture():
                page.picture(block, area)
            case Table():
                page.table(block, area)
            case Bullets():
                page.bullets(block.lines, area, body)
            case Equations():
                page.equations(block, area)


def _list_notes_master(presentation: Any) -> None:
    """python-pptx adds the notes master without listing it, and Keynote is reported to refuse such a file."""
    root = presentation.element
    if root.find(qn("p:notesMasterIdLst")) is None:
        link = presentation.part.relate_to(presentation.notes_master.part, RELATIONSHIP_TYPE.NOTES_MASTER)
        listing = f'<p:notesMasterIdLst {nsdecls("p", "r")}><p:notesMasterId r:id="{link}"/></p:notesMasterIdLst>'
        root.sldMasterIdLst.addnext(parse_xml(listing))  # where the schema puts it


def write_deck(slides: Sequence[Slide], theme: Theme, path: Path) -> None:
    for slide in slides:
        page = _Page(theme, theme.content if slide.blocks else theme.cover)
        if slide.blocks:
            _add_content(page, slide, theme.body)
        else:
            page.title(slide.title, 44)
            page.bullets(
                slide.caption.split("\n"),
                None,
                theme.body._replace(top=theme.body.top + 0.6 * theme.body.height, height=0.4 * theme.body.height),
            )
        page.finish(slide.notes)
    _list_notes_master(theme.presentation)
    properties = theme.presentation.core_properties
    properties.title, properties.author, properties.last_modified_by = style.plain(slides[0].title, 200), "", ""
    properties.comments = ""
    with atomically(path) as draft:
        theme.presentation.save(draft)
