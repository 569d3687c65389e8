"""The readers of a site whose own permissions are not followed. They are ordinary grants on its one source."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.base.errors import NotFound
from quoth.knowledge.connections import audiences
from quoth.knowledge.connections.management import record
from quoth.platform.access import grants
from quoth.platform.access.grants import Holder
from quoth.platform.access.predicate import Actor
from quoth.platform.store.tables.connections import Connection
from quoth.platform.store.tables.sources import SourceGrant
from quoth.platform.store.tables.tenancy import Group, Person, WorkspaceMember


def known_readers(db: Session, actor: Actor) -> dict[str, Holder]:
    """The workspace's members and groups, by id, e-mail address and name, in lower case."""
    groups = db.scalars(select(Group).filter_by(workspace_id=actor.workspace_id)).all()
    members = select(Person).join(WorkspaceMember).where(WorkspaceMember.workspace_id == actor.workspace_id)
    folded = [group.name.casefold() for group in groups]
    known = {name: Holder("group", group.id) for name, group in zip(folded, groups, strict=True)}
    # Groups that differ only in letter case go by their ids. People come last, so no group can pose as one.
    known = {name: holder for name, holder in known.items() if folded.count(name) == 1}
    known |= {group.id.casefold(): Holder("group", group.id) for group in groups}
    for person in db.scalars(members):
        known |= {name.casefold(): Holder("person", person.id) for name in (person.id, person.email) if name}
    return known


def readers_named(db: Session, actor: Actor, names: Sequence[str]) -> list[Holder]:
    known = known_readers(db, actor) if names else {}
    for name in names:
        if name.casefold() not in known:
            raise NotFound(
                f"There is no member or group {name!r} in this workspace.",
                "Give a member's e-mail address or a group's name. Invite people first.",
            )
    return [known[name.casefold()] for name in names]


def set_readers(
    db: Session, actor: Actor, connection: Connection, named: Sequence[Holder] | None, everyone: bool | None
) -> None:
    """Replace the people and groups who read it, and say whether its knowledge base does. None leaves either.

    The actor keeps their own grant.
    """
    source = audiences.source_for(db, connection, None)
    base, me = Holder("knowledge_base", connection.knowledge_base_id), Holder("person", actor.person_id)
    rows = db.scalars(select(SourceGrant).filter_by(source_id=source.id, origin=None))
    held = {Holder.of(row) for row in rows}
    wanted = set(held)
    if named is not None:
        wanted = {each for each in held if each.kind == "knowledge_base" or each == me} | set(named)
    if everyone is not None:
        wanted = wanted | {base} if everyone else wanted - {base}
    grants.grant_new_source(db, None, source, list(wanted - held))
    for holder in held - wanted:
        grants.take(db, source, holder)
    for holder in wanted ^ held:
        detail = {"source": source.id, "holder": holder.id, "granted": holder in wanted}
        record(db, connection, actor.person_id, "source_grant", **detail)
