"""What the course viewers return: a motion to save or to watch."""

import argparse
import io
import os
import sys
import tempfile
from pathlib import Path

import numpy as np

from roadster.errors import InputError
from roadster.present import style
from roadster.present.markup import embedded_image
from roadster.present.plots.charts import history_figure
from roadster.present.render2d.animation import Film, write_animation, write_gif
from roadster.present.render2d.strobe import strobe_figure
from roadster.present.scene import Scene
from roadster.present.scene.camera import FRAMES_PER_SECOND

_STILLS = (".png", ".svg", ".pdf")


def film_html(scene: Scene) -> str:
    gif = io.BytesIO()
    write_gif(Film(scene), gif)
    return embedded_image(gif.getvalue(), "gif", scene.title, ' style="max-width:100%"')


def _has_window() -> bool:
    from matplotlib import pyplot

    figure = pyplot.figure()
    pyplot.close(figure)
    return figure.canvas.required_interactive_framework is not None


def _play_in_window(scene: Scene) -> None:
    from matplotlib import pyplot, widgets

    film = Film(scene)
    figure = pyplot.figure(figsize=(film.size[0] / 100, film.size[1] / 92))
    picture = figure.add_axes((0, 0.08, 1, 0.92))
    picture.set_axis_off()
    image = picture.imshow(film.frame(0))
    slider = widgets.Slider(figure.add_axes((0.24, 0.02, 0.68, 0.04)), "Frame", 0, len(film) - 1, valinit=0, valstep=1)
    slider.on_changed(lambda frame: image.set_data(np.asarray(film.frame(int(frame)))))
    button = widgets.CheckButtons(figure.add_axes((0.02, 0.01, 0.1, 0.06)), ["Play"], [True])

    def advance() -> None:
        if button.get_status()[0] and not slider.drag_active:
            slider.set_val((slider.val + 1) % len(film))

    timer = figure.canvas.new_timer(interval=1000 // FRAMES_PER_SECOND)
    timer.add_callback(advance)
    # This also keeps the timer alive where `show` returns at once.
    figure.canvas.mpl_connect("close_event", lambda _: timer.stop())
    timer.start()
    pyplot.show()


class Playback:
    """A motion that is ready to draw. Nothing is rendered until it is saved or shown."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write an animation (.gif, .mp4), a 3D replay (.html) or a strobe picture (.png, .svg, .pdf)."""
        target, scene = Path(path), self._scene
        suffix = target.suffix.lower()
        if suffix in (".gif", ".mp4"):
            write_animation(scene, target)
        elif suffix == ".html":
            from roadster.present.render3d.replay import write_replay

            write_replay(scene, target)
        elif suffix in _STILLS:
            style.save_figure(strobe_figure(scene, not scene.planar), target.with_suffix(""), (target.suffix[1:],))
        else:
            raise InputError(f"{target}: the name must end in .gif, .mp4, .html, .png, .svg or .pdf.")
        return target

    def save_plots(self, path: str | os.PathLike[str]) -> Path:
        """Write the pose and signal plots as one slide (.png, .svg, .pdf)."""
        target, scene = Path(path), self._scene
        if target.suffix.lower() not in _STILLS:
            raise InputError(f"{target}: the name must end in .png, .svg or .pdf.")
        figure = history_figure(scene.title, scene.t, scene.signals)
        style.save_figure(figure, target.with_suffix(""), (target.suffix[1:],))
        return target

    def show(self) -> None:
        """Play in the notebook, or else in a window. Where there is neither, write a GIF and say where it is."""
        ipython = sys.modules.get("IPython")
        if ipython is not None and hasattr(ipython.get_ipython(), "kernel"):
            ipython.display.display(self)
        elif _has_window():
            _play_in_window(self._scene)
        else:
            path = self.save(Path(tempfile.mkdtemp(prefix="roadster-"), "animation.gif"))
            print(f"No window can be opened here, so the animation is in {path}. Use .save(path) to choose the place.")

    def _repr_html_(self) -> str:
        return film_html(self._scene)

    def __repr__(self) -> str:
        return f"<Playback of {len(self._scene.t)} samples: call .show() or .save(path)>"


def preview(playback: Playback) -> None:
    """Run a viewer as a script: show its sample motion, or save it under the name given."""
    parser = argparse.ArgumentParser(description="Preview this viewer with a prescribed motion.")
    parser.add_argument("file", nargs="?", help="save to this .gif, .mp4, .html or .png instead of opening a window")
    path = parser.parse_args().file
    print(playback._scene.title)
    try:
        if path is None:
            playback.show()
        else:
            print(f"Wrote {playback.save(path)}")
    except InputError as error:
        parser.exit(2, f"{error}\n")
