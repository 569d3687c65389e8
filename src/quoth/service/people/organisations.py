"""What an organisation's admins manage: its name and its Q&A switch."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from sqlalchemy.orm import Session

from quoth.answers.conversations.overview import Overview, overview
from quoth.app import App
from quoth.base.errors import NotFound
from quoth.platform.access.audit import audit
from quoth.platform.access.members import require_organisation_role
from quoth.platform.access.switch import Switch, read_switch, set_switch
from quoth.platform.identity.tokens import Authenticated
from quoth.platform.store.tables.tenancy import Organisation, OrganisationMember
from quoth.service.shapes import Body, Naming


@dataclass(frozen=True, slots=True)
class OrganisationAdmin:
    """Someone who has just been found to have an admin's rights in one organisation."""

    person_id: str
    organisation_id: str

    @contextmanager
    def write(self, app: App) -> Iterator[Session]:
        """A transaction that begins only if they are still an admin."""
        with app.database.write() as db:
            require_organisation_role(db, self.person_id, self.organisation_id, "admin")
            yield db

    def find_member(self, db: Session, person_id: str) -> OrganisationMember:
        member = db.get(OrganisationMember, (self.organisation_id, person_id))
        if member is None:
            raise NotFound("There is no such member.")
        return member

    def audit(self, db: Session, action: str, **detail: Any) -> None:
        audit(db, self.organisation_id, self.person_id, action, **detail)


class SwitchChange(Body):
    enabled: bool


def recognise_admin(app: App, me: Authenticated, organisation_id: str) -> OrganisationAdmin:
    with app.database.read() as db:
        require_organisation_role(db, me.person_id, organisation_id, "admin")
    return OrganisationAdmin(me.person_id, organisation_id)


def rename_organisation(app: App, admin: OrganisationAdmin, request: Naming) -> None:
    with admin.write(app) as db:
        db.get_one(Organisation, admin.organisation_id).name = request.name


def get_qa_switch(app: App, admin: OrganisationAdmin) -> Switch:
    with app.database.read() as db:
        return read_switch(db, admin.organisation_id)


def set_qa_switch(app: App, admin: OrganisationAdmin, request: SwitchChange) -> Switch:
    """Off stops new questions and retries. Conversations stay readable."""
    with admin.write(app) as db:
        return set_switch(db, admin.organisation_id, admin.person_id, enabled=request.enabled)


def get_overview(app: App, admin: OrganisationAdmin) -> Overview:
    with app.database.read() as db:
        return overview(db, admin.organisation_id)
