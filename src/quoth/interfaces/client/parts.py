"""The parts of a `Client` that commands reach as `q.memory`, `q.knowledge` and `q.wiki`."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Protocol

from quoth.knowledge.memory.facts import Fact
from quoth.knowledge.unified.conclusions import ConcludedReview
from quoth.knowledge.unified.references import ContentKind
from quoth.knowledge.unified.review import Category
from quoth.knowledge.unified.search import Ownership
from quoth.knowledge.wiki.budget import Part
from quoth.knowledge.wiki.disagreements import WikiDisagreement
from quoth.knowledge.wiki.editing import WikiChange
from quoth.knowledge.wiki.reading import WikiPageInfo, WikiPageText
from quoth.knowledge.wiki.searching import WikiHits
from quoth.knowledge.wiki.status import WikiStatus
from quoth.knowledge.wiki.tour.describing import WikiTour
from quoth.knowledge.wiki.wording import Language
from quoth.knowledge.wiki.writing import WikiEstimate
from quoth.service.memory import MemoryRequest
from quoth.service.shapes import checked
from quoth.service.unified_results import (
    KnowledgeResults,
    KnowledgeText,
    KnowledgeTrace,
    Submitted,
    Validation,
)
from quoth.service.wiki import PageGroup


class MemoryClient(Protocol):
    def add(self, text: str, *, valid_from: date | None, valid_until: date | None) -> Fact: ...

    def correct(
        self, memory_id: str, text: str, *, valid_from: date | None, valid_until: date | None
    ) -> Fact: ...

    def forget(self, memory_id: str) -> None: ...

    def keep_both(self, memory_id: str) -> None: ...

    def list(self, matching: str) -> list[Fact]: ...


class KnowledgeClient(Protocol):
    def search(
        self,
        query: str,
        *,
        scope: Ownership,
        kinds: Sequence[ContentKind] | None,
        documents: Sequence[str] | None,
        limit: int,
    ) -> KnowledgeResults: ...

    def read(self, reference: str, offset: int | None) -> KnowledgeText: ...

    def validate(self, reference: str, quotation: str | None) -> Validation: ...

    def trace(self, reference: str) -> KnowledgeTrace: ...

    def feedback(self, reference: str, category: Category, comment: str) -> Submitted: ...

    def reviews(self) -> list[ConcludedReview]: ...


class WikiClient(Protocol):
    """Sources are given by id. None stands for all of them."""

    def status(self, sources: list[str] | None) -> list[WikiStatus]: ...

    def build(
        self,
        sources: list[str] | None,
        *,
        model: str | None = ...,
        max_calls: int = ...,
        max_credits: str | None = ...,
        debate: bool = ...,
        only: Part | None = ...,
    ) -> list[WikiStatus]: ...

    def catch_up(self) -> None: ...

    def estimate(
        self, source: str, model: str | None, *, debate: bool, only: Part | None
    ) -> WikiEstimate: ...

    def tour(self, source: str) -> WikiTour: ...

    def steer(self, source: str, outline: str) -> None: ...

    def set_standing_budget(
        self, source: str, *, max_calls: int, model: str | None, max_credits: str | None
    ) -> None: ...

    def end_standing_budget(self, source: str) -> None: ...

    def pages(self, sources: list[str] | None, *, only: PageGroup | None) -> list[WikiPageInfo]: ...

    def read(
        self, page: str, version: int | None, *, max_tokens: int, language: Language
    ) -> WikiPageText: ...

    def search(self, query: str, sources: list[str] | None, *, limit: int, max_tokens: int) -> WikiHits: ...

    def edit(self, page: str, text: str, *, version: int) -> WikiPageInfo: ...

    def restore(self, page: str, earlier: int, *, version: int) -> WikiPageInfo: ...

    def release(self, page: str, *, version: int, forget: bool) -> None: ...

    def disagreements(self, sources: list[str] | None, *, dismissed: bool) -> list[WikiDisagreement]: ...

    def dismiss(self, disagreement: str, *, undo: bool) -> None: ...

    def history(self, page: str) -> list[WikiChange]: ...

    def diff(self, page: str, old: int, new: int) -> str: ...

    def export(self, folder: Path, sources: list[str] | None) -> int: ...


def memory_request(text: str, valid_from: date | None, valid_until: date | None) -> MemoryRequest:
    """A time without a zone is this machine's. One that is None is left unset, so that a correction keeps it.

    A plain day counts whole, at either end.
    """
    times = {"valid_from": _moment(valid_from, days_on=0), "valid_until": _moment(valid_until, days_on=1)}
    return checked(MemoryRequest, text=text, **{name: at.astimezone() for name, at in times.items() if at})


def _moment(given: date | None, days_on: int) -> datetime | None:
    if given is None or isinstance(given, datetime):
        return given
    # The last days of the calendar have no morrow, and are refused as too late in any case.
    return datetime.combine(min(given, date(9999, 1, 1)) + timedelta(days_on), time())
