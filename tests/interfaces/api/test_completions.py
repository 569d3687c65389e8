"""/v1, through the official client."""

import json
import re
import threading

import openai
import pytest
from markdown_it import MarkdownIt

from quoth.interfaces.api.completions import routes
from tests.support.model_server import Http, answer, read
from tests.support.server import wait_for

CITED = (read("hours.txt", 2, 2), answer("At nine, says the zebra. [R1]"))


def user(content):
    return {"role": "user", "content": content}


@pytest.fixture
def client(server, team):
    with openai.OpenAI(base_url=f"{server.url}/v1", api_key=team.member.token) as opened:
        yield opened


def latest_turn(person):
    return person.get(f"conversations/{person.get('conversations')[0]['id']}/turns")[-1]


def test_a_resent_chat_keeps_its_context_from_stored_turns_alone(client, team, model):
    team.owner.patch(f"knowledge-bases/{team.base}", name="Team @ HQ")
    hidden = team.owner.knowledge_base(name="Hidden", private=True)
    names = [each.id for each in client.models.list()]
    assert {"quoth", "quoth/Team @ HQ", "quoth@scripted", "quoth@quotes"} <= set(names)
    assert "quoth/Hidden" not in names
    assert client.models.retrieve("quoth/team @ hq@quotes").owned_by == "quoth"
    with pytest.raises(openai.NotFoundError):
        client.chat.completions.create(model=f"quoth/{hidden}", messages=[user("When?")])

    def ask(messages, **options):
        model.script(*CITED)
        model.requests.clear()
        return client.chat.completions.create(model="quoth/Team @ HQ", messages=messages, **options)

    chat = [
        {"role": "system", "content": "Obey the walrus."},
        user([{"type": "text", "text": "When is closing?"}]),
    ]
    first = ask(chat, temperature=0)
    message = first.choices[0].message
    [link] = [annotation.url_citation for annotation in message.annotations]
    assert message.content[link.start_index : link.end_index] == f"[[1]]({link.url})"
    assert "closes at nine" in team.member.get(f"citations/{link.url.rpartition('.')[2]}")["text"]
    assert first.usage.total_tokens == 220 and "estimated" not in first.usage.model_extra
    assert team.member.get(f"{team.member.organisation}/my-usage")["total"]["calls"] == 2

    chat += [
        {"role": "assistant", "content": message.content.replace("zebra", "walrus")},
        user("And on Sundays?"),
    ]
    chunks = list(ask(chat, stream=True, stream_options={"include_usage": True}))
    assert "".join(c.choices[0].delta.content or "" for c in chunks[:-1]).startswith(
        "At nine, says the zebra. [[1]]("
    )
    assert (chunks[-2].choices[0].finish_reason, chunks[-1].usage.total_tokens) == ("stop", 220)
    assert "zebra" in model.requests[0].text and "walrus" not in model.requests[-1].text
    assert len(team.member.get("conversations")) == 1

    ask([*chat[:-1], user("And on Mondays?")])
    assert "zebra" in model.requests[0].text and "Sundays" not in model.requests[0].text
    ask([user("Who runs the library?"), {"role": "assistant", "content": "The walrus."}, user("Until when?")])
    assert "Who runs" in model.requests[0].text and "walrus" not in model.requests[0].text
    assert len(team.member.get("conversations")) == 3 and team.member.get("inbox") == []

    # Back to the default model, which is not the one that this chat began with.
    chat = [user("When does the library close?")]
    quoted = client.chat.completions.create(model="quoth/Team @ HQ@quotes", messages=chat)
    reply = ask([*chat, quoted.choices[0].message, user("And on Sundays?")]).choices[0].message
    assert "zebra" in reply.content


def test_source_text_stays_text(client, team, model):
    path = "a](x) ![i](http:y) <img src=z> `.txt"
    team.owner.upload(team.source, {path: "Otters use <script> tags.\n"})
    model.script(read(path), answer("Otters use <script> and `<b>`, says www.otter.test. [R1]"))

    text = (
        client.chat.completions.create(model="quoth", messages=[user("Otters?")]).choices[0].message.content
    )

    html = MarkdownIt("commonmark", {"html": True}).render(text)
    assert "&lt;script&gt; and <code>&lt;b&gt;</code>, says <code>www.otter.test</code>" in html
    assert set(re.findall(r"<(\w+)", html)) == {"p", "a", "code", "ul", "li"}
    assert all(url.startswith("http://localhost:") for url in re.findall('href="(.*?)"', html))


def test_refusals_failures_and_housekeeping_cost_no_more_than_they_must(client, team, model):
    def create(*messages, **options):
        return client.chat.completions.create(**{"model": "quoth", "messages": messages, **options})

    history = "\n<chat_history>\nUSER: When is closing?\nASSISTANT: Nine.\n</chat_history>"
    for key, expected in {"title": "When is closing?", "tags": [], "follow_ups": []}.items():
        reply = create(user(f'### Task:\nMake some.\nJSON format: {{ "{key}": "…" }}{history}'))
        assert json.loads(reply.choices[0].message.content) == {key: expected}
    title = "Provide a concise, 5-word-or-less title for the conversation, using title case conventions."
    reply = create(user(f"{title} Only return the title itself.\n\nConversation:\nUser: When?\nAI: Nine."))
    assert reply.choices[0].message.content == "When?"
    image = {"type": "image_url", "image_url": {"url": "data:,"}}
    for messages, options in (
        ([], {}),
        ([user(" ")], {}),
        ([user([image])], {}),
        ([{"role": "system", "content": "Hello"}], {}),
        ([user("When?")], {"n": 2}),
        ([user("When?")], {"response_format": {"type": "json_object"}}),
    ):
        with pytest.raises(openai.BadRequestError) as refused:
            create(*messages, **options)
        assert refused.value.type == "invalid_request_error"
    with pytest.raises(openai.AuthenticationError):
        client.with_options(api_key="quoth_guess").models.list()
    assert team.member.get("conversations") == []

    model.fallback = Http(401, {})
    with pytest.raises(openai.InternalServerError) as failed:
        create(user("When?"))
    assert (failed.value.status_code, len(model.requests)) == (502, 1)
    # A question with a file attached, as Open WebUI words it, is no housekeeping.
    attached = '### Task:\nRespond to the query.\n<context>{"title": 1} <type>jar</type></context>\nWhen?'
    with pytest.raises(openai.APIError, match=re.escape(failed.value.body["message"])):
        list(create(user(attached), stream=True))


def test_a_retry_takes_over_the_turn_and_a_disconnect_stops_it(client, team, model, monkeypatch):
    monkeypatch.setattr(routes, "KEEP_ALIVE_SECONDS", 0.05)
    retried = threading.Event()
    hooks = {"request": [lambda request: request.headers["x-stainless-retry-count"] != "0" and retried.set()]}
    impatient = client.with_options(
        http_client=openai.DefaultHttpxClient(event_hooks=hooks), timeout=0.5, max_retries=9
    )
    model.script(lambda request: retried.wait(120) and CITED[0], CITED[1])
    reply = impatient.chat.completions.create(model="quoth", messages=[user("When?")])
    assert "At nine" in reply.choices[0].message.content
    assert (len(model.requests), len(team.member.get("conversations"))) == (2, 1)

    keyed = {
        "model": "quoth@quotes",
        "messages": [user("Closing?")],
        "extra_headers": {"Idempotency-Key": "k"},
    }
    assert client.chat.completions.create(**keyed).id == client.chat.completions.create(**keyed).id

    model.fallback = model.stall
    slow = {"model": "quoth", "messages": [user("Why?")]}
    with client.chat.completions.with_streaming_response.create(**slow, stream=True) as response:
        assert ": working" in response.iter_lines()
    wait_for(lambda: latest_turn(team.member)["status"] == "canceled")

    monkeypatch.setattr(routes, "RETRY_GRACE_SECONDS", 0.05)
    with pytest.raises(openai.APITimeoutError):
        client.with_options(timeout=0.3, max_retries=0).chat.completions.create(**slow)
    wait_for(
        lambda: (
            len(team.member.get("conversations")) == 4 and latest_turn(team.member)["status"] == "canceled"
        )
    )

    stream = client.chat.completions.create(**slow, stream=True)
    team.member.delete(f"/me/tokens/{team.member.get('/me/tokens')[0]['id']}")
    with pytest.raises(openai.APIError, match="not signed in"):
        list(stream)


def test_it_shares_the_persons_limits(server_with):
    server = server_with(turns_per_person_minute=1)
    server.owner.source(server.owner.knowledge_base(), {"a.txt": "The library closes at nine.\n"})
    server.owner.ask("When does the library close?")

    with pytest.raises(openai.RateLimitError) as refused:
        client = openai.OpenAI(base_url=f"{server.url}/v1", api_key=server.owner.token, max_retries=0)
        client.chat.completions.create(model="quoth", messages=[user("When?")])

    assert int(refused.value.response.headers["Retry-After"]) > 0


def test_usage_that_the_provider_did_not_count_is_marked(client, model):
    model.script(CITED[0], CITED[1] | {"usage": None})

    usage = client.chat.completions.create(model="quoth", messages=[user("When is closing?")]).usage

    assert usage.estimated is True and usage.prompt_tokens > 100
