"""MCP over HTTP. Nothing is kept between requests, so any server process can take any of them."""

from contextlib import AbstractContextManager, nullcontext
from urllib.parse import urlsplit

from fastapi import APIRouter, Depends, Request, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from quoth.base.errors import Forbidden
from quoth.interfaces.api.admission import require_worker, searching
from quoth.interfaces.api.dependencies import ServedApp
from quoth.interfaces.api.programs import WithToken
from quoth.platform.identity.scopes import require_scope
from quoth.service import agents

router = APIRouter()


def _check_origin(request: Request, app: ServedApp) -> None:
    """Refuse a request from another site. The Host header is no measure: a proxy or a rebound name changes it."""
    if (origin := request.headers.get("origin")) is None:
        return
    own = urlsplit(agents.server_address(app).lower())
    host = own.netloc.removesuffix(":443" if own.scheme == "https" else ":80")
    hosts = [host] if app.settings.public_url else [host, host.replace("localhost", "127.0.0.1")]
    if origin.lower() not in [f"{own.scheme}://{each}" for each in hosts]:
        raise Forbidden(
            "Another site may not send this request.",
            "If this is Quoth's own address, set QUOTH_PUBLIC_URL to it.",
            code="csrf",
        )


class _HandedOver(Response):
    """A response that another ASGI application writes."""

    def __init__(self, app: ASGIApp) -> None:
        super().__init__()
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._app(scope, receive, send)


@router.post("/mcp", dependencies=[Depends(_check_origin)])
def serve_mcp(app: ServedApp, holder: WithToken, request: Request) -> Response:
    # The SDK is slow to import, so the first request does it, in this thread.
    from quoth.interfaces.mcp.agent import Agent
    from quoth.interfaces.mcp.server import over_http

    def admit(is_read_only: bool) -> AbstractContextManager[None]:
        if is_read_only:
            return searching(request, holder.actor.person_id)
        require_scope(holder.scope, "ask")
        require_worker(request)
        return nullcontext()

    return _HandedOver(over_http(Agent(app, holder.actor, holder.links, holder.recheck, admit)))
