"""People's accounts at the hosts whose permissions Quoth follows. Only signing in there proves one."""

from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from quoth.base.errors import Conflict, Unavailable
from quoth.platform.access.audit import audit_own_account
from quoth.platform.access.predicate import KNOWLEDGE_BASES, OWNS_TOKEN, Actor
from quoth.platform.identity.accounts import may_sign_in
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.connections import Connection
from quoth.platform.store.tables.identity import LinkedAccount, SignOn
from quoth.platform.store.tables.sources import Source, SourceShare

# Where the subject of a sign-on is the account's id in the host's API.
KINDS_WITH_SIGN_ON = ("gitea", "gitlab")

_SHARED_IN = (
    select(Source.connection_id)
    .join(SourceShare)
    .where(SourceShare.knowledge_base_id.in_(KNOWLEDGE_BASES["viewer"]))
    .correlate(None)
)
_FOLLOWED = (
    select(Connection)
    .where(Connection.follows_host)
    .where(or_(Connection.knowledge_base_id.in_(KNOWLEDGE_BASES["viewer"]), Connection.id.in_(_SHARED_IN)))
    .order_by(Connection.created_at, Connection.id)
)
_NEEDING_A_LINK = _FOLLOWED.where(~OWNS_TOKEN)


def connections_needing_link(db: Session, actor: Actor) -> list[Connection]:
    """Those within the actor's reach, whose private sources they can have only through a linked account."""
    return list(db.scalars(_NEEDING_A_LINK, actor.binding))


def hosts_to_link(db: Session, actor: Actor) -> list[str]:
    hosts = dict.fromkeys(connection.account_host for connection in connections_needing_link(db, actor))
    return [host for host in hosts if db.get(LinkedAccount, (actor.person_id, host)) is None]


def why_hosts_show_nothing(db: Session, actor: Actor) -> Unavailable | None:
    """For someone who has nothing to ask about, if a host may be the cause. It names no repository."""
    if hosts := hosts_to_link(db, actor):
        return Unavailable(
            f"Sources here follow the permissions of {' and '.join(hosts)}, and your account there is not linked.",
            "Link it on the Account page of Quoth's web app.",
            code="account_not_linked",
        )
    for connection in connections_needing_link(db, actor):
        current = select(Source.id).filter_by(connection_id=connection.id)
        if connection.readers_error and not db.scalar(
            current.where(Source.readers_expire_at > now()).limit(1)
        ):
            return Unavailable(
                f"Quoth cannot ask {connection.url} who may read what, so its sources are closed for now.",
                "They open again when it answers. The connection's managers can see why it does not.",
                code="host_access_lapsed",
            )
    return None


def link(db: Session, person_id: str, host: str, account_id: str, login: str | None) -> None:
    """Record an account that the person has just signed in to. It replaces any other of theirs at that host."""
    holder = _holder(db, host, account_id)
    if holder is not None and holder.person_id == person_id:
        holder.login = login or holder.login
        return
    if holder is not None and may_sign_in(db, holder.person_id):
        raise Conflict(
            f"That account at {host} is linked to someone else here.",
            "Sign out there and use your own, or have them unlink it on their Account page.",
            code="account_taken",
        )
    if holder is not None:
        unlink(db, holder.person_id, host)
    unlink(db, person_id, host)
    db.add(LinkedAccount(person_id=person_id, host=host, account_id=account_id, login=login))
    audit_own_account(db, person_id, "account_linked", host=host)
    db.flush()


def unlink(db: Session, person_id: str, host: str | None = None) -> bool:
    """At one host, or at all. Returns whether there was anything to unlink."""
    theirs = select(LinkedAccount).filter_by(person_id=person_id)
    found = db.scalars(theirs if host is None else theirs.filter_by(host=host)).all()
    for account in found:
        db.delete(account)
        audit_own_account(db, person_id, "account_unlinked", host=account.host)
    db.flush()
    return bool(found)


def link_signed_on(db: Session, sign_on: SignOn) -> None:
    """Signing on with a connected host proves the account there too. It takes nobody else's link away."""
    host = sign_on.issuer.rstrip("/")
    at_host = select(Connection.id).where(Connection.url == host, Connection.kind.in_(KINDS_WITH_SIGN_ON))
    if db.scalar(at_host.limit(1)) and _holder(db, host, sign_on.subject) is None:
        link(db, sign_on.person_id, host, sign_on.subject, None)


def link_earlier_sign_ons(db: Session, host: str) -> None:
    """For a host that has just been connected: link those who were already signing on with it."""
    linked = select(LinkedAccount.person_id).filter_by(host=host)
    earlier = select(SignOn).where(SignOn.issuer.in_([host, f"{host}/"]), SignOn.person_id.not_in(linked))
    for sign_on in db.scalars(earlier).all():
        link_signed_on(db, sign_on)


def _holder(db: Session, host: str, account_id: str) -> LinkedAccount | None:
    return db.scalar(select(LinkedAccount).filter_by(host=host, account_id=account_id))
