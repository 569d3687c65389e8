"""Rebuilding what wikis and memories are searched by. No page or memory changes."""

from sqlalchemy import delete, update
from sqlalchemy.orm import Session

from quoth.knowledge.sources import work
from quoth.platform.access.audit import audit
from quoth.platform.jobs import queue
from quoth.platform.store.tables.memory import Memory, MemoryCounter
from quoth.platform.store.tables.sources import Source
from quoth.platform.store.tables.wiki import WikiIndex, WikiSource


def rebuild_wiki_index(db: Session, source_id: str, *, vectors: bool) -> None:
    """The one that this source's pages share with the rest of its knowledge base. Search scans them meanwhile."""
    if db.get(WikiSource, source_id) is None:
        return
    base_id = db.get_one(Source, source_id).knowledge_base_id
    # One that is running would publish what it copied from the old index.
    if running := queue.find(db, work.index_wiki(base_id)):
        queue.withdraw(db, running)
    kinds = ("lexical", "vectors") if vectors else ("lexical",)
    db.execute(delete(WikiIndex).filter_by(knowledge_base_id=base_id).where(WikiIndex.kind.in_(kinds)))
    queue.enqueue(db, work.index_wiki(base_id))


def rebuild_memory_vectors(db: Session) -> None:
    """Each person's next recall queues theirs again, which also says which organisation pays."""
    db.execute(update(Memory).values(vector=None, vector_spec=None))
    # Makes every process drop the vectors that it holds.
    db.execute(update(MemoryCounter).values(erasures=MemoryCounter.erasures + 1))
    audit(db, None, None, "memory_vectors_rebuilt")
