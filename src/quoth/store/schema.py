"""Bringing a database to this release's schema."""

from pathlib import Path

from sqlalchemy import inspect, text

from quoth.errors import Conflict
from quoth.store.database import Database

MIGRATIONS = Path(__file__).with_name("migrations")


def known_versions() -> list[str]:
    # Read from the file names, because importing Alembic would slow every command.
    return sorted(file.name.partition("_")[0] for file in (MIGRATIONS / "versions").glob("[0-9]*.py"))


def migrate(database: Database, home: Path) -> None:
    version = _stored_version(database)
    known = known_versions()
    if version == known[-1]:
        return
    if version is not None and version not in known:
        raise Conflict("This data folder was written by a newer release of Quoth.", "Upgrade Quoth.")

    from alembic import command
    from alembic.config import Config
    from filelock import FileLock

    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    # Changing SQLite's journal mode fails instead of waiting when two new processes meet.
    with FileLock(home / "migration.lock"), database.altering() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "head")


def _stored_version(database: Database) -> str | None:
    with database.read() as db:
        if not inspect(db.connection()).has_table("alembic_version"):
            return None
        version: str | None = db.scalar(text("SELECT version_num FROM alembic_version"))
        return version
