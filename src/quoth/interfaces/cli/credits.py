"""What operators decide about models and money: `quoth admin credits` and `quoth admin entitlements`."""

from typing import TYPE_CHECKING, Annotated

import typer

from quoth.interfaces.cli.terminal import AsJson, open_local, print_json, say

if TYPE_CHECKING:
    from quoth.platform.metering.credits import Credits

credits_app = typer.Typer(help="Grant credits, which limit spending on models.", no_args_is_help=True)
entitlements_app = typer.Typer(help="Say which organisations may use a model.", no_args_is_help=True)

Organisation = Annotated[
    str | None, typer.Option("--organisation", help="Its name or id. Default: your own.")
]


@credits_app.command()
def show(organisation: Organisation = None, as_json: AsJson = False) -> None:
    """Show what an organisation was granted, and what is left."""
    with open_local() as q:
        _print_credits(q.credits(organisation), q.app.settings.currency, as_json=as_json)


@credits_app.command()
def grant(amount: str, organisation: Organisation = None, as_json: AsJson = False) -> None:
    """Add credits. The first grant puts the organisation under a limit."""
    _change_credits(organisation, amount, withdraw=False, as_json=as_json)


@credits_app.command()
def withdraw(amount: str, organisation: Organisation = None, as_json: AsJson = False) -> None:
    """Take back unspent credits."""
    _change_credits(organisation, amount, withdraw=True, as_json=as_json)


@credits_app.command()
def unlimit(organisation: Organisation = None) -> None:
    """Lift the limit and forget the balance. Usage is still recorded."""
    from quoth.service.operators.credits import lift_credit_limit
    from quoth.service.operators.organisations import find_organisation

    with open_local() as q:
        lift_credit_limit(q.app, q.operator, find_organisation(q.app, q.operator, organisation).id)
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
    from quoth.service.operators import credits
    from quoth.service.operators.organisations import find_organisation

    with open_local() as q:
        organisation_id = find_organisation(q.app, q.operator, organisation).id
        entitled = credits.list_entitlements(q.app, q.operator, organisation_id)
    if as_json:
        print_json({"entitlements": entitled})
        return
    for name, allowed in entitled.items():
        say(f"{name}: {'entitled' if allowed else 'not entitled'}")


def _change_credits(organisation: str | None, amount: str, *, withdraw: bool, as_json: bool) -> None:
    from quoth.service.operators.credits import CreditChange, change_credits
    from quoth.service.operators.organisations import find_organisation

    change = CreditChange.model_construct(credits=amount, withdraw=withdraw)
    with open_local() as q:
        change_credits(q.app, q.operator, find_organisation(q.app, q.operator, organisation).id, change)
        _print_credits(q.credits(organisation), q.app.settings.currency, as_json=as_json)


def _set_entitlement(model: str, organisation: str | None, *, allowed: bool) -> None:
    from quoth.service.operators.credits import EntitlementChange, set_entitlement
    from quoth.service.operators.models import find_model
    from quoth.service.operators.organisations import find_organisation

    with open_local() as q:
        organisation_id = find_organisation(q.app, q.operator, organisation).id
        model_id = find_model(q.app, q.operator, model)
        set_entitlement(q.app, q.operator, organisation_id, model_id, EntitlementChange(allowed=allowed))
    say(f"It may {'now' if allowed else 'no longer'} use {model}.")


def _print_credits(held: "Credits | None", currency: str, *, as_json: bool) -> None:
    if as_json:
        print_json({"credits": held})
    elif held is None:
        say("No credit limit. `quoth admin credits grant` starts one.")
    else:
        say(f"{held.balance} credits left of {held.granted}: {held.settled} spent, {held.reserved} reserved.")
        say(f"A credit is 1 {currency}.")
