"""What Quoth needs from each kind of source."""

from typing import Literal, Protocol

from quoth.platform.store.tables.sources import Source

PublicKind = Literal["git", "folder", "uploads"]


class Connector(Protocol):
    """One kind of source. Subclass it to inherit the defaults, and add an instance to `registry.CONNECTORS`."""

    # Stored in each source's row, so it never changes.
    kind: str
    # What the HTTP API calls it.
    public_kind: PublicKind
    # Its revisions are commits in Quoth's Git store, which also holds their files.
    has_history: bool = False
    # It lies on this machine, so it is cheap enough to read again before a question.
    is_local: bool = False
    # It follows one branch of a remote repository. People may choose another, and pushes are announced.
    follows_branch: bool = False
    # Its files are uploaded, so Quoth holds the only copy and there is no origin to poll.
    takes_uploads: bool = False

    def permalink(
        self, source: Source, revision_id: str, path: str | None = None, lines: tuple[int, int] | None = None
    ) -> str | None:
        """The origin's own page for a revision, for a file in it, or for the first to the last of some lines."""
        return None
