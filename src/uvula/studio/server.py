"""The web server, on this machine alone."""

import errno
import secrets
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Protocol

import uvicorn
from starlette.applications import Starlette
from starlette.responses import FileResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from uvula.errors import UvulaError
from uvula.studio.guard import Guard

STATIC = Path(__file__).with_name("static")
USUAL_PORTS = range(8745, 8765)
"""A restart mostly gets the port that it had, and so the edits that the browser kept for it."""
THREAD_SWITCH_S = 0.0005
"""Decoding needs Python's lock for every frame. By default it would wait up to 5 ms each time."""


class Studio(Protocol):
    """What is opened: recordings, or a palate."""

    page: str

    def routes(self) -> list[Route]: ...


def make_app(studio: Studio, token: str) -> ASGIApp:
    """The only files that it serves by name are the page's own."""
    routes = [
        Route("/", lambda _: FileResponse(STATIC / studio.page)),
        Mount("/static", StaticFiles(directory=STATIC)),
        Mount("/api", routes=studio.routes()),
    ]
    return Guard(Starlette(routes=[Mount(f"/{token}", routes=routes)]), token)


def serve(studio: Studio, *, port: int | None, on_ready: Callable[[str], None]) -> None:
    """Serve until interrupted. `on_ready` is called with the page's address."""
    token = secrets.token_hex(16)
    sys.setswitchinterval(THREAD_SWITCH_S)
    config = uvicorn.Config(
        make_app(studio, token), log_level="warning", ws="none", timeout_graceful_shutdown=2
    )
    with _listen(port) as listener, suppress(KeyboardInterrupt):
        port = listener.getsockname()[1]
        on_ready(f"http://127.0.0.1:{port}/{token}/")
        uvicorn.Server(config).run([listener])


def _listen(port: int | None) -> socket.socket:
    if port is not None and not 0 <= port < 2**16:
        raise UvulaError(f"--port must be from 0 to 65535, not {port}.")
    candidates = (*USUAL_PORTS, 0) if port is None else (port,)  # 0 is any free port.
    for number in candidates:
        try:
            listener = socket.create_server(("127.0.0.1", number))
            break
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise
    else:
        raise UvulaError(f"Port {port} is in use. Give --port another, or leave it out.")
    # Otherwise a reply's body waits 40 ms for its header to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
