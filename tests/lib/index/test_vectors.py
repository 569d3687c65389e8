import subprocess
import sys
import threading
from dataclasses import fields, replace

import pytest

from quoth.base.errors import InvalidInput, Unavailable
from quoth.lib.index import vectors
from quoth.lib.index.corpus import Target
from quoth.lib.index.filters import PathFilter
from quoth.lib.index.vectors import build_vectors, open_vectors, vectors_are_usable
from tests.lib.index.support import MemoryCorpus, ScriptedEmbedder, filler, paths

DOCS = filler(10) | {"policy.md": "# Money\n\nA refund takes a week.\n\n# Travel\n\nTake the car.\n"}


def hybrid(searcher, targets, query, **options):
    return searcher.ranked(targets, query, query_vector=ScriptedEmbedder().vector(query), **options)


def test_meaning_finds_what_words_miss(searcher, build):
    targets = [build.index(DOCS, embedder=ScriptedEmbedder())]
    assert searcher.ranked(targets, "reimbursement").matches == []
    for query in ("reimbursement", "退款"):
        results = hybrid(searcher, targets, query)
        assert (results.matches[0].scope.name, results.degraded) == ("Money", [])
    assert "policy.md" not in paths(hybrid(searcher, targets, "reimbursement", paths=PathFilter(["*.py"])))


def test_the_end_of_a_long_paragraph_has_a_vector_too(build):
    embedder = ScriptedEmbedder()
    build.index({"a.txt": "Title\n\n" + "One more sentence. " * 200 + "A refund."}, embedder=embedder)
    assert all(len(text) < 2100 and text.startswith("Title") for text in embedder.embedded)
    assert embedder.embedded[-1].endswith("A refund.")


@pytest.mark.parametrize("shard_rows", [4, 1000])
def test_only_new_text_is_embedded_and_deleted_text_goes(build, monkeypatch, shard_rows):
    monkeypatch.setattr(vectors, "SHARD_ROWS", shard_rows)
    old = build.index(DOCS | {"secret.md": "The combination.\n"}, embedder=ScriptedEmbedder())
    embedder = ScriptedEmbedder()
    renamed = filler(10) | {"moved.md": DOCS["policy.md"].replace("week", "month")}
    new = build.index(renamed, base=old, embedder=embedder)
    assert embedder.embedded == ["# Money\nA refund takes a month."]

    def digests(target):
        return sorted(digest for shard in open_vectors(target.vectors)[1] for digest, _ in shard.records())

    assert digests(new) == digests(build.index(renamed, embedder=ScriptedEmbedder()))
    assert not any(b"secret" in file.read_bytes() for file in new.vectors.iterdir())
    assert list(build.checkpoint.iterdir()) == []


def test_an_interrupted_build_resumes(build):
    broken, working = ScriptedEmbedder(fail_after=60), ScriptedEmbedder()
    with pytest.raises(Unavailable):
        build.index(filler(100), embedder=broken)
    (journal,) = build.checkpoint.iterdir()
    journal.write_bytes(journal.read_bytes()[:-5])
    build.index(filler(100), embedder=working)
    assert len(working.embedded) == 100 - len(broken.embedded) + 1


def test_a_stuck_endpoint_does_not_stop_progress_or_cancelling(tmp_path):
    asked, released = threading.Event(), threading.Event()

    class Stuck(ScriptedEmbedder):
        def embed(self, texts, *, query=False):
            asked.set()
            released.wait(60)

    def progress(done, total):
        if asked.is_set():
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        build_vectors(
            MemoryCorpus(DOCS), tmp_path / "v", Stuck(), checkpoint=tmp_path / "c", progress=progress
        )
    released.set()
    assert not (tmp_path / "v").exists()


def test_two_specs_never_mix(searcher, build):
    first, other = ScriptedEmbedder(), ScriptedEmbedder("other")
    changed = [replace(first.spec, **{field.name: 7}).digest for field in fields(first.spec)]
    assert len({first.spec.digest, *changed}) == 7
    old = build.index(DOCS, embedder=first)
    assert vectors_are_usable(old.vectors, first.spec) and not vectors_are_usable(old.vectors, other.spec)
    with pytest.raises(Unavailable):
        build.index(filler(100), embedder=ScriptedEmbedder(fail_after=1))
    new = build.index(DOCS, base=old, embedder=other)
    assert other.embedded == first.embedded
    with pytest.raises(InvalidInput):
        hybrid(searcher, [old, new], "refund")
    with pytest.raises(InvalidInput):
        searcher.ranked([old], "refund", query_vector=[1.0, 0.0])


@pytest.mark.parametrize("answer", [[], [[1.0]], [[float("nan")] * 256], [["x"] * 256]])
def test_a_malformed_answer_is_refused(build, answer):
    embedder = ScriptedEmbedder()
    embedder.embed = lambda texts: answer
    with pytest.raises(Unavailable):
        build.index({"a.md": "text"}, embedder=embedder)


def test_stale_vectors_never_bring_back_old_text(searcher, build):
    old = build.index(DOCS | {"gone.md": "refund\n"}, embedder=ScriptedEmbedder())
    changed = MemoryCorpus(DOCS | {"policy.md": "# Money\n\nNone.\n\n# Travel\n\nTake the bus.\n"})
    targets = [Target(changed, old.index, old.vectors)]
    results = hybrid(searcher, targets, "reimbursement")
    assert results.degraded == ["vectors_incomplete"]
    assert not {"gone.md", "policy.md"} & set(paths(results))
    assert paths(hybrid(searcher, targets, "bus value"))[0] == "policy.md"


def test_damaged_vectors_are_reported_and_search_is_lexical(searcher, build):
    target = build.index(DOCS, embedder=ScriptedEmbedder())
    hybrid(searcher, [target], "refund")
    next(target.vectors.glob("*.part")).write_bytes(b"garbage")
    results = hybrid(searcher, [target], "refund")
    assert (results.damaged, results.degraded) == ([target.vectors], ["vectors_incomplete"])
    assert results.matches == searcher.ranked([target], "refund").matches


def test_a_source_with_nothing_to_embed(searcher, build):
    target = build.index({"de.po": "refund\n", "empty.py": ""}, embedder=ScriptedEmbedder())
    results = hybrid(searcher, [target], "refund")
    assert (paths(results), results.degraded) == (["de.po"], [])


def test_the_builtin_model_finds_meaning_in_any_language_but_none_in_nonsense(
    searcher, build, builtin_embedder
):
    targets = [build.index(DOCS | {"rain.txt": "今天下雨。\n"}, embedder=builtin_embedder)]

    def search(query):
        [vector], least = (
            builtin_embedder.embed([query], query=True),
            builtin_embedder.least_similarity(query),
        )
        return searcher.ranked(targets, query, query_vector=vector, least_similarity=least).matches

    for query in ("reimbursement delay", "退款要多久", "Wie lange dauert die Rückerstattung?"):
        assert search(query)[0].scope.name == "Money"
    assert search("Is it raining today?")[0].path == "rain.txt"
    assert [search(query) for query in ("xqzvw plorth", "asdfghjkl", "???", "giraffe")] == [[]] * 4


def test_a_file_is_not_favoured_for_having_been_embedded_first(searcher, build):
    notes = {"notes.md": "The old refund desk, the canteen and the garden close early in winter.\n"}
    early = build.index(notes | filler(5), embedder=ScriptedEmbedder())
    whole = MemoryCorpus(notes | filler(5) | {"late.md": "A refund is paid in a week.\n"})
    assert paths(hybrid(searcher, [Target(whole, early.index, early.vectors)], "refund"))[0] == "late.md"


def test_lexical_search_loads_no_model_or_parser():
    script = (
        "import sys, quoth.lib.index.searcher\n"
        "print({'onnxruntime', 'tokenizers', 'huggingface_hub', 'tree_sitter'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
