"""Problems that members reported with answers."""

from datetime import datetime
from typing import Any

from fastapi import APIRouter

from quoth.answers.conversations.feedback import TriageState, reported_problems
from quoth.interfaces.api.console.guard import Support
from quoth.interfaces.api.dependencies import Quoth
from quoth.service.operations.feedback import triage
from quoth.service.shapes import Body, Shape

router = APIRouter()


class ProblemReport(Shape):
    id: str
    state: TriageState
    reasons: list[str]
    comment: str
    snapshot: dict[str, Any]
    updated_at: datetime


class Triage(Body):
    state: TriageState


@router.get("/feedback")
def list_problem_reports(app: Quoth, _: Support, state: TriageState = "new") -> list[ProblemReport]:
    """The oldest 100."""
    with app.database.read() as db:
        return [ProblemReport.model_validate(report) for report in reported_problems(db, state)]


@router.patch("/feedback/{feedback_id}", status_code=204)
def triage_problem_report(me: Support, feedback_id: str, body: Triage) -> None:
    with me.write() as db:
        triage(db, feedback_id, body.state)
