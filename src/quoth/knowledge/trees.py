"""Building trees from sources that the access predicate has let through."""

import threading
from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy.orm import Session

from quoth.evidence import RefKind, Revision
from quoth.knowledge.tree import Tree
from quoth.progress import Progress
from quoth.search.corpus import Target
from quoth.sources.commits import take_commit
from quoth.sources.intake import Intake
from quoth.sources.projections import Projections
from quoth.sources.storage import Contents, Storage
from quoth.store.tables.sources import Projection, Source

CACHED_COMMITS = 8


class Trees:
    def __init__(self, storage: Storage, projections: Projections) -> None:
        self._storage = storage
        self._projections = projections
        # Other commits that were opened lately, by source, its present manifest and their revision.
        self._recent: dict[tuple[str, str, Revision], Contents] = {}
        self._lock = threading.Lock()

    def current(self, db: Session, sources: Sequence[Source]) -> list[Tree]:
        """Each source at its present revision. One that was never synced has no tree."""
        published = self._projections.published(db, [source.id for source in sources])
        return [
            self._tree(source, published.get((source.id, "lexical")), published.get((source.id, "vectors")))
            for source in sources
            if source.manifest is not None
        ]

    def resolve(self, tree: Tree, kind: RefKind, name: str) -> Revision | None:
        shelf = tree.shelf
        commit = shelf.git.resolve(kind, name) if shelf.is_git else None
        return Revision(commit, "commit", name, kind) if commit else None

    def at(self, tree: Tree, subfolder: str, revision: Revision, progress: Progress) -> Tree:
        """The same source at another commit. Only the files that differ are read, or searched unindexed."""
        shelf, manifest = tree.shelf, tree.contents.manifest
        if revision.id == tree.revision.id:
            return replace(tree, revision=revision)
        key = tree.source_id, tree.contents.identity, revision
        contents = self._recent.get(key)
        if contents is None or not _is_on_disk(contents):
            intake = Intake(shelf, manifest.excludes, manifest, progress)
            take_commit(intake, shelf, revision.id, subfolder)
            built = intake.manifest(revision)
            contents = Contents(shelf, shelf.save_manifest(built, is_current=False), built)
        with self._lock:
            others = [item for item in self._recent.items() if item[0] != key]
            self._recent = dict([*others, (key, contents)][-CACHED_COMMITS:])
        return replace(
            tree, revision=revision, contents=contents, target=replace(tree.target, corpus=contents)
        )

    def _tree(self, source: Source, index: Projection | None, vectors: Projection | None) -> Tree:
        assert source.manifest is not None and source.revision is not None
        shelf = self._storage.shelf(source.id, source.kind)
        contents = Contents(shelf, source.manifest)
        wants_vectors = self._projections.wants_vectors(source)
        return Tree(
            source_id=source.id,
            name=source.name,
            kind=source.kind,
            revision=Revision(**source.revision),
            contents=contents,
            target=Target(
                contents,
                shelf.projection(index.directory) if index else None,
                shelf.projection(vectors.directory) if vectors and wants_vectors else None,
            ),
            is_indexed=index is not None and index.manifest == source.manifest,
            wants_vectors=wants_vectors,
            last_sync_failed=source.sync_error is not None,
            subfolder=source.subfolder,
        )


def _is_on_disk(contents: Contents) -> bool:
    """Tidying deletes the manifest and converted texts of a commit that no job has pinned."""
    shelf, entries = contents.shelf, contents.manifest.entries.values()
    texts = (shelf.texts / str(entry.key) for entry in entries if entry.is_converted)
    return (shelf.manifests / contents.identity).exists() and all(text.exists() for text in texts)
