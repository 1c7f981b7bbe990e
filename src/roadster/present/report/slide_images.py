"""Painting the slides of a deck for its video, from the deck's own boxes and sizes, with no office program."""

from typing import Any

from PIL import Image, ImageDraw
from pptx.enum.shapes import MSO_SHAPE_TYPE, PP_PLACEHOLDER
from pptx.enum.text import MSO_ANCHOR

from roadster.present import style
from roadster.present.render2d.canvas import font
from roadster.present.report.content import Picture, Slide
from roadster.present.report.lettering import LINE, PADDING, wrapped
from roadster.present.report.theme import TITLES, Area, area_of

HEIGHT = 720  # pixels
_BANDS = (204, 213, 228), (231, 235, 242)
_INDENT = 27  # points, of a bullet's text


Box = tuple[int, int, int, int]  # left, top, width and height in pixels


class _Painter:
    def __init__(self, deck: Any) -> None:
        self.scale = HEIGHT * 12700 / deck.slide_height
        self.image = Image.new(
            "RGB", (2 * round(HEIGHT * deck.slide_width / deck.slide_height / 2), HEIGHT), style.WHITE
        )
        self._draw = ImageDraw.Draw(self.image)

    def text(
        self,
        frame: Any,
        area: Area,
        middle: bool,
        bold: bool = False,
        bullets: bool = False,
        ink: style.Color = style.INK,
    ) -> None:
        lines: list[tuple[float, str, Any, Any, bool]] = []
        height, indent = 0.0, _INDENT * bullets
        for paragraph in (own for own in frame.paragraphs if own.runs):
            look = paragraph.runs[0].font
            size, heavy = look.size.pt, bold or bool(look.bold)
            color = (
                tuple(look.color.rgb) if look.color.type == 1 else style.SERIES_COLORS[0] if look.color.type else ink
            )
            height += paragraph.space_before.pt if paragraph.space_before and lines else 0.0
            for number, line in enumerate(wrapped(paragraph.text, area.width - indent, size, heavy)):
                lines.append(
                    (height + 0.95 * size, line, font(int(size * self.scale), heavy), color, bullets and not number)
                )
                height += LINE * size
        left, top = area.left + PADDING / 2, area.top + ((area.height - height) / 2 if middle else 4)
        for baseline, line, face, color, dotted in lines:
            for x, text in ((left, "•" * dotted), (left + indent, line)):
                self._draw.text((x * self.scale, (top + baseline) * self.scale), text, color, face, anchor="ls")

    def table(self, table: Any, area: Area) -> None:
        top = area.top
        for number, row in enumerate(table.rows):
            left = area.left
            for column, cell in zip(table.columns, row.cells, strict=True):
                box = Area(left, top, column.width.pt, row.height.pt)
                corners = [self.scale * length for length in (left, top, left + box.width, top + box.height)]
                self._draw.rectangle(corners, _BANDS[1 - number % 2] if number else style.SERIES_COLORS[0], style.WHITE)
                self.text(
                    cell.text_frame,
                    box._replace(width=box.width + 2),
                    True,
                    not number,
                    ink=style.INK if number else style.WHITE,
                )
                left += box.width
            top += row.height.pt

    def number(self, number: int) -> None:
        self._draw.text((self.image.width - 40, HEIGHT - 22), str(number), style.MUTED, font(16), anchor="rs")


def painted(deck: Any, number: int, slide: Slide) -> tuple[Image.Image, list[tuple[Picture, Box]]]:
    """The slide with this number, and where each of its GIFs goes."""
    painter, moving, pictures = _Painter(deck), [], {picture.name: picture for picture in slide.pictures()}
    for shape in deck.slides[number - 1].shapes:
        area, kind = area_of(shape), shape.placeholder_format.type if shape.is_placeholder else None
        if shape.shape_type == MSO_SHAPE_TYPE.PICTURE:
            left, top, width, height = (max(2, 2 * round(painter.scale * length / 2)) for length in area)
            with Image.open((picture := pictures[shape.name]).path) as image:
                still = image.convert("RGBA").resize((width, height), Image.Resampling.LANCZOS)
            painter.image.paste(still, (left, top), still)
            moving += [(picture, (left, top, width, height))] * (picture.path.suffix == ".gif")
        elif shape.shape_type == MSO_SHAPE_TYPE.TABLE:
            painter.table(shape.table, area)
        elif kind == PP_PLACEHOLDER.SLIDE_NUMBER:
            painter.number(number)
        elif shape.has_text_frame:
            middle = kind in TITLES or shape.text_frame.vertical_anchor == MSO_ANCHOR.MIDDLE
            bullets = kind in (PP_PLACEHOLDER.BODY, PP_PLACEHOLDER.OBJECT)
            painter.text(shape.text_frame, area, middle, kind in TITLES, bullets)
    return painter.image, moving
