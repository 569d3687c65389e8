"""Each source's own folder: its Git store or originals, converted texts, manifests and indexes."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path

from quoth.base.errors import Unavailable
from quoth.base.files import flush, write_atomically
from quoth.knowledge.connectors.registry import connector_for
from quoth.knowledge.sources.manifest import Entry, Manifest
from quoth.lib.documents import Document, decode, plain_document
from quoth.lib.git.blobs import BlobReaders
from quoth.lib.git.store import BareStore

GIT_KINDS = ("mirror", "checkout")
CACHED_MANIFESTS = 512
CACHED_DOCUMENTS = 32


def content_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class Storage:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.root = home / "sources"
        self.blobs = BlobReaders()
        self.manifests: dict[str, tuple[str, Manifest]] = {}
        self.converted = lru_cache(CACHED_DOCUMENTS)(_load_converted)

    def files_of(self, source_id: str, kind: str) -> "SourceFiles":
        return SourceFiles(self, source_id, is_git=connector_for(kind).has_history)

    def forget(self, source_id: str) -> None:
        self.blobs.forget(self.root / source_id)
        self.manifests.pop(source_id, None)
        self.converted.cache_clear()

    def forget_deleted(self) -> None:
        for source_id in list(self.manifests):
            if not (self.root / source_id / "manifests").exists():
                self.forget(source_id)

    def close(self) -> None:
        self.blobs.forget(self.root)


class SourceFiles:
    """The files of one source."""

    def __init__(self, storage: Storage, source_id: str, *, is_git: bool) -> None:
        self._storage = storage
        self.source_id = source_id
        self.is_git = is_git
        self.folder = storage.root / source_id

    @property
    def git(self) -> BareStore:
        return BareStore(self.folder / "git")

    @property
    def originals(self) -> Path:
        return self.folder / "originals"

    @property
    def uploads(self) -> Path:
        return self.folder / "uploads"

    @property
    def texts(self) -> Path:
        return self.folder / "texts"

    @property
    def manifests(self) -> Path:
        return self.folder / "manifests"

    @property
    def projections(self) -> Path:
        return self.folder / "projections"

    @property
    def scratch(self) -> Path:
        return self.folder / "scratch"

    def projection(self, name: str) -> Path:
        return self.folder.joinpath("projections", name)

    def original(self, blob: str) -> bytes:
        if self.is_git:
            return self._storage.blobs.read(self.git.path, blob)
        data = _read(self.originals / blob)
        if content_hash(data) != blob:
            (self.originals / blob).unlink(missing_ok=True)
            raise _missing()
        return data

    def document(self, path: str, entry: Entry) -> Document:
        if entry.is_converted:
            return self._storage.converted(self.texts / str(entry.key))
        return plain_document(path, self.text(entry))

    def text(self, entry: Entry) -> str:
        if entry.is_converted:
            return self._storage.converted(self.texts / str(entry.key)).text
        return decode(self.original(entry.blob)) or ""

    def save_document(self, document: Document) -> str:
        data = document.to_json().encode()
        key = content_hash(b"text:" + data)
        write_atomically(self.texts / key, data)
        return key

    def manifest(self, name: str) -> Manifest:
        cache = self._storage.manifests
        cached_name, manifest = cache.get(self.source_id, (None, None))
        if manifest is None or cached_name != name:
            try:
                manifest = Manifest.from_bytes(_read(self.manifests / name))
            except ValueError:
                raise _missing() from None
            if len(cache) >= CACHED_MANIFESTS:
                cache.clear()
            cache[self.source_id] = name, manifest
        return manifest

    def flush_originals(self, manifest: Manifest, previous: Manifest | None) -> None:
        """Before a row names them. After they are all written, which is far quicker than one by one."""
        if not self.is_git and (new := _blobs(manifest) - _blobs(previous)):
            # One that is missing was found damaged, and the next sync restores it.
            flush(*filter(Path.exists, [*(self.originals / blob for blob in new), self.originals]))
        flush(self.folder, self.folder.parent)

    def save_manifest(self, manifest: Manifest, *, is_current: bool = True) -> str:
        data = manifest.to_bytes()
        name = manifest_name(manifest.revision.id, data)
        write_atomically(self.manifests / name, data)
        if is_current:
            self._storage.manifests[self.source_id] = name, manifest
        return name


def _blobs(manifest: Manifest | None) -> set[str]:
    return {entry.blob for entry in manifest.entries.values() if entry.key} if manifest else set()


def manifest_name(revision_id: str, data: bytes) -> str:
    return f"{revision_id}-{content_hash(data)[:16]}"


def revision_of(manifest: str) -> str:
    return manifest.partition("-")[0]


class Contents:
    """A source's readable files at one revision, in the shape that the search library takes."""

    def __init__(self, source_files: SourceFiles, name: str, manifest: Manifest | None = None) -> None:
        self.source_files = source_files
        self.identity = name
        self._manifest = manifest

    @property
    def manifest(self) -> Manifest:
        if self._manifest is None:
            self._manifest = self.source_files.manifest(self.identity)
        return self._manifest

    @property
    def files(self) -> Mapping[str, str]:
        return self.manifest.keys

    def document(self, path: str, entry: Entry) -> Document:
        return self.source_files.document(path, entry)

    def texts(self, paths: Iterable[str]) -> Iterator[tuple[str, str]]:
        for path in paths:
            yield path, self.source_files.text(self.manifest.entries[path])


def _load_converted(file: Path) -> Document:
    try:
        return Document.from_json(_read(file))
    except json.JSONDecodeError:
        file.unlink(missing_ok=True)
        raise _missing() from None


def _read(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except FileNotFoundError:
        raise _missing() from None


def _missing() -> Unavailable:
    return Unavailable(
        "Part of Quoth's copy of this source is missing or damaged.",
        "Run `quoth sync` to restore it.",
        code="revision_unavailable",
    )
