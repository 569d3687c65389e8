"""Definitions, references and outlines, as people and the model ask for them."""

import pytest

from quoth import QuothError
from tests.support.model_server import answer, call, completion

FILES = {
    "till/base.py": "class Base:\n    def open(self):\n        return 1\n",
    "till/till.py": """from till.base import Base


class Till(Base):
    def pay(self):
        self.drawer = self.open()


def checkout(till: Till):
    till.pay()  # till.open() comes first
""",
    "private/keys.py": "from till.base import Base\n",
}


@pytest.fixture
def shop(q, repo):
    repo.commit(FILES)
    return q.add(repo, exclude=["private"], embed=False)


def test_python_finds_definitions_references_and_outlines(q, shop, repo):
    [inherited] = q.definitions("Till.open")
    assert (inherited.qualified_name, inherited.start_line, inherited.end_line) == ("Base.open", 2, 3)
    assert inherited.text.endswith("return 1") and inherited.revision == shop.revision
    assert [(hit.kind, hit.start_line) for hit in q.definitions("Till.drawer")] == [("field", 6)]
    assert q.definitions("Nothing.open") == q.references("nothing") == []

    callers = q.references("Base.open", shop.name, depth=2)
    assert [(hit.scope.name, hit.via, hit.by_name) for hit in callers] == [
        ("pay", None, False),
        ("checkout", "Till.pay", False),
    ]
    first, second = (q.references("Base", limit=1, offset=offset, count_all=True) for offset in (0, 1))
    assert [(page[0].kind, page.total, page.truncated) for page in (first, second)] == [
        ("import", 2, True),
        ("subclass", 2, False),
    ]
    assert [hit.qualified_name for hit in q.outline("./till/till.py")] == ["Till", "Till.pay", "checkout"]

    repo.commit({"till/till.py": None})
    q.sync(shop.name)
    assert q.references("Base") == []


def test_bad_input_is_refused(q, shop):
    for attempt, code in (
        (lambda: q.definitions(" . "), "invalid_input"),
        (lambda: q.references("x" * 2000), "invalid_input"),
        (lambda: q.references("x", depth=4), "invalid_input"),
        (lambda: q.references("x", kind="friend"), "invalid_input"),
        (lambda: q.outline("private/keys.py"), "target_unavailable"),
    ):
        with pytest.raises(QuothError) as refused:
            attempt()
        assert refused.value.code == code
    assert q.references("(*[") == q.references("退款") == []


def test_the_commands_give_the_same_here_and_from_a_server(shop, cli, server, monkeypatch):
    def run():
        commands = (
            ["definition", "Till.pay"],
            ["references", "open", "--in", "shop"],
            ["outline", "README.md"],
        )
        return [cli.json(*command) for command in commands]

    here = run()
    assert [len(each["hits"]) for each in here[:2]] == [1, 1] and here[2]["hits"][0]["kind"] == "heading"
    assert (
        cli("references", "open").stdout == "till/till.py:6 (call in Till.pay): self.drawer = self.open()\n"
    )

    monkeypatch.setenv("QUOTH_URL", server.url)
    monkeypatch.setenv("QUOTH_TOKEN", server.owner.token)
    assert run() == here


def test_the_model_follows_callers_in_one_call_and_cites_their_lines(q, shop, model):
    model.add_to(q)
    calls = (
        call("references", name="Base.open", find="callers", depth=2),
        call("references", name="checkout", find="definitions"),
        call("references", name="till/base.py", find="outline"),
    )
    model.script(completion(*calls), answer("It is paid at the checkout. [R2]"))

    [citation] = q.ask("Who opens it?").citations

    assert (citation.path, citation.start_line, citation.end_line) == ("till/till.py", 10, 10)
    callers, definitions, outline = model.requests[-1].results
    assert (callers["total"], callers["defined_at"]) == (2, ["Base.open till/base.py:2"])
    assert [(each.get("of"), each["in"]) for each in callers["hits"][0]["passages"]] == [
        (None, "Till.pay 5-6"),
        ("Till.pay", "checkout 9-10"),
    ]
    assert "till.pay()" in definitions["hits"][0]["passages"][-1]["text"]
    assert [each["in"] for each in outline["hits"][0]["passages"]] == ["Base 1-3", "Base.open 2-3"]
