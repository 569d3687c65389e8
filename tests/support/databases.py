"""Sparing each test what a new database would cost it: creating the tables, and compiling the statements."""

import sqlite3
import tempfile
from contextlib import closing
from functools import cache
from pathlib import Path

from sqlalchemy import Engine, event
from sqlalchemy.orm import Mapper
from sqlalchemy.util import LRUCache

from quoth.platform.store.database import Database
from quoth.platform.store.schema import migrate


def put_empty_tables_in(home):
    """Give a data folder that has no SQLite database yet a copy of a newly migrated one."""
    if not home.exists():
        home.mkdir()
        (home / "quoth.db").write_bytes(_migrated())


@cache
def _migrated():
    with tempfile.TemporaryDirectory() as folder:
        with closing(Database(home := Path(folder))) as database:
            migrate(database, home)
        return (home / "quoth.db").read_bytes()


class _CompiledStatements:
    """SQLAlchemy's cache, with the dialect's name in each key where it has one engine's own dialect."""

    def __init__(self):
        self._statements = LRUCache(5000)

    def get(self, key):
        dialect, *statement = key
        return self._statements.get((dialect.name, *statement))

    def __setitem__(self, key, compiled):
        dialect, *statement = key
        self._statements[dialect.name, *statement] = compiled


def speed_up_every_engine():
    """In this process. The commands that tests start have their own engines, as they are in use."""
    shared = _CompiledStatements()
    # A flush passes over the connection's cache for this one, which no option sets.
    Mapper._compiled_cache = shared

    @event.listens_for(Engine, "engine_connect")
    def share_compiled_statements(connection):
        connection.execution_options(compiled_cache=shared)

    @event.listens_for(Engine, "connect")
    def do_not_wait_for_the_disk(connection, _):
        if isinstance(connection, sqlite3.Connection):
            connection.execute("PRAGMA synchronous=OFF")
