import base64
import json

import pytest

from quoth.base.errors import NotFound
from tests.support.model_server import call, completion, read
from tests.support.repository import write_files
from tests.support.sources import cite, paths, skipped

MATERIAL = "zanzibar" + "A" * 56
KEY = "\n".join(["-----BEGIN " + "PRIVATE KEY-----", MATERIAL, MATERIAL, "-----END PRIVATE KEY-----", ""])
CELL = {"cell_type": "code", "metadata": {}, "outputs": [], "source": f'key = """{KEY}"""'.splitlines(True)}
SECRETS = {
    ".env": "TOKEN=zanzibar",
    "deploy/.ENV.production": "TOKEN=zanzibar",
    "deploy/id_ed25519": "zanzibar",
    "tls.pem": KEY,
    "windows.txt": KEY.replace("\n", "\r\n").encode("utf-16"),
    "account.json": json.dumps({"private_key": KEY}),
    "hosts.csv": f'host,key\nweb,"{KEY}"\n',
    "page.html": f"<p>{KEY}</p>",
    "notes.ipynb": json.dumps({"nbformat": 4, "metadata": {}, "cells": [CELL]}),
    "kubeconfig": f"zanzibar:\n  client-key-data: {base64.b64encode(KEY.encode()).decode()}\n",
    "age.txt": "# zanzibar\nAGE-SECRET-" + "KEY-1" + "Q" * 58,
    "private/plan.md": "zanzibar",
}
HARMLESS = {"keys.md": "A key file starts with -----BEGIN PRIVATE KEY----- and is kept safe.\n"}


@pytest.mark.parametrize("kind", ["folder", "committed", "uncommitted", "other branch"])
def test_secrets_and_excluded_files_reach_no_search_read_or_model(q, repo, tmp_path, model, kind):
    repo.commit(HARMLESS)
    location, root = repo, "r1"
    if kind == "folder":
        location = write_files(tmp_path / "plain", SECRETS | HARMLESS)
    elif kind == "other branch":
        repo.git("switch", "--quiet", "--create", "next")
        repo.commit(SECRETS)
        repo.git("switch", "--quiet", "main")
        model.script(completion(call("ref", root="r1", kind="branch", name="next")))
        root = "r2"
    else:
        (repo.commit if kind == "committed" else repo.write)(SECRETS)

    source = q.add(location, exclude=["private"])

    if kind != "other branch":
        assert {path.removesuffix("/plan.md") for path in skipped(source)} == {
            path.removesuffix("/plan.md") for path in SECRETS
        }
    assert paths(q, "zanzibar") == [] and paths(q, "BEGIN") == ["keys.md"]
    for path in SECRETS:
        with pytest.raises(NotFound):
            q.read(source.name, path)
    model.add_to(q)
    model.script(
        completion(call("search", query="z.nzibar", mode="regex", roots=[root]), call("list", root=root)),
        read("hosts.csv", root=root),
        read("keys.md", root=root),
        completion(call("no_answer")),
    )
    assert q.ask("What is the token on next?").status == "no_answer"
    assert "kept safe" in model.requests[-1].text
    assert not any(word in r.text for r in model.requests for word in ("zanzibar", "tls.pem"))


def test_a_later_exclude_hides_the_file_and_its_citations_even_if_the_sync_fails(q, repo, tmp_path):
    q.add(repo.url)
    citation = cite(q)
    repo.path.rename(tmp_path / "away")

    with pytest.raises(Exception, match="no Git repository"):
        q.add(repo.url, exclude="*.md")

    assert paths(q, "Refunds") == []
    with pytest.raises(NotFound, match="gone"):
        q.show(citation.id)


@pytest.mark.parametrize("typed", ["shop/src/", "./shop/src/*.py", "{}/src", "src"])
def test_an_exclude_may_be_the_path_that_the_shell_completed(q, repo, monkeypatch, typed):
    monkeypatch.chdir(repo.path.parent)

    assert skipped(q.add("shop", exclude=[typed.format(repo.path)])) == {"src/cart.py": "excluded"}
