"""Plots against time, with events marked. Call these inside `style.styled`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from roadster.orientation import Floats
from roadster.present import style
from roadster.present.scene import Cue, TimePlot

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

EVENT_LINES = {
    "takeoff": (style.MUTED, ":"),
    "touchdown": (style.MUTED, "--"),
    "seal": (style.FORCE_COLORS["suction"], ":"),
    "release": (style.FORCE_COLORS["suction"], "--"),
    "scrape": (style.SERIES_COLORS[1], "-."),
    "crash": (style.FAIL, "-"),
    "limit": (style.FORCE_COLORS["joint"], "--"),
    "taut": (style.FORCE_COLORS["joint"], ":"),
    "empty": (style.FORCE_COLORS["resultant"], "--"),
    "impact": (style.MUTED, "-"),
}
MOST_EVENT_LINES = 4  # of one kind; more become ticks along the top
MOST_LEGEND_ENTRIES = 8
SMALL_SIZE = (9.6, 4.0)  # inches


def thinned(t: Floats, values: Floats, buckets: int = 1000) -> tuple[Floats, Floats]:
    """Fewer samples with the same look: the least and the greatest of each bucket, so that no spike is lost."""
    width = len(t) // buckets
    if width < 3:
        return t, values
    rows = np.pad(values, (0, -len(t) % width), mode="edge").reshape(-1, width)
    starts = width * np.arange(len(rows))
    keep = np.unique(np.concatenate([[0, len(t) - 1], starts + rows.argmin(axis=1), starts + rows.argmax(axis=1)]))
    return t[keep], values[keep]


def calm_axis(axes: Axes, unit: str) -> None:
    """Keep rounding noise from filling the axis as if it were motion. Energy errors are meant to be small."""
    low, high = axes.dataLim.intervaly
    least = max(0.0 if unit.endswith("J") else 1e-6, 1e-4 * abs(high))
    if np.isfinite([low, high]).all() and high - low <= least:
        half = 0.05 * abs(high) if abs(high) > least else 1.0
        axes.set_ylim(high - half, high + half)


def angle_ticks(axes: Axes, most: int = 4) -> None:
    """Put the ticks of an angle in degrees at quarter turns, or at whole multiples of them, once it goes that far."""
    from matplotlib.ticker import MultipleLocator

    if 100 < (span := np.ptp(axes.dataLim.intervaly)) < 1e5:
        axes.yaxis.set_major_locator(MultipleLocator(90 * 2 ** max(0, np.ceil(np.log2(span / (110 * most))))))


def coinciding(curves: Mapping[str, Floats]) -> list[list[str]]:
    """The names of the curves, grouped where they coincide, as those of left and right wheels often do."""
    near = 1e-3 * max(np.nanmax(np.abs(values), initial=0.0) for values in curves.values())
    groups: dict[str, list[str]] = {}
    for name, values in curves.items():
        twins = (first for first in groups if np.allclose(values, curves[first], rtol=0, atol=near, equal_nan=True))
        groups.setdefault(next(twins, name), []).append(name)
    return list(groups.values())


def _distinct(curves: Mapping[str, Floats]) -> Mapping[str, Floats]:
    """Curves that coincide become one, under all their names."""
    if not 1 < len(curves) <= 2 * MOST_LEGEND_ENTRIES:
        return curves
    groups = coinciding(curves)
    if len(groups) == 1 and len(curves) > 3:
        return {f"all {len(curves)} alike": next(iter(curves.values()))}
    return {", ".join(names): curves[names[0]] for names in groups}


def plot_signal(axes: Axes, t: Floats, signal: TimePlot, legend_size: float = 10) -> None:
    """One panel, with its heading, unit and legend above it."""
    curves = _distinct(signal.series)
    few = len(curves) <= MOST_LEGEND_ENTRIES
    lines = [axes.plot(*thinned(t, values), linewidth=1.8 if few else 0.9)[0] for values in curves.values()]
    for line, name in zip(lines, curves, strict=True):
        # The calmer curve goes on top, or a busy one would bury it.
        busyness = np.nansum(np.abs(np.diff(line.get_ydata())))
        line.set_zorder(2 + 1 / (2 + np.log1p(busyness)))
        if name in signal.colors:
            line.set_color(style.tint(signal.colors[name]))
    calm_axis(axes, signal.unit)
    if signal.unit == "deg":
        angle_ticks(axes)
    levels = [axes.axhline(level, color=style.tint(style.FAIL), linestyle="--", linewidth=1) for level in signal.limits]
    if t[-1] > t[0]:
        axes.set_xlim(t[0], t[-1])
    # A lone curve that the heading already names needs no legend.
    named = few and (len(curves) > 1 or next(iter(curves)).casefold() not in signal.label.casefold())
    names = [style.plain(name, 40) for name in curves if named] + [f"limit {level:g}" for level in signal.limits]
    heading = style.plain(signal.heading, 48) + ("" if few else f", {len(signal.series)} curves")
    _head(axes, heading, (lines if named else []) + levels, names, legend_size)


def _head(axes: Axes, heading: str, lines: Sequence[Line2D], names: Sequence[str], size: float) -> None:
    """Put the legend beside the heading, or else under it, or else beside the panel: never over the curves."""
    letters, room = sum(len(name) + 4 for name in names), _room(axes, size)
    beside, under = letters + 1.2 * len(heading) < room, letters < room
    # Matplotlib is slow to place a title by itself, which is needed only to clear a power of ten above the axis.
    no_power = 1e-3 < np.abs(axes.get_ylim()).max() < 1e5
    axes.set_title(heading, y=1.0 if no_power else None, pad=20 if names and under and not beside else 6)
    if names:
        spacing: dict[str, Any] = {"handlelength": 1.2, "handletextpad": 0.4, "columnspacing": 0.8, "borderaxespad": 0}
        place: dict[str, Any] = {"loc": "lower right", "ncols": len(names)} if under else {"loc": "upper left"}
        axes.legend(lines, names, bbox_to_anchor=(1, 1), fontsize=size, **place, **spacing)


def _room(axes: Axes, size: float) -> float:
    """About how many letters fit across the axes."""
    return float(axes.bbox.width * 72 / axes.figure.dpi / (0.5 * size))


def mark_events(panels: Sequence[Axes], cues: Sequence[Cue], figure: Figure | None = None) -> None:
    """A line across every panel for each event, or ticks where they are many. A figure gets their key."""
    handles, names = [], []
    for kind, (color, dashes) in EVENT_LINES.items():
        times = np.unique([cue.t for cue in cues if cue.kind == kind])
        if not len(times):
            continue
        few = len(times) <= MOST_EVENT_LINES
        shown = times[np.unique(np.round(600 * times / (times[-1] or 1)), return_index=True)[1]]
        for axes in panels:
            x, y = np.repeat(shown, 3), np.tile([0 if few else 0.96, 1, np.nan], len(shown))
            (line,) = axes.plot(x, y, transform=axes.get_xaxis_transform(), scalex=False, scaley=False, zorder=1.5)
            line.set(color=style.tint(color), linestyle=dashes if few else "-", linewidth=1.1 if few else 0.7)
        handles.append(line)
        when = ", ".join(dict.fromkeys(f"{time:.2f}" for time in times)) + " s" if few else f"({len(times)} ticks)"
        names.append(f"{kind} {when}")
    if handles and figure is not None:
        figure.legend(handles, names, loc="outside lower center", ncols=4)


def time_panels(figure: Figure, count: int, columns: int) -> list[Axes]:
    """Panels that share a time axis, filled column by column."""
    rows = -(-count // columns)
    grid = figure.subplots(rows, columns, sharex=True, squeeze=False)
    panels: list[Axes] = list(grid.T.ravel())
    for unused in panels[count:]:
        unused.remove()
    for index, axes in enumerate(panels[:count]):
        if index % rows == rows - 1 or index == count - 1:
            axes.set_xlabel("Time [s]")
            axes.tick_params(labelbottom=True)
    return panels[:count]


@style.styled()
def history_figure(
    title: str, t: Floats, signals: Sequence[TimePlot], cues: Sequence[Cue] = (), small: bool = False
) -> Figure:
    """A slide of signals against time. A `small` one has larger text once it is stretched to fill the slide."""
    figure = style.new_figure(title, SMALL_SIZE if small else style.SLIDE_SIZE)
    panels = time_panels(figure, len(signals), 1 if len(signals) <= 3 else 2 if len(signals) <= 8 else 3)
    for axes, signal in zip(panels, signals, strict=True):
        plot_signal(axes, t, signal, 11 if small else 10)
    mark_events(panels, cues, figure)
    return figure
