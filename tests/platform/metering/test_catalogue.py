"""Adding models, and when they may be used."""

from datetime import timedelta

import pytest
from sqlalchemy import update

from quoth.answers.conversations import turns
from quoth.answers.conversations.answers import load_answer
from quoth.base.errors import InvalidInput, QuothError
from quoth.platform.metering import availability, credits
from quoth.platform.metering.money import to_atoms
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.metering import Model, ModelCall
from quoth.service.operators.credits import EntitlementChange, set_entitlement
from quoth.service.operators.models import find_model
from tests.support.metering import HELLO, PRICED, chat, credits_of, grant, ledger_rows
from tests.support.model_server import Http, answer, completion, read

QUESTION = "Within how many days are refunds accepted?"
USUAL = ["low", "medium", "high"]


def obstacles(q):
    with q.app.database.read() as db:
        offers = availability.offers(db, q.app.vault, q.actor)
    return {offer.model.name: offer.obstacle and offer.obstacle.code for offer in offers}


def entitle(q, allowed, name="scripted"):
    model_id = find_model(q.app, q.operator, name)
    set_entitlement(q.app, q.operator, q.actor.organisation_id, model_id, EntitlementChange(allowed=allowed))


def limit_month(q, amount, person=None):
    with q.app.database.write() as db:
        credits.set_monthly_limit(db, q.actor.organisation_id, person, to_atoms(amount), by=None)


def spoil(q, **values):
    with q.app.database.write() as db:
        db.execute(update(Model).values(**values))


def test_short_forms_fill_in_the_rest(q):
    for name, expected in {
        "openai/gpt-5.6": ("openai-responses", "gpt-5.6", "medium", USUAL, False),
        "openai/gpt-4.1": ("openai-responses", "gpt-4.1", None, [], False),
        "anthropic/claude-opus-5-5": ("anthropic", "claude-opus-5-5", "medium", USUAL, False),
        "anthropic/claude-haiku-4-5": ("anthropic", "claude-haiku-4-5", None, [], False),
        "deepseek/deepseek-v4-pro": ("deepseek", "deepseek-v4-pro", "high", ["low", "high", "max"], False),
        "OpenRouter/qwen/qwen3": ("openrouter", "qwen/qwen3", None, [], False),
        "ollama/qwen3:8b": ("ollama", "qwen3:8b", None, [], True),
        "ollama/gpt-oss:120b-cloud": ("ollama", "gpt-oss:120b-cloud", None, [], False),
        "llama.cpp/any": ("llama-cpp", "any", None, [], True),
    }.items():
        model = q.add_model(name, key_env="SOME_KEY")
        assert (
            model.profile,
            model.model_id,
            model.reasoning,
            model.reasoning_levels,
            model.local,
        ) == expected


def test_addresses_are_taken_as_people_paste_them(q):
    for number, (profile, given, expected) in enumerate(
        [
            ("ollama", "http://gpu:11434/", "http://gpu:11434/v1"),
            ("azure", "https://a.example", "https://a.example/openai/v1"),
            ("azure", "https://a.example/openai", "https://a.example/openai/v1"),
            ("azure", " https://a.example/openai/v1/responses ", "https://a.example/openai/v1"),
            ("anthropic", "https://proxy.example/anthropic", "https://proxy.example/anthropic/v1"),
            ("anthropic", "https://proxy.example/v1/messages", "https://proxy.example/v1"),
            ("compatible", "http://localhost:4000/chat/completions", "http://localhost:4000"),
        ]
    ):
        model = q.add_model(f"m{number}", profile=profile, base_url=given)
        assert (model.base_url, model.local) == (expected, False)


def test_bad_entries_are_refused_with_a_remedy_and_nothing_is_added(q, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-lying-about")
    chat_completions = {"profile": "openai", "key_env": "K"}
    for name, entry, words in [
        ("openai/gpt-5.6", {}, "--key-env OPENAI_API_KEY"),
        ("gpt-5.6", {}, "PROVIDER/MODEL"),
        ("quotes", {"profile": "ollama"}, "cannot be a model's name"),
        ("azure/deployment", {}, "--base-url"),
        ("m", {"profile": "nonesuch"}, "no profile"),
        ("gpt-5.6", chat_completions, "openai-responses"),
        ("gpt-5.5", chat_completions | {"reasoning": "low"}, "openai-responses"),
        ("gpt-6-astra", chat_completions | {"reasoning": "none"}, "openai-responses"),
        ("gpt-4.1", chat_completions | {"reasoning": "low"}, "takes no reasoning"),
        ("deepseek/v4", {"reasoning": "medium"}, "low, high, max"),
        ("ollama/m", {"reasoning_levels": ["low", "huge"]}, "'huge'"),
        ("ollama/m", {"input_price": "1"}, "--output-price"),
        ("ollama/m", {"input_price": "-1", "output_price": "1"}, "not an amount"),
        ("ollama/m", {"context_window": 0}, "at least 1024"),
        ("ollama/m", {"max_output_tokens": 4000}, "half of the window"),
        ("ollama/m", {"key_env": "sk-pasted"}, "not the key"),
        ("ollama/m", {"key": "two\nlines"}, "Paste it again"),
        ("ollama/m", {"base_url": "http://me:pw@host/v1"}, "password"),
        ("ollama/m", {"colour": "red"}, "no option"),
    ]:
        with pytest.raises(InvalidInput, match=words) as refusal:
            q.add_model(name, **entry)
        assert "sk-lying" not in str(refusal.value) and "sk-pasted" not in str(refusal.value)
    assert q.models() == []
    assert q.add_model("gpt-5.6", **chat_completions, reasoning="none").reasoning_levels == ["none"]
    assert q.add_model("gpt-6-astra", **chat_completions, answerer="quick").capabilities == [
        "structured_output"
    ]


def test_a_stored_key_is_encrypted_and_can_be_replaced(q, model, home):
    info = model.add_to(q, key=" sk-first-secret\n")
    model.fallback = completion(content="Hi")
    chat(q).complete(HELLO)
    q.change_model("scripted", key="sk-second-secret")
    chat(q).complete(HELLO)

    assert [r.headers["authorization"] for r in model.requests] == [
        "Bearer sk-first-secret",
        "Bearer sk-second-secret",
    ]
    assert "-secret" not in repr(info)
    assert not any(b"-secret" in file.read_bytes() for file in home.rglob("*") if file.is_file())

    (home / "secret.key").unlink()
    assert obstacles(q) == {"scripted": "model_unavailable"}


CHANGES = {
    "disabled": (lambda q: q.change_model("scripted", enabled=False), "model_unavailable"),
    "restricted": (lambda q: q.change_model("scripted", restricted=True), "entitlement_missing"),
    "entitlement revoked": (lambda q: entitle(q, False), "entitlement_missing"),
    "no credits": (lambda q: grant(q, 0), "credits_exhausted"),
    "month spent": (lambda q: limit_month(q, 0), "monthly_limit_reached"),
    "key gone": (lambda q: q.change_model("scripted", key_env="NOT_SET_ANYWHERE"), "model_unavailable"),
    "unknown profile": (lambda q: spoil(q, profile="from-the-future"), "model_unavailable"),
    "conflicting profile": (lambda q: spoil(q, profile="deepseek"), "model_unavailable"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_model_that_cannot_run_stays_visible_and_is_refused_everywhere(q, repo, model, change):
    apply, code = CHANGES[change]
    q.add(repo.path)
    model.add_to(q, reasoning="medium", **PRICED)
    q.add_model("ollama/spare", base_url=model.url)
    model.script(Http(400, {}))
    failed = q.ask(QUESTION)
    with q.app.database.write() as db:
        queued = turns.start_conversation(db, q.actor, QUESTION)
        lease = q.app.runner.take(db, queued.job)

    apply(q)

    assert obstacles(q)["scripted"] == code
    for submit in (
        lambda db: turns.start_conversation(db, q.actor, QUESTION, model="scripted"),
        lambda db: turns.follow_up(db, q.actor, failed.conversation_id, QUESTION),
        lambda db: turns.retry(db, q.actor, failed.id),
    ):
        with pytest.raises(QuothError) as refusal, q.app.database.write() as db:
            submit(db)
        assert refusal.value.code == code and refusal.value.remedy
    q.app.runner.run(lease)
    with q.app.database.read() as db:
        assert load_answer(db, q.actor, queued.turn.id).error.code == code
    assert len(model.requests) == 1
    assert q.ask(QUESTION, model="quotes").status == "completed"


def test_a_restricted_model_is_the_default_only_for_those_entitled_to_it(q, model):
    model.add_to(q, restricted=True)
    assert q.default_model() is None
    entitle(q, True)
    assert (q.default_model(), obstacles(q)) == ("scripted", {"scripted": None})


def test_only_a_priced_model_needs_credits_but_a_limit_of_0_stops_an_unpriced_one_too(q, model):
    model.add_to(q)
    model.add_to(q, "free", input_price=0, output_price=0)
    model.fallback = completion(content="Hi")
    for limit, code in ((grant, "credits_exhausted"), (limit_month, "monthly_limit_reached")):
        limit(q, 0)
        assert obstacles(q) == {"scripted": code, "free": None}
        with pytest.raises(QuothError, match="a limit of 0 also stops scripted"):
            chat(q).complete(HELLO)
        chat(q, "free").complete(HELLO)

        limit(q, "0.000000001")
        chat(q).complete(HELLO)

    assert {name: (used.input_tokens, used.cost) for name, used in q.usage().items()} == {
        "free": (200, "0"),
        "scripted": (200, None),
    }


def test_a_persons_own_limit_overrides_the_default_and_each_month_starts_afresh(q, model):
    model.add_to(q, **PRICED)
    model.fallback = completion(content="Hi")
    limit_month(q, 0)
    limit_month(q, "0.004", q.actor.person_id)
    chat(q).complete(HELLO)
    with pytest.raises(QuothError, match=r"monthly limit of 0\.004"):
        chat(q).complete(HELLO)

    with q.app.database.write() as db:
        db.execute(update(ModelCall).values(created_at=now().replace(day=1) - timedelta(days=1)))

    assert chat(q).complete(HELLO).text == "Hi"


def test_the_entry_is_frozen_for_the_attempt_and_the_level_for_the_conversation(q, repo, model):
    q.add(repo.path)
    model.add_to(q, reasoning="medium", key="first", **PRICED)

    def change_everything(request):
        q.change_model("scripted", reasoning="high", key="second", input_price=1000, max_output_tokens=50)
        return read("README.md")

    model.script(change_everything, answer("Thirty days. [R1]"), answer("Yes."))
    first = q.ask(QUESTION, reasoning="low")
    q.ask("Really?", conversation=first.conversation_id)

    sent = [
        (r.body["reasoning_effort"], r.body["max_completion_tokens"], r.headers["authorization"])
        for r in model.requests
    ]
    assert sent == [("low", 100, "Bearer first")] * 2 + [("low", 50, "Bearer second")]
    assert first.usage.cost == "0.0006"

    q.change_model("scripted", reasoning_levels=["high"])
    with pytest.raises(QuothError, match="no reasoning level 'low'"):
        q.ask("Truly?", conversation=first.conversation_id)


def test_a_conversation_without_a_level_is_not_silently_given_one(q, repo, model):
    q.add(repo.path)
    model.add_to(q)
    model.script(answer("Yes."))
    first = q.ask(QUESTION)
    q.change_model("scripted", reasoning="high")

    with pytest.raises(QuothError, match="Start a new conversation"):
        q.ask("Really?", conversation=first.conversation_id)


@pytest.mark.parametrize("change", ["disabled", "entitlement revoked", "no credits"])
def test_permission_is_not_frozen(q, repo, model, change):
    apply, code = CHANGES[change]
    q.add(repo.path)
    model.add_to(q, **PRICED)
    model.script(lambda request: (apply(q), read("README.md"))[1])

    result = q.ask(QUESTION)

    assert (result.error.code, len(ledger_rows(q)), result.usage.cost) == (code, 1, "0.0003")


def test_cache_writes_cost_what_the_provider_charges_for_them(q, model):
    model.add_to(q, profile="anthropic", input_price=4, output_price=20, cached_price="0.4")
    grant(q, 100)
    counts = {"input_tokens": 1000, "cache_creation_input_tokens": 1000, "cache_read_input_tokens": 1000}
    model.script({"usage": counts | {"output_tokens": 100}})

    chat(q).complete(HELLO)

    # 0.004 fresh, 0.005 written, 0.0004 read and 0.002 out.
    assert (credits_of(q).settled, q.usage()["scripted"].input_tokens) == ("0.0114", 3000)


def test_amounts_are_read_as_people_write_them():
    for written in ("2.5", " $2.50 ", "2,5", "2,50 €", 2.5, "2.500000000000"):
        assert to_atoms(written) == 2_500_000_000
    assert to_atoms("1,000,000") == to_atoms("1,000,000.00") == 10**15
    assert (to_atoms(".5"), to_atoms("0,125"), to_atoms(1e-9)) == (500_000_000, 125_000_000, 1)
    for bad in ("1,000", "", ".", "nan", "1e3", "-1", "0.0000000001", "2000000000", "١٢", float("inf")):
        with pytest.raises(InvalidInput):
            to_atoms(bad)
