"""The free-body diagram of a lecture: each force and arm under the symbol that it has in the Newton-Euler sums."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from roadster.analysis.derive.balance import Balance, Place
from roadster.analysis.derive.terms import latex
from roadster.orientation import Floats, matrix_from_euler, quat_from_euler
from roadster.present import style
from roadster.present.report.chapters import Chapter
from roadster.present.report.diagrams import arrow, paint
from roadster.present.scene import FROM_THE_SIDE
from roadster.present.scene.view import View

_PITCH, _SLOPE = np.radians([11, 22])  # as drawn, so that no two directions coincide by chance
_MATH: dict[str, Any] = {"parse_math": True, "math_fontfamily": "stix", "size": 19}
_DOWN, _FORWARD, _RIGHT = np.eye(3)[[2, 0, 1]]


def _forces(balance: Balance, place: Place, turn: Floats) -> Iterator[tuple[str, Floats]]:
    """The letter and world direction of each force at a place."""
    if place.kind == "thrust":
        directions = {"T": -_DOWN, "P": _FORWARD, "Y": _RIGHT}
        yield from ((letter, turn @ directions[letter]) for letter in balance.thrusts)
        return
    surface = matrix_from_euler(0, 0 if balance.level else _SLOPE, 0) if balance.planar else turn
    yield ("S", surface @ _DOWN) if place.kind == "suction" else ("N", -surface @ _DOWN)
    # In 3D one support shows the forces along the surface for all.
    if place.kind == "contact" and (balance.planar or place == max(balance.of("contact"), key=lambda own: own.arm)):
        yield "f", surface @ _FORWARD
        yield from [] if balance.planar else [("s", surface @ _RIGHT)]


def _dimension(axes: Axes, start: Floats, end: Floats, symbol: str) -> None:
    look = {"arrowstyle": "<|-|>", "color": style.tint(style.MUTED), "linewidth": 1, "shrinkA": 0, "shrinkB": 0}
    axes.annotate("", tuple(end), tuple(start), arrowprops=look | {"mutation_scale": 9}, annotation_clip=False)
    x, y = (start + end) / 2
    label = axes.text(x, y, f"${latex(symbol.removeprefix('-'))}$", ha="center", va="center", **_MATH)
    label.set(bbox={"facecolor": "white", "edgecolor": "none", "pad": 0.5}, size=17, zorder=6)
    axes.update_datalim([start, end])


def _arms(axes: Axes, balance: Balance, plane: Floats, low: Floats, high: Floats, unit: float) -> None:
    """`plane` takes (ahead, below) into the picture, and the body lies between `low` and `high`."""
    thin: dict[str, Any] = {"color": style.tint(style.MUTED), "linewidth": 0.6, "linestyle": ":", "zorder": 3}
    levels = {"thrust": low[1] - 0.25 * unit, "contact": high[1] + 0.45 * unit, "suction": high[1] + 0.85 * unit}
    drawn: set[str] = set()
    for place in balance.places:
        (ahead, _, below), (along, _, down) = place.arm, place.lengths
        if along and len(balance.of(place.kind)) <= 2:
            level = levels[place.kind]
            _dimension(axes, plane @ [0, level], plane @ [ahead, level], along)
            axes.plot(*plane @ [[ahead, ahead, np.nan, 0, 0], [below, level, np.nan, 0, level]], **thin)
        if down and down not in drawn and len(drawn) < 3:
            side = low[0] - 0.3 * unit * (1 + len(drawn))
            drawn.add(down)
            _dimension(axes, plane @ [side, 0], plane @ [side, below], down)
            axes.plot(*plane @ [[side, 0, np.nan, side, ahead], [0, 0, np.nan, below, below]], **thin)
    reach = high[0] + 0.7 * unit
    sweep = np.linspace(0, _PITCH, 12)
    axes.plot(*np.transpose([plane @ [reach, 0], (0, 0), (reach, 0)]), color=thin["color"], ls="--", lw=0.9)
    axes.plot(*(reach - 0.15 * unit) * np.array([np.cos(sweep), np.sin(sweep)]), color=style.tint(style.INK), lw=1)
    axes.text(reach - 0.08 * unit, reach * _PITCH / 2, r"$\theta$", va="center", **_MATH)


@style.styled()
def symbolic_figure(chapter: Chapter, balance: Balance) -> Figure:
    figure, scene = style.new_figure(size=(6.6, 4.4)), chapter.scene.at(chapter.scene.t[:1])
    axes, actor = figure.subplots(), next(actor for actor in scene.actors if actor.name == balance.body)
    pitch, view = (
        (_PITCH, View.from_angles(*FROM_THE_SIDE, square=True)) if balance.planar else (0.0, View.from_angles(-62, 24))
    )
    alone = replace(actor, position=np.zeros((1, 3)), quaternion=quat_from_euler(0, pitch, 0)[None])
    paint(axes, replace(scene, actors=(alone,), arrows=()), 0.3, view)
    turn, unit = matrix_from_euler(0, pitch, 0), 0.5 * actor.radius

    def force(tail: Floats, way: Floats, kind: str, symbol: str) -> None:
        color, label = style.FORCE_COLORS[kind], f"${latex(symbol)}$"
        # A support pushes from outside, so its arrow ends at the body.
        if symbol[0] == "N":
            arrow(axes, tail, tail - way, style.WHITE, label, 0.0).set(**_MATH)
            arrow(axes, tail - way, tail, color, "", 3)
        else:
            arrow(axes, tail, tail + way, color, label, 3).set(**_MATH)

    for place in balance.places:
        for letter, direction in _forces(balance, place, turn):
            length = unit * (1.15 if letter in "TN" and balance.planar else 0.9 if letter in "TN" else 0.62)
            tail = view.project(turn @ place.arm + place.radius * np.array([0, 0, -1]))
            force(tail, view.project(length * direction), place.kind, f"{letter}_{place.tag}".rstrip("_"))
    if "g" in balance.numbers:
        force(np.zeros(2), view.project(np.array([0, 0, -1.5 * unit])), "gravity", "m*g")
    axes.plot(0, 0, "o", color=style.tint(style.INK), zorder=7)
    if balance.planar:
        corners = actor.corners[:, ::2]
        _arms(axes, balance, turn[::2, ::2], corners.min(axis=0), corners.max(axis=0), unit)
    axes.margins(0.06, 0.12)
    axes.set_axis_off()
    return figure
