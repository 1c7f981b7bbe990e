"""The panels around viser's 3D view: HTML that is sent to each browser as it changes, and the answers of its controls.

viser's own boxes report every keystroke and drop decimals, so the lab has its own. page.js is the other half.
"""

import json
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import viser

from roadster.lab import server as sockets
from roadster.lab.uploads import BATCH_LIMIT, UPLOAD_LIMIT
from roadster.present import style

_HERE = Path(__file__).parent
_COLORS = {"ink": style.INK, "muted": style.MUTED, "pass": style.PASS, "fail": style.FAIL}
_FRAME = """<div id="lab-frame" class="lab"><style>body {{ {colors} }} {sheet}</style>
<aside id="left" data-slot></aside><aside id="right" data-slot></aside>
<div id="status" role="status" data-slot></div><div id="legend" data-slot></div><div id="bar" data-slot></div>
<div id="silence">The lab does not answer. Is it still running in its terminal?</div></div>"""


@dataclass(frozen=True)
class Gesture:
    """What a person did to a control. All the values of one drag have one `number`."""

    key: str
    value: Any
    number: int = 0
    serial: int = 0
    client: int = -1


@dataclass
class _Browser:
    client: viser.ClientHandle
    slots: dict[str, str] = field(default_factory=dict)  # as it has them
    heard: int = 0  # the serial of its last gesture that was dealt with
    told: int = 0


class Page:
    def __init__(self, server: viser.ViserServer, listener: Callable[[Gesture], None]) -> None:
        self.slots: dict[str, str] = {}
        self._browsers: dict[int, _Browser] = {}
        self._lock = threading.RLock()
        colors = "; ".join(f"--{name}: {style.tint(color)}" for name, color in _COLORS.items())
        frame = _FRAME.format(colors=colors, sheet=(_HERE / "page.css").read_text(encoding="utf-8"))
        limits = {"each": UPLOAD_LIMIT, "all": BATCH_LIMIT}
        script = (_HERE / "page.js").read_text(encoding="utf-8") + _call("start", frame, limits)

        async def arrived(client: viser.ClientHandle) -> None:
            with self._lock:
                sockets.run_script(client, script)
                self._browsers[client.client_id] = _Browser(client)
                self.show({})

        async def left(client: viser.ClientHandle) -> None:
            with self._lock:
                self._browsers.pop(client.client_id, None)

        def said(client: int, words: Mapping[str, Any]) -> None:
            listener(Gesture(str(words["key"]), words["value"], int(words["gesture"]), int(words["serial"]), client))

        server.on_client_connect(arrived)
        server.on_client_disconnect(left)
        sockets.listen(server, said)

    @property
    def watched(self) -> bool:
        return bool(self._browsers)

    def answered(self, gesture: Gesture) -> None:
        """The next `show` takes account of this gesture, so the page may then overwrite its control."""
        if browser := self._browsers.get(gesture.client):
            browser.heard = gesture.serial

    def show(self, slots: Mapping[str, str]) -> None:
        with self._lock:
            self.slots |= slots
            for browser in self._browsers.values():
                changed = {name: html for name, html in self.slots.items() if browser.slots.get(name) != html}
                if changed or browser.told != browser.heard:
                    browser.slots, browser.told = dict(self.slots), browser.heard
                    sockets.run_script(browser.client, _call("show", changed, browser.heard))

    def download(self, gesture: Gesture, name: str, text: str) -> None:
        """Send a file to the browser that asked for it."""
        if browser := self._browsers.get(gesture.client):
            browser.client.send_file_download(name, text.encode(), save_immediately=True)


def _call(function: str, *arguments: Any) -> str:
    return f"window.lab.{function}(...{json.dumps(arguments)});"
