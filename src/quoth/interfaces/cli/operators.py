"""`quoth admin operators`: the accounts of the console. These commands work whatever state it is in."""

from typing import Annotated, Literal

import typer

from quoth.interfaces.cli.terminal import AsJson, err, open_local, print_json, say

app = typer.Typer(help="Who may use the console at /admin.", no_args_is_help=True)

Role = Literal["viewer", "support", "admin"]
Name = Annotated[str, typer.Argument(metavar="NAME|ID")]


@app.command()
def invite(name: str, role: Annotated[Role, typer.Option()] = "admin") -> None:
    """Make an operator, and print the link at which they register a passkey."""
    from quoth.service.operators.operators import NewOperator, invite_operator

    with open_local() as q:
        link = invite_operator(q.app, q.operator, NewOperator.model_construct(name=name, role=role))
    _print_link(link.url)


@app.command("list")
def list_operators(as_json: AsJson = False) -> None:
    """List the operators."""
    from quoth.service.operators import operators

    with open_local() as q:
        rows = operators.list_operators(q.app, q.operator)
    if as_json:
        print_json({"operators": rows})
        return
    for row in rows:
        state = f"passkeys: {row.passkeys}" if row.active else "disabled"
        say(f"{row.id}  {row.name}  {row.role}  {state}")


@app.command()
def recover(name: Name) -> None:
    """Forget an operator's passkeys, end their sign-ins, and print a new link."""
    from quoth.service.operators.operators import recover_operator

    with open_local() as q:
        link = recover_operator(q.app, q.operator, name)
    _print_link(link.url)


@app.command()
def set_role(name: Name, role: Role) -> None:
    """Change what an operator may do."""
    _update(name, role=role)
    say(f"{name} now has the role {role}.")


@app.command()
def disable(name: Name) -> None:
    """End an operator's sign-ins and invitations, and keep them out."""
    _update(name, active=False)
    say(f"{name} is disabled.")


@app.command()
def enable(name: Name) -> None:
    """Let an operator sign in again with their passkeys."""
    _update(name, active=True)
    say(f"{name} is enabled.")


def _update(name: str, *, role: Role | None = None, active: bool | None = None) -> None:
    from quoth.service.operators.operators import OperatorChange, update_operator

    with open_local() as q:
        update_operator(q.app, q.operator, name, OperatorChange(role=role, active=active))


def _print_link(link: str) -> None:
    say("While `quoth serve` runs, this link registers a passkey. It works once, for 30 minutes.", "dim", err)
    say(link)
