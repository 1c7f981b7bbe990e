"""An animation for a slide: wide, with lettering that reads from the back of a room."""

from dataclasses import replace

import numpy as np
from PIL import Image, ImageDraw

from roadster.present import style
from roadster.present.render2d.animation import LAST_FRAME_MILLISECONDS, Film
from roadster.present.render2d.canvas import font
from roadster.present.render2d.viewport import Viewport
from roadster.present.report.content import Animation
from roadster.present.scene import CROWD, Scene
from roadster.present.scene.camera import FRAMES_PER_SECOND, playback

# In pixels. On a slide, either size has about 0.7 points to the pixel.
_WHOLE, _HALF, _STRIP, _LETTERS = (1000, 460), (630, 440), 38, 21


def film_seconds(animation: Animation) -> float:
    return len(playback(animation.scene.t)[0]) / FRAMES_PER_SECOND + LAST_FRAME_MILLISECONDS / 1e3


def telling_time(scene: Scene) -> float:
    """The moment that best stands for a motion: its crash, or else part way through its turning or rising."""
    if scene.crash is not None:
        return scene.crash.t
    turned = sum(np.linalg.norm(np.diff(actor.rotation, axis=0), axis=(1, 2)) for actor in scene.actors)
    moves = sum(np.abs(np.diff(actor.position, axis=0)) / scene.radius for actor in scene.actors)
    done = np.cumsum(turned + moves @ np.array([0.01, 0.01, 1.0]))
    # A third of the way, since half of a whole turn or of a swing to and fro looks much like its start.
    share = 0.5 if np.sum(turned) < 1 else 0.36
    return float(scene.t[1 + np.searchsorted(done, share * done[-1]).clip(max=len(done) - 1)])


class SlideFilm(Film):
    """Its first frame is a telling moment, which passes unseen in a slide show and is what a PDF shows."""

    def __init__(self, animation: Animation) -> None:
        scene, view = replace(animation.scene, signals=()), _HALF if animation.half else _WHOLE
        times, self.pace = playback(scene.t)
        self.crowded = len(scene.actors) > CROWD
        self._viewport = Viewport(scene, times, view, lettering=1.75)
        moment = telling_time(scene) if animation.moment is None else animation.moment
        self._order = [min(int(times.searchsorted(moment)), len(times) - 1), *range(len(times))]
        self.times, self.size = times[self._order], (view[0], view[1] + 2 * _STRIP)
        self._page = Image.new("RGB", self.size, style.WHITE)
        draw, note = ImageDraw.Draw(self._page), self._viewport.frames.note
        title = style.plain(scene.title, 18) if animation.half else ""
        heading = ", ".join(
            filter(
                None,
                [
                    title,
                    self.pace.rpartition(": ")[2],
                    style.plain(note, 50 - 40 * animation.half) * (not animation.half or len(note) < 10),
                ],
            )
        )
        draw.text((4, _STRIP // 2), heading, style.INK, font(_LETTERS, bold=animation.half), anchor="lm")
        self._key(draw, note * animation.half)

    def _key(self, draw: ImageDraw.ImageDraw, note: str) -> None:
        scene, x, y = self._viewport.frames, 4.0, self.size[1] - _STRIP // 2
        entries = self._key_entries(22.0, body_axes=len(scene.actors) <= 8)
        for name, color, length in [(style.plain(note, 50), style.WHITE, 0.0)] if note else entries:
            if (end := x + length + 5 + font(_LETTERS).getlength(name)) > self.size[0]:
                break
            draw.line([(x, y), (x + length, y)], color, 5)
            draw.text((x + length + 5, y), name, style.INK, font(_LETTERS), anchor="lm")
            x = end + 14

    def frame(self, index: int) -> Image.Image:
        image = self._page.copy()
        image.paste(self._viewport.paint(self._order[index]), (0, _STRIP))
        clock = f"t = {style.clock(self.times[index], float(np.ptp(self.times)))}"
        ImageDraw.Draw(image).text((self.size[0] - 130, _STRIP // 2), clock, style.INK, font(_LETTERS), anchor="lm")
        return image
