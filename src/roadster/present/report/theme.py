"""The presentation that slides are added to: the house 16:9 one, or a user's template."""

import io
import re
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

from pptx import Presentation
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.util import Inches

from roadster.errors import InputError
from roadster.present import style
from roadster.scenario.tables.text import MEGABYTE, read_bytes

_LARGEST_TEMPLATE = 200 * MEGABYTE
TITLES = (PP_PLACEHOLDER.TITLE, PP_PLACEHOLDER.CENTER_TITLE)
TEXTS = (PP_PLACEHOLDER.BODY, PP_PLACEHOLDER.OBJECT, PP_PLACEHOLDER.SUBTITLE)
_MARGINALIA = (PP_PLACEHOLDER.DATE, PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.SLIDE_NUMBER)


class Area(NamedTuple):
    """In points."""

    left: float
    top: float
    width: float
    height: float


def area_of(shape: Any) -> Area:
    return Area(*((length or 0) / 12700 for length in (shape.left, shape.top, shape.width, shape.height)))


def holder(owner: Any, kinds: tuple[Any, ...]) -> Any:
    """A slide's or a layout's first placeholder of some kinds, or None."""
    return next((shape for shape in owner.placeholders if shape.placeholder_format.type in kinds), None)


class Theme(NamedTuple):
    presentation: Any
    cover: Any  # the layout of the first slide
    content: Any  # the layout of the others
    body: Area  # where their content goes


def _place(shape: Any, *inches: float) -> None:
    shape.left, shape.top, shape.width, shape.height = map(Inches, inches)


def _house() -> Any:
    """python-pptx's own template is 4:3, so its master is widened and restyled."""
    presentation = Presentation()
    stretch = Inches(40 / 3) / (presentation.slide_width or 1)
    presentation.slide_width, master = Inches(40 / 3), presentation.slide_master
    presentation.element.sldSz.attrib.pop("type", None)
    for shape in (shape for owner in (master, *master.slide_layouts) for shape in owner.placeholders):
        if shape.element.xpath("p:spPr/a:xfrm"):
            shape.left, shape.width = round(shape.left * stretch), round(shape.width * stretch)
    _place(holder(master, TITLES), 0.45, 0.25, 12.43, 0.85)
    _place(holder(master, TEXTS), 0.45, 1.15, 12.43, 5.9)
    for shape in master.placeholders:
        if shape.placeholder_format.type in _MARGINALIA:
            shape.top, shape.height = Inches(7.05), Inches(0.35)
    _place(holder(master.slide_layouts[0], TITLES), 1.0, 2.0, 11.3, 1.5)
    _place(holder(master.slide_layouts[0], TEXTS), 1.0, 3.6, 11.3, 2.2)
    for level in master.slide_layouts[0].element.xpath(".//a:lvl1pPr[@algn='ctr']"):
        level.set("algn", "l")
    for tint in master.slide_layouts[0].element.xpath(".//a:tint"):
        tint.getparent().remove(tint)
    master.element.xpath("p:txStyles/p:titleStyle/a:lvl1pPr")[0].set("algn", "l")
    master.element.xpath("p:txStyles/p:titleStyle/a:lvl1pPr/a:defRPr")[0].attrib.update({"sz": "2800", "b": "1"})
    part = master.part.part_related_by(RELATIONSHIP_TYPE.THEME)
    text = part.blob.decode().replace('<a:latin typeface="Calibri"/>', '<a:latin typeface="Arial"/>')
    for name, color in (("dk1", style.INK), ("accent1", style.SERIES_COLORS[0])):
        text = re.sub(
            f"<a:{name}>.*?</a:{name}>",
            f'<a:{name}><a:srgbClr val="{style.tint(color)[1:]}"/></a:{name}>',
            text,
            flags=re.S,
        )
    part._blob = text.encode()
    return presentation


def _opened(path: Path) -> Any:
    """A .potx differs from a .pptx only in the type that it declares, which python-pptx refuses."""
    data, copy = read_bytes(path, _LARGEST_TEMPLATE), io.BytesIO()
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(copy, "w") as target:
            if sum(entry.file_size for entry in source.infolist()) > 2 * _LARGEST_TEMPLATE:
                raise ValueError("it is too large when unpacked")
            for entry in source.namelist():
                content = source.read(entry)
                if entry == "[Content_Types].xml":
                    content = content.replace(b"presentationml.template.main", b"presentationml.presentation.main")
                target.writestr(entry, content)
        presentation = Presentation(copy)
        for entry in list(presentation.slides._sldIdLst):
            presentation.part.drop_rel(entry.rId)
            entry.getparent().remove(entry)
    except Exception as error:  # A damaged file fails in the zip, XML and package layers in many ways.
        raise InputError(
            f"{path}: is not a usable template ({error}). Save it from PowerPoint as .pptx or .potx."
        ) from None
    # Sections and custom shows would name the slides that are gone.
    for stale in presentation.element.xpath("p:custShowLst | p:extLst/p:ext[*[local-name()='sectionLst']]"):
        stale.getparent().remove(stale)
    return presentation


def _suitability(layout: Any) -> tuple[bool, bool, float]:
    """Best is a plain title over one large place for content."""
    others = [shape for shape in layout.placeholders if shape.placeholder_format.type not in (*TITLES, *_MARGINALIA)]
    title, text = holder(layout, TITLES), holder(layout, TEXTS[:2])
    single = len(others) == 1 and text is not None and area_of(text).top > area_of(title).top
    size = area_of(text).width * area_of(text).height if single else -len(others)
    return title.placeholder_format.type == PP_PLACEHOLDER.TITLE, single, size


def open_theme(template: Path | None) -> Theme:
    presentation = _house() if template is None else _opened(template)
    layouts = [layout for master in presentation.slide_masters for layout in master.slide_layouts]
    layouts = [
        layout
        for layout in layouts
        if holder(layout, TITLES) is not None and layout.element.get("type", "")[:4] != "vert"
    ]
    if not layouts:
        raise InputError(f"{template}: has no layout with a title. Add one in the slide master view.")
    content = max(layouts, key=_suitability)
    cover = next((layout for layout in layouts if holder(layout, (PP_PLACEHOLDER.CENTER_TITLE,)) is not None), content)
    width, height = presentation.slide_width / 12700, presentation.slide_height / 12700
    top = min(sum(area_of(holder(content, TITLES))[1::2]), 0.3 * height)
    body = (
        area_of(holder(content, TEXTS))
        if _suitability(content)[1]
        else Area(0.04 * width, top, 0.92 * width, 0.93 * height - top)
    )
    return Theme(presentation, cover, content, body)
