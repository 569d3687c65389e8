import json

from tests.support.git_server import GitServer
from tests.support.repository import write_files


def test_add_and_sources_show_states_and_skipped_files(cli, repo):
    repo.commit({".env": "A=1", "notes.log": "x"})

    added = cli("add", repo, "--name", "store", "--exclude", "*.log", "--no-embed")

    assert "2 files; text ready, search ready, vectors off" in added.stdout
    assert "skipped .env: Files of this name hold credentials." in added.stdout
    [source] = cli.json("sources")["sources"]
    assert (source["name"], source["revision"]) == ("store", repo.head)
    assert [note["path"] for note in source["skipped"]] == [".env", "notes.log"]


def test_search_prints_hits_and_source_text_cannot_steer_the_terminal(cli, q, repo):
    repo.commit({"a.txt": "MAX_ITEMS \x1b[2J[bold]"})
    q.add(repo)

    shown = cli("search", "MAX_ITEMS", "--exact", "--glob", "*.txt").stdout
    found = cli.json("search", "MAX_I.EMS", "--regex", "--limit", "1")

    assert "a.txt:1" in shown and "[bold]" in shown and "\x1b" not in shown and "cart.py" not in shown
    assert (found["total"], found["truncated"], len(found["hits"])) == (3, True, 1)
    assert {"source", "revision", "path", "start_line", "end_line", "text"} <= found["hits"][0].keys()


def test_one_failing_source_does_not_stop_the_others_from_syncing(cli, q, repo, tmp_path):
    q.add(repo), q.add(write_files(tmp_path / "notes", {"a.txt": "word"}))
    (tmp_path / "notes").rename(tmp_path / "away")
    repo.commit({"new.txt": "gift cards"})

    result = cli("sync")

    assert result.returncode == 2 and "Error: notes: The folder" in result.stderr
    assert q.sources(["shop"])[0].revision == repo.head


def test_remove_needs_confirming(cli, q, repo):
    q.add(repo)

    assert "Add --yes" in cli("remove", "shop").stderr and q.sources()
    assert cli("remove", "shop", "--yes").returncode == 0 and not q.sources()


def test_bad_input_is_one_line_and_json_when_asked(cli):
    result = cli("add", "no/where", "--json")

    assert result.returncode == 2 and result.stderr.count("\n") == 1
    assert json.loads(result.stdout)["error"]["code"] == "not_found"


def test_add_takes_several_and_goes_on_past_one_that_fails(cli, repo, tmp_path):
    write_files(tmp_path / "notes", {"a.txt": "Numbat.\n"})

    result = cli("add", repo, "missing", "notes", "--no-embed", "--json")

    printed = json.loads(result.stdout)
    assert [source["name"] for source in printed["sources"]] == ["shop", "notes"]
    assert result.returncode and "Argument 2: There is no folder" in printed["errors"][0]["message"]


def test_sync_tries_a_host_that_is_down_only_once(cli, q, repo):
    with GitServer(repo.path.parent) as git:
        for name in ("one", "two"):
            q.add(git.url("shop"), name=name, embed=False)

    first, second = json.loads(cli("sync", "--json").stdout)["errors"]

    assert first["code"] == "git_unreachable" and "was not tried" in second["message"]
