"""The audit log of the whole installation."""

from datetime import date

from quoth.app import App
from quoth.platform.access.audit_sentences import Language, Topic
from quoth.service.operators.authority import OperatorActor, requires
from quoth.service.people.audit_log import About, AuditEntry, described, matching
from quoth.service.shapes import Offset, PageSize


@requires("admin")
def list_all_audit_events(
    app: App,
    operator: OperatorActor,
    about: About = None,
    topic: Topic | None = None,
    since: date | None = None,
    until: date | None = None,
    language: Language = "en",
    offset: Offset = 0,
    limit: PageSize = 100,
) -> list[AuditEntry]:
    """Newest first. An entry with no actor and no operator came from the command line."""
    query = matching(about, topic, since, until).offset(offset).limit(limit)
    with app.database.read() as db:
        return described(db, db.scalars(query).all(), language, None)
