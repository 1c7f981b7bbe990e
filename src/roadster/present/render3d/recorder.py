"""A viser scene that records instead of serving, so that writing a replay opens no port and prints nothing.

viser offers recording only on a running server, so this leans on its internals; pyproject.toml pins its minor version.
"""

import threading
from types import SimpleNamespace
from typing import Any, cast

from viser import SceneApi
from viser._viser import InitialCameraConfig
from viser.infra import WebsockMessageHandler


class Recorder(WebsockMessageHandler):
    def __init__(self) -> None:
        super().__init__()
        self.tape = self.get_message_serializer(lambda message: True)
        server = SimpleNamespace(_scene_lifecycle_lock=threading.RLock())
        owner: Any = SimpleNamespace(_websock_connection=self, client_id="", _viser_server=server)
        self.scene = SceneApi(owner, cast(Any, None), cast(Any, None))
        self.scene.set_up_direction("+z")
        self.camera = InitialCameraConfig(self.queue_message)

    def get_message_buffer(self) -> Any:
        """Where messages for live viewers would wait. There are none."""
        return _Nobody()


class _Nobody:
    def __getattr__(self, name: str) -> Any:
        return lambda *arguments, **settings: None
