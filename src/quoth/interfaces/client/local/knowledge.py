"""The Python API for memory and unified search: `q.memory` and `q.knowledge`."""

from collections.abc import Callable, Sequence
from datetime import datetime

from quoth.app import App
from quoth.base.progress import Progress
from quoth.knowledge.memory import facts
from quoth.knowledge.memory.facts import Fact
from quoth.knowledge.sources import work
from quoth.knowledge.unified import review, service
from quoth.knowledge.unified.references import Kind, Ownership
from quoth.platform.access.lookups import sources_named


class LocalMemory:
    def __init__(self, app: App, progress: Progress) -> None:
        self._app = app
        self._progress = progress

    def add(
        self, text: str, *, valid_from: datetime | None = None, valid_until: datetime | None = None
    ) -> Fact:
        return self._save(text, valid_from, valid_until, None)

    def correct(
        self,
        memory_id: str,
        text: str,
        *,
        valid_from: datetime | None = None,
        valid_until: datetime | None = None,
    ) -> Fact:
        """The new memory. The old one ends now, and stays in its chain."""
        return self._save(text, valid_from, valid_until, memory_id.strip())

    def forget(self, memory_id: str) -> None:
        """Its words have left the disk when this returns."""
        with self._app.database.write() as db:
            self._app.memories.forget(db, self._app.owner, memory_id.strip())
        self._app.runner.run_now(work.ERASE)

    def keep_both(self, memory_id: str) -> None:
        with self._app.database.write() as db:
            facts.keep_both(db, self._app.owner, memory_id.strip())

    def list(self, matching: str = "") -> list[Fact]:
        with self._app.database.read() as db:
            return facts.listing(db, self._app.owner, matching=matching)

    def catch_up(self) -> None:
        """Give new memories their vectors. If that fails, they are recalled by their words meanwhile."""
        self._app.runner.run_due([facts.EMBEDDING_JOB], self._progress)

    def _save(self, text: str, starts: datetime | None, ends: datetime | None, corrects: str | None) -> Fact:
        # A time without a zone is this machine's.
        starts, ends = (moment and moment.astimezone() for moment in (starts, ends))
        with self._app.database.write() as db:
            kept = {} if corrects is None else facts.times_ahead(db, self._app.owner, corrects)
            starts, ends = starts or kept.get("valid_from"), ends or kept.get("valid_until")
            fact = self._app.memories.add(
                db, self._app.owner, text, valid_from=starts, valid_until=ends, corrects=corrects
            )
        self.catch_up()
        return fact


class LocalKnowledge:
    def __init__(self, app: App, memory: LocalMemory, index_sources: Callable[[], object]) -> None:
        self._app = app
        self._knowledge = app.knowledge
        self._memory = memory
        self._index_sources = index_sources

    def search(
        self,
        query: str,
        *,
        scope: Ownership = "all",
        kinds: Sequence[Kind] | None = None,
        documents: Sequence[str] | None = None,
        limit: int = service.DEFAULT_HITS,
        max_tokens: int = service.DEFAULT_TOKENS,
    ) -> service.KnowledgeResults:
        """Each of `documents` is a source's name or id, alone or with a path: `handbook/leave.pdf`."""
        ids = None
        if documents is not None:
            with self._app.database.read() as db:
                ids = [
                    sources_named(db, self._app.owner, "read", [name])[0].id + slash + path
                    for name, slash, path in (document.partition("/") for document in documents)
                ]
        self._memory.catch_up()
        self._index_sources()
        return self._knowledge.search(
            self._app.owner,
            query,
            scope=scope,
            kinds=kinds,
            document_ids=ids,
            limit=limit,
            max_tokens=max_tokens,
        )

    def read(self, reference: str, offset: int | None = None) -> service.Reading:
        return self._knowledge.read(self._app.owner, reference, offset)

    def validate(self, reference: str, quotation: str | None = None) -> service.Validation:
        return self._knowledge.validate(self._app.owner, reference, quotation)

    def trace(self, reference: str) -> service.Trace:
        return self._knowledge.trace(self._app.owner, reference)

    def feedback(self, reference: str, category: review.Category, comment: str = "") -> review.ReviewItem:
        about = self._knowledge.current(self._app.owner, reference)
        with self._app.database.write() as db:
            return review.submit(db, self._app.owner, about, category, comment)
