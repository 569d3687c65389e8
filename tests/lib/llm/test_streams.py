"""Streamed replies: however they are chunked, wherever they are cut, and in each server's own habits."""

import json
import threading
from itertools import pairwise

import httpx2
import pytest
from anthropic.types import RawMessageStreamEvent
from openai.types.chat import ChatCompletionChunk
from openai.types.responses import ResponseStreamEvent
from pydantic import TypeAdapter

import quoth
from quoth.base.cancellation import Canceled, Cancellation
from quoth.lib.llm.failures import ModelFailure
from quoth.lib.llm.messages import Partial, Request, ToolCall, ToolSchema
from quoth.lib.llm.profiles import PROFILES
from quoth.lib.llm.wires import WIRES
from tests.support.metering import HELLO, WITH_TOOL, chat, ledger_rows
from tests.support.model_server import Http, call, completion
from tests.support.providers import PROVIDERS, Anthropic, OpenAI, Responses
from tests.support.streams import Streamed, encoded, events_of

# Characters of two, three and four bytes, and one that some readers take for the end of a line.
WORDS = "Größe 退款 🧾\u2028\n"
CALLS = [("knowledge_echo", {"word": WORDS}), ("knowledge_echo", {}), ("knowledge_other", {"n": [1, 2]})]
ONE_OF_EACH_WIRE = [OpenAI, Responses, Anthropic]


def read(profile, chunks, request=WITH_TOOL):
    stream = WIRES[profile.wire].stream(request)
    headers, asked = {"Content-Type": "text/event-stream"}, httpx2.Request("POST", "http://127.0.0.1")
    for event in httpx2.EventSource(
        httpx2.Response(200, headers=headers, content=iter(chunks), request=asked)
    ):
        stream.add(event.data)
    return stream


def sample(kind, text, calls):
    with kind() as server:
        return server.reply({"model": "m", "messages": [], "input": []}, text, calls)


def meaning(profile, body):
    """What a reply decodes to, without the ids that Quoth makes up."""
    reply = WIRES[profile.wire].decode(profile, WITH_TOOL, body)
    replay = json.dumps(reply.replay, sort_keys=True)
    for made in reply.calls if profile.name == "gemini" else ():
        replay = replay.replace(made.id, "")
    return reply.text, [(made.name, json.loads(made.arguments)) for made in reply.calls], replay


@pytest.mark.parametrize("name", PROFILES)
def test_a_stream_means_what_the_whole_reply_does_however_it_is_chunked_or_cut(name):
    profile = PROFILES[name]
    for text, calls in ((WORDS, []), (None, CALLS)):
        reply = sample(PROVIDERS[name], text, calls)
        events = events_of(reply, piece=5)
        chunks = [encoded(event) for event, _ in events]
        data = b"".join(chunks)
        single_bytes = [data[at : at + 1] for at in range(len(data))]
        for chunking in (chunks, [data], single_bytes, [b": waiting\r\n\r\n", data.replace(b"\n", b"\r\n")]):
            stream = read(profile, chunking)
            assert stream.is_whole and stream.has_ended and stream.usage == reply["usage"]
            assert meaning(profile, stream.body()) == meaning(profile, reply)

        last_piece = max(at for at, (_, said) in enumerate(events) if said)
        sizes = []
        for cut in range(len(chunks)):
            stream = read(profile, [*chunks[:cut], chunks[cut][:-9]])
            arrived = stream.so_far()
            assert not (stream.is_whole and cut <= last_piece + 1)
            assert all(said in arrived.output for _, said in events[:cut])
            assert (text or "\n\n").startswith(arrived.text)
            sizes.append(len(arrived.output))
        assert sizes == sorted(sizes)


def test_the_stand_ins_stream_what_the_vendors_types_describe():
    for kind, types in zip(
        ONE_OF_EACH_WIRE, (ChatCompletionChunk, ResponseStreamEvent, RawMessageStreamEvent), strict=True
    ):
        adapter = TypeAdapter(types)
        for event, _ in events_of(sample(kind, WORDS, CALLS)):
            if event not in ("[DONE]", {"type": "ping"}):
                adapter.validate_python(event)


@pytest.mark.parametrize("kind", ONE_OF_EACH_WIRE)
def test_a_connection_cut_after_any_event_gives_the_whole_reply_or_none(q, kind):
    with kind() as server:
        server.add_to(q)
        outcomes = []
        for cut in range(len(events_of(sample(kind, None, CALLS[:1]), piece=20)) + 1):
            server.play(CALLS[:1], piece=20, cut_after=cut, chunk_bytes=None if cut % 8 else 1)
            try:
                [made] = chat(q, "m", retries=0).complete(WITH_TOOL).calls
            except ModelFailure as failure:
                assert failure.is_transient
                outcomes.append("unknown")
            else:
                assert json.loads(made.arguments) == {"word": WORDS}
                outcomes.append("settled")

    assert [row.state for row in ledger_rows(q)] == outcomes == sorted(outcomes, reverse=True)
    assert 1 <= outcomes.count("settled") <= 3 and not server.errors


@pytest.mark.parametrize("kind", ONE_OF_EACH_WIRE)
def test_the_reply_is_passed_on_as_it_grows_and_a_retry_starts_afresh(q, kind):
    seen, resume = [], threading.Event()

    def follow(partial):
        seen.append(partial)
        assert threading.current_thread() is threading.main_thread()
        if partial.text == "Second, ":
            resume.set()

    with kind() as server:
        server.add_to(q)
        server.play("First, and no more", cut_after="First")
        server.play("Second, and the rest", pause_after="Second", resume=resume)
        (limit := Cancellation()).limit_to(30)
        assert chat(q, "m", cancellation=limit).complete(HELLO, follow).text == "Second, and the rest"

    afresh = seen.index(Partial())
    assert (seen[afresh - 1].text, seen[-1].text, seen.count(Partial())) == (
        "First, a",
        "Second, and the rest",
        1,
    )
    assert all(later.text.startswith(earlier.text) for earlier, later in pairwise(seen[afresh:]))


def test_a_stop_or_a_failing_listener_ends_the_stream(q, model):
    model.add_to(q)
    model.script(*(Streamed(completion(content="One, two, three"), pause_after="One") for _ in range(2)))
    stop = Cancellation()

    with pytest.raises(Canceled):
        chat(q, cancellation=stop).complete(HELLO, lambda partial: stop.cancel())
    with pytest.raises(ZeroDivisionError):
        chat(q).complete(HELLO, lambda partial: 1 / 0)

    assert [row.state for row in ledger_rows(q)] == ["unknown", "unknown"]


@pytest.mark.parametrize(
    ("kind", "event", "code"),
    [
        (Anthropic, {"type": "error", "error": {"type": "overloaded_error"}}, "model_overloaded"),
        (Responses, {"type": "error", "code": "rate_limit_exceeded", "message": ""}, "model_rate_limited"),
        (
            Responses,
            {"type": "response.failed", "response": {"error": {"code": "server_error"}}},
            "model_overloaded",
        ),
        (OpenAI, {"error": {"code": 402}, "choices": [{"finish_reason": "error"}]}, "model_out_of_credit"),
    ],
)
def test_an_error_in_a_stream_is_named_and_is_free_only_before_any_output(q, kind, event, code):
    with kind() as server:
        server.add_to(q)
        server.play("Some words", edit=lambda events: [(event, "")])
        server.play("Some words", edit=lambda events: [*events[:-3], (event, "")])
        for _ in range(2):
            with pytest.raises(ModelFailure) as failure:
                chat(q, "m", retries=0).complete(HELLO)
            assert failure.value.code == code

    assert [row.state for row in ledger_rows(q)] == ["released", "unknown"]


def test_servers_that_ignore_mislabel_refuse_or_never_close_a_stream_still_answer(q, model):
    model.add_to(q)
    hello = completion(content="Hi")
    as_text = b"".join(encoded(event) for event, _ in events_of(hello))
    model.script(Http(200, hello), Http(200, as_text, {"Content-Type": "text/plain"}))
    model.script(Streamed(hello, edit=lambda events: [*events, ("never sent", "")], pause_after=5))
    model.script(
        Http(422, {"detail": [{"type": "extra_forbidden", "loc": ["body", "stream_options"]}]}), hello, hello
    )
    talk = chat(q)

    assert [talk.complete(HELLO).text for _ in range(5)] == ["Hi"] * 5
    assert [request.body["stream"] for request in model.requests] == [True] * 4 + [False] * 2
    assert "stream_options" not in model.requests[-1].body
    assert [row.output_tokens for row in ledger_rows(q)] == [10, 10, 10, 0, 10, 10]


def test_a_stream_is_bounded_in_silence_and_in_size(home, model, monkeypatch):
    monkeypatch.setattr("quoth.lib.llm.transport.SILENT_SHARE", 0.0005)
    with quoth.open(home) as q:
        model.add_to(q)
        model.script(Streamed(completion(content="One, two"), pause_after="One"))
        with pytest.raises(ModelFailure, match="in time"):
            chat(q, retries=0).complete(HELLO)

        monkeypatch.setattr("quoth.lib.llm.transport.SILENT_SHARE", 0.5)
        monkeypatch.setattr("quoth.lib.llm.transport.MAX_STREAM_BYTES", 20_000)
        monkeypatch.setattr("quoth.lib.llm.transport.MAX_RESPONSE_BYTES", 5000)
        for piece in (8, 6000):
            model.script(Streamed(completion(content="x" * 6000), piece=piece))
            with pytest.raises(ModelFailure) as failure:
                chat(q).complete(HELLO)
            assert failure.value.code == "model_reply_too_large"


def fragment(index=0, id=None, name=None, arguments=None):
    return {"index": index, "id": id, "function": {"name": name, "arguments": arguments}}


def of_deltas(*deltas, request=WITH_TOOL):
    events = [{"choices": [{"delta": delta}]} for delta in deltas]
    return read(PROFILES["compatible"], map(encoded, [{"id": "", "choices": []}, *events, "[DONE]"]), request)


A, B = '{"a": {"b": 1}}', '{"a": 2}'
HABITS = {
    "one index": [fragment(0, "1", "f", A), fragment(0, "2", "f", ""), fragment(0, arguments=B)],
    "no index and no ids": [fragment(None, "", "f", A), fragment(None, "", "f", B)],
    "one index and one id": [fragment(0, "1", "f", A), fragment(0, "1", "f"), fragment(0, arguments=B)],
    "names repeated": [
        *(fragment(0, "1", "f", part) for part in (A[:6], A[6:], "")),
        *(fragment(0, "2", "f", part) for part in (B[:3], B[3:])),
    ],
    "interleaved by index": [fragment(0, "1", "f"), fragment(1, "2", "f", B), fragment(0, arguments=A)],
    "interleaved by id": [fragment(0, "1", "f"), fragment(0, "2", "f", B), fragment(0, "1", arguments=A)],
    "an id for each fragment": [
        fragment(0, "1", "f"),
        fragment(0, "9", arguments=A),
        fragment(1, "2", "f", B),
    ],
    "objects": [fragment(0, "1", "f", json.loads(A)), fragment(1, "2", "f", json.loads(B))],
}


@pytest.mark.parametrize("habit", HABITS)
def test_streamed_calls_stay_apart(habit):
    stream = of_deltas(*({"tool_calls": [each]} for each in HABITS[habit]))

    calls = WIRES["chat"].decode(PROFILES["compatible"], WITH_TOOL, stream.body()).calls

    assert [(made.name, made.arguments) for made in calls] == [("f", A), ("f", B)]
    assert calls[0].id != calls[1].id


def test_thinking_is_never_part_of_the_text_so_far_and_halves_of_a_character_are_joined():
    asked = Request(HELLO.messages, schema={"type": "object"})
    pieces = ["<think>Say {", "}</think>\n```json\n", '{"a": "\ud83e', '\uddfe"}', "\n```"]

    so_far = [of_deltas(*({"content": p} for p in pieces[:n]), request=asked).so_far() for n in (1, 2, 4, 5)]

    assert [partial.text for partial in so_far] == ["", "", '{"a": "🧾"}', '{"a": "🧾"}']
    assert so_far[0].output == pieces[0]
    assert of_deltas({"tool_calls": [fragment(0, "1", "f", "{")]}).so_far().calls == (
        ToolCall("1", "f", "{"),
    )


def test_a_stream_with_an_unreadable_event_is_not_used(q, model):
    model.add_to(q)
    reply = completion(call("echo", word="It is not safe"))
    model.script(Streamed(reply, edit=lambda events: [*events[:3], ('{"choices": [', ""), *events[4:]]))

    assert chat(q).complete(Request(HELLO.messages, (ToolSchema("knowledge_echo", "", {}),))) is None
    assert [row.output_tokens for row in ledger_rows(q)] == [10]
