"""What a stopped call costs, what happens when credits run short, and totals that outlive a person."""

import csv
import io
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from decimal import Decimal

import pytest

from quoth.answers.answering.prompts import ANSWER_NOW
from quoth.base.cancellation import Cancellation
from quoth.base.errors import QuothError
from quoth.lib.llm.messages import User
from quoth.platform.metering import credits
from quoth.platform.metering.money import to_atoms
from quoth.platform.metering.reports import PersonUsage
from quoth.service.models import get_qa_policy
from quoth.service.people.deletion import delete_person
from tests.support.metering import HELLO, chat, credits_of, grant, ledger_rows
from tests.support.model_server import Http, answer, completion, read
from tests.support.providers import PROVIDERS
from tests.support.server import wait_for
from tests.support.statements import counting
from tests.support.streams import Streamed

QUESTION = "Within how many days are refunds accepted?"
# The worst case of a call is over 1.2 credits, and a scripted one costs 0.00225.
DEAR = {"input_price": 15, "output_price": 75, "max_output_tokens": 16_000}
TEXT = "word " * 80 + "HERE " + "more " * 800


def limit_month(q, amount):
    with q.app.database.write() as db:
        credits.set_monthly_limit(db, q.actor.organisation_id, None, to_atoms(amount), by=None)


def offered(q):
    return get_qa_policy(q.app, q.actor, has_worker=True).models[0]


def stop_at_the_pause(q, name="scripted"):
    """A chat that is stopped once the first 80 words have arrived, and what stops it."""
    cancellation = Cancellation()
    return chat(
        q, name, cancellation=cancellation
    ), lambda so_far: "HERE" in so_far.text and cancellation.cancel()


@pytest.mark.parametrize("profile", ["openai", "openai-responses", "anthropic"])
def test_a_stopped_call_is_charged_for_its_input_and_the_output_that_arrived(q, profile):
    grant(q, 10)
    with PROVIDERS[profile]() as provider:
        provider.add_to(q)
        q.change_model("m", **DEAR)
        provider.script(lambda request: Streamed(provider.respond(request, TEXT), pause_after="HERE"))
        talk, stop = stop_at_the_pause(q, "m")

        with pytest.raises(QuothError):
            talk.complete(HELLO, stop)

    used, held = q.usage()["m"], credits_of(q)
    assert 75 <= used.output_tokens < 90 and used.estimated_calls == used.unknown_calls == 1
    # Only Anthropic counts the input before the end.
    assert used.input_tokens == 100 if profile == "anthropic" else 10 < used.input_tokens < 100
    assert (used.cost, used.estimated_cost, held.reserved) == (held.settled, held.settled, "0")
    assert Decimal(used.cost) < Decimal("0.012")


def test_output_is_noted_as_it_arrives_and_apart_from_a_turns_own_queries(q, model, monkeypatch):
    monkeypatch.setattr("quoth.platform.metering.estimates.NOTE_SECONDS", 0.01)
    model.add_to(q, **DEAR)
    model.script(writing := Streamed(completion(content=TEXT), pause_after="HERE"))

    with counting(q.app.database) as statements, ThreadPoolExecutor(1) as pool:
        pool.submit(chat(q).complete, HELLO)
        wait_for(lambda: any(row.output_tokens >= 75 for row in ledger_rows(q)))
        writing.resume.set()

    assert sum(statement.startswith("UPDATE model_calls") for statement in statements) == 1


def test_a_later_calls_estimate_builds_on_the_counts_and_the_cache_of_the_one_before(q, model):
    model.add_to(q, **DEAR)
    counts = {"prompt_tokens": 5000, "completion_tokens": 1, "prompt_tokens_details": {"cached_tokens": 10}}
    model.script(
        completion(content="Hi", usage=counts), Streamed(completion(content=TEXT), pause_after="HERE")
    )
    talk, stop = stop_at_the_pause(q)
    reply = talk.complete(HELLO)

    with pytest.raises(QuothError):
        talk.complete(replace(HELLO, messages=(*HELLO.messages, reply, User("More"))), stop)

    stopped = ledger_rows(q)[-1]
    assert stopped.cached_tokens == 5000 < stopped.input_tokens < 5100


def test_a_reply_is_fitted_to_what_is_left_and_otherwise_nothing_is_paid(q, repo, model):
    q.add(repo.path)
    model.add_to(q, **DEAR)
    limit_month(q, 100)
    assert offered(q).credits_left is None

    limit_month(q, "0.5")
    assert (offered(q).available, offered(q).credits_left) == (True, "0.5")
    model.script(read("README.md"), answer("Thirty days. [R1]"))
    assert q.ask(QUESTION).status == "completed"
    assert all(1000 < request.body["max_completion_tokens"] < 0.5 / 75e-6 for request in model.requests)
    assert ANSWER_NOW not in model.requests[-1].text

    # With enough for one call only, the model is told so before it is paid for looking further.
    limit_month(q, "0.25")
    model.script(answer("Yes."))
    q.ask(QUESTION)
    assert ANSWER_NOW in model.requests[-1].text

    limit_month(q, "0.1")
    figures = (
        r"You have 0\.0932 left of your monthly limit of 0\.1 credits, and scripted needs at least 0\.1\d+\."
    )
    assert re.fullmatch(figures, offered(q).reason.message)
    with pytest.raises(QuothError, match=figures):
        q.ask(QUESTION)

    # A long question passes that check, and is weighed before it is sent.
    limit_month(q, "0.15")
    long = q.ask(QUESTION + " Say why, and 1, 2, 3." * 150)
    assert (long.error.code, long.usage.calls, len(model.requests)) == ("monthly_limit_reached", 0, 3)


def test_a_call_waits_for_what_another_holds_and_the_balance_stays_whole(q, model):
    model.add_to(q, **DEAR)
    grant(q, "0.5")
    first = Streamed(completion(content="One"), pause_after=1)
    model.script(first, completion(content="Two"))

    with ThreadPoolExecutor(2) as pool:
        holding = pool.submit(chat(q).complete, HELLO)
        assert first.paused.wait(30)
        assert (credits_of(q).balance, offered(q).available) == ("0", True)
        with pytest.raises(QuothError, match=r"0\.5 is held for calls under way"):
            chat(q, retries=0).complete(HELLO)
        waiting = pool.submit(chat(q).complete, HELLO)
        with pytest.raises(TimeoutError):
            waiting.result(0.2)
        first.resume.set()

    assert (holding.result().text, waiting.result().text, credits_of(q).balance) == ("One", "Two", "0.4955")


def test_totals_stay_whole_when_a_person_is_deleted(server, model):
    q, organisation = server.q, f"/organisations/{server.owner.actor.organisation_id}"
    server.owner.source(server.owner.knowledge_base(), {"a.md": "Refunds are accepted within 30 days."})
    model.add_to(q, **DEAR)
    leaver = server.member("Lee")
    model.script(answer("Yes."), Http(400, {}))
    for _ in range(2):
        leaver.ask(QUESTION)
    before, total = server.owner.get(f"{organisation}/overview"), q.usage_report().total

    delete_person(q.app.database, leaver.id)

    after, report = server.owner.get(f"{organisation}/overview"), q.usage_report()
    for name in ("median_seconds", "p95_seconds"):
        assert after.pop(name) == pytest.approx(before.pop(name), abs=0.005)
    assert after == before and (after["requests"], after["failures"]) == (2, {"model_refused": 1})
    assert report.people == [PersonUsage(None, None, total, deleted=True)]
    assert [row["person"] for row in csv.DictReader(io.StringIO(q.usage_csv().decode()))] == [
        "(deleted accounts)"
    ]


def test_a_reply_that_is_cut_off_at_a_fitted_limit_blames_the_credits(q, model):
    model.add_to(q, **DEAR)
    grant(q, "0.5")
    cut_off = completion(content="It beg")
    cut_off["choices"][0]["finish_reason"] = "length"
    model.script(cut_off)

    with pytest.raises(QuothError, match="could not finish its reply") as refusal:
        chat(q).complete(HELLO)

    assert refusal.value.code == "credits_exhausted"


def test_an_answer_that_spends_the_last_credits_is_kept_without_the_correction_call(talk, q, model):
    q.memory.add("I avoid coriander")

    def spend_all(request):
        limit_month(q, 0)
        return answer("Noted.")

    model.script(spend_all)
    answered = talk.say("I used to avoid coriander, but now I eat it")

    assert (answered.status, answered.error, answered.usage.calls) == ("completed", None, 1)
    assert answered.memory.corrects.text == "I avoid coriander"
