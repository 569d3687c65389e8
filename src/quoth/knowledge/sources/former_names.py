"""The names that a repository's excluded files had before they were renamed."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.base.cancellation import Cancellation
from quoth.base.evidence import is_excluded
from quoth.base.files import display_path
from quoth.knowledge.sources import derived, past_answers, work
from quoth.knowledge.sources.manifest import Manifest
from quoth.knowledge.sources.storage import SourceFiles, Storage
from quoth.lib.git import renames
from quoth.lib.git.process import Limit
from quoth.lib.git.renames import Rename
from quoth.lib.index.filters import PathFilter
from quoth.platform.jobs import queue
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.sources import Passage, Source

# The first look reads the whole history.
LONGEST_SECONDS = 6 * 3600
_KNOWN_FILE = "renames.json"
_VERSIONS_FILE = "versions-before-renames.json"


def look_ahead(storage: Storage, source: Source, globs: Sequence[str]) -> None:
    """Read the history that excluding these paths needs, so that it is not read while other writers wait."""
    if source.manifest is not None and not set(globs) <= set(source.excludes):
        source_files = storage.files_of(source.id, source.kind)
        manifest = replace(source_files.manifest(source.manifest), excludes=[*source.excludes, *globs])
        with_former_names(manifest, source_files, source.subfolder)


def with_former_names(
    manifest: Manifest, source_files: SourceFiles, subfolder: str, cancellation: Cancellation | None = None
) -> Manifest:
    """A source's present manifest, with the former names that its history now shows."""
    if not manifest.excludes:
        return manifest
    allowed, limit = PathFilter(exclude=manifest.excludes), Limit(LONGEST_SECONDS, cancellation)
    prefix = f"{subfolder}/" if subfolder else ""
    found: dict[str, list[str] | None] = {}
    for rename in _known_renames(source_files, subfolder, cancellation):
        old, new = rename.old.removeprefix(prefix), rename.new.removeprefix(prefix)
        if not allowed.matches(old) or (allowed.matches(new) and new not in found):
            continue
        if old not in manifest.entries:
            found[old] = None
        elif source_files.git.precedes(rename.commit, manifest.revision.id):
            # Another file has taken the name since, and stays readable.
            blobs = _versions_before(source_files, limit, rename) - {manifest.entries[old].blob}
            found[old] = sorted(blobs.union(found.get(old) or ()))
    return manifest if found == manifest.former_names else replace(manifest, former_names=found)


def _versions_before(source_files: SourceFiles, limit: Limit, rename: Rename) -> set[str]:
    """The blobs that a file had under its old name. The history is read for them once."""
    try:
        known = json.loads(source_files.store.read(_VERSIONS_FILE))
    except (OSError, ValueError):
        known = {}
    if (key := f"{rename.commit}:{rename.old}") not in known:
        known[key] = sorted(renames.versions_before(source_files.git, limit, rename))
        source_files.store.write(_VERSIONS_FILE, json.dumps(known).encode(), durable=False)
    return set(known[key])


def _known_renames(
    source_files: SourceFiles, subfolder: str, cancellation: Cancellation | None
) -> list[Rename]:
    """Every rename in the history, the newest first. Only commits that are new since the last call are read."""
    if not source_files.is_git or not source_files.git.exists():
        return []
    try:
        seen, rows = json.loads(source_files.store.read(_KNOWN_FILE))
    except (OSError, ValueError):
        seen, rows = [], []
    known, tips = [Rename(*row) for row in rows], renames.tips(source_files.git)
    if tips != seen:
        new = renames.between(source_files.git, Limit(LONGEST_SECONDS, cancellation), seen, tips, subfolder)
        named = (Rename(commit, display_path(before), display_path(after)) for commit, before, after in new)
        known = list(dict.fromkeys([*named, *known]))
        source_files.store.write(_KNOWN_FILE, json.dumps([tips, known]).encode(), durable=False)
    return known


def erase_former_names(
    db: Session, storage: Storage, source: Source, old: Manifest | None, new: Manifest
) -> None:
    """Erase what was cited from excluded files, or made of them, under the names that `new` is the first to know."""
    known = old.former_names if old else {}
    names = {name for name, blobs in new.former_names.items() if known.get(name, ()) != blobs}
    if not names:
        return

    def is_erased(path: str, blob: str) -> bool:
        return path in names and new.was_excluded_file(path, blob)

    def is_kept(blob: str, path: str) -> bool:
        return not is_erased(path, blob)

    cited = select(Passage.id, Passage.path, Passage.blob, Passage.provenance).filter_by(source_id=source.id)
    erased = [
        row.id
        for row in db.execute(cited)
        if is_excluded(row.path, row.provenance, partial(is_kept, row.blob))
    ]
    past_answers.erase_passages(db, source, erased, lambda path: path in names and path not in new.entries)
    derived.erase_files(db, storage, source, lambda file: is_erased(file.path, file.blob))
    source.withdrawal_version += 1
    work.schedule_erasure(db, source, now())
    queue.enqueue(db, work.ERASE)


def erase_moved(db: Session, source: Source, before: Manifest, after: Manifest) -> None:
    """Erase the passages whose file has gone, and whose lines went to one that is now excluded.

    This needs no history, which a folder lacks and a force-push rewrites.
    """
    paths = before.keys.keys() - after.keys.keys()
    blobs = {before.entries[path].blob for path in paths}
    cited = select(Passage.id, Passage.path, Passage.blob, Passage.current_path).filter_by(
        source_id=source.id
    )
    vanished = (row for row in db.execute(cited).all() if row.path not in before.entries)
    moved = {row.id: row.path for row in vanished if row.current_path in paths or row.blob in blobs}
    if moved:
        past_answers.erase_passages(db, source, moved, set(moved.values()).__contains__)
