"""Groups of a workspace's members."""

from dataclasses import dataclass

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from quoth.base.errors import Conflict, NotFound
from quoth.platform.access.audit import audit
from quoth.platform.access.members import require_member, require_workspace_admin
from quoth.platform.access.predicate import Actor
from quoth.platform.store.tables.tenancy import Group, GroupMember


@dataclass(frozen=True, slots=True)
class GroupInfo:
    id: str
    name: str
    member_ids: list[str]


def list_groups(db: Session, actor: Actor) -> list[GroupInfo]:
    query = (
        select(Group, GroupMember.person_id)
        .outerjoin(GroupMember)
        .where(Group.workspace_id == actor.workspace_id)
    )
    groups: dict[str, GroupInfo] = {}
    for group, person_id in db.execute(query.order_by(Group.name, GroupMember.person_id)):
        info = groups.setdefault(group.id, GroupInfo(group.id, group.name, []))
        info.member_ids.extend([person_id] if person_id else [])
    return list(groups.values())


def find_group(db: Session, actor: Actor, group_id: str) -> Group:
    group = db.scalar(select(Group).filter_by(id=group_id, workspace_id=actor.workspace_id))
    if group is None:
        raise NotFound("There is no such group.")
    return group


def create_group(db: Session, actor: Actor, name: str) -> GroupInfo:
    require_workspace_admin(db, actor)
    _require_free_name(db, actor, name)
    db.add(group := Group(workspace_id=actor.workspace_id, name=name))
    db.flush()
    return GroupInfo(group.id, name, [])


def rename_group(db: Session, actor: Actor, group_id: str, name: str) -> None:
    group = find_group(db, actor, group_id)
    require_workspace_admin(db, actor)
    if name != group.name:
        _require_free_name(db, actor, name)
    group.name = name


def delete_group(db: Session, actor: Actor, group_id: str) -> None:
    group = find_group(db, actor, group_id)
    require_workspace_admin(db, actor)
    db.delete(group)
    audit(db, actor.organisation_id, actor.person_id, "group_deleted", group=group_id)


def set_membership(db: Session, actor: Actor, group_id: str, person_id: str, *, member: bool) -> None:
    find_group(db, actor, group_id)
    require_workspace_admin(db, actor)
    require_member(db, actor.workspace_id, person_id)
    if member:
        db.merge(GroupMember(group_id=group_id, person_id=person_id))
    else:
        db.execute(delete(GroupMember).filter_by(group_id=group_id, person_id=person_id))
    audit(
        db,
        actor.organisation_id,
        actor.person_id,
        "group_member",
        group=group_id,
        person=person_id,
        member=member,
    )


def _require_free_name(db: Session, actor: Actor, name: str) -> None:
    if db.scalar(select(Group.id).filter_by(workspace_id=actor.workspace_id, name=name)):
        raise Conflict(f"There is already a group called {name!r}.", "Choose another name.")
