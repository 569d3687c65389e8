"""Precision, recall, false alarms and CPU time of the disagreement detector.

    python benchmarks/disagreements.py [PAIRS]... [--unrelated FOLDER]... [--conflicts FILE]

Without PAIRS, it takes the development pairs in benchmarks/data.
Each line of a pairs file has two documents, `a` and `b`, each with `name` and `text`, and `disagree`.
An unrelated folder holds documents that should not disagree. Each line of the conflicts file has `question`,
`snippets` and `conflict`.
"""

import argparse
import json
import re
import time
from pathlib import Path

from quoth.lib.index.analysis import File, analyse
from quoth.lib.statements import extract, gather

DATA = Path(__file__).parent / "data"
SECTIONS = 10


def rows(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def disputes(documents):
    """The pairs of keys whose documents disagree."""
    return {
        frozenset(subject.statements[side][0] for side in pair)
        for subject in gather(documents)
        for pair in subject.disagreements
    }


def handbooks(pairs, side):
    """One side's documents as the sections of long ones. Gives each one's statements, and the pair of each line."""
    for start in range(0, len(pairs), SECTIONS):
        lines, owners = ["# Handbook", ""], [None] * 3
        for number, pair in enumerate(pairs[start : start + SECTIONS], start):
            text = re.sub(r"(?m)^#", "##", pair[side]["text"])
            title = "" if text.startswith("#") else f"## {Path(pair[side]['name']).stem}\n\n"
            section = f"{title}{text}\n".split("\n")
            lines += section
            owners += [number] * len(section)
        yield extract("\n".join(lines), "handbook.md"), owners


def report(name, outcomes):
    """Each outcome is (flagged, should be)."""
    hits = sum(flagged and wanted for flagged, wanted in outcomes)
    flagged, wanted = (sum(map(bool, column)) for column in zip(*outcomes, strict=True))
    print(
        f"{name}: precision {hits / max(flagged, 1):.0%} ({hits}/{flagged}), "
        f"recall {hits / max(wanted, 1):.0%} ({hits}/{wanted}), of {len(outcomes)}"
    )


def labelled_pairs(path, crowd):
    pairs = rows(path)
    sides = [{(p["id"], s): extract(p[s]["text"], p[s]["name"]) for s in "ab"} for p in pairs]
    alone = [(bool(disputes(two)), pair["disagree"]) for pair, two in zip(pairs, sides, strict=True)]
    report("Pairs, each alone", alone)
    for language in sorted({pair["language"] for pair in pairs}):
        report(f"  {language}", [o for o, p in zip(alone, pairs, strict=True) if p["language"] == language])
    found = disputes({key: statements for two in sides for key, statements in two.items()} | crowd)
    together = [(frozenset(two) in found, pair["disagree"]) for pair, two in zip(pairs, sides, strict=True)]
    report(f"Pairs, all at once among {len(crowd)} other documents", together)
    own = {key for two in sides for key in two}
    print(
        f"  disputes with a document of another pair: {sum(bool(d & own) for d in found - set(map(frozenset, sides)))}"
    )
    for name, other in (("One side", None), ("Both sides", list(handbooks(pairs, "b")))):
        flagged = set()
        for n, (statements, owners) in enumerate(handbooks(pairs, "a")):
            group = range(n * SECTIONS, min((n + 1) * SECTIONS, len(pairs)))
            others = {"b": other[n][0]} if other else {m: sides[m][pairs[m]["id"], "b"] for m in group}
            lines = {"a": owners, "b": other and other[n][1]}
            for subject in gather({"a": statements} | others):
                places = [lines[key][s.start_line] if key in lines else key for key, s in subject.statements]
                flagged |= {places[i] for i, j in subject.disagreements if places[i] == places[j]}
        report(
            f"{name} in a long document", [(n in flagged, pair["disagree"]) for n, pair in enumerate(pairs)]
        )


def texts_in(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8", errors="replace")
        for path in sorted(folder.rglob("*"))
        if path.suffix in (".md", ".rst", ".txt") and path.is_file()
    }


def unrelated(folder):
    texts = texts_in(folder)
    start = time.process_time()
    analyse([File(name, name, text) for name, text in texts.items()])
    indexed = time.process_time()
    documents = {(folder.name, name): extract(text, name) for name, text in texts.items()}
    extracted = time.process_time()
    flagged = set().union(*disputes(documents))
    gathered = time.process_time()
    gather(dict(list(documents.items())[::10]))
    print(
        f"{folder.name}: {len(flagged)} of {len(texts)} documents flagged ({len(flagged) / len(texts):.2%}); "
        f"CPU seconds: extract {extracted - indexed:.2f}, gather {gathered - extracted:.2f} "
        f"(a tenth: {time.process_time() - gathered:.2f}), lexical analysis {indexed - start:.2f}"
    )
    return documents


def conflicts(path):
    outcomes = [
        (bool(disputes(dict(enumerate(map(extract, row["snippets"]))))), row["conflict"])
        for row in rows(path)
    ]
    report("Questions whose snippets conflict", outcomes)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pairs", type=Path, nargs="*", default=sorted(DATA.glob("disagreements*.jsonl")))
    parser.add_argument("--unrelated", type=Path, action="append", default=[])
    parser.add_argument("--conflicts", type=Path)
    arguments = parser.parse_args()
    crowd = {}
    for folder in arguments.unrelated:
        crowd |= unrelated(folder)
    for path in arguments.pairs:
        print(path.name)
        labelled_pairs(path, crowd)
    if arguments.conflicts:
        conflicts(arguments.conflicts)


if __name__ == "__main__":
    main()
