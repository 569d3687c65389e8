import atexit
import os
import secrets
import tempfile
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from pathlib import Path

import pytest
from sqlalchemy import NullPool, create_engine, make_url

from quoth.platform.store.database import Database
from quoth.platform.store.schema import migrate
from quoth.platform.store.tables.base import Base


@contextmanager
def postgres_database(*, migrated=False):
    """The URL of a new database on the server that QUOTH_TEST_POSTGRES_URL names: empty, or with empty tables."""
    if not (server := os.environ.get("QUOTH_TEST_POSTGRES_URL")):
        pytest.skip("needs PostgreSQL: run `scripts/test --all`, or set QUOTH_TEST_POSTGRES_URL")
    url, name = make_url(server), f"quoth_test_{secrets.token_hex(6)}"
    template = _template() if migrated else "template1"
    with administer(server) as run:
        run(f"CREATE DATABASE {name} TEMPLATE {template} STRATEGY file_copy")
    try:
        yield url.set(database=name).render_as_string(hide_password=False)
    finally:
        with administer(server) as run:
            run(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def administer(url):
    """Runs statements, each in a transaction of its own."""
    address = make_url(url).set(drivername="postgresql+psycopg")
    with create_engine(address, isolation_level="AUTOCOMMIT", poolclass=NullPool).connect() as connection:
        yield connection.exec_driver_sql


def tables_holding(q, word):
    """On either engine. PostgreSQL's files are not in the data folder, where a test could read them."""
    with q.app.database.read() as db:
        return [
            name
            for name, table in Base.metadata.tables.items()
            if word in str([*map(tuple, db.execute(table.select()))])
        ]


@cache
def _template():
    atexit.register((stack := ExitStack()).close)
    url = stack.enter_context(postgres_database())
    with closing(Database(home := Path(tempfile.gettempdir()), url)) as database:
        migrate(database, home)
    return make_url(url).database
