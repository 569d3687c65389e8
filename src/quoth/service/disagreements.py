"""Listing disagreements, and dismissing one. Each takes direct access to both its sources."""

from collections.abc import Sequence

from quoth.app import App
from quoth.knowledge.wiki import disagreements
from quoth.knowledge.wiki.disagreements import WikiDisagreement
from quoth.platform.access.lookups import sources_named
from quoth.platform.access.predicate import Actor


def find_disagreements(
    app: App, actor: Actor, sources: Sequence[str] | None = None, *, dismissed: bool = False
) -> list[WikiDisagreement]:
    """Those that the wiki or an answer has found. With `sources`, those that involve any of them."""
    with app.database.read() as db:
        wanted = [source.id for source in sources_named(db, actor, "read", sources)]
        return disagreements.listed(db, app.wikis.views.view(db, actor), wanted, dismissed=dismissed)


def dismiss_disagreement(app: App, actor: Actor, disagreement_id: str) -> None:
    """Keep it out of answers and pages for as long as its two sentences stand."""
    with app.database.write() as db:
        disagreements.set_dismissed(db, app.wikis.views.view(db, actor), disagreement_id, is_dismissed=True)


def restore_disagreement(app: App, actor: Actor, disagreement_id: str) -> None:
    """Take a dismissal back."""
    with app.database.write() as db:
        disagreements.set_dismissed(db, app.wikis.views.view(db, actor), disagreement_id, is_dismissed=False)
