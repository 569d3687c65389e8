"""Asking, following up, stopping and retrying; and one's own conversations."""

from quoth.interfaces.api.admission import NEEDS_WORKER
from quoth.interfaces.api.dependencies import WORKSPACE
from quoth.interfaces.api.routing import Router
from quoth.service import asking, conversations
from quoth.service.conversations import ShownTurn

router = Router(prefix=WORKSPACE, tags=["conversations"])

router.serve(
    "POST /conversations",
    asking.start_conversation,
    status_code=201,
    response_model=ShownTurn,
    dependencies=NEEDS_WORKER,
)
router.serve("GET /conversations", conversations.list_conversations)
router.serve("GET /conversations/{conversation_id}", conversations.get_conversation)
router.serve("PATCH /conversations/{conversation_id}", conversations.update_conversation)
router.serve("DELETE /conversations/{conversation_id}", conversations.delete_conversation, status_code=204)
router.serve(
    "GET /conversations/{conversation_id}/turns", conversations.list_turns, response_model=list[ShownTurn]
)
router.serve(
    "POST /conversations/{conversation_id}/turns",
    asking.follow_up,
    status_code=201,
    response_model=ShownTurn,
    dependencies=NEEDS_WORKER,
)
router.serve("GET /turns/{turn_id}", conversations.get_turn, response_model=ShownTurn)
router.serve("POST /turns/{turn_id}/stop", asking.stop_turn, response_model=ShownTurn)
router.serve(
    "POST /turns/{turn_id}/retry", asking.retry_turn, response_model=ShownTurn, dependencies=NEEDS_WORKER
)
router.serve(
    "POST /turns/{turn_id}/proposal/confirm", conversations.confirm_source_change, response_model=ShownTurn
)
router.serve("POST /turns/{turn_id}/memory", conversations.settle_proposed_memory, response_model=ShownTurn)
router.serve("PUT /turns/{turn_id}/feedback", conversations.give_feedback)
router.serve("DELETE /turns/{turn_id}/feedback", conversations.withdraw_feedback, status_code=204)
