"""The Python API, which the CLI also uses: the data folder's owner at work, with no server.

It passes the same access checks as anyone, and runs the jobs that each call needs itself.
"""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any, Self, TypeVar

from quoth.access.lookups import Right, access_source, sources_for, sources_named
from quoth.app import App
from quoth.cancellation import Canceled, Cancellation
from quoth.conversations import answers, lifecycle, rechecking, threads, turns
from quoth.conversations.answers import Answer, OpenedCitation
from quoth.errors import Conflict, InvalidInput, NotFound, QuothError, Unavailable
from quoth.jobs import queue
from quoth.jobs.queue import Work
from quoth.knowledge.finding import Hits, Mode, Query
from quoth.knowledge.tree import Tree
from quoth.local_knowledge import LocalKnowledge, LocalMemory
from quoth.metering import availability, catalogue, debug, policies, probing, reports
from quoth.metering.catalogue import ModelInfo
from quoth.metering.gateway import Caller
from quoth.metering.ledger import Payer
from quoth.metering.limits import Limit
from quoth.operations import models as model_changes
from quoth.operations.deletion import expire_conversations
from quoth.progress import Progress, silent
from quoth.sources import management, work
from quoth.sources.foreground import Foreground
from quoth.sources.management import Options
from quoth.sources.origins import Origin, exclude_globs, find_origin, find_place, is_folder_of
from quoth.sources.status import SourceInfo, describe
from quoth.wiki.local import LocalWiki

Location = str | os.PathLike[str]
Result = TypeVar("Result")


class Quoth:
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

    def add(
        self,
        location: Location,
        *,
        name: str | None = None,
        kb: str | None = None,
        exclude: Sequence[str] = (),
        subfolder: str = "",
        embed: bool = True,
    ) -> SourceInfo:
        """Add a folder, a repository or a Git URL, or bring it up to date. Returns once it is indexed."""
        origin = find_origin(os.fspath(location), self.app.home, subfolder)
        options = Options(name, exclude_globs(origin, _as_list(exclude)), embed)
        return self._complete(self._add(origin, kb, options, thorough=True))

    def sync(self, source: str, *, branch: str | None = None, expect: str | None = None) -> SourceInfo:
        """Read a source as it is now. `branch` changes which one a URL follows ("HEAD": its default)."""
        with self._database.write() as db:
            row = access_source(db, self.actor, "edit", source)
            change = management.Change.to(row, on_trial=branch is not None)
            if branch is not None:
                management.switch_branch(db, row, None if branch == "HEAD" else branch, expect)
        self._read_or_undo(work.sync(row.id), change)
        return self._complete(row.id)

    def remove(self, source: str, *, file: str | None = None) -> None:
        """Delete a source, or one of its documents. Its text has left the disk when this returns."""
        with self._database.write() as db:
            row = access_source(db, self.actor, "edit", source)
            vectors = self.app.projections.published(db, [row.id]).get((row.id, "vectors"))
            if file is None:
                management.remove_source(db, self.app.storage, row)
            else:
                management.delete_document(db, self.app.storage, row, file)
        if file is None:
            self._jobs.run(work.ERASE)
        else:
            self._jobs.erase_document(row.id, had_vectors=vectors is not None)
            self.app.storage.forget(row.id)

    def sources(self, names: Sequence[str] | None = None) -> list[SourceInfo]:
        with self._database.read() as db:
            rows = sources_named(db, self.actor, "see", names)
            return describe(db, self.app.storage, self.app.projections, rows)

    def scope(self, places: Sequence[Location]) -> list[str]:
        """Source ids for names, paths and URLs. Paths are synced first, and new ones are added."""
        with self._database.read() as db:
            known = sources_for(db, self.actor, "see")
        # All are checked before any is added.
        wanted = [find_place(os.fspath(place), known, self.app.home) for place in places]
        ids = []
        for place in wanted:
            if isinstance(place, Origin):
                ids.append(self._add(place, None, Options(), thorough=False))
                continue
            with self._database.read() as db:
                source = access_source(db, self.actor, "see", place)
            # A name that is also this very folder, as "flask" is from the folder above it, is a path.
            if is_folder_of(place, source):
                self._jobs.run(work.refresh(source.id))
            ids.append(source.id)
        return ids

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
        request = Query(query, mode, _as_list(globs), _as_list(exclude), ignore_case, limit, count_all)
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
            named = sources_named(db, self.actor, "ask", None if sources is None else _as_list(sources))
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

    def add_model(self, name: str, **entry: Any) -> ModelInfo:
        """Takes the options of `quoth model add`, as `profile`, `base_url`, `model_id` and so on."""
        with self._database.write() as db:
            return model_changes.add_model(db, self.app.vault, name, **entry)

    def change_model(self, name: str, **options: Any) -> ModelInfo:
        """Takes the options of `quoth model set`."""
        with self._database.write() as db:
            return model_changes.change_model(db, self.app.vault, catalogue.find_model(db, name), **options)

    def models(self) -> list[ModelInfo]:
        with self._database.read() as db:
            return [ModelInfo.of(model) for model in catalogue.list_models(db)]

    def debug_output(self, turn_id: str) -> str | None:
        """What the model said in a failed turn, if QUOTH_DEBUG_MODEL_OUTPUT is set."""
        with self._database.read() as db:
            _, turn, _ = threads.access_turn(db, self.actor, turn_id)
            return debug.output_of(db, turn.id) if self.app.settings.debug_model_output else None

    def default_model(self) -> str | None:
        with self._database.read() as db:
            model = availability.default_model(db, self.actor.organisation_id)
            return model.name if model else None

    def test_model(self, name: str) -> list[probing.Check]:
        with self._database.read() as db:
            model = catalogue.find_model(db, name)
        caller = Caller(Payer(self.actor.organisation_id, self.actor.person_id), Cancellation())
        frozen = catalogue.freeze(model, model.reasoning)
        return probing.try_model(self.app.gateway, caller, frozen, model.answerer)

    def limit_models(self, kb: str, limit: Limit | None = None) -> policies.ModelPolicy:
        """Which models may see a knowledge base's text. With a `limit`, that replaces the present one."""
        with self._database.write() as db:
            base_id = policies.base_named(db, self.actor, kb)
            if limit is not None:
                policies.set_policy(db, self.app.settings, self.actor, base_id, limit)
            return policies.read_policy(db, self.app.settings, self.actor, base_id)

    def remove_model(self, name: str) -> None:
        with self._database.write() as db:
            model_changes.remove_model(db, catalogue.find_model(db, name))

    def usage(self) -> dict[str, reports.Usage]:
        """By model, for all time."""
        return self.usage_report().models

    def usage_report(self, since: date | None = None, until: date | None = None) -> reports.Report:
        with self._database.read() as db:
            return reports.report(db, reports.Selection(self.actor.organisation_id, None, since, until))

    def _add(self, origin: Origin, kb: str | None, options: Options, *, thorough: bool) -> str:
        with self._database.write() as db:
            source, change = management.add(
                db, self.app.vault, self.app.storage, self.actor, kb, origin, options
            )
        if thorough or source.manifest is None or change.is_on_trial:
            self._read_or_undo(work.sync(source.id), change)
        elif origin.kind != "mirror":
            self._read_or_undo(work.refresh(source.id), change)
        return source.id

    def _read_or_undo(self, job: Work, change: management.Change) -> None:
        try:
            self._jobs.run(job)
        except BaseException:
            with self._database.write() as db:
                management.undo(db, change)
            self.app.runner.run_due(["erase"])
            raise

    def _complete(self, source_id: str) -> SourceInfo:
        self._jobs.complete(source_id)
        return self.sources([source_id])[0]

    def _indexed_trees(
        self, right: Right, names: Sequence[str] | None, *, to_answer: bool = False
    ) -> list[Tree]:
        """The sources' trees, after building any index that is missing, behind or (`to_answer`) damaged."""

        def current() -> list[Tree]:
            with self._database.read() as db:
                sources = sources_named(db, self.actor, right, None if names is None else _as_list(names))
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


def _as_list(values: Sequence[str]) -> list[str]:
    # A lone string is also a sequence of strings, but never meant as one.
    return [values] if isinstance(values, str) else list(values)
