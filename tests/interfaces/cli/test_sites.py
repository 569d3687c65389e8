import pytest

import quoth

pytestmark = pytest.mark.only_sqlite


@pytest.fixture
def handbook(confluence, monkeypatch):
    confluence.add_user("ada")
    travel = confluence.add_page("Travel", "How we travel.")
    confluence.add_page("Expenses", "# Limits\n\nA hotel may cost up to 180 euros a night.", travel)
    confluence.restrict(confluence.add_page("Salaries", "The quokka band is the highest."), users=["ada"])
    confluence.add_space("OPS", "Operations")
    confluence.add_page("Pager", "The wombat rota.", space="OPS")
    monkeypatch.setenv("WIKI_TOKEN", confluence.token)
    return confluence


def words_in(q):
    return [word for word in ("hotel", "quokka", "wombat") if q.search(word, mode="exact")]


@pytest.mark.long
def test_a_site_is_chosen_from_cited_and_listed_as_one_source(q, cli, handbook):
    connect = ("connect", "confluence", handbook.url, "--token-env", "WIKI_TOKEN")
    listed = cli(*connect, "--include", "operations", "--dry-run").stdout
    assert ("1 of 2 chosen" in listed, "ENG, not chosen" in listed, q.connections()) == (True, True, [])
    for mistake, message in (
        ({"include": ["HR"]}, "nothing called 'HR'"),
        ({"org": "acme"}, "--org is only for Git hosts"),
        ({"everyone": True}, "Confluence says who reads"),
        ({"permissions": "quoth", "readers": ["who@example.com"]}, "no member or group"),
    ):
        with pytest.raises(quoth.QuothError, match=message):
            q.connect("confluence", handbook.url, token_env="WIKI_TOKEN", **mistake)

    assert "4 pages: 4 ready" in cli(*connect).stdout
    assert [(each.name, each.files) for each in q.sources()] == [("confluence", 4)]
    answer = cli("ask", "How much may a hotel cost a night?", "--in", "confluence").stdout
    assert (
        "[1] Expenses, section “Limits”\n    confluence › Engineering › Travel, edited 2026-03-01\n" in answer
    )
    assert f"    {handbook.url}/" in answer

    # Whichever set of readers a page has, the site's name reaches it.
    for path in "Engineering/Salaries.html", "Operations/Pager.html":
        found = q.knowledge.search("quokka wombat", documents=[f"confluence/{path}"])
        assert [hit.path for hit in found.hits] == [path]
    for page in list(handbook.contents):
        handbook.edit(page, f"{handbook.contents[page].bodies[-1]}<p>Reviewed in spring.</p>")
    assert (q.sync("confluence").files, len(q.search("Reviewed in spring", mode="exact"))) == (4, 4)

    refused = cli(*connect, "--include", "OPS")
    assert ("Add --yes" in refused.stderr, words_in(q)) == (True, ["hotel", "quokka", "wombat"])
    q.connect("confluence", handbook.url, include=["OPS"])
    assert words_in(q) == ["wombat"]
    q.disconnect("confluence")
    assert (q.connections(), q.sources()) == ([], [])


def test_settings_declare_a_site_and_a_mistyped_space_erases_nothing(home, handbook):
    home.mkdir(exist_ok=True)

    def opened(keys):
        table = f'kind = "confluence"\nurl = "{handbook.url}"\ntoken_env = "WIKI_TOKEN"\n{keys}'
        (home / "settings.toml").write_text(f"[[connections]]\n{table}")
        return quoth.open(home)

    for keys, message in ("forks = true", "takes no forks"), ("everyone = true", "says who reads"):
        with pytest.raises(quoth.QuothError, match=message):
            opened(keys)
    own_grants = 'permissions = "quoth"\nreaders = ["gone@example.com"]\n'
    with opened(f'{own_grants}include = ["eng"]') as q:
        assert q.sync_connection("confluence").site.is_only_yours
        assert words_in(q) == ["hotel", "quokka"]
    with opened(f'{own_grants}include = ["egn"]') as q:
        with pytest.raises(quoth.QuothError, match="nothing called 'egn'"):
            q.sync_connection("confluence")
        assert words_in(q) == ["hotel", "quokka"]


def test_an_encoding_holds_for_all_of_a_site_whoever_reads_it(q, handbook):
    def attach_for(login):
        handbook.add_user(login)
        handbook.restrict(page := handbook.add_page(f"For {login}", "Prices."), users=[login])
        handbook.attach(page, "prices.txt", "Tea costs 3 ¤".encode("latin-1"))

    attach_for("bo")
    q.connect("confluence", handbook.url, token_env="WIKI_TOKEN", embed=False)
    q.sync("confluence", encoding="iso-8859-15")
    attach_for("cy")
    q.sync("confluence")
    assert len(q.search("3 €", mode="exact")) == 2
