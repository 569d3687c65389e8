"""Whoever listens or waits is cut off within two seconds of a revocation, also one that another process makes."""

import asyncio
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager

import pytest
from sqlalchemy import delete, update

from quoth.platform.identity import tokens
from quoth.platform.jobs import events
from quoth.platform.store.database import Database
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.identity import Token
from quoth.platform.store.tables.tenancy import OrganisationMember, Person, WorkspaceMember
from quoth.service import event_streams, waiting
from tests.support.server import wait_for
from tests.support.statements import counting

PROMISED_SECONDS = 2
# Plain statements, which send no signal: only a poll can notice them.
REVOCATIONS = {
    "token": lambda person: delete(Token).filter_by(person_id=person),
    "expiry": lambda person: update(Token).filter_by(person_id=person).values(expires_at=now()),
    "workspace": lambda person: delete(WorkspaceMember).filter_by(person_id=person),
    "organisation": lambda person: delete(OrganisationMember).filter_by(person_id=person),
    "deactivation": lambda person: update(Person).filter_by(id=person).values(active=False),
}


class Clock:
    """Stands in for the poll's sleep, so that its time passes only when a test says so."""

    def __init__(self):
        self.now = 0
        self.wakes_at = None

    async def sleep(self, seconds):
        self.wakes_at = wakes_at = self.now + seconds
        while self.now < wakes_at:
            await asyncio.sleep(0.005)

    def run_for(self, seconds):
        """Each poll that falls due in this time has finished on return. Some stream must stay open."""
        end = self.now + seconds
        while wait_for(lambda: (self.wakes_at or 0) > self.now) and self.wakes_at <= end:
            self.now = self.wakes_at
        self.now = end


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(event_streams, "sleep", clock.sleep)
    return clock


@pytest.fixture
def elsewhere(server, home):
    """The database as another process has it open."""
    with closing(Database(home, os.environ.get("QUOTH_DATABASE_URL"))) as database:
        yield database


@contextmanager
def idle_stream(server, client, actor):
    """A stream that has sent all that there is, and waits."""
    with client.events() as stream:
        assert next(stream)["event"] == "ready"
        with server.app.database.write() as db:
            events.publish(db, actor.person_id, actor.workspace_id, "inbox.updated")
        assert next(stream)["event"] == "inbox.updated"
        yield stream


def has_ended(stream):
    """An open stream would send a heartbeat in the end."""
    return next(stream, None) is None


def test_a_stream_ends_in_time_and_others_go_on(server, clock, elsewhere):
    owner = server.owner
    with idle_stream(server, owner, owner.actor) as untouched:
        for name, revocation in REVOCATIONS.items():
            member = server.member(name)
            with idle_stream(server, member, member.actor) as stream:
                with elsewhere.write() as db:
                    db.execute(revocation(member.id))
                clock.run_for(PROMISED_SECONDS - 0.5)
                assert has_ended(stream), name

        with elsewhere.write() as db:
            events.publish(db, owner.id, owner.actor.workspace_id, "conversation.deleted")
            # On PostgreSQL too, a signal can be lost.
            db.info["signals"].clear()
        clock.run_for(PROMISED_SECONDS)
        assert next(event for event in untouched if "event" in event)["event"] == "conversation.deleted"


def test_signing_out_ends_that_stream_alone(server, clock, elsewhere):
    owner, browser = server.owner, server.browser()
    with elsewhere.write() as db:
        token, secret = tokens.issue(db, owner.id, "cookie", tokens.COOKIE_LIFETIME)
    browser.actor = owner.actor
    browser.http.cookies.set("quoth", secret)
    with (
        idle_stream(server, browser, owner.actor) as signed_in,
        idle_stream(server, owner, owner.actor) as other,
    ):
        assert next(signed_in)["event"] == "inbox.updated"
        with elsewhere.write() as db:
            tokens.revoke(db, owner.id, token.id)
        clock.run_for(PROMISED_SECONDS - 0.5)
        assert has_ended(signed_in)
        with server.app.database.write() as db:
            events.publish(db, owner.id, owner.actor.workspace_id, "conversation.deleted")
        assert next(event for event in other if "event" in event)["event"] == "conversation.deleted"


def test_idle_streams_cost_no_more_than_one(server, clock):
    def idle_queries():
        with counting(server.app.database) as statements:
            clock.run_for(10)
        queries = [each for each in statements if each.startswith("SELECT")]
        return [each for each in queries if "FROM events" in each or "FROM tokens" in each]

    with ExitStack() as stack:
        stack.enter_context(idle_stream(server, server.owner, server.owner.actor))
        with_one = idle_queries()
        for number in range(8):
            member = server.member(f"Member{number}")
            stack.enter_context(idle_stream(server, member, member.actor))
        # A stream that a signal woke twice may still be looking once, with two queries.
        assert 0 < len(with_one) <= 2 * 10 + 4
        assert len(idle_queries()) <= 2 * 10 + 4


@pytest.mark.parametrize("door", ["completions", "mcp"])
def test_waiting_for_a_turn_ends_while_its_model_is_still_silent(server, team, model, elsewhere, door):
    assert waiting.POLL_SECONDS < PROMISED_SECONDS
    model.fallback = model.stall
    chat = {"model": "quoth", "messages": [{"role": "user", "content": "When is closing?"}]}
    ask = {"name": "ask", "arguments": {"question": "When is closing?"}}
    path, body = {
        "completions": ("/v1/chat/completions", chat),
        "mcp": ("/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": ask}),
    }[door]
    headers = {"Accept": "application/json, text/event-stream"}

    with ThreadPoolExecutor(1) as pool:
        reply = pool.submit(team.member.http.post, server.url + path, json=body, headers=headers)
        assert model.stalled.wait(120)
        with elsewhere.write() as db:
            db.execute(REVOCATIONS["token"](team.member.id))

        assert "unauthenticated" in reply.result().text
