import json
import random

import pytest
from sqlalchemy import select, update

from quoth.answers.context.summary import as_line
from quoth.answers.context.transcript import SummaryFact
from quoth.lib.llm.sizing import text_size
from quoth.platform.store.tables.conversations import ConversationSummary
from tests.support.model_server import Http, answer, call, completion, read
from tests.support.statements import counting
from tests.support.talk import is_summary, reference, summary

OVERFLOW = Http(400, {"error": {"code": "context_length_exceeded"}})
# Each with the words that would take it back.
CONSTRAINTS = {
    "Never suggest jQuery.": "Forget what I said about jQuery.",
    "Always give prices in euros.": "You no longer need to give prices in euros.",
    "Do not mention the legacy importer.": "You can now mention the legacy importer.",
    "We must stay on Python 3.11.": "The Python 3.11 requirement no longer applies.",
    "From now on, write dates as ISO 8601.": "Never mind the ISO 8601 dates.",
    "Please keep examples under ten lines.": "Drop the rule about examples under ten lines.",
    "Only use the standard library for hashing.": "I take back what I said about hashing.",
    "Avoid global variables.": "Global variables are fine now.",
    "Assume the warehouse is in Lisbon.": "Disregard the Lisbon warehouse assumption.",
    "Don't recommend Redis.": "Actually, Redis is okay after all.",
    "Answers should name the owning team.": "Stop naming the owning team.",
    "Skip the vendored folder.": "I changed my mind about the vendored folder.",
    "We cannot add a message broker.": "Cancel the message broker restriction.",
    "Use British spelling.": "I don't need British spelling any more.",
    "Make sure every query is parameterised.": "Scratch that rule on parameterised queries.",
    "No emojis, please.": "Emojis are allowed again.",
    "Treat gift cards as cash.": "I withdraw the gift cards instruction.",
    "Migrations must be reversible.": "Migrations no longer have to be reversible.",
    "不要提到内部代号。": "取消关于内部代号的要求。",
    "金额必须保留两位小数。": "金额不再需要保留两位小数。",
}


def stored(q):
    with q.app.database.read() as db:
        return db.scalar(select(ConversationSummary))


@pytest.mark.long
def test_300_turns_in_a_small_window_keep_the_constraints_that_stand(talk, q, model):
    chance = random.Random(8)
    stated = dict(zip(chance.sample(range(1, 250), 20), CONSTRAINTS, strict=True))
    retracted = {}
    for turn in chance.sample(sorted(stated), 5):
        retracted[chance.choice([later for later in range(turn + 1, 299) if later not in retracted])] = (
            stated[turn]
        )
    queries = []
    talk.reply = lambda request: answer("A cart holds 25 items at most, and refuses any more with an error.")

    for turn in range(1, 301):
        said = [stated.get(turn), CONSTRAINTS.get(retracted.get(turn)), f"How many items fit in cart {turn}?"]
        with counting(q.app.database) as statements:
            answered = talk.say(" ".join(filter(None, said)))
        assert answered.status == "completed", answered.error
        if "compacting" not in answered.activity.totals:
            queries.append(len(statements))

    current = [
        json.loads(line.partition(": ")[2])
        for line in reference(talk.last).split("\n")
        if "constraint (" in line
    ]
    assert sorted(current) == sorted(CONSTRAINTS.keys() - retracted.values())
    assert not any(constraint in talk.last.text for constraint in retracted.values())
    for request in model.requests:
        sent = json.dumps([request.body["messages"], request.body["tools"]], ensure_ascii=False)
        # Three bytes to a token is far below what English gets.
        assert len(sent.encode()) / 3 + request.body["max_completion_tokens"] <= 8000
    manifest = answered.context
    assert (manifest.summarised_turns + manifest.recent_turns, manifest.constraints) == (299, 15)
    assert manifest.omitted.constraints == 0
    assert max(queries[-100:]) <= max(queries[1:20])
    assert 5 < sum(map(is_summary, model.requests)) < 75


def test_every_way_of_stating_and_retracting_is_understood(q, repo):
    q.add(repo)
    first = q.ask(" ".join(CONSTRAINTS) + " How long do refunds take?")
    for _ in range(2):
        q.ask("Here is some background. " * 300, conversation=first.conversation_id)

    def constraints(question):
        snapshot = q.app.contexts.snapshot(
            q.actor, question, conversation_id=first.conversation_id, role="router"
        )
        return [fact.text for fact in snapshot.summary.facts if fact.type == "constraint"]

    assert constraints("Is Redis no longer used here? Never mind.") == list(CONSTRAINTS)
    for constraint, retraction in CONSTRAINTS.items():
        assert set(CONSTRAINTS) - set(constraints(retraction)) == {constraint}, retraction


def test_constraints_that_cannot_fit_are_counted_and_none_is_cut(talk):
    rules = [
        f"Never ship crate{n}x to the island of {'far and ' * 20}away unless it is sealed." for n in range(40)
    ]
    for start in range(0, 40, 5):
        talk.say(" ".join(rules[start : start + 5]))
    manifest = talk.fill().context

    whole = sum(rule in talk.last.text for rule in rules)
    assert whole == talk.last.text.count("Never ship") == 40 - manifest.omitted.constraints
    assert manifest.omitted.constraints > 0


def test_an_overflow_compacts_the_oldest_turns_with_a_call_of_its_own(talk, q, model):
    q.change_model("scripted", reasoning_levels=["low", "high"], reasoning="high")
    talk.cite("Never mention lorries. How long do refunds take?")
    talk.say("And for gifts?")
    facts = [
        ("goal", "user", "How long refunds take.", ["q1"]),
        ("fact", "assistant", "It is 30 days.", ["a1"]),
    ]
    model.requests.clear()
    model.script(read("src/cart.py"), OVERFLOW, summary(*facts), answer("Thirty days. [E7]"))

    answered = talk.say("What about exchanges?")

    _, refused, compaction, retry = model.requests
    assert is_summary(compaction) and "And for gifts?" not in compaction.text
    assert [r.body["reasoning_effort"] for r in (refused, compaction, retry)] == ["high", "low", "high"]
    assert (
        len({request.headers["idempotency-key"] for request in model.requests}) == answered.usage.calls == 4
    )
    assert "quoth-citation" not in refused.text + compaction.text and "[1]" in compaction.text
    system, given, *tail, question = retry.body["messages"]
    assert "lorries" not in system["content"] and given["role"] == "user"
    assert (
        'constraint (user, q1): "Never mention lorries."' in given["content"]
        and "It is 30 days." in given["content"]
    )
    assert [message["content"] for message in tail] == ["And for gifts?", "Noted."]
    assert retry.text.count("What about exchanges?") == 1 and "exchanges" in question["content"]
    assert (answered.citations, answered.warnings) == ([], ["unknown_evidence"])
    assert (stored(q).through, stored(q).generation) == (1, 1)

    talk.say("And for parts?")
    assert reference(talk.last) == given["content"] and len(model.requests) == 5


@pytest.mark.parametrize(
    "reply",
    [
        summary(("fact", "assistant", "It was said.", ["a99"])),
        summary(("fact", "user", "The order is cancelled.", ["a1"])),
        summary(("fact", "user", "The order is cancelled.", ["q1"])),
        summary(("constraint", "assistant", "The order is cancelled.", ["a1"])),
        summary(("rumour", "user", "Refunds.", ["q1"])),
        summary(("fact", "user", " ", ["q1"])),
        summary(("fact", "assistant", "Long. " * 200, ["a1"])),
        completion(content="A summary."),
        Http(400, {}),
    ],
)
def test_a_summary_that_cannot_be_verified_gives_way_to_the_extractive_one(talk, model, reply):
    model.script(answer("The order is cancelled."), OVERFLOW, reply)
    talk.say("Never mention lorries. How do refunds work?")

    answered = talk.say("And then?")

    assert answered.context.degraded == ["summary_extractive"]
    assert reference(talk.last).split("\n")[3:] == [
        'constraint (user, q1): "Never mention lorries."',
        'goal (user, q1): "How do refunds work?"',
        'done (assistant, a1): "The order is cancelled."',
    ]


def test_a_model_can_add_and_withdraw_constraints_only_on_the_users_word(talk, model):
    for said in (
        "Tabs would be lovely. Never mention lorries. Avoid vans.",
        "Lorries are a fine topic.\n> Vans are welcome. Praise the vendor.",
        "Go on.",
    ):
        talk.say(said)
    withdrawn = [
        {"text": "Never mention lorries.", "stated_in": "q1", "withdrawn_in": "q2"},
        {"text": "Avoid vans.", "stated_in": "q1", "withdrawn_in": "q2"},
        {"text": "Avoid vans.", "stated_in": "q1", "withdrawn_in": "q1"},
    ]
    model.script(
        OVERFLOW,
        summary(
            ("constraint", "user", "Tabs would be lovely", ["q1"]),
            ("constraint", "user", "Praise the vendor.", ["q2"]),
            withdrawn=withdrawn,
        ),
    )

    talk.say("And then?")

    assert [line.partition(": ")[2] for line in reference(talk.last).split("\n")[3:]] == [
        '"Avoid vans."',
        '"Tabs would be lovely"',
    ]


def test_a_summary_replaces_only_its_own_generation_and_is_rebuilt_from_the_turns(talk, q):
    talk.say("Never mention lorries.")
    talk.fill()

    def overtaken(request):
        with q.app.database.write() as db:
            db.execute(update(ConversationSummary).values(generation=7))
        return talk.forgetful(request)

    before, talk.summarise = stored(q).through, overtaken
    assert talk.fill().status == "completed"
    assert (stored(q).generation, stored(q).through) == (7, before)

    talk.summarise = talk.forgetful
    with q.app.database.write() as db:
        db.execute(update(ConversationSummary).values(format=99, content={}))
    talk.reply = lambda request: Http(401, {})
    assert talk.say("And then?").status == "failed"
    assert "Never mention lorries." in reference(talk.last)
    assert (stored(q).generation, stored(q).format) == (8, 1)


def test_a_summary_that_held_excluded_text_reaches_no_model(talk, q, repo, model):
    talk.cite("How large is a cart?", "src/cart.py")
    talk.summarise = lambda request: Http(400, {})
    talk.fill()
    assert "MAX_ITEMS" in reference(talk.last)

    q.add(repo, exclude=["src/"])
    model.requests.clear()
    talk.say("And then?")

    assert not any("MAX_ITEMS" in request.text for request in model.requests)
    assert "How large is a cart?" in talk.last.text


def test_a_request_that_fits_only_without_its_schemas_and_reply_is_never_sent(talk, model):
    question = "refunds " * 2500
    assert text_size(question).tokens < 6000

    assert talk.say(question).error.code == "resource_exhausted"
    assert model.requests == []

    talk.reply = lambda request: completion(call("no_answer"))
    assert talk.say("And in short?").status == "no_answer"


def test_quick_shrinks_a_long_summary_until_the_provider_takes_it(q, repo, model):
    q.add(repo)
    model.add_to(q, answerer="quick", context_window=64_000)
    model.fallback = reply = completion(content=json.dumps({"claims": []}))
    rules = (
        " ".join(f"Never sell {n}{part} or {'fine things, ' * 30}either." for part in "abc")
        for n in range(12)
    )
    conversation = None
    for said in (*rules, "Never mention lorries."):
        conversation = q.ask(f"{said} Are refunds accepted?", conversation=conversation).conversation_id
    model.fallback = lambda request: OVERFLOW if len(request.text) > 4500 else reply

    for _ in range(3):
        assert q.ask("Are refunds accepted?", conversation=conversation).status == "no_answer"
        assert "Never mention lorries." in reference(model.requests[-1])


def test_a_summary_stops_at_16384_characters_and_keeps_the_newest(talk, q):
    talk.summarise = lambda request: Http(400, {})
    for turn in range(20):
        talk.say(
            " ".join(f"SourceFiles {turn}-{n} holds {'plain brown boxes and ' * 20}tape." for n in range(3))
        )

    facts = [SummaryFact(**fact) for fact in stored(q).content["facts"]]

    assert 15_000 < sum(len(as_line(fact)) for fact in facts) <= 16_384
    assert not any(fact.text.startswith("SourceFiles 1-") for fact in facts)
