import os
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import quoth
from quoth.base.cancellation import Canceled
from quoth.base.errors import NotFound, QuothError
from quoth.knowledge.sources import work
from quoth.lib.index import indexing
from tests.support.model_server import answer, read
from tests.support.postgres import tables_holding
from tests.support.repository import files_holding, write_files
from tests.support.sources import cite, die_at, embedded, embeddings, let_pass, paths, use_embedder

# Stemming leaves it whole, so that it shows in an index too.
WORD = "zanzibarquux"
FILES = {"plan [1].html": f"<p>The launch code is {WORD}.</p>", "keep.txt": "Lunch is at noon."}


@pytest.fixture
def folder(tmp_path):
    return write_files(tmp_path / "papers", FILES)


@pytest.fixture
def q(home, model, monkeypatch):
    use_embedder(monkeypatch, model)
    with quoth.open(home) as opened:
        yield opened


def traces(home):
    """Files with the word, and indexes and vectors with the document's name."""
    named = [file for file in files_holding(home, "plan [1]") if "projections" in file.parts]
    return files_holding(home, WORD) + named


@pytest.mark.parametrize("file", [None, "./plan [1].html"])
def test_remove_erases_cited_text_from_the_disk_before_it_returns(q, home, folder, model, file):
    q.add(folder)
    model.add_to(q)
    model.script(embeddings, read("plan [1].html"), answer("There is a code [R1]."))
    asked = q.ask("What is the launch code?")
    assert WORD in asked.citations[0].text
    assert {"projections", "originals", "texts"} <= {part for path in traces(home) for part in path.parts}
    embedded(model)

    q.remove("papers", file=file)

    assert traces(home) == [] and embedded(model) == []
    with pytest.raises(NotFound, match="gone"):
        q.show(asked.citations[0].id)
    if file:
        assert q.sources()[0].vector_state == "ready"
        assert q.sync("papers").files == 1 and traces(home) == []


def test_remove_file_reaches_earlier_versions_and_names(q, home, folder):
    citation = cite(q, "What is the launch code?", q.scope([folder]))
    (folder / "plan [1].html").rename(folder / "final.html")
    q.sync("papers")

    q.remove("papers", file="final.html")

    with pytest.raises(NotFound):
        q.show(citation.id)
    assert traces(home) == [] and tables_holding(q, WORD) == []


def test_a_vanished_file_has_left_the_disk_when_sync_returns(q, home, folder):
    q.add(folder)
    write_files(folder, {"plan [1].html": None})

    q.sync("papers")

    assert traces(home) == [] and paths(q, "noon") == ["keep.txt"]


def test_a_vanished_file_is_kept_while_cited_but_never_searched(q, folder):
    citation = cite(q, "What is the launch code?", q.scope([folder]))
    write_files(folder, {"plan [1].html": None})
    q.sync("papers")

    shown = q.show(citation.id)

    assert WORD in shown.text and shown.state == "gone" and paths(q, WORD) == []


def test_text_edited_away_leaves_within_a_day_even_if_the_embedder_is_gone(q, home, folder, monkeypatch):
    q.add(folder)
    write_files(folder, {"plan [1].html": None, "keep.txt": "Lunch is at one."})
    monkeypatch.setenv("QUOTH_SEARCH_ROUTE", "lexical")
    with quoth.open(home) as later:
        later.scope([folder])
    assert traces(home)

    let_pass(q, hours=24)
    quoth.open(home).close()

    assert traces(home) == []


@pytest.mark.parametrize("stage", ["reading_files", "parsing", "indexing", "embedding"])
def test_a_source_removed_while_it_is_processed_stays_gone(q, home, folder, stage):
    def remove_once(step):
        if step.stage == stage and q.sources():
            q.remove("papers")

    with quoth.open(home, progress=remove_once) as other, pytest.raises(NotFound, match="removed meanwhile"):
        other.add(folder)

    assert q.sources() == [] and not list((home / "sources").iterdir()) and traces(home) == []


def test_a_file_removed_while_it_is_embedded_is_erased_at_once(q, home, folder):
    found = []

    def remove_once(step):
        if step.stage == "embedding" and not found:
            q.remove("papers", file="plan [1].html")
            found.append(traces(home))

    with quoth.open(home, progress=remove_once) as other:
        source = other.add(folder)

    assert found == [[]] and traces(home) == []
    assert (source.files, source.vector_state) == (1, "ready")


@pytest.mark.parametrize("file", [None, "plan [1].html"])
def test_a_running_turn_neither_delays_erasure_nor_publishes_the_text(q, home, folder, model, file):
    q.add(folder)
    model.add_to(q)
    reached, removed = threading.Event(), threading.Event()

    def answer_late(request):
        reached.set()
        removed.wait(30)
        return answer("There is a code [R1].")

    model.script(embeddings, read("plan [1].html"), answer_late)
    with quoth.open(home) as other, ThreadPoolExecutor() as pool:
        asking = pool.submit(other.ask, "What is the launch code?")
        assert reached.wait(30)
        q.remove("papers", file=file)
        left = traces(home)
        removed.set()

        assert asking.result().status == "failed"
    assert left == traces(home) == []


def test_the_next_command_finishes_an_erasure_that_was_killed(q, home, folder):
    q.add(folder)
    die_at("indexing", "q.remove('papers', file='plan [1].html')")
    with pytest.raises(NotFound):
        q.read("papers", "plan [1].html")
    let_pass(q, minutes=1)

    quoth.open(home).close()

    assert files_holding(home, WORD) == []
    let_pass(q, hours=24)
    quoth.open(home).close()
    assert traces(home) == []


def test_after_a_death_in_mid_parse_removing_and_adding_again_both_work(q, home, folder):
    die_at("parsing", f"q.add({str(folder)!r})")
    assert traces(home)

    q.remove("papers")

    assert traces(home) == []
    assert q.add(folder).files == 2


def test_what_a_killed_sync_copied_goes_once_the_file_has_vanished(q, home, folder):
    write_files(folder, {"plan [1].html": None})
    q.add(folder)
    write_files(folder, FILES)
    die_at("parsing", "q.sync('papers')")
    write_files(folder, {"plan [1].html": None})
    let_pass(q, minutes=1)

    q.sync("papers")

    assert traces(home) == []


def test_a_file_of_a_repository_or_an_unknown_one_is_not_removed(q, repo, folder):
    q.add(repo), q.add(folder)

    for source, file, message in (("shop", "README.md", "history"), ("papers", "nothing.txt", "has no file")):
        with pytest.raises(QuothError, match=message):
            q.remove(source, file=file)


@pytest.mark.only_sqlite
def test_tidying_outlives_a_folder_that_is_erased_as_it_looks(q, home, folder, monkeypatch):
    source = q.add(folder)
    listdir, removed = os.listdir, []

    def remove_first(path):
        if not removed and Path(path).name == "originals":
            removed.append(path)
            q.remove("papers")
        return listdir(path)

    monkeypatch.setattr(os, "listdir", remove_first)

    # As a worker runs it: it ends as a job that was withdrawn, and not as a crash.
    with pytest.raises(Canceled):
        q.app.runner.run_now(work.tidy(source.id))
    assert removed and traces(home) == []


@pytest.mark.only_sqlite
def test_erasing_one_file_of_many_writes_only_the_parts_that_held_it(q, home, folder, model, monkeypatch):
    monkeypatch.setattr(indexing, "PART_FILES", 4)
    notes = {f"{letter}.txt": f"Heron {letter * 3}." for letter in "abcdefghijklmnqrstuvwx"}
    q.add(write_files(folder, notes))
    # An edit only hides the old version in its part, for a day.
    write_files(folder, {"a.txt": "Heron again."})
    q.sync("papers")
    embedded(model)

    def parts():
        return {file.name for file in home.rglob("*.part")}

    before = parts()
    q.remove("papers", file="plan [1].html")

    assert traces(home) == [] and embedded(model) == []
    assert len(before) >= 12 and 2 <= len(parts() - before) <= 5
    assert paths(q, "Heron") == list(notes) and paths(q, "aaa") == []
    assert q.search("xxx")[0].path == "x.txt" and q.sources()[0].vector_state == "ready"


@pytest.mark.only_sqlite
def test_an_upload_is_restored_from_its_other_copy_or_reported_lost(server, home):
    owner, files = server.owner, {"a.txt": "Heron one.", "b.txt": "Heron two."}
    source = owner.source(owner.knowledge_base(), files)
    for file in files_holding(home, "Heron two"):
        file.unlink()
    [original] = files_holding(home / "sources" / source / "originals", "Heron one")
    original.unlink()

    owner.post(f"sources/{source}/sync")

    assert [(each["path"], each["code"]) for each in owner.settled(source)["skipped"]] == [("b.txt", "lost")]
    assert owner.found("Heron") == ["a.txt"]
    owner.upload(source, {"b.txt": files["b.txt"]})
    assert owner.found("Heron") == list(files)
