"""`quoth worker`."""

import sys
from contextlib import ExitStack, suppress
from typing import Annotated

import typer

from quoth.interfaces.cli.terminal import say, session


def worker(
    host: Annotated[str, typer.Option(help="The address for --port.")] = "127.0.0.1",
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Serve /healthz, /readyz and /metrics on this port.")
    ] = None,
) -> None:
    """Answer questions and run syncs and builds for the servers on this database, until stopped."""
    from quoth.base.logs import configure_logs
    from quoth.interfaces.api.server import create_server, listen
    from quoth.interfaces.api.worker import create_worker_api

    with session() as q, ExitStack() as stack:
        listeners = [] if port is None else [stack.enter_context(listen(host, port))]
        server = create_server(q.app, create_worker_api(q.app))
        say(
            "Quoth is working"
            + "".join(f", with checks on port {each.getsockname()[1]}" for each in listeners)
        )
        sys.stdout.flush()
        configure_logs(q.app.settings.log_level)
        # Raised once it has stopped in good order, which a service manager must not take for a failure.
        with suppress(KeyboardInterrupt):
            server.run(listeners)
