"""Jobs and the state of indexes, by id alone."""

from datetime import datetime

from fastapi import APIRouter
from sqlalchemy import select

from quoth.interfaces.api.console.guard import Admin, Support, Viewer
from quoth.interfaces.api.dependencies import Quoth
from quoth.knowledge.sources.status import State, describe
from quoth.platform.store.tables.sources import Source
from quoth.service.operations import jobs, rebuilding
from quoth.service.shapes import Body, Offset, PageSize, Shape

router = APIRouter()


class JobInfo(Shape):
    id: str
    kind: str
    source_id: str | None
    organisation_id: str | None
    state: str
    tries: int
    error_code: str | None
    due_at: datetime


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


@router.get("/jobs")
def list_jobs(app: Quoth, _: Viewer, offset: Offset = 0, limit: PageSize = 100) -> list[JobInfo]:
    """Those in trouble first. A finished job is not listed."""
    with app.database.read() as db:
        return [JobInfo.model_validate(job) for job in jobs.list_jobs(db, offset, limit)]


@router.post("/jobs/{job_id}/retry", status_code=204)
def retry_job(me: Support, job_id: str) -> None:
    with me.write() as db:
        jobs.retry(db, job_id)


@router.get("/search")
def get_search_setup(app: Quoth, _: Viewer) -> SearchSetup:
    embeddings = app.embeddings
    return SearchSetup(
        route=app.settings.search_route,
        embedding=EmbeddingModel.model_validate(embeddings.spec) if embeddings.digest else None,
        embedding_ready=embeddings.digest is not None and embeddings.is_ready(),
        rerank_model=app.settings.rerank_model if embeddings.can_rerank else None,
    )


@router.get("/indexes")
def list_indexes(app: Quoth, _: Viewer, offset: Offset = 0, limit: PageSize = 100) -> list[IndexState]:
    """One for each source, newest first."""
    query = select(Source).order_by(Source.created_at.desc(), Source.id).offset(offset).limit(limit)
    with app.database.read() as db:
        described = describe(db, app.storage, app.projections, db.scalars(query).all())
    return [IndexState.model_validate(source) for source in described]


@router.post("/indexes/{source_id}/rebuild", status_code=204)
def rebuild_index(app: Quoth, me: Admin, source_id: str, body: Rebuilding) -> None:
    """And its wiki's. Rebuilding vectors pays for embedding again, if the embedder has a price."""
    with me.write() as db:
        jobs.rebuild(db, app.projections, source_id, vectors=body.vectors)
        rebuilding.rebuild_wiki_index(db, source_id, vectors=body.vectors)


@router.post("/memories/rebuild", status_code=204)
def rebuild_memory_vectors(me: Admin) -> None:
    """Everyone's are dropped now, and each person's are made again when their memories are next searched."""
    with me.write() as db:
        rebuilding.rebuild_memory_vectors(db)
