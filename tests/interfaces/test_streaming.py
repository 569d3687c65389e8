"""Claims and named steps while a turn runs: over HTTP, in the event stream, in /v1 and in the terminal."""

import json
import re
import signal
import tarfile
from types import SimpleNamespace

import openai
import pytest
from sqlalchemy import func, select

from quoth.interfaces.telling import INCOMPLETE, WITHDRAWN
from quoth.platform.store.tables.conversations import Attempt, Citation
from quoth.platform.store.tables.sources import Passage
from quoth.service.backup.saving import save_to
from tests.support.model_server import Http, Streamed, answer, call, completion, read
from tests.support.server import wait_for

FIRST = "At nine, says the zebra"
READ = read("hours.txt", 2, 2)


def paused(**options):
    reply = answer(f"{FIRST} [R1].", "Only on Fridays [R1].", **options)
    return Streamed(reply, piece=1, pause_after="Only")


@pytest.fixture
def team(q, server, model):
    model.add_to(q)
    base = server.owner.knowledge_base()
    files = {"hours.txt": "Opening hours\nThe library closes at nine on Fridays.\n"}
    source = server.owner.source(base, files, name="handbook")
    return SimpleNamespace(owner=server.owner, member=server.member("Member"), base=base, source=source)


def first_claim(person, turn):
    return wait_for(lambda: (live := person.get(f"turns/{turn['id']}/live"))["claims"] and live)


def kept(server):
    """How many running records, citations and passages the database holds."""
    with server.app.database.read() as db:
        return [db.scalar(select(func.count(each))) for each in (Attempt.live, Citation.id, Passage.id)]


def test_a_claim_arrives_opens_and_becomes_the_beginning_of_the_answer(server, team, model):
    member, reply = team.member, paused()
    model.script(completion(call("search", query="closing time")), READ, reply)
    with member.events() as events:
        ready = next(events)
        turn = member.post("conversations", question="When does it close?")
        claim = next(event for event in events if event.get("event") == "turn.claim")["data"]
    [cited] = claim["citations"]

    assert claim["text"] == f"{FIRST} [1](quoth-citation://{cited['id']})."
    assert "The library closes at nine on Fridays." in member.get(f"citations/{cited['id']}")["text"]
    assert member.get(f"turns/{turn['id']}")["text"] == ""
    live = first_claim(member, turn)
    assert live["claims"] == [{"id": claim["claim_id"], "text": claim["text"], "citations": [cited]}]
    steps = {(step["stage"], step["subject"]) for step in live["steps"]}
    assert {("searching", "closing time"), ("reading", "hours.txt:2-2")} <= steps
    assert team.owner.refusal("GET", f"turns/{turn['id']}/live") == (404, "not_found")
    with member.events(after=ready["id"]) as events:
        assert next(event for event in events if event.get("event") == "turn.claim")["data"] == claim

    reply.resume.set()
    done = member.finished(turn)
    assert done["text"].startswith(claim["text"] + "\n\nOnly on Fridays")
    assert done["citations"] == [cited]
    assert kept(server) == [0, 1, 1]
    with member.events(after=ready["id"]) as events:
        for event in events:
            assert "zebra" not in json.dumps(event)
            if event["data"].get("status") == "completed":
                break


def test_names_and_claims_follow_access_and_nothing_unfinished_is_kept(server, team, model, tmp_path):
    owner, member, reply = team.owner, team.member, paused()
    owner.patch(f"knowledge-bases/{team.base}", allow_knowledge_qa_without_source_access=True)
    owner.delete(f"sources/{team.source}/readers/knowledge_base/{team.base}")
    model.script(completion(call("search", query="hours.txt")), READ, reply)
    turn = member.post("conversations", question="When does it close?")

    live = first_claim(member, turn)
    assert {"searching", "reading"} <= {step["stage"] for step in live["steps"]}
    assert {step["subject"] for step in live["steps"]} == {""}
    save_to(server.app, backup := tmp_path / "backup.tar.gz")
    with tarfile.open(backup) as archive:
        rows = {each.name: archive.extractfile(each).read() for each in archive if "tables/" in each.name}
    assert b"When does it close?" in b"".join(rows.values())
    assert not [name for name, data in rows.items() if b"zebra" in data or b"closes at nine" in data]
    assert not [name for name, data in rows.items() if b"cit_" in data]

    owner.patch(f"knowledge-bases/{team.base}", allow_knowledge_qa_without_source_access=False)
    assert member.get(f"turns/{turn['id']}/live")["claims"] == []
    reply.resume.set()
    assert member.finished(turn)["error"]["code"] == "access_revoked"
    assert kept(server) == [0, 0, 0]


def test_erasing_a_file_erases_what_a_running_turn_has_said(server, team, model):
    model.script(READ, paused())
    first_claim(team.member, team.member.post("conversations", question="When does it close?"))

    team.owner.delete(f"sources/{team.source}/files", path="hours.txt")

    with server.app.database.read() as db:
        live = json.dumps(db.scalars(select(Attempt.live)).all())
    assert "zebra" not in live and "hours.txt" not in live


def test_v1_sends_each_claim_and_says_when_text_is_withdrawn_or_incomplete(server, team, model):
    def streamed(*steps):
        model.script(READ, *steps)
        waiting, text = [step for step in steps if isinstance(step, Streamed)], ""
        with openai.OpenAI(base_url=f"{server.url}/v1", api_key=team.member.token) as client:
            chat = [{"role": "user", "content": "When does it close?"}]
            try:
                for chunk in client.chat.completions.create(model="quoth", messages=chat, stream=True):
                    text += (piece := chunk.choices[0].delta.content or "")
                    if FIRST in piece:
                        assert "?cited=1.cit_" in piece
                        waiting.pop(0).resume.set()
            except openai.APIError as error:
                return text, error.code
        return text, None

    text, error = streamed(paused(colour="red"), paused())
    before, _, after = text.partition(f"\n\n**{WITHDRAWN}**\n\n")
    assert (before.count(FIRST), after.count(FIRST), after.count("Only on Fridays"), error) == (1, 1, 1, None)
    assert after.startswith(FIRST)
    assert "[Open in Quoth]" in after

    broken = paused()
    broken.cut_after = "Only o"
    text, error = streamed(broken, Http(401, {}))
    assert error == "model_key_rejected"
    assert text.strip().endswith((f"**{INCOMPLETE}**", f"**{WITHDRAWN}**"))


@pytest.mark.parametrize("is_remote", [False, True])
def test_the_terminal_prints_a_claim_at_once_and_says_when_it_is_stopped(
    server, team, model, cli, monkeypatch, is_remote
):
    if is_remote:
        monkeypatch.setenv("QUOTH_URL", server.url)
        monkeypatch.setenv("QUOTH_TOKEN", team.owner.token)

    def ask():
        model.script(READ, reply := paused())
        process = cli.start("ask", "When does it close?")
        assert process.stdout.readline() == f"{FIRST} [1].\n"
        return process, reply

    process, reply = ask()
    reply.resume.set()
    rest, progress = process.stdout.read(), process.communicate()[1]
    assert rest.startswith("\nOnly on Fridays [1].\n\n[1] hours.txt, line 2\n")
    assert "Reading hours.txt:2-2" in progress
    assert "[1] handbook: hours.txt, line 2" in progress

    process, _ = ask()
    assert any("[1] handbook" in line for line in process.stderr)
    process.send_signal(signal.SIGINT)
    assert process.stdout.read().strip().endswith(INCOMPLETE)
    process.communicate()
    assert process.returncode == 130
    assert kept(server) == [0, 1, 1]


def test_a_list_that_comes_item_by_item_reads_as_if_it_had_come_whole(server, team, model, cli):
    text = f"Hours:\n1. {FIRST} <b> www.evil.test [R1].\n2. Only on Fridays [R1].\n3. No later [R1].\n\nBye."

    def script():
        model.script(READ, reply := Streamed(completion(content=text), piece=1, pause_after="Only"))
        return reply

    reply, streamed = script(), ""
    chat = {"model": "quoth", "messages": [{"role": "user", "content": "When does it close?"}]}
    with openai.OpenAI(base_url=f"{server.url}/v1", api_key=team.member.token) as client:
        for chunk in client.chat.completions.create(**chat, stream=True):
            streamed += chunk.choices[0].delta.content or ""
            if FIRST in streamed:
                reply.resume.set()
        script().resume.set()
        whole = client.chat.completions.create(**chat).choices[0].message.content
    assert re.sub("_[0-9a-f]{16}", "", streamed) == re.sub("_[0-9a-f]{16}", "", whole)
    assert "&lt;b> `www.evil.test`" in streamed

    reply, process = script(), cli.start("ask", "When does it close?")
    assert any(FIRST in line for line in process.stdout)
    reply.resume.set()
    assert process.stdout.read().startswith(" 2 Only on Fridays [1].\n 3 No later [1].\n\nBye.\n")
    process.communicate()


def test_a_server_shows_the_claims_of_another_process_and_drops_them_when_that_dies(
    server, team, model, cli, monkeypatch
):
    monkeypatch.setenv("QUOTH_JOB_LEASE_SECONDS", "2")
    model.script(READ, paused())
    with team.owner.events() as events:
        next(events)
        process = cli.start("ask", "When does it close?", "--json")
        claim = next(event for event in events if event.get("event") == "turn.claim")["data"]
    assert claim["text"].startswith(FIRST)

    process.kill()
    assert process.communicate()[0] == ""
    assert team.owner.finished({"id": claim["turn_id"]})["error"]["code"] == "interrupted"
    assert kept(server) == [0, 0, 0]
