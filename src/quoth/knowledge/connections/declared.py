"""Connections that settings.toml declares. They are the data folder's owner's, as if made with the command."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.base.errors import InvalidInput, QuothError, Unavailable
from quoth.base.settings import SETTINGS_FILE, DeclaredConnection, Settings
from quoth.knowledge.connections import following, management
from quoth.knowledge.connections.choice import Choice, SiteChoice
from quoth.knowledge.connections.given import address_of, token_in
from quoth.knowledge.connections.named_readers import known_readers, set_readers
from quoth.knowledge.connectors import connected
from quoth.knowledge.sources.management import knowledge_base_to_add_to
from quoth.lib.hosts.protocol import AppKey
from quoth.platform.access.predicate import Actor
from quoth.platform.store.database import Database
from quoth.platform.store.tables.connections import Connection
from quoth.platform.store.vault import Vault

log = logging.getLogger(__name__)


def apply_declarations(
    database: Database, vault: Vault, settings: Settings, home: Path, owner: Actor
) -> None:
    """Make and change connections to match the file.

    A slip in it erases nothing at once: a connection that it no longer has becomes an ordinary one if it has sources,
    and what a new choice leaves out stays for the grace period.
    """
    was_declared = select(Connection).filter_by(is_declared=True)
    with database.read() as db:
        if not settings.connections and db.scalar(was_declared) is None:
            return
    with database.write() as db:
        present = []
        for declared in settings.connections:
            with _naming(declared):
                present.append(management.find_same(db, *_place_of(db, owner, declared)))
        # First, so that a corrected one gets the name of the mistaken one.
        for connection in db.scalars(was_declared).all():
            connection.is_declared = connection in present
            # One with a mistyped address would go on sending its token there.
            if not connection.is_declared and not following.sources_of(db, connection.id):
                management.delete_emptied(db, connection, None)
        for declared in settings.connections:
            with _naming(declared):
                _apply(db, vault, home, owner, declared)


@contextmanager
def _naming(declared: DeclaredConnection) -> Iterator[None]:
    try:
        yield
    except QuothError as error:
        what = declared.org or declared.name or declared.kind
        cause = f"The connection to {what} in {SETTINGS_FILE} cannot be used. {error.message}"
        raise InvalidInput(cause, error.remedy) from None


def _place_of(db: Session, owner: Actor, declared: DeclaredConnection) -> tuple[str, str, str]:
    """What tells one connection from another: its knowledge base's id, its address and its organisation."""
    base, _ = knowledge_base_to_add_to(db, owner, declared.kb)
    return base.id, *address_of(declared.kind, declared.url, declared.org)


def _apply(db: Session, vault: Vault, home: Path, owner: Actor, declared: DeclaredConnection) -> None:
    base_id, url, organisation = _place_of(db, owner, declared)
    choice = _choice_of(declared)
    connection = management.find_same(db, base_id, url, organisation)
    if connection is None:
        connection = Connection(
            knowledge_base_id=base_id,
            kind=declared.kind,
            url=url,
            organisation=organisation,
            choice=asdict(choice),
            embed=declared.embed,
            follows_host=declared.follows_host,
        )
        management.register(db, owner, connection, declared.name)
    elif declared.name is not None:
        management.rename(db, owner, connection, declared.name)
    is_site = connected.is_site(declared.kind)
    if connection.kind != declared.kind and (is_site or following.rows_of(db, connection.id)):
        raise InvalidInput(f"{url} is connected as {connection.kind}.", "Correct its kind.")
    connection.kind, connection.is_declared = declared.kind, True
    management.set_following(db, connection, None, follows_host=declared.follows_host)
    management.set_embedding(db, connection, embed=declared.embed)
    if is_site and not declared.follows_host:
        _name_readers(db, owner, connection, declared)
    if choice != type(choice).of(connection):
        management.choose(db, connection, choice, None)
    # A variable that this process lacks leaves what another has stored.
    credentials = _credentials(declared, home)
    if credentials and not _holds(
        vault, connection.sealed_credentials, stored := connected.as_stored(credentials)
    ):
        management.give_credentials(db, connection, vault.seal(stored), owner.person_id)
    secret = os.environ.get(declared.webhook_secret_env or "", "").strip()
    if secret and not _holds(vault, connection.sealed_webhook_secret, secret):
        connection.sealed_webhook_secret = vault.seal(secret)
        management.record(db, connection, None, "connection_webhook", on=True)


def _choice_of(declared: DeclaredConnection) -> Choice | SiteChoice:
    if connected.is_site(declared.kind):
        # Each round looks these names up, as the site is not asked before a server starts.
        return SiteChoice([{"id": each, "title": each, "kind": ""} for each in declared.include])
    return Choice(**{field.name: getattr(declared, field.name) for field in fields(Choice)})


def _name_readers(db: Session, owner: Actor, connection: Connection, declared: DeclaredConnection) -> None:
    """A reader who has left, or has yet to join, must not keep a server from starting."""
    known, names = known_readers(db, owner), [name.casefold() for name in declared.readers]
    if unknown := sum(name not in known for name in names):
        log.warning(
            "%d readers of %s in %s are no members or groups.", unknown, connection.name, SETTINGS_FILE
        )
    set_readers(db, owner, connection, [known[name] for name in names if name in known], declared.everyone)


def _credentials(declared: DeclaredConnection, home: Path) -> str | AppKey | None:
    if declared.app_id is None or declared.app_key is None:
        return token_in(declared.token_env or "", declared.kind)
    try:
        return AppKey(str(declared.app_id), (home / declared.app_key.expanduser()).read_text("utf-8-sig"))
    except (OSError, UnicodeError):
        return None


def _holds(vault: Vault, sealed: str | None, secret: str) -> bool:
    try:
        return sealed is not None and vault.unseal(sealed) == secret
    except Unavailable:
        return False
