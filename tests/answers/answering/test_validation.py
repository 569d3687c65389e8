"""Replies that break the rules are never run, never kept and never repeated back."""

import json

import pytest

from tests.support.model_server import Http, answer, call, completion, read
from tests.support.repository import write_files
from tests.support.rules import REQUIREMENTS

# Wherever a reply has room for the model's own words, they are this.
CANARY = "canary"
LINES = {"start_line": 1, "end_line": 2}


def raw(name, arguments, **fields):
    return call(name) | {"function": {"name": f"knowledge_{name}", "arguments": arguments}} | fields


def good():
    return call("read", root="r1", path="README.md", **LINES)


def choices(*changes):
    reply = completion(good())
    return reply | {"choices": [reply["choices"][0] | change for change in changes]}


BROKEN_REPLIES = {
    "plain text": completion(content=f"The answer is {CANARY}."),
    "a call printed as text": completion(
        content=f'<tool_call>{{"name": "knowledge_answer", "arguments": {{"claims": ["{CANARY} [E1]"]}}}}</tool_call>'
    ),
    "prose that cites only what was never shown": completion(content=f"It is {CANARY} [E99]."),
    "prose that only cites": completion(content="[E1]"),
    "prose with thinking in it": completion(content=f"So [E1] {CANARY}</think> It is 25 [E1]."),
    "thinking that never ends": completion(content=f"<think>It is [E1] {CANARY}"),
    "a protocol of its own": completion(content=json.dumps({"type": "search", "query": CANARY})),
    "no calls": completion(finish="tool_calls", tool_calls=[]),
    "not JSON": Http(200, CANARY.encode()),
    "no choice": choices(),
    "two choices": choices({}, {"index": 1}),
    "another index": choices({"index": 1}),
    "25 calls": completion(*(good() for _ in range(25))),
    "one id twice": completion(good() | {"id": CANARY}, good() | {"id": CANARY}),
    "an empty id": completion(good() | {"id": ""}),
    "another type": completion(good() | {"type": CANARY}),
    "arguments as an object": completion(raw("search", {"query": CANARY})),
    "over 256 KiB": answer(CANARY * 44_000),
}
BROKEN_CALLS = [
    ("tool_unknown", call(CANARY)),
    ("terminal_call_not_alone", call("answer", claims=[CANARY])),
    ("terminal_call_not_alone", call("no_answer")),
    ("arguments_not_json_object", raw("search", f'{{"query": "{CANARY}')),
    ("arguments_not_json_object", raw("search", f'["{CANARY}"]')),
    ("arguments_not_json_object", raw("search", '{"query": "a"} {"query": "b"}')),
    ("arguments_not_json_object", raw("search", '{"query": "\\ud800"}')),
    ("arguments_not_json_object", raw("search", "[" * 5000)),
    ("argument_unknown", call("search", query="a", **{CANARY: 1})),
    ("argument_missing", call("search", mode="exact")),
    ("argument_invalid", call("search", query="")),
    ("argument_invalid", call("search", query="a", mode=CANARY)),
    ("argument_invalid", call("read", file="f1", start_line=0, end_line=1)),
    ("argument_invalid", call("read", file="f1", start_line=True, end_line=1)),
    ("root_unknown", call("search", query="a", roots=["r1", CANARY])),
    ("root_unknown", call("list", root=CANARY)),
    ("root_unknown", call("ref", root=CANARY, kind="tag", name=CANARY)),
    ("file_unknown", call("read", file=CANARY, **LINES)),
    ("directory_unknown", call("list", directory=CANARY)),
    ("list_target_missing", call("list")),
    ("read_target_missing", call("read", **LINES)),
    ("offset_too_large", call("search", query="a", offset=10_001)),
    ("read_target_invalid", call("read", file="f1", path=CANARY, **LINES)),
    ("path_invalid", call("read", root="r1", path=f"../{CANARY}", **LINES)),
    ("path_invalid", call("read", root="r1", path=f"/{CANARY}", **LINES)),
    ("read_range_reversed", call("read", root="r1", path=CANARY, start_line=5, end_line=4)),
]
BROKEN_ENDINGS = [
    ("argument_unknown", call("no_answer", because=CANARY)),
    ("argument_unknown", call("answer", claims=[CANARY], evidenceIds=["E1"])),
    ("argument_invalid", call("answer", claims=[])),
    ("argument_invalid", call("answer", claims=[{"text": CANARY}])),
    ("claim_empty", call("answer", claims=["---", " "])),
    ("claim_empty", call("answer", claims=[CANARY, "[E1] [E2]."])),
    ("claim_empty", call("answer", claims=[f"[E1:2-3](quoth-citation://{CANARY})"])),
]
CUT_OFF = [completion(good(), finish="length"), completion(content=f"It is [E1] {CANARY}", finish="length")]
CASES = [
    *(pytest.param("model_cut_off", reply, id="cut off") for reply in CUT_OFF),
    *(pytest.param("response_contract_invalid", reply, id=name) for name, reply in BROKEN_REPLIES.items()),
    *(pytest.param(code, completion(good(), broken), id=code) for code, broken in BROKEN_CALLS),
    *(pytest.param(code, completion(broken), id=code) for code, broken in BROKEN_ENDINGS),
]


@pytest.mark.parametrize(("code", "reply"), CASES)
def test_a_broken_reply_is_repaired_and_nothing_in_it_runs(ask, model, steps, code, reply):
    result = ask(reply, read("src/cart.py", 1, 1), answer("25 [R1]."))

    first, repair, last = (request.body["messages"] for request in model.requests)
    feedback = json.loads(repair[-1]["content"].partition("\n")[2])
    assert (repair[:-1], repair[-1]["role"]) == (first, "user")
    assert (feedback["code"], feedback["requirement"]) == (code, REQUIREMENTS[code])
    assert [message["role"] for message in last] == ["system", "user", "user", "assistant", "tool"]
    assert not any(CANARY in request.text for request in model.requests)
    assert [step.subject for step in steps if step.stage == "reading"] == ["src/cart.py:1-1"]
    assert (result.status, result.usage.calls) == ("completed", 3)


def test_the_sixth_rejection_fails_by_its_own_name(ask, model):
    text = completion(content=CANARY)

    result = ask(text, text, completion(good()), text, text, text, completion(call(CANARY)))

    assert (result.status, result.error.code, result.text) == ("failed", "tool_unknown", "")
    assert CANARY not in repr(result)
    assert len({request.headers["idempotency-key"] for request in model.requests}) == result.usage.calls == 7


def test_a_server_that_ignores_tool_choice_fails_and_is_not_a_no_answer(ask):
    result = ask(*[completion(content="I do not know.")] * 6)

    assert (result.status, result.error.code) == ("failed", "response_contract_invalid")


def test_a_profile_may_put_its_servers_quirks_right(ask, model):
    quirky = (
        raw("read", {"root": "r1", "path": path, **LINES}, id="") for path in ("README.md", "src/cart.py")
    )

    result = ask(completion(*quirky), answer("Both [R1][R2]."), profile="compatible")

    assistant, *results = model.requests[-1].body["messages"][2:]
    ids = [made["id"] for made in assistant["tool_calls"]]
    assert ids == [message["tool_call_id"] for message in results] and len(set(ids)) == 2 and all(ids)
    assert len(result.citations) == 2


def test_deepseek_gets_back_content_and_reasoning_even_if_it_sent_none(ask, model):
    thought = {"content": "", "reasoning_content": " Let me read.\n"}

    result = ask(
        completion(good(), reasoning_content="no content"),
        completion(call("list", root="r1"), content="no reasoning"),
        completion(call("search", query="cart"), **thought),
        completion(call("answer", claims=["A shop [R1]."]), **thought),
        profile="deepseek",
    )

    kept = [message for message in model.requests[-1].body["messages"] if message["role"] == "assistant"]
    assert [(message["content"], message["reasoning_content"]) for message in kept] == [
        ("", "no content"),
        ("no reasoning", ""),
        ("", " Let me read.\n"),
    ]
    assert result.status == "completed" and "repair" not in model.requests[-1].text


def test_a_reference_cannot_be_used_with_another_root(ask, q, repo, model, tmp_path):
    q.add(repo)
    q.add(write_files(tmp_path / "wiki", {"src/notes.md": "Notes"}))

    ask(
        completion(call("list", root="r1")),
        completion(call("list", directory="d1", root="r2")),
        completion(call("read", file="f1", root="r2", **LINES)),
        completion(call("no_answer")),
        question="Xyzzy?",
    )

    assert ["root_mismatch" in request.text for request in model.requests] == [False, False, True, True]


def test_references_and_evidence_end_with_their_attempt(ask, model):
    ask(completion(call("list", root="r1"), good()), answer("A shop [R1]."), question="Xyzzy?")

    result = ask(
        completion(call("read", file="f1", **LINES)),
        completion(call("list", directory="d2")),
        answer("A shop [E1]."),
        question="Xyzzy?",
    )

    assert "file_unknown" in model.requests[-2].text and "directory_unknown" in model.requests[-1].text
    assert (result.text, result.citations, result.warnings) == ("A shop [E1].", [], ["unknown_evidence"])


def test_a_source_outside_the_scope_is_no_root(q, repo, model, tmp_path):
    q.add(repo)
    q.add(write_files(tmp_path / "payroll", {"cart.md": "A cart of salaries."}))
    model.add_to(q)
    model.script(read("cart.md", root="r2"), completion(call("search", query="cart")), answer("No."))

    q.ask("What is in the cart?", ["shop"])

    assert "root_unknown" in model.requests[1].text
    assert not any(word in model.requests[-1].text for word in ("payroll", "salaries"))
