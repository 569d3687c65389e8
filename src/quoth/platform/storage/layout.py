"""What goes where in the file store. Data folders and backups hold these names, so they never change."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from secrets import token_hex

from quoth.lib.git.store import BareStore
from quoth.platform.storage.interface import FileStore

# One part for each source, named by its id.
SOURCES = "sources"
# The wikis' indexes and vectors.
WIKIS = "wikis"
# Uploads that are still arriving.
INCOMING = "incoming"


class SourceLayout:
    """One source's part of the file store."""

    def __init__(self, sources: FileStore, source_id: str) -> None:
        self.source_id = source_id
        self.store = sources.within(source_id)

    @property
    def git(self) -> BareStore:
        """A repository's commits, and with them its original files."""
        return BareStore(self.store.local_path("git"))

    @cached_property
    def originals(self) -> FileStore:
        """Any other source's original files, by the hash of their bytes."""
        return self.store.within("originals")

    @cached_property
    def uploads(self) -> FileStore:
        """Files as they were uploaded, by the id of their row."""
        return self.store.within("uploads")

    @cached_property
    def texts(self) -> FileStore:
        """What the readers made of documents, by its hash."""
        return self.store.within("texts")

    @cached_property
    def manifests(self) -> FileStore:
        return self.store.within("manifests")

    @cached_property
    def projections(self) -> FileStore:
        """Indexes and vectors, a directory for each build."""
        return self.store.within("projections")

    @cached_property
    def scratch(self) -> FileStore:
        return self.store.within("scratch")

    @property
    def primary_parts(self) -> tuple[FileStore, ...]:
        """Besides `git`, the parts that cannot be built again, and so are backed up."""
        return self.manifests, self.texts, self.originals, self.uploads

    @contextmanager
    def scratch_folder(self) -> Iterator[Path]:
        """An empty local folder, deleted afterwards. Tidying deletes one that a crash leaves."""
        with self.scratch.temporary(token_hex(8)) as folder:
            folder.mkdir(mode=0o700)
            yield folder
