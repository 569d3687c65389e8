"""The issues, or the pull requests, of one repository of a connection. Each is a document."""

from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial

from sqlalchemy.orm import Session

from quoth.base.progress import Step
from quoth.knowledge.connectors.connected import repository_of
from quoth.knowledge.connectors.protocol import Connector, PublicKind, Sync
from quoth.knowledge.connectors.thread_journal import Journal, Listing
from quoth.lib.documents.threads import as_text, number_of, path_of
from quoth.lib.hosts.protocol import Host, Part, Repository, Thread
from quoth.lib.secrets.screening import holds_private_key
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.threads import ThreadCursor

# Only a complete listing shows a deletion that no webhook announced.
LIST_COMPLETELY_EVERY = timedelta(days=1)
# The host's clock may be behind ours.
OVERLAP = timedelta(minutes=5)
REPORT_EVERY = 50
# Each thread that a complete listing lacks is asked for before it is erased, unless there are more than this.
MAX_DOUBTED = 200
KEY_LEFT_OUT = "(Left out by Quoth: it holds a private key.)"


class ThreadsConnector(Connector):
    kind = "threads"
    public_kind: PublicKind = "threads"
    holds_threads = True

    def read(self, sync: Sync) -> None:
        with sync.database.read() as db:
            cursor = db.get(ThreadCursor, sync.source.id) or ThreadCursor(announced=[])
        earlier = sync.files.earlier_paths()
        is_due = cursor.listed_at is None or cursor.listed_at <= now() - LIST_COMPLETELY_EVERY
        since = None if sync.is_thorough or is_due or earlier is None else cursor.read_at
        journal = Journal(sync.stored.store.within("listing"), Listing(now(), since))
        with repository_of(sync) as (host, repository):
            reading = _Reading(
                sync, host, repository, "pulls" if sync.source.part == "pulls" else "issues", set()
            )
            # First, as they are newer than anything that an interrupted listing holds.
            for number in set(cursor.announced):
                reading.fetch(number)
            reading.list(journal)
            unlisted = {number_of(path) for path in earlier or ()} - reading.settled
            if journal.listing.since is not None:
                reading.keep(unlisted)
            elif len(unlisted) <= MAX_DOUBTED:
                # A deletion during the listing shifts its pages, so that it can pass over another thread.
                for number in sorted(unlisted):
                    reading.fetch(number)
        journal.clear()
        sync.on_publishing.append(partial(_advance, sync.source.id, journal.listing, len(cursor.announced)))


@dataclass(frozen=True)
class _Reading:
    sync: Sync
    host: Host
    repository: Repository
    part: Part
    # The numbers that have been given to the collector, or found to be gone.
    settled: set[int]

    def fetch(self, number: int) -> None:
        if thread := self.host.thread(self.repository, self.part, number):
            self._take(number, _screened_text(thread))
        self.settled.add(number)

    def list(self, journal: Journal) -> None:
        """Take what an interrupted run had listed, and then the rest."""
        since = journal.listing.since and journal.listing.since - OVERLAP
        # One that was listed before the interruption may have been hidden since.
        if since or journal.is_resumed:
            hidden_since = since or journal.listing.started_at - OVERLAP
            self.settled.update(self.host.withdrawn(self.repository, self.part, hidden_since))
        for number, text in journal.received():
            self._take(number, text)
        with journal.recording() as record:
            for thread in self.host.threads(self.repository, self.part, since, skip=frozenset(self.settled)):
                record(thread.number, text := _screened_text(thread))
                self._take(thread.number, text)

    def keep(self, numbers: set[int]) -> None:
        """After a listing of changes only. A thread whose stored copy is lost is asked for again."""
        files = self.sync.files
        for number in sorted(numbers):
            path = path_of(self.part, number)
            if files.admits(path) and not files.keep_as_before(path):
                self.fetch(number)

    def _take(self, number: int, text: str) -> None:
        if number in self.settled:
            return
        if len(self.settled) % REPORT_EVERY == 0:
            self.sync.files.report(Step("fetching", self.sync.source.name))
        self.sync.files.add(path_of(self.part, number), text.encode())
        self.settled.add(number)


def _screened_text(thread: Thread) -> str:
    """Its text without what holds a private key. That would withhold the whole file, and anyone can comment."""

    def screened(words: str) -> str:
        return KEY_LEFT_OUT if holds_private_key(words) else words

    comments = tuple(replace(comment, body=screened(comment.body)) for comment in thread.comments)
    return as_text(
        replace(thread, title=screened(thread.title), body=screened(thread.body), comments=comments)
    )


def cursor_of(db: Session, source_id: str) -> ThreadCursor:
    if (cursor := db.get(ThreadCursor, source_id)) is None:
        db.add(cursor := ThreadCursor(source_id=source_id, announced=[]))
    return cursor


def _advance(source_id: str, listing: Listing, announcements_read: int, db: Session) -> None:
    cursor = cursor_of(db, source_id)
    cursor.read_at, cursor.announced = listing.started_at, cursor.announced[announcements_read:]
    if listing.since is None:
        cursor.listed_at = listing.started_at


THREADS = ThreadsConnector()
