"""The job that backs up a server on a schedule, and deletes the backups that are no longer kept.

The folder is the only record: the newest file's name says when the next is due.
"""

import logging
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from quoth.answers.backups import files
from quoth.answers.backups.writing import Writing
from quoth.base.settings import Settings
from quoth.knowledge.sources import work
from quoth.platform.jobs import queue
from quoth.platform.jobs.lease import Lease
from quoth.platform.store.tables.base import now

log = logging.getLogger(__name__)

_TIME = "%Y%m%dT%H%M%SZ"
_DAMAGED = "-damaged-"


@dataclass(frozen=True, slots=True)
class Kept:
    file: Path
    made_at: datetime
    # How many files, commits and stores were lost or damaged when it was made.
    losses: int


class Schedule:
    def __init__(self, writing: Writing, settings: Settings, installation_id: str) -> None:
        self._writing = writing
        self._settings = settings
        self.folder = settings.backup_folder.expanduser() if settings.backup_folder else None
        self.every = timedelta(hours=settings.backup_hours)
        # Installations may share a folder, and each deletes only its own files.
        self._prefix = f"quoth-{installation_id[-8:]}-"

    def kept(self) -> list[Kept]:
        """This installation's scheduled backups, oldest first."""
        assert self.folder is not None
        files.check_folder(self.folder, self._writing.home)
        own = re.compile(rf"{re.escape(self._prefix)}(\d{{8}}T\d{{6}}Z)(?:{_DAMAGED}(\d+))?\.tar\.gz(\.age)?")
        return [
            Kept(file, datetime.strptime(name[1], _TIME).replace(tzinfo=UTC), int(name[2] or 0))
            for file in sorted(self.folder.iterdir())
            if (name := own.fullmatch(file.name))
        ]

    def _past(self) -> list[Kept]:
        """One dated in the future, by a clock that was wrong, must neither put off nor push out the others."""
        return [each for each in self.kept() if each.made_at <= now()]

    def run(self, lease: Lease) -> None:
        """Back up if that is due, and queue the next time."""
        if self.folder is None:
            return
        last = max((each.made_at for each in self._past()), default=None)
        if last is None or last + self.every <= now():
            last = now()
            self._write(lease, self.folder, last)
        self._delete_old()
        with lease.fenced() as db:
            queue.enqueue(db, work.SCHEDULED_BACKUP, last + self.every)

    def _write(self, lease: Lease, folder: Path, moment: datetime) -> None:
        # Only one such job runs at a time, so these were left by one that was killed.
        for left in folder.glob(f".{self._prefix}*{files.DRAFT_SUFFIX}"):
            left.unlink(missing_ok=True)
        recipients = self._settings.backup_recipients
        stem, suffix = f"{self._prefix}{moment:{_TIME}}", ".tar.gz.age" if recipients else ".tar.gz"
        with files.drafting(folder / f"{stem}{suffix}") as draft:
            saved = self._writing.write(lease, draft.output, recipients)
            with self._writing.database.read() as db:
                lease.check(db)
            mark = f"{_DAMAGED}{saved.losses}" if saved.losses else ""
            draft.publish(folder / f"{stem}{mark}{suffix}")
        for source_id in saved.damaged:
            log.warning("source %s is damaged, and the backup holds what is left of it", source_id)

    def _delete_old(self) -> None:
        """One that lacks less than every later one stays too, since it may hold the only copy of an upload."""
        past = self._past()
        for number, old in enumerate(past[: -self._settings.backups_kept]):
            if any(later.losses <= old.losses for later in past[number + 1 :]):
                old.file.unlink(missing_ok=True)
