"""Errors in the shape, and with the statuses, that OpenAI's clients expect."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute

from quoth.base.errors import InvalidInput, QuothError
from quoth.interfaces.api.errors import error_response

_OUT_OF_FUNDS = ("credits_exhausted", "monthly_limit_reached")
_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


class TurnFailed(QuothError):
    """It was taken on, and ended without an answer."""


class OpenAIRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_errors(request: Request) -> Response:
            try:
                return await handle(request)
            except RequestValidationError as invalid:
                first = invalid.errors()[0]
                place = () if first["type"] == "json_invalid" else first["loc"][1:]
                field = ".".join(map(str, place)) or "body"
                return _response(InvalidInput(f"{field}: {first['msg']}."), field)
            except QuothError as error:
                return _response(error)

        return handle_errors


def error_body(error: QuothError, param: str | None = None) -> dict[str, Any]:
    status = _status(error)
    kind = _TYPES.get(status, "server_error" if status >= 500 else "invalid_request_error")
    kind = "insufficient_quota" if error.code in _OUT_OF_FUNDS else kind
    return {"error": {"message": str(error), "type": kind, "param": param, "code": error.code}}


def _status(error: QuothError) -> int:
    if error.code in _OUT_OF_FUNDS:
        return 429
    if isinstance(error, TurnFailed):
        return 403 if error.code == "access_revoked" else 502
    status = error_response(error).status_code
    return 400 if status in (409, 422) else status


def _response(error: QuothError, param: str | None = None) -> Response:
    usual = error_response(error).headers
    headers = {name: usual[name] for name in ("WWW-Authenticate", "Retry-After") if name in usual}
    if isinstance(error, TurnFailed) or error.code in _OUT_OF_FUNDS:
        # The official SDKs would otherwise ask, and pay, twice more.
        headers["X-Should-Retry"] = "false"
    return JSONResponse(error_body(error, param), _status(error), headers)
