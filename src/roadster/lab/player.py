"""Playing the run: the clock, and the 3D view with its switches."""

import time
from functools import partial
from html import escape

import numpy as np
import viser

from roadster.errors import InputError
from roadster.lab import controls, markup
from roadster.lab.bench import Bench, Panel
from roadster.lab.files import in_body_axes
from roadster.present.render3d.replay import legend_html
from roadster.present.render3d.viser_scene import FIELD_OF_VIEW, ViserScene
from roadster.present.scene.camera import FRAMES_PER_SECOND, playback

ASPECT = (5, 6)  # of the 3D view, between the panels on a screen of 1440 by 900
TICK = 1 / 40  # seconds between frames
REST = 0.8  # seconds on the last frame before playing again
SPEEDS = {f"{speed:g}x": speed for speed in (0.02, 0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10, 20, 50, 100)}
_LAYERS = {"arrows": "Force arrows", "trail": "Trail", "axes": "Body axes", "hull": "Hull", "ghost": "Ghost"}


class Player(Panel):
    """Play, pause, scrub and speed. A changed run carries on from the same moment."""

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self._time, self._ticked, self._playing, self._speed = 0.0, time.monotonic(), True, "1x"

    def seek(self, moment: float) -> None:
        self._time, self._playing = moment, False
        self.changed()

    def _typed(self, entry: str) -> None:
        moment, end = controls.number(entry), float(self.bench.frames.t[-1])
        if not 0 <= moment <= end * (1 + 1e-9):
            raise InputError(f"The run lasts from 0 to {end:g} s.")
        self.seek(moment)

    def _toggle(self) -> None:
        self._playing = not self._playing
        self.bench.workspace.faults.pop("time", None)

    def _set_speed(self, name: str) -> None:
        self._speed = name if name in SPEEDS else self._speed

    def opened(self) -> None:
        t = self.bench.frames.t
        pace = t[-1] / (len(playback(t)[0]) / FRAMES_PER_SECOND)
        self._speed = min(SPEEDS, key=lambda name: abs(np.log(SPEEDS[name] / pace)))
        self._time, self._playing, self.bench.frame = 0.0, True, 0

    def changed(self) -> None:
        self.bench.frame = int(np.abs(self.bench.frames.t - self._time).argmin())

    def until_tick(self) -> float:
        return max(0.0, self._ticked + TICK - time.monotonic())

    def tick(self) -> bool:
        """Advance by the wall clock, so that a slow computer skips frames and keeps the pace. Says if one was due."""
        if self.until_tick() > 0:
            return False
        before, self._ticked = self._ticked, time.monotonic()
        if self._playing and self.bench.page.watched:
            speed, t = SPEEDS[self._speed], self.bench.frames.t
            self._time = (self._time + min(self._ticked - before, 0.25) * speed) % (t[-1] + REST * speed)
            self.changed()
        return True

    def html(self) -> str:
        bench, speeds = self.bench, controls.options(list(SPEEDS))
        toggle = controls.button(bench, "play", "Pause" if self._playing else "Play", self._toggle, "main")
        return (
            toggle
            + markup.slot("clock")
            + controls.choice(bench, "speed", "Playback", speeds, self._speed, self._set_speed, True)
        )

    def live(self) -> dict[str, str]:
        t = self.bench.frames.t
        now, span = f"{t[self.bench.frame]:.6g}", (0.0, float(t[-1]))
        return {"clock": controls.slider(self.bench, "time", "Time [s]", now, self._typed, span, t[1], "data-live")}


class Viewer(Panel):
    """The 3D view and its switches."""

    def __init__(self, bench: Bench, view3d: ViserScene) -> None:
        super().__init__(bench)
        self._view3d = view3d
        self._distance = 0.0  # of the camera, when the lab last placed it
        self._close, self.legend = False, ""

        async def fit(camera: viser.CameraHandle) -> None:
            """In a view narrower than planned, keep the width that the motion needs."""
            narrowing = max(1.0, ASPECT[0] / ASPECT[1] / max(camera.aspect, 0.3))
            if abs(camera.fov - (fov := 2 * np.arctan(narrowing * np.tan(FIELD_OF_VIEW / 2)))) > 0.01:
                camera.fov = fov

        async def arrived(client: viser.ClientHandle) -> None:
            client.camera.on_update(fit)
            await fit(client.camera)

        bench.server.on_client_connect(arrived)

    def _switch(self, layer: str, shown: bool) -> None:
        (self._view3d.hidden.discard if shown else self._view3d.hidden.add)(layer)
        if layer == "ghost":  # The camera makes room for it.
            self.bench.announce()

    def _set(self, setting: str, wanted: bool) -> None:
        setattr(self._view3d, setting, wanted)
        self.bench.announce()

    def _close_up(self, wanted: bool) -> None:
        self._close = wanted
        self.bench.announce()

    def _point_cameras(self) -> None:
        server = self.bench.server
        for camera in (server.initial_camera, *(client.camera for client in server.get_clients().values())):
            self._view3d.point(camera)
        self._distance = self._view3d.distance

    def opened(self) -> None:
        self._distance, self._view3d.follow, self._close = 0.0, True, False

    def changed(self) -> None:
        bench, view3d = self.bench, self._view3d
        frames, baseline = bench.frames, None if bench.film or "ghost" in view3d.hidden else bench.workspace.baseline
        view3d.skins = {body: in_body_axes(model) for body, model in bench.workspace.models.items()}
        view3d.close_up = bench.body if self._close else None
        view3d.stage(frames, baseline.frames.at(frames.t) if baseline else None)
        legend = f"<b>{escape(frames.title)}</b>, not the run" if bench.film else legend_html(view3d.frames)
        legend += markup.note(view3d.caption)
        self.legend = f"<div>{legend}</div>" * bool(legend)
        distance = view3d.distance
        if not self._distance:
            self._point_cameras()
        elif not 0.7 < (growth := distance / self._distance) < 1.15:
            # The motion has outgrown the picture, or shrunk in it. Keep the direction that each viewer chose.
            self._distance = distance
            view3d.point(bench.server.initial_camera)
            for client in bench.server.get_clients().values():
                look_at, position = client.camera.look_at.copy(), client.camera.position
                client.camera.position, client.camera.look_at = look_at + (position - look_at) * growth, look_at
                client.camera.near, client.camera.far = bench.server.initial_camera.near, view3d.far
        view3d.show(bench.frame)

    def html(self) -> str:
        bench, view3d = self.bench, self._view3d
        parts = [
            controls.checkbox(bench, f"view:{layer}", label, layer not in view3d.hidden, partial(self._switch, layer))
            for layer, label in _LAYERS.items()
        ]
        parts += [
            controls.checkbox(bench, f"view:{name}", label, getattr(view3d, name), partial(self._set, name))
            for name, label in {"see_through": "See through", "follow": "Follow"}.items()
        ]
        parts.append(controls.checkbox(bench, "view:close", f"Close up on {bench.body}", self._close, self._close_up))
        return "".join(parts) + markup.row(
            controls.button(bench, "view:camera", "Reset the camera", self._point_cameras)
        )
