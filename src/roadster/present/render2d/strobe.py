"""A whole motion in one still picture, at equal scales and with its force arrows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from roadster.orientation import Floats
from roadster.present import style
from roadster.present.render2d.stage import Stage
from roadster.present.render2d.viewport import ROAD_LINES, plane_grid, plane_sections
from roadster.present.scene import Scene
from roadster.present.scene.camera import dropped, enlarged, ground, recent, round_step, target_mark
from roadster.present.scene.meshes import all_vertices
from roadster.present.scene.view import View, best_view, oblique_view, square_view

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SAMPLES = 1200
MOST_POSES = 18
FILMSTRIP = (2, 4)  # rows and columns


def during_manoeuvre(scene: Scene) -> Scene:
    """The scene, evenly sampled, less any long straight run before the first event or after the last."""
    start, end = scene.t[0], scene.t[-1]
    end = min(end, *(actor.leaves for actor in scene.actors))
    times = [cue.t for cue in scene.cues]
    if len(scene.actors) == 1 and {"takeoff", "touchdown"} <= {cue.kind for cue in scene.cues}:
        margin = 0.15 * (max(times) - min(times))
        first = min(cue.t for cue in scene.cues if cue.kind in ("takeoff", "touchdown"))
        takes_off = any(cue.kind == "takeoff" and cue.t == first for cue in scene.cues)
        ramp = any(prop.kind == "ramp" or prop.axes[2, 2] < 1 - 1e-9 for prop in scene.props)
        if takes_off and margin > 0.03 * (end - start) and not ramp:
            start, end = max(start, first - margin), end if scene.crash else min(end, max(times) + margin)
    return scene.at(np.linspace(start, end, SAMPLES))


def spread_poses(scene: Scene, view: View) -> list[int]:
    """Samples at which the first body, or the traced point, stands clear of its earlier selves."""
    room = 0.7 * scene.radius if scene.linkage else 2.2 * scene.actors[0].radius
    return spaced_samples(view.project(scene.trails[0]), room, MOST_POSES)


def spaced_samples(path: Floats, room: float, most: int, first: int = 0) -> list[int]:
    """The sample `first`, and up to about `most` others, no two of which are nearer than `room`."""
    spacing, chosen = max(room, np.linalg.norm(np.diff(path, axis=0), axis=1).sum() / most), [first]
    for sample, place in enumerate(path):
        if np.linalg.norm(path[chosen] - place, axis=1).min() >= spacing:
            chosen.append(sample)
    return chosen


def _busy_poses(scene: Scene, count: int) -> list[int]:
    """Samples that crowd where the most happens."""
    change = np.zeros(len(scene.t) - 1)
    for actor in scene.actors:
        change += np.linalg.norm(np.diff(actor.position, axis=0), axis=1) / actor.radius
        change += np.linalg.norm(np.diff(actor.rotation, axis=0), axis=(1, 2))
    done = np.concatenate([[0], np.cumsum(change + (0.15 * change.mean() or 1.0))])
    return [int(sample) for sample in np.interp(np.linspace(0, done[-1], count), done, np.arange(len(done))).round()]


def view_limits(stage: Stage, samples: Sequence[int]) -> Floats:
    """The low and high corners of a window that holds the paths, the arrows, the near ground and any ramp."""
    scene, project = stage.scene, stage.view.project
    points = [patches.points for patches in stage.backdrop]
    radius = scene.radius
    if scene.linkage:
        fixed = [all_vertices(prop.meshes) for prop in scene.props if prop.kind == "fitting"]
        points += [project(cloud) for cloud in (scene.outline().reshape(-1, 3), scene.linkage.trace, *fixed)]
    for actor in scene.actors:
        path, reach = project(actor.position), scene.reach(actor) * (0.9 if actor.hollow else 1.0)
        points += [] if actor.jointed else [path - reach, path + reach]
        if (floor := ground(scene)) is not None:
            feet = project(dropped(actor.position, floor))
            points += [feet] if np.abs(feet - path).max() < max(25 * radius, np.ptp(path)) else []
    # The spike of a landing is cut short at the edge.
    arrows = [(tail, tip) for sample in samples for _, tail, tip in stage.arrows(sample)]
    points += [tip[None] for tail, tip in arrows if np.linalg.norm(tip - tail) < 2.5 * radius]
    if scene.crash is not None:
        wreck = project(scene.at([scene.crash.t]).actors[0].position)
        points.append(wreck + np.outer([-2.5, 2.5], [radius, 0]))
    if scene.track is not None:
        points.append(project(scene.track))
    cloud, land = np.concatenate(points), stage.ground.reshape(-1, 2)
    if len(land) and np.ptp(land, axis=0).max() < 2.5 * np.ptp(cloud, axis=0).max():  # such as a bowl
        cloud = np.concatenate([cloud, land])
    return np.array([cloud.min(axis=0) - 0.1 * radius, cloud.max(axis=0) + 0.1 * radius])


def _draw_ground(axes: Axes, stage: Stage, limits: Floats) -> None:
    from matplotlib.collections import LineCollection

    reach, road = float(np.linalg.norm(limits[1] - limits[0])), style.tint(style.ROAD)
    if stage.view.square:
        for section in plane_sections(stage.scene, limits.mean(axis=0), reach):
            axes.fill(*section.T, facecolor=road, edgecolor=style.tint(style.MUTED), linewidth=0.8, zorder=1)
        return
    for prop in stage.scene.props:
        if prop.kind == "plane":
            face = all_vertices(prop.meshes)
            # A window that follows a body may be far from the plane's middle.
            path = stage.scene.actors[0].position
            near = path[np.linalg.norm(stage.view.project(path) - limits.mean(axis=0), axis=1).argmin()]
            outline, lines = plane_grid(face, near, 3 * reach, round_step(reach / 25))
            axes.fill(*stage.view.project(outline).T, facecolor=road, zorder=1)
            flat = [stage.view.project(line) for line in lines]
            axes.add_collection(LineCollection(flat, colors=style.tint(ROAD_LINES), linewidths=0.6, zorder=1))


def _within(tail: Floats, tip: Floats, limits: Floats) -> float:
    """The share of an arrow that lies before the edge of the picture."""
    margin = 0.02 * np.ptp(limits, axis=0).min()
    room = np.where(tip > tail, limits[1] - margin - tail, tail - limits[0] - margin)
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(np.clip(np.nanmin(room / np.abs(tip - tail)), 0, 1))


def _draw_arrows(axes: Axes, stage: Stage, samples: Sequence[int], limits: Floats) -> None:
    """One that would leave the picture ends at its edge, with a double head."""
    from matplotlib.patches import FancyArrowPatch

    shortest = 0.004 * float(np.ptp(limits, axis=0).max())
    for sample in samples:
        for kind, tail, whole in stage.arrows(sample):
            share = _within(tail, whole, limits) if (whole != tail).any() else 0.0
            tip = tail + share * (whole - tail)
            if (length := np.linalg.norm(tip - tail)) > shortest:
                color = style.tint(style.FORCE_COLORS[kind])
                neck = tip - (tip - tail) * min(0.5, shortest / length)
                axes.plot(*np.array([tail, neck]).T, "--" if kind == "resultant" else "-", color=color, zorder=4)
                for setback in (0, 6) if share < 0.9 else (0,):
                    head = FancyArrowPatch(tuple(tail if setback else neck), tuple(tip), arrowstyle="-|>", color=color)
                    head.set(mutation_scale=11, zorder=4, in_layout=False, gid="cut" if setback else None)
                    head.shrinkA, head.shrinkB = 0, setback
                    axes.add_artist(head)


def draw_poses(axes: Axes, stage: Stage, samples: Sequence[int], limits: Floats, trail: slice = slice(None)) -> None:
    from matplotlib.collections import LineCollection, PolyCollection

    axes.set(xlim=limits[:, 0], ylim=limits[:, 1], aspect="equal")
    _draw_ground(axes, stage, limits)
    polygons, colors = stage.polygons(samples, limits)
    # A hairline of the same colour closes the seams between neighbouring polygons.
    solids = PolyCollection(polygons, facecolors=colors, edgecolors=colors, linewidths=0.3, zorder=2, in_layout=False)
    solids.set_rasterized(len(stage.ground) > 2000)  # or an SVG would run to megabytes
    axes.add_collection(solids, autolim=False)
    for whole in stage.scene.trails:
        path = recent(whole[trail], np.inf if trail == slice(None) else float(np.ptp(limits, axis=0).max()))
        axes.plot(*stage.view.project(path).T, color=style.tint(style.TRAIL), linewidth=0.9, zorder=3)
    if stage.scene.track is not None:
        axes.plot(*stage.view.project(stage.scene.track).T, color=style.tint(style.MUTED), linewidth=3, zorder=1.5)
    for place in stage.scene.targets:
        mark = stage.view.project(target_mark(stage.scene, place))
        axes.add_collection(LineCollection(list(mark), colors=style.tint(style.TARGET), zorder=1.6), autolim=False)
    _draw_arrows(axes, stage, samples, limits)
    if (crash := stage.scene.crash) is not None and stage.scene.t[trail][-1] >= crash.t:
        place = stage.view.project(np.array(crash.position))
        axes.plot(*place, "X", color=style.tint(style.FAIL), markeredgecolor="white", markersize=13, zorder=5)
    if not stage.view.square:
        axes.set_axis_off()


def _draw_key(figure: Figure, scene: Scene) -> None:
    from matplotlib.lines import Line2D

    traced = f"a point of {style.plain(scene.linkage.traced, 24)}" if scene.linkage else "centre of mass"
    entries = {traced: Line2D([], [], color=style.tint(style.TRAIL), linewidth=0.9)}
    for kind in scene.force_kinds:
        color = style.tint(style.FORCE_COLORS[kind])
        entries[kind] = Line2D([], [], color=color, linestyle="--" if kind == "resultant" else "-")
    if scene.targets:
        entries["target"] = Line2D([], [], color=style.tint(style.TARGET))
    if scene.crash is not None:
        entries["crash"] = Line2D([], [], color=style.tint(style.FAIL), marker="X", linestyle="")
    scale, length = "", round_step(0.25 * scene.radius)
    if scene.force_scale:
        scale = f"{length:g} m of arrow is {style.newtons(length / scene.force_scale)}"
    cut = any(patch.get_gid() == "cut" for axes in figure.axes for patch in axes.patches)
    caption = "; ".join(filter(None, [style.plain(scene.note), scale, "an arrow with two heads is cut short" * cut]))
    figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=9, title=caption or None)


def _filmstrip(stage: Stage) -> Figure:
    """Separate panels, for bodies that stay where they are."""
    scene, samples = stage.scene, _busy_poses(stage.scene, FILMSTRIP[0] * FILMSTRIP[1])
    figure, limits = style.new_figure(f"{scene.title}: snapshots"), view_limits(stage, samples)
    width, height = np.ptp(limits, axis=0)
    limits[:, 0] += np.array([-0.5, 0.5]) * max(0.0, 0.8 * height - width)  # A sliver has no room for its ticks.
    # A mechanism that travels far, such as a bicycle, is followed.
    outline = stage.view.project(scene.outline())
    middles, reach = (outline.min(axis=1) + outline.max(axis=1)) / 2, 0.7 * np.ptp(outline, axis=1).max()
    follows = scene.linkage is not None and not stage.view.square and np.ptp(limits, axis=0).max() > 8 * reach
    grid = figure.subplots(*FILMSTRIP, sharex=not follows, sharey=not follows)
    for axes, (before, sample) in zip(grid.flat, pairwise([0, *samples]), strict=True):
        window = middles[sample] + np.array([[-reach], [reach]]) if follows else limits
        draw_poses(axes, stage, [sample], window, slice(before, sample + 1))
        axes.set(title=f"t = {style.clock(scene.t[sample], np.ptp(scene.t))}")
        axes.set(xlabel=stage.view.label(0), ylabel=stage.view.label(1))
        axes.label_outer()
    return figure


def _label_time(axes: Axes, scene: Scene, places: Floats, sample: int) -> None:
    """Write the time beside the path, where no other pose stands."""
    run, rise = places[min(sample + 1, len(places) - 1)] - places[max(sample - 1, 0)]
    aside = np.array([-rise, run]) * np.copysign(1, run) / np.hypot(run, rise) if run or rise else np.array([0, 1])
    x, y = places[sample] + 1.15 * scene.actors[0].radius * aside
    label = axes.text(x, y, style.clock(scene.t[sample], np.ptp(scene.t)), size=9, ha="center", va="center", zorder=6)
    label.set(bbox={"facecolor": "white", "edgecolor": "none", "alpha": 0.75, "pad": 1}, in_layout=False)


def _multiple_exposure(stage: Stage, samples: Sequence[int]) -> Figure:
    scene, limits = stage.scene, view_limits(stage, samples)
    limits[1] += 0.4 * scene.actors[0].radius  # for the time labels
    width, height = limits[1] - limits[0]
    # A long, low motion is cut into rows, so that the bodies stay large enough to read.
    rows = int(np.clip(np.sqrt(0.5 * width / height), 1, 3)) if stage.view.square else 1
    rows = 1 if scene.actors[0].radius > width / 16 or "life size" in scene.note else rows
    tall = min(style.SLIDE_SIZE[1], 1.5 + rows * (0.4 + 11 * rows * height / width))
    figure = style.new_figure(f"{scene.title}: the motion", (style.SLIDE_SIZE[0], tall))
    cuts = np.linspace(limits[0, 0], limits[1, 0], rows + 1)
    overlap = scene.actors[0].radius if rows > 1 else 0.0
    places = stage.view.project(scene.actors[0].position)
    for axes, (left, right) in zip(figure.subplots(rows, squeeze=False)[:, 0], pairwise(cuts), strict=True):
        shown = [sample for sample in samples if left <= places[sample, 0] <= right]
        draw_poses(axes, stage, shown, np.array([[left - overlap, limits[0, 1]], [right + overlap, limits[1, 1]]]))
        axes.set_ylabel("z [m]")
        for sample in shown:
            _label_time(axes, scene, places, sample)
    axes.set_xlabel("x [m]")
    return figure


@style.styled()
def strobe_figure(scene: Scene, oblique: bool = False) -> Figure:
    """The bodies at a series of times, from the side or obliquely."""
    scene = enlarged(during_manoeuvre(scene))
    if len(scene.actors) > 8:
        scene = replace(scene, arrows=(), force_scale=0.0)
    stage = Stage(scene, oblique_view(scene) if oblique else square_view(scene))
    samples = spread_poses(scene, stage.view)
    apart = len(scene.actors) == 1 and len(samples) >= 4 and np.ptp(scene.actors[0].position[:, :2], axis=0).any()
    figure = _multiple_exposure(stage, samples) if apart and not scene.linkage else _filmstrip(stage)
    _draw_key(figure, scene)
    return figure


@style.styled()
def trace_figure(scene: Scene) -> Figure:
    """The whole path of a mechanism's traced point, and the mechanism as it starts."""
    stage = Stage(replace(scene.at(np.linspace(scene.t[0], scene.t[-1], 3 * SAMPLES)), arrows=()), best_view(scene))
    figure = style.new_figure(f"{scene.title}: the traced point")
    axes = figure.subplots()
    draw_poses(axes, stage, [0], view_limits(stage, [0]))
    axes.set(xlabel=stage.view.label(0), ylabel=stage.view.label(1))
    _draw_key(figure, replace(stage.scene, force_scale=0.0))
    return figure
