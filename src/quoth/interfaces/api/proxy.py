"""Learning a client's address behind one proxy, whose own address is not known beforehand."""

from ipaddress import ip_address
from typing import Any

from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

_FORWARDED_FOR = b"x-forwarded-for"


class OneProxy:
    """Believes a peer on a private network about the last address in X-Forwarded-For, which is the one it saw.

    Listing those networks as proxies instead would let any client inside them choose its own address.
    """

    def __init__(self, app: Any) -> None:
        self._app = app
        self._believing = ProxyHeadersMiddleware(app, "*")

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        peer = scope.get("client")
        if not peer or ip_address(peer[0]).is_global:
            await self._app(scope, receive, send)
            return
        forwarded = b",".join(value for name, value in scope["headers"] if name == _FORWARDED_FOR)
        others = [header for header in scope["headers"] if header[0] != _FORWARDED_FOR]
        scope["headers"] = [*others, (_FORWARDED_FOR, forwarded.rpartition(b",")[2])]
        await self._believing(scope, receive, send)
