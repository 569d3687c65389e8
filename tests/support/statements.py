import threading
from contextlib import contextmanager

from sqlalchemy import event

_ON_A_TIMER = ("quoth-worker", "quoth-heartbeat", "quoth-call-notes")


@contextmanager
def counting(database):
    """The statements of requests and of turns, but not those that a timer makes."""
    statements = []

    def record(connection, cursor, statement, *_):
        if not threading.current_thread().name.startswith(_ON_A_TIMER):
            statements.append(statement)

    event.listen(database.engine, "before_cursor_execute", record)
    try:
        yield statements
    finally:
        event.remove(database.engine, "before_cursor_execute", record)
