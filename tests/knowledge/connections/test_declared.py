import pytest

import quoth
from tests.support.connecting import organisation, states

pytestmark = pytest.mark.only_sqlite


def test_settings_declare_a_connection_and_a_slip_in_them_erases_nothing(home, github, monkeypatch):
    organisation(github, "billing", "docs")
    home.mkdir(exist_ok=True)
    declared = f'[[connections]]\nkind = "github"\nurl = "{github.url}"\norg = "acme"\ndiscussions = false\n'

    def opened(settings):
        (home / "settings.toml").write_text(settings)
        return quoth.open(home)

    with pytest.raises(quoth.QuothError, match="needs either token_env"):
        opened(declared)
    declared += 'token_env = "ACME_TOKEN"\nkb = "Engineering"\n'
    with opened(declared) as q:
        with pytest.raises(quoth.QuothError, match="Set the variable"):
            q.sync_connection("acme")
        monkeypatch.setenv("ACME_TOKEN", github.token())
        assert states(q.sync_connection("acme")) == {"billing": "ready", "docs": "ready"}
        for change in (lambda: q.disconnect("acme"), lambda: q.remove("docs")):
            with pytest.raises(quoth.QuothError, match="is declared in"):
                change()

    monkeypatch.delenv("ACME_TOKEN")
    with opened(f'{declared}include = ["bill*"]\n') as q:
        assert states(q.sync_connection("acme")) == {"billing": "ready", "docs": "leaving"}

    with opened("") as q:
        [left] = q.connections()
        assert (left.is_declared, left.knowledge_base, len(q.sources())) == (False, "Engineering", 2)


def test_correcting_a_declaration_leaves_nothing_of_the_mistake(home, github, monkeypatch):
    organisation(github, "billing")
    home.mkdir(exist_ok=True)
    monkeypatch.setenv("T", github.token())

    def declared(kind, url):
        table = f'kind = "{kind}"\nurl = "{url}"\norg = "acme"\ntoken_env = "T"\n'
        (home / "settings.toml").write_text(f"[[connections]]\n{table}")
        with quoth.open(home) as q:
            return [(each.name, each.kind, each.url) for each in q.connections()]

    declared("gitea", f"{github.url}/typo")
    declared("gitea", github.url)
    assert declared("github", github.url) == [("acme", "github", github.url)]
