"""Two servers and three workers under faults, and an audit of what they did. See docs/benchmarks.md.

usage: .ci/with-postgres python -m benchmarks.faults {sqlite,postgresql} [--turns 1000] [--seed 1]

It exits with 1 if the audit finds anything, and then keeps the data folder and the logs.
"""

import argparse
import shutil
import signal
import sys
import tempfile
import time
from pathlib import Path

from tests.faults.run import Plan, Run

SHOWN = 5


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("engine", choices=["sqlite", "postgresql"])
    parser.add_argument("--turns", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    # So that the run's processes are ended with it.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder, started = Path(tempfile.mkdtemp(prefix="quoth-faults-")), time.monotonic()
    print(f"In {folder}", flush=True)

    run = Run(options.engine, folder, Plan.of(options.turns, options.seed)).go()

    for name, counts in run.counts.items():
        print(f"{name}: {counts}")
    for check, problems in run.problems.items():
        print(f"FAILED {check}, {len(problems)} times:", *problems[:SHOWN], sep="\n  ")
    if run.problems:
        sys.exit(1)
    print(f"Every check holds, after {time.monotonic() - started:.0f} seconds.")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
