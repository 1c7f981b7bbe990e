"""Fitting text into its box, in points.

A deck cannot say "shrink to fit" until PowerPoint has opened it. So text is measured here in DejaVu Sans, which is
wider than the usual fonts and is what a machine without them falls back on. What fits in it fits anywhere.
"""

from collections.abc import Sequence

from roadster.present.render2d.canvas import font

PADDING, LINE = 15, 1.2  # across a box, and of a line's height over its size
_MEASURED_AT = 100


def width_of(text: str, size: float, bold: bool = False) -> float:
    return float(font(_MEASURED_AT, bold).getlength(text)) * size / _MEASURED_AT


def wrapped(text: str, width: float, size: float, bold: bool = False) -> list[str]:
    lines = [""]
    for word in text.split(" "):
        if lines[-1] and width_of(f"{lines[-1]} {word}", size, bold) > width - PADDING:
            lines.append(word)
        else:
            lines[-1] = f"{lines[-1]} {word}".lstrip(" ")
    return lines


def fitting(
    paragraphs: Sequence[str], width: float, height: float, largest: float, bold: bool = False, spacing: float = 0.0
) -> float:
    """The largest whole size at which the paragraphs fit."""
    for size in range(round(largest), 7, -1):
        lines = [line for text in paragraphs for line in wrapped(text, width, size, bold)]
        wide = any(width_of(line, size, bold) > width - PADDING for line in lines)
        if size * (LINE * len(lines) + spacing * len(paragraphs)) <= height - 6 and not wide:
            return size
    return 7
