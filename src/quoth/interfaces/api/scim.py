"""SCIM over HTTP, and its set-up by an organisation's admins."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute

from quoth.base.errors import QuothError
from quoth.interfaces.api.dependencies import ORGANISATION, MaybePresented, ServedApp
from quoth.interfaces.api.errors import error_response
from quoth.interfaces.api.routing import Router
from quoth.service.directory import connecting

router = Router(prefix=ORGANISATION, tags=["organisations"])

router.serve("GET /directory", connecting.get_directory)
router.serve(
    "POST /workspaces/{workspace_id}/directory-token", connecting.create_directory_token, status_code=201
)
router.serve("DELETE /directory", connecting.disconnect_directory, status_code=204)


class _ScimRoute(APIRoute):
    """Gives Quoth's own errors SCIM's shape."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_errors(request: Request) -> Response:
            try:
                return await handle(request)
            except QuothError as error:
                status = error_response(error).status_code
                body = {
                    "schemas": ["urn:ietf:params:scim:api:messages:2.0:Error"],
                    "status": str(status),
                    "detail": str(error),
                }
                headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
                return JSONResponse(body, status, headers, "application/scim+json")

        return handle_errors


protocol = APIRouter(prefix=connecting.PATH, route_class=_ScimRoute)


def _token(app: ServedApp, found: MaybePresented) -> str:
    secret = found.secret if found and found.kind == "api" else ""
    connecting.check_directory_token(app, secret)
    return secret


async def _body(request: Request) -> bytes:
    return await request.body()


@protocol.api_route("/{path:path}", methods=["GET", "POST", "PUT", "PATCH", "DELETE"])
def serve_scim(
    app: ServedApp,
    secret: Annotated[str, Depends(_token)],
    body: Annotated[bytes, Depends(_body)],
    path: str,
    request: Request,
) -> Response:
    from quoth.service.directory.protocol import serve

    reply = serve(app, secret, request.method, path, request.query_params, body)
    if reply.body is None:
        return Response(status_code=reply.status, headers=reply.headers)
    return JSONResponse(reply.body, reply.status, reply.headers)
