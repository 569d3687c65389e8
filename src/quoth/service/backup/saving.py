"""Writing a backup: the database at one instant, and every file that it then referred to.

It runs as a job, and tidying and erasure wait for it. Syncs, uploads and answers only add files, so they go on.
"""

import os
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from sqlalchemy import Connection, Table, delete, select

from quoth.answers.conversations.provisional import lasting_rows
from quoth.app import App
from quoth.base.errors import Conflict, InvalidInput, NotFound, Unavailable
from quoth.base.files import flush
from quoth.base.progress import Progress, Step, silent
from quoth.base.version import VERSION
from quoth.knowledge.connectors.repositories import NO_COMMIT
from quoth.knowledge.sources import work
from quoth.knowledge.sources.manifest import Entry
from quoth.knowledge.sources.storage import SourceFiles, revision_of
from quoth.platform.backup import archive, repositories, rows
from quoth.platform.backup.archive import Header, Totals, Writer
from quoth.platform.data_folder import KEPT_FILES, PAIRING_FILE
from quoth.platform.jobs.lease import Lease
from quoth.platform.jobs.runner import Handler
from quoth.platform.storage.interface import FileStore
from quoth.platform.storage.local import LocalFileStore
from quoth.platform.store.schema import known_versions
from quoth.platform.store.tables.base import Base, new_id, now
from quoth.platform.store.tables.jobs import Job
from quoth.platform.store.tables.sources import Passage, Source, Upload


@dataclass(frozen=True, slots=True)
class Saved:
    sources: int
    rows: int
    # By source id: how many files or commits the data folder itself had already lost.
    missing: dict[str, int]


def require_data_folder(home: Path) -> None:
    """Call this before opening it. That would create it, and a backup of the wrong folder would seem to succeed."""
    if not (home / PAIRING_FILE).exists():
        raise NotFound(f"{home} is not a data folder.", "Set QUOTH_HOME to the one to back up.")


def save_to(app: App, file: Path, progress: Progress = silent, *, replace: bool = False) -> Saved:
    """Write a backup file. It appears whole or not at all, and only its owner can ever read it."""
    file = file.expanduser().resolve()
    if file.is_relative_to(app.home):
        raise InvalidInput("A backup cannot be kept inside the data folder.", "Name a file elsewhere.")
    if not file.parent.is_dir():
        raise InvalidInput(f"There is no folder {file.parent}.", "Create it, or name a file elsewhere.")
    if file.exists() and not file.is_file():
        raise InvalidInput(f"{file} is not a plain file.", "Name a file, or - for standard output.")
    if file.exists() and not replace:
        raise Conflict(f"{file} exists already.", "Choose another name, or add --force to replace it.")
    handle, draft = tempfile.mkstemp(dir=file.parent, prefix=f".{file.name}.", suffix=".partial")
    try:
        with os.fdopen(handle, "wb") as output:
            saved = save(app, output, progress)
            output.flush()
            os.fsync(output.fileno())
        Path(draft).replace(file)
        # A drop folder may be written to, and not opened.
        with suppress(PermissionError):
            flush(file.parent)
    except OSError as error:
        raise Unavailable(
            f"No backup was written to {file}: {error.strerror or error}.",
            "Check free space and permissions, there and in the data folder.",
        ) from error
    finally:
        Path(draft).unlink(missing_ok=True)
    return saved


def save(app: App, output: IO[bytes], progress: Progress = silent) -> Saved:
    results: list[Saved] = []
    job = work.backup(new_id("run"))
    app.runner.register(job.kind, Handler(lambda lease: results.append(_write(app, lease, output))))
    try:
        app.runner.run_now(job, progress)
    finally:
        # Nobody else could finish it.
        with suppress(Unavailable), app.database.write() as db:
            db.execute(delete(Job).filter_by(key=job.key))
    return results[0]


def _write(app: App, lease: Lease, output: IO[bytes]) -> Saved:
    tables = Base.metadata.sorted_tables
    counts: Counter[str] = Counter({table.name: 0 for table in tables})
    missing = {}

    def counted(table: Table) -> Iterator[bytes]:
        for line in rows.lines_of(then, lasting_rows(table)):
            counts[table.name] += 1
            yield line

    with archive.writing(output) as writer, app.database.read() as snapshot:
        then = snapshot.connection()
        sources = then.execute(select(Source.id, Source.kind, Source.name)).all()
        header = Header(
            format=archive.FORMAT,
            release=VERSION,
            schema_version=known_versions()[-1],
            created_at=now().isoformat(timespec="seconds"),
        )
        writer.add(archive.HEADER, header.model_dump_json().encode())
        for name in KEPT_FILES:
            _copy(writer, LocalFileStore(app.home), name)
        for table in tables:
            lease.report(Step("backing_up", "the database"))
            writer.add_parts(f"{archive.TABLES}/{table.name}", counted(table))
        for done, source in enumerate(sources):
            lease.report(Step("backing_up", source.name, done, len(sources)))
            source_files = app.storage.files_of(source.id, source.kind)
            if lacking := _copy_source(writer, source_files, _needed(then, source_files)):
                # Only a backup that was paused past its lease can be overtaken.
                with app.database.read() as db:
                    if lacking - _needed(db.connection(), source_files):
                        raise Conflict("Files were erased while this backup was paused.", "Run it again.")
                missing[source.id] = len(lacking)
        totals = Totals(members=writer.members, rows=counts, sequences=rows.sequences(then, tables))
        writer.add(archive.TOTALS, totals.model_dump_json().encode())
    return Saved(len(sources), counts.total(), missing)


def _needed(connection: Connection, source_files: SourceFiles) -> set[str]:
    """What the rows refer to: files by their full name in the store, and commits by their id."""
    of_source = {"source_id": source_files.source_id}
    uploads = connection.scalars(select(Upload.id).filter_by(**of_source))
    needed = set(map(source_files.uploads.full_name, uploads))
    manifest = connection.scalar(select(Source.manifest).filter_by(id=source_files.source_id))
    entries: list[Entry] = []
    if manifest:
        needed.add(source_files.manifests.full_name(manifest))
        with suppress(Unavailable):
            entries = [entry for entry in source_files.manifest(manifest).entries.values() if entry.key]
    needed |= {source_files.texts.full_name(str(entry.key)) for entry in entries if entry.has_stored_text}

    if source_files.is_git:
        cited_commits = connection.scalars(select(Passage.revision_id).filter_by(**of_source).distinct())
        current_commit = {revision_of(manifest)} - {NO_COMMIT} if manifest else set()
        return needed.union(cited_commits, current_commit)
    cited_blobs = connection.scalars(select(Passage.blob).filter_by(**of_source).distinct())
    blobs = {*filter(None, cited_blobs), *(entry.blob for entry in entries)}
    return needed.union(map(source_files.originals.full_name, blobs))


def _copy_source(writer: Writer, source_files: SourceFiles, needed: set[str]) -> set[str]:
    """Copy a source's files and commits. Returns those that are needed and were not found."""
    for part in source_files.primary_parts:
        for name in sorted(part.names()):
            if _copy(writer, part, name):
                needed.discard(part.full_name(name))
    if source_files.git.exists():
        commits = {name for name in needed if "/" not in name}
        try:
            needed -= repositories.pack(
                source_files.git, commits, writer, source_files.store.full_name(archive.GIT)
            )
        except Unavailable as error:
            raise Unavailable(
                f"{source_files.source_id}: {error.message}", error.remedy, code=error.code
            ) from None
    return needed


def _copy(writer: Writer, store: FileStore, name: str) -> bool:
    """Copy one file, if it exists and has a place in a backup."""
    if archive.may_hold(member := store.full_name(name)):
        with suppress(FileNotFoundError, IsADirectoryError), store.open(name) as content:
            writer.add_file(member, content)
            return True
    return False
