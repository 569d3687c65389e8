"""An ordered, lazy map over worker processes, where one bad item costs only itself.

multiprocessing and the pools built on it either fork, which is unsafe beside threads, or run the caller's
`__main__` again. These workers are fresh interpreters that import only the function's own module.
"""

import contextlib
import faulthandler
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Literal, TypeVar

from quoth.base.errors import Unavailable

Item = TypeVar("Item")
Result = TypeVar("Result")

LOOK_AHEAD_PER_WORKER = 4
_TICK_SECONDS = 0.05
_BOOTSTRAP = "import sys; sys.path[:] = sys.argv[1:]; from quoth.base.process_pool import _serve; _serve()"


@dataclass(frozen=True, slots=True)
class WorkerFailure:
    """Why one item has no result. "error" means that the function raised, and `detail` says what."""

    kind: Literal["timeout", "memory", "crash", "error"]
    detail: str = ""


def restart_clock() -> None:
    """Called by a mapped function after a step of long work, to get the full timeout for the next step."""
    if _link:
        _send(_link.replies, b"")
        _link.arm_backstop()


def usable_cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def map_in_workers(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    workers: int | None = None,
    timeout: float | None = None,
    memory: int | None = None,
) -> Generator[Result | WorkerFailure, None, None]:
    """Yield `function(item)` for each item, in order.

    `function` is a module-level function, or a `functools.partial` of one. `timeout` is seconds for an item,
    and `memory` is resident bytes for a worker. `items` is consumed in the caller's thread, at most
    LOOK_AHEAD_PER_WORKER for each worker ahead of the results. Raises Unavailable if no worker can start.
    """
    size = workers or min(usable_cores(), 8)
    pool = _Pool(function, size, timeout, memory)
    replies: deque[queue.SimpleQueue[bytes | Exception]] = deque()
    try:
        for item in items:
            replies.append(pool.submit(pickle.dumps(item, pickle.HIGHEST_PROTOCOL)))
            if len(replies) >= size * LOOK_AHEAD_PER_WORKER:
                yield _wait_for(replies.popleft())
        while replies:
            yield _wait_for(replies.popleft())
    finally:
        pool.close()


def _wait_for(reply: queue.SimpleQueue[bytes | Exception]) -> Any:
    while True:
        try:
            # On Windows, Ctrl-C cannot interrupt a wait that has no timeout.
            outcome = reply.get(timeout=0.2)
        except queue.Empty:
            continue
        if isinstance(outcome, Exception):
            raise outcome
        return pickle.loads(outcome)


class _Worker:
    """One process, used by one thread and watched by another."""

    def __init__(self, import_path: list[str]) -> None:
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _BOOTSTRAP, *import_path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment,
        )
        self.pid = self.process.pid
        self.lock = threading.Lock()
        self.seconds_on_item: float | None = None
        self.verdict: WorkerFailure | None = None

    def load(self, function: bytes, timeout: float | None) -> None:
        assert self.process.stdout
        # A sitecustomize module may have printed before the worker took its pipes.
        while self.process.stdout.read(1) not in (b"\0", b""):
            pass
        reply = self.exchange(pickle.dumps((function, timeout)))
        if reply is None and self.process.wait() < 0:
            # Killed while starting, which is no fault of the installation: only its one item fails.
            return
        started = pickle.loads(reply) if reply else f"it ended with status {self.process.wait()}"
        if not isinstance(started, int):
            raise Unavailable(f"A worker process could not start: {started}.", "Check Quoth's installation.")
        # In a Windows virtual environment, the process that we started is only a launcher.
        self.pid = started

    def run(self, item: bytes) -> bytes:
        self.seconds_on_item = 0.0
        reply = self.exchange(item)
        with self.lock:
            self.seconds_on_item = None
        if reply is None:
            self.verdict = self.verdict or WorkerFailure("crash", f"exit status {self.process.wait()}")
        return reply or pickle.dumps(self.verdict)

    def exchange(self, message: bytes) -> bytes | None:
        assert self.process.stdin and self.process.stdout
        try:
            _send(self.process.stdin, message)
        except OSError:
            return None
        while (reply := _receive(self.process.stdout)) == b"":
            with self.lock:
                self.seconds_on_item = 0.0
        return reply

    def resident_bytes(self) -> int:
        import psutil

        try:
            return psutil.Process(self.pid).memory_info().rss
        except psutil.Error:
            return 0

    def enforce(self, timeout: float | None, memory: int | None) -> None:
        with self.lock:
            if self.seconds_on_item is None or self.verdict:
                return
            # Counting ticks, not reading a clock, leaves out the time that a laptop spends asleep.
            self.seconds_on_item += _TICK_SECONDS
            if timeout is not None and self.seconds_on_item > timeout:
                self.verdict = WorkerFailure("timeout")
            elif memory is not None and self.resident_bytes() > memory:
                self.verdict = WorkerFailure("memory")
            if self.verdict:
                self.process.kill()

    def stop(self) -> None:
        self.process.kill()
        with contextlib.suppress(OSError), self.process:
            pass


class _Pool:
    def __init__(
        self, function: Callable[..., Any], size: int, timeout: float | None, memory: int | None
    ) -> None:
        self.function = pickle.dumps(function)
        self.import_path = _import_path(function)
        self.size, self.timeout, self.memory = size, timeout, memory
        self.tasks: queue.SimpleQueue[tuple[bytes, queue.SimpleQueue[bytes | Exception]] | None]
        self.tasks = queue.SimpleQueue()
        self.threads: list[threading.Thread] = []
        self.workers: set[_Worker] = set()
        self.idle = threading.Semaphore(0)
        self.lock = threading.Lock()
        self.closed = threading.Event()

    def submit(self, item: bytes) -> queue.SimpleQueue[bytes | Exception]:
        reply: queue.SimpleQueue[bytes | Exception] = queue.SimpleQueue()
        self.tasks.put((item, reply))
        if not self.threads and (self.timeout is not None or self.memory is not None):
            threading.Thread(target=self._watch, name="quoth-worker-limits", daemon=True).start()
        if len(self.threads) < self.size and not self.idle.acquire(blocking=False):
            thread = threading.Thread(target=self._feed, name="quoth-worker", daemon=True)
            thread.start()
            self.threads.append(thread)
        return reply

    def close(self) -> None:
        with self.lock:
            self.closed.set()
            for worker in self.workers:
                worker.process.kill()
        for _ in self.threads:
            self.tasks.put(None)
        if not sys.is_finalizing():
            for thread in self.threads:
                thread.join()

    def _feed(self) -> None:
        worker: _Worker | None = None
        while (task := self.tasks.get()) and not self.closed.is_set():
            item, reply = task
            outcome: bytes | Exception
            try:
                if worker and not self._is_fit(worker):
                    self._retire(worker)
                    worker = None
                if worker is None:
                    worker = self._start()
                    worker.load(self.function, self.timeout)
                outcome = worker.run(item)
            except Exception as error:
                outcome = error
            self.idle.release()
            reply.put(outcome)
        if worker:
            self._retire(worker)

    def _is_fit(self, worker: _Worker) -> bool:
        if worker.verdict or worker.process.poll() is not None:
            return False
        # Memory that an earlier item left behind must not count against the next.
        return self.memory is None or worker.resident_bytes() < self.memory / 2

    def _start(self) -> _Worker:
        with self.lock:
            try:
                worker = _Worker(self.import_path)
            except OSError as error:
                raise Unavailable(f"A worker process could not start: {error}.") from error
            self.workers.add(worker)
            if self.closed.is_set():
                worker.process.kill()
        return worker

    def _retire(self, worker: _Worker) -> None:
        with self.lock:
            self.workers.discard(worker)
        worker.stop()

    def _watch(self) -> None:
        while not self.closed.wait(_TICK_SECONDS):
            with self.lock:
                workers = list(self.workers)
            for worker in workers:
                worker.enforce(self.timeout, self.memory)


def _import_path(function: Callable[..., Any]) -> list[str]:
    """Ours, without the current directory, unless Quoth or the function itself came from there."""
    try:
        here = Path.cwd().resolve()
    except OSError:
        here = None
    path = [entry for entry in sys.path if Path(entry).is_absolute() and Path(entry).resolve() != here]
    for name in (__name__, getattr(function, "func", function).__module__):
        if file := getattr(sys.modules.get(name), "__file__", None):
            root = Path(file).absolute().parents[name.count(".") + (Path(file).stem == "__init__")]
            if str(root) not in path:
                path.append(str(root))
    return path


def _send(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(len(message).to_bytes(8, "big"))
    pipe.write(message)
    pipe.flush()


def _receive(pipe: IO[bytes]) -> bytes | None:
    header = pipe.read(8)
    if len(header) < 8:
        return None
    size = int.from_bytes(header, "big")
    message = pipe.read(size)
    return message if len(message) == size else None


@dataclass(frozen=True, slots=True)
class _Link:
    replies: IO[bytes]
    timeout: float | None

    def arm_backstop(self) -> None:
        # Native code that holds the GIL keeps _listen from seeing the parent go. This timer needs no GIL.
        if sys.platform != "linux" and self.timeout is not None:
            faulthandler.dump_traceback_later(2 * self.timeout + 60, exit=True)


# Set only in a worker.
_link: _Link | None = None


def _serve() -> None:
    """The worker's side."""
    global _link
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    replies.write(b"\0")
    replies.flush()

    pickled_function, timeout = pickle.loads(inbox.get())
    try:
        function = pickle.loads(pickled_function)
    except Exception as error:
        _send(replies, pickle.dumps(repr(error)))
        os._exit(1)
    _send(replies, pickle.dumps(os.getpid()))
    if sys.platform == "linux":
        _die_with_parent()
    _link = _Link(replies, timeout)
    while True:
        item = inbox.get()
        _link.arm_backstop()
        reply = _call(function, item)
        faulthandler.cancel_dump_traceback_later()
        _send(replies, reply)
        del item, reply


def _listen(requests: IO[bytes], inbox: queue.SimpleQueue[bytes]) -> None:
    while (message := _receive(requests)) is not None:
        inbox.put(message)
    os._exit(0)


def _die_with_parent() -> None:
    import ctypes

    pr_set_pdeathsig = 1
    ctypes.CDLL(None).prctl(pr_set_pdeathsig, signal.SIGKILL)


def _call(function: Callable[[Any], Any], item: bytes) -> bytes:
    try:
        return pickle.dumps(function(pickle.loads(item)), pickle.HIGHEST_PROTOCOL)
    except MemoryError:
        return pickle.dumps(WorkerFailure("memory"))
    except Exception as error:
        return pickle.dumps(WorkerFailure("error", f"{type(error).__name__}: {error}"))
