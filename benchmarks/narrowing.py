"""How well a bare marker is narrowed, on claims whose author named their lines.

    python benchmarks/narrowing.py REFERENCES.jsonl CORPORA [--half 0|1] [--encoder] [--show]

Each paragraph or list item of a `reference` that names lines is a claim, if those share two words with it.
 Its line numbers are taken
out, and it cites a read of about a hundred lines that holds them at a random place. Half 0 was used for tuning.
"""

import argparse
import json
import random
import re
import time
from pathlib import Path
from statistics import fmean, median

from quoth.answers.answering.narrowing import Narrower, Nearness
from quoth.base.evidence import Evidence, Revision
from quoth.base.settings import Settings
from quoth.lib.encoders.embedding import BuiltinEmbedder
from quoth.lib.index.words import query_terms, terms

READ_LINES = 100
PATH = re.compile(r"[\w./-]+\.py")
LINES = re.compile(r"(?:[Ll]ines? |(?<=\.py):)(\d+)(?:[-–](\d+))?")
# A list stays with the line that introduces it, and code with the text above it.
BLOCK_END = re.compile(r"(?<!:)\n\n(?!```)(?=\S)|(?<![:\n])\n(?=- |\d+\. )")


def claims(reference, corpus):
    """Each claim with its file, and the numbers of those that it names."""
    files = [
        file for path in dict.fromkeys(PATH.findall(reference)) for file in corpus.rglob(path.lstrip("./"))
    ]
    texts = [file.read_text().split("\n") for file in files]
    for block in BLOCK_END.split(reference):
        claim, named = PATH.sub("", LINES.sub("", block)), {}
        for first, last in LINES.findall(block):
            numbers = range(int(first), int(last or first) + 1)
            # The text often leaves the file unsaid, and some numbers are of another revision.
            shared = [
                set(query_terms(claim)) & set(terms(" ".join(t[numbers[0] - 1 : numbers[-1]]))) for t in texts
            ]
            best = max(range(len(texts)), key=lambda n: len(shared[n]), default=None)
            if best is not None and len(shared[best]) >= 2:
                named.setdefault(best, set()).update(numbers)
        for number, lines in named.items():
            if max(lines) - min(lines) < READ_LINES:
                yield claim, files[number], lines


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("references", type=Path)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--half", type=int)
    parser.add_argument("--encoder", action="store_true")
    parser.add_argument("--show", action="store_true", help="print the claims that lost most of their lines")
    options = parser.parse_args()
    embedder = BuiltinEmbedder(Settings().cache_dir.expanduser()) if options.encoder else None
    kept, sizes, totals, started = [], [], [], time.process_time()
    for number, row in enumerate(map(json.loads, options.references.read_text().splitlines())):
        if options.half not in (None, number % 2):
            continue
        for claim, file, named in claims(row["reference"], options.corpora / row["corpus"]):
            lines = file.read_text().split("\n")
            if not (named := {n for n in named if n <= len(lines) and lines[n - 1].strip()}):
                continue
            start = max(1, random.Random(claim).randint(max(named) - READ_LINES + 1, min(named)))
            read = lines[start - 1 : start - 1 + READ_LINES]
            place = file.name, "", "blob", start, start + len(read) - 1
            evidence = Evidence("source", "", "", Revision("", "commit"), *place, "\n".join(read))
            ranges = Narrower(evidence, Nearness(embedder)).needed_by(claim)
            cited = {n for first, last in ranges for n in range(first, last + 1)}
            kept.append(len(named & cited) / len(named))
            sizes += [last - first + 1 for first, last in ranges]
            totals.append(len(cited))
            if options.show and kept[-1] < 0.5:
                print(f"\n{file}:{min(named)}-{max(named)} gave {ranges}\n{claim[:500]}")
    print(
        f"{len(kept)} claims: all named lines kept in {kept.count(1)}, under half in"
        f" {sum(share < 0.5 for share in kept)}, none in {kept.count(0)}; mean share kept {fmean(kept):.0%}\n"
        f"{len(sizes)} citations: median {median(sizes)} lines, {sum(size > 60 for size in sizes)} over 60;"
        f" median {median(totals)} lines a claim; {(time.process_time() - started) / len(kept):.3f} s a claim"
    )


if __name__ == "__main__":
    main()
