"""What an unfinished listing of threads has received, so that the next run need not ask the host for it again."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from secrets import token_hex

from quoth.platform.storage.interface import FileStore

# A kill loses no more than this many threads, or seconds.
BATCH_THREADS = 100
BATCH_SECONDS = 5
_HEADER = "listing"


@dataclass(frozen=True, slots=True)
class Listing:
    started_at: datetime
    # None for a complete one.
    since: datetime | None


class Journal:
    def __init__(self, store: FileStore, wanted: Listing) -> None:
        """Take up the interrupted listing if it covers as much as the wanted one, and otherwise start that."""
        self._store = store
        begun = self._begun()
        self.is_resumed = begun is not None and begun.since in (None, wanted.since)
        self.listing = begun if begun and self.is_resumed else wanted
        if not self.is_resumed:
            self.clear()

    def received(self) -> Iterator[tuple[int, str]]:
        """Each thread's number and text. A batch that a power cut damaged is simply listed again."""
        for name in set(self._store.names()) - {_HEADER}:
            batch = []
            with suppress(ValueError):
                batch = json.loads(self._store.read(name))
            yield from batch

    @contextmanager
    def recording(self) -> Iterator[Callable[[int, str], None]]:
        batch: list[tuple[int, str]] = []
        saved_at = time.monotonic()

        def record(number: int, text: str) -> None:
            nonlocal saved_at
            batch.append((number, text))
            if len(batch) >= BATCH_THREADS or time.monotonic() > saved_at + BATCH_SECONDS:
                self._save(batch)
                batch.clear()
                saved_at = time.monotonic()

        try:
            yield record
        except BaseException:
            # The error that stopped the listing says more than one in saving would.
            with suppress(OSError):
                self._save(batch)
            raise

    def clear(self) -> None:
        # The header goes first, so that a kill leaves nothing that would be taken up.
        for name in sorted(self._store.names(), key=_HEADER.__ne__):
            self._store.delete(name)

    def _save(self, batch: list[tuple[int, str]]) -> None:
        if not batch:
            return
        if not self._store.exists(_HEADER):
            times = (self.listing.started_at, self.listing.since)
            self._store.write(_HEADER, json.dumps([each and each.isoformat() for each in times]).encode())
        self._store.write(token_hex(8), json.dumps(batch).encode(), durable=False)

    def _begun(self) -> Listing | None:
        with suppress(FileNotFoundError, ValueError):
            started_at, since = json.loads(self._store.read(_HEADER))
            return Listing(datetime.fromisoformat(started_at), since and datetime.fromisoformat(since))
        return None
