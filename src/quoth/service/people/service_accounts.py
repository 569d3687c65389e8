"""Accounts for programs. Each is a member of one workspace that has no address, and so cannot sign in."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.app import App
from quoth.base.errors import NotFound
from quoth.platform.access.audit import audit_member
from quoth.platform.access.members import require_workspace_admin
from quoth.platform.access.predicate import Actor
from quoth.platform.access.tenancy import join_workspace
from quoth.platform.identity import tokens
from quoth.platform.identity.tokens import Authenticated
from quoth.platform.store.tables.tenancy import Person, Workspace, WorkspaceMember
from quoth.service.people.deletion import delete_person
from quoth.service.people.tokens import NewToken, TokenInfo, TokenRequest, issue_token, tokens_of
from quoth.service.shapes import Naming, Shape

# Part of the name, so that every list, report and export that shows one says what it is.
LABEL = "[bot]"

_SERVICE_ACCOUNTS = (
    select(Person).join(WorkspaceMember).where(Person.is_service).order_by(Person.name, Person.id)
)


class ServiceAccount(Shape):
    id: str
    name: str
    active: bool
    tokens: list[TokenInfo]


def list_service_accounts(app: App, actor: Actor) -> list[ServiceAccount]:
    with app.database.read() as db:
        require_workspace_admin(db, actor)
        accounts = db.scalars(_SERVICE_ACCOUNTS.filter_by(workspace_id=actor.workspace_id)).all()
        return [_described(db, account) for account in accounts]


def create_service_account(app: App, actor: Actor, request: Naming) -> ServiceAccount:
    """It sees what every member does. Give it roles, grants and a monthly limit as you would a person."""
    with app.database.write() as db:
        require_workspace_admin(db, actor)
        db.add(account := Person(name=f"{request.name} {LABEL}", is_service=True))
        db.flush()
        join_workspace(db, account.id, db.get_one(Workspace, actor.workspace_id))
        audit_member(db, actor, "service_account_created", person=account.id, workspace=actor.workspace_id)
        return _described(db, account)


def delete_service_account(app: App, actor: Actor, account_id: str) -> None:
    """Erases it with its tokens, conversations and private sources."""
    with app.database.write() as db:
        _find(db, actor, account_id)
        audit_member(db, actor, "service_account_deleted", person=account_id)
    delete_person(app.database, account_id)


def create_service_token(
    app: App, actor: Actor, me: Authenticated, account_id: str, request: TokenRequest
) -> NewToken:
    with app.database.write() as db:
        _find(db, actor, account_id)
        me.require_browser(db, "create tokens")
        new = issue_token(db, account_id, request)
        audit_member(db, actor, "service_token_created", person=account_id, token=new.id, scope=new.scope)
        return new


def revoke_service_token(app: App, actor: Actor, account_id: str, service_token_id: str) -> None:
    with app.database.write() as db:
        _find(db, actor, account_id)
        tokens.revoke(db, account_id, service_token_id)
        audit_member(db, actor, "service_token_revoked", person=account_id, token=service_token_id)


def _find(db: Session, actor: Actor, account_id: str) -> Person:
    account = db.scalar(_SERVICE_ACCOUNTS.filter_by(workspace_id=actor.workspace_id, person_id=account_id))
    if account is None:
        raise NotFound("There is no such service account.")
    require_workspace_admin(db, actor)
    return account


def _described(db: Session, account: Person) -> ServiceAccount:
    return ServiceAccount(
        id=account.id, name=account.name, active=account.active, tokens=tokens_of(db, account.id)
    )
