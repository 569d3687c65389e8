"""A source's excludes are a list that can be edited."""

import json

import pytest

from quoth.base.errors import InvalidInput
from tests.support.repository import write_files
from tests.support.sources import paths

FILES = {"a.txt": "Heron one.\n", "b.txt": "Heron two.\n", "c.txt": "Heron three.\n"}


@pytest.mark.parametrize("kind", ["folder", "repository"])
def test_taking_an_exclude_back_brings_its_files_back(q, repo, tmp_path, kind):
    repo.commit(FILES)
    source = q.add(
        repo.url if kind == "repository" else write_files(tmp_path / "notes", FILES), exclude=["a.*"]
    )

    swapped = q.exclude(source.name, "b.*", remove="a.*")
    assert swapped.excludes == ["b.*"] and paths(q, "Heron") == ["a.txt", "c.txt"]

    with pytest.raises(InvalidInput, match=r"has no exclude 'a\.\*'"):
        q.exclude(source.name, "c.*", remove="a.*")
    assert q.exclude(source.name, remove=["b.*"]).excludes == [] and paths(q, "Heron") == list(FILES)


def test_an_excluded_upload_is_kept_and_returns(server, cli, monkeypatch):
    owner = server.owner
    source = owner.source(owner.knowledge_base(), FILES, name="birds")
    monkeypatch.setenv("QUOTH_URL", server.url)
    monkeypatch.setenv("QUOTH_TOKEN", owner.token)
    assert "1 files, and 2 excluded" in cli("exclude", "birds", "a.txt", "b.txt").stdout
    owner.upload(source, {"b.txt": "Heron four.\n"})
    assert owner.found("Heron") == ["c.txt"]

    owner.patch(f"sources/{source}", remove_excludes=["a.txt"])
    assert owner.settled(source)["settings"]["excludes"] == ["b.txt"] and owner.found("one") == ["a.txt"]

    assert "b.txt" in cli("exclude", "birds").stdout
    assert json.loads(cli("exclude", "birds", "b.txt", "--undo", "--json").stdout)["excludes"] == []
    assert owner.found("four") == ["b.txt"]
