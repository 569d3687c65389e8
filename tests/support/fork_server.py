"""The server's side of forks.py. It imports modules once, and then forks a process for each request.

usage: python fork_server.py SOCKET_DESCRIPTOR MODULE...

A module named as `package.*` stands for all that the package holds.
"""

import atexit
import gc
import importlib
import json
import os
import pkgutil
import runpy
import signal
import socket
import sys
import threading
import traceback
from contextlib import suppress

LONGEST_REQUEST = 2**20


def preload(name):
    module = importlib.import_module(name.removesuffix(".*"))
    if name.endswith(".*"):
        for found in pkgutil.iter_modules(module.__path__, f"{module.__name__}."):
            # Alembic's scripts can be imported only by Alembic, and some modules need an extra.
            if not found.name.endswith(".migrations"):
                with suppress(ModuleNotFoundError):
                    preload(f"{found.name}.*" if found.ispkg else found.name)


def wait_for_work(link):
    """Returns only in a new process, with the request that it is to run."""
    while True:
        request, streams, _, _ = socket.recv_fds(link, LONGEST_REQUEST, 3)
        if not request:
            os._exit(0)
        # The process in between ends at once, so that the tests' process adopts the new one.
        if (between := os.fork()) == 0:
            if (child := os.fork()) == 0:
                link.close()
                return json.loads(request), streams
            link.send(str(child).encode())
            os._exit(0)
        os.waitpid(between, 0)
        for stream in streams:
            os.close(stream)
        link.send(b"adopted")


def take_place(request, streams):
    """Become what a newly started interpreter would be."""
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    # The old objects remember what kind of file they were opened on.
    sys.stdin = sys.__stdin__ = os.fdopen(0, closefd=False)
    sys.stdout = sys.__stdout__ = os.fdopen(1, "w", closefd=False)
    sys.stderr = sys.__stderr__ = os.fdopen(2, "w", buffering=1, errors="backslashreplace", closefd=False)
    os.chdir(request["folder"])
    os.environ.clear()
    os.environ.update(request["environment"])
    signal.signal(signal.SIGINT, signal.default_int_handler)


def run(arguments):
    """Run `-m MODULE ...` or `-c CODE ...`, and return the exit status."""
    option, target, *rest = arguments
    sys.argv = [option, *rest]
    try:
        if option == "-m":
            runpy.run_module(target, run_name="__main__", alter_sys=True)
        else:
            exec(target, {"__name__": "__main__"})
    except SystemExit as ending:
        if not isinstance(ending.code, int | None):
            print(ending.code, file=sys.stderr)
            return 1
        return ending.code or 0
    except BaseException:
        traceback.print_exc()
        return 1
    return 0


def end(status):
    """As Python ends, but without freeing every object, which would copy all the shared memory."""
    threading._shutdown()
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()
    os._exit(status)


def main():
    link = socket.socket(fileno=int(sys.argv[1]))
    # It ends when the tests' process closes the socket.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()
    for name in sys.argv[2:]:
        preload(name)
    gc.freeze()
    gc.enable()
    request, streams = wait_for_work(link)
    take_place(request, streams)
    end(run(request["arguments"]))


if __name__ == "__main__":
    main()
