"""`q.wiki`: the wiki in the Python API. With no server, it runs the jobs that each call needs itself."""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from quoth.app import App
from quoth.base.errors import NotFound
from quoth.knowledge.wiki import export
from quoth.knowledge.wiki.budget import Part
from quoth.knowledge.wiki.contents import WikiContents
from quoth.knowledge.wiki.disagreements import WikiDisagreement
from quoth.knowledge.wiki.editing import WikiChange
from quoth.knowledge.wiki.pages import PageKind
from quoth.knowledge.wiki.reading import READ_TOKENS, WikiFollowed, WikiPageInfo, WikiPageText
from quoth.knowledge.wiki.searching import HITS, SEARCH_TOKENS, WikiHits
from quoth.knowledge.wiki.status import WikiStatus
from quoth.knowledge.wiki.tour.describing import WikiTour
from quoth.knowledge.wiki.wording import Language
from quoth.knowledge.wiki.writing import DEFAULT_CALLS, WikiEstimate
from quoth.platform.metering.money import Amount, to_atoms, to_credits
from quoth.service import disagreements, tours, wiki
from quoth.service.shapes import checked
from quoth.service.tours import StandingBudgetRequest, TourOutline
from quoth.service.wiki import PageGroup, WikiEdit, WikiRelease, WikiRestore, WikiRunRequest, WikiSearch

Names = str | Sequence[str] | None


class LocalWiki:
    def __init__(self, app: App) -> None:
        self._app = app
        self._actor = app.owner

    def build(
        self,
        sources: Names = None,
        *,
        model: str | None = None,
        max_calls: int = DEFAULT_CALLS,
        max_credits: Amount | None = None,
        debate: bool = False,
        only: Part | None = None,
    ) -> list[WikiStatus]:
        """Compile these sources' wikis. With `model`, it also writes a tour and topics, within the budget for each."""
        run = None
        if model is not None:
            credits = _credits(max_credits)
            run = checked(
                WikiRunRequest,
                model=model,
                max_calls=max_calls,
                max_credits=credits,
                debate=debate,
                only=only,
            )
        return wiki.build_wikis_here(self._app, self._actor, _listed(sources), run)

    def catch_up(self) -> None:
        """Compile again the wikis whose sources have changed. No model is called."""
        wiki.catch_up_wikis_here(self._app, self._actor)

    def estimate(
        self, source: str, model: str | None = None, *, debate: bool = False, only: Part | None = None
    ) -> WikiEstimate:
        self.build(source)
        return wiki.estimate_wiki_run(self._app, self._actor, source, model, debate, only)

    def tour(self, source: str) -> WikiTour:
        """Its chapters, which of their sections are out of date, its outline and its standing budget."""
        return tours.get_tour(self._app, self._actor, source)

    def steer(self, source: str, outline: str) -> None:
        """Set the outline that the next run follows. "" gives way to the source's `.quoth/tour.md`."""
        tours.steer_tour(self._app, self._actor, source, checked(TourOutline, text=outline))

    def set_standing_budget(
        self, source: str, *, max_calls: int, model: str | None = None, max_credits: Amount | None = None
    ) -> None:
        """Let a model spend this much each month on the tour's outdated sections, now and after each sync."""
        request = checked(
            StandingBudgetRequest, model=model, max_calls=max_calls, max_credits=_credits(max_credits)
        )
        tours.set_standing_budget(self._app, self._actor, source, request)
        tours.keep_tour_here(self._app, self._actor, source)

    def end_standing_budget(self, source: str) -> None:
        tours.end_standing_budget(self._app, self._actor, source)

    def contents(self, page: str) -> WikiContents:
        """The contents tree of the page's source, opened as far as the page."""
        return tours.get_wiki_contents(self._app, self._actor, page)

    def status(self, sources: Names = None) -> list[WikiStatus]:
        return wiki.describe_wikis(self._app, self._actor, _listed(sources))

    def pages(
        self, sources: Names = None, *, kinds: Collection[PageKind] = (), only: PageGroup | None = None
    ) -> list[WikiPageInfo]:
        return wiki.find_wiki_pages(self._app, self._actor, _listed(sources), kinds, only)

    def read(
        self,
        page: str,
        version: int | None = None,
        *,
        start_line: int = 1,
        max_tokens: int = READ_TOKENS,
        language: Language = "en",
    ) -> WikiPageText:
        """`language`, "en" or "zh", is that of the compiler's headings."""
        return wiki.read_wiki_page(self._app, self._actor, page, version, start_line, max_tokens, language)

    def follow(
        self, page: str, *, depth: int = 1, max_pages: int = 8, max_tokens: int = READ_TOKENS
    ) -> WikiFollowed:
        return wiki.follow_wiki_links(self._app, self._actor, page, depth, max_pages, max_tokens)

    def search(
        self, query: str, sources: Names = None, *, limit: int = HITS, max_tokens: int = SEARCH_TOKENS
    ) -> WikiHits:
        request = checked(
            WikiSearch, query=query, sources=_listed(sources), limit=limit, max_tokens=max_tokens
        )
        return wiki.search_wiki(self._app, self._actor, request)

    def edit(self, page: str, text: str, *, version: int) -> WikiPageInfo:
        """`version` is the number that was read. If the page has moved on, this raises Conflict."""
        request = checked(WikiEdit, text=text, expected_version=version)
        wiki.edit_wiki_page(self._app, self._actor, page, request)
        return self._caught_up(page)

    def restore(self, page: str, earlier: int, *, version: int) -> WikiPageInfo:
        """Save the version `earlier` as the newest. `version` is the present one, as for `edit`."""
        request = checked(WikiRestore, version=earlier, expected_version=version)
        wiki.restore_wiki_page(self._app, self._actor, page, request)
        return self._caught_up(page)

    def release(self, page: str, *, version: int, forget: bool = False) -> None:
        """Hand an edited page back to the compiler. `forget` also deletes its edits from the history, for good."""
        request = checked(WikiRelease, expected_version=version, forget=forget)
        wiki.release_wiki_page(self._app, self._actor, page, request)
        self.catch_up()

    def disagreements(self, sources: Names = None, *, dismissed: bool = False) -> list[WikiDisagreement]:
        """Those that a build or an answer has found, between files that have not changed since."""
        return disagreements.find_disagreements(self._app, self._actor, _listed(sources), dismissed=dismissed)

    def dismiss(self, disagreement: str, *, undo: bool = False) -> None:
        """Keep a disagreement out of answers and pages, for as long as its two sentences stand."""
        change = disagreements.restore_disagreement if undo else disagreements.dismiss_disagreement
        change(self._app, self._actor, disagreement)
        self.catch_up()

    def history(self, page: str) -> list[WikiChange]:
        return wiki.list_wiki_history(self._app, self._actor, page)

    def diff(self, page: str, old: int, new: int) -> str:
        return wiki.diff_wiki_page(self._app, self._actor, page, old, new).unified

    def export(self, folder: str | os.PathLike[str], sources: Names = None) -> int:
        """Write linked Markdown, starting at index.md. Returns the number of files."""
        files = wiki.export_wiki(self._app, self._actor, _listed(sources))
        return export.write_to(Path(folder).expanduser(), files)

    def _caught_up(self, page: str) -> WikiPageInfo:
        saved = wiki.describe_wiki_page(self._app, self._actor, page)
        self.catch_up()
        # Unless that compile has moved it to a renamed file's page.
        with suppress(NotFound):
            return wiki.describe_wiki_page(self._app, self._actor, page)
        return saved


def _credits(amount: Amount | None) -> str | None:
    return None if amount is None else to_credits(to_atoms(amount))


def _listed(sources: Names) -> list[str] | None:
    if sources is None:
        return None
    return [sources] if isinstance(sources, str) else list(sources)
