"""Where trees come from: sources that the access predicate has let through, and registered providers."""

import threading
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from sqlalchemy.orm import Session

from quoth.base.evidence import Count, RefKind, Revision
from quoth.base.progress import Progress
from quoth.knowledge.retrieval.providers import Provider
from quoth.knowledge.retrieval.tree import Tree
from quoth.knowledge.sources.commits import take_commit
from quoth.knowledge.sources.manifest_builder import ManifestBuilder
from quoth.knowledge.sources.projections import Projections, Published
from quoth.knowledge.sources.storage import Contents, Storage
from quoth.lib.index.corpus import Target
from quoth.lib.index.filters import PathFilter
from quoth.lib.index.searcher import Searcher
from quoth.platform.access.lookups import site_id
from quoth.platform.store.tables.sources import Source

CACHED_COMMITS = 8


class Trees:
    def __init__(self, storage: Storage, projections: Projections, searcher: Searcher) -> None:
        self._storage = storage
        self._projections = projections
        self._searcher = searcher
        # Other commits that were opened lately, by source, its present manifest and their revision.
        self._recent: dict[tuple[str, str, Revision], Contents] = {}
        self._lock = threading.Lock()
        # By the kind of evidence that each gives.
        self.providers: dict[str, Provider] = {}

    def register(self, provider: Provider) -> None:
        self.providers[provider.kind] = provider

    def current(self, db: Session, sources: Sequence[Source]) -> list[Tree]:
        """Each source at its present revision. One that was never synced has no tree."""
        published = self._projections.published(db, [source.id for source in sources])
        return [
            self._tree(source, published.get((source.id, "lexical")), published.get((source.id, "vectors")))
            for source in sources
            if source.manifest is not None
        ]

    def resolve(self, tree: Tree, kind: RefKind, name: str) -> Revision | None:
        """The commit that a branch or tag of the tree's source points to, if there is one."""
        source_files = tree.source_files
        commit = source_files.git.resolve(kind, name) if source_files.is_git else None
        return Revision(commit, "commit", name, kind) if commit else None

    def at(self, tree: Tree, subfolder: str, revision: Revision, progress: Progress) -> Tree:
        """The same source at another commit. Only the files that differ are read, or searched unindexed."""
        if tree.whole is not None:
            return self.at(tree.whole, subfolder, revision, progress).limited_to(tree.only)
        source_files, manifest = tree.source_files, tree.contents.manifest
        if revision.id == tree.revision.id:
            return replace(tree, revision=revision)
        key = tree.source_id, tree.contents.identity, revision
        contents = self._recent.get(key)
        if contents is None or not source_files.holds(contents.identity, contents.manifest):
            builder = ManifestBuilder(
                source_files,
                manifest.excludes,
                manifest,
                progress,
                released=manifest.released or (),
                encoding=manifest.encoding,
            )
            take_commit(builder, source_files, revision.id, subfolder, manifest)
            built = replace(builder.manifest(revision), former_names=manifest.former_names)
            contents = Contents(source_files, source_files.save_manifest(built, is_current=False), built)
        with self._lock:
            others = [item for item in self._recent.items() if item[0] != key]
            self._recent = dict([*others, (key, contents)][-CACHED_COMMITS:])
        return replace(
            tree, revision=revision, contents=contents, target=replace(tree.target, corpus=contents)
        )

    def count_again(self, tree: Tree, count: Count) -> int | None:
        """How many lines of this tree the same search matches, or None if time ran out."""
        found = self._searcher.exact(
            [tree.limited_to(count.only).target],
            count.pattern,
            regex=count.is_regex,
            ignore_case=count.ignore_case,
            paths=PathFilter(count.globs, count.exclude),
            limit=1,
            count_all=True,
        )
        return found.total if found.total_is_exact else None

    def damaged(self, trees: Sequence[Tree]) -> list[Path]:
        """Their indexes and vectors that are missing, damaged or in an outdated format."""
        return self._searcher.damaged([tree.target for tree in trees])

    def repair(self, trees: Sequence[Tree], damaged: Collection[Path]) -> None:
        """Queue the rebuilding of the directories that a search of these trees found damaged."""
        for tree in trees:
            own = [path for path in (tree.target.index, tree.target.vectors) if path and path in damaged]
            if own and tree.provided_as:
                self.providers[tree.provided_as].repair(tree)
            elif own:
                self._projections.discard(own)

    def _tree(self, source: Source, index: Published | None, vectors: Published | None) -> Tree:
        assert source.manifest is not None and source.revision is not None
        source_files = self._storage.files_of(source.id, source.kind)
        contents = Contents(source_files, source.manifest)
        wants_vectors = self._projections.wants_vectors(source)
        site = site_id(source)
        is_of_repository = source.connection_id and not site
        return Tree(
            source_id=source.id,
            name=source.name,
            kind=source.kind,
            revision=Revision(**source.revision),
            contents=contents,
            target=Target(
                contents,
                source_files.projection(index.directory) if index else None,
                source_files.projection(vectors.directory) if vectors and wants_vectors else None,
            ),
            is_indexed=index is not None and index.manifest == source.manifest,
            wants_vectors=wants_vectors,
            is_embedded=vectors is not None and vectors.manifest == source.manifest,
            last_sync_failed=source.sync_error is not None,
            subfolder=source.subfolder,
            repository=(str(source.connection_id), source.external_id or "") if is_of_repository else None,
            part=source.part,
            site=site,
        )
