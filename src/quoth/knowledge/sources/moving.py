"""Moving a source, with its wiki, to another knowledge base of its workspace."""

from sqlalchemy import delete, update
from sqlalchemy.orm import Session

from quoth.knowledge.sources import derived
from quoth.platform.store.tables.sources import Source, SourceGrant, SourceShare
from quoth.platform.store.tables.tenancy import KnowledgeBase
from quoth.platform.store.tables.wiki import Wiki, WikiPage, WikiSource


def move_source(db: Session, source: Source, base: KnowledgeBase) -> None:
    """A grant to its whole knowledge base becomes one to the new one."""
    left_id = source.knowledge_base_id
    for table in (SourceShare, SourceGrant):
        db.execute(delete(table).filter_by(source_id=source.id, knowledge_base_id=base.id))
    whole = update(SourceGrant).filter_by(source_id=source.id, knowledge_base_id=left_id)
    db.execute(whole.values(knowledge_base_id=base.id))
    # Erases nothing, but has the wiki that it leaves compiled and indexed afresh.
    derived.erase(db, source, lambda file: False)
    source.knowledge_base_id = base.id
    if db.get(WikiSource, source.id) is None:
        return
    if db.get(Wiki, base.id) is None:
        db.add(Wiki(knowledge_base_id=base.id))
    db.execute(update(WikiPage).filter_by(source_id=source.id).values(knowledge_base_id=base.id))
    derived.touch(db, left_id)
    derived.touch(db, base.id)
    derived.compile_again(db, source)
