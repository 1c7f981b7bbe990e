"""A design's first guess beside its result."""

from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from roadster.analysis.design import Designed
from roadster.analysis.motion import turning_axis
from roadster.present import style
from roadster.present.plots import charts
from roadster.present.render2d.stage import Stage
from roadster.present.render2d.strobe import draw_poses, during_manoeuvre, spread_poses, view_limits
from roadster.present.scene import scaled
from roadster.present.scene.from_result import scene_from_result
from roadster.present.scene.view import square_view
from roadster.results import Result
from roadster.results.verdict import first_failure


@style.styled()
def design_figure(found: Designed, guess: Result | None) -> Figure:
    """Both motions from the side at one scale, over their heights, rotations and thrusts."""
    name = "Design" if found.feasible else "Nearest miss"
    results = ({} if guess is None else {"First guess": guess}) | {name: found.result}
    figure = style.new_figure(f"{found.first_guess.name}: first guess and {name.lower()}", (12.0, 6.8))
    rows = figure.add_gridspec(2, height_ratios=(2, 1.05))
    _draw_motions(figure.add_subfigure(rows[0]), results)
    _draw_histories(figure.add_subfigure(rows[1]), results)
    return figure


def _draw_motions(place: SubFigure, results: dict[str, Result]) -> None:
    scenes = [scene_from_result(result) for result in results.values()]
    # The panels below show the forces, and the strobe's arrows would need a key for each motion.
    view = square_view(scenes[-1])
    stages = [Stage(replace(during_manoeuvre(scene), arrows=(), force_scale=0.0), view) for scene in scenes]
    poses = [spread_poses(stage.scene, view) for stage in stages]
    corners = np.concatenate([view_limits(stage, own) for stage, own in zip(stages, poses, strict=True)])
    limits = np.array([corners.min(axis=0), corners.max(axis=0)])
    width, height = limits[1] - limits[0]
    stacked = width > 2.5 * height
    panels = place.subplots(*((len(stages), 1) if stacked else (1, len(stages))), squeeze=False).flat
    for axes, stage, own, (label, result) in zip(panels, stages, poses, results.items(), strict=True):
        draw_poses(axes, stage, own, limits)
        verdict = style.plain(first_failure(result) or "passes", 105)
        axes.set_title(
            f"{label}: {verdict}" if stacked else f"{label}: {'passes' if result.passed else 'fails'}",
            color=style.tint(style.PASS if result.passed else style.FAIL),
        )
        axes.set(xlabel=view.label(0), ylabel=view.label(1))
        axes.label_outer()


def _draw_histories(place: SubFigure, results: dict[str, Result]) -> None:
    last = list(results.values())[-1]
    bodies = last.scenario.bodies
    body = next((name for name, own in bodies.items() if own.requirements), next(iter(bodies)))
    axis = turning_axis(last, body)
    turns = any(np.abs(result[f"{body}_{axis}_turns"]).max() > 1e-9 for result in results.values())
    jets = [f"{body}_{part}_thrust" for part in bodies[body].thrusters]
    panels = [
        ("Height", "m", [f"{body}_z"]),
        (axis.capitalize(), "turns", [f"{body}_{axis}_turns"]) if turns else ("Position, x", "m", [f"{body}_x"]),
        ("Summed thrust", "N", jets) if jets else ("Speed", "m/s", [f"{body}_speed"]),
    ]
    axes: Axes
    for axes, (label, unit, columns) in zip(place.subplots(1, len(panels), squeeze=False).flat, panels, strict=True):
        series = {name: np.sum([result[column] for column in columns], axis=0) for name, result in results.items()}
        signal = scaled(label, unit, series)
        for name, result in results.items():
            color, dashes = (style.SERIES_COLORS[0], "-") if result is last else (style.MUTED, "--")
            axes.plot(*charts.thinned(result["t"], signal.series[name]), dashes, color=style.tint(color), label=name)
        charts.calm_axis(axes, unit)
        axes.set(title=f"{label} [{signal.unit}]", xlabel="t [s]")
    place.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)
