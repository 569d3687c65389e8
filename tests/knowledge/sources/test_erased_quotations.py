"""What an erasure takes out of past answers, what it leaves, and what the conversation then says."""

import gzip

import httpx2
import pytest
from sqlalchemy import select

from quoth.answers.conversations.sharing import share_turn
from quoth.base.errors import NotFound, Unavailable
from quoth.knowledge.sources import pending_erasures
from quoth.platform.store.tables.sharing import Share
from quoth.service.backup.saving import save_to
from quoth.service.conversations import list_turns
from quoth.service.sources.changing import delete_file
from tests.support.model_server import answer, call, completion, read
from tests.support.postgres import tables_holding
from tests.support.repository import files_holding, write_files

SECRET = "zanzibarquux"
PAY = f"Dana earns 91,500 a year under the {SECRET} agreement.\n"
LUNCH = "Lunch is served at noon in the canteen.\n"
ASIDE = "The vault opens with the phrase purple walrus omelette.\n"


def turns_of(q, turn):
    return list_turns(q.app, q.actor, turn.conversation_id)


def test_a_quoted_answer_loses_only_the_erased_files_quotation_and_names_what_has_gone(q, home, tmp_path):
    table = f"| Name | Pay |\n|---|---|\n| Dana | 91 |\n| Eli | {SECRET} |\n"
    q.add(write_files(tmp_path / "papers", {"pay.md": table, "lunch.md": LUNCH}))
    pay = q.ask("Eli pay", sources=["papers"])
    lunch = q.ask("When is lunch served?", conversation=pay.conversation_id)
    assert SECRET in pay.text and "canteen" in lunch.text

    q.remove("papers", file="pay.md")

    first, second = turns_of(q, pay)
    assert first.text.startswith("███ [1]") and "Pay" not in first.text and second.text == lunch.text
    assert [(each.marker, each.source, each.path) for each in first.gone] == [(1, "papers", "pay.md")]
    assert files_holding(home, SECRET) == [] and tables_holding(q, SECRET) == []
    with pytest.raises(NotFound, match=r"pay\.md"):
        q.show(pay.citations[0].id)

    q.remove("papers")

    assert [[each.path for each in turn.gone] for turn in turns_of(q, pay)] == [
        ["pay.md"],
        ["lunch.md"],
    ]
    with pytest.raises(Unavailable, match="papers was deleted") as refusal:
        q.ask("And on Fridays?", conversation=pay.conversation_id)
    assert refusal.value.code == "scope_gone"


def test_a_models_quotations_go_from_every_copy_and_its_own_words_stay(server, model):
    owner, reader = server.owner, server.member("Rae")
    model.add_to(server.q)
    files = {"pay.txt": PAY, "lunch.txt": LUNCH, "aside.txt": ASIDE}
    source = owner.source(owner.knowledge_base(), files)
    claims = (
        f"In short, Dana gets 91,500, by `{SECRET}` [R1].",
        "Lunch is served at noon in the canteen [R2].",
        "Unasked: it opens with the phrase purple walrus omelette.",
    )
    model.script(
        completion(*(call("read", root="r1", path=path, start_line=1, end_line=9) for path in files)),
        answer(*claims),
    )
    turn = owner.ask("What does Dana get?")
    model.script(read("lunch.txt"), answer(f"As I said, a year under the {SECRET} agreement [R1]."))
    owner.follow_up(turn, "Say that again.")
    shared = reader.post("/shares/open", token=owner.share(turn))
    owner.put(f"turns/{turn['id']}/feedback", rating="problem", reasons=["other"])
    # A client that edits a later question gets a new conversation, with a copy of this answer.
    model.script(read("lunch.txt"), answer("At noon [R1]."))
    messages = [("user", "What does Dana get?"), ("assistant", f"#{turn['id']}"), ("user", "And lunch?")]
    copied = httpx2.post(
        f"{server.url}/v1/chat/completions",
        headers={"Authorization": f"Bearer {owner.token}"},
        json={"model": "quoth", "messages": [{"role": role, "content": text} for role, text in messages]},
        trust_env=False,
        timeout=120,
    )
    assert copied.is_success and len(owner.get("conversations", q=SECRET)) == 2
    assert set(tables_holding(server.q, SECRET)) >= {"attempts", "shares", "feedback"}

    owner.delete(f"sources/{source}/files", path="pay.txt")
    owner.patch(f"sources/{source}", excludes=["aside.txt"])

    for words in (SECRET, "91,500", "walrus"):
        assert tables_holding(server.q, words) == [] and owner.get("conversations", q=words) == []
    for text in (owner.get(f"turns/{turn['id']}")["text"], reader.get(f"/shares/{shared['id']}")["text"]):
        assert "In short, Dana gets ███, by `███`" in text and "Unasked: it ███." in text
        assert "Lunch is served at noon in the canteen" in text


def test_figures_tables_code_and_chinese_go_too_in_whatever_order_files_are_erased(q, model, tmp_path):
    files = {
        "pay.txt": PAY,
        "again.txt": "The ledger shows 91,500.\n",
        "staff.txt": "name,desk,pay\nEli,west,88000\nports = [4821]\ndef open(): return check\n",
        "zh.txt": "张伟目前年薪九万元。\n",
        "lunch.txt": LUNCH + "Nobody calls then.\n",
    }
    q.add(write_files(tmp_path / "papers", files))
    model.add_to(q)
    claims = (
        "Dana gets 91,500 [R1].",
        "It is booked as 91,500 [R2].",
        "他叫张伟，一年拿九万 [R4]。",
        "There is a lunch, where `a` calls `b` [R5].",
        "| Pay | Who |\n|---|---|\n| 88000 | Eli |",
        "```\nlisten([4821])\n```",
    )
    model.script(
        completion(*(call("read", root="r1", path=path, start_line=1, end_line=9) for path in files)),
        answer(*claims),
    )
    turn = q.ask("What do they get?")
    model.script(read("staff.txt"), answer("That is less than 91,500 [R1]."))
    q.ask("And the other one?", conversation=turn.conversation_id)

    for path in ("pay.txt", "again.txt", "zh.txt"):
        q.remove("papers", file=path)
    assert [tables_holding(q, words) for words in ("91,500", "张伟", "九万")] == [[], [], []]
    assert "| 88000 | Eli |" in turns_of(q, turn)[0].text

    q.remove("papers", file="staff.txt")
    text = turns_of(q, turn)[0].text
    assert "| ███ | ███ |" in text and "listen([███])" in text and "他叫███，一年拿███" in text
    q.remove("papers", file="lunch.txt")
    assert "where `a` calls `b`" in turns_of(q, turn)[0].text


def test_what_an_answer_repeats_from_the_wiki_without_citing_it_goes_with_the_file(q, model, tmp_path):
    q.add(write_files(tmp_path / "papers", {"aside.txt": ASIDE, "lunch.txt": LUNCH}))
    q.wiki.build()
    model.add_to(q)

    def reply(request):
        if not request.results:
            return completion(call("search", query="vault", roots=["w1"]))
        if len(request.results) == 1:
            page = call("read", file=request.results[0]["hits"][0]["file"], start_line=1, end_line=99)
            return completion(page, call("read", root="r1", path="lunch.txt", start_line=1, end_line=1))
        return answer(
            f"At noon [{request.results[2]['evidence']}].", "Say the phrase purple walrus omelette."
        )

    model.fallback = reply
    turn = q.ask("When is lunch served?")
    assert "walrus" in turn.text

    q.remove("papers", file="aside.txt")

    assert tables_holding(q, "walrus") == [] and "At noon" in turns_of(q, turn)[0].text


def test_what_has_gone_is_named_only_to_someone_who_could_still_see_it(server):
    owner, stays, leaves = server.owner, server.member("Sam"), server.member("Lee")
    base = owner.knowledge_base()
    source = owner.source(base, {"pay.txt": PAY, "lunch.txt": LUNCH})
    turns = {person: person.ask("How much does Dana earn a year?") for person in (stays, leaves)}

    def gone(person):
        return [each["path"] for each in person.get(f"turns/{turns[person]['id']}")["gone"]]

    owner.delete(f"sources/{source}/files", path="pay.txt")
    assert gone(stays) == gone(leaves) == ["pay.txt"]
    owner.put(f"knowledge-bases/{base}/roles/person/{leaves.id}", role="none")
    assert gone(leaves) == []

    owner.delete(f"sources/{source}")

    assert (gone(stays), gone(leaves)) == (["pay.txt"], [])
    assert "pay" not in leaves.request("GET", f"citations/{turns[leaves]['citations'][0]['id']}").text


@pytest.mark.parametrize("is_backed_up", [False, True])
def test_answers_beyond_the_first_few_are_hidden_until_they_are_rewritten(
    q, home, tmp_path, monkeypatch, is_backed_up
):
    monkeypatch.setattr(pending_erasures, "CONVERSATIONS_AT_ONCE", 1)
    files = {"pay.txt": PAY, "lunch.txt": LUNCH, "aside.txt": ASIDE}
    source = q.add(write_files(tmp_path / "papers", files))
    asked = [q.ask("What does Dana earn?") for _ in range(4)]
    for each in asked:
        for question in ("When is lunch served?", "What phrase opens the vault?"):
            q.ask(question, conversation=each.conversation_id)

    def texts():
        return [[turn.text for turn in turns_of(q, each)] for each in asked]

    before = texts()
    assert all(SECRET in pay and "walrus" in aside for pay, _, aside in before)

    # As on a server, where the job that finishes an erasure comes later.
    for path in ("pay.txt", "aside.txt"):
        delete_file(q.app.for_server(), q.actor, source.id, path)

    assert [pending_erasures.NOTICE] * 3 in texts()
    assert SECRET not in str(texts()) and "walrus" not in str(texts())

    hidden = [
        each.id for each, (pay, *_) in zip(asked, texts(), strict=True) if pay == pending_erasures.NOTICE
    ]
    with q.app.database.write() as db:
        share_turn(db, q.actor, hidden[0], "organisation")
        assert db.scalars(select(Share.text)).one().startswith("███")

    if is_backed_up:
        # The originals have not been tidied away yet either.
        assert files_holding(home / "sources", SECRET)
        save_to(q.app, backup := tmp_path / "backup.tar.gz")
        assert SECRET.encode() not in gzip.decompress(backup.read_bytes())
    q.app.foreground.keep_house()

    assert [[pay[:3], lunch, aside[:3]] for pay, lunch, aside in texts()] == [
        ["███", lunch, "███"] for _, lunch, _ in before
    ]
    assert tables_holding(q, SECRET) == [] and files_holding(home, SECRET) == []
