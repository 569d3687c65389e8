"""Wake-ups within this process, sent when a transaction commits.

They only save waiting: listeners also poll, which is how they learn of other processes' work.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from sqlalchemy.orm import Session


def signal(db: Session, topic: str) -> None:
    db.info.setdefault("signals", set()).add(topic)


class Signals:
    def __init__(self) -> None:
        self._listeners: dict[str, list[Callable[[], None]]] = {}
        self._lock = threading.Lock()

    @contextmanager
    def listening(self, topic: str, wake: Callable[[], None]) -> Iterator[None]:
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
