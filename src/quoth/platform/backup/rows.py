"""Tables as lines of JSON, which mean the same to SQLite and to PostgreSQL."""

import base64
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from sqlalchemy import (
    JSON,
    Column,
    Connection,
    DateTime,
    LargeBinary,
    MetaData,
    Select,
    String,
    Table,
    func,
    insert,
    select,
    text,
)
from sqlalchemy.exc import DataError, IntegrityError, StatementError
from sqlalchemy.schema import AddConstraint, DropConstraint

from quoth.base.files import children
from quoth.platform.backup.archive import Totals, damaged

ROWS_AT_ONCE = 200
MAX_ROW_BYTES = 256 << 20
_DANGLING = "its rows refer to others that it lacks"


def lines_of(connection: Connection, query: Select[*tuple[Any, ...]]) -> Iterator[bytes]:
    with connection.execute(query.execution_options(yield_per=ROWS_AT_ONCE)) as rows:
        for row in rows.mappings():
            yield json.dumps(dict(row), separators=(",", ":"), default=_as_text).encode() + b"\n"


def sequences(connection: Connection, tables: Iterable[Table]) -> dict[str, int]:
    if connection.dialect.name == "sqlite":
        return dict(connection.execute(text("SELECT name, seq FROM sqlite_sequence")).all())
    return {
        table.name: connection.scalar(select(func.pg_sequence_last_value(_sequence_of(column)))) or 0
        for table in tables
        if (column := table.autoincrement_column) is not None
    }


def load(connection: Connection, folder: Path, totals: Totals) -> None:
    """Load a backup's rows into empty tables of its own schema, which may be older than this release's."""
    schema = MetaData()
    schema.reflect(connection, only=lambda name, _: name in totals.rows)
    if not set(totals.rows) | {part.name for part in children(folder)} <= set(schema.tables):
        raise damaged("its tables are not those of its release")
    for table in schema.sorted_tables:
        with _in_any_order(connection, table):
            if _load_table(connection, table, folder / table.name) != totals.rows.get(table.name, 0):
                raise damaged(f"rows of {table.name} are missing")
        if (column := table.autoincrement_column) is not None:
            _continue_after(connection, column, totals.sequences.get(table.name, 0))
    # SQLite does not check references while its schema may change.
    if connection.dialect.name == "sqlite" and connection.execute(text("PRAGMA foreign_key_check")).first():
        raise damaged(_DANGLING)


@contextmanager
def _in_any_order(connection: Connection, table: Table) -> Iterator[None]:
    """A row may come before one of its own table that it refers to, so PostgreSQL must check these last."""
    keys = [] if connection.dialect.name == "sqlite" else table.foreign_key_constraints
    to_itself = [key for key in keys if key.referred_table is table]
    for key in to_itself:
        connection.execute(DropConstraint(key))
    yield
    try:
        for key in to_itself:
            connection.execute(AddConstraint(key))
    except IntegrityError:
        raise damaged(_DANGLING) from None


def _load_table(connection: Connection, table: Table, folder: Path) -> int:
    for column in table.columns:
        if isinstance(column.type, JSON):
            # Reflection loses this, and would store JSON's null where there was SQL's.
            column.type = JSON(none_as_null=True)
    readers = {column.name: _reader(connection, column) for column in table.columns}
    count = 0
    for part in sorted(children(folder)):
        if part.stat().st_size > MAX_ROW_BYTES:
            raise damaged(f"a row of {table.name} is too large")
        try:
            with part.open("rb") as lines:
                rows = [_row(json.loads(line), readers) for line in lines]
            if rows:
                connection.execute(insert(table), rows)
        except (ValueError, TypeError, AttributeError, OverflowError, RecursionError):
            raise damaged(f"a row of {table.name} cannot be read") from None
        except StatementError as error:
            if type(error) is not StatementError and not isinstance(error, DataError | IntegrityError):
                raise
            raise damaged(f"a row of {table.name} does not fit its table") from None
        count += len(rows)
    return count


def _row(stored: dict[str, Any], readers: Mapping[str, Callable[[Any], Any]]) -> dict[str, Any]:
    if stored.keys() != readers.keys():
        raise ValueError
    return {name: None if value is None else readers[name](value) for name, value in stored.items()}


def _reader(connection: Connection, column: Column[Any]) -> Callable[[Any], Any]:
    if isinstance(column.type, DateTime):
        # Written in UTC, and stored without a zone.
        return lambda value: datetime.fromisoformat(value).replace(tzinfo=None)
    if isinstance(column.type, LargeBinary):
        return base64.b64decode
    if isinstance(column.type, String) and connection.dialect.name != "sqlite":
        # PostgreSQL's text cannot hold a NUL.
        return lambda value: value.replace("\0", "\ufffd")
    return lambda value: value


def _as_text(value: datetime | bytes) -> str:
    return value.isoformat() if isinstance(value, datetime) else base64.b64encode(value).decode()


def _continue_after(connection: Connection, column: Column[Any], issued: int) -> None:
    highest = max(issued, connection.scalar(select(func.max(column))) or 0)
    if not highest:
        return
    if connection.dialect.name != "sqlite":
        connection.execute(select(func.setval(_sequence_of(column), highest)))
        return
    values = {"name": column.table.name, "seq": highest}
    connection.execute(text("DELETE FROM sqlite_sequence WHERE name = :name"), values)
    connection.execute(text("INSERT INTO sqlite_sequence VALUES (:name, :seq)"), values)


def _sequence_of(column: Column[Any]) -> Any:
    return func.pg_get_serial_sequence(column.table.name, column.name)
