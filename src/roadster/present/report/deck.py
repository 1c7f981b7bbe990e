"""Laying slides out as an editable PowerPoint file. Lengths are in points."""

import copy
import re
import uuid
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from lxml.etree import SubElement
from PIL import Image
from pptx.dml.color import RGBColor
from pptx.enum.dml import MSO_THEME_COLOR
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.enum.text import MSO_ANCHOR, MSO_AUTO_SIZE
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls, qn
from pptx.util import Pt

from roadster.files import atomically
from roadster.present import style
from roadster.present.report.content import Bullets, Equations, Headlines, Picture, Slide, Table
from roadster.present.report.lettering import LINE, PADDING, fitting, width_of, wrapped
from roadster.present.report.theme import TEXTS, TITLES, Area, Theme, area_of, holder
from roadster.present.report.typesetting import DOTS_PER_INCH

_UNIT_SPACE = re.compile(r"(?<=\d) (?=(g|s|m|mm|m/s|deg|%)([., ]|$))|(?<=[≤≥]) ")  # A number stays with its unit.
_MINUS = re.compile(r"(?<=\s)-(?=\d)")  # A line may break after a hyphen.
_INDEX = re.compile(r"\b([a-zA-Z])_([a-z0-9]{1,2})\b")  # of a symbol such as a_f
_GAP, _FOOTER = 14, 22
_SLIDE_HEIGHT = 540  # at which the sizes below apply
_SECTIONS = "{521415D9-36F7-43E2-AB2F-B90AF26B5E84}", "http://schemas.microsoft.com/office/powerpoint/2010/main"


def _lengths(area: Area) -> list[int]:
    return [Pt(length) for length in area]


def _clean(text: str) -> str:
    return _MINUS.sub("\N{MINUS SIGN}", _UNIT_SPACE.sub("\u00a0", style.plain(text, 1000)))


def _fitting(lines: Sequence[str], area: Area, largest: float, bold: bool = False, spacing: float = 0.0) -> float:
    return fitting([_clean(line) for line in lines], area.width, area.height, largest, bold, spacing)


def _fill(frame: Any, lines: Sequence[str], size: float, spacing: float = 0.0, symbols: bool = False) -> None:
    frame.word_wrap, frame.auto_size = True, MSO_AUTO_SIZE.NONE
    for index, line in enumerate(lines):
        paragraph = frame.add_paragraph() if index else frame.paragraphs[0]
        for place, text in enumerate(_INDEX.split(_clean(line)) if symbols else [_clean(line)]):
            run = paragraph.add_run()
            run.text, run.font.size = text, Pt(size)
            if place % 3 == 2:
                run.font._rPr.set("baseline", "-25000")
        if spacing:
            paragraph.space_before = Pt(spacing * size)


class _Page:
    """One slide, as it is filled."""

    def __init__(self, theme: Theme, layout: Any) -> None:
        self.slide, self._layout = theme.presentation.slides.add_slide(layout), layout
        self.height = theme.presentation.slide_height / 12700
        self.scale = self.height / _SLIDE_HEIGHT

    def title(self, text: str, largest: float) -> None:
        shape = holder(self.slide, TITLES)
        area, largest = area_of(shape), largest * self.scale
        one_line = (area.width - PADDING - 2) / width_of(text or " ", 1, bold=True)
        size = _fitting([text], area, min(largest, max(one_line, 0.8 * largest)) // 1, bold=True)
        _fill(shape.text_frame, [text], size)

    def text(self, lines: Sequence[str], area: Area, largest: float, symbols: bool = False) -> Any:
        frame = self.slide.shapes.add_textbox(*_lengths(area)).text_frame
        _fill(frame, lines, _fitting(lines, area, largest * self.scale), symbols=symbols)
        frame.vertical_anchor = MSO_ANCHOR.MIDDLE
        return frame

    def footer(self, text: str, area: Area) -> None:
        self.text([text], area, 13).paragraphs[0].runs[0].font.color.rgb = RGBColor(*style.MUTED)  # type: ignore[no-untyped-call]

    def headlines(self, headlines: Headlines, area: Area) -> None:
        values, labels = zip(*headlines.rows, strict=True)
        large = (
            min(26 * self.scale, (area.width - PADDING - 2) / max(width_of(text, 1, bold=True) for text in values)) // 1
        )
        small = _fitting(
            labels, area._replace(height=area.height - (LINE + 0.6) * large * len(values)), 15 * self.scale
        )
        frame = self.text([text for row in headlines.rows for text in row], area, small)
        for value, label in zip(frame.paragraphs[::2], frame.paragraphs[1::2], strict=True):
            look, value.space_before, label.runs[0].font.size = value.runs[0].font, Pt(0.6 * large), Pt(small)
            look.size, look.bold, look.color.theme_color = Pt(large), True, MSO_THEME_COLOR.ACCENT_1

    def bullets(self, lines: Sequence[str], area: Area | None, default: Area, largest: float = 24) -> None:
        """In the layout's own place for text, moved to `area` if there is one."""
        if (shape := holder(self.slide, TEXTS)) is None:
            self.text(lines, area or default, largest)
            return
        if area is not None:
            shape.left, shape.top, shape.width, shape.height = _lengths(area)
            shape.text_frame.vertical_anchor = MSO_ANCHOR.MIDDLE
        room = area_of(shape)
        _fill(
            shape.text_frame,
            lines,
            _fitting(lines, room._replace(width=room.width - 30), largest * self.scale, spacing=0.5),
            0.5,
        )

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
        ems = [[width_of(style.plain(cell, 200), 1, not n) for cell in row] for n, row in enumerate(table.rows)]
        letters = np.max(ems, axis=0) + 0.2
        across = (area.width - PADDING * len(letters)) / letters.sum()
        size = max(8.0, min(20 * self.scale, across, (area.height / len(table.rows) - 8) / LINE) // 1)
        widths = PADDING + letters / letters.sum() * (area.width - PADDING * len(letters))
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
        sizes, label = np.array([_size(picture) for _, picture in equations.rows]), 0.18 * area.width
        room = (area.width - label) / sizes[:, 0].max(), (area.height - _GAP * len(sizes)) / sizes[:, 1].sum()
        scale = min(1.2 * self.scale, *room)
        spare, top = (area.height - scale * sizes[:, 1].sum()) / len(sizes), area.top
        for (title, picture), size in zip(equations.rows, sizes, strict=True):
            height = size[1] * scale + spare
            self.text([title], Area(area.left, top, label, height), 17)
            self.picture(picture, Area(area.left + label, top, area.width - label, height), scale)
            top += height

    def finish(self, notes: str, seconds: float) -> None:
        """Drop the placeholders left empty, and take the layout's slide number, which python-pptx does not copy."""
        for shape in list(self.slide.placeholders):
            if not (shape.has_text_frame and shape.text_frame.text):
                shape.element.getparent().remove(shape.element)
        if (number := holder(self._layout, (PP_PLACEHOLDER.SLIDE_NUMBER,))) is not None:
            element = copy.deepcopy(number.element)
            element.nvSpPr.cNvPr.set("id", str(1 + max(shape.shape_id for shape in self.slide.shapes)))
            self.slide.shapes.element.insert_element_before(element, "p:extLst")
        if seconds:
            transition = parse_xml(f'<p:transition {nsdecls("p")} advTm="{round(1000 * seconds)}"/>')
            self.slide.element.insert_element_before(transition, "p:timing", "p:extLst")
        if notes and (frame := self.slide.notes_slide.notes_text_frame) is not None:
            frame.text = "\n".join(style.plain(line, 10_000) for line in notes.split("\n"))


def _size(picture: Picture) -> Any:
    with Image.open(picture.path) as image:
        return np.array(image.size) * 72 / DOTS_PER_INCH


def _add_content(page: _Page, slide: Slide, body: Area) -> None:
    page.title(slide.title, 28)
    if slide.source:
        body = body._replace(height=min(body.height, page.height * (1 - 0.065) - body.top))
        page.footer(slide.source, Area(body.left, body.top + body.height, 0.7 * body.width, _FOOTER * page.scale))
    if slide.caption:
        size = 17 * page.scale
        height = 12 + LINE * size * min(3, len(wrapped(_clean(slide.caption), body.width, size)))
        body = body._replace(height=body.height - height)
        symbols = slide.caption.startswith("Arms from")
        page.text([slide.caption], body._replace(top=body.top + body.height, height=height), 17, symbols)
    first = slide.split * (body.width - _GAP)
    halves = [body._replace(width=first), body._replace(left=body.left + first + _GAP, width=body.width - first - _GAP)]
    for block, area in zip(slide.blocks, [body] if len(slide.blocks) == 1 else halves, strict=True):
        match block:
            case Picture():
                page.picture(block, area)
            case Table():
                page.table(block, area)
            case Bullets():
                page.bullets(block.lines, area, body, 24 if len(slide.blocks) == 1 else 20)
            case Headlines():
                page.headlines(block, area)
            case Equations():
                page.equations(block, area)


def _list_notes_master(presentation: Any) -> None:
    """python-pptx adds the notes master without listing it, and Keynote is reported to refuse such a file."""
    root = presentation.element
    if root.find(qn("p:notesMasterIdLst")) is None:
        link = presentation.part.relate_to(presentation.notes_master.part, RELATIONSHIP_TYPE.NOTES_MASTER)
        listing = f'<p:notesMasterIdLst {nsdecls("p", "r")}><p:notesMasterId r:id="{link}"/></p:notesMasterIdLst>'
        root.sldMasterIdLst.addnext(parse_xml(listing))  # where the schema puts it


def _list_sections(presentation: Any, slides: Sequence[Slide]) -> None:
    """So that PowerPoint's side pane shows the parts of the talk."""
    root, (uri, space) = presentation.element, _SECTIONS
    listing = parse_xml(f'<p:ext {nsdecls("p")} uri="{uri}"><p14:sectionLst xmlns:p14="{space}"/></p:ext>')
    numbered = zip(slides, (own.slide_id for own in presentation.slides), strict=True)
    for count, (name, group) in enumerate(groupby(numbered, lambda pair: pair[0].section)):
        keys = {"name": style.plain(name or "Talk"), "id": f"{{{uuid.UUID(int=count + 1)}}}".upper()}
        ids = SubElement(SubElement(listing[0], f"{{{space}}}section", keys), f"{{{space}}}sldIdLst")
        for _, number in group:
            SubElement(ids, f"{{{space}}}sldId", id=str(number))
    extensions = root.find(qn("p:extLst"))
    (SubElement(root, qn("p:extLst")) if extensions is None else extensions).insert(0, listing)


def write_deck(slides: Sequence[Slide], theme: Theme, path: Path, timed: bool = False) -> None:
    """If `timed`, each spoken slide advances by itself after its seconds."""
    for slide in slides:
        page = _Page(theme, theme.content if slide.blocks else theme.cover)
        if slide.blocks:
            _add_content(page, slide, theme.body)
        else:
            page.title(slide.title, 44)
            lower = theme.body._replace(top=theme.body.top + 0.6 * theme.body.height, height=0.4 * theme.body.height)
            page.bullets(slide.caption.split("\n"), None, lower)
        page.finish(slide.notes, slide.seconds * timed)
    _list_notes_master(theme.presentation)
    _list_sections(theme.presentation, slides)
    properties = theme.presentation.core_properties
    properties.title, properties.author, properties.last_modified_by = style.plain(slides[0].title, 200), "", ""
    properties.comments = ""
    with atomically(path) as draft:
        theme.presentation.save(draft)
