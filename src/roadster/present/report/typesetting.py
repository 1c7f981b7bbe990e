"""Equations as pictures, a line at a time."""

import io
import re
from functools import lru_cache

import numpy as np
from PIL import Image, ImageOps

from roadster.present import style

DOTS_PER_INCH = 180
_POINTS = 22
_LONGEST_LINE = 78  # signs, beyond which an equation is broken


def _signs(latex: str) -> int:
    """About how many letters wide it is."""
    plain = re.sub(r"\\(d?dot|d?frac|left|right|math[a-z]+|,)", "", latex)
    plain = re.sub(r"\\(?!sin|cos|max)[a-zA-Z]+|\\_", "x", plain)
    return len(re.sub(r"[{}_^ \\]", "", plain)) + len(re.findall("[-+]", plain))


def _broken(latex: str) -> list[str]:
    """Into lines of about equal length: between equations if it has several, or else before a term."""
    if _signs(latex) <= _LONGEST_LINE:
        return [latex]
    if len(several := latex.split(r",\quad ")) > 1:
        return [line for one in several for line in _broken(one)]
    depth = np.cumsum([(sign in "({[") - (sign in ")}]") for sign in latex])
    cuts = [found.start() for found in re.finditer(" [-+=] ", latex) if depth[found.start()] == 0]
    if not cuts:
        return [latex]
    target = _signs(latex) / -(-_signs(latex) // _LONGEST_LINE)
    cut = min(cuts, key=lambda cut: abs(_signs(latex[:cut]) - target))
    return [latex[:cut], *_broken(r"\qquad{}" + latex[cut + 1 :])]


@style.styled()
def _line(latex: str) -> Image.Image:
    """Cropped by its ink, since mathtext's own box cuts fractions short."""
    figure = style.new_figure(size=(min(2 + 0.2 * len(latex), 60), 2))
    figure.set_dpi(DOTS_PER_INCH)
    figure.text(0.005, 0.5, f"${latex}$", size=_POINTS, parse_math=True, math_fontfamily="stix")
    pixels = io.BytesIO()
    figure.savefig(pixels, format="rgba", dpi=DOTS_PER_INCH)
    image = Image.frombytes("RGBA", figure.canvas.get_width_height(), pixels.getvalue()).convert("RGB")
    left, *rest = ImageOps.invert(image).getbbox() or (0, 0, 1, 1)
    return image.crop((0 if latex.startswith(r"\qquad") else left, *rest))  # type: ignore[arg-type]


def line_count(latex: str) -> int:
    return sum(len(_broken(one)) for one in latex.split("\n"))


@lru_cache(maxsize=32)
def typeset(latex: str) -> list[Image.Image]:
    return [_line(line) for one in latex.split("\n") for line in _broken(one)]


def stacked(lines: list[Image.Image]) -> Image.Image:
    gap = DOTS_PER_INCH // 14
    tops = np.cumsum([gap, *(line.height + gap for line in lines)]).tolist()
    sheet = Image.new("RGB", (max(line.width for line in lines) + 2 * gap, tops[-1]), style.WHITE)
    for line, top in zip(lines, tops, strict=False):
        sheet.paste(line, (gap, top))
    return sheet


def pieces(line: Image.Image) -> list[Image.Image]:
    """A line cut at its wider spaces, which are those around its signs, so that a narrow page can wrap it."""
    ink = np.flatnonzero(np.asarray(line.convert("L")).min(axis=0) < 250)
    cuts = [0]
    for index in np.flatnonzero(np.diff(ink) > 0.085 * DOTS_PER_INCH):
        if ink[index] - cuts[-1] > 0.5 * DOTS_PER_INCH:
            cuts.append(int(ink[index]) + 2)
    return [line.crop((left, 0, right, line.height)) for left, right in zip(cuts, [*cuts[1:], line.width], strict=True)]
