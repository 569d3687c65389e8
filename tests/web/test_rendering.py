from markdown_it import MarkdownIt
from playwright.sync_api import expect

from quoth.platform.store.tables.conversations import Attempt
from tests.support.model_server import answer, read


def test_tables_code_and_diagrams_are_drawn_and_mermaid_loads_only_then(server, shop, scripted, visit):
    table = "| Limit | Value |\n|---|--:|\n| Items | 25 [R1] |"
    scripted.script(
        *(read("src/cart.py"), answer(table, "```python\nif len(cart) >= MAX_ITEMS:\n```")),
        read("src/cart.py"),
        answer("So: [R1]", "```mermaid\nflowchart LR\n  Add --> Full\n```", "```mermaid\nno diagram\n```"),
    )
    owner = visit(server.owner)
    owner.open(server.owner.ask("What limits a cart?"))
    expect(owner.main.get_by_role("cell", name="25")).to_have_css("text-align", "end")
    expect(owner.main.locator("pre .hljs-keyword")).to_have_text("if")
    assert not [url for url in owner.requests if "diagram" in url]

    owner.ask("Draw it.")
    diagram = owner.main.get_by_role("img", name="Diagram: flowchart LR")
    assert diagram.evaluate("image => image.decode().then(() => image.clientWidth)") > 100
    owner.sees("This diagram could not be drawn")
    owner.check_accessibility()


def test_markers_make_no_image_or_link_in_an_export(server, shop, scripted, visit):
    claims = (
        "A cart holds 25 items ![1] [R1]",
        "[R1] [R1]: https://example.invalid/25",
        "It is full then ![a [R1]]",
        "[a [R1]]: https://example.invalid/full",
    )
    scripted.script(read("src/cart.py", 1, 1), answer(*claims))
    owner = visit(server.owner)
    owner.open(server.owner.ask("What limits a cart?"))
    with owner.page.expect_download() as saving:
        owner.button("Export as Markdown").click()
    html = MarkdownIt().render(saving.value.path().read_text(encoding="utf-8"))
    assert "<img" not in html
    assert "<a " not in html
    assert "[1]: https://example.invalid/25" in html
    assert "[a [1]]: https://example.invalid/full" in html


def test_text_stays_text(server, visit):
    """The other address is this test's own server under another name, so a slip would show as a request."""
    other = f"{server.url}/elsewhere"
    markup = f'<img src="{other}" onerror="window.ran=1"><script>window.ran=1</script>'
    server.owner.source(server.owner.knowledge_base(), {"<b>x.txt": f"The gate opens at six. {markup}\n"})
    turn = server.owner.ask(f"When does the gate open? {markup}")
    # Written past the server's own cleaning of answers, which the page must not depend on.
    with server.app.database.write() as db:
        db.query(Attempt).one().text += (
            f"\n\n{markup}\n\n![chart]({other}) [a](javascript:window.ran=1) [b](data:text/html,x) [c](/account) "
            f"[d](//127.0.0.1) [manual]({other})\n\n"
            f'```mermaid\nflowchart LR\n  A["<b>one</b>"] --> B\n  click A "{other}"\n```'
        )
    owner = visit(server.owner)
    owner.open(turn)
    expect(owner.main.get_by_role("img", name="Diagram")).to_be_visible()
    owner.button("Evidence 1").click()
    expect(owner.evidence).to_contain_text(markup)

    article = owner.main.get_by_role("article")
    expect(article).to_contain_text("[Image not loaded: chart]")
    expect(article.get_by_role("link")).to_have_text(["manual"])
    expect(owner.main.locator("script, b, img:not([src^='data:'])")).to_have_count(0)
    assert owner.page.evaluate("window.ran") is None


def test_a_link_reaches_the_far_end_of_a_long_file_with_few_nodes(server, visit):
    text = "".join(f"value_{number} = {number}\n" for number in range(1, 20_001))
    source = server.owner.source(server.owner.knowledge_base(), {"long.py": text})
    owner = visit(server.owner)
    owner.go(f"sources/{source}/browse?file=long.py&lines=19000-19001")

    expect(owner.main.locator(".cited .hljs-number")).to_have_text(["19000", "19001"])
    expect(owner.main.locator(".cited").first).to_be_in_viewport()
    assert owner.page.evaluate("document.querySelectorAll('*').length") < 4000
    assert owner.page.evaluate("window.find('value_7777 ')")
