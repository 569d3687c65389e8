import threading
from contextlib import contextmanager

from sqlalchemy import event


@contextmanager
def counting(database):
    """The statements of requests and of turns, but not of the worker's polling or its heartbeat."""
    statements = []

    def record(connection, cursor, statement, *_):
        if not threading.current_thread().name.startswith(("quoth-worker", "quoth-heartbeat")):
            statements.append(statement)

    event.listen(database.engine, "before_cursor_execute", record)
    try:
        yield statements
    finally:
        event.remove(database.engine, "before_cursor_execute", record)
