"""Context building and unified search over 10,000 memories and 10,000 documents, beside plain ranked search.

python benchmarks/knowledge.py [--vectors]
"""

import os
import random
import statistics
import sys
import tempfile
import time
from itertools import accumulate
from pathlib import Path

import quoth

COUNT = 10_000
TURNS = 40
RUNS = 200
OLDEST_MEMORY = "My locker combination is kept in the vermilion notebook."
OLDEST_DOCUMENT = "The heliotrope warehouse closes at noon on Fridays."

chance = random.Random(8)
SYLLABLES = [a + b for a in "bdfgklmnprstvz" for b in "aeiou"]
WORDS = ["".join(chance.choices(SYLLABLES, k=3)) for _ in range(20_000)]
# Zipf's law, so that queries meet both common and rare words.
WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def text(words):
    return " ".join(chance.choices(WORDS, cum_weights=WEIGHTS, k=words))


def measure(name, action):
    action(text(4))
    times = []
    for _ in range(RUNS):
        query, started = text(4), time.perf_counter()
        action(query)
        times.append(1000 * (time.perf_counter() - started))
    print(
        f"{name:<28}median {statistics.median(times):6.1f} ms   p95 {statistics.quantiles(times, n=20)[-1]:6.1f} ms"
    )


def main():
    has_vectors = "--vectors" in sys.argv
    os.environ["QUOTH_SEARCH_ROUTE"] = "hybrid" if has_vectors else "lexical"
    with tempfile.TemporaryDirectory() as scratch, quoth.open(Path(scratch, "home")) as q:
        (folder := Path(scratch, "documents")).mkdir()
        for number in range(COUNT):
            (folder / f"{number:05}.txt").write_text(f"{text(30)}.\n" if number else OLDEST_DOCUMENT)
        q.add(folder, embed=has_vectors)
        for number in range(COUNT):
            with q.app.database.write() as db:
                q.app.memories.add(db, q.actor, text(9) if number else OLDEST_MEMORY)
        q.memory.catch_up()
        conversation = None
        for _ in range(TURNS):
            conversation = q.ask(f"{text(12)}?", conversation=conversation).conversation_id

        def context(query):
            return q.app.contexts.snapshot(q.actor, query, conversation_id=conversation)

        def first(query, kind):
            return next(hit.preview for hit in q.knowledge.search(query).hits if hit.reference.kind == kind)

        print(
            "The oldest memory is recalled:",
            context("Where is my locker combination?").memories[0].text == OLDEST_MEMORY,
        )
        print("The oldest memory is found:", first("locker combination", "memory") == OLDEST_MEMORY)
        print("The oldest document is found:", first("heliotrope warehouse", "document") == OLDEST_DOCUMENT)
        measure("Ranked search alone", lambda query: q.search(query, limit=8))
        measure("Unified search", q.knowledge.search)
        measure("Context building", context)


if __name__ == "__main__":
    main()
