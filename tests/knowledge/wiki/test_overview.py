"""What the wiki tells a newcomer with no model, and what it spares them."""

import re

import pytest

import quoth
from quoth.knowledge.wiki import markup
from quoth.knowledge.wiki.facts import Facts, facts_of
from quoth.lib.index.analysis import File
from tests.knowledge.wiki.test_pages import cited

BODY = "    total = 0\n" * 12
PROJECT = {
    "README.md": "# Shop\n\nIt sells hats to everyone who walks in. See [the guide](docs/z.md).\n\n"
    "```\npip install shop\nmake test\n```\n",
    "docs/a.md": "# Long\n\n" + "HTML (HTML) is what the pages are written in.\n\n" * 200,
    "docs/z.md": "# Guide\n\nStart by putting a hat in the cart.\n",
    "pyproject.toml": '[build-system]\nrequires = []\n\n[project.scripts]\nshop = "shop.cli:main"\n',
    "uv.lock": "version = 1\n",
    ".gitignore": "# Compiled object files and shared libraries\n\n*.o\n",
    "shop/__init__.py": "from .till import Till\n",
    "shop/cli.py": "from shop.till import Till\n\n\ndef main():\n    Till().pay()\n",
    "shop/till.py": '"""Takes payment."""\n\n\nclass Till:\n    def pay(self, other=None):\n'
    f'        """Charges the card."""\n        other.refund()\n        return add_up()\n\n\ndef add_up():\n{BODY}\n\n'
    f"def refund():\n{BODY}",
    "shop/many.py": "".join(f"def f{n}():\n" + f"    x = '{'y' * 90}'\n" * 20 for n in range(130)),
    "tests/test_till.py": "from shop.till import Till\n",
    "tool/go.mod": "module example.com/tool\n",
    "tool/args.go": "package main\n\nfunc Parse() {}\n\nfunc (c *Cmd) Close() {}\n",
    "tool/main.go": "package main\n\nfunc main() {\n\t// Parse() is next.\n\tParse()\n}\n",
    "tool/other.go": "package main\n\nfunc other(file File) {\n\tfile.Close()\n}\n",
}


def section(page, heading):
    return markup.readable(re.search(rf"## {heading}\n\n(.*?)(?=\n## |\Z)", page.text, re.S)[1])


def test_an_overview_says_where_to_start_and_leaves_out_what_nobody_reads(q, add, page, cli):
    add("shop", PROJECT)
    q.wiki.build()
    overview = q.wiki.read(page("shop").id, max_tokens=20_000)

    order = re.findall(r"^\d+\. (\S+)", section(overview, "Reading order"), re.M)
    assert order[:3] == ["README.md", "docs/z.md", "docs/a.md"] and "shop/till.py" in order
    assert [line.strip() for line in section(overview, "Entry points").strip().split("\n")] == [
        "- Command: `shop` → `shop.cli:main` (shop/cli.py)",
        "- Program: tool/main.go",
        "- Library: shop/__init__.py",
    ]
    assert re.findall("`(.*)`", section(overview, "Build and test")) == ["make test", "pip install -e ."]
    assert cited(q, overview, "`make test`") == "make test"
    # Nothing says what `other` is, so its `refund` is not taken for the one in this file.
    steps = re.findall("^( *)- `(.*?)`", section(overview, "Main call paths"), re.M)
    assert steps == [("", "main"), ("  ", "Till.pay"), ("    ", "add_up")]
    assert cited(q, overview, "- `add_up`").strip() == "return add_up()"

    till = page("shop/till.py")
    assert section(till, "Used by").split() == ["-", "shop/__init__.py", "-", "shop/cli.py"]
    assert "tests/test_till.py" in section(till, "Tests and examples")
    assert section(page("tool/args.go"), "Used by").split() == ["-", "tool/main.go"]
    assert cited(q, page("tool/args.go"), "tool/main.go") == "\tParse()"
    spans = re.findall(r"(\d+)\N{EN DASH}(\d+)", q.wiki.read(page("shop/many.py").id, max_tokens=50_000).text)
    assert len(spans) > 100 and int(spans[-1][1]) == 130 * 21

    titles = {each.title for each in q.wiki.pages()}
    assert titles.isdisjoint({"uv.lock", ".gitignore", "pyproject.toml", "HTML (HTML)", "HTML"})
    assert "uv.lock" not in overview.text and "Compiled object" not in overview.text
    assert "*.o" in q.wiki.read(re.search(r"\[\.gitignore\]\(wiki:(\w+)", overview.text)[1]).text

    chinese = q.wiki.read(overview.id, max_tokens=20_000, language="zh").text
    assert all(not line.isascii() for line in chinese.split("\n") if line.startswith("## "))
    assert "阅读顺序" in cli("wiki", "show", "shop", "--language", "zh").stdout
    q.wiki.edit(overview.id, f"{chinese}\n## Files\n", version=1)
    assert q.wiki.read(overview.id, max_tokens=20_000).text == f"{overview.text}\n## Files\n"
    assert q.wiki.read(overview.id, max_tokens=20_000, language="zh").text == f"{chinese}\n## Files\n"


def facts(path, text):
    return Facts.from_json(facts_of([File(path, "", text)])[0][1])


@pytest.mark.parametrize(
    ("path", "text", "lead"),
    [
        ("a.go", "// The scripts need PowerShell 5 or later.\n\npackage a\n", None),
        ("a.go", "// Package a parses the flags.\npackage a\n", "Package a parses the flags."),
        ("a.py", '"""\nshop.a\n~~~~~~\n\nTakes payment.\n"""\n', "Takes payment."),
        ("a.js", "// TODO: move all of this somewhere else\n\nlet a\n", None),
        ("lib.rs", "#![no_std]\n\n//! A runtime for small boards.\n", "A runtime for small boards."),
        ("ship", "#!/bin/sh\n# Deploys the site to staging.\nexit\n", "Deploys the site to staging."),
        ("LICENSE.txt", "Redistribution and use in source and binary forms are permitted.\n", None),
    ],
)
def test_only_a_comment_about_the_file_describes_it(path, text, lead):
    found = facts(path, text).lead
    assert (found and found.text) == lead


@pytest.mark.parametrize(
    ("path", "text", "found"),
    [
        (
            "package.json",
            '{\n"name": "@a/b",\n"bin": "cli.js",\n"scripts": {\n"test": "x"\n},\n"x": {\n"build": 1}}',
            ["npm run test", "cli.js"],
        ),
        ("Makefile", "build := 1\ntest: build\nsecret:\n", ["make test"]),
        ("setup.cfg", "[x]\nconsole_scripts =\n    a = a.b:c\n[y]\nd = e:f\n", ["a.b:c"]),
        ("Dockerfile", 'FROM a\nCMD ["serve"]\n', ['["serve"]']),
        ("README.rst", "    pytest collective\n\n    $ tox -e py\n\nWe make tools.\n", ["tox -e py"]),
        (".github/workflows/a.yml", "- run: cargo test\n- run: cargo test ${{ x }}\n", ["cargo test"]),
    ],
)
def test_commands_and_entry_points_are_read_from_the_files_that_give_them(path, text, found):
    read = facts(path, text)
    assert [each.text for each in read.commands] + [each.target for each in read.starts] == found


def test_a_search_of_the_wiki_is_reranked(home, model, monkeypatch, repo):
    def last_first(request):
        texts = enumerate(request.body["documents"])
        return {
            "results": [{"index": n, "relevance_score": int(plain[-1][-10:] in text)} for n, text in texts]
        }

    def found():
        with quoth.open(home) as q:
            q.wiki.build([q.add(repo).name])
            return [hit.id for hit in q.wiki.search("cart item").hits]

    plain = found()
    monkeypatch.setenv("QUOTH_RERANK_URL", model.url)
    monkeypatch.setenv("QUOTH_RERANK_MODEL", "judge")
    model.fallback = last_first
    assert len(plain) > 1 and found()[0] == plain[-1]
