"""Masking: planted secrets, matches in real code, its share of indexing, and hostile input.

    python -m benchmarks.masking [--matches FOLDER...] [--indexing FOLDER...]

Every match is printed, to be read. Indexing is `add` without vectors, with and without masking, each in a new
process and counted in processor time. Needs Linux or macOS.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from quoth.lib.documents import decode
from quoth.lib.secrets import screening
from quoth.lib.secrets.masking import Masker
from tests.support.planted import planted

SEEDS = range(3000, 3100)
RUNS = 2
ADD = """
import sys, quoth
from quoth.lib.secrets.masking import Masked, Masker
if sys.argv[2] == "without":
    Masker.mask = lambda self, text, path="": Masked(text, [], set())
with quoth.open() as q:
    q.add(sys.argv[1], embed=False)
"""


def recall():
    secrets = [each for seed in SEEDS for each in planted(seed)]
    missed = Counter()
    for secret in secrets:
        text = Masker().mask(secret.text, secret.path).text
        if secret.value[:10] in text or secret.value[-6:] in text:
            missed[secret.kind] += 1
    kinds = len(secrets) // len(SEEDS)
    print(
        f"{len(secrets) - missed.total()} of {len(secrets)} masked, of {kinds} kinds. Missed: {dict(missed)}"
    )


def matches(folders):
    all_lines = all_masked = 0
    for folder in folders:
        lines = masked = 0
        for file in sorted(folder.rglob("*")):
            path = file.relative_to(folder).as_posix()
            if not file.is_file() or ".git" in file.parts or screening.is_secret_name(path):
                continue
            text = decode(file.read_bytes()) or ""
            if not screening.holds_private_key(text):
                found = {each.line: each.rule for each in Masker().mask(text, path).findings}
                lines, masked = lines + text.count("\n"), masked + len(found)
                for number, rule in found.items():
                    line = text.split("\n")[number - 1].strip()
                    print(f"  {path}:{number} {rule}: {line[:120]}")
        print(f"{folder.name}: {masked} of {lines:,} lines")
        all_lines, all_masked = all_lines + lines, all_masked + masked
    print(f"In all: {all_masked} of {all_lines:,} lines")


def seconds_to_add(folder, masking):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with tempfile.TemporaryDirectory() as home:
        environment = os.environ | {"QUOTH_HOME": home, "QUOTH_SEARCH_ROUTE": "lexical"}
        subprocess.run([sys.executable, "-P", "-c", ADD, folder, masking], env=environment, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def indexing(folder):
    runs = [(seconds_to_add(folder, "without"), seconds_to_add(folder, "with")) for _ in range(RUNS)]
    plain, masked = map(min, zip(*runs, strict=True))
    print(f"{folder.name}: {plain:.2f} s without masking, {masked:.2f} s with it ({masked / plain - 1:+.0%})")


def hostile():
    key = planted()[0].value
    pieces = {
        "one long value": "a.",
        "short values": "pwd=a;",
        "keys on one line": f'"{key}",',
        "passwords": "password=Abc123xyz\n",
        "names without values": "password=",
        "open quotes": 'token="',
        "URLs": "a://b:",
        "brackets": "pwd:[",
        "a column": "|pwd|\n|-|\n|a1|\n",
        "commands": "login --password Abc123xyz ",
        "blocks": "\nkind: Secret\ndata:\n  password: |\n   Abc123xyz",
        "one word": "aB3",
    }
    for name, piece in pieces.items():
        times = []
        for size in (250_000, 1_000_000):
            started = time.process_time()
            Masker().mask("pwd is " + piece * (size // len(piece)), "settings.ini")
            times.append(time.process_time() - started)
        print(f"{name}: {times[0]:.2f} s for 250 kB, {times[1]:.2f} s for 1 MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--matches", nargs="*", type=Path, default=[])
    parser.add_argument("--indexing", nargs="*", type=Path, default=[])
    arguments = parser.parse_args()
    recall()
    hostile()
    if arguments.matches:
        matches(arguments.matches)
    for folder in arguments.indexing:
        indexing(folder)


if __name__ == "__main__":
    main()
