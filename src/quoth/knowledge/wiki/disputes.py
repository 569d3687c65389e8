"""Which disagreements touch some lines."""

from dataclasses import dataclass
from typing import cast

from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from quoth.knowledge.wiki.compiling import facts_id
from quoth.knowledge.wiki.notes import DEPENDENCY
from quoth.knowledge.wiki.pages import Dependency, DisputeLabel, file_name
from quoth.knowledge.wiki.views import View
from quoth.platform.store.tables.wiki import WikiDependency, WikiDispute


@dataclass(frozen=True, slots=True)
class Dispute:
    # The disputed lines among those that were asked about, and the lines that say otherwise.
    start_line: int
    end_line: int
    other: Dependency
    # None if no model has looked at it.
    verdict: DisputeLabel | None
    # None if the page is stale, or also rests on a source outside the view.
    page_id: str | None


def disputes(
    db: Session, view: View, source_id: str, path: str, start_line: int, end_line: int
) -> list[Dispute]:
    """For the file as it is now. The other side is in the view's sources, and is unchanged too."""
    key = view.contents[source_id].files.get(path) if source_id in view.contents else None
    if key is None:
        return []
    file = file_name(source_id, path, key)
    rows = select(WikiDispute).where(or_(WikiDispute.file == file, WikiDispute.other_file == file))
    found: dict[tuple[int, Dependency], Dispute] = {}
    for row in db.scalars(rows.order_by(WikiDispute.id)):
        sides = [
            (row.source_id, row.file, row.start_line, row.end_line),
            (row.other_source_id, row.other_file, row.other_start_line, row.other_end_line),
        ]
        page = row.page_id if view.head(row.page_id) and not view.is_stale(row.page_id) else None
        for (_, name, first, last), (other_source, other_name, start, end) in (sides, sides[::-1]):
            if name == file and first <= end_line and start_line <= last:
                other = _present(db, view, other_source, other_name, start, end)
                if other and (page or (first, other) not in found):
                    found[first, other] = Dispute(
                        first, last, other, cast(DisputeLabel | None, row.verdict), page
                    )
    return list(found.values())


def _present(db: Session, view: View, source_id: str, file: str, first: int, last: int) -> Dependency | None:
    if source_id not in view.contents:
        return None
    row = db.execute(select(*DEPENDENCY).where(WikiDependency.note_id == facts_id(file))).first()
    return lines.lines(first, last) if row and view.is_current(lines := Dependency(*row)) else None
