"""Opening a data folder, and searching and asking in it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self, TypeVar

from quoth.answers.conversations import answers, lifecycle, rechecking, threads, turns
from quoth.answers.conversations.answers import Answer, OpenedCitation
from quoth.answers.conversations.retention import expire_conversations
from quoth.app import App
from quoth.base.cancellation import Canceled, Cancellation
from quoth.base.errors import Conflict, InvalidInput, NotFound, QuothError, Unavailable
from quoth.base.progress import Progress, silent
from quoth.interfaces.client.local.knowledge import LocalKnowledge, LocalMemory
from quoth.interfaces.client.local.models import LocalModels
from quoth.interfaces.client.local.sources import LocalSources, as_list
from quoth.interfaces.client.local.wiki import LocalWiki
from quoth.knowledge.retrieval.finding import Hits, Mode, Query
from quoth.knowledge.retrieval.tree import Tree
from quoth.knowledge.sources import work
from quoth.knowledge.sources.foreground import Foreground
from quoth.platform.access.lookups import Right, access_source, sources_for, sources_named
from quoth.platform.jobs import queue
from quoth.platform.metering import availability, debug
from quoth.platform.metering.gateway import Caller
from quoth.platform.metering.ledger import Payer

Result = TypeVar("Result")


class Quoth(LocalSources, LocalModels):
    def __init__(self, home: Path, progress: Progress = silent) -> None:
        self.app = App(home)
        self.actor = self.app.owner
        self.progress = progress
        self._database = self.app.database
        self._jobs = Foreground(
            self._database,
            self.app.runner,
            self.app.projections,
            self.app.embeddings,
            lambda s: self.progress(s),
        )
        self.memory = LocalMemory(self.app, lambda step: self.progress(step))
        self.knowledge = LocalKnowledge(self.app, self.memory, lambda: self._indexed_trees("read", None))
        self.wiki = LocalWiki(self._database, self.app.wikis, self._jobs, self.actor)
        expire_conversations(self._database.write, self.app.settings)
        self._jobs.keep_house()
        self.app.gateway.recover()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.app.close()

    def search(
        self,
        query: str,
        sources: Sequence[str] | None = None,
        mode: Mode = "ranked",
        limit: int = 10,
        *,
        globs: Sequence[str] = (),
        exclude: Sequence[str] = (),
        ignore_case: bool = False,
        count_all: bool = False,
    ) -> Hits:
        request = Query(query, mode, as_list(globs), as_list(exclude), ignore_case, limit, count_all)
        caller = Caller(Payer(self.actor.organisation_id, self.actor.person_id), Cancellation())

        def search() -> tuple[Hits, list[Path]]:
            trees = self._indexed_trees("read", sources)
            found = self.app.finder.find(trees, request, caller)
            return Hits(trees, found), list(found.results.damaged)

        hits, damaged = _at_present_revision(search)
        if not damaged:
            return hits
        self._jobs.repair(damaged, wait=False)
        return _at_present_revision(search)[0]

    def read(self, source: str, path: str) -> str:
        """A file's text as Quoth holds it."""

        def read() -> str:
            with self._database.read() as db:
                trees = self.app.trees.current(db, [access_source(db, self.actor, "read", source)])
            if not trees:
                raise NotFound(f"{source} has not been synced yet.", "Run `quoth sync`.")
            return trees[0].open(path).document.text

        return _at_present_revision(read)

    def ask(
        self,
        question: str,
        sources: Sequence[str] | None = None,
        model: str | None = None,
        *,
        reasoning: str | None = None,
        conversation: str | None = None,
    ) -> Answer:
        """Answer with the named model, or the first one added, or with quotations if there is none.

        With a `conversation` id this is a follow-up, which keeps that conversation's model and sources.
        """
        if conversation is None:
            self.check_question(question, model)
        elif (sources, model, reasoning) != (None, None, None):
            raise InvalidInput(
                "A conversation keeps its model and its sources.", "Start a new one to change them."
            )
        else:
            with self._database.read() as db:
                kept = threads.scope_of(threads.access_conversation(db, self.actor, conversation))
                sources = [
                    s.id for s in sources_for(db, self.actor, "ask", threads.sources_in(db, self.actor, kept))
                ]
        trees = self._indexed_trees("ask", sources, to_answer=True)
        with self._database.write() as db:
            # Turns whose process died are ended here, as there may be no server to do it.
            lifecycle.end_abandoned(db)
            if conversation is None:
                scope = None if sources is None else threads.Scope([tree.source_id for tree in trees])
                asked = turns.start_conversation(
                    db, self.actor, question, scope=scope, model=model, reasoning=reasoning
                )
            else:
                asked = turns.follow_up(db, self.actor, conversation, question)
            assert asked.job is not None
            if not queue.can_start(db, asked.job):
                raise Conflict(
                    "That conversation is still answering another question.", "Wait for it to finish."
                )
            lease = self.app.runner.take(db, asked.job, self.progress)
        with suppress(Canceled):
            self.app.runner.run(lease)
        self.memory.catch_up()
        self._jobs.keep_house()
        with self._database.read() as db:
            return answers.load_answer(db, self.actor, asked.turn.id)

    def conversations(self, limit: int = 50) -> list[threads.ConversationInfo]:
        """The most recently active first."""
        with self._database.read() as db:
            return threads.list_conversations(db, self.actor, limit=limit)

    def delete_conversation(self, conversation: str) -> None:
        """Its words have left the disk when this returns."""
        with self._database.write() as db:
            threads.delete_conversation(db, self.actor, conversation)
        self._jobs.keep_house()
        self.app.runner.run_now(work.ERASE)

    def check_question(self, question: str, model: str | None = None) -> None:
        """Raise what `ask` would about the question or the model, before any slow work is done for it."""
        turns.check_question(question)
        with self._database.read() as db:
            availability.admit(db, self.actor, model)

    def show(self, citation_id: str) -> OpenedCitation:
        """Open a citation at its own revision, and compare it with the source as it is now."""
        with self._database.read() as db:
            citation = answers.find_citation(db, self.actor, citation_id.strip())
            cited = [citation.source_id] if citation.source_id and citation.passage_id else []
            sources = sources_for(db, self.actor, "edit", cited)
        for source in sources:
            if source.kind != "mirror":
                # The citation opens even when its folder is no longer there.
                with suppress(QuothError):
                    self._jobs.run(work.refresh(source.id))
        return answers.open_citation(self._database, self.app.trees, self.actor, citation)

    def verify(
        self, sources: Sequence[str] | None = None, *, conversation: str | None = None, sync: bool = True
    ) -> rechecking.Verification:
        """What has become of each citation in one's stored answers, after syncing the sources that they cite."""
        with self._database.read() as db:
            named = sources_named(db, self.actor, "ask", None if sources is None else as_list(sources))
            ids = None if sources is None else [source.id for source in named]
            cited = rechecking.cited_sources(db, self.actor, ids, conversation)
            to_sync = sources_for(db, self.actor, "edit", cited) if sync else []
        unsynced = {}
        for source in to_sync:
            try:
                self._jobs.run(work.refresh(source.id))
            except QuothError as error:
                unsynced[source.name] = str(error)
        self._jobs.keep_house()
        verdicts = rechecking.verify(self._database, self.app.trees, self.actor, ids, conversation)
        return rechecking.Verification(verdicts, unsynced)

    def debug_output(self, turn_id: str) -> str | None:
        """What the model said in a failed turn, if QUOTH_DEBUG_MODEL_OUTPUT is set."""
        with self._database.read() as db:
            _, turn, _ = threads.access_turn(db, self.actor, turn_id)
            return debug.output_of(db, turn.id) if self.app.settings.debug_model_output else None

    def _indexed_trees(
        self, right: Right, names: Sequence[str] | None, *, to_answer: bool = False
    ) -> list[Tree]:
        """The sources' trees, after building any index that is missing, behind or (`to_answer`) damaged."""

        def current() -> list[Tree]:
            with self._database.read() as db:
                sources = sources_named(db, self.actor, right, None if names is None else as_list(names))
                return self.app.trees.current(db, sources)

        trees = current()
        behind = [tree for tree in trees if not tree.is_indexed]
        damaged = (
            [d for tree in trees for d in self.app.projections.damaged(tree.target)] if to_answer else []
        )
        if not behind and not damaged:
            return trees
        self._jobs.repair(damaged, wait=True)
        for tree in behind:
            # A search says when it lacked an index; an answer would just be worse, so it waits for one.
            wait = to_answer and tree.target.index is None
            self._jobs.catch_up(tree.source_id, wait=wait, has_vectors=tree.target.vectors is not None)
        self._jobs.keep_house()
        return current()


def _at_present_revision(action: Callable[[], Result]) -> Result:
    """Searches and reads pin nothing, so another process's sync may take their revision away."""
    for _ in range(2):
        try:
            return action()
        except Unavailable as error:
            if error.code != "revision_unavailable":
                raise
    return action()
