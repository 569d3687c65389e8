"""Serving a use case as a route."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import is_dataclass
from functools import wraps
from typing import Any, get_args

from fastapi import APIRouter

from quoth.app import App
from quoth.interfaces.api.dependencies import Admin, Member, ServedApp, SignedIn
from quoth.platform.access.predicate import Actor
from quoth.platform.identity.tokens import Authenticated
from quoth.service.people.organisations import OrganisationAdmin

# Parameters of these types come from the server and the caller's credentials, never from the request's content.
_SUPPLIED: dict[object, object] = {
    App: ServedApp,
    Actor: Member,
    Authenticated: SignedIn,
    OrganisationAdmin: Admin,
}


class Router(APIRouter):
    def serve(
        self,
        route: str,
        use_case: Callable[..., Any],
        *,
        supplied: Mapping[str, object] | None = None,
        **options: Any,
    ) -> None:
        """Add a route, such as "GET /memories", that calls a function of `quoth.service`.

        FastAPI reads the function's name, docstring and other parameters as it would a route's own: those
        named in the path come from there, a `Body` is the JSON, and the rest are the query. `supplied`
        gives a dependency, by name, for each further parameter that the server fills in.
        """
        method, _, path = route.partition(" ")
        signature = inspect.signature(use_case)

        @wraps(use_case)
        def endpoint(**arguments: Any) -> Any:
            return use_case(**arguments)

        parameters = [
            each.replace(annotation=(supplied or {}).get(name) or _for_fastapi(each.annotation))
            for name, each in signature.parameters.items()
        ]
        endpoint.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        self.add_api_route(path, endpoint, methods=[method], **options)


def _for_fastapi(annotation: object) -> object:
    if isinstance(annotation, type) and annotation in _SUPPLIED:
        return _SUPPLIED[annotation]
    # Every kind of caller is a dataclass, which FastAPI would fill in from the request's JSON.
    if _holds_dataclass(annotation):
        raise TypeError(f"A request must not supply {annotation}. Name a dependency for it in `supplied`.")
    return annotation


def _holds_dataclass(annotation: object) -> bool:
    if isinstance(annotation, type):
        return is_dataclass(annotation)
    return any(map(_holds_dataclass, get_args(annotation)))
