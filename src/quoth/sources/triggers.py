"""What starts a sync on a server, the schedule and push webhooks, and who hears when one fails."""

import hashlib
import hmac
from collections.abc import Mapping
from datetime import timedelta

from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from quoth.access.lookups import managers_of
from quoth.errors import Conflict
from quoth.identity.secrets import new_secret
from quoth.jobs import inbox, queue
from quoth.sources import work
from quoth.store.tables.base import now
from quoth.store.tables.jobs import Job
from quoth.store.tables.sources import Source
from quoth.store.vault import Vault

# GitHub's cap on a webhook's payload.
MAX_WEBHOOK_BYTES = 25 * 1024 * 1024
_PUSHES = {
    "x-github-event": ("push", "create", "delete", "repository"),
    "x-gitlab-event": ("Push Hook", "Tag Push Hook"),
}


def queue_scheduled_syncs(db: Session, every: timedelta) -> None:
    cutoff = now() - every
    in_hand = select(Job.id).where(Job.source_id == Source.id, Job.kind.in_(("sync", "refresh")))
    in_hand = in_hand.where(or_(Job.state != "failed", Job.due_at > cutoff))
    is_stale = or_(Source.synced_at.is_(None), Source.synced_at <= cutoff)
    for source_id in db.scalars(
        select(Source.id).where(Source.kind != "uploads", is_stale, ~in_hand.exists())
    ).all():
        queue.enqueue(db, work.refresh(source_id))


def new_webhook_secret(vault: Vault, source: Source) -> str:
    """The secret before it stops working."""
    if source.kind != "mirror":
        raise Conflict("Only a Git URL has pushes to be told about.", "Other sources sync on their schedule.")
    secret = new_secret()
    source.sealed_webhook_secret = vault.seal(secret)
    return secret


class Delivery:
    """A webhook request, checked as it streams in. Its payload is never parsed: a push only asks for a fetch."""

    def __init__(self, secret: str, headers: Mapping[str, str]) -> None:
        self._secret = secret
        self._headers = headers
        self._signature = hmac.new(secret.encode(), digestmod=hashlib.sha256)

    def update(self, chunk: bytes) -> None:
        self._signature.update(chunk)

    @property
    def is_authentic(self) -> bool:
        """GitHub signs the body; GitLab sends the secret itself."""
        expected = {
            "x-hub-signature-256": f"sha256={self._signature.hexdigest()}",
            "x-gitlab-token": self._secret,
        }
        return any(
            hmac.compare_digest(self._headers.get(name, "").encode(), value.encode())
            for name, value in expected.items()
        )

    @property
    def is_push(self) -> bool:
        return any(self._headers.get(name) in events for name, events in _PUSHES.items())


def record_sync(db: Session, source: Source, error: str | None) -> None:
    """Managers hear once when a source starts failing, and the entry goes when it recovers."""
    if error is not None and source.sync_error is None:
        for manager in managers_of(db, source.knowledge_base_id):
            inbox.notify(db, manager.person_id, manager.workspace_id, "sync_failed", source_id=source.id)
    elif error is None and source.sync_error is not None:
        inbox.withdraw(db, "sync_failed", source.id)
    source.sync_error = error
