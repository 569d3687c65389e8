"""Waiting for a turn, on behalf of a program that wants its answer in the reply."""

import asyncio
import time
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass
from typing import TypeVar

import anyio
from anyio.to_thread import run_sync
from sqlalchemy.orm import Session

from quoth.answers.conversations import turns
from quoth.answers.conversations.answers import Answer, load_answer
from quoth.answers.conversations.lifecycle import TERMINAL
from quoth.answers.conversations.live import Live, load_live
from quoth.app import App
from quoth.base.errors import NotFound
from quoth.platform.access.predicate import Actor
from quoth.platform.jobs import events

T = TypeVar("T")

# In case a signal is lost, and to notice a revocation.
POLL_SECONDS = 1

# Raises once whoever waits may no longer do so.
Recheck = Callable[[], object]


async def ended(
    app: App,
    actor: Actor,
    turn_id: str,
    recheck: Recheck,
    meanwhile: Callable[[Answer], Awaitable[None]] | None = None,
) -> Answer:
    """The turn once it has ended. Until then, `meanwhile` is given each state that it is seen in."""
    async with aclosing(_looks(app, actor, recheck, lambda db: load_answer(db, actor, turn_id))) as looks:
        while (answer := await anext(looks)).status not in TERMINAL:
            if meanwhile is not None:
                await meanwhile(answer)
    return answer


async def live_after(app: App, actor: Actor, turn_id: str, version: int | None) -> Live:
    """What the turn has to show, once that is no longer this version, or after a second or so."""
    until = time.monotonic() + POLL_SECONDS
    async with aclosing(_looks(app, actor, lambda: None, lambda db: load_live(db, actor, turn_id))) as looks:
        while True:
            live = await anext(looks)
            if live.version != version or live.status in TERMINAL or time.monotonic() >= until:
                return live


@dataclass(eq=False)
class _Waiter:
    actor: Actor
    position: int = 0


async def _looks(
    app: App, actor: Actor, recheck: Recheck, load: Callable[[Session], T]
) -> AsyncGenerator[T, None]:
    """What `load` gives: now, after each of the actor's events, and every so often."""
    loop, woken, waiter = asyncio.get_running_loop(), asyncio.Event(), _Waiter(actor)

    def wake() -> None:
        loop.call_soon_threadsafe(woken.set)

    def look() -> T:
        recheck()
        with app.database.read() as db:
            waiter.position = events.newest_id(db)
            return load(db)

    with app.database.signals.listening(events.topic_of(actor.person_id), wake):
        while True:
            yield await run_sync(look)
            with app.lookout.waking(waiter, wake), anyio.move_on_after(POLL_SECONDS):
                await woken.wait()
            woken.clear()


async def give_up(
    app: App, actor: Actor, turn_id: str, unless: Callable[[Session], bool] = lambda db: False
) -> None:
    """Stop a turn that nobody waits for any more. It works in a task that is being cancelled."""

    def stop() -> None:
        with suppress(NotFound), app.database.write() as db:
            if not unless(db):
                turns.stop(db, actor, turn_id)

    with anyio.CancelScope(shield=True):
        await run_sync(stop)
