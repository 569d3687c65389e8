"""What the connectors of Git repositories share."""

from collections.abc import Collection

from sqlalchemy import select, union

from quoth.base.errors import Unavailable
from quoth.base.evidence import Revision
from quoth.base.progress import Step
from quoth.knowledge.connectors.protocol import Sync
from quoth.lib.git import salvage, soundness
from quoth.lib.git.fetching import Head, fetch, fetch_commits
from quoth.lib.git.remote import Remote
from quoth.lib.git.store import BareStore, object_format_of
from quoth.platform.store.tables.sources import Passage, Pin

# The revision of a repository that has no commits yet.
NO_COMMIT = "0" * 40


def prepare_store(sync: Sync) -> None:
    """Say that the fetch begins, and clear up what a killed one left."""
    sync.files.report(Step("fetching", sync.source.name))
    salvage.undo_interrupted(sync.stored.git)
    sync.stored.git.clear_locks()


def fetch_head(sync: Sync, remote: Remote | None, *, head_only: bool = False) -> Head:
    """Bring Quoth's copy up to date, and return where the source's branch stands.

    A damaged copy is fetched afresh. With no remote there is nothing to fetch, and it is only mended.
    """
    store = sync.stored.git
    is_new = not store.path.exists() and not _last_commit(sync)
    if is_new or soundness.is_untouched(store):
        head = _fetch(sync, store, remote, head_only)
        if is_new and store.exists():
            soundness.vouch_for(store)
        return head
    if soundness.is_sound(store):
        soundness.vouch_for(store)
        return _fetch(sync, store, remote, head_only)
    try:
        return _fetch_afresh(sync, remote, head_only)
    except Unavailable as error:
        error.message = f"Quoth's copy is damaged, and could not be fetched afresh. {error.message}"
        raise


def revision_at(head: Head) -> Revision:
    return Revision(head.commit or NO_COMMIT, "commit", head.branch, "branch" if head.branch else None)


def _fetch(sync: Sync, store: BareStore, remote: Remote | None, head_only: bool) -> Head:
    if remote is None:
        return Head(None, None)
    return fetch(
        store,
        remote,
        branch=sync.source.branch,
        head_only=head_only,
        may_prompt=not sync.source.is_hosted and sync.source.manifest is None,
        timeout=sync.settings.git_timeout_seconds,
        cancellation=sync.cancellation,
    )


def _fetch_afresh(sync: Sync, remote: Remote | None, head_only: bool) -> Head:
    """Fetch into a new store, and save into it the commits in use. The damaged one serves until that is done."""
    sync.files.report(Step("mending", sync.source.name))
    damaged, cancellation = sync.stored.git, sync.cancellation
    with sync.stored.scratch_folder() as scratch:
        fresh = BareStore(scratch / "git")
        head = _fetch(sync, fresh, remote, head_only)
        in_use = _commits_in_use(sync)
        if not fresh.exists():
            fresh.create(object_format_of(_last_commit(sync) or min(in_use, default="")))

        def ask_remote(lost: Collection[str]) -> None:
            # A partial clone would download whatever it was asked for.
            if remote is not None and not head_only:
                timeout = sync.settings.git_timeout_seconds
                fetch_commits(fresh, remote, lost, timeout=timeout, cancellation=cancellation)

        salvage.rescue(damaged, fresh, in_use, ask_remote, cancellation)
        fresh.keep_only(in_use)
        soundness.vouch_for(fresh)
        cancellation.check()
        salvage.put_in_place(fresh, damaged)
    return head


def _last_commit(sync: Sync) -> str | None:
    commit = sync.source.revision["id"] if sync.source.revision else NO_COMMIT
    return None if commit == NO_COMMIT else commit


def _commits_in_use(sync: Sync) -> set[str]:
    """The source's last revision, and those that answers cite or running jobs read."""
    named = (select(table.revision_id).filter_by(source_id=sync.source.id) for table in (Passage, Pin))
    with sync.database.read() as db:
        return {*db.scalars(union(*named)), _last_commit(sync) or NO_COMMIT} - {NO_COMMIT}
