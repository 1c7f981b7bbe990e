"""Paint the moving picture of an animation: ground, props, bodies, trail, arrows and cues."""

from collections.abc import Iterator

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from roadster.orientation import Floats
from roadster.present import style
from roadster.present.render2d.canvas import Canvas, font
from roadster.present.render2d.stage import Stage
from roadster.present.scene import Scene
from roadster.present.scene.camera import (
    aim,
    dropped,
    enlarged,
    ground,
    multiples,
    outruns_camera,
    recent,
    round_step,
    target_mark,
)
from roadster.present.scene.meshes import basis, face_normal
from roadster.present.scene.view import best_view, square_view
from roadster.present.style import Color

SHADOW: Color = (168, 174, 184)
ROAD_LINES: Color = (188, 194, 203)
FLASH_FRAMES = 6  # how long an event's ring and label stay
TRAIL_POINTS = 1500


def plane_sections(scene: Scene, center: Floats, reach: float) -> Iterator[Floats]:
    """The solid side of each plane in a side view, as a square whose first edge is the surface."""
    project = square_view(scene).project
    for prop in scene.props:
        face = prop.meshes[0].faces[0]
        if prop.kind == "plane" and (size := np.linalg.norm(normal := project(face_normal(face)))) > 0.5:
            # Where the plane leans sideways, cut it along the middle of the motion.
            out, point = normal / size, project(face.mean(axis=0))
            along, height = np.array([out[1], -out[0]]), (center - point) @ out
            if height < reach:
                foot = center - max(height, -reach) * out
                yield foot + reach * (np.outer([-1, 1, 1, -1], along) - np.outer([0, 0, 2, 2], out))


def plane_grid(face: Floats, near: Floats, reach: float, step: float) -> tuple[Floats, list[Floats]]:
    """The part of a plane's rectangle within reach of a point, and grid lines on it that keep still in the world."""
    frame = basis(face_normal(face))
    corners, middle = face @ frame.T, frame[:2] @ near
    low = np.maximum(corners[:, :2].min(axis=0), middle - reach)
    high = np.maximum(low, np.minimum(corners[:, :2].max(axis=0), middle + reach))

    def placed(*points: tuple[float, float]) -> Floats:
        return np.asarray([(u, v, corners[0, 2]) for u, v in points] @ frame)

    lines = [placed((u, low[1]), (u, high[1])) for u in multiples(low[0], high[0], step)]
    lines += [placed((low[0], v), (high[0], v)) for v in multiples(low[1], high[1], step)]
    return placed((low[0], low[1]), (high[0], low[1]), (high[0], high[1]), (low[0], high[1])), lines


class Viewport:
    """The scene at the times of the frames, from the side if it is planar and obliquely otherwise."""

    def __init__(self, scene: Scene, times: Floats, size: tuple[int, int], lettering: float = 1.0) -> None:
        frames, self._lettering = scene.at(times), lettering
        self.frames = enlarged(frames) if outruns_camera(frames) else frames
        # An enlarged body can be followed in open air, but close up it would seem to pass through any scenery.
        whole_path = outruns_camera(frames if scene.props else self.frames)
        self.size, self.view = size, best_view(scene)
        self.camera = aim(self.frames, self.view, size, whole_path)
        self._stage = Stage(self.frames, self.view)
        self._step = round_step(60 * lettering / self.camera.scale)
        self._floor = None if scene.planar else ground(scene)
        self._planes = [prop.meshes[0].faces[0] for prop in scene.props if prop.kind == "plane"]
        self._open_air = all(prop.kind == "fitting" for prop in scene.props) and not any(
            actor.hollow for actor in scene.actors
        )
        self._level = self.frames.outline()[..., 2].min() if scene.linkage else self.camera.target[0, 2]
        # Finer than the frames, so that a trail bends where the body bounced.
        self._trails = scene.at(np.union1d(times, np.linspace(times[0], times[-1], TRAIL_POINTS)))

    def paint(self, frame: int) -> Image.Image:
        canvas = Canvas(self.size, self.view.project(self.camera.target[frame]), self.camera.scale)
        if self.frames.planar:
            self._side_ground(canvas)
        else:
            self._oblique_ground(canvas, frame)
        for patches in self._stage.scenery([frame], np.array([canvas.low, canvas.high])):
            canvas.patches(patches)
        for segment in (line for place in self.frames.targets for line in target_mark(self.frames, place)):
            canvas.line(self.view.project(segment), style.TARGET, 2)
        layers = self._stage.layers([frame])
        behind = len(self._stage.backdrop) + sum(actor.hollow for actor in self.frames.actors)
        behind = len(layers) if self.frames.linkage else behind  # A traced point is often inside the mechanism.
        for patches in layers[:behind]:
            canvas.patches(patches)
        self._paths(canvas, frame)
        for patches in layers[behind:]:
            canvas.patches(patches)
        for axis, tail, tip in self._stage.body_axes(frame):
            canvas.arrow(tail, tip, style.AXIS_COLORS[axis], 2)
        for kind, tail, tip in self._stage.arrows(frame):
            canvas.arrow(tail, tip, style.FORCE_COLORS[kind], 3.5, dashed=kind == "resultant")
        label = self._cues(canvas, frame)
        image = canvas.finished()
        self._captions(ImageDraw.Draw(image), canvas, frame, label)
        return image

    def _side_ground(self, canvas: Canvas) -> None:
        for x in multiples(canvas.low[0], canvas.high[0], self._step):
            canvas.line(np.array([[x, canvas.low[1]], [x, canvas.high[1]]]), style.FAINT)
        for z in multiples(canvas.low[1], canvas.high[1], self._step):
            canvas.line(np.array([[canvas.low[0], z], [canvas.high[0], z]]), style.FAINT)
        sections = list(plane_sections(self.frames, canvas.center, canvas.diagonal))
        for section in sections:
            canvas.line(section[:2], style.MUTED, 3)
        for section in sections:
            canvas.polygon(section, style.ROAD)

    def _oblique_ground(self, canvas: Canvas, frame: int) -> None:
        target, reach = self.camera.target[frame], 2 * canvas.diagonal
        if self._open_air:
            # A level grid that is no surface, only something to move against.
            level = target + reach * np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]])
            level[:, 2] = self._level
            for line in plane_grid(level, target, reach, 2 * self._step)[1]:
                canvas.line(self.view.project(line), style.FAINT)
        for face in self._planes:
            if face_normal(face) @ self.view.axes[2] > 0:
                outline, lines = plane_grid(face, target, reach, 2 * self._step)
                canvas.polygon(self.view.project(outline), style.ROAD)
                for line in lines:
                    canvas.line(self.view.project(line), ROAD_LINES)
        if self._floor is not None:
            for actor, solid in zip(self.frames.actors, self._stage.solids, strict=True):
                plan = solid.plan(actor.rotation[frame], actor.position[frame], SHADOW)
                shadow = dropped(plan.points @ np.eye(2, 3), self._floor)
                canvas.patches(plan._replace(points=self.view.project(shadow)))

    def _paths(self, canvas: Canvas, frame: int) -> None:
        if self.frames.track is not None:
            canvas.line(self.view.project(self.frames.track), style.MUTED, 4)
        end = int(np.searchsorted(self._trails.t, self.frames.t[frame], side="right"))
        alone = len(self._trails.trails) == 1
        start, length = (0, np.inf) if alone else (max(0, end - TRAIL_POINTS // 6), 0.5 * canvas.diagonal)
        for path in self._trails.trails:
            canvas.line(self.view.project(recent(path[start:end], length)), style.TRAIL, 1.5)

    def _cues(self, canvas: Canvas, frame: int) -> str:
        """Ring the latest strikes, and return the names of the latest events."""
        now, since = self.frames.t[frame], self.frames.t[max(0, frame - FLASH_FRAMES)]
        recent = [cue for cue in self.frames.cues if since < cue.t <= now][-12:]
        for cue in recent:
            place = self.view.project(np.array(cue.position))
            if cue.kind in ("impact", "scrape", "crash") and np.isfinite(place).all():
                color, size = (style.FAIL, 40) if cue.kind == "crash" else (style.SERIES_COLORS[1], 12)
                canvas.ring(place, size * (0.4 + (now - cue.t) / (now - since)), color)
        return ", ".join(dict.fromkeys(cue.kind for cue in recent if cue.kind not in ("impact", "crash")))

    def _captions(self, draw: ImageDraw.ImageDraw, canvas: Canvas, frame: int, label: str) -> None:
        width, height = self.size

        def letters(size: int, bold: bool = False) -> ImageFont.FreeTypeFont:
            return font(round(size * self._lettering), bold)

        if self.frames.planar:
            for x in multiples(canvas.low[0], canvas.high[0], self._step):
                if 45 * self._lettering < (column := canvas.pixels(np.array([x, 0]))[0]) < width - 20 * self._lettering:
                    draw.text((round(column), height - 4), f"{x:g} m", style.MUTED, letters(11), anchor="md")
            for z in multiples(canvas.low[1], canvas.high[1], self._step):
                if 20 < (row := canvas.pixels(np.array([0, z]))[1]) < height - 20:
                    draw.text((4, round(row) - 2), f"{z:g} m", style.MUTED, letters(11), anchor="ld")
        else:
            bar = round(self._step * canvas.scale)
            draw.line([(12, height - 14), (12 + bar, height - 14)], style.INK, 2)
            draw.text((18 + bar, height - 14), f"{self._step:g} m", style.INK, letters(12), anchor="lm")
        crash = self.frames.crash
        if crash is not None and self.frames.t[frame] >= crash.t:
            draw.rectangle((0, 0, width - 1, height - 1), outline=style.FAIL, width=4)
            draw.rectangle((0, 0, width, 30), fill=style.FAIL)
            draw.text(
                (width // 2, 15),
                style.plain(crash.text, 70),
                style.WHITE,
                font(15 if width < 900 else 22, bold=True),
                anchor="mm",
            )
        elif label:
            draw.text((width // 2, 20), label, style.INK, letters(16, bold=True), anchor="mm")
