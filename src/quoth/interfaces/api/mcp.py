"""MCP over HTTP. Nothing is kept between requests, so any server process can take any of them."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from urllib.parse import urlsplit

from fastapi import APIRouter, Depends, Request, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from quoth.answers.conversations.threads import Scope as Sources
from quoth.base.errors import Forbidden
from quoth.interfaces.api.admission import require_worker, searching
from quoth.interfaces.api.dependencies import Quoth
from quoth.interfaces.api.programs import WithToken
from quoth.interfaces.mcp.visit import Visit
from quoth.platform import links

router = APIRouter()


def _check_origin(request: Request, app: Quoth) -> None:
    """Against Quoth's own address. The Host header is no measure: a proxy or a rebound name changes it."""
    if (origin := request.headers.get("origin")) is None:
        return
    with app.database.read() as db:
        own = urlsplit(links.base_url(db, app.settings).lower())
    host = own.netloc.removesuffix(":443" if own.scheme == "https" else ":80")
    hosts = [host] if app.settings.public_url else [host, host.replace("localhost", "127.0.0.1")]
    if origin.lower() not in [f"{own.scheme}://{each}" for each in hosts]:
        raise Forbidden(
            "Another site may not send this request.",
            "If this is Quoth's own address, set QUOTH_PUBLIC_URL to it.",
            code="csrf",
        )


@dataclass(frozen=True)
class _ServerVisit(Visit):
    """The server's worker keeps everything up to date, and runs the turns."""

    request: Request

    def looking(self) -> AbstractContextManager[None]:
        return searching(self.request, self.actor.person_id)

    def submit(
        self, question: str, scope: Sources | None, model: str | None, conversation: str | None
    ) -> str:
        require_worker(self.request)
        with self.app.database.write() as db:
            return self._queue(db, question, scope, model, conversation, self.app.settings).turn.id


class _HandedOver(Response):
    def __init__(self, app: ASGIApp) -> None:
        super().__init__()
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._app(scope, receive, send)


@router.post("/mcp", dependencies=[Depends(_check_origin)])
def serve_mcp(app: Quoth, holder: WithToken, request: Request) -> Response:
    # The SDK is slow to import, so the first request does it, in this thread.
    from quoth.interfaces.mcp.server import over_http

    return _HandedOver(
        over_http(_ServerVisit(app, holder.actor, lambda db: holder.recheck(), holder.links, request))
    )
