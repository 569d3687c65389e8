"""Writing a backup: the database at one instant, and every file that it then referred to.

It runs as a job, and tidying and erasure wait for it. Syncs, uploads and answers only add files, so they go on.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from sqlalchemy import Connection, Table, select

from quoth.answers.conversations.provisional import lasting_rows
from quoth.base.errors import Conflict, Unavailable
from quoth.base.progress import Step
from quoth.base.version import VERSION
from quoth.knowledge.connectors.repositories import NO_COMMIT
from quoth.knowledge.sources import pending_erasures
from quoth.knowledge.sources.manifest import Entry
from quoth.knowledge.sources.mending import ask_for_mending
from quoth.knowledge.sources.storage import SourceFiles, Storage, content_hash, revision_of
from quoth.platform.backup import archive, repositories, rows
from quoth.platform.backup.archive import Header, Totals, Writer
from quoth.platform.data_folder import KEPT_FILES
from quoth.platform.jobs.lease import Lease
from quoth.platform.storage.interface import FileStore
from quoth.platform.storage.local import LocalFileStore
from quoth.platform.store.database import Database
from quoth.platform.store.schema import known_versions
from quoth.platform.store.tables.base import Base, now
from quoth.platform.store.tables.sources import Passage, Source, Upload


@dataclass(frozen=True, slots=True)
class Saved:
    sources: int
    rows: int
    # The names, by id, of the sources of which the data folder itself had lost something.
    damaged: dict[str, str]
    # How many files, commits and stores those were.
    losses: int


@dataclass(frozen=True)
class Writing:
    database: Database
    storage: Storage
    home: Path

    def write(self, lease: Lease, output: IO[bytes], recipients: Sequence[str]) -> Saved:
        """Write a backup, encrypted to these public keys if there are any."""
        # Imported here, as every command builds this class and few back up.
        from quoth.platform.backup.encryption import encrypting

        with encrypting(output, recipients) as plain:
            return self._write(lease, plain)

    def _write(self, lease: Lease, output: IO[bytes]) -> Saved:
        tables = Base.metadata.sorted_tables
        counts: Counter[str] = Counter({table.name: 0 for table in tables})
        damaged, losses = {}, 0

        def counted(table: Table) -> Iterator[bytes]:
            for line in rows.lines_of(then, lasting_rows(table)):
                counts[table.name] += 1
                yield line

        # Answers that are set aside still hold erased text.
        pending_erasures.finish(lease)
        with archive.writing(output) as writer, self.database.read() as snapshot:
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
                _copy(writer, LocalFileStore(self.home), name)
            for table in tables:
                lease.report(Step("backing_up", "the database"))
                writer.add_parts(f"{archive.TABLES}/{table.name}", counted(table))
            for done, source in enumerate(sources):
                lease.report(Step("backing_up", source.name, done, len(sources)))
                source_files = self.storage.files_of(source.id, source.kind)
                lacking, is_sound = _copy_source(writer, source_files, _needed(then, source_files))
                if lacking:
                    # Only a backup that was paused past its lease can be overtaken.
                    with self.database.read() as db:
                        if lacking - _needed(db.connection(), source_files):
                            raise Conflict("Files were erased while this backup was paused.", "Run it again.")
                if lacking or not is_sound:
                    damaged[source.id] = source.name
                    losses += len(lacking) + (not is_sound)
            totals = Totals(members=writer.members, rows=counts, sequences=rows.sequences(then, tables))
            writer.add(archive.TOTALS, totals.model_dump_json().encode())
        for source in sources:
            if source.id in damaged:
                ask_for_mending(self.database, self.storage.files_of(source.id, source.kind))
        return Saved(len(sources), counts.total(), damaged, losses)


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


def _copy_source(writer: Writer, source_files: SourceFiles, needed: set[str]) -> tuple[set[str], bool]:
    """Copy a source's files and commits. Returns the needed ones that are lost, and whether Git's store is sound."""
    for part in source_files.primary_parts:
        for name in _names_in(part):
            if part.full_name(name) not in needed:
                # It only waits to be tidied away, and may be a deleted document.
                continue
            is_original = part.full_name(name) == source_files.originals.full_name(name)
            if _copy(writer, part, name, OSError) and (not is_original or _matches_name(part, name)):
                needed.discard(part.full_name(name))
    commits = {name for name in needed if "/" not in name}
    is_sound = True
    if "git" in _names_in(source_files.store):
        folder = source_files.store.full_name(archive.GIT)
        found = repositories.pack(source_files.git, commits, writer, folder)
        is_sound = found is not None
        needed -= commits if found is None else found
    return needed, is_sound


def _matches_name(originals: FileStore, name: str) -> bool:
    """Unchecked, a file that was cut short would in time replace every backup that holds all of it."""
    try:
        return content_hash(originals.read(name)) == name
    except OSError:
        return False


def _names_in(part: FileStore) -> list[str]:
    try:
        return sorted(part.names())
    except OSError:
        return []


def _copy(
    writer: Writer, store: FileStore, name: str, passed_over: type[OSError] = FileNotFoundError
) -> bool:
    """Copy one file, if it has a place in a backup and opens without that error."""
    if not archive.may_hold(member := store.full_name(name)):
        return False
    try:
        content = store.open(name)
    except passed_over:
        return False
    with content:
        writer.add_file(member, content)
    return True
