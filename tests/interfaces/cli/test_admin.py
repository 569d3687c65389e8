"""`quoth admin` and `quoth token` beside a running server. They run in this process, as there are many."""

import json

import pytest
from typer.testing import CliRunner

from quoth.base.errors import QuothError
from quoth.interfaces.cli import app
from tests.support.server import PASSWORD, secret_of

pytestmark = pytest.mark.both_databases


@pytest.fixture
def run():
    def invoke(*arguments, fails=False):
        result = CliRunner().invoke(app, list(map(str, arguments)))
        if fails:
            assert isinstance(result.exception, QuothError), result
            return str(result.exception)
        assert result.exit_code == 0, result
        return json.loads(result.stdout) if "--json" in arguments else result.output.strip()

    return invoke


def test_a_bad_name_is_refused_with_its_limits(home, run):
    refusal = run("admin", "operators", "invite", " ", fails=True)

    assert refusal.startswith("The operator's name needs 1 to 100 printable characters.")


def test_a_restore_says_how_many_sources_it_brought_back(q, repo, run, tmp_path, monkeypatch):
    q.add(repo)
    run("backup", tmp_path / "all.tar.gz")
    monkeypatch.setenv("QUOTH_HOME", str(tmp_path / "restored"))
    monkeypatch.delenv("QUOTH_DATABASE_URL", raising=False)

    assert "with 1 source, into" in run("restore", tmp_path / "all.tar.gz", "--no-index")


def is_signed_in(client, token=None):
    return client.request(
        "GET", "/me", headers={"Authorization": f"Bearer {token}"} if token else {}
    ).is_success


def test_the_owners_tokens(server, cli, run):
    plain, token = server.browser(), cli("token", "create", "--name", "CI").stdout.strip()
    assert plain.call("GET", "/me", headers={"Authorization": f"Bearer {token}"})["id"] == server.owner.id
    [listed] = [each for each in run("token", "list", "--json")["tokens"] if each["name"] == "CI"]
    run("token", "revoke", listed["id"])
    assert not is_signed_in(plain, token)
    assert "366" in run("token", "create", "--days", 0, fails=True)


@pytest.mark.both_databases
def test_a_new_organisation_a_reset_and_a_deactivation(server, run):
    ada, plain, email = server.browser(), server.browser(), "ada@example.com"
    link = run("admin", "create-organisation", "Acme", "--admin", email)
    assert link.startswith(f"http://localhost:{server.port}/invitation#")
    [acme] = ada.enter("/invitation/accept", token=secret_of(link), name="Ada", password=PASSWORD)[
        "organisations"
    ]
    assert (acme["role"], ada.get(f"/organisations/{acme['id']}/qa-switch")["enabled"]) == ("admin", False)
    assert acme["id"] in run("admin", "organisations")
    token = ada.post("/me/tokens", name="t")["token"]

    replaced, reset = (secret_of(run("admin", "reset-password", email.upper())) for _ in range(2))
    assert plain.refusal("POST", "/password-link/inspect", {"token": replaced})[0] == 404
    assert not is_signed_in(plain, reset)
    again, choice = server.browser(), {"token": reset, "password": "a brand new password"}
    assert again.enter("/password-link/use", **choice, email="thief@example.com")["email"] == email
    assert plain.refusal("POST", "/password-link/use", choice)[0] == 404
    assert (is_signed_in(again), is_signed_in(ada), is_signed_in(plain, token)) == (True, False, False)

    run("admin", "deactivate", email)
    assert not is_signed_in(again)
    assert f"{email}  deactivated" in run("admin", "people")
    assert "deactivated" in run("admin", "reset-password", email, fails=True)
    run("admin", "reactivate", email)
    again.sign_in(email, choice["password"])
    assert "no account" in run("admin", "deactivate", "nobody@example.com", fails=True)
    invitation = secret_of(run("admin", "invite", "bo@example.com", "--workspace", "Acme"))
    assert plain.post("/invitation/inspect", token=invitation)["workspace"] == "Acme"


@pytest.mark.both_databases
def test_what_its_last_manager_left_can_be_given_to_another(server, run):
    leaver, heir = server.member("Leaver"), server.member("Heir")
    base = leaver.knowledge_base(private=True)
    source = leaver.source(base)
    server.owner.delete(f"members/{leaver.id}")
    bases = run("admin", "knowledge-bases", "--json")["knowledge_bases"]
    assert [each["managers"] for each in bases if each["id"] == base] == [0]

    run("admin", "make-manager", "heir@example.com", base)
    run("admin", "make-admin", "heir@example.com")

    assert [each["id"] for each in heir.get("sources")] == [source]
    audited = [
        event["action"] for event in heir.get(f"{heir.organisation}/audit") if event["actor_id"] is None
    ]
    assert sorted(audited) == ["organisation_role", "role", "workspace_role"]
    assert "no such member" in run("admin", "make-manager", leaver.id, base, fails=True)


def test_folders_and_hosts_are_listed_for_one_organisation_or_all(server, run, tmp_path):
    other = server.tenant("Other")
    run("admin", "allow-folder", tmp_path, "--organisation", "Other")
    run("admin", "allow-host", "Git.Example.com:8443")
    assert (other.get("server-folders"), server.owner.get("server-folders")) == (
        [str(tmp_path.resolve())],
        [],
    )
    assert "git.example.com:8443  for every organisation" in run("admin", "allowed")
    assert "not a host" in run("admin", "allow-host", "https://git.example.com", fails=True)
    run("admin", "disallow", "folder", tmp_path)
    assert other.get("server-folders") == []
    assert "upkeep" in run("admin", "jobs")
