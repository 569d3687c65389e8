"""Registering, reconfiguring and deleting sources. The work that follows is queued, not done here."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from quoth.access.lookups import sources_for
from quoth.access.predicate import Actor
from quoth.errors import Conflict, InvalidInput, NotFound
from quoth.jobs import queue
from quoth.search.filters import PathFilter
from quoth.sources import work
from quoth.sources.manifest import Entry, Manifest
from quoth.sources.origins import Origin, check_name
from quoth.sources.storage import Storage
from quoth.store.tables.base import now
from quoth.store.tables.sources import Passage, Source, SourceGrant
from quoth.store.tables.tenancy import KnowledgeBase
from quoth.store.vault import Vault


@dataclass(frozen=True, slots=True)
class Options:
    name: str | None = None
    excludes: Sequence[str] = ()
    # None leaves an existing source as it is.
    embed: bool | None = None


def find_same(db: Session, base: KnowledgeBase, origin: Origin, name: str | None) -> Source | None:
    """The source that adding this origin again would only repeat."""
    same = {"knowledge_base_id": base.id, "location": origin.location, "subfolder": origin.subfolder}
    query = select(Source).filter_by(**same, kind=origin.kind).order_by(Source.created_at)
    return db.scalar(query if name is None else query.filter_by(name=name.strip()))


def register(
    db: Session, vault: Vault, actor: Actor, base: KnowledgeBase, origin: Origin, options: Options
) -> Source:
    PathFilter(exclude=options.excludes)
    taken = {source.name for source in sources_for(db, actor, "see")}
    taken.update(db.scalars(select(Source.name).filter_by(knowledge_base_id=base.id)))
    if options.name is None:
        candidates = (origin.name if n == 1 else f"{origin.name}-{n}" for n in count(1))
        name = next(candidate for candidate in candidates if candidate not in taken)
    elif (name := check_name(options.name, "source")) in taken:
        raise Conflict(f"There is already a source called {name!r}.", "Choose another name.")
    source = Source(
        knowledge_base_id=base.id,
        name=name,
        kind=origin.kind,
        location=origin.location,
        sealed_credentials=vault.seal(origin.credentials) if origin.credentials else None,
        subfolder=origin.subfolder,
        excludes=list(dict.fromkeys(options.excludes)),
        # Work in progress is its author's alone.
        reads_uncommitted=origin.has_working_tree and base.personal_to is not None,
        embed=options.embed is not False,
    )
    db.add(source)
    db.flush()
    db.add(SourceGrant(source_id=source.id, knowledge_base_id=base.id))
    queue.enqueue(db, work.sync(source.id))
    return source


def exclude(db: Session, storage: Storage, source: Source, globs: Sequence[str]) -> None:
    """Leave more paths out, at once: this does not wait for a sync, which might fail."""
    excludes = list(dict.fromkeys([*source.excludes, *globs]))
    if excludes == source.excludes:
        return
    allowed = PathFilter(exclude=excludes)
    source.excludes = excludes
    passages = db.execute(select(Passage.id, Passage.path).filter_by(source_id=source.id))
    if erased := [passage_id for passage_id, path in passages if not allowed.matches(path)]:
        db.execute(delete(Passage).where(Passage.id.in_(erased)))
        queue.enqueue(db, work.ERASE)
    if source.manifest is not None:
        shelf = storage.shelf(source.id, source.kind)
        old = shelf.manifest(source.manifest)
        entries = {p: e if allowed.matches(p) else Entry(skipped="excluded") for p, e in old.entries.items()}
        manifest = Manifest(old.revision, old.made_by, excludes, entries)
        source.manifest, source.file_count = shelf.save_manifest(manifest), len(manifest.keys)
        source.fresh_index_due = now()
        queue.enqueue(db, work.index(source.id))
    queue.enqueue(db, work.sync(source.id))


def delete_document(db: Session, storage: Storage, source: Source, path: str) -> None:
    """Erase one file with its cited passages, and keep later syncs from bringing it back."""
    shelf = storage.shelf(source.id, source.kind)
    if shelf.is_git:
        raise InvalidInput(
            "A file cannot be erased from a Git source, whose history holds it.",
            "Leave it out with `quoth add --exclude`, or remove the whole source.",
        )
    cited = db.scalar(select(Passage.id).filter_by(source_id=source.id, path=path).limit(1))
    entries = shelf.manifest(source.manifest).entries if source.manifest else {}
    if cited is None and path not in entries:
        raise NotFound(f"{source.name} has no file {path!r}.", "Give its path inside the source.")
    if path in entries and entries[path].blob:
        # Passages cited before a rename are this document's too.
        db.execute(
            delete(Passage)
            .filter_by(source_id=source.id, blob=entries[path].blob)
            .where(Passage.path.not_in(entries))
        )
    exclude(db, storage, source, ["/" + re.sub(r"[][*?{}\\! #]", r"\\\g<0>", path)])
    queue.enqueue(db, work.ERASE)


def switch_branch(db: Session, source: Source, branch: str | None, expected: str | None) -> None:
    if source.kind != "mirror":
        raise InvalidInput(
            f"{source.name} is not a Git URL, so it has no branch to choose.", "Add it by its URL."
        )
    current = source.branch or (source.revision or {}).get("ref_name")
    if expected is not None and expected != current:
        raise Conflict(
            f"{source.name} now follows {current!r}, not {expected!r}.", "Check that you still want this."
        )
    source.branch = branch
    queue.enqueue(db, work.sync(source.id))


def delete_source(db: Session, source_id: str) -> None:
    """Its grants, jobs, projections and passages go with the row; the erase job clears the disk."""
    db.execute(delete(Source).filter_by(id=source_id))
    queue.enqueue(db, work.ERASE)
