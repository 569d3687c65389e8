"""Having a sync mend what is found damaged in Quoth's copy of a source."""

from collections.abc import Callable
from contextlib import suppress

from quoth.base.errors import Damaged, Unavailable
from quoth.knowledge.sources import work
from quoth.knowledge.sources.manifest import Manifest
from quoth.knowledge.sources.storage import SourceFiles
from quoth.lib.git import soundness
from quoth.platform.jobs import queue
from quoth.platform.store.database import Database
from quoth.platform.store.tables.sources import Source

# A fetch that fails like this may have tripped over Quoth's own copy.
_UNEXPLAINED = (Damaged.code, "git_fetch_failed")


def mending(source_files: SourceFiles, read: Callable[[], Manifest]) -> Manifest:
    """Read a source. If that meets damage in its Git store, read it again, which then fetches afresh."""
    store = source_files.git
    if not source_files.is_git:
        return read()
    try:
        manifest = read()
    except Unavailable as error:
        if error.code not in _UNEXPLAINED or not soundness.is_untouched(store):
            raise
        # Only a check of the refs, since a remote that is down would otherwise have it all read at every try.
        if error.code != Damaged.code and store.run("rev-list", "--all", "--no-walk", "--quiet").status == 0:
            raise
        soundness.doubt(store)
        manifest = read()
    soundness.note_changes(store)
    return manifest


def ask_for_mending(database: Database, source_files: SourceFiles) -> None:
    """Queue a sync that checks all of a source. One that is queued already keeps its time, and so its back-off."""
    soundness.doubt(source_files.git)
    job = work.sync(source_files.source_id)
    # Whoever met the damage can go on without this, as on a full disk.
    with suppress(Unavailable), database.write() as db:
        if db.get(Source, source_files.source_id) and queue.find(db, job) is None:
            queue.enqueue(db, job)
