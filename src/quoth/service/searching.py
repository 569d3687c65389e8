"""Searching sources. It needs direct access to them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from quoth.app import App
from quoth.base.cancellation import Cancellation
from quoth.knowledge.retrieval.finding import MAX_QUERY_CHARACTERS, Found, Hit, Hits, Mode, Query, Route
from quoth.knowledge.retrieval.navigation import Navigation
from quoth.knowledge.retrieval.tree import Tree
from quoth.platform.access.predicate import Actor
from quoth.platform.metering.gateway import Caller
from quoth.platform.metering.ledger import Payer
from quoth.service.shapes import Body, Globs, Ids, Shape
from quoth.service.trees import at_present_revision, indexed_trees

MAX_HIT_CHARACTERS = 8000


class SearchRequest(Body):
    query: Annotated[str, Field(min_length=1, max_length=MAX_QUERY_CHARACTERS)]
    mode: Mode = "ranked"
    sources: Ids | None = None
    globs: Globs = []
    ignore_case: bool = False
    limit: Annotated[int, Field(ge=1, le=200)] = 20


class SearchResults(Shape):
    hits: list[Hit]
    total: int
    total_is_exact: bool
    truncated: bool
    route: Route
    degraded: list[str]


def find(app: App, actor: Actor, query: Query, sources: Sequence[str] | None = None) -> Hits:
    """Search the sources with these names or ids, or all that the actor may read."""
    return at_present_revision(lambda: Hits.of(*find_in_trees(app, actor, query, sources)))


def find_in_trees(
    app: App, actor: Actor, query: Query, sources: Sequence[str] | None
) -> tuple[list[Tree], Found]:
    """As `find`, for a caller that goes on to read the trees. Call it within `at_present_revision`."""
    caller = _caller(app, actor)
    trees = indexed_trees(app, actor, "read", sources)
    found = app.finder.find(trees, query, caller)
    if not found.results.damaged:
        return trees, found
    # The finder has withdrawn those indexes and queued their rebuilding, so a second search goes around them.
    if app.here:
        app.here.repair(found.results.damaged, wait=False)
    trees = indexed_trees(app, actor, "read", sources)
    return trees, app.finder.find(trees, query, caller)


def search(app: App, actor: Actor, request: SearchRequest) -> SearchResults:
    """Counts all matches. A hit's text ends at 8,000 characters."""
    query = Query(
        request.query,
        request.mode,
        request.globs,
        ignore_case=request.ignore_case,
        limit=request.limit,
        count_all=True,
    )
    hits = find(app, actor, query, request.sources)
    shortened = [replace(hit, text=hit.text[:MAX_HIT_CHARACTERS]) for hit in hits]
    return SearchResults.model_validate(vars(hits) | {"hits": shortened})


def navigate(app: App, actor: Actor, trees: Sequence[Tree]) -> Navigation:
    """Definitions and references in trees that the actor has been found to have access to."""
    return app.finder.navigate(trees, _caller(app, actor))


def _caller(app: App, actor: Actor) -> Caller:
    """A server's threads are shared, so a search there has a time limit. On one's own machine it has none."""
    if app.here:
        return Caller(Payer(actor.organisation_id, actor.person_id), Cancellation())
    return Caller.waiting(actor)
