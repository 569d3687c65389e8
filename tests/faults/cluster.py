"""The processes of a fault run. Only what is started here is ever signalled, and by its id."""

import multiprocessing.connection
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

from tests.faults import witness
from tests.support.server import wait_for

# Each process is forked from one that has only imported these, which saves it seconds of processor time.
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        *(
            "quoth.interfaces.cli",
            "quoth.interfaces.client.local",
            "quoth.interfaces.api.application",
            "quoth.interfaces.api.server",
            "quoth.lib.llm.transport",
        ),
        *(
            "quoth.answers.answering.explore",
            "quoth.answers.answering.quotes",
            "psycopg",
            "sqlalchemy.dialects.postgresql",
        ),
        __name__,
    ]
)
# Starting a process collects the status of every other, and a status can be read only once.
_COLLECTING = threading.Lock()


class Node:
    """`quoth serve` or `quoth worker`, which can be started again. Each life has a name of its own."""

    def __init__(self, label, command, folder, settings):
        self.label, self.command = label, command
        self.name = self.process = None
        self.killed = []
        self._folder, self._settings = folder, settings
        self._lives = 0
        self._url = None

    def start(self):
        self._lives += 1
        self.name, self._url = f"{self.label}.{self._lives}", None
        self.log = self._folder / f"{self.name}.log"
        self.log.touch()
        process = _FORKS.Process(target=_live, args=(self.name, self.command, self.log, self._settings))
        with _COLLECTING:
            process.start()
        self.process = process

    @property
    def is_up(self):
        return self.process is not None and "Quoth is " in self.log.read_text()

    @property
    def url(self):
        """None unless it is serving."""
        if (
            self.process
            and not self._url
            and (found := re.search(r"serving at .*:(\d+)", self.log.read_text()))
        ):
            self._url = f"http://127.0.0.1:{found[1]}"
        return self.process and self._url

    def check(self):
        process = self.process
        assert not process or _status(process) is None, (
            f"{self.name} ended by itself: {self.log.read_text()[-500:]}"
        )

    def pause(self):
        """With its children, as when a machine freezes."""
        os.killpg(self.process.pid, signal.SIGSTOP)

    def resume(self):
        os.killpg(self.process.pid, signal.SIGCONT)

    def kill(self):
        """Its children live on, as when the kernel runs out of memory."""
        process, self.process = self.process, None
        self.killed.append(self.name)
        process.kill()
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGCONT)
        _status(process, seconds=60)

    def close(self):
        if (process := self.process) and _status(process) is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.kill()
            _status(process, seconds=60)
        self.process = None


def stop_all(nodes):
    """In good order. Returns the names of those that failed to."""
    for node in nodes:
        node.process.terminate()
    return [node.name for node in nodes if _status(node.process, seconds=60) != 0]


def _status(process, seconds=0):
    """None if it is still alive after this long."""
    multiprocessing.connection.wait([process.sentinel], seconds)
    with _COLLECTING:
        return process.exitcode


def wait_until_up(nodes):
    wait_for(lambda: all(node.check() or node.is_up for node in nodes))


def _live(name, command, log, settings):
    from quoth.interfaces.cli import main

    os.setsid()
    output = os.open(log, os.O_WRONLY | os.O_APPEND)
    os.dup2(output, 1)
    os.dup2(output, 2)
    for inherited in [key for key in os.environ if key.startswith("QUOTH_")]:
        del os.environ[inherited]
    os.environ |= {f"QUOTH_{key.upper()}": str(value) for key, value in settings.items() if value is not None}
    witness.introduce(name)
    threading.Thread(target=_end_with_the_run, daemon=True).start()
    sys.argv = ["quoth", *command]
    main()


def _end_with_the_run():
    multiprocessing.parent_process().join()
    os.killpg(0, signal.SIGKILL)


class Postgres:
    """A server of the run's own, on a private socket, from the programs in QUOTH_TEST_POSTGRES_BIN."""

    def __init__(self, parent=None):
        self._programs = Path(os.environ["QUOTH_TEST_POSTGRES_BIN"])
        self._parent = parent
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="quoth-faults-", dir=self._parent))
        self.url = f"postgresql://quoth@/postgres?host={self._folder}"
        try:
            if self._user:
                shutil.chown(self._folder, self._user)
            self._run("initdb", "-U", "quoth", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync")
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        with suppress(subprocess.CalledProcessError):
            self.stop("immediate")
        shutil.rmtree(self._folder)

    def start(self):
        # The machine stays up, so what was written needs no flush to outlast the server.
        self._run(
            "pg_ctl", "start", "-l", "log", "-o", f"-c listen_addresses= -c fsync=off -k {self._folder}"
        )

    def stop(self, mode):
        """ "fast" is an orderly stop, and "immediate" a crash that the next start must recover from."""
        self._run("pg_ctl", "stop", "-m", mode)

    def _run(self, program, *arguments):
        command = [self._programs / program, *arguments, "-D", "data"]
        subprocess.run(command, cwd=self._folder, user=self._user, check=True, stdout=subprocess.DEVNULL)
