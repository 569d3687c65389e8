"""Backing up on request, to a file or a stream."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from sqlalchemy import delete

from quoth.answers.backups import files
from quoth.answers.backups.writing import Saved
from quoth.app import App
from quoth.base.errors import Conflict, InvalidInput, NotFound, Unavailable
from quoth.base.progress import Progress, silent
from quoth.knowledge.sources import work
from quoth.platform.data_folder import PAIRING_FILE
from quoth.platform.jobs.runner import Handler
from quoth.platform.store.tables.base import new_id
from quoth.platform.store.tables.jobs import Job


def require_data_folder(home: Path) -> None:
    """Call this before opening it. That would create it, and a backup of the wrong folder would seem to succeed."""
    if not (home / PAIRING_FILE).exists():
        raise NotFound(f"{home} is not a data folder.", "Set QUOTH_HOME to the one to back up.")


def save_to(
    app: App,
    file: Path,
    progress: Progress = silent,
    *,
    replace: bool = False,
    recipients: Sequence[str] = (),
) -> Saved:
    """Write a backup file. It appears whole or not at all, and only its owner can ever read it."""
    file = file.expanduser().resolve()
    files.check_folder(file.parent, app.home)
    if file.exists() and not file.is_file():
        raise InvalidInput(f"{file} is not a plain file.", "Name a file, or - for standard output.")
    if file.exists() and not replace:
        raise Conflict(f"{file} exists already.", "Choose another name, or add --force to replace it.")
    with files.drafting(file) as draft:
        saved = save(app, draft.output, progress, recipients=recipients)
        draft.publish(file)
    return saved


def save(
    app: App, output: IO[bytes], progress: Progress = silent, *, recipients: Sequence[str] = ()
) -> Saved:
    """`recipients` are the public keys to encrypt it to, if any."""
    results: list[Saved] = []
    job, writing = work.backup(new_id("run")), app.backup_writing
    app.runner.register(
        job.kind, Handler(lambda lease: results.append(writing.write(lease, output, recipients)))
    )
    try:
        app.runner.run_now(job, progress)
    finally:
        # Nobody else could finish it.
        with suppress(Unavailable), app.database.write() as db:
            db.execute(delete(Job).filter_by(key=job.key))
    return results[0]
