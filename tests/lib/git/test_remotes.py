import base64
import contextlib
import os
import socket
import threading
from pathlib import Path

import psutil
import pytest

from quoth.base.errors import Conflict, QuothError, Unavailable
from quoth.knowledge.sources import work
from quoth.lib.git import fetching, process
from tests.support.git_server import GitServer
from tests.support.network import serving
from tests.support.repository import Repository, files_holding
from tests.support.sources import cite, paths

TOKEN = "tok3n-0123456789abcdefghij"
ENCODED = base64.b64encode(f"ann:{TOKEN}".encode()).decode()


@pytest.fixture
def server(tmp_path, repo):
    with GitServer(tmp_path, f"ann:{TOKEN}") as git:
        yield git


def configure_git(text):
    Path(os.environ["GIT_CONFIG_GLOBAL"]).write_text(text)


def test_a_token_works_for_later_syncs_and_is_never_on_disk_or_in_arguments(q, home, repo, server):
    arguments = []

    def note_arguments():
        for child in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.Error):
                arguments.extend(child.cmdline())

    server.on_request = note_arguments
    source = q.add(server.url("shop", server.login))
    repo.commit({"new.txt": "gift cards"})

    assert q.sync("shop").revision == repo.head
    assert source.location == server.url("shop")
    assert server.url("shop") in arguments
    for secret in (TOKEN, ENCODED):
        assert not files_holding(home, secret)
        assert secret not in " ".join(arguments)


@pytest.mark.parametrize(
    ("name", "login", "code"),
    [
        ("shop", "ann:wr0ng", "git_denied"),
        ("shop", None, "git_denied"),
        ("shap", f"ann:{TOKEN}", "git_not_found"),
    ],
)
def test_a_refused_url_is_explained_and_leaves_nothing(q, home, server, name, login, code):
    with pytest.raises(QuothError) as refusal:
        q.add(server.url(name, login), kb="team")

    assert refusal.value.code == code
    assert refusal.value.remedy and "ann:" not in str(refusal.value)
    assert q.sources() == [] and not list((home / "sources").iterdir())


def test_an_unreachable_host_is_named_as_such(q):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(QuothError, match="cannot be reached"):
            q.add(f"http://127.0.0.1:{closed.getsockname()[1]}/shop.git")


@pytest.mark.parametrize("use", [lambda q, url: q.add(url), lambda q, url: q.scope([url])])
def test_a_wrong_token_does_not_replace_a_working_one(q, server, use):
    q.add(server.url("shop", server.login))

    with pytest.raises(QuothError, match="refused the credentials"):
        use(q, server.url("shop", "ann:wr0ng"))

    assert q.sources()[0].error is None
    assert q.sync("shop").files == 2


def test_a_new_token_replaces_an_expired_one(q, server):
    q.add(server.url("shop", server.login))
    server.login = "ann:renewed"
    with pytest.raises(QuothError):
        q.sync("shop")
    assert "refused" in q.sources()[0].error and paths(q, "Refunds") == ["README.md"]

    q.add(server.url("shop", server.login))

    assert [q.sync(source.id).error for source in q.sources()] == [None]


@pytest.mark.parametrize(
    "form",
    [
        "ann:{}@example.test/shop",
        "https//ann:{}@example.test/shop",
        "https:/ann:{}@example.test/shop",
        "ssh://ann:{}@example.test/shop",
        "htps://ann:{}@example.test/shop",
        "https://ann:{}@example.test:port/shop",
    ],
)
def test_a_mistyped_url_is_refused_without_repeating_its_token(q, form):
    with pytest.raises(QuothError) as refusal:
        q.scope([form.format(TOKEN)])

    assert refusal.value.code in ("invalid_input", "not_found")
    assert TOKEN not in str(refusal.value)


def test_url_rewrites_and_credential_helpers_work_as_in_the_shell(q, home, server):
    configure_git(
        f'[url "{server.url("")}"]\n insteadOf = work:\n'
        f'[credential]\n helper = "!f() {{ echo username=ann; echo password={TOKEN}; }}; f"\n'
    )

    assert q.add("work:shop").files == 2
    assert not files_holding(home, TOKEN)


def test_a_sha256_repository_is_cited_by_its_long_id(q, tmp_path, server):
    modern = Repository.create(tmp_path / "modern", "--object-format=sha256")
    commit = modern.commit({"a.md": "Refunds are accepted within 9 days.\n"})
    q.add(server.url("modern", server.login))

    assert len(commit) == 64 and q.show(cite(q).id).revision == commit
    modern.write({"b.md": "draft"})
    assert "snapshot" in q.add(modern).revision_label


def test_a_renamed_default_branch_is_followed(q, repo):
    q.add(repo.url)
    repo.git("branch", "--move", "main", "main/trunk")
    repo.commit({"new.txt": "gift cards"})

    assert "(branch main/trunk)" in q.sync("shop").revision_label
    assert paths(q, "gift cards") == ["new.txt"]


def test_a_chosen_branch_is_followed_and_a_failed_choice_changes_nothing(q, repo):
    repo.git("switch", "--quiet", "--create", "bare")
    repo.commit({"src/cart.py": None})
    repo.git("switch", "--quiet", "--create", "next", "main")
    repo.commit({"src/new.py": "gift_cards = 1"})
    repo.git("switch", "--quiet", "main")
    q.add(repo.url, subfolder="src")

    assert q.sync("src", branch="next", expect="main").files == 2
    with pytest.raises(Conflict):
        q.sync("src", branch="HEAD", expect="main")
    for branch in ("missing", "bare"):
        with pytest.raises(QuothError):
            q.sync("src", branch=branch)
        assert q.sources()[0].error is None
    assert "(branch next)" in q.sync("src").revision_label
    assert q.sync("src", branch="HEAD").files == 1


def test_an_empty_repository_says_so_and_fills_later(q, tmp_path):
    empty = Repository.create(tmp_path / "empty")

    source = q.add(empty.url)
    assert (source.text_state, source.revision) == ("empty", None)
    with pytest.raises(QuothError, match="no text to ask about"):
        q.ask("Anything?")
    empty.commit({"a.txt": "first words"})

    assert q.sync("empty").text_state == "ready" and paths(q, "first") == ["a.txt"]


def test_a_cited_commit_survives_a_force_push_and_garbage_collection(q, home, repo):
    source = q.add(repo.url)
    citation = cite(q)
    repo.git("switch", "--quiet", "--orphan", "rewritten")
    uncited = repo.commit({"README.md": "Refunds are accepted within 20 days of delivery.\n"})
    repo.git("branch", "-M", "main")
    q.sync("shop")
    repo.write({"README.md": "Refunds are accepted within 14 days of delivery.\n"})
    repo.git("commit", "--quiet", "--all", "--amend", "--no-edit")
    q.sync("shop")
    store = Repository(home / "sources" / source.id / "git")
    store.git("gc", "--quiet", "--prune=now")

    shown = q.show(citation.id)
    assert ("30 days" in shown.text, shown.revision, shown.changed) == (True, citation.revision, True)
    assert "30 days" in store.git("cat-file", "blob", f"{citation.revision}:README.md")
    assert "missing" in store.git("cat-file", "--batch-check", input=uncited)
    assert "14 days" in q.ask("Within how many days are refunds accepted?").text


def test_locks_that_a_killed_git_left_do_not_fail_the_next_sync(q, home, repo):
    source = q.add(repo.url)
    (home / "sources" / source.id / "git/refs/heads/main.lock").touch()
    repo.commit({"new.txt": "gift cards"})

    assert q.sync("shop").revision == repo.head


def test_an_unchanged_repository_costs_one_request_and_two_commands(q, server, monkeypatch):
    source = q.add(server.url("shop", server.login), embed=False)
    # The first look after a fetch reads the new pack.
    q.app.foreground.run(work.refresh(source.id))
    requests, commands, start = [], [], process.start
    server.on_request = lambda: requests.append(1)
    monkeypatch.setattr(process, "start", lambda *given, **more: commands.append(1) or start(*given, **more))

    q.app.foreground.run(work.refresh(source.id))

    assert (len(requests), len(commands)) == (1, 2)


def test_a_silent_host_is_given_up_long_before_a_fetch_would_be(q, monkeypatch):
    monkeypatch.setattr(fetching, "LISTING_SECONDS", 1)
    monkeypatch.setattr(fetching, "LISTING_SHARE", 0)
    over = threading.Event()
    with serving(lambda connection: over.wait(60)) as port, pytest.raises(Unavailable) as failure:
        q.add(f"http://127.0.0.1:{port}/shop")
    over.set()

    assert (failure.value.code, "does not answer" in failure.value.message) == ("git_timeout", True)
