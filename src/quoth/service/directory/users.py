"""What a directory may do to people.

It reaches only its own organisation's members. Of an account that is also in another organisation, it can
change nothing but that membership.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from scim2_models import InvalidValueException, UniquenessException
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from quoth.base.errors import Forbidden, InvalidInput
from quoth.base.names import tidy_name
from quoth.platform.access.audit import audit
from quoth.platform.access.members import is_only_in, is_owner
from quoth.platform.access.tenancy import join_workspace
from quoth.platform.identity import accounts
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.identity import Directory, DirectoryGroup, DirectoryUser
from quoth.platform.store.tables.tenancy import (
    GroupMember,
    OrganisationMember,
    Person,
    Workspace,
    WorkspaceMember,
)
from quoth.service.directory.resources import User, meta_of, require_storable
from quoth.service.people import leaving

MAX_PROFILE_CHARACTERS = 5000


class Users:
    def __init__(self, db: Session, directory: Directory) -> None:
        self._db = db
        self._organisation_id = directory.organisation_id
        self._workspace_id = directory.workspace_id
        self.ids = (
            select(DirectoryUser.person_id)
            .where(
                DirectoryUser.organisation_id == self._organisation_id, DirectoryUser.user_name.is_not(None)
            )
            .order_by(DirectoryUser.created_at, DirectoryUser.person_id)
        )
        self.columns = {
            "id": DirectoryUser.person_id,
            "username": DirectoryUser.user_name,
            "externalid": DirectoryUser.external_id,
        }

    def load(self, ids: Sequence[str]) -> list[User]:
        query = (
            self.ids.with_only_columns(DirectoryUser, Person.active).join(Person).where(Person.id.in_(ids))
        )
        return [
            User(
                **row.profile,
                id=row.person_id,
                external_id=row.external_id,
                active=active,
                meta=meta_of("User", row),
            )
            for row, active in self._db.execute(query)
        ]

    def create(self, user: User) -> str:
        """A member who has this address already is taken on as they are, with their password and their role."""
        db, email = self._db, _address(user)
        self._check(user)
        person = self._returning(user) or (self._member_with(email) if email else None)
        if person is None:
            db.add(person := Person(name=_name(user), email=email))
            db.flush()
        if db.get(WorkspaceMember, (self._workspace_id, person.id)) is None:
            join_workspace(db, person.id, db.get_one(Workspace, self._workspace_id))
        db.merge(DirectoryUser(person_id=person.id, organisation_id=self._organisation_id, profile={}))
        self._audit("scim_person_added", person=person.id, workspace=self._workspace_id)
        self._apply(person, user, active=user.active is not False)
        return person.id

    def update(self, user: User) -> None:
        self._check(user)
        person = self._db.get_one(Person, user.id)
        self._apply(person, user, active=person.active if user.active is None else user.active)

    def delete(self, person_id: str) -> None:
        """As deactivating, since a slip at the provider must destroy nothing. An admin can then remove them."""
        groups = select(DirectoryGroup.group_id).filter_by(organisation_id=self._organisation_id)
        self._db.execute(
            delete(GroupMember).filter_by(person_id=person_id).where(GroupMember.group_id.in_(groups))
        )
        row = self._db.get_one(DirectoryUser, (person_id, self._organisation_id))
        row.user_name, row.profile = None, {}
        self._audit("scim_person_dropped", person=person_id)
        self._set_active(self._db.get_one(Person, person_id), active=False)

    def _check(self, user: User) -> None:
        require_storable(user.user_name, user.external_id)
        if not (user.user_name or "").strip() or len(str(_profile(user))) > MAX_PROFILE_CHARACTERS:
            raise InvalidValueException(
                detail=f"A user needs a userName, and may have {MAX_PROFILE_CHARACTERS} characters in all."
            )
        holder = self._db.scalar(self.ids.where(DirectoryUser.user_name == str(user.user_name).lower()))
        if holder not in (None, user.id):
            raise UniquenessException(detail="Another user has this userName.")

    def _returning(self, user: User) -> Person | None:
        """Someone whom the directory has deleted, and now sends again under the same id of its own."""
        if not user.external_id:
            return None
        dropped = (
            select(Person)
            .join(DirectoryUser)
            .filter_by(organisation_id=self._organisation_id, user_name=None, external_id=user.external_id)
        )
        return self._db.scalars(dropped).first()

    def _member_with(self, email: str) -> Person | None:
        if (person := accounts.find_person(self._db, email)) is None:
            return None
        if self._db.get(OrganisationMember, (self._organisation_id, person.id)) is None:
            raise UniquenessException(
                detail="An account outside this organisation has this address. Invite its holder first."
            )
        if self._db.scalar(self.ids.where(DirectoryUser.person_id == person.id)):
            raise UniquenessException(detail="Another user has this address.")
        if not person.active:
            # Addresses are reused, and a newcomer must not inherit a leaver's account.
            raise UniquenessException(
                detail="A deactivated account has this address. "
                "If it is theirs, reactivate it in Quoth. If not, have it deleted."
            )
        return person

    def _apply(self, person: Person, user: User, *, active: bool) -> None:
        db = self._db
        row = db.get_one(DirectoryUser, (person.id, self._organisation_id))
        row.user_name, row.external_id = str(user.user_name).lower(), user.external_id
        row.profile, row.changed_at = _profile(user), now()
        # Not for a leaver: a clash of addresses must never keep someone from being deactivated.
        if active and is_only_in(db, person.id, self._organisation_id) and not is_owner(db, person.id):
            person.name = _name(user)
            if (email := _address(user)) and email != person.email:
                if accounts.find_person(db, email):
                    raise UniquenessException(detail="Another account has this address.")
                person.email = email
                self._audit("scim_address_changed", person=person.id)
        self._set_active(person, active=active)

    def _set_active(self, person: Person, *, active: bool) -> None:
        db = self._db
        is_ours_alone = is_only_in(db, person.id, self._organisation_id)
        if not active and not is_ours_alone:
            leaving.leave_organisation(db, self._organisation_id, person.id, by=None)
        elif active != person.active:
            if active and (person.deactivated_by_operator or not is_ours_alone):
                raise Forbidden(
                    "An operator deactivated this account.", "Only an operator can reactivate it."
                )
            leaving.set_active(db, person, active=active)
            self._audit("person_active", person=person.id, active=active)

    def _audit(self, action: str, **detail: Any) -> None:
        audit(self._db, self._organisation_id, None, action, **detail)


def _profile(user: User) -> dict[str, Any]:
    dumped = user.model_dump()
    return {name: dumped[name] for name in ("userName", "displayName", "name", "emails") if name in dumped}


def _address(user: User) -> str | None:
    """The primary address, a work address, any other, or the user name. Without one, they cannot sign in."""
    emails = sorted(user.emails or [], key=lambda email: (not email.primary, email.type != "work"))
    for candidate in (*(email.value for email in emails), user.user_name):
        # Outside ASCII, lower-casing can turn one address into another.
        if candidate and candidate.isascii():
            with suppress(InvalidInput):
                return accounts.check_email(candidate)
    return None


def _name(user: User) -> str:
    name = user.name
    whole = name and (name.formatted or " ".join(filter(None, [name.given_name, name.family_name])))
    spellings = (user.display_name, whole, user.user_name)
    printable = (tidy_name(each or "") for each in spellings)
    return next(filter(None, printable), "?")[:100]
