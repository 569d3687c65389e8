"""Short transactions over one engine."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from sqlalchemy import URL, Connection, create_engine, event, make_url
from sqlalchemy.engine.interfaces import DBAPIConnection
from sqlalchemy.exc import ArgumentError, DatabaseError, IntegrityError
from sqlalchemy.orm import Session, sessionmaker

from quoth.errors import InvalidInput, Unavailable
from quoth.store.signals import Signals

BUSY_SECONDS = 30
# Held by every writer on PostgreSQL, so that a read-then-write behaves as it does on SQLite.
WRITE_LOCK = 0x71756F7468


class Database:
    def __init__(self, home: Path, url: str | None = None) -> None:
        try:
            address = make_url(url) if url else URL.create("sqlite", database=str(home / "quoth.db"))
            if address.drivername in ("postgres", "postgresql"):
                address = address.set(drivername="postgresql+psycopg")
            self.engine = create_engine(address, hide_parameters=True, pool_size=8, max_overflow=32)
        except (ArgumentError, ImportError, TypeError, ValueError):
            raise InvalidInput(
                "QUOTH_DATABASE_URL is not a database address that Quoth can use.",
                "Write sqlite:///path/to/file.db, or postgresql://user@host/name with the postgres extra installed.",
            ) from None
        self.signals = Signals()
        self.is_sqlite = self.engine.dialect.name == "sqlite"
        if self.is_sqlite:
            event.listen(self.engine, "connect", _configure_sqlite)
        else:
            event.listen(self.engine, "connect", _configure_postgresql)
        event.listen(self.engine, "begin", self._begin)
        self._readers = sessionmaker(self.engine, expire_on_commit=False, autoflush=False)
        self._writers = sessionmaker(self.engine.execution_options(writes=True), expire_on_commit=False)
        # SQLite's own wait is a sleeping poll, which starves some threads; a lock queues them.
        self._writer: AbstractContextManager[object] = threading.Lock() if self.is_sqlite else nullcontext()

    @contextmanager
    def read(self) -> Iterator[Session]:
        with _explained(), self._readers() as session:
            yield session

    @contextmanager
    def write(self) -> Iterator[Session]:
        with _explained(), self._writer, self._writers.begin() as session:
            yield session
        self.signals.send(session.info.get("signals", ()))

    @contextmanager
    def altering(self) -> Iterator[Connection]:
        """A write transaction for changing the schema."""
        with _explained(), self._writer, self.engine.execution_options(writes=True).connect() as connection:
            if self.is_sqlite:
                # SQLite alters a table by dropping it, which would cascade to every row that refers to it.
                for pragma in ("journal_mode=WAL", "foreign_keys=OFF"):
                    connection.connection.cursor().execute(f"PRAGMA {pragma}")
                connection.detach()
            with connection.begin():
                yield connection

    def scrub(self) -> None:
        """Drop the copies of deleted rows that linger in SQLite's free space and write-ahead log."""
        if not self.is_sqlite:
            return
        with self._writer:
            connection = self.engine.raw_connection()
            try:
                cursor = connection.cursor()
                cursor.execute("VACUUM")
                cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
                (blocked, *_) = cursor.fetchall()[0]
            except sqlite3.OperationalError:
                blocked = True
            finally:
                connection.close()
        if blocked:
            raise Unavailable(
                "Deleted text may remain in the database's log, which another program is holding open.",
                "Close that program; the next quoth command finishes the erasure.",
            )

    def close(self) -> None:
        self.engine.dispose()

    def _begin(self, connection: Connection) -> None:
        writes = connection.get_execution_options().get("writes", False)
        if self.is_sqlite:
            # A deferred transaction that later writes fails at once when another has written meanwhile.
            connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")
        elif writes:
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({WRITE_LOCK})")


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None
    # SQLite's own knows only ASCII letters.
    connection.create_function("lower", 1, lambda text: text and text.lower(), deterministic=True)
    for pragma in (f"busy_timeout={BUSY_SECONDS * 1000}", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _configure_postgresql(connection: DBAPIConnection, _: object) -> None:
    # The access predicate's many small subqueries look costly enough to compile, which takes far longer than they do.
    connection.cursor().execute("SET jit = off")
    connection.commit()


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except IntegrityError:
        raise
    except DatabaseError as error:
        raise Unavailable(
            f"The database cannot be used: {str(error.orig).partition(chr(10))[0]}.",
            "Check the data folder's free space and permissions, and QUOTH_DATABASE_URL if it is set.",
            code="database_unavailable",
        ) from error
