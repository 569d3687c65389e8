"""With no server: keeping sources up to date while an agent works in them."""

import threading
import time
from contextlib import suppress

from quoth.app import App
from quoth.base.errors import QuothError
from quoth.knowledge.connectors.registry import connector_for
from quoth.knowledge.sources import work
from quoth.knowledge.sources.foreground import Foreground
from quoth.platform.access.lookups import sources_for
from quoth.platform.access.predicate import Actor
from quoth.platform.jobs import kinds
from quoth.service import wiki

# Folders are looked at again after this many times as long as the last look took, so large ones cost little.
REST_FACTOR = 10
# What a look took beyond this was real work, which says nothing of the next.
LONGEST_LOOK_SECONDS = 3


class CatchingUp:
    """Runs the jobs that bring an actor's sources up to date. On a server it does nothing, as the worker does.

    An agent edits files while it works, and must not be shown the lines that it has replaced.
    """

    def __init__(self, app: App, actor: Actor) -> None:
        self._app = app
        self._actor = actor
        self._lock = threading.Lock()
        self._next_look = 0.0

    def with_edits(self) -> None:
        """Sync and index the folders and checkouts on this machine, unless that was done a moment ago."""
        if self._app.here is None:
            return
        with self._lock:
            if (started := time.monotonic()) >= self._next_look:
                self._look(self._app.here)
                took = min(time.monotonic() - started, LONGEST_LOOK_SECONDS)
                self._next_look = time.monotonic() + REST_FACTOR * took

    def with_wikis(self) -> None:
        """Compile the wikis that are missing or behind. No model is called."""
        app, actor = self._app, self._actor
        if app.here is None:
            return
        with self._lock, suppress(QuothError):
            behind = [each.source_id for each in wiki.describe_wikis(app, actor) if each.state != "ready"]
            if behind:
                wiki.build_wikis_here(app, actor, behind)
            wiki.renew_wiki_indexes_here(app)

    def _look(self, jobs: Foreground) -> None:
        app = self._app
        with app.database.read() as db:
            own = sources_for(db, self._actor, "edit")
        for source in own:
            if connector_for(source.kind).is_local and not source.is_hosted:
                # A folder that has gone must not keep the others from being searched.
                with suppress(QuothError):
                    jobs.run(work.refresh(source.id))
        with app.database.read() as db:
            trees = app.trees.current(db, sources_for(db, self._actor, "ask"))
        for tree in trees:
            if not tree.is_indexed:
                jobs.catch_up(tree.source_id, wait=True, has_vectors=tree.target.vectors is not None)
        app.runner.run_due([kinds.EMBED_MEMORIES], app.progress)
        jobs.keep_house()
