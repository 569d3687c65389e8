"""A site's sources: one for each set of readers, and a hidden one for the citations of pages that have none."""

import json

from sqlalchemy import Text, cast, select, update
from sqlalchemy.orm import Session

from quoth.base.evidence import version_of
from quoth.knowledge.connectors.site import SITE
from quoth.lib.sites.protocol import Audience
from quoth.platform.access import grants
from quoth.platform.access.predicate import Actor
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.connections import (
    ALL_PAGES,
    HIDDEN_PART,
    PAGES_PART,
    ConnectedPage,
    Connection,
)
from quoth.platform.store.tables.conversations import Attempt, Citation, Conversation
from quoth.platform.store.tables.sharing import Share
from quoth.platform.store.tables.sources import Source
from quoth.platform.store.tables.verified import VerifiedSource


def key_of(audience: Audience | None) -> str:
    return ALL_PAGES if audience is None else version_of(json.dumps(_as_json(audience)))[:32]


def source_for(db: Session, connection: Connection, audience: Audience | None) -> Source:
    """The source of the pages that have these readers. A new one has no grants."""
    key = key_of(audience)
    place = select(Source).filter_by(connection_id=connection.id, external_id=key, part=PAGES_PART)
    return db.scalar(place) or _add(db, connection, PAGES_PART, key, audience)


def add_first_sources(db: Session, actor: Actor, connection: Connection) -> None:
    _add(db, connection, HIDDEN_PART, None, None)
    if not connection.follows_host:
        close_to_all_but(db, connection, actor.person_id)


def close_to_all_but(db: Session, connection: Connection, person_id: str | None) -> None:
    """For a site that is not followed: its pages must not open to a whole knowledge base unasked."""
    source = source_for(db, connection, None)
    source.open_to_questions = False
    if person_id is not None:
        grants.give(db, source, grants.Holder("person", person_id), "read")


def note_emptied(db: Session, connection: Connection) -> None:
    """Start the grace period of each source that has no pages, and end that of each that has some again."""
    has_pages = select(ConnectedPage.id).where(ConnectedPage.source_id == Source.id).exists()
    stays = has_pages if connection.follows_host else has_pages | (Source.external_id == ALL_PAGES)
    own = update(Source).filter_by(connection_id=connection.id, part=PAGES_PART)
    db.execute(own.where(~stays, Source.leaving_since.is_(None)).values(leaving_since=now()))
    db.execute(own.where(stays, Source.leaving_since.is_not(None)).values(leaving_since=None))


def is_still_named(db: Session, source_id: str) -> bool:
    """In a conversation's scope, any of a site's sources stands for them all. A citation says there what became of it.

    A share would close with a source that its answer drew on, although the pages have only moved.
    """
    in_scope = select(Conversation.id).where(cast(Conversation.scope, Text).contains(source_id))
    cited = select(Citation.id).filter_by(source_id=source_id)
    vouched = select(VerifiedSource.id).filter_by(source_id=source_id)
    shared = select(Share.id).join(Attempt, Attempt.id == Share.attempt_id)
    shared = shared.where(cast(Attempt.drew_on, Text).contains(source_id))
    return any(db.scalar(query.limit(1)) for query in (cited, vouched, shared, in_scope))


def _add(
    db: Session, connection: Connection, part: str, key: str | None, audience: Audience | None
) -> Source:
    source = Source(
        knowledge_base_id=connection.knowledge_base_id,
        name=connection.name,
        kind=SITE.kind,
        host_kind=connection.kind,
        location=connection.url,
        is_hosted=connection.is_hosted,
        embed=connection.embed,
        encoding=db.scalar(select(Source.encoding).filter_by(connection_id=connection.id, part=HIDDEN_PART)),
        open_to_questions=None if key == ALL_PAGES else False,
        connection_id=connection.id,
        external_id=key,
        part=part,
        audience=None if audience is None else _as_json(audience),
    )
    db.add(source)
    db.flush()
    return source


def _as_json(audience: Audience) -> list[list[str]]:
    return sorted(map(sorted, audience))
