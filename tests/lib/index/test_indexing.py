import os
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quoth.lib.index import indexing, snapshots, storage
from quoth.lib.index import searcher as searcher_module
from quoth.lib.index.corpus import Target
from quoth.lib.index.indexing import build_index, index_is_usable
from quoth.lib.index.searcher import Searcher
from tests.lib.index.support import Builder, MemoryCorpus, crashing_analysis, filler, paths

OLD = filler(40) | {"a.py": "def launch_code():\n    return 'swordfish'\n", "b.md": "# Plan\n\nswordfish\n"}
NEW = filler(40) | {"a.py": "def launch():\n    return 'marlin'\n", "c.md": "marlin\n"}


def use_large_segments(patch):
    """Treat tiny segments as a large index's are treated: mapped, linked, and with files hidden in them."""
    patch.setattr(indexing, "SMALL_SEGMENT_BYTES", 0)
    patch.setattr(indexing, "BATCH_CHARACTERS", 4000)
    patch.setattr(indexing, "SEGMENT_CHUNKS", 16)
    patch.setattr(indexing, "MIN_BATCHES_FOR_WORKERS", 10**6)
    patch.setattr(storage, "MAX_UNMAPPED_BYTES", 0)


def snapshot_of(directory):
    return {file.name: file.read_bytes() for file in directory.iterdir()}


def answers(searcher, target):
    queries = ["swordfish", "marlin", "launch", "value", "upkeep"]
    return [
        search([target], query).matches for query in queries for search in (searcher.exact, searcher.ranked)
    ]


@pytest.mark.parametrize("can_link", [True, False])
def test_a_new_revision_costs_only_its_changed_files(searcher, build, monkeypatch, can_link):
    use_large_segments(monkeypatch)
    if not can_link:
        monkeypatch.setattr(Path, "hardlink_to", lambda *_: os.link("/", "/"))
    old = build.index(OLD)
    before = snapshot_of(old.index)
    new = build.index(NEW, base=old)
    assert new.corpus.read == ["a.py", "c.md"]
    assert snapshot_of(old.index) == before
    assert any(file.stat().st_nlink > 1 for file in new.index.iterdir()) == can_link
    shutil.rmtree(old.index)
    assert answers(searcher, new) == answers(searcher, build.index(NEW))


EDITS = st.dictionaries(
    st.sampled_from(sorted(OLD)), st.sampled_from([None, "", "marlin = 1\n", OLD["a.py"]]), max_size=12
)


@settings(max_examples=10)
@given(st.lists(EDITS, min_size=1, max_size=3), st.booleans())
def test_updated_stale_and_absent_indexes_answer_like_a_fresh_one(tmp_path_factory, history, large):
    build, searcher = Builder(tmp_path_factory.mktemp("history")), Searcher()
    with pytest.MonkeyPatch.context() as patch:
        if large:
            use_large_segments(patch)
        contents, target = OLD, build.index(OLD)
        for edits in history:
            contents = {path: text for path, text in (OLD | edits).items() if text is not None}
            previous, target = target, build.index(contents, base=target)
        expected = answers(searcher, build.index(contents))
        for index in (target.index, previous.index, None):
            assert answers(searcher, Target(MemoryCorpus(contents), index)) == expected


def test_an_index_of_another_revision_reads_only_what_differs(searcher, build):
    target = Target(MemoryCorpus(NEW), build.index(OLD).index)
    assert searcher.exact([target], "swordfish").matches == []
    assert target.corpus.read == ["a.py", "c.md"]


def test_sources_without_an_index_are_never_confused(searcher):
    first, second = MemoryCorpus(OLD), MemoryCorpus(NEW)
    second.identity = first.identity
    assert searcher.ranked([Target(first)], "swordfish").matches
    assert searcher.ranked([Target(second)], "swordfish").matches == []


@pytest.mark.parametrize(
    ("module", "bound"), [(searcher_module, "CATCH_UP_SECONDS"), (snapshots, "MAX_CAUGHT_UP_CHARACTERS")]
)
def test_ranked_search_says_when_changed_files_were_left_out(searcher, build, monkeypatch, module, bound):
    target = Target(MemoryCorpus(NEW), build.index(OLD).index)
    with monkeypatch.context() as patch:
        patch.setattr(module, bound, 0)
        results = searcher.ranked([target], "swordfish marlin upkeep")
    assert results.degraded == ["index_building"]
    assert set(paths(results)) == set(filler(40))
    results = searcher.ranked([target], "marlin")
    assert (sorted(paths(results)), results.degraded) == (["a.py", "c.md"], [])


def test_a_rebuild_is_the_same_as_if_deleted_text_had_never_been(build):
    def parts(target):
        return [file.read_bytes() for file in target.index.glob("*.part")]

    kept = filler(40)
    assert parts(build.index(kept, base=build.index(OLD))) == parts(build.index(kept))


def overwrite(file, change):
    stat = file.stat()
    file.write_bytes(change(file.read_bytes()))
    # Some file systems keep coarse times.
    os.utime(file, ns=(stat.st_atime_ns, stat.st_mtime_ns + 10**9))


DAMAGE = {
    "deleted": Path.unlink,
    "emptied": lambda file: overwrite(file, lambda data: b""),
    "truncated": lambda file: overwrite(file, lambda data: data[: len(data) // 2]),
    "zeroed": lambda file: overwrite(file, lambda data: bytes(len(data))),
    "one bit": lambda file: overwrite(file, lambda data: data[:-70] + bytes([data[-70] ^ 1]) + data[-69:]),
    "directory gone": lambda file: shutil.rmtree(file.parent),
}


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("name", ["manifest", "*.part"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_is_reported_and_search_still_answers(searcher, build, monkeypatch, damage, name, large):
    if large:
        use_large_segments(monkeypatch)
    target = build.index(OLD)
    expected = searcher.exact([target], "swordfish").matches
    assert index_is_usable(target.index)
    if large and os.name == "nt":
        searcher.forget(target.index)
    DAMAGE[damage](next(target.index.glob(name)))
    assert not index_is_usable(target.index)
    results = searcher.exact([target], "swordfish")
    assert (results.matches, results.damaged) == (expected, [target.index])
    assert searcher.ranked([target], "swordfish").damaged == [target.index]
    assert len(build.index(OLD, base=target).corpus.read) == len(OLD)


def test_an_older_format_counts_as_damage(searcher, build, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(indexing, "INDEX_FORMAT", "lexical-0")
        target = build.index(OLD)
    assert searcher.ranked([target], "swordfish").damaged == [target.index]


def test_an_aborted_build_leaves_nothing(tmp_path):
    def progress(done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        build_index(MemoryCorpus(OLD), tmp_path / "index", progress=progress)
    assert not (tmp_path / "index").exists()


def test_a_file_that_kills_a_worker_loses_only_its_outline(searcher, build, monkeypatch):
    monkeypatch.setattr(indexing, "BATCH_CHARACTERS", 4000)
    monkeypatch.setattr(indexing, "usable_cores", lambda: 2)
    monkeypatch.setattr(indexing, "analyse", crashing_analysis)
    target = build.index(OLD)
    matches = searcher.exact([target], "swordfish").matches
    assert [(match.path, match.scope and match.scope.name) for match in matches] == [
        ("a.py", None),
        ("b.md", "Plan"),
    ]
    assert searcher.exact([target], "upkeep").total == 40


def test_a_full_cache_drops_indexes_without_changing_results(searcher, build, monkeypatch):
    monkeypatch.setattr(searcher_module, "CACHE_BYTES", 1)
    targets = [build.index(OLD), build.index(NEW)]
    for _ in range(2):
        assert [match.target for match in searcher.exact(targets, "def launch").matches] == [1, 0]
