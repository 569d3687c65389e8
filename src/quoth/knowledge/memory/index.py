"""One person's memories, searchable in this process. It holds terms and vectors; text is read from the database."""

import math
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.knowledge.memory.wording import is_standing
from quoth.lib.index.storage import Array
from quoth.lib.index.words import query_terms, terms
from quoth.platform.store.tables.memory import Memory, MemoryCounter

# BM25's two constants. A term counts once in a memory, as they are so short.
SATURATION = 1.2
LENGTH_WEIGHT = 0.5

_COLUMNS = select(
    *(Memory.id, Memory.text, Memory.valid_from, Memory.valid_until, Memory.superseded_at),
    *(Memory.vector, Memory.vector_spec),
).order_by(Memory.created_at)


class MemoryIndex:
    def __init__(self, counter: MemoryCounter, spec: str | None) -> None:
        self.erasures = counter.erasures
        self.changes = 0
        self._person_id = counter.person_id
        self._spec = spec
        self._ids: list[str] = []
        self._places: dict[str, int] = {}
        self._postings: dict[str, list[int]] = defaultdict(list)
        self._standing: list[int] = []
        # For each memory: its number of terms, and when it starts and ends.
        self._facts = np.empty((0, 3))
        self._vectors: Array | None = None
        self._has_vector = np.empty(0, bool)

    def __len__(self) -> int:
        return len(self._ids)

    def catch_up(self, db: Session, changes: int) -> None:
        query = _COLUMNS.where(Memory.person_id == self._person_id, Memory.changed > self.changes)
        rows = db.connection().execute(query).all()
        added = []
        for row in rows:
            if row.id not in self._places and row.superseded_at is None:
                added.append((self._add(row.id, row.text), row.valid_from.timestamp(), _end(row.valid_until)))
        self._facts = np.concatenate([self._facts, np.array(added).reshape(-1, 3)])
        self._has_vector = np.pad(self._has_vector, (0, len(added)))
        for row in rows:
            if row.superseded_at is not None and row.id in self._places:
                self._facts[self._places[row.id], 2] = 0
            elif row.vector is not None and row.vector_spec == self._spec:
                self._set_vector(self._places[row.id], np.frombuffer(row.vector, np.float16))
        self.changes = changes

    def by_words(self, query: str, limit: int, at: datetime | None, least_share: float = 0) -> list[str]:
        """The best of those valid `at` that time, or of all. Each holds `least_share` of the query's terms."""
        wanted = set(query_terms(query))
        scores, held = np.zeros(len(self)), np.zeros(len(self))
        for term in wanted & self._postings.keys():
            places = np.array(self._postings[term])
            scores[places] += math.log(1 + (len(self) - len(places) + 0.5) / (len(places) + 0.5))
            held[places] += 1
        lengths = self._facts[:, 0] / max(1, self._facts[:, 0].mean() if len(self) else 1)
        scores /= 1 + SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * lengths)
        return self._best(scores, (held >= max(1, least_share * len(wanted))) & self._valid(at), limit)

    def by_meaning(self, vector: Sequence[float], least: float, limit: int, at: datetime) -> list[str]:
        if self._vectors is None:
            return []
        # Not `@`: BLAS would start threads that spin against every other request.
        known = np.vecdot(self._vectors[: len(self)], unit(vector))
        cosines = np.pad(known, (0, len(self) - len(known)))
        return self._best(cosines, (cosines >= least) & self._valid(at), limit)

    def standing(self, at: datetime) -> list[str]:
        valid = self._valid(at)
        return [self._ids[place] for place in reversed(self._standing) if valid[place]]

    def newest(self, limit: int, at: datetime) -> list[str]:
        return self._best(np.zeros(len(self)), self._valid(at), limit)

    def has_vectors(self, at: datetime) -> bool:
        return bool((self._valid(at) & self._has_vector).any())

    def lacks_vectors(self, at: datetime) -> bool:
        return self._spec is not None and bool((self._valid(at) & ~self._has_vector).any())

    def _add(self, memory_id: str, text: str) -> int:
        place = self._places[memory_id] = len(self)
        self._ids.append(memory_id)
        for term in (held := set(terms(text))):
            self._postings[term].append(place)
        if is_standing(text):
            self._standing.append(place)
        return len(held)

    def _set_vector(self, place: int, vector: Array) -> None:
        if self._vectors is None:
            self._vectors = np.zeros((len(self), len(vector)), np.float32)
        if place >= len(self._vectors):
            spare = len(self) + len(self) // 8 - len(self._vectors)
            self._vectors = np.pad(self._vectors, ((0, spare), (0, 0)))
        self._vectors[place], self._has_vector[place] = vector, True

    def _valid(self, at: datetime | None) -> Array:
        _, starts, ends = self._facts.T
        valid: Array = ends > 0 if at is None else (starts <= at.timestamp()) & (ends > at.timestamp())
        return valid

    def _best(self, scores: Array, allowed: Array, limit: int) -> list[str]:
        # Reversed, so that of two equal scores the newer memory wins.
        places = np.flatnonzero(allowed)[::-1]
        return [self._ids[place] for place in places[np.argsort(-scores[places], kind="stable")[:limit]]]


def unit(vector: Sequence[float]) -> Array:
    array = np.asarray(vector, np.float32)
    return array / np.float32(np.linalg.norm(array) or 1)


def _end(valid_until: datetime | None) -> float:
    return valid_until.timestamp() if valid_until else math.inf
