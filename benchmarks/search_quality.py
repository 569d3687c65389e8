"""nDCG@10 of ranked search on labelled questions, beside BM25 by bm25s in the same run.

    python benchmarks/search_quality.py DATA CORPORA [--sets NAME...] [--only CORPUS...] [--no-embed] [--ablate]

DATA holds NAME.jsonl files in `quoth eval`'s format, and CORPORA a folder for each corpus. Each question
searches its own corpus with a limit of 50, and files rank by their first hit. Needs `pip install bm25s`.
"""

import argparse
import json
import math
import re
import shutil
import subprocess
import tempfile
import time
from dataclasses import fields, replace
from functools import cache, partial
from itertools import pairwise, product
from pathlib import Path
from statistics import fmean, median
from unittest import mock

import bm25s
import Stemmer

import quoth
from quoth.base.settings import Settings
from quoth.lib.encoders.reranking import BuiltinReranker
from quoth.lib.index import weights
from quoth.lib.index.rereading import reread

SETS = ["code-find", "code-ask", "scifact", "cmrc", "xquad-en"]
GRID = {"similarity": (0.7, 1.3, 2.5), "more_similar": (0.0, 0.8, 1.6)}
SOURCES = 300
stem = cache(Stemmer.Stemmer("english").stemWord)


def text_files(folder):
    for file in sorted(folder.rglob("*")):
        if ".git" not in file.relative_to(folder).parts and file.is_file() and not file.is_symlink():
            data = file.read_bytes()
            if b"\0" not in data[:8000]:
                yield file.relative_to(folder).as_posix(), data.decode(errors="replace")


class BM25:
    """40-line windows with stems, split identifiers and Chinese bigrams. A file scores as its best window."""

    def __init__(self, folder):
        self.paths, windows = [], []
        for path, text in text_files(folder):
            lines = text.split("\n")
            for start in range(0, len(lines), 40):
                self.paths.append(path)
                windows.append(self.tokens("\n".join(lines[start : start + 40])))
        self.index = bm25s.BM25()
        self.index.index(windows, show_progress=False)

    @staticmethod
    def tokens(text):
        parts = map(str.lower, re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+", text))
        pairs = [a + b for run in re.findall("[\u4e00-\u9fff]+", text) for a, b in pairwise(run)]
        return [stem(part) for part in parts if part not in bm25s.stopwords.STOPWORDS_EN] + pairs

    def search(self, question):
        best = (-self.index.get_scores(self.tokens(question) or [""])).argsort()[:50]
        return [self.paths[window] for window in best]


def ndcg(paths, relevant):
    files = list(dict.fromkeys(paths))[:10]
    gain = sum(1 / math.log2(rank + 2) for rank, path in enumerate(files) if path in relevant)
    return gain / sum(1 / math.log2(rank + 2) for rank in range(min(10, len(relevant))))


def read_set(file, only):
    questions = [json.loads(line) for line in file.read_text("utf-8").splitlines()]
    return [question for question in questions if not only or question["corpus"] in only]


def searched(q, question, sources=None):
    hits = q.search(question["question"], sources or [question["corpus"]], "ranked", 50)
    assert not hits.degraded, hits.degraded
    return hits


def first_question(q, reranker, question):
    """Words and the cross-encoder, which is what a source gets before it has vectors."""
    return reread(reranker, question["question"], searched(q, question))


def scores_of(questions, search):
    return [ndcg([hit.path for hit in search(question)], question["relevant"]) for question in questions]


def report(label, scores):
    print(f"{label:32} {fmean(scores):.3f} over {len(scores)} questions", flush=True)


def with_weights(q, questions, **changed):
    with mock.patch.object(weights, "WEIGHTS", replace(weights.WEIGHTS, **changed)):
        return scores_of(questions, partial(searched, q))


def ablate(q, sets):
    full = {name: fmean(with_weights(q, questions)) for name, questions in sets.items()}
    print(f"{'without':24}", *(f"{name:>10}" for name in sets))
    for signal in fields(weights.WEIGHTS):
        changes = [fmean(with_weights(q, sets[name], **{signal.name: 0.0})) - full[name] for name in sets]
        print(f"{signal.name:24}", *(f"{change:+10.3f}" for change in changes), flush=True)


def leave_one_out(q, name, questions):
    """Scores each corpus with the weights of meaning that do best on all the others."""
    grid = [
        with_weights(q, questions, **dict(zip(GRID, each, strict=True))) for each in product(*GRID.values())
    ]
    corpora = [question["corpus"] for question in questions]

    @cache
    def best_without(corpus):
        return max(grid, key=lambda row: sum(s for s, own in zip(row, corpora, strict=True) if own != corpus))

    report(f"{name} leaving one out", [best_without(corpus)[place] for place, corpus in enumerate(corpora)])


def split(q, folder, questions, scratch):
    """The same files as one source and dealt out to many Git repositories, without vectors."""
    paths = [path for path, _ in text_files(folder)]
    parts = []
    for number in range(min(SOURCES, len(paths))):
        part = scratch / f"{folder.name}-{number}"
        for path in paths[number::SOURCES]:
            (part / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(folder / path, part / path)
        identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"]
        for command in (["init", "-q"], ["add", "-f", "."], [*identity, "commit", "-qm", "Add"]):
            subprocess.run(["git", "-C", part, *command], check=True)
        parts.append(q.add(part, embed=False).name)
    whole = [q.add(folder, embed=False).name]
    for sources in (whole, parts):
        searched(q, questions[0], sources)
        scores, times = [], []
        for question in questions:
            started = time.perf_counter()
            scores += scores_of([question], partial(searched, q, sources=sources))
            times.append(time.perf_counter() - started)
        print(
            f"{folder.name} as {len(sources)}: nDCG {fmean(scores):.4f}, median {median(times) * 1e3:.0f} ms"
        )


def compare(arguments, sets, home):
    corpora = sorted({question["corpus"] for questions in sets.values() for question in questions})
    peer = cache(lambda corpus: BM25(arguments.corpora / corpus))
    for name, questions in sets.items():
        found = [peer(item["corpus"]).search(item["question"]) for item in questions]
        report(f"{name} BM25", list(map(ndcg, found, (item["relevant"] for item in questions))))
    peer.cache_clear()
    reranker = BuiltinReranker(Settings().cache_dir)
    reranker.install()
    routes = ["lexical"] if arguments.no_embed else ["lexical", "hybrid"]
    for route in routes:
        with mock.patch.dict("os.environ", QUOTH_SEARCH_ROUTE=route), quoth.open(home) as q:
            for corpus in corpora:
                q.add(arguments.corpora / corpus, name=corpus, embed=not arguments.no_embed)
            for name, questions in sets.items():
                report(f"{name} {route}", scores_of(questions, partial(searched, q)))
                if route == "lexical":
                    report(f"{name} reread", scores_of(questions, partial(first_question, q, reranker)))
                elif arguments.leave_one_out and name.startswith("code"):
                    leave_one_out(q, name, questions)
            if arguments.ablate and route == routes[-1]:
                ablate(q, {name: questions for name, questions in sets.items() if name in SETS[:3]})


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--only", nargs="+", metavar="CORPUS", help="leave out the other corpora")
    parser.add_argument("--leave-one-out", action="store_true", help="also refit without each repository")
    parser.add_argument("--no-embed", action="store_true", help="measure the lexical route only")
    parser.add_argument("--ablate", action="store_true", help="also switch off each signal in turn")
    parser.add_argument(
        "--split", metavar="NAME", help=f"only compare this corpus as 1 and {SOURCES} sources"
    )
    parser.add_argument("--home", type=Path, help="keep indexes and vectors here for the next run")
    arguments = parser.parse_args()
    sets = {name: read_set(arguments.data / f"{name}.jsonl", arguments.only) for name in arguments.sets}
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.split:
            own = [
                item for questions in sets.values() for item in questions if item["corpus"] == arguments.split
            ]
            with quoth.open(Path(scratch, "home")) as q:
                split(q, arguments.corpora / arguments.split, own, Path(scratch))
        else:
            compare(arguments, sets, arguments.home or Path(scratch, "home"))


if __name__ == "__main__":
    main()
