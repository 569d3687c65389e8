"""Dealing with what members report."""

from sqlalchemy.orm import Session

from quoth.access.audit import audit
from quoth.conversations import feedback


def triage(db: Session, feedback_id: str, state: feedback.TriageState) -> None:
    feedback.triage(db, feedback_id, state)
    audit(db, None, None, "feedback_triaged", feedback=feedback_id, state=state)
