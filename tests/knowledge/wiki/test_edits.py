"""What people write on a page outlasts compiles, renames and erasures."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quoth.base.errors import Conflict, NotFound
from quoth.knowledge.wiki import weaving
from tests.support.postgres import tables_holding
from tests.support.repository import files_holding
from tests.support.server import wait_for

TILL = '"""Takes payment at the till."""\n\n\ndef pay():\n    """Charges the card."""\n\n\ndef void():\n    return 0\n'
NOTE = "The quartermaster approves every deployment."
PAGE = "# T\n\nLead. [1](cite:1)\n\n## Files\n\n| A | B |\n| --- | --- |\n| a | 1 |\n| b | 2 |\n\n## Map\n\n- x\n"
GROWN = PAGE.replace("Lead.", "New lead.").replace("| b | 2 |\n", "| b | 2 |\n| c | 3 |\n") + "- y\n"


def own(page):
    return [page.text.split("\n")[number - 1] for number in page.own_lines]


def test_a_note_stays_in_place_and_in_answers_while_the_page_moves_on(q, repo, page, cli):
    repo.commit({"CHANGELOG.md": "# Changes\n\nThe first release came out in May.\n"})
    q.add(repo)
    q.wiki.build()
    first = page("shop")
    lead = first.text.split("\n")[2]
    q.wiki.edit(first.id, first.text.replace(lead, f"{lead}\n\n{NOTE} [1](cite:1)", 1), version=1)

    repo.commit(
        {"CHANGELOG.md": "# Changes\n\nThe second one came in June.\n", "README.md": "We sell hats.\n"}
    )
    q.sync("shop")

    # Before any compile: people's lines are found, and the outdated ones around them are not.
    assert page("shop").info.is_stale and NOTE in q.ask("Who approves every deployment?").text
    assert [hit.id for hit in q.wiki.search("quartermaster").hits] == [first.id]
    assert not q.wiki.search("refunds accepted").hits
    [hit] = q.knowledge.search("quartermaster", kinds=["wiki"]).hits
    assert "Refunds" not in q.knowledge.read(hit.reference.id).text

    q.wiki.build()
    now = page("shop")
    assert not now.info.is_stale and now.info.is_held and "Refunds" not in now.text
    assert now.text.split("\n")[2].startswith("We sell hats.") and now.own_lines == [5]
    cited = now.citations[int(own(now)[0].rpartition(":")[2][:-1]) - 1]
    assert (cited.path, cited.version, cited.passage_id) == ("README.md", first.citations[0].version, None)
    assert NOTE in q.ask("Who approves every deployment?").text
    q.wiki.build()
    assert [change.written_by for change in q.wiki.history(now.id)] == ["compiler", "person", "compiler"]

    q.wiki.edit(now.id, "All gone.", version=3)
    with pytest.raises(Conflict, match="version 4"):
        q.wiki.restore(now.id, 2, version=3)
    with pytest.raises(NotFound, match="no version 9"):
        q.wiki.restore(now.id, 9, version=4)
    assert "now at version 6" in cli("wiki", "restore", "shop", "2").stdout
    assert page("shop").text == now.text and "All gone." in q.wiki.read(now.id, 4).text
    q.wiki.restore(now.id, 1, version=6)
    assert page("shop").text == first.text and not q.wiki.search("refunds accepted").hits


@pytest.mark.parametrize("is_git", [True, False])
def test_edits_follow_a_rename_and_can_be_read_after_their_file_has_gone(q, home, repo, add, page, is_git):
    def change(files):
        repo.commit(files) if is_git else None
        q.add(repo) if is_git else add("shop", files)
        q.wiki.build()

    change({"till/pay.py": TILL, "keep.md": "# Keep\n\nThis one stays where it is.\n"})
    for title in ("till/pay.py", "till/"):
        q.wiki.edit(page(title).id, f"{page(title).text}\n{NOTE}\n", version=1)
    change({"till/pay.py": TILL + "\n\ndef tip():\n    pass\n"})
    change({"till/pay.py": None, "desk/charge.py": TILL + "\n\ndef tip():\n    return 1\n"})

    assert [each.title for each in q.wiki.pages(only="edited")] == ["desk/", "desk/charge.py"]
    moved = page("desk/charge.py")
    assert own(moved) == own(page("desk/")) == [NOTE] and "`tip`" in moved.text and not moved.info.is_stale
    q.wiki.release(moved.id, version=moved.info.number)
    assert NOTE not in page("desk/charge.py").text and NOTE in q.wiki.read(moved.id, 2).text

    change({"desk/charge.py": None})
    (found,) = q.wiki.search("quartermaster").hits
    q.wiki.release(found.id, version=found.page.number)
    released = q.wiki.pages(only="edited")
    assert [own(q.wiki.read(each.id)) for each in released] == [[NOTE], [NOTE]]
    assert not q.wiki.search("quartermaster").hits
    for each in released:
        q.wiki.release(each.id, version=each.number, forget=True)
    assert files_holding(home, "quartermaster") == tables_holding(q, "quartermaster") == []


def test_an_erasure_takes_only_quotations_from_what_people_wrote(q, home, add, page):
    secret = (
        "# Zanzibarquux\n\nThe Apollo project budget is $300,000. The password is swordfish.\n\n"
        "For billing questions in 2024, write to us if you have any trouble. 如有问题请联系财务，项目预算为三十万元整。\n"
    )
    far = "# Far\n\nOtters hold hands while they sleep at night.\n"
    add(
        "papers",
        {"secret.md": secret, "zoo.txt": "The zoo opens at nine.", "a/b/far.txt": far, "a/b/c.txt": "C"},
    )
    q.wiki.build()
    overview, about = page("papers"), page("secret.md")
    cite = {each.path: f"[{each.marker}](cite:{each.marker})" for each in overview.citations}
    ordinary = ["For billing questions ask Mirela, if you have any left from 2024.", "如有问题请找小王。"]
    quoting = "Do not quote $300,000 from secret.md. The password is swordfish. 项目预算为三十万元整"
    notes = [*ordinary, f"Finance doubts it. {cite['secret.md']}", f"See the zoo. {cite['zoo.txt']}", quoting]
    q.wiki.edit(
        overview.id, "\n\n".join([overview.text, *notes, "Otters hold hands while they sleep."]), version=1
    )
    q.wiki.edit(about.id, f"{about.text}\nA summary, in other words.", version=1)

    for path in ("secret.md", "a/b/far.txt"):
        q.remove("papers", file=path)

    for words in ("Zanzibarquux", "300,000", "swordfish", "三十万元", "hold hands"):
        assert files_holding(home, words) == tables_holding(q, words) == []
    assert [hit.id for hit in q.wiki.search("Mirela").hits] == [overview.id]
    assert own(page("Notes on an erased file")) == ["A summary, in other words."]
    q.wiki.build()
    kept = page("papers")
    assert "opens at nine" in kept.text and not kept.info.is_stale and kept.citations[0].path == "zoo.txt"
    assert own(kept) == [
        *ordinary,
        "Finance doubts it. ",
        "See the zoo. [1](cite:1)",
        "Do not quote $███ from ███",
        "███.",
    ]
    q.remove("papers")
    assert files_holding(home, "Mirela") == []


def test_only_editors_restore_only_managers_forget_and_a_late_save_claims_no_compiled_line(server):
    owner, member = server.owner, server.member("Member")
    base = owner.knowledge_base()
    source = owner.source(base, {"a.md": "# A\n\nOtters swim in the river all day long.\n"}, name="notes")

    def compiled(words):
        owner.post(f"sources/{source}/wiki")
        address = wait_for(lambda: owner.get("wikis")[0]["overview_id"])
        return wait_for(lambda: words in (page := owner.get(f"wiki/pages/{address}"))["text"] and page)

    first = compiled("Otters")
    path = f"wiki/pages/{first['id']}"
    owner.put(path, text=first["text"].replace("Otters", "Seals"), expected_version=1)
    owner.put(path, text=f"{first['text']}\n{NOTE}", expected_version=2, made_from=1)
    wait_for(lambda: owner.get(path)["info"]["written_by"] == "compiler")
    assert len(owner.get(path)["own_lines"]) == 1

    def status(action, **body):
        number = owner.get(path)["info"]["number"]
        return member.request("POST", f"{path}/{action}", {"expected_version": number, **body}).status_code

    assert status("restore", version=1) == 403
    owner.put(f"knowledge-bases/{base}/roles/person/{member.id}", role="editor")
    assert [status("release", forget=True), status("restore", version=1)] == [403, 200]


def rewoven(edited, compiled, base=PAGE):
    pieces, dropped = weaving.attributed(edited, weaving.pieces_of(base), lambda piece: piece.text)
    return weaving.joined(weaving.woven(pieces, dropped, weaving.pieces_of(compiled)))


@pytest.mark.parametrize(
    ("old", "new", "now", "then"),
    [
        ("## Files", "Mine.\n\n## Files", None, None),
        ("## Map", "Mine.\n\n## Map", None, None),
        ("## Files", "## Ours", None, None),
        ("| A | B |", "| Mine | B |", None, None),
        ("| a | 1 |\n", "", None, None),
        ("| a | 1 |", "| a | one |", None, None),
        ("\n## Map\n\n- x\n", "", "\n## Map\n\n- x\n- y\n", ""),
        ("| A | B |\n| --- | --- |\n| a | 1 |\n| b | 2 |", "Mine.", GROWN.split("\n\n")[3], "Mine."),
        ("| b | 2 |", "| b | 2 |\n| mine | 9 |", "| c | 3 |", "| c | 3 |\n| mine | 9 |"),
        ("## Map", "```\n## Map\n\n- x\n```\n\n## Map", None, None),
    ],
)
def test_an_edit_is_woven_into_a_page_that_has_grown(old, new, now, then):
    expected = GROWN.replace(old, new) if now is None else GROWN.replace(now, then)
    assert rewoven(PAGE.replace(old, new), GROWN)[0] == expected


LINES = st.lists(st.sampled_from([*GROWN.split("\n"), "Mine.", "```", "## Ours"]), min_size=1).map("\n".join)


@settings(max_examples=200)
@given(LINES, LINES)
def test_weaving_loses_no_line_that_a_person_wrote(edited, compiled):
    pieces, _ = weaving.attributed(edited, weaving.pieces_of(PAGE), lambda piece: piece.text)
    text, positions = rewoven(edited, compiled)
    written = [edited.split("\n")[n] for n in weaving.own_positions(pieces)]
    assert [text.split("\n")[n] for n in positions] == written


@pytest.mark.parametrize("is_forgotten", [False, True])
def test_a_cited_note_goes_with_a_file_that_it_quotes_but_never_rested_on(q, home, add, page, is_forgotten):
    opening = "The city zoo opens its gates at nine."
    secret = f"# Plan\n\nThe vault password is zanzibarquux until spring.\n\n{opening}\n"
    add(
        "papers",
        {"secret.md": secret, "zoo.md": f"# Zoo\n\n{opening}\n", "cafe.md": "# Cafe\n\nIt sells tea.\n"},
    )
    q.wiki.build()
    notes = {
        "cafe.md": 'The quartermaster approves every deployment with "zanzibarquux until spring".',
        "zoo.md": f"The inspector checks every ticket when {opening.lower()}",
    }
    for title, note in notes.items():
        q.wiki.edit(page(title).id, f"{page(title).text}\n{note}\n", version=1)
    quoting, other = map(q.ask, ("Who approves every deployment?", "Who checks every ticket?"))
    assert "zanzibarquux" in quoting.text and {c.kind for c in quoting.citations + other.citations} == {
        "wiki"
    }
    if is_forgotten:
        q.wiki.release(page("cafe.md").id, version=page("cafe.md").info.number, forget=True)

    q.remove("papers", file="secret.md")

    assert tables_holding(q, "zanzibarquux") == files_holding(home, "zanzibarquux") == []
    assert "inspector" in q.show(other.citations[0].id).text
