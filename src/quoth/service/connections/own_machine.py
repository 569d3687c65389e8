"""With no server: doing a connection's import in the caller's thread."""

import time
from collections.abc import Collection
from contextlib import suppress

from sqlalchemy import select

from quoth.app import App
from quoth.base.errors import DiskFull, QuothError, Unavailable
from quoth.base.progress import Step
from quoth.knowledge.connections import following, management, rounds
from quoth.knowledge.connections.declared import apply_declarations
from quoth.knowledge.sources import work
from quoth.knowledge.sources.management import knowledge_base_to_add_to
from quoth.lib.hosts.errors import Refused, Throttled
from quoth.platform.access.lookups import knowledge_bases_for
from quoth.platform.access.predicate import Actor
from quoth.platform.jobs import kinds
from quoth.platform.jobs.back_off import HOST_TROUBLE
from quoth.platform.jobs.queue import Work
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.jobs import Job
from quoth.platform.store.tables.sources import Source
from quoth.service.connections import connecting, listing
from quoth.service.connections.listing import ConnectionInfo
from quoth.service.connections.requests import AnyNewConnection

# After so many sources in a row have met one of these, the rest wait. Other errors are about one repository.
FAILURES_IN_A_ROW = 3
_OF_THE_WHOLE_HOST = HOST_TROUBLE | {"host_credentials_rejected", "host_failed"}
# For one job. A host lets about an hour's requests through after each.
MOST_WAITS = 12


def list_connections(app: App, actor: Actor) -> list[ConnectionInfo]:
    """With those that settings.toml declares, which a server would have made when it started."""
    apply_declarations(app.database, app.vault, app.settings, app.home, app.owner)
    return listing.list_connections(app, actor)


def find_knowledge_base(app: App, actor: Actor, name: str | None) -> str | None:
    """The id of the one named, or else of one's own."""
    with app.database.read() as db:
        for base in knowledge_bases_for(db, actor, "editor"):
            if base.personal_to == actor.person_id if name is None else name.strip() in (base.id, base.name):
                return base.id
    return None


def connect(app: App, actor: Actor, kb: str | None, request: AnyNewConnection) -> ConnectionInfo:
    """As on a server, but into a knowledge base by its name, which is created if it is new."""
    connection = connecting.proven(app, actor, request)
    with app.database.write() as db:
        base, _ = knowledge_base_to_add_to(db, actor, kb)
        return connecting.store(db, app, actor, base.id, connection, request)


def bring_up_to_date(app: App, actor: Actor, connection_id: str, *, thorough: bool) -> None:
    """Run a round, and then all that waits. Each source is searchable as soon as it is done.

    The queue is the only record of what is left, so after a kill this carries on where it was.
    """
    with app.database.read() as db:
        job = rounds.round_of(db, management.access_connection(db, actor, connection_id), thorough=thorough)
    # The connection keeps the error. A token that may not read issues must not hold back the code.
    with suppress(Refused):
        _run_patiently(app, job)
    _import(app, connection_id)
    _embed(app, connection_id)
    app.foreground.keep_house()


def sync_site(app: App, actor: Actor, connection_id: str, *, thorough: bool) -> None:
    """Bring it up to date, or raise why not. Only a listing shows which of a site's pages have changed."""
    bring_up_to_date(app, actor, connection_id, thorough=thorough)
    with app.database.read() as db:
        error = management.access_connection(db, actor, connection_id).error
        failed = [each.sync_error for each in following.sources_of(db, connection_id) if each.sync_error]
    if error or failed:
        raise Unavailable(error["message"] if error else str(failed[0]))


def _run_patiently(app: App, job: Work) -> None:
    """A large import needs more requests than a host allows in an hour."""
    for _ in range(MOST_WAITS):
        try:
            return app.foreground.run(job)
        except Throttled as error:
            app.progress(Step("throttled", error.message))
            time.sleep(max(0, (error.until - now()).total_seconds()))
    return app.foreground.run(job)


def _import(app: App, connection_id: str) -> None:
    waiting = _waiting(app, connection_id, (kinds.SYNC, kinds.REFRESH, kinds.INDEX))
    failures = 0
    for done, ((source_id, name), wanted) in enumerate(waiting.items()):
        app.progress(Step("importing", name, done, len(waiting)))
        try:
            for job in (work.sync(source_id), work.refresh(source_id)):
                if job.kind in wanted:
                    _run_patiently(app, job)
            app.foreground.run(work.index(source_id))
            failures = 0
        except QuothError as error:
            # Each is recorded on its source, and one broken repository must not keep out the others.
            failures = failures + 1 if error.code in _OF_THE_WHOLE_HOST else 0
            if isinstance(error, Throttled | DiskFull) or failures == FAILURES_IN_A_ROW:
                remedy = f"{error.remedy} `quoth sync` then carries on with the import.".strip()
                raise Unavailable(error.message, remedy, code=error.code) from None


def _embed(app: App, connection_id: str) -> None:
    """Last, as it is the slowest, and search by words does not wait for it."""
    waiting = _waiting(app, connection_id, (kinds.EMBED,))
    for done, (source_id, name) in enumerate(waiting):
        app.progress(Step("adding_vectors", name, done, len(waiting)))
        try:
            app.foreground.run(work.embed(source_id))
        except Unavailable as error:
            app.progress(Step("without_vectors", str(error)))
            return


def _waiting(app: App, connection_id: str, of_kinds: Collection[str]) -> dict[tuple[str, str], set[str]]:
    """The kinds of job that wait, by each source's id and name, in the order of the import."""
    query = select(Source.id, Source.name, Job.kind).join(Job, Job.source_id == Source.id)
    query = query.where(Source.connection_id == connection_id, Job.kind.in_(of_kinds))
    # A sync that gave up is the next round's to ask for again.
    query = query.where((Job.state != "failed") | Job.kind.in_((kinds.INDEX, kinds.EMBED)))
    waiting: dict[tuple[str, str], set[str]] = {}
    with app.database.read() as db:
        for source_id, name, kind in db.execute(query.order_by(Source.created_at)):
            waiting.setdefault((source_id, name), set()).add(kind)
    return waiting
