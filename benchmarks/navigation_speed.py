"""How long definitions and references take, through the Python API.

    python benchmarks/navigation_speed.py CORPORA/linux --work DIR [--names 200] [--common NAME...]

The index is kept in DIR for later runs. Names are drawn from the outlines of random files. Each is asked for
once, with the index open, so none of its files has been parsed before. Processor time includes Git's.
"""

import argparse
import random
import time
from pathlib import Path
from statistics import median, quantiles

import psutil

import quoth
from quoth.lib.index.grammars import GRAMMARS
from quoth.lib.index.roles import suffix
from quoth.service.trees import indexed_trees

COMMON = [
    "kmalloc",
    "mutex_lock",
    "spin_lock_irqsave",
    "printk",
    "list_for_each_entry",
    "kfree",
    "device",
    "probe",
]


def child_seconds():
    """From the scheduler, as the usual counts move in steps of 10 ms. Linux only."""
    files = (Path(f"/proc/{child.pid}/schedstat") for child in psutil.Process().children())
    return sum(int(file.read_text().split()[0]) for file in files) / 1e9


def timed(action, *arguments, **options):
    """Milliseconds on the clock and on the processor, and the result."""
    children, clock, own = child_seconds(), time.perf_counter(), time.process_time()
    result = action(*arguments, **options)
    clock, own = time.perf_counter() - clock, time.process_time() - own
    return 1000 * clock, 1000 * (own + child_seconds() - children), result


def sample(q, count, seed):
    [tree] = indexed_trees(q.app, q.actor, "read", None)
    paths = sorted(path for path in tree.contents.files if suffix(path) in GRAMMARS)
    chance, names = random.Random(seed), {}
    while len(names) < count:
        if hits := q.outline(chance.choice(paths)):
            names[chance.choice(hits).scope.name] = None
    return list(names)


def report(label, rows):
    for kind, times in ("clock", [row[0] for row in rows]), ("processor", [row[1] for row in rows]):
        high = quantiles(times, n=20, method="inclusive")[-1]
        print(f"{label}, {kind}: median {median(times):.1f} ms, p95 {high:.1f}, most {max(times):.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--names", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--page", type=int, default=20)
    parser.add_argument("--common", nargs="+", default=COMMON)
    options = parser.parse_args()
    with quoth.open(options.work) as q:
        if not q.sources():
            q.add(options.folder, embed=False)
        first, *names = sample(q, options.names + 1, options.seed)
        q.references(first)
        for label, asked in ("random", names), ("common", options.common):
            for look_up in q.definitions, q.references:
                report(
                    f"{look_up.__name__}, {label}",
                    [timed(look_up, name, limit=options.page) for name in asked],
                )
        clock, _, hits = timed(q.references, options.common[0], count_all=True)
        print(f"counting {options.common[0]}: {hits.total} in {clock:.0f} ms; exact: {hits.total_is_exact}")


if __name__ == "__main__":
    main()
