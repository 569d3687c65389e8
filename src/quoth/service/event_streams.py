"""The open event streams of one process.

A stream runs no query while it is idle. An event that commits wakes it by a signal, and one poll, shared by all
streams, finds the rest: events whose signal did not arrive, and people who may no longer listen. So a revocation
needs no signal, whichever process makes it, and neither does a token that runs out.
"""

import asyncio
from asyncio import sleep
from collections.abc import AsyncGenerator, Callable, Collection, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from typing import Any

from anyio.to_thread import run_sync
from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from quoth.answers.conversations.live import LiveClaim, load_live
from quoth.app import App
from quoth.base.errors import NotFound, QuothError
from quoth.platform.access.members import enter_workspace
from quoth.platform.access.predicate import Actor
from quoth.platform.identity.lapsing import SIGN_ON_HAS_LAPSED
from quoth.platform.identity.secrets import fingerprint
from quoth.platform.identity.tokens import Credential
from quoth.platform.jobs import events, kinds
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.identity import Token
from quoth.platform.store.tables.jobs import Job
from quoth.platform.store.tables.notices import Event
from quoth.platform.store.tables.tenancy import OrganisationMember, Person, Workspace, WorkspaceMember
from quoth.service.conversations import ShownClaim

# A stream must end within two seconds of a revocation.
POLL_SECONDS = 1

_ANY_TURN = select(Job.id).where(Job.person_id == bindparam("person"), Job.kind == kinds.TURN).limit(1)
# The workspaces that each of these tokens opens. This only says whom to wake: a stream checks its own access.
_ADMITTED = (
    select(Token.hash, Workspace.id)
    .join_from(Token, Person)
    .join(WorkspaceMember, WorkspaceMember.person_id == Person.id)
    .join(Workspace, Workspace.id == WorkspaceMember.workspace_id)
    .join(OrganisationMember, OrganisationMember.organisation_id == Workspace.organisation_id)
    .where(OrganisationMember.person_id == Person.id, Person.active, Token.expires_at > bindparam("now"))
    .where(~SIGN_ON_HAS_LAPSED)
    .where(Token.hash.in_(bindparam("hashes", expanding=True)))
)


@dataclass(frozen=True, slots=True)
class Notice:
    """An event as it is sent."""

    id: int
    type: str
    data: dict[str, Any]


@dataclass(eq=False)
class _Stream:
    actor: Actor
    token_hash: str
    # The id of the last event that it has sent.
    position: int
    woken: asyncio.Event = field(default_factory=asyncio.Event)


class EventStreams:
    """Used from one event loop."""

    def __init__(self, app: App) -> None:
        self._database = app.database
        self._lookout = app.lookout
        self._open: set[_Stream] = set()
        self._poller: asyncio.Task[None] | None = None

    def start_after(self, last_seen: int | None) -> int:
        """Where a stream starts: after that event if all since are still held, and otherwise after the newest."""
        with self._database.read() as db:
            oldest, newest = events.held_range(db)
        return last_seen if last_seen is not None and oldest <= last_seen <= newest else newest

    async def follow(self, actor: Actor, credential: Credential, after: int) -> AsyncGenerator[Notice, None]:
        """The actor's events after this one, as they come. It ends once the credential no longer admits them."""
        stream = _Stream(actor, fingerprint(credential.secret), after)

        def fetch() -> tuple[list[Event], list[Notice], bool]:
            with self._database.read() as db:
                enter_workspace(db, credential.authenticate(db).person_id, actor.workspace_id)
                page = events.events_after(db, actor.person_id, actor.workspace_id, stream.position)
                is_asking = self._database.is_sqlite and db.scalar(_ANY_TURN, {"person": actor.person_id})
                return page, _notices(db, actor, page), bool(is_asking)

        with self._watching(stream) as wake:
            while True:
                stream.woken.clear()
                try:
                    page, notices, needs_lookout = await run_sync(fetch)
                except QuothError:
                    return
                stream.position = page[-1].id if page else stream.position
                for notice in notices:
                    yield notice
                if len(page) < events.PAGE:
                    with self._lookout.waking(stream, wake) if needs_lookout else nullcontext():
                        await stream.woken.wait()

    @contextmanager
    def _watching(self, stream: _Stream) -> Iterator[Callable[[], None]]:
        """Have signals and the poll wake this stream. The poll runs only while some stream is open."""
        loop = asyncio.get_running_loop()

        def wake() -> None:
            loop.call_soon_threadsafe(stream.woken.set)

        self._open.add(stream)
        if self._poller is None:
            self._poller = loop.create_task(self._poll(stream.position))
        try:
            with self._database.signals.listening(events.topic_of(stream.actor.person_id), wake):
                yield wake
        finally:
            self._open.remove(stream)
            if not self._open:
                self._poller.cancel()
                self._poller = None

    async def _poll(self, seen: int) -> None:
        while True:
            await sleep(POLL_SECONDS)
            try:
                latest, admitted = await run_sync(self._look, seen, {each.token_hash for each in self._open})
            except QuothError:
                # With nobody admitted, each stream tries the database itself, and ends if it cannot be used.
                latest, admitted = {}, set()
            seen = max(latest.values(), default=seen)
            for stream in self._open:
                actor = stream.actor
                is_behind = latest.get((actor.person_id, actor.workspace_id), 0) > stream.position
                if is_behind or (stream.token_hash, actor.workspace_id) not in admitted:
                    stream.woken.set()

    def _look(
        self, after: int, token_hashes: Collection[str]
    ) -> tuple[dict[tuple[str, str], int], set[tuple[str, str]]]:
        """The latest event by person and workspace, and each token with each workspace that it opens."""
        with self._database.read() as db:
            latest = events.latest_after(db, after)
            admitted = db.execute(_ADMITTED, {"hashes": list(token_hashes), "now": now()}).all()
        return latest, {(token_hash, workspace_id) for token_hash, workspace_id in admitted}


def _notices(db: Session, actor: Actor, page: list[Event]) -> list[Notice]:
    """The events, each claim's with that claim. One that may not be shown now, or whose turn has ended, is left out."""
    claims: dict[str, LiveClaim] = {}
    for turn_id in {event.data["turn_id"] for event in page if event.type == events.CLAIM}:
        with suppress(NotFound):
            claims |= {claim.id: claim for claim in load_live(db, actor, turn_id).claims}
    notices = []
    for event in page:
        if event.type != events.CLAIM:
            notices.append(Notice(event.id, event.type, event.data))
        elif claim := claims.get(event.data["claim_id"]):
            content = ShownClaim.model_validate(claim).model_dump(mode="json", exclude={"id"})
            notices.append(Notice(event.id, event.type, event.data | content))
    return notices
