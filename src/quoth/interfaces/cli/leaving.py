"""`quoth admin`: removing and deleting people, and deleting workspaces and organisations.

Imports are inside the commands, so that other commands start quickly.
"""

from typing import TYPE_CHECKING, Annotated

import typer

from quoth.interfaces.cli.terminal import confirm, open_local, say

if TYPE_CHECKING:
    from quoth.service.people.hand_over import HandOver

app = typer.Typer()

Account = Annotated[str, typer.Argument(metavar="EMAIL|ID")]
Named = Annotated[str, typer.Argument(metavar="NAME|ID")]
Confirmed = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
Heir = Annotated[
    str | None,
    typer.Option(
        metavar="EMAIL|ID",
        help="Who takes over what only they manage and others use. Default: someone who reads all of it.",
    ),
]


@app.command()
def remove_person(
    account: Account,
    organisation: Annotated[str | None, typer.Option(help="A name or an id. Default: the owner's.")] = None,
    heir: Heir = None,
    yes: Confirmed = False,
) -> None:
    """Take someone out of an organisation, end their share links, and hand over what they manage."""
    from quoth.service.operators import organisations, people

    with open_local() as q:
        person = people.find_account(q.app, q.operator, account)
        heir_id = people.find_account(q.app, q.operator, heir).id if heir else None
        left = organisations.find_organisation(q.app, q.operator, organisation)
        plan = people.foresee_leaving(q.app, q.operator, person.id, left.id, heir_id)
        _show(plan, "Theirs alone, and kept closed")
        confirm(f"Remove {person.name} ({person.email or person.id}) from {left.name}?", yes)
        people.remove_person(q.app, q.operator, person.id, left.id, heir_id)
    say(f"Removed {account}.")


@app.command()
def delete_person(account: Account, heir: Heir = None, yes: Confirmed = False) -> None:
    """Erase an account with its conversations, memories, feedback, shares and private sources."""
    from quoth.service.operators import people

    with open_local() as q:
        person = people.find_account(q.app, q.operator, account)
        heir_id = people.find_account(q.app, q.operator, heir).id if heir else None
        _show(people.foresee_leaving(q.app, q.operator, person.id, None, heir_id), "Theirs alone, and erased")
        _confirm_deletion(f"{person.name} ({person.email or person.id})", yes)
        people.delete_person(q.app, q.operator, person.id, heir_id)
    say(f"Deleted {account}.")


@app.command()
def delete_workspace(name: Named, yes: Confirmed = False) -> None:
    """Erase a workspace with its knowledge bases, sources and conversations. Its members and usage stay."""
    from quoth.service.operators import organisations

    with open_local() as q:
        held = organisations.find_deletable_workspace(q.app, q.operator, name)
        say(f"Knowledge bases: {held.knowledge_bases}, besides each member's own. Groups: {held.groups}.")
        say(f"Sources: {held.sources}, {held.private_sources} of them private. Uploads: {held.uploads}.")
        say(
            f"Conversations: {held.conversations}. Shares: {held.shares}. Running turns: {held.running_turns}."
        )
        _confirm_deletion(f"{held.name} ({held.id})", yes)
        organisations.delete_workspace(q.app, q.operator, held.id)
    say(f"Deleted {name}.")


@app.command()
def delete_organisation(name: Named, yes: Confirmed = False) -> None:
    """Erase an organisation with its workspaces, sources, conversations, usage and audit log."""
    from quoth.service.operators import organisations

    with open_local() as q:
        organisation = organisations.find_organisation(q.app, q.operator, name)
        _confirm_deletion(f"{organisation.name} ({organisation.id})", yes)
        organisations.delete_organisation(q.app, q.operator, organisation.id)
    say(f"Deleted {name}.")


def _show(plan: "HandOver", own_label: str) -> None:
    for base in plan.knowledge_bases:
        fate = f"goes to {base.heir.name}" if base.heir else "waits for a manager; --heir names one"
        say(f"{base.name} ({base.knowledge_base_id}) in {base.workspace} {fate}.")
    if plan.own_source_names:
        say(f"{own_label}: {', '.join(plan.own_source_names)}.")


def _confirm_deletion(what: str, is_confirmed: bool) -> None:
    confirm(f"Delete {what} and all that goes with it, for good?", is_confirmed)
