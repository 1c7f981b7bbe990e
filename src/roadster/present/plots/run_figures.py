"""Slide-ready figures of a run, chosen from what its scenario contains."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.spatial import ConvexHull

from roadster.analysis.motion import release_times
from roadster.present import style
from roadster.present.plots import charts
from roadster.present.plots.histories import Histories
from roadster.present.plots.joint_histories import is_hinged
from roadster.present.plots.ramp_figure import balance_figure, first_climb
from roadster.present.plots.track_figure import track_figure
from roadster.present.plots.tyre_histories import has_tyres, tyre_histories
from roadster.present.render2d.relief import Relief
from roadster.present.render2d.strobe import strobe_figure, trace_figure
from roadster.present.scene import Scene, TimePlot
from roadster.present.scene.camera import dropped, travel
from roadster.present.scene.from_result import scene_from_result
from roadster.present.scene.view import SIDE
from roadster.results import Result
from roadster.wording import counted

HISTORIES: dict[str, tuple[str, Callable[[Histories], list[TimePlot]]]] = {
    "inputs": ("inputs", Histories.inputs),
    "joints": ("joint coordinates", Histories.joints),
    "reactions": ("efforts and reactions", Histories.reactions),
    "motion": ("position and velocity", Histories.motion),
    "attitude": ("attitude and turns", Histories.attitude),
    "rates": ("angular velocity and acceleration", Histories.rates),
    "momentum": ("angular momentum and impulse", Histories.momentum),
    "loads": ("contact loads", Histories.loads),
    "tyres": ("steering, slip and spin", lambda histories: tyre_histories(histories.result)),
    "clearance": ("clearance", Histories.clearance),
    "ramp": ("ramp, seal and suction", Histories.ramp),
    "propellant": ("propellant and mass", Histories.propellant),
    "air": ("air data", Histories.air),
    "energy": ("energy ledger", Histories.energy),
}
_FEWEST_SAMPLES = 5  # that a figure is cut down to
_ABOUT_TURNING = ("attitude", "rates", "momentum")
_EVENT_MARKERS = {"takeoff": "^", "touchdown": "v", "release": "D", "crash": "X"}


def figures(result: Result, scene: Scene | None = None) -> dict[str, Callable[[], Figure]]:
    """Each figure that applies, by name, as a function that draws it. Pass the run's scene if it is already built."""
    scene = scene or scene_from_result(result)
    chosen: dict[str, Callable[[], Figure]] = {"strobe": partial(strobe_figure, scene)}
    if not scene.planar:
        chosen["strobe-3d"] = partial(strobe_figure, scene, oblique=True)
    if scene.linkage:
        chosen["trace"] = partial(trace_figure, scene)
    elif travel(scene) > scene.radius and _moves_sideways(scene):
        chosen["path"] = partial(path_figure, result, scene)
    if has_tyres(result) and not scene.planar and travel(scene) > scene.radius and result.scenario.surfaces:
        chosen["track"] = partial(track_figure, result, scene)
    histories = Histories(result)
    turns = any(np.abs(actor.rotation - actor.rotation[0]).max() > 1e-9 for actor in scene.actors)
    idle: tuple[str, ...] = () if turns else _ABOUT_TURNING
    if turns and is_hinged(result.scenario):
        idle = ("attitude",)
    shown, count = len(histories.bodies), len(result.scenario.bodies)
    for name, (subject, panels) in HISTORIES.items():
        if name not in idle and (signals := panels(histories)):
            if shown < count and name not in ("joints", "reactions", "energy"):
                subject += f", for {shown} of {count:,} bodies"
            chosen[name] = partial(_history_figure, scene, subject, signals, _last_change(result, name))
    if (climb := first_climb(result)) is not None:
        chosen["ramp-balance"] = partial(balance_figure, climb)
    if any(event.kind == "impact" for event in result.events):
        chosen["impacts"] = partial(impact_figure, result)
    return chosen


def _last_change(result: Result, figure: str) -> float:
    """The time after which a figure has nothing to show: the end of the last burn, or the last joint's release."""
    t, scenario = result["t"], result.scenario
    if figure == "propellant":
        flows = [result[f"{name}_{tank}_flow"] for name, body in scenario.bodies.items() for tank in body.tanks]
        return float(t[np.any(flows, axis=0)].max(initial=0.0))
    if figure in ("joints", "reactions") and len(released := release_times(result)) == len(scenario.joints):
        return max(released.values())
    return float(t[-1])


def _history_figure(scene: Scene, subject: str, signals: list[TimePlot], last: float) -> Figure:
    count = int(np.searchsorted(scene.t, 1.3 * last, side="right"))
    count = count if count > _FEWEST_SAMPLES else len(scene.t)
    cut = [replace(plot, series={name: values[:count] for name, values in plot.series.items()}) for plot in signals]
    cues = [cue for cue in scene.cues if cue.t <= scene.t[count - 1] or count == len(scene.t)]
    return charts.history_figure(f"{scene.title}: {subject}", scene.t[:count], cut, cues)


def _moves_sideways(scene: Scene) -> bool:
    return any(np.ptp(actor.position[:, :2], axis=0).max() > 0.01 * travel(scene) for actor in scene.actors)


def _draw_paths(axes: Axes, scene: Scene, up: int) -> None:
    few = len(scene.actors) <= charts.MOST_LEGEND_ENTRIES
    stride = 1 + len(scene.t) // 20_000
    for actor in scene.actors:
        axes.plot(*actor.position[::stride, [0, up]].T, linewidth=1.8 if few else 0.9)
        # The leading space keeps Matplotlib from hiding a name that starts with an underscore.
        axes.lines[-1].set_label(f" {style.plain(actor.name, 22)}" if few else None)
    starts = np.array([actor.position[0] for actor in scene.actors])
    axes.plot(starts[:, 0], starts[:, up], "o", color=style.tint(style.INK), fillstyle="none", label="start")
    paths = {actor.name: actor.position for actor in scene.actors}
    for kind, marker in _EVENT_MARKERS.items():
        cues = [(paths[cue.body], cue.t) for cue in scene.cues if cue.kind == kind]
        places = [[np.interp(t, scene.t, path[:, axis]) for axis in (0, up)] for path, t in cues]
        if 0 < len(places) <= 12:
            axes.plot(*np.transpose(places), marker, color=style.tint(charts.EVENT_LINES[kind][0]), label=kind)
    if up == 2 and (grounds := [prop for prop in scene.props if prop.kind == "ground"]):
        relief, path = Relief(grounds, SIDE.axes), scene.actors[0].position[:: 1 + len(scene.t) // 300]
        floors = [relief.under(point) for point in path]
        below = [dropped(point, floor)[2] if floor else np.nan for point, floor in zip(path, floors, strict=True)]
        axes.plot(path[:, 0], below, color=style.tint(style.STRUCTURE), linewidth=3, label="ground below", zorder=1)
    for prop in scene.props:
        corners = np.concatenate([mesh.vertices for mesh in prop.meshes])[:, [0, up]]
        if prop.kind in ("obstacle", "block"):
            axes.fill(*corners[ConvexHull(corners, qhull_options="QJ").vertices].T, color=style.tint(style.ROAD))
        elif prop.kind == "ramp" and up == 2:
            axes.plot(*prop.meshes[0].vertices[:, [0, 2]].T, color=style.tint(style.STRUCTURE), linewidth=3)


@style.styled()
def path_figure(result: Result, scene: Scene) -> Figure:
    """The centres of mass from the side and from above. Unlike the strobe picture, it stretches to fill the slide."""
    figure = style.new_figure(f"{scene.title}: path of the centre of mass")
    views = {2: "From the side"} if scene.planar else {2: "From the side", 1: "From above"}
    for axes, (up, title) in zip(
        figure.subplots(len(views), sharex=True, squeeze=False).flat, views.items(), strict=True
    ):
        _draw_paths(axes, scene, up)
        for name, body in result.scenario.bodies.items():
            if body.target is not None:
                error = result.metrics[name]["landing_error"]
                label = "target" if error is None else f"target, landing error {error:.3g} m"
                axes.axvline(body.target[0], color=style.tint(style.PASS), linestyle="--", linewidth=1.1, label=label)
                if up == 1:
                    axes.plot(*body.target, "+", color=style.tint(style.PASS), markersize=14)
        charts.calm_axis(axes, "m")
        axes.set(title=f"{title} (scales differ)", ylabel=f"{'xyz'[up]} [m]")
    axes.set_xlabel("x [m]")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=7)
    return figure


@style.styled()
def impact_figure(result: Result) -> Figure:
    impacts = [event for event in result.events if event.kind == "impact"]
    t, impulse, speed = np.array([(event.t, event.impulse, event.speed) for event in impacts]).T
    parts = np.array([style.plain(f"{event.body} {event.part}", 28) for event in impacts])
    names = np.unique(parts)
    groups = {name: parts == name for name in names} if len(names) <= charts.MOST_LEGEND_ENTRIES else {"": t >= t[0]}
    figure = style.new_figure(f"{result.scenario.name}: {counted(len(impacts), 'impact')}")
    first, second, count, lost = charts.time_panels(figure, 4, 2)
    crowded = len(impacts) > 300
    for axes, values, title in ((first, impulse, "Impulse [N s]"), (second, speed, "Approach speed [m/s]")):
        strongest = np.argsort(values)[-100:]
        axes.vlines(t[strongest], 0, values[strongest], color=style.tint(style.ROAD), linewidth=1)
        for chosen in groups.values():
            axes.plot(t[chosen], values[chosen], "o", markersize=3.5 if crowded else 5, rasterized=crowded)
        axes.set(title=title, ylim=(0, None))
    end = result["t"][-1]
    count.step(*charts.thinned(np.r_[0, t, end], np.r_[np.arange(len(t) + 1.0), len(t)]), where="post")
    count.set(title="Impacts so far", xlim=(0, max(end, t[-1]) or None))
    lost.plot(*charts.thinned(result["t"], -result["work_impact"]))
    lost.set_title("Energy lost in impacts [J]")
    if np.abs(result["work_impact"]).max() < 1e-9 * result["energy_kinetic"].max():
        lost.set_ylim(-1, 1)
    if len(groups) > 1:
        figure.legend(first.lines, [f" {name}" for name in groups], loc="outside lower center", ncols=8)
    return figure
