"""`quoth admin`: what operators do. Imports are inside the commands, so that other commands start quickly."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

import typer

from quoth.base.errors import Conflict, InvalidInput
from quoth.interfaces.cli import operators
from quoth.interfaces.cli.credits import credits_app, entitlements_app
from quoth.interfaces.cli.terminal import AsJson, one_line, print_json, say, session

app = typer.Typer(
    help="Run the installation: operators, people, organisations, allowed hosts, feedback.",
    no_args_is_help=True,
)
app.add_typer(operators.app, name="operators")
app.add_typer(credits_app, name="credits")
app.add_typer(entitlements_app, name="entitlements")

Account = Annotated[str, typer.Argument(metavar="EMAIL|ID")]
OnlyFor = Annotated[str | None, typer.Option("--organisation", help="Only for this one. Default: all.")]
Confirmed = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
TriageState = Literal["new", "triaged", "fixed", "closed"]


@app.command()
def invite(
    email: str,
    workspace: Annotated[str | None, typer.Option(help="A name or an id. Default: the owner's.")] = None,
    admin: Annotated[
        bool, typer.Option("--admin", help="As an admin of it and of its organisation.")
    ] = False,
) -> None:
    """Print a link that lets someone join a workspace."""
    from quoth.platform import links
    from quoth.platform.access import invitations
    from quoth.platform.store.tables.tenancy import Workspace
    from quoth.service.operations import tenancy

    role: Literal["admin", "member"] = "admin" if admin else "member"
    with session() as q, q.app.database.write() as db:
        chosen = tenancy.find_named(db, Workspace, workspace or q.actor.workspace_id)
        _, secret = invitations.invite(db, chosen, email, role, invited_by=None, organisation_role=role)
        link = links.link(db, q.app.settings, links.INVITATION, secret)
    say(link)


@app.command()
def people(as_json: AsJson = False) -> None:
    """List the accounts."""
    from sqlalchemy import select

    from quoth.platform.store.tables.tenancy import Person

    with session() as q, q.app.database.read() as db:
        rows = db.execute(
            select(Person.id, Person.name, Person.email, Person.active).order_by(Person.name)
        ).all()
    if as_json:
        print_json({"people": [row._asdict() for row in rows]})
    for row in () if as_json else rows:
        say(f"{row.id}  {row.name}  {row.email or '(no sign-in yet)'}{'' if row.active else '  deactivated'}")


@app.command()
def reset_password(account: Account) -> None:
    """Print a one-time link that sets someone's password. Using it ends their sign-ins and tokens."""
    from quoth.platform import links
    from quoth.service.operations import tenancy

    with session() as q, q.app.database.write() as db:
        secret = tenancy.reset_password(db, tenancy.find_account(db, account))
        link = links.link(db, q.app.settings, links.SET_PASSWORD, secret)
    say(link)


@app.command()
def deactivate(account: Account) -> None:
    """End all of someone's sign-ins and tokens, and keep them out."""
    _set_active(account, active=False)


@app.command()
def reactivate(account: Account) -> None:
    """Let someone sign in again with their password."""
    _set_active(account, active=True)


@app.command()
def export_person(account: Account, file: Path) -> None:
    """Write what is kept about someone to a private zip file, to hand to them."""
    from quoth.base.zipping import zipped
    from quoth.service.operations import personal_data, tenancy

    if file.exists():
        raise Conflict(f"{file} exists already.", "Choose another name.")
    with session() as q:
        with q.app.database.write() as db:
            person = tenancy.find_account(db, account)
            tenancy.audit_everywhere(db, person, "person_exported")
        with open(file, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as output:
            try:
                output.writelines(zipped(personal_data.files_of(q.app.database, q.app.storage, person.id)))
                output.flush()
            except BaseException:
                with suppress(OSError):
                    output.close()
                file.unlink()
                raise
    say(f"Wrote {file}.")


@app.command()
def delete_person(account: Account, yes: Confirmed = False) -> None:
    """Erase an account with its conversations, memories, feedback, shares and private sources."""
    from quoth.knowledge.sources.work import ERASE
    from quoth.service.operations import deletion, tenancy

    with session() as q:
        with q.app.database.read() as db:
            person = tenancy.find_account(db, account)
        _confirm(f"{person.name} ({person.email or person.id})", yes)
        deletion.delete_person(q.app.database, person.id)
        q.app.runner.run_due(["tidy"])
        q.app.runner.run_now(ERASE, q.progress)
    say(f"Deleted {account}.")


@app.command()
def make_admin(
    account: Account,
    workspace: Annotated[str | None, typer.Option(help="A name or an id. Default: the owner's.")] = None,
) -> None:
    """Make a member an admin of their workspace and of its organisation."""
    from quoth.platform.store.tables.tenancy import Workspace
    from quoth.service.operations import tenancy

    with session() as q, q.app.database.write() as db:
        chosen = tenancy.find_named(db, Workspace, workspace or q.actor.workspace_id)
        tenancy.make_admin(db, tenancy.find_account(db, account), chosen)
    say(f"{account} is an admin of {chosen.name}.")


@app.command()
def knowledge_bases(as_json: AsJson = False) -> None:
    """List the knowledge bases, with how many managers each has left."""
    from sqlalchemy import select

    from quoth.platform.access.lookups import managers_of
    from quoth.platform.store.tables.tenancy import KnowledgeBase

    columns = KnowledgeBase.id, KnowledgeBase.name, KnowledgeBase.workspace_id, KnowledgeBase.personal_to
    with session() as q, q.app.database.read() as db:
        rows = db.execute(select(*columns).order_by(KnowledgeBase.workspace_id, KnowledgeBase.name)).all()
        bases = [row._asdict() | {"managers": len(managers_of(db, row.id))} for row in rows]
    if as_json:
        print_json({"knowledge_bases": bases})
    for base in () if as_json else bases:
        owner = f" of {base['personal_to']}" if base["personal_to"] else ""
        say(f"{base['id']}  {base['name']}{owner}  in {base['workspace_id']}  managers: {base['managers']}")


@app.command()
def make_manager(account: Account, knowledge_base_id: str) -> None:
    """Make a member a manager of a knowledge base, such as one whose managers have left."""
    from quoth.service.operations import tenancy

    with session() as q, q.app.database.write() as db:
        tenancy.make_manager(db, tenancy.find_account(db, account), knowledge_base_id)
    say(f"{account} manages {knowledge_base_id}.")


@app.command()
def organisations(as_json: AsJson = False) -> None:
    """List the organisations and their workspaces."""
    from sqlalchemy import select

    from quoth.platform.store.tables.tenancy import Organisation, Workspace

    names = (
        Organisation.id.label("organisation_id"),
        Organisation.name.label("organisation"),
        Workspace.id,
        Workspace.name,
    )
    with session() as q, q.app.database.read() as db:
        rows = db.execute(select(*names).join(Workspace).order_by(Organisation.name, Workspace.name)).all()
    if as_json:
        print_json({"workspaces": [row._asdict() for row in rows]})
    for row in () if as_json else rows:
        say(f"{row.organisation} ({row.organisation_id})  {row.name} ({row.id})")


@app.command()
def create_organisation(
    name: str, admin: Annotated[str, typer.Option(metavar="EMAIL", help="Its first admin.")]
) -> None:
    """Create an organisation with one workspace, and print its admin's invitation. Its Q&A starts switched off."""
    from quoth.service.operations import tenancy

    with session() as q, q.app.database.write() as db:
        link = tenancy.create_organisation(db, q.app.settings, name, admin)
    say(link)


@app.command()
def delete_organisation(
    name: Annotated[str, typer.Argument(metavar="NAME|ID")], yes: Confirmed = False
) -> None:
    """Erase an organisation with its workspaces, sources, conversations, usage and audit log."""
    from quoth.knowledge.sources.work import ERASE
    from quoth.platform.store.tables.tenancy import Organisation
    from quoth.service.operations import deletion, tenancy

    with session() as q:
        with q.app.database.read() as db:
            organisation = tenancy.find_named(db, Organisation, name)
        _confirm(f"{organisation.name} ({organisation.id})", yes)
        deletion.delete_organisation(q.app.database, organisation.id)
        q.app.runner.run_now(ERASE, q.progress)
    say(f"Deleted {name}.")


@app.command()
def allow_host(host: str, organisation: OnlyFor = None) -> None:
    """Let members add Git URLs on a host of your own network."""
    _allow("host", host, organisation)


@app.command()
def allow_folder(folder: str, organisation: OnlyFor = None) -> None:
    """Let members add this folder of the server, or any below it, and so read all that it holds."""
    _allow("folder", folder, organisation)


@app.command()
def disallow(kind: Literal["host", "folder"], value: str) -> None:
    """Take a host or a folder off the list. Its sources keep what they have, and stop syncing."""
    from quoth.service.operations import allowances

    with session() as q, q.app.database.write() as db:
        allowances.disallow(db, kind, value)
    say(f"{value} is no longer allowed.")


@app.command()
def allowed(as_json: AsJson = False) -> None:
    """List the allowed hosts and folders."""
    from sqlalchemy import select

    from quoth.platform.store.tables.sources import Allowance

    with session() as q, q.app.database.read() as db:
        rows = db.execute(
            select(Allowance.id, Allowance.kind, Allowance.value, Allowance.organisation_id)
        ).all()
    if as_json:
        print_json({"allowed": [row._asdict() for row in rows]})
    for row in () if as_json else rows:
        say(f"{row.kind}  {row.value}  for {row.organisation_id or 'every organisation'}")


@app.command()
def feedback(state: Annotated[TriageState, typer.Option()] = "new", as_json: AsJson = False) -> None:
    """List the oldest 100 problem reports in a state. --json has each one's whole snapshot."""
    from quoth.answers.conversations.feedback import reported_problems

    with session() as q, q.app.database.read() as db:
        reports = reported_problems(db, state)
    if as_json:
        shown = ("id", "state", "reasons", "comment", "snapshot", "updated_at")
        print_json({"feedback": [{name: getattr(report, name) for name in shown} for report in reports]})
    for report in () if as_json else reports:
        say(f"{report.id}  {report.updated_at:%Y-%m-%d}  {', '.join(report.reasons)}", "bold")
        say(f"  Asked: {report.snapshot['question'][:200]}")
        say(f"  Comment: {report.comment}")


@app.command()
def triage(feedback_id: str, state: TriageState) -> None:
    """Move a problem report to another state."""
    from quoth.service.operations import feedback

    with session() as q, q.app.database.write() as db:
        feedback.triage(db, feedback_id, state)
    say(f"{feedback_id} is now {state}.")


@app.command()
def jobs(as_json: AsJson = False) -> None:
    """List the work that is waiting, running or has failed."""
    from quoth.service.operations.jobs import list_jobs

    with session() as q, q.app.database.read() as db:
        rows = list_jobs(db)
    if as_json:
        print_json({"jobs": rows})
    for row in () if as_json else rows:
        say(
            "  ".join(
                str(row[name]) for name in ("id", "kind", "source_id", "state", "error_code") if row[name]
            )
        )


@app.command()
def retry(job_id: str) -> None:
    """Run a job that has failed again now."""
    from quoth.service.operations import jobs

    with session() as q, q.app.database.write() as db:
        jobs.retry(db, job_id)
    say(f"{job_id} is queued.")


def _confirm(what: str, is_confirmed: bool) -> None:
    if is_confirmed:
        return
    if not sys.stdin.isatty():
        raise InvalidInput(f"Deleting {what} needs confirming.", "Add --yes.")
    typer.confirm(f"Delete {one_line(what)} and all that goes with it, for good?", abort=True, err=True)


def _set_active(account: str, *, active: bool) -> None:
    from quoth.service.operations import tenancy

    with session() as q, q.app.database.write() as db:
        tenancy.set_active(db, tenancy.find_account(db, account), active=active)
    say(f"{account} is {'active' if active else 'deactivated'}.")


def _allow(kind: Literal["host", "folder"], value: str, organisation: str | None) -> None:
    from quoth.service.operations import allowances

    with session() as q, q.app.database.write() as db:
        value = allowances.allow(db, kind, value, organisation)
    say(f"{value} is allowed.")
