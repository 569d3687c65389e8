"""Writing versions. An unchanged page gets none, and an edited one keeps what people did to it."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from itertools import islice
from typing import Any

from sqlalchemy import and_, delete, insert, select, update
from sqlalchemy.orm import Session

from quoth.base.evidence import version_of
from quoth.base.sequences import in_groups
from quoth.knowledge.sources.derived import LAST_EDIT, touch
from quoth.knowledge.wiki.differences import Found, record
from quoth.knowledge.wiki.edited import HAS_AN_EDIT, with_edit
from quoth.knowledge.wiki.markup import linked_pages
from quoth.knowledge.wiki.pages import Dependency, PageDraft, digest
from quoth.platform.store.database import Database
from quoth.platform.store.tables.base import new_id
from quoth.platform.store.tables.wiki import WikiDependency, WikiDispute, WikiPage, WikiVersion

# All writers share one lock, so a compile takes it often and briefly.
PAGES_AT_ONCE = 100
KEPT_COMPILED_VERSIONS = 20

IS_PRESENT = and_(WikiVersion.page_id == WikiPage.id, WikiVersion.number == WikiPage.current)
Transaction = Callable[[], AbstractContextManager[Session]]


def publish(
    database: Database, checked: Transaction, base_id: str, source_id: str | None, drafts: Iterable[PageDraft]
) -> None:
    """Make these the pages of a source, or with None the cross-source pages."""
    of_owner = select(WikiPage.id, WikiVersion.digest).filter_by(
        knowledge_base_id=base_id, source_id=source_id
    )
    with database.read() as db:
        stored: dict[str, str | None] = dict(db.execute(of_owner.outerjoin(WikiVersion, IS_PRESENT)).all())
    versions = ((draft, _version(draft)) for draft in drafts)
    changed = (pair for pair in versions if stored.pop(pair[0].id, None) != pair[1]["digest"])
    while group := list(islice(changed, PAGES_AT_ONCE)):
        with checked() as db:
            _write(db, base_id, source_id, group)
    for ids in in_groups(list(stored)):
        with checked() as db:
            _retire(db, base_id, ids)


def add_versions(db: Session, versions: Sequence[tuple[dict[str, Any], Iterable[Dependency]]]) -> None:
    rows = [row | {"id": new_id("wvn")} for row, _ in versions]
    db.connection().execute(insert(WikiVersion), rows)
    used = [
        {"version_id": row["id"], **lines._asdict()}
        for row, (_, dependencies) in zip(rows, versions, strict=True)
        for lines in dependencies
    ]
    db.connection().execute(insert(WikiDependency), used)


def text_columns(text: str) -> dict[str, Any]:
    return {"text": text, "version": version_of(text), "links": linked_pages(text)}


def _version(draft: PageDraft) -> dict[str, Any]:
    files = {file: position for position, file in enumerate(draft.used)}
    # Each citation is a position among the dependencies, and two lines.
    cited = [(files[lines[:2]], lines.start_line, lines.end_line) for lines in draft.citations]
    text = draft.text
    return {
        "page_id": draft.id,
        "written_by": draft.written_by,
        "title": draft.title,
        "digest": digest(text, cited, draft.dependencies),
        "disagreements": draft.disagreements,
        "citations": {"lines": cited},
        "text": text,
    }


def _write(
    db: Session, base_id: str, source_id: str | None, group: list[tuple[PageDraft, dict[str, Any]]]
) -> None:
    ids = [draft.id for draft, _ in group]
    pages = {page.id: page for page in db.scalars(select(WikiPage).where(WikiPage.id.in_(ids)))}
    new, versions = [], []
    for draft, row in group:
        page, number, dependencies = pages.get(draft.id), 1, draft.dependencies
        if page is not None and page.is_held:
            if (edited := with_edit(db, page, (row, dependencies))) is None:
                continue
            row, dependencies = edited
        if page is None:
            place = {"id": draft.id, "knowledge_base_id": base_id, "source_id": source_id, "kind": draft.kind}
            new.append(place | {"topic": digest(draft.kind, draft.subject), "current": 1, "last_number": 1})
        else:
            page.current = page.last_number = number = page.last_number + 1
            old = delete(WikiVersion).filter_by(page_id=page.id).where(WikiVersion.written_by != "person")
            if number > KEPT_COMPILED_VERSIONS:
                db.execute(old.where(WikiVersion.number <= number - KEPT_COMPILED_VERSIONS))
        versions.append((row | text_columns(row["text"]) | {"number": number}, dependencies))
    if new:
        db.connection().execute(insert(WikiPage), new)
    if versions:
        add_versions(db, versions)
        touch(db, base_id)
    _record_disputes(db, base_id, [draft for draft, _ in group if draft.kind == "subject"])


def _record_disputes(db: Session, base_id: str, drafts: list[PageDraft]) -> None:
    """Also for a held page: what the sources say decides whether it is disputed, and not its words."""
    db.execute(delete(WikiDispute).where(WikiDispute.page_id.in_([draft.id for draft in drafts])))
    for draft in drafts:
        record(db, draft.id, (Found.between(*each) for each in draft.differences))
        if _set_count(db, [draft.id], draft.disagreements):
            touch(db, base_id)


def _set_count(db: Session, page_ids: Sequence[str], disagreements: int) -> bool:
    """Returns whether any of the pages had another count."""
    present = select(WikiVersion.id).join(WikiPage, IS_PRESENT).where(WikiPage.id.in_(page_ids))
    stale = db.scalars(present.where(WikiVersion.disagreements != disagreements)).all()
    if stale:
        db.execute(update(WikiVersion).where(WikiVersion.id.in_(stale)).values(disagreements=disagreements))
    return bool(stale)


def _retire(db: Session, base_id: str, ids: Sequence[str]) -> None:
    """A page that people have edited stays, at its last edit if that was released, so that it can still be read."""
    free = (WikiPage.id.in_(ids), ~WikiPage.is_held)
    db.execute(delete(WikiDispute).where(WikiDispute.page_id.in_(ids)))
    db.execute(delete(WikiPage).where(*free, ~HAS_AN_EDIT))
    db.execute(update(WikiPage).where(*free).values(current=LAST_EDIT))
    _set_count(db, ids, 0)
    touch(db, base_id)
