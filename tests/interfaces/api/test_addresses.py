"""Editing a source's URL, adding one twice, and links to its host."""

import base64

import pytest

from quoth.base.errors import QuothError
from tests.interfaces.api.test_git_sources import allow
from tests.support.git_server import GitServer
from tests.support.network import serving

LOGIN = "bot:numbat-token"


def refusing(requests):
    """A host that notes each request, and knows no repository."""

    def handle(connection):
        requests.append(connection.recv(65536).decode())
        connection.sendall(b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n")

    return serving(handle)


def test_a_url_is_edited_and_its_token_goes_nowhere_else(server, repo):
    owner, editor, requests = server.owner, server.member("Editor"), []
    base = owner.knowledge_base()
    owner.put(f"knowledge-bases/{base}/roles/person/{editor.id}", role="editor")

    def edit(client, **change):
        client.patch(f"sources/{source}", **change)
        return owner.settled(source)["settings"]

    with GitServer(repo.path.parent, LOGIN) as git, refusing(requests) as other:
        allow(server, git.port, other)
        source = owner.source(base, kind="git", url=git.url("shpo", LOGIN))
        assert edit(owner, url=git.url("shop"))["error"] is None
        assert owner.get(f"sources/{source}")["revision"] == repo.head

        assert edit(editor, url=git.url("shop/.git"))["has_credentials"]
        assert not edit(editor, url=git.url("payroll"))["has_credentials"]

        assert (
            edit(owner, url=git.url("shop"), credentials={"username": "bot", "token": "numbat-token"})[
                "error"
            ]
            is None
        )
        assert not edit(owner, url=f"http://127.0.0.1:{other}/shop")["has_credentials"]
        assert requests and "authorization" not in str(requests).lower()

    assert owner.refusal("PATCH", f"sources/{source}", {"url": repo.url}) == (422, "invalid_input")
    assert owner.refusal("PATCH", f"sources/{source}", {"url": "http://127.0.0.1:1/a"}) == (
        403,
        "host_not_allowed",
    )


def test_members_cannot_aim_a_source_that_has_the_machines_access(q, server, upstream):
    source = q.add(upstream, embed=False).id
    assert server.owner.refusal("PATCH", f"sources/{source}", {"url": f"{upstream}2"}) == (409, "conflict")


def test_on_ones_own_machine_a_url_that_fails_is_taken_back(q, repo):
    requests = []
    with GitServer(repo.path.parent, LOGIN) as git, refusing(requests) as other:
        source = q.add(git.url("shop", LOGIN), embed=False)
        with pytest.raises(QuothError, match="no Git repository"):
            q.sync("shop", url=f"http://127.0.0.1:{other}/shop")
        assert requests and base64.b64encode(LOGIN.encode()).decode() not in str(requests)
        assert q.sync("shop").location == source.location

        repo.path.rename(repo.path.with_name("store"))
        assert q.sync("shop", url=git.url("store")).revision == source.revision
        assert q.add(git.url("store/.git/"), embed=False).id == source.id


def test_the_same_repository_twice_is_refused_unless_the_first_is_hidden(server, upstream):
    owner, editor = server.owner, server.member("Editor")
    base = owner.knowledge_base()
    adding = f"knowledge-bases/{base}/sources"
    owner.put(f"knowledge-bases/{base}/roles/person/{editor.id}", role="editor")
    editor.source(base, kind="git", url=upstream, readers=[])
    for url in (upstream, f"{upstream}.git", f"{upstream}/", upstream.replace("shop", "Shop")):
        assert editor.refusal("POST", adding, {"kind": "git", "url": url}) == (409, "conflict")
    editor.source(base, kind="git", url=upstream, name="again")

    other = server.member("Other")
    hidden = owner.knowledge_base()
    owner.put(f"knowledge-bases/{hidden}/roles/person/{other.id}", role="editor")
    owner.source(hidden, kind="git", url=upstream, readers=[])
    assert other.get(f"sources/{other.source(hidden, kind='git', url=upstream)}")["files"]


@pytest.mark.only_sqlite
def test_a_host_whose_name_says_nothing_gets_links_by_a_setting(server, repo, upstream):
    owner = server.owner
    source = owner.source(owner.knowledge_base(), kind="git", url=upstream)

    def link(**change):
        owner.patch(f"sources/{source}", **change)
        return owner.get(f"sources/{source}/file", path="README.md")["upstream_url"]

    assert link() is None
    assert link(host_kind="gitea") == f"{upstream}/src/commit/{repo.head}/README.md"
    assert link(web_url="https://code.test/a/b/") == f"https://code.test/a/b/src/commit/{repo.head}/README.md"
    assert link(host_kind="auto", web_url="auto") is None
    for bad in ("javascript:alert(1)", "https://ann:pw@code.test/a"):
        assert owner.refusal("PATCH", f"sources/{source}", {"web_url": bad}) == (422, "invalid_input")
