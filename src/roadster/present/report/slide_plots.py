"""Plots against time for a slide: at most four panels, drawn small so that their text is large once it is filled."""

from collections.abc import Sequence
from dataclasses import replace
from os.path import commonprefix

import numpy as np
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


@style.styled()
def attempts_figure(failed: Chapter, mended: Chapter) -> Figure:
    """Height, turn and rate of a failed run and of its improvement."""
    figure, both = style.new_figure(size=HALF_SIZE), {failed: style.FAIL, mended: style.PASS}
    axis = turning_axis(mended.result, mended.subject)
    rate = "pqr"[ANGLES.index(axis)]
    rows = [("Height [m]", "z", 1.0), (f"{axis.capitalize()} [turns]", f"{axis}_turns", 1.0)]
    rows.append((f"{axis.capitalize()} rate [deg/s]", rate, 180 / np.pi))
    for axes, (title, ending, factor) in zip(charts.time_panels(figure, 3, 1), rows, strict=True):
        for (chapter, color), dashes in zip(both.items(), ("-", "--"), strict=True):
            values = factor * chapter.result[f"{chapter.subject}_{ending}"]
            axes.plot(*charts.thinned(chapter.result["t"], values), dashes, color=style.tint(color))
        axes.set_title(title)
        charts.calm_axis(axes, "")
    figure.legend(axes.lines, ["failed", "improved"], loc="outside lower center", ncols=2, fontsize=11)
    return figure
