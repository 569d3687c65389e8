"""Turning a source's files into manifest entries: screen, decode, or hand to a reader."""

import json
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path, PurePosixPath

from quoth.base.evidence import Revision
from quoth.base.files import delete, write_atomically
from quoth.base.progress import Step
from quoth.knowledge.sources import screening
from quoth.knowledge.sources.manifest import Entry, Manifest
from quoth.knowledge.sources.storage import SourceFiles, content_hash
from quoth.lib import documents
from quoth.lib.index.filters import PathFilter


def made_by() -> str:
    return f"{documents.reader_identity()}/{screening.SCREENING_VERSION}"


class ManifestBuilder:
    """Collects one revision. Content that the previous manifest knows is not read again."""

    def __init__(
        self,
        source_files: SourceFiles,
        excludes: list[str],
        previous: Manifest | None,
        report: Callable[[Step], None],
        *,
        retry: bool = False,
    ) -> None:
        self.entries: dict[str, Entry] = {}
        self.report = report
        self._source_files = source_files
        self._excludes = excludes
        self._filter = PathFilter(exclude=excludes)
        self._previous = previous if previous and previous.made_by == made_by() else None
        self._retry = retry
        self._by_content: dict[tuple[str, str], Entry] | None = None
        self._waiting: dict[tuple[str, str], list[tuple[str, int]]] = {}

    def is_current(self, revision: Revision) -> bool:
        """Whether the previous manifest already is this revision's."""
        known = self._previous
        return (
            known is not None
            and (known.revision, known.excludes) == (revision, self._excludes)
            and not (self._retry and any(self._needs_work(entry) for entry in known.entries.values()))
        )

    def is_excluded(self, path: str) -> bool:
        return bool(self._excludes) and not self._filter.matches(path)

    def withheld(self, path: str) -> str | None:
        if self.is_excluded(path):
            return "excluded"
        return "secret" if screening.is_secret_name(path) else None

    def skip(self, path: str, code: str, note: str | None = None) -> None:
        self.entries[path] = Entry(skipped=self.withheld(path) or code, note=note)

    def admits(self, path: str) -> bool:
        """Judge a file by its name alone, and record it as skipped if that settles it."""
        if code := self.withheld(path):
            self.entries[path] = Entry(skipped=code)
        elif refusal := documents.refusal_by_name(path, in_repository=self._source_files.is_git):
            self.skip(path, refusal.code, refusal.reason)
        return path not in self.entries

    def fits(self, path: str, size: int) -> bool:
        if size > documents.MAX_FILE_BYTES:
            refusal = documents.oversized(size)
            self.skip(path, refusal.code, refusal.reason)
        return size <= documents.MAX_FILE_BYTES

    def reuse(self, path: str, blob: str) -> bool:
        if self._previous is None:
            return False
        entry = self._previous.entries.get(path)
        if entry is None or entry.blob != blob:
            if self._by_content is None:
                self._by_content = {_identity(p, e.blob): e for p, e in self._previous.entries.items()}
            entry = self._by_content.get(_identity(path, blob))
        if entry is None or self._needs_work(entry):
            return False
        self.entries[path] = entry
        return True

    def take(self, path: str, blob: str, data: bytes) -> None:
        entry = Entry(blob, len(data))
        if screening.is_lfs_pointer(data):
            self.entries[path] = entry._replace(skipped="lfs")
        elif documents.needs_reader(path):
            self._keep(blob, data)
            self._waiting.setdefault(_identity(path, blob), []).append((path, len(data)))
        elif (text := documents.decode(data)) is None:
            self.entries[path] = entry._replace(skipped="binary")
        elif screening.holds_private_key(text):
            self.entries[path] = entry._replace(skipped="private_key")
        else:
            self._keep(blob, data)
            self.entries[path] = entry._replace(key=blob)

    def finish(self) -> None:
        """Read the documents that are waiting, in worker processes."""
        if not self._waiting:
            return
        self._source_files.scratch.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(dir=self._source_files.scratch))
        files = ((paths[0][0], self._file(blob, scratch)) for (blob, _), paths in self._waiting.items())
        try:
            results = (r for r in documents.read_documents(files, in_repository=self._source_files.is_git))
            with closing(results):
                for done, ((blob, _), paths) in enumerate(self._waiting.items()):
                    self.report(Step("parsing", paths[0][0], done, len(self._waiting)))
                    entry = self._converted(Entry(blob, paths[0][1]), next(results))
                    self.entries |= {path: entry for path, _ in paths}
        finally:
            delete(scratch)
        self._waiting.clear()

    def documents_revision(self) -> Revision:
        """Outside Git, a revision is named by its paths and their versions."""
        versions = sorted((path, entry.key) for path, entry in self.entries.items() if entry.key)
        return Revision(content_hash(json.dumps(versions).encode()), "documents")

    def manifest(self, revision: Revision) -> Manifest:
        return Manifest(revision, made_by(), self._excludes, self.entries)

    def _converted(self, entry: Entry, result: documents.Document | documents.Unreadable) -> Entry:
        if isinstance(result, documents.Unreadable):
            return entry._replace(skipped=result.code, note=result.reason, retry=result.retry)
        if screening.holds_private_key(result.text):
            return entry._replace(skipped="private_key")
        return entry._replace(
            key=self._source_files.save_document(result), note=" ".join(result.notes) or None
        )

    def _needs_work(self, entry: Entry) -> bool:
        if entry.key is None:
            return entry.retry and self._retry
        if entry.is_converted and not (self._source_files.texts / entry.key).exists():
            return True
        return not self._source_files.is_git and not (self._source_files.originals / entry.blob).exists()

    def _keep(self, blob: str, data: bytes) -> None:
        if not self._source_files.is_git:
            # Flushing each of thousands of files would be slow, and reading one checks its hash.
            write_atomically(self._source_files.originals / blob, data, durable=False)

    def _file(self, blob: str, scratch: Path) -> Path:
        if not self._source_files.is_git:
            return self._source_files.originals / blob
        if not (scratch / blob).exists():
            (scratch / blob).write_bytes(self._source_files.original(blob))
        return scratch / blob


def _identity(path: str, blob: str) -> tuple[str, str]:
    # The same bytes read differently under another extension.
    return blob, PurePosixPath(path).suffix.lower()
