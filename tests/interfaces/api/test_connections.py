import json

import httpx2
import pytest
from typer.testing import CliRunner

from quoth.answers.upkeep import UPKEEP
from quoth.interfaces.cli import app
from quoth.platform.jobs import queue
from quoth.service.people.deletion import delete_person
from tests.support.connecting import allow, let_pass, organisation, request_for, settled
from tests.support.hosts.github import GitHub
from tests.support.server import wait_for


def keep_up(server):
    with server.app.database.write() as db:
        queue.enqueue(db, UPKEEP)


def test_a_manager_connects_and_the_server_follows_the_host(server, github):
    organisation(github, "billing")
    owner, manager, viewer = server.owner, server.member("Manager"), server.member("Viewer")
    base, request = manager.knowledge_base(), request_for(github)
    connect = f"knowledge-bases/{base}/connections"

    for route in ("connection-previews", connect):
        assert manager.refusal("POST", route, request) == (403, "host_not_allowed")
    allow(server, github)
    assert viewer.refusal("POST", connect, request) == (403, "forbidden")
    assert github.requests == []
    wrong = request | {"credentials": {"token": "wrong"}}
    assert manager.refusal("POST", connect, wrong)[1] == "host_credentials_rejected"
    connection = settled(manager, manager.post(connect, **request))
    at = f"connections/{connection['id']}"
    assert manager.refusal("POST", connect, request) == (409, "conflict")
    assert connection["last_success_at"]
    assert request["credentials"]["token"] not in json.dumps(connection)
    assert (viewer.found("billing_marker"), viewer.get("connections")) == (["main.py"], [])

    source = connection["repositories"][0]["source_id"]
    cited = viewer.cited(viewer.ask("Where is billing_marker defined?", model="quotes"))
    assert f"{github.url}/acme/billing/blob/{github.repositories['acme/billing'].head}/main.py" in json.dumps(
        cited
    )
    assert manager.refusal("POST", f"sources/{source}/webhook") == (409, "conflict")

    webhook = manager.post(f"{at}/webhook")
    headers, body = github.delivery("another secret", "push", github.repositories["acme/billing"])
    assert httpx2.post(webhook["url"], headers=headers, content=body, trust_env=False).status_code == 404
    github.add_webhook("acme", webhook["url"], webhook["secret"])
    github.commit("acme/billing", {"tax.py": "VAT = 21\n"})
    github.add_repository("acme/docs", {"guide.md": "VAT is due.\n"})
    wait_for(lambda: viewer.found("VAT") == ["guide.md", "tax.py"])
    followed = settled(manager, connection)
    assert followed["last_delivery_at"] and followed["rate_limit"]["limit"] == 5000

    # On the schedule, the managers hear of an expired token, once.
    github.expire(request["credentials"]["token"])
    let_pass(server.app, hours=1)
    keep_up(server)
    [entry] = wait_for(lambda: manager.get("inbox"))
    assert entry["connection_id"] == connection["id"]
    assert [each["kind"] for each in viewer.get("inbox")] == ["answer"]
    manager.patch(at, credentials={"token": github.token()})
    assert (settled(manager, connection)["error"], manager.get("inbox")) == (None, [])

    sentences = [each["sentence"] for each in owner.get(f"{owner.organisation}/audit", topic="sources")]
    assert {"Manager gave acme new credentials.", "Quoth imported docs through acme."} <= set(sentences)

    delete_person(server.app.database, manager.id)
    owner.post(f"{at}/sync")
    orphan = settled(owner, connection)
    assert (orphan["has_credentials"], orphan["error"]["code"]) == (False, "host_credentials_missing")
    assert orphan["counts"]["ready"] == 2


@pytest.mark.only_sqlite
def test_the_commands_work_with_a_server_which_keeps_the_token_from_other_hosts(server, github, monkeypatch):
    allow(server, organisation(github, "billing"))
    for name, value in {
        "QUOTH_URL": server.url,
        "QUOTH_TOKEN": server.owner.token,
        "T": github.token(),
    }.items():
        monkeypatch.setenv(name, value)

    def run(*arguments):
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    with GitHub() as elsewhere:
        allow(server, elsewhere)
        visits, describe = [], github._say.repository
        monkeypatch.setattr(elsewhere, "serve", lambda *request: visits.append(request))
        moved = {"clone_url": f"{elsewhere.url}/acme/billing.git"}
        monkeypatch.setattr(github._say, "repository", lambda *of, **how: describe(*of, **how) | moved)
        connect = ("connect", "github", github.url, "--org", "acme", "--token-env", "T", "--kb", "Team")
        assert json.loads(run(*connect, "--dry-run", "--json"))["chosen"] == 1
        run(*connect, "--permissions", "quoth", "--no-discussions")
    assert (server.owner.found("billing_marker"), visits) == (["main.py"], [])

    github.commit("acme/billing", {"tax.py": "VAT = 21\n"})
    run("sync")
    assert server.owner.found("VAT") == ["tax.py"]
    assert json.loads(run("connections", "--json"))["connections"][0]["knowledge_base"] == "Team"
    run("disconnect", "acme", "--yes")
    assert server.owner.get("sources") == []


@pytest.mark.only_sqlite
def test_an_heir_does_not_get_a_leavers_own_connection(server, github):
    allow(server, organisation(github, "billing"))
    owner, leaver = server.owner, server.member("Leaver")
    base = leaver.knowledge_base(private=True)
    settled(leaver, leaver.post(f"knowledge-bases/{base}/connections", **request_for(github)))
    leaver.put(f"sources/{leaver.source(base, name='lent')}/shared-into/{leaver.knowledge_base()}")

    owner.delete(f"members/{leaver.id}", heir=owner.id)

    assert base in [each["id"] for each in owner.get("knowledge-bases")]
    assert ([each["name"] for each in owner.get("sources")], owner.get("connections")) == (["lent"], [])


@pytest.mark.only_sqlite
def test_nobody_widens_a_choice_to_read_with_anothers_token(server, github):
    allow(server, organisation(github, "docs", "salaries"))
    giver, other = server.member("Giver"), server.owner
    base = giver.knowledge_base()
    choice = {"exclude": ["salaries"], "discussions": False}
    made = giver.post(
        f"knowledge-bases/{base}/connections", **request_for(github, choice=choice, embed=False)
    )
    at, wider = f"connections/{made['id']}", {"choice": {"discussions": False}}

    assert other.refusal("PATCH", at, wider) == (403, "forbidden")
    assert other.refusal("POST", f"{at}/preview", wider) == (403, "forbidden")
    assert other.patch(at, choice=choice | {"include": ["d*"]})["choice"]["include"] == ["d*"]
    assert giver.patch(at, **wider)["choice"]["exclude"] == []
