"""Changing where a Git URL's source is fetched from, and where its citations link to."""

from sqlalchemy.orm import Session

from quoth.base.errors import Conflict, InvalidInput
from quoth.knowledge.connectors.git_url import GIT_URL
from quoth.knowledge.sources import hosted, work
from quoth.knowledge.sources.origins import Origin, is_same_repository
from quoth.lib.git.addresses import identity_of, is_same_server, parts_of
from quoth.platform.access.audit import audit_member
from quoth.platform.access.predicate import Actor
from quoth.platform.jobs import queue
from quoth.platform.store.tables.sources import Source
from quoth.platform.store.vault import Vault

# As a kind of host or a web address: work it out from the source's URL.
AUTO = "auto"


def move(db: Session, vault: Vault, actor: Actor, source: Source, origin: Origin) -> None:
    """Fetch from another address, with the credentials that come with it. Cited commits stay."""
    _require_own_url(source)
    if origin.kind != GIT_URL.kind:
        raise InvalidInput("That is not a Git URL.", "Give one like https://host/team/repo.git.")
    credentials = origin.credentials
    if credentials is not None:
        source.sealed_credentials, source.credentials_by = vault.seal(credentials), actor.person_id
    elif source.sealed_credentials and _credentials_may_follow(actor, source, origin.location):
        credentials = vault.unseal(source.sealed_credentials)
    else:
        source.sealed_credentials = source.credentials_by = None
    if source.is_hosted:
        hosted.check_credentials(origin.location, credentials)
    if not is_same_repository(source.location, origin.location):
        source.web_url = None
    if _host_of(source.location) != _host_of(origin.location):
        source.host_kind = None
    source.location = origin.location
    # A fetch from the old address may be hanging, and must not publish.
    for fetch in (work.sync(source.id), work.refresh(source.id)):
        if job := queue.find(db, fetch):
            queue.withdraw(db, job)
    db.flush()
    queue.enqueue(db, work.sync(source.id))
    audit_member(db, actor, "address_changed", source=source.id)


def set_links(source: Source, host_kind: str | None, web_url: str | None) -> None:
    """Say what kind of host it is on, and where its pages are. None leaves either as it is."""
    if host_kind is not None:
        _require_own_url(source)
        source.host_kind = None if host_kind == AUTO else host_kind
    if web_url is not None:
        _require_own_url(source)
        source.web_url = None if web_url == AUTO else _checked_page(web_url.strip())


def _credentials_may_follow(actor: Actor, source: Source, url: str) -> bool:
    """Never to another server. Nor may anyone try someone else's token on another repository there."""
    is_theirs = source.credentials_by == actor.person_id or not source.is_hosted
    is_respelling = identity_of(source.location) == identity_of(url)
    return is_same_server(source.location, url) and (is_theirs or is_respelling)


def _host_of(url: str) -> str | None:
    parts = parts_of(url)
    return parts.host if parts else None


def _require_own_url(source: Source) -> None:
    if source.connection_id is not None:
        raise Conflict(f"{source.name} follows its connection.", "Change the connection instead.")
    if source.kind != GIT_URL.kind:
        raise InvalidInput(f"{source.name} is not a Git URL, so it has no address.", "Add it by its URL.")


def _checked_page(url: str) -> str:
    """Every reader is shown it, as a link."""
    is_plain = url.isprintable() and set(url).isdisjoint(" ?#\\") and url.startswith(("https://", "http://"))
    if not is_plain or parts_of(url) is None or "@" in url.split("/")[2]:
        raise InvalidInput(
            "That is not the address of a repository's page.", "Give one like https://host/team/repo."
        )
    return url.rstrip("/")
