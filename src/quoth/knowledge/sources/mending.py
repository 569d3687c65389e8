"""Having a sync mend what is found damaged in Quoth's copy of a source."""

from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

from quoth.base.errors import Damaged, Unavailable
from quoth.knowledge.sources import work
from quoth.knowledge.sources.manifest import Manifest
from quoth.knowledge.sources.storage import SourceFiles
from quoth.lib.git import soundness
from quoth.platform.jobs import queue
from quoth.platform.store.database import Database
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.sources import Source

# How long a sync that has been given up is left alone.
ASK_AGAIN_AFTER = timedelta(minutes=15)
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
        known = queue.find(db, job)
        is_due = known is None or (known.state == "failed" and known.due_at + ASK_AGAIN_AFTER <= now())
        if is_due and db.get(Source, source_files.source_id) is not None:
            queue.enqueue(db, job)
