"""Git URLs over HTTP: credentials, the network settings, webhooks and the schedule."""

import base64
import hashlib
import hmac
import threading
from datetime import timedelta

from sqlalchemy import select, update

from quoth.answers.upkeep import UPKEEP
from quoth.knowledge.connectors import allowances
from quoth.platform.jobs import queue
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.jobs import Job
from quoth.platform.store.tables.sources import Source
from tests.support.git_server import GitServer
from tests.support.network import internal_tls, proxy_to, serving, ssh_key, ssh_server
from tests.support.repository import files_holding
from tests.support.server import wait_for

TOKEN = "numbat-token"


def allow(server, *ports):
    with server.app.database.write() as db:
        for port in ports:
            allowances.allow(db, "host", f"127.0.0.1:{port}")


def add(client, url, **options):
    """The source's id, and the error of its first sync."""
    source = client.source(client.knowledge_base(), kind="git", url=url, **options)
    return source, client.get(f"sources/{source}")["settings"]["error"]


def synced(client, source):
    client.post(f"sources/{source}/sync")
    return client.settled(source)["settings"]["error"]


def test_nothing_local_or_unlisted_is_fetched(server, repo):
    owner, requests = server.owner, []
    adding = f"knowledge-bases/{owner.knowledge_base()}/sources"
    with GitServer(repo.path.parent) as git:
        git.on_request = lambda: requests.append(1)
        for url in (repo.url, str(repo.path), f"file:{repo.path}"):
            assert owner.refusal("POST", adding, {"kind": "git", "url": url}) == (422, "invalid_input")
        assert owner.refusal("POST", adding, {"kind": "git", "url": git.url("shop")}) == (
            403,
            "host_not_allowed",
        )

        def redirect(connection):
            connection.recv(65536)
            location = git.url("shop/info/refs?service=git-upload-pack")
            connection.sendall(
                f"HTTP/1.1 302 Found\r\nLocation: {location}\r\nContent-Length: 0\r\n\r\n".encode()
            )

        with serving(redirect) as port:
            allow(server, port)
            assert "has moved" in add(owner, f"http://127.0.0.1:{port}/shop")[1]
        assert not requests

        allow(server, git.port)
        source, error = add(owner, git.url("shop"))
        assert (error, bool(requests)) == (None, True)
        requests.clear()
        with server.app.database.write() as db:
            allowances.disallow(db, "host", f"127.0.0.1:{git.port}")
        assert "not a public host" in synced(owner, source)
        assert not requests


def test_only_the_sources_own_credentials_are_used_and_they_rest_encrypted(
    home, server, repo, tmp_path, monkeypatch, isolated_environment
):
    owner, login = server.owner, f"bot:{TOKEN}"
    basic = base64.b64encode(login.encode()).decode()
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / ".netrc").write_text(f"machine 127.0.0.1 login bot password {TOKEN}\n")
    (isolated_environment / "gitconfig").write_text(f"[http]\nextraHeader = Authorization: Basic {basic}\n")
    with GitServer(repo.path.parent, login) as git:
        allow(server, git.port)
        assert repo.head in repo.git("ls-remote", git.url("shop"))

        source, error = add(owner, git.url("shop"))

        assert "refused the credentials" in error
        owner.patch(f"sources/{source}", credentials={"username": "bot", "token": f"{TOKEN}\n"})
        assert owner.settled(source)["revision"] == repo.head
        in_url, error = add(owner, git.url("shop", login))
        assert error is None
    assert owner.get(f"sources/{in_url}")["settings"]["has_credentials"]
    assert TOKEN not in owner.request("GET", "sources").text
    server.api.state.worker.stop()
    assert files_holding(home, TOKEN) == files_holding(home, basic) == []


def test_an_internal_ca_and_a_proxy(server_with, repo, tmp_path):
    (tmp_path / "other").mkdir()
    (trusted, tls), (other_ca, _) = internal_tls(tmp_path), internal_tls(tmp_path / "other")
    with GitServer(repo.path.parent, f"git:{TOKEN}", tls) as git, proxy_to(git.port) as (proxy, tunnels):
        server = server_with(git_ca_file=other_ca, git_proxy=proxy)
        allow(server, git.port)
        source, error = add(server.owner, git.url("shop"), credentials={"token": TOKEN})
        assert "QUOTH_GIT_CA_FILE" in error

        other_ca.write_bytes(trusted.read_bytes())
        tunnels.clear()
        assert synced(server.owner, source) is None
        assert {request.split(" HTTP/")[0] for request in tunnels} == {f"CONNECT 127.0.0.1:{git.port}"}
        assert "Authorization" not in str(tunnels)

        server.api.state.worker.stop()
        tunnels.clear()
        repo.commit({"new.txt": "Direct.\n"})
        direct = server_with(git_no_proxy="example.com,127.0.0.1").owner
        assert (synced(direct, source), direct.found("Direct"), tunnels) == (None, ["new.txt"], [])


def test_ssh_needs_a_known_host_key_and_the_sources_own_key(home, server_with, repo, tmp_path):
    (private, public), known_hosts = ssh_key(), tmp_path / "known hosts 100%"
    with ssh_server(tmp_path, public) as (origin, port, host_key):
        server, url = server_with(ssh_known_hosts=known_hosts), f"{origin}{repo.path}"
        owner = server.owner
        allow(server, port)
        adding = f"knowledge-bases/{owner.knowledge_base()}/sources"
        assert owner.refusal("POST", adding, {"kind": "git", "url": url}) == (422, "invalid_input")

        source, error = add(owner, url, credentials={"ssh_key": ssh_key()[0]})
        assert "QUOTH_SSH_KNOWN_HOSTS" in error
        known_hosts.write_text(f"[127.0.0.1]:{port} {host_key}\n")
        assert "refused the credentials" in synced(owner, source)
        owner.patch(f"sources/{source}", credentials={"ssh_key": private.strip().replace("\n", "\r\n")})
        assert owner.settled(source)["revision"] == repo.head
        known_hosts.write_text(f"[127.0.0.1]:{port} {public}\n")
        assert "host key" in synced(owner, source)
    server.api.state.worker.stop()
    assert not files_holding(home, private.splitlines()[2])


def github(secret, body, event="push"):
    signature = hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
    return {"X-GitHub-Event": event, "X-Hub-Signature-256": f"sha256={signature}"}


def gitlab(secret, body):
    return {"X-Gitlab-Event": "Push Hook", "X-Gitlab-Token": secret}


def gitlab_signed(secret, body):
    key = base64.b64decode(secret.removeprefix("whsec_"), validate=True)
    assert len(key) == 32
    signature = base64.b64encode(hmac.digest(key, b"id-1.1700000000." + body, "sha256")).decode()
    headers = {
        "webhook-id": "id-1",
        "webhook-timestamp": "1700000000",
        "webhook-signature": f"v1,old v1,{signature}",
    }
    return {"X-Gitlab-Event": "Tag Push Hook", **headers}


def bitbucket(secret, body, event="repo:push"):
    return {"X-Event-Key": event, "X-Hub-Signature": github(secret, body)["X-Hub-Signature-256"]}


def azure(secret, body):
    return {"Authorization": f"Basic {base64.b64encode(f'anyone:{secret}'.encode()).decode()}"}


def test_push_webhooks(server, repo, upstream):
    owner, sender, body = server.owner, server.browser(), '{"ref": "refs/heads/é"}'.encode()
    source, _ = add(owner, upstream)
    replaced, hook = (owner.post(f"sources/{source}/webhook") for _ in range(2))
    path, secret = hook["url"].partition("/api/v1")[2], hook["secret"]

    def deliver(headers, path=path):
        response = sender.request("POST", path, content=body, headers=headers)
        return response.status_code, response.json()

    missing = deliver(github(secret, body), "/webhooks/src_missing")
    assert missing[0] == 404
    assert deliver({}) == deliver(github(secret, b"{}")) == deliver(gitlab_signed(secret, b"{}")) == missing
    assert deliver(github(secret, body, "ping")) == (202, {"sync_queued": False})
    assert deliver(bitbucket(secret, body, "diagnostics:ping")) == (202, {"sync_queued": False})
    assert deliver(bitbucket(secret, body, "repo:refs_changed")) == (202, {"sync_queued": True})
    assert deliver(bitbucket(secret, b"{}")) == deliver({"Authorization": "Basic ?"}) == missing
    for signed in (github, gitlab, gitlab_signed, bitbucket, azure):
        assert deliver(signed(replaced["secret"], body)) == missing
        head = repo.commit({})
        assert deliver(signed(secret, body)) == (202, {"sync_queued": True})
        assert owner.settled(source)["revision"] == head
    assert secret not in owner.request("GET", f"sources/{source}").text
    owner.delete(f"sources/{source}/webhook")
    assert deliver(gitlab(secret, body)) == missing


def run_schedule(server, source, **time):
    """Let this time pass, and then have the server do its rounds."""
    with server.app.database.write() as db:
        db.get(Source, source).synced_at -= timedelta(**time)
        db.execute(update(Job).filter_by(state="failed").values(due_at=now() - timedelta(**time)))
        queue.enqueue(db, UPKEEP)

    def has_run():
        with server.app.database.read() as db:
            job = db.scalar(select(Job).filter_by(kind="upkeep"))
            return job.state == "queued" and job.due_at > now()

    wait_for(has_run)
    return server.owner.settled(source)


def test_the_schedule_syncs_and_a_failure_shows_in_the_managers_inboxes(server, repo, upstream):
    owner, editor, later = server.owner, server.member("Editor"), server.member("Later")
    source, _ = add(owner, upstream)
    roles = f"knowledge-bases/{owner.get(f'sources/{source}')['knowledge_base_ids'][0]}/roles/person"
    owner.put(f"{roles}/{editor.id}", role="editor")
    old, new = repo.head, repo.commit({})
    assert run_schedule(server, source, minutes=10)["revision"] == old
    assert run_schedule(server, source, minutes=6)["revision"] == new

    away = repo.path.rename(repo.path.with_name("away"))
    assert run_schedule(server, source, minutes=16)["revision"] == new
    [entry] = owner.get("inbox")
    assert (entry["kind"], entry["source_id"], "no Git repository" in entry["detail"]) == (
        "sync_failed",
        source,
        True,
    )
    assert editor.get("inbox") == []

    owner.post("inbox/read")
    owner.put(f"{roles}/{later.id}", role="manager")
    run_schedule(server, source, minutes=16)
    assert [entry["unread"] for entry in owner.get("inbox") + later.get("inbox")] == [False, True]
    owner.delete(f"{roles}/{later.id}")
    assert later.get("inbox") == []

    away.rename(repo.path)
    assert run_schedule(server, source, minutes=16)["settings"]["error"] is None
    assert owner.get("inbox") == []


def test_twelve_repositories_on_a_host_that_hangs_hold_up_nobody(server, repo, upstream):
    owner, other, release, stalled = server.owner, server.tenant("Other"), threading.Event(), []
    base = owner.knowledge_base()
    with serving(lambda connection: stalled.append(1) or release.wait(120)) as port:
        allow(server, port)
        try:
            for n in range(12):
                owner.post(f"knowledge-bases/{base}/sources", kind="git", url=f"http://127.0.0.1:{port}/{n}")
            wait_for(lambda: len(stalled) >= 2)

            owner.source(base, {"a.txt": "The library closes at nine.\n"})
            assert owner.ask("When does the library close?")["status"] == "completed"
            assert owner.get(f"sources/{add(owner, upstream)[0]}")["revision"] == repo.head
            other.source(other.knowledge_base(), {"b.txt": "Numbat.\n"})
            assert other.found("Numbat") == ["b.txt"]
            assert len(stalled) == 2
        finally:
            release.set()
