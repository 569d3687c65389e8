"""What Quoth needs from each kind of source, and what it gives a connector to work with."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from sqlalchemy.orm import Session

from quoth.base.cancellation import Cancellation
from quoth.base.evidence import Revision
from quoth.base.progress import Step
from quoth.base.settings import Settings
from quoth.lib.documents.site_pages import PageFacts
from quoth.platform.access.grants import Holder
from quoth.platform.storage.layout import SourceLayout
from quoth.platform.store.database import Database
from quoth.platform.store.tables.sources import Source
from quoth.platform.store.vault import Vault

PublicKind = Literal["git", "folder", "uploads", "threads", "site"]


class Sieve(Protocol):
    """Chooses among files by their paths, and notes those that are left out."""

    def admits(self, path: str) -> bool:
        """Whether the file is worth reading. If not, it has been noted as skipped."""

    def is_excluded(self, path: str) -> bool: ...

    def skip(self, path: str, code: str) -> None:
        """Note that a file is left out, for one of the reasons in `manifest.REASONS`."""


class Collector(Sieve, Protocol):
    """Collects the files of one revision. A file that it does not hear of counts as deleted.

    `add` is all that a connector needs; the rest saves reading. A blob is the SHA-256 of a file's bytes, in hex.
    """

    def add(self, path: str, data: bytes) -> str:
        """Screen a file, and keep it if it passes. Returns its blob."""

    def fits(self, path: str, size: int) -> bool:
        """Whether the file is small enough. If not, it has been noted as skipped."""

    def admits_content(self, path: str, data: bytes) -> bool:
        """Whether these bytes may be copied into Quoth. If not, the file has been noted as skipped."""

    def reuse(self, path: str, blob: str) -> bool:
        """Keep a file without its bytes, if the last revision had this blob."""

    def reuse_all(self, blobs: Mapping[str, str]) -> list[str]:
        """`admits` and `reuse` for many files at once, given the blob of each path. Returns those still to `take`."""

    def take(self, path: str, blob: str, data: bytes) -> None:
        """Keep an admitted file that could not be reused."""

    def keep_as_before(self, path: str) -> bool:
        """Keep the last revision's version of a file, if it had one."""

    def describe(self, path: str, facts: PageFacts) -> None:
        """Say which page of a site a file is, for its citations."""

    def earlier_paths(self) -> Collection[str] | None:
        """Those of the last revision. None if there is none, or its files must all be read again."""

    def had_files_in(self, folder: str) -> bool:
        """Whether the last revision had anything in this folder, or anything at all for ""."""

    def report(self, step: Step) -> None:
        """Show progress. It raises when the sync is canceled."""


@dataclass(frozen=True, slots=True)
class Sync:
    """One sync of one source, as its connector sees it."""

    source: Source
    credentials: str | None = field(repr=False)
    files: Collector
    # What Quoth holds of the source already.
    stored: SourceLayout
    cancellation: Cancellation
    database: Database
    vault: Vault
    settings: Settings
    # The data folder, which no source may reach into.
    home: Path
    # Someone asked for it, so it takes no shortcuts.
    is_thorough: bool = False
    # What a connector adds here is done in the transaction that publishes what it read, or not at all.
    on_publishing: list[Callable[[Session], None]] = field(default_factory=list)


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
    # Its files are issues or pull requests. What is deleted at their host is erased.
    holds_threads: bool = False
    # Its files are a site's pages, which move between its connection's sources as their readers change.
    holds_pages: bool = False

    @property
    def has_wiki(self) -> bool:
        return not (self.holds_threads or self.holds_pages)

    def read(self, sync: Sync) -> Revision | None:
        """Find out what the origin holds now. If this raises, the last revision stays as it is.

        With history: fetch into `sync.stored.git`, and return the commit to show.
        Without: give every file to `sync.files`, and return None, since its files name the revision.
        """

    def readers(self, source: Source) -> Sequence[Holder]:
        """Who is granted a new source, unless whoever adds it names its readers."""
        return [Holder("knowledge_base", source.knowledge_base_id)]

    def permalink(
        self, source: Source, revision_id: str, path: str | None = None, lines: tuple[int, int] | None = None
    ) -> str | None:
        """The origin's own page for a revision, for a file in it, or for the first to the last of some lines."""
        return None
