"""Reading the audit log: an organisation's for its admins, and for operators the whole installation's."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Annotated, Any

from pydantic import Field
from sqlalchemy import Select, Text, cast, or_, select
from sqlalchemy.orm import Session

from quoth.app import App
from quoth.base.errors import LimitExceeded
from quoth.base.sequences import in_groups
from quoth.base.spreadsheets import as_csv
from quoth.knowledge.connections.management import connections_for
from quoth.platform.access.audit_sentences import (
    Language,
    Topic,
    actions_about,
    actor_of,
    ids_in,
    sentence_of,
)
from quoth.platform.access.lookups import knowledge_bases_for, sources_for
from quoth.platform.access.predicate import Actor
from quoth.platform.store.days import within_days
from quoth.platform.store.tables.operators import Operator
from quoth.platform.store.tables.tenancy import AuditEvent, Group, Organisation, Person, Workspace
from quoth.service.people.organisations import OrganisationAdmin
from quoth.service.shapes import Offset, PageSize, Shape

MAX_EXPORTED = 100_000

About = Annotated[
    str | None,
    Field(pattern=r"^[a-z]{1,8}_[0-9a-f]{16}$", description="The id of who acted, or of what was acted on."),
]


class AuditEntry(Shape):
    id: str
    organisation_id: str | None
    actor_id: str | None
    operator_id: str | None
    action: str
    detail: dict[str, Any]
    created_at: datetime
    sentence: str = Field(default="", description="With today's names, as far as the reader may know them.")


def list_audit_events(
    app: App,
    admin: OrganisationAdmin,
    about: About = None,
    topic: Topic | None = None,
    since: date | None = None,
    until: date | None = None,
    language: Language = "en",
    offset: Offset = 0,
    limit: PageSize = 100,
) -> list[AuditEntry]:
    """Newest first. `since` and `until` are days in UTC, both included."""
    query = matching(about, topic, since, until).filter_by(organisation_id=admin.organisation_id)
    with app.database.read() as db:
        return described(db, db.scalars(query.offset(offset).limit(limit)).all(), language, admin)


def export_audit_events(
    app: App,
    admin: OrganisationAdmin,
    about: About = None,
    topic: Topic | None = None,
    since: date | None = None,
    until: date | None = None,
    language: Language = "en",
) -> bytes:
    """The entries as CSV, up to 100,000 of them."""
    query = matching(about, topic, since, until).filter_by(organisation_id=admin.organisation_id)
    with app.database.read() as db:
        if db.scalar(query.with_only_columns(AuditEvent.id).offset(MAX_EXPORTED).limit(1)):
            raise LimitExceeded(
                f"More than {MAX_EXPORTED:,} entries match.", "Export fewer days at a time.", code="too_large"
            )
        entries = db.scalars(query).all()
        names = _names(db, entries, admin)
    rows = (
        (
            entry.created_at.isoformat(timespec="seconds"),
            actor_of(entry, names, language),
            sentence_of(entry, names, language),
            entry.action,
            entry.actor_id or entry.operator_id,
            " ".join(f"{key}={value}" for key, value in entry.detail.items()),
        )
        for entry in entries
    )
    return as_csv(("time", "actor", "what", "action", "actor_id", "detail"), rows)


def matching(
    about: str | None, topic: Topic | None, since: date | None, until: date | None
) -> Select[AuditEvent]:
    """The entries that pass these filters, newest first."""
    query = select(AuditEvent).order_by(AuditEvent.created_at.desc(), AuditEvent.id)
    if about:
        is_named = cast(AuditEvent.detail, Text).contains(about, autoescape=True)
        query = query.where(or_(AuditEvent.actor_id == about, AuditEvent.operator_id == about, is_named))
    if topic:
        query = query.where(AuditEvent.action.in_(actions_about(topic)))
    return query.where(*within_days(AuditEvent.created_at, since, until))


def described(
    db: Session, entries: Sequence[AuditEvent], language: Language, admin: OrganisationAdmin | None
) -> list[AuditEntry]:
    """With no `admin`, the reader is an operator."""
    names = _names(db, entries, admin)
    return [
        AuditEntry.model_validate(entry).model_copy(update={"sentence": sentence_of(entry, names, language)})
        for entry in entries
    ]


def _names(db: Session, entries: Sequence[AuditEvent], admin: OrganisationAdmin | None) -> dict[str, str]:
    """The names of what the entries mention. Sources and knowledge bases are named only to someone who sees them."""
    ids = sorted(set().union(*map(ids_in, entries)))
    names: dict[str, str] = {}
    tables: list[Any] = [Person, Group, Workspace, Organisation]
    for table in tables if admin else [*tables, Operator]:
        for group in in_groups(ids):
            names.update(db.execute(select(table.id, table.name).where(table.id.in_(group))).all())
    if admin is None:
        return names
    for workspace_id in db.scalars(
        select(Workspace.id).filter_by(organisation_id=admin.organisation_id)
    ).all():
        reader = Actor(admin.person_id, workspace_id, admin.organisation_id)
        names.update((source.id, source.name) for source in sources_for(db, reader, "see"))
        names.update((each.id, each.name) for each in connections_for(db, reader))
        names.update((base.id, base.name) for base in knowledge_bases_for(db, reader, "viewer"))
    return names
