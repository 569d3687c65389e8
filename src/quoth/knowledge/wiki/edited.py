"""What a compile does for a page that people have edited: it weaves their lines in, and follows a rename."""

import re
from collections.abc import Collection
from posixpath import commonpath, dirname
from typing import Any, cast

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from quoth.knowledge.sources.derived import touch
from quoth.knowledge.wiki import markup, weaving
from quoth.knowledge.wiki.notes import dependencies_of
from quoth.knowledge.wiki.pages import Dependency, PageKind, digest, page_id
from quoth.platform.store.tables.wiki import WikiPage, WikiVersion

# A version's columns, and what it rests on.
Version = tuple[dict[str, Any], list[Dependency]]

HAS_AN_EDIT = select(WikiVersion.id).filter_by(page_id=WikiPage.id, written_by="person").exists()


def last_edit(db: Session, page: str) -> WikiVersion | None:
    edits = select(WikiVersion).filter_by(page_id=page, written_by="person")
    return db.scalar(edits.order_by(WikiVersion.number.desc()).limit(1))


def with_edit(db: Session, page: WikiPage, compiled: Version) -> Version | None:
    """A newly compiled version with the page's last edit woven in. None if the page is to stay as it is."""
    row, dependencies = compiled[0], list(compiled[1])
    edit = last_edit(db, page.id)
    present = db.scalar(select(WikiVersion.citations).filter_by(page_id=page.id, number=page.current)) or {}
    if edit is None or edit.citations.get("dropped") is None or present.get("over") == row["digest"]:
        return None
    used, places = dependencies_of(db, [edit.id])[edit.id], list(row["citations"]["lines"])

    def cited_anew(found: re.Match[str]) -> str:
        if found["scheme"] != "cite":
            return found[0]
        if int(found["target"]) > len(edit.citations["lines"]):
            return found["label"]
        position, first, last = edit.citations["lines"][int(found["target"]) - 1]
        place = _position_of(used[position], dependencies), first, last
        if place not in places:
            places.append(place)
        marker = places.index(place) + 1
        return f"[{marker if found['label'].isdecimal() else found['label']}](cite:{marker})"

    pieces = weaving.pieces_of(edit.text, edit.citations["own"])
    text, own = weaving.joined(
        piece._replace(text=markup.REFERENCE.sub(cited_anew, piece.text)) if piece.is_own else piece
        for piece in weaving.woven(pieces, edit.citations["dropped"], weaving.pieces_of(row["text"]))
    )
    # People's lines stay with the readers of every source that they were written beside.
    unseen = {each.source_id for each in used} - {each.source_id for each in dependencies}
    dependencies += [Dependency(source_id, "", "", "", "", 0, 0) for source_id in sorted(unseen)]
    changed = {
        "title": edit.title if pieces[0].is_own and pieces[0].is_title else row["title"],
        "digest": digest(row["digest"], edit.id),
        "citations": {
            "lines": places,
            "own": own,
            "dropped": edit.citations["dropped"],
            "over": row["digest"],
        },
        "text": text,
    }
    return row | changed, dependencies


def _position_of(cited: Dependency, dependencies: list[Dependency]) -> int:
    """Where a file that a person cited stands among these. If it is not there, it is added as one that may change."""
    files = [each.file for each in dependencies]
    if cited.file not in files:
        dependencies.append(cited.only_seen())
        return len(files)
    return files.index(cited.file)


def follow_renames(db: Session, source_id: str, paths: Collection[str]) -> None:
    """Move each edited page of a file or folder, with its history, to the name that it has now.

    The sync that saw the rename has put the new paths into the edits' dependencies.
    """
    of_places = (WikiPage.source_id == source_id, WikiPage.kind.in_(("file", "folder")), HAS_AN_EDIT)
    for page in db.scalars(select(WikiPage).where(*of_places)).all():
        edit = cast(WikiVersion, last_edit(db, page.id))
        used = [each.path for each in dependencies_of(db, [edit.id])[edit.id]]
        if page.kind == "file":
            subject = used[0] if used[0] in paths else ""
        elif any(page_id(source_id, "folder", folder) == page.id for folder in _folders_of(paths)):
            continue
        else:
            subject = commonpath([dirname(path) for path in used if path in paths] or [""])
        if subject:
            _move(db, page, subject)


def _folders_of(paths: Collection[str]) -> set[str]:
    folders: set[str] = set()
    for path in paths:
        while (path := dirname(path)) and path not in folders:
            folders.add(path)
    return folders


def _move(db: Session, page: WikiPage, subject: str) -> None:
    """Unless people have edited the page of that name too. Then both stay, and the older is marked as stale."""
    new_id = page_id(str(page.source_id), cast(PageKind, page.kind), subject)
    if last_edit(db, new_id) is not None:
        return
    db.execute(delete(WikiPage).filter_by(id=new_id))
    moved = WikiPage(id=new_id, knowledge_base_id=page.knowledge_base_id, source_id=page.source_id)
    moved.kind, moved.topic = page.kind, digest(page.kind, subject)
    moved.current, moved.last_number, moved.is_held = page.current, page.last_number, page.is_held
    db.add(moved)
    db.flush()
    db.execute(update(WikiVersion).filter_by(page_id=page.id).values(page_id=new_id))
    db.execute(delete(WikiPage).filter_by(id=page.id))
    touch(db, moved.knowledge_base_id)
