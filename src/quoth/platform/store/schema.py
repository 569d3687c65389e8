"""Bringing a database to this release's schema."""

from contextlib import nullcontext
from pathlib import Path

from sqlalchemy import Column, Connection, MetaData, String, Table, insert, inspect, select

from quoth.base.errors import Conflict
from quoth.platform.store.database import Database
from quoth.platform.store.tables.base import Base

MIGRATIONS = Path(__file__).with_name("migrations")
_VERSION = Table("alembic_version", MetaData(), Column("version_num", String(32), primary_key=True))


def known_versions() -> list[str]:
    # Read from the file names, because importing Alembic would slow every command.
    return sorted(file.name.partition("_")[0] for file in (MIGRATIONS / "versions").glob("[0-9]*.py"))


def migrate(database: Database, home: Path) -> None:
    with database.read() as db:
        is_current = _checked_version(db.connection()) == known_versions()[-1]
    if not is_current:
        _migrate_alone(database, home)
    database.schema = known_versions()[-1]


def _migrate_alone(database: Database, home: Path) -> None:
    from filelock import FileLock

    # Changing SQLite's journal mode fails instead of waiting when two new processes meet.
    alone = FileLock(home / "migration.lock") if database.is_sqlite else nullcontext()
    with alone, database.altering() as connection:
        if _checked_version(connection) is None:
            Base.metadata.create_all(connection)
            _VERSION.create(connection)
            connection.execute(insert(_VERSION).values(version_num=known_versions()[-1]))
        else:
            upgrade(connection, "head")


def upgrade(connection: Connection, version: str) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, version)


def _checked_version(connection: Connection) -> str | None:
    version: str | None = (
        connection.scalar(select(_VERSION)) if inspect(connection).has_table(_VERSION.name) else None
    )
    if version is not None and version not in known_versions():
        raise Conflict("This data folder was written by a newer release of Quoth.", "Upgrade Quoth.")
    return version
