"""Links that people are sent. A secret travels in the fragment, which reaches no log or referrer."""

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from quoth.base.settings import Settings
from quoth.platform.store.tables.tenancy import Installation

DEFAULT_PORT = 8765

SET_PASSWORD = "/password"
INVITATION = "/invitation"
SIGN_ON = "/sign-on"
CONSOLE = "/admin"
OPERATOR_INVITATION = "/admin/invitation"
SHARE = "/kb/shared"


def base_url(db: Session, settings: Settings) -> str:
    """Never taken from a request's Host header, which its sender chooses."""
    port = db.scalar(select(Installation.port)) or DEFAULT_PORT
    return (settings.public_url or f"http://localhost:{port}").rstrip("/")


def link(db: Session, settings: Settings, page: str, secret: str) -> str:
    return f"{base_url(db, settings)}{page}#{secret}"


def remember_port(db: Session, port: int) -> None:
    db.execute(update(Installation).values(port=port))
