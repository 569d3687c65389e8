import threading

import pytest
from sqlalchemy import select

import quoth
from quoth.base.errors import Conflict, QuothError
from quoth.platform.store.tables.tenancy import KnowledgeBase
from tests.support.repository import write_files
from tests.support.sources import die_at, let_pass, paths


def interrupt_at(stage):
    def progress(step):
        if step.stage == stage:
            raise KeyboardInterrupt

    return progress


def knowledge_bases(q):
    with q.app.database.read() as db:
        return set(db.scalars(select(KnowledgeBase.name)))


@pytest.mark.parametrize(
    ("location", "options", "message"),
    [
        ("nowhere", {}, "There is no folder"),
        ("~no-such-person/x", {}, "There is no folder"),
        ("x" * 5000, {}, "folder"),
        (" ", {}, "empty"),
        ("a\0b", {}, "control characters"),
        ("shop/README.md", {}, "is a file"),
        ("ftp://example.test/shop", {}, "not a Git address"),
        ("{home}", {}, "own data folder"),
        ("{url}/nowhere", {}, "no Git repository"),
        ("{url}", {"subfolder": "lib"}, "has no folder 'lib'"),
        ("shop", {"subfolder": "../x"}, "not a folder inside"),
        ("shop", {"name": "\n"}, "name needs"),
        ("shop", {"exclude": ["[a"]}, "not valid"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_input_gets_one_line_and_a_remedy_and_leaves_nothing(
    q, home, repo, monkeypatch, location, options, message
):
    monkeypatch.chdir(repo.path.parent)

    with pytest.raises(QuothError, match=message) as refusal:
        q.add(location.format(home=home, url=repo.url), kb="team", **options)

    assert refusal.value.remedy and "\n" not in str(refusal.value)
    assert q.sources() == [] and "team" not in knowledge_bases(q) and not list((home / "sources").iterdir())


def test_adding_again_is_one_source_and_names_do_not_clash(q, repo, tmp_path):
    other = write_files(tmp_path / "other/shop", {"a.txt": "word"})

    assert q.add(repo).id == q.add(f"{repo.path}/").id == q.scope([repo.path / "src/.."])[0]
    assert q.add(other).name == "shop-2"
    with pytest.raises(Conflict):
        q.add(other, name="shop")


def test_a_folder_is_never_mistaken_for_a_source_of_the_same_name(q, tmp_path, monkeypatch):
    for project in ("a", "b"):
        write_files(tmp_path / project / "docs", {"x.txt": f"project {project}"})
    monkeypatch.chdir(tmp_path / "a")
    first = q.scope(["docs"])
    write_files("docs", {"y.txt": "project a, later"})
    assert q.scope(["docs"]) == first and paths(q, "later") == ["y.txt"]
    monkeypatch.chdir(tmp_path / "b")

    with pytest.raises(Conflict, match=r"Write \./docs"):
        q.scope(["docs"])
    assert q.scope(["./docs"]) != first


def test_ctrl_c_while_reading_leaves_nothing(q, home, repo):
    q.progress = interrupt_at("reading_files")

    with pytest.raises(KeyboardInterrupt):
        q.add(repo, kb="team")

    assert q.sources() == [] and "team" not in knowledge_bases(q) and not list((home / "sources").iterdir())


def test_ctrl_c_while_indexing_leaves_text_ready_and_the_next_search_finishes(q, home, repo):
    with quoth.open(home, progress=interrupt_at("indexing")) as other, pytest.raises(KeyboardInterrupt):
        other.add(repo)

    assert [(s.text_state, s.search_state) for s in q.sources()] == [("ready", "pending")]
    assert q.search("refunds")[0].path == "README.md"
    assert q.sources()[0].search_state == "ready"


@pytest.mark.parametrize("stage", ["reading_files", "indexing"])
def test_an_add_that_was_killed_shows_nothing_partial_and_can_be_repeated(q, repo, stage):
    die_at(stage, f"q.add({str(repo.path)!r})")
    [source] = q.sources()
    assert source.search_state == "pending" and source.files == (2 if stage == "indexing" else 0)
    let_pass(q, minutes=1)

    again = q.add(repo)

    assert (again.id, again.files, again.search_state) == (source.id, 2, "ready")


def test_a_failed_add_spares_what_another_process_put_in_its_new_knowledge_base(q, home, repo, tmp_path):
    def add_another_then_stop(step):
        q.add(write_files(tmp_path / "notes", {"a.txt": "word"}), kb="team")
        raise KeyboardInterrupt

    with quoth.open(home, progress=add_another_then_stop) as other, pytest.raises(KeyboardInterrupt):
        other.add(repo, kb="team")

    assert [source.name for source in q.sources()] == ["notes"]


def test_processes_that_start_together_on_a_new_data_folder_share_one_source(cli, home, repo):
    processes = [cli.start("search", "refunds", "--in", repo) for _ in range(2)]

    for process in processes:
        output, errors = process.communicate(timeout=120)
        assert process.returncode == 0 and "README.md" in output, errors
    with quoth.open(home) as q:
        assert [source.name for source in q.sources()] == ["shop"]


def test_searches_keep_working_while_another_process_syncs(q, home, tmp_path):
    folder = write_files(tmp_path / "notes", {"a.txt": "word 0"})
    q.add(folder)

    def keep_syncing():
        with quoth.open(home) as other:
            for number in range(1, 16):
                (write_files(tmp_path, {"next": f"word {number}"}) / "next").replace(folder / "a.txt")
                other.sync("notes")

    syncing = threading.Thread(target=keep_syncing)
    syncing.start()
    try:
        while syncing.is_alive():
            assert len(q.search("word")) == 1 and q.read("notes", "a.txt").startswith("word")
    finally:
        syncing.join()
    assert q.search("word")[0].text == "word 15"
