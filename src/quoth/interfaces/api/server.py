"""Listening for HTTP."""

import os
import socket
from contextlib import suppress
from types import FrameType

import uvicorn
from fastapi import FastAPI

from quoth.app import App
from quoth.base.errors import Unavailable
from quoth.base.logs import configure_logs
from quoth.interfaces.api.proxy import OneProxy

SHUTDOWN_SECONDS = 5


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        raise Unavailable(
            f"Quoth cannot listen on {host}, port {port}: {(error.strerror or '').partition(' (')[0]}.",
            "Choose another with --host or --port.",
        ) from None
    # asyncio passes over a socket made this way, and each reply on a kept connection would then wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def create_server(app: App, api: FastAPI | None = None) -> uvicorn.Server:
    if api is None:
        from quoth.interfaces.api.application import create_api

        api = create_api(app)
    has_one_proxy = app.settings.one_proxy and not os.environ.get("FORWARDED_ALLOW_IPS")
    # No access log, as a query string can hold a file's name or someone's words.
    config = uvicorn.Config(
        OneProxy(api) if has_one_proxy else api,
        proxy_headers=not has_one_proxy,
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    return _Server(config, api)


def run_until_stopped(app: App, server: uvicorn.Server, listeners: list[socket.socket]) -> None:
    configure_logs(app.settings.log_level)
    # Raised once it has stopped in good order, which a service manager must not take for a failure.
    with suppress(KeyboardInterrupt):
        server.run(listeners)


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, api: FastAPI) -> None:
        super().__init__(config)
        self._state = api.state

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """The first signal stops the claiming of jobs, and a second ends the wait for running turns."""
        if worker := getattr(self._state, "worker", None):
            (worker.hurry if self.should_exit else worker.stop_claiming)()
        super().handle_exit(sig, frame)
