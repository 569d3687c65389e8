"""Who may read a connection's sources."""

from sqlalchemy.orm import Session

from quoth.platform.access import grants
from quoth.platform.store.tables.connections import Connection
from quoth.platform.store.tables.sources import Source


def admit_new(db: Session, connection: Connection, source: Source) -> None:
    """A new source has no readers, but for the owner who connected their own machine."""
    source.open_to_questions = False
    if not connection.is_hosted and connection.credentials_by is not None:
        grants.give(db, source, grants.Holder("person", connection.credentials_by), "read")
