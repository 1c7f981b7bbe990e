"""Plots against time for a slide: at most four panels, drawn small so that their text is large once it is filled."""

from collections.abc import Sequence
from dataclasses import replace
from os.path import commonprefix

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from roadster.analysis.motion import turning_axis
from roadster.orientation import Floats
from roadster.present import style
from roadster.present.plots import charts
from roadster.present.plots.histories import ANGLES, Histories
from roadster.present.report.chapters import Chapter
from roadster.present.scene import TimePlot, scaled

HALF_SIZE = (5.4, 4.0)
MOST_PANELS = 4


def _shared_name(group: list[str], every: Sequence[str]) -> str:
    """What the names of a group have in common, such as `front` or `jet_*l`, if no other name has it too."""
    head = commonprefix(group)  # noqa: RUF071 (these are names, not paths)
    tail = commonprefix([name[len(head) :][::-1] for name in group])[::-1]  # noqa: RUF071
    if head and sum(name.startswith(head) for name in every) == len(group):
        tail = ""
    if len(group) == 1 or sum(name.startswith(head) and name.endswith(tail) for name in every) > len(group):
        return ", ".join(group)
    return f"{head}*{tail}".removesuffix("_*").removeprefix("*_")


def _merged(signal: TimePlot) -> TimePlot:
    """Curves that coincide, such as those of left and right wheels, become one."""
    groups = charts.coinciding(signal.series)
    if len(groups) == 1 and len(groups[0]) > 1:
        return replace(signal, label=f"{signal.label}, each", series={"": signal.series[groups[0][0]]})
    names = [_shared_name(group, list(signal.series)) for group in groups]
    return replace(signal, series={name: signal.series[group[0]] for name, group in zip(names, groups, strict=True)})


def merged(signals: Sequence[TimePlot]) -> list[TimePlot]:
    return [_merged(signal) for signal in signals]


def _columns(chapter: Chapter, endings: str, names: Sequence[str], axes: Sequence[int]) -> dict[str, Floats]:
    return {
        names[axis] * (len(axes) > 1): chapter.result[f"{chapter.subject}_{endings.split()[axis]}"] for axis in axes
    }


def inputs_and_loads(chapter: Chapter) -> list[list[TimePlot]]:
    """One sheet, or two where there are many kinds of input."""
    histories = Histories(chapter.result)
    inputs = histories.inputs()
    # The delivered thrust has its sign, and so says more than the size commanded.
    inputs = inputs[1:] if len(inputs) > 1 and chapter.value("thrust_impulse") else inputs
    loads = histories.loads()
    signals = [*inputs, *loads[:2], *histories.clearance()[:1]]
    signals += loads[2:][: max(0, MOST_PANELS - len(signals))]
    sheets = [signals[:-2], signals[-2:]] if len(signals) == MOST_PANELS + 1 else [signals[:4], signals[4:8]]
    return [merged(sheet) for sheet in sheets if sheet]


def motion(chapter: Chapter) -> list[TimePlot]:
    axes = (0, 2) if chapter.body.planar else (0, 1, 2)
    third = ("Pitch", "rad", "pitch") if chapter.body.planar else ("Position, y", "m", "y")
    single = [("Position, x", "m", "x"), ("Height, z", "m", "z"), third]
    signals = [scaled(label, unit, _columns(chapter, ending, [""], [0])) for label, unit, ending in single]
    return [*signals, scaled("Velocity", "m/s", _columns(chapter, "vx vy vz", "xyz", axes))]


def rotation(chapter: Chapter) -> list[TimePlot]:
    axes = (1,) if chapter.body.planar else (0, 1, 2)
    rows = [
        ("Attitude", "rad", "roll pitch yaw", ANGLES),
        ("Body rates", "rad/s", "p q r", "pqr"),
        ("Angular acceleration", "rad/s²", "p_dot q_dot r_dot", "pqr"),
        ("Angular momentum", "N m s", "hx hy hz", "xyz"),
    ]
    signals = [scaled(label, unit, _columns(chapter, endings, names, axes)) for label, unit, endings, names in rows]
    if chapter.body.planar:
        signals[:2] = replace(signals[0], label="Pitch"), replace(signals[1], label="Pitch rate")
        # About the body's pitch axis, which is world -y, so that its sign is that of the pitch rate.
        curves = {"": -chapter.result[f"{chapter.subject}_hy"]}
        if chapter.value("thrust_impulse"):
            curves = {"h": curves[""], "impulse": -chapter.result[f"{chapter.subject}_angular_impulse_y"]}
        signals[3] = scaled("Ang. momentum", "N m s", curves)
    return signals


def force_plots(chapter: Chapter) -> list[TimePlot]:
    """The forces in the authors' table, under their own names."""
    plots = []
    for kind, unit, curves in chapter.own.forces if chapter.own else ():
        most = charts.MOST_LEGEND_ENTRIES
        label = kind + ", as written" * (not unit) + f", {most} of {len(curves)}" * (len(curves) > most)
        plots.append(_merged(scaled(label, unit, dict(list(curves.items())[:most]))))
    return plots


def own_inputs(chapter: Chapter, columns: Sequence[str]) -> list[list[TimePlot]]:
    """Those columns of the authors' table; or else its forces, and the gaps that follow from its motion."""
    assert chapter.own is not None
    if columns:
        signals = [TimePlot(name, "", {name: chapter.own.others[name]}) for name in columns]
    else:
        histories = Histories(chapter.result)
        depths = [_merged(plot) for plot in histories.loads() if plot.label == "Penetration"]
        signals = [*force_plots(chapter), *histories.clearance()[:1]]
        signals += depths if len(signals) != MOST_PANELS else []
    return [signals[first : first + MOST_PANELS] for first in range(0, len(signals), MOST_PANELS)]


def _telling(chapter: Chapter) -> list[tuple[str, str, float]]:
    """Three columns that show a run: each one's heading, its ending and its scale."""
    if not chapter.turns:
        rows = [("Height [m]", "z", 1.0), ("Position, x [m]", "x", 1.0), ("Speed [m/s]", "speed", 1.0)]
        moves = [np.ptp(chapter.result[f"{chapter.subject}_{ending}"]) > 1e-6 for _, ending, _ in rows]
        return [row for row, moving in zip(rows, moves, strict=True) if moving] or rows[:1]
    axis = turning_axis(chapter.result, chapter.subject)
    rate = (f"{axis.capitalize()} rate [deg/s]", "pqr"[ANGLES.index(axis)], 180 / np.pi)
    return [("Height [m]", "z", 1.0), (f"{axis.capitalize()} [deg]", f"{axis}_turns", 360.0), rate]


def _overlay(panels: Sequence[Axes], chapters: Sequence[Chapter], colors: Sequence[style.Color]) -> None:
    for axes, (title, ending, factor) in zip(panels, _telling(chapters[-1]), strict=False):
        for chapter, color, dashes in zip(chapters, colors, ("-", "--"), strict=True):
            values = factor * chapter.result[f"{chapter.subject}_{ending}"]
            axes.plot(*charts.thinned(chapter.result["t"], values), dashes, color=style.tint(color), linewidth=2.2)
        axes.set_title(title)
        charts.calm_axis(axes, "")
        if title.endswith("[deg]"):
            charts.angle_ticks(axes, 2)


@style.styled()
def pair_figure(first: Chapter, second: Chapter, labels: Sequence[str]) -> Figure:
    figure = style.new_figure(size=HALF_SIZE)
    panels = charts.time_panels(figure, len(_telling(second)), 1)
    _overlay(panels, (first, second), style.SERIES_COLORS[1::-1])
    figure.legend(panels[0].lines, [f" {label}" for label in labels], loc="outside lower center", ncols=2, fontsize=12)
    return figure


@style.styled()
def agreement_figure(chapter: Chapter) -> Figure:
    """The authors' motion under Roadster's, and the worst gap between them."""
    found, figure = chapter.comparison, style.new_figure(size=HALF_SIZE)
    assert found is not None
    *panels, last = charts.time_panels(figure, min(2, len(_telling(chapter.by_roadster))) + 1, 1)
    _overlay(panels, (chapter, chapter.by_roadster), style.SERIES_COLORS[:2])
    limits = found.tolerance._asdict()
    gaps = [curves[key] / limit for curves in found.curves.values() for key, limit in limits.items() if key in curves]
    last.plot(*charts.thinned(found.t, np.max(gaps, axis=0).clip(0, 1e6)), color=style.tint(style.INK))
    last.axhline(1, color=style.tint(style.FAIL), linestyle="--", linewidth=1)
    last.set(title="Gap, as a share of what is allowed", ylim=(0, 1.15 * max(1, last.dataLim.ymax)))
    figure.legend(panels[0].lines, ["our solver", "Roadster"], loc="outside lower center", ncols=2, fontsize=12)
    return figure
