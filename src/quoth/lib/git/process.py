"""Starting git: always an argument list, a known environment and a deadline."""

import os
import subprocess
import threading
import time
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO

from quoth.base.cancellation import Cancellation
from quoth.base.errors import Unavailable

LOCAL_TIMEOUT_SECONDS = 600
POLL_SECONDS = 0.1

_SYSTEM_VARIABLES = ("PATH", "SYSTEMROOT", "TEMP", "TMP", "TMPDIR", "GIT_EXEC_PATH")
# Set when Quoth runs inside a Git hook or alias; they would point git at another repository.
_REPOSITORY_VARIABLES = frozenset(
    {
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_COMMON_DIR",
        "GIT_DIR",
        "GIT_GRAFT_FILE",
        "GIT_INDEX_FILE",
        "GIT_NAMESPACE",
        "GIT_OBJECT_DIRECTORY",
        "GIT_PREFIX",
        "GIT_QUARANTINE_PATH",
        "GIT_SHALLOW_FILE",
        "GIT_WORK_TREE",
    }
)
_ALWAYS = {
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "LANGUAGE": "en",
    "LC_ALL": "C.UTF-8",
}
_NO_PROGRAMS = {"core.hooksPath": os.devnull, "core.fsmonitor": "false"}
# By default git flushes neither loose objects nor refs, and a row may name either. It needs Git 2.36.
_DURABLE = {"core.fsync": "objects,derived-metadata,reference", "core.fsyncMethod": "batch"}


@dataclass(frozen=True, slots=True)
class Outcome:
    status: int
    output: bytes
    # It can hold server paths and credentials, so only `reasons.reason_in` may show it.
    complaint: str

    @property
    def text(self) -> str:
        return self.output.decode(errors="replace").removesuffix("\n")


class OutOfTime(Unavailable):
    code = "history_timeout"


class Limit:
    """The time that several reads of history may take together."""

    def __init__(self, seconds: float, cancellation: Cancellation | None = None) -> None:
        self._deadline = time.monotonic() + seconds
        self._cancellation = cancellation or Cancellation()

    @contextmanager
    def restarted(self, seconds: float) -> Iterator[None]:
        """Give a part of the work its own time, which does not count against the rest."""
        left = self._deadline - time.monotonic()
        self._deadline = time.monotonic() + seconds
        try:
            yield
        finally:
            self._deadline = time.monotonic() + left

    def is_over(self) -> bool:
        return self._cancellation.is_over() or time.monotonic() >= self._deadline

    def check(self) -> None:
        self._cancellation.check()
        if time.monotonic() >= self._deadline:
            raise OutOfTime("Reading this much history takes too long.", "Narrow it to a path or a range.")


def isolated_environment(config: Mapping[str, str] | None = None) -> dict[str, str]:
    """An environment for Git with nothing of the machine's or the user's configuration."""
    system = {name: os.environ[name] for name in _SYSTEM_VARIABLES if name in os.environ}
    unset = {"GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.devnull}
    return _configured(system | unset, config)


def owner_environment(config: Mapping[str, str] | None = None) -> dict[str, str]:
    """An environment for Git with the user's own credential helpers, SSH agent, proxy and URL rewrites."""
    return _configured({k: v for k, v in os.environ.items() if k not in _REPOSITORY_VARIABLES}, config)


def _configured(environment: dict[str, str], config: Mapping[str, str] | None) -> dict[str, str]:
    # Through the environment, because arguments are visible to every user of the machine.
    count = int(environment.get("GIT_CONFIG_COUNT") or 0)
    for key, value in {**_NO_PROGRAMS, **_DURABLE, **(config or {})}.items():
        environment |= {f"GIT_CONFIG_KEY_{count}": key, f"GIT_CONFIG_VALUE_{count}": value}
        count += 1
    return environment | _ALWAYS | {"GIT_CONFIG_COUNT": str(count)}


def start(
    arguments: Sequence[str],
    environment: Mapping[str, str],
    *,
    stdin: int | IO[bytes] = subprocess.PIPE,
    stderr: int = subprocess.DEVNULL,
) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(
            ["git", *arguments], env=environment, stdin=stdin, stdout=subprocess.PIPE, stderr=stderr
        )
    except FileNotFoundError:
        raise Unavailable(
            "Git is not installed, or is not on PATH.", "Install Git 2.32 or later.", code="git_missing"
        ) from None


def run(
    arguments: Sequence[str],
    environment: Mapping[str, str],
    *,
    stdin: IO[bytes] | None = None,
    timeout: float = LOCAL_TIMEOUT_SECONDS,
    cancellation: Cancellation | None = None,
) -> Outcome:
    process = start(arguments, environment, stdin=stdin or subprocess.DEVNULL, stderr=subprocess.PIPE)
    deadline = time.monotonic() + timeout
    try:
        while time.monotonic() < deadline:
            try:
                output, complaint = process.communicate(timeout=POLL_SECONDS)
            except subprocess.TimeoutExpired:
                if cancellation is not None:
                    cancellation.check()
            else:
                return Outcome(process.returncode, output, complaint.decode(errors="replace"))
        raise Unavailable(
            f"Git did not finish within {timeout:g} seconds.",
            "Try again; for a slow remote, raise QUOTH_GIT_TIMEOUT_SECONDS.",
            code="git_timeout",
        )
    finally:
        if process.poll() is None:
            # Not kill: on this signal git removes its lock files.
            process.terminate()
            process.wait()


def records(
    arguments: Sequence[str], environment: Mapping[str, str], limit: Limit, stdin: IO[bytes] | None = None
) -> Generator[bytes, None, int]:
    """Git's output as it comes, split at NULs, and then its status. Closing this ends Git, so it reads no further."""
    process = start(arguments, {**environment, "GIT_FLUSH": "1"}, stdin=stdin or subprocess.DEVNULL)
    assert process.stdout is not None
    done = threading.Event()

    def watch() -> None:
        while not done.wait(POLL_SECONDS):
            if limit.is_over():
                process.kill()

    threading.Thread(target=watch, daemon=True).start()
    try:
        unfinished: list[bytes] = []
        while chunk := os.read(process.stdout.fileno(), 1 << 16):
            *whole, rest = chunk.split(b"\0")
            for record in whole:
                yield b"".join([*unfinished, record])
                unfinished.clear()
            unfinished.append(rest)
            limit.check()
        if process.wait() != 0:
            limit.check()
        if any(unfinished):
            yield b"".join(unfinished)
        return process.returncode
    finally:
        done.set()
        process.kill()
        process.communicate()
