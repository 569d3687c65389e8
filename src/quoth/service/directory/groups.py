"""What a directory may do to groups. It sees and changes only the places of its own users."""

from collections.abc import Sequence
from typing import Any

from scim2_models import InvalidValueException, UniquenessException
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from quoth.base.names import has_hidden
from quoth.platform.access.audit import audit
from quoth.platform.store.tables import tenancy
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.identity import Directory, DirectoryGroup, DirectoryUser
from quoth.platform.store.tables.tenancy import GroupMember, WorkspaceMember
from quoth.service.directory.resources import Group, Member, meta_of, require_storable


class Groups:
    def __init__(self, db: Session, directory: Directory) -> None:
        self._db = db
        self._organisation_id = directory.organisation_id
        self._workspace_id = directory.workspace_id
        self._users = (
            select(DirectoryUser.person_id)
            .join(WorkspaceMember, WorkspaceMember.person_id == DirectoryUser.person_id)
            .where(
                DirectoryUser.organisation_id == self._organisation_id, DirectoryUser.user_name.is_not(None)
            )
            .where(WorkspaceMember.workspace_id == self._workspace_id)
        )
        self.ids = (
            select(DirectoryGroup.group_id)
            .where(DirectoryGroup.organisation_id == self._organisation_id)
            .order_by(DirectoryGroup.created_at, DirectoryGroup.group_id)
        )
        self.columns = {"id": DirectoryGroup.group_id, "externalid": DirectoryGroup.external_id}

    def load(self, ids: Sequence[str]) -> list[Group]:
        query = self.ids.with_only_columns(DirectoryGroup, tenancy.Group.name).join(tenancy.Group)
        return [
            Group(
                id=row.group_id,
                external_id=row.external_id,
                display_name=name,
                members=[Member(value=person_id) for person_id in sorted(self._members(row.group_id))],
                meta=meta_of("Group", row),
            )
            for row, name in self._db.execute(query.where(DirectoryGroup.group_id.in_(ids))).all()
        ]

    def create(self, sent: Group) -> str:
        """A group of this name that was made in Quoth is taken on, with its members, roles and grants."""
        db, name = self._db, _name(sent)
        group = self._named(name) or tenancy.Group(workspace_id=self._workspace_id, name=name)
        db.add(group)
        db.flush()
        if db.get(DirectoryGroup, group.id) is not None:
            raise UniquenessException(detail="Another group has this displayName.")
        db.add(
            DirectoryGroup(
                group_id=group.id, organisation_id=self._organisation_id, external_id=sent.external_id
            )
        )
        self._audit("scim_group_added", group=group.id)
        self.change_members(group.id, _member_ids(sent), joining=True)
        return group.id

    def update(self, sent: Group) -> None:
        group, name = self._db.get_one(tenancy.Group, sent.id), _name(sent)
        if self._named(name) not in (None, group):
            raise UniquenessException(detail="Another group has this displayName.")
        row = self._db.get_one(DirectoryGroup, group.id)
        group.name, row.external_id = name, sent.external_id
        wanted, present = _member_ids(sent), self._members(group.id)
        self.change_members(group.id, wanted - present, joining=True)
        self.change_members(group.id, present - wanted, joining=False)

    def change_members(self, group_id: str, named: set[str], *, joining: bool) -> None:
        """A nested group, or a user who has gone, is passed over: refusing would also hold up removals."""
        db = self._db
        known = self._users.where(DirectoryUser.person_id.in_([each for each in named if each.isprintable()]))
        held = select(GroupMember).filter_by(group_id=group_id).where(GroupMember.person_id.in_(known))
        places = {place.person_id: place for place in db.scalars(held)}
        for person_id in db.scalars(known).all():
            place = places.get(person_id)
            if place is None and joining:
                db.add(GroupMember(group_id=group_id, person_id=person_id))
            elif place is not None and joining:
                place.lapses_at = None
            elif place is not None:
                db.delete(place)
            if joining != (place is not None):
                self._audit("group_member", group=group_id, person=person_id, member=joining)
        db.get_one(DirectoryGroup, group_id).changed_at = now()

    def delete(self, group_id: str) -> None:
        self._db.execute(delete(tenancy.Group).filter_by(id=group_id))
        self._audit("group_deleted", group=group_id)

    def _named(self, name: str) -> tenancy.Group | None:
        return self._db.scalar(select(tenancy.Group).filter_by(workspace_id=self._workspace_id, name=name))

    def _members(self, group_id: str) -> set[str]:
        """Without places that rest on a sign-on, so that the directory sends those, and they stop lapsing."""
        places = select(GroupMember.person_id).filter_by(group_id=group_id, lapses_at=None)
        return set(self._db.scalars(places.where(GroupMember.person_id.in_(self._users))))

    def _audit(self, action: str, **detail: Any) -> None:
        audit(self._db, self._organisation_id, None, action, **detail)


def _name(sent: Group) -> str:
    require_storable(sent.display_name, sent.external_id)
    if not sent.display_name or sent.display_name.isspace():
        raise InvalidValueException(detail="A group needs a displayName.")
    if has_hidden(sent.display_name):
        raise InvalidValueException(detail="A displayName holds no hidden or control characters.")
    return sent.display_name


def _member_ids(sent: Group) -> set[str]:
    return {member.value for member in sent.members or [] if member.value}
