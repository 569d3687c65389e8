"""Whole-process time of `quoth ask --in FOLDER` with no model, beside `git grep` and a bare start of Python.

    python benchmarks/first_answer.py FOLDER [--vectors] [--runs N]

FOLDER is a Git checkout of Django. The first answer starts from an empty data folder. Needs Linux or macOS.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

QUESTIONS = [
    "How long does a session cookie last by default?",
    "Which password hasher is used by default?",
    "What does select_for_update do?",
    "How are CSRF tokens masked?",
    "What is the default value of DATA_UPLOAD_MAX_NUMBER_FIELDS?",
]


def timed(command, environment):
    """Seconds on the clock and of processor time, and the output."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    wall, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode:
        raise SystemExit(f"{command} exited with {done.returncode}:\n{done.stderr}")
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, done.stdout


def report(name, runs, target=None):
    wall, cpu = (statistics.median(run[column] for run in runs) for column in (0, 1))
    print(f"{name:32}{wall:8.2f}{cpu:8.2f}{target or '':>8}", flush=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--vectors", action="store_true", help="also embed the folder, which takes minutes")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    folder = options.folder.resolve()
    questions = list(islice(cycle(QUESTIONS), options.runs))
    quoth = [sys.executable, "-m", "quoth"]

    with tempfile.TemporaryDirectory() as scratch:
        # An installed program has its bytecode, so one untimed run compiles it.
        environment = {"PYTHONPYCACHEPREFIX": f"{scratch}/bytecode", **os.environ}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        Path(scratch, "tiny").mkdir()
        Path(scratch, "tiny", "a.py").write_text("greeting = 1\n")
        timed(
            [*quoth, "ask", "greeting", "--in", f"{scratch}/tiny"],
            environment | {"QUOTH_HOME": f"{scratch}/warm"},
        )
        environment["QUOTH_HOME"] = f"{scratch}/home"

        def ask(question, *more):
            return timed([*quoth, "ask", question, "--in", folder, *more], environment)

        print(f"{'Median seconds':32}{'clock':>8}{'CPU':>8}{'target':>8}")
        report("Python, doing nothing", [timed([sys.executable, "-c", ""], environment) for _ in questions])
        grep = ["git", "-C", folder, "grep", "-i", "-c", "session.*cookie", "HEAD"]
        report("git grep over the commit", [timed(grep, environment) for _ in questions])
        report("First answer", [ask(QUESTIONS[0])], 25)
        report("Later answers", [ask(question) for question in questions], 1.5)
        if options.vectors:
            report("Embedding", [timed([*quoth, "add", folder], environment)])
            if degraded := json.loads(ask(QUESTIONS[0], "--json")[2])["degraded"]:
                raise SystemExit(f"Vectors are not in use: {degraded}")
            report("Later answers, with vectors", [ask(question) for question in questions], 3)


if __name__ == "__main__":
    main()
