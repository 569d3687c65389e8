"""Who may read a source or ask about it, and the knowledge bases that it is shared into."""

from dataclasses import replace

from pydantic import Field
from sqlalchemy import delete, select

from quoth.app import App
from quoth.base.errors import Conflict, NotFound
from quoth.knowledge.sources import derived
from quoth.knowledge.sources.as_one import grouped
from quoth.platform.access import grants, mirrored
from quoth.platform.access.audit import audit_member
from quoth.platform.access.grants import Grant, Holder, HolderKind
from quoth.platform.access.lookups import (
    access_knowledge_base,
    access_source,
    knowledge_bases_for,
    site_id,
    sources_for,
)
from quoth.platform.access.members import require_member, require_workspace_admin
from quoth.platform.access.mirrored import HostReaders
from quoth.platform.access.predicate import Actor, Level
from quoth.platform.access.standing import Standing, colleagues_alike, standings
from quoth.platform.store.tables.sources import Source, SourceGrant, SourceShare
from quoth.service.shapes import Body, Shape


class Granting(Body):
    level: Level = Field(
        default="read", description="`read` to browse, search and ask; `ask` to see cited lines only."
    )
    include_uncommitted: bool = Field(
        default=False, description="Needed for a source that holds your uncommitted changes."
    )


class SourceSharing(Granting):
    # Whether everyone with a role there gets a grant, of that level.
    grant_access: bool = True


class Opening(Body):
    open: bool


class SourceAccess(Shape):
    grants: list[Grant]
    # The holders of the grants to read files.
    readers: list[Holder]
    shared_into: list[str]
    # Whether the switch of its knowledge base opens it, whenever that is on.
    open_to_questions: bool
    holds_uncommitted: bool
    # Set if its host says who reads it. It then has no other grants.
    mirrored: HostReaders | None


def get_source_access(app: App, actor: Actor, source_id: str) -> SourceAccess:
    """For its managers: what was granted, and where it is shared."""
    with app.database.read() as db:
        source = access_source(db, actor, "manage", source_id)
        hand_made = select(SourceGrant).filter_by(source_id=source.id, origin=None)
        given = [Grant.of(row) for row in db.scalars(hand_made.order_by(SourceGrant.id))]
        shares = db.scalars(select(SourceShare.knowledge_base_id).filter_by(source_id=source.id)).all()
        return SourceAccess(
            grants=given,
            readers=[grant.holder for grant in given if grant.level == "read"],
            shared_into=sorted(shares),
            open_to_questions=grants.follows_switch(db, source),
            holds_uncommitted=source.reads_uncommitted,
            mirrored=mirrored.host_readers(db, source),
        )


def list_source_people(app: App, actor: Actor, source_id: str) -> list[Standing]:
    """For its managers: all who can really read it, ask about it or manage it, and any whose grant gives nothing."""
    with app.database.read() as db:
        source = access_source(db, actor, "manage", source_id)
        alike = colleagues_alike(db, actor, [source.id])
        found = {first: standings(db, first, [source.id])[0] for first in set(alike.values())}
        everyone = [replace(found[first], person_id=person_id) for person_id, first in alike.items()]
        return [each for each in everyone if each.level or each.manages or each.grants or each.by_host]


def get_member_access(app: App, actor: Actor, person_id: str) -> list[Standing]:
    """For a workspace admin: what one member can do with each source that the admin manages."""
    with app.database.read() as db:
        require_workspace_admin(db, actor)
        require_member(db, actor.workspace_id, person_id)
        managed = sources_for(db, actor, "manage")
        person = Actor(person_id, actor.workspace_id, actor.organisation_id)
        found = {each.source_id: each for each in standings(db, person, [source.id for source in managed])}
        # For a site, whether they can read any of its pages.
        return [
            replace(
                max((found[s.id] for s in group), key=lambda each: each.level or ""), source_id=group[0].id
            )
            for group in grouped(managed)
        ]


def grant_source(
    app: App, actor: Actor, source_id: str, kind: HolderKind, holder_id: str, request: Granting | None = None
) -> None:
    """Replaces the holder's grant. With no body, they may read files."""
    request, holder = request or Granting(), Holder(kind, holder_id)
    with app.database.write() as db:
        source = access_source(db, actor, "manage", source_id)
        grants.require_reader(db, actor, source, holder)
        # Another knowledge base was agreed to when the source was shared into it.
        if holder.kind != "knowledge_base" and holder.id != actor.person_id:
            _require_consent(source, request)
        grants.give(db, source, holder, request.level)
        audit_member(
            db, actor, "source_grant", source=source.id, holder=holder.id, granted=True, level=request.level
        )


def revoke_source(app: App, actor: Actor, source_id: str, kind: HolderKind, holder_id: str) -> None:
    holder = Holder(kind, holder_id)
    with app.database.write() as db:
        source = access_source(db, actor, "manage", source_id)
        mirrored.refuse_if_mirrored(db, source)
        grants.require_reader(db, actor, source, holder)
        grants.take(db, source, holder)
        audit_member(db, actor, "source_grant", source=source.id, holder=holder.id, granted=False)


def open_source_to_questions(app: App, actor: Actor, source_id: str, request: Opening) -> None:
    """Say whether the switch of its knowledge base opens this source, with or without named readers."""
    with app.database.write() as db:
        source = access_source(db, actor, "manage", source_id)
        mirrored.refuse_if_mirrored(db, source)
        source.open_to_questions = request.open
        audit_member(db, actor, "source_questions", source=source.id, open=request.open)


def share_source(
    app: App, actor: Actor, source_id: str, knowledge_base_id: str, request: SourceSharing
) -> None:
    with app.database.write() as db:
        source = access_source(db, actor, "manage", source_id)
        base = access_knowledge_base(db, actor, "manager", knowledge_base_id)
        if base.id == source.knowledge_base_id:
            raise Conflict("The source already belongs to that knowledge base.", "Choose another.")
        if site_id(source) and mirrored.followed_host(db, source):
            raise Conflict(f"{source.name} has readers page by page.", "Connect the site there too.")
        _require_consent(source, request)
        db.merge(SourceShare(source_id=source.id, knowledge_base_id=base.id))
        derived.compare_in(db, [base.id])
        everyone_there, level = Holder("knowledge_base", base.id), None
        if request.grant_access:
            grants.give(db, source, everyone_there, level := request.level)
        else:
            grants.take(db, source, everyone_there)
        detail = {"knowledge_base": base.id, "granted": request.grant_access, "level": level}
        audit_member(db, actor, "source_shared", source=source.id, **detail)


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


def _require_consent(source: Source, request: Granting) -> None:
    if source.reads_uncommitted and not request.include_uncommitted:
        raise Conflict(
            "This source holds your uncommitted changes, which others would see too.",
            "Agree to that with `include_uncommitted`, or add the repository with "
            "`quoth add PATH --kb NAME`, which reads commits only.",
        )
