"""The pictures of a linear model: its eigenvalues, a root locus, and its modes in motion."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from roadster.analysis.modes.locus import Locus
from roadster.analysis.modes.outcome import Linear
from roadster.analysis.modes.shapes import shape_result
from roadster.present.plots.mode_figures import eigenvalue_figure, locus_figure
from roadster.present.render2d.animation import write_animation
from roadster.present.render3d.replay import write_replay
from roadster.present.scene import Scene, scaled
from roadster.present.scene.from_result import scene_from_result
from roadster.present.style import save_figure

_MOST_PLOTS = 3


def mode_scene(linear: Linear, number: int) -> Scene:
    """The mode of this number, counted from 1, beside the changes of its leading states."""
    mode = linear.modes[number - 1]
    result = shape_result(linear, mode)
    signals = tuple(
        scaled(f"Change of {name}", linear.units[name], {name: result[name] - linear.point[name]})
        for name in mode.leading[:_MOST_PLOTS]
    )
    note = f"{mode.frequency:.3g} Hz, damping ratio {mode.damping_ratio:.2g}" if mode.frequency else "no oscillation"
    note += f", {mode.stability}. Enlarged" + ", without the steady motion" * linear.about.startswith("steady")
    title = f"{linear.scenario.name}: mode {number}"
    return replace(scene_from_result(result), title=title, note=note, signals=signals, arrows=(), force_scale=0.0)


def write_mode_pictures(
    linear: Linear, locus: Locus | None, numbers: Sequence[int], folder: Path, progress: Callable[[float], None]
) -> list[Path]:
    paths = save_figure(eigenvalue_figure(linear), folder / "eigenvalues")
    paths += save_figure(locus_figure(locus), folder / "locus") if locus else []
    for done, number in enumerate(numbers, 1):
        scene = mode_scene(linear, number)
        paths += (
            write_animation(scene, folder / f"mode-{number}.gif"),
            write_replay(scene, folder / f"mode-{number}.html"),
        )
        progress(done / len(numbers))
    return paths
