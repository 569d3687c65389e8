"""The accounting contract, and recovery."""

import hashlib
import logging
from datetime import timedelta

import pytest
from sqlalchemy import insert, text

import quoth
from quoth.answers.conversations.answers import load_answer
from quoth.base.errors import QuothError
from quoth.platform.metering import ledger, reports
from quoth.platform.metering.credits import find_account
from quoth.platform.metering.money import Prices
from quoth.platform.metering.usage import MAX_SAFE_INTEGER, Tokens
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.metering import ModelCall
from tests.support.metering import HELLO, PRICED, chat, credits_of, grant, ledger_rows, new_attempt, stop
from tests.support.model_server import USAGE, Http, answer, completion, read
from tests.support.server import wait_for
from tests.support.streams import Streamed

HOLD = ledger.Hold(None, 0, Tokens(5))


@pytest.fixture
def shop(q, repo, model):
    q.add(repo.path)
    model.add_to(q, **PRICED)
    grant(q, 10)
    return q


def said(**fields):
    return completion(content="Hi") | fields


def code_of(model):
    try:
        model.complete(HELLO)
    except QuothError as error:
        return error.code


def test_only_the_closed_vocabulary_is_stored(q, model):
    model.add_to(q)
    details = {"cached_tokens": 5, "cache_write_tokens": 7, "note": "secret", "audio_tokens": None}
    model.script(said(usage=USAGE | {"cost": 0.1, "prompt": "secret", "prompt_tokens_details": details}))

    chat(q).complete(HELLO)

    kept = {"prompt_tokens_details": {"cached_tokens": 5, "cache_creation_tokens": 7}}
    assert ledger_rows(q)[0].usage == USAGE | kept


def test_an_invalid_count_ends_the_step_and_keeps_the_sound_ones(shop, model):
    for bad in ("10", True, 10.0, 1e400, -1, MAX_SAFE_INTEGER + 1, 10**400, [10]):
        model.script(said(id="ref", usage={"prompt_tokens": 100, "completion_tokens": bad}))

        assert code_of(chat(shop)) == "accounting_recovery", bad

        row = ledger_rows(shop)[-1]
        assert (row.state, row.usage, row.reference, row.estimated) == (
            "settled",
            {"prompt_tokens": 100},
            "ref",
            True,
        )
    assert len(model.requests) == 8


def test_bad_accounting_takes_precedence_over_a_transient_error(shop, model):
    model.script(Http(503, {"error": {}, "usage": {"prompt_tokens": -1}}, {"Retry-After": "0"}))

    assert code_of(chat(shop)) == "accounting_recovery"
    assert len(model.requests) == 1


def test_a_reference_may_have_255_bytes_and_is_otherwise_replaced_by_a_digest(shop, model):
    model.script(said(id="é" * 127 + "x"), said(id="é" * 128), said(id=7), said(id="a\0b"))

    assert [code_of(chat(shop)) for _ in range(4)] == [None, *["accounting_recovery"] * 3]

    fitting, *replaced = ledger_rows(shop)
    assert fitting.reference == "é" * 127 + "x"
    for row in replaced:
        assert (
            row.reference == "kqa_request_sha256_" + hashlib.sha256(row.idempotency_key.encode()).hexdigest()
        )
        assert (row.usage, row.cost) == (USAGE, 300_000)


def test_a_total_that_would_overflow_keeps_the_exact_one_before_it(q, repo, model):
    q.add(repo.path)
    model.add_to(q)
    _, attempt = new_attempt(q)
    sizes = ((MAX_SAFE_INTEGER - 1, 0), (0, 5), (1, 0), (1, 0))
    counts = [{"prompt_tokens": given, "completion_tokens": written} for given, written in sizes]
    model.script(*(said(id=f"ref{n}", usage=usage) for n, usage in enumerate(counts)))

    assert [code_of(chat(q, attempt=attempt)) for _ in counts] == [None, None, None, "accounting_recovery"]

    with q.app.database.read() as db:
        used = reports.usage_of_attempts(db, [attempt])[attempt]
    assert (used.calls, used.input_tokens, used.output_tokens) == (4, MAX_SAFE_INTEGER, 5)
    assert (ledger_rows(q)[-1].reference, ledger_rows(q)[-1].usage) == ("ref3", None)


def test_a_reply_without_counts_costs_an_estimate_and_says_so(shop, model):
    model.script(said(usage=None))

    chat(shop).complete(HELLO)

    used = shop.usage()["scripted"]
    assert used.cost == used.estimated_cost == credits_of(shop).settled != "0"
    assert used.estimated_calls == 1 and 0 < used.output_tokens < 5 and 0 < used.input_tokens < 200


def test_a_provider_that_overruns_its_limit_is_recorded_in_full_but_cannot_overdraw(shop, model):
    model.script(said(usage={"prompt_tokens": 0, "completion_tokens": 2_000_000}))

    chat(shop).complete(HELLO)

    assert (shop.usage()["scripted"].cost, credits_of(shop).balance) == ("20", "0")
    assert code_of(chat(shop)) == "credits_exhausted"


def test_the_4097th_call_of_an_attempt_is_refused_before_it_is_sent(shop, model):
    _, attempt = new_attempt(shop)
    earlier = {"organisation_id": shop.actor.organisation_id, "attempt_id": attempt, "purpose": "answer"}
    earlier |= {"model": "scripted", "state": "settled", "expires_at": now(), "reference": "r" * 255}
    with shop.app.database.write() as db:
        db.execute(
            insert(ModelCall), [earlier | {"idempotency_key": f"{attempt}:{n}"} for n in range(1, 4096)]
        )
    model.fallback = said()

    assert [code_of(chat(shop, attempt=attempt)) for _ in range(2)] == [None, "resource_exhausted"]
    assert [request.headers["idempotency-key"] for request in model.requests] == [f"{attempt}:4096"]


def test_a_long_attempt_keeps_every_reference_in_order(shop, model):
    _, attempt = new_attempt(shop)
    references = [f"{n:03}".ljust(255, "r") for n in range(70)]
    model.script(*(said(id=reference) for reference in references))

    talk = chat(shop, attempt=attempt)
    assert not any(code_of(talk) for _ in references)

    assert [row.reference for row in ledger_rows(shop)] == references
    assert credits_of(shop).settled == "0.021"


def test_a_reply_after_a_stop_is_settled_once_and_does_not_reopen_the_turn(shop, model):
    seen = {}

    def stop_then_reply(request):
        [conversation] = shop.conversations()
        with shop.app.database.read() as db:
            turn = db.scalar(
                text("SELECT id FROM turns WHERE conversation_id = :id"), {"id": conversation.id}
            )
        stop(shop, turn)
        with shop.app.database.read() as db:
            seen["at the stop"] = load_answer(db, shop.actor, turn)
        return answer("Thirty days. [R1]")

    model.script(read("README.md"), stop_then_reply)
    # As when another process stops it: this one has not heard by the time the reply comes.
    with pytest.MonkeyPatch.context() as deaf:
        deaf.setattr("quoth.base.cancellation.Cancellation.is_over", lambda self: False)
        result = shop.ask("How long do refunds take?")

    assert (seen["at the stop"].status, seen["at the stop"].usage.unknown_calls) == ("canceled", 1)
    assert (result.status, result.text, result.finished_at) == (
        "canceled",
        "",
        seen["at the stop"].finished_at,
    )
    assert (result.usage.cost, result.usage.unknown_calls, credits_of(shop).settled) == (
        "0.0006",
        0,
        "0.0006",
    )

    with shop.app.database.write() as db:
        ledger.settle(db, ledger_rows(shop)[-1].id, ledger.Outcome("released"), None)
    assert credits_of(shop).settled == "0.0006"


def test_stopping_one_attempt_leaves_anothers_calls_open(shop):
    (mine, first), (_, second) = new_attempt(shop), new_attempt(shop)
    with shop.app.database.write() as db:
        for attempt in (first, second):
            ledger.reserve(
                db, ledger.Payer(shop.actor.organisation_id, None, attempt), "answer", "m", HOLD, 60
            )

    stop(shop, mine)

    assert {row.attempt_id: row.state for row in ledger_rows(shop)} == {first: "unknown", second: "reserved"}


def test_a_killed_process_is_settled_without_asking_the_model_again(shop, model, cli, home, monkeypatch):
    writing = Streamed(answer("It takes " + "very " * 40 + "long. [R1]"), pause_after="long.")
    model.script(read("README.md"), writing)
    process = cli.start("ask", "How long do refunds take?")
    assert writing.paused.wait(120)
    wait_for(lambda: ledger_rows(shop)[-1].output_tokens >= 40)
    process.kill()
    process.communicate()
    writing.resume.set()
    noted = ledger_rows(shop)[-1]

    # Another process cannot tell a dead sender from a slow model until the call's time is up.
    quoth.open(home).close()
    assert [row.state for row in ledger_rows(shop)] == ["settled", "reserved"]
    monkeypatch.setattr(ledger, "now", lambda: now() + timedelta(minutes=12))
    quoth.open(home).close()

    assert [row.state for row in ledger_rows(shop)] == ["settled", "unknown"]
    closed = ledger_rows(shop)[-1]
    assert closed.charged == 2000 * noted.input_tokens + 10_000 * noted.output_tokens < noted.cost / 4
    assert (closed.estimated, credits_of(shop).reserved) == (True, "0")
    assert len(model.requests) == 2


def test_a_timed_out_attempt_fails_by_name_and_its_call_stays_unknown(shop, model, monkeypatch):
    model.script(model.stall)
    monkeypatch.setattr(
        "quoth.base.cancellation.Cancellation.seconds_left",
        property(lambda _: -1 if model.stalled.is_set() else 1000),
    )

    result = shop.ask("How long do refunds take?")

    assert (result.error.code, result.usage.unknown_calls) == ("deadline_exceeded", 1)
    assert result.usage.estimated_cost == credits_of(shop).settled


def test_recovery_works_through_more_than_one_batch(shop, monkeypatch):
    monkeypatch.setattr(ledger, "RECOVERY_BATCH", 2)
    with shop.app.database.write() as db:
        hold = ledger.Hold(
            Prices(10**9), 2 * 10**9, Tokens(10**6), find_account(db, shop.actor.organisation_id).id
        )
        for _ in range(5):
            ledger.reserve(db, ledger.Payer(shop.actor.organisation_id), "embedding", "e", hold, -3600)

    shop.app.gateway.recover()

    assert (credits_of(shop).reserved, credits_of(shop).settled, shop.usage()["e"].unknown_calls) == (
        "0",
        "5",
        5,
    )


def test_a_settlement_that_cannot_be_written_is_named_logged_and_written_later(shop, model, caplog):
    def rename(old, new):
        with shop.app.database.write() as db:
            db.execute(text(f"ALTER TABLE {old} RENAME TO {new}"))

    model.script(lambda request: rename("credit_accounts", "away") or completion(content="Private words"))

    with caplog.at_level(logging.ERROR):
        assert code_of(chat(shop)) == "accounting_recovery"
    rename("away", "credit_accounts")
    shop.app.gateway.recover()

    [record], [row] = caplog.records, ledger_rows(shop)
    assert record.facts["call"] == row.idempotency_key and "credit_accounts" in record.facts["cause"]
    assert "Private" not in str(vars(record))
    assert (row.state, row.usage, credits_of(shop).settled) == ("settled", USAGE, "0.0003")


def test_usage_outlives_its_conversation_and_its_model(shop, model):
    model.script(read("README.md"), answer("Thirty days. [R1]"))
    shop.delete_conversation(shop.ask("How long do refunds take?").conversation_id)
    shop.remove_model("scripted")

    assert shop.usage()["scripted"].cost == credits_of(shop).settled == "0.0006"
