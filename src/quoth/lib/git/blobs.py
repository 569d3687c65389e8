"""Reading blobs through long-lived `git cat-file` processes."""

import subprocess
import threading
from collections import OrderedDict
from pathlib import Path

from quoth.base.errors import Damaged
from quoth.lib.git import process
from quoth.lib.git.soundness import hasher_for

MAX_IDLE_PROCESSES = 64
# Bounds what each idle process keeps mapped and cached.
_SMALL_CACHES = {
    "core.deltaBaseCacheLimit": "16m",
    "core.packedGitWindowSize": "32m",
    "core.packedGitLimit": "128m",
}


class BlobReaders:
    """A pool of `git cat-file` processes, kept because starting Git costs more than a whole search."""

    def __init__(self) -> None:
        self._idle: OrderedDict[Path, subprocess.Popen[bytes]] = OrderedDict()
        self._lock = threading.Lock()

    def read(self, store: Path, oid: str) -> bytes:
        with self._lock:
            reader = self._idle.pop(store, None)
        # An idle process may have been ended by a Ctrl-C at the terminal, or be reading a store since replaced.
        if reader is not None and (data := self._ask(reader, store, oid)) is not None:
            return data
        arguments = [f"--git-dir={store}", "cat-file", "--batch"]
        reader = process.start(arguments, process.isolated_environment(_SMALL_CACHES))
        if (data := self._ask(reader, store, oid)) is None:
            raise Damaged(store)
        return data

    def forget(self, folder: Path) -> None:
        """Let go of the stores below this folder, before it is deleted."""
        with self._lock:
            readers = [self._idle.pop(store) for store in list(self._idle) if store.is_relative_to(folder)]
        for reader in readers:
            _end(reader)

    def _ask(self, reader: subprocess.Popen[bytes], store: Path, oid: str) -> bytes | None:
        """The blob, or None if this process cannot give it. Only one that could is kept."""
        data = None
        try:
            data = _exchange(reader, oid)
        finally:
            if data is None:
                _end(reader)
            else:
                self._put_back(store, reader)
        return data

    def _put_back(self, store: Path, reader: subprocess.Popen[bytes]) -> None:
        with self._lock:
            surplus = self._idle.pop(store, None)
            self._idle[store] = reader
            if len(self._idle) > MAX_IDLE_PROCESSES:
                _, surplus = self._idle.popitem(last=False)
        if surplus is not None:
            _end(surplus)


def _exchange(reader: subprocess.Popen[bytes], oid: str) -> bytes | None:
    assert reader.stdin is not None and reader.stdout is not None
    try:
        reader.stdin.write(f"{oid}\n".encode())
        reader.stdin.flush()
    except OSError:
        return None
    header = reader.stdout.readline().split()
    if len(header) != 3:
        return None
    data = reader.stdout.read(int(header[2]))
    # Git does not check that what it found is what the id names.
    digest = hasher_for(oid)
    digest.update(b"%s %d\0" % (header[1], len(data)))
    digest.update(data)
    return data if digest.hexdigest() == oid and reader.stdout.read(1) == b"\n" else None


def _end(reader: subprocess.Popen[bytes]) -> None:
    reader.kill()
    reader.communicate()
