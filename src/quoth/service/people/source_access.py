"""Who may read a source directly, and the knowledge bases that it is shared into."""

from sqlalchemy import delete, select

from quoth.app import App
from quoth.base.errors import Conflict, NotFound
from quoth.platform.access.audit import audit_member
from quoth.platform.access.grants import Holder, HolderKind, require_reader
from quoth.platform.access.lookups import access_knowledge_base, access_source, knowledge_bases_for
from quoth.platform.access.predicate import Actor
from quoth.platform.store.tables.sources import SourceGrant, SourceShare
from quoth.service.shapes import Body, Shape


class SourceSharing(Body):
    # Whether everyone with a role there may also read the source directly.
    grant_access: bool = True


class SourceAccess(Shape):
    readers: list[Holder]
    shared_into: list[str]


def get_source_access(app: App, actor: Actor, source_id: str) -> SourceAccess:
    with app.database.read() as db:
        source = access_source(db, actor, "manage", source_id)
        grants = db.scalars(select(SourceGrant).filter_by(source_id=source.id).order_by(SourceGrant.id))
        shares = db.scalars(select(SourceShare.knowledge_base_id).filter_by(source_id=source.id))
        return SourceAccess(readers=[Holder.of(grant) for grant in grants], shared_into=sorted(shares))


def grant_source(app: App, actor: Actor, source_id: str, kind: HolderKind, holder_id: str) -> None:
    _set_grant(app, actor, source_id, Holder(kind, holder_id), granted=True)


def revoke_source(app: App, actor: Actor, source_id: str, kind: HolderKind, holder_id: str) -> None:
    _set_grant(app, actor, source_id, Holder(kind, holder_id), granted=False)


def share_source(
    app: App, actor: Actor, source_id: str, knowledge_base_id: str, request: SourceSharing
) -> None:
    with app.database.write() as db:
        source = access_source(db, actor, "manage", source_id)
        base = access_knowledge_base(db, actor, "manager", knowledge_base_id)
        if base.id == source.knowledge_base_id:
            raise Conflict("The source already belongs to that knowledge base.", "Choose another.")
        if source.reads_uncommitted:
            raise Conflict(
                "This source holds your uncommitted changes, which are yours alone.",
                "Add the repository with `quoth add PATH --kb NAME`, which reads commits only.",
            )
        db.merge(SourceShare(source_id=source.id, knowledge_base_id=base.id))
        db.execute(delete(SourceGrant).filter_by(source_id=source.id, knowledge_base_id=base.id))
        if request.grant_access:
            db.add(SourceGrant(source_id=source.id, knowledge_base_id=base.id))
        audit_member(
            db, actor, "source_shared", source=source.id, knowledge_base=base.id, granted=request.grant_access
        )


def unshare_source(app: App, actor: Actor, source_id: str, knowledge_base_id: str) -> None:
    """A manager of either side may end a share: taking access away needs no one else's consent."""
    with app.database.write() as db:
        managed = {base.id for base in knowledge_bases_for(db, actor, "manager")}
        share = db.get(SourceShare, (source_id, knowledge_base_id))
        if share is None or knowledge_base_id not in managed:
            access_source(db, actor, "manage", source_id)
        if share is None:
            raise NotFound("The source is not shared into that knowledge base.")
        db.delete(share)
        db.execute(delete(SourceGrant).filter_by(source_id=source_id, knowledge_base_id=knowledge_base_id))
        audit_member(db, actor, "source_unshared", source=source_id, knowledge_base=knowledge_base_id)


def _set_grant(app: App, actor: Actor, source_id: str, holder: Holder, *, granted: bool) -> None:
    with app.database.write() as db:
        source = access_source(db, actor, "manage", source_id)
        require_reader(db, actor, source, holder)
        db.execute(delete(SourceGrant).filter_by(source_id=source.id, **holder.column))
        if granted:
            db.add(SourceGrant(source_id=source.id, **holder.column))
        audit_member(db, actor, "source_grant", source=source.id, holder=holder.id, granted=granted)
