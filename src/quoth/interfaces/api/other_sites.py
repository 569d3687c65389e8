"""Letting the pages of the sites that an operator lists call /v1, where only a token counts and never a cookie."""

import re
from collections.abc import Sequence

from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

# Set in the scope of a request from such a page.
FROM_LISTED_SITE = "quoth.from_listed_site"

_COMPLETIONS = re.compile(r"(/w/[^/]+)?/v1/")


class ListedSites:
    def __init__(self, app: ASGIApp, origins: Sequence[str]) -> None:
        self._app = app
        self._origins = origins
        self._with_cors = CORSMiddleware(
            app,
            origins,
            allow_methods=("GET", "POST"),
            # OpenAI's browser SDK sends a dozen headers of its own, and retries a failed turn unless told not to.
            allow_headers=("*",),
            expose_headers=("Retry-After", "X-Should-Retry"),
            # A listed site may be public while Quoth is not.
            allow_private_network=True,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_listed = (
            scope["type"] == "http"
            and _COMPLETIONS.match(scope["path"]) is not None
            and Headers(scope=scope).get("origin") in self._origins
        )
        scope[FROM_LISTED_SITE] = is_listed
        await (self._with_cors if is_listed else self._app)(scope, receive, send)
