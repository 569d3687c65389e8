"""Indexing, syncing and searching the Linux kernel, beside ripgrep and git grep in the same run.

    python benchmarks/search_speed.py CORPORA/linux [--work DIR]

The folder is a Git repository with its files checked out, and is not written to. With --work, the index is
kept there, and a later run measures searches and a sync only. Needs `rg`, and Linux or macOS.
"""

import argparse
import os
import resource
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import psutil

import quoth

RARE = """
    kvm_mmu_zap_collapsible_sptes tcp_fastopen_cookie_gen ext4_mb_new_inode_pa xfs_reflink_remap_prep
    btrfs_defrag_file nf_conntrack_hash_check_insert io_uring_cancel_generic sched_core_get i915_gem_shrink_all
    usb_hcd_giveback_urb bpf_jit_binary_pack_alloc oom_reap_task_mm EXT4_FEATURE_INCOMPAT_CASEFOLD
    drm_atomic_helper_commit_tail_rpm zswap_frontswap_store frobnicate_widget_table QuothTheRaven
    mutex_lock_speculative tcp_send_pigeon xyzzy_plugh_42
""".split()  # noqa: SIM905
COMMON = [
    *("mutex_lock", "kmalloc", "spin_lock_irqsave", "return -EINVAL", "struct device"),
    *("EXPORT_SYMBOL_GPL", "printk", "unsigned long", "list_for_each_entry", "static"),
]
QUESTIONS = [
    "how does the OOM killer choose a victim",
    "TCP congestion window after a retransmission timeout",
    "where are huge pages split",
    "ext4 journal commit",
    "RCU grace period detection",
    "load balancing between CPUs in the scheduler",
    "USB hub port reset",
    "how is a module signature verified",
    "page cache readahead window size",
    "futex_wait",
    "eBPF verifier pointer arithmetic checks",
    "What happens when a device driver probe function returns a deferral error?",
    "NVMe queue timeout handling",
    "cgroup memory limit reclaim",
    "random number generator entropy pool initialization",
    "copy on write page fault",
    "netfilter connection tracking hash table resize",
    "suspend to RAM freezing user processes",
    "inotify event queue overflow",
    "KVM nested virtualization VM exit",
]
EVERYTHING = 1_000_000


def timed(action, *arguments, **options):
    started = time.perf_counter()
    result = action(*arguments, **options)
    return time.perf_counter() - started, result


def git(folder, *arguments, **options):
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"]
    command = ["git", "-C", folder, *identity, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options).stdout.strip()


def ripgrep(folder, text):
    command = ["rg", "--no-ignore", "--hidden", "--glob=!.git", "--null", "-nF", "-e", text, "."]
    return subprocess.run(command, cwd=folder, capture_output=True, check=False).stdout


def places(output):
    rows = (line.partition(b"\0") for line in output.split(b"\n") if line)
    return {(path.decode().removeprefix("./"), int(rest.partition(b":")[0])) for path, _, rest in rows}


def processor_seconds():
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


@contextmanager
def peak_memory():
    """Resident bytes of this process and all its children, sampled."""
    peak, done = [0], threading.Event()

    def sample():
        while not done.wait(0.5):
            try:
                family = [psutil.Process(), *psutil.Process().children(recursive=True)]
                peak[0] = max(peak[0], sum(process.memory_info().rss for process in family))
            except psutil.Error:
                continue

    threading.Thread(target=sample, daemon=True).start()
    yield peak
    done.set()


def measure_indexing(q, clone, home):
    def grep():
        before = processor_seconds()
        return timed(git, clone, "grep", "-nF", RARE[0], "HEAD")[0], processor_seconds() - before

    greps = [grep(), grep()]
    before = processor_seconds()
    with peak_memory() as peak:
        seconds, _ = timed(q.add, clone, name="linux", embed=False)
    processor = processor_seconds() - before
    grep_seconds, grep_processor = map(median, zip(*greps, grep(), strict=True))
    text = sum(int(line.split()[3]) for line in git(clone, "ls-tree", "-rl", "HEAD").splitlines())
    index = sum(part.stat().st_size for part in home.rglob("*.part"))
    print(f"indexing: {seconds:.0f} s = {seconds / grep_seconds:.0f} x one git grep ({grep_seconds:.1f} s)")
    print(
        f"  processor time: {processor:.0f} s = {processor / grep_processor:.0f} x ({grep_processor:.1f} s)"
    )
    print(
        f"  peak memory {peak[0] / 1e6:.0f} MB; index {index / 1e6:.0f} MB = {index / text:.1%} of the text"
    )
    return seconds


def commit_ten_files(clone, scratch):
    environment = os.environ | {"GIT_INDEX_FILE": str(scratch / "git-index")}
    git(clone, "read-tree", "HEAD", env=environment)
    sources = [path for path in git(clone, "ls-files", env=environment).splitlines() if path.endswith(".c")]
    marker = f"changed_at_{time.time_ns()}"
    for path in sources[:: len(sources) // 10][:10]:
        text = f"{git(clone, 'show', f'HEAD:{path}')}\nint {marker};\n"
        blob = git(clone, "hash-object", "-w", "--stdin", input=text)
        git(clone, "update-index", "--cacheinfo", f"100644,{blob},{path}", env=environment)
    commit = git(clone, "commit-tree", git(clone, "write-tree", env=environment), "-p", "HEAD", "-m", marker)
    git(clone, "update-ref", "HEAD", commit)
    return marker


def measure_searches(q, folder):
    for mode in ("exact", "ranked"):
        q.search("warm_up", ["linux"], mode)
    ripgrep(folder, "warm_up")
    scans = []
    for label, mode, queries, limit in [
        ("rare or absent, all matches", "exact", RARE, EVERYTHING),
        ("common, best 50", "exact", COMMON, 50),
        ("ranked, best 10", "ranked", QUESTIONS, 10),
        ("ranked, best 50", "ranked", QUESTIONS, 50),
    ]:
        ours, theirs = [], []
        for query in queries:
            # No result is cached, so a repeat differs only in what the operating system holds in memory.
            runs = [timed(q.search, query, ["linux"], mode, limit) for _ in range(3)]
            ours.append(median(seconds for seconds, _ in runs))
            if mode == "exact":
                seconds, output = timed(ripgrep, folder, query)
                theirs.append(seconds)
                found, expected = {(hit.path, hit.start_line) for hit in runs[0][1]}, places(output)
                assert found <= expected and len(found) == min(limit, len(expected)), query
        # ripgrep cannot rank: its part is the time of one scan that prints next to nothing.
        scans = scans or theirs
        peer, own = median(theirs or scans) * 1e3, median(ours) * 1e3
        print(
            f"{label}: {own:.1f} ms (slowest {max(ours) * 1e3:.0f}), ripgrep {peer:.0f} ms, {peer / own:.0f} x"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--work", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = (arguments.work or Path(scratch)).absolute()
        clone, home = work / "linux.git", work / "home"
        if not clone.exists():
            git(".", "clone", "--bare", arguments.folder, clone)
        with quoth.open(home) as q:
            first = None if q.sources() else measure_indexing(q, clone, home)
            measure_searches(q, arguments.folder)
            marker = commit_ten_files(clone, Path(scratch))
            seconds, _ = timed(q.sync, "linux")
            assert len(q.search(marker, ["linux"], "exact", 50)) == 10
            print(
                f"ten-file sync: {seconds:.1f} s" + (f" = {seconds / first:.1%} of indexing" if first else "")
            )
    print(f"load average: {os.getloadavg()[1]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
