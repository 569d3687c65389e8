"""The Python API for memory and unified search: `q.memory` and `q.knowledge`."""

from collections.abc import Sequence
from datetime import date

from quoth.app import App
from quoth.interfaces.client.parts import memory_request
from quoth.knowledge.memory.facts import MAX_MEMORIES, Fact
from quoth.knowledge.unified.conclusions import ConcludedReview
from quoth.knowledge.unified.references import ContentKind
from quoth.knowledge.unified.review import Category
from quoth.knowledge.unified.search import Ownership
from quoth.service import memory, unified_search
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


class LocalMemory:
    def __init__(self, app: App) -> None:
        self._app = app
        self._actor = app.owner

    def add(self, text: str, *, valid_from: date | None = None, valid_until: date | None = None) -> Fact:
        return memory.add_memory(self._app, self._actor, memory_request(text, valid_from, valid_until))

    def correct(
        self,
        memory_id: str,
        text: str,
        *,
        valid_from: date | None = None,
        valid_until: date | None = None,
    ) -> Fact:
        """The new memory. The old one ends now, and stays in its chain."""
        request = memory_request(text, valid_from, valid_until)
        return memory.correct_memory(self._app, self._actor, memory_id.strip(), request)

    def forget(self, memory_id: str) -> None:
        """Its words have left the disk when this returns."""
        memory.forget_memory(self._app, self._actor, memory_id.strip())

    def keep_both(self, memory_id: str) -> None:
        memory.keep_both_memories(self._app, self._actor, memory_id.strip())

    def list(self, matching: str = "") -> list[Fact]:
        return memory.list_memories(self._app, self._actor, matching, limit=MAX_MEMORIES)

    def catch_up(self) -> None:
        memory.embed_memories_here(self._app)


class LocalKnowledge:
    def __init__(self, app: App) -> None:
        self._app = app
        self._actor = app.owner

    def search(
        self,
        query: str,
        *,
        scope: Ownership = "all",
        kinds: Sequence[ContentKind] | None = None,
        documents: Sequence[str] | None = None,
        limit: int = unified_search.DEFAULT_HITS,
        max_tokens: int = unified_search.DEFAULT_TOKENS,
    ) -> KnowledgeResults:
        """Each of `documents` is a source's name or id, alone or with a path: `handbook/leave.pdf`."""
        ids = (
            None
            if documents is None
            else unified_search.identify_documents(self._app, self._actor, documents)
        )
        request = checked(
            KnowledgeQuery,
            query=query,
            scope=scope,
            kinds=None if kinds is None else list(kinds),
            document_ids=ids,
            limit=limit,
            max_tokens=max_tokens,
        )
        return unified_search.search_knowledge(self._app, self._actor, request)

    def read(self, reference: str, offset: int | None = None) -> KnowledgeText:
        request = checked(ReadRequest, reference=reference, offset=offset)
        return unified_search.read_knowledge(self._app, self._actor, request)

    def validate(self, reference: str, quotation: str | None = None) -> Validation:
        request = checked(ValidateRequest, reference=reference, quotation=quotation)
        return unified_search.validate_knowledge(self._app, self._actor, request)

    def trace(self, reference: str) -> KnowledgeTrace:
        return unified_search.trace_knowledge(self._app, self._actor, checked(Referred, reference=reference))

    def feedback(self, reference: str, category: Category, comment: str = "") -> Submitted:
        request = checked(KnowledgeFeedbackRequest, reference=reference, category=category, comment=comment)
        return unified_search.give_knowledge_feedback(self._app, self._actor, request)

    def reviews(self) -> list[ConcludedReview]:
        """What reviews concluded about your feedback, and about others' on sources that you edit."""
        return unified_search.list_review_conclusions(self._app, self._actor)
