"""`q.wiki`: the wiki in the Python API. With no server, it runs the jobs that each call needs itself."""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from quoth.base.errors import Conflict, QuothError, Unavailable
from quoth.knowledge.sources import work
from quoth.knowledge.sources.foreground import TRIES, Foreground
from quoth.knowledge.wiki import export
from quoth.knowledge.wiki.compiling import SOURCE_CHANGED
from quoth.knowledge.wiki.editing import Change
from quoth.knowledge.wiki.pages import Kind
from quoth.knowledge.wiki.reading import READ_TOKENS, Followed, Page, PageInfo
from quoth.knowledge.wiki.searching import HITS, SEARCH_TOKENS, PageHits
from quoth.knowledge.wiki.wikis import Group, WikiInfo, Wikis
from quoth.knowledge.wiki.writing import DEFAULT_CALLS, Estimate
from quoth.platform.access.lookups import sources_named
from quoth.platform.access.predicate import Actor
from quoth.platform.jobs.queue import Work
from quoth.platform.metering.money import Amount
from quoth.platform.store.database import Database

Names = str | Sequence[str] | None


class LocalWiki:
    def __init__(self, database: Database, wikis: Wikis, jobs: Foreground, actor: Actor) -> None:
        self._database = database
        self._wikis = wikis
        self._jobs = jobs
        self._actor = actor

    def build(
        self,
        sources: Names = None,
        *,
        model: str | None = None,
        max_calls: int = DEFAULT_CALLS,
        max_credits: Amount | None = None,
        debate: bool = False,
    ) -> list[WikiInfo]:
        """Compile these sources' wikis. With `model`, it also writes pages, within the budget for each source."""
        with self._database.read() as db:
            rows = sources_named(db, self._actor, "read", _listed(sources))
        for source in rows:
            self._wikis.request(self._actor, source.id)
        for source in rows if model is not None else ():
            self._wikis.writer.start(
                self._actor,
                source.id,
                model,
                max_calls=max_calls,
                max_credits=max_credits,
                with_debate=debate,
            )
            try:
                while (run := self.status(source.id)[0].run) and run.state == "running":
                    self._run(work.write_wiki(source))
            except BaseException:
                # Or a server would carry on later, and spend what was meant to be stopped.
                with suppress(QuothError):
                    self._wikis.writer.stop(self._actor, source.id)
                raise
        for base_id in dict.fromkeys(source.knowledge_base_id for source in rows):
            self._run(work.compile_wiki(base_id))
            # Without vectors, search is by words.
            with suppress(Unavailable):
                self._run(work.index_wiki(base_id))
        return self.status([source.id for source in rows])

    def catch_up(self) -> None:
        """Compile again the wikis whose sources have changed. No model is called."""
        if behind := [info.source_id for info in self.status() if info.state in ("building", "failed")]:
            self.build(behind)

    def estimate(self, source: str, model: str | None = None, *, debate: bool = False) -> Estimate:
        self.build(source)
        return self._wikis.writer.estimate(self._actor, source, model, with_debate=debate)

    def status(self, sources: Names = None) -> list[WikiInfo]:
        return self._wikis.describe(self._actor, _listed(sources))

    def pages(
        self, sources: Names = None, *, kinds: Collection[Kind] = (), only: Group | None = None
    ) -> list[PageInfo]:
        return self._wikis.pages(self._actor, _listed(sources), kinds, only)

    def read(
        self, page: str, version: int | None = None, *, start_line: int = 1, max_tokens: int = READ_TOKENS
    ) -> Page:
        return self._wikis.read(self._actor, page, version, start_line=start_line, max_tokens=max_tokens)

    def follow(
        self, page: str, *, depth: int = 1, max_pages: int = 8, max_tokens: int = READ_TOKENS
    ) -> Followed:
        return self._wikis.follow(self._actor, page, depth=depth, max_pages=max_pages, max_tokens=max_tokens)

    def search(
        self, query: str, sources: Names = None, *, limit: int = HITS, max_tokens: int = SEARCH_TOKENS
    ) -> PageHits:
        return self._wikis.search(self._actor, query, _listed(sources), limit=limit, max_tokens=max_tokens)

    def edit(self, page: str, text: str, *, version: int) -> PageInfo:
        """`version` is the number that was read. If the page has moved on, this raises Conflict."""
        return self._wikis.edit(self._actor, page, text, version)

    def release(self, page: str, *, version: int) -> None:
        """Hand an edited page back to the compiler."""
        self._wikis.release(self._actor, page, version)
        self.catch_up()

    def history(self, page: str) -> list[Change]:
        return self._wikis.history(self._actor, page)

    def diff(self, page: str, old: int, new: int) -> str:
        return self._wikis.diff(self._actor, page, old, new)

    def export(self, folder: str | os.PathLike[str], sources: Names = None) -> int:
        """Write linked Markdown, starting at index.md. Returns the number of files."""
        return export.write_to(Path(folder).expanduser(), self._wikis.export(self._actor, _listed(sources)))

    def _run(self, job: Work) -> None:
        for tries_left in reversed(range(TRIES)):
            try:
                self._jobs.run(job)
                return
            except (Conflict, Unavailable) as error:
                if not tries_left or error.code not in (
                    SOURCE_CHANGED,
                    "revision_unavailable",
                    "wiki_deadline",
                ):
                    raise


def _listed(sources: Names) -> Sequence[str] | None:
    return [sources] if isinstance(sources, str) else sources
