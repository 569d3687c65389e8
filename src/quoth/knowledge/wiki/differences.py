"""What is stored of a disagreement: where its two sides are, and whether an editor has dismissed it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, or_, select
from sqlalchemy.orm import Session

from quoth.base.sequences import in_groups
from quoth.knowledge.wiki.pages import Difference, DisputeLabel, difference_id, digest, file_name
from quoth.platform.store.tables.wiki import WikiDismissal, WikiDispute

# With these verdicts, both statements can be true.
SETTLED: tuple[DisputeLabel, ...] = ("equivalent", "different_scope")


class Side(NamedTuple):
    source_id: str
    # Names a path and its text, and shows neither.
    file: str
    start_line: int
    end_line: int


class Found(NamedTuple):
    key: str
    one: Side
    other: Side

    @classmethod
    def between(cls, key: str, difference: Difference) -> "Found":
        return cls(key, *(Side(s.source_id, s.file, s.start_line, s.end_line) for s in difference))

    @classmethod
    def from_row(cls, row: WikiDispute) -> "Found":
        other = Side(row.other_source_id, row.other_file, row.other_start_line, row.other_end_line)
        return cls(row.key, Side(row.source_id, row.file, row.start_line, row.end_line), other)

    @property
    def verdict_id(self) -> str:
        """The id of the note that holds a model's verdict on it."""
        return difference_id(self.one[1:], self.other[1:])


def key_of(one: tuple[str, str], other: tuple[str, str]) -> str:
    """Names a disagreement by each side's source and sentence, so it outlasts moves and other changes to the files."""
    sides = sorted((source_id, " ".join(text.split())) for source_id, text in (one, other))
    return f"wdg_{digest(sides)}"


def record(db: Session, page_id: str | None, found: Iterable[Found]) -> None:
    """Store these as a page's, or as found where no page covers both sides."""
    for each in {(each.key, each.verdict_id): each for each in found}.values():
        row = WikiDispute(
            id=f"wdp_{digest(each.key, each.verdict_id, page_id)}", key=each.key, page_id=page_id
        )
        row.source_id, row.file, row.start_line, row.end_line = each.one
        row.other_source_id, row.other_file, row.other_start_line, row.other_end_line = each.other
        db.merge(row)


def forget_outdated(db: Session, source_id: str, files: Mapping[str, str]) -> None:
    """Delete those without a page whose file in this source has changed. `files` gives its keys by path."""
    rows = db.scalars(select(WikiDispute).where(WikiDispute.page_id.is_(None), involving([source_id]))).all()
    present = {file_name(source_id, path, key) for path, key in files.items()} if rows else set()
    for row in rows:
        if any(side.source_id == source_id and side.file not in present for side in Found.from_row(row)[1:]):
            db.delete(row)


def involving(source_ids: Collection[str]) -> ColumnElement[bool]:
    return or_(WikiDispute.source_id.in_(source_ids), WikiDispute.other_source_id.in_(source_ids))


def dismissed_in(db: Session, source_ids: Sequence[str]) -> set[str]:
    """The keys of those that editors have dismissed, among these sources."""
    return {
        key
        for ids in in_groups(source_ids)
        for key in db.scalars(select(WikiDismissal.key).where(WikiDismissal.source_id.in_(ids)))
    }
