"""One plot against time, as SVG."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

import numpy as np

from roadster.orientation import Floats
from roadster.present import style
from roadster.present.scene.camera import multiples, round_step

LEFT, TOP, WIDTH, HEIGHT = 44, 5, 292, 100  # of the area inside the axes
_FINE = 10  # Curves are written in whole tenths of a pixel.


class Curve(NamedTuple):
    values: Floats
    color: style.Color
    dashed: bool = False


def value_range(curves: Sequence[Curve], spiky: bool) -> tuple[float, float, float | None]:
    """The ends of the axis, and the peak that lies beyond them, if spikes are allowed to."""
    finite = [values for curve in curves if len(values := curve.values[np.isfinite(curve.values)])] or [np.zeros(1)]
    low, high = min(float(values.min()) for values in finite), max(float(values.max()) for values in finite)
    if high - low < 1e-7 * max(1e-2, abs(high)):  # flat but for rounding, which the plot would magnify
        return high - max(1.0, 0.1 * abs(high)), high + max(1.0, 0.1 * abs(high)), None
    lasting, peak = max(float(np.percentile(np.abs(values), 97)) for values in finite), max(low, high, key=abs)
    if spiky and abs(peak) > 3 * lasting > 1e-6 * abs(peak):
        return max(low, -1.6 * lasting), min(high, 1.6 * lasting), peak
    return low, high, None


def _ticks(low: float, high: float, most: int) -> list[float]:
    return multiples(low, high, round_step((high - low) / most))


def _path(x: Floats, y: Floats) -> str:
    """A line with gaps where it has no value."""
    points = np.rint(_FINE * np.column_stack([x, np.nan_to_num(y)])).astype(int)
    known = np.flatnonzero(~np.isnan(y))
    pieces = np.split(known, np.flatnonzero(np.diff(known) > 1) + 1)
    return "".join("M" + " ".join(map(str, points[piece].ravel().tolist())) for piece in pieces if len(piece))


def chart(t: Floats, curves: Sequence[Curve], low: float, high: float, control: str) -> str:
    """`control` has the attributes of the area that the mouse points at."""
    low, high = low - 0.04 * (high - low), high + 0.04 * (high - low)
    lines, labels = [], []
    for tick in _ticks(low, high, 5):
        y = HEIGHT * (high - tick) / (high - low)
        lines.append(f"M0 {y:.1f}H{WIDTH}")
        labels.append(f'<text x="-4" y="{y + 3.5:.1f}" text-anchor="end">{escape(f"{tick:.7g}")}</text>')
    for tick in _ticks(0.0, float(t[-1]), 8):
        x = WIDTH * tick / t[-1]
        lines.append(f"M{x:.1f} 0V{HEIGHT}")
        labels.append(f'<text x="{x:.1f}" y="{HEIGHT + 12}" text-anchor="middle">{tick:.6g}{" s" * (not tick)}</text>')
    paths = [
        f'<path d="{_path(WIDTH * t / t[-1], HEIGHT * np.clip((high - curve.values) / (high - low), -0.03, 1.03))}" '
        f'stroke="{style.tint(curve.color)}" '
        + ('stroke-width="11" stroke-dasharray="40"/>' if curve.dashed else 'stroke-width="16"/>')
        for curve in curves
    ]
    return (
        f'<svg viewBox="{-LEFT} {-TOP} {LEFT + WIDTH + 9} {TOP + HEIGHT + 15}">'
        f'<path d="{"".join(lines)}" stroke="{style.tint(style.FAINT)}"/>{"".join(labels)}'
        f'<g transform="scale({1 / _FINE})" fill="none" stroke-linejoin="round">{"".join(paths)}</g>'
        f'<path class="cursor" d="M0 0V{HEIGHT}"/>'
        f'<rect class="plot-area" width="{WIDTH}" height="{HEIGHT}" {control}/></svg>'
    )
