"""Recall and CPU time over a folder of documents, beside markitdown in the same run.

    python benchmarks/documents.py FOLDER [--markitdown PYTHON] [--cases FOLDER]

FOLDER holds MANIFEST.tsv, whose `file` and `expected` columns give each document and another parser's text
for it. PYTHON is an interpreter with markitdown[pdf,docx,pptx,xlsx] installed. Needs Linux or macOS.
"""

import argparse
import csv
import html
import json
import re
import resource
import statistics
import subprocess
import sys
import time
import unicodedata
from collections import Counter
from pathlib import Path

from quoth.lib.documents import Document, Unreadable, decode, needs_reader, plain_document, read_documents

# Hiding the module is what an installation without the extra looks like. markitdown does no OCR either.
QUOTH = """
import sys; sys.modules["rapidocr"] = None
from pathlib import Path
from quoth.lib.documents import Document, read_documents
results = read_documents(((name, Path(name)) for name in sys.argv[1:]), in_repository=False)
print(sum(isinstance(result, Document) for result in results))
"""
MARKITDOWN = """
import os, sys; os.environ["ORT_DISABLE_TELEMETRY"] = "1"
from markitdown import MarkItDown
converter, read = MarkItDown(), 0
for name in sys.argv[1:]:
    try:
        read += bool(converter.convert_local(name).text_content.strip())
    except Exception:
        pass
print(read)
"""
WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+")
# Markdown's comments and link targets are not words on the page.
MARKUP = re.compile(r"<!--.*?-->|(?<=\])\((?:[^()\n]|\([^()\n]*\))*\)")


def words(text):
    return Counter(WORD.findall(unicodedata.normalize("NFKC", text).casefold()))


def read(files):
    converted = read_documents([(f.name, f) for f in files if needs_reader(f.name)], in_repository=False)
    for file in files:
        yield (
            next(converted)
            if needs_reader(file.name)
            else plain_document(file.name, decode(file.read_bytes()))
        )


def report_recall(folder, entries):
    recalls = []
    for entry, result in zip(entries, read([folder / entry["file"] for entry in entries]), strict=True):
        line = f"{result.code}: {result.reason}" if isinstance(result, Unreadable) else " ".join(result.notes)
        if entry["expected"]:
            expected = words(html.unescape(MARKUP.sub(" ", (folder / entry["expected"]).read_text("utf-8"))))
            missing = expected - words(result.text if isinstance(result, Document) else "")
            recalls.append(1 - missing.total() / expected.total())
            lost = " ".join(f"{word}×{count}" for word, count in missing.most_common(12))
            line = f"{recalls[-1]:6.1%} {line} {lost if recalls[-1] < 0.95 else ''}"
        print(f"{entry['file']:56} {line}")
    print(f"Word recall over {len(recalls)} files: median {statistics.median(recalls):.1%}, ", end="")
    print(f"mean {statistics.mean(recalls):.1%}, {sum(recall < 0.85 for recall in recalls)} below 85%")


def report_cases(folder):
    cases = json.loads((folder / "cases.json").read_text("utf-8"))
    right = 0
    for case, result in zip(cases, read([folder / case["file"] for case in cases]), strict=True):
        text = result.text if isinstance(result, Document) else ""
        faults = [part for part in case["must_contain"] if part not in text]
        faults += [part for part in case["must_not_contain"] if part in text]
        right += not faults
        if faults:
            print(f"{case['file']}: {faults}")
    print(f"Cases read right: {right} of {len(cases)}")


def measure(name, python, script, files):
    """CPU seconds of a fresh process and its workers, start-up included."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    output = subprocess.run([python, "-c", script, *files], capture_output=True, text=True, check=True).stdout
    after, wall = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter() - started
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(
        f"{name}: text from {output.strip()} of {len(files)} files in {cpu:.1f} CPU s, {wall:.1f} s elapsed"
    )
    return cpu


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--markitdown", metavar="PYTHON")
    parser.add_argument("--cases", type=Path, help="a folder with cases.json and the files that it names")
    arguments = parser.parse_args()
    with (arguments.folder / "MANIFEST.tsv").open(encoding="utf-8", newline="") as manifest:
        entries = list(csv.DictReader(manifest, delimiter="\t"))
    report_recall(arguments.folder, entries)
    if arguments.cases:
        report_cases(arguments.cases)
    files = [arguments.folder / entry["file"] for entry in entries]
    ours = measure("Quoth", sys.executable, QUOTH, files)
    if arguments.markitdown:
        print(f"{measure('markitdown', arguments.markitdown, MARKITDOWN, files) / ours:.1f} times less CPU")


if __name__ == "__main__":
    main()
