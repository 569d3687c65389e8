"""The limit on what one organisation's uploads may take in all."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from quoth.base.errors import Conflict
from quoth.platform.store.tables.sources import Source, Upload
from quoth.platform.store.tables.tenancy import KnowledgeBase, Workspace


def require_room(
    db: Session, organisation_id: str, gigabytes: float, source_id: str, path: str, size: int
) -> None:
    """Refuse an upload that would pass the limit.

    A file may always be replaced by one that is no larger, so that those over the limit can get under it.
    """
    replaced = db.scalar(select(Upload.size).filter_by(source_id=source_id, path=path)) or 0
    if size <= replaced:
        return
    own = select(Source.id).join(KnowledgeBase, Source.knowledge_base_id == KnowledgeBase.id).join(Workspace)
    is_counted = Upload.source_id.in_(own.where(Workspace.organisation_id == organisation_id))
    used = db.scalar(select(func.sum(Upload.size)).where(is_counted)) or 0
    if used - replaced + size > gigabytes * 1024**3:
        raise Conflict(
            f"This would take the organisation's uploads past {gigabytes:g} GB.",
            "Delete some, or have an operator raise QUOTH_UPLOAD_GIGABYTES_PER_ORGANISATION.",
            code="uploads_full",
        )
