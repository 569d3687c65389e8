"""What a running server says about itself: where it is, whether it is ready, and its metrics."""

import hmac
from dataclasses import dataclass

from quoth.app import App
from quoth.base.errors import Unauthenticated, Unavailable
from quoth.platform import links
from quoth.platform.identity.accounts import issue_password_link
from quoth.platform.metering.metrics import Metrics
from quoth.platform.store.tables.tenancy import Person


@dataclass(frozen=True, slots=True)
class Serving:
    url: str
    # Until the owner has a password, the link at which they set one.
    set_up_link: str | None


def begin_serving(app: App, port: int) -> Serving:
    """Remember the port, so that the links which other commands print lead to this server."""
    with app.database.write() as db:
        links.remember_port(db, port)
        owner, link = db.get_one(Person, app.owner.person_id), None
        if owner.password_hash is None:
            link = links.link(db, app.settings, links.SET_PASSWORD, issue_password_link(db, owner.id))
        return Serving(links.base_url(db, app.settings), link)


def require_ready(app: App) -> None:
    """Raise unless the database answers and is this release's, and the data folder is there."""
    try:
        app.database.check()
    except Unavailable as error:
        # Anyone may ask, and the database's own words can name its address.
        raise Unavailable("The database cannot be used.", "Run `quoth doctor`.", code=error.code) from None
    if not app.storage.is_reachable():
        raise Unavailable("The data folder is missing.", "Mount it again.", code="folder_missing")


def start_metrics(app: App) -> Metrics:
    return Metrics(app.database, app.gateway)


def read_metrics(app: App, metrics: Metrics, presented: str) -> bytes:
    """They span organisations, so no person's token opens them: only the one in the settings."""
    token = app.settings.metrics_token
    if not (token and hmac.compare_digest(presented.encode(), token.get_secret_value().encode())):
        raise Unauthenticated(
            "Metrics need the operator's token.", "Set QUOTH_METRICS_TOKEN, and send it as a bearer token."
        )
    return metrics.render()
