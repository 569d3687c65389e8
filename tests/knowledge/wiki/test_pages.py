import json
import re
from urllib.parse import unquote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import quoth
from quoth.base.errors import Conflict, InvalidInput, NotFound, Unavailable
from quoth.knowledge.wiki import compiling, markup
from quoth.lib.index.imports import Resolver, find_imports
from quoth.lib.llm.sizing import text_size
from tests.support.sources import embedded, use_embedder

SKU = "SKU (stock keeping unit)"
CHECKOUT = '"""Takes payment."""\n\nfrom cart import add_item\n\n\nclass Till:\n    """Counts the money."""\n'
GUIDE = (
    "# Guide\n\nEach stock keeping unit (SKU) has one price.\n\n"
    "## Glossary\n\n- Basket: what a customer has chosen so far\n\n本办法所称退货是指顾客退回商品。\n"
)


@pytest.fixture
def shop(q, repo):
    repo.commit({"src/checkout.py": CHECKOUT, "docs/guide.md": GUIDE, "docs/faq.md": "Scan the SKU first.\n"})
    q.add(repo)
    return q.wiki.build("shop")[0]


def cited(q, page, words):
    """The source's lines behind the citation that follows these words."""
    marker = int(re.search(rf"{words}.*?\(cite:(\d+)\)", page.text)[1])
    place = page.citations[marker - 1]
    return "\n".join(q.read(place.source, place.path).split("\n")[place.start_line - 1 : place.end_line])


def test_a_repository_gets_modules_a_map_a_lexicon_and_a_page_for_each_chunk(q, shop, page):
    overview = q.wiki.read(shop.overview_id)
    assert "Takes payment." in cited(q, overview, "Takes payment")
    assert 'n0["checkout.py"]\n  n1["cart.py"]\n  n0 --> n1' in overview.text
    assert cited(q, overview, r"\| `checkout.py` \|") == "from cart import add_item"

    cart = page("src/cart.py")
    assert "def add_item" in cited(q, cart, "Put an item in the cart")
    assert "src/checkout.py" in [each.title for each in cart.backlinks]
    passage = q.wiki.read(cart.citations[0].passage_id)
    assert passage.info.kind == "passage" and q.read("shop", "src/cart.py").strip() in passage.text

    assert {each.title for each in q.wiki.pages(only="lexicon")} == {SKU, "Basket", "退货", "Till"}
    assert "stock keeping unit" in cited(q, page(SKU), "stock keeping")
    assert [(use.path, use.start_line) for use in page(SKU).uses] == [("docs/faq.md", 1)]


def test_a_commit_makes_only_its_pages_stale_and_they_leave_at_once(q, repo, shop, page, monkeypatch):
    def versions():
        return {each.title: each.number for each in q.wiki.pages()}

    before, cart = versions(), page("src/cart.py")
    monkeypatch.setattr(compiling, "stamp", lambda source: f"replayed {source.manifest}")
    q.wiki.build()
    assert versions() == before and set(before.values()) == {1}
    assert q.wiki.search("unless it is full").hits

    repo.commit({"src/cart.py": 'def add_item():\n    """Weigh it."""\n'})
    q.sync("shop")

    assert before.keys() - versions().keys() == {"shop", "src/", "src/cart.py"}
    assert not q.wiki.search("unless full").hits
    assert cart.id not in [each.id for each in q.wiki.follow(page("src/checkout.py").id).pages]
    with pytest.raises(Conflict, match="stale"):
        q.wiki.read(cart.id)

    q.wiki.build()
    assert {title for title, number in versions().items() if number == 2} == {"shop", "src/", "src/cart.py"}
    assert page("src/cart.py").id == cart.id
    assert "+- `add_item` *function*: Weigh it." in q.wiki.diff(cart.id, 1, 2)


def test_a_page_that_was_written_anew_is_left_alone_until_it_is_released(q, repo, shop, page, tmp_path):
    cart = page("src/cart.py")
    assert q.wiki.edit(cart.id, "# The cart\r\n\r\nAsk Mirela first. [1](cite:1)", version=1).number == 2
    with pytest.raises(Conflict, match="version 2"):
        q.wiki.edit(cart.id, "Too late.", version=1)
    with pytest.raises(InvalidInput, match="no citation 9"):
        q.wiki.edit(cart.id, "Proof. [9](cite:9)", version=2)
    assert [hit.id for hit in q.wiki.search("Mirela").hits] == [cart.id]

    repo.commit({"src/cart.py": "LIMIT = 1\n"})
    q.sync("shop")
    q.wiki.build()

    held = page("The cart")
    assert held.info.is_stale and "Mirela" in held.text and held.citations[0].passage_id is None
    assert [hit.id for hit in q.wiki.search("Mirela").hits] == [cart.id]
    q.wiki.export(tmp_path / "out")
    (exported,) = (tmp_path / "out").glob("*/file/the-cart-*.md")
    assert re.match("> ..Stale.*Mirela", exported.read_text("utf-8"), re.S)

    assert not q.wiki.edit(cart.id, held.text, version=2).is_stale
    assert page("The cart").citations[0].passage_id is None

    q.wiki.release(cart.id, version=3)
    assert "LIMIT" in page("src/cart.py").text
    assert [change.written_by for change in q.wiki.history(cart.id)] == [
        "compiler",
        "person",
        "person",
        "compiler",
    ]
    assert "Mirela" in q.wiki.read(cart.id, 2).text


def test_a_compile_that_passes_its_deadline_publishes_nothing_more(q, repo, monkeypatch):
    q.add(repo)
    with monkeypatch.context() as patched, pytest.raises(Unavailable, match="time allowed"):
        patched.setattr(compiling, "DEADLINE_SECONDS", 0)
        q.wiki.build()

    assert q.wiki.pages() == [] and q.wiki.build()[0].state == "ready"


def test_search_read_and_follow_each_keep_to_their_limits(q, shop, page):
    assert len(q.wiki.search("cart guide payment").hits) > 2
    few = q.wiki.search("cart guide payment", limit=2)
    assert len(few.hits) == 2 and few.truncated
    short = q.wiki.search("cart guide payment", max_tokens=40)
    assert short.truncated and 0 < sum(text_size(hit.text).tokens for hit in short.hits) <= 40

    parts, line = [], 1
    while line:
        part = q.wiki.read(shop.overview_id, start_line=line, max_tokens=120)
        parts.append(part.text)
        line = part.next_line
    assert len(parts) > 2 and all(text_size(part).tokens <= 120 for part in parts)
    assert "".join(parts) == q.wiki.read(shop.overview_id).text

    near, far = (q.wiki.follow(page("Till").id, depth=depth).pages for depth in (1, 2))
    assert [each.info.title for each in far] == [near[0].info.title, "src/cart.py"] and len(near) == 1
    followed = q.wiki.follow(shop.overview_id, max_pages=2, max_tokens=100)
    assert len(followed.pages) == 2 and followed.truncated
    assert sum(text_size(each.text).tokens for each in followed.pages) <= 100
    with pytest.raises(NotFound):
        q.wiki.read("wpg_0000000000000000")


def test_pages_are_found_by_meaning(home, model, monkeypatch, repo):
    use_embedder(monkeypatch, model)
    with quoth.open(home) as q:
        q.add(repo)
        q.wiki.build()
        assert q.wiki.search("reimbursement").hits[0].page.title == "README.md"
        embedded(model)
        q.wiki.build()
        assert embedded(model) == []


def test_the_command_exports_files_whose_links_all_work(q, shop, plans, add, cli, tmp_path):
    add(
        "odd", {"con.md": "# ../../up\n\n<script>x</script> ![i](http://example.com/i.png) is a trap here.\n"}
    )
    built = json.loads(cli("wiki", "build", "old", "new", "odd", "--json").stdout)["wikis"]
    assert {each["source"]: each["disputed"] for each in built} == {"old": 1, "new": 1, "odd": 0}
    assert "src/checkout.py:1" in cli("wiki", "show", "shop").stdout
    q.wiki.edit(shop.overview_id, q.wiki.read(shop.overview_id).text + "<script>x</script>", version=1)
    out = tmp_path / "out"
    cli("wiki", "export", str(out))

    links = 0
    for file in out.rglob("*.md"):
        html = MarkdownIt("commonmark").enable("table").render(file.read_text("utf-8"))
        assert "<script" not in html and "<img" not in html
        for address in re.findall('href="([^"]*)"', html):
            path, _, anchor = unquote(address).partition("#")
            target = (file.parent / path).resolve()
            assert target.is_relative_to(out.resolve()), address
            assert f"## {anchor.replace('-', ' ', 1).capitalize()}" in target.read_text("utf-8") or not anchor
            links += 1
    assert links > 50

    (out / "mine.md").write_text("Mine")
    q.remove("odd")
    q.wiki.export(out)
    assert not list(out.glob("odd-*/*/*")) and (out / "mine.md").exists()
    with pytest.raises(Conflict, match="in use"):
        q.wiki.export(tmp_path / "shop")


@settings(max_examples=150)
@given(
    st.lists(st.sampled_from([*"\\`*_[]()<>|#!-+=~&:.1 a\n", "](cite:1)", "<b>", "```", "http://a.b"])).map(
        "".join
    )
)
def test_text_from_a_source_stays_text(text):
    for write in (markup.plain, markup.prose, markup.code):
        written = markup.table(("A", "B"), [(write(text), "b")]) + f"\n\n{write(text)}"
        tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(written)
        inline = [token for token in tokens if token.type == "inline"]
        assert {child.type for token in inline for child in token.children} <= {"text", "code_inline"}
        assert inline[3].content == "b" and {token.tag for token in tokens[22:]} <= {"p", ""}
    assert markup.flowchart([(text, "b")]).count('"') in (2, 4)


@pytest.mark.parametrize(
    ("path", "line", "target"),
    [
        ("p/a/b.py", "from .. import c", "p/c.py"),
        ("p/a/b.py", "import json", None),
        ("w/a.tsx", 'import { x } from "./ui";', "w/ui/index.ts"),
        ("c/a.c", "#include <lib/b.h>", "include/lib/b.h"),
        ("g/a.go", '\t"example.com/m/g/util"', "g/util/util.go"),
        ("src/a.rs", "use crate::net::Socket;", "src/net/mod.rs"),
        ("j/A.java", "import org.x.B;", "j/org/x/B.java"),
    ],
)
def test_imports_resolve_to_files(path, line, target):
    paths = {path, "p/__init__.py", "p/json.py", target or path}
    ((name, _, _),) = find_imports([line], path.rpartition(".")[2])
    assert Resolver(paths).resolve(path, name) == target


def test_a_search_survives_a_damaged_index_and_has_it_rebuilt(q, plans):
    q.wiki.build()
    for file in (q.app.home / "wikis").rglob("*"):
        if file.is_file():
            file.write_bytes(b"damaged")

    assert q.wiki.search("Apollo budget").hits
    assert q.knowledge.search("Apollo budget", kinds=["wiki"]).hits

    q.app.runner.run_due(["wiki_index"])
    files = [file for file in (q.app.home / "wikis").rglob("*") if file.is_file()]
    assert files and all(file.read_bytes() != b"damaged" for file in files)
