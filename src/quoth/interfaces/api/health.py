"""For whatever starts processes and routes requests to them."""

from fastapi import APIRouter, Request

from quoth.base.errors import Unavailable
from quoth.interfaces.api.dependencies import Quoth

router = APIRouter(tags=["operations"])


@router.get("/healthz")
async def health(request: Request) -> dict[str, str]:
    """Liveness: fails only if restarting this process would help, so not when the database is away."""
    if request.app.state.worker.has_died:
        raise Unavailable("This process's worker has died.", "Restart it.", code="runtime_unavailable")
    return {"status": "ok"}


@router.get("/readyz")
def readiness(app: Quoth, request: Request) -> dict[str, str]:
    """Readiness: the database answers and is this release's, the data folder is there, and no stop has begun."""
    if not request.app.state.worker.is_running:
        raise Unavailable("This process is stopping.", "Use another.", code="runtime_unavailable")
    try:
        app.database.check()
    except Unavailable as error:
        # Anyone may ask, and the database's own words can name its address.
        raise Unavailable("The database cannot be used.", "Run `quoth doctor`.", code=error.code) from None
    if not app.storage.root.is_dir():
        raise Unavailable("The data folder is missing.", "Mount it again.", code="folder_missing")
    return {"status": "ok"}
