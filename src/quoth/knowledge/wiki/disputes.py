"""The known disagreements, as one person may see them now."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from sqlalchemy import ColumnElement, or_, select
from sqlalchemy.orm import Session

from quoth.base.sequences import in_groups
from quoth.knowledge.wiki.differences import SETTLED, Found, Side, dismissed_in
from quoth.knowledge.wiki.pages import DisputeLabel, file_name
from quoth.knowledge.wiki.views import View
from quoth.lib.index.roles import is_prose
from quoth.platform.store.tables.wiki import WikiDispute, WikiNote


class Lines(NamedTuple):
    source_id: str
    path: str
    start_line: int
    end_line: int


@dataclass(frozen=True, slots=True)
class Standing:
    """What people and a model have made of a disagreement."""

    is_dismissed: bool = False
    # None if no model has given one.
    verdict: DisputeLabel | None = None
    reason: str | None = None
    # If one side supersedes the other, its position.
    newer: int | None = None

    @property
    def is_open(self) -> bool:
        return not self.is_dismissed and self.verdict not in SETTLED


@dataclass(frozen=True, slots=True)
class Dispute:
    key: str
    sides: tuple[Lines, Lines]
    standing: Standing
    # None if no page covers both sides, or if it is stale or also rests on a source outside the view.
    page_id: str | None


def disputes(
    db: Session, view: View, source_id: str, path: str, start_line: int, end_line: int
) -> list[Dispute]:
    """Those on these lines of the file as it is now."""
    key = view.contents[source_id].files.get(path) if source_id in view.contents else None
    if key is None:
        return []
    file = file_name(source_id, path, key)
    return [
        dispute
        for dispute in known(db, view, or_(WikiDispute.file == file, WikiDispute.other_file == file))
        for side in dispute.sides
        if side[:2] == (source_id, path) and side.start_line <= end_line and start_line <= side.end_line
    ]


def known(db: Session, view: View, *among: ColumnElement[bool]) -> list[Dispute]:
    """Those whose two files are in the view's sources, and are unchanged."""

    @cache
    def paths(source_id: str) -> dict[str, str]:
        files = view.contents[source_id].files if source_id in view.contents else {}
        return {file_name(source_id, path, key): path for path, key in files.items() if is_prose(path)}

    def lines(side: Side) -> Lines:
        return Lines(side.source_id, paths(side.source_id)[side.file], side.start_line, side.end_line)

    pages: dict[tuple[str, str], tuple[Found, str | None]] = {}
    for row in db.scalars(select(WikiDispute).where(*among).order_by(WikiDispute.id)):
        found = Found.from_row(row)
        if all(side.file in paths(side.source_id) for side in (found.one, found.other)):
            page = row.page_id if row.page_id and view.readable(row.page_id) else None
            if page or (found.key, found.verdict_id) not in pages:
                pages[found.key, found.verdict_id] = found, page
    made_of = standings(db, [found for found, _ in pages.values()])
    return [
        Dispute(found.key, (lines(found.one), lines(found.other)), standing, page)
        for (found, page), standing in zip(pages.values(), made_of, strict=True)
    ]


def standings(db: Session, found: Sequence[Found]) -> list[Standing]:
    """For each, in order. A verdict rests only on the two files, so whoever may see those may see it."""
    dismissed = dismissed_in(db, list({side.source_id for each in found for side in (each.one, each.other)}))
    verdicts = {
        note_id: data
        for ids in in_groups([each.verdict_id for each in found])
        for note_id, data in db.execute(select(WikiNote.id, WikiNote.data).where(WikiNote.id.in_(ids)))
    }

    def standing(each: Found) -> Standing:
        verdict = verdicts.get(each.verdict_id, {})
        files = [each.one.file, each.other.file]
        newer = files.index(verdict["newer"]) if verdict.get("newer") in files else None
        return Standing(each.key in dismissed, verdict.get("label"), verdict.get("reason"), newer)

    return list(map(standing, found))
