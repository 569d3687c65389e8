"""Switching SCIM on and off for an organisation, and recognising its provider's token."""

from datetime import datetime

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from quoth.app import App
from quoth.base.errors import Conflict, NotFound, Unauthenticated
from quoth.platform import links
from quoth.platform.access.members import enter_workspace, require_workspace_admin
from quoth.platform.identity.secrets import fingerprint, new_secret
from quoth.platform.identity.tokens import Authenticated
from quoth.platform.store.tables.identity import Directory, DirectoryGroup, DirectoryUser
from quoth.platform.store.tables.tenancy import Workspace
from quoth.service.people.organisations import OrganisationAdmin
from quoth.service.shapes import Shape

PATH = "/scim/v2"


class DirectoryStatus(Shape):
    url: str
    # None while SCIM is off.
    workspace_id: str | None = None
    workspace: str | None = None
    has_token: bool = False
    people: int = 0
    groups: int = 0
    changed_at: datetime | None = None


class DirectoryToken(Shape):
    url: str
    token: str


def get_directory(app: App, admin: OrganisationAdmin) -> DirectoryStatus:
    with app.database.read() as db:
        if (directory := db.get(Directory, admin.organisation_id)) is None:
            return DirectoryStatus(url=address(app, db))
        people = select(func.count(DirectoryUser.user_name)).filter_by(organisation_id=admin.organisation_id)
        groups = select(func.count(DirectoryGroup.group_id)).filter_by(organisation_id=admin.organisation_id)
        return DirectoryStatus(
            url=address(app, db),
            workspace_id=directory.workspace_id,
            workspace=db.get_one(Workspace, directory.workspace_id).name,
            has_token=directory.hash is not None,
            people=db.scalars(people).one(),
            groups=db.scalars(groups).one(),
            changed_at=directory.changed_at,
        )


def create_directory_token(
    app: App, admin: OrganisationAdmin, me: Authenticated, workspace_id: str
) -> DirectoryToken:
    """Switches SCIM on, or replaces its token. You must also be an admin of the workspace that people join."""
    with admin.write(app) as db:
        actor = enter_workspace(db, admin.person_id, workspace_id)
        if actor.organisation_id != admin.organisation_id:
            raise NotFound("There is no such workspace.")
        require_workspace_admin(db, actor)
        me.require_browser(db, "create tokens")
        directory = db.get(Directory, admin.organisation_id)
        if directory is None:
            directory = Directory(organisation_id=admin.organisation_id, workspace_id=actor.workspace_id)
            db.add(directory)
        elif directory.workspace_id != actor.workspace_id:
            raise Conflict("SCIM is set up for another workspace.", "Switch it off first.")
        secret = new_secret("quoth_scim_")
        directory.hash = fingerprint(secret)
        admin.audit(db, "scim_token_created", workspace=actor.workspace_id)
        return DirectoryToken(url=address(app, db), token=secret)


def disconnect_directory(app: App, admin: OrganisationAdmin) -> None:
    """Its token ends. People and groups stay as they are."""
    with admin.write(app) as db:
        if (directory := db.get(Directory, admin.organisation_id)) is not None:
            db.delete(directory)
            admin.audit(db, "scim_switched_off")


def check_directory_token(app: App, secret: str) -> None:
    with app.database.read() as db:
        find_directory(db, secret)


def find_directory(db: Session, secret: str) -> Directory:
    directory = db.scalar(select(Directory).filter_by(hash=fingerprint(secret)))
    if directory is None:
        raise Unauthenticated("This needs an organisation's SCIM token.", "Its admins can create one.")
    return directory


def address(app: App, db: Session) -> str:
    return links.base_url(db, app.settings) + PATH
