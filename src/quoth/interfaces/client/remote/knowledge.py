"""Memory and unified search on a server."""

import builtins
from collections.abc import Sequence
from datetime import datetime
from types import SimpleNamespace

from quoth.interfaces.client.remote.connection import Connection, rebuilt, segment
from quoth.interfaces.client.remote.sources import RemoteSources
from quoth.knowledge.memory.facts import Fact
from quoth.knowledge.unified import service

PAGE = 200


class RemoteMemory:
    def __init__(self, connection: Connection) -> None:
        self._api = connection

    def add(self, text: str, **valid: datetime | None) -> Fact:
        return self._save("memories", text, valid)

    def correct(self, memory_id: str, text: str, **valid: datetime | None) -> Fact:
        return self._save(f"memories/{segment(memory_id)}/corrections", text, valid)

    def forget(self, memory_id: str) -> None:
        self._api.call("DELETE", f"memories/{segment(memory_id)}")

    def keep_both(self, memory_id: str) -> None:
        self._api.call("DELETE", f"memories/{segment(memory_id)}/conflicts")

    def list(self, matching: str = "") -> builtins.list[Fact]:
        found = page = self._api.get("memories", q=matching, limit=PAGE)
        while len(page) == PAGE:
            page = self._api.get("memories", q=matching, limit=PAGE, after=page[-1]["id"])
            found = found + page
        return rebuilt(builtins.list[Fact], found)

    def _save(self, path: str, text: str, valid: dict[str, datetime | None]) -> Fact:
        # A time without a zone is this machine's.
        moments = {name: moment.astimezone().isoformat() for name, moment in valid.items() if moment}
        return rebuilt(Fact, self._api.post(path, text=text, **moments))


class RemoteKnowledge:
    def __init__(self, connection: Connection, sources: RemoteSources) -> None:
        self._api = connection
        self._sources = sources

    def search(
        self, query: str, *, documents: Sequence[str] | None = None, **options: object
    ) -> service.KnowledgeResults:
        ids = None
        if documents is not None:
            parts = [document.partition("/") for document in documents]
            named = self._sources.scope([name for name, _, _ in parts])
            ids = [source_id + slash + path for source_id, (_, slash, path) in zip(named, parts, strict=True)]
        found = self._api.post("knowledge/search", query=query, document_ids=ids, **options)
        return rebuilt(service.KnowledgeResults, found)

    def read(self, reference: str, offset: int | None = None) -> service.Reading:
        return rebuilt(service.Reading, self._api.post("knowledge/read", reference=reference, offset=offset))

    def validate(self, reference: str, quotation: str | None = None) -> service.Validation:
        checked = self._api.post("knowledge/validate", reference=reference, quotation=quotation)
        return rebuilt(service.Validation, checked)

    def trace(self, reference: str) -> service.Trace:
        return rebuilt(service.Trace, self._api.post("knowledge/trace", reference=reference))

    def feedback(self, reference: str, category: str, comment: str = "") -> SimpleNamespace:
        """It has only the review item's `id`."""
        sent = self._api.post("knowledge/feedback", reference=reference, category=category, comment=comment)
        return SimpleNamespace(id=sent["id"])
