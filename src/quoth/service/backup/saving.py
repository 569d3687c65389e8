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

from quoth.app import App
from quoth.base.errors import Conflict, InvalidInput, Unavailable
from quoth.base.files import children, flush
from quoth.base.progress import Progress, Step, silent
from quoth.base.version import VERSION
from quoth.knowledge.sources import work
from quoth.knowledge.sources.storage import SourceFiles, revision_of
from quoth.knowledge.sources.syncing import NO_COMMIT
from quoth.platform.backup import archive, repositories, rows
from quoth.platform.backup.archive import Header, Totals, Writer
from quoth.platform.data_folder import DERIVED_IN_SOURCE, KEPT_FILES
from quoth.platform.jobs.lease import Lease
from quoth.platform.jobs.runner import Handler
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


def save_to(app: App, file: Path, progress: Progress = silent, *, replace: bool = False) -> Saved:
    """The file appears whole or not at all, and only its owner can ever read it."""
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
        for line in rows.lines_of(then, table):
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
            _copy(writer, app.home, app.home / name)
        for table in tables:
            lease.report(Step("backing_up", "the database"))
            writer.add_parts(f"{archive.TABLES}/{table.name}", counted(table))
        for done, source in enumerate(sources):
            lease.report(Step("backing_up", source.name, done, len(sources)))
            source_files = app.storage.files_of(source.id, source.kind)
            if lacking := _copy_source(writer, app.home, source_files, _needed(then, source_files)):
                # Only a backup that was paused past its lease can be overtaken.
                with app.database.read() as db:
                    if lacking - _needed(db.connection(), source_files):
                        raise Conflict("Files were erased while this backup was paused.", "Run it again.")
                missing[source.id] = len(lacking)
        totals = Totals(members=writer.members, rows=counts, sequences=rows.sequences(then, tables))
        writer.add(archive.TOTALS, totals.model_dump_json().encode())
    return Saved(len(sources), counts.total(), missing)


def _needed(connection: Connection, source_files: SourceFiles) -> set[str]:
    """What the rows refer to: files by their path in the source's folder, and commits by their id."""
    of_source = {"source_id": source_files.source_id}
    uploads = connection.scalars(select(Upload.id).filter_by(**of_source))
    needed = {f"{source_files.uploads.name}/{upload}" for upload in uploads}
    cited = (
        select(Passage.revision_id if source_files.is_git else Passage.blob).filter_by(**of_source).distinct()
    )
    kept = set(connection.scalars(cited))
    if manifest := connection.scalar(select(Source.manifest).filter_by(id=source_files.source_id)):
        needed.add(f"{source_files.manifests.name}/{manifest}")
        kept |= {revision_of(manifest)} - {NO_COMMIT} if source_files.is_git else set()
        with suppress(Unavailable):
            entries = source_files.manifest(manifest).entries.values()
            needed |= {f"{source_files.texts.name}/{entry.key}" for entry in entries if entry.is_converted}
            kept |= {entry.blob for entry in entries if entry.key and not source_files.is_git}
    return needed | (
        kept if source_files.is_git else {f"{source_files.originals.name}/{blob}" for blob in kept}
    )


def _copy_source(writer: Writer, home: Path, source_files: SourceFiles, needed: set[str]) -> set[str]:
    """Returns what is needed and was not found."""
    for folder in children(source_files.folder):
        if folder.name not in DERIVED_IN_SOURCE and folder.stem != source_files.git.path.name:
            for file in sorted(folder.rglob("*")):
                if _copy(writer, home, file):
                    needed.discard(file.relative_to(source_files.folder).as_posix())
    if source_files.git.exists():
        commits = {name for name in needed if "/" not in name}
        folder_name = (source_files.folder / archive.GIT).relative_to(home).as_posix()
        try:
            needed -= repositories.pack(source_files.git, commits, writer, folder_name)
        except Unavailable as error:
            raise Unavailable(
                f"{source_files.source_id}: {error.message}", error.remedy, code=error.code
            ) from None
    return needed


def _copy(writer: Writer, home: Path, file: Path) -> bool:
    name = file.relative_to(home).as_posix()
    with suppress(FileNotFoundError):
        if archive.may_hold(name) and file.is_file():
            with file.open("rb") as content:
                writer.add_file(name, content)
            return True
    return False
