"""Serving a use case as a route."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

from fastapi import APIRouter

from quoth.app import App
from quoth.interfaces.api.dependencies import Member, Quoth, SignedIn
from quoth.platform.access.predicate import Actor
from quoth.platform.identity.tokens import Holder

# Parameters of these types come from the server and the caller's credentials, never from the request's content.
_SUPPLIED: dict[object, object] = {App: Quoth, Actor: Member, Holder: SignedIn}


class Router(APIRouter):
    def serve(self, route: str, use_case: Callable[..., Any], **options: Any) -> None:
        """Add a route, such as "GET /memories", that calls a function of `quoth.service`.

        FastAPI reads the function's name, docstring and other parameters as it would a route's own: those
        named in the path come from there, a `Body` is the JSON, and the rest are the query.
        """
        method, _, path = route.partition(" ")
        signature = inspect.signature(use_case)

        @wraps(use_case)
        def endpoint(**arguments: Any) -> Any:
            return use_case(**arguments)

        parameters = [
            each.replace(annotation=_SUPPLIED[each.annotation])
            if isinstance(each.annotation, type) and each.annotation in _SUPPLIED
            else each
            for each in signature.parameters.values()
        ]
        endpoint.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        self.add_api_route(path, endpoint, methods=[method], **options)
