"""When a file is erased, an edit of a page that also rests on others keeps the lines that people wrote themselves.

The rest of it came from the compiler or a model, and can be made again.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from posixpath import basename

from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.base.errors import Unavailable
from quoth.base.evidence import version_of
from quoth.knowledge.sources.phrases import BLOT, Phrase, among, blotted, phrases_in
from quoth.knowledge.sources.storage import Storage
from quoth.platform.access.mirrored import followed_host
from quoth.platform.store.tables.sources import Source, SourceGrant, SourceShare
from quoth.platform.store.tables.wiki import WikiDependency, WikiPage, WikiVersion

NOTICE = (
    "> A file that this page rested on was erased. What people wrote here is kept, without that file's words."
)

_CITATION = re.compile(r"\[\d+\]\(cite:(\d+)\)")
_LINK = re.compile(r"\(wiki:(\w+)\)")


def keep(db: Session, storage: Storage, source: Source, is_erased: Callable[[WikiDependency], bool]) -> bool:
    """Cut the edits that rest on erased files down to people's own words. Returns whether any changed.

    Call it before the files go. The edits stay stale, and as visible as they were.
    """
    of_source = select(WikiDependency.version_id).filter_by(source_id=source.id)
    edits = select(WikiVersion).where(WikiVersion.written_by == "person", WikiVersion.id.in_(of_source))
    is_changed = False
    for edit in db.scalars(edits).all():
        used = db.scalars(
            select(WikiDependency).filter_by(version_id=edit.id).order_by(WikiDependency.id)
        ).all()
        gone = [each for each in used if each.source_id == source.id and each.path and is_erased(each)]
        rest = [each for each in used if each.path and each not in gone]
        # A page about nothing else goes with its files.
        if gone and (rest or db.get_one(WikiPage, edit.page_id).kind == "overview"):
            is_changed |= _cut(db, storage, edit, used, gone, rest)
    db.flush()
    return is_changed


def hand_over(db: Session, source: Source) -> None:
    """Move a departing source's cut edits to another source that they rest on, if that shows them to nobody new."""
    # Only its host knows who will read a mirrored source tomorrow.
    if followed_host(db, source):
        return
    readers = _readers(db, source.id)
    for trace in db.scalars(select(WikiDependency).filter_by(source_id=source.id, path="")).all():
        others = select(WikiDependency.source_id).filter_by(version_id=trace.version_id).distinct()
        for other in db.scalars(others.where(WikiDependency.source_id != source.id)).all():
            if not followed_host(db, db.get_one(Source, other)) and _readers(db, other) <= readers:
                trace.source_id = other
    db.flush()


def _readers(db: Session, source_id: str) -> set[tuple[str | None, ...]]:
    holders = select(
        SourceGrant.person_id,
        SourceGrant.group_id,
        SourceGrant.knowledge_base_id,
        SourceGrant.level,
        SourceGrant.needs_role,
    )
    shares = select(SourceShare.knowledge_base_id)
    # The questions switch lets more people ask about it, unless it is passed over.
    switch: set[tuple[str | None, ...]] = (
        set() if db.get_one(Source, source_id).open_to_questions is False else {("switch",)}
    )
    return switch | {
        tuple(row) for query in (holders, shares) for row in db.execute(query.filter_by(source_id=source_id))
    }


def _cut(
    db: Session,
    storage: Storage,
    edit: WikiVersion,
    used: Sequence[WikiDependency],
    gone: list[WikiDependency],
    rest: list[WikiDependency],
) -> bool:
    """Rewrite one edit without what came from the files that are `gone`. False if nothing of its own would stay."""
    places, lines, own = edit.citations["lines"], edit.text.split("\n"), set(edit.citations["own"])
    lost = {marker for marker, (position, _, _) in enumerate(places, 1) if used[position] in gone}
    derived = {n for n, line in enumerate(lines) if lost.intersection(map(int, _CITATION.findall(line)))}
    if not (kept := own - derived):
        return False
    kept -= {0} if lines[0].startswith("# ") else set()
    body = "".join(("\n" if n - 1 in kept else "\n\n") + lines[n] for n in sorted(kept))

    # What the page shows of a file stands in for a version that Quoth no longer holds.
    shown = [lines[n] for n in derived - own]
    written = phrases_in(edit.title) | phrases_in(body)
    erased = among(written, chain(shown, _texts(db, storage, gone)))
    erased -= among(erased, _texts(db, storage, rest))
    names = {name for each in gone for name in (each.path, basename(each.path))}
    names -= {basename(each.path) for each in rest}
    title, body = (_blotted(text, erased, names) for text in (edit.title, body))

    # One row stays, with no file in it: it holds the edit to this source's readers, and is never current.
    trace, *others = gone
    trace.path = trace.key = trace.blob = trace.version = ""
    for each in others:
        db.delete(each)
    left = [each for each in used if each not in others]
    markers = list(dict.fromkeys(m for m in map(int, _CITATION.findall(body)) if 0 < m <= len(places)))
    renumbered = {str(old): f"[{new}](cite:{new})" for new, old in enumerate(markers, 1)}
    body = _CITATION.sub(lambda found: renumbered.get(found[1], ""), body)
    heading = re.sub(r"[\\`*_\[\]<>]", r"\\\g<0>", title)
    edit.title, edit.text = title, f"# {heading}\n\n{NOTICE}{body}\n"
    edit.version, edit.disagreements = version_of(edit.text), 0
    edit.links = list(dict.fromkeys(_LINK.findall(body)))
    edit.citations = {
        "lines": [(left.index(used[places[m - 1][0]]), *places[m - 1][1:]) for m in markers],
        "own": [n for n, line in enumerate(edit.text.split("\n")) if n > 2 and line],
    }
    return True


def _texts(db: Session, storage: Storage, files: Iterable[WikiDependency]) -> Iterator[str]:
    """The paths of these files, and their texts as they are now."""
    for file in files:
        yield file.path
        source = db.get_one(Source, file.source_id)
        source_files = storage.files_of(source.id, source.kind)
        # A damaged copy must not stand in the way of an erasure.
        with suppress(Unavailable):
            entries = source_files.manifest(str(source.manifest)).entries
            entry = entries.get(file.path) or next((e for e in entries.values() if e.blob == file.blob), None)
            if entry and entry.key:
                yield source_files.text(entry)


def _blotted(text: str, erased: set[Phrase], names: Iterable[str]) -> str:
    """The text with these phrases and file names blacked out."""
    for name in sorted(names, key=len, reverse=True):
        text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(name)}(?![A-Za-z0-9])", BLOT, text)
    return blotted(text, erased)
