"""Animations of a Scene as GIF or MP4. Plots and captions are drawn once; each frame adds the view and a cursor."""

import io
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image, ImageDraw

from roadster.errors import InputError
from roadster.files import atomically
from roadster.present import style
from roadster.present.plots import charts
from roadster.present.render2d.canvas import Canvas, font
from roadster.present.render2d.viewport import Viewport
from roadster.present.scene import CROWD, Scene
from roadster.present.scene.camera import FRAMES_PER_SECOND, playback, round_step

# In pixels. Every sum of these is even, as H.264 needs.
VIEW_SIZE = (680, 480)
PLOT_WIDTH, HEADER, FOOTER = 320, 44, 36
LAST_FRAME_MILLISECONDS = 1000
PALETTE_SIZE = 224  # with far fewer, shaded paint takes on false hues

Progress = Callable[[float], None]


def require_video() -> None:
    """Refuse MP4 before any work is done if nothing can encode it."""
    if find_spec("imageio_ffmpeg") is None:
        raise InputError(
            "MP4 needs the video extra, which is not installed. "
            "Install it with `pip install imageio-ffmpeg`, or make a GIF, which needs nothing more."
        )


class Film:
    """The frames of one scene, painted on demand."""

    def __init__(self, scene: Scene) -> None:
        self.times, self.pace = playback(scene.t)
        self.crowded = len(scene.actors) > CROWD
        self._viewport = Viewport(scene, self.times, VIEW_SIZE)
        columns = -(-len(scene.signals) // 4)
        self.size = (VIEW_SIZE[0] + columns * PLOT_WIDTH, HEADER + VIEW_SIZE[1] + FOOTER)
        self._page = Image.new("RGB", self.size, style.WHITE)
        self._cursors: list[tuple[float, float, float, float]] = []  # left, top, right, bottom of each plot
        if columns:
            self._draw_plots(scene, columns)
        self._draw_heading()
        self._draw_key()

    def __len__(self) -> int:
        return len(self.times)

    def frame(self, index: int) -> Image.Image:
        image = self._page.copy()
        image.paste(self._viewport.paint(index), (0, HEADER))
        draw, span = ImageDraw.Draw(image), float(self.times[-1] - self.times[0])
        clock = f"t = {style.clock(self.times[index], span)}"
        draw.text((VIEW_SIZE[0] - 130, HEADER // 2), clock, style.INK, font(17), anchor="lm")
        for left, top, right, bottom in self._cursors:
            x = round(left + (right - left) * index / max(1, len(self) - 1))
            draw.line([(x, top), (x, bottom)], style.INK, 2)
        return image

    def frames(self, progress: Progress | None = None, stride: int = 1) -> Iterator[Image.Image]:
        for index in [*range(0, len(self) - 1, stride), len(self) - 1]:
            yield self.frame(index)
            if progress is not None:
                progress((index + 1) / len(self))

    @style.styled()
    def _draw_plots(self, scene: Scene, columns: int) -> None:
        width, height = columns * PLOT_WIDTH, self.size[1] - HEADER
        figure = style.new_figure(size=(width / 80, height / 80))
        figure.set_dpi(80)
        panels = charts.time_panels(figure, len(scene.signals), columns)
        for axes, signal in zip(panels, scene.signals, strict=True):
            charts.plot_signal(axes, scene.t, signal, legend_size=9)
        charts.mark_events(panels, scene.cues)
        picture = io.BytesIO()
        figure.savefig(picture, format="png", dpi=80)
        self._page.paste(Image.open(picture), (VIEW_SIZE[0], HEADER))
        for axes in panels:
            left, bottom, right, top = axes.bbox.extents
            self._cursors.append((VIEW_SIZE[0] + left, self.size[1] - top, VIEW_SIZE[0] + right, self.size[1] - bottom))

    def _draw_heading(self) -> None:
        draw, scene = ImageDraw.Draw(self._page), self._viewport.frames
        title = style.plain(scene.title, 44)
        if scene.note:
            draw.text((12, 14), title, style.INK, font(17, bold=True), anchor="lm")
            draw.text((12, 34), style.plain(scene.note), style.INK, font(12), anchor="lm")
        else:
            draw.text((12, HEADER // 2), title, style.INK, font(19, bold=True), anchor="lm")
        right = self.size[0] - 12 if scene.signals else VIEW_SIZE[0] - 145  # without plots, the clock has the corner
        draw.text((right, HEADER // 2), self.pace, style.MUTED, font(14), anchor="rm")

    def _key_entries(self, length: float, body_axes: bool) -> list[tuple[str, style.Color, float]]:
        """The label, colour and length in pixels of each sample in the key."""
        scene = self._viewport.frames
        entries = [(kind, style.FORCE_COLORS[kind], length) for kind in scene.force_kinds]
        if entries and scene.force_scale:
            pixels_per_newton = scene.force_scale * self._viewport.camera.scale
            force = round_step(18 / pixels_per_newton)
            entries.append((f"= {style.newtons(force)}", style.MUTED, force * pixels_per_newton))
        if body_axes and not scene.linkage:
            entries += zip(("body x", "y", "z"), style.AXIS_COLORS, [14.0] * 3, strict=True)
        return entries

    def _draw_key(self) -> None:
        scene = self._viewport.frames
        entries = self._key_entries(24.0, body_axes=len(scene.force_kinds) <= 5)
        canvas = Canvas((VIEW_SIZE[0], FOOTER), np.array([VIEW_SIZE[0] / 2, 0]), 1.0, style.WHITE)
        x, labels = 10.0, []
        for name, color, length in entries:
            canvas.arrow(np.array([x, 0]), np.array([x + length, 0]), color, 2.5, dashed=name == "resultant")
            labels.append((x + length + 3, name))
            x += length + 11 + font(12).getlength(name)
        key = canvas.finished()
        for x, name in labels:
            ImageDraw.Draw(key).text((round(x), FOOTER // 2), name, style.INK, font(12), anchor="lm")
        self._page.paste(key, (0, HEADER + VIEW_SIZE[1]))


def last_picture(scene: Scene) -> Image.Image:
    """The view alone, at the scene's end."""
    times = np.linspace(scene.t[0], scene.t[-1], FRAMES_PER_SECOND)
    return Viewport(scene, times, VIEW_SIZE).paint(len(times) - 1)


def _palette(film: Film) -> Image.Image:
    """One palette for every frame: colours never flicker, and what does not move costs no bytes."""
    samples = [np.asarray(film.frame(index)) for index in np.linspace(0, len(film) - 1, 6).astype(int)]
    pixels = np.concatenate(samples)[::2].reshape(-1, 3)
    codes, counts = np.unique(pixels @ np.array([1 << 16, 1 << 8, 1]), return_counts=True)
    # Weigh by the root of the area, or the sky would take the shades that the bodies need.
    weighted = np.repeat(codes, np.sqrt(counts).astype(int))
    swatch = Image.fromarray(((weighted[None, :, None] >> [16, 8, 0]) & 255).astype(np.uint8))
    exact = [style.WHITE, style.SKY, style.ROAD, style.INK, style.FAIL, *style.AXIS_COLORS]
    exact += style.FORCE_COLORS.values()
    found = np.reshape(swatch.quantize(PALETTE_SIZE - len(exact)).getpalette() or [], (-1, 3))
    # Pillow matches colours coarsely, so a near twin would stand in for an exact one.
    distinct = found[(np.abs(found[:, None] - np.array(exact)).max(axis=2) > 7).all(axis=1)]
    palette = Image.new("P", (1, 1))
    palette.putpalette(np.concatenate([exact, distinct]).astype(np.uint8).tobytes())
    return palette


def write_gif(film: Film, target: Path | IO[bytes], progress: Progress | None = None) -> None:
    palette, stride = _palette(film), 2 if film.crowded else 1
    frames = (image.quantize(palette=palette, dither=Image.Dither.NONE) for image in film.frames(progress, stride))
    durations = [stride * 1000 // FRAMES_PER_SECOND] * len(range(0, len(film) - 1, stride)) + [LAST_FRAME_MILLISECONDS]
    next(frames).save(target, "GIF", save_all=True, append_images=frames, duration=durations, loop=0, optimize=True)


def _write_mp4(film: Film, target: Path, progress: Progress | None) -> None:
    """ffmpeg is run from here because imageio's own writer never says whether it finished."""
    import imageio_ffmpeg

    source = f"-f rawvideo -pix_fmt rgb24 -s {film.size[0]}x{film.size[1]} -r {FRAMES_PER_SECOND} -i -"
    encoding = "-c:v libx264 -pix_fmt yuv420p -crf 20 -preset veryfast -movflags +faststart"
    command = [imageio_ffmpeg.get_ffmpeg_exe(), *f"-v error -xerror {source} {encoding}".split(), target.absolute()]
    with tempfile.TemporaryFile() as log:
        ffmpeg, whole = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log), False
        assert ffmpeg.stdin is not None
        try:
            # A pipe whose reader has died raises one of several errors, and the log has the reason.
            with suppress(OSError), ffmpeg.stdin as pipe:
                pipe.writelines(image.tobytes() for image in film.frames(progress))
                whole = True
            status = ffmpeg.wait()
        finally:
            ffmpeg.kill()
            ffmpeg.wait()
        log.seek(0)
        said = style.plain(log.read().decode(errors="replace"), 200).strip()
    if status or not whole or not target.exists():
        raise InputError(
            f"{target.name}: ffmpeg did not finish it ({said or f'exit status {status}'}). "
            "Check the free space, or make a GIF."
        )


def write_animation(scene: Scene, path: str | os.PathLike[str], progress: Progress | None = None) -> Path:
    """Write a GIF or an MP4, as the suffix says. `progress` is called with the fraction done."""
    target = Path(path)
    suffix = target.suffix.lower()
    if suffix not in (".gif", ".mp4"):
        raise InputError(f"{target}: an animation's name must end in .gif or .mp4.")
    if suffix == ".mp4":
        require_video()
    with atomically(target) as draft:
        (write_gif if suffix == ".gif" else _write_mp4)(Film(scene), draft, progress)
    return target
