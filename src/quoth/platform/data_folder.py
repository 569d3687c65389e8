"""Creating the data folder, and keeping it with its own database."""

from pathlib import Path

from quoth.base.errors import Conflict, Unavailable
from quoth.base.files import children, write_atomically
from quoth.base.settings import SETTINGS_FILE
from quoth.platform.access.predicate import Actor
from quoth.platform.storage.layout import SOURCES

PAIRING_FILE = "database-id"
# A backup holds these, besides the tables and the sources' files.
KEPT_FILES = (PAIRING_FILE, "secret.key", SETTINGS_FILE)
# Exists from the start of a restore until it is complete.
RESTORING = "quoth-restore-in-progress"


def prepare_folder(home: Path) -> None:
    """Create the data folder. One that is in use is left as it is, since it may be a newer release's."""
    try:
        if (home / RESTORING).exists():
            raise Conflict(
                f"A restore into {home} has not finished.", "Wait for it, or run `quoth restore` again."
            )
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not (home / PAIRING_FILE).exists():
            home.chmod(0o700)
            furnish(home)
    except OSError as error:
        raise Unavailable(
            f"The data folder {home} cannot be used: {error.strerror}.",
            "Set QUOTH_HOME to a folder that you can write to.",
        ) from None


def furnish(home: Path) -> None:
    """Add what every data folder starts with."""
    (home / SOURCES).mkdir(exist_ok=True)
    # Should the folder lie inside a repository, it is never committed, or read as part of a source.
    if not (home / ".gitignore").exists():
        (home / ".gitignore").write_text("*\n")


def pair_with_database(home: Path, owner: Actor) -> None:
    """Tie the folder to its database, and refuse any other: files that no row refers to get erased."""
    file = home / PAIRING_FILE
    paired = file.read_text() if file.exists() else None
    if paired == owner.person_id:
        return
    if paired is not None and children(home / SOURCES):
        raise Conflict(
            f"The sources in {home} belong to another database.",
            "Set QUOTH_DATABASE_URL as it was (or restore quoth.db), or choose a new QUOTH_HOME.",
        )
    write_atomically(file, owner.person_id.encode())
