"""Getting hold of sources' trees, for the use cases that search, read and ask."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from quoth.app import App
from quoth.base.errors import Damaged, Unavailable
from quoth.knowledge.retrieval.damage import LeftOut
from quoth.knowledge.retrieval.tree import Tree
from quoth.platform.access.lookups import Right, sources_named, with_their_threads
from quoth.platform.access.predicate import Actor

Result = TypeVar("Result")

RETRIES = 2


def at_present_revision(action: Callable[[], Result]) -> Result:
    """Run `action`, and again if its revision vanishes. Searches and reads pin nothing, so a sync can take it."""
    for _ in range(RETRIES):
        try:
            return action()
        except Unavailable as error:
            if error.code != "revision_unavailable":
                raise
    return action()


def around_damage(app: App, action: Callable[[LeftOut], Result], *, even_the_last: bool = False) -> Result:
    """Run a search, and again without each source that it finds damaged. It takes its trees through `rest_of`."""
    left_out = LeftOut(app.database)
    while True:
        try:
            return at_present_revision(lambda: action(left_out))
        except Damaged as error:
            left_out.add(left_out.notice(error), even_the_last=even_the_last)


def naming_damage(app: App, actor: Actor, action: Callable[[], Result]) -> Result:
    """Run what cannot go on without a source. Damage that it meets is named, and is then to be mended."""
    try:
        return at_present_revision(action)
    except Damaged as error:
        left_out = LeftOut(app.database)
        left_out.rest_of(_current(app, actor, "ask", None))
        raise Damaged(error.where, left_out.notice(error).name) from None


def indexed_trees(
    app: App,
    actor: Actor,
    right: Right,
    names: Sequence[str] | None,
    *,
    to_answer: bool = False,
    by_meaning: bool = False,
) -> list[Tree]:
    """The named sources' trees. With no server, indexes that are missing or behind are built first.

    A search says when it lacked an index. An answer would just be worse, so `to_answer` waits for one that
    another process is building, and repairs a damaged one. That, or `by_meaning`, also adds to their vectors.
    """
    by_meaning = by_meaning or to_answer
    trees = _current(app, actor, right, names)
    if app.here is None:
        return trees
    behind = [tree for tree in trees if not tree.is_indexed]
    damaged = app.trees.damaged(trees) if to_answer else []
    if behind or damaged:
        app.here.repair(damaged, wait=True)
        for tree in behind:
            wait = to_answer and tree.target.index is None
            has_vectors = tree.target.vectors is not None and not by_meaning
            app.here.catch_up(tree.source_id, wait=wait, has_vectors=has_vectors)
    wanting = [tree for tree in trees if tree.wants_vectors and by_meaning]
    unfinished = {tree.source_id: tree.target.vectors is not None for tree in wanting if not tree.is_embedded}
    if wanting:
        app.here.embed_a_little(unfinished)
    if not (behind or damaged or unfinished):
        return trees
    app.here.keep_house()
    return _current(app, actor, right, names)


def _current(app: App, actor: Actor, right: Right, names: Sequence[str] | None) -> list[Tree]:
    with app.database.read() as db:
        sources = sources_named(db, actor, right, names)
        has_threads = names and any(source.part == "code" for source in sources)
        return app.trees.current(
            db, with_their_threads(db, actor, right, sources) if has_threads else sources
        )
