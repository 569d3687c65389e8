"""Processor time to embed a folder's passages, for this checkout or, through PYTHONPATH, an earlier release.

    python benchmarks/encoders.py FOLDER

It adds the folder with and without vectors, on one core, and prints the difference.
"""

import os
import sys
import tempfile
import time

import quoth


def seconds_to_add(folder, *, embed):
    with tempfile.TemporaryDirectory() as home, quoth.open(home) as q:
        started = time.process_time()
        source = q.add(folder, embed=embed)
        assert source.vector_state == ("ready" if embed else "off")
        return time.process_time() - started


def main():
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    # The first run pays for imports.
    plain = min(seconds_to_add(sys.argv[1], embed=False) for _ in range(2))
    print(f"{seconds_to_add(sys.argv[1], embed=True) - plain:.1f} s to embed, {plain:.1f} s for the rest")


if __name__ == "__main__":
    main()
