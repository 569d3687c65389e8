"""The Python API, which the CLI also uses: the data folder's owner at work, with no server.

It passes the same access checks as anyone, and runs the jobs that each call needs itself.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.access import tenancy
from quoth.access.lookups import Right, access_source, knowledge_bases_for, sources_for, sources_named
from quoth.app import App
from quoth.cancellation import Canceled, Cancellation
from quoth.conversations import answers, turns
from quoth.conversations.answers import Answer, OpenedCitation
from quoth.errors import Forbidden, NotFound, QuothError, Unavailable
from quoth.git.remote import is_url
from quoth.jobs.queue import Work
from quoth.knowledge.finding import Hits, Mode, Query
from quoth.knowledge.roots import nothing_to_ask
from quoth.knowledge.tree import Tree
from quoth.metering import catalogue, ledger
from quoth.metering.catalogue import ModelInfo
from quoth.metering.gateway import Caller
from quoth.metering.ledger import Payer, Usage
from quoth.progress import Progress, Step, silent
from quoth.search.indexing import index_is_usable
from quoth.sources import management, work
from quoth.sources.management import Options
from quoth.sources.origins import Origin, check_name, find_origin, is_folder
from quoth.sources.status import SourceInfo, describe
from quoth.store.tables.base import now
from quoth.store.tables.sources import Passage, Source
from quoth.store.tables.tenancy import KnowledgeBase

# How long a question waits for the vectors of changed files.
BRIEF_EMBEDDING_SECONDS = 1.0

Location = str | os.PathLike[str]


class Quoth:
    def __init__(self, home: Path, progress: Progress = silent) -> None:
        self.app = App(home)
        self.actor = tenancy.local_owner(self.app.database)
        self.progress = progress
        self._database = self.app.database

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
        source_id = self._add(origin, kb, Options(name, _as_list(exclude), embed), thorough=True)
        return self._finish(source_id)

    def sync(self, source: str, *, branch: str | None = None, expect: str | None = None) -> SourceInfo:
        """Read a source as it is now. `branch` changes which one a URL follows ("HEAD": its default)."""
        with self._database.write() as db:
            row = access_source(db, self.actor, "edit", source)
            followed = row.branch
            if branch is not None:
                management.switch_branch(db, row, None if branch == "HEAD" else branch, expect)
        try:
            self._run(work.sync(row.id))
        except NotFound:
            with self._database.write() as db:
                db.get_one(Source, row.id).branch = followed
            raise
        return self._finish(row.id)

    def remove(self, source: str, *, file: str | None = None) -> None:
        """Delete a source, or one of its documents. Its text has left the disk when this returns."""
        with self._database.write() as db:
            row = access_source(db, self.actor, "edit", source)
            if file is None:
                management.delete_source(db, row.id)
            else:
                management.delete_document(db, self.app.storage, row, file)
        if file is not None:
            self._run(work.index(row.id))
            self._embed_briefly(row.id)
            self.app.projections.discard_stale_vectors(row)
            self._run(work.tidy(row.id))
            self.app.storage.forget(row.id)
        self._run(work.ERASE)

    def sources(self, names: Sequence[str] | None = None) -> list[SourceInfo]:
        with self._database.read() as db:
            rows = sources_named(db, self.actor, "see", names)
            return describe(db, self.app.storage, self.app.projections, rows)

    def scope(self, places: Sequence[Location]) -> list[str]:
        """Source ids for names, paths and URLs. Paths are synced first, and new ones are added."""
        with self._database.read() as db:
            known = sources_for(db, self.actor, "see")
        names = {name for source in known for name in (source.id, source.name)}
        # All are checked before any is added.
        wanted = [self._place(os.fspath(place), names) for place in places]
        ids = []
        for place in wanted:
            if isinstance(place, Origin):
                ids.append(self._add(place, None, Options(), thorough=False))
                continue
            with self._database.read() as db:
                source = access_source(db, self.actor, "see", place)
            # A name that is also this very folder, as "flask" is from the folder above it, is a path.
            if is_folder(place) and Path(place).resolve() == Path(source.location, source.subfolder):
                self._run(work.refresh(source.id))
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

        def search() -> tuple[Hits, bool]:
            trees = self._indexed_trees("read", sources)
            found = self.app.finder.find(trees, request, caller)
            return Hits(trees, found), bool(found.results.damaged)

        try:
            hits, met_damage = search()
            if not met_damage:
                return hits
        except Unavailable as error:
            # Another process may have just replaced the revision that was being searched.
            if error.code != "revision_unavailable":
                raise
        return search()[0]

    def read(self, source: str, path: str) -> str:
        """A file's text as Quoth holds it."""
        with self._database.read() as db:
            trees = self.app.trees.current(db, [access_source(db, self.actor, "read", source)])
        if not trees:
            raise NotFound(f"{source} has not been synced yet.", "Run `quoth sync`.")
        return trees[0].open(path).document.text

    def ask(self, question: str, sources: Sequence[str] | None = None, model: str | None = None) -> Answer:
        """Answer with the named model, or the first one added, or with quotations if there is none."""
        self.check_question(question, model)
        trees = self._indexed_trees("ask", sources, inspect=True)
        if not any(tree.contents.files for tree in trees):
            raise nothing_to_ask()
        with self._database.write() as db:
            scope = None if sources is None else [tree.source_id for tree in trees]
            job = turns.start_conversation(db, self.actor, question, scope, catalogue.choose_model(db, model))
            lease = self.app.runner.take(db, job, self.progress)
        with suppress(Canceled):
            self.app.runner.run(lease)
        self._keep_house()
        with self._database.read() as db:
            return answers.load_answer(db, self.actor, lease.subject)

    def check_question(self, question: str, model: str | None = None) -> None:
        """Raise what `ask` would about the question or the model, before any slow work is done for it."""
        turns.check_question(question)
        with self._database.read() as db:
            if chosen := catalogue.choose_model(db, model):
                catalogue.freeze(chosen, chosen.reasoning)

    def show(self, citation_id: str) -> OpenedCitation:
        """Open a citation at its own revision, and compare it with the source as it is now."""
        with self._database.read() as db:
            citation = answers.find_citation(db, self.actor, citation_id.strip())
            passage = db.get(Passage, citation.passage_id) if citation.passage_id else None
            sources = sources_for(db, self.actor, "edit", [passage.source_id] if passage else [])
        for source in sources:
            if source.kind != "mirror":
                # The citation opens even when its folder is no longer there.
                with suppress(QuothError):
                    self._run(work.refresh(source.id))
        return answers.open_citation(self._database, self.app.trees, self.actor, citation)

    def add_model(self, name: str, **entry: Any) -> ModelInfo:
        """Takes the options of `quoth model add`, as `profile`, `base_url`, `model_id` and so on."""
        with self._database.write() as db:
            return ModelInfo.of(catalogue.add_model(db, name, **entry))

    def models(self) -> list[ModelInfo]:
        with self._database.read() as db:
            return [ModelInfo.of(model) for model in catalogue.list_models(db)]

    def remove_model(self, name: str) -> None:
        with self._database.write() as db:
            db.delete(catalogue.find_model(db, name))

    def usage(self) -> dict[str, Usage]:
        with self._database.read() as db:
            return ledger.usage_by_model(db, self.actor.organisation_id)

    def _place(self, text: str, names: set[str]) -> Origin | str:
        if text in names:
            return text
        if text.strip() and not (is_url(text) or set(text) & set("/\\~") or os.path.lexists(text)):
            raise NotFound(f"There is no source or folder {text!r}.", "`quoth sources` lists the sources.")
        return find_origin(text, self.app.home)

    def _add(self, origin: Origin, kb: str | None, options: Options, *, thorough: bool) -> str:
        with self._database.write() as db:
            base, is_new_base = self._knowledge_base(db, kb)
            source = management.find_same(db, base, origin, options.name)
            is_new = source is None
            if source is None:
                source = management.register(db, self.app.vault, self.actor, base, origin, options)
            else:
                access_source(db, self.actor, "edit", source.id)
                management.exclude(db, self.app.storage, source, options.excludes)
                source.embed = source.embed if options.embed is None else options.embed
            credentials = source.sealed_credentials
            if origin.credentials is not None:
                source.sealed_credentials = self.app.vault.seal(origin.credentials)
        try:
            if is_new or thorough:
                self._run(work.sync(source.id))
            elif origin.kind != "mirror" or source.manifest is None:
                self._run(work.refresh(source.id))
        except BaseException:
            with self._database.write() as db:
                if is_new:
                    management.delete_source(db, source.id)
                elif kept := db.get(Source, source.id):
                    kept.sealed_credentials = credentials
                if is_new_base:
                    db.delete(db.get_one(KnowledgeBase, base.id))
            self.app.runner.run_due(["erase"])
            raise
        return source.id

    def _knowledge_base(self, db: Session, name: str | None) -> tuple[KnowledgeBase, bool]:
        if name is None:
            return tenancy.personal_knowledge_base(db, self.actor), False
        name = check_name(name, "knowledge base")
        for base in knowledge_bases_for(db, self.actor, "editor"):
            if name in (base.id, base.name):
                return base, False
        if any(name in (base.id, base.name) for base in knowledge_bases_for(db, self.actor, "viewer")):
            raise Forbidden(f"You may not add to {name!r}.", "Ask one of its managers to make you an editor.")
        return tenancy.create_knowledge_base(db, self.actor, name), True

    def _finish(self, source_id: str) -> SourceInfo:
        self._indexed_trees("see", [source_id], inspect=True, wait=True)
        try:
            self._run(work.embed(source_id))
        except Unavailable as error:
            self.progress(Step("without_vectors", str(error)))
        self._keep_house()
        return self.sources([source_id])[0]

    def _indexed_trees(
        self, right: Right, names: Sequence[str] | None, *, inspect: bool = False, wait: bool = False
    ) -> list[Tree]:
        """The sources' trees, after building any index that is missing, behind or (with `inspect`) damaged."""
        names = None if names is None else _as_list(names)
        with self._database.read() as db:
            sources = sources_named(db, self.actor, right, names)
            trees = self.app.trees.current(db, sources)
        due = {source.id for source in sources if source.fresh_index_due and source.fresh_index_due <= now()}
        if inspect:
            indexes = (tree.target.index for tree in trees)
            if damaged := [index for index in indexes if index and not index_is_usable(index)]:
                due.update(self.app.projections.discard(damaged))
        behind = [tree for tree in trees if tree.source_id in due or not tree.is_indexed]
        if not behind:
            return trees
        for tree in behind:
            # With an older index to search meanwhile, another process's build is not waited for.
            self.app.runner.run_now(
                work.index(tree.source_id), self.progress, wait=wait or not tree.target.index
            )
            if tree.target.vectors is not None and not wait:
                self._embed_briefly(tree.source_id)
        self._keep_house()
        with self._database.read() as db:
            return self.app.trees.current(db, sources_named(db, self.actor, right, names))

    def _embed_briefly(self, source_id: str) -> None:
        if self.app.embeddings.is_ready():
            with suppress(Unavailable):
                self.app.runner.run_now(
                    work.embed(source_id), self.progress, wait=False, seconds=BRIEF_EMBEDDING_SECONDS
                )

    def _run(self, job: Work) -> None:
        self.app.runner.run_now(job, self.progress)

    def _keep_house(self) -> None:
        """What a server would have done by now: erase deleted text, and end turns whose process died."""
        with self._database.read() as db:
            overdue = db.scalars(select(Source.id).where(Source.fresh_index_due <= now())).all()
        for source_id in overdue:
            with suppress(QuothError):
                self.app.runner.run_now(work.index(source_id), self.progress, wait=False)
        self.app.runner.run_due(["tidy", "erase", "turn"])


def _as_list(values: Sequence[str]) -> list[str]:
    # A lone string is also a sequence of strings, but never meant as one.
    return [values] if isinstance(values, str) else list(values)
