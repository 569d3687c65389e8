"""What it means for a running turn when text is deleted from one of its sources, or excluded.

A turn that was shown that text fails, and so does one whose earlier answers were. Any other goes on without it.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.answers.answering.research import Research
from quoth.answers.context.dependencies import Dependencies, SourceVersion
from quoth.answers.conversations.binding import BoundSources, revoked
from quoth.answers.conversations.transcripts import dependencies_from_json
from quoth.base.evidence import Provenance, version_of
from quoth.knowledge.retrieval.tree import Tree
from quoth.knowledge.retrieval.trees import Trees
from quoth.knowledge.sources import work
from quoth.knowledge.wiki.pages import PageHead
from quoth.knowledge.wiki.trees import heads_of, narrowed
from quoth.lib.index.filters import PathFilter
from quoth.platform.store.database import Database
from quoth.platform.store.tables.conversations import Attempt, Turn
from quoth.platform.store.tables.sources import Source


class ShownFile(NamedTuple):
    source_id: str
    path: str
    blob: str


class Withdrawals:
    def __init__(self, bound: BoundSources, trees: Trees, turn: Turn) -> None:
        self._bound = bound
        self._trees = trees
        self._turn = turn
        self._research: Research | None = None
        self._bound_at = {each.source_id: each.withdrawal_version for each in bound.versions}
        # Each source's withdrawal version at the last check, and that of the trees which the turn reads.
        self._checked_at = dict(self._bound_at)
        self._reading_at = dict(self._bound_at)

    def watch(self, research: Research, database: Database) -> None:
        """Follow research that starts from the bound trees."""
        self._research, self._reading_at = research, self._bound_at
        research.catch_up = partial(self._catch_up, research, database)

    def check(self, db: Session) -> list[Tree]:
        """Raise if the turn has lost a source, or was shown withdrawn text.

        Gives the present trees of the sources that have lost text.
        """
        versions = self._bound.recheck(db)
        ids = [source_id for source_id, version in versions.items() if version != self._bound_at[source_id]]
        sources = db.scalars(select(Source).where(Source.id.in_(ids))).all() if ids else []
        if any(source.remasked_version > self._bound_at[source.id] for source in sources):
            raise revoked()
        present = self._trees.current(db, sources) if sources else []
        for tree in present:
            remaining = _Remaining(tree)
            if any(map(remaining.lacks, self._shown())) or self._was_shown_earlier(db, remaining):
                raise revoked()
        self._checked_at = versions
        return present

    def as_checked(self, versions: Collection[SourceVersion]) -> frozenset[SourceVersion]:
        """What the turn itself was shown outlived each withdrawal up to the last check, so it counts as that recent."""
        return frozenset(replace(v, withdrawal_version=self._checked_at[v.source_id]) for v in versions)

    def marks(self) -> dict[str, list[str]]:
        """What the turn was shown, as an attempt's `shown` column holds it."""
        trees = {tree.source_id: tree for tree in self._bound.trees}
        marks: dict[str, set[str]] = {}
        for file in self._shown():
            if file.source_id in trees:
                marks.setdefault(file.source_id, set()).add(
                    _mark(trees[file.source_id], file.path, file.blob)
                )
        return {source_id: sorted(each) for source_id, each in marks.items()}

    def site_pages(self, db: Session, given: Dependencies) -> list[str]:
        """The ids of the sites' pages that the turn may repeat, if only by their titles or from an earlier answer."""
        if (research := self._research) is None or not any(tree.site for tree in self._bound.trees):
            return []
        named = (
            research.trees[at.root].contents.manifest.pages.get(at.path)
            for at in research.files.issued.values()
        )
        ids = {page.id for page in named if page}
        ids.update(filter(None, (evidence.site_page_id for evidence in research.evidence.issued.values())))
        earlier = select(Attempt.drew_on, Attempt.site_pages).join(Turn)
        earlier = earlier.where(
            Turn.conversation_id == self._turn.conversation_id, Attempt.site_pages.is_not(None)
        )
        for drew_on, theirs in db.execute(earlier.where(Turn.position < self._turn.position)):
            if dependencies_from_json(drew_on, None).sources <= given.sources:
                ids.update(theirs or ())
        return sorted(ids)

    def is_behind(self, database: Database) -> bool:
        """Whether the turn still reads from trees that have lost text, whose files are being erased."""
        with database.read() as db:
            return self._bound.recheck(db) != self._reading_at

    def _catch_up(self, research: Research, database: Database) -> None:
        """Have the turn read on from trees that lack what was withdrawn."""
        if not self.is_behind(database):
            return
        lease = self._bound.lease
        with lease.fenced() as db:
            present = {tree.source_id: tree for tree in self.check(db)}
            for tree in present.values():
                work.pin(db, lease, tree.source_id, tree.revision.id)
        remaining = [_Remaining(tree) for tree in present.values()]

        def is_whole(page: PageHead) -> bool:
            return not any(each.lacks(file) for each in remaining for file in _files_behind(page))

        def renewed(tree: Tree) -> Tree:
            if tree.provided_as == "wiki":
                return narrowed(tree, is_whole)
            return research.roots.reopen(tree, present[tree.source_id]) if tree.source_id in present else tree

        self._reading_at = self._checked_at
        research.replace_trees({root: renewed(tree) for root, tree in research.trees.items()})

    def _shown(self) -> Iterator[ShownFile]:
        """The files whose text the turn may have been shown. A name in a map or in a listing is not a file's text."""
        if (research := self._research) is None:
            return
        sources = {tree.source_id: tree for tree in research.roots.trees}
        for place in research.described:
            tree = research.trees[place.root]
            if page := heads_of(tree).get(place.path):
                yield from _files_behind(page)
            elif not tree.provided_as:
                yield _file_of(tree, place.path)
        for evidence in (*research.evidence.issued.values(), *research.offered):
            if evidence.kind == "wiki":
                yield from _files_behind(research.roots.wiki.head_of(evidence))
            elif evidence.source_id in sources:
                rests_on = evidence.provenance or Provenance()
                if evidence.path:
                    yield ShownFile(evidence.source_id, evidence.path, evidence.blob)
                for path in filter(None, (rests_on.old_path, *rests_on.paths)):
                    yield _file_of(sources[evidence.source_id], path)

    def _was_shown_earlier(self, db: Session, remaining: "_Remaining") -> bool:
        """Whether an earlier answer that the turn may repeat was shown a file which the source no longer has."""
        source_id = remaining.tree.source_id
        earlier = select(Attempt.drew_on, Attempt.shown).join(Turn)
        earlier = earlier.where(
            Turn.conversation_id == self._turn.conversation_id, Attempt.drew_on.is_not(None)
        )
        marks: set[str] = set()
        for drew_on, shown in db.execute(earlier.where(Turn.position < self._turn.position)):
            if SourceVersion(source_id, "files", self._bound_at[source_id]) in _as_files(drew_on):
                if shown is None:
                    return True
                marks.update(shown.get(source_id, ()))
        return bool(marks) and not marks <= remaining.marks()


class _Remaining:
    """What is left of a source, given its present tree."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self._manifest = tree.contents.manifest
        self._allowed = PathFilter(exclude=self._manifest.excludes)

    def lacks(self, file: ShownFile) -> bool:
        if file.source_id != self.tree.source_id:
            return False
        if self.tree.source_files.is_git:
            # Its history stays readable, so only an exclude takes text away.
            return not self._allowed.matches(file.path) or self._manifest.was_excluded_file(
                file.path, file.blob
            )
        # Another version may be a new upload under a deleted one's name.
        return _file_of(self.tree, file.path) != file

    def marks(self) -> set[str]:
        manifest = self._manifest
        paths = manifest.keys.keys() - manifest.former_names.keys()
        return {_mark(self.tree, path, manifest.entries[path].blob) for path in paths}


def _as_files(drew_on: dict[str, int] | None) -> set[SourceVersion]:
    return {replace(each, part="files") for each in dependencies_from_json(drew_on, None).sources}


def _file_of(tree: Tree, path: str) -> ShownFile:
    entry = tree.contents.manifest.entries.get(path)
    return ShownFile(tree.source_id, path, entry.blob if entry else "")


def _files_behind(page: PageHead) -> list[ShownFile]:
    return [ShownFile(each.source_id, each.path, each.blob) for each in page.dependencies if each.path]


def _mark(tree: Tree, path: str, blob: str) -> str:
    """A hash, so that a deleted file leaves no name here. In a repository it stands for every version."""
    return version_of(path if tree.source_files.is_git else f"{path}\0{blob}")[:10]
