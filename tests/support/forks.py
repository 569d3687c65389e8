"""Real Python processes that start in milliseconds, as they are forked from one that has done the imports.

Each is a child of the tests' process, with pipes, signals and an exit status as from `subprocess.Popen`.
That takes Linux. Elsewhere they are ordinary new interpreters.
"""

import ctypes
import json
import os
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path

_PR_SET_CHILD_SUBREAPER = 36
_ONE_AT_A_TIME = threading.Lock()
# As it was before any test changed it.
_ENVIRONMENT = dict(os.environ)


class ForkServer:
    """Starts at its first use. The modules are named as fork_server.py takes them."""

    def __init__(self, *modules):
        self._modules = modules

    def popen(self, command, **options):
        """`subprocess.Popen`, for `python -P -m MODULE ...` and `python -P -c CODE ...`."""
        assert command[:2] == [sys.executable, "-P"], command
        if sys.platform != "linux":
            return subprocess.Popen(command, **options)
        return _Forked(self, command, **options)

    def fork(self, request, streams):
        """The id of a new child process."""
        with _ONE_AT_A_TIME:
            link = self._link
            with _adopting_orphans():
                socket.send_fds(link, [json.dumps(request).encode()], streams)
                child, adopted = link.recv(100), link.recv(100)
        assert adopted, "the fork server has ended"
        return int(child)

    @cached_property
    def _link(self):
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        script = Path(__file__).with_name("fork_server.py")
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", script, str(theirs.fileno()), *self._modules],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                # A fork would inherit the pool of threads without the threads.
                env=_ENVIRONMENT | {"OPENBLAS_NUM_THREADS": "1"},
            )
        return ours


class _Forked(subprocess.Popen):
    def __init__(self, server, command, **options):
        assert options.keys() <= {"cwd", "env", "encoding", "stdin", "stdout", "stderr"}, options
        self._server = server
        super().__init__(command, **options)

    def _execute_child(self, command, _executable, _before, _close, _passed, cwd, env, *rest):
        """The one step of Popen that differs. It gets each pipe as its reading and its writing end, or -1."""
        pipes = rest[3:9]
        childs_ends = pipes[0], pipes[3], pipes[5]
        request = {
            "arguments": [os.fspath(argument) for argument in command[2:]],
            "folder": os.fspath(cwd or Path.cwd()),
            "environment": dict(os.environ if env is None else env),
        }
        with ExitStack() as stack:
            stack.callback(self._close_pipe_fds, *pipes)
            streams = [own if end == -1 else end for own, end in enumerate(childs_ends)]
            self.pid = self._server.fork(request, streams)
        self._child_created = True


@contextmanager
def _adopting_orphans():
    prctl = ctypes.CDLL(None).prctl
    prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    try:
        yield
    finally:
        prctl(_PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0)
