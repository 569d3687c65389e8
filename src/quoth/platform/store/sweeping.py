"""Zero the unused middle of each page of an SQLite database: `python sweeping.py FILE SECONDS`.

`secure_delete` zeroes a row where it stands, and whole pages that are freed. But when SQLite rearranges a page it
leaves old copies of rows between the page's list of cells and its cells, which no statement but VACUUM clears.
Nothing reads those bytes (https://sqlite.org/fileformat2.html#b_tree_pages), so a write that is cut short harms nothing.

It is a program of its own, with only the standard library, because closing the file would drop every lock that the
process holds on the database. It fails if it is not done in SECONDS.
"""

import mmap
import os
import sqlite3
import struct
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

# The size of a page's header, by its first byte: interior and leaf pages of indexes and tables.
HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}
# How many pages are cleared, and how long readers are waited for, each time that the writers' lock is held.
PAGES_AT_ONCE = 500
LOCKED_SECONDS = 0.2


def sweep(path: str, deadline: float) -> None:
    file = open(path, "r+b", buffering=0)  # noqa: PTH123, SIM115 (closing it would drop the connections' locks)
    writer = sqlite3.connect(path, deadline - time.monotonic(), isolation_level=None)
    checkpointer = sqlite3.connect(path, LOCKED_SECONDS, isolation_level=None)
    (size,) = writer.execute("PRAGMA page_size").fetchone()
    data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    # The first page holds only the schema.
    pages = [page for page in range(size, len(data) - size + 1, size) if _remains(data, page, size)]
    for first in range(0, len(pages), PAGES_AT_ONCE):
        with _file_at_rest(writer, checkpointer, deadline):
            for page in pages[first : first + PAGES_AT_ONCE]:
                # It may have been rewritten since it was found.
                if unused := _remains(data, page, size):
                    file.seek(unused.start)
                    file.write(bytes(len(unused)))
            os.fsync(file.fileno())
    # Without closing: a connection that takes itself for the last one deletes the log.
    os._exit(0)


def _remains(data: mmap.mmap, page: int, size: int) -> range:
    """Where the unused middle of the page at this offset lies, if it holds anything."""
    kind, cells, content = struct.unpack_from(">BxxHH", data, page)
    # Any other page starts with a page number, which in a huge database can begin with the same byte.
    if kind not in HEADER_BYTES or kind << 24 <= 2 * len(data) // size:
        return range(0)
    start, end = page + HEADER_BYTES[kind] + 2 * cells, page + min(content or size, size)
    return range(start, end) if start < end and data[start:end] != bytes(end - start) else range(0)


@contextmanager
def _file_at_rest(
    writer: sqlite3.Connection, checkpointer: sqlite3.Connection, deadline: float
) -> Iterator[None]:
    """Hold the writers' lock while the whole log is in the file, so that nothing else can write to it."""
    while not _lock_at_rest(writer, checkpointer):
        if time.monotonic() > deadline:
            sys.exit("A reader holds the database's log open.")
        time.sleep(LOCKED_SECONDS)
    yield
    # Any commit makes the other connections forget the pages that they have cached.
    (version,) = writer.execute("PRAGMA user_version").fetchone()
    writer.execute(f"PRAGMA user_version = {version}")
    writer.execute("COMMIT")


def _lock_at_rest(writer: sqlite3.Connection, checkpointer: sqlite3.Connection) -> bool:
    writer.execute("BEGIN IMMEDIATE")
    until = time.monotonic() + LOCKED_SECONDS
    while time.monotonic() < until:
        [(is_busy, logged, copied)] = checkpointer.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
        if not is_busy and logged == copied:
            return True
        time.sleep(0.005)
    writer.execute("ROLLBACK")
    return False


if __name__ == "__main__":
    sweep(sys.argv[1], time.monotonic() + float(sys.argv[2]))
