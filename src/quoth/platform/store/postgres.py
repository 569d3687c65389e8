"""What PostgreSQL needs to behave as SQLite does, for processes on several machines."""

import logging
import secrets
import threading
from collections.abc import Callable, Collection
from contextlib import closing
from enum import IntEnum
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, text
from sqlalchemy.engine.interfaces import DBAPIConnection

from quoth.base.logs import log_event
from quoth.platform.store import clock

log = logging.getLogger(__name__)

# How long a process may keep a lock without a word. It is then cut off, and its transaction undone.
SILENCE_SECONDS = 10
LOCK_WAIT_SECONDS = 30
WATCH_SECONDS = 2
RECONNECT_SECONDS = 0.5
# A payload holds 8,000 bytes, and a topic is a word and an id.
TOPICS_AT_ONCE = 100

_CLIENT = {
    "application_name": "quoth",
    "client_encoding": "UTF8",
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "30000",
}
_SESSION = (
    # The access predicate's many small subqueries look costly enough to compile, which takes far longer than they do.
    "jit = off",
    f"lock_timeout = '{LOCK_WAIT_SECONDS}s'",
    "tcp_keepalives_idle = 10",
    "tcp_keepalives_interval = 5",
    "tcp_keepalives_count = 3",
)
_LOCKS = 0x71756F74
_NOTIFY = text("SELECT pg_notify('quoth', :payload)")
# One that stopped in the middle of a batch of statements counts as active, so no timeout of the server's ends it.
_EVICT = f"""
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE datname = current_database() AND usename = current_user
    AND state = 'active' AND wait_event_type = 'Client' AND query_start < now() - %s * interval '1s'
    AND pid IN (SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND classid = {_LOCKS} AND granted)
"""


class Lock(IntEnum):
    """Held to the end of a transaction. Whoever takes two takes them in this order."""

    # One writer at a time, so that a read followed by a write loses no update.
    WRITE = 1
    # One claimer at a time, so that lanes and limits on running jobs hold.
    CLAIM = 2
    # Shared. It only marks a transaction as one to cut off when it falls silent.
    UNQUEUED = 3


def open_engine(address: URL) -> Engine:
    engine = create_engine(
        address.update_query_dict({**_CLIENT, **address.query}),
        hide_parameters=True,
        isolation_level="READ COMMITTED",
        pool_size=10,
        max_overflow=6,
        pool_pre_ping=True,
    )
    event.listen(engine, "connect", _configure)
    return engine


def take(connection: Connection, lock: Lock) -> None:
    function = "pg_advisory_xact_lock_shared" if lock is Lock.UNQUEUED else "pg_advisory_xact_lock"
    asked_at = clock.local_time()
    told, *_ = connection.exec_driver_sql(
        f"SELECT statement_timestamp(), {function}({_LOCKS}, {lock.value}),"
        f" set_config('idle_in_transaction_session_timeout', '{SILENCE_SECONDS}s', true)"
    ).one()
    clock.follow(asked_at, told)


def take_for_long(connection: Connection) -> None:
    """For a change of schema, which may be slow, or wait for another that is."""
    connection.exec_driver_sql("SET LOCAL lock_timeout = 0")
    take(connection, Lock.WRITE)
    take(connection, Lock.CLAIM)
    connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '5min'")


class Relay:
    """Carries signals between processes. Its thread also follows the clock, and frees abandoned locks."""

    def __init__(self, engine: Engine, deliver: Callable[[list[str]], None]) -> None:
        self._engine = engine
        self._deliver = deliver
        self._name = secrets.token_hex(8)
        self._closed = threading.Event()
        self._started = threading.Lock()

    def announce(self, connection: Connection, topics: Collection[str]) -> None:
        """The others hear of these if this transaction commits."""
        listed = list(topics)
        for start in range(0, len(listed), TOPICS_AT_ONCE):
            payload = " ".join([self._name, *listed[start : start + TOPICS_AT_ONCE]])
            connection.execute(_NOTIFY, {"payload": payload})

    def start(self) -> None:
        if self._started.acquire(blocking=False):
            threading.Thread(target=self._run, name="quoth-signals", daemon=True).start()

    def close(self) -> None:
        self._closed.set()

    def _run(self) -> None:
        import psycopg

        _, options = self._engine.dialect.create_connect_args(self._engine.url)
        is_lost = False
        while not self._closed.is_set():
            try:
                with closing(psycopg.connect(**options, autocommit=True)) as connection:
                    connection.execute("LISTEN quoth")
                    if is_lost:
                        log_event(log, "database_back")
                    is_lost = False
                    self._listen(connection)
            except psycopg.Error:
                if not (self._closed.wait(RECONNECT_SECONDS) or is_lost):
                    log_event(log, "database_lost", logging.WARNING)
                is_lost = True

    def _listen(self, connection: Any) -> None:
        while not self._closed.is_set():
            asked_at = clock.local_time()
            clock.follow(asked_at, connection.execute("SELECT statement_timestamp()").fetchone()[0])
            connection.execute(_EVICT, [SILENCE_SECONDS])
            for notice in connection.notifies(timeout=WATCH_SECONDS):
                sender, _, topics = notice.payload.partition(" ")
                if sender != self._name:
                    self._deliver(topics.split())


def _configure(connection: DBAPIConnection, _: object) -> None:
    cursor = connection.cursor()
    cursor.execute("; ".join(f"SET {setting}" for setting in _SESSION))
    asked_at = clock.local_time()
    cursor.execute("SELECT statement_timestamp()")
    clock.follow(asked_at, cursor.fetchall()[0][0])
    connection.commit()
