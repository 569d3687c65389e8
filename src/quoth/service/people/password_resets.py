"""Password links that an organisation's admin makes for a member.

Quoth sends no mail, so the admin holds the link, and could use it. That cannot be done unnoticed: it ends the
member's password and sign-ins, and stays on their Account page. Nor does it reach beyond the admin's organisation.
"""

from datetime import datetime, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.app import App
from quoth.base.errors import Forbidden
from quoth.platform import links
from quoth.platform.access.members import is_only_in, is_owner
from quoth.platform.identity import accounts
from quoth.platform.identity.tokens import Authenticated
from quoth.platform.store.tables.identity import SignOn
from quoth.platform.store.tables.tenancy import AuditEvent, OrganisationMember, Person
from quoth.service.people.organisations import OrganisationAdmin
from quoth.service.shapes import Link, Shape

LIFETIME = timedelta(hours=1)
# The audit log's action for using an admin's link. Its `person` is that admin.
USED = "password_reset"

_ASK_AN_OPERATOR = "Whoever runs Quoth can make a link, with `quoth admin reset-password`."


class PasswordReset(Shape):
    at: datetime
    # The admin who made the link. None if their account has been deleted.
    by: str | None


def create_password_link(app: App, admin: OrganisationAdmin, me: Authenticated, person_id: str) -> Link:
    """It works once, within an hour. Quoth sends no mail: pass the link on yourself."""
    with admin.write(app) as db:
        admin.find_member(db, person_id)
        me.require_browser(db, "make password links")
        require_resettable(db, admin.person_id, db.get_one(Person, person_id))
        secret = accounts.issue_password_link(db, person_id, LIFETIME, sent_by=admin.person_id)
        admin.audit(db, "password_link", person=person_id)
        return Link(url=links.link(db, app.settings, links.SET_PASSWORD, secret))


def require_resettable(db: Session, admin_id: str, person: Person) -> None:
    """Checked again when the link is used: it is worth no more than its sender's authority then."""
    led = select(OrganisationMember.organisation_id).filter_by(person_id=admin_id, role="admin")
    led = led.join(Person).where(Person.active)
    if person.id == admin_id:
        raise Forbidden("This is your own account.", "Change your password under Account.")
    if is_owner(db, person.id):
        raise Forbidden("This is the data folder's owner.", _ASK_AN_OPERATOR)
    if not any(is_only_in(db, person.id, organisation_id) for organisation_id in db.scalars(led).all()):
        raise Forbidden("This account is not your organisation's alone.", _ASK_AN_OPERATOR)
    if not person.active:
        raise Forbidden("This account is deactivated.", "Reactivate it first.")
    if person.email is None:
        raise Forbidden("This account has no address, so it cannot sign in.")
    if db.scalar(select(SignOn.subject).filter_by(person_id=person.id)) is not None:
        raise Forbidden("This account uses single sign-on.", "Reset its password at your provider.")


def list_password_resets(app: App, me: Authenticated) -> list[PasswordReset]:
    """Each time that your password was set through an admin's link, newest first."""
    used = select(AuditEvent).filter_by(actor_id=me.person_id, action=USED)
    with app.database.read() as db:
        return [
            PasswordReset(
                at=event.created_at, by=db.scalar(select(Person.name).filter_by(id=event.detail["person"]))
            )
            for event in db.scalars(used.order_by(AuditEvent.created_at.desc())).all()
        ]
