"""What the connectors of Git repositories share."""

from quoth.base.evidence import Revision
from quoth.base.progress import Step
from quoth.knowledge.connectors.protocol import Sync
from quoth.lib.git.fetching import Head, fetch
from quoth.lib.git.remote import Remote

# The revision of a repository that has no commits yet.
NO_COMMIT = "0" * 40


def prepare_store(sync: Sync) -> None:
    """Say that the fetch begins, and remove the locks that a killed one left."""
    sync.files.report(Step("fetching", sync.source.name))
    sync.stored.git.clear_locks()


def fetch_head(sync: Sync, remote: Remote, *, head_only: bool = False) -> Head:
    """Bring Quoth's copy up to date, and return where the source's branch stands."""
    return fetch(
        sync.stored.git,
        remote,
        branch=sync.source.branch,
        head_only=head_only,
        timeout=sync.settings.git_timeout_seconds,
        cancellation=sync.cancellation,
    )


def revision_at(head: Head) -> Revision:
    return Revision(head.commit or NO_COMMIT, "commit", head.branch, "branch" if head.branch else None)
