"""What `quoth worker` runs: a worker, with only the routes that watch over it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI
from fastapi.concurrency import run_in_threadpool

from quoth.app import App
from quoth.interfaces.api import health
from quoth.interfaces.api.errors import handle_errors
from quoth.interfaces.api.metrics import metrics
from quoth.platform.metering.metrics import Metrics


def create_worker_api(app: App) -> FastAPI:
    @asynccontextmanager
    async def lifespan(api: FastAPI) -> AsyncIterator[None]:
        api.state.worker = app.start_worker()
        try:
            yield
        finally:
            await run_in_threadpool(api.state.worker.stop)

    api = FastAPI(
        lifespan=lifespan,
        openapi_url=None,
        telemetry={
            "tracing": False,
            "metrics": False,
            "logs": False,
            "operation_spans": False,
            "auto_configure": False,
        },
    )
    api.state.quoth = app
    api.state.metrics = Metrics(app.database, app.gateway)
    api.include_router(health.router)
    api.add_api_route("/metrics", metrics)
    handle_errors(api)
    return api
