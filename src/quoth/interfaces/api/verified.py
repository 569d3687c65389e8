"""Verified answers, and the questions that have been reported as lacking one."""

from quoth.interfaces.api.dependencies import WORKSPACE
from quoth.interfaces.api.routing import Router
from quoth.service import verified

router = Router(prefix=WORKSPACE, tags=["verified answers"])

router.serve("GET /turns/{turn_id}/publication", verified.draft_verified_answer)
router.serve("POST /turns/{turn_id}/publication", verified.publish_verified_answer, status_code=201)
router.serve("GET /verified-answers", verified.list_verified_answers)
router.serve("GET /verified-answers/{verified_id}", verified.get_verified_answer)
router.serve("POST /verified-answers/{verified_id}/confirmation", verified.confirm_verified_answer)
router.serve("DELETE /verified-answers/{verified_id}", verified.withdraw_verified_answer, status_code=204)

router.serve("PUT /turns/{turn_id}/report", verified.report_unanswered, status_code=204)
router.serve("DELETE /turns/{turn_id}/report", verified.take_back_report, status_code=204)
router.serve("GET /unanswered", verified.list_unanswered)
router.serve("DELETE /unanswered/{report_id}", verified.close_unanswered, status_code=204)
