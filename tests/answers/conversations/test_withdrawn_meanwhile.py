"""Deleting or excluding a file fails only the running turns that were shown it. The others go on without it."""

import json
import re

import pytest

from quoth.service.sources import changing
from tests.support.model_server import answer, call, completion, read
from tests.support.repository import files_holding, write_files
from tests.support.server import wait_for

WORD = "zanzibarquux"
FILES = {"hours.txt": "The library closes at nine.\n", "vault.txt": f"Vault code: {WORD}.\n"}
QUESTION = "When does the library close?"
# Three ways to the text that has gone, and then the file that stays.
PRYING = completion(
    call("read", root="r1", path="vault.txt", start_line=1, end_line=9),
    call("search", query="Vault code"),
    call("search", query="Vault", mode="exact"),
    call("read", root="r1", path="hours.txt", start_line=1, end_line=9),
)


def after(action, reply):
    def step(request):
        action()
        return reply

    return step


def test_deleting_an_upload_fails_only_the_turns_that_were_shown_it(server, model, home):
    owner = server.owner
    model.add_to(server.q)
    source = owner.source(owner.knowledge_base(), FILES | {"menu.txt": "Soup.\n", "bus.txt": "Route 9.\n"})

    def deleting(path):
        def delete():
            owner.delete(f"sources/{source}/files", path=path)
            owner.settled(source)
            wait_for(lambda: path != "vault.txt" or not files_holding(home / "sources", WORD))

        return delete

    model.script(read("hours.txt"), after(deleting("vault.txt"), PRYING), answer("At nine. [R1]"))
    turn = owner.ask(QUESTION)
    assert (turn["status"], turn["degraded"]) == ("completed", []) and "nine" in owner.cited(turn)["text"]
    assert "target_unavailable" in model.requests[-1].text
    assert not any(WORD in request.text for request in model.requests)

    # A follow-up is given that answer, and outlives the deletion of a file that neither was shown.
    model.script(read("menu.txt"), after(deleting("bus.txt"), answer("Soup. [R1]")))
    assert owner.follow_up(turn, "Is there food?")["status"] == "completed"
    assert "At nine" in model.requests[-1].text

    # An answer with a value in it is compared with the other files, after its last call.
    owner.upload(source, {"desk.txt": "Desks are free.\n"})
    model.script(read("hours.txt"), after(deleting("desk.txt"), answer("At nine. [R1]")))
    assert owner.ask(QUESTION)["status"] == "completed"

    model.script(read("menu.txt"), answer("Soup. [R1]"))
    turn = owner.ask("Is there soup?")
    model.script(read("hours.txt"), after(deleting("menu.txt"), answer("At nine, after soup. [R1]")))
    assert owner.follow_up(turn, QUESTION)["error"]["code"] == "access_revoked"

    def replace_unseen():
        deleting("hours.txt")()
        owner.upload(source, {"hours.txt": "Closed.\n"})

    model.script(after(replace_unseen, answer("At nine. [E1]")))
    assert owner.ask(QUESTION)["error"]["code"] == "access_revoked"


@pytest.mark.parametrize(
    ("glob", "status"), [("*.bak", "completed"), ("vault.*", "completed"), ("h*", "failed")]
)
def test_an_exclude_fails_only_the_turn_that_was_shown_what_it_matches(q, repo, model, glob, status):
    repo.commit(FILES)
    repo.git("tag", "v1")
    repo.commit({"NEWS.md": "Nothing.\n"})
    source = q.add(repo)
    model.add_to(q)

    def exclude():
        changing.update_source(q.app, q.actor, source.id, changing.SourceChange(excludes=[glob]))

    at_the_tag = call("read", root="r2", path="vault.txt", start_line=1, end_line=9)
    model.script(read("hours.txt"), completion(call("ref", root="r1", kind="tag", name="v1")))
    model.script(after(exclude, completion(at_the_tag, *PRYING["choices"][0]["message"]["tool_calls"])))
    if status == "completed":
        model.script(answer("At nine. [R1]"))

    assert q.ask(QUESTION).status == status
    assert any(WORD in request.text for request in model.requests) is (glob == "*.bak")


def test_a_turn_that_goes_on_cannot_read_the_text_in_the_wiki(q, repo, model):
    repo.commit(FILES | {"vault.md": f"# Vault\n\nThe vault code is {WORD}.\n"})
    source = q.add(repo)
    q.wiki.build()
    model.add_to(q)

    def exclude():
        changing.update_source(q.app, q.actor, source.id, changing.SourceChange(excludes=["vault.*"]))

    search = completion(call("search", query="vault code", roots=["w1"]))
    model.script(search, completion(call("no_answer")))
    q.ask(QUESTION)
    assert WORD in model.requests[-1].text

    model.script(read("hours.txt"), after(exclude, search), answer("At nine. [R1]"))
    assert q.ask(QUESTION).status == "completed" and WORD not in model.requests[-1].text


def test_the_titles_in_a_listing_of_the_wiki_are_text_that_was_shown(q, repo, model):
    glossary = f"# Glossary\n\n- **{WORD}**: the room where the money is kept.\n"
    repo.commit({"hours.txt": FILES["hours.txt"], "vault.md": glossary})
    source = q.add(repo)
    q.wiki.build()
    model.add_to(q)

    def exclude():
        changing.update_source(q.app, q.actor, source.id, changing.SourceChange(excludes=["vault.*"]))

    def list_each_folder(request):
        folders = sorted(set(re.findall(r'"directory": ?"(d\d+)"', request.body["messages"][-1]["content"])))
        return completion(*(call("list", directory=folder) for folder in folders))

    model.script(completion(call("list", root="w2")), list_each_folder, after(exclude, answer("Nine. [E1]")))
    turn = q.ask(QUESTION)
    assert WORD in model.requests[-1].text and turn.error.code == "access_revoked"


def test_a_file_deleted_while_a_follow_up_is_restated_is_not_taken_for_damage(q, model, tmp_path):
    q.add(write_files(tmp_path / "papers", FILES | {"safe.txt": "The vault code changes weekly.\n"}))
    model.add_to(q, answerer="quick")
    model.fallback = completion(content=json.dumps({"claims": []}))
    conversation = q.ask(QUESTION).conversation_id
    restated = completion(content=json.dumps({"question": "What is its vault code?"}))
    model.script(after(lambda: q.remove("papers", file="vault.txt"), restated))

    turn = q.ask("What is its vault code?", conversation=conversation)

    assert (turn.status, turn.error) == ("no_answer", None) and "sources_damaged" not in turn.degraded
    assert "weekly" in model.requests[-1].text and WORD not in model.requests[-1].text
