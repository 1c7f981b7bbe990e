"""Smooth 2D drawing in metres, on Pillow: many times faster than redrawing a Matplotlib figure."""

from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from roadster.orientation import Floats
from roadster.present.render2d.projection import Patches
from roadster.present.style import SKY, Color

# Pillow draws hard edges, so shapes are drawn this much larger and then averaged down.
OVERSAMPLING = 2


@cache
def font(size: int, bold: bool = False) -> ImageFont.FreeTypeFont:
    """The font of the plots, which Matplotlib carries on every system."""
    import matplotlib

    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    return ImageFont.truetype(str(Path(matplotlib.get_data_path(), "fonts", "ttf", name)), size)


class Canvas:
    """A window on the picture plane. Points are in metres; widths and sizes are in finished pixels."""

    def __init__(self, size: tuple[int, int], center: Floats, scale: float, background: Color = SKY) -> None:
        self.scale, self.center = scale, center
        self.low, self.high = center - np.divide(size, 2 * scale), center + np.divide(size, 2 * scale)
        self.diagonal = float(np.linalg.norm(self.high - self.low))
        self._image = Image.new("RGB", (size[0] * OVERSAMPLING, size[1] * OVERSAMPLING), background)
        self._draw = ImageDraw.Draw(self._image)

    def pixels(self, points: Floats) -> Floats:
        """Finished pixels from the top left corner."""
        return np.asarray((points - [self.low[0], self.high[1]]) * [self.scale, -self.scale])

    def _flat(self, points: Floats) -> list[float]:
        # Pillow walks every pixel of a line, even far outside the image.
        return list(np.clip(self.pixels(points) * OVERSAMPLING, -1e5, 1e5).ravel().tolist())

    def polygon(self, points: Floats, color: Color) -> None:
        self._draw.polygon(self._flat(points), fill=color)

    def patches(self, patches: Patches) -> None:
        if (patches.points.max(axis=0) < self.low).any() or (patches.points.min(axis=0) > self.high).any():
            return
        flat = self._flat(patches.points)
        for (first, end), own in zip(patches.spans, patches.colors, strict=True):
            self._draw.polygon(flat[2 * first : 2 * end], fill=own)

    def line(self, points: Floats, color: Color, width: float = 1.0) -> None:
        if len(points) > 1:
            self._draw.line(self._flat(points), fill=color, width=round(width * OVERSAMPLING))

    def ring(self, center: Floats, radius: float, color: Color, width: float = 2.0) -> None:
        corners = center + np.array([[-1, 1], [1, -1]]) * radius / self.scale
        self._draw.ellipse(self._flat(corners), outline=color, width=round(width * OVERSAMPLING))

    def arrow(self, tail: Floats, tip: Floats, color: Color, width: float = 3.0, dashed: bool = False) -> None:
        length = float(np.linalg.norm(tip - tail)) * self.scale
        if not length >= 3:
            return
        along = (tip - tail) / length  # one pixel
        width = min(width, 1.2 + length / 12)  # a short arrow must not bury a small body
        head = min(3.6 * width, 0.7 * length)
        shaft = min(length - head, 2 * self.diagonal * self.scale)
        for start in np.arange(0, shaft, 11) if dashed else (0.0,):
            end = min(start + 7, shaft) if dashed else shaft + 1
            self.line(tail + np.outer([start, end], along), color, width)
        barb = 0.48 * head * np.array([-along[1], along[0]])
        self.polygon(np.array([tip, tip - head * along + barb, tip - head * along - barb]), color)

    def finished(self) -> Image.Image:
        return self._image.reduce(OVERSAMPLING)
