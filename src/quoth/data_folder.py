"""Creating the data folder, and keeping it with its own database."""

from pathlib import Path

from quoth.access.predicate import Actor
from quoth.errors import Conflict, Unavailable
from quoth.files import children, write_atomically


def prepare_folder(home: Path) -> None:
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not (home / "sources").exists():
            home.chmod(0o700)
            (home / "sources").mkdir(exist_ok=True)
            # Should the folder lie inside a repository, it is never committed, or read as part of a source.
            if not (home / ".gitignore").exists():
                (home / ".gitignore").write_text("*\n")
    except OSError as error:
        raise Unavailable(
            f"The data folder {home} cannot be used: {error.strerror}.",
            "Set QUOTH_HOME to a folder that you can write to.",
        ) from None


def pair_with_database(home: Path, owner: Actor) -> None:
    """Files that no row refers to get erased, so another database must never be used with these."""
    file = home / "database-id"
    paired = file.read_text() if file.exists() else None
    if paired == owner.person_id:
        return
    if paired is not None and children(home / "sources"):
        raise Conflict(
            f"The sources in {home} belong to another database.",
            "Set QUOTH_DATABASE_URL as it was (or restore quoth.db), or choose a new QUOTH_HOME.",
        )
    write_atomically(file, owner.person_id.encode())
