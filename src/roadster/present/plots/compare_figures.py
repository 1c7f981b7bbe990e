"""The figures of a comparison."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from roadster.analysis.compare import Comparison
from roadster.present import style
from roadster.present.plots.charts import calm_axis, thinned, time_panels
from roadster.present.plots.verify_figures import logarithmic

_UNITS = (
    dict.fromkeys("xyz", "m")
    | dict.fromkeys(("roll", "pitch", "yaw", "angle"), "rad")
    | {"speed": "m/s", "travel": "m"}
)
_GAPS = ("position", "attitude")
_MOST_BODIES = 4
_HUGE = 1e12  # A solver that blew up is drawn no further than this.


def _key(figure: Figure, comparison: Comparison, lines: list[Line2D]) -> None:
    names = [style.plain(name, 40) for name in comparison.names]
    names += [] if comparison.departs is None else [f"they part at t = {comparison.departs:.4g} s"]
    figure.legend(lines, names[: len(lines)], loc="outside lower center", ncols=3)


@style.styled()
def overlay_figure(comparison: Comparison, body: str) -> Figure:
    """Each coordinate that moves, from both sources, and the gap between them."""
    curves, t = comparison.curves[body], comparison.t
    pairs = {name: pair.clip(-_HUGE, _HUGE) for name, pair in curves.items() if name not in _GAPS}
    pairs = {name: pair for name, pair in pairs.items() if np.ptp(pair) > 1e-3 or name in ("z", "angle", "travel")}
    figure = style.new_figure(f"{body}: {comparison.headline()}")
    count = len(pairs) + 1
    panels, lines = time_panels(figure, count, 1 if count <= 2 else 2 if count <= 6 else 3), []
    for axes, (name, pair) in zip(panels, pairs.items(), strict=False):
        lines = axes.plot(*thinned(t, pair[0]), linewidth=2.6) + axes.plot(*thinned(t, pair[1]), "--")
        axes.set_title(name.replace("_", " ") + (f" [{_UNITS[name]}]" if name in _UNITS else ""))
        calm_axis(axes, "")
    for name, limit, color in zip(_GAPS, comparison.tolerance, style.SERIES_COLORS[2:], strict=False):
        if name in curves:
            panels[-1].plot(*thinned(t, (curves[name] / limit).clip(1e-6, _HUGE)), c=style.tint(color), label=name)
    panels[-1].axhline(1, color=style.tint(style.INK), linewidth=1)
    panels[-1].set_title("Gap, in tolerances")
    panels[-1].legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, borderaxespad=0, handlelength=1)
    logarithmic(panels[-1])
    if comparison.departs is not None:
        marks = [axes.axvline(comparison.departs, color=style.tint(style.FAIL), linewidth=1.1) for axes in panels]
        lines.append(marks[0])
    _key(figure, comparison, lines)
    return figure


@style.styled()
def paths_figure(comparison: Comparison, body: str) -> Figure:
    """The path from the side, and from above if it leaves the plane."""
    curves = {name: pair.clip(-_HUGE, _HUGE) for name, pair in comparison.curves[body].items()}
    views = {"z": "From the side"} | ({"y": "From above"} if np.ptp(curves.get("y", 0.0)) > 1e-3 else {})
    figure = style.new_figure(f"{body}: paths of the centre of mass")
    every = slice(None, None, len(comparison.t) // 4000 + 1)
    for axes, (up, title) in zip(figure.subplots(len(views), squeeze=False)[:, 0], views.items(), strict=True):
        x, y = curves["x"][:, every], curves[up][:, every]
        lines = axes.plot(x[0], y[0], linewidth=2.6) + axes.plot(x[1], y[1], "--")
        if comparison.departs is not None:
            row = np.searchsorted(comparison.t, comparison.departs)
            lines += axes.plot(curves["x"][0, row], curves[up][0, row], "o", color=style.tint(style.FAIL))
        axes.set(title=title, xlabel="x [m]", ylabel=f"{up} [m]")
    _key(figure, comparison, lines)
    return figure


def comparison_figures(comparison: Comparison) -> Iterator[tuple[str, Figure]]:
    """Each figure, with its file's name."""
    for body in list(comparison.curves)[:_MOST_BODIES]:
        suffix = f"-{body}" if len(comparison.curves) > 1 else ""
        yield f"overlay{suffix}", overlay_figure(comparison, body)
        if np.ptp(comparison.curves[body].get("x", 0.0)) > comparison.tolerance.position:
            yield f"paths{suffix}", paths_figure(comparison, body)
