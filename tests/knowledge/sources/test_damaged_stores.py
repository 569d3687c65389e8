"""A sync notices damage in Quoth's copy of a repository, and mends it."""

import os

import pytest

from quoth.base.errors import Damaged, NotFound, Unavailable
from quoth.knowledge.sources import work
from quoth.knowledge.sources.mending import ask_for_mending
from quoth.lib.git import log, soundness
from quoth.lib.git.reasons import reason_in
from quoth.lib.git.store import BareStore
from quoth.platform.jobs import queue
from quoth.service.browsing import list_refs
from tests.support import damage
from tests.support.damage import loose, store_of
from tests.support.git_server import GitServer
from tests.support.sources import cite, let_pass, paths

pytestmark = pytest.mark.only_sqlite


def forget_all_but(repo, commit):
    repo.git("reset", "--quiet", "--hard", commit)
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "--quiet", "--prune=now")


def test_each_kind_of_damage_is_mended_by_the_next_sync(q, repo):
    source = q.add(repo.url)
    store, cited, blob = store_of(q, source), cite(q), repo.git("rev-parse", "HEAD:README.md")
    harms = {
        "truncated pack": damage.truncate_pack,
        "corrupt pack": damage.corrupt_pack,
        "deleted store": damage.delete_store,
        "missing blob": lambda store: loose(store, blob).unlink(),
        "corrupt commit": lambda store: damage.rewrite(loose(store, repo.head), damage.flipped),
        "lost HEAD": lambda store: (store / "HEAD").unlink(),
        "emptied ref": lambda store: (store / "refs/heads/main").write_text(""),
    }
    for name, harm in harms.items():
        harm(store)
        assert not soundness.is_sound(BareStore(store)), name
        synced = q.sync("shop")
        assert (synced.revision, synced.files, synced.error) == (repo.head, 2, None), name
        assert soundness.is_sound(BareStore(store)), name
    assert paths(q, "Refunds") == ["README.md"]
    assert q.show(cited.id).state == "same"


def test_the_last_revision_stays_while_the_remote_is_away_and_cited_commits_are_saved(q, repo):
    first = repo.head
    repo.commit({"README.md": "Refunds are accepted within 14 days of delivery.\n"})
    source = q.add(repo.url)
    store, cited = store_of(q, source), cite(q)
    forget_all_but(repo, first)
    # Git refuses the whole pack, though only its checksum is cut.
    damage.truncate_pack(store, cut=10)

    with pytest.raises(Damaged):
        log.unreachable(BareStore(store), [first], cited.revision)

    away = repo.path.rename(repo.path.with_name("away"))
    with pytest.raises(Unavailable, match="copy is damaged, and could not be fetched afresh"):
        q.sync("shop")
    assert (q.sources()[0].revision, q.sources()[0].files) == (cited.revision, 2)

    # Whoever meets the damage asks for another sync, but not at every search.
    with q.app.database.write() as db:
        queue.find(db, work.sync(source.id)).state = "failed"
    for minutes, state in ((0, "failed"), (60, "queued")):
        let_pass(q, minutes=minutes)
        ask_for_mending(q.app.database, q.app.storage.files_of(source.id, "mirror"))
        with q.app.database.read() as db:
            assert queue.find(db, work.sync(source.id)).state == state

    # As a sync leaves it that is killed while it swaps the stores.
    store.rename(store.with_suffix(".damaged"))
    away.rename(repo.path)
    assert q.sync("shop").revision == first
    assert BareStore(store).commit(cited.revision) and "14 days" in q.show(cited.id).text
    assert sorted(each.name for each in store.parent.glob("git*")) == ["git"]


def test_a_cited_commit_comes_back_from_a_remote_that_still_has_it_on_no_branch(q, repo):
    source = q.add(repo.url)
    cited = cite(q)
    repo.git("commit", "--quiet", "--amend", "--message", "Reworded")
    damage.delete_store(store_of(q, source))

    assert q.sync("shop").revision == repo.head != cited.revision
    assert q.show(cited.id).state == "same"


def test_a_sound_store_is_not_read_again_even_with_a_badly_formed_commit(q, repo, monkeypatch):
    odd = f"tree {repo.git('rev-parse', 'HEAD^{tree}')}\nauthor A <a> 1 +051800\ncommitter A 1\n\nOdd\n"
    commit = repo.git("hash-object", "-t", "commit", "-w", "--literally", "--stdin", input=odd)
    repo.git("update-ref", "refs/heads/odd", commit)
    assert soundness.is_sound(BareStore(store_of(q, q.add(repo.url))))

    monkeypatch.setattr(soundness, "is_sound", lambda store: pytest.fail("the whole store was read"))
    for number in range(2):
        repo.commit({"notes.md": f"Note {number}\n"})
        assert q.sync("shop").revision == repo.head


def test_a_repository_that_has_lost_an_old_blob_is_read_with_its_recent_history(q, repo):
    old = repo.git("rev-parse", "HEAD:README.md")
    repo.git("tag", "v0")
    for days in range(5):
        repo.commit({"README.md": f"Refunds take {days} days.\n"})
    loose(repo.path / ".git", old).unlink()

    store = BareStore(store_of(q, q.add(repo.url)))
    assert paths(q, "4 days") == ["README.md"]
    assert store.must("rev-list", "--count", "main").text == "4"
    repo.commit({"README.md": "Refunds take 9 days.\n"})
    assert q.sync("shop").revision == repo.head

    repo.commit({"new.md": "Lost at once.\n"})
    loose(repo.path / ".git", new := repo.git("rev-parse", "HEAD:new.md")).unlink()
    with pytest.raises(Unavailable, match=f"cannot send all of its files. Git said: .*{new}"):
        q.sync("shop")


def test_a_failed_fetch_gives_gits_reason_without_credentials(q, repo):
    with (
        GitServer(repo.path.parent, login="ada:right-password") as git,
        pytest.raises(Unavailable) as refused,
    ):
        q.add(git.url("shop", "ada:wrong-password"))
    assert "Git said: " in str(refused.value) and "wrong-password" not in str(refused.value)

    complaint = (
        "remote: ada may not use s3cr/et-token or Basic YWRhOnMzY3IvZXQtdG9rZW4= in Canada\x1b[0m\n"
        "hint: try again\n"
        "fatal: unable to access 'https://other:pw@host/r.git?token=abc': bad file /srv/quoth/ca.pem\n"
    )
    assert reason_in(complaint, "ada:s3cr/et-token") == (
        "*** may not use *** or Basic *** in Canada[0m; unable to access 'https://host/r.git': bad file …"
    )


def test_a_cited_commit_is_saved_though_its_history_is_not(q, repo):
    first = repo.head
    repo.commit({"README.md": "A draft.\n"})
    draft = repo.git("rev-parse", "HEAD:README.md")
    repo.commit({"README.md": "Refunds are accepted within 14 days of delivery.\n"})
    store, cited = store_of(q, q.add(repo.url)), cite(q)
    forget_all_but(repo, first)
    loose(store, draft).unlink()

    assert q.sync("shop").revision == first
    assert "14 days of delivery" in q.show(cited.id).text and soundness.is_sound(BareStore(store))
    assert q.log("shop").degraded == []
    repo.commit({"notes.md": "Later.\n"})
    assert q.sync("shop").revision == repo.head


def test_a_copy_that_may_not_be_read_is_not_given_up(q, repo, monkeypatch):
    first = repo.head
    repo.commit({"README.md": "Refunds are accepted within 14 days of delivery.\n"})
    store, cited = store_of(q, q.add(repo.url)), cite(q)
    forget_all_but(repo, first)
    # Root reads whatever the permissions, so the file is emptied, and said to be closed.
    file = loose(store, cited.revision)
    content = file.read_bytes()
    damage.rewrite(file, lambda _: b"")
    with monkeypatch.context() as patch:
        patch.setattr(os, "access", lambda path, *_, **__: str(path) != str(file))
        with pytest.raises(Unavailable, match="may not read"):
            q.sync("shop")

    damage.rewrite(file, lambda _: content)
    assert q.sync("shop").revision == first
    assert "14 days of delivery" in q.show(cited.id).text


def test_history_and_verify_name_the_damaged_source(q, repo):
    old = repo.git("rev-parse", "HEAD:README.md")
    repo.commit({"README.md": "Refunds are accepted within 14 days of delivery.\n"})
    store = store_of(q, q.add(repo.url))
    cite(q)
    loose(store, old).unlink()
    with pytest.raises(Damaged, match="copy of shop is"):
        q.diff("shop", None, repo.head)

    repo.commit({"README.md": "No refunds.\n"})
    q.sync("shop")
    damage.truncate_pack(store)
    q.app.storage.close()
    for action in (lambda: q.log("shop"), lambda: q.verify(sync=False)):
        with pytest.raises(Damaged, match="copy of shop is"):
            action()


def test_nothing_of_the_old_address_opens_when_the_new_one_is_empty(q, repo, tmp_path):
    repo.git("tag", "v1")
    q.add(repo.url)
    repo.git("init", "--quiet", "--bare", str(tmp_path / "empty.git"))

    assert q.sync("shop", url=(tmp_path / "empty.git").as_uri()).files == 0
    with pytest.raises(NotFound):
        q.search("Refunds", ["shop"], revision=repo.head)
    assert list_refs(q.app, q.actor, "shop").model_dump() == {"branches": {}, "tags": {}}


def test_a_token_with_no_user_name_leaves_gits_reason_readable():
    said = "fatal: repository 'https://host.test/a.git/' not found for numbat-token"
    assert reason_in(said, "git:numbat-token") == "repository 'https://host.test/a.git/' not found for ***"
