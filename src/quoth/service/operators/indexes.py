"""Search indexes: their state, and building them again. Only ids leave here, as a source's name can be content."""

from datetime import datetime

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from quoth.app import App
from quoth.base.errors import Conflict, NotFound
from quoth.knowledge.sources import work
from quoth.knowledge.sources.projections import Projections
from quoth.knowledge.sources.status import State, describe
from quoth.platform.access.audit import audit
from quoth.platform.access.lookups import organisation_of
from quoth.platform.jobs import queue
from quoth.platform.store.tables.memory import Memory, MemoryCounter
from quoth.platform.store.tables.sources import Projection, Source
from quoth.platform.store.tables.wiki import WikiIndex, WikiSource
from quoth.service.operators.authority import OperatorActor, requires
from quoth.service.shapes import Body, Offset, PageSize, Shape


class IndexState(Shape):
    id: str
    files: int
    text_state: State
    search_state: State
    vector_state: State
    synced_at: datetime | None


class EmbeddingModel(Shape):
    model: str
    revision: str
    dimensions: int
    address: str
    instruction: str
    preprocessing: str
    digest: str


class SearchSetup(Shape):
    route: str
    embedding: EmbeddingModel | None
    # False until the built-in model has been downloaded.
    embedding_ready: bool
    rerank_model: str | None


class Rebuilding(Body):
    vectors: bool = False


@requires("viewer")
def get_search_setup(app: App, operator: OperatorActor) -> SearchSetup:
    embeddings = app.embeddings
    return SearchSetup(
        route=app.settings.search_route,
        embedding=EmbeddingModel.model_validate(embeddings.spec) if embeddings.digest else None,
        embedding_ready=embeddings.digest is not None and embeddings.is_ready(),
        rerank_model=app.settings.rerank_model if embeddings.can_rerank else None,
    )


@requires("viewer")
def list_indexes(
    app: App, operator: OperatorActor, offset: Offset = 0, limit: PageSize = 100
) -> list[IndexState]:
    """One for each source, newest first."""
    query = select(Source).order_by(Source.created_at.desc(), Source.id).offset(offset).limit(limit)
    with app.database.read() as db:
        described = describe(db, app.storage, app.projections, db.scalars(query).all())
    return [IndexState.model_validate(source) for source in described]


@requires("admin", fresh_passkey=True)
def rebuild_index(app: App, operator: OperatorActor, source_id: str, request: Rebuilding) -> None:
    """And its wiki's. Rebuilding vectors pays for embedding again, if the embedder has a price."""
    with operator.write(app) as db:
        _rebuild_source_index(db, app.projections, source_id, vectors=request.vectors)
        _rebuild_wiki_index(db, source_id, vectors=request.vectors)


@requires("admin", fresh_passkey=True)
def rebuild_memory_vectors(app: App, operator: OperatorActor) -> None:
    """Everyone's are dropped now, and each person's are made again when their memories are next searched."""
    with operator.write(app) as db:
        # Nothing is queued here, as only a person's search says which organisation pays.
        db.execute(update(Memory).values(vector=None, vector_spec=None))
        # Makes every process drop the vectors that it holds.
        db.execute(update(MemoryCounter).values(erasures=MemoryCounter.erasures + 1))
        audit(db, None, None, "memory_vectors_rebuilt")


def _rebuild_source_index(db: Session, projections: Projections, source_id: str, *, vectors: bool) -> None:
    """The old index serves until the new one is published. Vectors are dropped at once."""
    source = db.get(Source, source_id)
    if source is None:
        raise NotFound("There is no such source.")
    if source.manifest is None:
        raise Conflict("That source has not been synced, so there is nothing to index.", "Retry its sync.")
    if vectors:
        # One that is running would publish the old vectors again.
        if embedding := queue.find(db, work.embed(source.id)):
            queue.withdraw(db, embedding)
        if published := projections.published(db, [source.id]).get((source.id, "vectors")):
            db.execute(delete(Projection).filter_by(source_id=source.id, directory=published.directory))
    projections.index_from_nothing(db, source.id)
    organisation_id = organisation_of(db, source.knowledge_base_id)
    audit(db, organisation_id, None, "index_rebuilt", source=source.id, vectors=vectors)


def _rebuild_wiki_index(db: Session, source_id: str, *, vectors: bool) -> None:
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
