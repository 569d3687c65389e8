"""Earlier replies, by their ETags. GitHub does not count a request whose reply is unchanged."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Page:
    """A reply, parsed."""

    value: Any
    etag: str | None = None
    # The query that asks for the page after it.
    next_query: str | None = None
    # How many items all the pages hold, if the host says.
    total: int | None = None
    page_count: int = 0


class Remembered:
    """The pages used last, up to a size. One is only ever used after the host has said that it still holds."""

    def __init__(self, max_bytes: int) -> None:
        self._free_bytes = max_bytes
        self._pages: OrderedDict[Hashable, tuple[Page, int]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Page | None:
        with self._lock:
            if key not in self._pages:
                return None
            self._pages.move_to_end(key)
            return self._pages[key][0]

    def put(self, key: Hashable, page: Page, size: int) -> None:
        with self._lock:
            if key in self._pages:
                self._free_bytes += self._pages.pop(key)[1]
            self._pages[key] = (page, size)
            self._free_bytes -= size
            while self._free_bytes < 0:
                _, (_, freed) = self._pages.popitem(last=False)
                self._free_bytes += freed


# Apart, so that reading many issues does not push out what every round asks for.
LISTINGS = Remembered(16 * 1024 * 1024)
TEXTS = Remembered(8 * 1024 * 1024)
