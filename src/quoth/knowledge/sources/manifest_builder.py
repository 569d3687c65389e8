"""Turning a source's files into manifest entries: screen, decode or hand to a reader, and mask."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path, PurePosixPath

from quoth.base.evidence import Revision
from quoth.base.progress import Step
from quoth.knowledge.connectors.protocol import Collector
from quoth.knowledge.sources.manifest import MASKED_KEY, MAX_FINDINGS, Entry, Manifest
from quoth.knowledge.sources.storage import SourceFiles, content_hash
from quoth.lib import documents
from quoth.lib.documents.site_pages import PageFacts
from quoth.lib.index.corpus import to_bytes
from quoth.lib.index.filters import PathFilter
from quoth.lib.secrets import screening
from quoth.lib.secrets.judging import Style, style_of
from quoth.lib.secrets.masking import Masked, Masker


def made_by() -> str:
    """The versions of the readers and of the screening rules."""
    return f"{documents.reader_identity()}/{screening.SCREENING_VERSION}"


class ManifestBuilder(Collector):
    """Builds the manifest of one revision. Content that the previous manifest knows is not read again.

    With `retry`, documents that failed for a reason which may have passed are read once more.
    """

    def __init__(
        self,
        source_files: SourceFiles,
        excludes: list[str],
        previous: Manifest | None,
        report: Callable[[Step], None],
        *,
        released: Sequence[str],
        encoding: str | None,
        retry: bool = False,
    ) -> None:
        self.entries: dict[str, Entry] = {}
        self._pages: dict[str, PageFacts] = {}
        # The values that it has masked.
        self.secrets: set[str] = set()
        self._released = frozenset(released)
        self._masker = Masker(source_files.source_id, self._released)
        self._report = report
        self._source_files = source_files
        self._excludes = excludes
        self._filter = PathFilter(exclude=excludes)
        self._previous = previous
        self._encoding = encoding
        # Entries that other readers, screening rules or another encoding made have to be made again.
        is_alike = previous and (previous.made_by, previous.encoding) == (made_by(), encoding)
        self._reusable = previous if is_alike else None
        # These need no screening again.
        rules = (previous.excludes, previous.released) if previous else None
        is_same = self._reusable and rules == (excludes, sorted(self._released))
        self._under_same_rules = previous.entries if previous and is_same else {}
        self._retry = retry
        # The paths and sizes of documents that wait for a reader, by their content.
        self._waiting: dict[tuple[str, str, Style], list[tuple[str, int]]] = {}

    def is_current(self, revision: Revision) -> bool:
        """Whether the previous manifest already is this revision's."""
        known = self._reusable
        return (
            known is not None
            and (known.revision, known.excludes) == (revision, self._excludes)
            and known.released == sorted(self._released)
            and not (self._retry and any(self._needs_work(entry) for entry in known.entries.values()))
        )

    def outdates(self, earlier: Manifest, entry: Entry) -> bool:
        """Whether an entry of an earlier manifest may be masked otherwise now."""
        if earlier.released is None:
            return True
        decided = self._released.symmetric_difference(earlier.released) if entry.findings else ()
        is_partly_listed = len(entry.findings) == MAX_FINDINGS
        return any(each.fingerprint in decided or (decided and is_partly_listed) for each in entry.findings)

    def report(self, step: Step) -> None:
        self._report(step)

    def is_excluded(self, path: str) -> bool:
        return bool(self._excludes) and not self._filter.matches(path)

    def withheld(self, path: str) -> str | None:
        """Why not even the name of this file may be shown, if that is so."""
        if self.is_excluded(path):
            return "excluded"
        return "secret" if screening.is_secret_name(path) else None

    def skip(self, path: str, code: str, note: str | None = None) -> None:
        self.entries[path] = Entry(skipped=self.withheld(path) or code, note=note)

    def admits(self, path: str) -> bool:
        if (known := self._under_same_rules.get(path)) and known.key:
            return path not in self.entries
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

    def admits_content(self, path: str, data: bytes) -> bool:
        text = documents.decode(data)
        if text is None and not documents.needs_reader(path, data):
            self.skip(path, "binary")
            return False
        if text is not None and screening.holds_private_key(text):
            self.skip(path, "private_key")
            return False
        return True

    def add(self, path: str, data: bytes) -> str:
        blob = content_hash(data)
        if self.admits(path) and self.fits(path, len(data)) and not self.reuse(path, blob):
            self.take(path, blob, data)
        return blob

    def describe(self, path: str, facts: PageFacts) -> None:
        self._pages[path] = facts

    def earlier_paths(self) -> Collection[str] | None:
        return self._reusable.entries if self._reusable else None

    def had_files_in(self, folder: str) -> bool:
        previous = self._previous
        return previous is not None and bool(previous.entries) and folder in previous.directories

    def keep_as_before(self, path: str) -> bool:
        entry = self._previous.entries.get(path) if self._previous else None
        return entry is not None and entry.blob != "" and self.reuse(path, entry.blob)

    def reuse(self, path: str, blob: str) -> bool:
        if self._reusable is None:
            return False
        entry = self._reusable.entries.get(path)
        if entry is None or entry.blob != blob:
            # It may have been renamed or copied.
            twin = self._paths_by_blob.get(blob)
            is_read_alike = twin and _identity(twin, blob) == _identity(path, blob)
            entry = (
                self._reusable.entries[twin]
                if twin and is_read_alike and style_of(twin) == style_of(path)
                else None
            )
        if entry is None or self._needs_work(entry) or self.outdates(self._reusable, entry):
            return False
        self.entries[path] = entry
        return True

    def reuse_all(self, blobs: Mapping[str, str]) -> list[str]:
        unchanged = self._unchanged(blobs)
        self.entries |= unchanged
        others = sorted(blobs.keys() - unchanged.keys())
        return [path for path in others if self.admits(path) and not self.reuse(path, blobs[path])]

    def _unchanged(self, blobs: Mapping[str, str]) -> dict[str, Entry]:
        """The entries that plainly stay as they are: they were admitted under the same rules, and lack nothing."""
        originals = self._stored_originals
        return {
            path: entry
            for path, entry in self._under_same_rules.items()
            if (blob := entry.blob) == blobs.get(path)
            and (entry.key == blob or entry.key in self._stored_texts)
            and blob in originals
        }

    def take(self, path: str, blob: str, data: bytes) -> None:
        entry = Entry(blob, len(data))
        if screening.is_lfs_pointer(data):
            self.entries[path] = entry._replace(skipped="lfs")
        elif documents.needs_reader(path, data):
            self._keep_original(blob, data)
            self._waiting.setdefault((*_identity(path, blob), style_of(path)), []).append((path, len(data)))
        else:
            self._take_plain(path, entry, data)

    def _take_plain(self, path: str, entry: Entry, data: bytes) -> None:
        text, guessed_encoding, follows_setting = documents.decode_file(data, self._encoding)
        if text is None:
            self.entries[path] = entry._replace(skipped="binary")
        elif screening.holds_private_key(text):
            self.entries[path] = entry._replace(skipped="private_key")
        else:
            self._keep_original(entry.blob, data)
            masked = self._mask(text, path)
            key = (
                self._source_files.save_document(documents.Document(masked.text), MASKED_KEY)
                if masked.values or follows_setting
                else entry.blob
            )
            self.entries[path] = entry._replace(
                key=key, findings=tuple(masked.findings[:MAX_FINDINGS]), guessed_encoding=guessed_encoding
            )

    def take_converted(self, path: str, entry: Entry, document: documents.Document) -> None:
        """Keep what a reader made of a file."""
        if screening.holds_private_key(document.text):
            self.entries[path] = entry._replace(skipped="private_key")
            return
        masked = self._mask(document.text, path)
        # Notes name files inside it, which its text may not.
        if masked.values or self._mask(" ".join(document.notes), path).values:
            document = document.with_text(masked.text, lambda label: self._masker.mask(label, path).text)
        self.entries[path] = entry._replace(
            key=self._source_files.save_document(document),
            note=" ".join(document.notes) or None,
            findings=tuple(masked.findings[:MAX_FINDINGS]),
        )

    def finish(self) -> None:
        """Read the documents that are waiting, in worker processes."""
        if not self._waiting:
            return
        with self._source_files.scratch_folder() as scratch:
            files = (
                (paths[0][0], self._file(blob, scratch)) for (blob, _, _), paths in self._waiting.items()
            )
            results = documents.read_documents(
                files, in_repository=self._source_files.is_git, encoding=self._encoding, scratch=scratch
            )
            with closing(results):
                for done, ((blob, _, _), paths) in enumerate(self._waiting.items()):
                    first_path, size = paths[0]
                    self.report(Step("parsing", first_path, done, len(self._waiting)))
                    if isinstance(result := next(results), documents.Unreadable):
                        reason = self._mask(result.reason, first_path).text
                        self.entries[first_path] = Entry(blob, size, None, result.code, reason, result.retry)
                    else:
                        entry = Entry(blob, size, guessed_encoding=result.guessed_encoding)
                        self.take_converted(first_path, entry, result)
                    self.entries |= {path: self.entries[first_path] for path, _ in paths}
        self._waiting.clear()

    def documents_manifest(self) -> Manifest:
        """Outside Git, a new revision is named by its paths and their versions."""
        manifest = self.manifest(self._previous.revision if self._previous else Revision("", "documents"))
        if self._previous and manifest.keys == self._previous.keys:
            return manifest
        paths = sorted(manifest.keys)
        versions = "\0".join([*paths, *map(manifest.keys.__getitem__, paths)])
        return self.manifest(Revision(content_hash(to_bytes(versions)), "documents"))

    def manifest(self, revision: Revision) -> Manifest:
        return Manifest(
            revision,
            made_by(),
            self._excludes,
            self.entries,
            sorted(self._released),
            encoding=self._encoding,
            pages=self._pages,
        )

    def _mask(self, text: str, path: str) -> Masked:
        masked = self._masker.mask(text, path)
        self.secrets |= masked.values
        return masked

    def _needs_work(self, entry: Entry) -> bool:
        """Whether an earlier entry failed and is to be tried again, or has lost one of its files."""
        if entry.key is None:
            return entry.retry and self._retry
        if entry.has_stored_text and entry.key not in self._stored_texts:
            return True
        return not self._source_files.is_git and entry.blob not in self._stored_originals

    # Listing a folder once is far quicker than looking for each of its files.
    @cached_property
    def _stored_texts(self) -> set[str]:
        return set(self._source_files.texts.names())

    @cached_property
    def _stored_originals(self) -> set[str]:
        return set(self._source_files.originals.names())

    @cached_property
    def _paths_by_blob(self) -> dict[str, str]:
        return {entry.blob: path for path, entry in self._reusable.entries.items()} if self._reusable else {}

    def _keep_original(self, blob: str, data: bytes) -> None:
        if not self._source_files.is_git:
            # Flushing each of thousands of files would be slow, and reading one checks its hash.
            self._source_files.originals.write(blob, data, durable=False)

    def _file(self, blob: str, scratch: Path) -> Path:
        """The original as a file that a reader's process can open."""
        if not self._source_files.is_git:
            return self._source_files.originals.local_path(blob)
        if not (scratch / blob).exists():
            (scratch / blob).write_bytes(self._source_files.original(blob))
        return scratch / blob


def _identity(path: str, blob: str) -> tuple[str, str]:
    # The same bytes read differently under another extension.
    return blob, PurePosixPath(path).suffix.lower()
