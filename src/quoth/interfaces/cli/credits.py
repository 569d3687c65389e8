"""What operators decide about models and money: `quoth admin credits` and `quoth admin entitlements`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from quoth.interfaces.cli.terminal import AsJson, print_json, say, session

if TYPE_CHECKING:
    from sqlalchemy.orm import Session

    from quoth.interfaces.client.local import Quoth

credits_app = typer.Typer(
    help="Grant credits, which limit spending on models with a price.", no_args_is_help=True
)
entitlements_app = typer.Typer(help="Say which organisations may use a model.", no_args_is_help=True)

Organisation = Annotated[
    str | None, typer.Option("--organisation", help="Its name or id. Default: your own.")
]


@credits_app.command()
def show(organisation: Organisation = None, as_json: AsJson = False) -> None:
    """Show what an organisation was granted, and what is left."""
    from quoth.platform.metering import credits

    with _operating_on(organisation) as (db, organisation_id):
        held = credits.credits_of(db, organisation_id)
    if as_json:
        print_json({"credits": held})
    elif held is None:
        say("No credit limit. `quoth admin credits grant` starts one.")
    else:
        say(f"{held.balance} credits left of {held.granted}: {held.settled} spent, {held.reserved} reserved.")


@credits_app.command()
def grant(amount: str, organisation: Organisation = None, as_json: AsJson = False) -> None:
    """Add credits. The first grant puts the organisation under a limit."""
    _change_credits(organisation, amount, 1, as_json=as_json)


@credits_app.command()
def withdraw(amount: str, organisation: Organisation = None, as_json: AsJson = False) -> None:
    """Take back unspent credits."""
    _change_credits(organisation, amount, -1, as_json=as_json)


@credits_app.command()
def unlimit(organisation: Organisation = None) -> None:
    """Lift the limit and forget the balance. Usage is still recorded."""
    from quoth.platform.metering import credits

    with _operating_on(organisation) as (db, organisation_id):
        credits.lift_limit(db, organisation_id)
    say("It now has no credit limit.")


@entitlements_app.command("grant")
def entitle(model: str, organisation: Organisation = None) -> None:
    """Let an organisation use a model, even a restricted one."""
    _set_entitlement(model, organisation, allowed=True)


@entitlements_app.command()
def revoke(model: str, organisation: Organisation = None) -> None:
    """Keep an organisation from a model. Its running answers stop at their next call."""
    _set_entitlement(model, organisation, allowed=False)


@entitlements_app.command("list")
def list_entitlements(organisation: Organisation = None, as_json: AsJson = False) -> None:
    """Show which models an organisation may use."""
    from quoth.platform.metering import availability

    with _operating_on(organisation) as (db, organisation_id):
        entitled = availability.entitlements(db, organisation_id)
    if as_json:
        print_json({"entitlements": entitled})
    for name, allowed in () if as_json else entitled.items():
        say(f"{name}: {'entitled' if allowed else 'not entitled'}")


def organisation_id(db: "Session", q: "Quoth", name: str | None) -> str:
    from quoth.platform.store.tables import tenancy
    from quoth.service.operations.tenancy import find_named

    return q.actor.organisation_id if name is None else find_named(db, tenancy.Organisation, name).id


@contextmanager
def _operating_on(organisation: str | None) -> "Iterator[tuple[Session, str]]":
    with session() as q, q.app.database.write() as db:
        yield db, organisation_id(db, q, organisation)


def _change_credits(organisation: str | None, amount: str, sign: int, *, as_json: bool) -> None:
    from quoth.platform.metering import credits, money

    with _operating_on(organisation) as (db, organisation_id):
        credits.grant(db, organisation_id, sign * money.to_atoms(amount))
    show(organisation, as_json)


def _set_entitlement(model: str, organisation: str | None, *, allowed: bool) -> None:
    from quoth.platform.metering import availability, catalogue

    with _operating_on(organisation) as (db, organisation_id):
        availability.set_entitlement(db, organisation_id, catalogue.find_model(db, model), allowed=allowed)
    say(f"It may {'now' if allowed else 'no longer'} use {model}.")
