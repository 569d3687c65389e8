import itertools
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from quoth.base.errors import Unavailable
from quoth.base.process_pool import LOOK_AHEAD_PER_WORKER, WorkerFailure, map_in_workers

MEGABYTE = 2**20

pytestmark = pytest.mark.new_interpreters


def act(order):
    match order:
        case "hang":
            time.sleep(60)
        case "slow":
            time.sleep(0.2)
        case "crash":
            os._exit(7)
        case "raise":
            raise ValueError("no good")
        case "grow":
            held = b"x" * (300 * MEGABYTE)
            time.sleep(60)
            return len(held)
        case "chatter":
            print("noise", flush=True)
            os.write(1, b"noise")
            os.write(2, b"noise")
            return sys.stdin.read()
        case "pid":
            return os.getpid()
    return order


def has_ended(pid):
    for _ in range(200):
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.05)
    return False


def test_results_keep_their_order():
    orders = ["slow", *range(30), b"x" * MEGABYTE, None]
    assert list(map_in_workers(act, orders, workers=2)) == orders


def test_each_failure_costs_only_its_item():
    orders = [1, "crash", 2, "raise", 3, "grow", 4]
    assert list(map_in_workers(act, orders, workers=1, memory=200 * MEGABYTE)) == [
        *(1, WorkerFailure("crash", "exit status 7")),
        *(2, WorkerFailure("error", "ValueError: no good")),
        *(3, WorkerFailure("memory")),
        4,
    ]


def test_a_timeout_costs_only_its_item():
    results = map_in_workers(time.sleep, [0, 60, 0], workers=1, timeout=0.5)
    assert list(results) == [None, WorkerFailure("timeout"), None]


def test_progress_restarts_the_clock():
    steps = "import time, quoth.base.process_pool as pool\nfor _ in range(12): time.sleep(0.1); pool.restart_clock()"
    assert list(map_in_workers(exec, [steps], timeout=0.6)) == [None]


def test_stray_output_reaches_neither_results_nor_terminal(capfd):
    assert list(map_in_workers(act, ["chatter", 1], workers=1)) == ["", 1]
    assert capfd.readouterr() == ("", "")


def test_look_ahead_is_bounded():
    numbers = itertools.count()
    results = map_in_workers(abs, numbers, workers=2)
    assert next(results) == 0
    results.close()
    assert next(numbers) <= 2 * LOOK_AHEAD_PER_WORKER


def test_closing_ends_a_busy_worker():
    results = map_in_workers(act, ["pid", "hang"], workers=1)
    pid = next(results)
    results.close()
    assert has_ended(pid)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_a_worker_killed_while_starting_fails_only_its_item(tmp_path, monkeypatch):
    (python := tmp_path / "python").write_text("#!/bin/sh\nkill -9 $$\n")
    python.chmod(0o700)
    monkeypatch.setattr(sys, "executable", str(python))

    assert [failure.kind for failure in map_in_workers(abs, [1, 2], workers=1)] == ["crash", "crash"]


def test_workers_start_only_for_items(monkeypatch):
    monkeypatch.setattr(sys, "executable", "no-such-python")
    assert list(map_in_workers(abs, [])) == []
    with pytest.raises(Unavailable, match="could not start"):
        list(map_in_workers(abs, [1]))


def test_neither_the_script_nor_its_folder_is_imported(tmp_path):
    (tmp_path / "colorsys.py").write_text("open('imported', 'w')")
    (tmp_path / "script.py").write_text(
        "from quoth.base.process_pool import map_in_workers\n"
        "open('runs', 'a').write('x')\n"
        "print(list(map_in_workers(eval, ['__import__(\"colorsys\").ONE_THIRD > 0'])))\n"
    )
    environment = {**os.environ, "PYTHONPATH": "."}
    output = subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, env=environment)
    assert output.strip() == b"[True]"
    assert (tmp_path / "runs").read_text() == "x"
    assert not (tmp_path / "imported").exists()


@pytest.mark.parametrize("ending", [signal.SIGTERM] + [signal.SIGINT] * (os.name == "posix"))
def test_workers_end_with_their_parent(ending):
    script = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "from quoth.base.process_pool import map_in_workers\n"
        "orders = ['__import__(\"os\").getpid()', '__import__(\"time\").sleep(60)']\n"
        "for pid in map_in_workers(eval, orders, workers=1): print(pid, flush=True)\n"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        pid = int(parent.stdout.readline())
        parent.send_signal(ending)
        assert has_ended(pid)
