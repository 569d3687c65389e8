"""Definitions, references and outlines, which this machine and a server are asked for alike."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from quoth.lib.index.results import ReferenceKind
from quoth.service import navigation
from quoth.service.navigation import (
    CodeHit,
    DefinitionsRequest,
    NavigationResults,
    OutlineRequest,
    ReferencesRequest,
)
from quoth.service.shapes import Body, checked

UseCase = Callable[[Any, Any, Any], NavigationResults]


class CodeHits(list[CodeHit]):
    """A list of hits that also says how complete it is."""

    def __init__(self, found: NavigationResults) -> None:
        super().__init__(found.hits)
        self.total, self.total_is_exact = found.total, found.total_is_exact
        self.truncated, self.degraded, self.left_out = found.truncated, found.degraded, found.left_out


class Navigating(Protocol):
    def _navigate(self, route: str, use_case: UseCase, request: Body) -> NavigationResults:
        """Send the request to the route, or give it to the use case."""

    def definitions(
        self, name: str, sources: Sequence[str] | None = None, limit: int = 100, *, offset: int = 0
    ) -> CodeHits:
        """Where `run`, or `Flask.run`, is defined."""
        request = checked(DefinitionsRequest, name=name, sources=_listed(sources), limit=limit, offset=offset)
        return CodeHits(self._navigate("POST definitions", navigation.find_definitions, request))

    def references(
        self,
        name: str,
        sources: Sequence[str] | None = None,
        limit: int = 100,
        *,
        kind: ReferenceKind | None = None,
        depth: int = 1,
        globs: Sequence[str] = (),
        offset: int = 0,
        count_all: bool = False,
    ) -> CodeHits:
        """The lines that use a name. Each names the definition that it stands in as its `scope`."""
        request = checked(
            ReferencesRequest,
            name=name,
            sources=_listed(sources),
            limit=limit,
            kind=kind,
            depth=depth,
            globs=_listed(globs) or [],
            offset=offset,
            count_all=count_all,
        )
        return CodeHits(self._navigate("POST references", navigation.find_references, request))

    def outline(
        self, path: str, sources: Sequence[str] | None = None, limit: int = 2000, *, offset: int = 0
    ) -> CodeHits:
        """A file's definitions or headings."""
        request = checked(OutlineRequest, path=path, sources=_listed(sources), limit=limit, offset=offset)
        return CodeHits(self._navigate("POST outline", navigation.outline_file, request))


def _listed(names: Sequence[str] | None) -> list[str] | None:
    return None if names is None else [names] if isinstance(names, str) else list(names)
