"""The doctor's checks of what is stored: Quoth's copy of each source, and the scheduled backups."""

import tempfile
from collections.abc import Iterator

from sqlalchemy import select

from quoth.app import App
from quoth.base.errors import Damaged, QuothError
from quoth.knowledge.connectors.repositories import NO_COMMIT
from quoth.knowledge.sources import work
from quoth.knowledge.sources.mending import ask_for_mending
from quoth.knowledge.sources.storage import SourceFiles, content_hash, revision_of
from quoth.lib.git import soundness
from quoth.platform.backup.encryption import parse_recipient
from quoth.platform.jobs import queue
from quoth.platform.metering.probing import Check
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.connections import HIDDEN_PART, PAGES_PART
from quoth.platform.store.tables.sources import Passage, Source, Upload

NAMED_FILES = 3


def check_sources(app: App) -> Iterator[Check]:
    """Read all that is held of each source. A sync is queued for one that is damaged."""
    with app.database.read() as db:
        is_hidden = Source.part.is_not_distinct_from(HIDDEN_PART)
        query = select(Source.id, Source.connection_id, Source.part).order_by(
            Source.name, is_hidden, Source.id
        )
        sources = db.execute(query).all()
    # A site is one line, unless something is wrong with some of its sources. Its hidden one comes last.
    troubled_sites = set()
    for source_id, connection_id, part in sources:
        check = _check_source(app, source_id)
        if check is not None and check.status == "failed":
            # A running server may have replaced the revision while it was being read.
            check = _check_source(app, source_id)
        if check is None or (part == HIDDEN_PART and connection_id in troubled_sites):
            continue
        if part == PAGES_PART and check.status != "ok":
            troubled_sites.add(connection_id)
        if part != PAGES_PART or check.status != "ok":
            yield check


def _check_source(app: App, source_id: str) -> Check | None:
    with app.database.read() as db:
        if (source := db.get(Source, source_id)) is None:
            return None
        uploads = db.scalars(select(Upload).filter_by(source_id=source_id)).all()
        cited = set(db.scalars(select(Passage.revision_id).filter_by(source_id=source_id).distinct()))
        trees = app.trees.current(db, [source])
    source_files = app.storage.files_of(source.id, source.kind)
    name, sync = f"source {source.name}", f"`quoth sync {source.id}`"
    if lost := [upload.path for upload in uploads if _is_lost(source_files, upload)]:
        detail = f"Uploaded files are lost or damaged: {_some(lost)}."
        return Check(name, "failed", detail, "Upload them again, or restore a backup.")
    if damage := _damage_in(source_files, source.manifest):
        ask_for_mending(app.database, source_files)
        return Check(name, "failed", damage, f"Run {sync}, which restores it from its origin.")
    if not _can_be_indexed(source_files):
        detail = f"No index can be written in {source_files.projection('')}, so changes are searched slowly."
        return Check(name, "failed", detail, "Correct the folder's permissions.")
    if source.sync_error:
        return Check(name, "warning", f"Its last sync failed. {source.sync_error}", f"{sync} tries again.")
    if app.trees.damaged(trees):
        return Check(name, "warning", "Its index is damaged.", f"The next search, or {sync}, rebuilds it.")
    if source_files.git.exists() and (gone := cited - source_files.git.sizes(cited).keys()):
        detail = f"Cited commits that could not be saved, and whose citations do not open: {len(gone):,}."
        return Check(name, "warning", detail, "Only a backup from before the damage holds them.")
    return Check(name, "ok", "Whole." if source.manifest or source.part == HIDDEN_PART else "Not synced yet.")


def _damage_in(source_files: SourceFiles, manifest: str | None) -> str | None:
    if manifest is None:
        return None
    store, commit = source_files.git, revision_of(manifest)
    if (
        source_files.is_git
        and commit != NO_COMMIT
        and not (soundness.is_sound(store) and store.commit(commit))
    ):
        return "Quoth's copy of the repository is missing or damaged."
    try:
        entries = source_files.manifest(manifest).entries
    except Damaged:
        return "Its list of files is missing or damaged."
    lost = []
    for path, entry in entries.items():
        try:
            if entry.has_stored_text:
                source_files.text(entry)
            if entry.key and not source_files.is_git:
                source_files.original(entry.blob)
        except Damaged:
            lost.append(path)
    return f"Quoth's copies of files are missing or damaged: {_some(lost)}." if lost else None


def _is_lost(source_files: SourceFiles, upload: Upload) -> bool:
    """Whether neither the file as it arrived nor the copy that is read is left."""
    for store, name in ((source_files.uploads, upload.id), (source_files.originals, upload.blob)):
        try:
            if content_hash(store.read(name)) == upload.blob:
                return False
        except OSError:
            continue
    return True


def _can_be_indexed(source_files: SourceFiles) -> bool:
    try:
        tempfile.TemporaryFile(dir=source_files.projection("")).close()
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return True


def _some(paths: list[str]) -> str:
    more = len(paths) - NAMED_FILES
    return ", ".join(sorted(paths)[:NAMED_FILES]) + (f" and {more:,} more" if more > 0 else "")


def check_backups(app: App) -> Iterator[Check]:
    """Whether the schedule is kept. With none, it is worth a word only where Quoth holds someone's only copy."""
    schedule = app.backup_schedule
    with app.database.read() as db:
        has_uploads = db.scalar(select(Upload.id).limit(1)) is not None
        job = queue.find(db, work.SCHEDULED_BACKUP)
    if schedule.folder is None:
        if has_uploads:
            detail = "Quoth holds the only copy of uploaded files, and makes no backups by itself."
            yield Check(
                "backups", "warning", detail, "Set QUOTH_BACKUP_FOLDER, unless you run `quoth backup`."
            )
        return
    try:
        for recipient in app.settings.backup_recipients:
            parse_recipient(recipient)
        newest = max(schedule.kept(), key=lambda each: each.made_at, default=None)
    except QuothError as error:
        yield Check.failing("backups", error)
        return
    except OSError as error:
        detail = f"{schedule.folder} cannot be read: {error.strerror}."
        yield Check("backups", "failed", detail, "Correct its permissions.")
        return
    detail = f"The newest is {newest.file}." if newest else f"There is none in {schedule.folder} yet."
    if job is not None and job.error_code:
        remedy = "Check free space and permissions there. It is being tried again."
        yield Check("backups", "failed", f"The last try failed ({job.error_code}). {detail}", remedy)
    elif newest is None or newest.made_at + 2 * schedule.every < now():
        yield Check("backups", "warning", detail, "They are made only while a server or a worker runs.")
    elif newest.losses:
        yield Check("backups", "warning", f"{detail} A source was damaged then.", "Keep an earlier one too.")
    else:
        yield Check("backups", "ok", detail)
