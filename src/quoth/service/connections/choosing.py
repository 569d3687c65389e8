"""Who may see and change a connection's choice. Names in it, and what a pattern matches, tell of repositories."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.app import App
from quoth.base.errors import Conflict, Forbidden
from quoth.knowledge.connections import following
from quoth.knowledge.connections.choice import Choice, names_of
from quoth.knowledge.connectors import connected
from quoth.platform.access.predicate import MAY_SEE, Actor
from quoth.platform.store.tables.connections import Connection
from quoth.platform.store.tables.sources import Source
from quoth.service.connections.requests import ConnectionChange

# Stands for all the names in a list that someone may not see. Sent back, it keeps them.
HIDDEN = "(hidden)"
_REMEDY = "Ask them to, or give it credentials of your own first."


def holds_credentials(app: App, actor: Actor, connection: Connection) -> bool:
    """Whoever does could ask the host for all that it lists for the connection."""
    return app.here is not None or connection.credentials_by == actor.person_id


def repositories_seen(db: Session, actor: Actor, connection: Connection) -> set[str | None]:
    """By the host's ids."""
    its = select(Source.external_id).filter_by(connection_id=connection.id)
    return set(db.scalars(its.where(MAY_SEE), actor.binding))


def shown_choice(db: Session, app: App, actor: Actor, connection: Connection) -> Choice:
    choice, hidden = Choice.of(connection), _hidden_names(db, app, actor, connection)

    def shown(globs: Sequence[str]) -> list[str]:
        kept = [glob for glob in globs if glob not in hidden]
        return kept if len(kept) == len(globs) else [*kept, HIDDEN]

    return replace(
        choice, include=shown(choice.include), exclude=shown(choice.exclude), topics=list(choice.topics)
    )


def new_choice(
    db: Session, app: App, actor: Actor, connection: Connection, request: ConnectionChange
) -> Choice:
    """The choice after this change, if it is one that the actor may make."""
    present = Choice.of(connection)
    if request.choice is None:
        return present
    asked, shown = request.choice.chosen(), shown_choice(db, app, actor, connection)
    if asked == shown:
        return present
    hidden = _hidden_names(db, app, actor, connection)
    choice = replace(
        asked,
        include=_restored(asked.include, [glob for glob in present.include if glob in hidden]),
        exclude=_restored(asked.exclude, [glob for glob in present.exclude if glob in hidden]),
    )
    if request.credentials is not None or holds_credentials(app, actor, connection):
        return choice
    unseen = select(Source.id).filter_by(connection_id=connection.id).where(~MAY_SEE)
    if db.scalar(unseen.limit(1), actor.binding):
        raise Forbidden(
            f"The host keeps some of {connection.name} from you, so only whoever gave it its credentials "
            "may change its choice.",
            _REMEDY,
        )
    # Against what they were shown, or the reply would tell whether they have guessed a hidden name.
    if not asked.is_within(shown):
        raise Forbidden(f"Only whoever gave {connection.name} its credentials may widen its choice.", _REMEDY)
    return choice


def _hidden_names(db: Session, app: App, actor: Actor, connection: Connection) -> set[str]:
    """The exact names in the choice, but for those of repositories that the actor sees.

    From whoever gave the credentials, only those of repositories that earlier ones listed, and theirs do not.
    """
    choice = Choice.of(connection)
    exact = {glob for glob in (*choice.include, *choice.exclude) if set(glob).isdisjoint("*?[")}
    if not exact or not connection.follows_host or app.here is not None:
        return set()
    seen, is_holder = repositories_seen(db, actor, connection), holds_credentials(app, actor, connection)
    known: set[str] = set()
    unknown: set[str] = set()
    for external_id, row in following.rows_of(db, connection.id).items():
        names = names_of(connected.repository_from(row.details), connection.organisation)
        (known if external_id in seen or (is_holder and row.is_listed) else unknown).update(names)
    hidden = {glob for glob in exact if glob.casefold() not in known}
    return {glob for glob in hidden if glob.casefold() in unknown} if is_holder else hidden


def _restored(globs: Sequence[str], hidden: list[str]) -> list[str]:
    if HIDDEN not in globs:
        return list(globs)
    if not hidden:
        raise Conflict(f"{HIDDEN} stands for no name in this choice.", "Look at the choice again.")
    return [*(glob for glob in globs if glob != HIDDEN), *hidden]
