"""What one attempt may explore: trees that are authorised and pinned once, and rechecked as it goes."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from sqlalchemy.orm import Session

from quoth.base.errors import Forbidden, NotFound, Unavailable
from quoth.base.evidence import RefKind, Revision
from quoth.knowledge.retrieval.finding import Finder, Found, Query
from quoth.knowledge.retrieval.history import DEADLINE_SECONDS, History
from quoth.knowledge.retrieval.tree import Tree
from quoth.knowledge.retrieval.trees import Trees
from quoth.knowledge.sources import work
from quoth.knowledge.sources.storage import GIT_KINDS
from quoth.knowledge.wiki.roots import WikiRoots
from quoth.knowledge.wiki.wikis import Wikis
from quoth.lib.index.results import TermWeights
from quoth.platform.access.lookups import restriction_count, restrictions_on, sources_for
from quoth.platform.access.predicate import Actor
from quoth.platform.jobs.lease import Lease
from quoth.platform.metering.gateway import Caller
from quoth.platform.metering.ledger import Payer
from quoth.platform.metering.limits import Recipient, barred_sources, not_allowed
from quoth.platform.store.tables.sources import Pin


class Roots:
    def __init__(
        self,
        db: Session,
        trees: Trees,
        finder: Finder,
        wikis: Wikis,
        lease: Lease,
        actor: Actor,
        scope: Sequence[str] | None,
        reader: Recipient | None = None,
        *,
        may_be_empty: bool = False,
    ) -> None:
        self._builder = trees
        self._finder = finder
        self._wikis = wikis
        self._lease = lease
        self._actor = actor
        sources = [source for source in sources_for(db, actor, "ask", scope) if source.file_count]
        # Sources whose knowledge base does not let this model see their text.
        self.withheld = barred_sources(db, [source.id for source in sources], reader) if reader else set()
        sources = [source for source in sources if source.id not in self.withheld]
        self._sources = {source.id: source for source in sources}
        self.restrictions = {source.id: restriction_count(source) for source in sources}
        self._repositories = [source.id for source in sources if source.kind in GIT_KINDS]
        self.restrictions |= history_restrictions(db, actor, self._repositories)
        # The keys in `restrictions` of the histories that this attempt has looked into.
        self.histories_shown: set[str] = set()
        self.trees = trees.current(db, sources)
        if not self.trees and not may_be_empty:
            raise not_allowed(reader) if reader and self.withheld else nothing_to_ask()
        db.add_all(
            Pin(job_id=lease.job_id, source_id=t.source_id, revision_id=t.revision.id) for t in self.trees
        )
        payer = Payer(actor.organisation_id, actor.person_id, lease.subject)
        self.caller = Caller(payer, lease.cancellation, lease.report, self.recheck, frozenset(self._sources))

    @cached_property
    def wiki(self) -> WikiRoots:
        """Not built with the rest, as loading a large wiki would hold up every writer."""
        return WikiRoots(self._wikis, self._actor, self._sources.values(), self.trees)

    def recheck(self, db: Session) -> None:
        """Raise unless everything bound at the start may still be read, and the attempt still holds its job."""
        self._lease.check(db)
        now = restrictions_on(db, self._actor, list(self._sources))
        now |= history_restrictions(db, self._actor, self._repositories)
        if not self.restrictions.items() <= now.items():
            raise Forbidden(
                "A source was removed or restricted while this was being answered.",
                "Ask again.",
                code="access_revoked",
            )

    def find(self, trees: Sequence[Tree], query: Query) -> Found:
        return self._finder.find(trees, query, self.caller)

    def term_weights(self, trees: Sequence[Tree], terms: Iterable[str]) -> TermWeights:
        return self._finder.term_weights(trees, terms)

    def has_history(self, tree: Tree) -> bool:
        return _history_key(tree.source_id) in self.restrictions and tree.last_commit is not None

    def history(self, tree: Tree, seconds: float = DEADLINE_SECONDS) -> History:
        if not self.has_history(tree):
            raise NotFound("This root has no history that you may read.", code="history_unavailable")
        self.histories_shown.add(_history_key(tree.source_id))
        return History(tree, self._lease.cancellation, seconds)

    def at_commit(self, tree: Tree, name: str) -> Tree:
        revision = Revision(self.history(tree).resolve(name), "commit")
        with self._lease.fenced() as db:
            self.recheck(db)
            work.pin(db, self._lease, tree.source_id, revision.id)
        return replace(self._at(tree, revision), is_past=True)

    def at_ref(self, tree: Tree, kind: RefKind, name: str, question: str) -> Tree:
        """Without direct access to the source, only a branch or tag that the person named themselves."""
        revision = self._builder.resolve(tree, kind, name)
        with self._lease.fenced() as db:
            self.recheck(db)
            if revision is None or not (
                names_ref(question, name) or sources_for(db, self._actor, "read", [tree.source_id])
            ):
                raise NotFound(f"There is no such {kind}.", code="ref_not_found")
            work.pin(db, self._lease, tree.source_id, revision.id)
        if self.has_history(tree) and not names_ref(question, name):
            self.histories_shown.add(_history_key(tree.source_id))
        own = next(each for each in self.trees if each.source_id == tree.source_id)
        return replace(self._at(tree, revision), is_past=False, is_elsewhere=revision.ref != own.revision.ref)

    def _at(self, tree: Tree, revision: Revision) -> Tree:
        tree.source_files.git.keep(revision.id)
        return self._builder.at(tree, tree.subfolder, revision, self._lease.report)


def history_restrictions(db: Session, actor: Actor, source_ids: Sequence[str]) -> dict[str, int]:
    """As `restrictions_on`, for histories. Each has a key of its own, which goes with direct access."""
    sources = sources_for(db, actor, "read", source_ids) if source_ids else []
    return {_history_key(source.id): restriction_count(source) for source in sources}


def _history_key(source_id: str) -> str:
    return f"history:{source_id}"


def names_ref(question: str, name: str) -> bool:
    whole_name = rf"(?<![\w/.-]){re.escape(name)}(?![\w/-]|\.\w)"
    return re.search(whole_name, question, re.ASCII) is not None


def nothing_to_ask() -> Unavailable:
    return Unavailable(
        "There is no text to ask about: the sources are empty, not synced yet, or there are none.",
        "Add a source, or on the command line name one with --in; `quoth sources` shows what was skipped.",
        code="scope_empty",
    )
