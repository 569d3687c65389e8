"""`quoth token`."""

from typing import Annotated, Literal

import typer

from quoth.interfaces.cli.terminal import AsJson, open_local, print_json, say

app = typer.Typer(help="API tokens for the data folder's owner.", no_args_is_help=True)


@app.command()
def create(
    name: Annotated[str, typer.Option(help="What it is for.")] = "Command line",
    days: Annotated[int, typer.Option(help="Until it expires.")] = 90,
    scope: Annotated[
        Literal["read", "ask", "manage"], typer.Option(help="What it may do. Each includes those before it.")
    ] = "manage",
    as_json: AsJson = False,
) -> None:
    """Print a new token. It is shown only now."""
    from quoth.base.names import check_name
    from quoth.service.people.tokens import TokenRequest, create_token

    with open_local() as q:
        new = create_token(
            q.app,
            q.actor,
            TokenRequest.model_construct(name=check_name(name, "token"), days=days, scope=scope),
        )
    if as_json:
        print_json(
            {
                "id": new.id,
                "token": new.token,
                "scope": new.scope,
                "expires_at": new.expires_at,
                "workspace_id": q.actor.workspace_id,
            }
        )
    else:
        say(new.token)


@app.command("list")
def list_tokens(as_json: AsJson = False) -> None:
    """List the tokens that have not expired."""
    from quoth.service.people import tokens

    with open_local() as q:
        held = tokens.list_tokens(q.app, q.actor)
    if as_json:
        print_json({"tokens": [token.model_dump(exclude={"created_at"}) for token in held]})
        return
    for token in held:
        say(f"{token.id}  {token.name}  {token.scope}  expires {token.expires_at:%Y-%m-%d}")


@app.command()
def revoke(token_id: str) -> None:
    """End a token at once."""
    from quoth.service.people.tokens import revoke_token

    with open_local() as q:
        revoke_token(q.app, q.actor, token_id)
    say(f"Revoked {token_id}.")
