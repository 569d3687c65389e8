"""Wake-ups, sent when a transaction commits: within this process, and on PostgreSQL to every other.

A topic holds ids only. Signals only save waiting, and can be lost: listeners also poll.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from sqlalchemy.orm import Session


def signal(db: Session, topic: str) -> None:
    db.info.setdefault("signals", set()).add(topic)


class Signals:
    def __init__(self, hear_others: Callable[[], None] = lambda: None) -> None:
        self._hear_others = hear_others
        self._listeners: dict[str, list[Callable[[], None]]] = {}
        self._lock = threading.Lock()

    def always(self, topic: str, wake: Callable[[], None]) -> None:
        """For as long as the process runs. It hears other processes once anything here is `listening`."""
        self._listeners.setdefault(topic, []).append(wake)

    @contextmanager
    def listening(self, topic: str, wake: Callable[[], None]) -> Iterator[None]:
        self._hear_others()
        with self._lock:
            self._listeners.setdefault(topic, []).append(wake)
        try:
            yield
        finally:
            with self._lock:
                self._listeners[topic].remove(wake)
                if not self._listeners[topic]:
                    del self._listeners[topic]

    def send(self, topics: Iterable[str]) -> None:
        with self._lock:
            for topic in topics:
                for wake in self._listeners.get(topic, ()):
                    wake()
