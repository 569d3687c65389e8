"""Groups of a workspace's members."""

from dataclasses import dataclass

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from quoth.app import App
from quoth.base.errors import Conflict
from quoth.platform.access.audit import audit_member
from quoth.platform.access.members import find_group, require_member, require_workspace_admin
from quoth.platform.access.predicate import Actor
from quoth.platform.identity.lapsing import PLACE_HOLDS
from quoth.platform.store.tables.tenancy import Group, GroupMember
from quoth.service.shapes import Naming


@dataclass(frozen=True, slots=True)
class GroupInfo:
    id: str
    name: str
    member_ids: list[str]
    # Members whose sign-on has lapsed. The group grants them nothing until they sign on again.
    lapsed_ids: list[str]


def list_groups(app: App, actor: Actor) -> list[GroupInfo]:
    query = (
        select(Group, GroupMember.person_id, PLACE_HOLDS)
        .filter_by(workspace_id=actor.workspace_id)
        .outerjoin(GroupMember)
    )
    groups: dict[str, GroupInfo] = {}
    with app.database.read() as db:
        for group, person_id, holds in db.execute(query.order_by(Group.name, GroupMember.person_id)):
            info = groups.setdefault(group.id, GroupInfo(group.id, group.name, [], []))
            if person_id:
                info.member_ids.append(person_id)
                if not holds:
                    info.lapsed_ids.append(person_id)
    return list(groups.values())


def create_group(app: App, actor: Actor, request: Naming) -> GroupInfo:
    with app.database.write() as db:
        require_workspace_admin(db, actor)
        _require_free_name(db, actor, request.name)
        db.add(group := Group(workspace_id=actor.workspace_id, name=request.name))
        db.flush()
        return GroupInfo(group.id, group.name, [], [])


def rename_group(app: App, actor: Actor, group_id: str, request: Naming) -> None:
    with app.database.write() as db:
        group = _group_to_change(db, actor, group_id)
        if request.name != group.name:
            _require_free_name(db, actor, request.name)
        group.name = request.name


def delete_group(app: App, actor: Actor, group_id: str) -> None:
    with app.database.write() as db:
        db.delete(_group_to_change(db, actor, group_id))
        audit_member(db, actor, "group_deleted", group=group_id)


def add_group_member(app: App, actor: Actor, group_id: str, person_id: str) -> None:
    _set_membership(app, actor, group_id, person_id, member=True)


def remove_group_member(app: App, actor: Actor, group_id: str, person_id: str) -> None:
    _set_membership(app, actor, group_id, person_id, member=False)


def _set_membership(app: App, actor: Actor, group_id: str, person_id: str, *, member: bool) -> None:
    with app.database.write() as db:
        _group_to_change(db, actor, group_id)
        require_member(db, actor.workspace_id, person_id)
        if member:
            db.merge(GroupMember(group_id=group_id, person_id=person_id, lapses_at=None))
        else:
            db.execute(delete(GroupMember).filter_by(group_id=group_id, person_id=person_id))
        audit_member(db, actor, "group_member", group=group_id, person=person_id, member=member)


def _group_to_change(db: Session, actor: Actor, group_id: str) -> Group:
    group = find_group(db, actor, group_id)
    require_workspace_admin(db, actor)
    return group


def _require_free_name(db: Session, actor: Actor, name: str) -> None:
    if db.scalar(select(Group.id).filter_by(workspace_id=actor.workspace_id, name=name)):
        raise Conflict(f"There is already a group called {name!r}.", "Choose another name.")
