"""`quoth mcp` for the data folder's owner. It starts no worker, which would take on other people's jobs."""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field

import anyio

from quoth.answers.conversations import lifecycle
from quoth.answers.conversations.addresses import AnswerLinks
from quoth.answers.conversations.threads import Scope
from quoth.base.errors import Conflict, QuothError
from quoth.base.progress import silent
from quoth.interfaces.client.local import Quoth
from quoth.interfaces.mcp.protocol import over_stdio
from quoth.interfaces.mcp.server import create_server
from quoth.interfaces.mcp.visit import Visit
from quoth.knowledge.sources import work
from quoth.knowledge.sources.foreground import Foreground
from quoth.platform.access.lookups import sources_for
from quoth.platform.jobs import queue
from quoth.platform.jobs.lease import Lease

# Folders are looked at again after this many times as long as the last look took, so large ones cost little.
REST_FACTOR = 10
# What a look took beyond this was real work, which says nothing of the next.
LONGEST_LOOK_SECONDS = 3


def serve_locally(q: Quoth) -> None:
    public_url = q.app.settings.public_url
    links = AnswerLinks(public_url.rstrip("/"), q.actor.workspace_id) if public_url else None
    visit = _OwnVisit(q.app, q.actor, lambda db: None, links, _Upkeep(q))
    anyio.run(over_stdio, create_server(lambda context: visit))


@dataclass
class _Upkeep:
    """An agent edits files while it works, and must not be shown the lines that it has replaced."""

    q: Quoth
    lock: threading.Lock = field(default_factory=threading.Lock)
    due: float = 0

    def run(self, *, wiki: bool) -> None:
        with self.lock:
            if (started := time.monotonic()) >= self.due:
                self._refresh()
                took = min(time.monotonic() - started, LONGEST_LOOK_SECONDS)
                self.due = time.monotonic() + REST_FACTOR * took
            if wiki and (behind := [i.source_id for i in self.q.wiki.status() if i.state != "ready"]):
                with suppress(QuothError):
                    self.q.wiki.build(behind)

    def _refresh(self) -> None:
        app = self.q.app
        jobs = Foreground(app.database, app.runner, app.projections, app.embeddings, silent)
        with app.database.read() as db:
            own = sources_for(db, self.q.actor, "edit")
        for source in own:
            if source.kind in ("folder", "checkout") and not source.is_hosted:
                # A folder that has gone must not keep the others from being searched.
                with suppress(QuothError):
                    jobs.run(work.refresh(source.id))
        with app.database.read() as db:
            trees = app.trees.current(db, sources_for(db, self.q.actor, "ask"))
        for tree in trees:
            if not tree.is_indexed:
                jobs.catch_up(tree.source_id, wait=True, has_vectors=tree.target.vectors is not None)
        self.q.memory.catch_up()
        jobs.keep_house()


@dataclass(frozen=True)
class _OwnVisit(Visit):
    upkeep: _Upkeep

    def catch_up(self, *, wiki: bool = False) -> None:
        self.upkeep.run(wiki=wiki)

    def submit(self, question: str, scope: Scope | None, model: str | None, conversation: str | None) -> str:
        with self.app.database.write() as db:
            lifecycle.end_abandoned(db)
            asked = self._queue(db, question, scope, model, conversation, None)
            assert asked.job is not None
            if not queue.can_start(db, asked.job):
                raise Conflict("That conversation is still answering another question.", "Wait for it.")
            lease = self.app.runner.take(db, asked.job, silent)
        threading.Thread(target=self._run, args=(lease,), daemon=True).start()
        return asked.turn.id

    def _run(self, lease: Lease) -> None:
        # The turn itself records how it ended.
        with suppress(QuothError):
            self.app.runner.run(lease)
