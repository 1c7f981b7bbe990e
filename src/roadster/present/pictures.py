"""Write every picture of a motion into a folder."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from roadster.present.plots.charts import history_figure
from roadster.present.render2d.animation import Progress, write_animation
from roadster.present.render2d.animation import require_video as require_video
from roadster.present.render2d.strobe import strobe_figure
from roadster.present.scene import Scene
from roadster.present.style import save_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from roadster.results import Result


def write_pictures(
    result: Result,
    folder: str | os.PathLike[str],
    video: bool = False,
    progress: Progress | None = None,
    trace: tuple[str, Sequence[float] | None] | None = None,
) -> list[Path]:
    """Write figures/NAME.png and .svg, animation.gif (or .mp4) and replay.html. `progress` gets the fraction done.

    `trace` is the body of a mechanism to trace, and a point of it if not its centre of mass.
    """
    # Here, because drawing a table needs no engine.
    from roadster.present.plots.run_figures import figures
    from roadster.present.scene.from_result import scene_from_result, tracing

    scene = scene_from_result(result)
    scene = tracing(scene, result, *trace) if trace else scene
    return _write(scene, figures(result, scene), Path(folder), video, progress)


def write_scene_pictures(scene: Scene, folder: Path, video: bool, progress: Progress | None) -> list[Path]:
    """The same for a motion that is known only by its poses."""
    chosen: dict[str, Callable[[], Figure]] = {
        "strobe": partial(strobe_figure, scene, oblique=not scene.planar),
        "motion": partial(history_figure, scene.title, scene.t, scene.signals),
    }
    return _write(scene, chosen, folder, video, progress)


def _write(
    scene: Scene, chosen: Mapping[str, Callable[[], Figure]], folder: Path, video: bool, progress: Progress | None
) -> list[Path]:
    from roadster.present.render3d.replay import write_replay

    if video:
        require_video()
    report = progress or (lambda fraction: None)
    animation, replay = folder / ("animation.mp4" if video else "animation.gif"), folder / "replay.html"
    # In units of the time that one figure takes.
    animating, total = 6, len(chosen) + 8
    paths = []
    for done, (name, draw) in enumerate(chosen.items(), 1):
        paths += save_figure(draw(), folder / "figures" / name)
        report(done / total)
    write_animation(scene, animation, lambda fraction: report((len(chosen) + animating * fraction) / total))
    write_replay(scene, replay)
    report(1.0)
    return [*paths, animation, replay]
