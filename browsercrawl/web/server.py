"""Listening on loopback."""

import os
import secrets
import socket
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import uvicorn

from ..model.errors import CannotContinue, UsageError
from .app import build_app
from .dashboard import Dashboard

ADDRESS = "127.0.0.1"


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, dashboard: Dashboard) -> None:
        super().__init__(config)
        self._dashboard = dashboard

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._dashboard.previews.abandon_all()
        await super().shutdown(sockets)


def serve(folder: Path, port: int, registry: Path | None, announce: Callable[[str], None]) -> None:
    """Until Ctrl-C. Port 0 is any that is free. Crawls that were started meanwhile go on."""
    for each in folder, registry:
        if each and not each.is_dir():
            raise UsageError(f"{each} is not a folder. Give a collection, or a folder with collections and profiles.")
    try:
        listener = socket.create_server((ADDRESS, port))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise CannotContinue(f"Cannot listen on port {port}: {reason}. Choose another with --port.") from error
    with listener, closing(Dashboard(folder, registry, secrets.token_urlsafe(18))) as dashboard:
        config = uvicorn.Config(
            build_app(dashboard),
            lifespan="off",
            ws="none",
            log_level="error",
            access_log=False,
            proxy_headers=False,
            server_header=False,
        )
        announce(f"http://{ADDRESS}:{listener.getsockname()[1]}{dashboard.link()}")
        _Server(config, dashboard).run([listener])
