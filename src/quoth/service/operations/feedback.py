"""Dealing with what members report."""

from sqlalchemy.orm import Session

from quoth.answers.conversations import feedback
from quoth.platform.access.audit import audit


def triage(db: Session, feedback_id: str, state: feedback.TriageState) -> None:
    feedback.triage(db, feedback_id, state)
    audit(db, None, None, "feedback_triaged", feedback=feedback_id, state=state)
