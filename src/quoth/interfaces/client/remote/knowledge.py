"""Memory and unified search on a server."""

from collections.abc import Sequence
from datetime import date

from quoth.interfaces.client.parts import memory_request
from quoth.interfaces.client.remote.connection import Connection, segment
from quoth.interfaces.client.remote.sources import RemoteSources
from quoth.knowledge.memory.facts import Fact
from quoth.knowledge.unified.conclusions import ConcludedReview
from quoth.knowledge.unified.references import ContentKind
from quoth.knowledge.unified.review import Category
from quoth.knowledge.unified.search import Ownership
from quoth.service.shapes import checked
from quoth.service.unified_results import (
    KnowledgeResults,
    KnowledgeText,
    KnowledgeTrace,
    Submitted,
    Validation,
)
from quoth.service.unified_search import (
    KnowledgeFeedbackRequest,
    KnowledgeQuery,
    ReadRequest,
    Referred,
    ValidateRequest,
)

PAGE = 200


class RemoteMemory:
    def __init__(self, connection: Connection) -> None:
        self._api = connection

    def add(self, text: str, *, valid_from: date | None, valid_until: date | None) -> Fact:
        return self._api.send(Fact, "POST memories", memory_request(text, valid_from, valid_until))

    def correct(
        self, memory_id: str, text: str, *, valid_from: date | None, valid_until: date | None
    ) -> Fact:
        request = memory_request(text, valid_from, valid_until)
        return self._api.send(Fact, f"POST memories/{segment(memory_id)}/corrections", request)

    def forget(self, memory_id: str) -> None:
        self._api.call("DELETE", f"memories/{segment(memory_id)}")

    def keep_both(self, memory_id: str) -> None:
        self._api.call("DELETE", f"memories/{segment(memory_id)}/conflicts")

    def list(self, matching: str) -> list[Fact]:
        found: list[Fact] = []
        while True:
            after = found[-1].id if found else None
            page = self._api.fetch(list[Fact], "memories", q=matching, limit=PAGE, after=after)
            found += page
            if len(page) < PAGE:
                return found


class RemoteKnowledge:
    def __init__(self, connection: Connection, sources: RemoteSources) -> None:
        self._api = connection
        self._sources = sources

    def search(
        self,
        query: str,
        *,
        scope: Ownership,
        kinds: Sequence[ContentKind] | None,
        documents: Sequence[str] | None,
        limit: int,
    ) -> KnowledgeResults:
        request = checked(
            KnowledgeQuery,
            query=query,
            scope=scope,
            kinds=None if kinds is None else list(kinds),
            document_ids=None if documents is None else self._identified(documents),
            limit=limit,
        )
        return self._api.send(KnowledgeResults, "POST knowledge/search", request)

    def read(self, reference: str, offset: int | None) -> KnowledgeText:
        request = checked(ReadRequest, reference=reference, offset=offset)
        return self._api.send(KnowledgeText, "POST knowledge/read", request)

    def validate(self, reference: str, quotation: str | None) -> Validation:
        request = checked(ValidateRequest, reference=reference, quotation=quotation)
        return self._api.send(Validation, "POST knowledge/validate", request)

    def trace(self, reference: str) -> KnowledgeTrace:
        return self._api.send(KnowledgeTrace, "POST knowledge/trace", checked(Referred, reference=reference))

    def feedback(self, reference: str, category: Category, comment: str) -> Submitted:
        request = checked(KnowledgeFeedbackRequest, reference=reference, category=category, comment=comment)
        return self._api.send(Submitted, "POST knowledge/feedback", request)

    def reviews(self) -> list[ConcludedReview]:
        return self._api.fetch(list[ConcludedReview], "knowledge/reviews")

    def _identified(self, documents: Sequence[str]) -> list[str]:
        """The documents, each with its source's id in place of its name."""
        parts = [document.partition("/") for document in documents]
        source_ids = self._sources.scope([name for name, _, _ in parts])
        return [
            source_id + slash + path for source_id, (_, slash, path) in zip(source_ids, parts, strict=True)
        ]
