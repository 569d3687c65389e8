"""What each provider's errors mean, and how the transport meets a bad server."""

import json
import socket
import threading
import time
from email.utils import formatdate

import pytest

import quoth
from quoth.base.cancellation import Cancellation
from quoth.base.errors import LimitExceeded, QuothError
from quoth.lib.llm import backoff
from quoth.lib.llm.backoff import FIRST_SECONDS
from quoth.lib.llm.failures import ModelFailure
from quoth.lib.llm.messages import Request, User
from tests.support.metering import HELLO, DescribedServer, chat, ledger_rows
from tests.support.model_server import Http, ModelServer, completion

OVERFLOW, BROKE, LIMITED = "context_overflow", "model_out_of_credit", "model_rate_limited"
BUSY, TIMEOUT, WRONG_KEY = "model_overloaded", "model_timeout", "model_key_rejected"
BILLING_WORDS = "You exceeded your current quota, please check your plan and billing details."
FIREWALL = "Access denied due to Virtual Network/Firewall rules."
CAP = "You have reached your specified workspace API usage limits. You will regain access on 2027-01-01."
TOO_LONG = "This model's maximum context length is 8192 tokens. However, you requested 9000 tokens."


def error(status, message="", headers=None, **fields):
    return Http(status, {"error": {"message": message, **fields}}, headers or {})


def anthropic(status, kind, message="", headers=None, **fields):
    return Http(
        status, {"type": "error", "error": {"type": kind, "message": message, **fields}}, headers or {}
    )


def gemini(status, message, *details):
    return Http(status, [{"error": {"code": status, "message": message, "details": list(details)}}])


def quota(period):
    return {"violations": [{"quotaId": f"GenerateRequests{period}PerProjectPerModel"}]}


ROWS = {
    "openai": [
        (error(400, "Too long.", code="context_length_exceeded"), OVERFLOW),
        (error(429, BILLING_WORDS, type="insufficient_quota"), BROKE),
        (error(429, code="credit_balance_exhausted"), BROKE),
        (error(429, code="project_spend_limit_exceeded"), BROKE),
        (error(429, code="rate_limit_exceeded"), LIMITED),
        (error(429, code="slow_down"), LIMITED),
        (error(503), BUSY),
        (error(401, "Incorrect API key provided: sk-secret", code="invalid_api_key"), WRONG_KEY),
        (
            error(400, "Function tools are not supported.", param="reasoning_effort", code=None),
            "model_refused",
        ),
        (error(404, code="model_not_found"), "model_not_found"),
    ],
    "openai-responses": [
        (error(400, "Your input exceeds the context window.", code="context_length_exceeded"), OVERFLOW),
        (error(200, code="server_error"), BUSY),
        (error(200, code="rate_limit_exceeded"), LIMITED),
        (error(200, code="invalid_prompt"), "model_refused"),
    ],
    "azure": [
        (error(400, "The response was filtered.", code="content_filter", param="prompt"), "model_declined"),
        (error(403, FIREWALL, code="AccessDenied"), "model_access_denied"),
        (error(401, "Access denied due to invalid subscription key.", code="401"), WRONG_KEY),
    ],
    "deepseek": [
        (error(400, TOO_LONG), OVERFLOW),
        (error(402, "Insufficient Balance"), BROKE),
        (error(429), LIMITED),
        (error(500), BUSY),
        (error(503), BUSY),
    ],
    "anthropic": [
        (anthropic(400, "invalid_request_error", "prompt is too long: 205000 tokens > 200000"), OVERFLOW),
        (Http(200, {"stop_reason": "model_context_window_exceeded", "content": []}), OVERFLOW),
        (anthropic(400, "invalid_request_error", "Your credit balance is too low."), BROKE),
        (anthropic(400, "invalid_request_error", CAP), BROKE),
        (anthropic(402, "billing_error"), BROKE),
        (anthropic(429, "rate_limit_error", details={"error_code": "enforced_spend_limit_reached"}), BROKE),
        (anthropic(429, "rate_limit_error", headers={"Retry-After": "3"}), LIMITED),
        (anthropic(529, "overloaded_error"), BUSY),
        (anthropic(401, "authentication_error", "invalid x-api-key"), WRONG_KEY),
    ],
    "gemini": [
        (gemini(400, "The input token count exceeds the maximum number of tokens allowed."), OVERFLOW),
        (gemini(429, BILLING_WORDS, quota("PerDay")), BROKE),
        (gemini(429, BILLING_WORDS, quota("PerMinute"), {"retryDelay": "7s"}), LIMITED),
        (gemini(400, "API key not valid.", {"reason": "API_KEY_INVALID"}), WRONG_KEY),
    ],
    "openrouter": [
        (error(400, TOO_LONG), OVERFLOW),
        (error(402), BROKE),
        (error(402, headers={"Retry-After": "1"}), LIMITED),
        (error(408), TIMEOUT),
        (error(429), LIMITED),
        (error(502), BUSY),
        (error(503), BUSY),
        (error(200, code=429), LIMITED),
        (Http(200, {"choices": None, "error": {"code": 402}}), BROKE),
        (Http(200, {"choices": [{"finish_reason": "error", "error": {"code": 502}}]}), BUSY),
        (Http(200, {"choices": [{"finish_reason": "error"}]}), BUSY),
    ],
    "ollama": [
        (error(400, "the prompt is longer than the context length currently available"), OVERFLOW),
        (error(503, "server busy, please try again. maximum pending requests exceeded"), BUSY),
    ],
    "vllm": [
        (error(400, TOO_LONG, code=400), OVERFLOW),
        (Http(400, {"object": "error", "message": TOO_LONG, "code": 400}), OVERFLOW),
    ],
    "llama-cpp": [
        (error(400, code=400, type="exceed_context_size_error"), OVERFLOW),
        (error(500, "input is too large to process. increase the physical batch size"), OVERFLOW),
        (error(503, "Loading model", type="unavailable_error"), BUSY),
    ],
    "lm-studio": [
        (Http(400, {"error": "The model is loaded with context length of only 4096 tokens."}), OVERFLOW),
        (Http(200, {"error": "The number of tokens to keep is greater than the context length."}), OVERFLOW),
    ],
    "litellm": [
        (error(400, "litellm.ContextWindowExceededError: too long"), OVERFLOW),
        (error(422, type="budget_exceeded"), BROKE),
        (error(429, type="budget_exceeded"), BROKE),
        (error(429), LIMITED),
        (error(429, headers={"Retry-After": "2"}), LIMITED),
        (Http(502, b"<html>Bad Gateway</html>"), BUSY),
    ],
}


class Clock(Cancellation):
    """Notes each wait instead of waiting."""

    def __init__(self):
        super().__init__()
        self.waits = []

    def sleep(self, seconds):
        self.waits.append(seconds)


@pytest.mark.parametrize("server", ROWS)
def test_errors_are_named_by_meaning_and_only_transient_ones_are_retried(q, model, server):
    model.add_to(q, profile="compatible" if server in ("lm-studio", "litellm") else server)
    for reply, meaning in ROWS[server]:
        model.fallback, before = reply, len(model.requests)

        with pytest.raises(ModelFailure) as failure:
            chat(q, cancellation=Clock(), retries=1).complete(HELLO)

        assert failure.value.code == meaning, reply
        assert failure.value.remedy and "sk-secret" not in str(failure.value)
        assert len(model.requests) - before == (2 if meaning in (LIMITED, BUSY, TIMEOUT) else 1), reply
    assert [row.state for row in ledger_rows(q)] == ["released"] * len(model.requests)


def test_a_cap_a_filter_and_a_firewall_each_have_their_own_remedy(q, model):
    model.add_to(q, key="sk-secret-1")
    refusals = [
        (anthropic(400, "invalid_request_error", CAP), "Raise the limit"),
        (
            anthropic(429, "rate_limit_error", details={"error_code": "enforced_spend_limit_reached"}),
            "Raise the limit",
        ),
        (error(400, innererror={"code": "ResponsibleAIPolicyViolation"}), "change the filter"),
        (
            error(403, "Flagged.", metadata={"reasons": ["violence"], "flagged_input": "…"}),
            "change the filter",
        ),
        (error(403, FIREWALL), "Networking"),
        (error(403, "Public access is disabled. Please configure private endpoint."), "Networking"),
        (error(401, "Incorrect key:\n\x1b sk-secret-1"), "--key-env"),
    ]
    for reply, remedy in refusals:
        model.script(reply)
        with pytest.raises(ModelFailure, match=remedy) as failure:
            chat(q).complete(HELLO)

    assert failure.value.said == "Incorrect key: [key]"


def test_a_server_that_is_starting_is_waited_for_on_the_first_call(q):
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        q.add_model("scripted", profile="vllm", base_url=f"http://127.0.0.1:{listener.getsockname()[1]}")

        def reply():
            with listener.accept()[0] as connection:
                connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n" + json.dumps(completion(content="Hi")).encode())
                connection.shutdown(socket.SHUT_WR)
                while connection.recv(65536):
                    pass

        class Restart(Cancellation):
            def sleep(self, seconds):
                listener.listen()
                threading.Thread(target=reply, daemon=True).start()

        assert chat(q, cancellation=Restart()).complete(HELLO).text == "Hi"

    assert [row.state for row in ledger_rows(q)] == ["released", "settled"]


def test_ollama_is_not_left_to_drop_messages_silently(q):
    long = Request((User("word " * 5000),))
    with DescribedServer({"/api/ps": {"models": [{"name": "scripted", "context_length": 4096}]}}) as ollama:
        ollama.add_to(q, profile="ollama")
        ollama.fallback = completion(content="Hi")
        with pytest.raises(LimitExceeded, match="4,096-token window"):
            chat(q).complete(long)
        assert not ollama.requests

        q.change_model("scripted", context_window=32_768)
        with pytest.raises(QuothError, match="OLLAMA_CONTEXT_LENGTH=32768"):
            chat(q).complete(long)

        ollama.pages["/api/ps"]["models"][0]["context_length"] = 32_768
        assert chat(q).complete(long).text == "Hi"


def test_a_proxy_setting_that_cannot_be_used_is_named(q, model, monkeypatch):
    model.add_to(q)
    monkeypatch.setenv("all_proxy", "gopher://127.0.0.1:1")
    monkeypatch.setattr("quoth.lib.llm.transport.is_loopback", lambda url: False)

    with pytest.raises(ModelFailure, match="ALL_PROXY"):
        chat(q).complete(HELLO)

    assert [row.state for row in ledger_rows(q)] == ["released"]


def test_retries_back_off_for_about_a_minute_and_not_in_step(q, model, monkeypatch):
    monkeypatch.setattr(backoff, "FIRST_SECONDS", FIRST_SECONDS)
    model.add_to(q)
    model.fallback = error(503)

    with pytest.raises(ModelFailure):
        chat(q, cancellation=(clock := Clock())).complete(HELLO)

    usual = [0.5, 1.5, 4.5, 13.5, 40.5]
    assert clock.waits == pytest.approx(usual, rel=0.25)
    assert len({round(wait / plain, 9) for wait, plain in zip(clock.waits, usual, strict=True)}) == 5
    assert len({request.headers["idempotency-key"] for request in model.requests}) == 6
    assert len({request.text for request in model.requests}) == 1


def test_the_server_is_left_alone_for_as_long_as_it_asks(q, model, monkeypatch):
    monkeypatch.setattr(backoff, "FIRST_SECONDS", FIRST_SECONDS)
    model.add_to(q)
    asked = [{"Retry-After": "20"}, {"retry-after-ms": "1500", "Retry-After": "9"}, {"Retry-After": "60"}]
    asked += [{"Retry-After": formatdate(0, usegmt=True)}, {"Retry-After": "soon"}, {"Retry-After": "nan"}]
    model.script(*(error(429, headers=h) for h in asked), gemini(429, "", {"retryDelay": "7.5s"}))
    model.script(completion(content="Hi"))

    assert chat(q, cancellation=(clock := Clock()), retries=7).complete(HELLO).text == "Hi"
    assert clock.waits == [20, 1.5, 60, 0, pytest.approx(40.5, rel=0.25), pytest.approx(60, rel=0.25), 7.5]


def test_a_wait_of_over_a_minute_fails_at_once(q, model):
    model.add_to(q)
    model.fallback = error(429, headers={"Retry-After": "61"})

    with pytest.raises(ModelFailure, match="limiting requests"):
        chat(q, cancellation=(clock := Clock())).complete(HELLO)

    assert (clock.waits, len(model.requests)) == ([], 1)


def test_redirects_are_not_followed_and_cookies_are_not_returned(q, model):
    model.add_to(q, key="secret")
    with ModelServer() as elsewhere:
        moved = Http(307, {}, {"Location": f"{elsewhere.url}/chat/completions", "Set-Cookie": "seen=1"})
        model.script(moved, completion(content="Hi"))
        with pytest.raises(ModelFailure, match="no such model or address"):
            chat(q).complete(HELLO)
        chat(q).complete(HELLO)

    assert not elsewhere.requests and "cookie" not in model.requests[1].headers


def test_a_model_on_this_machine_is_not_reached_through_a_proxy(q, model, monkeypatch):
    model.add_to(q)
    model.script(completion(content="Hi"))
    with ModelServer() as proxy:
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        chat(q).complete(HELLO)

    assert (len(model.requests), proxy.requests) == (1, [])


def test_an_oversized_reply_is_cut_off_and_stays_unknown(q, model):
    model.add_to(q)
    model.script(Http(200, b" " * (8 * 1024 * 1024 + 1)))

    with pytest.raises(ModelFailure, match="over 8 MB"):
        chat(q).complete(HELLO)

    assert [row.state for row in ledger_rows(q)] == ["unknown"]


def test_keep_alive_lines_do_not_defeat_the_deadline(home, monkeypatch):
    def dribble(listener):
        with listener.accept()[0] as connection, pytest.raises(OSError):
            connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            while True:
                connection.sendall(b"\n")
                time.sleep(0.02)

    monkeypatch.setenv("QUOTH_MODEL_TIMEOUT_SECONDS", "1.5")
    with socket.create_server(("127.0.0.1", 0)) as listener, quoth.open(home) as q:
        threading.Thread(target=dribble, args=(listener,), daemon=True).start()
        q.add_model("scripted", profile="deepseek", base_url=f"http://127.0.0.1:{listener.getsockname()[1]}")

        with pytest.raises(ModelFailure, match="in time"):
            chat(q, retries=0).complete(HELLO)

        assert [(row.state, row.error_code) for row in ledger_rows(q)] == [("unknown", TIMEOUT)]


def test_a_server_that_was_never_reached_is_not_charged_for(q):
    with ModelServer() as gone:
        gone.add_to(q, input_price=1, output_price=1)

    with pytest.raises(ModelFailure, match="cannot be reached"):
        chat(q).complete(HELLO)

    assert [(row.state, row.cost) for row in ledger_rows(q)] == [("released", 0)] * 5


def test_a_header_that_a_gateway_quotes_is_hidden_whatever_the_status(q, model):
    model.add_to(q, headers={"Gateway-Auth": "Bearer gw-secret-1"})
    for status in (401, 200):
        model.script(Http(status, {"error": {"code": 401, "message": "Unknown token gw-secret-1"}}))

        with pytest.raises(ModelFailure) as failure:
            (talk := chat(q)).complete(HELLO)

        assert failure.value.said == "Unknown token [key]" and failure.value.said in talk.trace.projection()
