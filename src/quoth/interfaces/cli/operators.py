"""`quoth admin operators`: the accounts of the console. These commands work whatever state it is in."""

from typing import Annotated, Literal

import typer

from quoth.interfaces.cli.terminal import AsJson, err, print_json, say, session

app = typer.Typer(help="Who may use the console at /admin.", no_args_is_help=True)

Role = Literal["viewer", "support", "admin"]
Name = Annotated[str, typer.Argument(metavar="NAME|ID")]


@app.command()
def invite(name: str, role: Annotated[Role, typer.Option()] = "admin") -> None:
    """Make an operator, and print the link at which they register a passkey."""
    from quoth.service.operations import operators

    with session() as q, q.app.database.write() as db:
        link = operators.invite(db, q.app.settings, name, role)
    _print_link(link)


@app.command("list")
def list_operators(as_json: AsJson = False) -> None:
    """List the operators."""
    from quoth.service.operations import operators

    with session() as q, q.app.database.read() as db:
        rows = operators.list_operators(db)
    if as_json:
        print_json({"operators": rows})
    for row in () if as_json else rows:
        state = f"passkeys: {row['passkeys']}" if row["active"] else "disabled"
        say(f"{row['id']}  {row['name']}  {row['role']}  {state}")


@app.command()
def recover(name: Name) -> None:
    """Forget an operator's passkeys, end their sign-ins, and print a new link."""
    from quoth.service.operations import operators

    with session() as q, q.app.database.write() as db:
        link = operators.recover(db, q.app.settings, operators.find_operator(db, name))
    _print_link(link)


@app.command()
def set_role(name: Name, role: Role) -> None:
    """Change what an operator may do."""
    from quoth.service.operations import operators

    with session() as q, q.app.database.write() as db:
        operators.set_role(db, operators.find_operator(db, name), role)
    say(f"{name} now has the role {role}.")


@app.command()
def disable(name: Name) -> None:
    """End an operator's sign-ins and invitations, and keep them out."""
    _set_active(name, active=False)


@app.command()
def enable(name: Name) -> None:
    """Let an operator sign in again with their passkeys."""
    _set_active(name, active=True)


def _set_active(name: str, *, active: bool) -> None:
    from quoth.service.operations import operators

    with session() as q, q.app.database.write() as db:
        operators.set_active(db, operators.find_operator(db, name), active=active)
    say(f"{name} is {'enabled' if active else 'disabled'}.")


def _print_link(link: str) -> None:
    say("While `quoth serve` runs, this link registers a passkey. It works once, for 30 minutes.", "dim", err)
    say(link)
