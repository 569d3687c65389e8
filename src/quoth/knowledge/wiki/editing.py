"""People's edits, and the history of a page."""

import difflib
from dataclasses import dataclass
from datetime import datetime
from typing import cast

from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.base.errors import Conflict, Forbidden, InvalidInput
from quoth.base.lines import split_lines
from quoth.knowledge.sources import derived, work
from quoth.knowledge.wiki import markup, reading
from quoth.knowledge.wiki.pages import Author, PageHead, digest
from quoth.knowledge.wiki.publishing import add_versions, text_columns
from quoth.knowledge.wiki.views import View
from quoth.platform.access.lookups import sources_for
from quoth.platform.jobs import queue
from quoth.platform.store.tables.tenancy import Person
from quoth.platform.store.tables.wiki import WikiPage, WikiVersion

MAX_PAGE_CHARACTERS = 200_000
MAX_PAGE_LINES = 5000
MAX_HISTORY = 200


@dataclass(frozen=True, slots=True)
class WikiChange:
    number: int
    written_by: Author
    person: str | None
    created_at: datetime
    is_stale: bool


def may_edit(db: Session, view: View, head: PageHead) -> bool:
    needed = {lines.source_id for lines in head.dependencies}
    return len(sources_for(db, view.actor, "edit", list(needed))) == len(needed)


def edit(db: Session, view: View, page_id: str, text: str, expected: int) -> int:
    """Returns the new number. The edit rests on the same files as the version that it was made from, and is as visible."""
    head, page = _for_change(db, view, page_id, expected)
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").rstrip() + "\n"
    if len(text) > MAX_PAGE_CHARACTERS or text.count("\n") > MAX_PAGE_LINES:
        raise InvalidInput(
            f"A page holds up to {MAX_PAGE_CHARACTERS:,} characters, in {MAX_PAGE_LINES:,} lines."
        )
    if not text.strip() or "\0" in text or text.encode(errors="replace").decode() != text:
        raise InvalidInput("The page is empty, or is not text.", "Write it as Markdown.")
    base = db.get_one(WikiVersion, head.version_id)
    known = {str(marker) for marker in range(1, len(base.citations["lines"]) + 1)}
    for found in markup.REFERENCE.finditer(text):
        if found["scheme"] == "cite" and found["target"] not in known:
            raise InvalidInput(f"The page has no citation {found['target']}.", "Use one that it already has.")
    if text == base.text:
        return head.number
    heading = text.partition("\n")[0]
    page.current = page.last_number = page.last_number + 1
    page.is_held = True
    row = {
        "page_id": page_id,
        "number": page.current,
        "written_by": "person",
        "person_id": view.actor.person_id,
        "title": (heading.startswith("# ") and markup.one_line(markup.readable(heading[2:]), 200))
        or base.title,
        "digest": digest("edited", page.current),
        "disagreements": base.disagreements,
        "citations": base.citations | {"own": _own_lines(text, base)},
    }
    add_versions(db, [(row | text_columns(text), head.dependencies)])
    derived.touch(db, head.knowledge_base_id)
    queue.enqueue(db, work.index_wiki(head.knowledge_base_id))
    return page.last_number


def _own_lines(text: str, base: WikiVersion) -> list[int]:
    """The positions of the lines that people wrote, in this edit or those before it. An erasure spares them."""
    earlier = set(base.citations.get("own", ()))
    generated = {line.strip() for n, line in enumerate(base.text.split("\n")) if n not in earlier}
    lines = [line.strip() for line in text.split("\n")]
    own = {n for n, line in enumerate(lines) if line and line not in generated}
    # Fences and a table's rule look the same whoever wrote them.
    marks = {n for n, line in enumerate(lines) if line and not any(map(str.isalnum, line))}
    return sorted(own | {n for n in marks if n - 1 in own or n + 1 in own})


def release(db: Session, view: View, page_id: str, expected: int) -> None:
    """Hand a page back to the compiler. The edit stays in its history."""
    head, page = _for_change(db, view, page_id, expected)
    page.is_held = False
    derived.touch(db, head.knowledge_base_id)
    derived.compile_again(db, view.sources[head.dependencies[0].source_id])


def history(db: Session, view: View, page_id: str) -> list[WikiChange]:
    """Newest first. Each version is checked against its own dependencies."""
    if view.head(page_id) is None:
        raise reading.no_such_page()
    version = WikiVersion
    query = select(version.id, version.number, version.written_by, Person.name, version.created_at)
    query = query.outerjoin(Person).where(version.page_id == page_id).order_by(version.number.desc())
    rows = db.execute(query.limit(MAX_HISTORY)).all()
    used = reading.dependencies_of(db, [row.id for row in rows])
    return [
        WikiChange(
            number,
            cast(Author, written_by),
            person,
            created_at,
            not all(map(view.is_current, used[version_id])),
        )
        for version_id, number, written_by, person, created_at in rows
        if version_id in used and view.may_see(used[version_id])
    ]


def diff(db: Session, view: View, page_id: str, old: int, new: int) -> str:
    before, after = (split_lines(reading.read(db, view, page_id, n, locate=False).text) for n in (old, new))
    return "\n".join(difflib.unified_diff(before, after, f"version {old}", f"version {new}", lineterm=""))


def _for_change(db: Session, view: View, page_id: str, expected: int) -> tuple[PageHead, WikiPage]:
    if (head := view.head(page_id)) is None:
        raise reading.no_such_page()
    if not may_edit(db, view, head):
        raise Forbidden("You may not edit this page.", "Ask a manager to make you an editor.")
    if head.number != expected:
        raise Conflict(
            f"The page is now at version {head.number}, not {expected}.",
            "Read it again, and make your change there.",
            code="wiki_version_conflict",
        )
    return head, db.get_one(WikiPage, page_id)
