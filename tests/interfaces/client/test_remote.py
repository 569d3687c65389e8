"""The command line against a server. Most commands run in this process, which saves a second each."""

import json
import signal
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from typer.testing import CliRunner

from quoth.base.errors import QuothError
from quoth.interfaces.cli import app
from quoth.interfaces.client.remote.connection import Connection
from tests.interfaces.api.test_git_sources import allow
from tests.support.git_server import GitServer
from tests.support.model_server import answer, read
from tests.support.server import wait_for

LOCAL_ONLY = (
    "doctor",
    "serve",
    "worker",
    "backup x",
    "restore x",
    "token create",
    "model remove x",
    "admin feedback",
)


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    return json.loads(result.stdout) if "--json" in arguments else result.stdout


def refusal(*arguments):
    with pytest.raises(QuothError) as raised:
        run(*arguments)
    return raised.value


def names(value):
    if isinstance(value, dict):
        return {name: names(each) for name, each in value.items() if name != "file_counts"}
    return [names(each) for each in value[:1]] if isinstance(value, list) else None


@pytest.fixture
def connect(monkeypatch, tmp_path):
    def name_server(url, token):
        monkeypatch.setenv("QUOTH_URL", url)
        monkeypatch.setenv("QUOTH_TOKEN", token)
        monkeypatch.setenv("QUOTH_HOME", str(tmp_path / "unused"))

    monkeypatch.setattr("gc.freeze", lambda: None)
    # The runner's standard input has no file behind it.
    monkeypatch.setattr("quoth.interfaces.cli.asking._has_piped_text", lambda: False)
    yield name_server
    assert not (tmp_path / "unused").exists()


def test_commands_print_the_same_names_with_a_server(
    q, server, upstream, repo, model, connect, monkeypatch, tmp_path
):
    model.add_to(q)
    connect(server.url, server.owner.token)
    added = run("add", upstream, "--kb", "Team", "--json")
    assert (added["name"], added["knowledge_base"], added["search_state"]) == ("shop", "Team", "ready")
    assert run("add", upstream, "--kb", "Team", "--json")["id"] == added["id"]
    assert refusal("add", upstream.replace("shop", "gone"), "--kb", "New").code == "sync_failed"
    assert "New" not in [base["name"] for base in server.owner.get("knowledge-bases")]
    model.script(read("README.md", 7, 7), answer("Thirty days. [R1]"))
    asked = run("ask", "How long for refunds?", "--in", "shop", "--json")
    [cited] = asked["citations"]
    assert "30 days" in cited["text"] and server.owner.get("inbox") == []
    assert "30 days" in run("show", cited["id"]) and "## Refunds" in run("show", cited["id"])
    limited = run("ask", "Are refunds accepted?", "--in", "shop/src", "--model", "quotes", "--json")
    assert limited["status"] == "no_answer"
    memory = run("memory", "add", "I like tea.", "--until", "2099-01-01", "--json")
    run("memory", "correct", memory["id"], "I like coffee.")
    reference = run("knowledge", "search", "refunds", "--document", "shop", "--json")["hits"][0]["reference"][
        "id"
    ]
    run("wiki", "build", "shop")
    repo.git("tag", "v1")
    repo.commit({"README.md": "# Shop\n\nRefunds are accepted within 60 days.\n"})
    assert run("verify", "--json")["citations"][0]["state"] == "changed"
    assert run("show", cited["id"], "--json")["changed"]
    assert refusal("knowledge", "read", reference).code == "superseded"
    assert "Wrote" in run("wiki", "export", tmp_path / "wiki") and (tmp_path / "wiki/index.md").exists()
    assert "scripted" in run("model", "list") and "scripted" in run("usage", "--csv")

    commands = [
        ("ask", "Are refunds accepted?", "--model", "quotes"),
        ("ask", "Are refunds paid in bitcoin or gold bullion?", "--model", "quotes"),
        *(
            ("show", cited["id"]),
            ("verify",),
            ("search", "refunds"),
            ("sources",),
            ("sync", "shop"),
            ("usage",),
        ),
        *(("blame", "README.md:3"), ("owners", "src"), ("log", "src"), ("diff", "v1..HEAD")),
        ("search", "30 days", "--exact", "--at", "v1"),
        *(("memory", "list"), ("knowledge", "search", "refunds", "--kind", "document")),
        *(
            ("wiki", "list"),
            ("wiki", "show", "shop"),
            ("wiki", "search", "refunds"),
            ("wiki", "history", "shop"),
        ),
        ("wiki", "build", "--estimate"),
        ("wiki", "tour", "shop", "--monthly-calls", "5", "--outline", repo.path / "README.md"),
        ("wiki", "tour", "shop", "--monthly-calls", "0"),
    ]
    remote = [names(run(*command, "--json")) for command in commands]
    with monkeypatch.context() as local:
        local.setenv("QUOTH_HOME", str(q.app.home))
        local.delenv("QUOTH_URL")
        local.delenv("QUOTH_TOKEN")
        assert remote == [names(run(*command, "--json")) for command in commands]

    run("remove", "shop", "--yes")
    assert run("sources", "--json") == {"sources": []}


def test_a_folder_is_uploaded_without_what_a_local_source_leaves_out(server, repo, connect, monkeypatch):
    key = f"-----BEGIN PRIVATE KEY-----\n{'A' * 64}\n"
    repo.commit(
        {".gitignore": "*.draft\n", "docs/leave.md": "Leave is 25 days.\n", "docs/old/a.md": "Old.\n"}
    )
    for name, text in {".env": "A=1", "key.txt": key, "plan.draft": "Secret plan"}.items():
        (repo.path / "docs" / name).write_text(text)
    member = server.member("Member")
    connect(f"{server.url}/w/{member.actor.workspace_id}/sources", member.token)
    assert "quoth add" in refusal("search", "leave", "--in", repo.path / "docs").remedy

    added = run("add", repo.path / "docs", "--exclude", "old", "--json")

    assert [entry["path"] for entry in member.get(f"sources/{added['id']}/tree")["entries"]] == ["leave.md"]
    assert member.get(f"sources/{added['id']}")["skipped"] == []
    assert {note["path"] for note in added["skipped"]} >= {".env", "key.txt"}
    (repo.path / "docs/leave.md").write_text("Leave is 30 days.\n")
    assert refusal("add", repo.path / "docs").code == "conflict"
    sent, send = [], Connection.request
    monkeypatch.setattr(
        Connection,
        "request",
        lambda *given, **options: sent.append(options.get("content")) or send(*given, **options),
    )
    run("add", repo.path / "docs", "--name", "docs")
    assert list(filter(None, sent)) == [b"Leave is 30 days.\n"]
    assert "30 days" in run("search", "leave", "--in", "docs")
    assert server.owner.get("sources") == []


def test_what_cannot_work_says_so_and_the_token_goes_nowhere_else(connect, monkeypatch):
    token, requests = "quoth_secret", []

    class Redirects(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_response(307)
            self.send_header("Location", f"/elsewhere/{token}")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Redirects) as moved:
        threading.Thread(target=moved.serve_forever, args=(0.01,)).start()
        connect(f"http://127.0.0.1:{moved.server_port}", token)
        try:
            for command in LOCAL_ONLY:
                assert refusal(*command.split()).code == "local_only"
            assert refusal("memory", "forget", "../sources").code == "not_found"
            error = refusal("sources")
        finally:
            moved.shutdown()
    assert (error.code, len(requests)) == ("server_moved", 1) and token not in str(error)

    connect(token, token)
    assert token not in str(refusal("sources"))
    monkeypatch.delenv("QUOTH_URL")
    assert "QUOTH_URL is not" in refusal("sources").message


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_stops_the_turn_on_the_server(server, team, model, cli, connect):
    connect(server.url, team.member.token)
    model.script(model.stall)
    with cli.start("ask", "When does it close?", "--json") as process:
        assert model.stalled.wait(120)
        process.send_signal(signal.SIGINT)
        printed, _ = process.communicate(timeout=120)

    assert (process.returncode, json.loads(printed)["status"]) == (130, "canceled")
    [conversation] = team.member.get("conversations")
    wait_for(lambda: team.member.get(f"conversations/{conversation['id']}/turns")[0]["status"] == "canceled")


def test_a_token_alone_in_a_url_is_kept_and_the_url_can_be_edited(server, repo, connect):
    connect(server.url, server.owner.token)
    with GitServer(repo.path.parent, "numbat-token:") as git:
        allow(server, git.port)
        added = run("add", git.url("shop", "numbat-token"), "--json")
        assert added["revision"] == repo.head
        assert run("add", git.url("shop/.git", "numbat-token"), "--json")["id"] == added["id"]
        repo.path.rename(repo.path.with_name("store"))
        [moved] = run("sync", "shop", "--url", git.url("store"), "--json")["sources"]
    assert (moved["location"], moved["error"]) == (git.url("store"), None)
