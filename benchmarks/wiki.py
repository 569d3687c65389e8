"""The wiki's compile beside lexical indexing of the same files, and how it grows.

    python benchmarks/wiki.py DOCUMENTS [FOLDER...]

DOCUMENTS is a folder of at least 5,000 text files, of which 500 and 5,000 are taken. Further folders are measured
whole. Times are processor seconds, with those of worker processes, so a busy machine changes them little.
"""

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import quoth
from quoth.knowledge.sources import work
from quoth.platform.access.lookups import access_source
from quoth.service.wiki import build_wiki
from quoth.statements import extract, gather

SIZES = (500, 5000)


def seconds(action: Callable[[], object]) -> float:
    def used() -> float:
        times = os.times()
        return time.process_time() + times.children_user + times.children_system

    before = used()
    action()
    return used() - before


def measure(label: str, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as home, quoth.open(home) as q:
        (source_id,) = q.scope([folder])
        run = q.app.runner.run_now
        index = seconds(lambda: run(work.index(source_id)))
        build_wiki(q.app, q.actor, source_id)
        with q.app.database.read() as db:
            base_id = access_source(db, q.actor, "read", source_id).knowledge_base_id
        compiling = seconds(lambda: run(work.compile_wiki(base_id)))
        indexing = seconds(lambda: run(work.index_wiki(base_id)))

        def view() -> int:
            with q.app.database.read() as db:
                return len(q.app.wikis.views.view(db, q.actor).fresh())

        pages = view()
        listing = seconds(lambda: [view() for _ in range(20)]) / 20
        changed = max(path for path in folder.rglob("*") if path.suffix in (".txt", ".md", ".py", ".rs"))
        changed.write_bytes(changed.read_bytes() + b"\n# One more line.\n")
        q.scope([folder])
        again = seconds(lambda: run(work.compile_wiki(base_id)))
        files = q.sources()[0].files
    texts = {
        str(p): p.read_text("utf-8", "replace")
        for p in folder.rglob("*")
        if p.suffix in (".txt", ".md", ".rst")
    }
    detector = seconds(lambda: gather({path: extract(text, path) for path, text in texts.items()}))
    print(
        f"| {label} | {files:,} | {pages:,} | {index:.2f} | {compiling:.2f} | {compiling / index:.1f} "
        f"| {detector:.2f} | {1000 * compiling / files:.2f} | {indexing:.2f} | {again:.2f} | {1000 * listing:.1f} |"
    )


def main() -> None:
    os.environ["QUOTH_SEARCH_ROUTE"] = "lexical"
    documents, *others = map(Path, sys.argv[1:])
    files = sorted(path for path in documents.rglob("*") if path.is_file())
    if len(files) < SIZES[-1]:
        sys.exit(f"{documents} has fewer than {SIZES[-1]:,} files.")
    print(
        "| Corpus | Files | Pages | Index | Compile | Ratio | Detector | ms a file | Page index | One change | List (ms) |"
    )
    print("|---" * 11 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for size in SIZES:
            (folder := Path(scratch, str(size))).mkdir()
            for number, file in enumerate(files[:size]):
                shutil.copyfile(file, folder / f"{number}{file.suffix}")
            measure(documents.name, folder)
        for other in others:
            measure(other.name, shutil.copytree(other, Path(scratch, other.name)))


if __name__ == "__main__":
    main()
