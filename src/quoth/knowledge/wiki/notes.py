"""Work that is kept between compiles, each piece with the lines that it was made from."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from quoth.base.sequences import in_groups
from quoth.knowledge.wiki.pages import Dependency
from quoth.platform.store.tables.wiki import WikiDependency, WikiNote

NoteKind = Literal["facts", "batch", "verdict", "debate", "outline", "chapter"]
DEPENDENCY = [getattr(WikiDependency, name) for name in Dependency._fields]


class Note(NamedTuple):
    id: str
    data: dict[str, Any]
    lines: Sequence[Dependency]

    def is_current(self, files: Mapping[str, Mapping[str, str]]) -> bool:
        """`files` gives each source's present keys by path."""
        return all(files.get(each.source_id, {}).get(each.path) == each.key for each in self.lines)


def load(db: Session, kind: NoteKind, source_ids: Sequence[str]) -> dict[str, Note]:
    wanted = (WikiNote.kind == kind, WikiNote.source_id.in_(source_ids))
    lines: dict[str, list[Dependency]] = {}
    used = (
        select(WikiDependency.note_id, *DEPENDENCY).join(WikiNote).where(*wanted).order_by(WikiDependency.id)
    )
    for note_id, *fields in db.execute(used):
        lines.setdefault(note_id, []).append(Dependency(*fields))
    rows = db.execute(select(WikiNote.id, WikiNote.data).where(*wanted))
    return {note_id: Note(note_id, data, lines[note_id]) for note_id, data in rows if note_id in lines}


def dependencies_of(db: Session, version_ids: Sequence[str]) -> dict[str, list[Dependency]]:
    query = select(WikiDependency.version_id, *DEPENDENCY).where(WikiDependency.version_id.in_(version_ids))
    found: dict[str, list[Dependency]] = {}
    for version_id, *fields in db.execute(query.order_by(WikiDependency.id)):
        found.setdefault(version_id, []).append(Dependency(*fields))
    return found


def save(db: Session, kind: NoteKind, source_id: str, notes: Sequence[Note]) -> None:
    discard(db, (note.id for note in notes))
    rows = [{"id": note.id, "source_id": source_id, "kind": kind, "data": note.data} for note in notes]
    db.connection().execute(insert(WikiNote), rows)
    used = [{"note_id": note.id, **lines._asdict()} for note in notes for lines in note.lines]
    db.connection().execute(insert(WikiDependency), used)


def discard(db: Session, note_ids: Iterable[str]) -> None:
    for ids in in_groups(list(note_ids)):
        db.connection().execute(delete(WikiNote).where(WikiNote.id.in_(ids)))
