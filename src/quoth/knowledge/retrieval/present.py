"""A source as it is now, for comparing stored evidence with."""

from collections.abc import Collection
from functools import lru_cache

from quoth.base.errors import QuothError
from quoth.base.evidence import HISTORY_KINDS, Evidence, Revision
from quoth.base.progress import silent
from quoth.knowledge.retrieval.freshness import Comparer, Freshness
from quoth.knowledge.retrieval.tree import Tree
from quoth.knowledge.retrieval.trees import Trees
from quoth.lib.git import log


class Present:
    """A source as it is now. Lines that were looked up on another branch or a tag are compared with that."""

    def __init__(self, trees: Trees, tree: Tree) -> None:
        self._trees = trees
        self.tree = tree
        self.comparer = Comparer(tree)
        self.tip_of = lru_cache(None)(self._tip_of)
        self._comparer_at = lru_cache(4)(self._new_comparer_at)
        self._is_lost: dict[str, bool] = {}

    def freshness(self, evidence: Evidence) -> Freshness:
        if evidence.kind in HISTORY_KINDS:
            return Freshness("gone" if self.lost_commits([evidence.revision.id]) else "same")
        tip = self.tip_of(evidence.ref)
        if count := evidence.provenance and evidence.provenance.count:
            tree = self._comparer_at(tip).tree if tip else self.tree
            is_same = tree.revision.id == evidence.revision.id
            return Freshness(
                "same" if is_same or self._trees.count_again(tree, count) == count.lines else "changed"
            )
        if tip is None:
            return self.comparer.compare(evidence)
        if tip.id == evidence.revision.id:
            return Freshness("same", evidence.path, evidence.start_line)
        return self._comparer_at(tip).compare(evidence)

    def lost_commits(self, commits: Collection[str]) -> set[str]:
        """Those of these commits that a force-push has taken out of the history. Ask for many at once."""
        if unknown := set(commits) - self._is_lost.keys():
            store = self.tree.source_files.git
            # A shallow clone, as CI makes, cannot tell a lost commit from one that it left out.
            lost = (
                set() if log.shallow_edge(store) else log.unreachable(store, unknown, self.tree.last_commit)
            )
            self._is_lost |= {commit: commit in lost for commit in unknown}
        return {commit for commit in commits if self._is_lost[commit]}

    def _tip_of(self, ref: str) -> Revision | None:
        """Where "branch:NAME" or "tag:NAME" points now. None if it is gone, or is the source's own."""
        kind, _, name = ref.partition(":")
        if not name or ref == self.tree.revision.ref:
            return None
        return self._trees.resolve(self.tree, "tag" if kind == "tag" else "branch", name)

    def _new_comparer_at(self, revision: Revision) -> Comparer:
        try:
            return Comparer(self._trees.at(self.tree, self.tree.subfolder, revision, silent))
        except QuothError:
            return self.comparer
