"""Those pages of a connected site that have the same readers. A round has listed them, and this fetches their content."""

import hashlib
import time
from contextlib import ExitStack, suppress
from functools import cached_property, partial
from typing import Any

from sqlalchemy import bindparam, select, update
from sqlalchemy.orm import Session

from quoth.base.errors import Unavailable
from quoth.base.progress import Step
from quoth.knowledge.connectors import connected
from quoth.knowledge.connectors.protocol import Connector, PublicKind, Sync
from quoth.lib.documents.site_pages import PageFacts
from quoth.lib.hosts.errors import Refused, TooLarge
from quoth.lib.sites.protocol import Audience, Site
from quoth.platform.store.tables.connections import ConnectedPage, Connection
from quoth.platform.store.tables.sources import Source

# A kill loses no more than this many seconds of fetching.
SAVE_EVERY_SECONDS = 5
REPORT_EVERY = 20
# After so many of these errors in a row, the trouble is taken to be the whole site's.
MOST_FAILURES = 10
_MAYBE_OF_ONE_PAGE = ("host_failed", "host_reply_invalid")

# Only while the page is still this source's: a round may have moved it meanwhile.
_OWN_ROW = update(ConnectedPage).where(
    ConnectedPage.id == bindparam("page"), ConnectedPage.source_id == bindparam("source")
)


class SiteConnector(Connector):
    kind = "site"
    public_kind: PublicKind = "site"
    holds_pages = True

    def read(self, sync: Sync) -> None:
        with sync.database.read() as db:
            rows = db.scalars(select(ConnectedPage).filter_by(source_id=sync.source.id)).all()
        published = []
        with ExitStack() as stack:
            reading = _Reading(sync, stack)
            stack.callback(reading.save_progress)
            for done, row in enumerate(rows):
                if done % REPORT_EVERY == 0:
                    sync.files.report(Step("fetching", sync.source.name, done, len(rows)))
                if reading.take(row) and row.published_change != row.change:
                    published.append(
                        {"page": row.id, "source": row.source_id, "published_change": row.change}
                    )
                sync.files.describe(row.path, facts_of(row))
        sync.on_publishing.append(partial(_update, published))


class _Reading:
    """One sync's fetching. The site is opened only if some content is lacking."""

    def __init__(self, sync: Sync, stack: ExitStack) -> None:
        self._sync = sync
        self._stack = stack
        self._fetched: list[dict[str, Any]] = []
        self._saved_at = time.monotonic()
        self._failures = 0

    def take(self, row: ConnectedPage) -> bool:
        """Give a page to the collector. Returns False if it is to be tried again with the next round."""
        files = self._sync.files
        if not (files.admits(row.path) and files.fits(row.path, row.details["size_bytes"] or 0)):
            return True
        is_fetched = row.fetched_version == row.details["version"]
        if is_fetched and row.is_refused and not self._sync.is_thorough:
            files.skip(row.path, "refused")
            return True
        return (is_fetched and self._take_stored(row)) or self._fetch(row)

    def save_progress(self) -> None:
        if self._fetched:
            with self._sync.database.write() as db:
                _update(self._fetched, db)
        self._fetched, self._saved_at = [], time.monotonic()

    def _take_stored(self, row: ConnectedPage) -> bool:
        if row.blob is None:
            return False
        if self._sync.files.reuse(row.path, row.blob):
            return True
        with suppress(FileNotFoundError):
            if hashlib.sha256(data := self._sync.stored.originals.read(row.blob)).hexdigest() == row.blob:
                self._sync.files.add(row.path, data)
                return True
        return False

    def _fetch(self, row: ConnectedPage) -> bool:
        files = self._sync.files
        page = connected.page_from(row.external_id, row.details, self._audience)
        site, blob = self._site, None
        try:
            if (data := site.content(page)) is None:
                return False
            blob = files.add(row.path, data)
        except (Refused, TooLarge):
            files.skip(row.path, "refused")
        except Unavailable as error:
            self._failures += 1
            if error.code not in _MAYBE_OF_ONE_PAGE or self._failures == MOST_FAILURES:
                raise
            if not self._take_stored(row):
                files.skip(row.path, "unfetched")
            return False
        self._failures = 0
        state = {"blob": blob, "fetched_version": page.version, "is_refused": blob is None}
        self._fetched.append({"page": row.id, "source": row.source_id, **state})
        if time.monotonic() > self._saved_at + SAVE_EVERY_SECONDS:
            self.save_progress()
        return True

    @cached_property
    def _audience(self) -> Audience | None:
        with self._sync.database.read() as db:
            return connected.audience_from(
                db.scalar(select(Source.audience).filter_by(id=self._sync.source.id))
            )

    @cached_property
    def _site(self) -> Site:
        sync = self._sync
        with sync.database.read() as db:
            connection = db.get_one(Connection, sync.source.connection_id)
        return self._stack.enter_context(
            connected.site_of(sync.database, sync.vault, sync.settings, connection, sync.cancellation)
        )


def facts_of(row: ConnectedPage) -> PageFacts:
    details = row.details
    return PageFacts(row.id, details["title"], details["ancestors"], details["web_url"], details["edited_at"])


def _update(changes: list[dict[str, Any]], db: Session) -> None:
    if changes:
        db.connection().execute(_OWN_ROW, changes)


SITE = SiteConnector()
