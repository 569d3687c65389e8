"""Whatever happens, in whatever order: credits add up, every request has one row, and none is paid twice."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import timedelta

from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from sqlalchemy import delete, func, select

from quoth.base.cancellation import Cancellation
from quoth.base.errors import QuothError, Unavailable
from quoth.platform.metering import credits, ledger
from quoth.platform.metering.gateway import Gateway
from quoth.platform.metering.money import to_atoms
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.metering import CreditAccount, ModelCall
from tests.support.metering import HELLO, PRICED, chat, grant, ledger_rows, new_attempt, stop
from tests.support.model_server import Http, completion

# What the provider bills for each kind of reply, worked out by hand from PRICED.
BILLS = {"ok": 300_000, "late": 300_000, "busy_but_billed": 200_000, "busy": 0, "refused": 0}
REPLIES = (*BILLS, "uncounted", "garbled", "stopped")
FAULTS = ("dies_before_commit", "dies_after_commit", "fails_once")
# A call holds about 0.004 credits.
SCARCE, AMPLE = "0.009", "1"

plans = st.lists(
    st.tuples(
        st.lists(st.sampled_from(REPLIES), min_size=1, max_size=4),
        st.none() | st.tuples(st.sampled_from(FAULTS), st.integers(1, 6)),
    ),
    min_size=1,
    max_size=4,
)


class Crash(BaseException):
    pass


class FaultyDatabase:
    """The real database, as one process sees it that fails at its nth write."""

    def __init__(self, database, fault):
        self.read = database.read
        self._database = database
        self._kind, self._left = fault or (None, 0)
        self._is_dead = False

    @contextmanager
    def write(self):
        if self._is_dead:
            raise Crash
        self._left -= 1
        kind = self._kind if self._left == 0 else None
        self._is_dead = kind in ("dies_before_commit", "dies_after_commit")
        with self._database.write() as db:
            yield db
            db.flush()
            if kind == "dies_before_commit":
                raise Crash
            if kind == "fails_once":
                raise Unavailable("The disk is full.", code="database_unavailable")
        if self._is_dead:
            raise Crash


class Worker:
    def __init__(self, q, replies, fault):
        self.q, self.replies = q, list(replies)
        self.turn, self.attempt = new_attempt(q)
        self.cancellation = Cancellation()
        self.dies = fault is not None and fault[0] != "fails_once"
        self.done = threading.Event()
        self.gateway = Gateway(FaultyDatabase(q.app.database, fault), q.app.vault, 60)

    def run(self):
        model = chat(self.q, attempt=self.attempt, cancellation=self.cancellation, gateway=self.gateway)
        with suppress(Crash):
            for _ in range(len(self.replies)):
                with suppress(QuothError):
                    model.complete(HELLO)
            self.gateway.recover()
        self.done.set()

    def reply(self):
        kind = self.replies.pop(0) if self.replies else "ok"
        if kind in ("late", "stopped"):
            stop(self.q, self.turn)
        if kind == "stopped":
            self.cancellation.cancel()
            self.done.wait(30)
        error = {"error": {"message": "busy"}}
        return kind, {
            "busy": Http(503, error, {"Retry-After": "0"}),
            "busy_but_billed": Http(
                503, error | {"usage": {"prompt_tokens": 100, "completion_tokens": 0}}, {"Retry-After": "0"}
            ),
            "refused": Http(400, error),
            "uncounted": completion(content="Hi", usage=None),
            "garbled": completion(content="Hi", usage={"prompt_tokens": "100", "completion_tokens": 10}),
        }.get(kind, completion(content="Hi"))


def check_books(q, limit, late=0):
    with q.app.database.write() as db:
        account = credits.find_account(db, q.actor.organisation_id)
        taken = dict(
            db.execute(select(ModelCall.state, func.sum(ModelCall.charged)).group_by(ModelCall.state)).all()
        )
    assert account.reserved == taken.get("reserved", 0)
    assert account.settled == taken.get("settled", 0) + taken.get("unknown", 0)
    assert account.granted == account.balance + sum(taken.values()) and account.balance >= 0
    # A reply that outruns a stop replaces its estimate, whatever has been held since.
    assert limit is None or sum(taken.values()) <= limit + late * BILLS["late"]
    return account


def test_credits_are_conserved(q, repo, model, monkeypatch):
    q.add(repo.path)
    model.add_to(q, **PRICED)
    met = Counter()
    monkeypatch.setattr("quoth.platform.metering.gateway.HELD_FUNDS_SECONDS", 0)

    @settings(max_examples=20, suppress_health_check=list(HealthCheck))
    @given(plans, st.sampled_from((SCARCE, AMPLE)), st.sampled_from((None, to_atoms(SCARCE))))
    @example([(["busy", "ok"], (kind, step)) for kind in FAULTS for step in (1, 2, 3, 4)], AMPLE, None)
    @example([(["ok", "late"], None), (["ok", "stopped"], None)], AMPLE, None)
    def scenario(plan, granted, limit):
        with q.app.database.write() as db:
            db.execute(delete(ModelCall))
            db.execute(delete(CreditAccount))
            credits.set_monthly_limit(db, q.actor.organisation_id, None, None, by=None)
        workers = {worker.attempt: worker for worker in (Worker(q, *each) for each in plan)}
        grant(q, granted)
        with q.app.database.write() as db:
            credits.set_monthly_limit(db, q.actor.organisation_id, None, limit, by=None)
        seen = []
        late = sum(replies.count("late") for replies, _ in plan)

        def provider(request):
            key = request.headers["idempotency-key"]
            check_books(q, limit, late)
            assert key in {row.idempotency_key for row in ledger_rows(q)}, "sent before it was reserved"
            seen.append(entry := [key, "stopped"])
            entry[1], reply = workers[key.partition(":")[0]].reply()
            return reply

        model.fallback = provider
        with ThreadPoolExecutor(len(workers)) as pool:
            list(pool.map(Worker.run, workers.values()))
        check_books(q, limit, late)
        with monkeypatch.context() as later:
            later.setattr(ledger, "now", lambda: now() + timedelta(hours=1))
            sent = len(seen)
            q.app.gateway.recover()
            once = check_books(q, limit, late)
            q.app.gateway.recover()
        for worker in workers.values():
            stop(q, worker.turn)
            with suppress(Crash):
                worker.gateway.close()

        account, rows = check_books(q, limit, late), {row.idempotency_key: row for row in ledger_rows(q)}
        assert (account.reserved, account.settled, len(seen)) == (0, once.settled, sent)
        assert len(dict(seen)) == len(seen) and not model.errors
        for key, kind in seen:
            row = rows.pop(key)
            met[kind, row.state] += 1
            if row.state == "unknown" or kind not in BILLS:
                assert row.estimated and row.cost == 2000 * row.input_tokens + 10_000 * row.output_tokens > 0
                # What was sent and what came, and not the worst case of over 1,024 in and 100 out.
                assert row.input_tokens <= 100 and row.output_tokens <= 10
            else:
                assert (row.cost, row.estimated) == (BILLS[kind], False)
            if not workers[key.partition(":")[0]].dies:
                assert (row.state == "unknown") == (kind == "stopped")
        # Only a process that died between reserving and sending leaves a row that the provider never saw.
        assert len(rows) <= sum(fault is not None and fault[0] == "dies_after_commit" for _, fault in plan)
        assert all(row.state == "unknown" for row in rows.values())

    scenario()

    wanted = {("late", "settled"), ("stopped", "unknown"), ("ok", "unknown"), ("busy", "released")}
    assert wanted <= met.keys()


def test_calls_at_the_same_moment_cannot_overspend(q, model):
    model.add_to(q, **PRICED)
    grant(q, SCARCE)
    decided = threading.Semaphore(0)
    release = threading.Event()

    def hold(request):
        decided.release()
        release.wait(30)
        return completion(content="Hi")

    def call(_):
        try:
            return chat(q, retries=0).complete(HELLO).text
        except QuothError as error:
            decided.release()
            return error.code

    model.fallback = hold
    with ThreadPoolExecutor(12) as pool:
        results = pool.map(call, range(12))
        assert all(decided.acquire(timeout=30) for _ in range(12))
        release.set()

    assert Counter(results) == {"Hi": 2, "credits_exhausted": 10}
    assert check_books(q, None).settled == 2 * BILLS["ok"] and len(model.requests) == 2
