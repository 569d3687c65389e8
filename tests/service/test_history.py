"""Blame, owners, log, diff and search at a revision, as people and the model use them."""

import json

import pytest
from typer.testing import CliRunner

from quoth import QuothError
from quoth.interfaces.cli import app
from tests.support.model_server import answer, call, completion
from tests.support.repository import Repository

KEY = "-----BEGIN PRIVATE KEY-----\n" + "A" * 64 + "\n-----END PRIVATE KEY-----\n"
RATES = "".join(f"rate_{number} = {number}\n" for number in range(1, 7))
ODD = 'src/"税" rates.py'


@pytest.fixture
def repo(tmp_path, monkeypatch):
    """A file that is released, renamed with an edit, released again and reformatted."""
    repo = Repository.create(tmp_path / "shop")
    repo.at = {}

    def commit(name, author, files):
        monkeypatch.setenv("GIT_AUTHOR_NAME", author)
        repo.at[name] = repo.commit(files, name)

    commit("start", "ada", {ODD: RATES, "CHANGES.md": "# Changes\n", "A.txt": "a\n"})
    repo.git("tag", "v9")
    edited = RATES.replace("= 3", "= 33")
    news = {"CHANGES.md": "# Changes\n\nThe third rate rose.\n", "A.txt": "b\n"}
    commit("rename", "Grace", {ODD: None, "src/rates.py": edited, **news})
    repo.git("tag", "--annotate", "v10", "--message", "Ten")
    commit("format", "Robot", {"src/rates.py": edited.replace("_5 = ", "_5  =  ")})
    settings = {
        ".mailmap": "Ada Lovelace <test@example.com> ada <test@example.com>\n",
        ".git-blame-ignore-revs": f"# Layout\r\n{repo.at['format']} # spaces\r\nnonsense\r\n{'1' * 40}\r\n",
        ".github/CODEOWNERS": "* @everyone\n/src/ @finance\n",
    }
    commit("settings", "Grace", settings)
    return repo


def runs(blamed):
    return [(run.start_line, run.end_line, run.summary or run.standing) for run in blamed]


def code_of(action, *arguments, **options):
    with pytest.raises(QuothError) as raised:
        action(*arguments, **options)
    return raised.value.code


def test_blame_follows_renames_and_the_repositorys_settings(q, repo):
    repo.write({"src/rates.py": "# New\n" + (repo.path / "src/rates.py").read_text(), "empty": ""})
    repo.write({"table.csv": "a,b\n1,2\n", "mac.txt": "a\rb\r", "huge.txt": "a line\n" * 300_000})
    q.add(repo)

    blamed = q.blame("shop", "./src/rates.py")

    assert runs(blamed) == [(1, 1, "uncommitted"), (2, 3, "start"), (4, 4, "rename"), (5, 7, "start")]
    assert [(run.commit, run.author, run.release) for run in blamed[:3]] == [
        (None, None, None),
        (repo.at["start"], "Ada Lovelace", "v9"),
        (repo.at["rename"], "Grace", "v10"),
    ]
    assert runs(q.blame("shop", "src/rates.py", 4, 99)) == [(4, 4, "rename"), (5, 7, "start")]
    assert q.blame("shop", ".mailmap")[0].release is None and q.blame("shop", "empty") == []
    assert {code_of(q.blame, "shop", name) for name in ("table.csv", "mac.txt", "huge.txt")} == {
        "blame_unavailable"
    }
    assert [code_of(q.blame, "shop", "src/rates.py", *lines) for lines in ((0, 1), (8, 9), (3, 2))] == [
        *("range_outside_file", "range_outside_file", "invalid_input")
    ]


def test_a_shallow_clone_blames_nobody_for_what_it_lacks(q, repo, tmp_path):
    repo.git("clone", "--quiet", "--depth=2", repo.url, tmp_path / "recent")
    q.add(tmp_path / "recent")

    assert runs(q.blame("recent", "src/rates.py")) == [(1, 6, "before_clone")]
    assert runs(q.blame("recent", ".mailmap")) == [(1, 1, "settings")]
    assert not q.owners("recent", "src").is_complete and q.log("recent").degraded == ["history_shallow"]


@pytest.mark.parametrize("hiding", [{"subfolder": "src"}, {"exclude": ["vault/", ".github/"]}])
def test_nothing_is_said_of_hidden_paths(q, repo, monkeypatch, hiding):
    plans = "".join(f"step {number}\n" for number in range(6))
    monkeypatch.setenv("GIT_AUTHOR_NAME", "Mallory")
    repo.commit({"vault/plans.txt": plans, "vault/other.txt": "hush\n"}, "hush")
    repo.commit({"vault/plans.txt": plans.replace("3", "three")}, "hush")
    repo.commit({"src/config.txt": f"port = 1\n{KEY}"}, "hush")
    repo.commit({"src/config.txt": "port = 1\n"}, "hush")
    monkeypatch.setenv("GIT_AUTHOR_NAME", "Grace")
    repo.git("mv", "vault/plans.txt", "src/plans.txt")
    repo.commit({}, "publish")
    name, src = q.add(repo, **hiding).name, "" if "subfolder" in hiding else "src/"

    moved, keyed = q.blame(name, f"{src}plans.txt"), q.blame(name, f"{src}config.txt")
    owners, compared = q.owners(name), q.diff(name, repo.at["settings"], "HEAD")

    assert runs(moved) == [(1, 6, "publish")] and moved[0].standing == "arrived"
    assert runs(keyed) == [(1, 1, "withheld")]
    assert (owners.codeowners, owners.rules) == (None, [])
    assert q.blame(name, f"{src}rates.py")[0].author == "Ada Lovelace"
    assert (compared.totals.files, compared.totals.added, compared.totals.commits) == (2, 7, 1)
    said = repr([moved, keyed, owners, compared, q.log(name)])
    assert not any(word in said for word in ("hush", "Mallory", "vault", "finance"))
    assert not q.search("hush", mode="exact", revision="HEAD")
    assert {code_of(ask, name, "vault/other.txt") for ask in (q.blame, q.owners)} == {"target_unavailable"}


def test_search_at_a_revision(q, repo, tmp_path):
    q.add(repo)
    Repository.create(tmp_path / "other").commit({"rates.py": RATES})
    q.add(tmp_path / "other")

    for mode in ("exact", "ranked"):
        [hit] = q.search("rate_3 = 3", mode=mode, revision="v9")
        assert (hit.path, hit.revision) == (ODD, repo.at["start"])
    assert code_of(q.search, "rate", ["shop", "other"], revision="v9") == "ref_not_found"
    assert code_of(q.search, "rate", revision="v10~1") == "ref_not_found"


def test_the_commands_take_paths_from_where_one_stands(q, repo, monkeypatch):
    q.add(repo)
    repo.write({"src/rates.py": "# New\n" + (repo.path / "src/rates.py").read_text()})
    monkeypatch.setattr("gc.freeze", lambda: None)
    monkeypatch.chdir(repo.path / "src")

    def run(*arguments):
        return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout.splitlines()

    [line] = run("blame", "rates.py:4")
    assert line.split()[:2] + line.split()[3:] == ["4", repo.at["rename"][:10], "Grace", "v10", "rename"]
    assert run("owners", ".")[0] == "@finance (.github/CODEOWNERS:2: /src/)"
    logged = json.loads("".join(run("log", "src/rates.py", "--in", "shop", "--json")))
    assert [each["release"] for each in logged["commits"]] == [None, "v10", "v9"]
    compared = run("diff", "v9..v10")
    assert compared[:3] == ["3 files, +4 -2 lines, 1 commit", "", "modified  +2 -0  CHANGES.md"]
    assert "+The third rate rose." in compared and "+rate_3 = 33" not in compared
    assert "+rate_3 = 33" in run("diff", "v9..v10", "rates.py")
    monkeypatch.chdir(Repository.create(repo.path.parent / "other"))
    assert code_of(run, "blame", "A.txt") == "not_found"


def test_the_model_cites_blame_owners_and_the_change_log(q, repo, model):
    q.add(repo)
    model.add_to(q)
    model.script(
        completion(call("history", root="r1", path="src", lines="3", owners=True)),
        completion(
            call("history", root="r1", path="src/rates.py", lines="3"),
            call("history", root="r1", path="src/rates.py", owners=True),
            call("diff", root="r1", base="v9", target="v10"),
        ),
        lambda request: answer(
            f"Grace raised it for v10 [{request.results[0]['runs'][0]['evidence']}].",
            f"Ask @finance [{request.results[1]['rules'][0]['evidence']}].",
            f"The third rate rose [{request.results[2]['change_log'][0]['evidence']}].",
        ),
    )

    commit, rule, change_log = q.ask("Who raised the third rate, and who owns it?").citations

    _, owners, compared = model.requests[-1].results
    assert "history_mixed" in model.requests[1].text
    assert (commit.kind, commit.revision) == (
        "commit",
        repo.at["rename"],
    ) and "First release: v10" in commit.text
    assert (rule.path, rule.start_line, rule.text) == (".github/CODEOWNERS", 2, "/src/ @finance")
    assert (change_log.kind, change_log.path) == ("diff", "CHANGES.md")
    assert {each["latest"]["author"] for each in owners["authors"]} == {"Ada Lovelace", "Grace", "Robot"}
    assert [compared[f"total_{each}"] for each in ("files", "added", "removed", "commits")] == [3, 4, 2, 1]
