"""Without a server: running the wiki's jobs in the caller's thread."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import select

from quoth.base.errors import Conflict, Unavailable
from quoth.knowledge.sources import derived, work
from quoth.knowledge.sources.foreground import TRIES, Foreground
from quoth.knowledge.wiki.compiling import SOURCE_CHANGED
from quoth.knowledge.wiki.status import last_run
from quoth.platform.jobs.queue import Work
from quoth.platform.store.database import Database
from quoth.platform.store.tables.sources import Source, SourceShare
from quoth.platform.store.tables.wiki import Wiki

# A job that fails with one of these keeps what it has done, and gets further the next time.
_WORTH_ANOTHER_TRY = (SOURCE_CHANGED, "revision_unavailable", "wiki_deadline")


@dataclass(frozen=True)
class WikiJobs:
    database: Database
    jobs: Foreground

    def compile(self, source_ids: Sequence[str]) -> None:
        """Compile and index the wikis of these sources' knowledge bases."""
        with self.database.read() as db:
            bases = db.scalars(
                select(Source.knowledge_base_id).where(Source.id.in_(source_ids)).distinct()
            ).all()
            into = select(Wiki.knowledge_base_id).join(
                SourceShare, SourceShare.knowledge_base_id == Wiki.knowledge_base_id
            )
            sharing = db.scalars(into.where(SourceShare.source_id.in_(source_ids)).distinct()).all()
        # Those that the sources are shared into compare them with their own, so they come last.
        for base_id in (*bases, *sharing):
            self._run(work.compile_wiki(base_id))
            # Without vectors, search is by words.
            with suppress(Unavailable):
                self._run(work.index_wiki(base_id))

    def finish_run(self, source_id: str) -> None:
        """Carry a source's run with a model through to its end."""
        while True:
            with self.database.read() as db:
                source = db.get(Source, source_id)
                run = last_run(db, source) if source else None
            if source is None or run is None or run.state != "running":
                return
            self._run(work.write_wiki(source))

    def start_standing_run(self, source: Source) -> None:
        """Spend a source's standing budget on what is out of date, if anything is."""
        with self.database.write() as db:
            derived.queue_standing_run(db, source)
        self._run(work.write_wiki(source))
        self.finish_run(source.id)

    def _run(self, job: Work) -> None:
        for tries_left in reversed(range(TRIES)):
            try:
                self.jobs.run(job)
                return
            except (Conflict, Unavailable) as error:
                if not tries_left or error.code not in _WORTH_ANOTHER_TRY:
                    raise
