"""The ASGI application, with its worker."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import APIRouter, Depends, FastAPI
from fastapi.concurrency import run_in_threadpool
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from quoth.app import App
from quoth.base.version import VERSION
from quoth.interfaces.api import (
    account,
    browsing,
    completions,
    console,
    conversations,
    evidence,
    health,
    knowledge,
    mcp,
    memory,
    models,
    notices,
    organisations,
    permissions,
    remote,
    shares,
    sign_in,
    sign_on,
    sources,
    uploads,
    usage,
    webhooks,
    wiki,
    workspaces,
)
from quoth.interfaces.api.admission import limit_people
from quoth.interfaces.api.edge import Edge, refuse_declared_excess
from quoth.interfaces.api.errors import ErrorResponse, handle_errors
from quoth.interfaces.api.metrics import metrics
from quoth.interfaces.api.web import serve_web_app
from quoth.platform.metering.metrics import Metrics

PREFIX = "/api/v1"
# Unless a route states its own.
MAX_BODY_BYTES = 1024 * 1024
HASHING_REQUESTS = 4

_FEATURES = (
    *(sign_in, sign_on, account, organisations, workspaces, permissions),
    *(sources, uploads, webhooks, browsing),
    *(conversations, evidence, shares, notices, remote),
    *(memory, knowledge, wiki),
    *(console, models, usage),
)


def create_api(app: App, *, takes_jobs: bool = True) -> FastAPI:
    @asynccontextmanager
    async def lifespan(api: FastAPI) -> AsyncIterator[None]:
        api.state.hashing = asyncio.Semaphore(HASHING_REQUESTS)
        api.state.worker = app.start_worker(takes_jobs=takes_jobs)
        try:
            yield
        finally:
            await run_in_threadpool(api.state.worker.stop)

    api = FastAPI(
        title="Quoth",
        version=VERSION,
        lifespan=lifespan,
        openapi_url=f"{PREFIX}/openapi.json",
        # Those pages load their scripts from other sites.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        dependencies=[Depends(refuse_declared_excess)],
        generate_unique_id_function=lambda route: route.name,
        telemetry={
            "tracing": False,
            "metrics": False,
            "logs": False,
            "operation_spans": False,
            "auto_configure": False,
        },
    )
    api.state.quoth = app
    limit_people(api)
    api.state.metrics = Metrics(app.database, app.gateway)
    router = APIRouter(prefix=PREFIX, responses={"4XX": {"model": ErrorResponse, "description": "An error"}})
    for feature in _FEATURES:
        router.include_router(feature.router)
    api.include_router(router)
    # Other people's specifications describe these.
    for base in ("", "/w/{workspace_id}"):
        for protocol in (mcp, completions):
            api.include_router(protocol.router, prefix=base, include_in_schema=False)
    api.include_router(health.router)
    api.add_api_route("/metrics", metrics, include_in_schema=False)
    serve_web_app(api, app)
    handle_errors(api)
    api.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BODY_BYTES)
    api.add_middleware(Edge)
    return api
