import os
import secrets
from contextlib import contextmanager

import pytest
from sqlalchemy import NullPool, create_engine, make_url


@contextmanager
def postgres_database():
    """The URL of a new, empty database on the server that QUOTH_TEST_POSTGRES_URL names."""
    if not (server := os.environ.get("QUOTH_TEST_POSTGRES_URL")):
        pytest.skip("needs PostgreSQL: run `.ci/with-postgres scripts/test`, or set QUOTH_TEST_POSTGRES_URL")
    url, name = make_url(server), f"quoth_test_{secrets.token_hex(6)}"
    engine = create_engine(
        url.set(drivername="postgresql+psycopg"), isolation_level="AUTOCOMMIT", poolclass=NullPool
    )
    with engine.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
        try:
            yield url.set(database=name).render_as_string(hide_password=False)
        finally:
            connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
