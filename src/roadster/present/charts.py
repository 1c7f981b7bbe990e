"""Plots against time, with events marked. Call these inside `style.styled`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from roadster.orientation import Floats
from roadster.present import style
from roadster.present.scene import Cue, Signal

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

EVENT_LINES = {
    "takeoff": (style.MUTED, ":"),
    "touchdown": (style.MUTED, "--"),
    "seal": (style.FORCE_COLORS["suction"], ":"),
    "release": (style.FORCE_COLORS["suction"], "--"),
    "scrape": (style.SERIES_COLORS[1], "-."),
    "crash": (style.FAIL, "-"),
    "impact": (style.MUTED, "-"),
}
MOST_EVENT_LINES = 4  # of one kind; more become ticks along the top
MOST_LEGEND_ENTRIES = 8
# Curves that coincide, such as left and right wheels, show through each other's dashes.
_DASHES = ("-", (0, (4, 2)))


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
    least = max(0.0 if unit.endswith("J") else 1e-6, 1e-6 * abs(high))
    if np.isfinite([low, high]).all() and high - low <= least:
        half = 0.05 * abs(high) if abs(high) > least else 1.0
        axes.set_ylim(high - half, high + half)


def plot_signal(axes: Axes, t: Floats, signal: Signal, legend_size: float = 10) -> None:
    """One panel: its heading and unit at the top left, and its legend at the top right or inside."""
    curves = list(signal.series.values())
    lines = []
    for index, values in enumerate(curves):
        near = 0.01 * np.nanmax(np.abs(values), initial=0.0)
        hides = len(curves) <= MOST_LEGEND_ENTRIES and any(
            np.mean(np.abs(values - other) <= near) > 0.9 for other in curves[:index]
        )
        width = 1.8 if len(curves) <= MOST_LEGEND_ENTRIES else 0.9
        lines += axes.plot(*thinned(t, values), linestyle=_DASHES[hides], linewidth=width)
    if t[-1] > t[0]:
        axes.set_xlim(t[0], t[-1])
    calm_axis(axes, signal.unit)
    crowd = f", {len(lines)} curves" if len(lines) > MOST_LEGEND_ENTRIES else ""
    axes.set_title(style.plain(signal.heading, 48) + crowd)
    if 1 < len(lines) <= MOST_LEGEND_ENTRIES:
        names = [style.plain(name, 22) for name in signal.series]
        look = {"fontsize": legend_size, "handlelength": 1.3, "handletextpad": 0.4, "columnspacing": 0.9}
        if sum(len(name) + 5 for name in names) + 1.2 * len(signal.heading) < _room(axes, legend_size):
            axes.legend(lines, names, loc="lower right", bbox_to_anchor=(1, 1), ncols=8, borderaxespad=0, **look)
        else:
            axes.legend(lines, names, loc="upper left", bbox_to_anchor=(1, 1), borderaxespad=0.2, **look)


def _room(axes: Axes, size: float) -> float:
    """About how many letters fit across the axes."""
    return float(axes.bbox.width * 72 / axes.figure.dpi / (0.56 * size))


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
def history_figure(title: str, t: Floats, signals: Sequence[Signal], cues: Sequence[Cue] = ()) -> Figure:
    """A slide of signals against time."""
    figure = style.new_figure(title)
    panels = time_panels(figure, len(signals), 1 if len(signals) <= 3 else 2 if len(signals) <= 8 else 3)
    for axes, signal in zip(panels, signals, strict=True):
        plot_signal(axes, t, signal)
    mark_events(panels, cues, figure)
    return figure
