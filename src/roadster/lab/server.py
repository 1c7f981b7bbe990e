"""A viser server that only this computer's own lab page can use.

viser has no settings for these guards or for a page's own script, so they reach into its internals. pyproject.toml
pins its version.
"""

import contextlib
import io
import os
import socket
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import urlsplit

import viser
from viser import _messages as messages

from roadster.errors import InputError

HOST = "127.0.0.1"


def open_server(port: int) -> viser.ViserServer:
    """Listen on exactly this port, or on any free one if it is 0."""
    _require_free(port)
    with contextlib.redirect_stdout(io.StringIO()):  # viser prints a banner of its own
        server = viser.ViserServer(HOST, port, label="roadster lab", verbose=False)
    if port and server.get_port() != port:  # taken meanwhile, and viser moved on to the next
        close_server(server)
        raise InputError(_busy(port))
    server.gui.configure_theme(show_logo=False, show_share_button=False, brand_color=(38, 112, 190))
    # Hiding the button leaves the request that opens a public tunnel.
    server._websock_server.unregister_handler(messages.ShareUrlRequest)
    _refuse_other_sites(server)
    return server


def close_server(server: viser.ViserServer) -> None:
    with contextlib.redirect_stdout(io.StringIO()):
        server.stop()


def _busy(port: int) -> str:
    return (
        f"Port {port} is in use, perhaps by another lab. Close that, or choose another port: --port 0 finds a free one."
    )


def _require_free(port: int) -> None:
    with socket.socket() as probe:
        if os.name == "posix":  # as asyncio does, so that a lab closed a moment ago does not count
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((HOST, port))
        except PermissionError:
            raise InputError(f"Port {port} is reserved. Choose another: --port 0 finds a free one.") from None
        except OSError:
            raise InputError(_busy(port)) from None


def _refuse_other_sites(server: viser.ViserServer) -> None:
    """Browsers let any site open a WebSocket to this computer, but they say which site it is."""
    sockets = server._websock_server

    async def check(client: Any) -> None:
        connection: Any = sockets._live_connections[client.client_id]
        headers = connection.request.headers
        origin = urlsplit(headers.get("Origin", ""))
        if origin.hostname not in (HOST, "localhost") or origin.netloc != headers.get("Host"):
            await connection.close(1008, "Open the lab at its own address.")
            # Whatever it sent meanwhile must not reach viser.
            with contextlib.suppress(Exception):
                async for _ in connection:
                    pass

    sockets.on_client_connect(check)


def listen(server: viser.ViserServer, hear: Callable[[int, Mapping[str, Any]], None]) -> None:
    """Take over the message in which viser's controls report. The lab has none of those, and page.js sends it."""
    sockets = server._websock_server
    sockets.unregister_handler(messages.GuiUpdateMessage)
    sockets.register_handler(messages.GuiUpdateMessage, lambda client, message: hear(client, message.updates))


def run_script(client: viser.ClientHandle, source: str) -> None:
    client._websock_connection.queue_message(messages.RunJavascriptMessage(source))
    client.flush()
