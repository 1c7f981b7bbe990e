"""The drawings of a model: its frames and geometry, and a free-body diagram taken from a run."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.text import Annotation

from roadster.orientation import UPRIGHT, Floats
from roadster.present import style
from roadster.present.render2d.stage import Stage
from roadster.present.report.chapters import Chapter
from roadster.present.report.slide_plots import HALF_SIZE
from roadster.present.scene import Scene
from roadster.present.scene.view import View, square_view
from roadster.wording import kilo

SYMBOLS = {
    "gravity": "mg",
    "thrust": "T",
    "contact": "N + f",
    "suction": "S",
    "aero": "A",
    "applied": "F",
    "joint": "R",
}
_MOST_LABELS = 8


def arrow(axes: Axes, tail: Any, tip: Any, color: style.Color, label: str, width: float = 2.2) -> Annotation:
    """With its label just beyond the tip."""
    look = {"arrowstyle": "-|>", "color": style.tint(color), "linewidth": width, "shrinkA": 0, "shrinkB": 0}
    axes.annotate(
        "", tuple(tip), tuple(tail), arrowprops=look | {"mutation_scale": 14}, zorder=5, annotation_clip=False
    )
    way = np.subtract(tip, tail) / np.linalg.norm(np.subtract(tip, tail))
    across, up = np.round(way * 0.8).astype(int) + 1
    place = {"ha": ("right", "center", "left")[across], "va": ("top", "center", "bottom")[up]}
    text = axes.annotate(label, tuple(tip), tuple(3 * way), textcoords="offset points", zorder=6, **place)  # type: ignore[arg-type]
    text.set(bbox={"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1})
    axes.update_datalim([tail, tip])
    return text


def paint(axes: Axes, scene: Scene, alpha: float, view: View | None = None) -> Stage:
    """The bodies of a scene of one sample, by default from the side, under a veil so that marks show on them."""
    stage = Stage(replace(scene, props=()), view or square_view(scene))
    polygons, colors = stage.polygons([0])
    colors = 1 - alpha * (1 - colors)
    axes.add_collection(PolyCollection(polygons, facecolors=colors, edgecolors=colors, linewidths=0.3))
    axes.set_aspect("equal")
    return stage


def _parts(chapter: Chapter) -> list[tuple[str, str, str, Mapping[str, Any]]]:
    body = chapter.body
    return [
        ("contact", "o", "contact", body.contacts),
        ("thruster", "^", "thrust", body.thrusters),
        ("fan", "x", "suction", body.fans),
        ("wing", "D", "aero", body.aero.wings if body.aero else {}),
    ]


@style.styled()
def geometry_figure(chapter: Chapter) -> Figure:
    """The body upright, from the side and from above, in world axes through its centre of mass."""
    figure = style.new_figure(size=(HALF_SIZE[0], 4.4))
    scene = chapter.scene.at(chapter.scene.t[:1])
    actor = next(actor for actor in scene.actors if actor.name == chapter.subject)
    low, high = (extreme(actor.corners, axis=0) for extreme in (np.min, np.max))
    reach, com = np.maximum(np.maximum(-low, high), 0.25 * actor.radius), chapter.body.mass_properties()[1]
    # Rolled a quarter turn, the body shows its top to the side view.
    views = ((2, "Side: world z is up", UPRIGHT), (1, "Top: world y is left", (0.5**0.5, -(0.5**0.5), 0, 0)))
    margin = 0.5 * actor.radius
    grid = figure.subplots(2, height_ratios=reach[[2, 1]] + 0.7 * margin, sharex=True)
    for axes, (up, title, quaternion) in zip(grid, views, strict=True):
        alone = replace(actor, position=np.zeros((1, 3)), quaternion=np.array([quaternion], dtype=float))
        paint(axes, replace(scene, actors=(alone,), arrows=()), 0.35)
        for name, marker, kind, parts in _parts(chapter):
            if parts:
                at = np.array([part.at for part in parts.values()]) - com
                axes.plot(
                    at[:, 0], -at[:, up], marker, color=style.tint(style.FORCE_COLORS[kind]), ms=8, mew=2, label=name
                )
        axes.plot(0, 0, "o", color=style.tint(style.INK), zorder=7, label="centre of mass")
        arrow(axes, (0, 0), (reach[0] + 0.3 * margin, 0), style.AXIS_COLORS[0], "body x")
        arrow(axes, (0, 0), (0, -reach[up] - 0.3 * margin), style.AXIS_COLORS[up], f"body {'xyz'[up]}")
        axes.set(title=title, ylabel=f"{'xyz'[up]} [m]", ylim=(-reach[up] - margin, reach[up] + 0.3 * margin))
    axes.set(xlabel="World x, forward [m]", xlim=(-reach[0] - 0.3 * margin, reach[0] + 1.5 * margin))
    figure.legend(
        *axes.get_legend_handles_labels(), loc="outside lower center", ncols=4, columnspacing=1, handletextpad=0.1
    )
    return figure


def busiest_moment(scene: Scene) -> tuple[list[str], float]:
    """The most kinds of force that act at once, and the time at which the weakest of them is strongest."""
    sizes: dict[str, Floats] = {}
    for own in scene.arrows:
        if own.kind in SYMBOLS:
            sizes[own.kind] = sizes.get(own.kind, 0.0) + np.linalg.norm(own.force, axis=1)
    if not sizes:
        return [], float(scene.t[0])
    forces = np.array(list(sizes.values())) * (scene.t < (scene.crash.t if scene.crash else np.inf))
    acting = forces > 0.02 * np.median(forces.max(axis=0))
    weakest = np.where(acting, forces, np.inf).min(axis=0)
    row = int(np.lexsort((-scene.t, np.round(weakest / (forces.max() or 1), 6), acting.sum(axis=0)))[-1])
    return [kind for kind, acts in zip(sizes, acting[:, row], strict=True) if acts], float(scene.t[row])


@style.styled()
def free_body_figure(scene: Scene, time: float) -> Figure:
    """Every force at its own point, to one scale, with its size at this moment."""
    figure = style.new_figure(size=HALF_SIZE)
    axes, moment = figure.subplots(), scene.at([time])
    moment = replace(moment, force_scale=1.0, arrows=tuple(a for a in moment.arrows if a.kind in SYMBOLS))
    # Joints' forces often share a point, and their sum would hide what each one does.
    joints = [own for own in moment.arrows if own.kind == "joint"]
    stage = paint(axes, replace(moment, arrows=tuple(own for own in moment.arrows if own not in joints)), 0.45)
    arrows = [(kind, SYMBOLS[kind], tail, tip - tail) for kind, tail, tip in stage.arrows(0)]
    for own in joints:
        tail, force = stage.view.project(np.array([own.origin[0], own.force[0]]))
        arrows.append(("joint", f"R, {style.plain(own.name, 16)}", tail, force))
    largest = max((float(np.linalg.norm(force)) for *_, force in arrows), default=0.0)
    arrows = sorted((a for a in arrows if np.linalg.norm(a[3]) > 0.01 * largest), key=lambda a: -np.linalg.norm(a[3]))
    radius = moment.radius
    for rank, (kind, symbol, tail, force) in enumerate(arrows):
        label = f"{symbol}\n{kilo(float(np.linalg.norm(force)), 'N')}" if rank < _MOST_LABELS else ""
        shaft = force * 0.9 * radius / largest
        # A label stands beside its tip where a longer arrow goes on the same way.
        hidden = any(
            np.allclose(other[2], tail, atol=0.05 * radius)
            and other[3] @ force > 0.98 * np.linalg.norm(other[3]) * np.linalg.norm(force)
            for other in arrows[:rank]
        )
        # A support pushes from outside, so its arrow ends at the body and its label stands clear of the others.
        if kind == "contact":
            arrow(axes, tail, tail - shaft, style.WHITE, label, 0.0)
            arrow(axes, tail - shaft, tail, style.FORCE_COLORS[kind], "", 3)
        else:
            text = arrow(axes, tail, tail + shaft, style.FORCE_COLORS[kind], label, 3)
            text.set(**({"position": (12, 0), "ha": "left", "va": "center"} if hidden else {}), zorder=6)
    centres = square_view(scene).project(np.array([actor.position[0] for actor in moment.actors]))
    axes.plot(*centres.T, "o", c=style.tint(style.INK), zorder=7)
    axes.margins(0.12, 0.2)
    axes.set_axis_off()
    return figure
