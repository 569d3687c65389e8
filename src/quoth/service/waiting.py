"""Waiting for a turn, on behalf of a program that wants its answer in the reply."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

import anyio
from anyio.to_thread import run_sync
from sqlalchemy.orm import Session

from quoth.answers.conversations import turns
from quoth.answers.conversations.answers import Answer
from quoth.answers.conversations.lifecycle import TERMINAL
from quoth.app import App
from quoth.base.errors import NotFound
from quoth.platform.access.predicate import Actor
from quoth.platform.jobs import events
from quoth.service.conversations import get_turn

# For a turn that another process runs.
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
    loop, woken = asyncio.get_running_loop(), asyncio.Event()

    def wake() -> None:
        loop.call_soon_threadsafe(woken.set)

    def look() -> Answer:
        recheck()
        return get_turn(app, actor, turn_id)

    with app.database.signals.listening(events.topic_of(actor.person_id), wake):
        while (answer := await run_sync(look)).status not in TERMINAL:
            if meanwhile is not None:
                await meanwhile(answer)
            with anyio.move_on_after(POLL_SECONDS):
                await woken.wait()
            woken.clear()
    return answer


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
