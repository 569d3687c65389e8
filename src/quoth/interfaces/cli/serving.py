"""`quoth serve`, `quoth mcp` and `quoth token`."""

import sys
from contextlib import suppress
from typing import Annotated

import typer

from quoth.interfaces.cli.terminal import AsJson, err, print_json, say, session
from quoth.interfaces.client.remote.address import named_server

token_app = typer.Typer(help="API tokens for the data folder's owner.", no_args_is_help=True)


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8765,
    worker: Annotated[bool, typer.Option(help="Run jobs here too, or leave them to `quoth worker`.")] = True,
) -> None:
    """Serve the web app and the API, with a worker, until stopped."""
    from quoth.base import web_build
    from quoth.base.logs import configure_logs
    from quoth.interfaces.api.application import create_api
    from quoth.interfaces.api.server import create_server, listen
    from quoth.platform import links
    from quoth.platform.identity.accounts import issue_password_link
    from quoth.platform.store.tables.tenancy import Person

    with session() as q, listen(host, port) as listener:
        settings = q.app.settings
        server = create_server(q.app, create_api(q.app, takes_jobs=worker))
        with q.app.database.write() as db:
            links.remember_port(db, listener.getsockname()[1])
            lines = [f"Quoth is serving at {links.base_url(db, settings)}"]
            if db.get_one(Person, q.actor.person_id).password_hash is None:
                link = links.link(
                    db, settings, links.SET_PASSWORD, issue_password_link(db, q.actor.person_id)
                )
                lines += ["Set up your sign-in with this link. It works once, for 24 hours:", link]
        for line in lines:
            say(line)
        sys.stdout.flush()
        if problem := web_build.problem():
            say(str(problem), "yellow", err)
        if host not in ("127.0.0.1", "localhost", "::1") and not (settings.public_url or "").startswith(
            "https:"
        ):
            say(
                "Others can reach this over plain HTTP. Put TLS in front of it, and set QUOTH_PUBLIC_URL.",
                "yellow",
                err,
            )
        configure_logs(settings.log_level)
        # Raised once the server has stopped in good order, which a service manager must not take for a failure.
        with suppress(KeyboardInterrupt):
            server.run([listener])


def mcp() -> None:
    """Serve Quoth's tools to an agent, over MCP on standard input and output."""
    from quoth.base.logs import configure_logs

    configure_logs("warning")
    if server := named_server():
        from quoth.interfaces.client.remote.relay import relay

        relay(server)
        return
    from quoth.interfaces.mcp.local import serve_locally

    with session() as q:
        serve_locally(q)


@token_app.command()
def create(
    name: Annotated[str, typer.Option(help="What it is for.")] = "Command line",
    days: Annotated[int, typer.Option(help="Until it expires.")] = 90,
    as_json: AsJson = False,
) -> None:
    """Print a new token. It is shown only now."""
    from quoth.knowledge.sources.origins import check_name
    from quoth.platform.identity.tokens import issue_api_token

    with session() as q, q.app.database.write() as db:
        token, secret = issue_api_token(db, q.actor.person_id, check_name(name, "token"), days)
    if as_json:
        print_json(
            {
                "id": token.id,
                "token": secret,
                "expires_at": token.expires_at,
                "workspace_id": q.actor.workspace_id,
            }
        )
    else:
        say(secret)


@token_app.command("list")
def list_tokens(as_json: AsJson = False) -> None:
    """List the tokens that have not expired."""
    from quoth.platform.identity.tokens import tokens_of

    with session() as q, q.app.database.read() as db:
        tokens = tokens_of(db, q.actor.person_id, "api")
    if as_json:
        print_json({"tokens": [{"id": t.id, "name": t.name, "expires_at": t.expires_at} for t in tokens]})
    for token in () if as_json else tokens:
        say(f"{token.id}  {token.name}  expires {token.expires_at:%Y-%m-%d}")


@token_app.command()
def revoke(token_id: str) -> None:
    """End a token at once."""
    from quoth.platform.identity import tokens

    with session() as q, q.app.database.write() as db:
        tokens.revoke(db, q.actor.person_id, token_id)
    say(f"Revoked {token_id}.")
