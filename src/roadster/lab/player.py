"""Playing the run: the verdict, the clock, and the 3D view with its switches."""

import time
from functools import partial
from typing import Any

import numpy as np
import viser

from roadster.lab import markup
from roadster.lab.bench import Bench, Panel
from roadster.present.render3d.replay import legend_html
from roadster.present.render3d.viser_scene import ViserScene
from roadster.present.scene.camera import FRAMES_PER_SECOND, playback

TICK = 1 / 40  # seconds between frames
REST = 0.8  # seconds on the last frame before playing again
SPEEDS = {f"{speed:g}x": speed for speed in (0.02, 0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10, 20, 50, 100)}


class Verdict(Panel):
    def __init__(self, bench: Bench) -> None:
        self._bench, self._card = bench, bench.gui.add_html("")

    def changed(self, origin: Panel | None) -> None:
        self._card.content = markup.verdict(self._bench.trial.result)


class Player(Panel):
    """Play, pause, scrub and speed. A changed run carries on from the same moment."""

    def __init__(self, bench: Bench) -> None:
        self._bench, gui = bench, bench.gui
        self._time, self._ticked, self._playing = 0.0, time.monotonic(), True
        self._slider = bench.on_edit(gui.add_slider("Time [s]", 0.0, 1.0, 0.001, 0.0, marks=()), self._scrub)
        self._speed: Any = gui.add_dropdown("Playback", list(SPEEDS), initial_value="1x")
        self._toggle = bench.button("Pause", lambda: self._play(not self._playing), icon=viser.Icon.PLAYER_PAUSE)

    def _play(self, playing: bool) -> None:
        self._playing = playing
        self._toggle.label = "Pause" if playing else "Play"
        self._toggle.icon = viser.Icon.PLAYER_PAUSE if playing else viser.Icon.PLAYER_PLAY

    def _scrub(self, moment: float) -> None:
        if self._playing:
            self._play(False)
            self._slider.value = moment  # after the last frames played, which are still on their way
        self._time = moment
        self._bench.move(self._frame())

    def _frame(self) -> int:
        return int(np.abs(self._bench.trial.frames.t - self._time).argmin())

    def opened(self) -> None:
        t = self._bench.trial.frames.t
        pace = t[-1] / (len(playback(t)[0]) / FRAMES_PER_SECOND)
        self._speed.value = min(SPEEDS, key=lambda name: abs(np.log(SPEEDS[name] / pace)))
        self._time = 0.0
        self._play(True)

    def changed(self, origin: Panel | None) -> None:
        t = self._bench.trial.frames.t
        self._slider.max, self._slider.step = float(t[-1]), float(t[1])
        self._slider.precision = max(0, -int(np.floor(np.log10(t[1]))))
        self._time = min(self._time, float(t[-1]))
        self._bench.frame = self._frame()
        self._slider.value = float(t[self._bench.frame])

    def until_tick(self) -> float:
        return max(0.0, self._ticked + TICK - time.monotonic())

    def tick(self) -> None:
        """Advance by the wall clock, so that a slow computer skips frames and keeps the pace."""
        if self.until_tick() > 0:
            return
        before, self._ticked = self._ticked, time.monotonic()
        if self._playing and self._bench.server.get_clients():
            speed, t = SPEEDS.get(self._speed.value, 1.0), self._bench.trial.frames.t
            self._time = (self._time + min(self._ticked - before, 0.25) * speed) % (t[-1] + REST * speed)
            if (frame := self._frame()) != self._bench.frame:
                self._slider.value = float(t[frame])
                self._bench.move(frame)


class Viewer(Panel):
    """The 3D view, its switches and the baseline."""

    def __init__(self, bench: Bench, view3d: ViserScene, legend: viser.GuiHtmlHandle) -> None:
        self._bench, self._view3d, gui = bench, view3d, bench.gui
        self._distance = 0.0  # of the camera, when the lab last placed it
        self._legend = legend
        layers = {"arrows": "Force arrows", "trail": "Trail", "axes": "Body axes", "hull": "Hull", "ghost": "Ghost"}
        for layer, label in layers.items():
            bench.on_edit(gui.add_checkbox(label, layer not in view3d.hidden), partial(self._switch, layer))
        bench.on_edit(gui.add_checkbox("See through", view3d.see_through), self._see_through)
        self._following = bench.on_edit(gui.add_checkbox("Follow", view3d.follow), self._follow)
        bench.button("Reset the camera", self._point_cameras, color="gray", icon=viser.Icon.FOCUS_CENTERED)

    def _switch(self, layer: str, shown: bool) -> None:
        (self._view3d.hidden.discard if shown else self._view3d.hidden.add)(layer)
        self.moved(self._bench.frame)

    def _see_through(self, wanted: bool) -> None:
        self._view3d.see_through = wanted
        self._bench.announce()

    def _follow(self, wanted: bool) -> None:
        self._view3d.follow = wanted
        self.moved(self._bench.frame)

    def _point_cameras(self) -> None:
        server = self._bench.server
        for camera in (server.initial_camera, *(client.camera for client in server.get_clients().values())):
            self._view3d.point(camera)
        self._distance = float(np.linalg.norm(self._view3d.eye))

    def opened(self) -> None:
        self._distance = 0.0
        self._following.value = self._view3d.follow = True

    def changed(self, origin: Panel | None) -> None:
        frames, baseline, view3d = self._bench.trial.frames, self._bench.baseline, self._view3d
        view3d.stage(frames, baseline.frames.at(frames.t) if baseline else None)
        self._legend.content = f'<div class="lab">{legend_html(view3d.frames)}</div>{markup.note(view3d.frames.note)}'
        distance = float(np.linalg.norm(view3d.eye))
        if not self._distance:
            self._point_cameras()
        elif not 0.7 < (growth := distance / self._distance) < 1.15:
            # The motion has outgrown the picture, or shrunk in it. Keep the direction that each viewer chose.
            self._distance = distance
            view3d.point(self._bench.server.initial_camera)
            for client in self._bench.server.get_clients().values():
                look_at, position = client.camera.look_at.copy(), client.camera.position
                client.camera.position, client.camera.look_at = look_at + (position - look_at) * growth, look_at

    def moved(self, frame: int) -> None:
        self._view3d.show(frame)


class Baseline(Panel):
    """Keeps a run as a ghost."""

    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self._button = bench.button("Keep as baseline", self._toggle, color="gray", icon=viser.Icon.GHOST)

    def _toggle(self) -> None:
        self._bench.baseline = None if self._bench.baseline else self._bench.trial
        self._bench.announce()

    def changed(self, origin: Panel | None) -> None:
        self._button.label = "Drop the baseline" if self._bench.baseline else "Keep as baseline"


class Comparison(Panel):
    def __init__(self, bench: Bench) -> None:
        self._bench, self._table = bench, bench.gui.add_html("")

    def changed(self, origin: Panel | None) -> None:
        if (baseline := self._bench.baseline) is None:
            self._table.content = markup.note("Keep a run as the baseline, then change something.")
        else:
            self._table.content = markup.comparison(baseline.result, self._bench.trial.result)
