"""A vehicle's track, from above."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from roadster.orientation import Floats
from roadster.present import style
from roadster.present.plots.tyre_histories import slipping_wheels
from roadster.present.render2d.stage import Stage
from roadster.present.render2d.strobe import spaced_samples
from roadster.present.scene import Scene
from roadster.present.scene.meshes import all_vertices, segments
from roadster.present.scene.view import View
from roadster.results import Result

ABOVE = View.from_angles(-90, 90, square=True)
MOST_POSES = 14
SLIDING = 0.25  # the slip beyond which a tyre leaves a mark. Road tyres have their best grip at about half of this.


def _marks(result: Result) -> Iterator[Floats]:
    """Each wheel's path, with gaps where it does not slide."""
    for name, label in slipping_wheels(result):
        stem = f"{name}_{label}_"
        ratio = result[f"{stem}slip_ratio"] if f"{stem}spin" in result else 0.0
        sliding = np.hypot(ratio, np.tan(result[f"{stem}slip_angle"])) > SLIDING
        if sliding.any():
            path = result.point(name, result.scenario.bodies[name].contacts[label].at)[0]
            yield np.where(sliding[:, None], path[:, :2], np.nan)


def _paint(axes: Axes, scene: Scene, samples: list[int], level: int) -> None:
    from matplotlib.collections import PolyCollection

    polygons, colors = Stage(scene, ABOVE).polygons(samples)
    solids = PolyCollection(polygons, facecolors=colors, edgecolors=colors, linewidths=0.3, zorder=level)
    axes.add_collection(solids, autolim=False).set_in_layout(False)


def _draw_speed(axes: Axes, path: Floats, speed: Floats) -> None:
    from matplotlib.collections import LineCollection

    pieces = list(segments(path))
    line = LineCollection(pieces, array=speed[1:], cmap="viridis", linewidths=2.2, capstyle="round", zorder=4)
    line.set_clim(min(speed.min(), 0.9 * speed.max()), speed.max())
    axes.add_collection(line)
    axes.figure.colorbar(line, cax=axes.inset_axes((1.02, 0, 0.02, 1)), label="Speed [m/s]")


@style.styled()
def track_figure(result: Result, scene: Scene) -> Figure:
    """The path from above at equal scales, with the vehicle at some times and the marks of its sliding tyres."""
    scene = replace(scene.at(np.linspace(scene.t[0], scene.t[-1], 600)), arrows=(), linkage=None)
    actor, figure = scene.actors[0], style.new_figure(f"{scene.title}: the track from above")
    path, axes = actor.position[:, :2], figure.subplots()
    samples = sorted(spaced_samples(path, 2.1 * actor.radius, MOST_POSES, first=len(path) - 1))
    paths = np.concatenate([each.position[:, :2] for each in scene.actors])
    low, high = paths.min(axis=0) - 1.8 * scene.radius, paths.max(axis=0) + 1.8 * scene.radius
    for prop in (prop for prop in scene.props if prop.kind == "obstacle"):  # Those that are near are shown whole.
        corners = np.clip(all_vertices(prop.meshes)[:, :2], low - 2 * scene.radius, high + 2 * scene.radius)
        low, high = np.minimum(low, corners.min(axis=0)), np.maximum(high, corners.max(axis=0))
    figure.set_figheight(np.clip(1.9 + 10 * (high - low)[1] / (high - low)[0], 3.2, style.SLIDE_SIZE[1]))
    for index, mark in enumerate(_marks(result)):
        label = None if index else "a tyre slides"
        axes.plot(*mark.T, color=style.tint(style.INK), alpha=0.45, linewidth=2, label=label, zorder=1.8)
    _paint(axes, scene, [], 1)
    _paint(axes, replace(scene, props=()), samples, 3)
    _draw_speed(axes, path, np.interp(scene.t, result["t"], result[f"{actor.name}_speed"]))
    for sample in samples:
        above = np.abs(actor.rotation[sample, 1] * all_vertices(actor.meshes)).sum(axis=1).max()
        place, text = path[sample] + [0, above], style.clock(scene.t[sample], np.ptp(scene.t))
        box = {"facecolor": "white", "edgecolor": "none", "alpha": 0.75, "pad": 1}
        axes.annotate(text, tuple(place), (0, 3), textcoords="offset points", size=9, ha="center", bbox=box, zorder=5)
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal", xlabel="x [m]", ylabel="y [m]")
    if axes.lines:
        figure.legend(loc="outside lower center")
    return figure
