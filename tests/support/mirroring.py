"""A connection that follows its host's permissions, and people who link their accounts there."""

from datetime import timedelta
from urllib.parse import parse_qsl, urlsplit

from sqlalchemy import select

from quoth.answers.upkeep import UPKEEP
from quoth.knowledge.connectors import allowances
from quoth.platform.jobs import queue
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.connections import Connection
from quoth.platform.store.tables.jobs import Job
from quoth.platform.store.tables.sources import Source
from tests.support.server import wait_for

ACCOUNTS = "/me/linked-accounts"


def settle(server):
    """Wait until no job is running or due."""
    under_way = select(Job.id).where(Job.state != "failed")

    def is_idle():
        with server.app.database.read() as db:
            return not db.scalar(under_way.where((Job.state == "running") | (Job.due_at <= now())))

    wait_for(is_idle)


def let_minutes_pass(server, minutes):
    """For mirrored grants and their schedule. Returns once the server has done what fell due."""
    times = (Connection.readers_due_at, Source.readers_checked_at, Source.readers_expire_at)
    with server.app.database.write() as db:
        for column in times:
            for row in db.scalars(select(column.class_).where(column.is_not(None))).all():
                setattr(row, column.key, getattr(row, column.key) - timedelta(minutes=minutes))
        for site in db.scalars(select(Connection).where(Connection.site_host.is_not(None))).all():
            site.listed_at -= timedelta(minutes=minutes)
        queue.enqueue(db, UPKEEP)
    settle(server)


class Mirror:
    """The organisation acme at a host, connected over HTTP by `manager`, into a knowledge base of the whole workspace."""

    def __init__(self, server, host, manager, **options):
        self.server, self.host, self.manager = server, host, manager
        self.token, self.base = host.token(), manager.knowledge_base()
        with server.app.database.write() as db:
            allowances.allow(db, "host", urlsplit(host.url).netloc)
        where = {"kind": host.kind, "url": host.url, "organisation": "acme", "embed": False}
        made = manager.post(
            f"knowledge-bases/{self.base}/connections", **where, credentials={"token": self.token}, **options
        )
        self.path = f"connections/{made['id']}"
        client_id, secret = host.add_oauth_app(manager.get(f"{self.path}/permissions")["oauth_callback"])
        manager.put(f"{self.path}/oauth-app", client_id=client_id, client_secret=secret)
        settle(server)

    def source(self, name):
        with self.server.app.database.read() as db:
            return db.scalars(select(Source.id).filter_by(name=name)).one()

    def browser(self, person):
        """Signed in, with a jar for the cookie that linking sets."""
        browser = self.server.signed_in(person)
        name, _, secret = browser.http.headers.pop("Cookie").partition("=")
        browser.http.cookies.set(name, secret)
        return browser

    def reply(self, browser, login):
        """What the host sends back to a browser that starts linking, and signs in there as `login`."""
        url = browser.post(f"{ACCOUNTS}/start", host=self.host.url)["url"]
        back = urlsplit(self.host.authorise(url, login))
        return dict(parse_qsl(back.query), host_name=back.path.rpartition("/")[2])

    def link(self, person, login):
        browser = self.browser(person)
        return browser.post(f"{ACCOUNTS}/finish", **self.reply(browser, login))
